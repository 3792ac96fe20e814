/* Carries fair share's past use across restarts. The ledger is saved now and then, and what ran since is read
 * from the accounts. So a job costs no write of its own, and a master that is killed loses nothing. */
#pragma once

#include "backend/grid.h"
#include "backend/jobs/job.h"

/* Call once the queue is loaded. */
void helm_past_use_load (HelmGrid *grid);
void helm_past_use_save (HelmGrid *grid);
void helm_past_use_tick (HelmGrid *grid);
/* Takes back what @attempt was charged after its end, while the master or the host was away. */
void helm_past_use_note_end (HelmGrid *grid, const HelmAttempt *attempt);
