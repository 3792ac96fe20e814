#include "backend/scaling/model.h"
#include "backend/scaling/program.h"

#include <math.h>

#define MAX_HOSTS 16

static const double equal[MAX_HOSTS] = { 100, 100, 100, 100, 100, 100, 100, 100,
                                         100, 100, 100, 100, 100, 100, 100, 100 };
static const double unequal[MAX_HOSTS] = { 100, 100, 80, 64, 64, 50, 40, 40, 40, 30, 30, 30, 30, 20, 20, 20 };

/* A made-up program, whose time is worked out here without the model's code. */
typedef struct
{
  gboolean on_request;
  gboolean collector;
  double work_s;
  double feed_s;
  double serial_s;
  double per_rank_s;
} Program;

static double
time_program (const Program *program, const double *speeds, int n)
{
  double sum = 0, slowest = INFINITY, start_up_s = 0;
  int first = program->collector && n > 1;

  for (int i = first; i < n; i++)
    {
      sum += speeds[i] / 100;
      slowest = MIN (slowest, speeds[i] / 100);
    }
  for (int i = 1; i < n; i++)
    start_up_s += program->per_rank_s * 100 / speeds[i];
  return start_up_s + program->serial_s +
         MAX (program->work_s / (program->on_request ? sum : slowest * (n - first)), program->feed_s);
}

static GArray *
new_layout (const double *speeds, int n)
{
  GArray *layout = g_array_new (FALSE, FALSE, sizeof (HelmSeat));

  for (int i = 0; i < n; i++)
    g_array_append_val (layout, ((HelmSeat){ NULL, 1, speeds[i], 1 }));
  return layout;
}

static GArray *
new_runs (void)
{
  return g_array_new (FALSE, FALSE, sizeof (HelmPastRun));
}

static void
add_run (GArray *runs, const double *speeds, int n, double seconds)
{
  g_array_prepend_val (runs, ((HelmPastRun){ runs->len + 1, seconds, new_layout (speeds, n) }));
}

static HelmPrediction
predict (const HelmModel *model, const double *speeds, int n)
{
  g_autoptr (GArray) layout = new_layout (speeds, n);
  HelmPrediction prediction;

  return helm_model_predict (model, layout, &prediction) ? prediction : (HelmPrediction){ 0 };
}

static HelmModel *
learn (const Program *program, const double *speeds, int first, int last, GRand *noise)
{
  GArray *runs = new_runs ();

  for (int n = first; n <= last; n++)
    add_run (runs, speeds, n,
             time_program (program, speeds, n) * (noise ? g_rand_double_range (noise, 0.98, 1.02) : 1));
  return helm_model_new (runs);
}

static void
assert_near (double got, double wanted, double share)
{
  g_assert_cmpfloat_with_epsilon (got, wanted, wanted * share);
}

/* A prime count on eight PCs, with rank 0 collecting. */
static void
test_published (void)
{
  static const double seconds[] = { [2] = 12.41, 6.68, 5.10, 4.38, 4.11, 4.20 };
  HelmPrediction predictions[MAX_HOSTS + 1];
  g_autoptr (HelmModel) model = NULL;
  GArray *runs = new_runs ();
  gint64 best;

  for (int n = 2; n <= 5; n++)
    add_run (runs, equal, n, seconds[n]);
  model = helm_model_new (runs);
  for (int n = 2; n <= MAX_HOSTS; n++)
    {
      predictions[n] = predict (model, equal, n);
      g_test_message ("%d ranks: %.2f s", n, predictions[n].seconds);
    }
  for (int n = 6; n <= 7; n++)
    {
      assert_near (predictions[n].seconds, seconds[n], 0.05);
      g_assert_cmpfloat (predictions[n].low_seconds, <, seconds[n]);
      g_assert_cmpfloat (predictions[n].high_seconds, >, seconds[n]);
    }
  best = helm_predictions_find_best (predictions + 2, MAX_HOSTS - 1)->ranks;
  g_assert_cmpint (best, <=, 7);
  g_assert_cmpfloat (seconds[best], <=, 1.025 * seconds[6]);
  g_assert_true (helm_model_get_summary (model)->collector);
  g_assert_true (helm_model_get_summary (model)->trusted);

  helm_model_compare (model, &predictions[2], &predictions[5]);
  assert_near (predictions[5].speedup, 12.41 / 4.38, 0.01);
  assert_near (predictions[5].efficiency, 12.41 / 4.38 / 4, 0.01);
}

static void
test_finds_each_form (void)
{
  static const struct
  {
    Program program;
    const double *speeds;
    const char *sharing;
  } cases[] = {
    { { FALSE, FALSE, 100 }, equal, "either" },
    { { FALSE, FALSE, 100, .serial_s = 20 }, equal, "either" },
    { { FALSE, TRUE, 100, .per_rank_s = 2 }, equal, "either" },
    { { FALSE, FALSE, 100, .serial_s = 10, .per_rank_s = 3 }, equal, "either" },
    { { TRUE, TRUE, 100, .feed_s = 30 }, equal, "on-request" },
    { { FALSE, TRUE, 100 }, unequal, "even" },
    { { TRUE, TRUE, 100 }, unequal, "on-request" },
    { { FALSE, FALSE, 100, .serial_s = 20 }, unequal, "even" },
    { { TRUE, FALSE, 100, .per_rank_s = 2 }, unequal, "on-request" },
    { { TRUE, TRUE, 100, .feed_s = 40 }, unequal, "on-request" },
  };

  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++)
    {
      const Program *program = &cases[i].program;
      g_autoptr (HelmModel) model = learn (program, cases[i].speeds, 1, 7, NULL);
      const HelmModelSummary *summary = helm_model_get_summary (model);

      g_test_message ("Case %d", (int) i);
      g_assert_cmpstr (summary->sharing, ==, cases[i].sharing);
      g_assert_cmpint (summary->collector, ==, program->collector);
      g_assert_cmpfloat_with_epsilon (summary->feed_s, program->feed_s, 1e-3);
      for (int n = 8; n <= MAX_HOSTS; n++)
        assert_near (predict (model, cases[i].speeds, n).seconds, time_program (program, cases[i].speeds, n),
                     1e-4);
    }
}

static void
test_speeds (void)
{
  static const Program program = { FALSE, FALSE, 100 };
  g_autoptr (HelmModel) on_equal = learn (&program, equal, 2, 5, NULL);
  g_autoptr (HelmModel) of_sleeper = NULL;
  g_autoptr (GArray) crowded = new_layout (equal, 1);
  HelmPrediction prediction = predict (on_equal, unequal, 6);
  GArray *runs = new_runs ();

  /* Runs on equal hosts do not tell how the work is shared, so both ways lie in the interval. */
  g_assert_cmpfloat (prediction.high_seconds, >, time_program (&program, unequal, 6));
  g_assert_cmpfloat (prediction.low_seconds, <, time_program (&(Program){ TRUE, FALSE, 100 }, unequal, 6));
  /* Noise in measured speeds, and speeds that are not known. */
  assert_near (predict (on_equal, (const double[]){ 97, 103, 0, 100 }, 4).seconds, 25, 1e-6);
  g_array_index (crowded, HelmSeat, 0) = (HelmSeat){ NULL, 8, 100, 4 };
  g_assert_true (helm_model_predict (on_equal, crowded, &prediction));
  assert_near (prediction.seconds, 25, 1e-6);

  for (int n = 2; n <= 5; n++)
    add_run (runs, unequal, n, 60.0 / n);
  of_sleeper = helm_model_new (runs);
  assert_near (predict (of_sleeper, unequal, 10).seconds, 6, 1e-6);
}

/* On equal hosts only the shepherds can tell start-up from a serial part. What they saw may also be wrong. */
static void
test_observed_start_up (void)
{
  for (int wrong = 0; wrong <= 1; wrong++)
    {
      g_autoptr (HelmModel) model = NULL;
      GArray *runs = new_runs ();

      for (int n = 2; n <= 5; n++)
        {
          add_run (runs, equal, n, 100.0 / n + 10);
          g_array_index (runs, HelmPastRun, 0).start_up_s = wrong ? 100.0 / n : 4;
        }
      model = helm_model_new (runs);
      assert_near (predict (model, equal, 10).seconds, 20, 0.01);
      if (!wrong)
        assert_near (helm_model_get_summary (model)->start_up_s, 4, 0.01);
    }
}

/* Start-ups that are large beside the work, and times that scatter by up to 4%. Total times alone would let
 * that scatter decide how start-up grows. */
static void
test_start_up_is_taken_as_seen (void)
{
  g_autoptr (GRand) random = g_rand_new_with_seed (12);
  int n_near = 0, n_covered = 0;

  for (int i = 0; i < 100; i++)
    {
      const double *speeds = i % 2 ? unequal : equal;
      Program work = { g_rand_boolean (random), g_rand_boolean (random), 15 };
      Program start_up = { .serial_s = 0.7, .per_rank_s = g_rand_double_range (random, 0, 0.1) };
      double truth = time_program (&work, speeds, 8) + time_program (&start_up, speeds, 8);
      g_autoptr (HelmModel) model = NULL;
      GArray *runs = new_runs ();
      HelmPrediction prediction;

      for (int run = 0; run < 12; run++)
        {
          int n = 2 + run % 4;
          double start_up_s = time_program (&start_up, speeds, n);

          add_run (runs, speeds, n,
                   start_up_s + time_program (&work, speeds, n) * g_rand_double_range (random, 0.96, 1.04));
          g_array_index (runs, HelmPastRun, 0).start_up_s =
              start_up_s + g_rand_double_range (random, -0.03, 0.03);
        }
      model = helm_model_new (runs);
      prediction = predict (model, speeds, 8);
      n_near += fabs (prediction.seconds / truth - 1) <= 0.05;
      n_covered += prediction.low_seconds <= truth && truth <= prediction.high_seconds;
    }
  g_assert_cmpint (n_near, >=, 90);
  g_assert_cmpint (n_covered, >=, 95);
}

static void
test_a_cost_for_each_rank_during_the_work (void)
{
  g_autoptr (HelmModel) model = NULL;
  GArray *runs = new_runs ();

  for (int n = 2; n <= 8; n++)
    {
      add_run (runs, equal, n, 1 + 100.0 / n + 3 * (n - 1));
      g_array_index (runs, HelmPastRun, 0).start_up_s = 1;
    }
  model = helm_model_new (runs);
  assert_near (helm_model_get_summary (model)->exchange_s, 3, 1e-6);
  assert_near (helm_model_get_summary (model)->start_up_s, 1, 1e-6);
  assert_near (predict (model, equal, 10).seconds, 38, 1e-6);
}

/* As in examples/primes: a number costs its 0.4th power, and each worker has a range from either end. So the
 * busiest has 5 to 6% more than its share, unless it is alone. That is no serial part. */
static double
time_paired_ranges (int n_workers)
{
  double step = 0.5 / n_workers;

  return 100 * (pow (0.5 + step, 1.4) - pow (0.5 - step, 1.4));
}

static void
test_slightly_uneven_shares (void)
{
  for (int n_rounds = 1; n_rounds <= 5; n_rounds++)
    {
      g_autoptr (HelmModel) model = NULL;
      GArray *runs = new_runs ();

      for (int run = 0; run < 4 * n_rounds; run++)
        add_run (runs, equal, 2 + run % 4, time_paired_ranges (1 + run % 4));
      model = helm_model_new (runs);
      assert_near (predict (model, equal, 8).seconds, time_paired_ranges (7), 0.02);
      g_assert_cmpfloat (predict (model, equal, 2).low_seconds, <, time_paired_ranges (1));
    }
}

static void
test_too_little (void)
{
  static const struct
  {
    int ranks[4];
    double seconds[4];
    double at_two; /* 0 for no prediction */
  } cases[] = {
    { { 0 } },
    { { 2 }, { 10 } },
    { { 2, 4 }, { 10, 5 } },
    { { 2, 2, 4 }, { 10, 11, 5 }, 10.5 },
    { { 2, 2 }, { 10, 30 } },
    { { 2, 3, 4, 5 }, { 10, 90, 2, 60 } },
  };

  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++)
    {
      g_autoptr (HelmModel) model = NULL;
      GArray *runs = new_runs ();

      for (int j = 0; j < 4 && cases[i].ranks[j]; j++)
        add_run (runs, equal, cases[i].ranks[j], cases[i].seconds[j]);
      model = helm_model_new (runs);
      g_assert_null (helm_model_get_summary (model));
      g_assert_cmpfloat (predict (model, equal, 2).seconds, ==, cases[i].at_two);
      g_assert_cmpfloat (predict (model, equal, 6).seconds, ==, 0);
    }
}

static void
test_old_and_disturbed_runs (void)
{
  g_autoptr (HelmModel) model = NULL;
  GArray *runs = new_runs ();

  for (int round = 0; round < 6; round++)
    for (int n = 2; n <= 5; n++)
      add_run (runs, equal, n, (round < 3 || (round == 5 && n == 4) ? 500.0 : 100.0) / n);
  model = helm_model_new (runs);
  g_assert_cmpuint (helm_model_get_runs (model)->len, ==, 20);
  g_assert_true (helm_model_get_summary (model)->trusted);
  assert_near (predict (model, equal, 8).seconds, 12.5, 1e-6);
}

static void
test_which_runs_count (void)
{
  static const struct
  {
    double works_s[7]; /* the oldest first */
    double taken_s;
  } cases[] = {
    { { 90, 95, 95, 105, 105, 105 }, 101 },
    { { 100, 100, 100, 200, 200 }, 200 },
    { { 200, 200, 100, 100 }, 100 },
    { { 100, 100, 100, 100, 200 }, 100 },
  };

  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++)
    {
      g_autoptr (HelmModel) model = NULL;
      GArray *runs = new_runs ();

      for (const double *work_s = cases[i].works_s; *work_s > 0; work_s++)
        for (int n = 2; n <= 5; n++)
          add_run (runs, equal, n, *work_s / n);
      model = helm_model_new (runs);
      assert_near (predict (model, equal, 8).seconds, cases[i].taken_s / 8, 1e-6);
    }
}

/* If the scheduler went by the first curve, no job would get the ranks that show it to be wrong. */
static void
test_one_slow_run_is_no_level (void)
{
  static const Program program = { TRUE, TRUE, 100, .feed_s = 30 };
  g_autoptr (HelmModel) from_one = learn (&program, equal, 2, 5, NULL);
  g_autoptr (HelmModel) from_two = learn (&program, equal, 2, 6, NULL);
  g_autoptr (HelmModel) just_reached = learn (&(Program){ TRUE, TRUE, 120, .feed_s = 40 }, equal, 2, 5, NULL);

  assert_near (helm_model_get_summary (from_one)->feed_s, 30, 1e-6);
  g_assert_false (helm_model_get_summary (from_one)->trusted);
  g_assert_cmpfloat (predict (from_one, equal, 8).low_seconds, <, 100.0 / 7);
  g_assert_true (helm_model_get_summary (from_two)->trusted);
  g_assert_true (helm_model_get_summary (just_reached)->trusted);
}

/* With noise of up to 2%, from 2 to 5 ranks to 6 and 7. */
static void
test_noisy_programs (void)
{
  g_autoptr (GRand) random = g_rand_new_with_seed (10);
  int n_tries = 0, n_near = 0, n_covered = 0;

  for (int i = 0; i < 200; i++)
    {
      const double *speeds = i % 2 ? unequal : equal;
      Program program = { g_rand_boolean (random), g_rand_boolean (random), 100,
                          .serial_s = g_rand_boolean (random) * g_rand_double_range (random, 0, 30),
                          .per_rank_s = g_rand_boolean (random) * g_rand_double_range (random, 0, 1) };
      g_autoptr (HelmModel) model = learn (&program, speeds, 2, 5, random);
      const HelmModelSummary *summary = helm_model_get_summary (model);

      g_assert_cmpfloat (MIN (MIN (summary->work_s, summary->feed_s), summary->serial_s), >=, 0);
      g_assert_cmpfloat (MIN (summary->start_up_s, summary->per_rank_s), >=, 0);
      for (int n = 6; n <= 7; n++, n_tries++)
        {
          HelmPrediction prediction = predict (model, speeds, n);
          double truth = time_program (&program, speeds, n);

          n_near += fabs (prediction.seconds / truth - 1) <= (speeds == equal ? 0.05 : 0.1);
          n_covered += prediction.low_seconds <= truth && truth <= prediction.high_seconds;
        }
    }
  g_test_message ("Of %d, %d are near and %d in the interval", n_tries, n_near, n_covered);
  g_assert_cmpint (100 * n_near / n_tries, >=, 85);
  g_assert_cmpint (100 * n_covered / n_tries, >=, 95);
}

static void
test_any_runs_give_sane_numbers (void)
{
  g_autoptr (GRand) random = g_rand_new_with_seed (11);

  for (int i = 0; i < 60; i++)
    {
      g_autoptr (HelmModel) model = NULL;
      GArray *runs = new_runs ();
      double scale = i % 10 ? pow (10, g_rand_int_range (random, -3, 7)) : 0;
      HelmPrediction prediction;

      for (int j = g_rand_int_range (random, 0, i == 1 ? 200 : 10); j > 0; j--)
        add_run (runs, unequal + g_rand_int_range (random, 0, 4), g_rand_int_range (random, 1, 12),
                 scale * g_rand_double_range (random, 1, 1.5));
      model = helm_model_new (runs);
      prediction = predict (model, unequal, g_rand_int_range (random, 1, MAX_HOSTS));
      g_assert_true (isfinite (prediction.high_seconds));
      g_assert_true (0 <= prediction.low_seconds && prediction.low_seconds <= prediction.seconds &&
                     prediction.seconds <= prediction.high_seconds);
    }
}

static void
test_rank_counts (void)
{
  static const char *const wrong[] = { NULL, "", "0", "5-2", "x", "2-", "-2", "1-9", "1-1000000", "2000000" };
  g_autoptr (GArray) counts = helm_parse_rank_counts ("8, 2-3,4-13:4", 8, NULL);

  g_assert_cmpmem (counts->data, counts->len * sizeof (gint64), ((const gint64[]){ 2, 3, 4, 8, 12 }),
                   5 * sizeof (gint64));
  for (gsize i = 0; i < G_N_ELEMENTS (wrong); i++)
    {
      g_autoptr (GError) error = NULL;

      g_assert_null (helm_parse_rank_counts (wrong[i], 8, &error));
      g_assert_nonnull (error);
    }
}

static char *
identify (const char *owner, const char *script, const char *arguments, const char *env)
{
  g_autoptr (GBytes) text = g_bytes_new_static (script, strlen (script));
  g_auto (GStrv) args = g_strsplit (arguments, " ", -1);
  g_auto (GStrv) pairs = g_strsplit (env, " ", -1);

  return helm_program_identify (&(HelmJobSpec){ .script = text, .args = args, .env = pairs }, owner);
}

static void
test_same_program (void)
{
  static const struct
  {
    const char *owner, *script, *arguments, *env;
    gboolean same;
  } cases[] = {
    { "ann", "#$ -pe mpi 8\nrun ${N} $M\n", "a b", "M=2 OLDPWD=/ N=0 N=1", TRUE },
    { "bob", "run ${N} $M\n", "a b", "N=1 M=2" },
    { "ann", "walk ${N} $M\n", "a b", "N=1 M=2" },
    { "ann", "run ${N} $M\n", "ab", "N=1 M=2" },
    { "ann", "run ${N} $M\n", "a b", "N=2 M=2" },
    { "ann", "run ${N} $M\n", "a b", "N=1 M=2 OMP_NUM_THREADS=2" },
  };
  g_autofree char *first = identify ("ann", "run ${N} $M\n", "a b", "N=1 M=2");

  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++)
    {
      g_autofree char *other = identify (cases[i].owner, cases[i].script, cases[i].arguments, cases[i].env);

      g_assert_cmpint (g_str_equal (first, other), ==, cases[i].same);
    }
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/model/published", test_published);
  g_test_add_func ("/model/finds-each-form", test_finds_each_form);
  g_test_add_func ("/model/speeds", test_speeds);
  g_test_add_func ("/model/observed-start-up", test_observed_start_up);
  g_test_add_func ("/model/start-up-as-seen", test_start_up_is_taken_as_seen);
  g_test_add_func ("/model/cost-for-each-rank", test_a_cost_for_each_rank_during_the_work);
  g_test_add_func ("/model/slightly-uneven-shares", test_slightly_uneven_shares);
  g_test_add_func ("/model/too-little", test_too_little);
  g_test_add_func ("/model/old-and-disturbed-runs", test_old_and_disturbed_runs);
  g_test_add_func ("/model/which-runs-count", test_which_runs_count);
  g_test_add_func ("/model/one-slow-run", test_one_slow_run_is_no_level);
  g_test_add_func ("/model/noisy-programs", test_noisy_programs);
  g_test_add_func ("/model/any-runs", test_any_runs_give_sane_numbers);
  g_test_add_func ("/model/rank-counts", test_rank_counts);
  g_test_add_func ("/model/same-program", test_same_program);
  return g_test_run ();
}
