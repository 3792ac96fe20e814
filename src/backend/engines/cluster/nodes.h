/* A cluster's hosts and queue instances, and the history of their load. */
#pragma once

#include "backend/engines/cluster/cluster.h"

typedef struct HelmWatcher HelmWatcher;

typedef struct
{
  HelmHostRow *row;
  GVariant *values; /* a{sv} of d, as the engine last gave them */
  HelmSeries *series;
  char *note; /* given when it was disabled, for an engine that keeps none */
  gint64 resumed_ms;
  HelmWatcher *watcher; /* if the user has an agent run there */
} HelmNode;

HelmNodes *helm_nodes_new (HelmCluster *cluster);
void helm_nodes_free (HelmNodes *self);
void helm_nodes_merge (HelmNodes *self, const HelmSurvey *survey);
/* Adds a second to the history, unless the mirror is stale. */
void helm_nodes_tick (HelmNodes *self);

/* HelmNodes by name, and HelmQueueRows. Both are borrowed. */
const GPtrArray *helm_nodes_list (HelmNodes *self);
const GPtrArray *helm_nodes_list_queues (HelmNodes *self);
/* Also by the part of its name before the first dot. */
HelmNode *helm_nodes_find (HelmNodes *self, const char *name, GError **error);
/* The agent's figures where there is one, and else the engine's. */
GVariant *helm_node_pack_values (const HelmNode *self);
void helm_nodes_save (HelmNodes *self, const HelmNode *node);

GVariant *helm_nodes_pack_hosts (HelmNodes *self);
/* Those that @patterns take in, as for -q; or all for NULL. */
GVariant *helm_nodes_pack_queues (HelmNodes *self, char *const *patterns);
void helm_nodes_add_status (HelmNodes *self, GVariantDict *status);

GVariant *helm_cluster_load_history (HelmEngine *engine, HelmRequest *request, GError **error);
GVariant *helm_cluster_series (HelmEngine *engine, HelmRequest *request, GError **error);

/* watcher.c: an agent that is only asked for its host's load. */
HelmWatcher *helm_watcher_new (HelmCluster *cluster, const char *host);
void helm_watcher_free (HelmWatcher *self);
void helm_watcher_tick (HelmWatcher *self);
/* The last second, or NULL while the agent is not heard from. */
const HelmSample *helm_watcher_get_sample (const HelmWatcher *self);
/* Has the agent remove itself, and stays away from then on. */
void helm_watcher_dismiss (HelmWatcher *self);
gboolean helm_watcher_has_left (const HelmWatcher *self);
GVariant *helm_cluster_host_monitor (HelmEngine *engine, HelmRequest *request, GError **error);
