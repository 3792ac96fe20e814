#include "config.h"

#include "cli/control.h"
#include "cli/job-rows.h"
#include "cli/output.h"
#include "cli/queues.h"
#include "cli/tasks.h"

#define LABEL_WIDTH 25
#define PRIOR_UNITS 100000
#define DEPARTMENT "defaultdepartment"

/* One line of the list. */
typedef struct
{
  const HelmJobRow *row;
  const char *instance;
  const char *tasks;
  const char *role; /* "MASTER", "SLAVE" or "" */
  gint64 slots;
  gboolean continues; /* a further slot of the job on the line above */
} Line;

static int
compare_id (gconstpointer id, gconstpointer demands)
{
  gint64 wanted = *(const gint64 *) id;
  gint64 found = ((const HelmDemands *) demands)->id;

  return (wanted > found) - (wanted < found);
}

const HelmDemands *
helm_job_style_get_demands (const HelmJobStyle *style, gint64 id)
{
  static const HelmDemands none;
  const HelmTable *table = style->demands;
  const HelmDemands *found =
      table->n_rows > 0 ? bsearch (&id, table->rows, table->n_rows, sizeof none, compare_id) : NULL;

  return found ? found : &none;
}

void
helm_job_style_clear (HelmJobStyle *style)
{
  g_clear_pointer (&style->demands, helm_table_free);
  g_clear_pointer (&style->usage, g_hash_table_unref);
}

static const HelmAccount *
find_usage (HelmJobStyle *style, const HelmJobRow *row)
{
  HelmTable *attempts;

  if (!style->tickets || !helm_job_is_started (row))
    return NULL;
  if (!style->usage)
    style->usage =
        g_hash_table_new_full (g_int64_hash, g_int64_equal, g_free, (GDestroyNotify) helm_table_free);
  if (!(attempts = g_hash_table_lookup (style->usage, &row->id)))
    {
      g_autoptr (GVariant) job = helm_show_job (row->id, FALSE);

      if (!job)
        return NULL;
      attempts = helm_cli_table (job, "attempts", helm_account_type ());
      g_hash_table_insert (style->usage, g_memdup2 (&row->id, sizeof row->id), attempts);
    }
  for (gsize i = 0; i < attempts->n_rows; i++)
    {
      const HelmAccount *attempt = helm_table_row (attempts, HelmAccount, i);

      if (attempt->number == 0 && g_str_equal (attempt->tasks, row->tasks))
        return attempt;
    }
  return NULL;
}

static gboolean
shows_time (const HelmJobStyle *style)
{
  return !style->tickets || style->urgency;
}

static gint64
get_time_ms (const HelmJobRow *row)
{
  return helm_job_is_started (row) && row->started_ms ? row->started_ms : row->submitted_ms;
}

/* The heading up to the queue's column. */
static GString *
begin_heading (const HelmJobStyle *style)
{
  const struct
  {
    gboolean shown;
    const char *text;
  } parts[] = {
    { TRUE, "job-ID  prior   " },
    { style->urgency || style->priorities, "nurg    " },
    { style->priorities, "npprior " },
    { style->tickets || style->priorities, "ntckts  " },
    { style->urgency, "urg      rrcontr  wtcontr  dlcontr  " },
    { style->priorities, " ppri " },
    { TRUE, "name       user         " },
    { style->tickets, "project          department " },
    { TRUE, "state " },
    { shows_time (style), "submit/start at     " },
    { style->urgency, " deadline           " },
    { style->tickets, "cpu        mem     io      tckts ovrts otckt ftckt stckt share " },
  };
  GString *heading = g_string_new (NULL);

  for (gsize i = 0; i < G_N_ELEMENTS (parts); i++)
    if (parts[i].shown)
      g_string_append (heading, parts[i].text);
  return heading;
}

char *
helm_job_style_dup_heading (const HelmJobStyle *style)
{
  GString *heading = begin_heading (style);

  g_string_append_printf (heading, "%-*s %s ja-task-ID ", style->queue_width, "queue",
                          style->each_slot ? "master" : "slots");
  return g_string_free (heading, FALSE);
}

/* There are no tickets and no urgency, so those columns hold what Grid Engine shows without such policies. */
static void
print_job_columns (HelmJobStyle *style, const HelmJobRow *row)
{
  gint64 prior = (gint64) (helm_job_get_prior (row) * PRIOR_UNITS + 0.5);
  const HelmAccount *usage = find_usage (style, row);

  helm_print_digits (row->id, 7, ' ', ' ');
  helm_print_digits (prior / PRIOR_UNITS, 1, ' ', '.');
  helm_print_digits (prior % PRIOR_UNITS, 5, '0', ' ');
  if (style->urgency || style->priorities)
    fputs ("0.00000 ", stdout);
  if (style->priorities)
    printf ("%.5f ", helm_job_get_prior (row));
  if (style->tickets || style->priorities)
    fputs ("0.00000 ", stdout);
  if (style->urgency)
    fputs ("       0        0        0        0 ", stdout);
  if (style->priorities)
    printf ("%5d ", (int) row->priority);
  helm_print_cell (row->name, 10);
  helm_print_cell (row->owner, 12);
  if (style->tickets)
    {
      helm_print_cell (*row->project ? row->project : "NA", 16);
      helm_print_cell (DEPARTMENT, 10);
    }
  helm_print_cell (helm_job_show_state (row), 5);
  if (shows_time (style))
    {
      fputs (helm_show_time (get_time_ms (row), HELM_TIME_COLUMN), stdout);
      putchar (' ');
    }
  if (style->urgency)
    helm_print_cell ("", 19);
  if (usage)
    {
      g_autofree char *cpu = helm_show_cpu_time (helm_account_get_cpu (usage), TRUE);

      printf ("%s %7.5f %7.5f ", cpu, helm_account_get_memory (usage), helm_account_get_io (usage));
    }
  else if (style->tickets)
    fputs (helm_job_is_started (row) ? "NA         NA      NA      " : "                           ", stdout);
  if (style->tickets)
    fputs ("    0     0     0     0     0 0.00  ", stdout);
}

static void
print_list (const HelmJobStyle *style, const char *label, const char *tag, const char *lines)
{
  g_auto (GStrv) items = NULL;
  g_autofree char *joined = NULL;

  if (helm_is_empty (lines))
    return;
  items = g_strsplit (lines, "\n", -1);
  joined = g_strjoinv (", ", items);
  if (style->xml)
    for (char **item = items; *item; item++)
      helm_xml_text (tag, *item);
  else
    helm_print_line ("       %s: %s", label, joined);
}

static void
print_resources (const HelmJobStyle *style, const char *lines, gboolean hard)
{
  const char *label = hard ? "       Hard Resources:" : "       Soft Resources:";
  g_auto (GStrv) requests = NULL;
  g_auto (GStrv) shown = NULL;

  if (helm_is_empty (lines))
    {
      if (!style->xml)
        helm_print_text_field (LABEL_WIDTH, label, "");
      return;
    }
  requests = g_strsplit (lines, "\n", -1);
  shown = helm_show_requests (requests);
  for (char **request = shown; *request; request++)
    {
      g_autofree char *name = NULL;
      const char *value = helm_pair_split (*request, &name);

      if (!style->xml)
        helm_print_field (LABEL_WIDTH, request == shown ? label : "", "%s%s", *request,
                          hard ? " (0.000000)" : "");
      else if (hard)
        helm_xml_leaf ("hard_request", value, "name", name, "resource_contribution", "0.000000", NULL);
      else
        helm_xml_leaf ("soft_request", value, "name", name, NULL);
    }
}

static void
print_request (const HelmJobStyle *style, const char *label, const char *tag, const char *pe,
               const char *value)
{
  if (!style->xml)
    {
      g_autofree char *with_pe = pe ? g_strconcat (pe, " ", value, NULL) : NULL;

      fputs ("       ", stdout);
      helm_print_text_field (LABEL_WIDTH - 7, label, pe ? with_pe : value);
    }
  else if (pe)
    helm_xml_leaf (tag, value, "name", pe, NULL);
  else if (tag)
    helm_xml_text (tag, value);
}

static void
print_requests (const HelmJobStyle *style, const HelmJobRow *row)
{
  const HelmDemands *demands = helm_job_style_get_demands (style, row->id);
  gboolean started = helm_job_is_started (row);
  g_autofree char *lead = started ? g_strndup (row->allotment, strcspn (row->allotment, "=")) : NULL;
  g_autofree char *granted = started && *row->pe ? g_strdup_printf ("%d", (int) row->slots) : NULL;
  g_autofree char *binding = helm_show_binding (demands->binding);

  print_request (style, "Full jobname:", "full_job_name", NULL, row->name);
  if (lead)
    print_request (style, "Master Queue:", NULL, NULL, lead);
  if (!helm_is_empty (demands->pe))
    print_request (style, "Requested PE:", "requested_pe", demands->pe, demands->slots);
  if (granted)
    print_request (style, "Granted PE:", "granted_pe", row->pe, granted);
  print_resources (style, demands->resources, TRUE);
  print_resources (style, demands->soft_resources, FALSE);
  print_list (style, "Hard requested queues", "hard_req_queue", demands->queues);
  print_list (style, "Soft requested queues", "soft_req_queue", demands->soft_queues);
  print_list (style, "Master task hard requested queues", "master_hard_req_queue", demands->master_queues);
  print_list (style, "Predecessor Jobs (request)", "predecessor_jobs_req", demands->after);
  print_list (style, "Predecessor Jobs", "predecessor_jobs", demands->waits_for);
  print_list (style, "Predecessor Array Jobs (request)", "ad_predecessor_jobs_req", demands->after_tasks);
  print_list (style, "Predecessor Array Jobs", "ad_predecessor_jobs", demands->waits_for_tasks);
  if (style->binding)
    print_request (style, "Binding:", "binding", NULL, binding);
}

static void
print_text_line (HelmJobStyle *style, const Line *line)
{
  if (line->continues)
    {
      g_autoptr (GString) heading = begin_heading (style);

      printf ("%*s", (int) heading->len, "");
    }
  else
    print_job_columns (style, line->row);
  if (!style->by_queue)
    helm_print_cell (line->instance, style->queue_width);
  if (style->each_slot)
    helm_print_cell (line->role, 6);
  else
    helm_print_digits (line->slots, 5, ' ', ' ');
  puts (*line->tasks ? line->tasks : "       ");
  if (style->requests && !line->continues)
    print_requests (style, line->row);
}

static void
print_zeros (const char *const *tags)
{
  for (; *tags; tags++)
    helm_xml_text (*tags, "0");
}

static void
print_xml_line (HelmJobStyle *style, const Line *line)
{
  static const char *const urgencies[] = { "JB_rrcontr", "JB_wtcontr", "JB_dlcontr", NULL };
  static const char *const tickets[] = {
    "tickets", "JB_override_tickets", "JB_jobshare", "otickets", "ftickets", "stickets", NULL
  };
  const HelmJobRow *row = line->row;
  const HelmAccount *usage = find_usage (style, row);
  gboolean started = helm_job_is_started (row);
  const char *phase = helm_job_state_is_final (row->state) ? "zombie" : "pending";

  helm_xml_open ("job_list", "state", started ? "running" : phase, NULL);
  helm_xml_int ("JB_job_number", row->id);
  helm_xml_double ("JAT_prio", helm_job_get_prior (row));
  if (style->tickets || style->priorities)
    helm_xml_double ("JAT_ntix", 0);
  if (style->priorities)
    helm_xml_double ("JB_nppri", helm_job_get_prior (row));
  if (style->urgency || style->priorities)
    helm_xml_double ("JB_nurg", 0);
  if (style->urgency)
    print_zeros (urgencies);
  if (style->priorities)
    helm_xml_int ("JB_priority", row->priority);
  helm_xml_text ("JB_name", row->name);
  helm_xml_text ("JB_owner", row->owner);
  if (style->tickets)
    {
      helm_xml_text ("JB_project", row->project);
      helm_xml_text ("JB_department", DEPARTMENT);
    }
  helm_xml_text ("state", helm_job_show_state (row));
  helm_xml_text (started ? "JAT_start_time" : "JB_submission_time",
                 helm_show_time (get_time_ms (row), HELM_TIME_XML));
  if (usage)
    {
      helm_xml_double ("cpu_usage", helm_account_get_cpu (usage));
      helm_xml_double ("mem_usage", helm_account_get_memory (usage));
      helm_xml_double ("io_usage", helm_account_get_io (usage));
    }
  if (style->tickets)
    {
      print_zeros (tickets);
      helm_xml_double ("JAT_share", 0);
    }
  if (!style->by_queue)
    helm_xml_text ("queue_name", line->instance);
  if (*line->role)
    helm_xml_text ("master", line->role);
  helm_xml_int ("slots", line->slots);
  if (*line->tasks)
    helm_xml_text ("tasks", line->tasks);
  if (style->requests)
    print_requests (style, row);
  helm_xml_close ();
}

static void
print_line (HelmJobStyle *style, const Line *line)
{
  (style->xml ? print_xml_line : print_text_line) (style, line);
}

/* The script is the master, and each slot of a parallel job is a slave. */
static void
print_slots (HelmJobStyle *style, const HelmJobRow *row, const char *instance, gint64 slots)
{
  Line line = { row, instance, row->tasks, "MASTER", 1 };

  if (helm_job_is_led_from (row, instance))
    {
      print_line (style, &line);
      line.continues = TRUE;
    }
  line.role = "SLAVE";
  for (gint64 i = 0; *row->pe && i < slots; i++)
    {
      print_line (style, &line);
      line.continues = TRUE;
    }
}

static void
print_started (HelmJobStyle *style, const HelmJobRow *row, const char *only)
{
  g_auto (GStrv) shares = helm_split_list (row->allotment);

  for (char **share = shares; *share; share++)
    {
      g_autofree char *instance = NULL;
      gint64 slots = g_ascii_strtoll (helm_or_empty (helm_pair_split (*share, &instance)), NULL, 10);

      if (only && !g_str_equal (instance, only))
        continue;
      if (style->each_slot)
        print_slots (style, row, instance, slots);
      else if (only || share == shares)
        print_line (style, &(Line){ row, instance, row->tasks, "", only ? slots : row->slots });
    }
}

void
helm_print_job_row (HelmJobStyle *style, const HelmJobRow *row, const char *instance)
{
  char task[32];
  Line line = { row, "", row->tasks, "", row->slots };

  if (helm_job_is_started (row) && *row->allotment)
    print_started (style, row, instance);
  else if (!style->each_task || !*row->tasks)
    print_line (style, &line);
  else
    for (HelmTaskIter iter = { row->tasks }; helm_task_iter_next (&iter);)
      {
        g_snprintf (task, sizeof task, "%" G_GINT64_FORMAT, iter.task);
        line.tasks = task;
        print_line (style, &line);
      }
}
