/* Says that a cluster does not answer, and dims what was last known of it. */
#pragma once

#include "ui/model/grid-model.h"

#include <adwaita.h>

#define HELM_TYPE_STALE_BANNER (helm_stale_banner_get_type ())
G_DECLARE_FINAL_TYPE (HelmStaleBanner, helm_stale_banner, HELM, STALE_BANNER, AdwBin)

/* Puts one into the box that holds @sibling, after that. */
void helm_stale_banner_insert (GtkWidget *sibling, HelmGridModel *grid, GtkWidget *content);
