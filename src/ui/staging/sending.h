/* Submits a job, after having its inputs sent to the master if it is staged. */
#pragma once

#include "ui/model/grid-model.h"

#include <gtk/gtk.h>

/* @on_reply gets the answer to "job-submit", unless @cancellable is cancelled. @bar, which may be NULL, is
 * shown for as long as inputs are being sent. */
void helm_send_job (HelmGridModel *grid, const HelmJobSpec *spec, gboolean strict, GtkProgressBar *bar,
                    GCancellable *cancellable, HelmReplyFunc on_reply, gpointer user_data);
