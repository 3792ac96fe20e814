#include "backend/jobs/job.h"

static void
test_selection_matches_counting (void)
{
  g_autoptr (GRand) rand = g_rand_new_with_seed (1);

  for (int round = 0; round < 5000; round++)
    {
      g_autoptr (HelmJob) job = helm_job_new (1);
      HelmJobSpec *spec = helm_job_spec_new ();
      g_auto (HelmRanges) found = { 0 };
      gint64 first = g_rand_int_range (rand, 1, 40);
      gint64 last = first + g_rand_int_range (rand, 0, 40);
      gint64 step = g_rand_int_range (rand, 1, 7);
      gint64 n_wanted = 0;

      spec->task_first = g_rand_int_range (rand, 1, 30);
      spec->task_last = spec->task_first + g_rand_int_range (rand, 0, 40);
      spec->task_step = g_rand_int_range (rand, 1, 7);
      helm_job_take_spec (job, spec);
      helm_job_find_tasks (job, first, last, step, &found);
      for (gint64 index = 0; index < helm_job_count_tasks (job); index++)
        {
          gint64 task = helm_job_get_task (job, index);
          gboolean wanted = task >= first && task <= last && (task - first) % step == 0;

          g_assert_cmpint (helm_ranges_contains (&found, index), ==, wanted);
          n_wanted += wanted;
        }
      g_assert_cmpint (helm_ranges_count (&found), ==, n_wanted);
    }
}

static void
test_record_leaves_out_huge_requests (void)
{
  g_autoptr (HelmJob) job = helm_job_new (1);
  g_autoptr (GStrvBuilder) requests = g_strv_builder_new ();
  g_autofree char *huge = g_strnfill (1025, 'x');
  g_autoptr (HelmAccount) account = NULL;
  HelmJobSpec *spec = helm_job_spec_new ();

  g_strv_builder_add_many (requests, huge, "gpu=1", NULL);
  for (int i = 0; i < 1000; i++)
    g_strv_builder_add (requests, "h_rt=60");
  spec->resources = g_strv_builder_end (requests);
  helm_job_take_spec (job, spec);
  account = helm_job_new_account (job, &(HelmRanges){ 0 });
  g_assert_true (g_str_has_prefix (account->resources, "gpu=1,h_rt=60,"));
  g_assert_true (g_str_has_suffix (account->resources, ",h_rt=60"));
  g_assert_cmpuint (strlen (account->resources), <=, 4096);
}

static void
test_hosts_merge_without_repeats (void)
{
  g_autofree char *hosts = NULL;

  helm_merge_hosts (&hosts, "node10,node2");
  helm_merge_hosts (&hosts, "node1,node2");
  helm_merge_hosts (&hosts, NULL);
  g_assert_cmpstr (hosts, ==, "node10,node2,node1");
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/tasks/selection", test_selection_matches_counting);
  g_test_add_func ("/tasks/hosts", test_hosts_merge_without_repeats);
  g_test_add_func ("/tasks/record-leaves-out-huge-requests", test_record_leaves_out_huge_requests);
  return g_test_run ();
}
