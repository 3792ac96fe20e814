#include "config.h"

#include "backend/jobs/dependencies.h"
#include "backend/jobs/queue.h"
#include "backend/store/jobs.h"
#include "common/error.h"
#include "common/quantity.h"
#include "common/text.h"

#include <glib/gi18n-lib.h>

#define MAX_IDS_IN_REASON 4

static guint
count_edges (const GArray *edges)
{
  return edges ? edges->len : 0;
}

static const HelmDependency *
get_edge (const GArray *edges, guint index)
{
  return &g_array_index (edges, HelmDependency, index);
}

static void
add_edge (GArray **edges, gint64 id, HelmDependencyKind kind)
{
  HelmDependency edge = { id, kind };

  if (!*edges)
    *edges = g_array_new (FALSE, FALSE, sizeof edge);
  g_array_append_val (*edges, edge);
}

static HelmJob *
find_unsettled (HelmGrid *grid, gint64 id)
{
  HelmJob *job = helm_queue_find (grid, id);

  return job && !job->settled ? job : NULL;
}

static char *
explain_doom (gint64 id, HelmJobState state)
{
  if (state == HELM_JOB_DONE)
    return NULL;
  return g_strdup_printf (
      state == HELM_JOB_DELETED
          ? _ ("Can never start: job %ld had to succeed, but was deleted; delete this job, or change its dependency with qalter.")
          : _ ("Can never start: job %ld had to succeed, but failed; delete this job, or change its dependency with qalter."),
      (long) id);
}

/* For a success that is asked of a job that is no longer in the queue. */
static char *
judge_finished (HelmGrid *grid, const char *target, gint64 id, const char *owner)
{
  g_autoptr (HelmJobRow) outcome =
      helm_store_load_outcome (grid->store, id ? id : helm_store_find_finished (grid->store, target, owner));

  if (outcome)
    return explain_doom (outcome->id, outcome->state);
  return g_strdup_printf (
      _ ("Can never start: job “%s” had to succeed, but there is no such job; delete this job, or change its dependency with qalter."),
      target);
}

typedef struct
{
  HelmGrid *grid;
  const HelmJob *job;
  const HelmJobSpec *spec;
  GArray *edges;
  char *doom;
} Resolution;

static void
resolution_clear (Resolution *self)
{
  g_clear_pointer (&self->edges, g_array_unref);
  g_free (self->doom);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Resolution, resolution_clear)

static gboolean
has_same_tasks (const HelmJobSpec *a, const HelmJobSpec *b)
{
  /* With steps, a range may end anywhere in its last step. */
  return a->task_first && a->task_first == b->task_first && a->task_last < b->task_last + b->task_step &&
         b->task_last < a->task_last + a->task_step;
}

static gboolean
resolve_target (Resolution *self, const char *target, HelmDependencyKind kind, GError **error)
{
  g_autoptr (GPtrArray) found = g_ptr_array_new ();
  /* A name only means one's own jobs, or anybody could hold them up by taking it. */
  const char *owner = self->grid->shared ? self->job->owner : NULL;
  gint64 id = 0;

  if (!helm_parse_int (target, 1, G_MAXINT64, &id))
    helm_queue_find_by_name (self->grid, target, found);
  else if (id == self->job->id)
    return helm_fail (error, HELM_ERROR_INVALID, _ ("A job cannot wait for itself"));
  else if (find_unsettled (self->grid, id))
    g_ptr_array_add (found, helm_queue_find (self->grid, id));

  for (guint i = found->len; i-- > 0;)
    if (found->pdata[i] == self->job || ((const HelmJob *) found->pdata[i])->settled ||
        (!id && owner && ((const HelmJob *) found->pdata[i])->owner != owner))
      g_ptr_array_remove_index_fast (found, i);
  if (found->len == 0 && kind == HELM_AFTER_SUCCESS && !self->doom)
    self->doom = judge_finished (self->grid, target, id, owner);
  for (guint i = 0; i < found->len; i++)
    {
      const HelmJob *other = found->pdata[i];

      if (kind == HELM_AFTER_TASKS && !has_same_tasks (self->spec, other->spec))
        return helm_fail (
            error, HELM_ERROR_INVALID,
            _ ("-hold_jid_ad needs two arrays with the same range of tasks, and job %ld differs"),
            (long) other->id);
      add_edge (&self->edges, other->id, kind);
    }
  return TRUE;
}

/* A job among @edges that already waits, directly or not, for @job; or 0. */
static gint64
find_cycle (HelmGrid *grid, const HelmJob *job, const GArray *edges)
{
  g_autoptr (GHashTable) reached = NULL;
  g_autoptr (GPtrArray) open = NULL;

  if (!job->successors)
    return 0;
  reached = g_hash_table_new (NULL, NULL);
  open = g_ptr_array_new ();
  g_ptr_array_add (open, (gpointer) job);
  for (guint i = 0; i < open->len; i++)
    {
      const GArray *successors = ((const HelmJob *) open->pdata[i])->successors;

      for (guint j = 0; j < count_edges (successors); j++)
        {
          HelmJob *next = find_unsettled (grid, get_edge (successors, j)->id);

          if (next && g_hash_table_add (reached, next))
            g_ptr_array_add (open, next);
        }
    }
  for (guint i = 0; i < count_edges (edges); i++)
    if (g_hash_table_contains (reached, helm_queue_find (grid, get_edge (edges, i)->id)))
      return get_edge (edges, i)->id;
  return 0;
}

static void
unlink_job (HelmGrid *grid, HelmJob *job)
{
  for (guint i = 0; i < count_edges (job->after); i++)
    {
      HelmJob *other = find_unsettled (grid, get_edge (job->after, i)->id);

      for (guint j = other ? count_edges (other->successors) : 0; j-- > 0;)
        if (get_edge (other->successors, j)->id == job->id)
          g_array_remove_index (other->successors, j);
    }
  g_clear_pointer (&job->after, g_array_unref);
  job->n_blockers = 0;
}

void
helm_dependencies_link (HelmGrid *grid, HelmJob *job)
{
  for (guint i = 0; i < count_edges (job->after); i++)
    {
      const HelmDependency *edge = get_edge (job->after, i);
      HelmJob *other = find_unsettled (grid, edge->id);
      g_autoptr (HelmJobRow) outcome = NULL;

      /* A job that is set aside as damaged ends without telling its successors. */
      if (!other && edge->kind == HELM_AFTER_SUCCESS && !job->tally->doom &&
          (outcome = helm_store_load_outcome (grid->store, edge->id)))
        job->tally->doom = explain_doom (outcome->id, outcome->state);
      if (!other)
        continue;
      add_edge (&other->successors, job->id, edge->kind);
      job->n_blockers += edge->kind != HELM_AFTER_TASKS;
    }
}

gboolean
helm_dependencies_resolve (HelmGrid *grid, HelmJob *job, const HelmJobSpec *spec, GError **error)
{
  const GStrv lists[] = { [HELM_AFTER_END] = spec->after,
                          [HELM_AFTER_TASKS] = spec->after_tasks,
                          [HELM_AFTER_SUCCESS] = spec->after_success };
  g_auto (Resolution) resolution = { grid, job, spec };
  gint64 cycle;

  for (HelmDependencyKind kind = 0; kind < G_N_ELEMENTS (lists); kind++)
    for (const char *const *target = helm_strv (lists[kind]); *target; target++)
      if (!resolve_target (&resolution, *target, kind, error))
        return FALSE;
  if ((cycle = find_cycle (grid, job, resolution.edges)))
    return helm_fail (error, HELM_ERROR_INVALID,
                      _ ("Job %ld already waits for job %ld, so neither could start"), (long) cycle,
                      (long) job->id);

  unlink_job (grid, job);
  job->after = g_steal_pointer (&resolution.edges);
  g_free (job->tally->doom);
  job->tally->doom = g_steal_pointer (&resolution.doom);
  helm_dependencies_link (grid, job);
  return TRUE;
}

void
helm_dependencies_propagate (HelmGrid *grid, HelmJob *job)
{
  if (job->settled)
    return;
  job->settled = helm_job_is_finished (job) && !helm_job_find_lingering_host (job);
  if (!job->settled && !job->spec->task_first)
    return;

  for (guint i = 0; i < count_edges (job->successors); i++)
    {
      const HelmDependency *edge = get_edge (job->successors, i);
      HelmJob *next = job->settled || edge->kind == HELM_AFTER_TASKS ? find_unsettled (grid, edge->id) : NULL;

      if (!next)
        continue;
      next->n_blockers -= edge->kind != HELM_AFTER_TASKS;
      if (edge->kind == HELM_AFTER_SUCCESS && !next->tally->doom &&
          (next->tally->doom = explain_doom (job->id, helm_job_get_final_state (job))))
        helm_queue_touch (grid, next);
      helm_queue_review (grid, next);
    }
}

/* A task stands for the numbers from its own up to the next task's, so arrays with different steps match up.
 */
static void
block_by_tasks (const HelmJob *job, const HelmJob *other, HelmRanges *blocked)
{
  g_auto (HelmRanges) unfinished = { 0 };
  g_auto (HelmRanges) mapped = { 0 };
  gint64 last = helm_job_count_tasks (job) - 1;

  helm_ranges_unite (&unfinished, &other->waiting);
  helm_ranges_unite (&unfinished, &other->errors);
  for (GList *link = other->attempts.head; link; link = link->next)
    {
      const HelmAttempt *attempt = link->data;

      if (!attempt->flags.concluded || helm_attempt_lingers (attempt))
        helm_ranges_add (&unfinished, attempt->index, attempt->index);
    }
  for (guint i = 0; i < unfinished.n_runs; i++)
    helm_ranges_add (
        &mapped, unfinished.runs[i].first * other->spec->task_step / job->spec->task_step,
        MIN (((unfinished.runs[i].last + 1) * other->spec->task_step - 1) / job->spec->task_step, last));
  helm_ranges_unite (blocked, &mapped);
}

void
helm_dependencies_find_blocked (HelmGrid *grid, const HelmJob *job, HelmRanges *blocked)
{
  if (job->n_blockers > 0 || job->tally->doom)
    {
      helm_ranges_add (blocked, 0, helm_job_count_tasks (job) - 1);
      return;
    }
  for (guint i = 0; job->spec->after_tasks && i < count_edges (job->after); i++)
    {
      const HelmJob *other = find_unsettled (grid, get_edge (job->after, i)->id);

      if (other && get_edge (job->after, i)->kind == HELM_AFTER_TASKS)
        block_by_tasks (job, other, blocked);
    }
}

static char *
explain_one (const HelmJob *other, HelmDependencyKind kind)
{
  const char *host = helm_job_is_finished (other) ? helm_job_find_lingering_host (other) : NULL;

  if (host)
    return g_strdup_printf (
        _ ("Waits until %1$s confirms that job %2$ld has ended; “qdel -f %2$ld” skips that."), host,
        (long) other->id);
  if (other->errors.n_runs > 0)
    return g_strdup_printf (_ ("Waits for job %ld, which is in error."), (long) other->id);
  if (kind == HELM_AFTER_TASKS)
    return g_strdup_printf (_ ("Each task waits for the same task of job %ld."), (long) other->id);
  return g_strdup_printf (kind == HELM_AFTER_SUCCESS ? _ ("Waits for job %ld to succeed.")
                                                     : _ ("Waits for job %ld to end."),
                          (long) other->id);
}

char *
helm_dependencies_explain (HelmGrid *grid, const HelmJob *job)
{
  g_autoptr (GString) ids = g_string_new (NULL);
  const HelmDependency *last = NULL;
  guint n_open = 0;

  if (job->tally->doom)
    return g_strdup (job->tally->doom);
  for (guint i = 0; i < count_edges (job->after); i++)
    {
      const HelmDependency *edge = get_edge (job->after, i);

      if (!find_unsettled (grid, edge->id))
        continue;
      last = edge;
      if (++n_open <= MAX_IDS_IN_REASON)
        g_string_append_printf (ids, "%s%" G_GINT64_FORMAT, n_open > 1 ? ", " : "", edge->id);
    }
  if (n_open == 1)
    return explain_one (helm_queue_find (grid, last->id), last->kind);
  return g_strdup_printf (_ ("Waits for %u jobs to end: %s%s"), n_open, ids->str,
                          n_open > MAX_IDS_IN_REASON ? ", …" : ".");
}

GVariant *
helm_dependencies_pack (HelmGrid *grid, const GArray *edges, guint kinds)
{
  GVariantBuilder ids;

  g_variant_builder_init (&ids, G_VARIANT_TYPE ("ax"));
  for (guint i = 0; i < count_edges (edges); i++)
    if ((kinds & (1U << get_edge (edges, i)->kind)) && find_unsettled (grid, get_edge (edges, i)->id))
      g_variant_builder_add (&ids, "x", get_edge (edges, i)->id);
  return g_variant_builder_end (&ids);
}
