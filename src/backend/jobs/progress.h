/* What running jobs report of themselves: their graphs, and whether they have stalled. */
#pragma once

#include "backend/hosts/host.h"

/* Takes in a "usage" report. */
void helm_progress_note (HelmGrid *grid, HelmAttempt *attempt, guint part, const HelmReport *report);
void helm_progress_tick (HelmGrid *grid);

/* A floating table of HelmUsagePoint, or NULL if there are no points. */
GVariant *helm_attempt_pack_trace (const HelmAttempt *attempt);
/* The sentence about processes that cannot be ended on @host, or on any host for NULL; or NULL. */
const char *helm_attempt_get_stuck (const HelmAttempt *attempt, const char *host);
