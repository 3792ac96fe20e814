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
/* "node1, node2" */
char *helm_describe_job_hosts (const HelmJobRow *job);
/* How long it has run, or NULL if it never started. */
char *helm_describe_run_time (const HelmJobRow *job);
/* NULL unless it ran and has ended. */
char *helm_describe_exit_status (const HelmJobRow *job);
