/* Requests that bring or change a job description. */
#include "config.h"

#include "backend/access/gate.h"
#include "backend/access/jobs.h"
#include "backend/engines/builtin/operations.h"
#include "backend/fairness/requests.h"
#include "backend/jobs/dependencies.h"
#include "backend/jobs/lifecycle.h"
#include "backend/jobs/queue.h"
#include "backend/jobs/readiness.h"
#include "backend/jobs/sights.h"
#include "backend/jobs/validate.h"
#include "backend/lending/lending.h"
#include "backend/scaling/scaling.h"
#include "backend/staging/staging.h"
#include "backend/store/jobs.h"
#include "common/error.h"
#include "common/text.h"

#include <glib/gi18n-lib.h>

#define PREVIEW_RETRY_MS 5

/* The network probe and the host check belong to no project. */
static gboolean
is_upkeep (HelmGrid *grid, const HelmSession *session, const HelmJobSpec *spec)
{
  return spec->each_host && !spec->project &&
         helm_gate_check (grid->gate, session, HELM_OPERATORS_READ, NULL);
}

static HelmJobSpec *
read_spec (HelmGrid *grid, const HelmRequest *request, GError **error)
{
  g_autoptr (HelmJobSpec) spec = helm_dict_dup_record (request->body, "spec", helm_job_spec_type (), error);

  if (!spec || !helm_validate_spec (grid, spec, error) ||
      !helm_session_check_holds (request->session, spec->holds, error) ||
      !helm_session_check_priority (request->session, spec->priority, 0, error) ||
      (!is_upkeep (grid, request->session, spec) &&
       !helm_fairness_admit (grid, helm_session_get_user (request->session), spec, error)))
    return NULL;
  helm_spec_set_owner (spec, grid, helm_session_get_user (request->session));
  return g_steal_pointer (&spec);
}

static gboolean
check_caps (HelmGrid *grid, const char *user, GError **error)
{
  gint64 for_user = (gint64) helm_grid_get_number (grid, "max_u_jobs");
  gint64 for_all = (gint64) helm_grid_get_number (grid, "max_jobs");

  /* Clients match these words of Grid Engine's, so they are not translated. */
  if (for_user && helm_queue_count_for_user (grid, user) >= for_user)
    return helm_fail (error, HELM_ERROR_LIMIT,
                      "job rejected: only %ld jobs are allowed per user (max_u_jobs; current job count: %ld)",
                      (long) for_user, (long) helm_queue_count_for_user (grid, user));
  if (for_all && grid->n_unfinished >= for_all)
    return helm_fail (error, HELM_ERROR_LIMIT,
                      "job rejected: only %ld jobs are allowed per cluster (max_jobs)", (long) for_all);
  return TRUE;
}

static gboolean
check_room (HelmGrid *grid, const HelmRequest *request, GError **error)
{
  return helm_store_has_room (grid->store, g_variant_get_size (request->body)) ||
         helm_fail (error, HELM_ERROR_FAILED,
                    _ ("The job is not accepted, because the disk that holds %s is full"), grid->folder);
}

/* What the scheduler makes of @spec as the next job of @session. */
static GVariant *
pack_preview (HelmGrid *grid, const HelmSession *session, const HelmJobSpec *spec, gboolean with_verdicts,
              GVariant *estimate)
{
  g_auto (GStrv) barred = helm_sights_dup_barred (grid->sights, spec, 0);
  HelmCandidate candidate = {
    grid->last_job_id + 1,       helm_session_get_user (session), helm_session_get_group (session), spec, 1,
    (const char *const *) barred
  };
  HelmTableBuilder *verdicts = with_verdicts ? helm_table_builder_new (helm_verdict_type ()) : NULL;
  gboolean starts = helm_scheduler_preview (grid->scheduler, &candidate, helm_steady_ms (), verdicts);
  g_autofree char *reason =
      starts ? NULL : helm_scheduler_explain (grid->scheduler, &candidate, helm_steady_ms ());
  g_autofree char *never = starts ? NULL : helm_scheduler_explain_never (grid->scheduler, &candidate);

  return helm_dict_new ("starts", g_variant_new_boolean (starts), "reason", helm_variant_new_text (reason),
                        "never", helm_variant_new_text (never), "blind",
                        helm_sights_pack_blind (grid->sights, spec), "verdicts",
                        verdicts ? helm_table_builder_end (verdicts) : NULL, "estimate", estimate, NULL);
}

static gboolean
check_start (HelmGrid *grid, const HelmRequest *request, const HelmJobSpec *spec, GError **error)
{
  g_autoptr (GVariant) preview = NULL;
  const char *obstacle;

  if (!spec->now && !helm_dict_get_bool (request->body, "strict"))
    return TRUE;
  if (spec->now && (spec->holds || spec->start_after_ms > helm_now_ms ()))
    return helm_fail (error, HELM_ERROR_CANNOT_RUN,
                      _ ("A job that is held or has a start time cannot start now"));
  /* Jobs that came earlier go first. */
  if (spec->now)
    helm_grid_schedule (grid);
  preview = g_variant_ref_sink (pack_preview (grid, request->session, spec, FALSE, NULL));
  obstacle = helm_dict_get_text (preview, spec->now ? "reason" : "never");
  return !obstacle || helm_fail (error, HELM_ERROR_CANNOT_RUN, "%s", obstacle);
}

static gboolean
check_independent (HelmGrid *grid, HelmJob *job, GError **error)
{
  if (!job->after && !job->tally->doom)
    return TRUE;
  helm_dependencies_resolve (grid, job, &(HelmJobSpec){ 0 }, NULL);
  return helm_fail (error, HELM_ERROR_CANNOT_RUN, _ ("A job that waits for another cannot start now"));
}

static GVariant *
pack_verdict (HelmGrid *grid, const HelmJob *job)
{
  g_autofree char *warning = helm_job_explain_never (grid, job);

  return helm_dict_new ("id", g_variant_new_int64 (job->id), "warning", helm_variant_new_text (warning),
                        NULL);
}

GVariant *
helm_op_job_submit (HelmEngine *engine, HelmRequest *request, GError **error)
{
  HelmGrid *grid = HELM_GRID (engine);
  const HelmSession *session = request->session;
  g_autoptr (HelmJobSpec) spec = read_spec (grid, request, error);
  HelmJob *job;

  if (!spec || !check_caps (grid, helm_session_get_user (session), error) ||
      !check_room (grid, request, error) || !check_start (grid, request, spec, error) ||
      !helm_staging_admit (grid->staging, request, spec, error))
    return NULL;
  job = helm_job_new (grid->last_job_id + 1);
  job->owner = helm_session_get_user (session);
  if (!helm_dependencies_resolve (grid, job, spec, error) ||
      (spec->now && !check_independent (grid, job, error)))
    {
      helm_job_free (job);
      return NULL;
    }
  grid->last_job_id = job->id;
  job->group = helm_session_get_group (session);
  job->uid = session->uid;
  job->gid = session->gid;
  job->submitted_ms = helm_now_ms ();
  helm_store_put_request (grid->store, job, spec);
  helm_job_take_spec (job, g_steal_pointer (&spec));
  helm_lifecycle_admit (grid, job);
  if (!job->spec->holds && !job->after)
    helm_sights_survey (grid->sights, job->spec, FALSE);
  if (job->spec->now)
    helm_grid_schedule (grid);
  return pack_verdict (grid, job);
}

typedef struct
{
  HelmGrid *grid;
  HelmRequest *request;
  HelmJobSpec *spec;
} Preview;

static gboolean
finish_preview (gpointer data)
{
  Preview *preview = data;
  GVariant *estimate;

  if (helm_sights_is_pending (preview->grid->sights, preview->spec))
    return G_SOURCE_CONTINUE;
  estimate = helm_scaling_estimate (preview->grid->scaling, preview->request->session, preview->spec);
  helm_request_finish (preview->request,
                       pack_preview (preview->grid, preview->request->session, preview->spec, TRUE, estimate),
                       NULL);
  helm_job_spec_free (preview->spec);
  g_free (preview);
  return G_SOURCE_REMOVE;
}

GVariant *
helm_op_job_preview (HelmEngine *engine, HelmRequest *request, GError **error)
{
  HelmGrid *grid = HELM_GRID (engine);
  HelmJobSpec *spec = read_spec (grid, request, error);
  Preview *preview;

  if (!spec)
    return NULL;
  helm_sights_survey (grid->sights, spec, TRUE);
  preview = g_new (Preview, 1);
  *preview = (Preview){ grid, helm_request_defer (request), spec };
  g_timeout_add (PREVIEW_RETRY_MS, finish_preview, preview);
  return NULL;
}

static gboolean
names_any (GVariant *changes, const char *const *keys)
{
  for (; *keys; keys++)
    if (g_variant_lookup (changes, *keys, "*", NULL))
      return TRUE;
  return FALSE;
}

GVariant *
helm_op_job_alter (HelmEngine *engine, HelmRequest *request, GError **error)
{
  static const char *const fixed[] = { "task_first", "task_last", "task_step", "interactive", NULL };
  static const char *const staging[] = { "stage",          "stage_in",   "stage_out",
                                         "stage_manifest", "stage_host", NULL };
  static const char *const dependencies[] = { "after", "after_tasks", "after_success", NULL };
  HelmGrid *grid = HELM_GRID (engine);
  gint64 id = helm_dict_get_int (request->body, "id");
  HelmJob *job = helm_queue_find (grid, id);
  g_autoptr (GVariant) changes = g_variant_lookup_value (request->body, "changes", G_VARIANT_TYPE_VARDICT);
  g_autoptr (HelmJobSpec) spec =
      job && !helm_job_is_finished (job) ? helm_store_load_spec (grid->store, id) : NULL;

  if (!spec)
    {
      helm_fail (error, HELM_ERROR_NOT_FOUND, _ ("There is no unfinished job %ld"), (long) id);
      return NULL;
    }
  if (changes && names_any (changes, fixed))
    {
      helm_fail (error, HELM_ERROR_INVALID, _ ("A job’s range of tasks cannot be changed"));
      return NULL;
    }
  if (changes && names_any (changes, staging))
    {
      helm_fail (error, HELM_ERROR_INVALID, _ ("A job’s staged files cannot be changed"));
      return NULL;
    }
  if (!helm_session_may_alter (request->session, job, changes, error) ||
      !helm_record_update (helm_job_spec_type (), spec, changes, error) ||
      !helm_validate_spec (grid, spec, error) ||
      !helm_session_check_priority (request->session, spec->priority, job->spec->priority, error) ||
      !helm_lending_check_consent (grid, request->session, job, spec, error) ||
      (g_strcmp0 (spec->project, job->spec->project) != 0 &&
       !helm_fairness_admit (grid, job->owner, spec, error)) ||
      (names_any (changes, dependencies) && !helm_dependencies_resolve (grid, job, spec, error)))
    return NULL;

  helm_staging_alter (job, spec);
  helm_store_put_request (grid->store, job, spec);
  helm_queue_unlist (grid, job);
  helm_job_take_spec (job, g_steal_pointer (&spec));
  helm_queue_list (grid, job);
  job->offer_outdated = TRUE;
  helm_queue_touch (grid, job);
  return pack_verdict (grid, job);
}
