/* What one process of a job has done between two looks. */
#pragma once

#include "agents/observer/profile.h"
#include "agents/observer/pulse.h"
#include "agents/shepherd/progress.h"

typedef struct
{
  double cpu_s;
  double queued_s;
  double main_cpu_s;
  double main_system_s;
  double main_queued_s;
  gint64 n_naps; /* of the main thread */
  gint64 major_faults;
  gint64 traffic_bytes;
} HelmCounters;

typedef struct
{
  gint64 start_ticks;
  char name[HELM_MEMBER_NAME_BYTES];
  int rank;
  HelmProfile *profile; /* NULL unless it is a rank with an MPI library */
  HelmPulse *pulse;     /* NULL unless the profile was refused, and this can stand in */
  double unpeeked_cpu_s;
  GHashTable *threads;
  HelmCounters total;
  double age_s;

  HelmPursuit pursuit;
  gint64 n_new_samples; /* these three are since it was last judged */
  gint64 n_new_in_program;
  gint64 n_new_in_mpi;

  /* Of the last look. */
  HelmCounters step;
  double step_s;
  gint64 swapped_bytes;
  guint n_running; /* threads */
  guint n_blocked;
  guint n_restful_looks; /* in a row */
  gboolean dozed;
  gboolean under_way; /* past MPI's start-up, for good */
} HelmActivity;

HelmActivity *helm_activity_new (const HelmMember *process);
void helm_activity_free (HelmActivity *self);

/* Catches up with the process, over the last @elapsed_s at most. */
void helm_activity_update (HelmActivity *self, const HelmMember *process, double elapsed_s);

/* Adds to @rank where its main thread has been since the last call. Returns whether much of that may have
 * been in MPI. */
gboolean helm_activity_collect (HelmActivity *self, const HelmMember *process, HelmRankEvidence *rank);

/* How long it has been working, for a rank that has just been found under way. */
double helm_activity_guess_work_s (const HelmActivity *self);

/* Whether a thread in @state, asleep in the kernel function @wchan, waits for a disk or a file server. */
gboolean helm_is_storage_wait (char state, const char *wchan);
