/* Lines over time, with a title, a legend of the newest values, and a read-out that follows the pointer or
 * the arrow keys. It shows what it is given; HelmSeriesSource feeds it from the master.
 *
 * Its accessible name is the title and the legend, and its description is the read-out. */
#pragma once

#include "ui/charts/plot.h"

#define HELM_TYPE_TIME_CHART (helm_time_chart_get_type ())
G_DECLARE_FINAL_TYPE (HelmTimeChart, helm_time_chart, HELM, TIME_CHART, GtkWidget)

/* The first series gets colour number @first_color: 0 is blue, 1 orange, 2 purple and 3 green. */
HelmTimeChart *helm_time_chart_new (const char *title, HelmUnit unit, guint first_color);
/* The same for a chart from a template. */
void helm_time_chart_set_up (HelmTimeChart *self, const char *title, HelmUnit unit, guint first_color);

/* Gives the number of the new series. @label may be empty for the only one. */
guint helm_time_chart_add_series (HelmTimeChart *self, const char *label);
/* Removes every series and mark. */
void helm_time_chart_clear (HelmTimeChart *self);

/* The times rise, and a NAN is a gap. Points and marks are copied. */
void helm_time_chart_set_points (HelmTimeChart *self, guint series, const gint64 *times_ms,
                                 const double *values, gsize n_points);
void helm_time_chart_set_range (HelmTimeChart *self, gint64 since_ms, gint64 until_ms);
void helm_time_chart_set_marks (HelmTimeChart *self, const HelmChartMark *marks, gsize n_marks);
