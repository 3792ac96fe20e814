/* Jobs that wait for other jobs. Names are resolved once, at submission, as in Grid Engine. */
#pragma once

#include "backend/grid.h"
#include "backend/jobs/job.h"

/* Replaces the job's dependencies with those that @spec names. Changes nothing if it fails. */
gboolean helm_dependencies_resolve (HelmGrid *grid, HelmJob *job, const HelmJobSpec *spec, GError **error);
/* Tells the job's predecessors about it, for a job from the store. */
void helm_dependencies_link (HelmGrid *grid, HelmJob *job);

/* Passes a change of @job on to its successors. */
void helm_dependencies_propagate (HelmGrid *grid, HelmJob *job);

/* Adds the tasks that wait for another job. */
void helm_dependencies_find_blocked (HelmGrid *grid, const HelmJob *job, HelmRanges *blocked);
char *helm_dependencies_explain (HelmGrid *grid, const HelmJob *job);

/* A floating ax of the unsettled jobs in @edges, which may be NULL, whose kind is in the bit set @kinds. */
GVariant *helm_dependencies_pack (HelmGrid *grid, const GArray *edges, guint kinds);
