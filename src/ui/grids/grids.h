/* Which grids have windows: the options --connect and --grid, and the actions that open another. */
#pragma once

#include "ui/grids/place.h"

#include <gtk/gtk.h>

void helm_grids_install (GApplication *application);
/* Shows the grid that the options name, or else GRIDHELM_GRID. */
void helm_grids_activate (GtkApplication *application);

/* Shows the grid at @place, in a window that takes over from @window. */
void helm_grids_switch (GtkWindow *window, const HelmPlace *place);
