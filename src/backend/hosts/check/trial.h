/* A real MPI run across two hosts. It is an ordinary job, which the master submits to itself as any client
 * would, and brings its own program, so the hosts need neither a shared disk nor a compiler. */
#pragma once

#include "common/host.h"

typedef struct HelmTrial HelmTrial;

/* Called once, from the main loop. It may free the trial. */
typedef void (*HelmTrialFunc) (const HelmCheck *finding, gpointer user_data);

/* @folder is the grid's. */
HelmTrial *helm_trial_new (const char *folder, const char *host, const char *partner, HelmTrialFunc on_done,
                           gpointer user_data);
/* At any stage, without a callback. */
void helm_trial_free (HelmTrial *self);
