#include "config.h"

#include "ui/jobs/job-list.h"

typedef struct
{
  HelmGridModel *grid;
  GString *news; /* what the user would be notified of */
} Fixture;

static void
note_job (GString *news, const HelmJobRow *job)
{
  g_string_append_printf (news, "%d ", (int) job->id);
}

static void
note_host (GString *news, const HelmHostRow *host)
{
  g_string_append_printf (news, "%s ", host->name);
}

static void
set_up (Fixture *f, gconstpointer data)
{
  g_autoptr (HelmUplink) uplink = helm_uplink_new ();

  *f = (Fixture){ helm_grid_model_new ("test", uplink), g_string_new (NULL) };
  g_signal_connect_swapped (f->grid, "job-ended", G_CALLBACK (note_job), f->news);
  g_signal_connect_swapped (f->grid, "host-lost", G_CALLBACK (note_host), f->news);
}

static void
tear_down (Fixture *f, gconstpointer data)
{
  g_object_unref (f->grid);
  g_string_free (f->news, TRUE);
}

static void
deliver (Fixture *f, const char *signal, const char *key, const HelmRecordType *type, gconstpointer rows,
         gsize n_rows)
{
  HelmTableBuilder *table = helm_table_builder_new (type);
  g_autoptr (GVariant) body = NULL;

  for (gsize i = 0; i < n_rows; i++)
    helm_table_builder_add (table, (const char *) rows + i * type->size);
  body = g_variant_ref_sink (helm_dict_new (key, helm_table_builder_end (table), NULL));
  g_signal_emit_by_name (helm_grid_model_get_uplink (f->grid), signal, body);
}

static void
test_each_end_is_news_once (Fixture *f, gconstpointer data)
{
  HelmJobRow jobs[] = { { .id = 1, .state = HELM_JOB_DONE },
                        { .id = 2, .state = HELM_JOB_RUNNING },
                        { .id = 3, .state = HELM_JOB_FAILED } };

  deliver (f, "event::snapshot", "jobs", helm_job_row_type (), jobs, 2);
  g_assert_cmpuint (helm_grid_model_count_unfinished_jobs (f->grid), ==, 1);
  deliver (f, "event::changes", "jobs", helm_job_row_type (), &jobs[2], 1);
  deliver (f, "event::changes", "jobs", helm_job_row_type (), &jobs[2], 1);
  jobs[1].state = HELM_JOB_DONE; /* while the console was cut off */
  deliver (f, "event::snapshot", "jobs", helm_job_row_type (), jobs, 3);
  g_assert_cmpstr (f->news->str, ==, "3 2 ");
  g_assert_cmpuint (helm_grid_model_count_unfinished_jobs (f->grid), ==, 0);
}

static void
test_finished_jobs_are_capped (Fixture *f, gconstpointer data)
{
  for (gint64 id = 1; id <= HELM_MAX_FINISHED_JOBS + 2; id++)
    deliver (f, "event::changes", "jobs", helm_job_row_type (),
             &(HelmJobRow){ .id = id, .state = id == 1 ? HELM_JOB_RUNNING : HELM_JOB_DONE }, 1);
  g_assert_nonnull (helm_grid_model_find_job (f->grid, 1));
  g_assert_null (helm_grid_model_find_job (f->grid, 2));
  g_assert_nonnull (helm_grid_model_find_job (f->grid, 3));
  g_assert_cmpuint (helm_grid_model_count_unfinished_jobs (f->grid), ==, 1);
}

static void
test_a_restart_loses_no_host (Fixture *f, gconstpointer data)
{
  HelmHostRow host = { .name = (char *) "node1" };

  deliver (f, "event::snapshot", "hosts", helm_host_row_type (), &host, 1);
  host.state = HELM_HOST_UNREACHABLE;
  host.connecting = TRUE;
  deliver (f, "event::snapshot", "hosts", helm_host_row_type (), &host, 1);
  g_assert_cmpstr (f->news->str, ==, "");
  host.connecting = FALSE;
  deliver (f, "event::changes", "hosts", helm_host_row_type (), &host, 1);
  deliver (f, "event::changes", "hosts", helm_host_row_type (), &host, 1);
  g_assert_cmpstr (f->news->str, ==, "node1 ");
}

static void
settle (void)
{
  while (g_main_context_iteration (NULL, FALSE))
    continue;
}

static void
test_a_long_list_is_sorted_and_searched (Fixture *f, gconstpointer data)
{
  static const HelmColumn by_name = { "name" }, by_priority = { "priority" };
  g_autoptr (GStringChunk) names = g_string_chunk_new (1024);
  g_autoptr (HelmJobList) list = NULL;
  HelmJobRow jobs[1000];

  /* Half of the names differ only past the part of a key that is packed. */
  for (gint64 i = 0; i < 1000; i++)
    {
      gint64 rank = i * 7 % 1000;
      g_autofree char *name =
          g_strdup_printf (rank < 500 ? "a%d" : "b-rather-long-common-start%d", (int) rank);

      jobs[i] =
          (HelmJobRow){ .id = i + 1, .name = g_string_chunk_insert (names, name), .priority = rank - 500 };
    }
  deliver (f, "event::snapshot", "jobs", helm_job_row_type (), jobs, 1000);
  list = helm_job_list_new (f->grid);
  helm_job_list_set_gradual (list, TRUE);

  helm_job_list_set_order (list, &by_name, FALSE);
  settle ();
  for (int i = 0; i < 1000; i++)
    g_assert_cmpint (helm_job_list_get_row (list, i)->priority, ==, i - 500);
  helm_job_list_set_order (list, &by_priority, TRUE);
  helm_job_list_set_search (list, " RATHER  start ");
  settle ();
  g_assert_cmpuint (g_list_model_get_n_items (G_LIST_MODEL (list)), ==, 500);
  for (int i = 0; i < 500; i++)
    g_assert_cmpint (helm_job_list_get_row (list, i)->priority, ==, 499 - i);
}

static void
test_load_history (void)
{
  g_autoptr (HelmLoadHistory) history = helm_load_history_new ();
  HelmLoadRow rows[300];
  const HelmLoadPoint *points;
  guint n_points;

  for (gint64 i = 0; i < 300; i++)
    rows[i] = (HelmLoadRow){ .time_ms = i * 1000 };
  helm_load_history_append (history, &rows[299]);
  helm_load_history_fill (history, rows, 300);
  points = helm_load_history_get_points (history, &n_points);
  g_assert_cmpuint (n_points, ==, 61);
  for (guint i = 0; i < n_points; i++)
    g_assert_cmpint (points[i].time_ms, ==, rows[239 + i].time_ms);

  helm_load_history_append (history, &rows[240]); /* the clock was set back */
  helm_load_history_get_points (history, &n_points);
  g_assert_cmpuint (n_points, ==, 2);
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_test_add ("/grid/each-end-is-news-once", Fixture, NULL, set_up, test_each_end_is_news_once, tear_down);
  g_test_add ("/grid/finished-jobs-are-capped", Fixture, NULL, set_up, test_finished_jobs_are_capped,
              tear_down);
  g_test_add ("/grid/a-restart-loses-no-host", Fixture, NULL, set_up, test_a_restart_loses_no_host,
              tear_down);
  g_test_add ("/grid/a-long-list-is-sorted-and-searched", Fixture, NULL, set_up,
              test_a_long_list_is_sorted_and_searched, tear_down);
  g_test_add_func ("/grid/load-history", test_load_history);
  return g_test_run ();
}
