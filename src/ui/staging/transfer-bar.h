/* How far the copying of a job's inputs or results has got, over all its hosts. Hidden while there is none.
 */
#pragma once

#include "ui/widgets/item-view.h"

#define HELM_TYPE_TRANSFER_BAR (helm_transfer_bar_get_type ())
G_DECLARE_FINAL_TYPE (HelmTransferBar, helm_transfer_bar, HELM, TRANSFER_BAR, HelmItemView)
