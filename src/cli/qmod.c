#include "config.h"

#include "cli/commands.h"
#include "cli/control.h"
#include "cli/flags.h"
#include "cli/output.h"
#include "cli/queues.h"

typedef struct
{
  const char *stem;         /* the option, without the "j" or "q" that limits it to jobs or queues */
  const char *job_action;   /* NULL if it is for queues alone */
  const char *queue_action; /* NULL if the master has no such request */
  const char *done;         /* for a job */
  const char *state;
} Verb;

static const Verb verbs[] = {
  { "-c", "clear-error", NULL, "cleared error state of", "no error" },
  { "-d", NULL, "disable", NULL, "disabled" },
  { "-e", NULL, "enable", NULL, "enabled" },
  { "-r", "requeue", NULL, "pushed rescheduling of", "rescheduled" },
  { "-s", "suspend", "suspend", "suspended", "suspended" },
  { "-us", "resume", "resume", "unsuspended", "unsuspended" },
};

static gboolean
is_clearing (const Verb *verb)
{
  return g_str_equal (verb->stem, "-c");
}

/* Each of these returns whether the target exists. */

static gboolean
change_jobs (const Verb *verb, char *target, gboolean force)
{
  char *targets[] = { target, NULL };
  g_autoptr (HelmTable) changes = helm_control_jobs (verb->job_action, targets, NULL, 0, force);

  for (gsize i = 0; i < changes->n_rows; i++)
    {
      const HelmChange *change = helm_table_row (changes, HelmChange, i);
      g_autofree char *what = helm_describe_change (change);
      gboolean changed =
          change->effect == HELM_EFFECT_CHANGED || change->effect == HELM_EFFECT_CHANGED_RUNNING;

      if (change->effect == HELM_EFFECT_NOT_FOUND)
        return FALSE;
      if (is_clearing (verb) && changed)
        helm_print_line ("%s %s %s", helm_cli_user_at_host (), verb->done, what);
      else if (is_clearing (verb))
        printf ("J%s is not in error state\n", what + 1);
      else if (changed)
        helm_print_line ("%s - %s %s", helm_cli_user (), verb->done, what);
      else if (change->effect == HELM_EFFECT_ALREADY)
        helm_print_line ("%s - %s is already %s", helm_cli_user (), what, verb->state);
      else
        printf ("Modify operation can not be applied on %s in its present state\n", what);
    }
  return changes->n_rows > 0;
}

static void
report_unchanged (const Verb *verb, const char *instance)
{
  helm_print_line ("Queue instance \"%s\" is already in the specified state: %s", instance, verb->state);
}

static gboolean
change_queues (const Verb *verb, const char *target)
{
  g_autoptr (GVariant) reply =
      helm_cli_call ("queue-control", helm_dict_new ("action", helm_variant_new_text (verb->queue_action),
                                                     "targets", helm_pack_list (target), NULL));
  g_autoptr (HelmTable) changes = helm_cli_table (reply, "changes", helm_change_type ());

  for (gsize i = 0; i < changes->n_rows; i++)
    {
      const HelmChange *change = helm_table_row (changes, HelmChange, i);

      if (change->effect == HELM_EFFECT_NOT_FOUND)
        return FALSE;
      if (change->effect == HELM_EFFECT_ALREADY)
        report_unchanged (verb, change->target);
      else
        helm_print_line ("%s changed state of \"%s\" (%s)", helm_cli_user_at_host (), change->target,
                         verb->state);
    }
  return changes->n_rows > 0;
}

/* Queues have no error state to clear, and rescheduling one means rescheduling what runs in it. */
static gboolean
visit_queues (const Verb *verb, const char *target, gboolean force)
{
  const HelmQueueFilter filter = { .queues = target };
  g_autoptr (GError) error = NULL;
  g_autoptr (HelmQueues) queues = helm_queues_try_new (&filter, &error);
  g_autoptr (GVariant) reply = NULL;
  g_autoptr (HelmTable) jobs = NULL;

  /* As a filter, "NONE" would be the empty list, which lets every queue through. */
  if (!queues || queues->instances->len == 0 || g_ascii_strcasecmp (target, "NONE") == 0)
    return FALSE;
  if (is_clearing (verb))
    {
      for (guint i = 0; i < queues->instances->len; i++)
        report_unchanged (verb, helm_queues_get (queues, i)->name);
      return TRUE;
    }
  reply = helm_cli_call ("job-list", helm_dict_new ("by_task", g_variant_new_boolean (TRUE), NULL));
  jobs = helm_cli_table (reply, "jobs", helm_job_row_type ());
  for (gsize i = 0; i < jobs->n_rows; i++)
    {
      const HelmJobRow *row = helm_table_row (jobs, HelmJobRow, i);
      g_autofree char *task =
          g_strdup_printf ("%" G_GINT64_FORMAT "%s%s", row->id, *row->tasks ? "." : "", row->tasks);

      if (helm_queues_place_job (queues, row))
        change_jobs (verb, task, force);
    }
  return TRUE;
}

static gboolean
modify (const char *option, char *target, gboolean force)
{
  gboolean only_jobs = g_str_has_suffix (option, "j");
  gboolean only_queues = g_str_has_suffix (option, "q");
  const Verb *verb = verbs;

  while (!g_str_has_prefix (option, verb->stem))
    verb++;
  if (!only_jobs && !(verb->job_action && g_ascii_isdigit (*target) && !only_queues) &&
      (verb->queue_action ? change_queues (verb, target) : visit_queues (verb, target, force)))
    return TRUE;
  only_queues = only_queues || !verb->job_action;
  if (!only_queues && change_jobs (verb, target, force))
    return TRUE;
  helm_print_line ("invalid queue%s \"%s\"", only_queues ? "" : " or job", target);
  return FALSE;
}

int
helm_qmod_main (int argc, char **argv)
{
  const char *force = NULL;
  const HelmFlag flags[] = {
    { "-c", "JOB|QUEUE,...", NULL, "as -cj or -cq", "--clear" },
    { "-cj", "JOB,...", NULL, "clear the error state of jobs", "--clearjob" },
    { "-cq", "QUEUE,...", NULL, "does nothing: queues have no error state", "--clearqueue" },
    { "-d", "QUEUE,...", NULL, "disable queues; running jobs finish", "--disable" },
    { "-e", "QUEUE,...", NULL, "enable queues", "--enable" },
    { "-f", NULL, &force, "reschedule without waiting for a lost host to end the job", "--force" },
    { "-r", "JOB|QUEUE,...", NULL, "as -rj or -rq", "--reschedule" },
    { "-rj", "JOB,...", NULL, "end running jobs and queue them again", "--reschedulejob" },
    { "-rq", "QUEUE,...", NULL, "the same for all jobs running in queues", "--reschedulequeue" },
    { "-s", "JOB|QUEUE,...", NULL, "as -sj or -sq", "--suspend" },
    { "-sj", "JOB,...", NULL, "suspend jobs", "--suspendjob" },
    { "-sq", "QUEUE,...", NULL, "suspend queues and their jobs", "--suspendqueue" },
    { "-us", "JOB|QUEUE,...", NULL, "as -usj or -usq", "--unsuspend" },
    { "-usj", "JOB,...", NULL, "resume jobs", "--unsuspendjob" },
    { "-usq", "QUEUE,...", NULL, "resume queues and their jobs", "--unsuspendqueue" },
    { 0 },
  };
  g_auto (GStrv) operands = helm_parse_flags (argv + 1, flags, "[JOB|QUEUE...]");
  const char *option = operands[0];
  int status = EXIT_SUCCESS;

  if (!option || option[0] != '-')
    helm_cli_die ("no action was named; -help lists them");
  for (char **word = operands; *word; word++)
    {
      const char *list[] = { *word, NULL };
      g_auto (GStrv) targets = **word == '-' ? NULL : helm_split_targets (list);

      if (!targets)
        option = *word;
      for (char **target = targets; target && *target; target++)
        if (!modify (option, *target, force != NULL))
          status = EXIT_FAILURE;
    }
  return status;
}
