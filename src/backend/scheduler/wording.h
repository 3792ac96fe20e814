/* What keeps a job off a host, and the words for it. */
#pragma once

#include "backend/scheduler/allocate.h"

/* Continues SchedObstacle. */
enum
{
  SCHED_CAUSE_TEXT = SCHED_OBSTACLE_NONE + 1, /* these two refine SCHED_OBSTACLE_SCOPE */
  SCHED_CAUSE_BARRED,
  SCHED_CAUSE_OTHER_MPI,
  SCHED_CAUSE_RESERVED,
  SCHED_CAUSE_SHORT, /* of a consumable */
  SCHED_CAUSE_BUSY,
};

/* One cause, on one or more hosts. */
typedef struct
{
  int kind;
  const SchedResource *resource;
  const char *clause;            /* the caller's, for trouble and bars */
  const SchedInstance *instance; /* on the first of the hosts */
  const char *second_host;
  int n_hosts;
  int slots; /* that the job loses by it */
} SchedCause;

/* "node3 (8 slots) is disabled", or without @with_slots "node3 is disabled". */
char *sched_cause_describe (const SchedCause *self, const SchedSearch *search, gint64 reserved_for,
                            gboolean with_slots);
/* What would let the job run where the cause keeps it off for good. */
const char *sched_cause_get_remedy (const SchedCause *self);
/* "4G of memory", "2 GPUs", "3 of licence". */
char *sched_describe_amount (const SchedResource *resource, double amount);
/* Takes both, of which @list may be NULL. */
char *sched_join_clauses (char *list, char *clause, gboolean last);
