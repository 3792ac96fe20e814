/* What the scheduler knows of the network: which hosts are close, and which cannot reach each other. */
#pragma once

#include "backend/scheduler/scheduler.h"

typedef struct HelmTopology HelmTopology;

HelmTopology *helm_topology_new (void);
void helm_topology_free (HelmTopology *self);
/* Groups count from 1; the hosts that are not added make one more. A host that is @cut_off reaches no other.
 */
void helm_topology_add_host (HelmTopology *self, const char *host, guint group, gboolean cut_off);
/* Both hosts must have been added. */
void helm_topology_add_failure (HelmTopology *self, const char *a, const char *b);

/* Takes @topology. */
void helm_scheduler_set_topology (HelmScheduler *self, HelmTopology *topology);
