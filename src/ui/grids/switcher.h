/* The sidebar's title: it names the grid, and opens the list of the others. */
#pragma once

#include "ui/model/grid-model.h"

#include <adwaita.h>

#define HELM_TYPE_GRID_SWITCHER (helm_grid_switcher_get_type ())
G_DECLARE_FINAL_TYPE (HelmGridSwitcher, helm_grid_switcher, HELM, GRID_SWITCHER, AdwBin)

GtkWidget *helm_grid_switcher_new (HelmGridModel *grid);
