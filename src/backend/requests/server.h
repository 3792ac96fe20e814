/* Accepts clients, hands their requests to the engine and sends its events to subscribers. */
#pragma once

#include "backend/engines/engine.h"

typedef struct HelmGate HelmGate;
typedef void (*HelmServerFunc) (gpointer user_data);

/* Takes @listener over. Clients wait in its backlog until helm_server_open (). */
HelmServer *helm_server_new (int listener, const char *folder, HelmServerFunc on_open, gpointer user_data);
void helm_server_free (HelmServer *self);

/* Takes @gate over. Without one, the server admits its own account alone, and lets it do anything. */
void helm_server_set_gate (HelmServer *self, HelmGate *gate);

/* Serves @engine until helm_server_quit (), then frees it. */
void helm_server_run (HelmServer *self, HelmEngine *engine);
void helm_server_open (HelmServer *self);
/* What was sent before this is still written. */
void helm_server_quit (HelmServer *self);
/* Takes back every answer that is not yet written, tells the clients @error and ends the process. */
G_NORETURN void helm_server_abort (HelmServer *self, const GError *error);

/* An agent's "relay" and "relay-close" messages, and the end of its channel. */
void helm_server_relay (HelmServer *self, const char *host, HelmChannel *agent, GVariant *body);
void helm_server_close_relay (HelmServer *self, HelmChannel *agent, GVariant *body);
void helm_server_close_relays (HelmServer *self, HelmChannel *agent);

/* Ends a session that is not relayed, and gives its channel to the caller. */
HelmChannel *helm_server_take_channel (HelmServer *self, HelmSession *session);

gboolean helm_server_has_subscribers (const HelmServer *self);
/* Sends @changes, unless it is NULL, and a snapshot to those who fell behind and have caught up. */
void helm_server_publish (HelmServer *self, GVariant *changes);
