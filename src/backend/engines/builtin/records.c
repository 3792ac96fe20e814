/* Requests for graphs, the log, a job's processes and backups. */
#include "config.h"

#include "backend/access/jobs.h"
#include "backend/engines/builtin/operations.h"
#include "backend/engines/listing.h"
#include "backend/jobs/progress.h"
#include "backend/jobs/queue.h"
#include "backend/store/backup.h"
#include "backend/store/records.h"
#include "common/error.h"
#include "common/shared-grid.h"
#include "common/text.h"

#include <glib/gi18n-lib.h>

GVariant *
helm_op_load_history (HelmEngine *engine, HelmRequest *request, GError **error)
{
  const char *name = helm_dict_get_text (request->body, "host");
  const HelmHost *only = helm_is_empty (name) ? NULL : helm_hosts_find (HELM_GRID (engine), name, error);
  g_autoptr (GPtrArray) hosts = only || *error ? NULL : helm_hosts_list (HELM_GRID (engine));
  HelmTableBuilder *rows;

  if (*error)
    return NULL;
  rows = helm_table_builder_new (helm_load_row_type ());
  if (only)
    helm_series_add_load_rows (only->series, rows);
  for (guint i = 0; hosts && i < hosts->len; i++)
    helm_series_add_load_rows (((const HelmHost *) hosts->pdata[i])->series, rows);
  return helm_dict_new ("load", helm_table_builder_end (rows), NULL);
}

GVariant *
helm_op_series (HelmEngine *engine, HelmRequest *request, GError **error)
{
  const char *name = helm_dict_get_text (request->body, "host");
  const HelmHost *host = helm_is_empty (name) ? NULL : helm_hosts_find (HELM_GRID (engine), name, error);

  return *error ? NULL : helm_list_series (host ? host->series : HELM_GRID (engine)->series, request);
}

GVariant *
helm_op_log_list (HelmEngine *engine, HelmRequest *request, GError **error)
{
  return helm_list_log (HELM_GRID (engine)->store, request);
}

static HelmAttempt *
find_attempt (HelmGrid *grid, const HelmRequest *request)
{
  const HelmJob *job = helm_queue_find (grid, helm_dict_get_int (request->body, "id"));
  HelmAttempt *attempt = job ? helm_job_find_attempt (job, helm_dict_get_int (request->body, "task")) : NULL;

  /* What is left of a finished job is worth a look too. */
  return job && helm_job_is_finished (job) ? g_queue_peek_tail ((GQueue *) &job->attempts) : attempt;
}

GVariant *
helm_op_job_usage (HelmEngine *engine, HelmRequest *request, GError **error)
{
  const HelmAttempt *attempt = find_attempt (HELM_GRID (engine), request);
  g_autoptr (GVariant) stored =
      attempt ? NULL
              : helm_store_load_trace (HELM_GRID (engine)->store, helm_dict_get_int (request->body, "id"),
                                       helm_dict_get_int (request->body, "task"));

  return helm_dict_new ("usage", attempt ? helm_attempt_pack_trace (attempt) : stored, NULL);
}

typedef struct
{
  HelmRequest *request;
  HelmTableBuilder *rows;
  GVariantBuilder unreached;
} Roundup;

typedef struct
{
  Roundup *roundup;
  char *host;
} Question;

static void
roundup_finish (gpointer data)
{
  Roundup *self = data;

  helm_request_finish (self->request,
                       helm_dict_new ("processes", helm_table_builder_end (self->rows), "unreached",
                                      g_variant_builder_end (&self->unreached), NULL),
                       NULL);
}

static void
on_processes (GVariant *body, const GError *error, gpointer data)
{
  g_autofree Question *question = data;
  g_autofree char *host = question->host;
  g_autoptr (HelmTable) table = body ? helm_table_new (body, "processes", helm_process_type (), NULL) : NULL;

  if (error && error->code == HELM_ERROR_UNREACHABLE)
    g_variant_builder_add (&question->roundup->unreached, "s", host);
  for (gsize i = 0; table && i < table->n_rows; i++)
    {
      HelmProcess process = *helm_table_row (table, HelmProcess, i);

      process.host = host;
      helm_table_builder_add (question->roundup->rows, &process);
    }
  g_rc_box_release_full (question->roundup, roundup_finish);
}

GVariant *
helm_op_job_processes (HelmEngine *engine, HelmRequest *request, GError **error)
{
  const HelmAttempt *attempt = find_attempt (HELM_GRID (engine), request);
  Roundup *roundup;

  if (!helm_session_may_by_id (HELM_GRID (engine), request->session, HELM_JOB_READ,
                               helm_dict_get_int (request->body, "id"), error))
    return NULL;
  roundup = g_rc_box_new0 (Roundup);
  roundup->request = helm_request_defer (request);
  roundup->rows = helm_table_builder_new (helm_process_type ());
  g_variant_builder_init (&roundup->unreached, G_VARIANT_TYPE_STRING_ARRAY);
  for (guint i = 0; attempt && i < helm_attempt_count_parts (attempt); i++)
    {
      Question question = { g_rc_box_acquire (roundup),
                            g_strdup (helm_attempt_get_share (attempt, i)->host) };

      helm_host_call (helm_hosts_find_for_part (HELM_GRID (engine), attempt, i), "processes",
                      helm_dict_new ("key", g_variant_new_string (attempt->key), NULL), on_processes,
                      g_memdup2 (&question, sizeof question));
    }
  g_rc_box_release_full (roundup, roundup_finish);
  return NULL;
}

static void
on_backed_up (const GError *error, gpointer request)
{
  helm_request_finish (request, NULL, error);
}

GVariant *
helm_op_backup (HelmEngine *engine, HelmRequest *request, GError **error)
{
  HelmGrid *grid = HELM_GRID (engine);
  /* A shared master writes nowhere that a client chooses; root fetches the file. */
  const char *path =
      grid->shared ? HELM_SHARED_BACKUP : helm_or_empty (helm_dict_get_string (request->body, "path"));
  g_autofree char *folder = g_path_get_dirname (path);
  g_autofree char *real_folder = realpath (folder, NULL);
  g_autofree char *own_folder = realpath (grid->folder, NULL);

  if (!g_path_is_absolute (path))
    helm_fail (error, HELM_ERROR_INVALID, _ ("A backup’s path must be absolute"));
  else if (g_strcmp0 (real_folder, own_folder) == 0)
    helm_fail (error, HELM_ERROR_INVALID, _ ("A backup belongs outside the grid’s own folder"));
  else if (g_file_test (path, G_FILE_TEST_EXISTS) && !g_file_test (path, G_FILE_TEST_IS_REGULAR))
    helm_fail (error, HELM_ERROR_INVALID, _ ("%s is not a regular file"), path);
  else
    helm_store_backup (grid->store, path, on_backed_up, helm_request_defer (request));
  return NULL;
}
