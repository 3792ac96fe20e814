#include "config.h"

#include "agents/cgroup.h"
#include "agents/child.h"
#include "agents/files.h"
#include "agents/observer/observer.h"
#include "agents/shepherd/capture.h"
#include "agents/shepherd/setup.h"
#include "agents/shepherd/steps.h"
#include "agents/shepherd/usage.h"
#include "agents/shepherd/watch.h"
#include "agents/staging/phases.h"
#include "agents/tree.h"
#include "common/boot-clock.h"
#include "common/error.h"
#include "common/job-command.h"
#include "common/text.h"

#include <fcntl.h>
#include <glib/gi18n-lib.h>
#include <math.h>
#include <sys/stat.h>
#include <sys/wait.h>

#define LONGEST_SWEEP_MS 500
#define STUCK_MS 3000

static guint
add_timeout (double seconds, GSourceFunc callback, HelmShare *self)
{
  return g_timeout_add ((guint) ceil (CLAMP (seconds * 1000, 0, G_MAXINT)), callback, self);
}

void
helm_share_report (HelmShare *self, const char *kind)
{
  helm_shepherd_send (self->shepherd, kind, helm_report_pack (self->report));
}

static void
write_to_error_file (const HelmShare *self, const char *sentence)
{
  g_autofree char *line =
      g_strconcat ("gridhelm: ", sentence, g_str_has_suffix (sentence, ".") ? "\n" : ".\n", NULL);

  if (self->report->stderr_path)
    helm_write_file (self->report->stderr_path, O_APPEND | O_NONBLOCK, line, strlen (line));
}

static gint64
get_size (const char *path)
{
  struct stat file;

  return path && stat (path, &file) == 0 ? file.st_size : 0;
}

/* Only the output of a job on several hosts is searched for errors. One that was deleted may have hung on the
 * file server. */
static void
mark_end_of_output (const HelmShare *self)
{
  if (self->deleted || !self->launch->allotment || !self->launch->allotment[1])
    return;
  self->report->stdout_to = get_size (self->report->stdout_path);
  self->report->stderr_to = get_size (self->report->stderr_path);
}

static void
finish (HelmShare *self)
{
  HelmReport *report = self->report;
  const char *note = report->reason ? report->reason : self->kill_reason ? self->kill_reason : self->warning;

  if (note && !self->explained && report->end != HELM_END_UNSEEN_PATH && report->end != HELM_END_HOST_FAULT)
    write_to_error_file (self, note);
  self->explained = TRUE;
  if (helm_phases_send_results (self->phases))
    return;
  helm_phases_conclude (self->phases);
  mark_end_of_output (self);
  helm_observer_stop (self);
  helm_steps_abort (self->steps);
  helm_capture_finish (self->capture);
  helm_share_tear_down (self);
  helm_usage_settle (report, &self->reaped);
  g_clear_pointer (&report->stuck, g_free);
  /* The wall clock may have been set meanwhile. */
  report->ended_ms = report->started_ms + helm_boot_clock_ms () - self->started_ms;
  if (self->claimed)
    helm_spool_update (self->shepherd->agent_folder, self->claim, report);
  helm_share_report (self, "ended");
  helm_shepherd_release (self->shepherd);
}

static void
report_survivors (HelmShare *self)
{
  if (helm_boot_clock_ms () < self->report_due_ms)
    return;
  self->report_due_ms = helm_boot_clock_ms () + STUCK_MS;
  g_free (self->report->stuck);
  self->report->stuck = helm_describe_survivors ();
  helm_share_report (self, "usage");
}

static gboolean
on_sweep (gpointer data)
{
  HelmShare *self = data;

  self->sweep_id = 0;
  self->sweep_ms = MIN (self->sweep_ms + self->sweep_ms / 2 + 1, LONGEST_SWEEP_MS);
  helm_share_reap (self);
  return G_SOURCE_REMOVE;
}

static void
decide (HelmShare *self, HelmEnd end, const char *reason)
{
  if (self->ending)
    return;
  self->ending = TRUE;
  self->report_due_ms = helm_boot_clock_ms () + STUCK_MS;
  self->report->end = end;
  self->report->reason = g_strdup (reason);
  g_clear_handle_id (&self->tick_id, g_source_remove);
  g_clear_handle_id (&self->suspend_id, g_source_remove);
  g_clear_handle_id (&self->grace_id, g_source_remove);
}

void
helm_share_stop (HelmShare *self, HelmEnd end, const char *reason)
{
  decide (self, end, reason);
  g_clear_handle_id (&self->sweep_id, g_source_remove);
  self->sweep_id = g_timeout_add (0, on_sweep, self);
}

static void
end_main (HelmShare *self, int wait_status)
{
  HelmReport *report = self->report;

  self->main_pid = 0;
  if (self->start)
    helm_start_finish (self->start);
  if (!self->running)
    return;
  report->exit_status = helm_shell_status (wait_status);
  report->signal = WIFSIGNALED (wait_status) ? WTERMSIG (wait_status) : 0;
  if (self->deleted)
    decide (self, HELM_END_KILLED, NULL);
  else if (self->warning && report->exit_status == 128 + self->warning_signal)
    decide (self, HELM_END_LIMIT, self->warning);
  else
    decide (self, HELM_END_EXITED, NULL);
}

void
helm_share_reap (HelmShare *self)
{
  struct rusage usage;
  int status;
  pid_t pid;

  while ((pid = wait4 (-1, &status, WNOHANG | __WALL, &usage)) > 0)
    {
      if (helm_phases_reaped (self->phases, pid, status))
        continue;
      helm_usage_add (&self->reaped, &usage);
      if (pid == self->main_pid)
        end_main (self, status);
      else
        helm_steps_reaped (self->steps, pid, status);
    }
  if (!self->ending || helm_phases_is_sending (self->phases))
    return;
  if (pid == 0)
    {
      helm_cgroup_kill (self->claim->cgroup);
      helm_tree_kill ();
      report_survivors (self);
      if (!self->sweep_id)
        self->sweep_id = g_timeout_add (self->sweep_ms, on_sweep, self);
    }
  else if (!helm_steps_deliver_main (self->steps))
    finish (self);
}

static gboolean
on_grace_over (gpointer data)
{
  HelmShare *self = data;

  self->grace_id = 0;
  if (!self->deleted)
    helm_share_stop (self, HELM_END_LIMIT, self->warning);
  else
    helm_share_kill (self, 0, NULL);
  return G_SOURCE_REMOVE;
}

/* As in Grid Engine, only the script's process group is warned. mpirun passes the signal on to its ranks. */
void
helm_share_warn (const HelmShare *self, int number)
{
  if (self->main_pid > 0)
    helm_tree_signal_group (self->main_pid, number);
}

void
helm_share_end_after (HelmShare *self, double grace_s)
{
  if (!self->grace_id)
    self->grace_id = add_timeout (grace_s, on_grace_over, self);
}

void
helm_share_kill (HelmShare *self, double grace_s, const char *reason)
{
  /* Without its lease a job may be running elsewhere, so it gets no last words. */
  gboolean graceful = grace_s > 0 && self->running && !self->ending && !helm_lease_has_expired (self->lease);

  if (!self->kill_reason)
    self->kill_reason = g_strdup (reason);
  if (graceful && self->deleted)
    return;
  if (graceful)
    helm_share_suspend (self, FALSE);
  self->deleted = TRUE;
  if (graceful)
    {
      helm_share_warn (self, SIGUSR2);
      helm_share_end_after (self, grace_s);
    }
  else if (!self->begun)
    helm_share_stop (self, HELM_END_CANCELLED, NULL);
  else
    helm_share_stop (self, self->launch->lead ? HELM_END_KILLED : HELM_END_EXITED, NULL);
}

gboolean
helm_share_is_halted (const HelmShare *self)
{
  return self->paused_since_ms || (self->suspended && !self->suspend_id);
}

static gboolean
on_suspend (gpointer data)
{
  HelmShare *self = data;

  self->suspend_id = 0;
  helm_tree_stop ();
  return G_SOURCE_REMOVE;
}

static void
continue_if_free (const HelmShare *self)
{
  if (!helm_share_is_halted (self) && !helm_lease_has_expired (self->lease))
    helm_tree_signal (SIGCONT);
}

void
helm_share_suspend (HelmShare *self, gboolean suspended)
{
  if (self->ending || self->deleted || self->suspended == suspended)
    return;
  self->suspended = suspended;
  g_clear_handle_id (&self->suspend_id, g_source_remove);
  /* Its stager goes on, since other jobs may wait for the same content. */
  if (self->phases && !self->begun)
    helm_share_begin (self);
  else if (!suspended)
    continue_if_free (self);
  else if (self->spec->notify)
    {
      helm_share_warn (self, SIGUSR1);
      self->suspend_id = add_timeout (self->launch->notify_s, on_suspend, self);
    }
  else
    helm_tree_stop ();
}

static void
begin_pause (gpointer data)
{
  HelmShare *self = data;

  if (!self->paused_since_ms)
    self->paused_since_ms = helm_boot_clock_ms ();
  helm_tree_stop ();
}

static void
end_pause (HelmShare *self)
{
  if (self->yielded || helm_lease_has_expired (self->lease))
    return;
  if (self->paused_since_ms)
    self->paused_ms += helm_boot_clock_ms () - self->paused_since_ms;
  self->paused_since_ms = 0;
  continue_if_free (self);
}

void
helm_share_yield (HelmShare *self, gboolean yielded)
{
  if (self->ending || self->yielded == yielded)
    return;
  self->yielded = yielded;
  if (yielded)
    begin_pause (self);
  else
    end_pause (self);
}

static void
announce (HelmShare *self)
{
  if (!self->running)
    helm_share_report (self, "started");
  self->running = TRUE;
}

static void
on_main_started (const HelmReport *outcome, gpointer data)
{
  HelmShare *self = data;

  self->start = NULL;
  self->report->stdout_path = g_strdup (outcome->stdout_path);
  self->report->stderr_path = g_strdup (outcome->stderr_path);
  self->report->stdout_from = outcome->stdout_from;
  self->report->stderr_from = outcome->stderr_from;
  if (!outcome->reason)
    announce (self);
  else if (!self->ending)
    {
      self->report->failed = outcome->failed;
      helm_share_stop (self, outcome->end, outcome->reason);
    }
  else if (self->report->end == HELM_END_KILLED)
    self->report->end = HELM_END_CANCELLED;
}

void
helm_share_start_main (HelmShare *self, HelmPlan *plan)
{
  const char *shell = helm_pairs_get (self->shepherd->site->env, "SHELL");

  if (self->spec->interactive && !self->spec->command)
    {
      plan->program = g_strdup (self->spec->interpreter ? self->spec->interpreter
                                : shell                 ? shell
                                                        : "/bin/sh");
      plan->argv = g_new0 (char *, 2);
      plan->argv[0] = g_strconcat ("-", basename (plan->program), NULL);
    }
  else
    plan->argv = helm_command_for_job (self->spec, self->script);
  /* With BASH_ENV, even a shell that only executes a program has work to do. */
  if (!helm_environment_get (plan->env, "BASH_ENV"))
    plan->shortcut = helm_command_without_shell (self->spec);
  plan->paths = g_strdupv (self->launch->paths);
  self->start = helm_start_process (plan, &self->main_pid, on_main_started, self);
}

/* A share without a process of its own yet still has to refuse a host that cannot see the job's files. */
static gboolean
check_paths (HelmShare *self)
{
  for (const char *const *path = helm_strv (self->launch->paths); *path; path++)
    if (access (*path, F_OK) < 0)
      {
        g_autofree char *reason = g_strdup_printf (_ ("Cannot see %s: %s"), *path, g_strerror (errno));

        self->report->failed = HELM_FAILED_CHANGING_FOLDER;
        helm_share_stop (self, HELM_END_UNSEEN_PATH, reason);
        return FALSE;
      }
  return TRUE;
}

void
helm_share_begin (HelmShare *self)
{
  g_auto (HelmPlan) plan = { 0 };
  gboolean has_main = self->launch->lead && !self->spec->interactive;

  if (!helm_phases_bring_inputs (self->phases))
    return;
  if (has_main)
    {
      helm_share_plan (self, &plan, NULL, NULL);
      helm_share_plan_files (self, &plan);
      helm_capture_plan (self->capture, &plan);
      helm_phases_prepare_files (self->phases, &plan);
    }
  /* Last of all, since planning may have waited for a file server. */
  if (helm_lease_has_expired (self->lease))
    return;
  self->begun = TRUE;
  self->started_ms = helm_boot_clock_ms ();
  self->report->started_ms = g_get_real_time () / 1000;
  self->paused_ms = self->paused_since_ms = 0;
  helm_watch_start (self);
  if (has_main)
    helm_share_start_main (self, &plan);
  else if (check_paths (self))
    announce (self);
  if (self->yielded)
    begin_pause (self);
}

void
helm_share_renew (HelmShare *self, gint64 clock_ms)
{
  gboolean had_expired = helm_lease_has_expired (self->lease);

  if (!self->lease || self->ending)
    return;
  helm_lease_renew (self->lease, clock_ms);
  if (!had_expired || helm_lease_has_expired (self->lease))
    return;
  end_pause (self);
  if (!self->begun)
    helm_share_begin (self);
}

static gboolean
take_lease (HelmShare *self, GError **error)
{
  if (self->launch->lease_s <= 0)
    return TRUE;
  self->lease = helm_lease_new (self->launch->lease_s, self->launch->lease_from_ms, begin_pause, self);
  return self->lease || helm_fail_errno (error, _ ("Cannot make a timer for the job’s lease"));
}

static HelmShare *
share_new (HelmShepherd *shepherd, GVariant *body, GError **error)
{
  HelmShare *self = g_new0 (HelmShare, 1);

  self->shepherd = shepherd;
  /* The agent has already read the launch. */
  self->launch = helm_dict_dup_record (body, "launch", helm_launch_type (), NULL);
  self->spec = helm_dict_dup_record (body, "spec", helm_job_spec_type (), error);
  if (!self->spec)
    self->spec = helm_job_spec_new ();
  self->claim = helm_claim_new ();
  self->claim->shepherd = g_strdup (shepherd->name);
  self->claim->boot = g_strdup (shepherd->site->boot);
  self->claim->cpus = g_strdup (helm_dict_get_text (body, "cpus"));
  self->report = helm_report_new ();
  self->report->key = g_strdup (self->launch->key);
  self->report->started_ms = g_get_real_time () / 1000;
  self->started_ms = helm_boot_clock_ms ();
  self->progress = helm_progress_new ();
  helm_limits_init (&self->limits, self->launch->limits, shepherd->site->open_files);
  /* Run time is the lead's to judge. */
  if (!self->launch->lead)
    self->limits.hard[HELM_MEASURE_RUN_TIME].value = self->limits.soft[HELM_MEASURE_RUN_TIME].value = 0;
  self->steps = helm_steps_new (self);
  return self;
}

void
helm_share_start (HelmShepherd *shepherd, GVariant *body)
{
  g_autoptr (GError) error = NULL;
  HelmShare *self = shepherd->share = share_new (shepherd, body, &error);

  if (error || !take_lease (self, &error) || !helm_share_set_up (self, &error) ||
      !helm_capture_open (self, &error))
    {
      self->report->failed = HELM_FAILED_BEFORE_JOB;
      helm_share_stop (self, HELM_END_HOST_FAULT, error->message);
    }
  else if (helm_shepherd_has_new_agent ())
    {
      /* That agent may have read the spool before the claim, and the master would then send the start again.
       */
      helm_share_tear_down (self);
      helm_spool_remove (shepherd->agent_folder, self->launch->key);
      helm_shepherd_release (shepherd);
    }
  else
    helm_share_begin (self);
}

void
helm_share_free (HelmShare *self)
{
  g_clear_handle_id (&self->sweep_id, g_source_remove);
  g_clear_pointer (&self->lease, helm_lease_free);
  g_clear_pointer (&self->phases, helm_phases_free);
  helm_observer_stop (self);
  helm_progress_free (self->progress);
  helm_steps_free (self->steps);
  helm_capture_free (self->capture);
  helm_launch_free (self->launch);
  helm_job_spec_free (self->spec);
  helm_claim_free (self->claim);
  helm_report_free (self->report);
  g_free (self->script);
  g_free (self->pe_hostfile);
  g_free (self->mpi_hostfile);
  g_strfreev (self->mpi_settings);
  g_free (self->kill_reason);
  g_free (self->warning);
  g_free (self);
}
