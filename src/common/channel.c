#include "config.h"

#include "common/channel.h"
#include "common/error.h"
#include "common/record.h"
#include "common/text.h"

#include <errno.h>
#include <glib-unix.h>
#include <glib/gi18n-lib.h>
#include <poll.h>
#include <sys/epoll.h>
#include <sys/socket.h>

#define FRAME_MAGIC 0x4d4c4548u /* "HELM" */
#define FRAME_TYPE G_VARIANT_TYPE ("(sua{sv})")
#define READ_BYTES 65536
#define CHANNELS_PER_TURN 256

typedef struct
{
  guint32 magic;
  guint32 length;
} FrameHeader;

typedef struct
{
  GByteArray *bytes; /* NULL while empty, so that idle channels hold no memory */
  gsize used;        /* bytes at the front that are done with */
} Buffer;

typedef struct
{
  HelmReplyFunc on_reply;
  gpointer user_data;
} Call;

struct HelmChannel
{
  int fd; /* -1 once closed */
  Buffer input;
  Buffer output;
  gsize n_recallable;
  gboolean reading;
  gboolean paused;
  guint flush_id;
  guint writable_id;
  gboolean free_when_sent;
  guint32 last_serial;
  GHashTable *calls;
  HelmMessageFunc on_message;
  HelmClosedFunc on_closed;
  gpointer user_data;
};

/* One descriptor stands for all attached channels, because each turn of GLib's main loop costs time for every
 * descriptor in it, and a master has one for each host. */
static int readers_fd = -1;

static void
stop_reading (HelmChannel *self)
{
  if (self->reading && !self->paused)
    epoll_ctl (readers_fd, EPOLL_CTL_DEL, self->fd, NULL);
  self->reading = FALSE;
}

static gsize
buffer_length (const Buffer *buffer)
{
  return buffer->bytes ? buffer->bytes->len - buffer->used : 0;
}

static guint8 *
buffer_grow (Buffer *buffer, gsize n)
{
  if (!buffer->bytes)
    buffer->bytes = g_byte_array_new ();
  g_byte_array_set_size (buffer->bytes, buffer->bytes->len + n);
  return buffer->bytes->data + buffer->bytes->len - n;
}

static void
buffer_consume (Buffer *buffer, gsize n)
{
  buffer->used += n;
  if (buffer_length (buffer) == 0)
    {
      g_clear_pointer (&buffer->bytes, g_byte_array_unref);
      buffer->used = 0;
    }
  else if (buffer->used > buffer_length (buffer))
    {
      g_byte_array_remove_range (buffer->bytes, 0, buffer->used);
      buffer->used = 0;
    }
}

void
helm_message_clear (HelmMessage *message)
{
  g_clear_pointer (&message->kind, g_free);
  g_clear_pointer (&message->body, g_variant_unref);
}

HelmChannel *
helm_channel_new (int fd)
{
  HelmChannel *self = g_rc_box_new0 (HelmChannel);

  self->fd = fd;
  self->calls = g_hash_table_new_full (NULL, NULL, NULL, g_free);
  return self;
}

static void
finalize (gpointer data)
{
  HelmChannel *self = data;

  buffer_consume (&self->input, buffer_length (&self->input));
  buffer_consume (&self->output, buffer_length (&self->output));
  g_hash_table_unref (self->calls);
}

void
helm_channel_fail_calls (HelmChannel *self, const GError *error)
{
  g_autoptr (GList) calls = g_hash_table_get_values (self->calls);

  g_hash_table_steal_all (self->calls);
  for (GList *link = calls; link; link = link->next)
    {
      g_autofree Call *call = link->data;

      call->on_reply (NULL, error, call->user_data);
    }
}

static void
fail_calls (HelmChannel *self)
{
  g_autoptr (GError) error = g_error_new (HELM_ERROR, HELM_ERROR_UNREACHABLE, _ ("The connection was lost"));

  helm_channel_fail_calls (self, error);
}

static void
shut (HelmChannel *self)
{
  stop_reading (self);
  g_clear_handle_id (&self->flush_id, g_source_remove);
  g_clear_handle_id (&self->writable_id, g_source_remove);
  if (self->fd >= 0)
    close (self->fd);
  self->fd = -1;
  fail_calls (self);
}

void
helm_channel_free (HelmChannel *self)
{
  self->on_closed = NULL;
  shut (self);
  g_rc_box_release_full (self, finalize);
}

void
helm_channel_free_when_sent (HelmChannel *self)
{
  if (!self->flush_id && !self->writable_id)
    {
      helm_channel_free (self);
      return;
    }
  stop_reading (self);
  self->on_closed = NULL;
  self->free_when_sent = TRUE;
  fail_calls (self);
}

int
helm_channel_get_fd (const HelmChannel *self)
{
  return self->fd;
}

gsize
helm_channel_get_backlog (const HelmChannel *self)
{
  return buffer_length (&self->output);
}

gsize
helm_channel_get_unread (const HelmChannel *self)
{
  return buffer_length (&self->input);
}

void
helm_channel_recall (HelmChannel *self)
{
  if (self->n_recallable > 0)
    g_byte_array_set_size (self->output.bytes, self->output.bytes->len - self->n_recallable);
  self->n_recallable = 0;
}

/* A failed write only drops the output: the peer's last messages, and then its end, are still to be read. */
void
helm_channel_try_flush (HelmChannel *self)
{
  gsize length = buffer_length (&self->output);
  ssize_t written;

  self->n_recallable = 0;
  if (length == 0)
    return;
  written =
      send (self->fd, self->output.bytes->data + self->output.used, length, MSG_NOSIGNAL | MSG_DONTWAIT);
  if (written >= 0)
    buffer_consume (&self->output, written);
  else if (errno != EAGAIN && errno != EINTR)
    {
      buffer_consume (&self->output, length);
      shutdown (self->fd, SHUT_WR);
    }
}

static gboolean
read_some (HelmChannel *self, GError **error)
{
  guint8 chunk[READ_BYTES];
  ssize_t n = recv (self->fd, chunk, sizeof chunk, MSG_DONTWAIT);

  if (n > 0)
    memcpy (buffer_grow (&self->input, n), chunk, n);
  else if (n == 0 || (errno != EAGAIN && errno != EINTR))
    return helm_fail (error, HELM_ERROR_UNREACHABLE, _ ("The connection was closed"));
  return TRUE;
}

/* Leaves @message empty until a whole frame is there. */
static gboolean
take_message (HelmChannel *self, HelmMessage *message, GError **error)
{
  g_autoptr (GBytes) bytes = NULL;
  g_autoptr (GVariant) frame = NULL;
  const guint8 *start;
  FrameHeader header;

  if (buffer_length (&self->input) < sizeof header)
    return TRUE;
  start = self->input.bytes->data + self->input.used;
  memcpy (&header, start, sizeof header);
  if (header.magic != FRAME_MAGIC || header.length > HELM_MAX_MESSAGE_BYTES)
    return helm_fail (error, HELM_ERROR_PROTOCOL, _ ("A message is malformed or too large"));
  if (buffer_length (&self->input) < sizeof header + header.length)
    return TRUE;

  bytes = g_bytes_new (start + sizeof header, header.length);
  buffer_consume (&self->input, sizeof header + header.length);
  frame = g_variant_ref_sink (g_variant_new_from_bytes (FRAME_TYPE, bytes, FALSE));
  /* The frame stays untrusted: GVariant checks each part as it is read, and gives an empty value for a bad
   * one. Checking all of it ahead would cost more than anything else that is done with a script or a table.
   */
  g_variant_get (frame, "(su@a{sv})", &message->kind, &message->serial, &message->body);
  if (*message->kind)
    return TRUE;
  helm_message_clear (message);
  return helm_fail (error, HELM_ERROR_PROTOCOL, _ ("A message is malformed or too large"));
}

static gboolean
is_reply (const HelmMessage *message)
{
  return g_str_equal (message->kind, "ok") || g_str_equal (message->kind, "error");
}

static void
deliver (HelmChannel *self, const HelmMessage *message)
{
  g_autofree Call *call = NULL;
  g_autoptr (GError) error = NULL;

  if (!is_reply (message) || !g_hash_table_steal_extended (self->calls, GUINT_TO_POINTER (message->serial),
                                                           NULL, (gpointer *) &call))
    {
      if (self->on_message)
        self->on_message (self, message, self->user_data);
      return;
    }
  if (g_str_equal (message->kind, "error"))
    error = helm_error_unpack (message->body);
  call->on_reply (error ? NULL : message->body, error, call->user_data);
}

static void
deliver_whole (HelmChannel *self, GError **error)
{
  while (self->reading && !self->paused)
    {
      g_auto (HelmMessage) message = { 0 };

      if (!take_message (self, &message, error) || !message.kind)
        break;
      deliver (self, &message);
    }
}

/* Uses up a reference, which keeps the channel through its callbacks. */
static void
read_and_release (HelmChannel *self)
{
  g_autoptr (GError) error = NULL;

  /* What a pause has left comes first, since the next read may find the end. */
  deliver_whole (self, &error);
  if (!error && self->reading && !self->paused && read_some (self, &error))
    deliver_whole (self, &error);
  if (error)
    {
      shut (self);
      if (self->on_closed)
        self->on_closed (self, error, self->user_data);
    }
  g_rc_box_release_full (self, finalize);
}

static gboolean
on_readable (int fd, GIOCondition condition, gpointer data)
{
  struct epoll_event events[CHANNELS_PER_TURN];
  int n_events = epoll_wait (fd, events, G_N_ELEMENTS (events), 0);

  for (int i = 0; i < n_events; i++)
    g_rc_box_acquire (events[i].data.ptr);
  for (int i = 0; i < n_events; i++)
    read_and_release (events[i].data.ptr);
  return G_SOURCE_CONTINUE;
}

static gboolean
on_attached (gpointer channel)
{
  read_and_release (channel);
  return G_SOURCE_REMOVE;
}

static void
start_reading (HelmChannel *self)
{
  if (readers_fd < 0 && (readers_fd = epoll_create1 (EPOLL_CLOEXEC)) >= 0)
    g_unix_fd_add (readers_fd, G_IO_IN, on_readable, NULL);
  self->reading = TRUE;
  if (epoll_ctl (readers_fd, EPOLL_CTL_ADD, self->fd, &(struct epoll_event){ EPOLLIN, { .ptr = self } }) == 0)
    return;
  /* Out of descriptors or memory: the owner hears of it as a connection that closed. */
  shutdown (self->fd, SHUT_RDWR);
  g_idle_add_full (G_PRIORITY_DEFAULT, on_attached, g_rc_box_acquire (self), NULL);
}

void
helm_channel_set_paused (HelmChannel *self, gboolean paused)
{
  if (!self->reading || self->paused == paused)
    return;
  self->paused = paused;
  if (paused)
    epoll_ctl (readers_fd, EPOLL_CTL_DEL, self->fd, NULL);
  else
    start_reading (self);
  if (!paused && buffer_length (&self->input) > 0)
    g_idle_add_full (G_PRIORITY_DEFAULT, on_attached, g_rc_box_acquire (self), NULL);
}

static void schedule_flush (HelmChannel *self);

static gboolean
on_writable (int fd, GIOCondition condition, gpointer data)
{
  HelmChannel *self = data;

  self->writable_id = 0;
  schedule_flush (self);
  return G_SOURCE_REMOVE;
}

static gboolean
on_flush (gpointer data)
{
  HelmChannel *self = data;

  self->flush_id = 0;
  helm_channel_try_flush (self);
  if (buffer_length (&self->output) == 0 && self->free_when_sent)
    helm_channel_free (self);
  else if (buffer_length (&self->output) > 0 && !self->writable_id)
    self->writable_id = g_unix_fd_add (self->fd, G_IO_OUT, on_writable, self);
  return G_SOURCE_REMOVE;
}

static void
schedule_flush (HelmChannel *self)
{
  if (!self->flush_id)
    self->flush_id = g_idle_add_full (HELM_PRIORITY_FLUSH, on_flush, self, NULL);
}

void
helm_channel_attach (HelmChannel *self, HelmMessageFunc on_message, HelmClosedFunc on_closed,
                     gpointer user_data)
{
  self->on_message = on_message;
  self->on_closed = on_closed;
  self->user_data = user_data;
  if (self->reading || self->fd < 0)
    return;
  start_reading (self);
  if (buffer_length (&self->output) > 0)
    schedule_flush (self);
  if (buffer_length (&self->input) > 0) /* left there by a blocking call */
    g_idle_add_full (G_PRIORITY_DEFAULT, on_attached, g_rc_box_acquire (self), NULL);
}

void
helm_channel_send (HelmChannel *self, const char *kind, guint32 serial, GVariant *body)
{
  GVariant *parts[] = { g_variant_new_string (kind), g_variant_new_uint32 (serial),
                        body ? body : g_variant_new_array (G_VARIANT_TYPE ("{sv}"), NULL, 0) };
  g_autoptr (GVariant) frame = g_variant_ref_sink (g_variant_new_tuple (parts, G_N_ELEMENTS (parts)));
  FrameHeader header = { FRAME_MAGIC, g_variant_get_size (frame) };
  guint8 *space;

  if (self->fd < 0)
    return;
  space = buffer_grow (&self->output, sizeof header + header.length);
  memcpy (space, &header, sizeof header);
  memcpy (space + sizeof header, g_variant_get_data (frame), header.length);
  self->n_recallable += sizeof header + header.length;
  if (self->reading)
    schedule_flush (self);
}

static guint32
next_serial (HelmChannel *self)
{
  self->last_serial = self->last_serial % G_MAXUINT32 + 1;
  return self->last_serial;
}

void
helm_channel_call (HelmChannel *self, const char *kind, GVariant *body, HelmReplyFunc on_reply,
                   gpointer user_data)
{
  Call call = { on_reply, user_data };
  guint32 serial = next_serial (self);

  g_hash_table_insert (self->calls, GUINT_TO_POINTER (serial), g_memdup2 (&call, sizeof call));
  helm_channel_send (self, kind, serial, body);
  if (self->fd < 0)
    fail_calls (self);
}

void
helm_channel_reply (HelmChannel *self, guint32 serial, GVariant *body)
{
  helm_channel_send (self, "ok", serial, body);
}

void
helm_channel_reply_error (HelmChannel *self, guint32 serial, const GError *error)
{
  helm_channel_send (self, "error", serial, helm_error_pack (error));
}

GVariant *
helm_error_pack (const GError *error)
{
  return helm_dict_new ("code",
                        g_variant_new_int64 (error->domain == HELM_ERROR ? error->code : HELM_ERROR_FAILED),
                        "message", helm_variant_new_text (error->message), NULL);
}

GError *
helm_error_unpack (GVariant *body)
{
  return g_error_new_literal (HELM_ERROR, (int) helm_dict_get_int (body, "code"),
                              helm_or_empty (helm_dict_get_text (body, "message")));
}

static gboolean
wait_for (HelmChannel *self, short events, int timeout_ms, GError **error)
{
  struct pollfd watch = { self->fd, events, 0 };

  if (self->fd < 0)
    return helm_fail (error, HELM_ERROR_UNREACHABLE, _ ("The connection was closed"));
  if (poll (&watch, 1, timeout_ms) == 0)
    return helm_fail (error, HELM_ERROR_UNREACHABLE, _ ("There was no answer in %d s"), timeout_ms / 1000);
  return TRUE;
}

gboolean
helm_channel_flush_sync (HelmChannel *self, GError **error)
{
  for (helm_channel_try_flush (self); buffer_length (&self->output) > 0; helm_channel_try_flush (self))
    if (!wait_for (self, POLLOUT, -1, error))
      return FALSE;
  return TRUE;
}

gboolean
helm_channel_receive_sync (HelmChannel *self, HelmMessage *message, int timeout_ms, GError **error)
{
  helm_message_clear (message);
  while (take_message (self, message, error))
    {
      if (message->kind)
        return TRUE;
      helm_channel_try_flush (self);
      if (!wait_for (self, buffer_length (&self->output) > 0 ? POLLIN | POLLOUT : POLLIN, timeout_ms,
                     error) ||
          !read_some (self, error))
        break;
    }
  return FALSE;
}

GVariant *
helm_channel_call_sync (HelmChannel *self, const char *kind, GVariant *body, int timeout_ms, GError **error)
{
  g_auto (HelmMessage) message = { 0 };
  guint32 serial = next_serial (self);

  helm_channel_send (self, kind, serial, body);
  while (helm_channel_receive_sync (self, &message, timeout_ms, error))
    {
      /* An error with serial 0 refuses the whole connection. */
      if (g_str_equal (message.kind, "error") && (message.serial == serial || message.serial == 0))
        {
          g_propagate_error (error, helm_error_unpack (message.body));
          return NULL;
        }
      if (message.serial == serial && is_reply (&message))
        return g_steal_pointer (&message.body);
    }
  return NULL;
}
