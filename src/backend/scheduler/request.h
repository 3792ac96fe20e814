/* What a job asks for, ready to be held against hosts. A user's jobs that ask for the same share one request.
 */
#pragma once

#include "backend/scheduler/grid.h"
#include "common/ranges.h"

typedef enum
{
  SCHED_DEMAND_CONSUME,
  SCHED_DEMAND_LIMIT, /* at most what the queue allows */
  SCHED_DEMAND_COMPARE,
  SCHED_DEMAND_TEXT,
  SCHED_DEMAND_SOFT,
} SchedDemandKind;

typedef struct
{
  SchedResource *resource;
  const char *text; /* as asked; NULL if it follows from a default or from other requests */
  double number;
  SchedDemandKind kind;
  gboolean optional; /* consumed only where it exists */
} SchedDemand;

/* The part of a request that changes only with the settings and the hosts' facts: its queues, text resources
 * and barred hosts. Requests that differ in their numbers share it, and so the work of matching it. */
typedef struct
{
  GBytes *key;
  guint n_users;
  guint epoch;     /* the grid's scope_epoch for the rest */
  guint8 *suits;   /* a bit for each instance */
  guint64 signals; /* of their hosts */
  GPtrArray *pes;  /* that the request's pattern matches; a single NULL if it has none */
} SchedScope;

typedef struct
{
  GBytes *key;
  guint n_users;
  guint n_demands;
  SchedDemand *demands;
  SchedScope *scope;
  SchedScope *lead_scope;   /* with -masterq in place of -q, or NULL */
  SchedScope *wished_scope; /* the soft -q, or NULL */
  const char *problem;      /* a -l item that the settings no longer allow */
  const char *pe;
  const char *user; /* these three are empty if there is none */
  const char *group;
  const char *project;
  int priority;
  SchedTenant *tenant; /* the last that was looked up, at the grid's scope_epoch in tenant_epoch */
  guint tenant_epoch;
  guint n_claims; /* on meters */
  double run_time_s;
  int slots_min;
  int slots_max;
  HelmRanges *slot_counts; /* those in between that will do; NULL for all */
  guint mpirun : 1;
  guint allows_joined : 1;
  guint each_host : 1;
  guint reserves_at_once : 1;
  guint has_wishes : 1;
  guint is_wide : 1; /* smaller jobs could keep it waiting for ever */
} SchedRequest;

typedef struct
{
  SchedGrid *grid;
  GHashTable *requests;
  GHashTable *scopes;
} SchedRequests;

void sched_requests_init (SchedRequests *self, SchedGrid *grid);
/* Every request must have been dropped. */
void sched_requests_clear (SchedRequests *self);
/* Call when the grid has new resources, before the old ones are freed. */
void sched_requests_recompile (SchedRequests *self);
SchedRequest *sched_requests_take (SchedRequests *self, const HelmCandidate *candidate);
void sched_requests_drop (SchedRequests *self, SchedRequest *request);

/* Brings the request's scopes up to date. */
void sched_request_prepare (SchedRequest *self, const SchedGrid *grid);
const SchedDemand *sched_request_find (const SchedRequest *self, const SchedResource *resource,
                                       SchedDemandKind kind);
/* The least count of slots that it takes in sets of @step, which is above slots_max if there is none. */
int sched_request_get_least (const SchedRequest *self, int step);
/* The largest such count up to @slots; less than the least if there is none. */
int sched_request_round_down (const SchedRequest *self, int slots, int step);
/* The clause that the caller barred @host with, or NULL. */
const char *sched_request_get_bar (const SchedRequest *self, const SchedHost *host);

/* The declared resource of a -l item, or NULL. Sets *@text to the value, which a bare name has too. */
SchedResource *sched_split_request (const SchedGrid *grid, const char *item, const char **text);
gboolean sched_text_matches (const SchedGrid *grid, const SchedInstance *instance,
                             const SchedResource *resource, const char *pattern);
/* Marks the instances that QUEUE, QUEUE@HOST or QUEUE@@GROUP means in @bits, if that is not NULL, and returns
 * whether it names anything that exists. */
gboolean sched_select_instances (const SchedGrid *grid, const char *target, guint8 *bits);

static inline gboolean
sched_scope_has (const SchedScope *self, const SchedInstance *instance)
{
  return self->suits[instance->index / 8] >> (instance->index % 8) & 1;
}
