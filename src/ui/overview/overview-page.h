/* The grid at a glance: what needs attention, how busy it has been, and how busy each host is. */
#pragma once

#include "ui/model/grid-model.h"
#include "ui/widgets/util.h"

#define HELM_TYPE_OVERVIEW_PAGE (helm_overview_page_get_type ())
G_DECLARE_FINAL_TYPE (HelmOverviewPage, helm_overview_page, HELM, OVERVIEW_PAGE, AdwBin)

GtkWidget *helm_overview_page_new (HelmGridModel *grid);
