#include "config.h"

#include "ui/charts/painter.h"
#include "ui/charts/units.h"

#include <glib/gi18n-lib.h>
#include <math.h>

#define TEXT_SCALE 0.82 /* that of the "caption" style */
#define SHAPE_RADIUS 4.0
#define MINUTE_S ((gint64) 60)
#define HOUR_S (60 * MINUTE_S)
#define DAY_S (24 * HOUR_S)

HelmPainter
helm_painter_begin (GtkWidget *widget, GtkSnapshot *snapshot)
{
  HelmPainter self = { widget, snapshot, gtk_widget_create_pango_layout (widget, "0") };
  g_autoptr (PangoAttrList) attributes = pango_attr_list_new ();
  int height;

  pango_attr_list_insert (attributes, pango_attr_scale_new (TEXT_SCALE));
  pango_attr_list_insert (attributes, pango_attr_font_features_new ("tnum"));
  pango_layout_set_attributes (self.layout, attributes);
  pango_layout_set_single_paragraph_mode (self.layout, TRUE);
  pango_layout_set_ellipsize (self.layout, PANGO_ELLIPSIZE_END);
  pango_layout_get_pixel_size (self.layout, NULL, &height);
  self.line_height = (float) height;
  gtk_style_context_get_color (gtk_widget_get_style_context (widget), &self.ink);
  return self;
}

void
helm_painter_end (HelmPainter *self)
{
  g_clear_object (&self->layout);
}

GdkRGBA
helm_fade (GdkRGBA color, float alpha)
{
  color.alpha *= alpha;
  return color;
}

GdkRGBA
helm_painter_lookup (HelmPainter *self, const char *name)
{
  GdkRGBA color;

  return gtk_style_context_lookup_color (gtk_widget_get_style_context (self->widget), name, &color)
             ? color
             : self->ink;
}

GdkRGBA
helm_painter_series_color (HelmPainter *self, guint series)
{
  static const char *const light_and_dark[][2] = {
    { "blue_3", "blue_2" }, { "orange_4", "orange_2" }, { "purple_3", "purple_1" }, { "green_5", "green_3" },
    { "red_4", "red_1" },   { "brown_3", "brown_1" },   { "dark_2", "light_4" },
  };
  gboolean dark = adw_style_manager_get_dark (adw_style_manager_get_default ());

  return helm_painter_lookup (self, light_and_dark[series % G_N_ELEMENTS (light_and_dark)][dark]);
}

float
helm_painter_set_text (HelmPainter *self, const char *text, float max_width)
{
  int width;

  pango_layout_set_width (self->layout, max_width > 0 ? (int) max_width * PANGO_SCALE : -1);
  pango_layout_set_text (self->layout, text, -1);
  pango_layout_get_pixel_size (self->layout, &width, NULL);
  return (float) width;
}

void
helm_painter_show (HelmPainter *self, float x, float y, GdkRGBA color)
{
  gtk_snapshot_save (self->snapshot);
  gtk_snapshot_translate (self->snapshot, &GRAPHENE_POINT_INIT (roundf (x), roundf (y)));
  gtk_snapshot_append_layout (self->snapshot, self->layout, &color);
  gtk_snapshot_restore (self->snapshot);
}

void
helm_painter_fill (HelmPainter *self, graphene_rect_t box, float radius, GdkRGBA color)
{
  GskRoundedRect rounded;

  if (radius > 0)
    gtk_snapshot_push_rounded_clip (self->snapshot, gsk_rounded_rect_init_from_rect (&rounded, &box, radius));
  gtk_snapshot_append_color (self->snapshot, &color, &box);
  if (radius > 0)
    gtk_snapshot_pop (self->snapshot);
}

void
helm_painter_outline (HelmPainter *self, graphene_rect_t box, float radius, float width, GdkRGBA color)
{
  GskRoundedRect rounded;

  gtk_snapshot_append_border (self->snapshot, gsk_rounded_rect_init_from_rect (&rounded, &box, radius),
                              (float[]){ width, width, width, width },
                              (GdkRGBA[]){ color, color, color, color });
}

static gint64
choose_step_s (double least_s)
{
  static const gint64 steps_s[] = { 1,
                                    2,
                                    5,
                                    10,
                                    15,
                                    30,
                                    MINUTE_S,
                                    2 * MINUTE_S,
                                    5 * MINUTE_S,
                                    10 * MINUTE_S,
                                    15 * MINUTE_S,
                                    30 * MINUTE_S,
                                    HOUR_S,
                                    2 * HOUR_S,
                                    3 * HOUR_S,
                                    6 * HOUR_S,
                                    12 * HOUR_S };

  for (gsize i = 0; i < G_N_ELEMENTS (steps_s); i++)
    if ((double) steps_s[i] >= least_s)
      return steps_s[i];
  return (gint64) ceil (least_s / DAY_S) * DAY_S;
}

static gint64
get_utc_offset_s (gint64 time_s)
{
  g_autoptr (GDateTime) time = g_date_time_new_from_unix_local (time_s);

  return time ? g_date_time_get_utc_offset (time) / G_USEC_PER_SEC : 0;
}

void
helm_painter_draw_time_axis (HelmPainter *self, graphene_rect_t area, HelmSpan span, float text_y)
{
  double n_ticks = MAX (area.size.width / (5 * self->line_height), 1);
  gint64 step_s = choose_step_s ((double) (span.until_ms - span.since_ms) / 1000 / n_ticks);
  gint64 offset_s = get_utc_offset_s (span.since_ms / 1000);

  /* The steps are round on the local clock. */
  for (gint64 local_s = (span.since_ms / 1000 + offset_s) / step_s * step_s;
       (local_s - offset_s - step_s) * 1000 <= span.until_ms; local_s += step_s)
    {
      gint64 time_ms = (local_s - get_utc_offset_s (local_s - offset_s)) * 1000;
      float x = roundf (helm_span_get_x (span, area, time_ms));
      /* Translators: a day on a chart's axis, as in “Mar 5” */
      const char *format = local_s % DAY_S == 0 ? _ ("%b %-d") : step_s < MINUTE_S ? "%H:%M:%S" : "%H:%M";
      g_autofree char *text = NULL;
      float width;

      if (time_ms < span.since_ms || time_ms > span.until_ms)
        continue;
      helm_painter_fill (self, GRAPHENE_RECT_INIT (x, area.origin.y, 1, area.size.height), 0,
                         helm_fade (self->ink, HELM_GRID_ALPHA / 2));
      text = helm_format_time_as (time_ms, format);
      width = helm_painter_set_text (self, text, 0);
      if (x - width / 2 >= 0 && x + width / 2 <= (float) gtk_widget_get_width (self->widget))
        helm_painter_show (self, x - width / 2, text_y, helm_fade (self->ink, HELM_DIM_ALPHA));
    }
}

void
helm_draw_series_shape (cairo_t *cr, guint series, double x, double y)
{
  static const struct
  {
    guint n_corners;
    double turn;
  } shapes[] = { { 16, 0 }, { 4, G_PI / 4 }, { 3, 0 }, { 4, 0 }, { 3, G_PI } };
  guint n_corners = shapes[series % G_N_ELEMENTS (shapes)].n_corners;
  double radius = SHAPE_RADIUS * (1 + 1.0 / n_corners) - 0.5;

  for (guint i = 0; i < n_corners; i++)
    {
      double angle = shapes[series % G_N_ELEMENTS (shapes)].turn + 2 * G_PI * i / n_corners;

      cairo_line_to (cr, x + radius * sin (angle), y - radius * cos (angle));
    }
  cairo_close_path (cr);
  if (series / G_N_ELEMENTS (shapes) % 2)
    cairo_stroke (cr);
  else
    cairo_fill (cr);
}
