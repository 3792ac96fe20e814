/* qstat -j -xml. The names of elements, odd as they are, are those of Grid Engine's own lists. */
#include "config.h"

#include "cli/job-details.h"
#include "cli/output.h"
#include "common/quantity.h"
#include "common/submit/slots.h"

#define STATUS_RUNNING 128
#define STATUS_IDLE 0
#define TYPE_BINARY 0x20
#define TYPE_ARRAY 0x40
#define TYPE_NO_SHELL 0x80

typedef void (*PrintItemFunc) (const char *item);

static void
print_bool (const char *tag, gboolean value)
{
  helm_xml_text (tag, value ? "true" : "false");
}

static void
print_list (const char *tag, const char *item_tag, char *const *items, PrintItemFunc print_item)
{
  if (!items || !*items)
    return;
  helm_xml_open (tag, NULL);
  for (; *items; items++)
    {
      helm_xml_open (item_tag, NULL);
      print_item (*items);
      helm_xml_close ();
    }
  helm_xml_close ();
}

static void
print_queue (const char *item)
{
  helm_xml_text ("QR_name", item);
}

static void
print_argument (const char *item)
{
  helm_xml_text ("ST_name", item);
}

static void
print_job_number (const char *item)
{
  helm_xml_text ("JRE_job_number", item);
}

static void
print_job_request (const char *item)
{
  print_job_number ("0");
  helm_xml_text ("JRE_job_name", item);
}

static void
print_address (const char *item)
{
  g_auto (GStrv) parts = g_strsplit (item, "@", 2);

  helm_xml_text ("MR_user", parts[0]);
  helm_xml_text ("MR_host", parts[0] ? parts[1] : NULL);
}

static void
print_variable (const char *item)
{
  g_autofree char *name = NULL;
  const char *value = helm_pair_split (item, &name);

  helm_xml_text ("VA_variable", name);
  if (value)
    helm_xml_text ("VA_value", value);
}

static void
print_path (const char *item)
{
  g_autofree char *host = NULL;

  helm_xml_text ("PN_path", helm_split_host_path (item, &host));
  helm_xml_text ("PN_host", host);
  helm_xml_text ("PN_file_host", NULL);
  print_bool ("PN_file_staging", FALSE);
}

static void
print_resource (const char *item)
{
  g_autofree char *name = NULL;
  const char *value = helm_pair_split (item, &name);
  double number;

  helm_xml_text ("CE_name", name);
  helm_xml_text ("CE_stringval", value);
  helm_xml_double ("CE_doubleval", helm_parse_memory (value, &number) ? number : 0);
}

static void
print_paths (const char *tag, const char *paths)
{
  g_auto (GStrv) items = g_strsplit (helm_or_empty (paths), ",", -1);

  print_list (tag, "path_list", items, print_path);
}

static void
print_resources (const char *tag, char *const *requests)
{
  g_auto (GStrv) shown = helm_show_requests (requests);

  print_list (tag, "qstat_l_requests", shown, print_resource);
}

static void
print_ids (const char *tag, const char *item_tag, GVariant *reply, const char *key)
{
  g_auto (GStrv) ids = helm_dict_dup_ids (reply, key);

  print_list (tag, item_tag, ids, print_job_number);
}

static void
print_run (const char *tag, gint64 first, gint64 last, gint64 step)
{
  helm_xml_open (tag, NULL);
  helm_xml_int ("RN_min", MAX (first, 1));
  helm_xml_int ("RN_max", MAX (last, 1));
  helm_xml_int ("RN_step", MAX (step, 1));
  helm_xml_close ();
}

static void
print_range (const char *tag, const char *item_tag, gint64 first, gint64 last, gint64 step)
{
  helm_xml_open (tag, NULL);
  print_run (item_tag, first, last, step);
  helm_xml_close ();
}

static void
print_slots (const HelmJobSpec *spec)
{
  g_autofree char *text = helm_spec_format_slots (spec);
  g_auto (HelmRanges) counts = { 0 };

  helm_parse_slots (text, &counts);
  helm_xml_open ("JB_pe_range", NULL);
  for (guint i = 0; i < counts.n_runs; i++)
    print_run ("ranges", counts.runs[i].first, counts.runs[i].last, 1);
  helm_xml_close ();
}

static void
print_environment (const HelmJobSpec *spec)
{
  g_autoptr (GStrvBuilder) builder = g_strv_builder_new ();
  g_auto (GStrv) variables = NULL;

  for (const char *const *pair = helm_strv (spec->origin); *pair; pair++)
    if (g_str_has_prefix (*pair, "SGE_"))
      {
        g_autofree char *renamed = g_strconcat ("__SGE_PREFIX__", *pair + strlen ("SGE_"), NULL);

        g_strv_builder_add (builder, renamed);
      }
  g_strv_builder_addv (builder, (const char **) helm_strv (spec->env));
  variables = g_strv_builder_end (builder);
  print_list ("JB_env_list", "job_sublist", variables, print_variable);
}

static void
print_running_task (const HelmAccount *attempt)
{
  const struct
  {
    const char *name;
    double value;
  } usages[] = {
    { "cpu", helm_account_get_cpu (attempt) },  { "mem", helm_account_get_memory (attempt) },
    { "io", helm_account_get_io (attempt) },    { "iow", 0 },
    { "vmem", (double) attempt->memory_bytes }, { "maxvmem", (double) attempt->peak_bytes },
  };

  helm_xml_open ("ulong_sublist", NULL);
  helm_xml_int ("JAT_status", STATUS_RUNNING);
  helm_xml_int ("JAT_task_number", helm_task_number (attempt->tasks));
  helm_xml_open ("JAT_scaled_usage_list", NULL);
  for (gsize i = 0; i < G_N_ELEMENTS (usages); i++)
    {
      helm_xml_open ("scaled", NULL);
      helm_xml_text ("UA_name", usages[i].name);
      helm_xml_double ("UA_value", usages[i].value);
      helm_xml_close ();
    }
  helm_xml_close ();
  helm_xml_int ("JAT_start_time", attempt->started_ms / 1000);
  helm_xml_close ();
}

static void
print_failed_task (const HelmJobRow *row)
{
  helm_xml_open ("ulong_sublist", NULL);
  helm_xml_int ("JAT_status", STATUS_IDLE);
  helm_xml_int ("JAT_task_number", helm_task_number (row->tasks));
  helm_xml_open ("JAT_message_list", NULL);
  helm_xml_open ("ulong_sublist", NULL);
  helm_xml_int ("QIM_type", 1);
  helm_xml_text ("QIM_message", row->reason);
  for (int level = 0; level < 3; level++)
    helm_xml_close ();
}

/* Clients take the lack of this element for a job that waits. */
static void
print_tasks (const HelmJobDetails *job)
{
  g_autoptr (GPtrArray) running = g_ptr_array_new ();
  g_autoptr (GPtrArray) failed = g_ptr_array_new ();

  for (gsize i = 0; i < job->attempts->n_rows; i++)
    if (helm_table_row (job->attempts, HelmAccount, i)->number == 0)
      g_ptr_array_add (running, (gpointer) helm_table_row (job->attempts, HelmAccount, i));
  for (gsize i = 0; i < job->tasks->n_rows; i++)
    if (helm_table_row (job->tasks, HelmJobRow, i)->state == HELM_JOB_ERROR)
      g_ptr_array_add (failed, (gpointer) helm_table_row (job->tasks, HelmJobRow, i));
  if (running->len + failed->len == 0)
    return;
  helm_xml_open ("JB_ja_tasks", NULL);
  for (guint i = 0; i < running->len; i++)
    print_running_task (running->pdata[i]);
  for (guint i = 0; i < failed->len; i++)
    print_failed_task (failed->pdata[i]);
  helm_xml_close ();
}

static gint64
get_mail_bits (const char *letters)
{
  static const char order[] = "abens";
  gint64 bits = 0;

  for (int i = 0; order[i]; i++)
    if (strchr (helm_or_empty (letters), order[i]))
      bits |= 0x40000 << i;
  return bits;
}

static void
print_identity (const HelmJobDetails *job)
{
  g_autofree char *exec_file = g_strdup_printf ("job_scripts/%" G_GINT64_FORMAT, job->row->id);
  char *owner[] = { job->row->owner, NULL };

  helm_xml_int ("JB_job_number", job->row->id);
  helm_xml_int ("JB_ar", 0);
  helm_xml_text ("JB_exec_file", exec_file);
  helm_xml_int ("JB_submission_time", job->row->submitted_ms / 1000);
  helm_xml_text ("JB_owner", job->row->owner);
  helm_xml_int ("JB_uid", helm_dict_get_int (job->reply, "uid"));
  helm_xml_text ("JB_group", helm_dict_get_text (job->reply, "group"));
  helm_xml_int ("JB_gid", helm_dict_get_int (job->reply, "gid"));
  helm_xml_text ("JB_account", job->spec->account ? job->spec->account : "sge");
  print_bool ("JB_merge_stderr", job->spec->join);
  if (job->spec->mail_to)
    print_list ("JB_mail_list", "mail_list", job->spec->mail_to, print_address);
  else
    print_list ("JB_mail_list", "element", owner, print_address);
  if (job->spec->project)
    helm_xml_text ("JB_project", job->spec->project);
  print_bool ("JB_notify", job->spec->notify);
  helm_xml_text ("JB_job_name", job->spec->name);
}

void
helm_print_job_details_xml (const HelmJobDetails *job, gboolean binding)
{
  static const int restart_codes[] = {
    [HELM_CHOICE_DEFAULT] = 0, [HELM_CHOICE_YES] = 1, [HELM_CHOICE_NO] = 2
  };
  const HelmJobSpec *spec = job->spec;

  helm_xml_open ("element", NULL);
  print_identity (job);
  print_paths ("JB_stdout_path_list", spec->stdout_path);
  helm_xml_int ("JB_jobshare", spec->job_share);
  print_resources ("JB_hard_resource_list", spec->resources);
  print_resources ("JB_soft_resource_list", spec->soft_resources);
  print_list ("JB_hard_queue_list", "destin_ident_list", spec->queues, print_queue);
  print_list ("JB_soft_queue_list", "destin_ident_list", spec->soft_queues, print_queue);
  print_paths ("JB_shell_list", spec->interpreter);
  print_environment (spec);
  print_list ("JB_job_args", "element", spec->args, print_argument);
  helm_xml_text ("JB_script_file", spec->command);
  print_tasks (job);
  print_list ("JB_context", "context_list", spec->context, print_variable);
  if (spec->cwd)
    helm_xml_text ("JB_cwd", spec->cwd);
  print_paths ("JB_stderr_path_list", spec->stderr_path);
  print_ids ("JB_jid_predecessor_list", "job_predecessors", job->reply, "after");
  print_ids ("JB_jid_successor_list", "ulong_sublist", job->reply, "successors");
  print_list ("JB_jid_request_list", "element", spec->after, print_job_request);
  print_ids ("JB_ja_ad_predecessor_list", "job_predecessors", job->reply, "after_tasks");
  print_list ("JB_ja_ad_request_list", "element", spec->after_tasks, print_job_request);
  helm_xml_int ("JB_deadline", 0);
  helm_xml_int ("JB_execution_time", spec->start_after_ms / 1000);
  print_bool ("JB_reserve", spec->reserve);
  helm_xml_int ("JB_mail_options", get_mail_bits (spec->mail_when));
  print_paths ("JB_stdin_path_list", spec->stdin_path);
  helm_xml_int ("JB_priority", spec->priority + HELM_MAX_PRIORITY);
  helm_xml_int ("JB_restart", restart_codes[CLAMP (spec->rerun, 0, HELM_CHOICE_YES)]);
  print_list ("JB_master_hard_queue_list", "destin_ident_list", spec->master_queues, print_queue);
  if (spec->pe)
    {
      helm_xml_text ("JB_pe", spec->pe);
      print_slots (spec);
    }
  print_range ("JB_ja_structure", "task_id_range", spec->task_first, spec->task_last, spec->task_step);
  helm_xml_int ("JB_type", (spec->binary ? TYPE_BINARY : 0) | (spec->task_first ? TYPE_ARRAY : 0) |
                               (spec->no_shell ? TYPE_NO_SHELL : 0));
  if (binding)
    {
      helm_xml_open ("JB_binding", NULL);
      helm_xml_open (spec->binding ? "binding" : "element", NULL);
      helm_xml_text ("BN_strategy", spec->binding ? spec->binding : "no_job_binding");
      helm_xml_close ();
      helm_xml_close ();
    }
  helm_xml_int ("JB_ja_task_concurrency", spec->task_limit);
  helm_xml_close ();
}

void
helm_print_job_reason_xml (const HelmJobRow *row)
{
  helm_xml_open ("element", NULL);
  helm_xml_open ("MES_job_number_list", NULL);
  helm_xml_open ("ulong_sublist", NULL);
  helm_xml_int ("ULNG_value", row->id);
  helm_xml_close ();
  helm_xml_close ();
  helm_xml_int ("MES_message_number", 0);
  helm_xml_text ("MES_message", row->reason);
  helm_xml_close ();
}
