/* Each queue with its hosts, as one long list. */
#pragma once

#include "ui/model/grid-model.h"
#include "ui/widgets/util.h"

#define HELM_TYPE_QUEUES_PAGE (helm_queues_page_get_type ())
G_DECLARE_FINAL_TYPE (HelmQueuesPage, helm_queues_page, HELM, QUEUES_PAGE, AdwBin)

GtkWidget *helm_queues_page_new (HelmGridModel *grid);
