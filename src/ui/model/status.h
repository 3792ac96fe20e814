/* How states are put to people: always a word and a shape, with colour on top. */
#pragma once

#include "common/host.h"
#include "common/job.h"

typedef struct
{
  const char *text; /* translated */
  const char *icon;
  const char *style; /* a CSS class */
} HelmStatus;

HelmStatus helm_job_status (const HelmJobRow *job);
HelmStatus helm_host_status (const HelmHostRow *host);
HelmStatus helm_queue_status (const HelmQueueRow *instance);

/* "2 of 8 slots in use" */
char *helm_describe_slots (gint64 used, gint64 total);
/* "8 CPUs · 16.0 GiB · Open MPI 4.1.4", or NULL if that is not known. */
char *helm_describe_machine (const HelmHostRow *host);
/* NULL if there were none lately, or without a host. */
char *helm_describe_failures (const HelmHostRow *host);
/* "node1, node2" */
char *helm_describe_job_hosts (const HelmJobRow *job);
/* How long it has run, or NULL if it never started. */
char *helm_describe_run_time (const HelmJobRow *job);
/* NULL unless it ran and has ended. */
char *helm_describe_exit_status (const HelmJobRow *job);
/* The local date and time, or NULL for 0. */
char *helm_describe_moment (gint64 time_ms);

/* Whether the row stands for tasks under an expanded array. Such rows count no tasks of their own. */
gboolean helm_job_is_task (const HelmJobRow *job);
/* Negative if it never started. */
double helm_job_get_run_time_s (const HelmJobRow *job);
/* The first task of such a row, or 0, which to the master means the latest. */
gint64 helm_job_get_task (const HelmJobRow *job);
