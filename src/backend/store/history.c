/* Finished jobs and the accounts. A damaged record is passed over. */
#include "backend/store/jobs.h"
#include "backend/store/sql.h"

#include <fnmatch.h>

void
helm_store_put_outcome (HelmStore *self, const HelmJobRow *row)
{
  helm_sql_write (self, "INSERT OR REPLACE INTO outcomes (job, name, data) VALUES (?, ?, ?)", "xsv", row->id,
                  row->name, helm_job_row_pack (row));
}

HelmJobRow *
helm_store_load_outcome (HelmStore *self, gint64 id)
{
  g_auto (HelmQuery) query = helm_sql_query (self, "SELECT data FROM outcomes WHERE job = ?", "x", id);

  return helm_query_next (&query) ? helm_query_dup_record (&query, 0, helm_job_row_type ()) : NULL;
}

gint64
helm_store_find_finished (HelmStore *self, const char *name)
{
  g_auto (HelmQuery) query = helm_sql_query (
      self, "SELECT job FROM outcomes WHERE name = ? ORDER BY number DESC LIMIT 1", "s", name);

  return helm_query_next (&query) ? helm_query_get_int (&query, 0) : 0;
}

GPtrArray *
helm_store_load_outcomes (HelmStore *self, gint64 limit)
{
  g_auto (HelmQuery) query =
      helm_sql_query (self, "SELECT data FROM outcomes ORDER BY number DESC LIMIT ?", "x", limit);
  GPtrArray *rows = g_ptr_array_new_with_free_func ((GDestroyNotify) helm_job_row_free);

  while (helm_query_next (&query))
    {
      HelmJobRow *row = helm_query_dup_record (&query, 0, helm_job_row_type ());

      if (row)
        g_ptr_array_add (rows, row);
    }
  return rows;
}

void
helm_store_put_account (HelmStore *self, HelmAccount *account, gint64 task)
{
  account->number =
      helm_sql_write (self, "INSERT OR REPLACE INTO accounts VALUES (nullif (?, 0), ?, ?, ?, ?, ?, ?, ?)",
                      "xxxssxxv", account->number, account->id, task, account->name, account->hosts,
                      account->started_ms ? account->started_ms : account->ended_ms, account->ended_ms,
                      helm_account_pack (account));
}

/* From a query whose first columns are number and data. */
static HelmAccount *
read_account (const HelmQuery *query)
{
  HelmAccount *account = helm_query_dup_record (query, 1, helm_account_type ());

  if (account)
    account->number = helm_query_get_int (query, 0);
  return account;
}

static void
add_account (const HelmQuery *query, HelmTableBuilder *rows)
{
  g_autoptr (HelmAccount) account = read_account (query);

  if (account)
    helm_table_builder_add (rows, account);
}

HelmAccount *
helm_store_load_last_run (HelmStore *self, gint64 id, gint64 task)
{
  g_auto (HelmQuery) query = helm_sql_query (
      self, "SELECT number, data FROM accounts WHERE job = ?1 AND ?2 IN (0, task) ORDER BY number DESC", "xx",
      id, task);

  while (helm_query_next (&query))
    {
      g_autoptr (HelmAccount) account = read_account (&query);

      if (account && account->stdout_path)
        return g_steal_pointer (&account);
    }
  return NULL;
}

void
helm_store_list_attempts (HelmStore *self, gint64 id, gint64 limit, gboolean last_of_task,
                          HelmTableBuilder *rows)
{
  const char *sql =
      last_of_task ? "SELECT number, data FROM accounts WHERE number IN (SELECT max (number) FROM accounts "
                     "WHERE job = ? GROUP BY task ORDER BY 1 DESC LIMIT ?) ORDER BY number"
                   : "SELECT number, data FROM accounts WHERE number IN (SELECT number FROM accounts "
                     "WHERE job = ? ORDER BY 1 DESC LIMIT ?) ORDER BY number";
  g_auto (HelmQuery) query = helm_sql_query (self, sql, "xx", id, limit);

  while (helm_query_next (&query))
    add_account (&query, rows);
}

#define SELECT_ACCOUNTS(narrowing)                                                                \
  "SELECT number, data, name FROM accounts WHERE " narrowing " AND started_ms BETWEEN ?2 AND ?3 " \
  "AND +ended_ms >= ?5 AND (?6 IS NULL OR instr (',' || hosts || ',', ',' || ?6 || ',')) ORDER BY number"

static const char *
choose_listing (const HelmAccountFilter *filter)
{
  if (filter->id)
    return SELECT_ACCOUNTS ("job = ?4 AND number > ?1");
  if (filter->ended_since_ms)
    return SELECT_ACCOUNTS (
        "number > max (?1, (SELECT min (+number) - 1 FROM accounts WHERE ended_ms >= ?5))");
  return SELECT_ACCOUNTS ("number > ?1");
}

gboolean
helm_store_list_accounts (HelmStore *self, const HelmAccountFilter *filter, HelmTableBuilder *rows)
{
  g_auto (HelmQuery) query = helm_sql_query (
      self, choose_listing (filter), "xxxxxs", filter->after, filter->since_ms,
      filter->until_ms ? filter->until_ms : G_MAXINT64, filter->id, filter->ended_since_ms, filter->host);

  while (helm_query_next (&query))
    {
      const char *name = helm_query_get_text (&query, 2);

      if (filter->pattern && !g_str_equal (filter->pattern, name) && fnmatch (filter->pattern, name, 0) != 0)
        continue;
      if ((gint64) helm_table_builder_get_n_rows (rows) == filter->limit)
        return TRUE;
      add_account (&query, rows);
    }
  return FALSE;
}
