/* The three causes that stop a running job: a person, its queue, and a suspend threshold. */
#pragma once

#include "backend/grid.h"
#include "backend/jobs/job.h"

/* Returns FALSE if it already was so. */
gboolean helm_suspension_set (HelmGrid *grid, HelmAttempt *attempt, gboolean suspended);
/* Call when a queue has changed. */
void helm_suspension_follow_queues (HelmGrid *grid);
void helm_suspension_tick (HelmGrid *grid);
