#include "backend/store/runs.h"
#include "backend/store/sql.h"

#define RUNS_KEPT_PER_COUNT ((gint64) 10)
#define MAX_RUNS_LOADED ((gint64) 1000)

void
helm_store_put_run (HelmStore *self, const char *program, const HelmPastRun *run)
{
  HelmTableBuilder *seats = helm_table_builder_new (helm_seat_type ());
  gint64 ranks = helm_layout_count_ranks (run->layout);

  for (guint i = 0; i < run->layout->len; i++)
    helm_table_builder_add (seats, &g_array_index (run->layout, HelmSeat, i));
  helm_sql_write (self, "INSERT OR REPLACE INTO runs VALUES (?, ?, ?, ? / 1000.0, ?)", "xsxxv", run->job,
                  program, ranks, (gint64) (run->seconds * 1000 + 0.5),
                  helm_dict_new ("seats", helm_table_builder_end (seats), "start_up_s",
                                 g_variant_new_double (run->start_up_s), NULL));
  /* So that many runs with one count do not push out those with others. */
  helm_sql_write (self,
                  "DELETE FROM runs WHERE job IN (SELECT job FROM runs WHERE program = ? AND ranks = ? "
                  "AND job NOT IN (SELECT job FROM studies) ORDER BY job DESC LIMIT -1 OFFSET ?)",
                  "sxx", program, ranks, RUNS_KEPT_PER_COUNT);
}

static GArray *
read_layout (GVariant *data)
{
  g_autoptr (HelmTable) seats = data ? helm_table_new (data, "seats", helm_seat_type (), NULL) : NULL;
  g_autoptr (GArray) layout = g_array_new (FALSE, FALSE, sizeof (HelmSeat));

  for (gsize i = 0; seats && i < seats->n_rows; i++)
    {
      HelmSeat seat = *helm_table_row (seats, HelmSeat, i);

      if (seat.ranks < 1)
        return NULL;
      seat.host = (char *) g_intern_string (seat.host);
      g_array_append_val (layout, seat);
    }
  return layout->len > 0 ? g_steal_pointer (&layout) : NULL;
}

static GArray *
read_runs (HelmQuery *query)
{
  GArray *runs = g_array_new (FALSE, FALSE, sizeof (HelmPastRun));

  while (helm_query_next (query))
    {
      g_autoptr (GVariant) data = helm_query_dup_dict (query, 2);
      HelmPastRun run = { helm_query_get_int (query, 0), sqlite3_column_double (query->statement, 1),
                          read_layout (data) };

      if (!run.layout)
        continue;
      g_variant_lookup (data, "start_up_s", "d", &run.start_up_s);
      g_array_append_val (runs, run);
    }
  return runs;
}

GArray *
helm_store_load_runs (HelmStore *self, const char *program)
{
  g_auto (HelmQuery) query =
      helm_sql_query (self, "SELECT job, seconds, data FROM runs WHERE program = ? ORDER BY job DESC LIMIT ?",
                      "sx", program, MAX_RUNS_LOADED);

  return read_runs (&query);
}

GArray *
helm_store_load_study_runs (HelmStore *self, gint64 study)
{
  g_auto (HelmQuery) query = helm_sql_query (
      self,
      "SELECT job, seconds, data FROM studies JOIN runs USING (job) WHERE job BETWEEN ?1 AND ?1 + ?2 "
      "AND study = ?1 ORDER BY job DESC",
      "xx", study, (gint64) HELM_MAX_STUDY_RUNS);

  return read_runs (&query);
}

void
helm_store_put_study_job (HelmStore *self, gint64 study, const char *program, gint64 job, gint64 ranks)
{
  helm_sql_write (self, "INSERT OR REPLACE INTO studies VALUES (?, ?, ?, ?)", "xxsx", job, study, program,
                  ranks);
}

gint64
helm_store_find_study (HelmStore *self, gint64 job)
{
  g_auto (HelmQuery) query = helm_sql_query (self, "SELECT study FROM studies WHERE job = ?", "x", job);

  return helm_query_next (&query) ? helm_query_get_int (&query, 0) : 0;
}

gint64
helm_store_find_newest_study (HelmStore *self, const char *program)
{
  g_auto (HelmQuery) query =
      helm_sql_query (self, "SELECT study FROM studies WHERE program = ? ORDER BY job DESC", "s", program);

  return helm_query_next (&query) ? helm_query_get_int (&query, 0) : 0;
}

GArray *
helm_store_list_study_jobs (HelmStore *self, gint64 study)
{
  g_auto (HelmQuery) query = helm_sql_query (
      self, "SELECT job, ranks FROM studies WHERE job BETWEEN ?1 AND ?1 + ?2 AND study = ?1 ORDER BY job",
      "xx", study, (gint64) HELM_MAX_STUDY_RUNS);
  GArray *jobs = g_array_new (FALSE, FALSE, sizeof (HelmTiming));

  while (helm_query_next (&query))
    g_array_append_val (jobs,
                        ((HelmTiming){ helm_query_get_int (&query, 0), helm_query_get_int (&query, 1) }));
  return jobs;
}

void
helm_store_put_evidence (HelmStore *self, gint64 id, gint64 task, GVariant *evidence)
{
  helm_sql_write (self, "INSERT OR REPLACE INTO evidence VALUES (?, ?, ?)", "xxv", id, task, evidence);
}

GVariant *
helm_store_load_evidence (HelmStore *self, gint64 id, gint64 task)
{
  g_auto (HelmQuery) query =
      helm_sql_query (self, "SELECT data FROM evidence WHERE job = ?1 AND ?2 IN (0, task) ORDER BY task DESC",
                      "xx", id, task);

  return helm_query_next (&query) ? helm_query_dup_dict (&query, 0) : NULL;
}
