/* Requests that read jobs, live or finished. */
#include "config.h"

#include "backend/access/gate.h"
#include "backend/access/jobs.h"
#include "backend/engines/builtin/operations.h"
#include "backend/engines/builtin/selection.h"
#include "backend/engines/listing.h"
#include "backend/hosts/status.h"
#include "backend/jobs/dependencies.h"
#include "backend/jobs/lifecycle.h"
#include "backend/jobs/queue.h"
#include "backend/jobs/rows.h"
#include "backend/jobs/sights.h"
#include "backend/staging/staging.h"
#include "backend/store/jobs.h"
#include "backend/trees/trees.h"
#include "common/demands.h"
#include "common/error.h"
#include "common/text.h"

#include <fnmatch.h>
#include <glib/gi18n-lib.h>

#define AFTER_WHOLE_JOBS (1U << HELM_AFTER_END | 1U << HELM_AFTER_SUCCESS)
#define AFTER_TASKS (1U << HELM_AFTER_TASKS)

static GPtrArray *
select_jobs (HelmGrid *grid, GStrv targets)
{
  GPtrArray *jobs;

  if (!targets)
    return helm_queue_list_all (grid);
  jobs = g_ptr_array_new ();
  for (char **text = targets; *text; text++)
    {
      g_auto (HelmTarget) target = { 0 };

      helm_target_resolve (&target, grid, *text);
      g_ptr_array_extend (jobs, target.jobs, NULL, NULL);
    }
  helm_sort_jobs (jobs);
  return jobs;
}

typedef struct
{
  HelmGrid *grid;
  const HelmJobSpec *filter;
  GHashTable *instances; /* QUEUE@HOST of those that the filter matches */
  GHashTable *verdicts;  /* a list of queues and a PE → whether they lead to one of those */
} Sieve;

static GHashTable *
list_instances (HelmGrid *grid, const HelmJobSpec *filter)
{
  g_autoptr (HelmTable) table = helm_queues_list (grid, filter);
  GHashTable *instances = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);

  for (gsize i = 0; i < table->n_rows; i++)
    g_hash_table_add (instances, g_strconcat (helm_table_row (table, HelmQueueRow, i)->queue, "@",
                                              helm_table_row (table, HelmQueueRow, i)->host, NULL));
  return instances;
}

static gboolean
could_run_in (Sieve *sieve, const HelmJobSpec *spec)
{
  g_autofree char *queues = g_strjoinv (",", (char **) helm_strv (spec->queues));
  g_autofree char *key = g_strconcat (queues, " ", spec->pe, NULL);
  g_autoptr (GHashTable) own = NULL;
  gpointer verdict;

  if (g_hash_table_lookup_extended (sieve->verdicts, key, NULL, &verdict))
    return verdict != NULL;
  own = list_instances (sieve->grid, &(HelmJobSpec){ .queues = spec->queues, .pe = spec->pe });
  verdict = GINT_TO_POINTER (g_hash_table_find (own, helm_key_is_in, sieve->instances) != NULL);
  g_hash_table_insert (sieve->verdicts, g_steal_pointer (&key), verdict);
  return verdict != NULL;
}

static gboolean
passes (Sieve *sieve, const HelmJob *job)
{
  if (!sieve->filter)
    return TRUE;
  if (sieve->filter->pe && (!job->spec->pe || fnmatch (sieve->filter->pe, job->spec->pe, 0) != 0))
    return FALSE;
  for (GList *link = job->attempts.head; link; link = link->next)
    for (guint i = 0; i < helm_attempt_count_parts (link->data); i++)
      {
        const HelmShare *share = helm_attempt_get_share (link->data, i);
        g_autofree char *instance = g_strconcat (share->queue, "@", share->host, NULL);

        if (g_hash_table_contains (sieve->instances, instance))
          return TRUE;
      }
  return job->waiting.n_runs + job->errors.n_runs > 0 && could_run_in (sieve, job->spec);
}

static GVariant *
pack_predecessors (HelmGrid *grid, const HelmJob *job, guint kinds)
{
  return job->after ? helm_dependencies_pack (grid, job->after, kinds) : NULL;
}

static GVariant *
pack_request (HelmGrid *grid, const HelmJob *job)
{
  return helm_dict_new ("spec", helm_job_spec_pack (job->spec), "after",
                        pack_predecessors (grid, job, AFTER_WHOLE_JOBS), "after_tasks",
                        pack_predecessors (grid, job, AFTER_TASKS), NULL);
}

GVariant *
helm_op_job_list (HelmEngine *engine, HelmRequest *request, GError **error)
{
  HelmGrid *grid = HELM_GRID (engine);
  g_auto (GStrv) targets = helm_dict_dup_texts (request->body, "targets");
  g_auto (GStrv) users = helm_dict_dup_texts (request->body, "users");
  g_autoptr (HelmJobSpec) filter = helm_request_dup_filter (grid, request, error);
  g_autoptr (GHashTable) instances = filter ? list_instances (grid, filter) : NULL;
  g_autoptr (GHashTable) verdicts = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  g_autoptr (GPtrArray) jobs = select_jobs (grid, targets);
  gboolean by_task = helm_dict_get_bool (request->body, "by_task");
  gboolean reasons = helm_dict_get_bool (request->body, "reasons");
  Sieve sieve = { grid, filter, instances, verdicts };
  const char *owner = NULL;
  gboolean owner_matches = FALSE;
  HelmTableBuilder *rows, *demands;

  if (*error)
    return NULL;
  rows = helm_table_builder_new (helm_job_row_type ());
  demands =
      helm_dict_get_bool (request->body, "demands") ? helm_table_builder_new (helm_demands_type ()) : NULL;
  helm_list_finished (grid->store, request, users, rows);
  for (guint i = 0; i < jobs->len; i++)
    {
      const HelmJob *job = jobs->pdata[i];

      helm_jobs_prefetch (jobs, i);
      if (job->owner != owner)
        owner_matches = helm_owner_matches (job->owner, users, request->session);
      owner = job->owner;
      if (!owner_matches || helm_job_is_finished (job) || !passes (&sieve, job))
        continue;
      (by_task ? helm_job_add_task_rows : helm_job_add_summary) (grid, job, reasons, rows);
      if (demands)
        helm_demands_add (demands, job->id, job->spec, pack_predecessors (grid, job, AFTER_WHOLE_JOBS),
                          pack_predecessors (grid, job, AFTER_TASKS));
    }
  return helm_dict_new ("jobs", helm_table_builder_end (rows), "demands",
                        demands ? helm_table_builder_end (demands) : NULL, NULL);
}

static GVariant *
pack_attempts (HelmGrid *grid, gint64 id, const HelmJob *live)
{
  HelmTableBuilder *rows = helm_table_builder_new (helm_account_type ());

  helm_store_list_attempts (grid->store, id, HELM_MAX_ATTEMPTS_SHOWN, FALSE, rows);
  for (GList *link = live ? live->attempts.head : NULL; link; link = link->next)
    {
      HelmAttempt *attempt = link->data;

      if (attempt->flags.concluded)
        continue;
      helm_attempt_sum_usage (attempt);
      helm_table_builder_add (rows, attempt->account);
    }
  return helm_table_builder_end (rows);
}

static void
add_live_parts (HelmGrid *grid, const HelmJob *job, GVariantDict *reply)
{
  g_auto (GStrv) barred = helm_sights_dup_barred (grid->sights, job->spec, 0);
  HelmCandidate candidate = { job->id, job->owner, job->group, job->spec, 1, (const char *const *) barred };
  HelmTableBuilder *verdicts = helm_table_builder_new (helm_verdict_type ());
  HelmTableBuilder *tasks = helm_table_builder_new (helm_job_row_type ());

  helm_scheduler_preview (grid->scheduler, &candidate, helm_steady_ms (), verdicts);
  helm_job_add_task_rows (grid, job, TRUE, tasks);
  g_variant_dict_insert_value (reply, "verdicts", helm_table_builder_end (verdicts));
  g_variant_dict_insert_value (reply, "tasks", helm_table_builder_end (tasks));
  g_variant_dict_insert_value (reply, "successors",
                               helm_dependencies_pack (grid, job->successors, G_MAXUINT));
}

GVariant *
helm_op_job_show (HelmEngine *engine, HelmRequest *request, GError **error)
{
  HelmGrid *grid = HELM_GRID (engine);
  gint64 id = helm_dict_get_int (request->body, "id");
  const HelmJob *live = helm_queue_find (grid, id);
  g_autoptr (HelmJob) stored = live ? NULL : helm_store_load_request (grid->store, id);
  g_autoptr (HelmJobRow) row =
      live ? helm_job_summarize (grid, live, TRUE) : helm_store_load_outcome (grid->store, id);
  g_autoptr (HelmJobSpec) whole =
      helm_dict_get_bool (request->body, "payload") ? helm_store_load_spec (grid->store, id) : NULL;
  const HelmJob *job = live ? live : stored;
  g_autoptr (GVariant) asked = g_variant_ref_sink (
      job ? pack_request (grid, job) : helm_dict_new ("spec", helm_dict_new (NULL, NULL), NULL));
  g_auto (GVariantDict) reply = G_VARIANT_DICT_INIT (asked);

  if (!row)
    return helm_fail_unknown_job (id, error);
  if (!helm_session_may_by_id (grid, request->session, HELM_JOB_READ, id, whole ? error : NULL))
    {
      if (whole)
        return NULL;
      g_variant_dict_insert_value (&reply, "spec",
                                   helm_spec_pack_public (job ? job->spec : &(HelmJobSpec){ 0 }));
    }
  g_variant_dict_insert_value (&reply, "row", helm_job_row_pack (row));
  g_variant_dict_insert_value (&reply, "attempts", pack_attempts (grid, id, live));
  if (whole)
    g_variant_dict_insert_value (&reply, "spec", helm_job_spec_pack (whole));
  if (job)
    {
      g_variant_dict_insert (&reply, "uid", "x", job->uid);
      g_variant_dict_insert (&reply, "gid", "x", job->gid);
      g_variant_dict_insert_value (&reply, "group", helm_variant_new_text (job->group));
    }
  if (live && !helm_job_is_finished (live))
    add_live_parts (grid, live, &reply);
  return g_variant_dict_end (&reply);
}

GVariant *
helm_op_job_wait (HelmEngine *engine, HelmRequest *request, GError **error)
{
  HelmGrid *grid = HELM_GRID (engine);
  gint64 id = helm_dict_get_int (request->body, "id");
  HelmJob *job = helm_queue_find (grid, id);
  g_autoptr (HelmJobRow) outcome = NULL;

  if (job && !helm_job_is_finished (job))
    {
      helm_lifecycle_wait (grid, job, helm_request_defer (request));
      return NULL;
    }
  outcome = helm_store_load_outcome (grid->store, id);
  return outcome ? helm_pack_job_end (grid->store, outcome) : helm_fail_unknown_job (id, error);
}

GVariant *
helm_op_job_output (HelmEngine *engine, HelmRequest *request, GError **error)
{
  HelmGrid *grid = HELM_GRID (engine);
  gint64 id = helm_dict_get_int (request->body, "id");
  gint64 task = helm_dict_get_int (request->body, "task");
  const HelmJob *job = helm_queue_find (grid, id);
  const HelmAttempt *attempt = job ? helm_job_find_attempt (job, task) : NULL;
  gboolean running = attempt && attempt->account->stdout_path;
  g_autoptr (HelmAccount) ended = running ? NULL : helm_store_load_last_run (grid->store, id, task);
  const HelmAccount *account = running ? attempt->account : ended;
  g_autofree char *lead = NULL;
  GVariant *body;
  GVariant *reply = NULL;
  HelmHost *host;

  /* The accounts may outlast the job's row. */
  if (ended && !job ? !helm_session_may_finished (request->session, HELM_JOB_READ, id, ended->owner, error)
                    : !helm_session_may_by_id (grid, request->session, HELM_JOB_READ, id, error))
    return NULL;
  if (helm_trees_read_output (grid->trees, request, &reply, error))
    return reply;
  if (!account)
    {
      helm_fail (error, HELM_ERROR_NOT_FOUND, _ ("Job %ld has no output, because it has not run"), (long) id);
      return NULL;
    }
  lead = running ? NULL : helm_staging_dup_home (grid->staging, account);
  if (!lead)
    lead = g_strndup (account->hosts, strcspn (helm_or_empty (account->hosts), ","));
  host = helm_hosts_find (grid, helm_or_empty (lead), error);
  if (!host)
    return NULL;
  body = helm_dict_new (
      "path",
      helm_variant_new_string (helm_dict_get_bool (request->body, "stderr") && account->stderr_path
                                   ? account->stderr_path
                                   : account->stdout_path),
      "offset", g_variant_new_int64 (helm_dict_get_int (request->body, "offset")), "length",
      g_variant_new_int64 (helm_dict_get_int (request->body, "length")), "wait",
      g_variant_new_boolean (helm_dict_get_bool (request->body, "wait")), NULL);
  helm_host_call (host, "read-file", helm_address_to_user (grid, body, account->owner),
                  helm_request_forward_reply, helm_request_defer (request));
  return NULL;
}

static void
add_running (HelmGrid *grid, const HelmAccountFilter *filter, HelmTableBuilder *rows)
{
  GHashTableIter iter;
  HelmAttempt *attempt;

  g_hash_table_iter_init (&iter, grid->attempts);
  while (g_hash_table_iter_next (&iter, NULL, (gpointer *) &attempt))
    if (!attempt->flags.concluded && (!filter->id || filter->id == attempt->job->id) &&
        (!filter->host || helm_attempt_find_part (attempt, filter->host) >= 0))
      {
        helm_attempt_sum_usage (attempt);
        helm_table_builder_add (rows, attempt->account);
      }
}

GVariant *
helm_op_account_list (HelmEngine *engine, HelmRequest *request, GError **error)
{
  return helm_list_accounts (HELM_GRID (engine)->store, request, (HelmRunningFunc) add_running, engine);
}
