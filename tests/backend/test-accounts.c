/* Lists of accounts stay within a message, whatever the jobs asked for. */
#include "backend/store/jobs.h"
#include "common/channel.h"

#define N_TASKS 4500
#define LIST_BYTES 16384

static void
on_begin (gpointer data)
{
}

static HelmTable *
end_reply (HelmTableBuilder *rows)
{
  g_autoptr (GVariant) reply =
      g_variant_ref_sink (helm_dict_new ("rows", helm_table_builder_end (rows), NULL));

  g_assert_cmpuint (g_variant_get_size (reply), <, HELM_MAX_MESSAGE_BYTES / 2);
  return helm_table_new (reply, "rows", helm_account_type (), NULL);
}

static void
test_long_requests (void)
{
  g_autofree char *resources = g_strnfill (LIST_BYTES, 'x');
  g_autofree char *path = g_build_filename (g_get_user_data_dir (), "grid.db", NULL);
  HelmAccountFilter filter = { .limit = G_MAXINT };
  g_autoptr (HelmTable) ends = NULL;
  HelmTableBuilder *rows;
  HelmStore *store;

  g_mkdir_with_parents (g_get_user_data_dir (), 0700);
  store = helm_store_open (path, on_begin, NULL, NULL);
  for (int task = 1; task <= N_TASKS; task++)
    helm_store_put_account (store, &(HelmAccount){ .id = 1, .resources = resources, .ended_ms = 1 }, task);
  for (gboolean more = TRUE; more;)
    {
      g_autoptr (HelmTable) page = NULL;

      rows = helm_table_builder_new (helm_account_type ());
      more = helm_store_list_accounts (store, &filter, rows);
      page = end_reply (rows);
      for (gsize i = 0; i < page->n_rows; i++)
        g_assert_cmpint (helm_table_row (page, HelmAccount, i)->number, ==, ++filter.after);
    }
  g_assert_cmpint (filter.after, ==, N_TASKS);

  rows = helm_table_builder_new (helm_account_type ());
  helm_store_list_attempts (store, 1, N_TASKS, TRUE, rows);
  ends = end_reply (rows);
  g_assert_cmpuint (ends->n_rows, ==, N_TASKS);
  helm_store_close (store);
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, G_TEST_OPTION_ISOLATE_DIRS, NULL);
  g_test_add_func ("/accounts/long-requests", test_long_requests);
  return g_test_run ();
}
