/* Narrows the hosts of a parallel job to those that are close and can reach each other. */
#pragma once

#include "backend/scheduler/allocate.h"

/* Gets sets of SchedFit, which it may reorder. Returns the most slots that any so far gives the job, or 0. */
typedef int (*SchedOfferFunc) (GArray *fits, gpointer user_data);

/* Offers parts of @fits, the most fitting first, until one gives @enough slots. Hosts of several groups come
 * only if no one group will do, and no part has a failed link in it. */
void sched_offer_close_hosts (const SchedSearch *search, const SchedPe *pe, GArray *fits, int enough,
                              SchedOfferFunc offer, gpointer user_data);

/* If it is only the network that keeps the job from fitting: a clause that says so, and one for the remedy.
 */
char *sched_describe_network_obstacle (const SchedSearch *search, SchedPe *pe, const char **remedy);
