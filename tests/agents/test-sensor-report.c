#include "config.h"

#include "agents/load/sensor-report.h"
#include "recording.h"

static const char *const hosts[] = { "node1", "n1.lab.example", "localhost", NULL };

static void
test_reports (void)
{
  static const struct
  {
    const char *output, *values, *global_values, *problem;
  } cases[] = {
    { "begin\nnode1:a:1\nn1:b:x:y\nlocalhost:c:2G\nglobal:d:4\nend\n", "a=1|b=x:y|c=2G", "d=4", NULL },
    { "\xef\xbb\xbf"
      "BEGIN\r\n\r\n NODE1.lab : a : 1 \r\nEnd\r\n",
      "a=1", "", NULL },
    { "begin\nnode10:a:1\nend\n", "", "", "another host" },
    { "begin\n\033[2Joops\nnode1:a:1\nnode1::2\nend\n", "a=1", "", "“?[2Joops” instead of" },
  };

  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++)
    {
      g_autoptr (GString) output = g_string_new (NULL);
      g_auto (HelmSensorReport) report = { 0 };

      for (const char *at = cases[i].output; *at; at++)
        g_assert_cmpint (helm_sensor_report_take (&report, g_string_append_c (output, *at), hosts), ==,
                         !at[1]);
      g_assert_cmpuint (output->len, ==, 0);
      assert_words (report.values, cases[i].values);
      assert_words (report.global_values, cases[i].global_values);
      if (cases[i].problem)
        g_assert_nonnull (strstr (report.problem, cases[i].problem));
      else
        g_assert_null (report.problem);
    }
}

static void
test_rubbish_gives_only_pairs (void)
{
  static const char *const pieces[] = { "node1:", "global:", "a:",   ":", "\n", "end\n",
                                        " ",      "=",       "\xff", "1", "" };
  g_autoptr (GRand) random = g_rand_new_with_seed (1);
  g_autoptr (GString) output = g_string_new (NULL);
  g_auto (HelmSensorReport) report = { 0 };
  guint n_pairs = 0;

  for (int i = 0; i < 20000; i++)
    {
      const char *piece = pieces[g_rand_int_range (random, 0, G_N_ELEMENTS (pieces))];

      g_string_append_len (output, piece, MAX ((gssize) strlen (piece), 1));
      if (helm_sensor_report_take (&report, output, hosts))
        for (char **pair = report.values; *pair; pair++, n_pairs++)
          g_assert_true (g_utf8_validate (*pair, -1, NULL) &&
                         g_regex_match_simple ("^[^= ]+=.", *pair, 0, 0));
    }
  g_assert_cmpuint (n_pairs, >, 0);
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/sensor-report/reports", test_reports);
  g_test_add_func ("/sensor-report/rubbish-gives-only-pairs", test_rubbish_gives_only_pairs);
  return g_test_run ();
}
