#include "config.h"

#include "agents/child.h"
#include "agents/files.h"
#include "agents/shepherd/command.h"
#include "agents/shepherd/setup.h"
#include "agents/shepherd/steps.h"
#include "agents/shepherd/usage.h"
#include "agents/tree.h"
#include "common/text.h"

#include <fcntl.h>
#include <glib/gi18n-lib.h>
#include <math.h>
#include <sys/wait.h>

#define FIRST_USAGE_S 1.0
#define USAGE_INTERVAL_S 3.0
#define LIMIT_INTERVAL_S 0.2
#define LONGEST_SWEEP_MS 500

static double
seconds_since (gint64 time_us)
{
  return (double) (g_get_monotonic_time () - time_us) / G_USEC_PER_SEC;
}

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

void
helm_share_report_usage (HelmShare *self)
{
  helm_usage_measure (self->report, &self->reaped, -1);
  self->reported_us = g_get_monotonic_time ();
  helm_share_report (self, "usage");
}

static void
write_to_error_file (const HelmShare *self, const char *sentence)
{
  g_autofree char *line = g_strdup_printf ("gridhelm: %s.\n", sentence);

  if (self->report->stderr_path)
    helm_write_file (self->report->stderr_path, O_APPEND | O_NONBLOCK, line, strlen (line));
}

static void
finish (HelmShare *self)
{
  HelmReport *report = self->report;
  const char *note = report->reason ? report->reason : self->warning;

  if (note && report->end != HELM_END_UNSEEN_PATH && report->end != HELM_END_HOST_FAULT)
    write_to_error_file (self, note);
  helm_steps_abort (self->steps);
  helm_share_tear_down (self);
  helm_usage_settle (report, &self->reaped);
  report->ended_ms = g_get_real_time () / 1000;
  helm_spool_update (self->shepherd->agent_folder, self->claim, report);
  helm_share_report (self, "ended");
  helm_shepherd_release (self->shepherd);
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
      helm_usage_add (&self->reaped, &usage);
      if (pid == self->main_pid)
        end_main (self, status);
      else
        helm_steps_reaped (self->steps, pid, status);
    }
  if (!self->ending)
    return;
  if (pid == 0)
    {
      helm_tree_signal (SIGKILL);
      if (!self->sweep_id)
        self->sweep_id = g_timeout_add (self->sweep_ms, on_sweep, self);
    }
  else if (!helm_steps_deliver_main (self->steps))
    finish (self);
}

/* Warnings go to the script's process group, as in Grid Engine. mpirun passes them on to its ranks. */
static void
warn (HelmShare *self, int number)
{
  if (self->main_pid > 0)
    helm_tree_signal_group (self->main_pid, number);
}

static gboolean
on_grace_over (gpointer data)
{
  HelmShare *self = data;

  self->grace_id = 0;
  if (!self->deleted)
    helm_share_stop (self, HELM_END_LIMIT, self->warning);
  else
    helm_share_kill (self, 0);
  return G_SOURCE_REMOVE;
}

void
helm_share_kill (HelmShare *self, double grace_s)
{
  if (grace_s > 0 && self->running && !self->ending)
    {
      if (self->deleted)
        return;
      self->deleted = TRUE;
      helm_share_suspend (self, FALSE);
      warn (self, SIGUSR2);
      g_clear_handle_id (&self->grace_id, g_source_remove);
      self->grace_id = add_timeout (grace_s, on_grace_over, self);
      return;
    }
  self->deleted = TRUE;
  helm_share_stop (self, self->launch->lead ? HELM_END_KILLED : HELM_END_EXITED, NULL);
}

static gboolean
on_suspend (gpointer data)
{
  HelmShare *self = data;

  self->suspend_id = 0;
  helm_tree_signal (SIGSTOP);
  return G_SOURCE_REMOVE;
}

void
helm_share_suspend (HelmShare *self, gboolean suspended)
{
  if (self->ending || self->suspended == suspended || (suspended && self->deleted))
    return;
  self->suspended = suspended;
  g_clear_handle_id (&self->suspend_id, g_source_remove);
  if (!suspended)
    helm_tree_signal (SIGCONT);
  else if (self->spec->notify)
    {
      warn (self, SIGUSR1);
      self->suspend_id = add_timeout (self->launch->notify_s, on_suspend, self);
    }
  else
    on_suspend (self);
}

static void
pass_soft_limit (HelmShare *self, HelmMeasure measure, double peak)
{
  g_free (self->warning);
  self->warning = helm_limit_describe (&self->limits.soft[measure], measure, peak);
  self->limits.soft[measure].value = 0;
  if (measure != HELM_MEASURE_RUN_TIME)
    {
      self->warning_signal = SIGXCPU;
      helm_tree_signal (SIGXCPU);
      return;
    }
  self->warning_signal = SIGUSR1;
  warn (self, SIGUSR1);
  if (!self->grace_id)
    self->grace_id = add_timeout (self->launch->notify_s, on_grace_over, self);
}

static void
enforce (HelmShare *self, HelmMeasure measure, double used)
{
  const HelmLimit *hard = &self->limits.hard[measure];
  const HelmLimit *soft = &self->limits.soft[measure];
  double peak = measure == HELM_MEASURE_MEMORY ? (double) self->report->peak_bytes : used;

  if (self->ending)
    return;
  if (hard->value > 0 && used > hard->value)
    {
      g_autofree char *reason = helm_limit_describe (hard, measure, peak);

      helm_share_stop (self, HELM_END_LIMIT, reason);
    }
  else if (soft->value > 0 && used > soft->value)
    pass_soft_limit (self, measure, peak);
}

static gboolean on_tick (gpointer data);

static void
schedule_tick (HelmShare *self)
{
  double wait_s =
      fmin (USAGE_INTERVAL_S - seconds_since (self->reported_us),
            helm_limits_get_lowest (&self->limits, HELM_MEASURE_RUN_TIME) - seconds_since (self->started_us));

  if (isfinite (helm_limits_get_lowest (&self->limits, HELM_MEASURE_CPU_TIME)) ||
      isfinite (helm_limits_get_lowest (&self->limits, HELM_MEASURE_MEMORY)))
    wait_s = fmin (wait_s, LIMIT_INTERVAL_S);
  self->tick_id = add_timeout (wait_s, on_tick, self);
}

static gboolean
on_tick (gpointer data)
{
  HelmShare *self = data;

  self->tick_id = 0;
  /* Catches what was forked, or continued by someone else, since the last time. */
  if (self->suspended && !self->suspend_id)
    helm_tree_signal (SIGSTOP);
  if (self->running && seconds_since (self->reported_us) >= USAGE_INTERVAL_S)
    helm_share_report_usage (self);
  else
    helm_usage_measure (self->report, &self->reaped,
                        helm_limits_get_lowest (&self->limits, HELM_MEASURE_MEMORY));
  if (!self->running)
    self->reported_us = g_get_monotonic_time ();

  enforce (self, HELM_MEASURE_RUN_TIME, seconds_since (self->started_us));
  enforce (self, HELM_MEASURE_CPU_TIME, self->report->user_s + self->report->system_s);
  enforce (self, HELM_MEASURE_MEMORY, (double) self->report->memory_bytes);
  if (!self->ending)
    schedule_tick (self);
  return G_SOURCE_REMOVE;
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
  self->started_us = g_get_monotonic_time ();
  self->reported_us = self->started_us - (gint64) ((USAGE_INTERVAL_S - FIRST_USAGE_S) * G_USEC_PER_SEC);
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
  g_auto (HelmPlan) plan = { 0 };
  HelmShare *self = shepherd->share = share_new (shepherd, body, &error);

  if (error || !helm_share_set_up (self, &error))
    {
      self->report->failed = HELM_FAILED_BEFORE_JOB;
      helm_share_stop (self, HELM_END_HOST_FAULT, error->message);
      return;
    }
  schedule_tick (self);
  if (self->launch->lead && !self->spec->interactive)
    {
      helm_share_plan (self, &plan, NULL, NULL);
      helm_share_plan_files (self, &plan);
      helm_share_start_main (self, &plan);
    }
  else if (check_paths (self))
    announce (self);
}

void
helm_share_free (HelmShare *self)
{
  g_clear_handle_id (&self->sweep_id, g_source_remove);
  helm_steps_free (self->steps);
  helm_launch_free (self->launch);
  helm_job_spec_free (self->spec);
  helm_claim_free (self->claim);
  helm_report_free (self->report);
  g_free (self->script);
  g_free (self->pe_hostfile);
  g_free (self->mpi_hostfile);
  g_free (self->warning);
  g_free (self);
}
