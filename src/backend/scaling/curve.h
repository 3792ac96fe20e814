/* A model's predictions for the hosts that a job would get. */
#pragma once

#include "backend/scaling/model.h"

/* The gint64 counts that are worth showing: from the fewest measured to twice the most, as far as there are
 * slots. The model must have runs. */
GArray *helm_curve_choose_counts (const HelmModel *model, const HelmSizing *sizing);

/* A HelmPrediction for each of @counts, on an idle grid. The model must have a curve. */
GArray *helm_curve_predict (const HelmModel *model, const HelmSizing *sizing, const GArray *counts);

/* The count from @least to @most that ends soonest on the hosts that are free; @most if the model cannot
 * tell.
 */
gint64 helm_curve_choose_size (const HelmModel *model, const HelmSizing *sizing, gint64 least, gint64 most);

/* "node1=2,node2=1" */
char *helm_layout_describe (const GArray *layout);
