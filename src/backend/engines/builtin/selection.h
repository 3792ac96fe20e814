/* The jobs and queue instances that a request means. */
#pragma once

#include "backend/engines/selection.h"
#include "backend/grid.h"
#include "backend/jobs/job.h"

/* Its jobs are by id, with finished ones that linger. */
void helm_target_resolve (HelmTarget *self, HelmGrid *grid, const char *text);
/* Adds the tasks of @job that it means. */
void helm_target_find_tasks (const HelmTarget *self, const HelmJob *job, HelmRanges *indexes);

/* Sorts by id and drops repeats. */
void helm_sort_jobs (GPtrArray *jobs);

/* The request's "filter", checked; NULL without one, or with @error. */
HelmJobSpec *helm_request_dup_filter (HelmGrid *grid, const HelmRequest *request, GError **error);
