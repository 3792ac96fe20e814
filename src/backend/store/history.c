/* Finished jobs and the accounts. A damaged record is passed over. */
#include "backend/store/jobs.h"
#include "backend/store/sql.h"

#include <fnmatch.h>

void
helm_store_put_outcome (HelmStore *self, const HelmJobRow *row)
{
  helm_sql_write (self, "UPDATE jobs SET ended_ms = ?, outcome = ? WHERE id = ?", "xvx", row->ended_ms,
                  helm_job_row_pack (row), row->id);
}

HelmJobRow *
helm_store_load_outcome (HelmStore *self, gint64 id)
{
  g_auto (HelmQuery) query = helm_sql_query (self, "SELECT outcome FROM jobs WHERE id = ?", "x", id);

  return helm_query_next (&query) ? helm_query_dup_record (&query, 0, helm_job_row_type ()) : NULL;
}

gint64
helm_store_find_finished (HelmStore *self, const char *name)
{
  g_auto (HelmQuery) query =
      helm_sql_query (self, "SELECT max (id) FROM jobs WHERE name = ? AND ended_ms IS NOT NULL", "s", name);

  return helm_query_next (&query) ? helm_query_get_int (&query, 0) : 0;
}

GPtrArray *
helm_store_load_outcomes (HelmStore *self, gint64 limit)
{
  g_auto (HelmQuery) query = helm_sql_query (
      self, "SELECT outcome FROM jobs WHERE ended_ms IS NOT NULL ORDER BY ended_ms DESC, id DESC LIMIT ?",
      "x", limit);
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
  account->number = helm_sql_write (
      self, "INSERT OR REPLACE INTO accounts VALUES (nullif (?, 0), ?, ?, ?, ?, ?)", "xxxsxv",
      account->number, account->id, task, account->name,
      account->started_ms ? account->started_ms : account->ended_ms, helm_account_pack (account));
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

gboolean
helm_store_list_accounts (HelmStore *self, const HelmAccountFilter *filter, HelmTableBuilder *rows)
{
  const char *sql = filter->id ? "SELECT number, data, name FROM accounts WHERE job = ?4 AND number > ?1 "
                                 "AND started_ms BETWEEN ?2 AND ?3 ORDER BY number"
                               : "SELECT number, data, name FROM accounts WHERE ?4 = 0 AND number > ?1 "
                                 "AND started_ms BETWEEN ?2 AND ?3 ORDER BY number";
  g_auto (HelmQuery) query = helm_sql_query (self, sql, "xxxx", filter->after, filter->since_ms,
                                             filter->until_ms ? filter->until_ms : G_MAXINT64, filter->id);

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
