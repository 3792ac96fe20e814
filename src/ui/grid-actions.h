/* What can be done to a grid from anywhere in its window, with the confirmations and toasts that go with it:
 *
 *   grid.delete-job (id)     grid.remove-host (name)     grid.use-host (queue, host, on)
 *   grid.run-example         grid.start-master */
#pragma once

#include "ui/model/grid-model.h"

#include <gtk/gtk.h>

/* Gives @window the action group "grid". Replies are dropped once @cancellable is cancelled. */
void helm_grid_actions_install (GtkWindow *window, HelmGridModel *grid, GCancellable *cancellable);
