#include "backend/store/trees.h"
#include "backend/store/sql.h"

#define SELECT_CHILDREN "SELECT open" HELM_COLUMNS (HELM_CHILD_FIELDS) " FROM children "
#define PRUNED_ROOTS "root IN (SELECT id FROM outcomes WHERE number <= ?)"
#define MAX_KEPT_RESULT_BYTES ((gint64) 8192)

void
helm_store_put_child (HelmStore *self, const HelmChild *child)
{
  helm_sql_write (self,
                  "INSERT OR REPLACE INTO children (open" HELM_COLUMNS (
                      HELM_CHILD_FIELDS) ") VALUES (1" HELM_MARKS (HELM_CHILD_FIELDS) ")",
                  "r", helm_child_type (), child);
}

static GPtrArray *
read_children (HelmQuery *query, GDestroyNotify free_child)
{
  GPtrArray *children = g_ptr_array_new_with_free_func (free_child);

  while (helm_query_next (query))
    g_ptr_array_add (children, helm_query_new_record (query, 1, helm_child_type ()));
  return children;
}

GPtrArray *
helm_store_load_open_children (HelmStore *self)
{
  g_auto (HelmQuery) query =
      helm_sql_query (self, SELECT_CHILDREN "WHERE open ORDER BY parent, parent_task, id", "");

  return read_children (&query, NULL);
}

void
helm_store_close_family (HelmStore *self, gint64 parent, gint64 task)
{
  helm_sql_write (self,
                  "UPDATE task_streams SET data = NULL WHERE stream = 1 AND length (data) > ? AND id IN "
                  "(SELECT id FROM children WHERE open AND parent = ? AND parent_task = ?)",
                  "xxx", MAX_KEPT_RESULT_BYTES, parent, task);
  helm_sql_write (self, "UPDATE children SET open = 0 WHERE open AND parent = ? AND parent_task = ?", "xx",
                  parent, task);
}

HelmChild *
helm_store_load_child (HelmStore *self, gint64 id)
{
  g_auto (HelmQuery) query = helm_sql_query (self, SELECT_CHILDREN "WHERE id = ?", "x", id);

  return helm_query_next (&query) ? helm_query_new_record (&query, 1, helm_child_type ()) : NULL;
}

GPtrArray *
helm_store_load_tree (HelmStore *self, gint64 root, gint64 limit)
{
  g_auto (HelmQuery) query =
      helm_sql_query (self, SELECT_CHILDREN "WHERE root = ? ORDER BY id LIMIT ?", "xx", root, limit);

  return read_children (&query, (GDestroyNotify) helm_child_free);
}

void
helm_store_put_task_stream (HelmStore *self, gint64 id, int stream, GBytes *data)
{
  if (data && g_bytes_get_size (data) > 0)
    helm_sql_write (self, "INSERT OR REPLACE INTO task_streams VALUES (?, ?, ?)", "xxb", id, (gint64) stream,
                    g_bytes_get_data (data, NULL), g_bytes_get_size (data));
  else
    helm_sql_write (self, "DELETE FROM task_streams WHERE id = ? AND stream = ?", "xx", id, (gint64) stream);
}

GBytes *
helm_store_load_task_stream (HelmStore *self, gint64 id, int stream)
{
  g_auto (HelmQuery) query = helm_sql_query (
      self, "SELECT data FROM task_streams WHERE id = ? AND stream = ?", "xx", id, (gint64) stream);
  gconstpointer data = helm_query_next (&query) ? sqlite3_column_blob (query.statement, 0) : NULL;

  return data ? g_bytes_new (data, sqlite3_column_bytes (query.statement, 0)) : NULL;
}

gboolean
helm_store_is_result_dropped (HelmStore *self, gint64 id)
{
  g_auto (HelmQuery) query =
      helm_sql_query (self, "SELECT 1 FROM task_streams WHERE id = ? AND data IS NULL", "x", id);

  return helm_query_next (&query);
}

void
helm_store_prune_trees (HelmStore *self, gint64 outcome)
{
  helm_sql_write (self,
                  "DELETE FROM task_streams WHERE id IN (SELECT id FROM children WHERE " PRUNED_ROOTS ")",
                  "x", outcome);
  helm_sql_write (self, "DELETE FROM children WHERE " PRUNED_ROOTS, "x", outcome);
}
