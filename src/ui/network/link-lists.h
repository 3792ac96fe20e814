/* The lists of the network view. Each empties @list and fills it from its table of "network-show". */
#pragma once

#include "ui/model/grid-model.h"

#include <adwaita.h>

void helm_list_link_problems (GtkListBox *list, const HelmTable *problems, HelmGridModel *grid);
void helm_list_close_groups (GtkListBox *list, const HelmTable *members, HelmGridModel *grid);
void helm_list_shared_links (GtkListBox *list, const HelmTable *sharing, HelmGridModel *grid);
