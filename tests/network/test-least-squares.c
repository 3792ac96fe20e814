#include "backend/fit/least-squares.h"
#include "tests/common/random.h"

#include <math.h>

#define MAX_ROWS 12

static void
test_line (void)
{
  const double x[] = { 1, 1, 1, 1e3, 1, 1e6 };
  const double rising[] = { 50 + 0.008, 50 + 8, 50 + 8000 };
  const double falling[] = { 3, 2, 1 };
  double terms[2];
  double sum;

  g_assert_true (helm_fit_non_negative (x, rising, NULL, 3, 2, terms, &sum));
  g_assert_cmpfloat_with_epsilon (terms[0], 50, 1e-8);
  g_assert_cmpfloat_with_epsilon (terms[1], 0.008, 1e-12);
  g_assert_true (helm_fit_non_negative (x, falling, NULL, 3, 2, terms, &sum));
  g_assert_cmpfloat_with_epsilon (terms[0], 2, 1e-12);
  g_assert_cmpfloat (terms[1], ==, 0);
  g_assert_cmpfloat_with_epsilon (sum, 2, 1e-12);
}

static void
test_refusals (void)
{
  double term;

  g_assert_false (helm_fit_non_negative (NULL, NULL, NULL, 0, 1, &term, NULL));
  g_assert_false (helm_fit_non_negative ((double[]){ NAN }, (double[]){ 1 }, NULL, 1, 1, &term, NULL));
  g_assert_false (helm_fit_non_negative ((double[]){ 1 }, (double[]){ INFINITY }, NULL, 1, 1, &term, NULL));
}

/* At the optimum, the sum of squares is flat along each term above 0 and rises along each other. Small whole
 * numbers give many zero and dependent columns. */
static void
test_optimum (void)
{
  for (int round = 0; round < 2000; round++)
    {
      gsize n_rows = 1 + random_up_to (MAX_ROWS - 1);
      gsize n_terms = 1 + random_up_to (HELM_FIT_MAX_TERMS - 1);
      double x[MAX_ROWS * HELM_FIT_MAX_TERMS] = { 0 };
      double y[MAX_ROWS], weights[MAX_ROWS], terms[HELM_FIT_MAX_TERMS];
      double slopes[HELM_FIT_MAX_TERMS] = { 0 };
      double sum;

      for (gsize i = 0; i < n_rows * n_terms; i++)
        x[i] = random_up_to (3) - 1;
      for (gsize row = 0; row < n_rows; row++)
        {
          y[row] = g_test_rand_double_range (-5, 10);
          weights[row] = g_test_rand_double_range (0.1, 2);
        }
      g_assert_true (helm_fit_non_negative (x, y, weights, n_rows, n_terms, terms, &sum));
      for (gsize row = 0; row < n_rows; row++)
        {
          double residual = -y[row];

          for (gsize term = 0; term < n_terms; term++)
            residual += x[row * n_terms + term] * terms[term];
          for (gsize term = 0; term < n_terms; term++)
            slopes[term] += residual * pow (weights[row], 2) * x[row * n_terms + term];
          sum -= pow (residual * weights[row], 2);
        }
      g_assert_cmpfloat_with_epsilon (sum, 0, 1e-8);
      for (gsize term = 0; term < n_terms; term++)
        {
          g_assert_cmpfloat (terms[term], >=, 0);
          g_assert_cmpfloat (terms[term] > 0 ? fabs (slopes[term]) : -slopes[term], <, 1e-3);
        }
    }
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/least-squares/line", test_line);
  g_test_add_func ("/least-squares/refusals", test_refusals);
  g_test_add_func ("/least-squares/optimum", test_optimum);
  return g_test_run ();
}
