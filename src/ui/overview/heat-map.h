/* Every host as a tile that fills with its load: named tiles for a few hosts, small squares for many.
 * A click or Enter opens the host. Its "read-out" signal (const char *) describes the host under the pointer
 * or the keyboard's cursor, and has NULL for none. */
#pragma once

#include "ui/model/grid-model.h"

#include <gtk/gtk.h>

#define HELM_TYPE_HEAT_MAP (helm_heat_map_get_type ())
G_DECLARE_FINAL_TYPE (HelmHeatMap, helm_heat_map, HELM, HEAT_MAP, GtkWidget)

typedef enum
{
  HELM_HEAT_CPU,
  HELM_HEAT_IO,
  HELM_HEAT_MEMORY,
  HELM_HEAT_SLOTS,
} HelmHeat;

void helm_heat_map_set_grid (HelmHeatMap *self, HelmGridModel *grid);
void helm_heat_map_set_heat (HelmHeatMap *self, HelmHeat heat);
