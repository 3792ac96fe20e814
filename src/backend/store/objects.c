/* The grid's tokens, its catalog and what is known of its hosts. */
#include "backend/store/sql.h"
#include "common/text.h"

char *
helm_store_dup_token (HelmStore *self, const char *name)
{
  g_auto (HelmQuery) query = helm_sql_query (self, "SELECT value FROM tokens WHERE name = ?", "s", name);
  char *token;

  if (helm_query_next (&query))
    return g_strdup (helm_query_get_text (&query, 0));
  token = g_strdup_printf ("%08x%08x", g_random_int (), g_random_int ());
  helm_sql_write (self, "INSERT INTO tokens VALUES (?, ?)", "ss", name, token);
  return token;
}

guint
helm_store_load_catalog (HelmStore *self, HelmCatalog *catalog)
{
  g_auto (HelmQuery) query = helm_sql_query (self, "SELECT noun, name, settings FROM objects", "");
  guint n_objects = 0;

  for (; helm_query_next (&query); n_objects++)
    {
      const char *name = helm_or_empty (helm_query_get_text (&query, 1));
      g_autoptr (GVariant) dict = helm_query_dup_dict (&query, 2);
      g_autoptr (GVariant) values =
          dict ? g_variant_lookup_value (dict, "values", G_VARIANT_TYPE ("a{ss}")) : NULL;
      g_autoptr (HelmObject) object = NULL;
      HelmNoun noun;

      if (helm_noun_parse (helm_query_get_text (&query, 0), &noun))
        object = helm_object_new (noun, name);
      if (object && values && helm_object_update (object, values, NULL))
        helm_catalog_put (catalog, g_steal_pointer (&object));
      else
        g_message ("The stored settings of %s are damaged, and are left out", name);
    }
  return n_objects;
}

void
helm_store_put_object (HelmStore *self, const HelmObject *object)
{
  GVariantBuilder values;
  GHashTableIter iter;
  const char *key, *value;

  /* Defaults are not stored, so that a grid follows them when they improve. */
  g_variant_builder_init (&values, G_VARIANT_TYPE ("a{ss}"));
  g_hash_table_iter_init (&iter, object->values);
  while (g_hash_table_iter_next (&iter, (gpointer *) &key, (gpointer *) &value))
    g_variant_builder_add (&values, "{ss}", key, *value ? value : "NONE");
  helm_sql_write (
      self,
      "INSERT INTO objects (noun, name, settings) VALUES (?1, ?2, ?3) ON CONFLICT DO UPDATE SET settings = ?3",
      "ssv", helm_noun_name (object->noun), object->name,
      helm_dict_new ("values", g_variant_builder_end (&values), NULL));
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
