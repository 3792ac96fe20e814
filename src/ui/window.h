/* The window of one grid: a sidebar, its pages and a banner for a lost master. */
#pragma once

#include "ui/model/grid-model.h"
#include "ui/widgets/util.h"

#define HELM_TYPE_WINDOW (helm_window_get_type ())
G_DECLARE_FINAL_TYPE (HelmWindow, helm_window, HELM, WINDOW, AdwApplicationWindow)

GtkWindow *helm_window_new (GtkApplication *application, HelmGridModel *grid);
/* Takes @toast. */
void helm_window_add_toast (HelmWindow *self, AdwToast *toast);
