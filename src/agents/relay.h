/* Carries the requests of commands that run inside jobs to the master, and its answers back. */
#pragma once

#include "agents/agent.h"

HelmRelay *helm_relay_new (HelmAgent *agent, GError **error);

/* Returns FALSE for a message that is not for a client. */
gboolean helm_relay_handle (HelmRelay *self, const HelmMessage *message);
/* For when the master has gone. */
void helm_relay_close_all (HelmRelay *self);
