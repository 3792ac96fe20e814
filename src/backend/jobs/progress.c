#include "config.h"

#include "backend/engines/builtin/events.h"
#include "backend/jobs/lifecycle.h"
#include "backend/jobs/progress.h"
#include "backend/log.h"
#include "backend/scaling/scaling.h"
#include "backend/trees/trees.h"
#include "common/quantity.h"

#include <glib/gi18n-lib.h>

#define MAX_POINTS 120

typedef struct
{
  gint64 time_ms;
  double cpu_s; /* since the start */
  gint64 memory_bytes;
} Point;

/* A full trace drops every other point, and from then on takes points half as often. */
static void
add_point (HelmPart *part, const HelmReport *report)
{
  Point point = { helm_now_ms (), report->user_s + report->system_s, report->memory_bytes };
  Point *points;
  guint n;

  if (!part->trace)
    part->trace = g_array_new (FALSE, FALSE, sizeof point);
  points = (Point *) part->trace->data;
  n = part->trace->len;
  if (n > MAX_POINTS / 2 &&
      point.time_ms - points[n - 1].time_ms < (points[n - 1].time_ms - points[0].time_ms) / n)
    return;
  if (n == MAX_POINTS)
    {
      for (gsize i = 0; i < n / 2; i++)
        points[i] = (Point){ points[2 * i + 1].time_ms, points[2 * i + 1].cpu_s,
                             MAX (points[2 * i].memory_bytes, points[2 * i + 1].memory_bytes) };
      g_array_set_size (part->trace, n / 2);
    }
  g_array_append_val (part->trace, point);
}

GVariant *
helm_attempt_pack_trace (const HelmAttempt *attempt)
{
  HelmTableBuilder *rows = NULL;

  for (guint i = 0; i < helm_attempt_count_parts (attempt); i++)
    {
      const GArray *trace = attempt->parts[i].trace;
      Point before = { attempt->account->started_ms };

      for (guint j = 0; trace && j < trace->len; j++)
        {
          Point point = g_array_index (trace, Point, j);
          double cores =
              1000 * MAX (point.cpu_s - before.cpu_s, 0) / (double) MAX (point.time_ms - before.time_ms, 1);

          rows = rows ? rows : helm_table_builder_new (helm_usage_point_type ());
          helm_table_builder_add (rows, &(HelmUsagePoint){ helm_attempt_get_share (attempt, i)->host,
                                                           point.time_ms, cores, point.memory_bytes });
          before = point;
        }
    }
  return rows ? helm_table_builder_end (rows) : NULL;
}

const char *
helm_attempt_get_stuck (const HelmAttempt *attempt, const char *host)
{
  for (guint i = 0; i < helm_attempt_count_parts (attempt); i++)
    {
      const HelmPart *part = &attempt->parts[i];

      if (part->state != HELM_PART_GONE && part->usage && part->usage->stuck &&
          (!host || g_str_equal (host, helm_attempt_get_share (attempt, i)->host)))
        return part->usage->stuck;
    }
  return NULL;
}

void
helm_progress_note (HelmGrid *grid, HelmAttempt *attempt, guint part, const HelmReport *report)
{
  char *host = helm_attempt_get_share (attempt, part)->host;

  if (report->stuck && !helm_attempt_get_stuck (attempt, host))
    {
      helm_log (grid, (HelmLogEntry){ .trouble = TRUE, .host = host, .job = attempt->job->id },
                _ ("Job %ld keeps its slots on %s. %s"), (long) attempt->job->id, host, report->stuck);
      helm_events_host_changed (grid->events, host);
      helm_events_job_changed (grid->events, attempt->job->id);
    }
  helm_attempt_set_usage (attempt, part, report);
  add_point (&attempt->parts[part], report);
  helm_scaling_expect (grid->scaling, attempt);
  if (report->end == HELM_END_LIMIT)
    helm_lifecycle_part_over_limit (grid, attempt, report->reason);
}

/* Why the ranks that spin may be waiting in vain, or NULL. While any rank computes, the job gets on. */
static char *
explain_spinning (HelmGrid *grid, const HelmAttempt *attempt)
{
  const char *lost = NULL, *dead = NULL, *stopped = NULL;
  gint64 n_spinning = 0, n_unsampled = 0;

  for (guint i = 0; i < helm_attempt_count_parts (attempt); i++)
    {
      const HelmHost *host = helm_hosts_find_for_part (grid, attempt, i);
      const HelmReport *usage = attempt->parts[i].usage;

      if (host && !host->up)
        lost = host->name;
      if (!host || !host->up || !usage)
        continue;
      if (usage->n_computing > 0)
        return NULL;
      n_spinning += usage->n_spinning > 0;
      n_unsampled += usage->n_unsampled > 0;
      dead = usage->n_dead > 0 ? host->name : dead;
      stopped = usage->n_stopped > 0 ? host->name : stopped;
    }
  if (n_spinning + n_unsampled == 0)
    return NULL;
  if (lost)
    return g_strdup_printf (_ ("Stalled: its ranks spin while %s is out of reach."), lost);
  if (stopped)
    return g_strdup_printf (_ ("Stalled: its ranks spin while a rank on %s is stopped."), stopped);
  /* Ranks also end because their work is done, so it takes proof that the others wait. */
  if (dead && n_unsampled == 0)
    return g_strdup_printf (_ ("Stalled: its ranks spin while a rank on %s is dead."), dead);
  return NULL;
}

static gboolean
is_quiet (HelmGrid *grid, const HelmAttempt *attempt, double stall_s)
{
  for (guint i = 0; i < helm_attempt_count_parts (attempt); i++)
    {
      const HelmHost *host = helm_hosts_find_for_part (grid, attempt, i);
      const HelmReport *usage = attempt->parts[i].usage;

      /* A host on which nothing has been started reports nothing. */
      if (!host || !host->up || (usage ? usage->quiet_s < stall_s : i == 0))
        return FALSE;
    }
  return TRUE;
}

static char *
explain_stall (HelmGrid *grid, HelmAttempt *attempt, double stall_s)
{
  gboolean watched = stall_s > 0 && !attempt->job->spec->interactive &&
                     !helm_attempt_is_suspended (attempt) && !attempt->flags.deleting &&
                     !helm_trees_has_waited (grid->trees, attempt, stall_s);
  g_autofree char *obstacle = watched ? explain_spinning (grid, attempt) : NULL;
  g_autofree char *time = NULL;

  attempt->spinning_ticks = obstacle ? attempt->spinning_ticks + 1 : 0;
  if (obstacle && attempt->spinning_ticks >= stall_s)
    return g_steal_pointer (&obstacle);
  if (!watched || !is_quiet (grid, attempt, stall_s))
    return NULL;
  time = helm_format_time (stall_s);
  return g_strdup_printf (_ ("Stalled: no CPU, I/O or output progress for over %s."), time);
}

void
helm_progress_tick (HelmGrid *grid)
{
  double stall_s = helm_grid_get_number (grid, "stall_time");
  gboolean deletes =
      g_str_equal (helm_object_get (helm_catalog_get_config (grid->catalog), "stall_action"), "delete");
  GHashTableIter iter;
  HelmAttempt *attempt;

  g_hash_table_iter_init (&iter, grid->attempts);
  while (g_hash_table_iter_next (&iter, NULL, (gpointer *) &attempt))
    {
      g_autofree char *stall = attempt->flags.concluded ? NULL : explain_stall (grid, attempt, stall_s);

      if (stall && deletes && attempt->stall)
        helm_lifecycle_delete_attempt (grid, attempt, FALSE, stall);
      if (g_strcmp0 (stall, attempt->stall) == 0)
        continue;
      if (stall && !attempt->job->was_stalled)
        helm_log (grid, (HelmLogEntry){ .trouble = TRUE, .job = attempt->job->id }, _ ("Job %ld: %s"),
                  (long) attempt->job->id, stall);
      attempt->job->was_stalled = TRUE;
      g_free (attempt->stall);
      attempt->stall = g_steal_pointer (&stall);
      helm_events_job_changed (grid->events, attempt->job->id);
    }
}
