#include "backend/store/mirror.h"
#include "backend/store/sql.h"
#include "common/text.h"

void
helm_store_put_mirrored (HelmStore *self, const char *kind, const char *name, GVariant *data)
{
  if (data)
    helm_sql_write (self, "INSERT OR REPLACE INTO mirror VALUES (?, ?, ?)", "ssv", kind, name, data);
  else
    helm_sql_write (self, "DELETE FROM mirror WHERE kind = ? AND name = ?", "ss", kind, name);
}

void
helm_store_load_mirrored (HelmStore *self, const char *kind, HelmMirrorFunc func, gpointer user_data)
{
  g_auto (HelmQuery) query = helm_sql_query (self, "SELECT name, data FROM mirror WHERE kind = ?", "s", kind);

  while (helm_query_next (&query))
    {
      g_autoptr (GVariant) data = helm_query_dup_dict (&query, 1);

      if (data)
        func (helm_or_empty (helm_query_get_text (&query, 0)), data, user_data);
    }
}

gboolean
helm_store_has_end (HelmStore *self, const HelmJobRow *end)
{
  g_auto (HelmQuery) query = helm_sql_query (
      self, "SELECT 1 FROM accounts WHERE ended_ms = ? AND +id = ? AND coalesce (tasks, '') = ?", "xxs",
      end->ended_ms, end->id, helm_or_empty (end->tasks));

  return helm_query_next (&query);
}

void
helm_store_remove_outcome (HelmStore *self, gint64 id)
{
  helm_sql_write (self, "DELETE FROM outcomes WHERE id = ?", "x", id);
}

void
helm_store_forget_job (HelmStore *self, gint64 id)
{
  helm_store_remove_outcome (self, id);
  helm_sql_write (self, "DELETE FROM accounts WHERE id = ?", "x", id);
  helm_sql_write (self, "DELETE FROM jobs WHERE id = ?", "x", id);
}
