/* Tells the master about the host: a sample each second, and the facts whenever they change. */
#pragma once

#include "agents/agent.h"

HelmMonitor *helm_monitor_new (HelmAgent *agent, GError **error);

/* For the answer to "hello", after which helm_monitor_begin () sends the first sample. */
GVariant *helm_monitor_pack_facts (HelmMonitor *self);
void helm_monitor_begin (HelmMonitor *self);
/* Called once a second. */
void helm_monitor_tick (HelmMonitor *self, gboolean idle);

/* Takes the body of "configure". */
void helm_monitor_configure (HelmMonitor *self, GVariant *settings);
void helm_monitor_set_ssh_address (HelmMonitor *self, const char *address);
/* Follows the login environment, if that has changed. */
void helm_monitor_take_site (HelmMonitor *self);
/* @state is a HelmOwnerState. */
void helm_monitor_set_owner_state (HelmMonitor *self, int state);
