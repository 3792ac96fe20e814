/* job list and job show. */
#include "config.h"

#include "cli/ctl/ctl.h"
#include "cli/ctl/output.h"
#include "common/job.h"
#include "common/quantity.h"
#include "common/ranges.h"
#include "common/scaling.h"

#include <glib/gi18n-lib.h>

/* A person wants a screenful, and a program wants all that there is within reason. */
#define FINISHED_IN_TABLE 20
#define FINISHED_IN_JSON 10000

static json_t *
split_to_json (const char *list)
{
  g_auto (GStrv) items = helm_is_empty (list) ? NULL : helm_split_list (list);

  return helm_json_texts (helm_strv (items));
}

/* "node1=2,node2=1" as an object of numbers. */
static json_t *
shares_to_json (const char *list)
{
  g_auto (GStrv) pairs = helm_is_empty (list) ? NULL : helm_split_list (list);
  json_t *object = json_object ();

  for (const char *const *pair = helm_strv (pairs); *pair; pair++)
    {
      g_autofree char *name = NULL;
      const char *value = helm_pair_split (*pair, &name);

      json_object_set_new (object, name, helm_json_number (g_ascii_strtod (helm_or_empty (value), NULL)));
    }
  return object;
}

/* For jobs, tasks and attempts, whose records name these fields alike. */
static json_t *
run_to_json (const HelmRecordType *type, gconstpointer record)
{
  json_t *json = helm_json_from_record (type, record);
  json_int_t state = json_integer_value (json_object_get (json, "state"));

  json_object_set_new (json, "state", json_string (helm_job_state_name ((HelmJobState) state)));
  json_object_set_new (json, "hosts", split_to_json (json_string_value (json_object_get (json, "hosts"))));
  json_object_set_new (json, "allotment",
                       shares_to_json (json_string_value (json_object_get (json, "allotment"))));
  if (json_object_get (json, "scores"))
    json_object_set_new (json, "scores",
                         shares_to_json (json_string_value (json_object_get (json, "scores"))));
  if (json_integer_value (json_object_get (json, "exit_status")) == HELM_NO_EXIT_STATUS)
    json_object_set_new (json, "exit_status", json_null ());
  return json;
}

static char *
format_exit_status (gint64 status)
{
  return status == HELM_NO_EXIT_STATUS ? NULL : g_strdup_printf ("%d", (int) status);
}

static char *
format_state (const HelmJobRow *row)
{
  return g_strconcat (helm_job_state_name (row->state), row->stalled ? ",stalled" : "", NULL);
}

static char *
format_run_time (gint64 started_ms, gint64 ended_ms)
{
  gint64 until_ms = ended_ms > 0 ? ended_ms : g_get_real_time () / 1000;

  return started_ms > 0 ? helm_format_time ((double) MAX (until_ms - started_ms, 0) / 1000) : NULL;
}

static void
print_jobs (const HelmTable *jobs)
{
  HelmSheet *sheet =
      helm_sheet_new_titled (_ ("ID"), _ ("NAME"), _ ("OWNER"), _ ("STATE"), _ ("SLOTS"), _ ("TASKS"),
                             _ ("TIME"), _ ("EXIT"), _ ("HOSTS"), _ ("REASON"), NULL);

  for (gsize i = 0; i < jobs->n_rows; i++)
    {
      const HelmJobRow *job = helm_table_row (jobs, HelmJobRow, i);

      helm_sheet_add_int (sheet, job->id);
      helm_sheet_add (sheet, job->name);
      helm_sheet_add (sheet, job->owner);
      helm_sheet_take (sheet, format_state (job));
      helm_sheet_add_int (sheet, job->slots);
      helm_sheet_add (sheet, job->tasks);
      helm_sheet_take (sheet, format_run_time (job->started_ms, job->ended_ms));
      helm_sheet_take (sheet, format_exit_status (job->exit_status));
      helm_sheet_add (sheet, job->hosts);
      helm_sheet_take (sheet, *job->reason ? g_strdup (job->reason) : helm_describe_time_left (job));
    }
  helm_sheet_finish (sheet);
}

int
helm_ctl_job_list (const HelmCtlLine *line)
{
  gint64 n_finished = helm_ctl_get_count (
      line, HELM_CTL_FINISHED, 0, line->options[HELM_CTL_JSON] ? FINISHED_IN_JSON : FINISHED_IN_TABLE);
  g_autoptr (GVariant) reply =
      helm_cli_call ("job-list", helm_dict_new ("reasons", g_variant_new_boolean (TRUE), "finished",
                                                g_variant_new_int64 (n_finished), NULL));
  g_autoptr (HelmTable) jobs = helm_cli_table (reply, "jobs", helm_job_row_type ());

  helm_prepare_long_output ();
  if (line->options[HELM_CTL_JSON])
    helm_json_print_table (jobs, helm_job_row_type (), run_to_json);
  else
    print_jobs (jobs);
  return EXIT_SUCCESS;
}

typedef struct
{
  HelmJobRow *row;
  HelmJobSpec *spec;
  HelmTable *tasks;
  HelmTable *attempts;
  HelmTable *verdicts;
  HelmAccount latest; /* zero if the job never started */
} Details;

static json_t *
details_to_json (const Details *job)
{
  json_t *json = run_to_json (helm_job_row_type (), job->row);
  json_t *request = helm_json_from_record (helm_job_spec_type (), job->spec);

  /* These are not fetched. */
  json_object_del (request, "script");
  json_object_del (request, "env");
  json_object_del (request, "origin");
  json_object_set_new (json, "scores", shares_to_json (job->latest.scores));
  json_object_set_new (json, "stdout_path", helm_json_text (job->latest.stdout_path));
  json_object_set_new (json, "stderr_path", helm_json_text (job->latest.stderr_path));
  json_object_set_new (json, "request", request);
  json_object_set_new (json, "task_states",
                       helm_json_from_table (job->tasks, helm_job_row_type (), run_to_json));
  json_object_set_new (json, "attempts",
                       helm_json_from_table (job->attempts, helm_account_type (), run_to_json));
  json_object_set_new (json, "verdicts",
                       helm_json_from_table (job->verdicts, helm_verdict_type (), helm_json_from_record));
  return json;
}

static char *
join (const char *separator, char **list)
{
  return g_strjoinv (separator, (char **) helm_strv (list));
}

static void
add_request (HelmSheet *sheet, const HelmJobSpec *spec)
{
  g_autofree char *args = join (" ", spec->args);

  helm_sheet_take_fact (sheet, _ ("Command"),
                        g_strchomp (g_strjoin (" ", helm_or_empty (spec->command), args, NULL)));
  helm_sheet_add_fact (sheet, _ ("Folder"), spec->cwd);
  helm_sheet_add_fact (sheet, _ ("Project"), spec->project);
  helm_sheet_take_fact (sheet, _ ("Queues"), join (",", spec->queues));
  helm_sheet_take_fact (sheet, _ ("Resources"), join (",", spec->resources));
  helm_sheet_take_fact (sheet, _ ("After"), join (",", spec->after));
  helm_sheet_take_fact (sheet, _ ("After tasks of"), join (",", spec->after_tasks));
  helm_sheet_take_fact (sheet, _ ("After success of"), join (",", spec->after_success));
  helm_sheet_take_fact (sheet, _ ("Not before"), helm_format_moment (spec->start_after_ms));
}

static void
print_summary (const Details *job)
{
  const HelmJobRow *row = job->row;
  HelmSheet *sheet = helm_sheet_new (2, 0);

  helm_sheet_add (sheet, _ ("Job"));
  helm_sheet_add_int (sheet, row->id);
  helm_sheet_add_fact (sheet, _ ("Name"), row->name);
  helm_sheet_add_fact (sheet, _ ("Owner"), row->owner);
  helm_sheet_take_fact (sheet, _ ("Spawned by"),
                        row->parent ? g_strdup_printf ("%" G_GINT64_FORMAT, row->parent) : NULL);
  helm_sheet_take_fact (sheet, _ ("State"), format_state (row));
  helm_sheet_add_fact (sheet, _ ("Cause"), row->cause);
  helm_sheet_add_fact (sheet, _ ("Reason"), row->reason);
  helm_sheet_take_fact (sheet, _ ("Exit status"), format_exit_status (row->exit_status));
  if (job->spec->task_first > 0)
    helm_sheet_take_fact (sheet, _ ("Tasks"),
                          g_strdup_printf (_ ("%d in all: %d running, %d done, %d failed"),
                                           (int) row->n_tasks, (int) row->n_running, (int) row->n_done,
                                           (int) row->n_failed));
  add_request (sheet, job->spec);
  helm_sheet_add_fact (sheet, _ ("Parallel environment"), row->pe);
  helm_sheet_add (sheet, _ ("Slots"));
  helm_sheet_add_int (sheet, row->slots);
  helm_sheet_add_fact (sheet, _ ("Hosts"), row->hosts);
  helm_sheet_add_fact (sheet, _ ("Allotment"), row->allotment);
  helm_sheet_add_fact (sheet, _ ("Scores"), job->latest.scores);
  helm_sheet_take_fact (sheet, _ ("Submitted"), helm_format_moment (row->submitted_ms));
  helm_sheet_take_fact (sheet, _ ("Started"), helm_format_moment (row->started_ms));
  helm_sheet_take_fact (sheet, _ ("Outlook"), helm_describe_time_left (row));
  helm_sheet_take_fact (sheet, _ ("Ended"), helm_format_moment (row->ended_ms));
  helm_sheet_add_fact (sheet, _ ("Output"), job->latest.stdout_path);
  helm_sheet_add_fact (sheet, _ ("Errors"), job->latest.stderr_path);
  helm_sheet_finish (sheet);
}

static void
print_attempts (const HelmTable *attempts)
{
  HelmSheet *sheet = helm_sheet_new_titled (_ ("TASK"), _ ("ATTEMPT"), _ ("STATE"), _ ("TIME"), _ ("CPU"),
                                            _ ("MEMORY"), _ ("EXIT"), _ ("HOSTS"), _ ("REASON"), NULL);

  for (gsize i = 0; i < attempts->n_rows; i++)
    {
      const HelmAccount *attempt = helm_table_row (attempts, HelmAccount, i);

      helm_sheet_add (sheet, attempt->tasks);
      helm_sheet_add_int (sheet, attempt->attempt);
      helm_sheet_add (sheet, helm_job_state_name (attempt->state));
      helm_sheet_take (sheet, format_run_time (attempt->started_ms, attempt->ended_ms));
      helm_sheet_take (sheet, helm_format_time (attempt->user_s + attempt->system_s));
      helm_sheet_take (sheet, helm_format_memory ((double) attempt->peak_bytes));
      helm_sheet_take (sheet, format_exit_status (attempt->exit_status));
      helm_sheet_add (sheet, attempt->hosts);
      helm_sheet_add (sheet, attempt->reason);
    }
  putchar ('\n');
  helm_sheet_finish (sheet);
}

static void
print_verdicts (const HelmTable *verdicts)
{
  HelmSheet *sheet = helm_sheet_new_titled (_ ("HOST"), _ ("SCORE"), _ ("SLOTS"), _ ("WHY NOT"), NULL);

  for (gsize i = 0; i < verdicts->n_rows; i++)
    {
      const HelmVerdict *verdict = helm_table_row (verdicts, HelmVerdict, i);

      helm_sheet_add (sheet, verdict->host);
      helm_sheet_take (sheet, g_strdup_printf ("%.1f", verdict->score));
      helm_sheet_add_int (sheet, verdict->slots);
      helm_sheet_add (sheet, verdict->why_not);
    }
  putchar ('\n');
  helm_sheet_finish (sheet);
}

void
helm_ctl_read_job (const char *text, gint64 *id, gint64 *task)
{
  g_auto (GStrv) parts = g_strsplit (text, ".", 2);

  *task = 0;
  if (!parts[0] || !helm_parse_int (parts[0], 1, G_MAXINT64, id) ||
      (parts[1] && !helm_parse_int (parts[1], 1, HELM_MAX_TASK_ID, task)))
    helm_cli_die (_ ("“%s” is not of the form ID or ID.TASK"), text);
}

static GVariant *
fetch_job (const char *text)
{
  gint64 id;

  if (!helm_parse_int (text, 1, G_MAXINT64, &id))
    helm_cli_die (_ ("“%s” is not a job’s number"), text);
  return helm_cli_call ("job-show", helm_dict_new ("id", g_variant_new_int64 (id), NULL));
}

int
helm_ctl_job_show (const HelmCtlLine *line)
{
  g_autoptr (GVariant) reply = fetch_job (line->args[0]);
  g_autoptr (HelmJobRow) row = helm_cli_record (reply, "row", helm_job_row_type ());
  g_autoptr (HelmJobSpec) spec = helm_cli_record (reply, "spec", helm_job_spec_type ());
  g_autoptr (HelmTable) tasks = helm_cli_table (reply, "tasks", helm_job_row_type ());
  g_autoptr (HelmTable) attempts = helm_cli_table (reply, "attempts", helm_account_type ());
  g_autoptr (HelmTable) verdicts = helm_cli_table (reply, "verdicts", helm_verdict_type ());
  Details job = { row, spec, tasks, attempts, verdicts };

  for (gsize i = 0; i < attempts->n_rows; i++)
    if (helm_table_row (attempts, HelmAccount, i)->started_ms >= job.latest.started_ms)
      job.latest = *helm_table_row (attempts, HelmAccount, i);

  if (line->options[HELM_CTL_JSON])
    {
      helm_json_print (details_to_json (&job));
      return EXIT_SUCCESS;
    }
  print_summary (&job);
  if (attempts->n_rows > 0)
    print_attempts (attempts);
  if (verdicts->n_rows > 0)
    print_verdicts (verdicts);
  return EXIT_SUCCESS;
}
