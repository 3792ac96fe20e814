/* One metric of a HelmLoadHistory from 0 to 100%, in the CSS colour of the widget. */
#pragma once

#include "ui/model/load-history.h"
#include "ui/widgets/util.h"

#define HELM_TYPE_LOAD_GRAPH (helm_load_graph_get_type ())
G_DECLARE_FINAL_TYPE (HelmLoadGraph, helm_load_graph, HELM, LOAD_GRAPH, GtkWidget)

/* @history may be NULL. The caller queues a draw when it changes. */
void helm_load_graph_set_source (HelmLoadGraph *self, HelmLoadHistory *history, HelmMetric metric);
