/* One host in full: its state and who set it, its history, jobs, failures and checks. */
#pragma once

#include "ui/widgets/item-view.h"

#define HELM_TYPE_HOST_PAGE (helm_host_page_get_type ())
G_DECLARE_FINAL_TYPE (HelmHostPage, helm_host_page, HELM, HOST_PAGE, HelmItemView)
