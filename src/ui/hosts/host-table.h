/* Hosts as a compact table, for large grids. */
#pragma once

#include "ui/widgets/columns.h"

/* Activating a row shows the host's page. Returns the borrowed selection. */
GtkSelectionModel *helm_host_table_set_up (GtkColumnView *view, HelmGridModel *grid);
