/* The master's requests that may hang on a file server, answered from threads and given up after a while. */
#pragma once

#include "agents/agent.h"

/* Returns FALSE for any other message. */
gboolean helm_lookups_handle (HelmAgent *agent, const HelmMessage *message);
