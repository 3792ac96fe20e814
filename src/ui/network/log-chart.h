/* Times against message sizes, on two logarithmic axes. */
#pragma once

#include "common/network.h"

#include <gtk/gtk.h>

#define HELM_TYPE_LOG_CHART (helm_log_chart_get_type ())
G_DECLARE_FINAL_TYPE (HelmLogChart, helm_log_chart, HELM, LOG_CHART, GtkWidget)

void helm_log_chart_clear (HelmLogChart *self);
/* @points are HelmPoint of bytes and seconds. Measured ones are drawn as shapes, and others as a line. */
void helm_log_chart_add (HelmLogChart *self, const char *label, GArray *points, gboolean measured);
