#include "config.h"

#include "ui/charts/painter.h"
#include "ui/charts/units.h"
#include "ui/network/log-chart.h"

#include <math.h>

#define MIN_WIDTH 300
#define MIN_HEIGHT 220
#define GAP 6.0f
#define KEY_WIDTH 20.0f
#define N_DASHES 3

typedef struct
{
  char *label;
  GArray *points;
  gboolean measured;
} Series;

struct _HelmLogChart
{
  GtkWidget parent_instance;
  GArray *series;
};

G_DEFINE_FINAL_TYPE (HelmLogChart, helm_log_chart, GTK_TYPE_WIDGET)

/* Sizes span whole powers of 2, and times whole powers of 10. */
typedef struct
{
  graphene_rect_t area;
  HelmPoint least;
  HelmPoint most;
} Frame;

static void
clear_series (gpointer data)
{
  g_free (((Series *) data)->label);
  g_array_unref (((Series *) data)->points);
}

void
helm_log_chart_clear (HelmLogChart *self)
{
  g_array_set_size (self->series, 0);
  gtk_widget_queue_draw (GTK_WIDGET (self));
}

void
helm_log_chart_add (HelmLogChart *self, const char *label, GArray *points, gboolean measured)
{
  Series series = { g_strdup (label), g_array_ref (points), measured };

  g_array_append_val (self->series, series);
  gtk_widget_queue_draw (GTK_WIDGET (self));
}

static gboolean
find_bounds (HelmLogChart *self, Frame *frame)
{
  frame->least = (HelmPoint){ INFINITY, INFINITY };
  frame->most = (HelmPoint){ -INFINITY, -INFINITY };
  for (guint i = 0; i < self->series->len; i++)
    {
      const GArray *points = g_array_index (self->series, Series, i).points;

      for (guint j = 0; j < points->len; j++)
        {
          double x = log2 (g_array_index (points, HelmPoint, j).x);
          double y = log10 (g_array_index (points, HelmPoint, j).y);

          frame->least = (HelmPoint){ fmin (frame->least.x, floor (x)), fmin (frame->least.y, floor (y)) };
          frame->most = (HelmPoint){ fmax (frame->most.x, ceil (x)), fmax (frame->most.y, floor (y) + 1) };
        }
    }
  frame->most.x = fmax (frame->most.x, frame->least.x + 1);
  return isfinite (frame->least.x + frame->least.y + frame->most.x + frame->most.y);
}

static float
get_x (const Frame *frame, double power)
{
  return frame->area.origin.x +
         frame->area.size.width * (float) ((power - frame->least.x) / (frame->most.x - frame->least.x));
}

static float
get_y (const Frame *frame, double power)
{
  return frame->area.origin.y +
         frame->area.size.height * (float) ((frame->most.y - power) / (frame->most.y - frame->least.y));
}

static void
draw_axes (HelmPainter *painter, const Frame *frame)
{
  graphene_rect_t area = frame->area;
  GdkRGBA rule = helm_fade (painter->ink, HELM_GRID_ALPHA);
  GdkRGBA dim = helm_fade (painter->ink, HELM_DIM_ALPHA);
  int step =
      (int) ceil ((frame->most.x - frame->least.x) * 4 * painter->line_height / MAX (area.size.width, 1));

  for (int power = (int) frame->least.y; power <= (int) frame->most.y; power++)
    {
      g_autofree char *text = helm_format_delay (pow (10, power));
      float y = roundf (get_y (frame, power));

      helm_painter_fill (painter, GRAPHENE_RECT_INIT (area.origin.x, y, area.size.width, 1), 0, rule);
      helm_painter_show (painter, area.origin.x - GAP - helm_painter_set_text (painter, text, 0),
                         y - painter->line_height / 2, dim);
    }
  for (int power = (int) frame->least.x; power <= (int) frame->most.x; power += MAX (step, 1))
    {
      g_autofree char *text = helm_unit_format (HELM_UNIT_BYTES, exp2 (power));
      float width = helm_painter_set_text (painter, text, 0);
      float x = roundf (get_x (frame, power));

      helm_painter_fill (painter, GRAPHENE_RECT_INIT (x, area.origin.y, 1, area.size.height), 0, rule);
      helm_painter_show (painter, MIN (x - width / 2, (float) gtk_widget_get_width (painter->widget) - width),
                         area.origin.y + area.size.height + GAP, dim);
    }
}

/* Lines differ in their dashes as well as in colour. The first is whole. */
static void
set_pen (HelmPainter *painter, cairo_t *cr, guint index)
{
  static const double dashes[N_DASHES][2] = { { 1.5, 3 }, { 1, 0 }, { 7, 4 } };
  GdkRGBA color = helm_painter_series_color (painter, index);

  gdk_cairo_set_source_rgba (cr, &color);
  cairo_set_line_width (cr, 2);
  cairo_set_dash (cr, dashes[index % N_DASHES], dashes[index % N_DASHES][1] > 0 ? 2 : 0, 0);
}

static void
draw_series (HelmPainter *painter, cairo_t *cr, const Frame *frame, const Series *series, guint index)
{
  set_pen (painter, cr, index);
  for (guint i = 0; i < series->points->len; i++)
    {
      HelmPoint point = g_array_index (series->points, HelmPoint, i);
      double x = get_x (frame, log2 (point.x)), y = get_y (frame, log10 (point.y));

      if (series->measured)
        helm_draw_series_shape (cr, 0, x, y);
      else
        cairo_line_to (cr, x, y);
    }
  cairo_stroke (cr);
}

/* Returns its height. */
static float
draw_legend (HelmLogChart *self, HelmPainter *painter, cairo_t *cr, float width)
{
  float x = 0, y = 0;

  for (guint i = 0; i < self->series->len; i++)
    {
      const Series *series = &g_array_index (self->series, Series, i);
      float extent =
          KEY_WIDTH + GAP + helm_painter_set_text (painter, series->label, width - KEY_WIDTH - GAP);

      if (x > 0 && x + extent > width)
        {
          x = 0;
          y += painter->line_height;
        }
      set_pen (painter, cr, i);
      if (series->measured)
        helm_draw_series_shape (cr, 0, x + KEY_WIDTH / 2, y + painter->line_height / 2);
      else
        {
          cairo_move_to (cr, x, y + painter->line_height / 2);
          cairo_rel_line_to (cr, KEY_WIDTH, 0);
          cairo_stroke (cr);
        }
      helm_painter_show (painter, x + KEY_WIDTH + GAP, y, painter->ink);
      x += extent + 2 * GAP;
    }
  return y + painter->line_height;
}

static void
helm_log_chart_snapshot (GtkWidget *widget, GtkSnapshot *snapshot)
{
  HelmLogChart *self = HELM_LOG_CHART (widget);
  g_auto (HelmPainter) painter = helm_painter_begin (widget, snapshot);
  float width = (float) gtk_widget_get_width (widget), height = (float) gtk_widget_get_height (widget);
  float left = helm_painter_set_text (&painter, "0.001 µs", 0) + GAP;
  Frame frame;
  cairo_t *cr;
  float top;

  if (!find_bounds (self, &frame))
    return;
  cr = gtk_snapshot_append_cairo (snapshot, &GRAPHENE_RECT_INIT (0, 0, width, height));
  top = draw_legend (self, &painter, cr, width) + painter.line_height;
  frame.area = GRAPHENE_RECT_INIT (left, top, width - left - GAP, height - top - painter.line_height - GAP);
  draw_axes (&painter, &frame);
  for (guint i = self->series->len; i-- > 0;)
    draw_series (&painter, cr, &frame, &g_array_index (self->series, Series, i), i);
  cairo_destroy (cr);
}

static void
helm_log_chart_finalize (GObject *object)
{
  g_array_unref (HELM_LOG_CHART (object)->series);
  G_OBJECT_CLASS (helm_log_chart_parent_class)->finalize (object);
}

static void
helm_log_chart_class_init (HelmLogChartClass *klass)
{
  G_OBJECT_CLASS (klass)->finalize = helm_log_chart_finalize;
  GTK_WIDGET_CLASS (klass)->snapshot = helm_log_chart_snapshot;
  gtk_widget_class_set_accessible_role (GTK_WIDGET_CLASS (klass), GTK_ACCESSIBLE_ROLE_IMG);
}

static void
helm_log_chart_init (HelmLogChart *self)
{
  self->series = g_array_new (FALSE, FALSE, sizeof (Series));
  g_array_set_clear_func (self->series, clear_series);
  gtk_widget_set_size_request (GTK_WIDGET (self), MIN_WIDTH, MIN_HEIGHT);
}
