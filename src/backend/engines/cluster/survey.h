/* One look at a cluster, in Gridhelm's terms. Plain data, which an engine's module fills in. */
#pragma once

#include "common/host.h"
#include "common/job.h"
#include "common/ranges.h"

/* What seldom changes, and is asked once for each login. */
#define HELM_CLUSTER_FACTS_FIELDS(FIELD)                                             \
  FIELD (TEXT, user)                                                                 \
  FIELD (STRING, home)                                                               \
  FIELD (TEXT, host)                                                                 \
  FIELD (TEXT, version)                                                              \
  FIELD (BOOL, switches_hosts) /* the user may disable hosts */                      \
  FIELD (BOOL, handles_jobs)   /* and other people's jobs */                         \
  FIELD (BOOL, has_records)    /* of how jobs ended, for the user to read */         \
  FIELD (INT, records_lag_ms)  /* from a job's end to its record */                  \
  FIELD (INT, lists_ended_ms)  /* how long an ended job stays in the list of jobs */ \
  FIELD (BOOL, gives_reasons)  /* the scheduler publishes why jobs wait */           \
  FIELD (TEXTS, pes)
HELM_DECLARE_RECORD (HelmClusterFacts, helm_cluster_facts, HELM_CLUSTER_FACTS_FIELDS)

/* What a row does not hold. A field that HelmAccount or HelmJobSpec has too means the same here. */
#define HELM_JOB_DETAIL_FIELDS(FIELD)                                             \
  FIELD (TEXT, group)                                                             \
  FIELD (TEXT, account)                                                           \
  FIELD (TEXT, queue) /* granted, or else those asked for, with commas between */ \
  FIELD (TEXT, resources)                                                         \
  FIELD (TEXT, waits_for) /* ids, with commas between */                          \
  FIELD (STRING, command)                                                         \
  FIELD (STRING, cwd) /* NULL if neither it nor the paths are known */            \
  FIELD (STRING, stdout_path)                                                     \
  FIELD (STRING, stderr_path)                                                     \
  FIELD (BOOL, exact_paths) /* they are files' names, and not as for -o */        \
  FIELD (BOOL, join)                                                              \
  FIELD (TEXT, token) /* that Gridhelm submitted it with */                       \
  FIELD (INT, failed)                                                             \
  FIELD (INT, signal)                                                             \
  HELM_USAGE_FIELDS (FIELD)
HELM_DECLARE_RECORD (HelmJobDetail, helm_job_detail, HELM_JOB_DETAIL_FIELDS)

/* A job, or those of its tasks that are in one state. */
typedef struct
{
  HelmJobRow *row;
  HelmJobDetail *detail;
  gint64 gone_ms;   /* since when the cluster has not listed it, with no word of its end; or 0 */
  gint64 unseen_ms; /* between the last survey that listed it and the first that did not */
  gint64 sought_ms; /* since when the engine's records could be searched for it; or 0 */
} HelmSighting;

/* Adds a new one to @list, unless that is NULL. */
HelmSighting *helm_sighting_new (GPtrArray *list, gint64 id);
HelmSighting *helm_sighting_copy (const HelmSighting *self);
void helm_sighting_free (HelmSighting *self);
GPtrArray *helm_sightings_new (void);

gboolean helm_sighting_has_started (const HelmSighting *self);
/* Makes it an end, from a status as waitpid () gives it, or as a shell does. */
void helm_sighting_set_end (HelmSighting *self, gint64 exit_status, gint64 signal);
/* Adds to its hosts and its allotment. */
void helm_sighting_add_share (HelmSighting *self, const char *queue, const char *host, gint64 slots);

typedef struct
{
  HelmHostRow *row;
  GVariantDict *values; /* doubles, under the names of the load formula */
} HelmHostSighting;

void helm_host_sighting_set (HelmHostSighting *self, const char *name, double value);

typedef struct
{
  GPtrArray *jobs;    /* HelmSightings of what is in the queue */
  GPtrArray *ends;    /* of attempts that are over; one in no final state left its task in the queue */
  GPtrArray *details; /* of whole jobs, for those in focus: detail, reason and submitted_ms */
  GPtrArray *hosts;   /* HelmHostSightings */
  GPtrArray *queues;  /* HelmQueueRows */
  gint64 cursor;      /* how far the engine's records have been read */
  gboolean looked_up; /* the records were searched for the missing jobs */
} HelmSurvey;

HelmSurvey *helm_survey_new (void);
void helm_survey_free (HelmSurvey *self);
HelmHostSighting *helm_survey_add_host (HelmSurvey *self, const char *name);
HelmQueueRow *helm_survey_add_queue (HelmSurvey *self, const char *queue, const HelmHostRow *host);

/* Adds the numbers of "3-10:2,14". A job that is no array has no list, and the one task 0. */
gboolean helm_tasks_parse (const char *text, HelmRanges *tasks);
char *helm_tasks_format (const HelmRanges *tasks);

/* 0 for NULL and for what is no number. */
gint64 helm_read_int (const char *text);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (HelmSighting, helm_sighting_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC (HelmSurvey, helm_survey_free)
