/* The line to a master, which mends itself. A master that died is started again; one that was stopped is only
 * waited for.
 *
 * Signals: "state-changed", and "event::KIND" (GVariant *body) for each message that is no reply. */
#pragma once

#include "common/channel.h"

#include <gio/gio.h>

#define HELM_TYPE_CONNECTION (helm_connection_get_type ())
G_DECLARE_FINAL_TYPE (HelmConnection, helm_connection, HELM, CONNECTION, GObject)

typedef enum
{
  HELM_CONNECTION_OPENING,
  HELM_CONNECTION_UP, /* subscribed, and the snapshot has come */
  HELM_CONNECTION_LOST,
  HELM_CONNECTION_STOPPED,
} HelmConnectionState;

HelmConnection *helm_connection_new (void);
/* Connects now, and starts the master if none runs. */
void helm_connection_start (HelmConnection *self);

HelmConnectionState helm_connection_get_state (HelmConnection *self);
/* Why the last try to connect failed, or NULL. */
const char *helm_connection_get_problem (HelmConnection *self);

/* @on_reply may be NULL, and is not called once @cancellable is cancelled. Without a master it is called at
 * once. */
void helm_connection_call (HelmConnection *self, const char *kind, GVariant *body, GCancellable *cancellable,
                           HelmReplyFunc on_reply, gpointer user_data);

/* Cancels and drops *@cancellable, if there is one. */
void helm_cancel (GCancellable **cancellable);
/* The same, and puts a new one in its place. */
GCancellable *helm_cancel_and_renew (GCancellable **cancellable);
