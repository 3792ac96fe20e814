#include "backend/store/ledger.h"
#include "backend/store/sql.h"
#include "common/fairness.h"

void
helm_store_put_ledger (HelmStore *self, gint64 saved_ms, GVariant *tabs)
{
  helm_sql_write (self, "INSERT OR REPLACE INTO ledger (rowid, saved_ms, data) VALUES (1, ?, ?)", "xv",
                  saved_ms, helm_dict_new ("tabs", tabs, NULL));
}

HelmTable *
helm_store_load_ledger (HelmStore *self, gint64 *saved_ms)
{
  g_auto (HelmQuery) query = helm_sql_query (self, "SELECT saved_ms, data FROM ledger", "");
  g_autoptr (GVariant) dict = helm_query_next (&query) ? helm_query_dup_dict (&query, 1) : NULL;
  HelmTable *tabs = dict ? helm_table_new (dict, "tabs", helm_share_row_type (), NULL) : NULL;

  *saved_ms = tabs ? helm_query_get_int (&query, 0) : 0;
  return tabs;
}

void
helm_store_visit_runs (HelmStore *self, gint64 since_ms, HelmRunFunc func, gpointer user_data)
{
  g_auto (HelmQuery) query = helm_sql_query (
      self, "SELECT owner, project, slots, started_ms, ended_ms FROM accounts WHERE ended_ms > ?", "x",
      since_ms);

  while (helm_query_next (&query))
    func (&(HelmAccount){ .owner = (char *) helm_query_get_text (&query, 0),
                          .project = (char *) helm_query_get_text (&query, 1),
                          .slots = helm_query_get_int (&query, 2),
                          .started_ms = helm_query_get_int (&query, 3),
                          .ended_ms = helm_query_get_int (&query, 4) },
          user_data);
}
