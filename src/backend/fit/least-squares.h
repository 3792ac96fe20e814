/* Linear least squares in which no term may be negative, for models whose terms are times. */
#pragma once

#include <glib.h>

#define HELM_FIT_MAX_TERMS 6

/* Finds the @terms >= 0 for which @x times @terms is nearest to @y. @x has @n_rows of @n_terms, row by row.
 * @weights multiply the rows, so they are 1 / sigma; NULL weighs them equally. @sum_of_squares, unless NULL,
 * gets that of the weighted residuals.
 *
 * Columns may be zero or depend on each other, and there may be fewer rows than terms: of equally good fits,
 * one with the fewest terms is taken, and then the earliest. Fails without rows, or for a number that is not
 * finite. */
gboolean helm_fit_non_negative (const double *x, const double *y, const double *weights, gsize n_rows,
                                gsize n_terms, double *terms, double *sum_of_squares);
