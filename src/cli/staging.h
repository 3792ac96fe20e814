/* Staging for the commands that submit jobs. Progress goes to standard error if that is a terminal. */
#pragma once

#include "common/job.h"
#include "common/staging/carrier.h"

/* Sends the inputs of @spec to the master if it is staged. Call it right before submitting. */
gboolean helm_cli_stage_inputs (HelmJobSpec *spec, GError **error);

/* Shows what is being copied for the staged job @id, until @fd is readable or @interrupt_fd is. */
void helm_cli_follow_transfers (gint64 id, int fd, int interrupt_fd);

/* A HelmProgressFunc, whose data is the text before the figures; and the end of its line. */
gboolean helm_cli_show_progress (HelmCarrier *carrier, gpointer label);
void helm_cli_clear_progress (void);
