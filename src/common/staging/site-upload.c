#include "config.h"

#include "common/error.h"
#include "common/staging/site-upload.h"
#include "common/staging/upload.h"
#include "common/text.h"

#include <glib/gi18n-lib.h>

#define PATIENCE_S 30
#define ANSWER_US 200000
#define ABANDONED_US (10L * G_USEC_PER_SEC)

typedef struct
{
  HelmJobSpec *spec; /* these three are the thread's until it has finished */
  char *grid;
  GError *error;
  gboolean finished;
  gboolean reading;
  gint64 done_bytes;
  gint64 total_bytes;
  gint64 asked_us;
} Upload;

static GMutex mutex;
static GCond finishing;
static GHashTable *uploads; /* by token */

static void
upload_free (gpointer data)
{
  Upload *self = data;

  helm_job_spec_free (self->spec);
  g_free (self->grid);
  g_clear_error (&self->error);
  g_free (self);
}

static gboolean
is_abandoned (const Upload *self)
{
  return g_get_monotonic_time () - self->asked_us > ABANDONED_US;
}

static gboolean
is_litter (gpointer token, gpointer upload, gpointer data)
{
  return ((Upload *) upload)->finished && is_abandoned (upload);
}

static gboolean
on_progress (HelmCarrier *carrier, gpointer data)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&mutex);
  Upload *self = data;

  self->reading = carrier->reading;
  self->done_bytes = carrier->done_bytes;
  self->total_bytes = carrier->total_bytes;
  return !is_abandoned (self);
}

static gpointer
run (gpointer data)
{
  Upload *self = data;
  HelmCarrier carrier = {
    .grid = self->grid, .patience_s = PATIENCE_S, .on_progress = on_progress, .user_data = self
  };

  helm_upload_inputs (&carrier, self->spec, &self->error);
  helm_carrier_clear (&carrier);
  g_mutex_lock (&mutex);
  self->finished = TRUE;
  g_cond_broadcast (&finishing);
  g_mutex_unlock (&mutex);
  return NULL;
}

static Upload *
begin (const char *token, GVariant *body, GError **error)
{
  HelmJobSpec *spec = helm_dict_dup_record (body, "spec", helm_job_spec_type (), error);
  Upload *self;

  if (!spec)
    return NULL;
  g_hash_table_foreach_remove (uploads, is_litter, NULL);
  self = g_new0 (Upload, 1);
  self->spec = spec;
  self->grid = g_strdup (helm_dict_get_string (body, "grid"));
  g_hash_table_insert (uploads, g_strdup (token), self);
  g_thread_unref (g_thread_new ("upload", run, self));
  return self;
}

GVariant *
helm_site_upload_answer (GVariant *body, GError **error)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&mutex);
  const char *token = helm_or_empty (helm_dict_get_text (body, "token"));
  GVariant *reply = NULL;
  Upload *self;

  if (!uploads)
    uploads = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, upload_free);
  if (!(self = g_hash_table_lookup (uploads, token)) && !(self = begin (token, body, error)))
    return NULL;
  self->asked_us = g_get_monotonic_time ();
  while (!self->finished && g_cond_wait_until (&finishing, &mutex, self->asked_us + ANSWER_US))
    ;
  if (!self->finished)
    return helm_dict_new ("reading", g_variant_new_boolean (self->reading), "done_bytes",
                          g_variant_new_int64 (self->done_bytes), "total_bytes",
                          g_variant_new_int64 (self->total_bytes), NULL);
  if (self->error)
    g_propagate_error (error, g_steal_pointer (&self->error));
  else
    reply = helm_dict_new ("finished", g_variant_new_boolean (TRUE), "manifest",
                           helm_variant_new_text (self->spec->stage_manifest), NULL);
  g_hash_table_remove (uploads, token);
  return reply;
}
