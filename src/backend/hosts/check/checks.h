/* The host-check request: tests what breaks jobs on a host, and remembers the last results. */
#pragma once

#include "backend/grid.h"

HelmChecks *helm_checks_new (HelmGrid *grid);
/* Call before the grid's hosts are freed. */
void helm_checks_free (HelmChecks *self);

/* As a HelmOperationFunc does. Requests are served one after another, since they would compete for slots. */
GVariant *helm_checks_serve (HelmChecks *self, HelmRequest *request, GError **error);
