/* Commits, events and the log. As in the built-in engine, the commit comes before any message is written. */
#include "config.h"

#include "backend/engines/cluster/cluster.h"
#include "backend/store/records.h"
#include "common/text.h"

void
helm_cluster_commit (HelmCluster *self)
{
  g_autoptr (GError) error = NULL;

  g_clear_handle_id (&self->commit_id, g_source_remove);
  if (!helm_store_commit (self->store, &error))
    helm_server_abort (self->server, error);
}

static gboolean
on_commit (gpointer self)
{
  helm_cluster_commit (self);
  return G_SOURCE_REMOVE;
}

void
helm_cluster_commit_soon (HelmCluster *self)
{
  if (!self->commit_id)
    self->commit_id = g_idle_add_full (HELM_PRIORITY_FLUSH - 1, on_commit, self, NULL);
}

void
helm_cluster_publish_now (HelmCluster *self)
{
  g_autoptr (GVariantDict) news = g_steal_pointer (&self->news);
  GHashTableIter iter;
  const char *key;
  HelmTableBuilder *rows;

  g_clear_handle_id (&self->publish_id, g_source_remove);
  if (!news)
    return;
  g_hash_table_iter_init (&iter, self->changes);
  while (g_hash_table_iter_next (&iter, (gpointer *) &key, (gpointer *) &rows))
    g_variant_dict_insert_value (news, key, helm_table_builder_end (rows));
  g_hash_table_remove_all (self->changes);
  helm_server_publish (self->server, g_variant_dict_end (news));
}

static gboolean
on_publish (gpointer self)
{
  helm_cluster_publish_now (self);
  return G_SOURCE_REMOVE;
}

static gboolean
begin_event (HelmCluster *self)
{
  if (self->closing || !helm_server_has_subscribers (self->server))
    return FALSE;
  if (!self->news)
    {
      self->news = g_variant_dict_new (NULL);
      self->publish_id = g_idle_add_full (G_PRIORITY_HIGH, on_publish, self, NULL);
    }
  return TRUE;
}

void
helm_cluster_publish_row (HelmCluster *self, const char *key, const HelmRecordType *type, gconstpointer row)
{
  if (!begin_event (self))
    return;
  if (!g_hash_table_contains (self->changes, key))
    g_hash_table_insert (self->changes, (gpointer) key, helm_table_builder_new (type));
  helm_table_builder_add (g_hash_table_lookup (self->changes, key), row);
}

void
helm_cluster_publish (HelmCluster *self, const char *key, GVariant *value)
{
  g_autoptr (GVariant) held = g_variant_ref_sink (value);

  if (begin_event (self))
    g_variant_dict_insert_value (self->news, key, held);
}

void
helm_cluster_log (HelmCluster *self, HelmLogEntry about, const char *format, ...)
{
  g_autofree char *message = NULL;
  g_autofree char *printable = NULL;
  va_list args;

  va_start (args, format);
  message = g_strdup_vprintf (format, args);
  va_end (args);

  about.time_ms = helm_now_ms ();
  about.message = printable = helm_printable (message);
  g_message ("%s", printable);
  if (helm_store_has_room (self->store, 0))
    helm_store_put_log_entry (self->store, &about);
  helm_cluster_publish_row (self, "log", helm_log_entry_type (), &about);
}

GVariant *
helm_cluster_mark_reply (HelmCluster *self, GVariant *reply)
{
  g_autoptr (GVariant) held = self->problem ? g_variant_ref_sink (reply) : NULL;
  g_auto (GVariantDict) marked = G_VARIANT_DICT_INIT (held);

  if (!held)
    return reply;
  g_variant_dict_insert_value (&marked, "stale", helm_variant_new_text (self->problem));
  g_variant_dict_insert (&marked, "surveyed_ms", "x", self->surveyed_ms);
  return g_variant_dict_end (&marked);
}
