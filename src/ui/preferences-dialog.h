/* Which notifications the user wants, and whether the master starts at boot. */
#pragma once

#include "ui/model/grid-model.h"
#include "ui/widgets/util.h"

#define HELM_TYPE_PREFERENCES_DIALOG (helm_preferences_dialog_get_type ())
G_DECLARE_FINAL_TYPE (HelmPreferencesDialog, helm_preferences_dialog, HELM, PREFERENCES_DIALOG,
                      AdwPreferencesWindow)

void helm_preferences_dialog_present (GtkWindow *parent, HelmGridModel *grid);
