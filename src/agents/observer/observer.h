/* Looks at a job's processes now and then, and keeps the sums from which the master tells why it is slow. It
 * only reads, and takes about 1% of one processor at most, or 2% where it must peek at ranks. */
#pragma once

#include "agents/shepherd/share.h"

/* Begins to keep the evidence in the share's report up to date, unless it does already. */
void helm_observer_start (HelmShare *share);
/* A HelmPursuitFunc, by the latest samples. */
HelmPursuit helm_observer_get_pursuit (const HelmMember *process, gpointer observer);
/* Counts the time since the last look and ends, if it was started. */
void helm_observer_stop (HelmShare *share);
