/* The values of a host that can be charted. */
#pragma once

#include "ui/charts/units.h"

typedef struct
{
  const char *key;   /* in "series"; NULL ends the table */
  const char *title; /* untranslated */
  HelmUnit unit;
  const char *chart; /* the title of the chart that starts with this value, and takes those that follow */
} HelmHostMetric;

const HelmHostMetric *helm_host_metrics (void);
/* Whether @key is none of those, and so a load sensor's. */
gboolean helm_is_sensor_value (const char *key);
