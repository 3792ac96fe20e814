/* Quotas. Each limit of a rule has a meter for each user, queue and so on that it counts separately. A job
 * must fit every meter that its slots would count on. The grid's quotas are NULL while none is enabled. */
#pragma once

#include "backend/scheduler/allocate.h"
#include "backend/scheduler/fair/fairness.h"

typedef struct
{
  const char *quota;
  char *rule_name;
  const HelmQuotaRule *rule;
  char *asked_name;              /* of the resource, as the rule has it */
  const SchedResource *resource; /* a consumable */
  double amount;
  GArray *formula;    /* of SchedTerm, if the amount depends on the host; or NULL */
  GHashTable *meters; /* by the values, joined */
} SchedLimit;

typedef struct
{
  const SchedLimit *limit;
  char *values[HELM_N_FILTERS]; /* of the filters that are counted separately; else NULL */
  const SchedHost *host;        /* if hosts are. It then behaves as one more of that host's pools */
  double used;
  double reserved;
  double trial; /* this and the next are scratch for the allocator */
  int n_spare;
  guint64 mark;
  /* A wide job that later ones kept off the meter, and for which they must now leave room. */
  gint64 claim_id;
  SchedRequest *claim_request;
  double claim;
} SchedMeter;

/* Instances of one queue that count on the same meters, leaving aside those of single hosts. */
typedef struct
{
  const SchedQueue *queue;
  const GPtrArray *meters; /* of one of them */
  guint64 host_signals;
} SchedZone;

/* Jobs that meet the same meters: those of one user, group, project and parallel environment. */
struct SchedTenant
{
  char *values[HELM_FILTER_QUEUES];
  GStrv groups;            /* all of the user's, when it was made */
  GPtrArray *everywhere;   /* meters of the quotas that make no difference between queues or hosts */
  GPtrArray *placed;       /* the other quotas that may apply */
  GPtrArray **by_instance; /* their meters, found when first needed */
  guint n_instances;
  GHashTable *zones; /* GArray of SchedZone, by the key of a scope */
  guint zones_epoch;
};

struct SchedQuotas
{
  GPtrArray *sets;
  GPtrArray *limits;
  GHashTable *tenants;
  GHashTable *host_groups;
  GPtrArray *claimed; /* meters */
  HelmListedFunc is_listed;
  gpointer listed_data;
};

/* meters.c */

/* Frees the old quotas. Returns whether there were any. */
gboolean sched_quotas_clear (HelmScheduler *scheduler);
/* Reads the catalog. The meters start empty. */
void sched_quotas_configure (HelmScheduler *scheduler);
/* The consumable that a limit on @resource counts, or NULL. */
const SchedResource *sched_quotas_get_counted (const SchedGrid *grid, const SchedResource *resource);
/* Whether a job with @value passes that filter of @rule. */
gboolean sched_quotas_filter (const SchedGrid *grid, const HelmQuotaRule *rule, HelmFilter filter,
                              const char *value);
/* The first of @own and @groups, which may be NULL, that @rule covers; NULL if it leaves any of them out. */
const char *sched_quotas_find_group (const SchedGrid *grid, const HelmQuotaRule *rule, const char *own,
                                     const char *const *groups);
/* Whether a user has joined or left a Unix group since their meters were found. */
gboolean sched_quotas_are_outdated (const SchedGrid *grid);
/* Whether @hold, which is counted, takes a part of a meter that is past its limit. */
gboolean sched_quotas_is_over (const SchedGrid *grid, const SchedHold *hold);
/* NULL if no quota binds the search. */
SchedTenant *sched_quotas_get_tenant (const SchedSearch *search, const SchedPe *pe);
/* Every meter that a slot on @instance counts on, or for NULL those that every slot does. */
const GPtrArray *sched_tenant_get_meters (SchedTenant *self, const SchedGrid *grid,
                                          const SchedInstance *instance);
/* The zones of the instances that a prepared request may use; valid until the next call. */
const GArray *sched_tenant_get_zones (SchedTenant *self, const SchedGrid *grid, const SchedRequest *request);
/* Adds the claims of @hold, times @used and times @reserved, to those figures of its meters. */
void sched_quotas_count (SchedGrid *grid, const SchedHold *hold, int used, int reserved);
double sched_meter_get_capacity (const SchedMeter *self, const SchedGrid *grid);

/* quota-fit.c */

/* What a request takes of a meter's resource: for each slot, once, or on each host. */
double sched_meter_get_portion (const SchedMeter *self, const SchedRequest *request);
/* The least that it takes in all. */
double sched_meter_get_need (const SchedMeter *self, const SchedRequest *request, const SchedPe *pe);
/* With @outranked, less what is claimed. */
double sched_meter_get_free (const SchedMeter *self, const SchedGrid *grid, gboolean yields,
                             gboolean outranked);
double sched_meter_get_left (const SchedMeter *self, const SchedSearch *search);
/* Lower the bounds to what the meters allow. */
void sched_quotas_bound (const SchedSearch *search, const SchedPe *pe, SchedQuota *quota);
void sched_quotas_bound_fit (const SchedSearch *search, const SchedPe *pe, SchedFit *fit);
/* A meter that the slots given out in @fits, the lead first, would pass; or NULL. */
SchedMeter *sched_quotas_find_exceeded (const SchedSearch *search, const SchedPe *pe, const GArray *fits);
/* Gives out the slots of a job on several hosts anew, within the meters. Fills @chosen and returns the total.
 * With @roomiest, getting the slots counts before the hosts' order and the allocation rule's spread. */
int sched_quotas_ration (const SchedSearch *search, const SchedPe *pe, const SchedQuota *quota,
                         const GArray *offered, gboolean roomiest, GArray *chosen);

/* The same where that falls short of the job's least: tries other spreads, within a bound on the work. */
int sched_quotas_search (const SchedSearch *search, const SchedPe *pe, const SchedQuota *quota,
                         const GArray *offered, GArray *chosen);

/* How the meters stand in a request's way. */
typedef struct
{
  GPtrArray *meters;    /* those that hosts share and that are short */
  gboolean total;       /* they keep it from starting, whatever the hosts have free */
  gboolean partial;     /* some leave a job on several hosts part of what it needs */
  guint64 host_signals; /* of the hosts where they leave it something */
} SchedBlockade;

SchedBlockade sched_quotas_survey (const SchedSearch *search, const SchedPe *pe);

static inline void
sched_blockade_clear (SchedBlockade *self)
{
  g_clear_pointer (&self->meters, g_ptr_array_unref);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (SchedBlockade, sched_blockade_clear)

/* quota-report.c */

/* For a search that fails: a sentence if a quota is the cause, else NULL. */
char *sched_quotas_explain (const SchedSearch *search);
/* The same as a clause, for a search that could never succeed. */
char *sched_quotas_explain_never (const SchedSearch *search);
/* A sentence if quotas keep the job off @host, which has room for it; else NULL. */
char *sched_quotas_explain_host (const SchedSearch *search, const SchedPe *pe, const SchedHost *host);

/* quota-check.c */

gboolean sched_quotas_check_object (const SchedGrid *grid, const HelmObject *object, GError **error);
gboolean sched_quotas_check_removal (const SchedGrid *grid, const HelmObject *object, GError **error);
