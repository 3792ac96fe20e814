/* Reads what a Grid Engine load sensor prints: "begin", lines of HOST:NAME:VALUE, and "end". */
#pragma once

#include <glib.h>

#define HELM_MAX_SENSOR_REPORT_BYTES 65536

typedef struct
{
  GStrv values; /* NAME=VALUE */
  GStrv global_values;
  char *problem; /* about the first line that was left out, or NULL */
} HelmSensorReport;

/* Takes the first whole report from @output, or returns FALSE if there is none yet. @hosts are this host's
 * names. */
gboolean helm_sensor_report_take (HelmSensorReport *self, GString *output, const char *const *hosts);
void helm_sensor_report_clear (HelmSensorReport *self);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (HelmSensorReport, helm_sensor_report_clear)
