/* metrics: the grid in Prometheus's text format, from the requests that every client has. */
#include "config.h"

#include "cli/ctl/requests.h"
#include "cli/fairness/commands.h"
#include "common/fairness.h"
#include "common/host.h"
#include "common/job.h"

#include <glib/gi18n-lib.h>
#include <math.h>

/* A family's samples must stand together, so all are gathered before any is printed. */
typedef enum
{
  UP,
  INFO,
  START_TIME,
  SLOTS,
  SLOTS_USED,
  TASKS_RUNNING,
  TASKS_FINISHED,
  JOBS,
  USER_JOBS,
  OLDEST_WAIT,
  HOST_STATE,
  HOST_SLOTS,
  HOST_SLOTS_USED,
  HOST_CPU,
  HOST_IO,
  HOST_MEMORY,
  HOST_MEMORY_TOTAL,
  HOST_FAILURES,
  QUEUE_SLOTS,
  QUEUE_SLOTS_USED,
  RESOURCE_FREE,
  QUOTA_LIMIT,
  QUOTA_USED,
  SHARE_ENTITLED,
  SHARE_USED,
  SHARE_USE,
  N_FAMILIES,
} Family;

static const struct
{
  const char *name;
  const char *help;
} families[N_FAMILIES] = {
  [UP] = { "up", "Whether the master answers" },
  [INFO] = { "info", "The grid's name, engine and version" },
  [START_TIME] = { "start_time_seconds", "When the master started, since 1970" },
  [SLOTS] = { "slots", "Slots of the hosts that take jobs" },
  [SLOTS_USED] = { "slots_used", "Slots that jobs hold" },
  [TASKS_RUNNING] = { "tasks_running", "Jobs and array tasks that run" },
  [TASKS_FINISHED] = { "tasks_finished_total", "Jobs and array tasks that have run to their end" },
  [JOBS] = { "jobs", "Unfinished jobs; an array is one" },
  [USER_JOBS] = { "user_jobs", "Unfinished jobs of a user" },
  [OLDEST_WAIT] = { "oldest_waiting_job_age_seconds", "Time since the oldest waiting job was submitted" },
  [HOST_STATE] = { "host_state", "1 for the state that the host is in" },
  [HOST_SLOTS] = { "host_slots", "Slots of the host" },
  [HOST_SLOTS_USED] = { "host_slots_used", "Slots that jobs hold on the host" },
  [HOST_CPU] = { "host_cpu_ratio", "Part of the host's processors that is busy" },
  [HOST_IO] = { "host_io_ratio", "Load on the host's busiest disk" },
  [HOST_MEMORY] = { "host_memory_ratio", "Part of the host's memory that is in use" },
  [HOST_MEMORY_TOTAL] = { "host_memory_bytes", "Memory of the host" },
  [HOST_FAILURES] = { "host_recent_failures", "Failed starts and jobs on the host in the last hour" },
  [QUEUE_SLOTS] = { "queue_slots", "Slots of the queue over all of its hosts" },
  [QUEUE_SLOTS_USED] = { "queue_slots_used", "Slots that jobs hold in the queue" },
  [RESOURCE_FREE] = { "resource_free", "What is left of a consumable of the whole grid" },
  [QUOTA_LIMIT] = { "quota_limit", "What a quota allows" },
  [QUOTA_USED] = { "quota_used", "What counts against a quota" },
  [SHARE_ENTITLED] = { "share_entitled_ratio", "Part of the shares, in the grid or in the user's project" },
  [SHARE_USED] = { "share_used_ratio", "Part of the decayed use, in the grid or in the user's project" },
  [SHARE_USE] = { "share_use_slot_seconds", "Decayed use" },
};

typedef struct
{
  GTree *samples[N_FAMILIES]; /* labels → double */
  GVariant *status;
} Metrics;

static void
append_label (GString *labels, const char *name, const char *value)
{
  g_autoptr (GString) text = g_string_new (value);

  g_string_replace (text, "\\", "\\\\", 0);
  g_string_replace (text, "\"", "\\\"", 0);
  g_string_replace (text, "\n", "\\n", 0);
  g_string_append_printf (labels, "%c%s=\"%s\"", labels->len > 0 ? ',' : '{', name, text->str);
}

/* Adds @value to the sample with these labels, given as names and values. NAN adds no sample. */
G_GNUC_NULL_TERMINATED static void
add (Metrics *self, Family family, double value, ...)
{
  g_autoptr (GString) labels = g_string_new (NULL);
  const char *name;
  double *sum;
  va_list args;

  if (isnan (value))
    return;
  va_start (args, value);
  while ((name = va_arg (args, const char *)))
    append_label (labels, name, va_arg (args, const char *));
  va_end (args);
  if (labels->len > 0)
    g_string_append_c (labels, '}');
  if ((sum = g_tree_lookup (self->samples[family], labels->str)))
    *sum += value;
  else
    g_tree_insert (self->samples[family], g_strdup (labels->str), g_memdup2 (&value, sizeof value));
}

/* NAN for a key that is missing. */
static double
get_number (GVariant *dict, const char *key)
{
  gint64 whole;
  double number = NAN;

  if (dict && g_variant_lookup (dict, key, "x", &whole))
    return (double) whole;
  return dict && g_variant_lookup (dict, key, "d", &number) ? number : NAN;
}

/* The table that @kind answers with; an empty one if the grid's engine lacks the request. */
static HelmTable *
fetch (const Metrics *self, const char *kind, const char *key, const HelmRecordType *type)
{
  g_auto (GStrv) abilities = helm_dict_dup_texts (self->status, "abilities");
  g_autoptr (GVariant) reply =
      g_strv_contains (helm_strv (abilities), kind) ? helm_cli_call (kind, NULL) : NULL;

  return reply ? helm_cli_table (reply, key, type) : g_new0 (HelmTable, 1);
}

static void
add_status (Metrics *self)
{
  GVariant *status = self->status;

  add (self, INFO, 1, "grid", helm_dict_get_text (status, "grid"), "engine",
       helm_dict_get_text (status, "engine"), "version", helm_dict_get_text (status, "version"), NULL);
  add (self, START_TIME, get_number (status, "started_ms") / 1000, NULL);
  add (self, SLOTS, get_number (status, "slots"), NULL);
  add (self, SLOTS_USED, get_number (status, "slots_used"), NULL);
  add (self, TASKS_RUNNING, get_number (status, "running"), NULL);
  add (self, TASKS_FINISHED, get_number (status, "finished"), NULL);
}

static void
add_jobs (Metrics *self)
{
  g_autoptr (HelmTable) jobs = fetch (self, "job-list", "jobs", helm_job_row_type ());
  gint64 now_ms = g_get_real_time () / 1000;
  gint64 oldest_ms = now_ms;
  double by_state[HELM_JOB_DONE] = { 0 };

  for (gsize i = 0; i < jobs->n_rows; i++)
    {
      const HelmJobRow *job = helm_table_row (jobs, HelmJobRow, i);

      if (job->state < 0 || job->state >= HELM_JOB_DONE)
        continue;
      by_state[job->state]++;
      add (self, USER_JOBS, 1, "user", job->owner, "state", helm_job_state_name (job->state), NULL);
      if (job->state == HELM_JOB_WAITING)
        oldest_ms = MIN (oldest_ms, job->submitted_ms);
    }
  for (HelmJobState state = 0; state < HELM_JOB_DONE; state++)
    add (self, JOBS, by_state[state], "state", helm_job_state_name (state), NULL);
  add (self, OLDEST_WAIT, (double) (now_ms - oldest_ms) / 1000, NULL);
}

static void
add_host (Metrics *self, GVariant *object)
{
  g_autoptr (HelmHostRow) host = helm_cli_record (object, "row", helm_host_row_type ());
  g_autoptr (GVariant) values = host->state != HELM_HOST_UNREACHABLE
                                    ? g_variant_lookup_value (object, "values", G_VARIANT_TYPE_VARDICT)
                                    : NULL;

  for (HelmHostState state = 0; state <= HELM_HOST_QUARANTINED; state++)
    add (self, HOST_STATE, host->state == state, "host", host->name, "state", helm_host_state_name (state),
         NULL);
  add (self, HOST_SLOTS, (double) host->slots, "host", host->name, NULL);
  add (self, HOST_SLOTS_USED, (double) host->slots_used, "host", host->name, NULL);
  add (self, HOST_CPU, get_number (values, "cpu") / 100, "host", host->name, NULL);
  add (self, HOST_IO, get_number (values, "io") / 100, "host", host->name, NULL);
  add (self, HOST_MEMORY, get_number (values, "mem") / 100, "host", host->name, NULL);
  add (self, HOST_MEMORY_TOTAL, host->mem_total > 0 ? (double) host->mem_total : NAN, "host", host->name,
       NULL);
  add (self, HOST_FAILURES, (double) host->n_failures, "host", host->name, NULL);
}

static void
add_hosts_and_queues (Metrics *self)
{
  g_autoptr (GPtrArray) hosts = helm_objects_list (HELM_NOUN_HOST, NULL);
  g_autoptr (HelmTable) queues = fetch (self, "queue-list", "queues", helm_queue_row_type ());

  for (guint i = 0; i < hosts->len; i++)
    add_host (self, hosts->pdata[i]);
  for (gsize i = 0; i < queues->n_rows; i++)
    {
      const HelmQueueRow *row = helm_table_row (queues, HelmQueueRow, i);

      add (self, QUEUE_SLOTS, (double) row->slots, "queue", row->queue, NULL);
      add (self, QUEUE_SLOTS_USED, (double) row->slots_used, "queue", row->queue, NULL);
    }
}

static void
add_resources (Metrics *self)
{
  g_autoptr (GVariant) config = helm_objects_find (HELM_NOUN_CONFIG, HELM_CONFIG_NAME);
  g_autoptr (GVariant) left = config ? g_variant_lookup_value (config, "left", G_VARIANT_TYPE_VARDICT) : NULL;

  for (gsize i = 0; left && i < g_variant_n_children (left); i++)
    {
      g_autofree char *name = NULL;

      g_variant_get_child (left, i, "{sv}", &name, NULL);
      add (self, RESOURCE_FREE, get_number (left, name), "resource", name, NULL);
    }
}

static void
add_fairness (Metrics *self)
{
  g_autoptr (HelmTable) quotas = fetch (self, "quota-list", "quotas", helm_quota_row_type ());
  g_autoptr (HelmTable) shares = fetch (self, "share-list", "shares", helm_share_row_type ());

  for (gsize i = 0; i < quotas->n_rows; i++)
    {
      const HelmQuotaRow *row = helm_table_row (quotas, HelmQuotaRow, i);

      for (Family family = QUOTA_LIMIT; family <= QUOTA_USED; family++)
        add (self, family, family == QUOTA_LIMIT ? row->limit : row->used, "quota", row->quota, "rule",
             row->rule, "resource", row->resource, "filter", row->filter, NULL);
    }
  for (gsize i = 0; i < shares->n_rows; i++)
    {
      const HelmShareRow *row = helm_table_row (shares, HelmShareRow, i);

      add (self, SHARE_ENTITLED, row->share_percent / 100, "project", row->project, "user", row->user, NULL);
      add (self, SHARE_USED, row->use_percent / 100, "project", row->project, "user", row->user, NULL);
      add (self, SHARE_USE, row->use_s, "project", row->project, "user", row->user, NULL);
    }
}

static void
print_family (Family family, GTree *samples)
{
  const char *name = families[family].name;

  if (g_tree_nnodes (samples) > 0)
    printf ("# HELP gridhelm_%s %s.\n# TYPE gridhelm_%s %s\n", name, families[family].help, name,
            g_str_has_suffix (name, "_total") ? "counter" : "gauge");
  for (GTreeNode *node = g_tree_node_first (samples); node; node = g_tree_node_next (node))
    {
      g_autofree char *labels = helm_printable (g_tree_node_key (node));

      printf ("gridhelm_%s%s %.15g\n", name, labels, *(const double *) g_tree_node_value (node));
    }
}

static int
compare_labels (gconstpointer a, gconstpointer b, gpointer unused)
{
  return strcmp (a, b);
}

int
helm_ctl_metrics (const HelmCtlLine *line)
{
  g_autoptr (GError) error = NULL;
  g_autoptr (HelmChannel) probe = helm_client_connect (HELM_CONNECT_ONLY, &error);
  Metrics self = { 0 };

  if (line->options[HELM_CTL_JSON])
    helm_cli_die (_ ("Metrics come only in Prometheus’s text format"));
  for (Family family = 0; family < N_FAMILIES; family++)
    self.samples[family] = g_tree_new_full (compare_labels, NULL, g_free, g_free);
  add (&self, UP, probe != NULL, NULL);
  if (probe)
    {
      helm_cli_connect (HELM_CONNECT_ONLY);
      self.status = helm_cli_call ("status", NULL);
      add_status (&self);
      add_jobs (&self);
      add_hosts_and_queues (&self);
      add_resources (&self);
      add_fairness (&self);
      g_variant_unref (self.status);
    }
  else
    helm_cli_warn ("%s", error->message);
  for (Family family = 0; family < N_FAMILIES; family++)
    {
      print_family (family, self.samples[family]);
      g_tree_unref (self.samples[family]);
    }
  return probe ? EXIT_SUCCESS : HELM_EXIT_NOT_RUNNING;
}
