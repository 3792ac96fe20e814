/* The jobs in memory: finding them, and keeping the scheduler and the store in step with them.
 * Jobs and attempts are freed only when the grid settles, so pointers hold within a callback. */
#pragma once

#include "backend/grid.h"
#include "backend/jobs/job.h"

void helm_queue_load (HelmGrid *grid);
void helm_queue_unload (HelmGrid *grid);

void helm_queue_add (HelmGrid *grid, HelmJob *job);
void helm_queue_add_attempt (HelmGrid *grid, HelmAttempt *attempt);
/* Under its name. */
void helm_queue_list (HelmGrid *grid, HelmJob *job);
void helm_queue_unlist (HelmGrid *grid, HelmJob *job);
/* Unfinished jobs count against the caps. */
void helm_queue_count (HelmGrid *grid, const HelmJob *job, int change);
gint64 helm_queue_count_for_user (HelmGrid *grid, const char *user);

/* May be a finished job whose processes are not yet known to be gone. */
HelmJob *helm_queue_find (HelmGrid *grid, gint64 id);
/* Adds those of them whose name is, or matches, @pattern. */
void helm_queue_find_by_name (HelmGrid *grid, const char *pattern, GPtrArray *jobs);
/* The unfinished jobs, by id. */
GPtrArray *helm_queue_list_all (HelmGrid *grid);

/* Something changed that decides what may start, or what clients see. */
void helm_queue_review (HelmGrid *grid, HelmJob *job);
void helm_queue_review_arrays (HelmGrid *grid);
/* The same, and the store must follow. */
void helm_queue_touch (HelmGrid *grid, HelmJob *job);
void helm_queue_touch_attempt (HelmGrid *grid, HelmAttempt *attempt);

/* The two halves of settling. */
void helm_queue_refresh (HelmGrid *grid);
void helm_queue_save (HelmGrid *grid);

void helm_queue_wake_sleepers (HelmGrid *grid);
