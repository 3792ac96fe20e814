#include "config.h"

#include "cli/commands.h"
#include "cli/flags.h"
#include "cli/job-details.h"
#include "cli/output.h"
#include "cli/qstat-queues.h"
#include "common/quantity.h"
#include "common/submit/options.h"
#include "common/submit/text-file.h"

#define FINISHED_JOBS_SHOWN 100
#define QUEUE_WIDTH 30
#define MAX_QUEUE_WIDTH 300

/* What -s can choose. */
typedef enum
{
  SHOW_USER_HOLD = HELM_HOLD_USER,
  SHOW_OPERATOR_HOLD = HELM_HOLD_OPERATOR,
  SHOW_SYSTEM_HOLD = HELM_HOLD_SYSTEM,
  SHOW_JOB_HOLD = 1 << 3,
  SHOW_TASK_HOLD = 1 << 4,
  SHOW_TIME_HOLD = 1 << 5,
  SHOW_PENDING = 1 << 6,
  SHOW_RUNNING = 1 << 7,
  SHOW_SUSPENDED = 1 << 8,
  SHOW_FINISHED = 1 << 9,

  SHOW_BY_SPEC = SHOW_JOB_HOLD | SHOW_TASK_HOLD | SHOW_TIME_HOLD,
  SHOW_HELD = SHOW_PENDING - 1,
  SHOW_UNFINISHED = SHOW_PENDING | SHOW_RUNNING | SHOW_SUSPENDED,
} Show;

typedef struct
{
  HelmQueueFilter filter;
  HelmQueueStyle queue_style;
  const char *full;
  const char *grouping;
  const char *jobs;
  const char *states;
  const char *users;
  const char *tickets;
  const char *urgency;
  const char *priorities;
  const char *requests;
  const char *no_binding;
  const char *subtasks;
  const char *xml;
  const char *ignored;
} Options;

static void
read_default_file (const char *path, const HelmFlag *flags)
{
  g_autoptr (GError) error = NULL;
  g_autoptr (GString) text = NULL;
  g_auto (GStrv) lines = NULL;

  if (!path || !g_file_test (path, G_FILE_TEST_EXISTS))
    return;
  if (!(text = helm_read_text_file (path, HELM_MAX_OPTION_FILE_BYTES, &error)))
    helm_cli_fail (error);
  lines = g_strsplit (text->str, "\n", -1);
  for (char **line = lines; *line; line++)
    {
      g_auto (GStrv) words = helm_split_words (*line, &error);

      if (!words)
        helm_cli_die ("%s: %s", path, error->message);
      g_strfreev (helm_parse_flags (words, flags, NULL));
    }
}

/* Returns the operands, which can only be further jobs for -j. */
static GStrv
read_options (Options *options, char **words)
{
  const HelmFlag flags[] = {
    { "-explain", "a|A|c|E", &options->queue_style.explain, "with the reasons for queues' alarms" },
    { "-ext", NULL, &options->tickets, "with project and usage" },
    { "-f", NULL, &options->full, "list queues, each with its jobs" },
    { "-F", "[NAME,...]", &options->queue_style.resources, "as -f, with these resources or all" },
    { "-g", "{c|d|t}...", &options->grouping, "a line for each queue (c), waiting task (d) or slot (t)" },
    { "-j", "[JOB,...]", &options->jobs, "describe these jobs, or say why all waiting ones wait" },
    { "-ncb", NULL, &options->no_binding, "without core binding" },
    { "-ne", NULL, &options->queue_style.skip_empty, "with -f, without empty queues" },
    { "-pri", NULL, &options->priorities, "with priorities" },
    { "-r", NULL, &options->requests, "with full names and requests" },
    { "-s", "{p|r|s|z|hu|ho|hs|hd|hj|ha|h|a}...", &options->states,
      "only pending, running, suspended, finished or held jobs" },
    { "-t", NULL, &options->subtasks, "as -g t" },
    { "-u", "USER,...", &options->users, "jobs of these users instead of your own; '*' for all" },
    { "-urg", NULL, &options->urgency, "with urgency columns, which are all 0" },
    { "-xml", NULL, &options->xml, "print XML" },
    HELM_QUEUE_FILTER_FLAGS (options->filter, options->ignored),
    { 0 },
  };
  g_autofree char *of_site = helm_site_file ("sge_qstat");
  g_autofree char *of_user =
      g_getenv ("HOME") ? g_build_filename (g_getenv ("HOME"), ".sge_qstat", NULL) : NULL;

  read_default_file (of_site, flags);
  read_default_file (of_user, flags);
  return helm_parse_flags (words, flags, "[JOB...]");
}

static guint
parse_states (const char *text)
{
  static const struct
  {
    const char *letters;
    guint show;
  } names[] = {
    { "hu", SHOW_USER_HOLD },
    { "ho", SHOW_OPERATOR_HOLD },
    { "hs", SHOW_SYSTEM_HOLD },
    { "hj", SHOW_JOB_HOLD },
    { "hd", SHOW_TASK_HOLD },
    { "ha", SHOW_TIME_HOLD },
    { "h", SHOW_HELD },
    { "p", SHOW_PENDING },
    { "r", SHOW_RUNNING },
    { "s", SHOW_SUSPENDED },
    { "z", SHOW_FINISHED },
    { "a", SHOW_UNFINISHED },
    { ",", 0 },
  };
  guint show = 0;

  for (const char *at = text; *at;)
    {
      gsize i = 0;

      while (!g_str_has_prefix (at, names[i].letters))
        if (++i == G_N_ELEMENTS (names))
          helm_cli_die ("invalid argument \"%s\" for -s; -help lists the states", text);
      show |= names[i].show;
      at += strlen (names[i].letters);
    }
  return show;
}

/* Every choice of -s that takes @row in. */
static guint
classify (const HelmJobRow *row, const HelmDemands *demands)
{
  guint classes = row->holds & ~HELM_HOLD_DEPENDENCY;

  if (helm_job_state_is_final (row->state))
    return SHOW_FINISHED;
  if (helm_job_is_started (row))
    return classes | (row->state == HELM_JOB_SUSPENDED ? SHOW_SUSPENDED : SHOW_RUNNING);
  if (row->holds & HELM_HOLD_DEPENDENCY)
    classes |= (!helm_is_empty (demands->after) || demands->after_success ? SHOW_JOB_HOLD : 0) |
               (!helm_is_empty (demands->after_tasks) ? SHOW_TASK_HOLD : 0);
  if (demands->start_after_ms && demands->start_after_ms > g_get_real_time () / 1000)
    classes |= SHOW_TIME_HOLD;
  return classes | SHOW_PENDING;
}

/* The sort is stable, so jobs of one priority stay in the order of their ids. */
static int
compare_priorities (gconstpointer a, gconstpointer b)
{
  return (int) ((*(const HelmJobRow *const *) b)->priority - (*(const HelmJobRow *const *) a)->priority);
}

/* SGE_LONG_QNAMES is a width, or -1 for as much as the names need. */
static int
choose_queue_width (void)
{
  const HelmQueueFilter all = { 0 };
  g_autoptr (HelmQueues) queues = NULL;
  gint64 width;

  if (!helm_parse_int (helm_or_empty (g_getenv ("SGE_LONG_QNAMES")), -1, MAX_QUEUE_WIDTH, &width))
    return QUEUE_WIDTH;
  if (width == -1)
    queues = helm_queues_new (&all);
  for (guint i = 0; queues && i < queues->instances->len; i++)
    width = MAX (width, (gint64) strlen (helm_queues_get (queues, i)->name));
  return MAX ((int) width, 10);
}

static void
print_rows (HelmJobStyle *style, GPtrArray *rows)
{
  for (guint i = 0; i < rows->len; i++)
    helm_print_job_row (style, rows->pdata[i], NULL);
}

static void
print_section (HelmJobStyle *style, GPtrArray *rows, const char *banner)
{
  if (style->by_queue && !style->xml && rows->len > 0)
    {
      putchar ('\n');
      helm_print_rule ('#', 76);
      puts (banner);
      helm_print_rule ('#', 76);
    }
  print_rows (style, rows);
}

static void
list_jobs (const Options *options, HelmJobStyle *style, HelmQueues *queues)
{
  guint show = options->states ? parse_states (options->states) : SHOW_UNFINISHED;
  g_autoptr (GVariant) reply = helm_cli_call (
      "job-list",
      helm_dict_new ("users", helm_pack_list (options->users), "filter",
                     helm_queue_filter_pack (&options->filter), "by_task", g_variant_new_boolean (TRUE),
                     "demands", g_variant_new_boolean (style->requests || (show & SHOW_BY_SPEC)), "finished",
                     g_variant_new_int64 (show & SHOW_FINISHED ? FINISHED_JOBS_SHOWN : 0), NULL));
  g_autoptr (HelmTable) jobs = helm_cli_table (reply, "jobs", helm_job_row_type ());
  g_autoptr (GPtrArray) started = g_ptr_array_new ();
  g_autoptr (GPtrArray) pending = g_ptr_array_new ();
  g_autoptr (GPtrArray) finished = g_ptr_array_new ();
  gboolean in_order = TRUE;

  style->demands = helm_cli_table (reply, "demands", helm_demands_type ());
  for (gsize i = 0; i < jobs->n_rows; i++)
    {
      const HelmJobRow *row = helm_table_row (jobs, HelmJobRow, i);

      in_order = in_order && (i == 0 || row->priority <= row[-1].priority);
      if (!(classify (row, helm_job_style_get_demands (style, row->id)) & show))
        continue;
      if (!helm_job_is_started (row))
        g_ptr_array_add (helm_job_state_is_final (row->state) ? finished : pending, (gpointer) row);
      else if (!queues || helm_queues_place_job (queues, row))
        g_ptr_array_add (started, (gpointer) row);
    }
  if (!in_order)
    g_ptr_array_sort (pending, compare_priorities);

  if (style->xml)
    {
      helm_xml_begin ("job_info", "qstat/qstat");
      helm_xml_open ("queue_info", NULL);
    }
  else if (!style->by_queue && started->len + pending->len + finished->len > 0)
    {
      g_autofree char *heading = helm_job_style_dup_heading (style);

      puts (heading);
      helm_print_rule ('-', strlen (heading) - 1);
    }
  if (style->by_queue)
    helm_print_queues (queues, &options->queue_style, style);
  else
    print_rows (style, started);
  if (style->xml)
    {
      helm_xml_close ();
      helm_xml_open ("job_info", NULL);
    }
  print_section (style, pending,
                 " - PENDING JOBS - PENDING JOBS - PENDING JOBS - PENDING JOBS - PENDING JOBS");
  print_section (style, finished,
                 " -- FINISHED JOBS  -  FINISHED JOBS  -  FINISHED JOBS  -  FINISHED JOBS  --");
  if (style->xml)
    {
      helm_xml_close ();
      helm_xml_close ();
    }
}

static int
list (const Options *options)
{
  gboolean summary = strchr (options->grouping, 'c') != NULL;
  g_autoptr (HelmQueues) queues = NULL;
  g_auto (HelmJobStyle) style = {
    .xml = options->xml != NULL,
    .tickets = options->tickets != NULL,
    .urgency = options->urgency != NULL,
    .priorities = options->priorities != NULL,
    .requests = options->requests != NULL,
    .binding = !options->no_binding,
    .each_task = strchr (options->grouping, 'd') != NULL,
    .each_slot = strchr (options->grouping, 't') || options->subtasks,
    .by_queue = options->full || options->queue_style.resources || options->queue_style.explain,
    .queue_width = choose_queue_width (),
  };

  if (summary || style.by_queue || helm_queue_filter_is_set (&options->filter))
    queues = helm_queues_new (&options->filter);
  if (queues && queues->instances->len == 0 &&
      (options->filter.queues || options->filter.pes || options->filter.resources))
    helm_cli_die ("no queue matches the selection");
  if (!summary)
    {
      list_jobs (options, &style, queues);
      return EXIT_SUCCESS;
    }
  if (style.xml)
    helm_xml_begin ("job_info", "qstat/qstat");
  helm_print_queue_summary (queues, style.tickets, style.xml);
  if (style.xml)
    helm_xml_close ();
  return EXIT_SUCCESS;
}

int
helm_qstat_main (int argc, char **argv)
{
  Options options = { .users = "$user", .grouping = "" };
  g_auto (GStrv) operands = read_options (&options, argv + 1);
  g_autofree char *more_jobs = g_strjoinv (",", operands);
  const char *job_lists[] = { options.jobs, more_jobs, NULL };
  g_auto (GStrv) targets = helm_split_targets (job_lists);

  helm_prepare_long_output ();
  if (operands[0] && !options.jobs)
    helm_cli_die ("invalid option argument \"%s\"; to see one job, use -j", operands[0]);
  if (options.grouping[strspn (options.grouping, "cdt,")])
    helm_cli_die ("invalid argument \"%s\" for -g: use c, d or t", options.grouping);
  if (options.jobs)
    return helm_describe_jobs (targets, options.xml != NULL, !options.no_binding);
  return list (&options);
}
