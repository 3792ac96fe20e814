/* Attaches a cluster as a new grid of this computer, and turns the window to it once it has answered. */
#pragma once

#include <adwaita.h>

#define HELM_TYPE_ATTACH_DIALOG (helm_attach_dialog_get_type ())
G_DECLARE_FINAL_TYPE (HelmAttachDialog, helm_attach_dialog, HELM, ATTACH_DIALOG, AdwWindow)

void helm_attach_dialog_show (GtkWindow *window);
