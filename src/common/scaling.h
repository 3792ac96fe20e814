/* How a program's run time depends on its number of ranks, as clients see it. */
#pragma once

#include "common/job.h"

#define HELM_MAX_STUDY_RUNS 64
#define HELM_MAX_PREDICTIONS 1024

/* One run: a finished one that the model learns from, or a job of a study in any state. */
#define HELM_TIMING_FIELDS(FIELD)                      \
  FIELD (INT, job)                                     \
  FIELD (INT, ranks)                                   \
  FIELD (INT, state)      /* HelmJobState */           \
  FIELD (DOUBLE, seconds) /* 0 if it does not count */ \
  FIELD (TEXT, hosts)     /* "node1=2,node2=1" */
HELM_DECLARE_RECORD (HelmTiming, helm_timing, HELM_TIMING_FIELDS)

#define HELM_PREDICTION_FIELDS(FIELD)                                              \
  FIELD (INT, ranks)                                                               \
  FIELD (DOUBLE, seconds)                                                          \
  FIELD (DOUBLE, low_seconds)                                                      \
  FIELD (DOUBLE, high_seconds)                                                     \
  FIELD (DOUBLE, speedup)    /* these two are against the fewest ranks measured */ \
  FIELD (DOUBLE, efficiency) /* the speed-up over the growth in working ranks */   \
  FIELD (TEXT, hosts)        /* empty for more ranks than the grid has room for */
HELM_DECLARE_RECORD (HelmPrediction, helm_prediction, HELM_PREDICTION_FIELDS)

/* The form that fits best. Its times are for hosts as fast as the fastest that was measured. */
#define HELM_MODEL_SUMMARY_FIELDS(FIELD)                                                     \
  FIELD (TEXT, sharing)    /* "even", "on-request", or "either" if the runs do not tell */   \
  FIELD (BOOL, collector)  /* rank 0 does none of the divided work */                        \
  FIELD (DOUBLE, work_s)   /* M/μ with one worker */                                        \
  FIELD (DOUBLE, feed_s)   /* M/λ; 0 if no run reached it */                                \
  FIELD (DOUBLE, serial_s) /* with the fixed start-up, if the runs do not tell them apart */ \
  FIELD (DOUBLE, start_up_s)                                                                 \
  FIELD (DOUBLE, per_rank_s) /* the start-up of each rank after the first */                 \
  FIELD (DOUBLE, exchange_s) /* what each of them adds during the work */                    \
  FIELD (DOUBLE, error)      /* of a run against the model, as a share */                    \
  FIELD (BOOL, trusted)      /* the scheduler goes by it */
HELM_DECLARE_RECORD (HelmModelSummary, helm_model_summary, HELM_MODEL_SUMMARY_FIELDS)

/* Reads counts of ranks such as "2-5", "1,2,4" or "4-32:4". Returns at most @max gint64, rising, each once.
 */
GArray *helm_parse_rank_counts (const char *text, guint max, GError **error);

/* The model in the user's language, a sentence a line. */
char *helm_model_summary_describe (const HelmModelSummary *self);
/* "0.42 s", "12.4 s", "3 min 20 s", "2 h 5 min" */
char *helm_format_run_time (double seconds);
/* "3 min 20 s left"; NULL unless the job is running and has an expected time. */
char *helm_describe_time_left (const HelmJobRow *job);
