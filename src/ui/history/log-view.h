/* The grid's log, newest first, with a search and a switch for trouble alone. */
#pragma once

#include "ui/model/grid-model.h"
#include "ui/widgets/util.h"

#define HELM_TYPE_LOG_VIEW (helm_log_view_get_type ())
G_DECLARE_FINAL_TYPE (HelmLogView, helm_log_view, HELM, LOG_VIEW, GtkBox)

void helm_log_view_set_grid (HelmLogView *self, HelmGridModel *grid);
/* The entries that are shown, as HelmItem. */
GListModel *helm_log_view_get_entries (HelmLogView *self);
