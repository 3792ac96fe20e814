#include "config.h"

#include "common/error.h"
#include "common/paths.h"
#include "common/quantity.h"
#include "common/record.h"
#include "common/staging/carrier.h"
#include "common/staging/content.h"

#include <glib/gi18n-lib.h>
#include <unistd.h>

#define RETRY_US 200000
#define PROGRESS_US 250000
/* What a message takes besides its content. */
#define ENVELOPE_BYTES 400
/* Answers to chunks come in order, so one serial does for all. */
#define CHUNK_SERIAL G_MAXUINT32

typedef struct
{
  HelmPiece *piece;
  gint64 length;
  gint64 sent_us;
} Chunk;

typedef struct
{
  HelmCarrier *carrier;
  gboolean putting;
  GQueue chunks; /* that are under way */
  gint64 n_bytes;
} Flow;

static void
flow_clear (Flow *self)
{
  g_queue_clear_full (&self->chunks, g_free);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Flow, flow_clear)

void
helm_carrier_clear (HelmCarrier *self)
{
  g_clear_pointer (&self->channel, helm_channel_free);
}

char *
helm_format_progress (gint64 done_bytes, gint64 total_bytes)
{
  double done = (double) CLAMP (done_bytes, 0, total_bytes);
  g_autofree char *part = helm_format_memory (done);
  g_autofree char *whole = helm_format_memory ((double) total_bytes);

  return g_strdup_printf ("%s/%s (%d%%)", part, whole, (int) (100 * done / (double) MAX (total_bytes, 1)));
}

gboolean
helm_carrier_advance (HelmCarrier *self, gint64 n_bytes, GError **error)
{
  gint64 now_us = g_get_monotonic_time ();

  self->done_bytes += n_bytes;
  if (!self->progress_us)
    self->progress_us = now_us;
  if (!self->on_progress || now_us - self->progress_us < PROGRESS_US)
    return TRUE;
  self->progress_us = now_us;
  return self->on_progress (self, self->user_data) ||
         helm_fail (error, HELM_ERROR_FAILED, _ ("The copying was cancelled"));
}

static gboolean
ensure_channel (HelmCarrier *self, GError **error)
{
  if (self->channel)
    return TRUE;
  self->channel = helm_client_connect_to (self->grid ? self->grid : helm_grid_name (), self->mode, error);
  self->n_connections++;
  helm_window_init (&self->window);
  return self->channel != NULL;
}

/* Takes @failure. Returns whether to try again, which is after a pause. */
static gboolean
recover (HelmCarrier *self, GError *failure, GError **error)
{
  gint64 now_us = g_get_monotonic_time ();

  if (!self->lost_us)
    self->lost_us = now_us;
  if (!g_error_matches (failure, HELM_ERROR, HELM_ERROR_UNREACHABLE) ||
      (self->patience_s && now_us - self->lost_us > self->patience_s * G_USEC_PER_SEC))
    {
      g_propagate_error (error, failure);
      return FALSE;
    }
  g_error_free (failure);
  helm_carrier_clear (self);
  g_usleep (RETRY_US);
  return helm_carrier_advance (self, 0, error);
}

static GVariant *
add_key (const HelmCarrier *self, GVariant *body)
{
  g_autoptr (GVariant) owned = g_variant_ref_sink (body);
  g_auto (GVariantDict) whole = G_VARIANT_DICT_INIT (owned);

  if (self->key)
    g_variant_dict_insert (&whole, "key", "s", self->key);
  return g_variant_ref_sink (g_variant_dict_end (&whole));
}

GVariant *
helm_carrier_call (HelmCarrier *self, const char *kind, GVariant *body, GError **error)
{
  g_autoptr (GVariant) request = add_key (self, body);
  GVariant *reply;
  GError *failure;

  do
    {
      guint n_connections = self->n_connections;

      failure = NULL;
      reply = ensure_channel (self, &failure)
                  ? helm_channel_call_sync (self->channel, kind, request, -1, &failure)
                  : NULL;
      /* The time that an open connection took to break is no part of the wait for a new one. */
      if (reply || n_connections == self->n_connections)
        self->lost_us = 0;
    }
  while (!reply && recover (self, failure, error));
  return reply;
}

void
helm_carrier_tell (HelmCarrier *self, const char *kind, GVariant *body)
{
  g_autoptr (GVariant) message = add_key (self, body);

  if (!ensure_channel (self, NULL))
    return;
  helm_channel_send (self->channel, kind, 0, message);
  helm_channel_try_flush (self->channel);
}

static gboolean
send_chunk (Flow *self, HelmPiece *piece, gint64 offset, gint64 length, GError **error)
{
  Chunk chunk = { piece, length, g_get_monotonic_time () };
  g_autofree char *data = self->putting ? g_malloc (length) : NULL;
  ssize_t n = data ? pread (piece->fd, data, length, offset) : length;
  GVariant *content = NULL;

  if (n < 0)
    return helm_fail_errno (error, _ ("Cannot read a file"));
  if (n < length)
    return helm_fail (error, HELM_ERROR_INVALID, _ ("A file changed while it was being copied"));
  if (data)
    {
      g_autoptr (GBytes) bytes = g_bytes_new_take (g_steal_pointer (&data), length);

      content = g_variant_new_from_bytes (G_VARIANT_TYPE_BYTESTRING, bytes, TRUE);
    }
  helm_channel_send (self->carrier->channel, self->putting ? "stage-write" : "stage-read", CHUNK_SERIAL,
                     helm_dict_new ("key", helm_variant_new_text (self->carrier->key), "content",
                                    g_variant_new_string (piece->id), "offset", g_variant_new_int64 (offset),
                                    "length", g_variant_new_int64 (length), "data", content, NULL));
  g_queue_push_tail (&self->chunks, g_memdup2 (&chunk, sizeof chunk));
  self->n_bytes += length + ENVELOPE_BYTES;
  return TRUE;
}

static gboolean
store_chunk (const Chunk *chunk, GVariant *reply, GError **error)
{
  g_autoptr (GVariant) data = g_variant_lookup_value (reply, "data", G_VARIANT_TYPE_BYTESTRING);

  if (!data || (gint64) g_variant_get_size (data) != chunk->length)
    return helm_fail (error, HELM_ERROR_PROTOCOL, _ ("The master’s copy of a file is damaged"));
  return helm_write_at (chunk->piece->fd, g_variant_get_data (data), chunk->length, chunk->piece->offset) ||
         helm_fail_errno (error, _ ("Cannot write a file"));
}

static gboolean
take_answer (Flow *self, GError **error)
{
  HelmCarrier *carrier = self->carrier;
  g_autofree Chunk *chunk = g_queue_pop_head (&self->chunks);
  g_auto (HelmMessage) answer = { 0 };

  helm_channel_try_flush (carrier->channel);
  if (!helm_channel_receive_sync (carrier->channel, &answer, -1, error))
    return FALSE;
  if (!g_str_equal (answer.kind, "ok"))
    {
      g_propagate_error (error, helm_error_unpack (answer.body));
      return FALSE;
    }
  helm_window_note (&carrier->window, chunk->length + ENVELOPE_BYTES,
                    g_get_monotonic_time () - chunk->sent_us);
  if (!self->putting && !store_chunk (chunk, answer.body, error))
    return FALSE;
  carrier->lost_us = 0;
  self->n_bytes -= chunk->length + ENVELOPE_BYTES;
  chunk->piece->offset += chunk->length;
  return helm_carrier_advance (carrier, chunk->length, error);
}

static gboolean
flow (HelmCarrier *self, gboolean putting, HelmPiece *pieces, guint n_pieces, GError **error)
{
  g_auto (Flow) state = { self, putting };

  for (HelmPiece *piece = pieces; piece < pieces + n_pieces; piece++)
    for (gint64 offset = piece->offset, size = helm_content_get_size (piece->id), length; offset < size;
         offset += length)
      {
        if (!ensure_channel (self, error))
          return FALSE;
        while (state.n_bytes >= self->window.n_bytes)
          if (!take_answer (&state, error))
            return FALSE;
        length = MIN (size - offset, helm_window_get_chunk (&self->window));
        if (!send_chunk (&state, piece, offset, length, error))
          return FALSE;
      }
  while (state.n_bytes > 0)
    if (!take_answer (&state, error))
      return FALSE;
  return TRUE;
}

static gboolean
move (HelmCarrier *self, gboolean putting, HelmPiece *pieces, guint n_pieces, GError **error)
{
  for (GError *failure = NULL; !flow (self, putting, pieces, n_pieces, &failure); failure = NULL)
    {
      /* Answers may still be on their way. */
      helm_carrier_clear (self);
      if (!recover (self, failure, error))
        return FALSE;
    }
  return TRUE;
}

gboolean
helm_carrier_get (HelmCarrier *self, HelmPiece *pieces, guint n_pieces, GError **error)
{
  return move (self, FALSE, pieces, n_pieces, error);
}

gboolean
helm_carrier_put (HelmCarrier *self, HelmPiece *pieces, guint n_pieces, GError **error)
{
  return move (self, TRUE, pieces, n_pieces, error);
}
