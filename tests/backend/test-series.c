#include "backend/series.h"

#include <math.h>

#define MINUTE_MS ((gint64) 60000)
#define HOUR_MS (60 * MINUTE_MS)
#define NOON_MS (500000 * HOUR_MS)

/* A point each second for @n_minutes, with the minute's number as its value. */
static void
feed (HelmSeries *series, gint64 from_ms, int n_minutes)
{
  for (int minute = 0; minute < n_minutes; minute++)
    {
      helm_series_turn (series, from_ms + minute * MINUTE_MS);
      for (gint64 second = 0; second < 60; second++)
        {
          helm_series_begin_point (series, from_ms + minute * MINUTE_MS + second * 1000);
          helm_series_set (series, "cpu", minute);
        }
      helm_series_save (series);
    }
}

/* The value of the last point at or before @at_ms, in a plot of the last @span_ms. */
static double
read_at (const HelmSeries *series, gint64 now_ms, gint64 span_ms, gint64 at_ms, gint64 step_ms)
{
  g_autoptr (GVariant) reply = g_variant_ref_sink (helm_series_pack (series, now_ms - span_ms, 0, now_ms));
  g_autoptr (GVariant) times = g_variant_lookup_value (reply, "times", NULL);
  g_autoptr (GVariant) values = g_variant_lookup_value (reply, "values", NULL);
  g_autoptr (GVariant) cpu = g_variant_lookup_value (values, "cpu", NULL);
  gsize n;
  const gint64 *time_ms = g_variant_get_fixed_array (times, &n, sizeof *time_ms);
  double value = NAN;

  g_assert_cmpint (helm_dict_get_int (reply, "step_ms"), ==, step_ms);
  for (gsize i = 0; cpu && i < n && time_ms[i] <= at_ms; i++)
    g_variant_get_child (cpu, i, "d", &value);
  return value;
}

static void
test_rolls_up_and_outlives_its_master (void)
{
  HelmStore *store = helm_store_open (":memory:", NULL, NULL, NULL);
  HelmSeries *series = helm_series_new (store, "node1");
  gint64 now_ms = NOON_MS + 40 * MINUTE_MS;

  feed (series, NOON_MS, 40);
  g_assert_cmpfloat (read_at (series, now_ms, MINUTE_MS, now_ms, 1000), ==, 39);
  helm_series_free (series);

  series = helm_series_new (store, "node1");
  feed (series, now_ms + 2 * MINUTE_MS, 1);
  now_ms += 3 * MINUTE_MS;
  g_assert_cmpfloat (read_at (series, now_ms, 5 * MINUTE_MS, now_ms - 3 * MINUTE_MS - 5000, 1000), ==, 39);
  g_assert_true (isnan (read_at (series, now_ms, 5 * MINUTE_MS, now_ms - 2 * MINUTE_MS, 1000)));
  g_assert_cmpfloat (read_at (series, now_ms, HOUR_MS, NOON_MS + 7 * MINUTE_MS, MINUTE_MS), ==, 7);
  g_assert_true (isnan (read_at (series, now_ms, HOUR_MS, NOON_MS + 41 * MINUTE_MS, MINUTE_MS)));
  g_assert_cmpfloat (read_at (series, now_ms, 48 * HOUR_MS, NOON_MS, 30 * MINUTE_MS), ==, 14.5);

  helm_series_prune (store, NOON_MS + 48 * HOUR_MS);
  g_assert_true (isnan (read_at (series, now_ms, HOUR_MS, NOON_MS + 7 * MINUTE_MS, MINUTE_MS)));
  g_assert_cmpfloat (read_at (series, now_ms, 48 * HOUR_MS, NOON_MS, 30 * MINUTE_MS), ==, 14.5);
  g_assert_true (helm_store_commit (store, NULL));
  helm_series_free (series);
  helm_store_close (store);
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/series/roll-up", test_rolls_up_and_outlives_its_master);
  return g_test_run ();
}
