#include "config.h"

#include "cli/commands.h"
#include "cli/fairness/qacct-report.h"
#include "cli/flags.h"
#include "cli/job-facts.h"
#include "cli/output.h"
#include "cli/qacct-file.h"
#include "cli/queues.h"
#include "cli/tasks.h"
#include "common/quantity.h"
#include "common/submit/options.h"

#include <fnmatch.h>

#define MS_A_DAY (G_GINT64_CONSTANT (86400) * 1000)
#define USAGE_HEADING \
  "    WALLCLOCK         UTIME         STIME           CPU             MEMORY                 IO                IOW"

/* What records can be chosen and summed by, in the order of the columns. */
typedef enum
{
  KEY_PERIOD,
  KEY_HOST,
  KEY_QUEUE,
  KEY_GROUP,
  KEY_OWNER,
  KEY_PROJECT,
  KEY_DEPARTMENT,
  KEY_PE,
  KEY_SLOTS,
  KEY_ACCOUNT,
  N_KEYS,
} Key;

static const char *const key_headings[N_KEYS] = { "PERIOD", "HOST",    "CLUSTER QUEUE", "GROUP",
                                                  "OWNER",  "PROJECT", "DEPARTMENT",    "PE",
                                                  "SLOTS",  "ACCOUNT" };

typedef struct
{
  const char *keys[N_KEYS]; /* NULL if not asked for; empty for every value */

  const char *file;
  const char *jobs;
  const char *tasks;
  const char *by_end;
  const char *report; /* empty, or the length of a period */
  const char *resources;
  gint64 since_ms;
  gint64 until_ms;
  HelmQueues *queues; /* those that offer the resources */
} Query;

typedef struct
{
  gint64 wallclock_s;
  double user_s;
  double system_s;
  double cpu_s;
  double memory;
  double io;
  double io_wait_s;
  HelmReportSum report;
} Sum;

static gint64
parse_date (const char *option, const char *text)
{
  gint64 time_ms = 0;

  if (text && !helm_parse_date_time (text, &time_ms))
    helm_cli_die ("invalid argument \"%s\" for %s: write [[CC]YY]MMDDhhmm[.SS]", text, option);
  return time_ms;
}

static void
set_period (Query *query, const char *begin, const char *end, const char *days)
{
  gint64 n_days;

  query->since_ms = parse_date ("-b", begin);
  /* The last second counts in full. */
  query->until_ms = end ? parse_date ("-e", end) + 999 : 0;
  if (!days)
    return;
  if (!helm_parse_int (days, 1, 1000000, &n_days))
    helm_cli_die ("invalid argument \"%s\" for -d: write a number of days", days);
  if (!begin)
    query->since_ms = MAX ((end ? query->until_ms : g_get_real_time () / 1000) - n_days * MS_A_DAY, 0);
  else if (!end)
    query->until_ms = query->since_ms + n_days * MS_A_DAY;
}

static void
read_query (Query *query, char **words)
{
  const char *begin = NULL;
  const char *end = NULL;
  const char *days = NULL;
  const char *reservation = NULL;
  const char *ignored = NULL;
  const HelmFlag flags[] = {
    { "-A", "ACCOUNT", &query->keys[KEY_ACCOUNT], "sum for this account" },
    { "-ar", "[ID]", &reservation, "refused: there are no advance reservations" },
    { "-b", "DATE_TIME", &begin, "only jobs started from [[CC]YY]MMDDhhmm[.SS]" },
    { "-d", "DAYS", &days, "only jobs started in the last days, or from -b, or up to -e" },
    { "-D", "[DEPARTMENT]", &query->keys[KEY_DEPARTMENT], "sum by department, of which the master has one" },
    { "-e", "DATE_TIME", &end, "only jobs started up to this time" },
    { "-E", NULL, &query->by_end, "-b, -d and -e go by the time that jobs ended" },
    { "-f", "FILE", &query->file,
      "read this accounting file of Grid Engine's instead; - for standard input" },
    { "-g", "[GROUP]", &query->keys[KEY_GROUP], "sum for this group, or for each" },
    { "-h", "[HOST]", &query->keys[KEY_HOST], "sum for this host, or for each" },
    { "-j", "[JOB]", &query->jobs, "list the records of an id, name or pattern, or all" },
    { "-l", "NAME=VALUE,...", &query->resources, "only jobs in queues that offer these resources" },
    { "-m", NULL, &ignored, "ignored: a parallel job has one record" },
    { "-o", "[USER]", &query->keys[KEY_OWNER], "sum for this user, or for each (also -u)", "-u" },
    { "-P", "[PROJECT]", &query->keys[KEY_PROJECT], "sum for this project, or for each" },
    { "-pe", "[NAME]", &query->keys[KEY_PE], "sum for this parallel environment, or for each" },
    { "-q", "[QUEUE[@HOST]]", &query->keys[KEY_QUEUE], "sum for this queue, or for each" },
    { "-report", "[day|week|month|year]", &query->report,
      "sum slot-hours, CPU use, GPU-hours and waits, in all or by period" },
    { "-slots", "[COUNT]", &query->keys[KEY_SLOTS], "sum for this number of slots, or for each" },
    { "-t", "FIRST[-LAST[:STEP]],...", &query->tasks, "with -j, only these tasks" },
    { 0 },
  };

  g_strfreev (helm_parse_flags (words, flags, NULL));
  if (reservation)
    helm_cli_die ("-ar is refused: there are no advance reservations");
  if (query->tasks && !query->jobs)
    helm_cli_die ("-t needs -j");
  helm_tasks_check (query->tasks);
  if (query->report && query->jobs)
    helm_cli_die ("-report does not go with -j");
  helm_report_check_period (helm_or_empty (query->report));
  query->keys[KEY_PERIOD] = helm_is_empty (query->report) ? NULL : "";
  set_period (query, begin, end, days);
}

static char *
dup_key (const HelmCharge *charge, Key key)
{
  const HelmAccount *account = charge->account;
  const char *texts[N_KEYS] = {
    [KEY_QUEUE] = *account->queue ? account->queue : "UNKNOWN",
    [KEY_GROUP] = account->group,
    [KEY_OWNER] = account->owner,
    [KEY_PROJECT] = account->project,
    [KEY_DEPARTMENT] = charge->department,
    [KEY_PE] = account->pe,
    [KEY_ACCOUNT] = *account->account ? account->account : "sge",
  };

  if (key == KEY_HOST)
    return helm_account_dup_host (account);
  if (key == KEY_SLOTS)
    return g_strdup_printf ("%d", (int) account->slots);
  return helm_printable (*texts[key] ? texts[key] : "NONE");
}

static char *
dup_instance (const HelmAccount *account)
{
  return g_strndup (account->allotment, strcspn (account->allotment, "="));
}

static gboolean
is_in_period (const Query *query, gint64 time_ms)
{
  return time_ms >= query->since_ms && (!query->until_ms || time_ms <= query->until_ms);
}

static gboolean
is_chosen (const Query *query, const HelmCharge *charge)
{
  const HelmAccount *account = charge->account;

  for (Key key = 0; key < N_KEYS; key++)
    if (!helm_is_empty (query->keys[key]))
      {
        g_autofree char *value = key == KEY_QUEUE && strchr (query->keys[key], '@') ? dup_instance (account)
                                                                                    : dup_key (charge, key);

        if (fnmatch (query->keys[key], value, key == KEY_HOST ? FNM_CASEFOLD : 0) != 0)
          return FALSE;
      }
  if (query->queues)
    {
      g_autofree char *instance = dup_instance (account);

      if (!g_hash_table_contains (query->queues->by_name, instance))
        return FALSE;
    }
  return !query->by_end || is_in_period (query, account->ended_ms);
}

/* Tasks that were deleted together share a record, but each is shown by itself. Returns how many were. */
static gsize
print_records (const Query *query, const HelmCharge *charge)
{
  const HelmAccount *account = charge->account;
  gsize n_printed = 0;

  if (!*account->tasks && !query->tasks)
    {
      helm_print_charge (charge, 0);
      return 1;
    }
  for (HelmTaskIter iter = { account->tasks }; helm_task_iter_next (&iter);)
    if (!query->tasks || helm_tasks_contain (query->tasks, iter.task))
      {
        helm_print_charge (charge, iter.task);
        n_printed++;
      }
  return n_printed;
}

/* @sums maps the values of the chosen keys, each ended by a line feed, to a Sum. */
static void
add_to_sums (GHashTable *sums, const Query *query, const HelmCharge *charge)
{
  const HelmAccount *account = charge->account;
  g_autoptr (GString) name = g_string_new (NULL);
  Sum *sum;

  for (Key key = 0; key < N_KEYS; key++)
    if (query->keys[key])
      {
        g_autofree char *value =
            key == KEY_PERIOD ? helm_report_name_period (query->report, account) : dup_key (charge, key);

        g_string_append_printf (name, "%s\n", value);
      }
  if (!(sum = g_hash_table_lookup (sums, name->str)))
    {
      sum = g_new0 (Sum, 1);
      g_hash_table_insert (sums, g_strdup (name->str), sum);
    }
  sum->wallclock_s += charge->wallclock_s;
  sum->user_s += account->user_s;
  sum->system_s += account->system_s;
  sum->cpu_s += charge->cpu_s;
  sum->memory += charge->memory_gb_s;
  sum->io += charge->io_gb;
  sum->io_wait_s += charge->io_wait_s;
  if (query->report)
    helm_report_add (&sum->report, account);
}

typedef struct
{
  const Query *query;
  GHashTable *sums;
  gsize n_printed;
} Reading;

static void
print_or_add (Reading *reading, const HelmCharge *charge)
{
  const Query *query = reading->query;

  if (!is_chosen (query, charge))
    return;
  if (query->jobs)
    reading->n_printed += print_records (query, charge);
  if (helm_is_empty (query->jobs))
    add_to_sums (reading->sums, query, charge);
}

/* Chooses by job and start, as the master does among its own records. */
static void
take_from_file (const HelmCharge *charge, gpointer data)
{
  const Query *query = ((const Reading *) data)->query;
  const HelmAccount *account = charge->account;
  gint64 id;

  if (!helm_is_empty (query->jobs) &&
      (helm_parse_int (query->jobs, 1, G_MAXINT64, &id) ? id != account->id
                                                        : !helm_name_matches (query->jobs, account->name)))
    return;
  if (query->by_end || is_in_period (query, account->started_ms))
    print_or_add (data, charge);
}

/* Grid Engine's sums put all of a parallel job down to its lead host. A report gives each host its slots, and
 * as large a part of the CPU time. */
static void
add_by_host (Reading *reading, const HelmAccount *whole)
{
  g_auto (GStrv) shares = helm_split_list (whole->allotment);

  for (char **share = shares; *share; share++)
    {
      g_auto (GStrv) words = g_strsplit_set (*share, "@=", 3);
      HelmAccount part = *whole;
      HelmCharge charge;

      if (g_strv_length (words) < 3 || !helm_parse_int (words[2], 1, whole->slots, &part.slots))
        continue;
      part.queue = words[0];
      part.hosts = words[1];
      part.allotment = *share;
      part.user_s *= (double) part.slots / (double) whole->slots;
      part.system_s *= (double) part.slots / (double) whole->slots;
      charge = helm_account_get_charge (&part);
      print_or_add (reading, &charge);
    }
}

static void
read_from_master (Reading *reading)
{
  const Query *query = reading->query;
  gboolean by_host =
      query->report && (query->keys[KEY_HOST] || strchr (helm_or_empty (query->keys[KEY_QUEUE]), '@'));
  gboolean more = TRUE;
  gint64 after = 0;

  while (more)
    {
      g_autoptr (GVariant) reply =
          helm_cli_call ("account-list",
                         helm_dict_new ("target", helm_variant_new_text (query->jobs), "since_ms",
                                        g_variant_new_int64 (query->by_end ? 0 : query->since_ms), "until_ms",
                                        g_variant_new_int64 (query->by_end ? 0 : query->until_ms), "after",
                                        g_variant_new_int64 (after), NULL));
      g_autoptr (HelmTable) accounts = helm_cli_table (reply, "accounts", helm_account_type ());

      for (gsize i = 0; i < accounts->n_rows; i++)
        {
          HelmCharge charge = helm_account_get_charge (helm_table_row (accounts, HelmAccount, i));

          after = charge.account->number;
          if (by_host && strchr (charge.account->allotment, ','))
            add_by_host (reading, charge.account);
          else
            print_or_add (reading, &charge);
        }
      more = helm_dict_get_bool (reply, "more") && accounts->n_rows > 0;
    }
}

static void
print_sum (const Query *query, const Sum *sum, double all_slot_s)
{
  if (query->report)
    helm_report_print (&sum->report, all_slot_s);
  else
    printf ("%13" G_GINT64_FORMAT " %13.3f %13.3f %13.3f %18.3f %18.3f %18.3f\n", sum->wallclock_s,
            sum->user_s, sum->system_s, sum->cpu_s, sum->memory, sum->io, sum->io_wait_s);
}

static void
print_sums (const Query *query, GHashTable *sums)
{
  g_autoptr (GList) names = g_list_sort (g_hash_table_get_keys (sums), (GCompareFunc) helm_compare_names);
  const char *headings[N_KEYS];
  int widths[N_KEYS]; /* negative for the columns that are aligned left */
  int n_columns = 0;
  const char *heading = query->report ? HELM_REPORT_HEADING : USAGE_HEADING;
  gsize length = strlen (heading);
  double all_slot_s = 0;

  for (Key key = 0; key < N_KEYS; key++)
    if (query->keys[key])
      {
        headings[n_columns] = key_headings[key];
        widths[n_columns++] = (int) strlen (key_headings[key]);
      }
  for (GList *name = names; name; name = name->next)
    {
      g_auto (GStrv) values = g_strsplit (name->data, "\n", -1);

      all_slot_s += ((const Sum *) g_hash_table_lookup (sums, name->data))->report.slot_s;
      for (int i = 0; i < n_columns; i++)
        widths[i] = MAX (widths[i], (int) strlen (values[i]));
    }

  if (n_columns == 0)
    puts ("Total System Usage");
  for (int i = 0; i < n_columns; i++)
    {
      length += widths[i] + 1;
      if (headings[i] != key_headings[KEY_SLOTS])
        widths[i] = -widths[i];
      printf ("%*s ", widths[i], headings[i]);
    }
  puts (heading);
  helm_print_rule ('=', length);
  if (n_columns == 0 && !names)
    print_sum (query, &(Sum){ 0 }, 0);
  for (GList *name = names; name; name = name->next)
    {
      g_auto (GStrv) values = g_strsplit (name->data, "\n", -1);

      for (int i = 0; i < n_columns; i++)
        printf ("%*s ", widths[i], values[i]);
      print_sum (query, g_hash_table_lookup (sums, name->data), all_slot_s);
    }
}

int
helm_qacct_main (int argc, char **argv)
{
  g_autoptr (GHashTable) sums = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, g_free);
  g_autoptr (HelmQueues) queues = NULL;
  g_auto (GStrv) job_and_tasks = NULL;
  g_autofree char *job = NULL;
  Query query = { 0 };
  Reading reading = { &query, sums };

  read_query (&query, argv + 1);
  job_and_tasks = g_strsplit (helm_or_empty (query.jobs), ".", 2);
  if (job_and_tasks[0] && job_and_tasks[1] && helm_is_job_id (job_and_tasks[0]) &&
      g_ascii_isdigit (*job_and_tasks[1]))
    {
      query.jobs = job_and_tasks[0];
      query.tasks = job_and_tasks[1];
    }
  if (query.resources)
    queues = helm_queues_new (&(HelmQueueFilter){ .resources = query.resources });
  query.queues = queues;

  helm_prepare_long_output ();
  if (query.file)
    helm_read_accounting_file (query.file, take_from_file, &reading);
  else
    read_from_master (&reading);
  if (helm_is_empty (query.jobs))
    print_sums (&query, sums);
  if (helm_is_empty (query.jobs) || reading.n_printed > 0)
    return EXIT_SUCCESS;
  job = helm_printable (query.jobs);
  if (query.tasks)
    fprintf (stderr, "error: Job-array tasks %s.%s not found\n", job, query.tasks);
  else
    fprintf (stderr, "error: job %s %s not found\n", helm_is_job_id (job) ? "id" : "name", job);
  return EXIT_FAILURE;
}
