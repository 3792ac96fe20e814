#include "config.h"

#include "common/scaling.h"
#include "common/table.h"
#include "ui/charts/painter.h"
#include "ui/charts/units.h"
#include "ui/insight/scaling-chart.h"
#include "ui/widgets/util.h"

#include <glib/gi18n-lib.h>
#include <math.h>

#define LEAST_WIDTH 150
#define LEAST_HEIGHT 124
#define SPACING 6.0f
#define N_STEPS 4
#define BAND_ALPHA 0.16f
#define MEASURED_SERIES 1

typedef struct
{
  double ranks;
  double value;
  double low; /* these three are only for the curve */
  double high;
  double ideal; /* if all of the time were divided; NAN where that is not drawn */
} Point;

struct _HelmScalingChart
{
  GtkWidget parent_instance;
  HelmScalingMeasure measure;
  GArray *curve;
  GArray *runs;
  double best_ranks;
  double first_ranks;
  double last_ranks;
  double top;
  graphene_rect_t area; /* as last drawn */
};

G_DEFINE_FINAL_TYPE (HelmScalingChart, helm_scaling_chart, GTK_TYPE_WIDGET)

static const char *
get_title (const HelmScalingChart *self)
{
  return self->measure == HELM_SCALING_TIME      ? _ ("Run Time")
         : self->measure == HELM_SCALING_SPEEDUP ? _ ("Speed-up")
                                                 : _ ("Efficiency");
}

static char *
format_value (const HelmScalingChart *self, double value)
{
  if (self->measure == HELM_SCALING_TIME)
    return helm_format_run_time (value);
  return self->measure == HELM_SCALING_SPEEDUP ? g_strdup_printf ("%.2f×", value)
                                               : helm_unit_format (HELM_UNIT_PERCENT, value);
}

/* The measure, had a run with @prediction's count taken @seconds. */
static double
convert (const HelmScalingChart *self, const HelmPrediction *prediction, double seconds)
{
  double ratio = prediction->seconds / MAX (seconds, 1e-3);

  if (self->measure == HELM_SCALING_TIME)
    return seconds;
  return ratio * (self->measure == HELM_SCALING_SPEEDUP ? prediction->speedup : 100 * prediction->efficiency);
}

static void
add_prediction (HelmScalingChart *self, const HelmPrediction *prediction)
{
  double a = convert (self, prediction, prediction->low_seconds);
  double b = convert (self, prediction, prediction->high_seconds);
  Point point = { (double) prediction->ranks, convert (self, prediction, prediction->seconds), MIN (a, b),
                  MAX (a, b),
                  self->measure == HELM_SCALING_SPEEDUP ? prediction->speedup / prediction->efficiency
                                                        : NAN };

  g_array_append_val (self->curve, point);
}

static void
add_run (HelmScalingChart *self, const HelmTiming *run, const HelmTable *predictions)
{
  Point point = { (double) run->ranks, self->measure == HELM_SCALING_TIME ? run->seconds : NAN };

  for (gsize i = 0; i < predictions->n_rows; i++)
    if (helm_table_row (predictions, HelmPrediction, i)->ranks == run->ranks)
      point.value = convert (self, helm_table_row (predictions, HelmPrediction, i), run->seconds);
  if (isfinite (point.value))
    g_array_append_val (self->runs, point);
}

static void
find_bounds (HelmScalingChart *self)
{
  const GArray *lists[] = { self->curve, self->runs };

  self->first_ranks = INFINITY;
  self->last_ranks = self->top = 0;
  for (gsize i = 0; i < G_N_ELEMENTS (lists); i++)
    for (guint j = 0; j < lists[i]->len; j++)
      {
        const Point *point = &g_array_index (lists[i], Point, j);

        self->first_ranks = MIN (self->first_ranks, point->ranks);
        self->last_ranks = MAX (self->last_ranks, point->ranks);
        self->top = MAX (self->top, point->value);
      }
}

/* The nearest count in words. */
static char *
read_out (const HelmScalingChart *self, double ranks)
{
  const GArray *list = self->curve->len > 0 ? self->curve : self->runs;
  const Point *nearest = &g_array_index (list, Point, 0);
  GString *text = g_string_new (NULL);

  for (guint i = 1; i < list->len; i++)
    if (fabs (g_array_index (list, Point, i).ranks - ranks) < fabs (nearest->ranks - ranks))
      nearest = &g_array_index (list, Point, i);
  g_string_printf (text, ngettext ("%d rank", "%d ranks", (gulong) nearest->ranks), (int) nearest->ranks);
  if (list == self->curve)
    {
      g_autofree char *value = format_value (self, nearest->value);
      g_autofree char *low = format_value (self, nearest->low);
      g_autofree char *high = format_value (self, nearest->high);

      g_string_append_c (text, '\n');
      g_string_append_printf (text, _ ("Predicted: %s (%s to %s)"), value, low, high);
    }
  for (guint i = 0; i < self->runs->len; i++)
    if (g_array_index (self->runs, Point, i).ranks == nearest->ranks)
      {
        g_autofree char *value = format_value (self, g_array_index (self->runs, Point, i).value);

        g_string_append_c (text, '\n');
        g_string_append_printf (text, _ ("Measured: %s"), value);
      }
  return g_string_free (text, FALSE);
}

static void
describe_for_readers (HelmScalingChart *self)
{
  g_autoptr (GString) text = g_string_new (NULL);
  const GArray *list = self->curve->len > 0 ? self->curve : self->runs;

  for (guint i = 0; i < list->len; i++)
    {
      g_autofree char *lines = read_out (self, g_array_index (list, Point, i).ranks);

      g_string_append_printf (text, "%s\n", lines);
    }
  gtk_accessible_update_property (GTK_ACCESSIBLE (self), GTK_ACCESSIBLE_PROPERTY_DESCRIPTION, text->str, -1);
}

void
helm_scaling_chart_show (HelmScalingChart *self, GVariant *reply)
{
  g_autoptr (HelmTable) predictions = helm_table_new (reply, "predictions", helm_prediction_type (), NULL);
  g_autoptr (HelmTable) runs = helm_table_new (reply, "runs", helm_timing_type (), NULL);

  g_array_set_size (self->curve, 0);
  g_array_set_size (self->runs, 0);
  self->best_ranks = (double) helm_dict_get_int (reply, "best_ranks");
  for (gsize i = 0; predictions && i < predictions->n_rows; i++)
    add_prediction (self, helm_table_row (predictions, HelmPrediction, i));
  for (gsize i = 0; predictions && runs && i < runs->n_rows; i++)
    add_run (self, helm_table_row (runs, HelmTiming, i), predictions);
  find_bounds (self);
  describe_for_readers (self);
  gtk_widget_set_visible (GTK_WIDGET (self), self->top > 0);
  gtk_widget_queue_draw (GTK_WIDGET (self));
}

/* Half a rank is left free on each side. */
static float
get_x (const HelmScalingChart *self, double ranks)
{
  return self->area.origin.x + self->area.size.width * (float) ((ranks - self->first_ranks + 0.5) /
                                                                (self->last_ranks - self->first_ranks + 1));
}

static float
get_y (const HelmScalingChart *self, double value, double top)
{
  return self->area.origin.y + self->area.size.height * (float) (1 - MIN (value / top, 2));
}

/* Also moves the area's left edge past the labels. Returns the value at its top. */
static double
draw_value_axis (HelmScalingChart *self, HelmPainter *painter)
{
  double unit = self->measure != HELM_SCALING_TIME || self->top < 300 ? 1 : self->top < 18000 ? 60 : 3600;
  double step = unit * helm_unit_round_step (HELM_UNIT_NUMBER, self->top / unit / N_STEPS);
  int n_steps = (int) ceil (self->top / step);
  float margin = 2.6f * painter->line_height;

  self->area.origin.x = margin + SPACING;
  self->area.size.width = MAX (self->area.size.width - self->area.origin.x, 1);
  for (int i = 0; i <= n_steps; i++)
    {
      float y = roundf (get_y (self, i, n_steps));
      double value = i * step / unit;
      g_autofree char *text =
          self->measure != HELM_SCALING_TIME
              ? g_strdup_printf ("%g%s", value, self->measure == HELM_SCALING_SPEEDUP ? "×" : "%")
              : g_strdup_printf (unit == 1    ? _ ("%g s")
                                 : unit == 60 ? _ ("%g min")
                                              : _ ("%g h"),
                                 value);

      helm_painter_show (painter, margin - helm_painter_set_text (painter, text, 0),
                         y - painter->line_height / 2, helm_fade (painter->ink, HELM_DIM_ALPHA));
      helm_painter_fill (painter, GRAPHENE_RECT_INIT (self->area.origin.x, y, self->area.size.width, 1), 0,
                         helm_fade (painter->ink, HELM_GRID_ALPHA));
    }
  return n_steps * step;
}

static void
draw_rank_axis (const HelmScalingChart *self, HelmPainter *painter)
{
  double n_labels = MAX (self->area.size.width / (2 * painter->line_height), 1);
  gint64 step =
      (gint64) helm_unit_round_step (HELM_UNIT_COUNT, (self->last_ranks - self->first_ranks + 1) / n_labels);
  float y = self->area.origin.y + self->area.size.height + SPACING / 2;
  GdkRGBA dim = helm_fade (painter->ink, HELM_DIM_ALPHA);

  helm_painter_show (painter, self->area.origin.x - SPACING - helm_painter_set_text (painter, _ ("Ranks"), 0),
                     y + SPACING / 2, dim);
  for (gint64 ranks = ((gint64) self->first_ranks + step - 1) / step * step;
       (double) ranks <= self->last_ranks; ranks += step)
    {
      g_autofree char *text = g_strdup_printf ("%d", (int) ranks);

      helm_painter_show (painter, get_x (self, (double) ranks) - helm_painter_set_text (painter, text, 0) / 2,
                         y + SPACING / 2, dim);
    }
  if (self->best_ranks > 0)
    helm_painter_fill (painter,
                       GRAPHENE_RECT_INIT (roundf (get_x (self, self->best_ranks)) - 1, self->area.origin.y,
                                           2, self->area.size.height),
                       0, helm_fade (helm_painter_lookup (painter, "success_color"), 0.6f));
}

static void
trace (const HelmScalingChart *self, cairo_t *cr, double top, gsize field, gboolean backwards)
{
  for (guint i = 0; i < self->curve->len; i++)
    {
      const Point *point = &g_array_index (self->curve, Point, backwards ? self->curve->len - 1 - i : i);
      double value = G_STRUCT_MEMBER (const double, point, field);

      if (isfinite (value))
        cairo_line_to (cr, get_x (self, point->ranks), get_y (self, value, top));
    }
}

static void
use_color (cairo_t *cr, GdkRGBA color)
{
  gdk_cairo_set_source_rgba (cr, &color);
}

static void
draw_data (const HelmScalingChart *self, HelmPainter *painter, double top)
{
  GdkRGBA color = helm_painter_series_color (painter, 0);
  graphene_rect_t bounds;
  cairo_t *cr;

  graphene_rect_inset_r (&self->area, 0, -SPACING, &bounds);
  cr = gtk_snapshot_append_cairo (painter->snapshot, &bounds);
  trace (self, cr, top, G_STRUCT_OFFSET (Point, low), FALSE);
  trace (self, cr, top, G_STRUCT_OFFSET (Point, high), TRUE);
  use_color (cr, helm_fade (color, BAND_ALPHA));
  cairo_fill (cr);
  trace (self, cr, top, G_STRUCT_OFFSET (Point, value), FALSE);
  use_color (cr, color);
  cairo_stroke (cr);
  use_color (cr, helm_painter_series_color (painter, MEASURED_SERIES));
  for (guint i = 0; i < self->runs->len; i++)
    helm_draw_series_shape (cr, 0, get_x (self, g_array_index (self->runs, Point, i).ranks),
                            get_y (self, g_array_index (self->runs, Point, i).value, top));
  trace (self, cr, top, G_STRUCT_OFFSET (Point, ideal), FALSE);
  cairo_set_dash (cr, (const double[]){ 3 }, 1, 0);
  cairo_set_line_width (cr, 1);
  use_color (cr, helm_fade (painter->ink, HELM_DIM_ALPHA));
  cairo_stroke (cr);
  cairo_destroy (cr);
}

static void
helm_scaling_chart_snapshot (GtkWidget *widget, GtkSnapshot *snapshot)
{
  HelmScalingChart *self = HELM_SCALING_CHART (widget);
  g_auto (HelmPainter) painter = helm_painter_begin (widget, snapshot);
  float above = painter.line_height + 2 * SPACING;
  double top;

  if (!(self->top > 0))
    return;
  self->area =
      GRAPHENE_RECT_INIT (0, above, (float) gtk_widget_get_width (widget),
                          (float) gtk_widget_get_height (widget) - above - painter.line_height - SPACING);
  top = draw_value_axis (self, &painter);
  helm_painter_set_text (&painter, get_title (self), 0);
  helm_painter_show (&painter, self->area.origin.x, 0, painter.ink);
  draw_rank_axis (self, &painter);
  draw_data (self, &painter, top);
}

static gboolean
helm_scaling_chart_query_tooltip (GtkWidget *widget, int x, int y, gboolean by_keyboard, GtkTooltip *tooltip)
{
  HelmScalingChart *self = HELM_SCALING_CHART (widget);
  double across = ((float) x - self->area.origin.x) / MAX (self->area.size.width, 1);
  g_autofree char *text =
      self->top > 0
          ? read_out (self, self->first_ranks - 0.5 + across * (self->last_ranks - self->first_ranks + 1))
          : NULL;

  gtk_tooltip_set_text (tooltip, text);
  return text != NULL;
}

static void
helm_scaling_chart_finalize (GObject *object)
{
  g_array_unref (HELM_SCALING_CHART (object)->curve);
  g_array_unref (HELM_SCALING_CHART (object)->runs);
  G_OBJECT_CLASS (helm_scaling_chart_parent_class)->finalize (object);
}

static void
helm_scaling_chart_class_init (HelmScalingChartClass *klass)
{
  G_OBJECT_CLASS (klass)->finalize = helm_scaling_chart_finalize;
  GTK_WIDGET_CLASS (klass)->snapshot = helm_scaling_chart_snapshot;
  GTK_WIDGET_CLASS (klass)->query_tooltip = helm_scaling_chart_query_tooltip;
  gtk_widget_class_set_accessible_role (GTK_WIDGET_CLASS (klass), GTK_ACCESSIBLE_ROLE_IMG);
}

static void
helm_scaling_chart_init (HelmScalingChart *self)
{
  self->curve = g_array_new (FALSE, FALSE, sizeof (Point));
  self->runs = g_array_new (FALSE, FALSE, sizeof (Point));
}

HelmScalingChart *
helm_scaling_chart_new (HelmScalingMeasure measure)
{
  HelmScalingChart *self = g_object_new (HELM_TYPE_SCALING_CHART, "has-tooltip", TRUE, "hexpand", TRUE,
                                         "width-request", LEAST_WIDTH, "height-request", LEAST_HEIGHT, NULL);

  self->measure = measure;
  helm_widget_set_accessible_name (self, "%s", get_title (self));
  return self;
}
