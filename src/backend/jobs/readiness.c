#include "config.h"

#include "backend/jobs/dependencies.h"
#include "backend/jobs/readiness.h"
#include "backend/jobs/sights.h"
#include "backend/trees/trees.h"

#include <glib/gi18n-lib.h>

gint64
helm_job_get_earliest_start_ms (const HelmJob *job)
{
  gint64 start_ms = MAX (job->spec->start_after_ms, job->tally->not_before_ms);

  return start_ms > 0 && start_ms > helm_now_ms () ? start_ms : 0;
}

void
helm_job_find_ready (HelmGrid *grid, const HelmJob *job, HelmRanges *ready)
{
  g_auto (HelmRanges) blocked = { 0 };

  if (helm_job_get_earliest_start_ms (job) > 0)
    return;
  helm_ranges_unite (ready, &job->waiting);
  for (guint i = 0; i < HELM_N_HOLDS; i++)
    helm_ranges_subtract (ready, &job->held[i]);
  helm_dependencies_find_blocked (grid, job, &blocked);
  helm_ranges_subtract (ready, &blocked);

  /* Two attempts at one task never overlap. */
  for (GList *link = job->attempts.length > job->n_active ? job->attempts.head : NULL; link;
       link = link->next)
    {
      const HelmAttempt *attempt = link->data;

      if (helm_attempt_lingers (attempt))
        helm_ranges_remove (ready, attempt->index, attempt->index);
    }
}

static gint64
get_task_cap (const HelmGrid *grid, const HelmJob *job)
{
  gint64 own = job->spec->task_limit;
  gint64 common = job->spec->task_first ? (gint64) helm_grid_get_number (grid, "max_aj_instances") : 0;

  return MIN (own ? own : G_MAXINT64, common ? common : G_MAXINT64);
}

gint64
helm_job_count_ready (HelmGrid *grid, const HelmJob *job)
{
  g_auto (HelmRanges) ready = { 0 };
  gint64 room = MAX (get_task_cap (grid, job) - job->n_active, 0);

  helm_job_find_ready (grid, job, &ready);
  return MIN (helm_ranges_count (&ready), room);
}

static char *
explain_time (gint64 time_ms)
{
  g_autoptr (GDateTime) time = g_date_time_new_from_unix_local (time_ms / 1000);
  g_autofree char *text = time ? g_date_time_format (time, "%F %T") : g_strdup ("?");

  return g_strdup_printf (_ ("Waits for its start time, %s."), text);
}

static char *
explain_own_wait (HelmGrid *grid, const HelmJob *job, gint64 holds)
{
  gint64 start_ms = helm_job_get_earliest_start_ms (job);
  gint64 cap = get_task_cap (grid, job);
  const char *host;

  if (holds & HELM_HOLD_USER)
    return g_strdup (_ ("Held by its owner until it is released."));
  if (holds & (HELM_HOLD_OPERATOR | HELM_HOLD_SYSTEM))
    return g_strdup (_ ("Held by an administrator until it is released."));
  if (holds & HELM_HOLD_DEPENDENCY)
    return helm_dependencies_explain (grid, job);
  if (start_ms > 0)
    return explain_time (start_ms);
  if (job->n_active >= cap)
    return g_strdup_printf (ngettext ("The array may run %u task at a time, and %u is running.",
                                      "The array may run %u tasks at a time, and %u are running.", cap),
                            (guint) cap, job->n_active);
  if ((host = helm_job_find_lingering_host (job)) && helm_job_count_ready (grid, job) == 0)
    return g_strdup_printf (_ ("Waits until its last attempt has ended on %s."), host);
  if (grid->paused)
    return g_strdup (_ ("The master is paused, and starts no jobs."));
  return NULL;
}

char *
helm_job_explain_wait (HelmGrid *grid, const HelmJob *job, gint64 holds)
{
  char *reason = explain_own_wait (grid, job, holds);
  g_auto (GStrv) barred = reason ? NULL : helm_sights_dup_barred (grid->sights, job->spec, 0);
  HelmCandidate candidate = { job->id, job->owner, job->group, job->spec, 1 };

  if (reason)
    return reason;
  helm_trees_add_bars (grid->trees, job, &barred);
  candidate.barred = (const char *const *) barred;
  return helm_scheduler_explain (grid->scheduler, &candidate, helm_steady_ms ());
}

char *
helm_job_explain_never (HelmGrid *grid, const HelmJob *job)
{
  HelmCandidate candidate = { job->id, job->owner, job->group, job->spec, 1 };

  return job->tally->doom ? g_strdup (job->tally->doom)
                          : helm_scheduler_explain_never (grid->scheduler, &candidate);
}
