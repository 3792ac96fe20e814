/* Times the scheduling pass after one job ends, with quotas and fair share off and on, for queues of two
 * lengths. Every waiting job has a request of its own, which is the worst case. */
#include "rig.h"

#include <stdio.h>

#define N_HOSTS 1000
#define N_USERS 200
#define N_PASSES 1001

static int
compare_times (gconstpointer a, gconstpointer b)
{
  return (int) (*(const gint64 *) a - *(const gint64 *) b);
}

static Rig *
fill_grid (const char *config, const char *quota, int n_jobs)
{
  Rig *rig = rig_new ();

  for (int i = 0; i < N_HOSTS; i++)
    {
      g_autofree char *name = g_strdup_printf ("n%d", i);
      HelmObject *host = helm_object_new (HELM_NOUN_HOST, name);

      helm_object_set (host, "address", name, NULL);
      helm_catalog_put (rig->catalog, host);
      rig_set_facts (rig->scheduler, name, "");
    }
  g_assert_true (rig_set (rig, HELM_NOUN_CONFIG, HELM_CONFIG_NAME, config, NULL));
  g_assert_true (!quota || rig_set (rig, HELM_NOUN_QUOTA, "cap", quota, NULL));
  for (int i = 0; i < n_jobs; i++)
    {
      g_autofree char *words = g_strdup_printf ("user=u%d resources=h_rt=%d", i % N_USERS, 100000 + i);

      rig_submit (rig, words, NULL);
    }
  return rig;
}

static void
measure (const char *title, const char *config, const char *quota, int n_jobs)
{
  g_autoptr (Rig) rig = fill_grid (config, quota, n_jobs);
  g_autoptr (GRand) random = g_rand_new_with_seed (1);
  g_autoptr (GArray) times = g_array_new (FALSE, FALSE, sizeof (gint64));
  gint64 first_us = g_get_monotonic_time ();

  rig_run (rig);
  first_us = g_get_monotonic_time () - first_us;
  for (int i = 0; i < N_PASSES; i++)
    {
      gint64 time_us = g_get_monotonic_time ();

      rig->now_ms += 10;
      rig_end (rig, g_rand_int_range (random, 0, (int) rig->running->len));
      g_assert_true (rig_run (rig) == 1);
      time_us = g_get_monotonic_time () - time_us;
      g_array_append_val (times, time_us);
    }
  g_array_sort (times, compare_times);
  printf ("| %s | %d | %.0f ms | %d µs | %d µs |\n", title, n_jobs, (double) first_us / 1000,
          (int) g_array_index (times, gint64, N_PASSES / 2),
          (int) g_array_index (times, gint64, N_PASSES * 99 / 100));
}

int
main (void)
{
  static const char *const cases[][3] = {
    { "Neither; the grid is full", "fair_share=false", NULL },
    { "Fair share; the grid is full", "fair_share=true", NULL },
    { "Every user at a quota", "fair_share=false", "limit=slots=10 each=user" },
    { "Every user at a queue's quota, with fair share", "fair_share=true", "limit=slots=10 each=user,queue" },
  };

  puts (
      "| Policy | Jobs | First pass | Median after one end | 99th percentile |\n| --- | --- | --- | --- | --- |");
  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++)
    for (int n_jobs = 10000; n_jobs <= 100000; n_jobs *= 10)
      measure (cases[i][0], cases[i][1], cases[i][2], n_jobs);
  return 0;
}
