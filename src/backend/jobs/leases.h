/* Leases, which let a rerunnable job run again elsewhere without ever running in two places.
 *
 * A lease ends lease_s after a time on the host's own clock that the master has echoed. That time lies before
 * the master last heard from the host. So once the master has counted lease_s of silence, the shepherd has
 * paused the job, however long any message took. */
#pragma once

#include "backend/hosts/host.h"

/* Call on each sample. */
void helm_leases_renew (HelmHost *host);
void helm_leases_tick (HelmGrid *grid);

/* For a part that @host will never report on: its job starts nothing until that lease has surely run out. */
void helm_lease_wait_out (const HelmAttempt *attempt, const HelmHost *host);
