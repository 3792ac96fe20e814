/* Finished jobs and the accounts. */
#include "backend/store/jobs.h"
#include "backend/store/sql.h"
#include "common/text.h"

/* Of text in a page of accounts. It keeps the reply far below a message's limit, whatever jobs asked for. */
#define MAX_PAGE_BYTES (8 << 20)

#define SELECT_OUTCOMES "SELECT number" HELM_COLUMNS (HELM_JOB_ROW_FIELDS) " FROM outcomes "
#define SELECT_ACCOUNTS "SELECT name" HELM_COLUMNS (HELM_ACCOUNT_FIELDS) " FROM accounts "

void
helm_store_put_outcome (HelmStore *self, const HelmJobRow *row)
{
  helm_sql_write (self,
                  "INSERT OR REPLACE INTO outcomes (number" HELM_COLUMNS (
                      HELM_JOB_ROW_FIELDS) ") VALUES (NULL" HELM_MARKS (HELM_JOB_ROW_FIELDS) ")",
                  "r", helm_job_row_type (), row);
}

HelmJobRow *
helm_store_load_outcome (HelmStore *self, gint64 id)
{
  g_auto (HelmQuery) query = helm_sql_query (self, SELECT_OUTCOMES "WHERE id = ?", "x", id);

  return helm_query_next (&query) ? helm_query_new_record (&query, 1, helm_job_row_type ()) : NULL;
}

gint64
helm_store_find_finished (HelmStore *self, const char *name, const char *owner)
{
  g_auto (HelmQuery) query = helm_sql_query (
      self,
      "SELECT id FROM outcomes WHERE name = ?1 AND (?2 IS NULL OR owner = ?2) ORDER BY number DESC LIMIT 1",
      "ss", name, owner);

  return helm_query_next (&query) ? helm_query_get_int (&query, 0) : 0;
}

GPtrArray *
helm_store_load_outcomes (HelmStore *self, gint64 limit)
{
  g_auto (HelmQuery) query =
      helm_sql_query (self, SELECT_OUTCOMES "ORDER BY number DESC LIMIT ?", "x", limit);
  GPtrArray *rows = g_ptr_array_new_with_free_func ((GDestroyNotify) helm_job_row_free);

  while (helm_query_next (&query))
    g_ptr_array_add (rows, helm_query_new_record (&query, 1, helm_job_row_type ()));
  return rows;
}

static gint64
count_accounts (HelmStore *self)
{
  g_auto (HelmQuery) query = helm_sql_query (self, "SELECT max (number) FROM accounts", "");

  return helm_query_next (&query) ? helm_query_get_int (&query, 0) : 0;
}

void
helm_store_put_account (HelmStore *self, HelmAccount *account, gint64 task)
{
  if (!account->number)
    account->number = count_accounts (self) + 1;
  helm_sql_write (self,
                  "INSERT OR REPLACE INTO accounts (task" HELM_COLUMNS (
                      HELM_ACCOUNT_FIELDS) ") VALUES (?" HELM_MARKS (HELM_ACCOUNT_FIELDS) ")",
                  "xr", task, helm_account_type (), account);
}

static gsize
measure_account (const HelmAccount *account)
{
  const char *texts[] = { account->tasks,  account->name,      account->project,     account->account,
                          account->pe,     account->resources, account->hosts,       account->allotment,
                          account->scores, account->reason,    account->stdout_path, account->stderr_path };
  gsize n_bytes = 0;

  for (gsize i = 0; i < G_N_ELEMENTS (texts); i++)
    n_bytes += strlen (helm_or_empty (texts[i]));
  return n_bytes;
}

HelmAccount *
helm_store_load_last_run (HelmStore *self, gint64 id, gint64 task)
{
  g_auto (HelmQuery) query = helm_sql_query (
      self, SELECT_ACCOUNTS "WHERE id = ?1 AND ?2 IN (0, task) AND stdout_path NOT NULL ORDER BY number DESC",
      "xx", id, task);

  return helm_query_next (&query) ? helm_query_new_record (&query, 1, helm_account_type ()) : NULL;
}

void
helm_store_list_attempts (HelmStore *self, gint64 id, gint64 limit, gboolean last_of_task,
                          HelmTableBuilder *rows)
{
  const char *sql = last_of_task
                        ? SELECT_ACCOUNTS "WHERE number IN (SELECT max (number) FROM accounts WHERE id = ? "
                                          "GROUP BY task ORDER BY 1 DESC LIMIT ?) ORDER BY number"
                        : SELECT_ACCOUNTS "WHERE number IN (SELECT number FROM accounts WHERE id = ? "
                                          "ORDER BY 1 DESC LIMIT ?) ORDER BY number";
  g_auto (HelmQuery) query = helm_sql_query (self, sql, "xx", id, limit);

  while (helm_query_next (&query))
    {
      g_autoptr (HelmAccount) account = helm_query_new_record (&query, 1, helm_account_type ());

      /* It is the same for every task, and these come in one message. */
      if (last_of_task)
        g_clear_pointer (&account->resources, g_free);
      helm_table_builder_add (rows, account);
    }
}

#define LIST_ACCOUNTS(narrowing)                                                      \
  SELECT_ACCOUNTS                                                                     \
  "WHERE " narrowing " AND iif (started_ms, started_ms, ended_ms) BETWEEN ?2 AND ?3 " \
  "AND +ended_ms >= ?5 AND (?6 IS NULL OR instr (',' || hosts || ',', ',' || ?6 || ',')) ORDER BY number"

static const char *
choose_listing (const HelmAccountFilter *filter)
{
  if (filter->id)
    return LIST_ACCOUNTS ("id = ?4 AND number > ?1");
  if (filter->ended_since_ms)
    return LIST_ACCOUNTS ("number > max (?1, (SELECT min (+number) - 1 FROM accounts WHERE ended_ms >= ?5))");
  return LIST_ACCOUNTS ("number > ?1");
}

gboolean
helm_store_list_accounts (HelmStore *self, const HelmAccountFilter *filter, HelmTableBuilder *rows)
{
  g_auto (HelmQuery) query = helm_sql_query (
      self, choose_listing (filter), "xxxxxs", filter->after, filter->since_ms,
      filter->until_ms ? filter->until_ms : G_MAXINT64, filter->id, filter->ended_since_ms, filter->host);
  gsize n_bytes = 0;

  while (helm_query_next (&query))
    {
      const char *name = helm_or_empty (helm_query_get_text (&query, 0));
      g_autoptr (HelmAccount) account = NULL;

      if (filter->pattern && !helm_name_matches (filter->pattern, name))
        continue;
      if ((gint64) helm_table_builder_get_n_rows (rows) == filter->limit || n_bytes > MAX_PAGE_BYTES)
        return TRUE;
      account = helm_query_new_record (&query, 1, helm_account_type ());
      n_bytes += measure_account (account);
      helm_table_builder_add (rows, account);
    }
  return FALSE;
}
