/* Grid Engine and Open Cluster Scheduler: what the user may do there, and the commands that act on jobs and
 * queues. */
#include "config.h"

#include "backend/engines/gridengine/gridengine.h"
#include "common/error.h"
#include "common/quantity.h"
#include "common/text.h"

#include <glib/gi18n-lib.h>

#define USUAL_FLUSH_S 15
#define RECORD_SLACK_MS 5000

/* The profile may put Gridhelm's own q commands first, or set no SGE_ROOT where a package's wrappers do. */
static const char preamble[] =
    "[ -e \"${SGE_ROOT-}/${SGE_CELL:-default}/common/act_qmaster\" ] || unset SGE_ROOT SGE_CELL\n"
    "qping=$(command -v qping) && PATH=${qping%/*}:$PATH\n"
    "helm_accounting=${SGE_ROOT:-/var/lib/gridengine}/${SGE_CELL:-default}/common/accounting\n"
    "unset qping SGE_LONG_QNAMES";

/* On the master's own host, a file that is not there yet comes with the first job's end. */
static const char has_records[] =
    "[ -r \"$helm_accounting\" ] || [ -r \"$helm_accounting.jsonl\" ] ||"
    " { [ ! -e \"$helm_accounting\" ] && [ -r \"${helm_accounting%/*}/bootstrap\" ] &&"
    " [ \"$(cut -d. -f1 \"${helm_accounting%/*}/act_qmaster\")\" = \"$(uname -n | cut -d. -f1)\" ]; }";

/* No option of qstat undoes these, and the jobs that they hide would seem to have ended. */
static const char narrowing[] = "grep -slE '^([^#]*[[:blank:]])?-(q|l|pe|U|qs)[[:blank:]]' "
                                "\"${helm_accounting%/*}/sge_qstat\" \"$HOME/.sge_qstat\"";

static const char *const probe[] = {
  "command -v qping >/dev/null || { echo 'qping: not found' >&2; exit 127; }; SGE_SINGLE_LINE=1 qconf -sconf",
  "qstat -help | sed 1q",
  "qconf -sm; qconf -so",
  "qconf -spl",
  "qconf -ssconf",
  has_records,
  narrowing,
  NULL,
};

static gint64
read_flush_ms (const char *config)
{
  g_autofree char *own = helm_dup_match ("\\baccounting_flush_time=([\\d:]+)", config);
  g_autofree char *general = helm_dup_match ("\\bflush_time=([\\d:]+)", config);
  double seconds = USUAL_FLUSH_S;

  if (own || general)
    helm_parse_time (own ? own : general, &seconds);
  return (gint64) seconds * 1000;
}

static gboolean
read_probe (const HelmOutput *outputs, HelmClusterFacts *facts, GError **error)
{
  g_auto (GStrv) staff = helm_split_list (outputs[2].text);
  g_autofree char *version = g_strstrip (g_strdup (outputs[1].text));
  g_autofree char *no_records = helm_dup_match ("\\baccounting=(false|FALSE|0)\\b", outputs[0].text);
  g_autofree char *narrower = helm_dup_match ("^(.+)", outputs[6].text);
  g_autofree char *no_reasons = helm_dup_match ("^schedd_job_info +(false|FALSE)", outputs[4].text);

  if (outputs[0].status != 0)
    return helm_fail_with_output (&outputs[0], error);
  if (narrower)
    return helm_fail (error, HELM_ERROR_INVALID,
                      _ ("%s makes qstat hide jobs. Take -q, -l, -pe, -U and -qs out of it"), narrower);
  facts->version = helm_printable (version);
  facts->switches_hosts = facts->handles_jobs = g_strv_contains (helm_strv (staff), facts->user);
  facts->pes = outputs[3].status == 0 ? helm_split_list (outputs[3].text) : NULL;
  facts->gives_reasons = !no_reasons;
  facts->has_records = outputs[5].status == 0 && !no_records;
  facts->records_lag_ms = facts->has_records ? read_flush_ms (outputs[0].text) + RECORD_SLACK_MS : 0;
  return TRUE;
}

static const char *
get_verb (const char *action, gint64 holds, gboolean force)
{
  static const char *const hold[] = { NULL,         "qhold -h u",  "qhold -h o",  "qhold -h uo",
                                      "qhold -h s", "qhold -h us", "qhold -h os", "qhold -h uos" };
  static const char *const release[] = { NULL,        "qrls -h u",  "qrls -h o",  "qrls -h uo",
                                         "qrls -h s", "qrls -h us", "qrls -h os", "qrls -h uos" };
  const char *const verbs[][2] = {
    { "delete", force ? "qdel -f" : "qdel" },
    { "hold", hold[holds % G_N_ELEMENTS (hold)] },
    { "release", release[holds % G_N_ELEMENTS (release)] },
    { "clear-error", "qmod -cj" },
    { "suspend", "qmod -sj" },
    { "resume", "qmod -usj" },
    /* Without -f it does nothing to a job that is not marked rerunnable, and still reports success. */
    { "requeue", "qmod -f -rj" },
  };

  for (gsize i = 0; i < G_N_ELEMENTS (verbs); i++)
    if (g_str_equal (action, verbs[i][0]))
      return verbs[i][1];
  return NULL;
}

static char *
dup_switch (const char *action, const char *queue, const char *host, const char *note)
{
  static const char *const options[][2] = {
    { "disable", "-d " }, { "enable", "-e " }, { "suspend", "-sq " }, { "resume", "-usq " }
  };
  g_autofree char *target = g_strjoin ("@", queue ? queue : "*", host, NULL);

  for (gsize i = 0; i < G_N_ELEMENTS (options); i++)
    if (g_str_equal (action, options[i][0]))
      {
        GString *command = g_string_new ("qmod");

        helm_append_word (command, options[i][1], target);
        return g_string_free (command, FALSE);
      }
  return NULL;
}

const HelmDialect *
helm_gridengine_dialect (void)
{
  static const HelmDialect dialect = {
    .name = "gridengine",
    .preamble = preamble,
    .probe = probe,
    .read_probe = read_probe,
    .ask = helm_gridengine_ask,
    .read = helm_gridengine_read,
    .needs_focus = TRUE,
    .submitted_fields = "stdin_path stdout_path stderr_path join queues soft_queues master_queues resources "
                        "soft_resources pe slots_min slots_max binding priority holds start_after_ms "
                        "task_first task_last task_step task_limit after after_tasks rerun notify now "
                        "reserve project account job_share mail_when mail_to context slot_list terminal",
    .altered_fields = "name stdin_path stdout_path stderr_path join queues soft_queues master_queues "
                      "resources soft_resources pe slots_min slots_max binding priority start_after_ms "
                      "task_limit after after_tasks rerun notify reserve project account job_share "
                      "mail_when mail_to slot_list",
    .dup_name = helm_gridengine_dup_name,
    .write_submit = helm_gridengine_write_submit,
    .write_alter = helm_gridengine_write_alter,
    .get_verb = get_verb,
    .task_format = { ".", "" },
    .dup_switch = dup_switch,
    .harmless =
        "\\b[Jj]ob(-array tasks?)? \"?\\d.* not exist|invalid queue or job|already|has (deleted|registered)|"
        "forced the deletion|^modified |suspended job|cleared error state|^(Pushed|Forced) rescheduling|"
        "changed state of| sets (scheduling priority|job share) of|^(blocking|exited) jobs:",
    .unanswered = "failed receiving gdi request|Error reading answer list|got [a-z ]+ (error|timeout)",
  };

  return &dialect;
}
