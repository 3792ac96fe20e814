/* Times the other programs on the host, for as long as a job is short of processors. */
#pragma once

#include "common/diagnosis.h"

typedef struct HelmRivals HelmRivals;

HelmRivals *helm_rivals_new (const char *proc_root);
void helm_rivals_free (HelmRivals *self);

/* Adds to @evidence what they have used in the @elapsed_s since the last look; the first only begins to
 * count. @own holds the job's pids. */
void helm_rivals_look (HelmRivals *self, GHashTable *own, double elapsed_s, HelmHostEvidence *evidence);
/* The next look is a first one again. */
void helm_rivals_pause (HelmRivals *self);
