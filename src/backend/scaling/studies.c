/* A study is a chain of ordinary jobs, one for each count of ranks. They run one after another, so that none
 * disturbs another's time or files. */
#include "config.h"

#include "backend/access/jobs.h"
#include "backend/engines/builtin/operations.h"
#include "backend/jobs/lifecycle.h"
#include "backend/jobs/queue.h"
#include "backend/jobs/rows.h"
#include "backend/jobs/validate.h"
#include "backend/scaling/curve.h"
#include "backend/scaling/program.h"
#include "backend/scaling/scaling.h"
#include "backend/scaling/studies.h"
#include "backend/store/jobs.h"
#include "backend/store/runs.h"
#include "common/error.h"
#include "common/text.h"

#include <glib/gi18n-lib.h>
#include <math.h>

#define N_SUGGESTED 5
#define SUGGESTED_REACH 8

/* A job as it was submitted. */
typedef struct
{
  HelmJob *job;
  HelmJobSpec *spec;
} Subject;

static void
subject_clear (Subject *self)
{
  g_clear_pointer (&self->job, helm_job_free);
  g_clear_pointer (&self->spec, helm_job_spec_free);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Subject, subject_clear)

static gboolean
subject_load (Subject *self, HelmGrid *grid, const HelmRequest *request, HelmJobDeed deed, GError **error)
{
  gint64 id = helm_dict_get_int (request->body, "id");

  self->job = helm_store_load_request (grid->store, id);
  self->spec = helm_store_load_spec (grid->store, id);
  if (self->job && self->spec)
    return helm_session_may (request->session, deed, self->job, error);
  helm_fail (error, HELM_ERROR_NOT_FOUND, _ ("There is no study or job %ld"), (long) id);
  return FALSE;
}

static const char *
find_objection (const HelmJobSpec *spec)
{
  if (spec->task_first)
    return _ ("An array cannot be studied, since its tasks do different work");
  if (spec->interactive)
    return _ ("An interactive job cannot be studied");
  return spec->pe ? NULL : _ ("A job without a parallel environment cannot be studied");
}

/* Running */

/* What timed the first run means nothing to new ones. */
static HelmJobSpec *
dup_repeatable_spec (const HelmJobSpec *first)
{
  HelmJobSpec spec = *first;

  spec.holds = spec.start_after_ms = 0;
  spec.after = spec.after_tasks = spec.after_success = NULL;
  return helm_job_spec_copy (&spec);
}

static HelmJobSpec *
read_spec (HelmGrid *grid, const HelmRequest *request, GError **error)
{
  g_auto (Subject) subject = { 0 };

  if (!helm_dict_get_int (request->body, "id"))
    return helm_dict_dup_record (request->body, "spec", helm_job_spec_type (), error);
  return subject_load (&subject, grid, request, HELM_JOB_ENTER, error) ? dup_repeatable_spec (subject.spec)
                                                                       : NULL;
}

/* One run that could never start would hold up all those after it. */
static gboolean
check_counts (HelmGrid *grid, const HelmSession *session, HelmJobSpec *spec, const GArray *counts,
              GError **error)
{
  HelmCandidate candidate = { grid->last_job_id + 1, helm_session_get_user (session),
                              helm_session_get_group (session), spec, 1 };

  if (find_objection (spec))
    return helm_fail (error, HELM_ERROR_INVALID, "%s", find_objection (spec));
  for (guint i = 0; i < counts->len; i++)
    {
      g_autofree char *never = NULL;

      spec->slots_min = spec->slots_max = g_array_index (counts, gint64, i);
      if (i == 0 && !helm_validate_spec (grid, spec, error))
        return FALSE;
      if ((never = helm_scheduler_explain_never (grid->scheduler, &candidate)))
        return helm_fail (error, HELM_ERROR_CANNOT_RUN, _ ("The run with a count of %d could not start. %s"),
                          (int) spec->slots_min, never);
    }
  return TRUE;
}

/* Returns the job's id, or 0. */
static gint64
submit_run (HelmGrid *grid, const HelmRequest *request, HelmJobSpec spec, gint64 ranks, gint64 previous,
            GError **error)
{
  g_autofree char *predecessor = g_strdup_printf ("%" G_GINT64_FORMAT, previous);
  char *after[] = { predecessor, NULL };
  g_autoptr (GVariant) body = NULL;
  g_autoptr (GVariant) reply = NULL;

  spec.slots_min = spec.slots_max = ranks;
  spec.now = FALSE;
  if (previous)
    {
      spec.after = after;
      spec.holds = 0;
    }
  body = g_variant_ref_sink (helm_dict_new ("spec", helm_job_spec_pack (&spec), NULL));
  reply =
      helm_op_job_submit (&grid->engine, &(HelmRequest){ .session = request->session, .body = body }, error);
  return reply ? helm_dict_get_int (g_variant_ref_sink (reply), "id") : 0;
}

static void
withdraw (HelmGrid *grid, const GArray *ids)
{
  for (guint i = 0; i < ids->len; i++)
    helm_lifecycle_delete_tasks (grid, helm_queue_find (grid, g_array_index (ids, gint64, i)),
                                 &(HelmRanges){ &(HelmRun){ 0, 0 }, 1 },
                                 _ ("Deleted, because another run of its study was refused."));
}

GVariant *
helm_op_scaling_run (HelmEngine *engine, HelmRequest *request, GError **error)
{
  HelmGrid *grid = HELM_GRID (engine);
  g_autoptr (GArray) counts =
      helm_parse_rank_counts (helm_dict_get_text (request->body, "ranks"), HELM_MAX_STUDY_RUNS, error);
  g_autoptr (HelmJobSpec) spec = counts ? read_spec (grid, request, error) : NULL;
  g_autoptr (GArray) ids = g_array_new (FALSE, FALSE, sizeof (gint64));
  g_autofree char *program = NULL;
  gint64 id = 0;

  if (!spec || !check_counts (grid, request->session, spec, counts, error))
    return NULL;
  for (guint i = 0; i < counts->len; i++)
    {
      if (!(id = submit_run (grid, request, *spec, g_array_index (counts, gint64, i), id, error)))
        {
          withdraw (grid, ids);
          return NULL;
        }
      g_array_append_val (ids, id);
    }
  id = g_array_index (ids, gint64, 0);
  program = helm_program_identify (spec, helm_session_get_user (request->session));
  for (guint i = 0; i < ids->len; i++)
    helm_store_put_study_job (grid->store, id, program, g_array_index (ids, gint64, i),
                              g_array_index (counts, gint64, i));
  return helm_dict_new (
      "id", g_variant_new_int64 (id), "jobs",
      g_variant_new_fixed_array (G_VARIANT_TYPE_INT64, ids->data, ids->len, sizeof (gint64)), NULL);
}

/* Showing */

/* A few counts that grow by a steady ratio. One rank is left out where there are enough others, since many
 * programs need two. */
static char *
suggest_counts (const HelmSizing *sizing, const HelmJobSpec *spec)
{
  g_autoptr (GArray) widest = helm_sizing_lay_out (sizing, MAX (2 * spec->slots_min, SUGGESTED_REACH), TRUE);
  gint64 last = helm_layout_count_ranks (widest), first = last >= N_SUGGESTED ? 2 : 1, previous = 0;
  GString *text = g_string_new (NULL);

  for (int i = 0; i < N_SUGGESTED && previous < last; i++)
    {
      gint64 wanted =
          llround ((double) first * pow ((double) last / (double) first, i / (N_SUGGESTED - 1.0)));
      g_autoptr (GArray) layout = helm_sizing_lay_out (sizing, MAX (wanted, previous + 1), TRUE);
      gint64 count = helm_layout_count_ranks (layout);

      if (count > previous)
        g_string_append_printf (text, "%s%d", text->len > 0 ? "," : "", (int) count);
      previous = MAX (previous, count);
    }
  return g_string_free (text, FALSE);
}

static GVariant *
pack_runs (const HelmModel *model)
{
  const GArray *runs = helm_model_get_runs (model);
  HelmTableBuilder *rows = helm_table_builder_new (helm_timing_type ());

  for (guint i = runs->len; i-- > 0;)
    {
      const HelmPastRun *run = &g_array_index (runs, HelmPastRun, i);
      g_autofree char *hosts = helm_layout_describe (run->layout);

      helm_table_builder_add (rows, &(HelmTiming){ run->job, helm_layout_count_ranks (run->layout),
                                                   HELM_JOB_DONE, run->seconds, hosts });
    }
  return helm_table_builder_end (rows);
}

static GVariant *
pack_study_jobs (HelmGrid *grid, gint64 study)
{
  g_autoptr (GArray) jobs = helm_store_list_study_jobs (grid->store, study);
  HelmTableBuilder *rows = helm_table_builder_new (helm_timing_type ());

  for (guint i = 0; i < jobs->len; i++)
    {
      HelmTiming timing = g_array_index (jobs, HelmTiming, i);
      const HelmJob *live = helm_queue_find (grid, timing.job);
      g_autoptr (HelmJobRow) row =
          live ? helm_job_summarize (grid, live, FALSE) : helm_store_load_outcome (grid->store, timing.job);

      timing.state = row ? row->state : HELM_JOB_DELETED;
      helm_table_builder_add (rows, &timing);
    }
  return helm_table_builder_end (rows);
}

static char *
explain_silence (const HelmModel *model)
{
  guint n = helm_model_get_counts (model)->len;

  if (n >= HELM_MODEL_LEAST_COUNTS)
    return g_strdup (
        _ ("Nothing is predicted, because the runs’ times follow no curve: other load or other input "
           "may have changed them."));
  return g_strdup_printf (_ ("Too little data to predict from: that takes successful runs with %d different "
                             "counts of ranks (so far: %u)."),
                          HELM_MODEL_LEAST_COUNTS, n);
}

static void
add_curve (GVariantDict *reply, const HelmModel *model, const HelmSizing *sizing, const GArray *asked)
{
  g_autoptr (GArray) usual = asked ? NULL : helm_curve_choose_counts (model, sizing);
  g_autoptr (GArray) predictions = helm_curve_predict (model, sizing, asked ? asked : usual);
  const HelmPrediction *first = (const HelmPrediction *) predictions->data;
  const HelmPrediction *best = helm_predictions_find_best (first, predictions->len);
  HelmTableBuilder *rows = helm_table_builder_new (helm_prediction_type ());
  g_autofree char *time = helm_format_run_time (best->seconds);
  char *message;

  for (guint i = 0; i < predictions->len; i++)
    helm_table_builder_add (rows, first + i);
  if (best == first + predictions->len - 1)
    message = g_strdup_printf (_ ("The best count of those shown is the highest, %d, which takes about %s."),
                               (int) best->ranks, time);
  else if (!helm_model_get_summary (model)->trusted)
    message = g_strdup_printf (
        _ ("So far the best count of ranks is %d, which takes about %s. Study more counts to be sure."),
        (int) best->ranks, time);
  else
    message = g_strdup_printf (
        _ ("The best count of ranks is %d, which takes about %s. More would save under 2%%."),
        (int) best->ranks, time);
  g_variant_dict_insert_value (reply, "model", helm_model_summary_pack (helm_model_get_summary (model)));
  g_variant_dict_insert_value (reply, "predictions", helm_table_builder_end (rows));
  g_variant_dict_insert (reply, "best_ranks", "x", best->ranks);
  g_variant_dict_insert_value (reply, "message", g_variant_new_take_string (message));
}

static GVariant *
pack_report (HelmGrid *grid, const Subject *subject, gboolean all_runs, const GArray *counts)
{
  const HelmJob *job = subject->job;
  g_autofree char *program = helm_program_identify (subject->spec, job->owner);
  gint64 study = !all_runs && helm_store_find_study (grid->store, job->id) == job->id ? job->id : 0;
  g_autoptr (HelmModel) own = study ? helm_model_new (helm_store_load_study_runs (grid->store, study)) : NULL;
  const HelmModel *model = own ? own : helm_scaling_get_model (grid->scaling, program);
  g_autoptr (HelmSizing) sizing = NULL;
  g_auto (GVariantDict) reply = G_VARIANT_DICT_INIT (NULL);

  study = study ? study : helm_store_find_newest_study (grid->store, program);
  g_variant_dict_insert (&reply, "study", "x", study);
  g_variant_dict_insert_value (&reply, "jobs", pack_study_jobs (grid, study));
  g_variant_dict_insert_value (&reply, "runs", pack_runs (model));
  sizing =
      helm_sizing_new (grid->scheduler, &(HelmCandidate){ job->id, job->owner, job->group, subject->spec, 1 },
                       helm_steady_ms ());
  if (find_objection (subject->spec))
    g_variant_dict_insert (&reply, "warning", "s", find_objection (subject->spec));
  else
    g_variant_dict_insert_value (&reply, "suggested",
                                 g_variant_new_take_string (suggest_counts (sizing, subject->spec)));
  if (helm_model_get_summary (model))
    add_curve (&reply, model, sizing, counts);
  else
    g_variant_dict_insert_value (&reply, "message", g_variant_new_take_string (explain_silence (model)));
  return g_variant_dict_end (&reply);
}

GVariant *
helm_op_scaling_show (HelmEngine *engine, HelmRequest *request, GError **error)
{
  const char *ranks = helm_dict_get_text (request->body, "ranks");
  g_autoptr (GArray) counts = ranks ? helm_parse_rank_counts (ranks, HELM_MAX_PREDICTIONS, error) : NULL;
  g_auto (Subject) subject = { 0 };

  if (*error || !subject_load (&subject, HELM_GRID (engine), request, HELM_JOB_READ, error))
    return NULL;
  return pack_report (HELM_GRID (engine), &subject, !helm_dict_get_bool (request->body, "study"), counts);
}
