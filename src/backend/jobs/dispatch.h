/* The master's side of the conversation with agents about attempts. A restart and a reconnection take the
 * same path: the two compare what they hold. */
#pragma once

#include "backend/hosts/host.h"
#include "backend/jobs/job.h"

/* Takes a placement from the scheduler and starts it. */
void helm_dispatch_place (HelmGrid *grid, HelmPlacement *placement);
/* Sends the parts whose turn has come: the lead's is when the others have started. */
void helm_dispatch_advance (HelmGrid *grid, HelmAttempt *attempt);
/* These two tell the connected hosts what the attempt's flags say. The others learn it when they return. */
void helm_dispatch_kill (HelmGrid *grid, HelmAttempt *attempt);
void helm_dispatch_suspension (HelmGrid *grid, HelmAttempt *attempt);

/* Returns FALSE for a message that is not about an attempt. */
gboolean helm_dispatch_handle (HelmHost *host, const HelmMessage *message);

/* @keys are the attempts that the newly connected agent holds. */
void helm_dispatch_reconcile (HelmHost *host, const char *const *keys);
void helm_dispatch_host_up (HelmHost *host);
void helm_dispatch_host_lost (HelmHost *host);
/* The agent is gone for good, and with it whatever ran there. */
void helm_dispatch_host_emptied (HelmHost *host);
