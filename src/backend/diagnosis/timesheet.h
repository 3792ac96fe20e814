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

/* @networked says that the job has several hosts. */
HelmTimesheet helm_timesheet_fill (const HelmHostEvidence *host, const HelmRankEvidence *seen,
                                   gboolean networked);

/* How long it was not waiting for other ranks. */
static inline double
helm_timesheet_get_busy_s (const HelmTimesheet *self)
{
  return self->computing_s + self->queued_s + self->blocked_s + self->idle_s;
}
