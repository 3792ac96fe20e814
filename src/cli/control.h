/* What the commands that change jobs share. Grid Engine reports on each job, even a missing one, on standard
 * output, and so do they. */
#pragma once

#include "cli/cli.h"
#include "common/job.h"

/* The caller's name and "name@host", as the master knows them. */
const char *helm_cli_user (void);
const char *helm_cli_user_at_host (void);

/* The targets among the operands of a command with "-t RANGE", which narrows the id before it. */
GStrv helm_read_job_targets (char *const *operands);
/* Dies if there are neither targets nor users, which the master would take for "all jobs". */
void helm_require_jobs (char *const *targets, const char *users);

/* Sends job-control, and returns its table of HelmChange. */
HelmTable *helm_control_jobs (const char *action, char *const *targets, const char *users, gint64 holds,
                              gboolean force);
/* "job 7", "job-array task 7.2" or "job-array tasks 2-4:1 of job 7". */
char *helm_describe_change (const HelmChange *change);
void helm_report_missing_job (const char *target);

/* Sends "hold" or "release" and reports. Returns whether all targets were found. */
gboolean helm_change_holds (const char *action, char *const *targets, const char *users, gint64 holds);
/* All of qhold or of qrls. */
int helm_run_hold_command (char **argv, const char *action);

/* The ids of the unfinished jobs that @target means, or of all that @users have if it is NULL. */
GArray *helm_find_jobs (const char *target, const char *users);
/* The reply to job-show, or NULL if there is no such job. */
GVariant *helm_show_job (gint64 id, gboolean payload);
/* With the payload, unless the job is another user's. */
GVariant *helm_show_job_as_allowed (gint64 id);
