/* Puts results into their owner's folder, on the machine that the job was submitted from. */
#pragma once

#include "agents/agent.h"

/* Returns whether @message is "stage-deliver", which is answered when the courier has ended. */
gboolean helm_courier_handle (HelmAgent *agent, const HelmMessage *message);

/* The role "deliver SOCKET PARCEL". */
int helm_courier_main (char **arguments);
