/* The job state machine: every move of a task is made here.
 *
 *   waiting ──► attempt ──► done, failed, deleted
 *    ▲  ▲  └─────────────► deleted
 *    │  └── requeued ◄─┤
 *    └───── error ◄────┘
 *
 * An attempt is *concluded* when its outcome is decided and in the accounts. It then lingers, and keeps its
 * slots, until each host has confirmed that its processes are gone. */
#pragma once

#include "backend/grid.h"
#include "backend/jobs/job.h"

/* By which a script asks to run again. */
#define HELM_EXIT_REQUEUE 99

/* Takes @job, whose request is in the store, into the queue. */
void helm_lifecycle_admit (HelmGrid *grid, HelmJob *job);

/* These act on those of @indexes that are in a fitting state, and return whether there were any. */
gboolean helm_lifecycle_delete_tasks (HelmGrid *grid, HelmJob *job, const HelmRanges *indexes,
                                      const char *reason);
gboolean helm_lifecycle_clear_errors (HelmGrid *grid, HelmJob *job, const HelmRanges *indexes);
void helm_lifecycle_set_holds (HelmGrid *grid, HelmJob *job, const HelmRanges *indexes, gint64 holds,
                               gboolean held);

/* Gives @placement to the job's first ready task. */
HelmAttempt *helm_lifecycle_begin_attempt (HelmGrid *grid, HelmJob *job, HelmPlacement *placement);

/* With @force there is no grace, and nothing waits for the hosts to confirm. */
void helm_lifecycle_delete_attempt (HelmGrid *grid, HelmAttempt *attempt, gboolean force, const char *reason);
void helm_lifecycle_requeue_attempt (HelmGrid *grid, HelmAttempt *attempt, const char *reason);

/* What the hosts report. */
void helm_lifecycle_part_started (HelmGrid *grid, HelmAttempt *attempt, guint part, const HelmReport *report);
void helm_lifecycle_part_ended (HelmGrid *grid, HelmAttempt *attempt, guint part, const HelmReport *report);
/* A part waits, stopped, for the kill, so that the limit and not the lead's failure is what is recorded. */
void helm_lifecycle_part_over_limit (HelmGrid *grid, HelmAttempt *attempt, const char *reason);
void helm_lifecycle_part_unreachable (HelmGrid *grid, HelmAttempt *attempt);
/* The part's lease has run out. */
void helm_lifecycle_part_expired (HelmGrid *grid, HelmAttempt *attempt, guint part, const char *reason);

/* For a job from a backup: drops its attempts and holds what is unfinished. Returns whether anything is. */
gboolean helm_lifecycle_hold_restored (HelmJob *job);

/* Finishes @request, a job-wait, once the job has finished or is stuck in error. */
void helm_lifecycle_wait (HelmGrid *grid, HelmJob *job, HelmRequest *request);
