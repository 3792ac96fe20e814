#include "ui/charts/plot.h"
#include "ui/history/bars.h"
#include "ui/history/csv.h"

#include <math.h>

static void
test_csv_keeps_text_as_text (void)
{
  static const char *const cases[][2] = {
    { "plain", "\"plain\"" },
    { "", "" },
    { "a,\"b\"\nc", "\"a,\"\"b\"\"\nc\"" },
    { "=1+1", "\"'=1+1\"" },
    { "+1", "\"'+1\"" },
    { "-1", "\"'-1\"" },
    { "@SUM(A1)", "\"'@SUM(A1)\"" },
    { "\t =x", "\"'\t =x\"" },
    { "\xff", "\"\xef\xbf\xbd\"" },
  };

  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++)
    {
      g_autoptr (GString) csv = g_string_new (NULL);
      g_autofree char *want = g_strdup_printf ("%s,-1.500,-2,\r\n", cases[i][1]);

      helm_csv_append_row (csv, helm_verdict_type (), &(HelmVerdict){ (char *) cases[i][0], -1.5, -2 });
      g_assert_cmpstr (csv->str, ==, want);
    }
}

static void
test_read_out_respects_gaps (void)
{
  static const gint64 times_ms[] = { 10000, 11000, 12000, 60000, 61000 };
  static const double values[] = { 1, 2, NAN, 3, 4 };
  g_autoptr (GArray) times = g_array_append_vals (g_array_new (FALSE, FALSE, sizeof *times_ms), times_ms, 5);
  g_autoptr (GArray) points = g_array_append_vals (g_array_new (FALSE, FALSE, sizeof *values), values, 5);
  g_autoptr (GArray) series = g_array_new (FALSE, FALSE, sizeof (HelmPlotSeries));
  HelmPlot plot = { .series = g_array_append_vals (series, &(HelmPlotSeries){ NULL, times, points }, 1) };

  g_assert_cmpfloat (helm_plot_get_value (&plot, 0, 10400), ==, 1);
  g_assert_cmpfloat (helm_plot_get_value (&plot, 0, 10600), ==, 2);
  g_assert_true (isnan (helm_plot_get_value (&plot, 0, 55000)));
  g_assert_cmpfloat (helm_plot_get_value (&plot, 0, 62000), ==, 4);
  g_assert_true (isnan (helm_plot_get_value (&plot, 0, 200000)));
}

/* However many short jobs ran, there are few bars, and the one that failed is among them. */
static void
test_bars_are_bounded_by_pixels (void)
{
  const guint n_stays = 200000;
  const graphene_rect_t row = GRAPHENE_RECT_INIT (0, 0, 800, 24);
  g_autoptr (GRand) random = g_rand_new_with_seed (6);
  g_autofree HelmStay *stays = g_new (HelmStay, n_stays);
  g_autoptr (GArray) bars = NULL;
  guint n_failed = 0;

  for (guint i = 0; i < n_stays; i++)
    stays[i] = (HelmStay){ i + 1, (gint64) i * 10 - g_rand_int_range (random, 0, 200), (gint64) i * 10,
                           .state = i == n_stays / 2 ? HELM_JOB_FAILED : HELM_JOB_DONE };
  bars = helm_bars_lay_out (stays, n_stays, (HelmSpan){ 0, (gint64) n_stays * 10 }, row);
  g_assert_cmpuint (bars->len, <, 800);
  for (guint i = 0; i < bars->len; i++)
    {
      const HelmBar *bar = &g_array_index (bars, HelmBar, i);

      n_failed += bar->kind == HELM_BAR_FAILED;
      g_assert_cmpfloat (bar->box.origin.y, >=, 0);
      g_assert_cmpfloat (bar->box.origin.y + bar->box.size.height, <=, row.size.height);
    }
  g_assert_cmpuint (n_failed, ==, 1);
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/pages/csv-keeps-text-as-text", test_csv_keeps_text_as_text);
  g_test_add_func ("/pages/read-out-respects-gaps", test_read_out_respects_gaps);
  g_test_add_func ("/pages/bars-are-bounded-by-pixels", test_bars_are_bounded_by_pixels);
  return g_test_run ();
}
