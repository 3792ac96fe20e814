/* Rows here borrow their strings, but for tasks and reason, which clear_row () frees. */
#include "config.h"

#include "backend/hosts/host.h"
#include "backend/jobs/dependencies.h"
#include "backend/jobs/progress.h"
#include "backend/jobs/readiness.h"
#include "backend/jobs/rows.h"
#include "backend/lending/lending.h"
#include "backend/trees/trees.h"

#include "backend/staging/staging.h"
#include "common/text.h"

#include <glib/gi18n-lib.h>

#define N_HOLD_SETS (HELM_N_HOLDS + 1)

typedef struct
{
  gint64 holds;
  HelmRanges indexes; /* empty for a job that is no array */
} Group;

typedef struct
{
  guint n_groups;
  Group groups[1 << N_HOLD_SETS];
} Groups;

static void
clear_row (HelmJobRow *row)
{
  g_clear_pointer (&row->tasks, g_free);
  g_clear_pointer (&row->reason, g_free);
}

static HelmJobRow
start_row (const HelmJob *job)
{
  return (HelmJobRow){
    .id = job->id,
    .parent = job->parent,
    .name = job->spec->name,
    .owner = (char *) job->owner,
    .project = job->spec->project,
    .pe = job->spec->pe,
    .slots = MAX (job->spec->slots_min, 1),
    .priority = job->spec->priority,
    .submitted_ms = job->submitted_ms,
    .exit_status = HELM_NO_EXIT_STATUS,
    .n_tasks = helm_job_count_tasks (job),
    .n_running = job->n_active,
    .n_done = job->tally->n_done,
    .n_failed = job->tally->n_failed,
  };
}

static HelmJobState
get_attempt_state (HelmGrid *grid, const HelmAttempt *attempt)
{
  if (helm_hosts_find_lost (grid, attempt))
    return HELM_JOB_LOST;
  if (helm_attempt_is_suspended (attempt) || helm_lending_find_reclaimed (grid, attempt))
    return HELM_JOB_SUSPENDED;
  return attempt->parts[0].state >= HELM_PART_STARTED || attempt->restored ? HELM_JOB_RUNNING
                                                                           : HELM_JOB_WAITING;
}

static char *
explain_attempt (HelmGrid *grid, const HelmAttempt *attempt, HelmJobState state)
{
  char *pause;
  char *activity;

  if (attempt->stall)
    return g_strdup (attempt->stall);
  if (helm_attempt_get_stuck (attempt, NULL))
    return g_strdup (helm_attempt_get_stuck (attempt, NULL));
  if (state == HELM_JOB_LOST)
    return g_strdup_printf (_ ("%s is unreachable; the job may still be running there."),
                            helm_hosts_find_lost (grid, attempt)->name);
  if (attempt->flags.deleting)
    return g_strdup (_ ("Being deleted, after the warning that it asked for."));
  if (attempt->flags.suspended)
    return g_strdup (_ ("Suspended until it is resumed."));
  if (state == HELM_JOB_SUSPENDED && (pause = helm_lending_explain_pause (grid, attempt)))
    return pause;
  if (attempt->flags.by_queue)
    return g_strdup (_ ("Suspended with its queue."));
  if (attempt->flags.by_threshold)
    return g_strdup (_ ("Suspended while its host is past a suspend threshold."));
  if ((activity = helm_trees_explain (grid->trees, attempt)) ||
      (activity = helm_staging_explain (grid->staging, attempt)))
    return activity;
  return state == HELM_JOB_WAITING ? g_strdup_printf (_ ("Starting on %s."), attempt->account->hosts) : NULL;
}

static gint64
get_holds (const HelmJob *job, gint64 index)
{
  gint64 holds = 0;

  for (guint i = 0; i < HELM_N_HOLDS; i++)
    holds |= helm_ranges_contains (&job->held[i], index) << i;
  return holds;
}

static void
describe_attempt (HelmGrid *grid, const HelmAttempt *attempt, HelmJobRow *row)
{
  row->state = get_attempt_state (grid, attempt);
  row->starting = row->state == HELM_JOB_WAITING;
  row->stalled = attempt->stall != NULL;
  row->deleting = attempt->flags.deleting;
  row->by_queue = row->state == HELM_JOB_SUSPENDED && !attempt->flags.suspended;
  row->restarted = helm_ranges_contains (&attempt->job->restarted, attempt->index);
  row->reason = explain_attempt (grid, attempt, row->state);
  row->hosts = attempt->account->hosts;
  row->allotment = attempt->account->allotment;
  row->pe = attempt->account->pe;
  row->slots = attempt->account->slots;
  row->started_ms = attempt->account->started_ms;
  row->expected_ms = MAX (attempt->expected_ms, 0);
  row->holds = get_holds (attempt->job, attempt->index);
}

static const char *
name_cause (HelmFailedCode code)
{
  switch (code)
    {
    case HELM_FAILED_OPENING_FILE:
      return _ ("Cannot open an input or output file");
    case HELM_FAILED_NO_SHELL:
      return _ ("Cannot run the interpreter or program");
    case HELM_FAILED_CHANGING_FOLDER:
      return _ ("Cannot enter the working folder");
    case HELM_FAILED_APPLICATION_ERROR:
      return _ ("Exit status 100");
    default:
      return _ ("Cannot start");
    }
}

static void
describe_errors (const HelmJob *job, HelmJobRow *row)
{
  row->state = HELM_JOB_ERROR;
  row->cause = (char *) name_cause (job->tally->error_code);
  row->reason = g_strdup (job->tally->error);
}

static void
describe_group (HelmGrid *grid, const HelmJob *job, const Group *group, gboolean with_reason, HelmJobRow *row)
{
  row->state = group->holds & ~HELM_HOLD_DEPENDENCY ? HELM_JOB_HELD : HELM_JOB_WAITING;
  row->holds = group->holds;
  row->restarted =
      helm_ranges_contains (&job->restarted, group->indexes.runs ? group->indexes.runs[0].first : 0);
  row->reason = with_reason ? helm_job_explain_wait (grid, job, group->holds) : NULL;
}

static void
split_groups (Groups *self, const HelmRanges *held, gint64 hold)
{
  for (guint i = 0, n = held->n_runs > 0 ? self->n_groups : 0; i < n; i++)
    {
      Group *group = &self->groups[i];
      Group inside = { group->holds | hold };

      helm_ranges_unite (&inside.indexes, &group->indexes);
      helm_ranges_intersect (&inside.indexes, held);
      helm_ranges_subtract (&group->indexes, &inside.indexes);
      if (group->indexes.n_runs == 0)
        *group = inside;
      else if (inside.indexes.n_runs > 0)
        self->groups[self->n_groups++] = inside;
    }
}

/* The waiting tasks by the holds that they have. If any have none, they come first. */
static void
group_waiting (HelmGrid *grid, const HelmJob *job, Groups *self)
{
  g_auto (HelmRanges) blocked = { 0 };

  self->n_groups = job->waiting.n_runs > 0;
  self->groups[0] = (Group){ 0 };
  helm_dependencies_find_blocked (grid, job, &blocked);
  if (!job->spec->task_first)
    {
      self->groups[0].holds = get_holds (job, 0) | (blocked.n_runs > 0 ? HELM_HOLD_DEPENDENCY : 0);
      return;
    }
  helm_ranges_unite (&self->groups[0].indexes, &job->waiting);
  for (guint i = 0; i < HELM_N_HOLDS; i++)
    split_groups (self, &job->held[i], 1 << i);
  split_groups (self, &blocked, HELM_HOLD_DEPENDENCY);
}

static void
clear_groups (Groups *self)
{
  for (guint i = 0; i < self->n_groups; i++)
    helm_ranges_clear (&self->groups[i].indexes);
}

static void
add_row (HelmJobRow *row, HelmTableBuilder *rows)
{
  helm_table_builder_add (rows, row);
  clear_row (row);
}

void
helm_job_add_task_rows (HelmGrid *grid, const HelmJob *job, gboolean with_reason, HelmTableBuilder *rows)
{
  HelmJobRow row;
  Groups waiting;

  for (GList *link = job->attempts.head; link; link = link->next)
    {
      const HelmAttempt *attempt = link->data;

      if (attempt->flags.concluded)
        continue;
      row = start_row (job);
      row.tasks = g_strdup (attempt->account->tasks);
      describe_attempt (grid, attempt, &row);
      add_row (&row, rows);
    }
  if (job->errors.n_runs > 0)
    {
      row = start_row (job);
      row.tasks = helm_job_format_tasks (job, &job->errors);
      describe_errors (job, &row);
      add_row (&row, rows);
    }
  group_waiting (grid, job, &waiting);
  for (guint i = 0; i < waiting.n_groups; i++)
    {
      row = start_row (job);
      row.tasks = helm_job_format_tasks (job, &waiting.groups[i].indexes);
      describe_group (grid, job, &waiting.groups[i], with_reason, &row);
      add_row (&row, rows);
    }
  clear_groups (&waiting);
}

static void
describe_finished (const HelmJob *job, HelmJobRow *row)
{
  const HelmTally *tally = job->tally;

  row->state = helm_job_get_final_state (job);
  row->reason = g_strdup (tally->reason);
  for (GList *link = job->attempts.head; link; link = link->next)
    if (helm_attempt_get_stuck (link->data, NULL))
      {
        g_free (row->reason);
        row->reason =
            g_strjoin (" ", helm_or_empty (tally->reason), helm_attempt_get_stuck (link->data, NULL), NULL);
      }
  row->exit_status = tally->exit_status;
  row->hosts = tally->hosts;
  row->allotment = tally->allotment;
  row->slots = MAX (row->slots, tally->slots);
  row->started_ms = tally->started_ms;
  row->ended_ms = tally->ended_ms;
}

/* The attempt that says most about the job. Sets *@hosts for an array. */
static const HelmAttempt *
survey_attempts (HelmGrid *grid, const HelmJob *job, char **hosts)
{
  static const int weights[] = {
    [HELM_JOB_WAITING] = 1, [HELM_JOB_SUSPENDED] = 2, [HELM_JOB_RUNNING] = 3, [HELM_JOB_LOST] = 4
  };
  const HelmAttempt *best = NULL;
  int best_weight = 0;

  for (GList *link = job->attempts.head; link; link = link->next)
    {
      const HelmAttempt *attempt = link->data;
      int weight = attempt->flags.concluded ? 0 : weights[get_attempt_state (grid, attempt)];

      weight += attempt->stall && weight > 0 ? weights[HELM_JOB_LOST] : 0;
      if (weight > 0 && job->n_active > 1)
        helm_merge_hosts (hosts, attempt->account->hosts);
      if (weight > best_weight)
        {
          best = attempt;
          best_weight = weight;
        }
    }
  return best;
}

/* The row borrows *@hosts, if that is set. */
static HelmJobRow
summarize (HelmGrid *grid, const HelmJob *job, gboolean with_reason, char **hosts)
{
  HelmJobRow row = start_row (job);
  const HelmAttempt *attempt = survey_attempts (grid, job, hosts);
  Groups waiting;

  row.tasks = helm_job_format_tasks (job, &(HelmRanges){ &(HelmRun){ 0, row.n_tasks - 1 }, 1 });
  if (helm_job_is_finished (job))
    describe_finished (job, &row);
  else if (attempt)
    {
      describe_attempt (grid, attempt, &row);
      row.hosts = *hosts ? *hosts : row.hosts;
      row.cause = job->errors.n_runs > 0 ? (char *) name_cause (job->tally->error_code) : NULL;
      if (job->spec->task_first && job->tally->started_ms)
        row.started_ms = MIN (row.started_ms, job->tally->started_ms);
    }
  else if (job->errors.n_runs > 0)
    describe_errors (job, &row);
  else
    {
      group_waiting (grid, job, &waiting);
      if (waiting.n_groups > 0)
        describe_group (grid, job, &waiting.groups[0], with_reason, &row);
      clear_groups (&waiting);
    }
  return row;
}

HelmJobRow *
helm_job_summarize (HelmGrid *grid, const HelmJob *job, gboolean with_reason)
{
  g_autofree char *hosts = NULL;
  HelmJobRow row = summarize (grid, job, with_reason, &hosts);
  HelmJobRow *copy = helm_job_row_copy (&row);

  clear_row (&row);
  return copy;
}

void
helm_job_add_summary (HelmGrid *grid, const HelmJob *job, gboolean with_reason, HelmTableBuilder *rows)
{
  g_autofree char *hosts = NULL;
  HelmJobRow row = summarize (grid, job, with_reason, &hosts);

  add_row (&row, rows);
}
