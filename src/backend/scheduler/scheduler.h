/* Decides which waiting job runs where, and says why the others wait. It does no I/O and reads no clock:
 * times are the caller's, in milliseconds on a clock that only goes forward.
 *
 * Holds, dependencies, start times and an array's own cap are the caller's business. It offers only tasks
 * that are free to start. */
#pragma once

#include "common/catalog.h"
#include "common/host.h"
#include "common/job.h"
#include "common/table.h"

typedef struct HelmScheduler HelmScheduler;

/* A job's part on one host. */
#define HELM_SHARE_FIELDS(FIELD)                                                           \
  FIELD (TEXT, host)                                                                       \
  FIELD (TEXT, queue)                                                                      \
  FIELD (INT, slots)                                                                       \
  FIELD (DOUBLE, score)                                                                    \
  FIELD (TEXT, gpus) /* "0,2" */                                                           \
  FIELD (BOOL, hide_gpus)                                                                  \
  FIELD (TEXTS, limits)   /* as in HelmLaunch: the tighter of the job's and the queue's */ \
  FIELD (TEXTS, consumed) /* NAME=AMOUNT */
HELM_DECLARE_RECORD (HelmShare, helm_share, HELM_SHARE_FIELDS)

/* Where one task runs. It holds all that is needed to book it again after a restart. */
typedef struct
{
  gint64 job_id;
  char *owner;
  char *group;
  char *pe;          /* or NULL */
  char *project;     /* or NULL */
  GPtrArray *shares; /* of HelmShare, owned; a host appears once, and the first is the lead */
  gpointer booking;  /* the scheduler's own; NULL unless booked */
} HelmPlacement;

HelmPlacement *helm_placement_new (gint64 job_id, const char *owner, const char *group, const char *pe);
/* Every share must have been released, or the scheduler freed. */
void helm_placement_free (HelmPlacement *self);

/* A job as offered. Nothing in it is kept. */
typedef struct
{
  gint64 id; /* also the order of submission */
  const char *owner;
  const char *group;
  const HelmJobSpec *spec;
  gint64 n_ready;            /* tasks that may start now */
  const char *const *barred; /* HOST=CLAUSE, such as "node3=cannot see /data/run"; or NULL */
  gint64 depth;              /* in a task tree: of one user's jobs at one priority, the deepest go first */
} HelmCandidate;

/* Settings */

/* Adds what a new grid has, but for its host: all.q, mpi, smp and the built-in resources. */
void helm_scheduler_fill_catalog (HelmCatalog *catalog);
/* @catalog is borrowed. */
HelmScheduler *helm_scheduler_new (const HelmCatalog *catalog);
void helm_scheduler_free (HelmScheduler *self);
/* Call after any change to the catalog. Cheap: the work is done when next needed. */
void helm_scheduler_reconfigure (HelmScheduler *self);
/* Checks what the settings table cannot, before @object goes into the catalog: the formula, resource names
 * and values, and the hosts, groups and parallel environments that it names. */
gboolean helm_scheduler_check_object (HelmScheduler *self, const HelmObject *object, GError **error);
/* Refuses a built-in resource, and anything but a host that another object names. */
gboolean helm_scheduler_check_removal (HelmScheduler *self, const HelmObject *object, GError **error);

/* Gives the Unix groups of a user, for access lists. Without it, nobody is in any. */
typedef const char *const *(*HelmGroupsFunc) (const char *user);
void helm_scheduler_set_groups_func (HelmScheduler *self, HelmGroupsFunc func);
/* Asks that again for the users whom queues have let in or kept out, or quotas have counted. Returns whether
 * anything changed. */
gboolean helm_scheduler_review_admissions (HelmScheduler *self);

/* Hosts, by their names in the catalog */

/* @facts are the last known, or NULL. @trouble is NULL for a host that can take jobs, else a clause such as
 * "is unreachable". A host starts with no facts, and unreachable. */
void helm_scheduler_set_host (HelmScheduler *self, const char *host, const HelmHostFacts *facts,
                              const char *trouble);
/* Returns whether a pass might now place something that the last could not. */
gboolean helm_scheduler_set_sample (HelmScheduler *self, const char *host, const HelmSample *sample,
                                    gint64 now_ms);
/* Fills in slots, slots_used and speed. */
void helm_scheduler_describe_host (HelmScheduler *self, const char *host, HelmHostRow *row);
/* Fills in cpu, io, mem and score. */
void helm_scheduler_describe_load (HelmScheduler *self, const char *host, gint64 now_ms, HelmLoadRow *row);
/* A floating a{sv} of d or s: each load value and resource of @host, or of the grid for NULL, unscaled.
 * With @left, it has only the consumables, and what is left of each. */
GVariant *helm_scheduler_pack_values (HelmScheduler *self, const char *host, gboolean left);
/* A sentence if the host's sensor reports a value that cannot be used, else NULL. */
const char *helm_scheduler_get_sensor_problem (HelmScheduler *self, const char *host);
/* Adds a HelmQueueRow for each queue instance, by queue and host. With @filter, only for those that match its
 * queues, resources and pe. */
void helm_scheduler_list_queues (HelmScheduler *self, const HelmJobSpec *filter, HelmTableBuilder *rows);
/* Adds a HelmVerdict with each host's score under @formula, the best first. No setting changes. */
gboolean helm_scheduler_rank (HelmScheduler *self, const char *formula, gint64 now_ms,
                              HelmTableBuilder *verdicts, GError **error);
/* Whether the instance is past one of its suspend thresholds. */
gboolean helm_scheduler_has_suspend_alarm (HelmScheduler *self, const char *queue, const char *host);

/* Jobs */

/* Refuses unknown queues, hosts, parallel environments and resources, and malformed values. Rewrites both
 * lists of resources with full names, each once, and times in seconds; "-l slots=N" is dropped or becomes a
 * -pe. */
gboolean helm_scheduler_check_spec (HelmScheduler *self, HelmJobSpec *spec, GError **error);
/* Offers the job, or replaces what was offered under its id. */
void helm_scheduler_offer (HelmScheduler *self, const HelmCandidate *candidate);
/* Changes only n_ready, at less cost. The job must be on offer, which it stays even at 0. */
void helm_scheduler_set_ready (HelmScheduler *self, gint64 id, gint64 n_ready);
/* Does nothing for a job that is not on offer. */
void helm_scheduler_withdraw (HelmScheduler *self, gint64 id);

/* One pass. The placements are booked, lower their jobs' n_ready and are the caller's; the array does not
 * free them. *@wake_ms is when time alone calls for the next pass, or 0. */
GPtrArray *helm_scheduler_run (HelmScheduler *self, gint64 now_ms, gint64 *wake_ms);
/* Books a placement from before a restart, whether or not it still fits. */
void helm_scheduler_restore (HelmScheduler *self, HelmPlacement *placement, gint64 started_ms);
/* Whether the booked @placement has a part in more slots than a host, queue or parallel environment has, or
 * than a quota or a cap on running jobs allows. */
gboolean helm_scheduler_is_overbooked (HelmScheduler *self, const HelmPlacement *placement);
/* Frees one share, once. The task counts against its owner's caps until the lead share is freed. */
void helm_scheduler_release (HelmScheduler *self, HelmPlacement *placement, guint share);
/* Takes the task out of its owner's caps sooner, while its shares stay booked. */
void helm_scheduler_uncount (HelmScheduler *self, HelmPlacement *placement);

/* Reasons. The candidate need not be on offer. */

/* One sentence. Asking again for an equal request is cheap until something changes. */
char *helm_scheduler_explain (HelmScheduler *self, const HelmCandidate *candidate, gint64 now_ms);
/* If it could not start even on an idle grid with every host up and enabled: why, and what would fix it. */
char *helm_scheduler_explain_never (HelmScheduler *self, const HelmCandidate *candidate);
/* Returns whether one task would start now. If @verdicts is not NULL, adds a HelmVerdict for each host, the
 * chosen ones first. */
gboolean helm_scheduler_preview (HelmScheduler *self, const HelmCandidate *candidate, gint64 now_ms,
                                 HelmTableBuilder *verdicts);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (HelmScheduler, helm_scheduler_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC (HelmPlacement, helm_placement_free)
