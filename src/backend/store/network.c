#include "backend/store/network.h"
#include "backend/store/sql.h"

void
helm_store_put_network (HelmStore *self, const char *kind, const char *name, const HelmRecordType *type,
                        gconstpointer record)
{
  helm_sql_write (self, "INSERT OR REPLACE INTO network VALUES (?, ?, ?)", "ssv", kind, name,
                  helm_record_pack (type, record, NULL));
}

void
helm_store_remove_network (HelmStore *self, const char *kind, const char *name)
{
  if (name)
    helm_sql_write (self, "DELETE FROM network WHERE kind = ? AND name = ?", "ss", kind, name);
  else
    helm_sql_write (self, "DELETE FROM network WHERE kind = ?", "s", kind);
}

GPtrArray *
helm_store_load_network (HelmStore *self, const char *kind, const HelmRecordType *type)
{
  g_auto (HelmQuery) query =
      helm_sql_query (self, "SELECT data FROM network WHERE kind = ? ORDER BY name", "s", kind);
  GPtrArray *records = g_ptr_array_new ();

  while (helm_query_next (&query))
    {
      gpointer record = helm_query_dup_record (&query, 0, type);

      if (record)
        g_ptr_array_add (records, record);
    }
  return records;
}
