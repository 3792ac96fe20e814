#include "config.h"

#include "common/text.h"
#include "ui/charts/plot.h"

#include <glib/gi18n-lib.h>
#include <math.h>

#define SPACING 6.0f
#define KEY_WIDTH 14.0f
#define MARKS_HEIGHT 6.0f
#define SHAPE_DISTANCE 110.0
#define LINE_WIDTH 1.5
#define FILL_ALPHA 0.14f
#define MAX_MARKS_READ 5
#define NEAR_MS 3500

typedef struct
{
  double low;
  double high;
  double step;
} Scale;

static const HelmPlotSeries *
get_series (const HelmPlot *self, guint index)
{
  return &g_array_index (self->series, HelmPlotSeries, index);
}

double
helm_plot_get_value (const HelmPlot *self, guint index, gint64 time_ms)
{
  const HelmPlotSeries *series = get_series (self, index);
  const gint64 *times_ms = (const gint64 *) series->times_ms->data;
  guint n = series->times_ms->len, i = 0;
  gint64 near_ms = n > 1 ? MAX ((times_ms[n - 1] - times_ms[0]) / (n - 1), NEAR_MS) : NEAR_MS;

  if (n == 0 || time_ms < times_ms[0] - near_ms || time_ms > times_ms[n - 1] + near_ms)
    return NAN;
  while (i + 1 < n && times_ms[i + 1] <= time_ms)
    i++;
  /* A gap lasts until the next point, however near that is. */
  if (i + 1 < n && isfinite (g_array_index (series->values, double, i)) &&
      times_ms[i + 1] - time_ms < time_ms - times_ms[i])
    i++;
  return g_array_index (series->values, double, i);
}

static char *
describe_at (const HelmPlot *self, guint series, gint64 time_ms)
{
  g_autofree char *value = helm_unit_format (self->unit, helm_plot_get_value (self, series, time_ms));
  const char *label = get_series (self, series)->label;

  return *label ? g_strdup_printf ("%s %s", label, value) : g_steal_pointer (&value);
}

char *
helm_plot_describe_series (const HelmPlot *self, guint series)
{
  return describe_at (self, series, self->span.until_ms);
}

GStrv
helm_plot_read_out (const HelmPlot *self)
{
  GPtrArray *lines = g_ptr_array_new_null_terminated (0, NULL, TRUE);
  gint64 slack_ms =
      helm_span_get_time (self->span, self->area, self->area.origin.x + 2) - self->span.since_ms;
  guint n_marks = 0;

  g_ptr_array_add (lines, helm_format_moment (self->cursor_ms));
  for (guint i = 0; i < self->series->len; i++)
    g_ptr_array_add (lines, describe_at (self, i, self->cursor_ms));
  for (guint i = 0; i < self->marks->len; i++)
    {
      const HelmChartMark *mark = &g_array_index (self->marks, HelmChartMark, i);

      if (mark->since_ms - slack_ms <= self->cursor_ms && self->cursor_ms <= mark->until_ms + slack_ms &&
          n_marks++ < MAX_MARKS_READ)
        g_ptr_array_add (lines, g_strdup (mark->label));
    }
  if (n_marks > MAX_MARKS_READ)
    g_ptr_array_add (lines,
                     g_strdup_printf (ngettext ("and %u more", "and %u more", n_marks - MAX_MARKS_READ),
                                      n_marks - MAX_MARKS_READ));
  return (GStrv) g_ptr_array_free (lines, FALSE);
}

/* FALSE if there is no value at all. */
static gboolean
choose_scale (const HelmPlot *self, int n_steps, Scale *scale)
{
  gboolean found = FALSE;

  *scale = (Scale){ 0, self->unit == HELM_UNIT_PERCENT ? 100 : 0 };
  for (guint i = 0; i < self->series->len; i++)
    for (guint j = 0; j < get_series (self, i)->values->len; j++)
      {
        double value = g_array_index (get_series (self, i)->values, double, j);

        if (!isfinite (value))
          continue;
        scale->low = MIN (scale->low, value);
        scale->high = MAX (scale->high, value);
        found = TRUE;
      }
  scale->step = helm_unit_round_step (self->unit, scale->high / n_steps - scale->low / n_steps);
  scale->low = floor (scale->low / scale->step) * scale->step;
  scale->high = MAX (ceil (scale->high / scale->step) * scale->step, scale->low + scale->step);
  return found;
}

static float
get_y (const HelmPlot *self, const Scale *scale, double value)
{
  return self->area.origin.y +
         self->area.size.height * (float) ((scale->high - value) / (scale->high - scale->low));
}

static void
draw_key (const HelmPlot *self, HelmPainter *painter, guint series, float x, float y)
{
  cairo_t *cr = gtk_snapshot_append_cairo (painter->snapshot,
                                           &GRAPHENE_RECT_INIT (x, y, KEY_WIDTH, painter->line_height));
  GdkRGBA color = helm_painter_series_color (painter, self->first_color + series);

  gdk_cairo_set_source_rgba (cr, &color);
  cairo_set_line_width (cr, LINE_WIDTH);
  helm_draw_series_shape (cr, series, x + 5, y + painter->line_height / 2);
  cairo_destroy (cr);
}

/* The title, and the legend beside or below it. Gives the height taken. */
static float
draw_heading (const HelmPlot *self, HelmPainter *painter, float width)
{
  g_autoptr (PangoLayout) title = gtk_widget_create_pango_layout (painter->widget, self->title);
  g_autoptr (PangoAttrList) bold = pango_attr_list_new ();
  int title_width, title_height;
  float x, y;

  pango_attr_list_insert (bold, pango_attr_weight_new (PANGO_WEIGHT_BOLD));
  pango_layout_set_attributes (title, bold);
  pango_layout_get_pixel_size (title, &title_width, &title_height);
  gtk_snapshot_append_layout (painter->snapshot, title, &painter->ink);
  x = title_width > 0 ? (float) title_width + 3 * SPACING : 0;
  y = (float) title_height - painter->line_height - 1;
  for (guint i = 0; i < self->series->len; i++)
    {
      g_autofree char *text = helm_plot_describe_series (self, i);
      float entry_width = KEY_WIDTH + helm_painter_set_text (painter, text, width - KEY_WIDTH);

      if (x > 0 && x + entry_width > width)
        {
          x = 0;
          y += painter->line_height + 2;
        }
      draw_key (self, painter, i, x, y);
      helm_painter_show (painter, x + KEY_WIDTH, y, painter->ink);
      /* In coarse steps, so that entries stay put as digits come and go. */
      x += ceilf (entry_width / (4 * SPACING)) * 4 * SPACING + 2 * SPACING;
    }
  return y + painter->line_height;
}

/* Also moves the area's left edge past the labels. */
static void
draw_value_axis (HelmPlot *self, HelmPainter *painter, const Scale *scale)
{
  int n_steps = (int) lround ((scale->high - scale->low) / scale->step);
  g_autoptr (GPtrArray) labels = g_ptr_array_new_with_free_func (g_free);
  float margin = (self->unit >= HELM_UNIT_BYTES ? 4.5f : 2) * painter->line_height;

  for (int i = 0; i <= n_steps; i++)
    {
      double value = scale->low + i * scale->step;

      g_ptr_array_add (labels, value == 0 ? g_strdup ("0") : helm_unit_format (self->unit, value));
      margin = fmaxf (margin, helm_painter_set_text (painter, labels->pdata[i], 0));
    }
  self->area.origin.x = ceilf (margin) + SPACING;
  self->area.size.width = MAX (self->area.size.width - self->area.origin.x, 1);
  for (int i = 0; i <= n_steps; i++)
    {
      float y = roundf (get_y (self, scale, scale->low + i * scale->step));
      float width = helm_painter_set_text (painter, labels->pdata[i], 0);

      helm_painter_show (painter, margin - width, y - painter->line_height / 2,
                         helm_fade (painter->ink, HELM_DIM_ALPHA));
      helm_painter_fill (painter, GRAPHENE_RECT_INIT (self->area.origin.x, y, self->area.size.width, 1), 0,
                         helm_fade (painter->ink, i == 0 ? 2 * HELM_GRID_ALPHA : HELM_GRID_ALPHA));
    }
}

/* The points from @start to @end, which have no gap between them. */
static void
draw_run (const HelmPlot *self, cairo_t *cr, const Scale *scale, guint index, guint start, guint end,
          GdkRGBA color)
{
  const HelmPlotSeries *series = get_series (self, index);
  const gint64 *times_ms = (const gint64 *) series->times_ms->data;
  const double *values = (const double *) series->values->data;
  double first_x = helm_span_get_x (self->span, self->area, times_ms[start]), x = first_x;

  cairo_move_to (cr, first_x - 1, get_y (self, scale, values[start]));
  for (guint i = start; i < end; i++)
    {
      if (i > start && i + 1 < end && values[i - 1] == values[i] && values[i] == values[i + 1])
        continue;
      x = helm_span_get_x (self->span, self->area, times_ms[i]);
      cairo_line_to (cr, x, get_y (self, scale, values[i]));
    }
  gdk_cairo_set_source_rgba (cr, &color);
  cairo_stroke_preserve (cr);
  if (index == 0 && self->series->len <= 2)
    {
      cairo_line_to (cr, x, get_y (self, scale, 0));
      cairo_line_to (cr, first_x - 1, get_y (self, scale, 0));
      cairo_set_source_rgba (cr, color.red, color.green, color.blue, FILL_ALPHA);
      cairo_fill (cr);
    }
  cairo_new_path (cr);
}

static void
draw_shapes (const HelmPlot *self, cairo_t *cr, const Scale *scale, guint index)
{
  const HelmPlotSeries *series = get_series (self, index);
  /* Staggered, so that lines which coincide each show theirs. */
  double next_x = self->area.origin.x + self->area.size.width - SPACING - 2 * SPACING * (float) index;

  for (guint i = series->values->len; i-- > 0;)
    {
      double x = helm_span_get_x (self->span, self->area, g_array_index (series->times_ms, gint64, i));
      double value = g_array_index (series->values, double, i);

      if (x > next_x || !isfinite (value))
        continue;
      helm_draw_series_shape (cr, index, x, get_y (self, scale, value));
      next_x = x - SHAPE_DISTANCE;
    }
}

/* Into pixels: a cairo node would trace every path again in each frame of scrolling. */
static void
draw_lines (const HelmPlot *self, HelmPainter *painter, const Scale *scale)
{
  int factor = gtk_widget_get_scale_factor (painter->widget);
  graphene_rect_t bounds;
  cairo_surface_t *pixels;
  cairo_t *cr;

  graphene_rect_inset_r (&self->area, 0, -SPACING, &bounds);
  pixels = cairo_image_surface_create (CAIRO_FORMAT_ARGB32, (int) bounds.size.width * factor,
                                       (int) bounds.size.height * factor);
  cairo_surface_set_device_scale (pixels, factor, factor);
  cr = cairo_create (pixels);
  cairo_translate (cr, -bounds.origin.x, -bounds.origin.y);
  cairo_set_line_width (cr, LINE_WIDTH);
  cairo_set_line_join (cr, CAIRO_LINE_JOIN_BEVEL);
  for (guint index = self->series->len; index-- > 0;)
    {
      const GArray *values = get_series (self, index)->values;
      GdkRGBA color = helm_painter_series_color (painter, self->first_color + index);

      for (guint start = 0, i = 0; i <= values->len; i++)
        if (i == values->len || !isfinite (g_array_index (values, double, i)))
          {
            if (i > start)
              draw_run (self, cr, scale, index, start, i, color);
            start = i + 1;
          }
      gdk_cairo_set_source_rgba (cr, &color);
      if (self->series->len > 1)
        draw_shapes (self, cr, scale, index);
    }
  cairo_destroy (cr);
  cr = gtk_snapshot_append_cairo (painter->snapshot, &bounds);
  cairo_set_source_surface (cr, pixels, bounds.origin.x, bounds.origin.y);
  cairo_paint (cr);
  cairo_destroy (cr);
  cairo_surface_destroy (pixels);
}

/* A strip that is darker where more marks overlap. */
static void
draw_marks (const HelmPlot *self, HelmPainter *painter, float y)
{
  int width = (int) self->area.size.width;
  g_autofree int *changes = g_new0 (int, width + 2);
  int depth = 0;

  for (guint i = 0; i < self->marks->len; i++)
    {
      const HelmChartMark *mark = &g_array_index (self->marks, HelmChartMark, i);
      float left = helm_span_get_x (self->span, self->area, mark->since_ms) - self->area.origin.x;
      float right = helm_span_get_x (self->span, self->area, mark->until_ms) - self->area.origin.x;

      if (right < 0 || left > (float) width)
        continue;
      changes[(int) MAX (left, 0)]++;
      changes[(int) MIN (MAX (right, left) + 1, (float) width)]--;
    }
  for (int x = 0, start = 0; x <= width; x++)
    if (changes[x])
      {
        if (depth > 0)
          helm_painter_fill (painter,
                             GRAPHENE_RECT_INIT (self->area.origin.x + start, y, x - start, MARKS_HEIGHT - 2),
                             0, helm_fade (painter->ink, 0.2f + 0.12f * (float) MIN (depth, 5)));
        depth += changes[x];
        start = x;
      }
}

static void
draw_read_out (const HelmPlot *self, HelmPainter *painter)
{
  g_auto (GStrv) lines = helm_plot_read_out (self);
  float x = roundf (helm_span_get_x (self->span, self->area, self->cursor_ms));
  float max_width = MAX (self->area.size.width / 2, 8 * painter->line_height);
  graphene_rect_t box =
      GRAPHENE_RECT_INIT (0, 0, 0, (float) g_strv_length (lines) * painter->line_height + 2 * SPACING);

  for (guint i = 0; lines[i]; i++)
    box.size.width = fmaxf (box.size.width,
                            helm_painter_set_text (painter, lines[i], max_width) + KEY_WIDTH + 2 * SPACING);
  box.origin.x = x - SPACING - box.size.width > 0 ? x - SPACING - box.size.width : x + SPACING;
  box.origin.y = MIN (self->area.origin.y, (float) gtk_widget_get_height (painter->widget) - box.size.height);
  helm_painter_fill (painter, GRAPHENE_RECT_INIT (x, self->area.origin.y, 1, self->area.size.height), 0,
                     helm_fade (painter->ink, HELM_DIM_ALPHA));
  helm_painter_fill (painter, box, SPACING, helm_painter_lookup (painter, "popover_bg_color"));
  helm_painter_outline (painter, box, SPACING, 1, helm_fade (painter->ink, 2 * HELM_GRID_ALPHA));
  for (guint i = 0; lines[i]; i++)
    {
      gboolean is_series = i >= 1 && i <= self->series->len;
      float y = box.origin.y + SPACING + (float) i * painter->line_height;

      if (is_series)
        draw_key (self, painter, i - 1, box.origin.x + SPACING, y);
      helm_painter_set_text (painter, lines[i], max_width);
      helm_painter_show (painter, box.origin.x + SPACING + (is_series ? KEY_WIDTH : 0), y,
                         helm_fade (painter->ink, is_series ? 1 : HELM_DIM_ALPHA));
    }
}

void
helm_plot_draw (HelmPlot *self, HelmPainter *painter)
{
  float width = (float) gtk_widget_get_width (painter->widget);
  float top = draw_heading (self, painter, width) + 2 * SPACING;
  float axis_y = (float) gtk_widget_get_height (painter->widget) - painter->line_height;
  float height = MAX (axis_y - MARKS_HEIGHT - 2 - top, 1);
  Scale scale;
  gboolean has_values = choose_scale (self, height > 6 * painter->line_height ? 4 : 2, &scale);

  self->area = GRAPHENE_RECT_INIT (0, top, width, height);
  draw_value_axis (self, painter, &scale);
  if (self->span.until_ms > 0)
    helm_painter_draw_time_axis (painter, self->area, self->span, axis_y);
  draw_marks (self, painter, axis_y - MARKS_HEIGHT + 1);
  if (has_values)
    draw_lines (self, painter, &scale);
  else
    {
      float text_width = helm_painter_set_text (painter, _ ("No data for this time"), 0);

      helm_painter_show (painter, self->area.origin.x + (self->area.size.width - text_width) / 2,
                         top + height / 2 - painter->line_height - 2,
                         helm_fade (painter->ink, HELM_DIM_ALPHA));
    }
  if (self->cursor_ms)
    draw_read_out (self, painter);
}
