/* Hosts in the order that a load formula gives, each with how far it moved from another order. */
#pragma once

#include "ui/widgets/item-view.h"

/* Fills @list with such rows, and returns its new, empty model. */
HelmItemList *helm_ranking_attach (GtkListView *list);
/* Both are replies to "formula-preview". @before may be NULL. */
void helm_ranking_update (HelmItemList *ranking, GVariant *reply, GVariant *before);
