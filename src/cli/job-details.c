#include "config.h"

#include "cli/control.h"
#include "cli/job-details.h"
#include "cli/output.h"
#include "common/submit/slots.h"

#define LABEL_WIDTH 28

static void
print_text (const char *label, const char *text)
{
  if (!helm_is_empty (text))
    helm_print_field (LABEL_WIDTH, label, "%s", text);
}

static void
print_int (const char *label, gint64 number)
{
  helm_print_field (LABEL_WIDTH, label, "%" G_GINT64_FORMAT, number);
}

static void
print_list (const char *label, char *const *items)
{
  g_autofree char *joined = g_strjoinv (",", (char **) helm_strv (items));

  print_text (label, joined);
}

static void
print_resources (const char *label, char *const *requests)
{
  g_auto (GStrv) shown = helm_show_requests (requests);

  print_list (label, shown);
}

static void
print_ids (const char *label, GVariant *reply, const char *key)
{
  g_auto (GStrv) ids = helm_dict_dup_ids (reply, key);

  print_list (label, ids);
}

const char *
helm_split_host_path (const char *item, char **host)
{
  const char *end = item + strcspn (item, ":/");

  *host = *end == ':' && end > item ? g_strndup (item, end - item) : NULL;
  return *end == ':' ? end + 1 : item;
}

int
helm_task_number (const char *tasks)
{
  return *tasks ? (int) g_ascii_strtoll (tasks, NULL, 10) : 1;
}

/* @filler stands for the staging host, which Grid Engine shows for streams. */
static void
print_paths (const char *label, const char *paths, const char *filler)
{
  g_auto (GStrv) items = g_strsplit (helm_or_empty (paths), ",", -1);

  for (char **item = items; *item; item++)
    {
      g_autofree char *given = *item;
      g_autofree char *host = NULL;
      const char *path = helm_split_host_path (given, &host);

      *item = g_strconcat (host ? host : "NONE", ":", filler, path, NULL);
    }
  print_list (label, items);
}

static void
print_origin (const HelmJobSpec *spec)
{
  static const char *const names[][2] = {
    { "SGE_O_HOME", "sge_o_home:" }, { "SGE_O_LOGNAME", "sge_o_log_name:" },
    { "SGE_O_PATH", "sge_o_path:" }, { "SGE_O_SHELL", "sge_o_shell:" },
    { "SGE_O_TZ", "sge_o_tz:" },     { "SGE_O_WORKDIR", "sge_o_workdir:" },
    { "SGE_O_HOST", "sge_o_host:" },
  };

  for (gsize i = 0; i < G_N_ELEMENTS (names); i++)
    print_text (names[i][1], helm_pairs_get (spec->origin, names[i][0]));
}

/* @reply and @owner are NULL for a job that has not been submitted. */
static void
print_request (const HelmJobSpec *spec, GVariant *reply, const char *owner, gboolean with_binding)
{
  g_autofree char *range = helm_spec_format_slots (spec);
  g_autofree char *binding = helm_show_binding (spec->binding);
  const char *command_type = spec->no_shell ? "binary,noshell" : "binary";

  print_origin (spec);
  if (spec->start_after_ms)
    print_text ("execution_time:", helm_show_time (spec->start_after_ms, HELM_TIME_LONG));
  print_text ("account:", spec->account ? spec->account : "sge");
  print_text ("cwd:", spec->cwd);
  print_paths ("stderr_path_list:", spec->stderr_path, "NONE:");
  print_text ("reserve:", spec->reserve ? "y" : NULL);
  print_text ("merge:", spec->join ? "y" : NULL);
  print_resources ("hard resource_list:", spec->resources);
  print_resources ("soft resource_list:", spec->soft_resources);
  print_text ("mail_options:", spec->mail_when);
  if (spec->mail_to)
    print_list ("mail_list:", spec->mail_to);
  else
    print_text ("mail_list:", owner);
  print_text ("notify:", spec->notify ? "TRUE" : "FALSE");
  print_text ("job_name:", spec->name);
  print_paths ("stdout_path_list:", spec->stdout_path, "NONE:");
  print_paths ("stdin_path_list:", spec->stdin_path, "NONE:");
  if (spec->priority)
    print_int ("priority:", spec->priority);
  print_int ("jobshare:", spec->job_share);
  print_list ("hard_queue_list:", spec->queues);
  print_list ("soft_queue_list:", spec->soft_queues);
  if (spec->rerun != HELM_CHOICE_DEFAULT)
    print_text ("restart:", spec->rerun == HELM_CHOICE_YES ? "y" : "n");
  print_paths ("shell_list:", spec->interpreter, "");
  print_list ("env_list:", spec->env);
  print_list ("job_args:", spec->args);
  print_list ("master hard queue_list:", spec->master_queues);
  print_text ("script_file:", spec->command);
  if (spec->pe)
    helm_print_line ("parallel environment:  %s range: %s", spec->pe, range);
  print_list ("jid_predecessor_list (req):", spec->after);
  print_list ("jid_success_list (req):", spec->after_success);
  print_ids ("jid_predecessor_list:", reply, "after");
  print_ids ("jid_successor_list:", reply, "successors");
  print_list ("ja_ad_predecessor_list (req): ", spec->after_tasks);
  print_ids ("ja_ad_predecessor_list:", reply, "after_tasks");
  print_text ("project:", spec->project);
  if (spec->task_first)
    helm_print_field (LABEL_WIDTH, "job-array tasks:", "%d-%d:%d", (int) spec->task_first,
                      (int) spec->task_last, (int) spec->task_step);
  if (spec->task_limit)
    print_int ("maximum concurrency:", spec->task_limit);
  print_list ("context:", spec->context);
  print_list ("stage_in:", spec->stage_in);
  print_list ("stage_out:", spec->stage_out);
  print_text ("binding:", with_binding ? binding : NULL);
  print_text ("job_type:", spec->binary ? command_type : "NONE");
}

void
helm_print_job_request (const HelmJobSpec *spec)
{
  print_text ("job_number:", "unassigned");
  print_request (spec, NULL, NULL, TRUE);
  if (spec->script)
    print_int ("script_size:", (gint64) g_bytes_get_size (spec->script));
}

static void
print_usage (const HelmAccount *attempt)
{
  g_autofree char *label = g_strdup_printf ("usage %9d:", helm_task_number (attempt->tasks));
  g_autofree char *cpu = helm_show_cpu_time (helm_account_get_cpu (attempt), FALSE);
  g_autofree char *memory = helm_show_bytes ((double) attempt->memory_bytes, 3);
  g_autofree char *peak = helm_show_bytes ((double) attempt->peak_bytes, 3);

  helm_print_field (LABEL_WIDTH, label, "cpu=%s, mem=%.5f GB s, io=%.5f GB, vmem=%s, maxvmem=%s", cpu,
                    helm_account_get_memory (attempt), helm_account_get_io (attempt),
                    attempt->peak_bytes ? memory : "N/A", attempt->peak_bytes ? peak : "N/A");
}

static gboolean
has_reason_to_show (const HelmJobRow *row)
{
  return *row->reason && row->state != HELM_JOB_RUNNING;
}

static void
print_job (const HelmJobDetails *job, gboolean binding)
{
  const char *label = "scheduling info:";

  fputs (HELM_RECORD_RULE, stdout);
  print_int ("job_number:", job->row->id);
  helm_print_field (LABEL_WIDTH, "exec_file:", "job_scripts/%" G_GINT64_FORMAT, job->row->id);
  print_text ("submission_time:", helm_show_time (job->row->submitted_ms, HELM_TIME_LONG));
  print_text ("owner:", job->row->owner);
  print_int ("uid:", helm_dict_get_int (job->reply, "uid"));
  print_text ("group:", helm_dict_get_text (job->reply, "group"));
  print_int ("gid:", helm_dict_get_int (job->reply, "gid"));
  print_request (job->spec, job->reply, job->row->owner, binding);

  for (gsize i = 0; i < job->attempts->n_rows; i++)
    if (helm_table_row (job->attempts, HelmAccount, i)->number == 0)
      print_usage (helm_table_row (job->attempts, HelmAccount, i));
  for (gsize i = 0; i < job->tasks->n_rows; i++)
    {
      const HelmJobRow *row = helm_table_row (job->tasks, HelmJobRow, i);

      if (row->state == HELM_JOB_ERROR)
        helm_print_line ("error reason %10d:      %s", helm_task_number (row->tasks), row->reason);
    }
  for (gsize i = 0; i < job->tasks->n_rows; i++)
    {
      const HelmJobRow *row = helm_table_row (job->tasks, HelmJobRow, i);

      if (!has_reason_to_show (row))
        continue;
      print_text (label, row->state == HELM_JOB_ERROR ? "Job is in error state" : row->reason);
      label = "";
    }
}

static void
details_free (gpointer data)
{
  HelmJobDetails *job = data;

  helm_table_free (job->attempts);
  helm_table_free (job->tasks);
  helm_job_spec_free (job->spec);
  helm_job_row_free (job->row);
  g_variant_unref (job->reply);
  g_free (job);
}

/* The job may have ended since it was found. */
static void
add_details (GPtrArray *jobs, gint64 id)
{
  GVariant *reply = helm_show_job_as_allowed (id);
  HelmJobDetails *job;

  if (!reply)
    return;
  job = g_new0 (HelmJobDetails, 1);
  job->reply = reply;
  job->row = helm_cli_record (reply, "row", helm_job_row_type ());
  job->spec = helm_cli_record (reply, "spec", helm_job_spec_type ());
  job->tasks = helm_cli_table (reply, "tasks", helm_job_row_type ());
  job->attempts = helm_cli_table (reply, "attempts", helm_account_type ());
  if (helm_job_state_is_final (job->row->state))
    details_free (job);
  else
    g_ptr_array_add (jobs, job);
}

/* Kaldi takes the word "qmaster" here for a master that is down, so it must not appear. */
static int
report_missing (char *const *targets, gboolean xml)
{
  g_autofree char *joined = g_strjoinv (", ", (char **) targets);
  g_autofree char *safe = helm_printable (joined);

  if (!xml)
    {
      fprintf (stderr, "Following jobs do not exist: \n%s\n", safe);
      return EXIT_FAILURE;
    }
  helm_xml_begin ("unknown_jobs", NULL);
  for (; *targets; targets++)
    helm_xml_text ("ST_name", *targets);
  helm_xml_close ();
  return EXIT_SUCCESS;
}

/* @tables are tables of HelmJobRow that give the reasons. */
static void
print_xml (GPtrArray *jobs, GPtrArray *tables, gboolean binding)
{
  helm_xml_begin ("detailed_job_info", "qstat/detailed_job_info");
  helm_xml_open ("djob_info", NULL);
  for (guint i = 0; i < jobs->len; i++)
    helm_print_job_details_xml (jobs->pdata[i], binding);
  helm_xml_close ();
  helm_xml_open ("messages", NULL);
  helm_xml_open ("element", NULL);
  helm_xml_open ("SME_message_list", NULL);
  for (guint i = 0; i < tables->len; i++)
    {
      const HelmTable *rows = tables->pdata[i];

      for (gsize j = 0; j < rows->n_rows; j++)
        if (has_reason_to_show (helm_table_row (rows, HelmJobRow, j)))
          helm_print_job_reason_xml (helm_table_row (rows, HelmJobRow, j));
    }
  for (int level = 0; level < 4; level++)
    helm_xml_close ();
}

static HelmTable *
list_reasons (void)
{
  g_autoptr (GVariant) reply =
      helm_cli_call ("job-list", helm_dict_new ("reasons", g_variant_new_boolean (TRUE), NULL));

  return helm_cli_table (reply, "jobs", helm_job_row_type ());
}

int
helm_describe_jobs (char *const *targets, gboolean xml, gboolean binding)
{
  g_autoptr (GPtrArray) jobs = g_ptr_array_new_with_free_func (details_free);
  g_autoptr (GPtrArray) tables = g_ptr_array_new ();
  g_autoptr (HelmTable) all = targets[0] ? NULL : list_reasons ();

  for (char *const *target = targets; *target; target++)
    {
      g_autoptr (GArray) ids = helm_find_jobs (*target, NULL);

      for (guint i = 0; i < ids->len; i++)
        add_details (jobs, g_array_index (ids, gint64, i));
    }
  if (!all && jobs->len == 0)
    return report_missing (targets, xml);

  if (xml)
    {
      if (all)
        g_ptr_array_add (tables, all);
      for (guint i = 0; i < jobs->len; i++)
        g_ptr_array_add (tables, ((HelmJobDetails *) jobs->pdata[i])->tasks);
      print_xml (jobs, tables, binding);
      return EXIT_SUCCESS;
    }
  for (guint i = 0; i < jobs->len; i++)
    print_job (jobs->pdata[i], binding);
  for (gsize i = 0; all && i < all->n_rows; i++)
    {
      const HelmJobRow *row = helm_table_row (all, HelmJobRow, i);

      if (has_reason_to_show (row))
        helm_print_line ("%7" G_GINT64_FORMAT " %s", row->id, row->reason);
    }
  return EXIT_SUCCESS;
}
