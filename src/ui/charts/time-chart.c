#include "config.h"

#include "common/text.h"
#include "ui/charts/input.h"
#include "ui/charts/time-chart.h"

#define N_KEY_STEPS 60
#define MIN_WIDTH 220
#define MIN_HEIGHT 146

struct _HelmTimeChart
{
  GtkWidget parent_instance;
  HelmPlot plot;
  GStringChunk *mark_labels;
  double pointer_x; /* negative while the pointer is elsewhere */
  char *name;       /* as last told to assistive technology */
};

G_DEFINE_FINAL_TYPE (HelmTimeChart, helm_time_chart, GTK_TYPE_WIDGET)

static void
on_changed (HelmTimeChart *self)
{
  g_autoptr (GString) name = g_string_new (self->plot.title);

  for (guint i = 0; i < self->plot.series->len; i++)
    {
      g_autofree char *text = helm_plot_describe_series (&self->plot, i);

      g_string_append_printf (name, "%s%s", i == 0 ? ": " : ", ", text);
    }
  if (g_strcmp0 (self->name, name->str) != 0)
    {
      g_free (self->name);
      self->name = g_strdup (name->str);
      gtk_accessible_update_property (GTK_ACCESSIBLE (self), GTK_ACCESSIBLE_PROPERTY_LABEL, self->name, -1);
    }
  gtk_widget_queue_draw (GTK_WIDGET (self));
}

void
helm_time_chart_set_up (HelmTimeChart *self, const char *title, HelmUnit unit, guint first_color)
{
  g_free (self->plot.title);
  self->plot.title = g_strdup (title);
  self->plot.unit = unit;
  self->plot.first_color = first_color;
  on_changed (self);
}

HelmTimeChart *
helm_time_chart_new (const char *title, HelmUnit unit, guint first_color)
{
  HelmTimeChart *self = g_object_new (HELM_TYPE_TIME_CHART, NULL);

  helm_time_chart_set_up (self, title, unit, first_color);
  return self;
}

guint
helm_time_chart_add_series (HelmTimeChart *self, const char *label)
{
  HelmPlotSeries series = { g_strdup (helm_or_empty (label)), g_array_new (FALSE, FALSE, sizeof (gint64)),
                            g_array_new (FALSE, FALSE, sizeof (double)) };

  g_array_append_val (self->plot.series, series);
  on_changed (self);
  return self->plot.series->len - 1;
}

void
helm_time_chart_clear (HelmTimeChart *self)
{
  g_array_set_size (self->plot.series, 0);
  g_array_set_size (self->plot.marks, 0);
  on_changed (self);
}

void
helm_time_chart_set_points (HelmTimeChart *self, guint series, const gint64 *times_ms, const double *values,
                            gsize n_points)
{
  HelmPlotSeries *target;

  g_return_if_fail (series < self->plot.series->len);
  target = &g_array_index (self->plot.series, HelmPlotSeries, series);
  g_array_append_vals (g_array_set_size (target->times_ms, 0), times_ms, n_points);
  g_array_append_vals (g_array_set_size (target->values, 0), values, n_points);
  on_changed (self);
}

static void
set_cursor (HelmTimeChart *self, gint64 time_ms)
{
  self->plot.cursor_ms = time_ms ? CLAMP (time_ms, self->plot.span.since_ms, self->plot.span.until_ms) : 0;
  gtk_widget_queue_draw (GTK_WIDGET (self));
}

static void
follow_pointer (HelmTimeChart *self)
{
  set_cursor (
      self, self->pointer_x < 0 ? 0 : helm_span_get_time (self->plot.span, self->plot.area, self->pointer_x));
}

void
helm_time_chart_set_range (HelmTimeChart *self, gint64 since_ms, gint64 until_ms)
{
  self->plot.span = (HelmSpan){ since_ms, MAX (until_ms, since_ms) };
  if (self->pointer_x >= 0)
    follow_pointer (self);
  else
    set_cursor (self, self->plot.cursor_ms);
  on_changed (self);
}

void
helm_time_chart_set_marks (HelmTimeChart *self, const HelmChartMark *marks, gsize n_marks)
{
  g_array_append_vals (g_array_set_size (self->plot.marks, 0), marks, n_marks);
  g_string_chunk_clear (self->mark_labels);
  for (gsize i = 0; i < n_marks; i++)
    g_array_index (self->plot.marks, HelmChartMark, i).label =
        g_string_chunk_insert (self->mark_labels, marks[i].label);
  gtk_widget_queue_draw (GTK_WIDGET (self));
}

static void
on_motion (HelmTimeChart *self, double x, double y)
{
  self->pointer_x = MAX (x, 0);
  follow_pointer (self);
}

static void
on_leave (HelmTimeChart *self)
{
  self->pointer_x = -1;
  follow_pointer (self);
}

static gboolean
on_step (GtkWidget *widget, GVariant *n_steps, gpointer data)
{
  HelmTimeChart *self = HELM_TIME_CHART (widget);
  HelmSpan span = self->plot.span;
  g_auto (GStrv) lines = NULL;
  g_autofree char *text = NULL;

  self->pointer_x = -1;
  set_cursor (self, (self->plot.cursor_ms ? self->plot.cursor_ms : span.until_ms) +
                        (span.until_ms - span.since_ms) * g_variant_get_int32 (n_steps) / N_KEY_STEPS);
  lines = helm_plot_read_out (&self->plot);
  text = g_strjoinv (", ", lines);
  gtk_accessible_update_property (GTK_ACCESSIBLE (self), GTK_ACCESSIBLE_PROPERTY_DESCRIPTION, text, -1);
  return TRUE;
}

static void
helm_time_chart_snapshot (GtkWidget *widget, GtkSnapshot *snapshot)
{
  g_auto (HelmPainter) painter = helm_painter_begin (widget, snapshot);

  helm_plot_draw (&HELM_TIME_CHART (widget)->plot, &painter);
}

static void
helm_time_chart_measure (GtkWidget *widget, GtkOrientation orientation, int for_size, int *minimum,
                         int *natural, int *minimum_baseline, int *natural_baseline)
{
  *minimum = *natural = orientation == GTK_ORIENTATION_HORIZONTAL ? MIN_WIDTH : MIN_HEIGHT;
}

static void
series_clear (gpointer data)
{
  HelmPlotSeries *series = data;

  g_free (series->label);
  g_array_unref (series->times_ms);
  g_array_unref (series->values);
}

static void
helm_time_chart_finalize (GObject *object)
{
  HelmTimeChart *self = HELM_TIME_CHART (object);

  g_free (self->plot.title);
  g_array_unref (self->plot.series);
  g_array_unref (self->plot.marks);
  g_string_chunk_free (self->mark_labels);
  g_free (self->name);
  G_OBJECT_CLASS (helm_time_chart_parent_class)->finalize (object);
}

static void
helm_time_chart_class_init (HelmTimeChartClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  G_OBJECT_CLASS (klass)->finalize = helm_time_chart_finalize;
  widget_class->snapshot = helm_time_chart_snapshot;
  widget_class->measure = helm_time_chart_measure;
  gtk_widget_class_set_css_name (widget_class, "timechart");
  gtk_widget_class_set_accessible_role (widget_class, GTK_ACCESSIBLE_ROLE_IMG);
  gtk_widget_class_add_binding (widget_class, GDK_KEY_Left, 0, on_step, "i", -1);
  gtk_widget_class_add_binding (widget_class, GDK_KEY_Right, 0, on_step, "i", 1);
  gtk_widget_class_add_binding (widget_class, GDK_KEY_Home, 0, on_step, "i", -N_KEY_STEPS);
  gtk_widget_class_add_binding (widget_class, GDK_KEY_End, 0, on_step, "i", N_KEY_STEPS);
}

static void
helm_time_chart_init (HelmTimeChart *self)
{
  self->plot.series = g_array_new (FALSE, FALSE, sizeof (HelmPlotSeries));
  self->plot.marks = g_array_new (FALSE, FALSE, sizeof (HelmChartMark));
  self->mark_labels = g_string_chunk_new (1024);
  self->pointer_x = -1;
  g_array_set_clear_func (self->plot.series, series_clear);
  helm_widget_follow_pointer (self, G_CALLBACK (on_motion), G_CALLBACK (on_leave), NULL);
}
