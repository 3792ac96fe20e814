/* This host's share of one attempt, from its claim in the spool to its result. */
#pragma once

#include "agents/shepherd/lease.h"
#include "agents/shepherd/process.h"
#include "agents/shepherd/progress.h"
#include "agents/shepherd/shepherd.h"
#include "agents/spool.h"

typedef struct HelmCapture HelmCapture;
typedef struct HelmPhases HelmPhases;
typedef struct HelmObserver HelmObserver;
typedef struct HelmSteps HelmSteps;

struct HelmShare
{
  HelmShepherd *shepherd;
  HelmLaunch *launch;
  HelmJobSpec *spec;
  HelmClaim *claim; /* scratch[0] is TMPDIR, and scratch[1] a parallel job's shared memory */
  HelmReport *report;
  HelmReport reaped; /* only the usage */
  HelmLimits limits;
  HelmSteps *steps;
  HelmCapture *capture; /* NULL unless it is a child in a task tree */
  HelmPhases *phases;   /* NULL unless it is staged */
  HelmProgress *progress;
  HelmObserver *observer; /* NULL at first, unless the job is parallel */
  HelmLease *lease;       /* NULL unless it is rerunnable */

  char *script; /* these three are files in the shepherd's folder, or NULL */
  char *pe_hostfile;
  char *mpi_hostfile;
  guint n_hosts;
  GStrv mpi_settings; /* a parallel job's, once read */
  gboolean claimed;   /* the entry in the spool is this share's */

  HelmStart *start;  /* while the main process is on its way to the program */
  pid_t main_pid;    /* 0 before it and after it */
  gint64 started_ms; /* these are on helm_boot_clock_ms () */
  gint64 report_due_ms;
  gint64 memory_due_ms;
  gint64 paused_since_ms; /* 0 unless its lease has run out, or it has yielded */
  gint64 paused_ms;       /* in all */
  gboolean begun;         /* a start that came after its lease's end waits for a renewal */
  gboolean running;       /* "started" has been sent */
  gboolean suspended;
  gboolean yielded;
  gboolean explained; /* its error file says why it ended */
  gboolean deleted;   /* and perhaps still in its grace */
  gboolean ending;    /* the outcome is known, and what is left is being killed */
  char *warning;      /* about a soft limit that was passed */
  int warning_signal;
  char *kill_reason;

  guint tick_id;
  guint suspend_id;
  guint grace_id;
  guint sweep_id;
  guint sweep_ms;
};

/* Sets the shepherd's share. @body is the agent's "start". */
void helm_share_start (HelmShepherd *shepherd, GVariant *body);
void helm_share_free (HelmShare *self);
/* Starts the job, unless it must wait for its inputs or its lease. */
void helm_share_begin (HelmShare *self);

/* @reason, which may be NULL, is for the job's error file. */
void helm_share_kill (HelmShare *self, double grace_s, const char *reason);
void helm_share_suspend (HelmShare *self, gboolean suspended);
/* Pauses for a host's owner: without warning, and without using up the job's run time. */
void helm_share_yield (HelmShare *self, gboolean yielded);
/* @clock_ms is the time on this host's clock that the master has echoed. */
void helm_share_renew (HelmShare *self, gint64 clock_ms);
/* Whether the shepherd is keeping its processes stopped. */
gboolean helm_share_is_halted (const HelmShare *self);
/* Sends a warning signal to the script's process group. */
void helm_share_warn (const HelmShare *self, int number);
/* Ends the job later: as deleted if it is, and else for the limit that its warning names. */
void helm_share_end_after (HelmShare *self, double grace_s);
/* Kills everything. The first outcome given is the one that counts. The share is freed later, from the loop.
 */
void helm_share_stop (HelmShare *self, HelmEnd end, const char *reason);
/* Collects children that have ended. May free the share. */
void helm_share_reap (HelmShare *self);

void helm_share_report (HelmShare *self, const char *kind);

/* Fills in what the main process and steps have in common. @cwd and @sent may be NULL. */
void helm_share_plan (HelmShare *self, HelmPlan *plan, const char *cwd, char *const *sent);
/* Adds the job's command to @plan, takes it, and starts the main process. */
void helm_share_start_main (HelmShare *self, HelmPlan *plan);
