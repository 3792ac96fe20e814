/* A link to an agent with the greeting done, and the channel on it. */
#pragma once

#include "backend/grid.h"
#include "backend/hosts/link.h"

typedef struct HelmConnection HelmConnection;

/* Any of these may free the connection. The first two are as for a link; they and message may be NULL. */
typedef struct
{
  void (*progress) (const char *stage, double fraction, gpointer user_data);
  void (*question) (HelmQuestionKind kind, const char *subject, gpointer user_data);
  void (*greeted) (const HelmHostFacts *facts, const char *const *keys, gpointer user_data);
  void (*message) (const HelmMessage *message, gpointer user_data);
  void (*closed) (const GError *error, gpointer user_data);
} HelmConnectionCallbacks;

/* Connects as the settings of @host say. */
HelmConnection *helm_connection_new (HelmGrid *grid, const HelmObject *host,
                                     const HelmConnectionCallbacks *callbacks, gpointer user_data);
void helm_connection_free (HelmConnection *self);
/* For a host that joined, whose connection makes no link but waits for this. It takes @channel over. */
void helm_connection_greet (HelmConnection *self, HelmChannel *channel);
void helm_connection_set_callbacks (HelmConnection *self, const HelmConnectionCallbacks *callbacks,
                                    gpointer user_data);
void helm_connection_answer (HelmConnection *self, const char *answer);

gboolean helm_connection_is_attended (const HelmConnection *self);
/* For a greeted connection over SSH. The outcome goes to helm_enrolments_key_settled (), come what may. */
void helm_connection_install_key (HelmConnection *self);

/* NULL unless the agent has answered the greeting. */
HelmChannel *helm_connection_get_channel (const HelmConnection *self);
