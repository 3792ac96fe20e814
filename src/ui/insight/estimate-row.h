/* The submit dialog's row with the expected run time, and a button for the best count of ranks. */
#pragma once

#include <adwaita.h>

#define HELM_TYPE_ESTIMATE_ROW (helm_estimate_row_get_type ())
G_DECLARE_FINAL_TYPE (HelmEstimateRow, helm_estimate_row, HELM, ESTIMATE_ROW, AdwActionRow)

/* @preview is the reply to job-preview, or NULL. The button sets @ranks. Without past runs the row hides. */
void helm_estimate_row_show (HelmEstimateRow *self, GVariant *preview, GtkSpinButton *ranks);
