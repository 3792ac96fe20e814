/* The jobs and queue instances that a request means. */
#pragma once

#include "backend/grid.h"
#include "backend/jobs/job.h"

/* An id, ID.TASKS, a name or a pattern. */
typedef struct
{
  GPtrArray *jobs; /* by id, with finished ones that linger */
  gint64 first;    /* 0 for whole jobs */
  gint64 last;
  gint64 step;
} HelmTarget;

void helm_target_resolve (HelmTarget *self, HelmGrid *grid, const char *text);
void helm_target_clear (HelmTarget *self);
/* Adds the tasks of @job that it means. */
void helm_target_find_tasks (const HelmTarget *self, const HelmJob *job, HelmRanges *indexes);

/* Sorts by id and drops repeats. */
void helm_sort_jobs (GPtrArray *jobs);
/* Whether @owner is among @users, which may be NULL for all, and may hold patterns and "$user". */
gboolean helm_owner_matches (const char *owner, GStrv users, const HelmSession *session);

/* The request's "filter", checked; NULL without one, or with @error. */
HelmJobSpec *helm_request_dup_filter (HelmGrid *grid, const HelmRequest *request, GError **error);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (HelmTarget, helm_target_clear)
