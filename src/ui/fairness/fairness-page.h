/* Fair share, quotas, projects and users' entries: where they stand, and their settings. */
#pragma once

#include "ui/model/grid-model.h"

#include <adwaita.h>

#define HELM_TYPE_FAIRNESS_PAGE (helm_fairness_page_get_type ())
G_DECLARE_FINAL_TYPE (HelmFairnessPage, helm_fairness_page, HELM, FAIRNESS_PAGE, AdwBin)

GtkWidget *helm_fairness_page_new (HelmGridModel *grid);
