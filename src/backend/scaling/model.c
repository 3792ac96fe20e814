#include "config.h"

#include "backend/scaling/forms.h"
#include "backend/scaling/model.h"

#include <math.h>

#define RUNS_PER_COUNT 5
#define DECIDING_RUNS 3 /* odd, so that the median of that many is one of them */
#define MAX_RUNS 96
#define SHORTEST_RUN_S 0.001
#define USUAL_SPEED 100
#define SAME_SPEED_RATIO 1.06 /* measured speeds of equal hosts differ by less */
#define TRUSTED_COUNTS 4
#define TRUSTED_ERROR 0.05
#define USELESS_ERROR 0.25
#define WORTHWHILE_GAIN 0.02
#define REPEAT_MARGIN 0.05
#define DISTURBED_SHARE 0.1

struct HelmModel
{
  GArray *runs;
  GArray *counts;
  GArray *levels; /* the different speeds of the runs' hosts, the fastest first */
  GArray *forms;  /* NULL without a curve */
  gboolean lone_feed;
  HelmModelSummary summary;
};

void
helm_past_run_clear (HelmPastRun *self)
{
  g_clear_pointer (&self->layout, g_array_unref);
}

static const HelmPastRun *
get_run (const HelmModel *self, guint index)
{
  return &g_array_index (self->runs, HelmPastRun, index);
}

static int
compare_falling (gconstpointer a, gconstpointer b)
{
  return (*(const double *) a < *(const double *) b) - (*(const double *) a > *(const double *) b);
}

static int
compare_counts (gconstpointer a, gconstpointer b)
{
  return (*(const gint64 *) a > *(const gint64 *) b) - (*(const gint64 *) a < *(const gint64 *) b);
}

/* Sorts @values. */
static double
find_median (GArray *values)
{
  g_array_sort (values, compare_falling);
  return (g_array_index (values, double, (values->len - 1) / 2) +
          g_array_index (values, double, values->len / 2)) /
         2;
}

static void
keep_newest (HelmModel *self)
{
  g_autoptr (GHashTable) tally = g_hash_table_new (NULL, NULL);

  for (guint i = 0; i < self->runs->len;)
    {
      gint64 count = helm_layout_count_ranks (get_run (self, i)->layout);
      int n_before = GPOINTER_TO_INT (g_hash_table_lookup (tally, GINT_TO_POINTER (count)));

      if (n_before == RUNS_PER_COUNT || i == MAX_RUNS)
        {
          g_array_remove_index (self->runs, i);
          continue;
        }
      if (n_before == 0)
        g_array_append_val (self->counts, count);
      g_hash_table_insert (tally, GINT_TO_POINTER (count), GINT_TO_POINTER (n_before + 1));
      i++;
    }
  g_array_sort (self->counts, compare_counts);
}

static void
find_levels (HelmModel *self)
{
  g_autoptr (GArray) speeds = g_array_new (FALSE, FALSE, sizeof (double));

  for (guint i = 0; i < self->runs->len; i++)
    for (guint j = 0; j < get_run (self, i)->layout->len; j++)
      g_array_append_val (speeds, g_array_index (get_run (self, i)->layout, HelmSeat, j).speed);
  g_array_sort (speeds, compare_falling);
  for (guint i = 0; i < speeds->len && g_array_index (speeds, double, i) > 0; i++)
    if (i == 0 || g_array_index (speeds, double, i) * SAME_SPEED_RATIO <
                      g_array_index (self->levels, double, self->levels->len - 1))
      g_array_append_val (self->levels, g_array_index (speeds, double, i));
  if (self->levels->len == 0)
    g_array_append_val (self->levels, (double){ USUAL_SPEED });
}

/* Ranks share a host's cores where there are more of them. */
static double
get_rank_speed (const HelmModel *self, const HelmSeat *seat)
{
  double top = g_array_index (self->levels, double, 0);
  double speed = seat->speed > 0 ? seat->speed : top;

  for (guint i = 0; i < self->levels->len; i++)
    if (fabs (log (speed / g_array_index (self->levels, double, i))) <= log (SAME_SPEED_RATIO))
      {
        speed = g_array_index (self->levels, double, i);
        break;
      }
  return speed / top * (seat->cores > 0 ? MIN ((double) seat->cores / (double) seat->ranks, 1) : 1);
}

static HelmCrew
get_crew (const HelmModel *self, const GArray *layout)
{
  HelmCrew crew = { (double) helm_layout_count_ranks (layout) };

  for (guint i = 0; i < layout->len; i++)
    {
      const HelmSeat *seat = &g_array_index (layout, HelmSeat, i);
      double speed = get_rank_speed (self, seat);
      double n_others = (double) seat->ranks - (i == 0);

      if (i == 0)
        crew.lead = speed;
      if (n_others > 0 && (crew.sum == 0 || speed < crew.slowest))
        crew.slowest = speed;
      crew.sum += n_others * speed;
      crew.inverse_sum += n_others / speed;
    }
  return crew;
}

static gboolean
is_same_crew (const HelmCrew *a, const HelmCrew *b)
{
  return a->n_ranks == b->n_ranks && a->lead == b->lead && a->slowest == b->slowest &&
         fabs (a->sum - b->sum) < 1e-9 * a->n_ranks;
}

/* Runs on like hosts make one point. A run that is far from the median of the newest was disturbed, or is
 * from before the program changed, and is left out; of just two, nothing tells which. */
static void
average (GArray *times, HelmPoint *point, HelmScatter *scatter)
{
  g_autoptr (GArray) newest = g_array_set_size (g_array_copy (times), MIN (times->len, DECIDING_RUNS));
  double median = find_median (newest);
  double sum = 0, sum_of_squares = 0;

  for (guint i = 0; i < times->len; i++)
    {
      double share = g_array_index (times, double, i) / median - 1;

      if (times->len > 2 && fabs (share) > DISTURBED_SHARE)
        continue;
      point->n_runs++;
      sum += share;
      sum_of_squares += share * share;
    }
  point->seconds = median * (1 + sum / point->n_runs);
  scatter->sum_of_squares += sum_of_squares - sum * sum / point->n_runs;
  scatter->freedom += point->n_runs - 1;
}

static GArray *
gather_points (const HelmModel *self, HelmScatter *scatter)
{
  GArray *points = g_array_new (FALSE, FALSE, sizeof (HelmPoint));
  HelmCrew crews[MAX_RUNS];
  gboolean taken[MAX_RUNS] = { 0 };
  guint n = self->runs->len;

  for (guint i = 0; i < n; i++)
    crews[i] = get_crew (self, get_run (self, i)->layout);
  for (guint i = 0; i < n; i++)
    {
      g_autoptr (GArray) times = g_array_new (FALSE, FALSE, sizeof (double));
      g_autoptr (GArray) start_ups = g_array_new (FALSE, FALSE, sizeof (double));
      HelmPoint point = { crews[i] };

      for (guint j = i; j < n; j++)
        if (!taken[j] && (taken[j] = is_same_crew (&crews[i], &crews[j])))
          {
            g_array_append_val (times, (double){ MAX (get_run (self, j)->seconds, SHORTEST_RUN_S) });
            g_array_append_vals (start_ups, &get_run (self, j)->start_up_s,
                                 get_run (self, j)->start_up_s > 0);
          }
      if (times->len == 0)
        continue;
      average (times, &point, scatter);
      point.start_up_s = start_ups->len > 0 ? find_median (start_ups) : 0;
      g_array_append_val (points, point);
    }
  return points;
}

static const HelmForm *
get_form (const HelmModel *self, guint index)
{
  return &g_array_index (self->forms, HelmForm, index);
}

static const char *
name_sharing (const HelmModel *self)
{
  const HelmForm *best = get_form (self, 0);

  for (guint i = 1; i < self->forms->len; i++)
    if (get_form (self, i)->on_request != best->on_request && get_form (self, i)->score < best->score + 1)
      return "either";
  return best->on_request ? "on-request" : "even";
}

static void
fit (HelmModel *self)
{
  HelmScatter scatter = { 0 };
  g_autoptr (GArray) points = gather_points (self, &scatter);
  const HelmForm *best;

  self->forms = helm_forms_fit ((const HelmPoint *) points->data, points->len, scatter);
  if (self->forms->len == 0 || get_form (self, 0)->sigma > USELESS_ERROR)
    {
      g_clear_pointer (&self->forms, g_array_unref);
      return;
    }
  best = get_form (self, 0);
  self->lone_feed = helm_form_has_lone_feed (best, (const HelmPoint *) points->data, points->len);
  self->summary = (HelmModelSummary){
    .sharing = (char *) name_sharing (self),
    .collector = best->collector,
    .work_s = best->terms[HELM_TERM_WORK],
    .feed_s = best->terms[HELM_TERM_FEED],
    .serial_s = best->terms[HELM_TERM_SERIAL],
    .start_up_s = best->terms[HELM_TERM_LAUNCH] + best->terms[HELM_TERM_FIXED],
    .per_rank_s = best->terms[HELM_TERM_PER_RANK],
    .exchange_s = best->terms[HELM_TERM_EXCHANGE],
    .error = best->sigma,
    .trusted = self->counts->len >= TRUSTED_COUNTS && best->sigma <= TRUSTED_ERROR && !self->lone_feed,
  };
}

HelmModel *
helm_model_new (GArray *runs)
{
  HelmModel *self = g_new0 (HelmModel, 1);

  self->runs = runs;
  g_array_set_clear_func (runs, (GDestroyNotify) helm_past_run_clear);
  self->counts = g_array_new (FALSE, FALSE, sizeof (gint64));
  self->levels = g_array_new (FALSE, FALSE, sizeof (double));
  keep_newest (self);
  find_levels (self);
  if (self->counts->len >= HELM_MODEL_LEAST_COUNTS)
    fit (self);
  return self;
}

void
helm_model_free (HelmModel *self)
{
  g_array_unref (self->runs);
  g_array_unref (self->counts);
  g_array_unref (self->levels);
  g_clear_pointer (&self->forms, g_array_unref);
  g_free (self);
}

const GArray *
helm_model_get_runs (const HelmModel *self)
{
  return self->runs;
}

const GArray *
helm_model_get_counts (const HelmModel *self)
{
  return self->counts;
}

const HelmModelSummary *
helm_model_get_summary (const HelmModel *self)
{
  return self->forms ? &self->summary : NULL;
}

static void
widen (HelmPrediction *prediction, double seconds, double margin)
{
  prediction->low_seconds = MIN (prediction->low_seconds, MAX (seconds - margin, 0));
  prediction->high_seconds = MAX (prediction->high_seconds, seconds + margin);
}

/* Nothing tells how much the hosts' speeds matter, so the interval covers both all and none. */
static gboolean
repeat_past (const HelmModel *self, const HelmCrew *crew, HelmPrediction *prediction)
{
  const HelmForm even = { .terms[HELM_TERM_WORK] = 1 };
  g_autoptr (GArray) times = g_array_new (FALSE, FALSE, sizeof (double));

  for (guint i = 0; i < self->runs->len; i++)
    {
      HelmCrew past = get_crew (self, get_run (self, i)->layout);
      double seconds = get_run (self, i)->seconds;
      double scaled = seconds * helm_form_get_time (&even, crew) / helm_form_get_time (&even, &past);

      if (past.n_ranks != crew->n_ranks)
        continue;
      g_array_append_val (times, scaled);
      widen (prediction, seconds, seconds * REPEAT_MARGIN);
      widen (prediction, scaled, scaled * REPEAT_MARGIN);
    }
  if (times->len < 2)
    return FALSE;
  prediction->seconds = find_median (times);
  return g_array_index (times, double, 0) <=
         (1 + 2 * USELESS_ERROR) * g_array_index (times, double, times->len - 1);
}

gboolean
helm_model_predict (const HelmModel *self, const GArray *layout, HelmPrediction *prediction)
{
  HelmCrew crew = get_crew (self, layout);

  *prediction = (HelmPrediction){ .ranks = helm_layout_count_ranks (layout), .low_seconds = INFINITY };
  if (!self->forms)
    return repeat_past (self, &crew, prediction);
  prediction->seconds = helm_form_get_time (get_form (self, 0), &crew);
  for (guint i = 0; i < self->forms->len; i++)
    widen (prediction, helm_form_get_time (get_form (self, i), &crew),
           helm_form_get_margin (get_form (self, i), get_form (self, 0), &crew));
  if (self->lone_feed)
    {
      HelmForm unfed = *get_form (self, 0);

      unfed.terms[HELM_TERM_FEED] = 0;
      widen (prediction, helm_form_get_time (&unfed, &crew), helm_form_get_margin (&unfed, &unfed, &crew));
    }
  return TRUE;
}

void
helm_model_compare (const HelmModel *self, const HelmPrediction *base, HelmPrediction *prediction)
{
  double n_workers = (double) MAX (prediction->ranks - self->summary.collector, 1);

  prediction->speedup = base->seconds / prediction->seconds;
  prediction->efficiency =
      prediction->speedup * (double) MAX (base->ranks - self->summary.collector, 1) / n_workers;
}

const HelmPrediction *
helm_predictions_find_best (const HelmPrediction *predictions, guint n)
{
  double least_s = INFINITY;

  for (guint i = 0; i < n; i++)
    least_s = MIN (least_s, predictions[i].seconds);
  for (guint i = 0; i < n; i++)
    if (predictions[i].seconds <= least_s * (1 + WORTHWHILE_GAIN))
      return &predictions[i];
  return NULL;
}
