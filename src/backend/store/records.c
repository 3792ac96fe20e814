#include "backend/store/records.h"
#include "backend/store/sql.h"
#include "backend/store/trees.h"

#define MAX_LOG_ENTRIES ((gint64) 100000)
#define PRUNE_BATCH ((gint64) 5000)

void
helm_store_put_log_entry (HelmStore *self, HelmLogEntry *entry)
{
  entry->number = helm_sql_write (self, "INSERT INTO log (host, data) VALUES (?, ?)", "sv", entry->host,
                                  helm_log_entry_pack (entry));
}

void
helm_store_list_log (HelmStore *self, const char *host, gint64 after, gint64 limit, HelmTableBuilder *rows)
{
  g_auto (HelmQuery) query = helm_sql_query (
      self,
      "SELECT * FROM (SELECT number, data FROM log WHERE number > ?2 AND (?1 IS NULL OR host = ?1) "
      "ORDER BY number DESC LIMIT ?3) ORDER BY number",
      "sxx", host, after, limit);

  while (helm_query_next (&query))
    {
      g_autoptr (HelmLogEntry) entry = helm_query_dup_record (&query, 1, helm_log_entry_type ());

      if (!entry)
        continue;
      entry->number = helm_query_get_int (&query, 0);
      helm_table_builder_add (rows, entry);
    }
}

void
helm_store_put_means (HelmStore *self, gint64 step_ms, gint64 time_ms, const char *host, GVariant *means)
{
  helm_sql_write (self, "INSERT OR REPLACE INTO means VALUES (?, ?, ?, ?)", "xxsv", step_ms, time_ms, host,
                  means);
}

GVariant *
helm_store_load_means (HelmStore *self, gint64 step_ms, gint64 time_ms, const char *host)
{
  g_auto (HelmQuery) query =
      helm_sql_query (self, "SELECT data FROM means WHERE step_ms = ? AND time_ms = ? AND host = ?", "xxs",
                      step_ms, time_ms, host);

  return helm_query_next (&query) ? helm_query_dup_dict (&query, 0) : NULL;
}

void
helm_store_prune_means (HelmStore *self, gint64 step_ms, gint64 first_ms, gint64 last_ms)
{
  helm_sql_write (self, "DELETE FROM means WHERE step_ms = ? AND time_ms < ?", "xx", step_ms, first_ms);
  helm_sql_write (self, "DELETE FROM means WHERE step_ms = ? AND time_ms > ?", "xx", step_ms, last_ms);
}

void
helm_store_put_trace (HelmStore *self, gint64 id, gint64 task, GVariant *table)
{
  helm_sql_write (self, "INSERT OR REPLACE INTO traces VALUES (?, ?, ?)", "xxv", id, task, table);
}

GVariant *
helm_store_load_trace (HelmStore *self, gint64 id, gint64 task)
{
  g_auto (HelmQuery) query = helm_sql_query (
      self, "SELECT data FROM traces WHERE job = ?1 AND ?2 IN (0, task) ORDER BY task DESC", "xx", id, task);

  return helm_query_next (&query) ? helm_query_dup_dict (&query, 0) : NULL;
}

/* The highest key that is to go in this batch, or 0. @sql selects the lowest and the highest key. */
static gint64
find_cut (HelmStore *self, const char *sql, gint64 n_kept)
{
  g_auto (HelmQuery) query = helm_sql_query (self, sql, "");
  gint64 lowest = helm_query_next (&query) ? helm_query_get_int (&query, 0) : 0;
  gint64 cut = lowest ? helm_query_get_int (&query, 1) - n_kept : 0;

  return cut >= lowest ? MIN (cut, lowest + PRUNE_BATCH) : 0;
}

void
helm_store_prune (HelmStore *self, gint64 max_finished, gint64 *n_dropped)
{
  gint64 entry = find_cut (self, "SELECT (SELECT min (number) FROM log), (SELECT max (number) FROM log)",
                           MAX_LOG_ENTRIES);
  gint64 account = find_cut (
      self, "SELECT (SELECT min (number) FROM accounts), (SELECT max (number) FROM accounts)", max_finished);
  gint64 job = find_cut (
      self, "SELECT (SELECT min (number) FROM outcomes), (SELECT max (number) FROM outcomes)", max_finished);

  if (entry)
    helm_sql_write (self, "DELETE FROM log WHERE number <= ?", "x", entry);
  if (account)
    {
      helm_sql_write (
          self, "DELETE FROM traces WHERE (job, task) IN (SELECT id, task FROM accounts WHERE number <= ?)",
          "x", account);
      helm_sql_write (
          self, "DELETE FROM evidence WHERE (job, task) IN (SELECT id, task FROM accounts WHERE number <= ?)",
          "x", account);
      helm_sql_write (self, "DELETE FROM accounts WHERE number <= ?", "x", account);
    }
  if (!job)
    return;

  helm_store_prune_trees (self, job);
  /* The highest id stays, because the next one counts on from it. */
  helm_sql_write (self,
                  "DELETE FROM jobs WHERE id IN (SELECT id FROM outcomes WHERE number <= ?) "
                  "AND id NOT IN (SELECT job FROM queue) AND id < (SELECT max (id) FROM jobs)",
                  "x", job);
  helm_sql_write (self, "DELETE FROM runs WHERE job IN (SELECT id FROM outcomes WHERE number <= ?)", "x",
                  job);
  helm_sql_write (self, "DELETE FROM studies WHERE job IN (SELECT id FROM outcomes WHERE number <= ?)", "x",
                  job);
  helm_sql_write (self, "DELETE FROM outcomes WHERE number <= ?", "x", job);
  *n_dropped += sqlite3_changes (helm_sql_get_db (self));

  /* This reads every job, so it waits until that is worth it. */
  if (*n_dropped < max_finished / 10)
    return;
  helm_sql_write (
      self,
      "DELETE FROM payloads WHERE hash NOT IN (SELECT script_hash FROM jobs WHERE script_hash NOT NULL "
      "UNION SELECT env_hash FROM jobs WHERE env_hash NOT NULL)",
      "");
  *n_dropped = 0;
}
