/* The hosts of a parallel job report its end one by one. Were each given out at once, the next job would get
 * those that happen to answer first in place of the best, and a range of slots would get its least. So
 * scheduling waits a moment for the rest. */
#pragma once

#include "backend/grid.h"
#include "backend/jobs/job.h"

HelmVacating *helm_vacating_new (HelmGrid *grid);
void helm_vacating_free (HelmVacating *self);

/* Call when one of @attempt's parts is about to be the first that has gone. */
void helm_vacating_begin (HelmVacating *self, const HelmAttempt *attempt);
/* Whether a pass should wait. If so, the grid settles again once it need not. */
gboolean helm_vacating_is_under_way (HelmVacating *self);
