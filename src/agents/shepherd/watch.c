#include "config.h"

#include "agents/observer/observer.h"
#include "agents/shepherd/usage.h"
#include "agents/shepherd/watch.h"
#include "agents/tree.h"
#include "common/boot-clock.h"

#include <math.h>
#include <signal.h>

#define FIRST_REPORT_MS 1000
#define EARLY_REPORT_MS 2000
#define EARLY_MS 60000
#define REPORT_MS 4000
#define LIMIT_MS 200
#define MASTER_PATIENCE_S 5

/* Measuring a large job is slow, so the pause after it is this many times as long. */
#define PAUSE_FACTOR_FOR_LIMITS 5
#define PAUSE_FACTOR_FOR_REPORTS 100

/* Time without a lease is not the job's doing. */
static double
get_run_time_s (const HelmShare *share)
{
  gint64 until_ms = share->paused_since_ms ? share->paused_since_ms : helm_boot_clock_ms ();

  return (double) (until_ms - share->started_ms - share->paused_ms) / 1000;
}

/* Memory is measured exactly where a limit may have been passed, and otherwise only for reports. */
static void
measure (HelmShare *share, gboolean for_report)
{
  gint64 before_ms = helm_boot_clock_ms ();
  gboolean exact = for_report && before_ms >= share->memory_due_ms;

  helm_usage_measure (share->report, &share->reaped,
                      exact ? -1 : helm_limits_get_lowest (&share->limits, HELM_MEASURE_MEMORY));
  if (exact)
    share->memory_due_ms =
        before_ms + MIN ((helm_boot_clock_ms () - before_ms) * PAUSE_FACTOR_FOR_REPORTS, EARLY_MS);
}

void
helm_watch_report_usage (HelmShare *share)
{
  measure (share, TRUE);
  helm_share_report (share, "usage");
}

static void
pass_soft_limit (HelmShare *share, HelmMeasure kind, double peak)
{
  g_free (share->warning);
  share->warning = helm_limit_describe (&share->limits.soft[kind], kind, peak);
  share->warning_signal = kind == HELM_MEASURE_RUN_TIME ? SIGUSR1 : SIGXCPU;
  share->limits.soft[kind].value = 0;
  if (kind == HELM_MEASURE_RUN_TIME)
    {
      helm_share_warn (share, SIGUSR1);
      helm_share_end_after (share, share->launch->notify_s);
    }
  else
    helm_tree_signal (SIGXCPU);
}

/* Killing ranks makes mpirun fail on the lead host, and that result could reach the master first. So the
 * other hosts stop their processes and tell the master, which then ends the whole attempt. */
static void
pass_hard_limit (HelmShare *share, HelmMeasure kind, double peak)
{
  HelmReport news = *share->report;

  g_free (share->warning);
  share->warning = helm_limit_describe (&share->limits.hard[kind], kind, peak);
  if (share->launch->lead)
    {
      helm_share_stop (share, HELM_END_LIMIT, share->warning);
      return;
    }
  share->limits.hard[kind].value = share->limits.soft[kind].value = 0;
  helm_tree_stop ();
  news.end = HELM_END_LIMIT;
  news.reason = share->warning;
  helm_shepherd_send (share->shepherd, "usage", helm_report_pack (&news));
  helm_share_end_after (share, MASTER_PATIENCE_S);
}

static void
enforce (HelmShare *share, HelmMeasure kind, double used)
{
  const HelmLimit *hard = &share->limits.hard[kind];
  const HelmLimit *soft = &share->limits.soft[kind];
  double peak = kind == HELM_MEASURE_MEMORY ? (double) share->report->peak_bytes : used;

  if (share->ending)
    return;
  if (hard->value > 0 && used >= hard->value)
    pass_hard_limit (share, kind, peak);
  else if (soft->value > 0 && used >= soft->value)
    pass_soft_limit (share, kind, peak);
}

static gboolean on_tick (gpointer data);

static void
schedule_tick (HelmShare *share, gint64 last_took_ms)
{
  double wait_ms = (double) (share->report_due_ms - helm_boot_clock_ms ());

  if (!share->paused_since_ms)
    wait_ms = fmin (wait_ms, 1000 * (helm_limits_get_lowest (&share->limits, HELM_MEASURE_RUN_TIME) -
                                     get_run_time_s (share)));
  if (isfinite (helm_limits_get_lowest (&share->limits, HELM_MEASURE_CPU_TIME)) ||
      isfinite (helm_limits_get_lowest (&share->limits, HELM_MEASURE_MEMORY)))
    wait_ms = fmin (wait_ms, (double) MAX (LIMIT_MS, last_took_ms * PAUSE_FACTOR_FOR_LIMITS));
  share->tick_id = g_timeout_add ((guint) ceil (fmax (wait_ms, 1)), on_tick, share);
}

static gboolean
on_tick (gpointer data)
{
  HelmShare *share = data;
  gint64 now_ms = helm_boot_clock_ms ();
  gboolean report_is_due = now_ms >= share->report_due_ms;

  share->tick_id = 0;
  /* Catches what someone else has continued since the last time. */
  if (helm_share_is_halted (share))
    helm_tree_stop ();
  measure (share, report_is_due);
  if (report_is_due)
    {
      share->report_due_ms = now_ms + (now_ms - share->started_ms < EARLY_MS ? EARLY_REPORT_MS : REPORT_MS);
      helm_observer_start (share);
      helm_progress_update (share->progress, share->report, helm_share_is_halted (share),
                            helm_observer_get_pursuit, share->observer);
      if (share->running)
        helm_share_report (share, "usage");
    }

  enforce (share, HELM_MEASURE_RUN_TIME, get_run_time_s (share));
  enforce (share, HELM_MEASURE_CPU_TIME, share->report->user_s + share->report->system_s);
  enforce (share, HELM_MEASURE_MEMORY, (double) share->report->memory_bytes);
  if (!share->ending)
    schedule_tick (share, helm_boot_clock_ms () - now_ms);
  return G_SOURCE_REMOVE;
}

void
helm_watch_start (HelmShare *share)
{
  share->report_due_ms = share->started_ms + FIRST_REPORT_MS;
  schedule_tick (share, 0);
  if (share->launch->pe)
    helm_observer_start (share);
}
