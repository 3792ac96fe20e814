/* What a probe tries in each round. A plan follows from the map alone, so a probe outlasts its master. */
#pragma once

#include "backend/network/map.h"

/* Up to here every pair is measured. */
#define HELM_MAX_FULL_HOSTS 12

typedef struct
{
  const char *name;
  const char *open_mpi;
} HelmPlanHost;

typedef struct
{
  GPtrArray *trials; /* each the GStrv of its ranks' hosts; mpirun runs on the first */
  guint width;       /* how many may run at once */
} HelmProbePlan;

/* @hosts are the HelmPlanHost of probe @job, by name. @map must be judged. */
HelmProbePlan helm_probe_plan (const HelmMap *map, const GArray *hosts, gint64 job, HelmProbeRound round);
void helm_probe_plan_clear (HelmProbePlan *self);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (HelmProbePlan, helm_probe_plan_clear)
