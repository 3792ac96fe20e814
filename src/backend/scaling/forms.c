/* Every form is linear in its terms, once it is known in which runs the feed was the limit. So each choice of
 * form, terms and such runs is one small least-squares problem, and all of them are tried. */
#include "config.h"

#include "backend/fit/least-squares.h"
#include "backend/scaling/forms.h"

#include <gsl/gsl_cdf.h>
#include <gsl/gsl_linalg.h>
#include <math.h>

/* Runs are taken to scatter by this much, with the weight of four runs. Without that, a form that happens to
 * hit a few points exactly would beat every simpler one. */
#define PRIOR_SIGMA 0.025
#define PRIOR_FREEDOM 4
/* How far the true time with one count may lie off any form, which no number of runs evens out. A lone worker
 * is furthest off: it has nobody to wait for, or to share memory with. */
#define QUIRK_SIGMA 0.01
#define LONE_WORKER_SIGMA 0.05
#define TERM_COST 1.5
#define RARE_FORM_COST 2.0
#define PLAUSIBLE_SCORE 4.0
/* How far off an observed start-up may be, and what a form pays for going against what was observed. */
#define START_UP_SIGMA 0.25
#define START_UP_SIGMA_S 0.1
#define IGNORED_START_UP_COST 5.0
#define CONFIDENCE 0.95
#define MAX_FED_CHOICES 8
#define NEARLY_FED 0.95
#define SINGULAR_RATIO 1e-7

#define N_START_UP_TERMS (HELM_N_TERMS - HELM_TERM_PER_RANK)
#define HAS(mask, term) (((mask) >> (term) &1U) != 0)

typedef struct
{
  const HelmPoint *points;
  guint n_points;
  HelmScatter scatter; /* with the prior */
  GArray *forms;
} Fitting;

/* What each term is multiplied by, before it is decided whether the work or the feed is the limit. */
static void
get_factors (const HelmForm *form, const HelmCrew *measured, double factors[HELM_N_TERMS])
{
  double n_others = measured->n_ranks - 1;
  HelmCrew crew = form->any_speed ? (HelmCrew){ measured->n_ranks, 1, 1, n_others, n_others } : *measured;
  double slowest = n_others > 0 ? MIN (crew.lead, crew.slowest) : crew.lead;

  if (form->collector && n_others > 0)
    factors[HELM_TERM_WORK] = 1 / (form->on_request ? crew.sum : n_others * crew.slowest);
  else
    factors[HELM_TERM_WORK] = 1 / (form->on_request ? crew.sum + crew.lead : crew.n_ranks * slowest);
  factors[HELM_TERM_FEED] = factors[HELM_TERM_SERIAL] = 1 / crew.lead;
  factors[HELM_TERM_EXCHANGE] = factors[HELM_TERM_PER_RANK] = crew.inverse_sum;
  factors[HELM_TERM_LAUNCH] = (1 / crew.lead + 1 / slowest) / 2;
  factors[HELM_TERM_FIXED] = 1;
}

static double
get_feed_ratio (const double factors[HELM_N_TERMS])
{
  return factors[HELM_TERM_WORK] / factors[HELM_TERM_FEED];
}

/* The feed is the limit where the ratio is @fed_ratio or less. */
static void
get_row (const HelmForm *form, const HelmCrew *crew, double fed_ratio, double row[HELM_N_TERMS])
{
  get_factors (form, crew, row);
  row[get_feed_ratio (row) <= fed_ratio ? HELM_TERM_WORK : HELM_TERM_FEED] = 0;
}

static void
get_fitted_row (const HelmForm *form, const HelmCrew *crew, double row[HELM_N_TERMS])
{
  double feed_s = form->terms[HELM_TERM_FEED];

  get_row (form, crew, feed_s > 0 ? feed_s / form->terms[HELM_TERM_WORK] : 0, row);
}

static double
multiply (const double a[HELM_N_TERMS], const double b[HELM_N_TERMS])
{
  double sum = 0;

  for (int i = 0; i < HELM_N_TERMS; i++)
    sum += a[i] * b[i];
  return sum;
}

double
helm_form_get_time (const HelmForm *self, const HelmCrew *crew)
{
  double row[HELM_N_TERMS];

  get_fitted_row (self, crew, row);
  return multiply (row, self->terms);
}

static double
get_quirk (const HelmForm *form, const HelmCrew *crew)
{
  return crew->n_ranks - form->collector <= 1 ? LONE_WORKER_SIGMA : QUIRK_SIGMA;
}

/* How many runs' worth of evidence for or against @form the point is. */
static double
weigh (const Fitting *self, const HelmForm *form, const HelmPoint *point)
{
  double run_variance = self->scatter.sum_of_squares / self->scatter.freedom;

  return 1 / (1 / point->n_runs + pow (get_quirk (form, &point->crew), 2) / run_variance);
}

gboolean
helm_form_has_lone_feed (const HelmForm *self, const HelmPoint *points, guint n_points)
{
  int n_level = 0;

  for (guint i = 0; i < n_points; i++)
    {
      double factors[HELM_N_TERMS];

      get_factors (self, &points[i].crew, factors);
      n_level +=
          self->terms[HELM_TERM_FEED] > NEARLY_FED * self->terms[HELM_TERM_WORK] * get_feed_ratio (factors);
    }
  return n_level == 1;
}

double
helm_form_get_margin (const HelmForm *self, const HelmForm *best, const HelmCrew *crew)
{
  double variance =
      pow (helm_form_get_time (self, crew), 2) * (1 + pow (get_quirk (self, crew) / self->sigma, 2));
  double row[HELM_N_TERMS];
  double start_up_s = 0;

  get_fitted_row (self, crew, row);
  for (guint i = 0; i < self->n_axes; i++)
    variance += pow (multiply (row, self->axes[i]), 2);
  for (int term = HELM_TERM_PER_RANK; self->start_up_seen && term < HELM_N_TERMS; term++)
    start_up_s += row[term] * self->terms[term];
  return hypot (gsl_cdf_tdist_Pinv ((1 + CONFIDENCE) / 2, self->freedom) * self->sigma * sqrt (variance),
                START_UP_SIGMA * start_up_s) *
         sqrt (MAX (1 - (self->score - best->score) / PLAUSIBLE_SCORE, 0));
}

/* Overwrites @design. Fails if the runs cannot tell the terms apart. */
static gboolean
find_axes (HelmForm *form, double *design, guint n_rows, const HelmTerm *used)
{
  double directions[HELM_N_TERMS * HELM_N_TERMS], lengths[HELM_N_TERMS];
  guint n = form->n_axes;
  gsl_matrix_view u = gsl_matrix_view_array (design, n_rows, n);
  gsl_matrix_view v = gsl_matrix_view_array (directions, n, n);
  gsl_vector_view s = gsl_vector_view_array (lengths, n);

  gsl_linalg_SV_decomp_jacobi (&u.matrix, &v.matrix, &s.vector);
  if (!(gsl_vector_min (&s.vector) > SINGULAR_RATIO * gsl_vector_max (&s.vector)))
    return FALSE;
  for (guint axis = 0; axis < n; axis++)
    for (guint i = 0; i < n; i++)
      form->axes[axis][used[i]] = gsl_matrix_get (&v.matrix, i, axis) / lengths[axis];
  return TRUE;
}

/* Sets the terms of I from the observed start-ups alone. Fails without any, or if I cannot follow them, as
 * when a program's work was taken for start-up. */
static gboolean
fit_start_up (const Fitting *self, HelmForm *form)
{
  g_autofree double *design = g_new (double, (gsize) self->n_points *N_START_UP_TERMS);
  g_autofree double *seen_s = g_new (double, self->n_points);
  g_autofree double *weights = g_new (double, self->n_points);
  double sum_of_squares;
  gsize n = 0;

  for (const HelmPoint *point = self->points; point < self->points + self->n_points; point++)
    {
      double factors[HELM_N_TERMS];

      if (point->start_up_s <= 0)
        continue;
      get_factors (form, &point->crew, factors);
      memcpy (design + n * N_START_UP_TERMS, factors + HELM_TERM_PER_RANK, N_START_UP_TERMS * sizeof *design);
      seen_s[n] = point->start_up_s;
      weights[n++] = 1 / (START_UP_SIGMA * point->start_up_s + START_UP_SIGMA_S);
    }
  return helm_fit_non_negative (design, seen_s, weights, n, N_START_UP_TERMS,
                                form->terms + HELM_TERM_PER_RANK, &sum_of_squares) &&
         sum_of_squares <= (double) n;
}

static void
rate (const Fitting *self, HelmForm *form, guint mask)
{
  double known_freedom = self->scatter.freedom;
  double sum_of_squares = self->scatter.sum_of_squares;
  double leeway_cost = 0; /* a form must not win by taking more points lightly */
  int n_rare = form->any_speed + HAS (mask, HELM_TERM_FEED) + HAS (mask, HELM_TERM_EXCHANGE) +
               HAS (mask, HELM_TERM_FIXED);
  int n_fed = 0;

  for (const HelmPoint *point = self->points; point < self->points + self->n_points; point++)
    {
      double weight = weigh (self, form, point);
      double row[HELM_N_TERMS];

      get_fitted_row (form, &point->crew, row);
      sum_of_squares += weight * pow (multiply (row, form->terms) / point->seconds - 1, 2);
      leeway_cost -= log (weight);
      n_fed += row[HELM_TERM_WORK] == 0;
    }
  /* The feed can match any one slow point, and would then deny all gain from more ranks. */
  n_rare += n_fed == 1;
  form->freedom = known_freedom + self->n_points - form->n_axes;
  form->sigma = sqrt (sum_of_squares / form->freedom);
  form->score = (known_freedom + self->n_points) * 2 * log (form->sigma) + leeway_cost +
                TERM_COST * form->n_axes + RARE_FORM_COST * n_rare +
                (form->start_up_seen ? 0 : IGNORED_START_UP_COST);
}

/* For the time that the terms which @form has already leave over. Errors count as shares of each run's time.
 */
static void
fill_equations (const Fitting *self, const HelmForm *form, const HelmTerm *used, double fed_ratio,
                double *design, double *wanted)
{
  for (guint i = 0; i < self->n_points; i++)
    {
      const HelmPoint *point = &self->points[i];
      double weight = sqrt (weigh (self, form, point)) / point->seconds;
      double row[HELM_N_TERMS];

      get_row (form, &point->crew, fed_ratio, row);
      wanted[i] = weight * (point->seconds - multiply (row, form->terms));
      for (guint j = 0; j < form->n_axes; j++)
        design[i * form->n_axes + j] = weight * row[used[j]];
    }
}

/* Keeps the form if each term in @mask comes out above 0; else it is one that has fewer. */
static void
try_terms (Fitting *self, HelmForm form, guint mask, double fed_ratio)
{
  guint n_rows = self->n_points;
  g_autofree double *design = g_new (double, (gsize) n_rows *HELM_N_TERMS);
  g_autofree double *wanted = g_new (double, n_rows);
  HelmTerm used[HELM_N_TERMS];
  double terms[HELM_N_TERMS];

  for (HelmTerm term = 0; term < HELM_N_TERMS; term++)
    if (HAS (mask, term))
      used[form.n_axes++] = term;
  if (form.n_axes == 0 || form.n_axes >= n_rows)
    return;
  fill_equations (self, &form, used, fed_ratio, design, wanted);
  if (!helm_fit_non_negative (design, wanted, NULL, n_rows, form.n_axes, terms, NULL))
    return;
  for (guint j = 0; j < form.n_axes; j++)
    if (!((form.terms[used[j]] = terms[j]) > 0))
      return;
  if (!find_axes (&form, design, n_rows, used))
    return;
  rate (self, &form, mask);
  g_array_append_val (self->forms, form);
}

static int
compare_doubles (gconstpointer a, gconstpointer b)
{
  return (*(const double *) a > *(const double *) b) - (*(const double *) a < *(const double *) b);
}

/* With each choice among the terms in @free_terms. */
static void
try_form (Fitting *self, HelmForm form, guint free_terms)
{
  g_autofree double *ratios = g_new (double, self->n_points);
  guint stride = self->n_points / MAX_FED_CHOICES + 1;

  for (guint i = 0; i < self->n_points; i++)
    {
      double factors[HELM_N_TERMS];

      get_factors (&form, &self->points[i].crew, factors);
      ratios[i] = get_feed_ratio (factors);
    }
  qsort (ratios, self->n_points, sizeof *ratios, compare_doubles);
  for (guint mask = 0; mask < 1U << HELM_N_TERMS; mask++)
    {
      if (mask & ~free_terms)
        continue;
      if (!HAS (mask, HELM_TERM_FEED))
        try_terms (self, form, mask, 0);
      else if (form.on_request && HAS (mask, HELM_TERM_WORK))
        for (guint i = 0; i + 2 < self->n_points; i += stride)
          try_terms (self, form, mask, ratios[i]);
    }
}

/* A few total times cannot tell start-up from the other parts, so it is taken as observed where it can be. */
static void
try_shape (Fitting *self, HelmForm shape)
{
  HelmForm started = shape;

  if ((started.start_up_seen = fit_start_up (self, &started)))
    try_form (self, started, (1U << HELM_TERM_PER_RANK) - 1);
  try_form (self, shape, ~(1U << HELM_TERM_EXCHANGE));
}

static gboolean
have_speeds_varied (const HelmPoint *points, guint n_points)
{
  for (guint i = 0; i < n_points; i++)
    if (points[i].crew.lead < 1 || points[i].crew.sum < points[i].crew.n_ranks - 1)
      return TRUE;
  return FALSE;
}

/* Equals stay in the order of trying, which puts the commoner form first. */
static int
compare_scores (gconstpointer a, gconstpointer b)
{
  double first = round (((const HelmForm *) a)->score * 1e4);
  double second = round (((const HelmForm *) b)->score * 1e4);

  return compare_doubles (&first, &second);
}

GArray *
helm_forms_fit (const HelmPoint *points, guint n_points, HelmScatter scatter)
{
  Fitting self = { points, n_points, scatter, g_array_new (FALSE, FALSE, sizeof (HelmForm)) };
  const HelmForm *forms;
  guint n_plausible = 0;

  self.scatter.sum_of_squares += PRIOR_FREEDOM * PRIOR_SIGMA * PRIOR_SIGMA;
  self.scatter.freedom += PRIOR_FREEDOM;
  for (int any_speed = 0; any_speed <= have_speeds_varied (points, n_points); any_speed++)
    for (int shape = 0; shape < 4; shape++)
      try_shape (&self,
                 (HelmForm){ .on_request = shape % 2, .collector = shape / 2, .any_speed = any_speed });
  g_array_sort (self.forms, compare_scores);
  forms = (const HelmForm *) self.forms->data;
  while (n_plausible < self.forms->len && forms[n_plausible].score <= forms[0].score + PLAUSIBLE_SCORE)
    n_plausible++;
  return g_array_set_size (self.forms, n_plausible);
}
