/* The network map, as a view of the Hosts page. */
#pragma once

#include "ui/model/grid-model.h"

#include <adwaita.h>

#define HELM_TYPE_NETWORK_VIEW (helm_network_view_get_type ())
G_DECLARE_FINAL_TYPE (HelmNetworkView, helm_network_view, HELM, NETWORK_VIEW, AdwBin)

GtkWidget *helm_network_view_new (HelmGridModel *grid);
/* Starts a probe of the comma-separated @hosts, or of all if it is empty. */
void helm_network_view_probe (HelmNetworkView *self, const char *hosts);
