#include "config.h"

#include "cli/commands.h"
#include "cli/flags.h"
#include "cli/job-facts.h"
#include "cli/offers.h"
#include "cli/output.h"

#include <math.h>

#define NAME_WIDTH 23
#define ARCH_WIDTH 12

typedef struct
{
  const char *resources;
  const char *hosts;
  const char *jobs;
  const char *requests;
  const char *no_topology;
  const char *queues;
  const char *users;
  const char *xml;
} Options;

typedef enum
{
  COLUMN_COUNT,
  COLUMN_TOPOLOGY,
  COLUMN_LOAD,
  COLUMN_MEMORY,
} ColumnKind;

static const struct
{
  const char *heading; /* as wide as the column */
  const char *name;
  ColumnKind kind;
  const char *fact; /* which stays known while the host is away */
} columns[] = {
  { "NCPU", "num_proc", COLUMN_COUNT, "num_proc" },
  { "NSOC", "m_socket", COLUMN_TOPOLOGY, "sockets" },
  { "NCOR", "m_core", COLUMN_TOPOLOGY, "cores" },
  { "NTHR", "m_thread", COLUMN_TOPOLOGY, "threads" },
  { " LOAD", "load_avg", COLUMN_LOAD },
  { " MEMTOT", "mem_total", COLUMN_MEMORY, "mem_total" },
  { " MEMUSE", "mem_used", COLUMN_MEMORY },
  { " SWAPTO", "swap_total", COLUMN_MEMORY, "swap_total" },
  { " SWAPUS", "swap_used", COLUMN_MEMORY },
};

static gboolean
is_shown (const Options *options, gsize column)
{
  return columns[column].kind != COLUMN_TOPOLOGY || !options->no_topology;
}

static const char *const *
get_column_names (void)
{
  static const char *names[G_N_ELEMENTS (columns) + 1];

  for (gsize i = 0; i < G_N_ELEMENTS (columns); i++)
    names[i] = columns[i].name;
  return names;
}

static char *
show_value (GVariant *host, gsize column, double value)
{
  g_autoptr (GVariant) facts = host && isnan (value) && columns[column].fact
                                   ? g_variant_lookup_value (host, "facts", G_VARIANT_TYPE_VARDICT)
                                   : NULL;

  if (facts && helm_dict_get_int (facts, "num_proc"))
    value = (double) helm_dict_get_int (facts, columns[column].fact);
  if (isnan (value))
    return g_strdup ("-");
  if (columns[column].kind == COLUMN_MEMORY)
    return helm_show_bytes (value, 1);
  return g_strdup_printf ("%.*f", columns[column].kind == COLUMN_LOAD ? 2 : 0, value);
}

static void
print_heading (const Options *options)
{
  g_autoptr (GString) heading = g_string_new (NULL);

  g_string_printf (heading, "%-*s %-*s", NAME_WIDTH, "HOSTNAME", ARCH_WIDTH, "ARCH");
  for (gsize i = 0; i < G_N_ELEMENTS (columns); i++)
    if (is_shown (options, i))
      g_string_append_printf (heading, " %s", columns[i].heading);
  puts (heading->str);
  helm_print_rule ('-', heading->len);
}

/* A long name pushes its line out rather than being cut, because scripts pass it on to other commands. */
static void
print_values (const Options *options, const char *name, GVariant *host)
{
  g_autofree char *arch = helm_host_dup_arch (host);
  double values[G_N_ELEMENTS (columns)];
  const char *gap = "";

  helm_host_get_loads (host, get_column_names (), values);
  if (options->xml)
    helm_xml_leaf ("hostvalue", arch ? arch : "-", "name", "arch_string", NULL);
  else
    {
      helm_print_cell (name, MAX (NAME_WIDTH, (int) strlen (name)));
      helm_print_cell (arch ? arch : "-", ARCH_WIDTH);
    }
  for (gsize i = 0; i < G_N_ELEMENTS (columns); i++)
    {
      g_autofree char *value = is_shown (options, i) ? show_value (host, i, values[i]) : NULL;

      if (value && options->xml)
        helm_xml_leaf ("hostvalue", value, "name", columns[i].name, NULL);
      else if (value)
        printf ("%s%*s", gap, (int) strlen (columns[i].heading), value);
      gap = " ";
    }
  if (!options->xml)
    putchar ('\n');
}

static void
print_offers (const Options *options, HelmObjectCache *objects, GVariant *host)
{
  g_autoptr (GPtrArray) offers = helm_list_offers (objects, host, NULL, options->resources);

  for (guint i = 0; i < offers->len; i++)
    {
      const HelmOffer *offer = offers->pdata[i];
      const char *lead = i == 0 && *options->resources ? "    Host Resource(s):      " : "   ";

      if (options->xml)
        helm_xml_leaf ("resourcevalue", offer->value, "name", offer->name, "dominance", offer->source, NULL);
      else
        helm_print_line ("%s%s:%s=%s", lead, offer->source, offer->name, offer->value);
    }
}

static void
print_queue (const Options *options, const HelmInstance *instance)
{
  const char *queue = instance->row->queue;
  g_autofree char *slots = helm_instance_show_slots (instance);
  g_autofree char *used = g_strdup_printf ("%d", (int) instance->row->slots_used);
  g_autofree char *total = g_strdup_printf ("%d", (int) instance->row->slots);
  const char *values[][2] = {
    { "qtype_string", "BIP" },
    { "slots_used", used },
    { "slots", total },
    { "slots_resv", "0" },
    { "state_string", instance->states },
  };

  if (!options->xml)
    {
      helm_print_line ("   %-20s BIP   %-13s %s", queue, slots, instance->states);
      return;
    }
  helm_xml_open ("queue", "name", queue, NULL);
  for (gsize i = 0; i < G_N_ELEMENTS (values); i++)
    helm_xml_leaf ("queuevalue", values[i][1], "qname", queue, "name", values[i][0], NULL);
  helm_xml_close ();
}

static void
print_slot_xml (const HelmJobRow *row, const char *instance, const char *role)
{
  g_autofree char *id = g_strdup_printf ("%" G_GINT64_FORMAT, row->id);
  g_autofree char *prior = g_strdup_printf ("'%f'", helm_job_get_prior (row));
  g_autofree char *started = g_strdup_printf ("%" G_GINT64_FORMAT, row->started_ms / 1000);
  const char *values[][2] = {
    { "priority", prior },
    { "qinstance_name", instance },
    { "job_name", row->name },
    { "job_owner", row->owner },
    { "job_state", helm_job_show_state (row) },
    { "start_time", started },
    { "queue_name", instance },
    { "pe_master", role },
    { "taskid", row->tasks },
  };

  helm_xml_open ("job", "name", id, NULL);
  for (gsize i = 0; i < G_N_ELEMENTS (values); i++)
    if (*values[i][1])
      helm_xml_leaf ("jobvalue", values[i][1], "jobid", id, "name", values[i][0], NULL);
  helm_xml_close ();
}

static void
print_job (const Options *options, const HelmJobRow *row, const char *instance)
{
  gboolean leads = helm_job_is_led_from (row, instance);
  gint64 n_lines = leads + (*row->pe ? helm_job_slots_in (row, instance) : 0);

  for (gint64 i = 0; i < n_lines; i++)
    {
      const char *role = leads && i == 0 ? "MASTER" : "SLAVE";

      if (options->xml)
        {
          print_slot_xml (row, instance, role);
          continue;
        }
      if (i == 0)
        {
          printf ("%10" G_GINT64_FORMAT " %.5f ", row->id, helm_job_get_prior (row));
          helm_print_cell (row->name, 10);
          helm_print_cell (row->owner, 12);
          printf ("%-5s %s ", helm_job_show_state (row),
                  helm_show_time (row->started_ms ? row->started_ms : row->submitted_ms, HELM_TIME_COLUMN));
        }
      else
        helm_print_cell ("", 68);
      helm_print_cell (instance, 10);
      printf ("%-6s %s\n", role, *row->tasks ? row->tasks : "       ");
    }
}

static void
print_queues (const Options *options, const GPtrArray *instances)
{
  gboolean needs_heading = !options->xml;

  for (guint i = 0; instances && i < instances->len; i++)
    {
      const HelmInstance *instance = instances->pdata[i];

      if (options->queues)
        print_queue (options, instance);
      if (needs_heading && instance->jobs->len > 0)
        {
          fputs (
              "   job-ID  prior   name       user         state submit/start at     queue      master ja-task-ID \n   ",
              stdout);
          helm_print_rule ('-', 94);
          needs_heading = FALSE;
        }
      for (guint j = 0; j < instance->jobs->len; j++)
        print_job (options, instance->jobs->pdata[j], instance->name);
    }
}

/* @host is NULL for the line of the whole grid. */
static void
print_host (const Options *options, HelmObjectCache *objects, const char *name, GVariant *host,
            const GPtrArray *instances)
{
  if (options->xml)
    helm_xml_open ("host", "name", name, NULL);
  print_values (options, name, host);
  if (options->resources)
    print_offers (options, objects, host);
  print_queues (options, instances);
  if (options->xml)
    helm_xml_close ();
}

/* Host name → a GPtrArray of its instances. */
static GHashTable *
group_by_host (const HelmQueues *queues)
{
  GHashTable *groups =
      g_hash_table_new_full (g_str_hash, g_str_equal, NULL, (GDestroyNotify) g_ptr_array_unref);

  for (guint i = 0; i < queues->instances->len; i++)
    {
      HelmInstance *instance = helm_queues_get (queues, i);

      if (!g_hash_table_contains (groups, instance->row->host))
        g_hash_table_insert (groups, instance->row->host, g_ptr_array_new ());
      g_ptr_array_add (g_hash_table_lookup (groups, instance->row->host), instance);
    }
  return groups;
}

static void
place_jobs (HelmQueues *queues, const char *users)
{
  g_autoptr (GVariant) reply =
      helm_cli_call ("job-list", helm_dict_new ("users", helm_pack_list (users), "by_task",
                                                g_variant_new_boolean (TRUE), NULL));
  HelmTable *jobs = helm_cli_table (reply, "jobs", helm_job_row_type ());

  for (gsize i = 0; i < jobs->n_rows; i++)
    if (helm_job_is_started (helm_table_row (jobs, HelmJobRow, i)))
      helm_queues_place_job (queues, helm_table_row (jobs, HelmJobRow, i));
  g_ptr_array_add (queues->tables, jobs);
}

int
helm_qhost_main (int argc, char **argv)
{
  Options options = { 0 };
  const HelmFlag flags[] = {
    { "-F", "[NAME,...]", &options.resources, "with these resources, or all" },
    { "-h", "HOST,...", &options.hosts, "only these hosts" },
    { "-j", NULL, &options.jobs, "with the jobs on each host" },
    { "-l", "NAME=VALUE,...", &options.requests, "only hosts that offer these resources" },
    { "-ncb", NULL, &options.no_topology, "without sockets, cores and threads" },
    { "-q", NULL, &options.queues, "with the queues on each host" },
    { "-u", "USER,...", &options.users, "with the jobs of these users" },
    { "-xml", NULL, &options.xml, "print XML" },
    { 0 },
  };
  g_auto (HelmObjectCache) objects = { 0 };
  g_autoptr (HelmQueues) queues = NULL;
  g_autoptr (GHashTable) instances = NULL;

  g_autoptr (GVariant) reply = NULL;
  g_autoptr (GVariantIter) hosts = NULL;
  GVariant *host;

  g_strfreev (helm_parse_flags (argv + 1, flags, NULL));
  reply = helm_cli_call (
      "object-list",
      helm_dict_new ("noun", helm_variant_new_text (helm_noun_name (HELM_NOUN_HOST)), "names",
                     helm_pack_list (options.hosts), "values",
                     options.resources ? NULL : helm_variant_new_texts (get_column_names ()), NULL));
  queues = helm_queues_new (&(HelmQueueFilter){ .resources = options.requests });
  instances = group_by_host (queues);
  if (options.jobs || options.users)
    place_jobs (queues, options.users);
  if (options.requests && queues->instances->len == 0 && !options.xml)
    return EXIT_SUCCESS;

  if (options.xml)
    {
      helm_xml_use_qhost_style ();
      helm_xml_begin ("qhost", "qhost/qhost");
    }
  else
    print_heading (&options);
  print_host (&options, &objects, HELM_CONFIG_NAME, NULL, NULL);
  if (g_variant_lookup (reply, "objects", "aa{sv}", &hosts))
    while (g_variant_iter_loop (hosts, "@a{sv}", &host))
      {
        const char *name = helm_or_empty (helm_dict_get_text (host, "name"));

        if (!options.requests || g_hash_table_contains (instances, name))
          print_host (&options, &objects, name, host, g_hash_table_lookup (instances, name));
      }
  if (options.xml)
    helm_xml_close ();
  return EXIT_SUCCESS;
}
