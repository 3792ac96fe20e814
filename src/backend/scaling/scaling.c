#include "config.h"

#include "backend/diagnosis/dossier.h"
#include "backend/engines/builtin/events.h"
#include "backend/hosts/host.h"
#include "backend/jobs/queue.h"
#include "backend/jobs/sights.h"
#include "backend/scaling/curve.h"
#include "backend/scaling/program.h"
#include "backend/scaling/scaling.h"
#include "backend/store/jobs.h"
#include "backend/store/runs.h"

#include <math.h>

#define MAX_KEPT_MODELS 64
/* A stream of short jobs must not pay for what nobody would wait to be told. */
#define SHORTEST_SERIAL_RUN_MS 10000

struct HelmScaling
{
  HelmGrid *grid;
  GHashTable *models; /* by program */
};

const HelmModel *
helm_scaling_get_model (HelmScaling *self, const char *program)
{
  HelmModel *model = g_hash_table_lookup (self->models, program);

  if (model)
    return model;
  if (g_hash_table_size (self->models) >= MAX_KEPT_MODELS)
    g_hash_table_remove_all (self->models);
  model = helm_model_new (helm_store_load_runs (self->grid->store, program));
  g_hash_table_insert (self->models, g_strdup (program), model);
  return model;
}

/* The tasks of an array do different work, a session lasts as long as its user likes, and a test of the hosts
 * needs them all. */
static gboolean
is_repeatable (const HelmJobSpec *spec)
{
  return !spec->task_first && !spec->interactive && !spec->each_host;
}

static char *
identify (const HelmScaling *self, const HelmJob *job)
{
  g_autoptr (HelmJobSpec) spec =
      is_repeatable (job->spec) ? helm_store_load_spec (self->grid->store, job->id) : NULL;

  return spec ? helm_program_identify (spec, job->owner) : NULL;
}

static GArray *
get_layout (const HelmScaling *self, const HelmAttempt *attempt)
{
  GArray *layout = g_array_new (FALSE, FALSE, sizeof (HelmSeat));

  for (guint i = 0; i < helm_attempt_count_parts (attempt); i++)
    {
      const HelmShare *share = helm_attempt_get_share (attempt, i);
      const HelmHost *host = helm_hosts_find_for_part (self->grid, attempt, i);
      HelmSeat seat = { (char *) g_intern_string (share->host), share->slots, helm_host_get_speed (host),
                        host && host->facts ? host->facts->num_proc : 0 };

      g_array_append_val (layout, seat);
    }
  return layout;
}

/* A job that was started again may have gone on from a checkpoint. */
static gboolean
is_whole_run (const HelmAttempt *attempt)
{
  g_autoptr (HelmHostEvidence) evidence = helm_part_dup_evidence (&attempt->parts[0]);

  return attempt->job->restarted.n_runs == 0 && !(evidence && evidence->halted_s > 0);
}

static double
find_start_up_s (const HelmAttempt *attempt)
{
  double launched_s = 0, working_s = 0;

  for (guint i = 0; i < helm_attempt_count_parts (attempt); i++)
    {
      g_autoptr (HelmHostEvidence) evidence = helm_part_dup_evidence (&attempt->parts[i]);

      launched_s = MAX (launched_s, evidence ? evidence->launched_s : 0);
      working_s = MAX (working_s, evidence ? evidence->working_s : 0);
    }
  return working_s > 0 && launched_s > working_s ? launched_s - working_s : 0;
}

void
helm_scaling_learn (HelmScaling *self, const HelmAttempt *attempt)
{
  const HelmAccount *account = attempt->account;
  gint64 run_ms = account->ended_ms - account->started_ms;
  g_autofree char *program = NULL;
  g_autoptr (GArray) layout = NULL;

  if (account->state != HELM_JOB_DONE || (!attempt->placement->pe && run_ms < SHORTEST_SERIAL_RUN_MS) ||
      !is_whole_run (attempt) || !(program = identify (self, attempt->job)))
    return;
  layout = get_layout (self, attempt);
  helm_store_put_run (
      self->grid->store, program,
      &(HelmPastRun){ account->id, (double) run_ms / 1000, layout, find_start_up_s (attempt) });
  g_hash_table_remove (self->models, program);
}

void
helm_scaling_expect (HelmScaling *self, HelmAttempt *attempt)
{
  g_autofree char *program = NULL;
  g_autoptr (GArray) layout = NULL;
  HelmPrediction prediction;

  if (attempt->expected_ms != 0 || attempt->flags.concluded)
    return;
  attempt->expected_ms = -1;
  if (!(program = identify (self, attempt->job)))
    return;
  layout = get_layout (self, attempt);
  if (!helm_model_predict (helm_scaling_get_model (self, program), layout, &prediction))
    return;
  attempt->expected_ms = MAX (llround (prediction.seconds * 1000), 1);
  helm_events_job_changed (self->grid->events, attempt->job->id);
}

static gboolean
may_choose (const HelmScaling *self)
{
  return helm_object_get_bool (helm_catalog_get_config (self->grid->catalog), "choose_ranks");
}

static gint64
choose_size (const HelmSizing *sizing, gint64 job_id, gint64 least, gint64 most, gpointer data)
{
  HelmScaling *self = data;
  g_autofree char *program = may_choose (self) ? identify (self, helm_queue_find (self->grid, job_id)) : NULL;

  return program ? helm_curve_choose_size (helm_scaling_get_model (self, program), sizing, least, most)
                 : most;
}

/* Where the job would start now, or else once the grid is idle. */
static GArray *
foresee_layout (const HelmScaling *self, const HelmModel *model, const HelmSizing *sizing, HelmJobSpec *spec)
{
  gint64 least = MAX (spec->slots_min, 1);
  g_autoptr (GArray) now = helm_sizing_lay_out (sizing, MAX (spec->slots_max, least), FALSE);
  gint64 most = helm_layout_count_ranks (now);

  if (most < least)
    return helm_sizing_lay_out (sizing, least, TRUE);
  if (most == least || !may_choose (self))
    return g_steal_pointer (&now);
  spec->slots_max = helm_curve_choose_size (model, sizing, least, most);
  return helm_sizing_lay_out (sizing, spec->slots_max, FALSE);
}

static GVariant *
pack_best (const HelmModel *model, const HelmSizing *sizing)
{
  g_autoptr (GArray) counts = helm_curve_choose_counts (model, sizing);
  g_autoptr (GArray) predictions = helm_curve_predict (model, sizing, counts);
  const HelmPrediction *rows = (const HelmPrediction *) predictions->data;
  guint n = predictions->len;

  while (n > 0 && !rows[n - 1].hosts)
    n--;
  return n > 0 ? helm_prediction_pack (helm_predictions_find_best (rows, n)) : NULL;
}

GVariant *
helm_scaling_estimate (HelmScaling *self, const HelmSession *session, HelmJobSpec *spec)
{
  HelmGrid *grid = self->grid;
  const char *owner = helm_session_get_user (session);
  g_autofree char *program = is_repeatable (spec) ? helm_program_identify (spec, owner) : NULL;
  const HelmModel *model = program ? helm_scaling_get_model (self, program) : NULL;
  g_auto (GStrv) barred = NULL;
  g_autoptr (HelmSizing) sizing = NULL;
  g_autoptr (GArray) layout = NULL;
  HelmPrediction expected;
  gboolean known;

  if (!model || helm_model_get_runs (model)->len == 0)
    return NULL;
  barred = helm_sights_dup_barred (grid->sights, spec, 0);
  sizing = helm_sizing_new (grid->scheduler,
                            &(HelmCandidate){ grid->last_job_id + 1, owner, helm_session_get_group (session),
                                              spec, 1, (const char *const *) barred },
                            helm_steady_ms ());
  layout = foresee_layout (self, model, sizing, spec);
  known = helm_layout_count_ranks (layout) >= MAX (spec->slots_min, 1) &&
          helm_model_predict (model, layout, &expected);
  return helm_dict_new ("n_runs", g_variant_new_int64 (helm_model_get_runs (model)->len), "expected",
                        known ? helm_prediction_pack (&expected) : NULL, "best",
                        helm_model_get_summary (model) && spec->pe ? pack_best (model, sizing) : NULL, NULL);
}

HelmScaling *
helm_scaling_new (HelmGrid *grid)
{
  HelmScaling *self = g_new (HelmScaling, 1);

  *self = (HelmScaling){ grid, g_hash_table_new_full (g_str_hash, g_str_equal, g_free,
                                                      (GDestroyNotify) helm_model_free) };
  helm_scheduler_set_sizer (grid->scheduler, choose_size, self);
  return self;
}

void
helm_scaling_free (HelmScaling *self)
{
  g_hash_table_unref (self->models);
  g_free (self);
}
