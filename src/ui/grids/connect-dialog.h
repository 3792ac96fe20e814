/* Asks where a grid is, and switches to it. */
#pragma once

#include "ui/grids/place.h"

#include <adwaita.h>

#define HELM_TYPE_CONNECT_DIALOG (helm_connect_dialog_get_type ())
G_DECLARE_FINAL_TYPE (HelmConnectDialog, helm_connect_dialog, HELM, CONNECT_DIALOG, AdwWindow)

/* The form starts out as @current, so that a grid that cannot be reached is easily put right. */
void helm_connect_dialog_show (GtkWindow *window, const HelmPlace *current);
