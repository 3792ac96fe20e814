/* What can be done to a grid from anywhere in its window, with the confirmations and toasts that go with it:
 *
 *   grid.delete-job (id)     grid.remove-host (name)     grid.use-host (queue or "", host, on)
 *   grid.run-example         grid.start-master */
#pragma once

#include "ui/model/grid-model.h"

#include <gtk/gtk.h>

/* Gives @window the action group "grid". Replies are dropped once @cancellable is cancelled. */
void helm_grid_actions_install (GtkWindow *window, HelmGridModel *grid, GCancellable *cancellable);

/* Asks, with @verb on a destructive button, and then sends the request. @widget is in a main window. */
void helm_confirm_request (gpointer widget, const char *heading, const char *body, const char *verb,
                           const char *kind, GVariant *request_body);
