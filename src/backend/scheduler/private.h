/* The scheduler's own state. Waiting jobs with one request and one lane form a class, which is tried as one.
 * A lane holds the classes of one user at one priority, and lanes take turns. */
#pragma once

#include "backend/scheduler/allocate.h"
#include "backend/scheduler/fair/ledger.h"
#include "backend/scheduler/fair/quotas.h"
#include "backend/scheduler/lineup.h"
#include "backend/scheduler/sizing.h"

#define SCHED_NOT_YET G_MININT64

/* A user or a group. */
typedef struct
{
  char *name;
  guint n_running;
  gint64 turn;        /* when a job of the user last started */
  gint64 reserved_at; /* the turn at which room was last reserved for one */
} SchedOwner;

typedef struct
{
  SchedNode node; /* keyed by priority, the user's turn and the first job */
  int priority;
  SchedOwner *user;
  SchedOwner *group;
  SchedAccount *party;  /* NULL unless fair share is on */
  SchedAccount *member; /* the user's tab, if the party is a project */
  GList party_link;
  GPtrArray *meters; /* that its classes have waited for, or NULL */
  /* Those with a ready job, by the consumable likeliest to hold them up. In one tree, jobs short of different
   * things would hide each other's needs. */
  SchedNode *classes[SCHED_N_AMOUNTS + 1];
  guint n_classes;
  gboolean missed_signals; /* a pass skipped it for a cap */
  guint64 scan;            /* the one that the cursor belongs to */
  SchedKey cursor;
} SchedLane;

typedef struct
{
  SchedNode node; /* keyed by the first job */
  SchedLane *lane;
  SchedRequest *request;
  GTree *ready;      /* of SchedJob, by id */
  guint64 failed_at; /* on the grid's clock; only hosts that gained since can help */
  guint n_jobs;
  guint tree;        /* in its lane */
  gboolean hopeless; /* it would not fit even the drained hosts that are up */
} SchedClass;

typedef struct
{
  gint64 id;
  gint64 order; /* among its lane's jobs */
  gint64 n_ready;
  gint64 since_ms; /* when a pass first saw it ready, or SCHED_NOT_YET */
  SchedClass *class;
} SchedJob;

/* What a class that failed waits for. */
typedef struct
{
  guint64 signals;
  float meter_need;
} SchedSleep;

/* Slots and consumables kept for one job. They bind the jobs that come after it in order. */
typedef struct
{
  SchedJob *job; /* or NULL */
  gint64 turn;   /* its place among the users, which it keeps */
  HelmPlacement *placement;
  SchedHold *holds;
  gint64 start_ms; /* when run-time limits will have made room, or SCHED_NOT_YET if they do not tell */
  gboolean start_stale;
  gboolean shares_pools; /* jobs on other hosts may hold what it needs */
  gint64 review_ms;      /* when the hosts are chosen afresh */
  gint64 patience_ms;
} SchedReservation;

#define SCHED_N_RECENT 8

struct HelmScheduler
{
  SchedGrid grid;
  SchedRequests requests;
  gboolean stale; /* the catalog has changed */
  guint user_cap;
  guint group_cap;
  double reserve_after_ms;

  GHashTable *users;
  GHashTable *groups;
  GHashTable *jobs;
  GHashTable *classes;
  GHashTable *hopeless; /* classes */
  GHashTable *lanes;
  GHashTable *bookings;
  SchedNode *lineup; /* the lanes with a ready job */
  GArray *newcomers; /* ids of the jobs that have no since_ms */
  gint64 origin_ms;  /* of the first pass; times in summaries count from it */
  gint64 turn;
  guint64 scan;
  SchedReservation reservation;
  SchedLedger ledger;
  HelmListedFunc is_listed;
  gpointer listed_data;

  SchedRequest *recent[SCHED_N_RECENT]; /* kept, as the next question is likely about the same */
  guint n_asked;
  GHashTable *reasons[2]; /* by the request's key, for jobs that do not yield and for those that do */
  guint64 reasons_version;

  HelmSizeFunc sizer; /* or NULL */
  gpointer sizer_data;
};

/* scheduler.c */

/* Takes in changes to the catalog and the hosts. Every entry point that reads the grid starts with it. */
void sched_update (HelmScheduler *self, gint64 now_ms);
/* A prepared request that stays valid for the next few calls. */
SchedRequest *sched_borrow_request (HelmScheduler *self, const HelmCandidate *candidate);
void sched_book (HelmScheduler *self, HelmPlacement *placement, gint64 started_ms);
SchedOwner *sched_ensure_owner (GHashTable *owners, const char *name);

/* sizing.c */

/* What a job that could have @largest is to get: that, or else @smaller, which it fills in. */
const SchedAllocation *sched_resize (HelmScheduler *self, gint64 job_id, const SchedSearch *search,
                                     const SchedAllocation *largest, SchedAllocation *smaller);

/* waiting.c */

void sched_waiting_init (HelmScheduler *self);
void sched_waiting_clear (HelmScheduler *self);
/* After the requests were compiled again, or quotas or shares were read again. */
void sched_waiting_renew (HelmScheduler *self);
/* Lets the hopeless classes that could use the hosts with @signals try to reserve again. */
void sched_waiting_revive (HelmScheduler *self, guint64 signals);
void sched_waiting_stamp_newcomers (HelmScheduler *self);
void sched_job_set_ready (HelmScheduler *self, SchedJob *job, gint64 n_ready);
SchedJob *sched_class_get_first (const SchedClass *class);
/* Lets passes skip the class until one of the signals, or a new epoch. */
void sched_class_put_to_sleep (HelmScheduler *self, SchedClass *class, SchedSleep sleep);
/* Keeps the class from reserving until a host may suit it better. */
void sched_class_give_up (HelmScheduler *self, SchedClass *class);
void sched_class_sync (HelmScheduler *self, SchedClass *class);
void sched_lane_sync (HelmScheduler *self, SchedLane *lane);
/* As sched_lineup_find (), over all of the lane. */
SchedClass *sched_lane_find (const SchedLane *lane, const SchedKey *after, const SchedSummary *sieves,
                             guint n_sieves);
/* The user or the group, if either may not start another job. If it @yields, the reserved job counts. */
const SchedOwner *sched_find_capped (const HelmScheduler *self, const SchedOwner *user,
                                     const SchedOwner *group, gboolean yields);

/* Its place among the lanes of its priority. */
static inline gint64
sched_lane_get_turn (const SchedLane *lane)
{
  if (!lane->party)
    return lane->user->turn;
  return (gint64) lane->party->order << 32 | (lane->member ? lane->member->order : 0);
}

/* fair/quota-waits.c */

/* Adds the meters in the way of @class to @sleep. Returns the signals of the hosts that are worth waiting
 * for. */
guint64 sched_quotas_add_waits (SchedClass *class, const SchedSearch *search, const SchedPe *pe,
                                SchedSleep *sleep);
/* Sets what is free under each of the lane's meter signals. */
void sched_quotas_measure_waits (const SchedGrid *grid, const SchedLane *lane, gboolean yields, float *left);
/* For a class that failed to reserve. If quotas may be why, it waits for them, and TRUE is returned. */
gboolean sched_quotas_put_off (HelmScheduler *scheduler, SchedClass *class);
/* @job is starting. Overdue jobs that it overtakes on a meter claim what they need there. */
void sched_quotas_note_start (HelmScheduler *scheduler, const SchedJob *job, const SchedSearch *search,
                              const SchedAllocation *allocation);
void sched_quotas_drop_claims (HelmScheduler *scheduler, const SchedJob *job);
/* Drops the claims of jobs that the hosts can no longer take. */
void sched_quotas_review_claims (HelmScheduler *scheduler);
void sched_quotas_forget_waits (HelmScheduler *scheduler);

/* reservation.c */

/* Returns FALSE if the job would not fit even on the drained hosts that are up. */
gboolean sched_reserve (HelmScheduler *self, SchedJob *job, gint64 turn);
void sched_reservation_cancel (HelmScheduler *self);
/* Gives back what is reserved, but keeps the job for sched_reservation_review (). */
void sched_reservation_lift (HelmScheduler *self);
void sched_reservation_review (HelmScheduler *self);
gboolean sched_job_is_overdue (const HelmScheduler *self, const SchedJob *job);
/* The same as a bound on SCHED_NEED_SINCE. */
float sched_get_overdue_since (const HelmScheduler *self);
gboolean sched_must_yield (const HelmScheduler *self, int priority, gint64 turn);
SchedSearch sched_search_now (HelmScheduler *self, SchedRequest *request, gboolean yields);
