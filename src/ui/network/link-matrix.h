/* The heat map of links: a row and a column for each host, with close hosts side by side.
 * Emits "chosen" when another pair is. */
#pragma once

#include "common/network.h"
#include "common/table.h"

#include <gtk/gtk.h>

#define HELM_TYPE_LINK_MATRIX (helm_link_matrix_get_type ())
G_DECLARE_FINAL_TYPE (HelmLinkMatrix, helm_link_matrix, HELM, LINK_MATRIX, GtkWidget)

/* @map is the reply to "network-show". The chosen pair stays if it can; else the worst is chosen. */
void helm_link_matrix_set_map (HelmLinkMatrix *self, GVariant *map);
void helm_link_matrix_show_latency (HelmLinkMatrix *self, gboolean latency);

/* NULL if there are no pairs. It lasts until the next map. */
const HelmPair *helm_link_matrix_get_pair (HelmLinkMatrix *self);
/* Returns whether the map has it. */
gboolean helm_link_matrix_choose (HelmLinkMatrix *self, const char *a, const char *b);
