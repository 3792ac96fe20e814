#include "config.h"

#include "common/error.h"
#include "common/text.h"
#include "ui/grids/bridge.h"
#include "ui/grids/tunnel.h"

#include <glib/gi18n-lib.h>

#define LOGIN_SHELL_TIMEOUT_S 60

struct HelmTunnel
{
  const HelmPlace *place;
  HelmSite *site;
  HelmTunnelCallbacks callbacks;
  gpointer user_data;
  gboolean start_master;
  gboolean busy;
  HelmSshConnection *connection;
  HelmBridge *to_files;
  HelmBridge *to_master;
  guint timer_id;
};

static void
disconnect (HelmTunnel *self)
{
  g_clear_handle_id (&self->timer_id, g_source_remove);
  g_clear_pointer (&self->connection, helm_ssh_connection_free);
  g_clear_pointer (&self->to_files, helm_bridge_free);
  g_clear_pointer (&self->to_master, helm_bridge_free);
}

static void
end (HelmTunnel *self, const GError *error)
{
  g_clear_handle_id (&self->timer_id, g_source_remove);
  if (!self->busy)
    return;
  self->busy = FALSE;
  self->callbacks.ended (error, self->user_data);
}

static void
on_broken (const GError *error, gpointer data)
{
  disconnect (data);
  end (data, error);
}

static void
on_timeout (gpointer data)
{
  HelmTunnel *self = data;
  g_autoptr (GError) error = NULL;

  self->timer_id = 0;
  helm_fail (&error, HELM_ERROR_UNREACHABLE,
             _ ("The login shell did nothing for %d seconds: check its start-up files and the host’s disks"),
             LOGIN_SHELL_TIMEOUT_S);
  on_broken (error, self);
}

static void
on_master_ready (int fd, const char *home, gpointer data)
{
  HelmTunnel *self = data;

  g_clear_handle_id (&self->timer_id, g_source_remove);
  self->callbacks.opened (fd, self->user_data);
}

static void
on_master_ended (const GError *error, gpointer data)
{
  HelmTunnel *self = data;

  g_clear_pointer (&self->to_master, helm_bridge_free);
  end (self, error);
}

static void
restart_timer (HelmTunnel *self)
{
  g_clear_handle_id (&self->timer_id, g_source_remove);
  self->timer_id = g_timeout_add_once (LOGIN_SHELL_TIMEOUT_S * 1000, on_timeout, self);
}

static void
reach_master (HelmTunnel *self)
{
  restart_timer (self);
  self->to_master = helm_bridge_new (self->connection, self->place, self->start_master ? NULL : "--no-start",
                                     on_master_ready, on_master_ended, self);
}

/* The files come first, so that they are there whenever the grid is. */
static void
on_files_ready (int fd, const char *home, gpointer data)
{
  HelmTunnel *self = data;

  helm_site_attach (self->site, fd, g_path_is_absolute (home) ? home : "/");
  reach_master (self);
}

static void
on_progress (HelmSshStage stage, gpointer data)
{
  HelmTunnel *self = data;

  if (stage != HELM_SSH_READY)
    return;
  restart_timer (self);
  self->to_files =
      helm_bridge_new (self->connection, self->place, "--files", on_files_ready, on_broken, self);
}

static void
on_question (HelmSshQuestion question, const char *subject, gpointer data)
{
  HelmTunnel *self = data;

  self->callbacks.question (question, subject, self->user_data);
}

void
helm_tunnel_open (HelmTunnel *self, gboolean start_master)
{
  static const HelmSshCallbacks callbacks = { on_progress, on_question, on_broken };
  const char *config = helm_is_empty (self->place->ssh_config) ? NULL : self->place->ssh_config;

  if (self->busy)
    disconnect (self);
  self->busy = TRUE;
  self->start_master = start_master;
  if (self->connection)
    reach_master (self);
  else
    self->connection =
        helm_ssh_connection_new (&(HelmSshOptions){ self->place->address, config }, &callbacks, self);
}

void
helm_tunnel_answer (HelmTunnel *self, const char *answer)
{
  if (self->connection)
    helm_ssh_connection_answer (self->connection, answer);
}

gboolean
helm_tunnel_is_busy (const HelmTunnel *self)
{
  return self->busy;
}

HelmTunnel *
helm_tunnel_new (const HelmPlace *place, HelmSite *site, const HelmTunnelCallbacks *callbacks,
                 gpointer user_data)
{
  HelmTunnel *self = g_new (HelmTunnel, 1);

  *self = (HelmTunnel){ place, site, *callbacks, user_data };
  return self;
}

void
helm_tunnel_free (HelmTunnel *self)
{
  disconnect (self);
  g_free (self);
}
