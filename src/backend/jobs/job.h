/* A job in the master's memory, from its submission until its last process is known to be gone.
 *
 * Tasks are known by index, from 0; a job that is no array has the one task 0. An unfinished task is in
 * exactly one place: waiting, errors, or an attempt that is not concluded. Only lifecycle.c moves it. */
#pragma once

#include "backend/scheduler/scheduler.h"
#include "common/attempt.h"
#include "common/ranges.h"

#define HELM_N_HOLDS 3

typedef enum
{
  HELM_AFTER_END,
  HELM_AFTER_TASKS,
  HELM_AFTER_SUCCESS,
} HelmDependencyKind;

typedef struct
{
  gint64 id; /* of the job at the other end */
  gint64 kind;
} HelmDependency;

/* What has become of a job so far. */
#define HELM_TALLY_FIELDS(FIELD)                                                       \
  FIELD (INT, n_attempts)                                                              \
  FIELD (INT, n_done)                                                                  \
  FIELD (INT, n_failed)                                                                \
  FIELD (INT, n_deleted)                                                               \
  FIELD (INT, started_ms)                                                              \
  FIELD (INT, ended_ms)    /* 0 while the job is in the queue */                       \
  FIELD (INT, exit_status) /* these two are of the first task that did not end well */ \
  FIELD (TEXT, reason)                                                                 \
  FIELD (TEXT, error)        /* why the latest task went into error */                 \
  FIELD (INT, error_code)    /* HelmFailedCode */                                      \
  FIELD (TEXT, doom)         /* why a dependency can never be met */                   \
  FIELD (INT, not_before_ms) /* after exit status 99, or to wait out a lease */        \
  FIELD (TEXT, hosts)        /* where tasks ran; the next two are of the latest */     \
  FIELD (TEXT, allotment)                                                              \
  FIELD (INT, slots)
HELM_DECLARE_RECORD (HelmTally, helm_tally, HELM_TALLY_FIELDS)

typedef struct
{
  gint64 id;
  const char *owner; /* interned, as is the group */
  const char *group;
  gint64 uid;
  gint64 gid;
  gint64 submitted_ms;
  gint64 parent;           /* in a task tree, or 0 */
  const HelmJobSpec *spec; /* without script, env and origin, which stay in the store */
  HelmTally tally[1];

  HelmRanges waiting;
  HelmRanges errors;
  HelmRanges held[HELM_N_HOLDS]; /* by the bit's number in HelmHold */
  HelmRanges restarted;
  GQueue attempts;
  guint n_active; /* attempts that are not concluded */

  GArray *after;      /* of HelmDependency, as resolved at submission; or NULL */
  GArray *successors; /* the same edges from the other end; or NULL */
  guint n_blockers;   /* those in after that hold the whole job back */
  gboolean settled;   /* finished, and its successors have been told */

  GList name_link;
  GSList *waiters;   /* HelmRequests of job-wait */
  guint script_hash; /* as in HelmOutcome */
  guint work_hash;
  gint64 n_counted; /* its part of the grid's n_waiting_tasks */
  guint was_stalled : 1;
  guint offered : 1;
  guint offer_outdated : 1;
  guint stale : 1;   /* the scheduler's idea of it is out of date */
  guint unsaved : 1; /* so is the store's */
} HelmJob;

typedef enum
{
  HELM_PART_UNSENT,
  HELM_PART_SENT,
  HELM_PART_STARTED,
  HELM_PART_GONE,
} HelmPartState;

/* An attempt's side of the share with the same index. */
typedef struct
{
  HelmPartState state;
  char *instance;    /* the host's id and boot when the attempt was placed */
  HelmReport *usage; /* the latest, or NULL */
  GArray *trace;     /* or NULL */
  gboolean expired;  /* its lease has run out, so it is paused for good */
} HelmPart;

#define HELM_ATTEMPT_FLAGS_FIELDS(FIELD)                                                  \
  FIELD (BOOL, concluded)    /* its outcome is decided, and only processes may be left */ \
  FIELD (BOOL, abandoned)    /* nothing waits for those any more */                       \
  FIELD (BOOL, deleting)     /* in the grace of -notify */                                \
  FIELD (DOUBLE, lease_s)    /* above 0 if it is rerunnable */                            \
  FIELD (BOOL, suspended)    /* by a person */                                            \
  FIELD (BOOL, by_queue)     /* with one of its queues */                                 \
  FIELD (BOOL, by_threshold) /* for the host's load */
HELM_DECLARE_RECORD (HelmAttemptFlags, helm_attempt_flags, HELM_ATTEMPT_FLAGS_FIELDS)

typedef struct
{
  HelmJob *job;
  GList link;
  gint64 index;
  gint64 number;
  char *key;
  HelmAttemptFlags flags;
  gboolean restored; /* from the store, so the master cannot tell how far it has got */
  gboolean unsaved;
  char *stall; /* why it is flagged, or NULL */
  guint spinning_ticks;
  gint64 expected_ms; /* its run time; 0 until it is worked out, and -1 if nothing tells */
  HelmPlacement *placement;
  HelmPart *parts;
  HelmAccount *account;
} HelmAttempt;

HelmJob *helm_job_new (gint64 id);
/* Frees its attempts too. */
void helm_job_free (HelmJob *self);
/* Takes @spec, and drops its bulky fields. */
void helm_job_take_spec (HelmJob *self, HelmJobSpec *spec);
/* For a loop over a long list of jobs, whose time would go to waiting for memory: call it with each @index.
 */
void helm_jobs_prefetch (const GPtrArray *jobs, guint index);

gint64 helm_job_count_tasks (const HelmJob *self);
/* The task's number as users know it, or 0 outside arrays. */
gint64 helm_job_get_task (const HelmJob *self, gint64 index);
/* NULL outside arrays. */
char *helm_job_format_tasks (const HelmJob *self, const HelmRanges *indexes);
/* Adds the indexes of those of the tasks @first, @first + @step and so on up to @last that the job has. */
void helm_job_find_tasks (const HelmJob *self, gint64 first, gint64 last, gint64 step, HelmRanges *indexes);
gboolean helm_job_is_finished (const HelmJob *self);
/* For a finished job. */
HelmJobState helm_job_get_final_state (const HelmJob *self);
/* Sets the hashes from the whole description. */
void helm_job_fingerprint (HelmJob *self, const HelmJobSpec *spec);
/* The attempt at that task that is not concluded, or NULL. Task 0 finds the latest. */
HelmAttempt *helm_job_find_attempt (const HelmJob *self, gint64 task);
/* A record with what the job itself says. */
HelmAccount *helm_job_new_account (const HelmJob *self, const HelmRanges *indexes);

/* Takes @placement, and joins the job's attempts. */
HelmAttempt *helm_attempt_new (HelmJob *job, gint64 index, gint64 number, HelmPlacement *placement);
void helm_attempt_free (HelmAttempt *self);

static inline guint
helm_attempt_count_parts (const HelmAttempt *self)
{
  return self->placement->shares->len;
}

static inline const HelmShare *
helm_attempt_get_share (const HelmAttempt *self, guint part)
{
  return self->placement->shares->pdata[part];
}

/* The index of its part on @host, or -1. */
int helm_attempt_find_part (const HelmAttempt *self, const char *host);
gboolean helm_attempt_is_suspended (const HelmAttempt *self);
gboolean helm_attempt_has_part_gone (const HelmAttempt *self);
/* Whether all of its parts are to be killed: it is concluded, or one part has gone and the outcome depends on
 * what the others report. */
gboolean helm_attempt_is_ending (const HelmAttempt *self);
/* Brings the account's usage up to date with the parts' reports. */
void helm_attempt_sum_usage (HelmAttempt *self);
/* Whether it is concluded, while others still wait for its processes to be gone. */
gboolean helm_attempt_lingers (const HelmAttempt *self);
/* A host on which some attempt does, or NULL. */
const char *helm_job_find_lingering_host (const HelmJob *self);
/* A record with what the job and the placement say. */
HelmAccount *helm_attempt_new_account (const HelmAttempt *self);
void helm_attempt_set_usage (HelmAttempt *self, guint part, const HelmReport *report);
/* Remembers where an attempt ran, for the job's row. */
void helm_job_note_placement (HelmJob *self, const HelmAccount *account);
/* Adds to the comma-separated @hosts those of @more that it lacks, up to a length that can still be read. */
void helm_merge_hosts (char **hosts, const char *more);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (HelmJob, helm_job_free)
