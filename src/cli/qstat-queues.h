/* qstat's views of queues. */
#pragma once

#include "cli/job-rows.h"
#include "cli/queues.h"

typedef struct
{
  const char *resources; /* -F */
  const char *explain;
  const char *skip_empty; /* -ne */
} HelmQueueStyle;

/* -f: each instance with the jobs that were placed in it. */
void helm_print_queues (const HelmQueues *queues, const HelmQueueStyle *style, HelmJobStyle *job_style);
/* -g c: a line for each queue. */
void helm_print_queue_summary (const HelmQueues *queues, gboolean extended, gboolean xml);
