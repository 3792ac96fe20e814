#include "config.h"

#include "common/record.h"
#include "common/streams.h"

#include <errno.h>
#include <glib-unix.h>
#include <poll.h>
#include <unistd.h>

#define CHUNK_BYTES 65536
#define WINDOW_BYTES (4L * CHUNK_BYTES) /* under way at once */
#define BUFFER_BYTES (16 << 20)         /* read ahead while there is no route */

/* Positions count bytes, and a stream's end takes up one more. */
typedef struct
{
  HelmStreams *owner;
  guint number;
  gboolean is_source;
  int fd;
  guint watch_id;
  GByteArray *bytes; /* NULL until the stream is added */
  gsize n_spent;     /* bytes at the front that are done with */
  gint64 done;       /* acknowledged by the other end, or written out here */
  gint64 sent;
  gint64 length; /* bytes read, or received */
  gboolean ended;
} Stream;

struct HelmStreams
{
  char *step;
  Stream streams[HELM_N_STREAMS];
  gboolean connected;
  HelmStreamsSendFunc send;
  HelmStreamsDrainedFunc on_drained;
  gpointer user_data;
};

static gint64
end_position (const Stream *stream)
{
  return stream->length + (stream->ended ? 1 : 0);
}

static const guint8 *
bytes_at (const Stream *stream, gint64 position)
{
  return stream->bytes->data + stream->n_spent + (position - stream->done);
}

static void
advance (Stream *stream, gint64 position)
{
  stream->n_spent += MIN (position, stream->length) - stream->done;
  stream->done = position;
  if (stream->n_spent > stream->bytes->len / 2)
    {
      g_byte_array_remove_range (stream->bytes, 0, stream->n_spent);
      stream->n_spent = 0;
    }
}

static void
close_stream (Stream *stream)
{
  g_clear_handle_id (&stream->watch_id, g_source_remove);
  if (stream->fd >= 0)
    close (stream->fd);
  stream->fd = -1;
}

static gboolean
is_ready (const Stream *stream)
{
  struct pollfd watch = { stream->fd, stream->is_source ? POLLIN : POLLOUT, 0 };

  return poll (&watch, 1, 0) > 0;
}

static void
send_part (Stream *stream, const char *position_key, gint64 position, const char *key, GVariant *value)
{
  HelmStreams *self = stream->owner;

  self->send (helm_dict_new ("step", g_variant_new_string (self->step), "stream",
                             g_variant_new_int64 (stream->number), position_key,
                             g_variant_new_int64 (position), key, value, NULL),
              self->user_data);
}

static void
read_source (Stream *stream)
{
  guint8 chunk[CHUNK_BYTES];
  ssize_t n = read (stream->fd, chunk, sizeof chunk);

  if (n > 0)
    {
      g_byte_array_append (stream->bytes, chunk, n);
      stream->length += n;
    }
  else if (n == 0 || (errno != EAGAIN && errno != EINTR))
    {
      stream->ended = TRUE;
      close_stream (stream);
    }
}

static void
send_source (Stream *stream)
{
  while (stream->sent < stream->length && stream->sent - stream->done < WINDOW_BYTES)
    {
      gint64 n = MIN (stream->length - stream->sent, CHUNK_BYTES);

      send_part (stream, "offset", stream->sent, "data",
                 g_variant_new_fixed_array (G_VARIANT_TYPE_BYTE, bytes_at (stream, stream->sent), n, 1));
      stream->sent += n;
    }
  if (stream->ended && stream->sent == stream->length)
    send_part (stream, "offset", stream->sent++, "end", g_variant_new_boolean (TRUE));
}

/* Other processes may share the descriptor, so it can be a blocking one: PIPE_BUF bytes always fit. */
static void
write_sink (Stream *stream)
{
  gint64 before = stream->done;

  while (stream->done < stream->length && stream->fd >= 0 && is_ready (stream))
    {
      ssize_t n =
          write (stream->fd, bytes_at (stream, stream->done), MIN (stream->length - stream->done, PIPE_BUF));

      if (n >= 0)
        advance (stream, stream->done + n);
      else if (errno == EAGAIN)
        break;
      else if (errno != EINTR)
        close_stream (stream);
    }
  if (stream->ended && stream->done == stream->length)
    close_stream (stream);
  if (stream->fd < 0 && stream->done < end_position (stream))
    advance (stream, end_position (stream));
  if (stream->done > before && stream->owner->connected)
    send_part (stream, "acknowledged", stream->done, NULL, NULL);
}

static gboolean on_ready (int fd, GIOCondition condition, gpointer data);

static void
pump (Stream *stream)
{
  gint64 held;

  if (!stream->is_source)
    write_sink (stream);
  else if (stream->owner->connected)
    send_source (stream);

  held = stream->length - stream->done;
  if (stream->is_source ? held >= (stream->owner->connected ? 2 * WINDOW_BYTES : BUFFER_BYTES) : held <= 0)
    g_clear_handle_id (&stream->watch_id, g_source_remove);
  else if (stream->fd >= 0 && !stream->watch_id)
    stream->watch_id = g_unix_fd_add (stream->fd, stream->is_source ? G_IO_IN : G_IO_OUT, on_ready, stream);
}

static gboolean
on_ready (int fd, GIOCondition condition, gpointer data)
{
  Stream *stream = data;

  if (stream->is_source)
    read_source (stream);
  pump (stream);
  return G_SOURCE_CONTINUE;
}

HelmStreams *
helm_streams_new (const char *step, HelmStreamsSendFunc send, HelmStreamsDrainedFunc on_drained,
                  gpointer user_data)
{
  HelmStreams *self = g_new0 (HelmStreams, 1);

  self->step = g_strdup (step);
  self->send = send;
  self->on_drained = on_drained;
  self->user_data = user_data;
  return self;
}

void
helm_streams_free (HelmStreams *self)
{
  for (Stream *stream = self->streams; stream < self->streams + HELM_N_STREAMS; stream++)
    if (stream->bytes)
      {
        close_stream (stream);
        g_byte_array_unref (stream->bytes);
      }
  g_free (self->step);
  g_free (self);
}

static void
add_stream (HelmStreams *self, guint number, int fd, gboolean is_source)
{
  self->streams[number] = (Stream){ .owner = self,
                                    .number = number,
                                    .is_source = is_source,
                                    .fd = fd,
                                    .bytes = g_byte_array_new (),
                                    .ended = is_source && fd < 0 };
  pump (&self->streams[number]);
}

void
helm_streams_add_source (HelmStreams *self, guint number, int fd)
{
  add_stream (self, number, fd, TRUE);
}

void
helm_streams_add_sink (HelmStreams *self, guint number, int fd)
{
  add_stream (self, number, fd, FALSE);
}

void
helm_streams_set_connected (HelmStreams *self, gboolean connected)
{
  self->connected = connected;
  for (Stream *stream = self->streams; stream < self->streams + HELM_N_STREAMS; stream++)
    if (stream->bytes)
      {
        stream->sent = stream->done;
        if (connected && !stream->is_source && stream->done > 0)
          send_part (stream, "acknowledged", stream->done, NULL, NULL);
        pump (stream);
      }
}

static void
take_acknowledgement (Stream *stream, gint64 position)
{
  HelmStreams *self = stream->owner;

  if (position <= stream->done || position > end_position (stream))
    return;
  advance (stream, position);
  stream->sent = MAX (stream->sent, position);
  if (self->on_drained && helm_streams_is_drained (self))
    self->on_drained (self->user_data);
}

/* What follows a gap is dropped: the gap came from a break, after which it is all sent again. */
static void
take_data (Stream *stream, GVariant *body)
{
  g_autoptr (GVariant) data = g_variant_lookup_value (body, "data", G_VARIANT_TYPE_BYTESTRING);
  gint64 offset = helm_dict_get_int (body, "offset");
  gsize n = 0;
  const guint8 *bytes = data ? g_variant_get_fixed_array (data, &n, 1) : NULL;
  gsize n_known;

  if (stream->ended || offset < 0 || offset > stream->length)
    return;
  n_known = stream->length - offset;
  if (n > n_known)
    {
      g_byte_array_append (stream->bytes, bytes + n_known, n - n_known);
      stream->length += (gint64) (n - n_known);
    }
  stream->ended = helm_dict_get_bool (body, "end");
}

void
helm_streams_receive (HelmStreams *self, GVariant *body)
{
  gint64 number;
  Stream *stream;

  if (!g_variant_lookup (body, "stream", "x", &number) || number < 0 || number >= HELM_N_STREAMS ||
      !self->streams[number].bytes)
    return;
  stream = &self->streams[number];
  if (stream->is_source)
    take_acknowledgement (stream, helm_dict_get_int (body, "acknowledged"));
  else
    take_data (stream, body);
  pump (stream);
}

void
helm_streams_cut_sources (HelmStreams *self)
{
  for (Stream *stream = self->streams; stream < self->streams + HELM_N_STREAMS; stream++)
    if (stream->is_source)
      {
        gint64 most = stream->length + BUFFER_BYTES;

        while (stream->fd >= 0 && stream->length < most && is_ready (stream))
          read_source (stream);
        stream->ended = TRUE;
        close_stream (stream);
        pump (stream);
      }
}

gboolean
helm_streams_is_drained (const HelmStreams *self)
{
  for (const Stream *stream = self->streams; stream < self->streams + HELM_N_STREAMS; stream++)
    if (stream->is_source && stream->done <= stream->length)
      return FALSE;
  return TRUE;
}
