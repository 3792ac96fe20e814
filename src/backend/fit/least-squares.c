/* The best fit is the unconstrained fit to some set of independent columns. With so few terms every set can
 * be tried, which is exact and needs no iteration. */
#include "config.h"

#include "backend/fit/least-squares.h"

#include <gsl/gsl_blas.h>
#include <gsl/gsl_linalg.h>
#include <math.h>

/* A column of length 1 that is nearer than this to the span of the others depends on them. */
#define MIN_PIVOT 1e-9
/* What another set must gain, as a part of the squared length of y, to be better by more than rounding. */
#define MIN_GAIN 1e-20

typedef struct
{
  gsl_matrix *x; /* weighted, with columns scaled to length 1 */
  gsl_vector *y;
  double lengths[HELM_FIT_MAX_TERMS];
  gsl_matrix *factors; /* scratch, as are the residuals */
  gsl_vector *residuals;
} Problem;

static void
problem_clear (Problem *self)
{
  gsl_matrix_free (self->x);
  gsl_vector_free (self->y);
  gsl_matrix_free (self->factors);
  gsl_vector_free (self->residuals);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Problem, problem_clear)

static gboolean
problem_init (Problem *self, const double *x, const double *y, const double *weights, gsize n_rows,
              gsize n_terms)
{
  *self = (Problem){ .x = gsl_matrix_alloc (n_rows, n_terms),
                     .y = gsl_vector_alloc (n_rows),
                     .factors = gsl_matrix_alloc (n_rows, n_terms),
                     .residuals = gsl_vector_alloc (n_rows) };
  for (gsize row = 0; row < n_rows; row++)
    {
      double weight = weights ? weights[row] : 1;

      gsl_vector_set (self->y, row, y[row] * weight);
      for (gsize term = 0; term < n_terms; term++)
        gsl_matrix_set (self->x, row, term, x[row * n_terms + term] * weight);
    }
  for (gsize term = 0; term < n_terms; term++)
    {
      gsl_vector_view column = gsl_matrix_column (self->x, term);

      self->lengths[term] = gsl_blas_dnrm2 (&column.vector);
      if (!isfinite (self->lengths[term]))
        return FALSE;
      if (isnormal (self->lengths[term]))
        gsl_vector_scale (&column.vector, 1 / self->lengths[term]);
    }
  return isfinite (gsl_blas_dnrm2 (self->y));
}

/* Fits the columns whose bits are in @set, and returns the sum of squares; or INFINITY if they depend on each
 * other or a term comes out negative. */
static double
solve (Problem *self, guint set, double *terms)
{
  gsize n_used = __builtin_popcount (set);
  double reflections[HELM_FIT_MAX_TERMS];
  double solution[HELM_FIT_MAX_TERMS];
  gsl_vector_view tau = gsl_vector_view_array (reflections, n_used);
  gsl_vector_view unknowns = gsl_vector_view_array (solution, n_used);
  gsl_matrix_view qr = gsl_matrix_submatrix (self->factors, 0, 0, self->x->size1, n_used);

  for (gsize term = 0, used = 0; term < self->x->size2; term++)
    if (set >> term & 1)
      {
        gsl_vector_view column = gsl_matrix_column (self->x, term);

        gsl_matrix_set_col (&qr.matrix, used++, &column.vector);
      }
  gsl_linalg_QR_decomp (&qr.matrix, &tau.vector);
  for (gsize i = 0; i < n_used; i++)
    if (fabs (gsl_matrix_get (&qr.matrix, i, i)) < MIN_PIVOT)
      return INFINITY;
  gsl_linalg_QR_lssolve (&qr.matrix, &tau.vector, self->y, &unknowns.vector, self->residuals);
  for (gsize term = 0, used = 0; term < self->x->size2; term++)
    {
      terms[term] = set >> term & 1 ? solution[used++] / self->lengths[term] : 0;
      if (terms[term] < 0)
        return INFINITY;
    }
  return pow (gsl_blas_dnrm2 (self->residuals), 2);
}

gboolean
helm_fit_non_negative (const double *x, const double *y, const double *weights, gsize n_rows, gsize n_terms,
                       double *terms, double *sum_of_squares)
{
  g_auto (Problem) problem = { 0 };
  double least;
  double min_gain;

  g_return_val_if_fail (n_terms > 0 && n_terms <= HELM_FIT_MAX_TERMS, FALSE);

  memset (terms, 0, n_terms * sizeof *terms);
  if (n_rows == 0 || !problem_init (&problem, x, y, weights, n_rows, n_terms))
    return FALSE;
  least = pow (gsl_blas_dnrm2 (problem.y), 2);
  min_gain = least * MIN_GAIN;
  for (gsize n_used = 1; n_used <= MIN (n_terms, n_rows); n_used++)
    for (guint set = 1; set < 1U << n_terms; set++)
      {
        double candidate[HELM_FIT_MAX_TERMS];
        double sum = (gsize) __builtin_popcount (set) == n_used ? solve (&problem, set, candidate) : INFINITY;

        if (sum < least * (1 - 1e-12) - min_gain)
          {
            least = sum;
            memcpy (terms, candidate, n_terms * sizeof *terms);
          }
      }
  if (sum_of_squares)
    *sum_of_squares = least;
  return TRUE;
}
