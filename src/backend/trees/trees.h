/* Task trees in the master. A child is an ordinary job with a record of who asked for it; this is what the
 * rest of the engine tells the trees, and asks them. All of it is cheap while no tree grows. */
#pragma once

#include "backend/grid.h"
#include "backend/jobs/job.h"

HelmTrees *helm_trees_new (HelmGrid *grid);
/* Call once the queue is loaded. */
void helm_trees_load (HelmTrees *self);
/* Call once the scheduler is freed. */
void helm_trees_free (HelmTrees *self);
void helm_trees_tick (HelmTrees *self);
void helm_trees_session_closed (HelmTrees *self, const HelmSession *session);

/* 0 for a job that is no child. */
gint64 helm_trees_get_depth (const HelmTrees *self, gint64 id);
/* Adds to *@barred, as in HelmCandidate, the hosts that a child keeps off after a miss. */
void helm_trees_add_bars (const HelmTrees *self, const HelmJob *job, GStrv *barred);
/* Adds a child's parent and input to @launch. Call after helm_job_fingerprint (). */
void helm_trees_fill_launch (HelmTrees *self, const HelmAttempt *attempt, HelmLaunch *launch);

/* Call when the attempt's account has its outcome, before anything follows from it. A child's state and
 * reason may change, so that it runs elsewhere, and never waits in error. */
void helm_trees_attempt_ends (HelmTrees *self, HelmAttempt *attempt);
/* These tasks of @job have ended for good, and so do their unfinished children. */
void helm_trees_tasks_ended (HelmTrees *self, const HelmJob *job, const HelmRanges *indexes);
void helm_trees_job_finished (HelmTrees *self, const HelmJobRow *row);

/* As helm_scheduler_run (), with the parents that want their slots back before any new job. */
GPtrArray *helm_trees_run_pass (HelmTrees *self, gint64 now_ms, gint64 *wake_ms);

/* What a parent waits for, or NULL. */
char *helm_trees_explain (const HelmTrees *self, const HelmAttempt *attempt);
/* Whether it waits for children, and so lends its slots. */
gboolean helm_trees_is_lending (const HelmTrees *self, const HelmAttempt *attempt);
/* Whether it did so within the last @span_s. */
gboolean helm_trees_has_waited (const HelmTrees *self, const HelmAttempt *attempt, double span_s);

/* The requests, as docs/task-trees.md lists them. Each is a HelmOperationFunc. */
GVariant *helm_op_task_spawn (HelmEngine *engine, HelmRequest *request, GError **error);
GVariant *helm_op_task_wait (HelmEngine *engine, HelmRequest *request, GError **error);
GVariant *helm_op_task_split (HelmEngine *engine, HelmRequest *request, GError **error);
GVariant *helm_op_task_tree (HelmEngine *engine, HelmRequest *request, GError **error);

/* Whether @request, a job-output, is about a stream of a child that is in no file. If so, sets *@reply or
 * @error. */
gboolean helm_trees_read_output (HelmTrees *self, const HelmRequest *request, GVariant **reply,
                                 GError **error);
