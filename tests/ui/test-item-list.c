#include "config.h"

#include "common/job.h"
#include "ui/model/item-list.h"

#define N_IDS 40

static int
compare_ids (gconstpointer a, gconstpointer b)
{
  return (int) (((const HelmJobRow *) a)->id - ((const HelmJobRow *) b)->id);
}

/* Follows the list as a view does, by its signals alone. */
static void
mirror_change (GListModel *list, guint position, guint n_removed, guint n_added, GPtrArray *mirror)
{
  g_ptr_array_remove_range (mirror, position, n_removed);
  for (guint i = position; i < position + n_added; i++)
    g_ptr_array_insert (mirror, (int) i, g_list_model_get_item (list, i));
  g_assert_cmpuint (mirror->len, ==, g_list_model_get_n_items (list));
}

static void
test_random_merges (void)
{
  static char names[][4] = { "", "a", "bb" };
  g_autoptr (GPtrArray) mirror = g_ptr_array_new_with_free_func (g_object_unref);
  g_autoptr (HelmItemList) list = helm_item_list_new (helm_job_row_type (), compare_ids);
  g_autoptr (GRand) random = g_rand_new_with_seed (2);
  const char *expected[N_IDS] = { NULL };

  g_signal_connect (list, "items-changed", G_CALLBACK (mirror_change), mirror);
  for (int round = 0; round < 2000; round++)
    {
      HelmMerge merge = g_rand_boolean (random) ? HELM_MERGE_WHOLE : HELM_MERGE_CHANGES;
      HelmJobRow rows[N_IDS];
      HelmTable table = { g_rand_int_range (random, 0, N_IDS), rows };
      HelmItem *before[N_IDS];
      guint position = 0;

      for (int id = 0; id < N_IDS; id++)
        before[id] = helm_item_list_find (list, &(HelmJobRow){ .id = id });
      if (merge == HELM_MERGE_WHOLE)
        memset (expected, 0, sizeof expected);
      for (gsize i = 0; i < table.n_rows; i++)
        {
          rows[i] = (HelmJobRow){ .id = g_rand_int_range (random, 0, N_IDS),
                                  .name = names[g_rand_int_range (random, 0, 3)] };
          expected[rows[i].id] = rows[i].name;
        }
      helm_item_list_merge (list, &table, merge);

      for (int id = 0; id < N_IDS; id++)
        if (expected[id])
          {
            HelmItem *item = mirror->pdata[position++];
            const HelmJobRow *job = helm_item_get_row (item);

            g_assert_cmpint (job->id, ==, id);
            g_assert_cmpstr (job->name, ==, expected[id]);
            g_assert_true (!before[id] || before[id] == item);
          }
      g_assert_cmpuint (position, ==, mirror->len);
    }
}

static void
count (guint *n_signals)
{
  (*n_signals)++;
}

static void
test_only_news_is_signalled (void)
{
  const gsize n_jobs = 100000;
  g_autoptr (HelmItemList) list = helm_item_list_new (helm_job_row_type (), compare_ids);
  g_autofree HelmJobRow *rows = g_new0 (HelmJobRow, n_jobs);
  guint n_list_changes = 0, n_item_changes = 0;

  for (gsize i = 0; i < n_jobs; i++)
    rows[i].id = (gint64) i;
  g_signal_connect_swapped (list, "items-changed", G_CALLBACK (count), &n_list_changes);
  helm_item_list_merge (list, &(HelmTable){ n_jobs, rows }, HELM_MERGE_WHOLE);
  g_signal_connect_swapped (helm_item_list_find (list, &rows[7]), "changed", G_CALLBACK (count),
                            &n_item_changes);
  helm_item_list_put (list, &rows[7]);
  rows[7].state = HELM_JOB_RUNNING;
  helm_item_list_merge (list, &(HelmTable){ n_jobs, rows }, HELM_MERGE_WHOLE);
  g_assert_cmpuint (n_list_changes, ==, 1);
  g_assert_cmpuint (n_item_changes, ==, 1);
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/item-list/random-merges", test_random_merges);
  g_test_add_func ("/item-list/only-news-is-signalled", test_only_news_is_signalled);
  return g_test_run ();
}
