/* Which waiting tasks are free to start, and what keeps the others back before the scheduler has a say. */
#pragma once

#include "backend/grid.h"
#include "backend/jobs/job.h"

/* The time that the job waits for, or 0 if that has passed. */
gint64 helm_job_get_earliest_start_ms (const HelmJob *job);

/* Adds the tasks that nothing holds back, whatever the array's own cap. */
void helm_job_find_ready (HelmGrid *grid, const HelmJob *job, HelmRanges *ready);
gint64 helm_job_count_ready (HelmGrid *grid, const HelmJob *job);

/* One sentence for waiting tasks that have the HelmHold bits @holds. */
char *helm_job_explain_wait (HelmGrid *grid, const HelmJob *job, gint64 holds);
/* A sentence if the job can never start as things are, else NULL. */
char *helm_job_explain_never (HelmGrid *grid, const HelmJob *job);
