/* What the drawn widgets share: small text, the theme's colours, the shapes of series and the time axis.
 * Text and boxes become render nodes of their own, so that those that stay put are not drawn again. */
#pragma once

#include <adwaita.h>

#define HELM_DIM_ALPHA 0.65f
#define HELM_GRID_ALPHA 0.1f

typedef struct
{
  GtkWidget *widget;
  GtkSnapshot *snapshot;
  PangoLayout *layout;
  GdkRGBA ink; /* the colour of text */
  float line_height;
} HelmPainter;

typedef struct
{
  gint64 since_ms;
  gint64 until_ms;
} HelmSpan;

HelmPainter helm_painter_begin (GtkWidget *widget, GtkSnapshot *snapshot);
void helm_painter_end (HelmPainter *self);

GdkRGBA helm_fade (GdkRGBA color, float alpha);
/* A named colour of the theme, such as "accent_bg_color". */
GdkRGBA helm_painter_lookup (HelmPainter *self, const char *name);
GdkRGBA helm_painter_series_color (HelmPainter *self, guint series);

/* Lays out plain @text for helm_painter_show () and gives its width, at most @max_width unless that is 0. */
float helm_painter_set_text (HelmPainter *self, const char *text, float max_width);
void helm_painter_show (HelmPainter *self, float x, float y, GdkRGBA color);
void helm_painter_fill (HelmPainter *self, graphene_rect_t box, float radius, GdkRGBA color);
void helm_painter_outline (HelmPainter *self, graphene_rect_t box, float radius, float width, GdkRGBA color);

/* Grid lines across @area, and their times in the line of text at @text_y. */
void helm_painter_draw_time_axis (HelmPainter *self, graphene_rect_t area, HelmSpan span, float text_y);
/* The shape that tells a series apart without its colour, in the current source. */
void helm_draw_series_shape (cairo_t *cr, guint series, double x, double y);

static inline float
helm_span_get_x (HelmSpan span, graphene_rect_t area, gint64 time_ms)
{
  return area.origin.x +
         area.size.width * (float) (time_ms - span.since_ms) / (float) MAX (span.until_ms - span.since_ms, 1);
}

static inline gint64
helm_span_get_time (HelmSpan span, graphene_rect_t area, double x)
{
  return span.since_ms +
         (gint64) ((x - area.origin.x) / MAX (area.size.width, 1) * (double) (span.until_ms - span.since_ms));
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (HelmPainter, helm_painter_end)
