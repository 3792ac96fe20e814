/* The shepherd's regular look at a running job: it reports usage and enforces the limits on time and memory.
 */
#pragma once

#include "agents/shepherd/share.h"

/* Goes on until the share's tick_id is removed. */
void helm_watch_start (HelmShare *share);
/* Measures the tree and sends "usage". */
void helm_watch_report_usage (HelmShare *share);
