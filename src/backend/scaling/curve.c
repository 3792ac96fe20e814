#include "backend/scaling/curve.h"

#define MAX_STEPS 48
#define REACH 2 /* times the most ranks measured */

static gint64
get_count (const GArray *counts, guint index)
{
  return g_array_index (counts, gint64, index);
}

/* Evenly spread, with both ends and with whatever was measured between them. */
static GArray *
spread_counts (const HelmModel *model, gint64 first, gint64 last)
{
  const GArray *measured = helm_model_get_counts (model);
  GArray *counts = g_array_new (FALSE, FALSE, sizeof (gint64));
  gint64 step = (last - first) / MAX_STEPS + 1;
  guint next = 0;

  for (gint64 count = first; count < last;)
    {
      g_array_append_val (counts, count);
      while (next < measured->len && get_count (measured, next) <= count)
        next++;
      count = MIN ((count / step + 1) * step, next < measured->len ? get_count (measured, next) : last);
    }
  return g_array_append_val (counts, last);
}

GArray *
helm_curve_choose_counts (const HelmModel *model, const HelmSizing *sizing)
{
  const GArray *measured = helm_model_get_counts (model);
  gint64 most = get_count (measured, measured->len - 1);
  g_autoptr (GArray) widest = helm_sizing_lay_out (sizing, REACH * most, TRUE);

  return spread_counts (model, get_count (measured, 0), MAX (helm_layout_count_ranks (widest), most));
}

char *
helm_layout_describe (const GArray *layout)
{
  GString *text = g_string_new (NULL);

  for (guint i = 0; i < layout->len; i++)
    g_string_append_printf (text, "%s%s=%d", i > 0 ? "," : "", g_array_index (layout, HelmSeat, i).host,
                            (int) g_array_index (layout, HelmSeat, i).ranks);
  return g_string_free (text, FALSE);
}

/* The ranks that the grid has no room for are put on more hosts like the last. */
static void
imagine_more (const HelmModel *model, GArray *layout, gint64 n_more)
{
  const GArray *known =
      layout->len > 0 ? layout : g_array_index (helm_model_get_runs (model), HelmPastRun, 0).layout;
  HelmSeat seat = g_array_index (known, HelmSeat, known->len - 1);

  if (seat.cores > 0 && seat.cores < seat.ranks)
    seat.speed *= (double) seat.cores / (double) seat.ranks;
  seat.ranks = seat.cores = n_more;
  g_array_append_val (layout, seat);
}

static HelmPrediction
predict (const HelmModel *model, const HelmSizing *sizing, gint64 count)
{
  g_autoptr (GArray) layout = helm_sizing_lay_out (sizing, count, TRUE);
  gint64 n_more = count - helm_layout_count_ranks (layout);
  HelmPrediction prediction;

  if (!layout)
    layout = g_array_new (FALSE, FALSE, sizeof (HelmSeat));
  if (n_more > 0)
    imagine_more (model, layout, n_more);
  helm_model_predict (model, layout, &prediction);
  prediction.hosts = n_more > 0 ? NULL : helm_layout_describe (layout);
  return prediction;
}

static void
clear_prediction (gpointer prediction)
{
  g_free (((HelmPrediction *) prediction)->hosts);
}

GArray *
helm_curve_predict (const HelmModel *model, const HelmSizing *sizing, const GArray *counts)
{
  GArray *predictions = g_array_new (FALSE, FALSE, sizeof (HelmPrediction));
  HelmPrediction base = predict (model, sizing, get_count (helm_model_get_counts (model), 0));

  g_array_set_clear_func (predictions, clear_prediction);
  for (guint i = 0; i < counts->len; i++)
    {
      HelmPrediction prediction = predict (model, sizing, get_count (counts, i));

      helm_model_compare (model, &base, &prediction);
      g_array_append_val (predictions, prediction);
    }
  clear_prediction (&base);
  return predictions;
}

gint64
helm_curve_choose_size (const HelmModel *model, const HelmSizing *sizing, gint64 least, gint64 most)
{
  const HelmModelSummary *summary = helm_model_get_summary (model);
  const GArray *measured = helm_model_get_counts (model);
  g_autoptr (GArray) predictions = g_array_new (FALSE, FALSE, sizeof (HelmPrediction));
  g_autoptr (GArray) counts = NULL;
  const HelmPrediction *best;
  gint64 first, last;

  if (!summary || !summary->trusted)
    return most;
  first = MAX (least, get_count (measured, 0));
  last = MIN (most, REACH * get_count (measured, measured->len - 1));
  if (first >= last)
    return most;
  counts = spread_counts (model, first, last);
  for (guint i = 0; i < counts->len; i++)
    {
      g_autoptr (GArray) layout = helm_sizing_lay_out (sizing, get_count (counts, i), FALSE);
      HelmPrediction prediction;

      if (helm_layout_count_ranks (layout) >= first && helm_model_predict (model, layout, &prediction))
        g_array_append_val (predictions, prediction);
    }
  best = helm_predictions_find_best ((const HelmPrediction *) predictions->data, predictions->len);
  /* Where the time still falls at the end of what is known, more may be better yet. */
  return best && best->ranks < g_array_index (predictions, HelmPrediction, predictions->len - 1).ranks
             ? best->ranks
             : most;
}
