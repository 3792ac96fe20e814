/* What one host means for one job: its slots there, or why it gets none. */
#pragma once

#include "ui/widgets/item-view.h"

#define HELM_TYPE_VERDICT_ROW (helm_verdict_row_get_type ())
G_DECLARE_FINAL_TYPE (HelmVerdictRow, helm_verdict_row, HELM, VERDICT_ROW, HelmItemView)

/* Fills @list with such rows, and returns its new, empty model. */
HelmItemList *helm_verdict_list_attach (GtkListView *list);
/* Shows the "verdicts" of a reply, the chosen hosts first. */
void helm_verdict_list_update (HelmItemList *verdicts, GVariant *reply);
