/* qsub -sync y: waiting for a job through restarts of the master, and deleting it on an interrupt. */
#pragma once

#include <glib.h>

/* Comes before the job is submitted, so that no interrupt can leave it behind. */
void helm_sync_catch_signals (void);
/* Reports how each task ended, and returns the exit status of the first that failed. */
int helm_sync_wait (gint64 id, gboolean staged);
