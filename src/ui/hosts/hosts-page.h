/* A card for each host. */
#pragma once

#include "ui/model/grid-model.h"
#include "ui/widgets/util.h"

#define HELM_TYPE_HOSTS_PAGE (helm_hosts_page_get_type ())
G_DECLARE_FINAL_TYPE (HelmHostsPage, helm_hosts_page, HELM, HOSTS_PAGE, AdwBin)

GtkWidget *helm_hosts_page_new (HelmGridModel *grid);
void helm_hosts_page_show_host (HelmHostsPage *self, const char *name);
/* Shows the network map, and probes the links between the comma-separated @hosts. */
void helm_hosts_page_probe_link (HelmHostsPage *self, const char *hosts);
