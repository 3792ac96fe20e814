/* The switch that has Gridhelm's agent measure a node of an attached cluster. Hidden on other grids. */
#pragma once

#include "ui/model/grid-model.h"

#include <adwaita.h>

#define HELM_TYPE_MONITOR_ROW (helm_monitor_row_get_type ())
G_DECLARE_FINAL_TYPE (HelmMonitorRow, helm_monitor_row, HELM, MONITOR_ROW, AdwBin)

/* Puts one into the box that holds @sibling, after that, in place of any that is there. */
void helm_monitor_row_insert (GtkWidget *sibling, HelmGridModel *grid, const char *host);
