/* One unfinished job of a cluster, put together from what the surveys have shown of its tasks. */
#pragma once

#include "backend/engines/cluster/survey.h"

typedef struct
{
  gint64 id;
  GPtrArray *sightings; /* its unfinished tasks */
  HelmJobRow *row;      /* its summary, as last published */
  HelmJobRow *tally;    /* what is known of the whole job, and how its tasks have ended so far */
  HelmJobDetail *detail;
  char *title; /* the name that it was given, if the engine's is tally->name */
  gboolean is_array;
  gboolean leaves_notes;

  /* Task numbers. A job that is no array has the one task 0. */
  HelmRanges all;
  HelmRanges done;
  HelmRanges failed;
  HelmRanges deleted;
  HelmRanges doomed; /* the user has asked for their deletion */

  /* These are not stored. */
  GPtrArray *listed; /* the sightings of the survey that is being merged */
  char *explanation; /* from the last details */
  gint64 explained_ms;
  gboolean wanted;        /* a request waits for its details */
  gboolean touched;       /* an action may have changed it since the last survey */
  gboolean doom_in_doubt; /* a deletion was refused, maybe for another job, or never sent */
  gboolean unsaved;
  GSList *waiters; /* HelmRequests of job-wait */
} HelmMirrorJob;

HelmMirrorJob *helm_mirror_job_new (gint64 id);
void helm_mirror_job_free (HelmMirrorJob *self);
GVariant *helm_mirror_job_pack (const HelmMirrorJob *self);
/* NULL if it is damaged. */
HelmMirrorJob *helm_mirror_job_unpack (gint64 id, GVariant *data);

/* Takes in what a sighting says of the whole job. */
void helm_mirror_job_learn (HelmMirrorJob *self, const HelmSighting *sighting);
/* Fills what @self lacks from @detail. */
void helm_job_detail_complete (HelmJobDetail *self, const HelmJobDetail *detail);
/* Counts an end, which becomes a deletion if the user asked for that. */
void helm_mirror_job_count_end (HelmMirrorJob *self, HelmSighting *end);
/* Takes the tasks that have ended out of @tasks. */
void helm_mirror_job_drop_ended (const HelmMirrorJob *self, HelmRanges *tasks);

/* The row for one sighting, which borrows its strings. */
HelmJobRow helm_mirror_job_describe (const HelmMirrorJob *self, const HelmSighting *sighting);
/* The row for the whole job, in a final state once it has no sightings. */
HelmJobRow *helm_mirror_job_summarize (const HelmMirrorJob *self);
/* The record of an attempt, with the paths of its output where they are known. */
HelmAccount *helm_mirror_job_dup_account (const HelmMirrorJob *self, const HelmSighting *sighting,
                                          const HelmClusterFacts *facts);
