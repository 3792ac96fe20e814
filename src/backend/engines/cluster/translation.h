/* What a job's description goes through before an engine's module sees it. */
#pragma once

#include "backend/engines/cluster/cluster.h"

/* Checks and completes @spec, and refuses what the engine has not. @changes is as for
 * helm_check_translatable (). */
gboolean helm_cluster_check_spec (HelmCluster *cluster, HelmJobSpec *spec, GVariant *changes, GError **error);
/* How new the mirror must be for the job's dependencies. A name that it lacks may be that of a job which
 * another program has just submitted. */
HelmNeed helm_cluster_find_need (HelmCluster *cluster, const HelmJobSpec *spec);
/* A copy in which the job waits for ids of unfinished jobs, and no longer for names or patterns. */
HelmJobSpec *helm_cluster_resolve_dependencies (HelmCluster *cluster, const HelmJobSpec *spec,
                                                GError **error);
