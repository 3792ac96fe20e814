/* The database's epoch, its catalog and what is known of its hosts. */
#include "backend/store/sql.h"
#include "common/text.h"

char *
helm_store_dup_epoch (HelmStore *self)
{
  g_auto (HelmQuery) query = helm_sql_query (self, "SELECT value FROM tokens WHERE name = 'epoch'", "");
  char *epoch;

  if (helm_query_next (&query))
    return g_strdup (helm_query_get_text (&query, 0));
  epoch = g_strdup_printf ("%08x%08x", g_random_int (), g_random_int ());
  helm_sql_write (self, "INSERT INTO tokens VALUES ('epoch', ?)", "s", epoch);
  return epoch;
}

void
helm_store_begin_epoch (HelmStore *self, gint64 last_job_id)
{
  helm_sql_write (self, "DELETE FROM tokens WHERE name = 'epoch'", "");
  helm_sql_write (self, "INSERT OR REPLACE INTO tokens VALUES ('last_job_id', ?)", "x", last_job_id);
}

/* From a query whose first columns are name and settings. NULL if it is damaged. */
static HelmObject *
read_object (const HelmQuery *query, HelmNoun noun)
{
  g_autoptr (HelmObject) object = helm_object_new (noun, helm_or_empty (helm_query_get_text (query, 0)));
  g_autoptr (GVariant) dict = helm_query_dup_dict (query, 1);
  g_autoptr (GVariant) values =
      dict ? g_variant_lookup_value (dict, "values", G_VARIANT_TYPE ("a{ss}")) : NULL;

  if (values && helm_object_update (object, values, NULL))
    return g_steal_pointer (&object);
  g_message ("The stored settings of %s are damaged, and are left out", object->name);
  return NULL;
}

guint
helm_store_load_catalog (HelmStore *self, HelmCatalog *catalog)
{
  g_auto (HelmQuery) query = helm_sql_query (self, "SELECT name, settings, noun FROM objects", "");
  guint n_objects = 0;

  for (; helm_query_next (&query); n_objects++)
    {
      HelmNoun noun;
      HelmObject *object =
          helm_noun_parse (helm_query_get_text (&query, 2), &noun) ? read_object (&query, noun) : NULL;

      if (object)
        helm_catalog_put (catalog, object);
    }
  return n_objects;
}

/* Defaults are not stored, so that a grid follows them when they improve. */
static GVariant *
pack_settings (const HelmObject *object)
{
  GVariantBuilder values;
  GHashTableIter iter;
  const char *key, *value;

  g_variant_builder_init (&values, G_VARIANT_TYPE ("a{ss}"));
  g_hash_table_iter_init (&iter, object->values);
  while (g_hash_table_iter_next (&iter, (gpointer *) &key, (gpointer *) &value))
    g_variant_builder_add (&values, "{ss}", key, *value ? value : "NONE");
  return helm_dict_new ("values", g_variant_builder_end (&values), NULL);
}

void
helm_store_put_object (HelmStore *self, const HelmObject *object)
{
  helm_sql_write (
      self,
      "INSERT INTO objects (noun, name, settings) VALUES (?1, ?2, ?3) ON CONFLICT DO UPDATE SET settings = ?3",
      "ssv", helm_noun_name (object->noun), object->name, pack_settings (object));
}

void
helm_store_remove_object (HelmStore *self, const HelmObject *object)
{
  helm_sql_write (self, "DELETE FROM objects WHERE noun = ? AND name = ?", "ss",
                  helm_noun_name (object->noun), object->name);
}

HelmHostFacts *
helm_store_load_facts (HelmStore *self, const char *host)
{
  g_auto (HelmQuery) query =
      helm_sql_query (self, "SELECT facts FROM objects WHERE noun = 'host' AND name = ?", "s", host);

  return helm_query_next (&query) ? helm_query_dup_record (&query, 0, helm_host_facts_type ()) : NULL;
}

void
helm_store_put_facts (HelmStore *self, const char *host, const HelmHostFacts *facts)
{
  helm_sql_write (self, "UPDATE objects SET facts = ? WHERE noun = 'host' AND name = ?", "vs",
                  helm_host_facts_pack (facts), host);
}

char *
helm_store_load_disabler (HelmStore *self, const char *host, gint64 *time_ms)
{
  g_auto (HelmQuery) query = helm_sql_query (
      self, "SELECT disabled_by, disabled_ms FROM objects WHERE noun = 'host' AND name = ?", "s", host);

  if (!helm_query_next (&query))
    return NULL;
  *time_ms = helm_query_get_int (&query, 1);
  return g_strdup (helm_query_get_text (&query, 0));
}

void
helm_store_put_disabler (HelmStore *self, const char *host, const char *user, gint64 time_ms)
{
  helm_sql_write (self,
                  "UPDATE objects SET disabled_by = ?, disabled_ms = ? WHERE noun = 'host' AND name = ?",
                  "sxs", user, time_ms, host);
}

char *
helm_store_load_fault (HelmStore *self, const char *host, gint64 *wait_s, gint64 *probe_ms)
{
  g_auto (HelmQuery) query = helm_sql_query (
      self, "SELECT fault, fault_wait_s, fault_probe_ms FROM objects WHERE noun = 'host' AND name = ?", "s",
      host);

  if (!helm_query_next (&query))
    return NULL;
  *wait_s = helm_query_get_int (&query, 1);
  *probe_ms = helm_query_get_int (&query, 2);
  return g_strdup (helm_query_get_text (&query, 0));
}

void
helm_store_put_fault (HelmStore *self, const char *host, const char *fault, gint64 wait_s, gint64 probe_ms)
{
  helm_sql_write (
      self,
      "UPDATE objects SET fault = ?, fault_wait_s = ?, fault_probe_ms = ? WHERE noun = 'host' AND name = ?",
      "sxxs", fault, wait_s, probe_ms, host);
}

void
helm_store_load_departed (HelmStore *self, HelmDepartedFunc func, gpointer user_data)
{
  g_auto (HelmQuery) query = helm_sql_query (self, "SELECT name, settings, removed_ms FROM departed", "");

  while (helm_query_next (&query))
    {
      HelmObject *host = read_object (&query, HELM_NOUN_HOST);

      if (host)
        func (host, helm_query_get_int (&query, 2), user_data);
    }
}

void
helm_store_put_departed (HelmStore *self, const HelmObject *host, gint64 removed_ms)
{
  helm_sql_write (self, "INSERT OR REPLACE INTO departed VALUES (?, ?, ?)", "svx", host->name,
                  pack_settings (host), removed_ms);
}

void
helm_store_remove_departed (HelmStore *self, const char *name)
{
  helm_sql_write (self, "DELETE FROM departed WHERE name = ?", "s", name);
}
