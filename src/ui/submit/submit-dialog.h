/* Submit Job. Closing only hides it, so that what was typed is there the next time. */
#pragma once

#include "ui/model/grid-model.h"
#include "ui/widgets/util.h"

#define HELM_TYPE_SUBMIT_DIALOG (helm_submit_dialog_get_type ())
G_DECLARE_FINAL_TYPE (HelmSubmitDialog, helm_submit_dialog, HELM, SUBMIT_DIALOG, AdwWindow)

GtkWindow *helm_submit_dialog_new (HelmGridModel *grid);
void helm_submit_dialog_set_path (HelmSubmitDialog *self, const char *path);

/* Lets a file be dropped on @widget, which then activates @action with its path; not for a grid on another
 * machine. */
void helm_accept_dropped_files (gpointer widget, HelmGridModel *grid, const char *action);
/* Shows the job that @reply to "job-submit" names, in the main window @window. */
void helm_announce_submission (GtkWindow *window, GVariant *reply);
