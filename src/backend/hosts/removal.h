/* Taking a host out of the grid, with its jobs, its agent and every mention of it. */
#pragma once

#include "backend/hosts/host.h"

/* Finishes @request once the agent has quit, or at once if it cannot be reached. */
void helm_host_remove (HelmHost *host, HelmRequest *request);
/* Frees @host. */
void helm_host_finish_removal (HelmHost *host);
