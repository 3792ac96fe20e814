/* The history of a host's, or the grid's, numbers: each second for five minutes in memory, and in the store
 * the means of each minute for a day and of each half hour for 30 days. */
#pragma once

#include "backend/store/store.h"
#include "common/table.h"

typedef struct HelmSeries HelmSeries;

/* @host is "" for the grid. */
HelmSeries *helm_series_new (HelmStore *store, const char *host);
void helm_series_free (HelmSeries *self);

/* Begins a point; then its values are set. Past 40 names, new ones are ignored. */
void helm_series_begin_point (HelmSeries *self, gint64 time_ms);
void helm_series_set (HelmSeries *self, const char *name, double value);

/* Stores the means so far. */
void helm_series_save (HelmSeries *self);
/* Starts new means for the steps that @now_ms has left. Call it each minute, after saving. */
void helm_series_turn (HelmSeries *self, gint64 now_ms);
void helm_series_prune (HelmStore *store, gint64 now_ms);

/* Adds the points in memory as HelmLoadRows. */
void helm_series_add_load_rows (const HelmSeries *self, HelmTableBuilder *rows);
/* The reply to "series". */
GVariant *helm_series_pack (const HelmSeries *self, gint64 since_ms, gint64 until_ms, gint64 now_ms);
