/* Feeds charts from the master's "series", and keeps them current while a widget is in sight.
 * Emits "fetched" after each reply, whose handlers may add series. */
#pragma once

#include "ui/charts/time-chart.h"
#include "ui/model/grid-model.h"

#define HELM_TYPE_SERIES_SOURCE (helm_series_source_get_type ())
G_DECLARE_FINAL_TYPE (HelmSeriesSource, helm_series_source, HELM, SERIES_SOURCE, GObject)

/* It follows @range_picker (see range-picker.h), and works only while that is in sight. */
HelmSeriesSource *helm_series_source_new (HelmGridModel *grid, GtkDropDown *range_picker);

/* Adds a series to @chart: the value @key of @host, or of the grid if that is NULL. */
void helm_series_source_feed (HelmSeriesSource *self, HelmTimeChart *chart, const char *host, const char *key,
                              const char *label);
/* Marks the jobs that ran on @host on every chart. */
void helm_series_source_mark_jobs (HelmSeriesSource *self, const char *host);
/* Empties the charts and lets go of them. */
void helm_series_source_clear (HelmSeriesSource *self);

/* The sorted names of the values that the last reply had for @host, a load sensor's among them. */
GStrv helm_series_source_dup_keys (HelmSeriesSource *self, const char *host);
