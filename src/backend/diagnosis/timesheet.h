/* Where a rank's time went, worked out from what its shepherd saw. */
#pragma once

#include "common/diagnosis.h"

/* Seconds on the clock, which add up to the time that the rank lived. */
typedef struct
{
  const HelmHostEvidence *host;
  const HelmRankEvidence *seen;
  double computing_s;
  double queued_s;   /* with work to do, but no processor */
  double spinning_s; /* in MPI, whether or not it had a processor */
  double blocked_s;
  double idle_s;
  double work_cpu_s; /* apart: the CPU time of all threads, less the spinning */
} HelmTimesheet;

/* How to tell when a rank spun that the kernel would not sample. */
typedef enum
{
  HELM_CLUE_PEEKS,
  HELM_CLUE_KERNEL_TIME, /* which is high while it polls sockets */
  HELM_CLUE_NONE,
} HelmClue;

/* Whether it was busy, and yet has neither samples nor enough peeks. */
gboolean helm_rank_is_opaque (const HelmHostEvidence *host, const HelmRankEvidence *seen);

HelmTimesheet helm_timesheet_fill (const HelmHostEvidence *host, const HelmRankEvidence *seen, HelmClue clue);

/* How long it was not waiting for other ranks. */
static inline double
helm_timesheet_get_busy_s (const HelmTimesheet *self)
{
  return self->computing_s + self->queued_s + self->blocked_s + self->idle_s;
}
