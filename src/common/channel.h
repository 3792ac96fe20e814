/* Messages over a stream socket; docs/protocol.md has the format.
 *
 * An attached channel never blocks. What is sent is written from the main loop at HELM_PRIORITY_FLUSH, so
 * that messages share a write, and so that a source of higher priority (the master's commit) runs first.
 * A channel that is not attached is driven by the blocking calls at the end. */
#pragma once

#include <glib.h>

#define HELM_PROTOCOL_VERSION 1
#define HELM_MAX_MESSAGE_BYTES (64 << 20)
#define HELM_PRIORITY_FLUSH (G_PRIORITY_HIGH + 10)

typedef struct HelmChannel HelmChannel;

typedef struct
{
  char *kind;
  guint32 serial; /* 0 where no reply is wanted */
  GVariant *body; /* a{sv} */
} HelmMessage;

void helm_message_clear (HelmMessage *message);

/* Any of these may free the channel. */
typedef void (*HelmMessageFunc) (HelmChannel *channel, const HelmMessage *message, gpointer user_data);
typedef void (*HelmClosedFunc) (HelmChannel *channel, const GError *error, gpointer user_data);
/* Called once, with @body or with @error; with HELM_ERROR_UNREACHABLE if the channel closes or is freed. */
typedef void (*HelmReplyFunc) (GVariant *body, const GError *error, gpointer user_data);

/* Takes @fd over. */
HelmChannel *helm_channel_new (int fd);
/* Closes at once and drops what is not yet written. */
void helm_channel_free (HelmChannel *self);
/* Stops the callbacks, writes what is left from the main loop, then frees. */
void helm_channel_free_when_sent (HelmChannel *self);

/* Joins the default main context. Calling it again only changes the callbacks. */
void helm_channel_attach (HelmChannel *self, HelmMessageFunc on_message, HelmClosedFunc on_closed,
                          gpointer user_data);
int helm_channel_get_fd (const HelmChannel *self);
/* Bytes sent but not yet written. */
gsize helm_channel_get_backlog (const HelmChannel *self);
/* Bytes read of a message that is not yet whole. */
gsize helm_channel_get_unread (const HelmChannel *self);
/* A paused channel still writes, but neither reads nor notices its end. */
void helm_channel_set_paused (HelmChannel *self, gboolean paused);
/* Answers every call that waits with @error. */
void helm_channel_fail_calls (HelmChannel *self, const GError *error);
/* Drops the messages that were sent since the channel last tried to write. */
void helm_channel_recall (HelmChannel *self);

/* @body is an a{sv}, consumed if floating, or NULL. */
void helm_channel_send (HelmChannel *self, const char *kind, guint32 serial, GVariant *body);
void helm_channel_call (HelmChannel *self, const char *kind, GVariant *body, HelmReplyFunc on_reply,
                        gpointer user_data);
void helm_channel_reply (HelmChannel *self, guint32 serial, GVariant *body);
void helm_channel_reply_error (HelmChannel *self, guint32 serial, const GError *error);

/* The body of an "error" message, and back. */
GVariant *helm_error_pack (const GError *error);
GError *helm_error_unpack (GVariant *body);

/* Writes as much as the socket takes now. */
void helm_channel_try_flush (HelmChannel *self);

gboolean helm_channel_flush_sync (HelmChannel *self, GError **error);
/* Flushes, then waits for a message; -1 waits without limit. */
gboolean helm_channel_receive_sync (HelmChannel *self, HelmMessage *message, int timeout_ms, GError **error);
/* Waits for the reply, and skips other messages. */
GVariant *helm_channel_call_sync (HelmChannel *self, const char *kind, GVariant *body, int timeout_ms,
                                  GError **error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (HelmChannel, helm_channel_free)
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (HelmMessage, helm_message_clear)
