#include "config.h"

#include "backend/engines/builtin/events.h"
#include "backend/engines/builtin/steps.h"
#include "backend/engines/listing.h"
#include "backend/fairness/past-use.h"
#include "backend/hosts/host.h"
#include "backend/hosts/quarantine.h"
#include "backend/jobs/dispatch.h"
#include "backend/jobs/lifecycle.h"
#include "backend/jobs/mail.h"
#include "backend/jobs/queue.h"
#include "backend/jobs/readiness.h"
#include "backend/jobs/rows.h"
#include "backend/jobs/sights.h"
#include "backend/jobs/vacating.h"
#include "backend/log.h"
#include "backend/scaling/scaling.h"
#include "backend/store/jobs.h"
#include "backend/trees/trees.h"
#include "common/submit/staging.h"
#include "common/text.h"

#include <glib/gi18n-lib.h>
#include <signal.h>

#define EXIT_ERROR 100
/* So that a script that always exits 99 does not spin. */
#define REQUEUE_PAUSE_MS 500

static void
replace (char **field, const char *value)
{
  char *copy = g_strdup (value);

  g_free (*field);
  *field = copy;
}

/* Called after every move that may have been the job's last. */
static void
check_end (HelmGrid *grid, HelmJob *job)
{
  g_autoptr (HelmJobRow) row = NULL;

  helm_queue_touch (grid, job);
  if (job->waiting.n_runs > 0 || job->n_active > 0)
    return;
  if (job->errors.n_runs == 0)
    job->tally->ended_ms = helm_now_ms ();
  row = helm_job_summarize (grid, job, FALSE);
  if (helm_job_is_finished (job))
    {
      helm_queue_count (grid, job, -1);
      helm_store_put_outcome (grid->store, row);
      helm_events_job_finished (grid->events, row);
      helm_trees_job_finished (grid->trees, row);
    }
  helm_steps_job_changed (grid->steps, job->id);
  for (; job->waiters; job->waiters = g_slist_delete_link (job->waiters, job->waiters))
    helm_request_finish (job->waiters->data, helm_pack_job_end (grid->store, row), NULL);
}

void
helm_lifecycle_wait (HelmGrid *grid, HelmJob *job, HelmRequest *request)
{
  job->waiters = g_slist_prepend (job->waiters, request);
  if (job->errors.n_runs > 0)
    check_end (grid, job);
}

void
helm_lifecycle_admit (HelmGrid *grid, HelmJob *job)
{
  helm_ranges_add (&job->waiting, 0, helm_job_count_tasks (job) - 1);
  helm_queue_add (grid, job);
  helm_lifecycle_set_holds (grid, job, &job->waiting, job->spec->holds, TRUE);
}

void
helm_lifecycle_set_holds (HelmGrid *grid, HelmJob *job, const HelmRanges *indexes, gint64 holds,
                          gboolean held)
{
  for (guint i = 0; i < HELM_N_HOLDS; i++)
    if (holds & (1 << i))
      (held ? helm_ranges_unite : helm_ranges_subtract) (&job->held[i], indexes);
  helm_queue_touch (grid, job);
}

gboolean
helm_lifecycle_clear_errors (HelmGrid *grid, HelmJob *job, const HelmRanges *indexes)
{
  g_auto (HelmRanges) cleared = { 0 };

  helm_ranges_unite (&cleared, &job->errors);
  helm_ranges_intersect (&cleared, indexes);
  helm_ranges_subtract (&job->errors, &cleared);
  helm_ranges_unite (&job->waiting, &cleared);
  job->offer_outdated = TRUE;
  helm_queue_touch (grid, job);
  return cleared.n_runs > 0;
}

static void
count_ended (HelmJob *job, const HelmAccount *account, gint64 n_tasks)
{
  HelmTally *tally = job->tally;

  if (account->state != HELM_JOB_DONE && tally->n_failed + tally->n_deleted == 0)
    {
      tally->exit_status = account->exit_status;
      replace (&tally->reason, account->reason);
    }
  if (account->state == HELM_JOB_DONE)
    tally->n_done += n_tasks;
  else if (account->state == HELM_JOB_FAILED)
    tally->n_failed += n_tasks;
  else
    tally->n_deleted += n_tasks;
}

gboolean
helm_lifecycle_delete_tasks (HelmGrid *grid, HelmJob *job, const HelmRanges *indexes, const char *reason)
{
  g_auto (HelmRanges) deleted = { 0 };
  g_autoptr (HelmAccount) account = NULL;

  helm_ranges_unite (&deleted, &job->waiting);
  helm_ranges_unite (&deleted, &job->errors);
  helm_ranges_intersect (&deleted, indexes);
  if (deleted.n_runs == 0)
    return FALSE;
  helm_ranges_subtract (&job->waiting, &deleted);
  helm_ranges_subtract (&job->errors, &deleted);

  account = helm_job_new_account (job, &deleted);
  account->state = HELM_JOB_DELETED;
  account->failed = HELM_FAILED_BEFORE_JOB;
  account->ended_ms = helm_now_ms ();
  account->reason = g_strdup (reason);
  helm_store_put_account (grid->store, account, helm_job_get_task (job, deleted.runs[0].first));
  count_ended (job, account, helm_ranges_count (&deleted));
  helm_trees_tasks_ended (grid->trees, job, &deleted);
  check_end (grid, job);
  return TRUE;
}

HelmAttempt *
helm_lifecycle_begin_attempt (HelmGrid *grid, HelmJob *job, HelmPlacement *placement)
{
  g_auto (HelmRanges) ready = { 0 };
  HelmAttempt *attempt;
  gint64 index;

  helm_job_find_ready (grid, job, &ready);
  if (ready.n_runs == 0) /* the clock was set back since the offer */
    return NULL;
  index = ready.runs[0].first;
  helm_ranges_remove (&job->waiting, index, index);
  job->n_active++;

  attempt = helm_attempt_new (job, index, ++job->tally->n_attempts, placement);
  attempt->key = g_strdup_printf ("%s.%" G_GINT64_FORMAT ".%" G_GINT64_FORMAT ".%" G_GINT64_FORMAT,
                                  grid->epoch, job->id, helm_job_get_task (job, index), attempt->number);
  /* A shared host tells by the key alone whose attempt it is. */
  if (grid->shared)
    {
      g_autofree char *plain = attempt->key;

      attempt->key = g_strdup_printf ("%s.%" G_GINT64_FORMAT, plain, job->uid);
    }
  attempt->account = helm_attempt_new_account (attempt);
  attempt->account->started_ms = helm_now_ms ();
  helm_queue_add_attempt (grid, attempt);
  helm_queue_touch_attempt (grid, attempt);
  return attempt;
}

static void
drop_part (HelmGrid *grid, HelmAttempt *attempt, guint part)
{
  HelmHost *host = helm_hosts_find_for_part (grid, attempt, part);

  if (!helm_attempt_has_part_gone (attempt))
    helm_vacating_begin (grid->vacating, attempt);
  attempt->parts[part].state = HELM_PART_GONE;
  helm_scheduler_release (grid->scheduler, attempt->placement, part);
  if (host)
    {
      g_hash_table_remove (host->attempts, attempt);
      helm_events_host_changed (grid->events, host->name);
    }
  helm_queue_touch_attempt (grid, attempt);
  helm_grid_request_pass (grid);
}

static void
close_attempt (HelmGrid *grid, HelmAttempt *attempt)
{
  attempt->flags.concluded = TRUE;
  attempt->job->n_active--;
  for (guint i = 0; i < helm_attempt_count_parts (attempt); i++)
    if (attempt->parts[i].state == HELM_PART_UNSENT)
      drop_part (grid, attempt, i);
  helm_dispatch_kill (grid, attempt);
  helm_queue_touch_attempt (grid, attempt);
}

/* For an attempt that is known never to have run: the task waits again, and nothing is recorded. */
static void
cancel (HelmGrid *grid, HelmAttempt *attempt)
{
  attempt->flags.abandoned = TRUE;
  close_attempt (grid, attempt);
  helm_ranges_add (&attempt->job->waiting, attempt->index, attempt->index);
  attempt->job->offer_outdated = TRUE;
}

static void
record (HelmGrid *grid, HelmAttempt *attempt)
{
  helm_attempt_sum_usage (attempt);
  attempt->account->memory_bytes = 0;
  helm_store_put_account (grid->store, attempt->account, helm_job_get_task (attempt->job, attempt->index));
}

/* Only an array's first error is news. */
static void
log_mishap (HelmGrid *grid, const HelmAttempt *attempt)
{
  const HelmAccount *account = attempt->account;
  gboolean lost = account->failed == HELM_FAILED_NO_RESULT ||
                  (account->state == HELM_JOB_WAITING && account->exit_status != HELM_EXIT_REQUEUE);

  if (lost || (account->state == HELM_JOB_ERROR && attempt->job->errors.n_runs == 0))
    helm_log (grid,
              (HelmLogEntry){
                  .trouble = TRUE, .host = helm_attempt_get_share (attempt, 0)->host, .job = account->id },
              _ ("Job %ld: %s"), (long) account->id, helm_or_empty (account->reason));
}

static void
conclude (HelmGrid *grid, HelmAttempt *attempt, HelmJobState state, HelmFailedCode failed, const char *reason)
{
  HelmJob *job = attempt->job;
  HelmAccount *account = attempt->account;

  account->state = state;
  account->failed = failed;
  replace (&account->reason, reason);
  if (!account->ended_ms)
    account->ended_ms = MAX (helm_now_ms (), account->started_ms);
  helm_trees_attempt_ends (grid->trees, attempt);
  state = account->state;
  close_attempt (grid, attempt);
  record (grid, attempt);
  helm_mailer_attempt_ended (grid->mailer, attempt);
  helm_quarantine_note_outcome (grid, attempt);
  helm_scaling_learn (grid->scaling, attempt);
  helm_past_use_note_end (grid, attempt);
  log_mishap (grid, attempt);
  grid->n_ended += helm_job_state_is_final (state);

  if (helm_job_state_is_final (state))
    {
      count_ended (job, account, 1);
      helm_trees_tasks_ended (grid->trees, job,
                              &(HelmRanges){ &(HelmRun){ attempt->index, attempt->index }, 1 });
    }
  else
    helm_ranges_add (state == HELM_JOB_ERROR ? &job->errors : &job->waiting, attempt->index, attempt->index);
  if (state == HELM_JOB_WAITING)
    helm_ranges_add (&job->restarted, attempt->index, attempt->index);
  if (state == HELM_JOB_ERROR)
    {
      replace (&job->tally->error, account->reason);
      job->tally->error_code = failed;
    }
  if (account->started_ms)
    helm_job_note_placement (job, account);
  check_end (grid, job);
}

/* The kill is certain, so its status stands in the accounts until the host tells better. */
static void
conclude_by_kill (HelmGrid *grid, HelmAttempt *attempt, HelmJobState state, HelmFailedCode failed,
                  const char *reason)
{
  if (attempt->parts[0].state == HELM_PART_UNSENT)
    attempt->account->started_ms = 0;
  else if (attempt->parts[0].state != HELM_PART_GONE)
    {
      attempt->account->signal = SIGKILL;
      attempt->account->exit_status = 128 + SIGKILL;
    }
  conclude (grid, attempt, state, failed, reason);
}

void
helm_lifecycle_delete_attempt (HelmGrid *grid, HelmAttempt *attempt, gboolean force, const char *reason)
{
  const HelmHost *lead = helm_hosts_find_for_part (grid, attempt, 0);
  gboolean graceful = !force && attempt->job->spec->notify && !helm_attempt_is_ending (attempt) &&
                      attempt->parts[0].state == HELM_PART_STARTED && lead && lead->up;

  attempt->flags.abandoned |= force;
  helm_queue_touch_attempt (grid, attempt);
  if (attempt->flags.concluded || (graceful && attempt->flags.deleting))
    return;
  attempt->flags.deleting = graceful;
  if (!graceful)
    {
      conclude_by_kill (grid, attempt, HELM_JOB_DELETED, HELM_FAILED_AFTER_JOB, reason);
      return;
    }
  replace (&attempt->account->reason, reason);
  helm_dispatch_kill (grid, attempt);
}

void
helm_lifecycle_requeue_attempt (HelmGrid *grid, HelmAttempt *attempt, const char *reason)
{
  if (attempt->flags.deleting)
    conclude_by_kill (grid, attempt, HELM_JOB_DELETED, HELM_FAILED_AFTER_JOB, attempt->account->reason);
  else
    conclude_by_kill (grid, attempt, HELM_JOB_WAITING, HELM_FAILED_RESCHEDULING, reason);
}

void
helm_lifecycle_part_over_limit (HelmGrid *grid, HelmAttempt *attempt, const char *reason)
{
  if (!attempt->flags.concluded && !attempt->flags.deleting)
    conclude_by_kill (grid, attempt, HELM_JOB_FAILED, HELM_FAILED_LIMIT, reason);
}

void
helm_lifecycle_part_expired (HelmGrid *grid, HelmAttempt *attempt, guint part, const char *reason)
{
  if (!attempt->flags.concluded)
    helm_lifecycle_requeue_attempt (grid, attempt, reason);
  /* A paused process cannot overlap with a new attempt; but those who wait for a job's end wait for the kill.
   */
  if (attempt->account->state != HELM_JOB_WAITING || attempt->parts[part].expired)
    return;
  attempt->parts[part].expired = TRUE;
  helm_queue_touch_attempt (grid, attempt);
}

gboolean
helm_lifecycle_hold_restored (HelmJob *job)
{
  for (GList *link = job->attempts.head; link; link = link->next)
    {
      const HelmAttempt *attempt = link->data;

      if (attempt->flags.concluded)
        continue;
      helm_ranges_add (&job->waiting, attempt->index, attempt->index);
      helm_ranges_add (&job->restarted, attempt->index, attempt->index);
    }
  helm_ranges_add (&job->held[0], 0, helm_job_count_tasks (job) - 1);
  return !helm_job_is_finished (job);
}

static void
note_files (HelmAttempt *attempt, const HelmReport *report)
{
  if (!report->stdout_path)
    return;
  replace (&attempt->account->stdout_path, report->stdout_path);
  replace (&attempt->account->stderr_path, report->stderr_path);
}

void
helm_lifecycle_part_started (HelmGrid *grid, HelmAttempt *attempt, guint part, const HelmReport *report)
{
  if (attempt->parts[part].state != HELM_PART_SENT)
    return;
  attempt->parts[part].state = HELM_PART_STARTED;
  if (attempt->flags.concluded)
    return;
  if (part > 0)
    {
      helm_dispatch_advance (grid, attempt);
      return;
    }
  note_files (attempt, report);
  /* Copying its inputs is no part of its run. */
  if (helm_spec_is_staged (attempt->job->spec) && !attempt->restored)
    {
      attempt->account->started_ms = helm_now_ms ();
      helm_queue_touch_attempt (grid, attempt);
    }
  if (!attempt->restored)
    helm_mailer_attempt_started (grid->mailer, attempt);
  helm_steps_job_changed (grid->steps, attempt->job->id);
  helm_events_job_changed (grid->events, attempt->job->id);
}

static gboolean
has_run (const HelmReport *report)
{
  return report->end <= HELM_END_VANISHED;
}

/* Times come from the master's clock, and only the length of the run from the host's. */
static void
note_result (HelmAttempt *attempt, const HelmReport *report)
{
  HelmAccount *account = attempt->account;

  note_files (attempt, report);
  if (!has_run (report))
    account->started_ms = 0;
  if (report->end == HELM_END_VANISHED && attempt->flags.concluded)
    return;
  account->exit_status = report->end < HELM_END_VANISHED ? report->exit_status : HELM_NO_EXIT_STATUS;
  account->signal = report->end < HELM_END_VANISHED ? report->signal : 0;
  if (account->started_ms && report->started_ms && report->ended_ms >= report->started_ms)
    account->ended_ms = account->started_ms + (report->ended_ms - report->started_ms);
}

static void
judge_exit (HelmGrid *grid, HelmAttempt *attempt, const HelmReport *report)
{
  gboolean batch = !attempt->job->spec->interactive;
  g_autofree char *reason = NULL;

  if (report->signal)
    {
      reason = g_strdup_printf (_ ("Ended by signal %d (%s)."), (int) report->signal,
                                g_strsignal ((int) report->signal));
      conclude (grid, attempt, HELM_JOB_FAILED, HELM_FAILED_AFTER_JOB,
                report->reason ? report->reason : reason);
    }
  else if (batch && report->exit_status == HELM_EXIT_REQUEUE)
    {
      attempt->job->tally->not_before_ms =
          MAX (attempt->job->tally->not_before_ms, helm_now_ms () + REQUEUE_PAUSE_MS);
      conclude (grid, attempt, HELM_JOB_WAITING, HELM_FAILED_RESCHEDULING,
                _ ("Asked to run again, with exit status 99."));
    }
  else if (batch && report->exit_status == EXIT_ERROR)
    conclude (grid, attempt, HELM_JOB_ERROR, HELM_FAILED_APPLICATION_ERROR,
              _ ("Asked to be put in error, with exit status 100."));
  else if (report->exit_status != 0)
    {
      reason = g_strdup_printf (_ ("Ended with exit status %d."), (int) report->exit_status);
      conclude (grid, attempt, HELM_JOB_FAILED, HELM_FAILED_NOT, report->reason ? report->reason : reason);
    }
  else
    conclude (grid, attempt, HELM_JOB_DONE, HELM_FAILED_NOT, NULL);
}

static void
judge_job_fault (HelmGrid *grid, HelmAttempt *attempt, const HelmReport *report)
{
  attempt->account->started_ms = 0;
  conclude (grid, attempt, attempt->job->spec->interactive ? HELM_JOB_FAILED : HELM_JOB_ERROR,
            report->failed ? report->failed : HELM_FAILED_BEFORE_JOB, report->reason);
}

/* Until the attempt is concluded, its account's reason is that of the first loss. */
static void
note_loss (HelmAttempt *attempt, const char *host, const char *why)
{
  if (!attempt->account->reason)
    attempt->account->reason =
        g_strdup_printf (_ ("Lost on %s. %s"), host, why ? why : _ ("Its processes ended without a result."));
}

static void
judge_loss (HelmGrid *grid, HelmAttempt *attempt)
{
  const char *reason = attempt->account->reason;

  if (attempt->flags.lease_s > 0)
    conclude_by_kill (grid, attempt, HELM_JOB_WAITING, HELM_FAILED_RESCHEDULING, reason);
  else
    conclude_by_kill (grid, attempt, HELM_JOB_FAILED, HELM_FAILED_NO_RESULT, reason);
}

/* For a lead that ended by itself. mpirun fails when it loses a host, often before the master has heard of
 * that. So a failure stands only once the other hosts have said that their parts were still there. */
static void
judge_lead (HelmGrid *grid, HelmAttempt *attempt)
{
  const HelmReport *report = attempt->parts[0].usage;
  const HelmHost *lost = helm_hosts_find_lost (grid, attempt);
  gboolean unheard = FALSE;

  for (guint i = 1; i < helm_attempt_count_parts (attempt); i++)
    unheard |= attempt->parts[i].state != HELM_PART_GONE;
  if (lost)
    note_loss (attempt, lost->name, _ ("The job failed while that host was unreachable."));
  if (report->exit_status == 0 || report->exit_status == HELM_EXIT_REQUEUE ||
      report->exit_status == EXIT_ERROR || (!unheard && !attempt->account->reason))
    judge_exit (grid, attempt, report);
  else if (attempt->account->reason && attempt->flags.lease_s > 0)
    judge_loss (grid, attempt);
  else if (attempt->account
               ->reason) /* its own status stands, since it may have had nothing to do with that */
    conclude (grid, attempt, HELM_JOB_FAILED, report->signal ? HELM_FAILED_AFTER_JOB : HELM_FAILED_NOT,
              attempt->account->reason);
}

/* A part that ran has gone. The lead's word counts even after a loss, since it may have succeeded before it.
 */
static void
judge_run (HelmGrid *grid, HelmAttempt *attempt, guint part, const HelmReport *report)
{
  const HelmPart *lead = &attempt->parts[0];
  gboolean expected = report->end != HELM_END_VANISHED &&
                      (part == 0 ? report->end == HELM_END_EXITED : lead->state == HELM_PART_GONE);
  gboolean was_ending = part > 0 && (lead->state == HELM_PART_GONE || attempt->account->reason);

  if (!expected)
    note_loss (attempt, helm_attempt_get_share (attempt, part)->host, report->reason);
  if (lead->state == HELM_PART_UNSENT)
    cancel (grid, attempt);
  else if (part == 0 && !expected)
    judge_loss (grid, attempt);
  else if (lead->state == HELM_PART_GONE)
    judge_lead (grid, attempt);
  if (!attempt->flags.concluded && !was_ending)
    helm_dispatch_kill (grid, attempt);
}

static void
judge (HelmGrid *grid, HelmAttempt *attempt, guint part, const HelmReport *report)
{
  const char *host = helm_attempt_get_share (attempt, part)->host;
  gboolean lead_has_run = part > 0 && (attempt->parts[0].state == HELM_PART_GONE || attempt->account->reason);

  if (attempt->flags.deleting)
    conclude_by_kill (grid, attempt, HELM_JOB_DELETED, HELM_FAILED_AFTER_JOB, attempt->account->reason);
  else if (report->end == HELM_END_LIMIT)
    helm_lifecycle_part_over_limit (grid, attempt, report->reason);
  else if (report->end == HELM_END_KILLED && report->reason && !attempt->account->reason)
    conclude_by_kill (grid, attempt, HELM_JOB_FAILED, HELM_FAILED_AFTER_JOB, report->reason);
  else if (has_run (report) || lead_has_run)
    judge_run (grid, attempt, part, report);
  else if (report->end == HELM_END_JOB_FAULT ||
           (report->end == HELM_END_UNSEEN_PATH && !helm_sights_bar (grid->sights, attempt->job->spec, host)))
    judge_job_fault (grid, attempt, report);
  else
    {
      if (report->end == HELM_END_HOST_FAULT)
        helm_quarantine_start_failed (helm_hosts_find_for_part (grid, attempt, part), report->reason);
      cancel (grid, attempt);
    }
}

void
helm_lifecycle_part_ended (HelmGrid *grid, HelmAttempt *attempt, guint part, const HelmReport *report)
{
  if (attempt->parts[part].state == HELM_PART_GONE)
    return;
  if (report->end != HELM_END_VANISHED)
    helm_attempt_set_usage (attempt, part, report);
  if (part == 0)
    note_result (attempt, report);
  drop_part (grid, attempt, part);
  if (!attempt->flags.concluded)
    judge (grid, attempt, part, report);
  else if (attempt->account->number)
    record (grid, attempt);
}

void
helm_lifecycle_part_unreachable (HelmGrid *grid, HelmAttempt *attempt)
{
  if (attempt->flags.concluded)
    helm_queue_touch_attempt (grid, attempt);
  else if (attempt->flags.deleting)
    helm_lifecycle_delete_attempt (grid, attempt, FALSE, attempt->account->reason);
  else if (attempt->parts[0].state == HELM_PART_UNSENT)
    cancel (grid, attempt);
  else if (attempt->parts[0].state == HELM_PART_GONE)
    judge_lead (grid, attempt);
  helm_queue_review (grid, attempt->job);
}
