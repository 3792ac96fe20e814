/* The master's questions about users' files, "check-paths" and "read-file", answered from threads. */
#pragma once

#include "agents/agent.h"

/* Returns FALSE for any other message. */
gboolean helm_lookups_handle (HelmAgent *agent, const HelmMessage *message);
