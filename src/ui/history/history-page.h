/* What has happened: jobs on hosts over time, usage and the log, each of which can be exported. */
#pragma once

#include "ui/model/grid-model.h"
#include "ui/widgets/util.h"

#define HELM_TYPE_HISTORY_PAGE (helm_history_page_get_type ())
G_DECLARE_FINAL_TYPE (HelmHistoryPage, helm_history_page, HELM, HISTORY_PAGE, AdwBin)

GtkWidget *helm_history_page_new (HelmGridModel *grid);
