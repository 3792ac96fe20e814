#include "config.h"

#include "backend/access/jobs.h"
#include "backend/diagnosis/dossier.h"
#include "backend/engines/builtin/events.h"
#include "backend/hosts/host.h"
#include "backend/jobs/dependencies.h"
#include "backend/jobs/lifecycle.h"
#include "backend/jobs/progress.h"
#include "backend/jobs/queue.h"
#include "backend/jobs/readiness.h"
#include "backend/jobs/sights.h"
#include "backend/store/jobs.h"
#include "backend/store/records.h"
#include "backend/trees/trees.h"

#include <fnmatch.h>
#include <glib/gi18n-lib.h>

static int
compare_ids (gconstpointer a, gconstpointer b, gpointer user_data)
{
  gint64 left = *(const gint64 *) a;
  gint64 right = *(const gint64 *) b;

  return (left > right) - (left < right);
}

HelmJob *
helm_queue_find (HelmGrid *grid, gint64 id)
{
  return g_tree_lookup (grid->jobs, &id);
}

gint64
helm_queue_count_for_user (HelmGrid *grid, const char *user)
{
  return GPOINTER_TO_INT (g_hash_table_lookup (grid->jobs_by_user, user));
}

void
helm_queue_count (HelmGrid *grid, const HelmJob *job, int change)
{
  grid->n_unfinished += change;
  g_hash_table_insert (grid->jobs_by_user, (gpointer) job->owner,
                       GINT_TO_POINTER (helm_queue_count_for_user (grid, job->owner) + change));
}

void
helm_queue_list (HelmGrid *grid, HelmJob *job)
{
  GQueue *namesakes = g_hash_table_lookup (grid->jobs_by_name, job->spec->name);

  if (g_strcmp0 (job->spec->runs_as, grid->shared ? job->owner : NULL) != 0)
    {
      HelmJobSpec *spec = helm_job_spec_copy (job->spec);

      helm_spec_set_owner (spec, grid, job->owner);
      helm_job_take_spec (job, spec);
    }
  if (!namesakes)
    {
      namesakes = g_new0 (GQueue, 1);
      g_hash_table_insert (grid->jobs_by_name, g_strdup (job->spec->name), namesakes);
    }
  g_queue_push_tail_link (namesakes, &job->name_link);
}

void
helm_queue_unlist (HelmGrid *grid, HelmJob *job)
{
  GQueue *namesakes = g_hash_table_lookup (grid->jobs_by_name, job->spec->name);

  g_queue_unlink (namesakes, &job->name_link);
  if (g_queue_is_empty (namesakes))
    g_hash_table_remove (grid->jobs_by_name, job->spec->name);
}

void
helm_queue_add (HelmGrid *grid, HelmJob *job)
{
  g_tree_insert (grid->jobs, &job->id, job);
  helm_queue_list (grid, job);
  if (!helm_job_is_finished (job))
    helm_queue_count (grid, job, 1);
  helm_queue_review (grid, job);
}

void
helm_queue_add_attempt (HelmGrid *grid, HelmAttempt *attempt)
{
  g_hash_table_insert (grid->attempts, attempt->key, attempt);
  for (guint i = 0; i < helm_attempt_count_parts (attempt); i++)
    {
      HelmHost *host = helm_hosts_find_for_part (grid, attempt, i);

      if (host && attempt->parts[i].state != HELM_PART_GONE)
        g_hash_table_add (host->attempts, attempt);
    }
}

static void
add_namesakes (const GQueue *namesakes, GPtrArray *jobs)
{
  for (GList *link = namesakes->head; link; link = link->next)
    g_ptr_array_add (jobs, link->data);
}

void
helm_queue_find_by_name (HelmGrid *grid, const char *pattern, GPtrArray *jobs)
{
  GQueue *namesakes = g_hash_table_lookup (grid->jobs_by_name, pattern);
  GHashTableIter iter;
  const char *name;

  if (namesakes)
    add_namesakes (namesakes, jobs);
  if (!strpbrk (pattern, "*?["))
    return;
  g_hash_table_iter_init (&iter, grid->jobs_by_name);
  while (g_hash_table_iter_next (&iter, (gpointer *) &name, (gpointer *) &namesakes))
    if (!g_str_equal (name, pattern) && fnmatch (pattern, name, 0) == 0)
      add_namesakes (namesakes, jobs);
}

GPtrArray *
helm_queue_list_all (HelmGrid *grid)
{
  GPtrArray *jobs = g_ptr_array_sized_new (g_tree_nnodes (grid->jobs));
  guint n_kept = 0;

  for (GTreeNode *node = g_tree_node_first (grid->jobs); node; node = g_tree_node_next (node))
    g_ptr_array_add (jobs, g_tree_node_value (node));
  /* Mostly there is no finished one, and so no need to fetch each job from memory. */
  if (jobs->len == grid->n_unfinished)
    return jobs;
  for (guint i = 0; i < jobs->len; i++)
    if (!helm_job_is_finished (jobs->pdata[i]))
      jobs->pdata[n_kept++] = jobs->pdata[i];
  g_ptr_array_set_size (jobs, (int) n_kept);
  return jobs;
}

void
helm_queue_review (HelmGrid *grid, HelmJob *job)
{
  if (!job->stale)
    g_array_append_val (grid->stale_jobs, job->id);
  job->stale = TRUE;
  helm_grid_settle_soon (grid);
}

void
helm_queue_review_arrays (HelmGrid *grid)
{
  g_autoptr (GPtrArray) jobs = helm_queue_list_all (grid);

  for (guint i = 0; i < jobs->len; i++)
    if (((const HelmJob *) jobs->pdata[i])->spec->task_first)
      helm_queue_review (grid, jobs->pdata[i]);
}

void
helm_queue_touch (HelmGrid *grid, HelmJob *job)
{
  if (!job->unsaved)
    g_array_append_val (grid->unsaved_jobs, job->id);
  job->unsaved = TRUE;
  helm_queue_review (grid, job);
}

void
helm_queue_touch_attempt (HelmGrid *grid, HelmAttempt *attempt)
{
  if (!attempt->unsaved)
    g_ptr_array_add (grid->unsaved_attempts, attempt);
  attempt->unsaved = TRUE;
  helm_queue_touch (grid, attempt->job);
}

/* What has left the queue must not hold other jobs back for as long as a host is dead. That host's own slots
 * need no booking: it gets the kill before it gets any new job. */
static void
free_what_is_lost (HelmGrid *grid, HelmAttempt *attempt)
{
  if (!attempt->flags.concluded || !helm_hosts_find_lost (grid, attempt))
    return;
  helm_scheduler_uncount (grid->scheduler, attempt->placement);
  for (guint i = 0; i < helm_attempt_count_parts (attempt); i++)
    {
      const HelmHost *host = helm_hosts_find_for_part (grid, attempt, i);

      if (host && !host->up && (attempt->flags.abandoned || attempt->parts[i].expired))
        helm_scheduler_release (grid->scheduler, attempt->placement, i);
    }
  grid->needs_pass = TRUE;
}

static void
save_attempt (HelmGrid *grid, HelmAttempt *attempt)
{
  gboolean over = attempt->flags.concluded;
  GVariant *trace;

  attempt->unsaved = FALSE;
  for (guint i = 0; over && i < helm_attempt_count_parts (attempt); i++)
    over = attempt->parts[i].state == HELM_PART_GONE;
  if (!over)
    {
      free_what_is_lost (grid, attempt);
      helm_store_put_attempt (grid->store, attempt);
      return;
    }
  helm_store_remove_attempt (grid->store, attempt);
  helm_dossier_save (grid, attempt);
  if ((trace = helm_attempt_pack_trace (attempt)))
    helm_store_put_trace (grid->store, attempt->job->id, helm_job_get_task (attempt->job, attempt->index),
                          trace);
  g_hash_table_remove (grid->attempts, attempt->key);
  helm_queue_review (grid, attempt->job);
  helm_attempt_free (attempt);
}

static void
sleep_until (HelmGrid *grid, const HelmJob *job, gint64 time_ms)
{
  g_hash_table_add (grid->sleepers, GSIZE_TO_POINTER (job->id));
  grid->next_wake_ms = MIN (grid->next_wake_ms, time_ms);
}

static void
update_offer (HelmGrid *grid, HelmJob *job)
{
  gint64 start_ms = helm_job_get_earliest_start_ms (job);
  g_auto (GStrv) barred = NULL;
  HelmCandidate candidate;

  if (job->waiting.n_runs == 0)
    {
      if (job->offered)
        helm_scheduler_withdraw (grid->scheduler, job->id);
      grid->needs_pass |= job->offered;
      job->offered = FALSE;
      return;
    }
  candidate = (HelmCandidate){ job->id, job->owner, job->group, job->spec, helm_job_count_ready (grid, job) };
  if (candidate.n_ready == 0 && start_ms > 0)
    sleep_until (grid, job, start_ms);
  if (candidate.n_ready == 0 && !job->offered)
    return;

  if (job->offered && !job->offer_outdated)
    helm_scheduler_set_ready (grid->scheduler, job->id, candidate.n_ready);
  else
    {
      barred = helm_sights_dup_barred (grid->sights, job->spec, job->id);
      helm_trees_add_bars (grid->trees, job, &barred);
      candidate.barred = (const char *const *) barred;
      candidate.depth = helm_trees_get_depth (grid->trees, job->id);
      helm_scheduler_offer (grid->scheduler, &candidate);
    }
  job->offered = TRUE;
  job->offer_outdated = FALSE;
  grid->needs_pass = TRUE;
}

void
helm_queue_refresh (HelmGrid *grid)
{
  for (guint i = 0; i < grid->unsaved_attempts->len; i++)
    save_attempt (grid, grid->unsaved_attempts->pdata[i]);
  g_ptr_array_set_size (grid->unsaved_attempts, 0);

  /* The list grows as jobs release their successors. */
  for (guint i = 0; i < grid->stale_jobs->len; i++)
    {
      HelmJob *job = helm_queue_find (grid, g_array_index (grid->stale_jobs, gint64, i));

      job->stale = FALSE;
      grid->n_waiting_tasks -= job->n_counted;
      job->n_counted = helm_ranges_count (&job->waiting);
      grid->n_waiting_tasks += job->n_counted;
      helm_dependencies_propagate (grid, job);
      update_offer (grid, job);
      if (!helm_job_is_finished (job))
        helm_events_job_changed (grid->events, job->id);
      else if (g_queue_is_empty (&job->attempts) && !job->unsaved)
        helm_queue_touch (grid, job);
    }
  g_array_set_size (grid->stale_jobs, 0);
}

void
helm_queue_save (HelmGrid *grid)
{
  for (guint i = 0; i < grid->unsaved_jobs->len; i++)
    {
      gint64 id = g_array_index (grid->unsaved_jobs, gint64, i);
      HelmJob *job = helm_queue_find (grid, id);

      job->unsaved = FALSE;
      if (!helm_job_is_finished (job) || !g_queue_is_empty (&job->attempts))
        helm_store_put_progress (grid->store, job);
      else
        {
          helm_store_remove_progress (grid->store, id);
          helm_queue_unlist (grid, job);
          g_tree_remove (grid->jobs, &id);
        }
    }
  g_array_set_size (grid->unsaved_jobs, 0);
}

static gboolean
wake_if_due (gpointer id, gpointer value, gpointer data)
{
  HelmGrid *grid = data;
  HelmJob *job = helm_queue_find (grid, (gint64) GPOINTER_TO_SIZE (id));
  gint64 start_ms = job ? helm_job_get_earliest_start_ms (job) : 0;

  if (start_ms > 0)
    grid->next_wake_ms = MIN (grid->next_wake_ms, start_ms);
  else if (job)
    helm_queue_review (grid, job);
  return start_ms == 0;
}

void
helm_queue_wake_sleepers (HelmGrid *grid)
{
  if (helm_now_ms () < grid->next_wake_ms)
    return;
  grid->next_wake_ms = G_MAXINT64;
  g_hash_table_foreach_remove (grid->sleepers, wake_if_due, grid);
}

static void
restore_attempt (HelmGrid *grid, HelmAttempt *attempt)
{
  gint64 age_ms = MAX (helm_now_ms () - attempt->account->started_ms, 0);

  helm_scheduler_restore (grid->scheduler, attempt->placement, helm_steady_ms () - age_ms);
  helm_queue_add_attempt (grid, attempt);
  for (guint i = 0; i < helm_attempt_count_parts (attempt); i++)
    if (attempt->parts[i].state == HELM_PART_GONE)
      helm_scheduler_release (grid->scheduler, attempt->placement, i);
}

/* The request stays in the store, so that it can still be looked at or submitted again. */
static void
set_aside (HelmGrid *grid, gint64 id)
{
  HelmJobRow row = { .id = id,
                     .state = HELM_JOB_FAILED,
                     .ended_ms = helm_now_ms (),
                     .exit_status = HELM_NO_EXIT_STATUS,
                     .reason = _ ("Its record in the database was damaged.") };

  g_message ("The record of job %" G_GINT64_FORMAT " is damaged; the job is set aside as failed", id);
  helm_store_remove_progress (grid->store, id);
  helm_store_put_outcome (grid->store, &row);
}

void
helm_queue_load (HelmGrid *grid)
{
  g_autoptr (GArray) damaged = g_array_new (FALSE, FALSE, sizeof (gint64));
  g_autoptr (GPtrArray) jobs = helm_store_load_queue (grid->store, damaged);

  grid->jobs = g_tree_new_full (compare_ids, NULL, NULL, (GDestroyNotify) helm_job_free);
  grid->jobs_by_name = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, g_free);
  grid->jobs_by_user = g_hash_table_new (NULL, NULL);
  grid->attempts = g_hash_table_new (g_str_hash, g_str_equal);
  grid->sleepers = g_hash_table_new (NULL, NULL);
  grid->stale_jobs = g_array_new (FALSE, FALSE, sizeof (gint64));
  grid->unsaved_jobs = g_array_new (FALSE, FALSE, sizeof (gint64));
  grid->unsaved_attempts = g_ptr_array_new ();
  grid->last_job_id = helm_store_get_last_job_id (grid->store);

  for (guint i = 0; i < damaged->len; i++)
    set_aside (grid, g_array_index (damaged, gint64, i));
  for (guint i = 0; i < jobs->len; i++)
    helm_queue_add (grid, jobs->pdata[i]);
  for (guint i = 0; i < jobs->len; i++)
    {
      HelmJob *job = jobs->pdata[i];

      helm_dependencies_link (grid, job);
      for (GList *link = job->attempts.head; link; link = link->next)
        restore_attempt (grid, link->data);
    }
}

void
helm_queue_unload (HelmGrid *grid)
{
  g_hash_table_unref (grid->jobs_by_name);
  g_hash_table_unref (grid->jobs_by_user);
  g_hash_table_unref (grid->attempts);
  g_hash_table_unref (grid->sleepers);
  g_array_unref (grid->stale_jobs);
  g_array_unref (grid->unsaved_jobs);
  g_ptr_array_unref (grid->unsaved_attempts);
  g_tree_unref (grid->jobs);
}
