/* Changes a job that has not started, as qalter does. */
#pragma once

#include "ui/model/grid-model.h"
#include "ui/widgets/util.h"

#define HELM_TYPE_EDIT_DIALOG (helm_edit_dialog_get_type ())
G_DECLARE_FINAL_TYPE (HelmEditDialog, helm_edit_dialog, HELM, EDIT_DIALOG, AdwWindow)

/* @shown is the reply to job-show. */
void helm_edit_dialog_present (GtkWindow *parent, HelmGridModel *grid, GVariant *shown);
