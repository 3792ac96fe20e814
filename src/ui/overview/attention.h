/* The list under "Needs Attention". A row lasts as long as its concern, so its buttons never change meaning.
 */
#pragma once

#include "ui/model/grid-model.h"
#include "ui/widgets/util.h"

#define HELM_TYPE_ATTENTION (helm_attention_get_type ())
G_DECLARE_FINAL_TYPE (HelmAttention, helm_attention, HELM, ATTENTION, AdwBin)

void helm_attention_set_grid (HelmAttention *self, HelmGridModel *grid);
