/* The built-in engine's state, which its modules share.
 *
 * A change is made in memory and in the store's open transaction. Before the main loop writes any message,
 * the grid settles: it schedules, saves and commits. So nothing is answered or started before it is on the
 * disk, and changes that arrive together share one commit. */
#pragma once

#include "backend/hosts/suspicion.h"
#include "backend/requests/server.h"
#include "backend/scheduler/scheduler.h"
#include "backend/series.h"
#include "backend/store/store.h"

typedef struct HelmChecks HelmChecks;
typedef struct HelmEvents HelmEvents;
typedef struct HelmFarewells HelmFarewells;
typedef struct HelmJoins HelmJoins;
typedef struct HelmMailer HelmMailer;
typedef struct HelmNetwork HelmNetwork;
typedef struct HelmScaling HelmScaling;
typedef struct HelmSights HelmSights;
typedef struct HelmStaging HelmStaging;
typedef struct HelmSteps HelmSteps;
typedef struct HelmTrees HelmTrees;
typedef struct HelmVacating HelmVacating;

typedef struct
{
  HelmEngine engine;
  HelmServer *server;
  HelmStore *store;
  HelmCatalog *catalog;
  HelmCatalog *defaults; /* what a new grid has */
  HelmScheduler *scheduler;
  HelmChecks *checks;
  HelmEvents *events;
  HelmMailer *mailer;
  HelmNetwork *network;
  HelmScaling *scaling;
  HelmSights *sights;
  HelmStaging *staging;
  HelmSteps *steps;
  HelmTrees *trees;
  HelmVacating *vacating;
  HelmFarewells *farewells;
  HelmJoins *joins;
  HelmSuspicion *suspicion;
  char *folder;
  char *id;    /* names the agents' folders */
  char *epoch; /* part of every attempt's key */

  GHashTable *hosts;     /* name → HelmHost */
  GPtrArray *enrolments; /* host-add requests under way */
  char *ssh_auth_sock;   /* of the client that last added a host */

  GTree *jobs;              /* HelmJob by id */
  GHashTable *jobs_by_name; /* name → GQueue of jobs */
  GHashTable *jobs_by_user; /* interned name → number of unfinished jobs */
  GHashTable *attempts;     /* key → HelmAttempt */
  GHashTable *sleepers;     /* ids of the jobs that wait for a time */
  GArray *stale_jobs;       /* ids */
  GArray *unsaved_jobs;
  GPtrArray *unsaved_attempts;
  GHashTable *threshold_steps; /* when thresholds last suspended or resumed a job, by queue instance */
  gint64 last_job_id;
  gint64 last_question_id;
  gint64 n_unfinished;
  gint64 n_waiting_tasks;
  gint64 next_wake_ms;

  HelmSeries *series;
  gint64 history_minute;
  gint64 n_ended;             /* tasks, since the master started */
  gint64 n_ended_by_tick[60]; /* a ring */
  gint64 n_pruned;            /* jobs, since scripts and environments were last pruned */
  guint64 n_ticks;
  gint64 boot_clock_ms; /* at the last tick */
  gint64 use_saved_ms;  /* when fair share's ledger was last saved */

  HelmGate *gate; /* the server's */
  gboolean shared;
  gboolean paused;
  gboolean needs_pass;
  gboolean open;
  HelmRequest *stop_request;
  gint64 phase_began_ms; /* of starting, or of stopping */
  guint settle_id;
  guint pass_id;
  guint tick_id;
  guint phase_id;
} HelmGrid;

HelmGrid *helm_grid_new (HelmServer *server, const char *folder, gboolean paused, GError **error);
void helm_grid_free (HelmGrid *self);

/* Has the grid settle before the next message is written. */
void helm_grid_settle_soon (HelmGrid *self);
/* The same, with a scheduling pass. */
void helm_grid_request_pass (HelmGrid *self);
/* Places what can start now, for callers that need to know at once. */
void helm_grid_schedule (HelmGrid *self);

/* Takes @object, which has been checked, and applies it. */
void helm_grid_put_object (HelmGrid *self, HelmObject *object);
void helm_grid_remove_object (HelmGrid *self, const HelmObject *object);
const HelmObject *helm_grid_find_object (HelmGrid *self, HelmNoun noun, const char *name, GError **error);
double helm_grid_get_number (const HelmGrid *self, const char *config_key);

/* Ends the running jobs and the agents, answers @request and quits. */
void helm_grid_stop_all (HelmGrid *self, HelmRequest *request);
/* Starting and stopping both wait for hosts. */
void helm_grid_check_phase (HelmGrid *self);

/* For people and the store, and for intervals. */
static inline gint64
helm_now_ms (void)
{
  return g_get_real_time () / 1000;
}

static inline gint64
helm_steady_ms (void)
{
  return g_get_monotonic_time () / 1000;
}
