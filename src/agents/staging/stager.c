#include "config.h"

#include "agents/files.h"
#include "agents/folder.h"
#include "agents/staging/cache.h"
#include "agents/staging/stager.h"
#include "common/error.h"
#include "common/staging/content.h"
#include "common/staging/upload.h"
#include "common/submit/staging.h"
#include "common/text.h"

#include <fcntl.h>
#include <glib/gi18n-lib.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>

#define CACHE_FOLDER "cache"
#define FULL_PAUSE_US (2L * G_USEC_PER_SEC)

HELM_DEFINE_RECORD (HelmStagerOrder, helm_stager_order, HELM_STAGER_ORDER_FIELDS)

static void
tell_progress (HelmCarrier *carrier, const HelmStagerOrder *order, const char *obstacle)
{
  helm_carrier_tell (carrier, "stage-progress",
                     helm_dict_new ("results", g_variant_new_boolean (order->results), "done_bytes",
                                    g_variant_new_int64 (carrier->reading ? 0 : carrier->done_bytes),
                                    "total_bytes", g_variant_new_int64 (carrier->total_bytes), "obstacle",
                                    helm_variant_new_text (obstacle), NULL));
}

static gboolean
on_progress (HelmCarrier *carrier, gpointer order)
{
  tell_progress (carrier, order, NULL);
  return TRUE;
}

static HelmCache *
open_cache (const HelmStagerOrder *order, HelmCarrier *carrier, GError **error)
{
  g_autofree char *folder = g_build_filename (order->agent_folder, CACHE_FOLDER, NULL);

  return helm_cache_new (folder, order->cache_bytes, carrier, error);
}

static HelmManifest *
load_inputs (const HelmStagerOrder *order, HelmCarrier *carrier, HelmCache *cache, GError **error)
{
  g_autoptr (GVariant) reply = NULL;

  if (!helm_is_read_at_start (order->manifest))
    return helm_cache_load_manifest (cache, order->manifest, order->task, error);
  reply = helm_carrier_call (carrier, "stage-manifest", helm_dict_new (NULL, NULL), error);
  return reply ? helm_cache_load_manifest (cache, helm_or_empty (helm_dict_get_text (reply, "manifest")),
                                           order->task, error)
               : NULL;
}

static HelmStagerStatus
bring_inputs (const HelmStagerOrder *order, HelmCarrier *carrier)
{
  g_autoptr (GError) error = NULL;
  g_autoptr (HelmCache) cache = open_cache (order, carrier, &error);
  g_autoptr (HelmManifest) manifest = cache ? load_inputs (order, carrier, cache, &error) : NULL;
  g_auto (HelmFd) folder_fd = open (order->folder, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);

  if (manifest && helm_cache_lay_out (cache, manifest, folder_fd, &error))
    return HELM_STAGER_DONE;
  printf (_ ("Cannot copy the job’s inputs to %s. %s."), order->host, error->message);
  return HELM_STAGER_FAILED;
}

static gboolean
collect (HelmManifest *results, const HelmStagerOrder *order, const char *pattern, gboolean *found,
         GError **error)
{
  g_autoptr (GError) failure = NULL;

  *found = helm_manifest_collect (results, order->folder, pattern, 0, TRUE, &failure);
  if (*found || failure->code == HELM_ERROR_NOT_FOUND)
    return TRUE;
  g_propagate_error (error, g_steal_pointer (&failure));
  return FALSE;
}

static gboolean
collect_results (HelmManifest *results, const HelmStagerOrder *order, GString *found, GError **error)
{
  gboolean matched;

  for (const char *const *path = helm_strv (order->streams); *path; path++)
    {
      HelmStagedFile *stream;

      if (!collect (results, order, *path, &matched, error))
        return FALSE;
      if ((stream = helm_manifest_find (results, *path, 0)))
        stream->stream = stream->source != NULL;
    }
  for (const char *const *item = helm_strv (order->wanted); *item; item++)
    {
      g_autofree char *pattern = helm_staging_expand (*item, order->id, order->task);

      if (!collect (results, order, pattern, &matched, error))
        return FALSE;
      g_string_append_c (found, matched ? 'y' : 'n');
    }
  return TRUE;
}

/* An input that the job left alone must not replace what its owner has made of the original since. */
static gboolean
drop_inputs (HelmManifest *results, const HelmStagerOrder *order, HelmCarrier *carrier, GError **error)
{
  g_autoptr (HelmCache) cache = open_cache (order, carrier, error);
  g_autoptr (HelmManifest) inputs = cache ? load_inputs (order, carrier, cache, error) : NULL;
  g_autoptr (GHashTable) unchanged = g_hash_table_new (NULL, NULL);
  guint n_kept = 0;

  for (guint i = 0; inputs && i < inputs->files->len; i++)
    {
      const HelmStagedFile *input = inputs->files->pdata[i];
      HelmStagedFile *result = helm_manifest_find (results, input->path, 0);

      /* A stream began empty, so all of it is new even if an earlier run said the same. */
      if (!result || result->stream)
        continue;
      if (result->source && !result->id && !helm_staged_file_identify (result, NULL, error))
        return FALSE;
      if (g_strcmp0 (result->id, input->id) == 0 && g_hash_table_add (unchanged, result))
        results->n_bytes -= MAX (helm_content_get_size (result->id), 0);
    }
  for (guint i = 0; i < results->files->len; i++)
    {
      gpointer file = results->files->pdata[i];

      if (g_hash_table_contains (unchanged, file))
        continue;
      results->files->pdata[i] = results->files->pdata[n_kept];
      results->files->pdata[n_kept++] = file;
    }
  g_hash_table_remove_all (results->by_name);
  g_ptr_array_set_size (results->files, (int) n_kept);
  return inputs != NULL;
}

/* Results are too dear to give up for want of room, which a manager can make. */
static char *
upload_patiently (HelmManifest *results, const HelmStagerOrder *order, HelmCarrier *carrier, GError **error)
{
  for (;;)
    {
      g_autoptr (GError) failure = NULL;
      char *id =
          helm_upload_prepare (carrier, results, &failure) ? helm_upload (carrier, results, &failure) : NULL;

      if (id)
        return id;
      if (!g_error_matches (failure, HELM_ERROR, HELM_ERROR_LIMIT))
        {
          g_propagate_error (error, g_steal_pointer (&failure));
          return NULL;
        }
      tell_progress (carrier, order, failure->message);
      g_usleep (FULL_PAUSE_US);
      carrier->progress_us = 0;
    }
}

/* A wildcard may well match nothing, and a job that failed has a better reason. */
static const char *
find_missing (const HelmStagerOrder *order, const char *found)
{
  for (guint i = 0; order->lead && !order->failed && order->wanted && order->wanted[i] && found[i]; i++)
    if (found[i] == 'n' && !strpbrk (order->wanted[i], "*?["))
      return order->wanted[i];
  return NULL;
}

static HelmStagerStatus
judge (const HelmStagerOrder *order, GVariant *reply)
{
  const char *problem = helm_dict_get_text (reply, "problem");
  const char *missing = find_missing (order, helm_or_empty (helm_dict_get_text (reply, "found")));
  g_autofree char *name = missing ? helm_staging_expand (missing, order->id, order->task) : NULL;

  if (problem)
    (void) fputs (problem, stdout);
  else if (name)
    printf (_ ("The job did not make “%s”, which --stage-out names."), name);
  return problem || name ? HELM_STAGER_FAILED : HELM_STAGER_DONE;
}

static HelmStagerStatus
send_results (const HelmStagerOrder *order, HelmCarrier *carrier)
{
  g_autoptr (HelmManifest) results = helm_manifest_new ();
  g_autoptr (GString) found = g_string_new (NULL);
  g_autoptr (GError) error = NULL;
  g_autoptr (GVariant) reply = NULL;
  g_autofree char *id = NULL;
  g_autofree char *problem = NULL;

  if (collect_results (results, order, found, &error) &&
      (!order->manifest || !order->wanted || drop_inputs (results, order, carrier, &error)) &&
      results->files->len > 0)
    id = upload_patiently (results, order, carrier, &error);
  if (error)
    problem = g_strdup_printf (_ ("Its results could not be sent. %s. They are left in %s on %s."),
                               error->message, order->folder, order->host);
  g_clear_error (&error);
  reply = helm_carrier_call (
      carrier, "stage-return",
      helm_dict_new ("manifest", helm_variant_new_text (id), "bytes", g_variant_new_int64 (results->n_bytes),
                     "found", helm_variant_new_text (found->str), "problem", helm_variant_new_text (problem),
                     "only_streams", g_variant_new_boolean (order->only_streams), "failed",
                     g_variant_new_boolean (order->failed), NULL),
      &error);
  /* The master has given the attempt up, and wants nothing of it. */
  if (g_error_matches (error, HELM_ERROR, HELM_ERROR_NOT_FOUND))
    return HELM_STAGER_DONE;
  if (reply && !problem)
    return judge (order, reply);
  if (problem)
    (void) fputs (problem, stdout);
  else
    printf (_ ("Its results could not be sent. %s. They are left in %s on %s."), error->message,
            order->folder, order->host);
  return HELM_STAGER_STRANDED;
}

int
helm_stager_main (char **arguments)
{
  g_autoptr (GVariant) body = helm_read_dict ("/proc/self/fd/0");
  g_autoptr (HelmStagerOrder) order = body ? helm_stager_order_unpack (body, NULL) : NULL;
  g_autofree char *socket = order ? g_build_filename (order->agent_folder, HELM_CLIENT_SOCKET, NULL) : NULL;
  g_auto (HelmCarrier) carrier = { .on_progress = on_progress, .user_data = order };

  if (!order)
    return HELM_STAGER_STRANDED;
  prctl (PR_SET_NAME, "gridhelm-stage");
  g_setenv (HELM_AGENT_SOCKET_VARIABLE, socket, TRUE);
  carrier.key = order->key;
  return (int) (order->results ? send_results (order, &carrier) : bring_inputs (order, &carrier));
}
