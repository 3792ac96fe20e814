/* Hosts that were removed while unreachable. The master keeps knocking, for 30 days, to end what they still
 * run and to take its agent away. */
#pragma once

#include "backend/grid.h"

HelmFarewells *helm_farewells_new (HelmGrid *grid);
void helm_farewells_free (HelmFarewells *self);
void helm_farewells_tick (HelmFarewells *self);

void helm_farewells_add (HelmFarewells *self, const HelmObject *host);
/* Hangs up, because a host that is being added may be one of these under any name. */
void helm_farewells_pause (HelmFarewells *self);
