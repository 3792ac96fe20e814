#include "config.h"

#include "common/text.h"
#include "ui/model/grid-model.h"

#define MAX_WATCHED_JOBS 500

struct _HelmGridModel
{
  GObject parent_instance;
  char *name;
  HelmUplink *uplink;
  GCancellable *cancellable;
  HelmItemList *jobs;
  HelmItemList *hosts;
  HelmItemList *queues;
  HelmItemList *latest; /* each host's newest HelmLoadRow */
  char *user;
  GArray *finished;  /* ids, in the order of ending */
  GArray *watched;   /* ids, once for each watcher */
  GHashTable *loads; /* host name → HelmLoadHistory */
  guint watch_id;
};

G_DEFINE_FINAL_TYPE (HelmGridModel, helm_grid_model, G_TYPE_OBJECT)

enum
{
  JOBS_CHANGED,
  HOSTS_CHANGED,
  TICK,
  JOB_ENDED,
  JOB_STUCK,
  HOST_LOST,
  N_SIGNALS
};

static guint signals[N_SIGNALS];

static int
compare_jobs (gconstpointer a, gconstpointer b)
{
  const HelmJobRow *first = a, *second = b;

  return (first->id < second->id) - (first->id > second->id);
}

static int
compare_hosts (gconstpointer a, gconstpointer b)
{
  const HelmHostRow *first = a, *second = b;

  return helm_compare_names (first->name, second->name);
}

static int
compare_queues (gconstpointer a, gconstpointer b)
{
  const HelmQueueRow *first = a, *second = b;
  int order = helm_compare_names (first->queue, second->queue);

  return order ? order : helm_compare_names (first->host, second->host);
}

static int
compare_loads (gconstpointer a, gconstpointer b)
{
  return strcmp (((const HelmLoadRow *) a)->host, ((const HelmLoadRow *) b)->host);
}

const HelmLoadRow *
helm_grid_model_find_load (HelmGridModel *self, const char *name)
{
  const HelmHostRow *host = helm_grid_model_find_host (self, name);
  HelmItem *item = helm_item_list_find (self->latest, &(HelmLoadRow){ .host = (char *) name });

  return item && host && host->state != HELM_HOST_UNREACHABLE ? helm_item_get_row (item) : NULL;
}

const HelmJobRow *
helm_grid_model_find_job (HelmGridModel *self, gint64 id)
{
  HelmItem *item = helm_item_list_find (self->jobs, &(HelmJobRow){ .id = id });

  return item ? helm_item_get_row (item) : NULL;
}

const HelmHostRow *
helm_grid_model_find_host (HelmGridModel *self, const char *name)
{
  HelmItem *item = helm_item_list_find (self->hosts, &(HelmHostRow){ .name = (char *) name });

  return item ? helm_item_get_row (item) : NULL;
}

guint
helm_grid_model_count_unfinished_jobs (HelmGridModel *self)
{
  return g_list_model_get_n_items (G_LIST_MODEL (self->jobs)) - self->finished->len;
}

/* NULL if the key is missing or the table damaged. */
static HelmTable *
read_table (GVariant *body, const char *key, const HelmRecordType *type)
{
  g_autoptr (GError) error = NULL;
  g_autoptr (HelmTable) table = helm_table_new (body, key, type, &error);

  if (!table)
    g_warning ("%s", error->message);
  return table && table->columns ? g_steal_pointer (&table) : NULL;
}

static gboolean
is_stuck (const HelmJobRow *job)
{
  return job && (job->stalled || job->state == HELM_JOB_ERROR) && !helm_job_state_is_final (job->state);
}

static void
merge_jobs (HelmGridModel *self, GVariant *body, HelmMerge merge)
{
  g_autoptr (HelmTable) table = read_table (body, "jobs", helm_job_row_type ());
  guint n_excess;

  if (merge == HELM_MERGE_WHOLE)
    g_array_set_size (self->finished, 0);
  else if (!table || table->n_rows == 0)
    return;
  for (gsize i = 0; table && i < table->n_rows; i++)
    {
      const HelmJobRow *job = helm_table_row (table, HelmJobRow, i);
      const HelmJobRow *before;
      gboolean just_ended;

      if (merge == HELM_MERGE_CHANGES && is_stuck (job) &&
          !is_stuck (helm_grid_model_find_job (self, job->id)))
        g_signal_emit (self, signals[JOB_STUCK], 0, job);
      if (!helm_job_state_is_final (job->state))
        continue;
      /* A snapshot's unknown finished jobs are history, but a short job's first change may be its end. */
      before = helm_grid_model_find_job (self, job->id);
      just_ended = before ? !helm_job_state_is_final (before->state) : merge == HELM_MERGE_CHANGES;
      if (just_ended || merge == HELM_MERGE_WHOLE)
        g_array_append_val (self->finished, job->id);
      if (just_ended)
        g_signal_emit (self, signals[JOB_ENDED], 0, job);
    }
  helm_item_list_merge (self->jobs, table ? table : &(HelmTable){ 0 }, merge);

  n_excess = MAX (self->finished->len, HELM_MAX_FINISHED_JOBS) - HELM_MAX_FINISHED_JOBS;
  for (guint i = 0; i < n_excess; i++)
    helm_item_list_remove (self->jobs, &(HelmJobRow){ .id = g_array_index (self->finished, gint64, i) });
  g_array_remove_range (self->finished, 0, n_excess);
  g_signal_emit (self, signals[JOBS_CHANGED], 0);
}

static gboolean
is_lost (const HelmHostRow *host)
{
  return host->state == HELM_HOST_QUARANTINED ||
         (host->state == HELM_HOST_UNREACHABLE && !host->connecting && !host->joined);
}

static void
merge_hosts (HelmGridModel *self, GVariant *body, HelmMerge merge)
{
  g_autoptr (HelmTable) hosts = read_table (body, "hosts", helm_host_row_type ());
  g_autoptr (HelmTable) queues = read_table (body, "queues", helm_queue_row_type ());
  g_auto (GStrv) removed = helm_dict_dup_texts (body, "removed_hosts");

  for (const char *const *name = helm_strv (removed); *name; name++)
    {
      helm_item_list_remove (self->hosts, &(HelmHostRow){ .name = (char *) *name });
      g_hash_table_remove (self->loads, *name);
      helm_item_list_remove (self->latest, &(HelmLoadRow){ .host = (char *) *name });
    }
  for (gsize i = 0; hosts && i < hosts->n_rows; i++)
    {
      const HelmHostRow *host = helm_table_row (hosts, HelmHostRow, i);
      const HelmHostRow *before = helm_grid_model_find_host (self, host->name);

      if (before && !is_lost (before) && is_lost (host))
        g_signal_emit (self, signals[HOST_LOST], 0, host);
    }
  if (hosts || merge == HELM_MERGE_WHOLE)
    helm_item_list_merge (self->hosts, hosts ? hosts : &(HelmTable){ 0 }, merge);
  if (queues)
    helm_item_list_merge (self->queues, queues, HELM_MERGE_WHOLE);
  if (merge == HELM_MERGE_WHOLE || (hosts && hosts->n_rows > 0) || queues || *helm_strv (removed))
    g_signal_emit (self, signals[HOSTS_CHANGED], 0);
}

static void
merge_load (HelmGridModel *self, GVariant *body)
{
  g_autoptr (HelmTable) table = read_table (body, "load", helm_load_row_type ());

  if (!table || table->n_rows == 0)
    return;
  for (gsize i = 0; i < table->n_rows; i++)
    {
      const HelmLoadRow *row = helm_table_row (table, HelmLoadRow, i);
      HelmLoadHistory *history = g_hash_table_lookup (self->loads, row->host);

      if (history)
        helm_load_history_append (history, row);
    }
  helm_item_list_merge (self->latest, table, HELM_MERGE_CHANGES);
  g_signal_emit (self, signals[TICK], 0);
}

static void
on_load_history (GVariant *body, const GError *error, gpointer data)
{
  HelmGridModel *self = data;
  g_autoptr (HelmTable) table = body ? read_table (body, "load", helm_load_row_type ()) : NULL;
  HelmLoadHistory *history;

  if (!table || table->n_rows == 0)
    return;
  history = g_hash_table_lookup (self->loads, helm_table_row (table, HelmLoadRow, 0)->host);
  if (history)
    helm_load_history_fill (history, table->rows, table->n_rows);
}

HelmLoadHistory *
helm_grid_model_get_load (HelmGridModel *self, const char *host)
{
  HelmLoadHistory *history = g_hash_table_lookup (self->loads, host);

  if (history)
    return history;
  history = helm_load_history_new ();
  g_hash_table_insert (self->loads, g_strdup (host), history);
  helm_uplink_call (self->uplink, "load-history", helm_dict_new ("host", helm_variant_new_text (host), NULL),
                    self->cancellable, on_load_history, self);
  return history;
}

static void
send_watched (gpointer data)
{
  HelmGridModel *self = data;
  guint n = MIN (self->watched->len, MAX_WATCHED_JOBS);
  const gint64 *latest = n > 0 ? &g_array_index (self->watched, gint64, self->watched->len - n) : NULL;
  GVariant *ids = g_variant_new_fixed_array (G_VARIANT_TYPE_INT64, latest, n, sizeof *latest);

  self->watch_id = 0;
  helm_uplink_call (self->uplink, "watch", helm_dict_new ("ids", ids, NULL), NULL, NULL, NULL);
}

static void
send_watched_soon (HelmGridModel *self)
{
  if (!self->watch_id)
    self->watch_id = g_idle_add_once (send_watched, self);
}

void
helm_grid_model_watch_job (HelmGridModel *self, gint64 id)
{
  g_array_append_val (self->watched, id);
  send_watched_soon (self);
}

void
helm_grid_model_unwatch_job (HelmGridModel *self, gint64 id)
{
  for (guint i = 0; i < self->watched->len; i++)
    if (g_array_index (self->watched, gint64, i) == id)
      {
        g_array_remove_index (self->watched, i);
        break;
      }
  send_watched_soon (self);
}

static void
on_status (GVariant *body, const GError *error, gpointer data)
{
  HelmGridModel *self = data;

  if (body && !self->user)
    self->user = g_strdup (helm_dict_get_text (body, "user"));
}

const char *
helm_grid_model_get_user (HelmGridModel *self)
{
  return self->user ? self->user : g_get_user_name ();
}

static void
on_snapshot (HelmGridModel *self, GVariant *body)
{
  if (!self->user)
    helm_uplink_call (self->uplink, "status", NULL, self->cancellable, on_status, self);
  merge_hosts (self, body, HELM_MERGE_WHOLE);
  merge_jobs (self, body, HELM_MERGE_WHOLE);
  send_watched_soon (self);
}

static void
on_changes (HelmGridModel *self, GVariant *body)
{
  merge_hosts (self, body, HELM_MERGE_CHANGES);
  merge_jobs (self, body, HELM_MERGE_CHANGES);
  merge_load (self, body);
}

HelmGridModel *
helm_grid_model_new (const char *name, HelmUplink *uplink)
{
  HelmGridModel *self = g_object_new (HELM_TYPE_GRID_MODEL, NULL);

  self->name = g_utf8_make_valid (name, -1);
  self->uplink = g_object_ref (uplink);
  g_signal_connect_object (uplink, "event::snapshot", G_CALLBACK (on_snapshot), self, G_CONNECT_SWAPPED);
  g_signal_connect_object (uplink, "event::changes", G_CALLBACK (on_changes), self, G_CONNECT_SWAPPED);
  return self;
}

const char *
helm_grid_model_get_name (HelmGridModel *self)
{
  return self->name;
}

HelmUplink *
helm_grid_model_get_uplink (HelmGridModel *self)
{
  return self->uplink;
}

HelmItemList *
helm_grid_model_get_jobs (HelmGridModel *self)
{
  return self->jobs;
}

HelmItemList *
helm_grid_model_get_hosts (HelmGridModel *self)
{
  return self->hosts;
}

HelmItemList *
helm_grid_model_get_queues (HelmGridModel *self)
{
  return self->queues;
}

static void
helm_grid_model_finalize (GObject *object)
{
  HelmGridModel *self = HELM_GRID_MODEL (object);

  helm_cancel (&self->cancellable);
  g_clear_handle_id (&self->watch_id, g_source_remove);
  g_object_unref (self->uplink);
  g_object_unref (self->jobs);
  g_object_unref (self->hosts);
  g_object_unref (self->queues);
  g_object_unref (self->latest);
  g_free (self->user);
  g_array_unref (self->finished);
  g_array_unref (self->watched);
  g_hash_table_unref (self->loads);
  g_free (self->name);
  G_OBJECT_CLASS (helm_grid_model_parent_class)->finalize (object);
}

static guint
add_signal (const char *name, guint n_rows)
{
  return g_signal_new (name, HELM_TYPE_GRID_MODEL, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL, G_TYPE_NONE,
                       n_rows, G_TYPE_POINTER);
}

static void
helm_grid_model_class_init (HelmGridModelClass *klass)
{
  G_OBJECT_CLASS (klass)->finalize = helm_grid_model_finalize;
  signals[JOBS_CHANGED] = add_signal ("jobs-changed", 0);
  signals[HOSTS_CHANGED] = add_signal ("hosts-changed", 0);
  signals[TICK] = add_signal ("tick", 0);
  signals[JOB_ENDED] = add_signal ("job-ended", 1);
  signals[JOB_STUCK] = add_signal ("job-stuck", 1);
  signals[HOST_LOST] = add_signal ("host-lost", 1);
}

static void
helm_grid_model_init (HelmGridModel *self)
{
  self->cancellable = g_cancellable_new ();
  self->jobs = helm_item_list_new (helm_job_row_type (), compare_jobs);
  self->hosts = helm_item_list_new (helm_host_row_type (), compare_hosts);
  self->queues = helm_item_list_new (helm_queue_row_type (), compare_queues);
  self->latest = helm_item_list_new (helm_load_row_type (), compare_loads);
  self->finished = g_array_new (FALSE, FALSE, sizeof (gint64));
  self->watched = g_array_new (FALSE, FALSE, sizeof (gint64));
  self->loads = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, g_object_unref);
}
