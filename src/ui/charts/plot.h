/* The contents of a HelmTimeChart, and how they are drawn. */
#pragma once

#include "ui/charts/painter.h"
#include "ui/charts/units.h"

typedef struct
{
  char *label;
  GArray *times_ms; /* gint64, rising */
  GArray *values;   /* double; NAN is a gap */
} HelmPlotSeries;

typedef struct
{
  gint64 since_ms;
  gint64 until_ms;
  const char *label;
} HelmChartMark;

typedef struct
{
  char *title;
  HelmUnit unit;
  guint first_color;
  HelmSpan span;
  GArray *series;       /* HelmPlotSeries */
  GArray *marks;        /* HelmChartMark */
  gint64 cursor_ms;     /* 0 without a read-out */
  graphene_rect_t area; /* of the lines, as last drawn */
} HelmPlot;

/* The value nearest to @time_ms; NAN if none is near. */
double helm_plot_get_value (const HelmPlot *self, guint index, gint64 time_ms);
/* The lines of the read-out at the cursor: the time, each series, then the marks there. */
GStrv helm_plot_read_out (const HelmPlot *self);
/* "Waiting 12", with the newest value. */
char *helm_plot_describe_series (const HelmPlot *self, guint series);
void helm_plot_draw (HelmPlot *self, HelmPainter *painter);
