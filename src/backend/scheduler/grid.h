/* The grid as the scheduler sees it: the catalog's settings in a form that is quick to use, what the hosts
 * report, and what is booked on them. */
#pragma once

#include "backend/scheduler/calendars.h"
#include "backend/scheduler/resources.h"
#include "backend/scheduler/scheduler.h"
#include "backend/scheduler/topology.h"
#include "common/lending.h"

#include <math.h>

/* What can make a job that did not fit worth another try. Hosts, and the pools that they share, are hashed
 * onto a few bits each. */
#define SCHED_HOST_SIGNAL(index) (G_GUINT64_CONSTANT (1) << ((index) % 41))
#define SCHED_SIGNAL_MAY_RESERVE \
  (G_GUINT64_CONSTANT (1) << 41) /* all have it but those that wait for a quota */
#define SCHED_N_METER_SIGNALS 6
#define SCHED_METER_SIGNAL(index) (G_GUINT64_CONSTANT (1) << (42 + (index) % SCHED_N_METER_SIGNALS))
#define SCHED_METER_SIGNALS (SCHED_METER_SIGNAL (0) * ((1 << SCHED_N_METER_SIGNALS) - 1))
#define SCHED_POOL_SIGNAL(index) (G_GUINT64_CONSTANT (1) << (48 + (index) % 10))
#define SCHED_PE_SIGNAL(index) (G_GUINT64_CONSTANT (1) << (58 + (index) % 4))
#define SCHED_SIGNAL_PASS (G_GUINT64_CONSTANT (1) << 62) /* any pass */
#define SCHED_SIGNAL_ANY (G_GUINT64_CONSTANT (1) << 63)  /* all have it */

typedef struct SchedQuotas SchedQuotas;
typedef struct SchedTenant SchedTenant;

/* How much there is of one consumable in one place. */
typedef struct
{
  double capacity; /* NAN if it is not set here */
  double reported; /* what a load sensor says is left, or NAN */
  double used;
  double reserved;
  double least_wanted; /* in a pool that hosts share: the least that a job has waited for */
} SchedPool;

typedef struct
{
  const SchedResource *resource;
  double number;
  char *text;
} SchedValue;

/* The whole grid, or one host. Lists are arrays of SchedValue, or NULL. */
typedef struct
{
  GArray *settings;
  GArray *readings; /* from load sensors */
  SchedPool *pools;
} SchedLevel;

typedef struct
{
  char *name;
  int seq_no;
  double limits[SCHED_N_BUILTINS]; /* INFINITY where there is none */
  GArray *settings;
  GArray *load_thresholds;
  GArray *suspend_thresholds;
  gboolean *offers_pe; /* by the environment's index */
  GPtrArray *instances;
  GHashTable *admitted; /* user → whether its access lists let them in; NULL if it has none */
} SchedQueue;

typedef enum
{
  SCHED_RULE_FILL_UP,
  SCHED_RULE_ROUND_ROBIN,
  SCHED_RULE_ONE_HOST,
  SCHED_RULE_FIXED,
} SchedRule;

/* Whether a job's hosts are of one close group. */
typedef enum
{
  SCHED_CLOSENESS_PREFER,
  SCHED_CLOSENESS_REQUIRE,
  SCHED_CLOSENESS_IGNORE,
} SchedCloseness;

typedef struct
{
  char *name;
  guint index;
  SchedRule rule;
  int host_slots; /* for the fixed rule, else 1 */
  gboolean match_mpi;
  SchedCloseness closeness;
  SchedPool pool;
} SchedPe;

typedef struct
{
  char *name;
  HelmHostFacts *facts;
  HelmSample *sample;
  char *trouble;
  char *sensor_problem;
  GQueue holds; /* of SchedHold, the newest first */

  guint index;
  gboolean enabled;
  gboolean local;
  gboolean has_sensor;
  const HelmWindow *window; /* of its own calendar, or NULL */
  const char *joined_by;    /* the user who can read what runs there, interned; NULL if it is trusted */
  gboolean dials_in;        /* so other hosts may be unable to reach it */
  gboolean takes_guests;
  gboolean watched; /* its agent is to look out for its owner */
  double set_slots; /* NAN unless the admin gave these */
  double set_speed;
  GStrv set_gpus;
  GArray *scaling;
  SchedLevel level;
  GPtrArray *instances;

  GStrv gpus;
  GQuark open_mpi;
  double values[SCHED_N_BUILTINS]; /* NAN where unknown */
  double charged_slots;            /* just given out, and fading */
  double sampled_slots;            /* in use when the sample came */
  double shown_slots;              /* whose load it may show */
  double idle_cpus[3];             /* of the last samples that showed none */
  double score;
  guint n_missing; /* of the formula's values */
  double fullness;

  guint64 gained_at;
  GList gain_link;
  guint64 mark; /* scratch for the allocator */
  int marked_room;
} SchedHost;

/* A queue on a host. */
typedef struct
{
  SchedQueue *queue;
  SchedHost *host;
  guint index;
  gboolean disabled;
  gboolean suspended;
  const HelmWindow *window; /* NULL without a calendar */
  const SchedValue *alarm;  /* the load threshold that is passed */
  GPtrArray *forced;        /* resources that a job must ask for here, or NULL */
  GSequenceIter *place;     /* among the open ones, or NULL */
  SchedPool pools[];
} SchedInstance;

typedef struct
{
  const HelmCatalog *catalog;
  HelmGroupsFunc get_groups; /* or NULL */
  char *rules;               /* the settings that requests depend on, to notice a change */
  char *layout;              /* likewise all others but the switches */
  SchedResources *resources;
  GHashTable *hosts_by_name; /* with removed ones that still have holds */
  GPtrArray *hosts;          /* those in the catalog */
  GPtrArray *queues;
  GPtrArray *pes;
  GPtrArray *instances;
  SchedLevel level;
  SchedQuotas *quotas;    /* or NULL */
  HelmTopology *topology; /* NULL unless the network has several groups or a failed link */

  GArray *formula; /* of SchedValue, whose numbers are the weights */
  double formula_constant;
  GArray *adjustments;
  double decay_ms;
  gboolean by_seq_no;
  gboolean has_thresholds;

  GHashTable *calendars; /* HelmCalendar by name */
  GHashTable *windows;
  GTimeZone *zone;
  gint64 wall_offset_ms;
  gint64 calendars_due_ms;
  gboolean calendars_changed;

  gboolean any_open_mpi;
  GQuark local_open_mpi;
  double top_speed;
  gboolean top_speed_measured;
  gboolean survey_due;  /* those four may be out of date */
  gboolean ranking_due; /* so may every score */

  gint64 now_ms;
  GHashTable *charged; /* hosts */
  GSequence *open;     /* instances with a free slot that can take jobs, the best first */
  GQueue gainers;      /* all hosts, by when something last came free there, the latest first */
  guint64 clock;       /* counts gains and marks */
  guint64 signals;     /* of the hosts that gained since the last pass */
  guint64 version;     /* rises with any change that a reason could show */
  guint scope_epoch;   /* rises when the instances that suit a request may be others */
  guint epoch;         /* rises when every waiting job is worth another look */
  guint64 hopes;       /* signals of the hosts that may suit more jobs than before, even if drained */
} SchedGrid;

/* grid.c */

void sched_grid_init (SchedGrid *self, const HelmCatalog *catalog);
void sched_grid_clear (SchedGrid *self);
/* If only hosts or queue instances were switched on or off, takes that in and returns TRUE. */
gboolean sched_grid_switch (SchedGrid *self);
/* Reads the catalog again and leaves all pools empty. If the resources or the parallel environments changed,
 * returns the old resources for the caller to free. */
SchedResources *sched_grid_configure (SchedGrid *self);
void sched_grid_set_formula (SchedGrid *self, const char *formula);
SchedHost *sched_grid_ensure_host (SchedGrid *self, const char *name);
SchedPe *sched_grid_find_pe (const SchedGrid *self, const char *name);
SchedInstance *sched_host_find_instance (const SchedHost *self, const char *queue);
/* Notes that a job might now fit on @host. */
void sched_grid_note_gain (SchedGrid *self, SchedHost *host);
/* The same for a gain that is not just the end of a job or of a reservation. */
void sched_grid_note_improvement (SchedGrid *self, SchedHost *host);

void sched_values_set (GArray **values, const SchedResource *resource, double number, const char *text);

static inline const SchedValue *
sched_values_find (const GArray *values, const SchedResource *resource)
{
  for (guint i = 0; values && i < values->len; i++)
    if (g_array_index (values, SchedValue, i).resource == resource)
      return &g_array_index (values, SchedValue, i);
  return NULL;
}

static inline SchedResource *
sched_grid_get_builtin (const SchedGrid *self, int index)
{
  return self->resources->all->pdata[index];
}

/* The lesser of two, where NAN stands for none. Unlike fmin (), it is inlined. */
static inline double
sched_least (double a, double b)
{
  return a < b || isnan (b) ? a : b;
}

/* NAN if the consumable does not exist here. */
static inline double
sched_pool_get_left (const SchedPool *self)
{
  if (isnan (self->capacity))
    return self->reported - self->used;
  return sched_least (self->capacity - self->used, self->reported);
}

/* Whether its owner has it, or may have: its agent has yet to look. */
static inline gboolean
sched_host_is_reclaimed (const SchedHost *self)
{
  return self->facts && (self->facts->owner_state > HELM_OWNER_AWAY ||
                         (self->watched && self->facts->owner_state == HELM_OWNER_UNWATCHED));
}

static inline gboolean
sched_instance_is_usable (const SchedInstance *self)
{
  return self->host->enabled && !self->host->trouble && !self->disabled && !self->suspended &&
         (!self->window || self->window->outlook.state == HELM_CALENDAR_ON) &&
         !sched_host_is_reclaimed (self->host);
}

/* load.c */

/* Works out the host's values and capacities from its settings, facts and sample. */
void sched_host_measure (SchedGrid *grid, SchedHost *host);
/* Brings its score, alarms and place in the order of open instances up to date. */
void sched_host_rank (SchedGrid *grid, SchedHost *host);
/* Moves time on, and does what was put off. */
void sched_grid_settle (SchedGrid *self, gint64 now_ms);
/* The better host first. */
int sched_host_compare (const SchedHost *a, const SchedHost *b);

/* Unscaled; NAN or NULL if there is no such value. @host may be NULL, for the grid. */
double sched_host_get_number (const SchedGrid *grid, const SchedHost *host, const SchedResource *resource);
const char *sched_host_get_text (const SchedGrid *grid, const SchedHost *host, const SchedResource *resource);
/* As a request sees them. */
double sched_instance_get_number (const SchedGrid *grid, const SchedInstance *instance,
                                  const SchedResource *resource);
const char *sched_instance_get_text (const SchedGrid *grid, const SchedInstance *instance,
                                     const SchedResource *resource);
const SchedValue *sched_instance_find_suspend_alarm (const SchedGrid *grid, const SchedInstance *instance);
/* "np_load_avg is 2.5, and the threshold is 1.75" */
char *sched_instance_describe_alarm (const SchedGrid *grid, const SchedInstance *instance,
                                     const SchedValue *threshold);

/* booking.c */

typedef struct
{
  int pool;
  double amount;
} SchedClaim;

/* A share as it is booked. */
typedef struct
{
  GList link; /* in its host's holds */
  const HelmPlacement *placement;
  const HelmShare *share;
  SchedHost *host; /* NULL once released */
  SchedInstance *instance;
  SchedPe *pe;
  SchedClaim *claims; /* the slots first */
  guint n_claims;
  gboolean counted; /* towards quotas and fair share */
  gint64 started_ms;
  gint64 ends_ms; /* by its run-time limit, or G_MAXINT64 */
} SchedHold;

void sched_hold_init (SchedHold *self, SchedGrid *grid, const HelmPlacement *placement, guint share,
                      gint64 started_ms);
/* Finds its instance and environment again after sched_grid_configure (), and with @claims its pools. */
void sched_hold_resolve (SchedHold *self, const SchedGrid *grid, gboolean claims);
/* Adds its claims, times @used and times @reserved, to those figures of the pools. */
void sched_hold_apply (const SchedHold *self, SchedGrid *grid, int used, int reserved);
