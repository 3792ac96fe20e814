#include "config.h"

#include "ui/widgets/load-graph.h"

#include <math.h>

#define GAP_MS 5000 /* samples further apart are not joined */
#define LINE_WIDTH 1.5
#define FILL_ALPHA 0.25

struct _HelmLoadGraph
{
  GtkWidget parent_instance;
  HelmLoadHistory *history;
  HelmMetric metric;
};

G_DEFINE_FINAL_TYPE (HelmLoadGraph, helm_load_graph, GTK_TYPE_WIDGET)

void
helm_load_graph_set_source (HelmLoadGraph *self, HelmLoadHistory *history, HelmMetric metric)
{
  g_set_object (&self->history, history);
  self->metric = metric;
  gtk_widget_queue_draw (GTK_WIDGET (self));
}

static void
draw_run (HelmLoadGraph *self, cairo_t *cr, const HelmLoadPoint *points, guint n_points, gint64 end_ms)
{
  double width = gtk_widget_get_width (GTK_WIDGET (self));
  double height = gtk_widget_get_height (GTK_WIDGET (self));
  double first_x = 0, x = 0;
  GdkRGBA color;

  for (guint i = 0; i < n_points; i++)
    {
      double fraction = CLAMP (points[i].percent[self->metric], 0, 100) / 100;

      x = width * (1 - (double) (end_ms - points[i].time_ms) / HELM_LOAD_SPAN_MS);
      if (i == 0)
        first_x = x;
      cairo_line_to (cr, x, LINE_WIDTH / 2 + (1 - fraction) * (height - LINE_WIDTH));
    }
  gtk_style_context_get_color (gtk_widget_get_style_context (GTK_WIDGET (self)), &color);
  gdk_cairo_set_source_rgba (cr, &color);
  cairo_stroke_preserve (cr);
  cairo_line_to (cr, x, height);
  cairo_line_to (cr, first_x, height);
  cairo_set_source_rgba (cr, color.red, color.green, color.blue, color.alpha * FILL_ALPHA);
  cairo_fill (cr);
}

static void
helm_load_graph_snapshot (GtkWidget *widget, GtkSnapshot *snapshot)
{
  HelmLoadGraph *self = HELM_LOAD_GRAPH (widget);
  graphene_rect_t bounds =
      GRAPHENE_RECT_INIT (0, 0, gtk_widget_get_width (widget), gtk_widget_get_height (widget));
  guint n_points = 0;
  const HelmLoadPoint *points =
      self->history ? helm_load_history_get_points (self->history, &n_points) : NULL;
  cairo_t *cr;

  if (n_points == 0)
    return;
  cr = gtk_snapshot_append_cairo (snapshot, &bounds);
  cairo_set_line_width (cr, LINE_WIDTH);
  cairo_set_line_join (cr, CAIRO_LINE_JOIN_ROUND);
  for (guint start = 0, i = 1; i <= n_points; i++)
    if (i == n_points || points[i].time_ms - points[i - 1].time_ms > GAP_MS ||
        isnan (points[i].percent[self->metric]) || isnan (points[start].percent[self->metric]))
      {
        if (!isnan (points[start].percent[self->metric]))
          draw_run (self, cr, points + start, i - start, points[n_points - 1].time_ms);
        start = i;
      }
  cairo_destroy (cr);
}

static void
helm_load_graph_dispose (GObject *object)
{
  g_clear_object (&HELM_LOAD_GRAPH (object)->history);
  G_OBJECT_CLASS (helm_load_graph_parent_class)->dispose (object);
}

static void
helm_load_graph_class_init (HelmLoadGraphClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  G_OBJECT_CLASS (klass)->dispose = helm_load_graph_dispose;
  widget_class->snapshot = helm_load_graph_snapshot;
  gtk_widget_class_set_css_name (widget_class, "loadgraph");
  gtk_widget_class_set_accessible_role (widget_class, GTK_ACCESSIBLE_ROLE_IMG);
}

static void
helm_load_graph_init (HelmLoadGraph *self)
{
  gtk_widget_set_overflow (GTK_WIDGET (self), GTK_OVERFLOW_HIDDEN);
}
