#include "backend/engines/builtin/events.h"
#include "backend/engines/listing.h"
#include "backend/hosts/status.h"
#include "backend/jobs/queue.h"
#include "backend/jobs/rows.h"
#include "common/text.h"

#define MIN_INTERVAL_MS 40
#define MAX_WATCHED 500

struct HelmEvents
{
  HelmGrid *grid;
  GHashTable *jobs;  /* ids */
  GHashTable *hosts; /* names */
  HelmTableBuilder *finished;
  HelmTableBuilder *load;
  HelmTableBuilder *log;
  gboolean settings;
  gboolean ticked;
  GVariant *queues;    /* as last sent */
  GHashTable *watches; /* HelmSession → ax */
  GHashTable *reasons; /* a watched id → its reason as last sent */
  guint flush_id;
  gint64 flushed_ms;
};

HelmEvents *
helm_events_new (HelmGrid *grid)
{
  HelmEvents *self = g_new0 (HelmEvents, 1);

  self->grid = grid;
  self->jobs = g_hash_table_new (NULL, NULL);
  self->hosts = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  self->watches = g_hash_table_new_full (NULL, NULL, NULL, (GDestroyNotify) g_variant_unref);
  self->reasons = g_hash_table_new_full (NULL, NULL, NULL, g_free);
  return self;
}

static GVariant *
end_table (HelmTableBuilder **builder)
{
  return *builder ? helm_table_builder_end (g_steal_pointer (builder)) : NULL;
}

static HelmTableBuilder *
ensure_table (HelmTableBuilder **builder, const HelmRecordType *type)
{
  if (!*builder)
    *builder = helm_table_builder_new (type);
  return *builder;
}

void
helm_events_free (HelmEvents *self)
{
  g_variant_unref (helm_dict_new ("jobs", end_table (&self->finished), "load", end_table (&self->load), "log",
                                  end_table (&self->log), NULL));
  g_clear_handle_id (&self->flush_id, g_source_remove);
  g_clear_pointer (&self->queues, g_variant_unref);
  g_hash_table_unref (self->jobs);
  g_hash_table_unref (self->hosts);
  g_hash_table_unref (self->watches);
  g_hash_table_unref (self->reasons);
  g_free (self);
}

static const HelmJob *
find_unfinished (HelmEvents *self, gconstpointer id)
{
  const HelmJob *job = helm_queue_find (self->grid, (gint64) GPOINTER_TO_SIZE (id));

  return job && !helm_job_is_finished (job) ? job : NULL;
}

static void
check_reasons (HelmEvents *self)
{
  GHashTableIter iter;
  gpointer id, reason;

  g_hash_table_iter_init (&iter, self->reasons);
  while (g_hash_table_iter_next (&iter, &id, &reason))
    {
      const HelmJob *job = find_unfinished (self, id);
      g_autoptr (HelmJobRow) row = job ? helm_job_summarize (self->grid, job, TRUE) : NULL;

      if (!row || g_strcmp0 (row->reason, reason) == 0)
        continue;
      g_hash_table_iter_replace (&iter, g_steal_pointer (&row->reason));
      g_hash_table_add (self->jobs, id);
    }
}

static void
add_job (HelmEvents *self, const HelmJob *job, HelmTableBuilder *rows)
{
  helm_job_add_summary (self->grid, job, g_hash_table_contains (self->reasons, GSIZE_TO_POINTER (job->id)),
                        rows);
}

static GVariant *
take_jobs (HelmEvents *self)
{
  HelmTableBuilder *rows = g_steal_pointer (&self->finished);
  GHashTableIter iter;
  gpointer id;

  g_hash_table_iter_init (&iter, self->jobs);
  while (g_hash_table_iter_next (&iter, &id, NULL))
    if (find_unfinished (self, id))
      add_job (self, find_unfinished (self, id), ensure_table (&rows, helm_job_row_type ()));
  g_hash_table_remove_all (self->jobs);
  return end_table (&rows);
}

/* All hosts, or only those that changed. */
static GVariant *
pack_hosts (HelmEvents *self, gboolean all)
{
  g_autoptr (GPtrArray) hosts = helm_hosts_list (self->grid);
  g_autoptr (GHashTable) shut_out = helm_hosts_find_shut_out (self->grid);
  HelmTableBuilder *rows = helm_table_builder_new (helm_host_row_type ());

  for (guint i = 0; i < hosts->len; i++)
    {
      const HelmHost *host = hosts->pdata[i];
      g_autoptr (HelmHostRow) row =
          all || g_hash_table_contains (self->hosts, host->name) ? helm_host_describe (host, shut_out) : NULL;

      if (row)
        helm_table_builder_add (rows, row);
    }
  return helm_table_builder_end (rows);
}

static GVariant *
take_removed_hosts (HelmEvents *self)
{
  g_autoptr (GPtrArray) removed = g_ptr_array_new ();
  GVariant *names;
  GHashTableIter iter;
  gpointer name;

  g_hash_table_iter_init (&iter, self->hosts);
  while (g_hash_table_iter_next (&iter, &name, NULL))
    if (!g_hash_table_contains (self->grid->hosts, name))
      g_ptr_array_add (removed, name);
  names = removed->len > 0 ? g_variant_new_strv ((const char *const *) removed->pdata, removed->len) : NULL;
  g_hash_table_remove_all (self->hosts);
  return names;
}

/* NULL if they are as they were. */
static GVariant *
take_queues (HelmEvents *self)
{
  g_autoptr (GVariant) queues = g_variant_ref_sink (helm_queues_pack (self->grid, NULL));
  g_autoptr (GBytes) bytes = g_variant_get_data_as_bytes (queues);
  g_autoptr (GBytes) sent = self->queues ? g_variant_get_data_as_bytes (self->queues) : NULL;

  if (sent && g_bytes_equal (bytes, sent))
    return NULL;
  g_clear_pointer (&self->queues, g_variant_unref);
  self->queues = g_steal_pointer (&queues);
  return self->queues;
}

static gboolean
flush (gpointer data)
{
  HelmEvents *self = data;
  gboolean hosts_changed = self->settings || g_hash_table_size (self->hosts) > 0;
  GVariant *hosts = hosts_changed ? pack_hosts (self, self->settings) : NULL;
  g_autoptr (GVariant) changes = NULL;

  if (self->settings || self->ticked)
    check_reasons (self);
  changes = g_variant_ref_sink (
      helm_dict_new ("jobs", take_jobs (self), "hosts", hosts, "removed_hosts", take_removed_hosts (self),
                     "queues", hosts_changed || self->ticked ? take_queues (self) : NULL, "load",
                     self->ticked ? end_table (&self->load) : NULL, "log", end_table (&self->log), "settings",
                     self->settings ? g_variant_new_boolean (TRUE) : NULL, NULL));
  self->settings = self->ticked = FALSE;
  self->flush_id = 0;
  self->flushed_ms = helm_steady_ms ();
  helm_server_publish (self->grid->server, g_variant_n_children (changes) > 0 ? changes : NULL);
  return G_SOURCE_REMOVE;
}

/* Returns FALSE if nobody listens. */
static gboolean
flush_soon (HelmEvents *self)
{
  gint64 delay_ms;

  if (!helm_server_has_subscribers (self->grid->server))
    return FALSE;
  if (self->flush_id)
    return TRUE;
  delay_ms = self->flushed_ms + MIN_INTERVAL_MS - helm_steady_ms ();
  self->flush_id = g_timeout_add (MAX (delay_ms, 0), flush, self);
  return TRUE;
}

void
helm_events_tick (HelmEvents *self)
{
  self->ticked = flush_soon (self);
}

void
helm_events_job_changed (HelmEvents *self, gint64 id)
{
  if (flush_soon (self))
    g_hash_table_add (self->jobs, GSIZE_TO_POINTER (id));
}

void
helm_events_job_finished (HelmEvents *self, const HelmJobRow *row)
{
  if (flush_soon (self))
    helm_table_builder_add (ensure_table (&self->finished, helm_job_row_type ()), row);
}

void
helm_events_host_changed (HelmEvents *self, const char *name)
{
  if (flush_soon (self))
    g_hash_table_add (self->hosts, g_strdup (name));
}

void
helm_events_settings_changed (HelmEvents *self)
{
  self->settings = flush_soon (self);
}

void
helm_events_add_log_entry (HelmEvents *self, const HelmLogEntry *entry)
{
  if (flush_soon (self))
    helm_table_builder_add (ensure_table (&self->log, helm_log_entry_type ()), entry);
}

void
helm_events_add_load (HelmEvents *self, const HelmLoadRow *row)
{
  if (helm_server_has_subscribers (self->grid->server))
    helm_table_builder_add (ensure_table (&self->load, helm_load_row_type ()), row);
}

void
helm_events_watch (HelmEvents *self, const HelmSession *session, GVariant *ids)
{
  GHashTableIter iter;
  GVariant *watched;

  if (ids)
    g_hash_table_insert (self->watches, (gpointer) session, g_variant_ref (ids));
  else if (!g_hash_table_remove (self->watches, session))
    return;

  g_hash_table_remove_all (self->reasons);
  g_hash_table_iter_init (&iter, self->watches);
  while (g_hash_table_iter_next (&iter, NULL, (gpointer *) &watched))
    {
      gsize n_ids;
      const gint64 *id = g_variant_get_fixed_array (watched, &n_ids, sizeof *id);

      for (gsize i = 0; i < MIN (n_ids, MAX_WATCHED); i++)
        g_hash_table_insert (self->reasons, GSIZE_TO_POINTER (id[i]), NULL);
    }
  if (flush_soon (self))
    check_reasons (self);
}

GVariant *
helm_events_pack_snapshot (HelmEvents *self)
{
  g_autoptr (GPtrArray) jobs = helm_queue_list_all (self->grid);
  HelmTableBuilder *rows = helm_table_builder_new (helm_job_row_type ());

  helm_list_last_finished (self->grid->store, rows);
  for (guint i = 0; i < jobs->len; i++)
    add_job (self, jobs->pdata[i], rows);
  /* The newcomer's queues may differ from those last sent. */
  g_clear_pointer (&self->queues, g_variant_unref);
  return helm_dict_new ("jobs", helm_table_builder_end (rows), "hosts", pack_hosts (self, TRUE), "queues",
                        helm_queues_pack (self->grid, NULL), NULL);
}
