/* Picks the network for a job's MPI traffic. */
#pragma once

#include "common/host.h"

/* A subnet, such as "10.0.0.0/24", in which each host has an address of its own; or NULL. The one that SSH
 * uses is preferred, because it is known to carry traffic. A docker0, with one address everywhere, never is.
 */
char *helm_choose_subnet (const HelmHostFacts *const *hosts, guint n_hosts);
