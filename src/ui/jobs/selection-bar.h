/* The buttons that act on the selected jobs. It shows those that apply to any of them, and hides without any.
 */
#pragma once

#include "ui/jobs/job-list.h"

#define HELM_TYPE_SELECTION_BAR (helm_selection_bar_get_type ())
G_DECLARE_FINAL_TYPE (HelmSelectionBar, helm_selection_bar, HELM, SELECTION_BAR, AdwBin)

/* @selection is over @list. */
void helm_selection_bar_attach (HelmSelectionBar *self, HelmGridModel *grid, HelmJobList *list,
                                GtkSelectionModel *selection);
void helm_selection_bar_delete (HelmSelectionBar *self);
