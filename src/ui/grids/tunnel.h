/* The way to a master on another machine: an SSH connection with two bridges, one to the master and one to
 * the user's files. The connection outlasts the master, so that a restart there needs no new login. */
#pragma once

#include "ssh/connection.h"
#include "ui/grids/place.h"
#include "ui/grids/site.h"

typedef struct HelmTunnel HelmTunnel;

typedef struct
{
  /* Gives away @fd, which leads to the master. */
  void (*opened) (int fd, gpointer user_data);
  /* Once for each opening. @error may be NULL; its code is HELM_ERROR_UNREACHABLE if trying again may help.
   */
  void (*ended) (const GError *error, gpointer user_data);
  /* To be met with helm_tunnel_answer (). */
  void (*question) (HelmSshQuestion question, const char *subject, gpointer user_data);
} HelmTunnelCallbacks;

/* Borrows @place and @site. */
HelmTunnel *helm_tunnel_new (const HelmPlace *place, HelmSite *site, const HelmTunnelCallbacks *callbacks,
                             gpointer user_data);
void helm_tunnel_free (HelmTunnel *self);

/* Abandons any opening that has not ended. */
void helm_tunnel_open (HelmTunnel *self, gboolean start_master);
/* NULL declines. */
void helm_tunnel_answer (HelmTunnel *self, const char *answer);
/* Whether the last opening is still under way or in use. */
gboolean helm_tunnel_is_busy (const HelmTunnel *self);
