/* The last minute of one host's load. Emits "changed". */
#pragma once

#include "common/host.h"

#include <glib-object.h>

#define HELM_LOAD_SPAN_MS 60000

#define HELM_TYPE_LOAD_HISTORY (helm_load_history_get_type ())
G_DECLARE_FINAL_TYPE (HelmLoadHistory, helm_load_history, HELM, LOAD_HISTORY, GObject)

typedef enum
{
  HELM_METRIC_CPU,
  HELM_METRIC_IO,
  HELM_METRIC_MEMORY,
  HELM_N_METRICS,
} HelmMetric;

typedef struct
{
  gint64 time_ms;
  double percent[HELM_N_METRICS];
} HelmLoadPoint;

HelmLoadHistory *helm_load_history_new (void);
/* The newest sample. If the clock was set back, what now lies in the future is dropped. */
void helm_load_history_append (HelmLoadHistory *self, const HelmLoadRow *row);
/* Takes those of @rows, oldest first, that precede what is known. */
void helm_load_history_fill (HelmLoadHistory *self, const HelmLoadRow *rows, gsize n_rows);
/* Oldest first. */
const HelmLoadPoint *helm_load_history_get_points (HelmLoadHistory *self, guint *n_points);
