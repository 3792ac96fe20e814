/* A bar for each rank, divided by how it spent its time. */
#pragma once

#include "common/table.h"

#include <gtk/gtk.h>

#define HELM_TYPE_RANK_BARS (helm_rank_bars_get_type ())
G_DECLARE_FINAL_TYPE (HelmRankBars, helm_rank_bars, HELM, RANK_BARS, GtkWidget)

/* Takes @times, a table of HelmRankTime, which may be NULL. */
void helm_rank_bars_take (HelmRankBars *self, HelmTable *times);
