/* Looks out for the host's owner, pauses the jobs while they have it back, and tells the master in the facts.
 */
#pragma once

#include "agents/agent.h"

HelmLookout *helm_lookout_new (HelmAgent *agent);
/* @settings is the master's "configure". */
void helm_lookout_configure (HelmLookout *self, GVariant *settings);
/* Once a second, with or without a master. */
void helm_lookout_tick (HelmLookout *self);
