/* How much of the grid a job's children could have now. */
#pragma once

#include "backend/scheduler/scheduler.h"

/* How many one-slot tasks like @candidate would start at once. *@speed is the mean of their hosts' speeds, or
 * 0 if none is known. */
gint64 helm_scheduler_count_idle (HelmScheduler *self, const HelmCandidate *candidate, gint64 now_ms,
                                  double *speed);
