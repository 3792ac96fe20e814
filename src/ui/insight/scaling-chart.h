/* One measure of a scaling model against the count of ranks: the curve, its interval and the measured runs.
 */
#pragma once

#include <gtk/gtk.h>

typedef enum
{
  HELM_SCALING_TIME,
  HELM_SCALING_SPEEDUP,
  HELM_SCALING_EFFICIENCY,
  HELM_N_SCALING_MEASURES,
} HelmScalingMeasure;

#define HELM_TYPE_SCALING_CHART (helm_scaling_chart_get_type ())
G_DECLARE_FINAL_TYPE (HelmScalingChart, helm_scaling_chart, HELM, SCALING_CHART, GtkWidget)

HelmScalingChart *helm_scaling_chart_new (HelmScalingMeasure measure);
/* @reply is that to scaling-show. The chart hides if it has nothing to draw. */
void helm_scaling_chart_show (HelmScalingChart *self, GVariant *reply);
