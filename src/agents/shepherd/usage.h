/* What a job's processes have used, the living and the reaped together. */
#pragma once

#include "common/attempt.h"

#include <sys/resource.h>

/* Adds a reaped process to the usage fields of @total. */
void helm_usage_add (HelmReport *total, const struct rusage *usage);

/* Sets the usage fields of @report from @reaped and the living tree; none but memory_bytes goes down.
 * Counting shared pages once is slow, so memory is left as it was while the plain sum of the resident sizes
 * is at most @ignorable_bytes. */
void helm_usage_measure (HelmReport *report, const HelmReport *reaped, double ignorable_bytes);
/* The same for a tree that has ended. */
void helm_usage_settle (HelmReport *report, const HelmReport *reaped);
