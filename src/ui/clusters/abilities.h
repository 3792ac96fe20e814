/* What a grid can do for this user, from the master's status, which is fetched anew when it changes.
 * Emits "changed". Until the master has answered, everything counts as possible.
 *
 * A @request is a kind such as "host-enable", or a kind and a variety such as "job-control/suspend". */
#pragma once

#include "ui/model/grid-model.h"

#include <gtk/gtk.h>

#define HELM_TYPE_ABILITIES (helm_abilities_get_type ())
G_DECLARE_FINAL_TYPE (HelmAbilities, helm_abilities, HELM, ABILITIES, GObject)

/* Borrowed from @grid. */
HelmAbilities *helm_abilities_get (HelmGridModel *grid);
/* The last reply to "status"; empty before the first. */
GVariant *helm_abilities_get_status (HelmAbilities *self);

/* Whether the grid's engine has the request at all. */
gboolean helm_grid_has (HelmGridModel *grid, const char *request);
/* A sentence that says why the engine or the user's rights rule the request out, or NULL. */
const char *helm_grid_get_refusal (HelmGridModel *grid, const char *request);

/* Greys @widget out with @reason as its tooltip, or undoes that for NULL. */
void helm_widget_set_refusal (gpointer widget, const char *reason);
/* Keeps @widget greyed out for as long as the request is refused. Calling it again changes the request. */
void helm_widget_require (gpointer widget, HelmGridModel *grid, const char *request);
/* Keeps @widget hidden on a grid that lacks the request. */
void helm_widget_show_if_grid_has (gpointer widget, HelmGridModel *grid, const char *request);
