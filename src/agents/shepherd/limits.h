/* A job's limits. Time and memory are judged over its whole tree; the rest are the kernel's, for each
 * process. */
#pragma once

#include <glib.h>
#include <sys/resource.h>

#define HELM_N_RLIMITS 5

typedef enum
{
  HELM_MEASURE_RUN_TIME,
  HELM_MEASURE_CPU_TIME,
  HELM_MEASURE_MEMORY,
  HELM_N_MEASURES,
} HelmMeasure;

typedef struct
{
  char name[8];
  double value; /* seconds or bytes; 0 for none */
} HelmLimit;

typedef struct
{
  int resource;
  struct rlimit values;
} HelmRlimit;

typedef struct
{
  HelmLimit hard[HELM_N_MEASURES]; /* the lowest of each kind */
  HelmLimit soft[HELM_N_MEASURES];
  HelmRlimit rlimits[HELM_N_RLIMITS];
  guint n_rlimits;
} HelmLimits;

/* Reads HelmLaunch's limits. @open_files is the soft limit to restore, or 0. */
void helm_limits_init (HelmLimits *self, char *const *pairs, gint64 open_files);

/* The lowest limit of a kind that still applies, or infinity. */
double helm_limits_get_lowest (const HelmLimits *self, HelmMeasure measure);

/* The sentence for the record and the error file. */
char *helm_limit_describe (const HelmLimit *limit, HelmMeasure measure, double peak);
