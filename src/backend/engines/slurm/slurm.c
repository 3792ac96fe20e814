/* Slurm: what the user may do there, and the commands that act on jobs and nodes. */
#include "config.h"

#include "backend/engines/slurm/slurm.h"
#include "common/text.h"

#include <glib/gi18n-lib.h>

/* The profile may set variables that narrow what these commands see. Slurm's own SIGKILL comes only after
 * KillWait, and also with --full; with --batch it comes at once. */
static const char preamble[] =
    "for name in $(env | sed -n 's/^\\(S\\(QUEUE\\|INFO\\|CANCEL\\|ACCT\\)_[A-Z_]*\\)=.*/\\1/p'); do\n"
    "  unset \"$name\"\n"
    "done\n"
    "helm_kill() { scancel --state=RUNNING --batch --signal=KILL \"$@\" 2>/dev/null; scancel \"$@\"; }\n"
    "helm_control() { verb=$1; shift; scontrol \"$verb\" \"$(IFS=,; echo \"$*\")\"; }";

static const char *const probe[] = {
  "scontrol show config",
  "sacctmgr --noheader --parsable2 show user \"$(id -un)\" format=adminlevel",
  NULL,
};

static gboolean
read_probe (const HelmOutput *outputs, HelmClusterFacts *facts, GError **error)
{
  const char *config = outputs[0].text;
  g_autofree char *owner = helm_dup_match ("^SlurmUser += ([^(]*)", config);
  g_autofree char *storage = helm_dup_match ("^AccountingStorageType += (.*slurmdbd)", config);
  g_autofree char *age_s = helm_dup_match ("^MinJobAge += (\\d+)", config);
  g_autofree char *version = helm_dup_match ("^SLURM_VERSION += (\\S+)", config);

  if (outputs[0].status != 0)
    return helm_fail_with_output (&outputs[0], error);
  facts->version = g_strjoin (" ", "Slurm", version, NULL);
  facts->switches_hosts = g_str_equal (facts->user, "root") || g_strcmp0 (facts->user, owner) == 0 ||
                          g_str_has_prefix (outputs[1].text, "Admin");
  facts->handles_jobs = facts->switches_hosts || g_str_has_prefix (outputs[1].text, "Operator");
  facts->has_records = storage != NULL;
  facts->records_lag_ms = storage ? 30000 : 0;
  /* With 0, they stay for good. */
  facts->lists_ended_ms = helm_read_int (age_s) > 0 ? helm_read_int (age_s) * 1000 : G_MAXINT32;
  facts->gives_reasons = TRUE;
  facts->pes = g_strsplit ("mpi smp", " ", -1);
  return TRUE;
}

static void
add_refusals (const HelmClusterFacts *facts, GVariantBuilder *refusals)
{
  const char *no_suspending = _ ("Slurm cannot suspend a partition.");
  const char *only_operators = _ ("Only Slurm’s operators may suspend and resume jobs.");

  g_variant_builder_add (refusals, "{ss}", "queue-control/suspend", no_suspending);
  g_variant_builder_add (refusals, "{ss}", "queue-control/resume", no_suspending);
  if (facts->handles_jobs)
    return;
  g_variant_builder_add (refusals, "{ss}", "job-control/suspend", only_operators);
  g_variant_builder_add (refusals, "{ss}", "job-control/resume", only_operators);
}

static const char *
get_verb (const char *action, gint64 holds, gboolean force)
{
  static const char *const verbs[][2] = {
    { "delete", "scancel" },
    { "hold", "helm_control uhold" },
    { "release", "helm_control release" },
    { "clear-error", "helm_control release" },
    { "suspend", "helm_control suspend" },
    { "resume", "helm_control resume" },
    { "requeue", "helm_control requeue" },
  };

  if (force && g_str_equal (action, "delete"))
    return "helm_kill";
  if (holds != HELM_HOLD_USER && g_str_equal (action, "hold"))
    return "helm_control hold";
  for (gsize i = 0; i < G_N_ELEMENTS (verbs); i++)
    if (g_str_equal (action, verbs[i][0]))
      return verbs[i][1];
  return NULL;
}

static char *
dup_switch (const char *action, const char *queue, const char *host, const char *note)
{
  gboolean enable = g_str_equal (action, "enable");
  GString *command;

  if ((queue && host) || (!enable && !g_str_equal (action, "disable")))
    return NULL;
  command = g_string_new ("scontrol update");
  helm_append_word (command, host ? "NodeName=" : "PartitionName=", host ? host : queue);
  if (queue)
    g_string_append (command, enable ? " State=UP" : " State=DOWN");
  else if (enable)
    g_string_append (command, " State=RESUME");
  else
    {
      /* scontrol strips a pair of quotes from the ends, and insists on a reason. */
      g_autofree char *reason = g_strconcat ("\"", helm_is_empty (note) ? "disabled" : note, "\"", NULL);

      helm_append_word (command, "State=DRAIN Reason=", reason);
    }
  return g_string_free (command, FALSE);
}

const HelmDialect *
helm_slurm_dialect (void)
{
  static const HelmDialect dialect = {
    .name = "slurm",
    .preamble = preamble,
    .probe = probe,
    .read_probe = read_probe,
    .add_refusals = add_refusals,
    .ask = helm_slurm_ask,
    .read = helm_slurm_read,
    .submitted_fields =
        "stdin_path stdout_path stderr_path join queues resources pe slots_min slots_max "
        "slot_list priority holds start_after_ms task_first task_last task_step task_limit after "
        "after_success rerun project account mail_when mail_to",
    .altered_fields = "name priority queues resources start_after_ms task_limit after after_success rerun "
                      "account",
    .dup_tasks = helm_slurm_dup_tasks,
    .write_prologue = helm_slurm_write_prologue,
    .write_submit = helm_slurm_write_submit,
    .write_alter = helm_slurm_write_alter,
    .get_verb = get_verb,
    .task_format = { "_[", "]" },
    .dup_switch = dup_switch,
    .harmless = "already (completing or completed|finished)|Invalid job id|: No error$",
    .unanswered = "Socket timed out|Zero Bytes were transmitted|Unexpected m(essage|issing socket)|"
                  "(receive|shutdown) failure|Connection reset|Insane message",
  };

  return &dialect;
}
