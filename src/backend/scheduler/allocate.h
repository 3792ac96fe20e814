/* Holds a request against one queue instance (fit.c), and chooses among them all (allocate.c). */
#pragma once

#include "backend/scheduler/request.h"

typedef enum
{
  SCHED_VIEW_NOW,
  SCHED_VIEW_LATER,   /* as the pools stand, but the load of a host that runs jobs is taken to pass */
  SCHED_VIEW_DRAINED, /* the same with nothing booked */
  SCHED_VIEW_IDEAL,   /* nothing booked, no load, and every host up and enabled */
} SchedView;

typedef enum
{
  SCHED_METERS_LIVE,
  SCHED_METERS_EMPTY, /* as if nothing counted on any quota */
  SCHED_METERS_IGNORED,
} SchedMeterView;

typedef struct
{
  SchedGrid *grid;
  SchedRequest *request;
  SchedView view;
  gboolean yields; /* keeps off what is reserved, unless it ends within window_s */
  double window_s;
  gboolean least;         /* takes the low end of a slot range */
  gboolean only_reserved; /* looks only at the instances that have something reserved */
  SchedMeterView meters;
  gboolean any_network; /* as if all hosts were close and no link had failed */
} SchedSearch;

/* In the order of checking: the further an instance gets, the nearer it is to taking the job. */
typedef enum
{
  SCHED_OBSTACLE_SCOPE,
  SCHED_OBSTACLE_ACCESS,
  SCHED_OBSTACLE_PE,
  SCHED_OBSTACLE_NO_GUESTS, /* these three on a host that joined by itself */
  SCHED_OBSTACLE_NO_CONSENT,
  SCHED_OBSTACLE_ALONE,
  SCHED_OBSTACLE_FORCED,
  SCHED_OBSTACLE_NO_MPI,
  SCHED_OBSTACLE_LIMIT,
  SCHED_OBSTACLE_LACKS,    /* the resource does not exist there, or has a fixed value that does not match */
  SCHED_OBSTACLE_TOO_LONG, /* for any time that its calendar leaves open */
  SCHED_OBSTACLE_TROUBLE,  /* from here on the instance suits the job */
  SCHED_OBSTACLE_HOST_DISABLED,
  SCHED_OBSTACLE_DISABLED,
  SCHED_OBSTACLE_SUSPENDED,
  SCHED_OBSTACLE_CLOSED,
  SCHED_OBSTACLE_CLOSING,   /* before the job's time limit */
  SCHED_OBSTACLE_RECLAIMED, /* by the host's owner */
  SCHED_OBSTACLE_ALARM,
  SCHED_OBSTACLE_LOAD,
  SCHED_OBSTACLE_NONE, /* the room, which may be 0, is set by the pools alone */
} SchedObstacle;

typedef struct
{
  SchedInstance *instance;
  SchedObstacle obstacle;
  const SchedResource *resource; /* that is in the way, or leaves less room than the slots would */
  int room;                      /* in slots */
  gboolean can_lead;
  gboolean can_follow;
  int n_missed; /* of the soft requests */
  int slots;    /* given out */
} SchedFit;

/* What the pools that hosts share allow. */
typedef struct
{
  int slots_min;
  int slots_max; /* below slots_min if the job cannot start */
  int hosts_max;
  SchedPool *pool;               /* one that is short */
  const SchedResource *resource; /* its resource, or NULL for the parallel environment's slots */
  double wanted;
} SchedQuota;

typedef struct
{
  SchedPe *pe;
  GArray *fits; /* of SchedFit; the first is the lead */
} SchedAllocation;

/* These need a prepared request. @pe is one of its scope's. */
SchedFit sched_fit (const SchedSearch *search, const SchedPe *pe, SchedInstance *instance);
SchedQuota sched_get_quota (const SchedSearch *search, SchedPe *pe);
int sched_count_missed_wishes (const SchedSearch *search, const SchedInstance *instance);
/* How often @amount goes into @left, where NAN sets no bound. */
int sched_count_portions (double left, double amount);
/* Of a pool that hosts share. */
double sched_get_shared_left (const SchedSearch *search, const SchedPool *pool);
/* The lesser of what the host and the queue have left; NAN if neither has the consumable. */
double sched_get_left (const SchedSearch *search, const SchedInstance *instance, int pool);

static inline gboolean
sched_is_one_host (const SchedPe *pe)
{
  return !pe || pe->rule == SCHED_RULE_ONE_HOST;
}

/* The least that a job takes on any of its hosts. */
static inline int
sched_get_host_slots (const SchedRequest *request, const SchedPe *pe)
{
  return sched_is_one_host (pe) ? request->slots_min : pe->host_slots;
}

gboolean sched_allocate_in (const SchedSearch *search, SchedPe *pe, SchedAllocation *allocation);
/* Tries each of the request's parallel environments. @allocation may be NULL. */
gboolean sched_allocate (const SchedSearch *search, SchedAllocation *allocation);
void sched_allocation_clear (SchedAllocation *self);
/* In booking.c */
HelmPlacement *sched_allocation_to_placement (const SchedAllocation *self, const SchedSearch *search,
                                              gint64 job_id);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (SchedAllocation, sched_allocation_clear)
