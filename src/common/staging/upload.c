#include "config.h"

#include "common/error.h"
#include "common/staging/content.h"
#include "common/staging/upload.h"
#include "common/submit/staging.h"
#include "common/text.h"

#include <fcntl.h>
#include <glib/gi18n-lib.h>
#include <sys/stat.h>

/* A smaller file could be written twice within one tick of the file system's clock. */
#define MIN_RECALLED_BYTES (1 << 20)

typedef struct
{
  const char *ids[HELM_BATCH_FILES];
  const char *sources[HELM_BATCH_FILES];
  guint length;
} Batch;

static GVariant *
pack_ids (const Batch *batch)
{
  return helm_dict_new ("contents", g_variant_new_strv (batch->ids, batch->length), NULL);
}

gboolean
helm_upload_prepare (HelmCarrier *carrier, HelmManifest *manifest, GError **error)
{
  g_autoptr (GVariant) reply = helm_carrier_call (
      carrier, "stage-offer", helm_dict_new ("bytes", g_variant_new_int64 (manifest->n_bytes), NULL), error);

  if (!reply)
    return FALSE;
  carrier->reading = TRUE;
  carrier->done_bytes = 0;
  carrier->total_bytes = manifest->n_bytes;
  for (guint i = 0; i < manifest->files->len; i++)
    {
      HelmStagedFile *file = manifest->files->pdata[i];

      if (file->source && !file->id && !helm_staged_file_identify (file, carrier, error))
        return FALSE;
    }
  return TRUE;
}

static void
close_piece (gpointer piece)
{
  helm_fd_clear (&((HelmPiece *) piece)->fd);
}

static gboolean
try_batch (HelmCarrier *carrier, const Batch *batch, GError **error)
{
  g_autoptr (GVariant) reply = helm_carrier_call (carrier, "stage-offer", pack_ids (batch), error);
  g_autoptr (GVariant) held = reply ? g_variant_lookup_value (reply, "held", G_VARIANT_TYPE ("ax")) : NULL;
  g_autoptr (GArray) pieces = g_array_new (FALSE, FALSE, sizeof (HelmPiece));
  g_autoptr (GVariant) kept = NULL;

  if (!held || g_variant_n_children (held) != batch->length)
    return reply ? helm_fail (error, HELM_ERROR_PROTOCOL, _ ("A message lacks a part that it needs")) : FALSE;
  g_array_set_clear_func (pieces, close_piece);
  for (guint i = 0; i < batch->length; i++)
    {
      HelmPiece piece = { batch->ids[i] };

      g_variant_get_child (held, i, "x", &piece.offset);
      carrier->done_bytes += piece.offset < 0 ? helm_content_get_size (piece.id) : piece.offset;
      if (piece.offset < 0)
        continue;
      if ((piece.fd = open (batch->sources[i], O_RDONLY | O_NONBLOCK | O_CLOEXEC)) < 0)
        return helm_fail_errno (error, _ ("Cannot read %s"), batch->sources[i]);
      g_array_append_val (pieces, piece);
    }
  if (pieces->len == 0)
    return TRUE;
  if (helm_carrier_put (carrier, (HelmPiece *) pieces->data, pieces->len, error))
    kept = helm_carrier_call (carrier, "stage-keep", pack_ids (batch), error);
  return kept != NULL;
}

static void
blame_file (const Batch *batch, GError **error)
{
  for (guint i = 0; i < batch->length; i++)
    {
      HelmStagedFile file = { .source = (char *) batch->sources[i] };
      gboolean same = helm_staged_file_identify (&file, NULL, NULL) && g_str_equal (file.id, batch->ids[i]);

      g_free (file.id);
      if (same)
        continue;
      g_clear_error (error);
      helm_fail (error, HELM_ERROR_INVALID, _ ("%s changed while it was being copied"), file.source);
      return;
    }
}

/* A part that an earlier try left may be wrong, which only shows at its end. The master then starts it anew.
 */
static gboolean
send_batch (HelmCarrier *carrier, Batch *batch, GError **error)
{
  gint64 done_bytes = carrier->done_bytes;
  g_autoptr (GError) failure = NULL;

  if (!try_batch (carrier, batch, &failure) && failure->code == HELM_ERROR_INVALID)
    {
      g_clear_error (&failure);
      carrier->done_bytes = done_bytes;
      if (!try_batch (carrier, batch, &failure) && failure->code == HELM_ERROR_INVALID)
        blame_file (batch, &failure);
    }
  batch->length = 0;
  if (!failure)
    return TRUE;
  g_propagate_error (error, g_steal_pointer (&failure));
  return FALSE;
}

static gboolean
send_all (HelmCarrier *carrier, const HelmManifest *manifest, const HelmStagedFile *list, GError **error)
{
  g_autoptr (GHashTable) seen = g_hash_table_new (g_str_hash, g_str_equal);
  Batch batch = { 0 };

  carrier->reading = FALSE;
  carrier->done_bytes = 0;
  carrier->total_bytes = manifest->n_bytes;
  for (guint i = 0; i <= manifest->files->len; i++)
    {
      const HelmStagedFile *file = i < manifest->files->len ? manifest->files->pdata[i] : list;
      gint64 size = helm_content_get_size (file->id);

      if (size <= 0 || !g_hash_table_add (seen, file->id))
        {
          carrier->done_bytes += MAX (size, 0);
          continue;
        }
      batch.ids[batch.length] = file->id;
      batch.sources[batch.length++] = file->source;
      if (batch.length == HELM_BATCH_FILES && !send_batch (carrier, &batch, error))
        return FALSE;
    }
  return batch.length == 0 || send_batch (carrier, &batch, error);
}

char *
helm_upload (HelmCarrier *carrier, const HelmManifest *manifest, GError **error)
{
  g_auto (HelmFd) fd = helm_manifest_save (manifest, error);
  g_autoptr (HelmStagedFile) list = helm_staged_file_new ();
  guint n_connections;

  list->source = g_strdup_printf ("/proc/self/fd/%d", fd);
  if (fd < 0 || !helm_staged_file_identify (list, NULL, error))
    return NULL;
  /* The master holds content for the connection that offered it, so a new one offers all of it again. */
  do
    {
      n_connections = carrier->n_connections;
      if (!send_all (carrier, manifest, list, error))
        return NULL;
    }
  while (n_connections != carrier->n_connections);
  return g_steal_pointer (&list->id);
}

static gboolean
collect_for_tasks (HelmManifest *manifest, const HelmJobSpec *spec, const char *pattern, GError **error)
{
  g_autofree char *first = helm_staging_expand (pattern, 0, spec->task_first);

  if (g_str_equal (first, pattern))
    return helm_manifest_collect (manifest, spec->cwd, pattern, 0, FALSE, error);
  if (!spec->task_first)
    return helm_fail (error, HELM_ERROR_INVALID, _ ("“%s” names a task, but the job is no array"), pattern);
  for (gint64 task = spec->task_first; task <= MAX (spec->task_last, spec->task_first);
       task += MAX (spec->task_step, 1))
    {
      g_autofree char *path = helm_staging_expand (pattern, 0, task);

      if (!helm_manifest_collect (manifest, spec->cwd, path, task, FALSE, error))
        return FALSE;
    }
  return TRUE;
}

/* NULL for a path that only the host can make sense of. */
static char *
dup_own_path (const HelmJobSpec *spec, const char *path)
{
  return path && !strchr ("/~", *path) && !g_str_has_prefix (path, "$HOME") && !strchr (path, ':')
             ? helm_path_within (spec->cwd, path)
             : NULL;
}

static gboolean
collect_program (HelmManifest *manifest, const HelmJobSpec *spec, GError **error)
{
  g_autofree char *word =
      g_strndup (spec->command, strcspn (spec->command, spec->no_shell ? "" : " \t\n;|&<>"));
  g_autofree char *path = strchr (word, '/') ? dup_own_path (spec, word) : NULL;
  g_autofree char *whole = path ? g_build_filename (spec->cwd, path, NULL) : NULL;

  return !path || helm_manifest_find (manifest, path, 0) || !g_file_test (whole, G_FILE_TEST_IS_REGULAR) ||
         helm_manifest_collect (manifest, spec->cwd, path, 0, FALSE, error);
}

static void
collect_output_folder (HelmManifest *manifest, const HelmJobSpec *spec, const char *given)
{
  g_autofree char *path = dup_own_path (spec, given);
  g_autofree char *whole = path ? g_build_filename (spec->cwd, path, NULL) : NULL;

  if (path && g_file_test (whole, G_FILE_TEST_IS_DIR))
    helm_manifest_add_folder (manifest, path);
}

HelmManifest *
helm_collect_inputs (const HelmJobSpec *spec, GError **error)
{
  g_autoptr (HelmManifest) manifest = helm_manifest_new ();
  g_autofree char *input = dup_own_path (spec, spec->stdin_path);

  for (const char *const *pattern = helm_strv (spec->stage_in); *pattern; pattern++)
    if (!collect_for_tasks (manifest, spec, *pattern, error))
      return NULL;
  if ((spec->binary && spec->command && !collect_program (manifest, spec, error)) ||
      (input && !helm_manifest_find (manifest, input, 0) &&
       !helm_manifest_find (manifest, input, spec->task_first) &&
       !collect_for_tasks (manifest, spec, input, error)))
    return NULL;
  collect_output_folder (manifest, spec, spec->stdout_path);
  collect_output_folder (manifest, spec, spec->stderr_path);
  return g_steal_pointer (&manifest);
}

/* What waiting cannot mend is still refused at once. */
static gboolean
put_off (HelmJobSpec *spec, GError **error)
{
  g_autoptr (GError) failure = NULL;
  g_autoptr (HelmManifest) manifest = helm_collect_inputs (spec, &failure);

  if (!manifest && !g_error_matches (failure, HELM_ERROR, HELM_ERROR_NOT_FOUND))
    {
      g_propagate_error (error, g_steal_pointer (&failure));
      return FALSE;
    }
  spec->stage_manifest = g_strdup (HELM_STAGE_AT_START);
  return TRUE;
}

gboolean
helm_upload_inputs (HelmCarrier *carrier, HelmJobSpec *spec, GError **error)
{
  g_autoptr (HelmManifest) manifest = NULL;

  g_clear_pointer (&spec->stage_manifest, g_free);
  if (helm_spec_follows_others (spec) && (spec->stage_in || spec->binary || spec->stdin_path))
    return put_off (spec, error);
  manifest = helm_collect_inputs (spec, error);
  return manifest &&
         (manifest->files->len == 0 || (helm_upload_prepare (carrier, manifest, error) &&
                                        (spec->stage_manifest = helm_upload (carrier, manifest, error))));
}

static void
recall_id (HelmManifest *manifest, const HelmStagedFile *earlier)
{
  gint64 size = helm_content_get_size (earlier->id);
  HelmStagedFile *file = size >= MIN_RECALLED_BYTES ? helm_manifest_find (manifest, earlier->path, 0) : NULL;
  struct stat info;

  if (file && file->source && !file->id && file->changed_ns == earlier->changed_ns &&
      stat (file->source, &info) == 0 && info.st_size == size)
    file->id = g_strdup (earlier->id);
}

char *
helm_upload_at_start (HelmCarrier *carrier, const HelmJobSpec *spec, const HelmManifest *earlier,
                      GError **error)
{
  g_autoptr (HelmManifest) manifest = helm_collect_inputs (spec, error);

  for (guint i = 0; manifest && earlier && i < earlier->files->len; i++)
    recall_id (manifest, earlier->files->pdata[i]);
  return manifest && helm_upload_prepare (carrier, manifest, error) ? helm_upload (carrier, manifest, error)
                                                                    : NULL;
}
