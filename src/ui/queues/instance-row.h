/* A queue on one host, with its switch. The first row of a queue carries its heading. */
#pragma once

#include "ui/widgets/item-view.h"

#define HELM_TYPE_INSTANCE_ROW (helm_instance_row_get_type ())
G_DECLARE_FINAL_TYPE (HelmInstanceRow, helm_instance_row, HELM, INSTANCE_ROW, HelmItemView)
