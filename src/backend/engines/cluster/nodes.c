#include "config.h"

#include "backend/engines/cluster/mirror.h"
#include "backend/engines/cluster/nodes.h"
#include "backend/engines/listing.h"
#include "backend/history.h"
#include "backend/store/mirror.h"
#include "common/error.h"
#include "common/text.h"

#include <glib/gi18n-lib.h>
#include <math.h>

#define MINUTE_MS 60000
#define RESUMING_MS 120000

struct HelmNodes
{
  HelmCluster *cluster;
  GPtrArray *list;
  GHashTable *by_name;
  GPtrArray *queues;
  GVariant *packed_queues;
  HelmSeries *series; /* the grid's */
  gint64 minute;
  gint64 n_ended_by_tick[60]; /* a ring */
  guint64 n_ticks;
};

static void
node_free (gpointer data)
{
  HelmNode *self = data;

  g_clear_pointer (&self->watcher, helm_watcher_free);
  g_clear_pointer (&self->values, g_variant_unref);
  helm_series_free (self->series);
  helm_host_row_free (self->row);
  g_free (self->note);
  g_free (self);
}

static HelmNode *
add_node (HelmNodes *self, const char *name)
{
  HelmNode *node = g_new0 (HelmNode, 1);

  node->series = helm_series_new (self->cluster->store, name);
  g_ptr_array_add (self->list, node);
  g_hash_table_insert (self->by_name, g_strdup (name), node);
  return node;
}

static int
compare_nodes (gconstpointer a, gconstpointer b)
{
  return helm_compare_names ((*(const HelmNode *const *) a)->row->name,
                             (*(const HelmNode *const *) b)->row->name);
}

static int
compare_queues (gconstpointer a, gconstpointer b)
{
  const HelmQueueRow *left = *(const HelmQueueRow *const *) a, *right = *(const HelmQueueRow *const *) b;
  int order = helm_compare_names (left->queue, right->queue);

  return order ? order : helm_compare_names (left->host, right->host);
}

void
helm_nodes_save (HelmNodes *self, const HelmNode *node)
{
  helm_store_put_mirrored (self->cluster->store, "host", node->row->name,
                           helm_dict_new ("row", helm_host_row_pack (node->row), "note",
                                          helm_variant_new_text (node->note), "watched",
                                          g_variant_new_boolean (node->watcher != NULL), NULL));
}

static gboolean
is_lost (const HelmHostRow *row)
{
  return row->state == HELM_HOST_UNREACHABLE && !row->connecting;
}

static void
log_change (HelmCluster *cluster, const HelmHostRow *before, const HelmHostRow *row)
{
  HelmLogEntry about = { .host = row->name, .user = row->disabled_by };

  if (before->enabled != row->enabled)
    helm_cluster_log (cluster, about, row->enabled ? _ ("%s was enabled.") : _ ("%s was disabled."),
                      row->name);
  about = (HelmLogEntry){ .host = row->name, .trouble = is_lost (row) };
  if (is_lost (before) != about.trouble)
    helm_cluster_log (cluster, about,
                      about.trouble ? _ ("The cluster has lost %s.") : _ ("The cluster hears from %s again."),
                      row->name);
}

static void
merge_host (HelmNodes *self, const HelmHostSighting *host)
{
  HelmNode *node = g_hash_table_lookup (self->by_name, host->row->name);
  HelmHostRow *row = helm_host_row_copy (host->row);
  g_autoptr (HelmHostRow) before = node ? node->row : NULL;
  g_autoptr (GVariant) difference = NULL;

  node = node ? node : add_node (self, row->name);
  node->row = row;
  g_clear_pointer (&node->values, g_variant_unref);
  node->values = g_variant_ref_sink (g_variant_dict_end (host->values));
  /* Slurm counts a node that is resumed as silent until its next ping, which is no cause for alarm. */
  if (before && before->state == HELM_HOST_DISABLED && row->enabled)
    node->resumed_ms = helm_steady_ms ();
  if (row->state == HELM_HOST_UP)
    node->resumed_ms = 0;
  row->connecting = row->state == HELM_HOST_UNREACHABLE && node->resumed_ms &&
                    helm_steady_ms () - node->resumed_ms < RESUMING_MS;
  if (row->enabled)
    g_clear_pointer (&node->note, g_free);
  if (row->state == HELM_HOST_DISABLED && node->note && !row->disabled_by)
    {
      g_free (row->reason);
      row->reason = g_strdup_printf (_ ("Disabled: %s"), node->note);
    }
  difference = g_variant_ref_sink (helm_record_pack (helm_host_row_type (), row, before));
  if (g_variant_n_children (difference) == 0)
    return;
  if (before)
    log_change (self->cluster, before, row);
  helm_cluster_publish_row (self->cluster, "hosts", helm_host_row_type (), row);
  helm_nodes_save (self, node);
}

static void
drop_others (HelmNodes *self, const HelmSurvey *survey)
{
  g_autoptr (GHashTable) listed = g_hash_table_new (g_str_hash, g_str_equal);
  g_autoptr (GStrvBuilder) builder = g_strv_builder_new ();
  g_auto (GStrv) removed = NULL;

  for (guint i = 0; i < survey->hosts->len; i++)
    g_hash_table_add (listed, ((const HelmHostSighting *) survey->hosts->pdata[i])->row->name);
  for (guint i = self->list->len; i-- > 0;)
    {
      const char *name = ((const HelmNode *) self->list->pdata[i])->row->name;

      if (g_hash_table_contains (listed, name))
        continue;
      g_strv_builder_add (builder, name);
      helm_store_put_mirrored (self->cluster->store, "host", name, NULL);
      g_hash_table_remove (self->by_name, name);
      g_ptr_array_remove_index (self->list, i);
    }
  removed = g_strv_builder_end (builder);
  if (*removed)
    helm_cluster_publish (self->cluster, "removed_hosts", helm_variant_new_texts (helm_strv (removed)));
}

void
helm_nodes_merge (HelmNodes *self, const HelmSurvey *survey)
{
  g_autoptr (GVariant) before = g_steal_pointer (&self->packed_queues);

  for (guint i = 0; i < survey->hosts->len; i++)
    merge_host (self, survey->hosts->pdata[i]);
  drop_others (self, survey);
  g_ptr_array_sort (self->list, compare_nodes);

  g_ptr_array_unref (self->queues);
  self->queues = g_ptr_array_ref (survey->queues);
  g_ptr_array_sort (self->queues, compare_queues);
  self->packed_queues = g_variant_ref_sink (helm_nodes_pack_queues (self, NULL));
  if (before && g_variant_equal (before, self->packed_queues))
    return;
  helm_cluster_publish (self->cluster, "queues", self->packed_queues);
  helm_store_put_mirrored (self->cluster->store, "queues", "",
                           helm_dict_new ("queues", self->packed_queues, NULL));
}

static double
get_value (GVariant *values, const char *name)
{
  double value = NAN;

  if (values)
    g_variant_lookup (values, name, "d", &value);
  return value;
}

static void
set_value (GVariantDict *values, const char *name, double value)
{
  if (isfinite (value))
    g_variant_dict_insert (values, name, "d", value);
}

GVariant *
helm_node_pack_values (const HelmNode *self)
{
  const HelmSample *sample = self->watcher ? helm_watcher_get_sample (self->watcher) : NULL;
  gboolean heard = self->row->state != HELM_HOST_UNREACHABLE;
  g_auto (GVariantDict) values = G_VARIANT_DICT_INIT (heard ? self->values : NULL);
  const HelmRecordType *type = helm_sample_type ();

  if (heard)
    {
      set_value (&values, "mem", 100 * get_value (self->values, "mem_used") / (double) self->row->mem_total);
      set_value (&values, "swap",
                 100 * get_value (self->values, "swap_used") / get_value (self->values, "swap_total"));
    }
  for (guint i = 0; sample && i < type->n_fields; i++)
    if (type->fields[i].type == HELM_FIELD_DOUBLE)
      set_value (&values, type->fields[i].name, G_STRUCT_MEMBER (double, sample, type->fields[i].offset));
  return g_variant_dict_end (&values);
}

/* The engine's figures stand until the next survey. What it does not measure is a gap, and never a zero. */
static void
add_point (HelmNodes *self, HelmNode *node, gint64 now_ms)
{
  static const char *const always[] = { "cpu", "io", "mem", "score" };
  static const char *const if_known[] = { "swap", "load_avg", "net_in", "net_out", "io_read", "io_write" };
  g_autoptr (GVariant) values = g_variant_ref_sink (helm_node_pack_values (node));
  HelmLoadRow load = { node->row->name,           now_ms, get_value (values, "cpu"), get_value (values, "io"),
                       get_value (values, "mem"), NAN };

  if (isnan (load.cpu) && isnan (load.mem))
    return;
  helm_series_begin_point (node->series, now_ms);
  for (gsize i = 0; i < G_N_ELEMENTS (always); i++)
    helm_series_set (node->series, always[i], get_value (values, always[i]));
  for (gsize i = 0; i < G_N_ELEMENTS (if_known); i++)
    if (!isnan (get_value (values, if_known[i])))
      helm_series_set (node->series, if_known[i], get_value (values, if_known[i]));
  helm_cluster_publish_row (self->cluster, "load", helm_load_row_type (), &load);
}

static HelmCensus
take_census (HelmNodes *self)
{
  HelmCensus census = { 0 };

  for (guint i = 0; i < self->list->len; i++)
    {
      const HelmHostRow *row = ((const HelmNode *) self->list->pdata[i])->row;

      census.hosts_up += row->state != HELM_HOST_UNREACHABLE;
      census.slots += row->state == HELM_HOST_UP ? row->slots : row->slots_used;
      census.slots_used += row->slots_used;
    }
  return census;
}

static void
add_grid_point (HelmNodes *self, gint64 now_ms)
{
  HelmCensus hosts = take_census (self);
  HelmJobCensus jobs = helm_mirror_take_census (self->cluster->mirror);
  gint64 *a_minute_ago = &self->n_ended_by_tick[self->n_ticks++ % G_N_ELEMENTS (self->n_ended_by_tick)];

  hosts.running = jobs.running;
  helm_history_add_census (self->series, now_ms, &hosts, jobs.waiting, jobs.ended - *a_minute_ago);
  *a_minute_ago = jobs.ended;
}

static void
save_history (HelmNodes *self, gint64 now_ms)
{
  gboolean has_room = helm_store_has_room (self->cluster->store, 0);

  for (guint i = 0; i <= self->list->len; i++)
    {
      HelmSeries *series = i < self->list->len ? ((HelmNode *) self->list->pdata[i])->series : self->series;

      if (has_room)
        helm_series_save (series);
      helm_series_turn (series, now_ms);
    }
  if (has_room)
    helm_series_prune (self->cluster->store, now_ms);
}

void
helm_nodes_tick (HelmNodes *self)
{
  gboolean current = !self->cluster->problem && self->packed_queues;
  gint64 now_ms = helm_now_ms ();

  if (self->minute && self->minute != now_ms / MINUTE_MS)
    save_history (self, now_ms);
  self->minute = now_ms / MINUTE_MS;
  for (guint i = 0; i < self->list->len; i++)
    {
      HelmNode *node = self->list->pdata[i];

      if (node->watcher)
        helm_watcher_tick (node->watcher);
      if (current || (node->watcher && helm_watcher_get_sample (node->watcher)))
        add_point (self, node, now_ms);
    }
  if (current)
    add_grid_point (self, now_ms);
}

const GPtrArray *
helm_nodes_list (HelmNodes *self)
{
  return self->list;
}

const GPtrArray *
helm_nodes_list_queues (HelmNodes *self)
{
  return self->queues;
}

HelmNode *
helm_nodes_find (HelmNodes *self, const char *name, GError **error)
{
  HelmNode *node = g_hash_table_lookup (self->by_name, name);

  for (guint i = 0; !node && i < self->list->len; i++)
    {
      const char *own = ((const HelmNode *) self->list->pdata[i])->row->name;

      if (g_ascii_strncasecmp (own, name, strlen (name)) == 0 && strchr (".", own[strlen (name)]))
        node = self->list->pdata[i];
    }
  if (!node)
    helm_fail (error, HELM_ERROR_NOT_FOUND, _ ("The cluster has no host “%s”"), name);
  return node;
}

GVariant *
helm_nodes_pack_hosts (HelmNodes *self)
{
  HelmTableBuilder *rows = helm_table_builder_new (helm_host_row_type ());

  for (guint i = 0; i < self->list->len; i++)
    helm_table_builder_add (rows, ((const HelmNode *) self->list->pdata[i])->row);
  return helm_table_builder_end (rows);
}

GVariant *
helm_nodes_pack_queues (HelmNodes *self, char *const *patterns)
{
  HelmTableBuilder *rows = helm_table_builder_new (helm_queue_row_type ());

  for (guint i = 0; i < self->queues->len; i++)
    {
      const HelmQueueRow *row = self->queues->pdata[i];

      if (!patterns || helm_queues_match (patterns, row->queue, row->host))
        helm_table_builder_add (rows, row);
    }
  return helm_table_builder_end (rows);
}

void
helm_nodes_add_status (HelmNodes *self, GVariantDict *status)
{
  HelmCensus census = take_census (self);
  GVariantBuilder monitored;

  g_variant_builder_init (&monitored, G_VARIANT_TYPE_STRING_ARRAY);
  for (guint i = 0; i < self->list->len; i++)
    if (((const HelmNode *) self->list->pdata[i])->watcher)
      g_variant_builder_add (&monitored, "s", ((const HelmNode *) self->list->pdata[i])->row->name);
  g_variant_dict_insert_value (status, "monitored", g_variant_builder_end (&monitored));
  g_variant_dict_insert (status, "hosts", "x", (gint64) self->list->len);
  g_variant_dict_insert (status, "hosts_up", "x", census.hosts_up);
  g_variant_dict_insert (status, "slots", "x", census.slots);
  g_variant_dict_insert (status, "slots_used", "x", census.slots_used);
}

GVariant *
helm_cluster_load_history (HelmEngine *engine, HelmRequest *request, GError **error)
{
  HelmNodes *self = HELM_CLUSTER (engine)->nodes;
  const char *name = helm_dict_get_text (request->body, "host");
  const HelmNode *only = helm_is_empty (name) ? NULL : helm_nodes_find (self, name, error);
  HelmTableBuilder *rows;

  if (*error)
    return NULL;
  rows = helm_table_builder_new (helm_load_row_type ());
  for (guint i = 0; i < self->list->len; i++)
    if (!only || only == self->list->pdata[i])
      helm_series_add_load_rows (((const HelmNode *) self->list->pdata[i])->series, rows);
  return helm_dict_new ("load", helm_table_builder_end (rows), NULL);
}

GVariant *
helm_cluster_series (HelmEngine *engine, HelmRequest *request, GError **error)
{
  HelmNodes *self = HELM_CLUSTER (engine)->nodes;
  const char *name = helm_dict_get_text (request->body, "host");
  const HelmNode *node = helm_is_empty (name) ? NULL : helm_nodes_find (self, name, error);

  return *error ? NULL : helm_list_series (node ? node->series : self->series, request);
}

static void
load_host (const char *name, GVariant *data, gpointer user_data)
{
  HelmNodes *self = user_data;
  g_autoptr (HelmHostRow) row = helm_dict_dup_record (data, "row", helm_host_row_type (), NULL);
  HelmNode *node = row && g_strcmp0 (row->name, name) == 0 ? add_node (self, name) : NULL;

  if (!node)
    return;
  node->row = g_steal_pointer (&row);
  node->note = g_strdup (helm_dict_get_text (data, "note"));
  if (helm_dict_get_bool (data, "watched"))
    node->watcher = helm_watcher_new (self->cluster, name);
}

static void
load_queues (const char *name, GVariant *data, gpointer user_data)
{
  g_autoptr (HelmTable) table = helm_table_new (data, "queues", helm_queue_row_type (), NULL);

  for (gsize i = 0; table && i < table->n_rows; i++)
    g_ptr_array_add (((HelmNodes *) user_data)->queues,
                     helm_queue_row_copy (helm_table_row (table, HelmQueueRow, i)));
}

HelmNodes *
helm_nodes_new (HelmCluster *cluster)
{
  HelmNodes *self = g_new0 (HelmNodes, 1);

  self->cluster = cluster;
  self->list = g_ptr_array_new_with_free_func (node_free);
  self->by_name = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  self->queues = g_ptr_array_new_with_free_func ((GDestroyNotify) helm_queue_row_free);
  self->series = helm_series_new (cluster->store, "");
  helm_store_load_mirrored (cluster->store, "host", load_host, self);
  helm_store_load_mirrored (cluster->store, "queues", load_queues, self);
  g_ptr_array_sort (self->list, compare_nodes);
  return self;
}

void
helm_nodes_free (HelmNodes *self)
{
  save_history (self, helm_now_ms ());
  g_ptr_array_unref (self->list);
  g_hash_table_unref (self->by_name);
  g_ptr_array_unref (self->queues);
  g_clear_pointer (&self->packed_queues, g_variant_unref);
  helm_series_free (self->series);
  g_free (self);
}
