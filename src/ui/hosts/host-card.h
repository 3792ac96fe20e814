/* A host with its state, its slots and live graphs. */
#pragma once

#include "ui/widgets/item-view.h"

#define HELM_TYPE_HOST_CARD (helm_host_card_get_type ())
G_DECLARE_FINAL_TYPE (HelmHostCard, helm_host_card, HELM, HOST_CARD, HelmItemView)
