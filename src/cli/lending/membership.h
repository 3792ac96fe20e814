/* What a machine keeps about one grid that it has joined: a folder with its id, its state, the socket of the
 * process that keeps the connection up, and the agent's own folder. */
#pragma once

#include "common/record.h"

#define HELM_MEMBERSHIP_AGENT "agent"
#define HELM_MEMBERSHIP_LOCK "lock"
#define HELM_MEMBERSHIP_SOCKET "joiner.sock"

#define HELM_MEMBERSHIP_FIELDS(FIELD)                                    \
  FIELD (TEXT, master)                                                   \
  FIELD (TEXT, grid) /* NULL for the one that a login there gets */      \
  FIELD (TEXT, id)                                                       \
  FIELD (TEXT, name)                                                     \
  FIELD (BOOL, approved)                                                 \
  FIELD (TEXT, state)  /* "pending", "joined", "connecting" or "left" */ \
  FIELD (TEXT, reason) /* for the last two */                            \
  FIELD (STRING, folder)
HELM_DECLARE_RECORD (HelmMembership, helm_membership, HELM_MEMBERSHIP_FIELDS)

/* The one for @master and $GRIDHELM_GRID, which is new if there is none. */
HelmMembership *helm_membership_open (const char *master, GError **error);
/* All of this machine's. */
GPtrArray *helm_memberships_list (void);
gboolean helm_membership_save (HelmMembership *self, const char *state, const char *reason, GError **error);
/* Removes it, unless the machine has been a member. */
void helm_membership_discard (const HelmMembership *self);

/* Ends the process that keeps the connection up, and waits for that. Returns whether there was one. */
gboolean helm_membership_hang_up (const HelmMembership *self);
/* Starts the agent's bridge, which starts the agent if need be, on the stream socket @fd. Returns its pid, or
 * -1. It ends with the calling thread. */
GPid helm_membership_start_bridge (const HelmMembership *self, int fd, int errors_fd, GError **error);
/* Ends the agent, if there is one, with its jobs. */
gboolean helm_membership_end_agent (const HelmMembership *self, GError **error);

/* Starts @argv with @fd as its standard input and output. It ends with the calling thread. */
GPid helm_spawn_on_socket (const char *const *argv, char **env, int fd, int errors_fd, GError **error);
