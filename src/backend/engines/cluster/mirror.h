/* A cluster's unfinished jobs. A job ends only on the word of a survey that succeeded. */
#pragma once

#include "backend/engines/cluster/cluster.h"
#include "backend/engines/cluster/mirror-job.h"

HelmMirror *helm_mirror_new (HelmCluster *cluster);
void helm_mirror_free (HelmMirror *self);

HelmMirrorJob *helm_mirror_find (HelmMirror *self, gint64 id);
/* Borrowed, by id. */
GPtrArray *helm_mirror_list (HelmMirror *self);
/* A HelmFindJobsFunc. */
void helm_mirror_find_jobs (gpointer data, const char *text, GPtrArray *jobs);

/* Lists a job that the engine has just accepted in the folder @cwd, and keeps its description. With @late, a
 * survey may have met it already. */
void helm_mirror_adopt (HelmMirror *self, gint64 id, const HelmJobSpec *spec, const char *cwd, gboolean late);
/* Keeps a description that has changed. */
void helm_mirror_keep_spec (HelmMirror *self, HelmMirrorJob *job, const HelmJobSpec *spec);
/* The description that was kept, or else what the surveys have shown of it. */
HelmJobSpec *helm_mirror_dup_spec (HelmMirror *self, const HelmMirrorJob *job, gboolean payload);
/* Saves and publishes a job that has changed. */
void helm_mirror_update (HelmMirror *self, HelmMirrorJob *job);

/* Says what the next survey should look into. */
void helm_mirror_inquire (HelmMirror *self, HelmInquiry *inquiry);
/* @notes are the ends that launchers have noted. */
void helm_mirror_merge (HelmMirror *self, HelmSurvey *survey, GPtrArray *notes);

/* Answers @request, which it takes, once @job has finished or nothing of it can go on. */
void helm_mirror_wait (HelmMirror *self, HelmMirrorJob *job, HelmRequest *request);
/* Whether a client waits for a job's end, or the mirror for a record. */
gboolean helm_mirror_is_awaited (const HelmMirror *self);

typedef struct
{
  gint64 jobs;
  gint64 running; /* these three count tasks */
  gint64 waiting;
  gint64 ended; /* since the master started */
} HelmJobCensus;

HelmJobCensus helm_mirror_take_census (const HelmMirror *self);
