/* What the files of this folder share. */
#pragma once

#include "backend/hosts/host.h"
#include "backend/network/map.h"
#include "backend/network/network.h"

/* The kinds of record in the store. The last two are kept only there. */
#define NETWORK_PAIR "pair"
#define NETWORK_PROBE "probe"
#define NETWORK_SHARING "sharing"
#define NETWORK_BROADCAST "broadcast"

struct HelmNetwork
{
  HelmMap *map;     /* always judged */
  HelmProbe *probe; /* its job is 0 before the first */
  guint watch_id;
  guint stranded_s;
};

/* Takes @pair into the map and the store. */
void helm_network_put_pair (HelmGrid *grid, HelmPair *pair);
void helm_network_save_probe (HelmGrid *grid);
/* Follows the probe's job for as long as it is unfinished. */
void helm_network_watch_probe (HelmGrid *grid, HelmNetwork *network);
/* The probe's job while it is unfinished, else NULL. */
HelmJob *helm_network_find_probe_job (HelmGrid *grid);
/* The HelmHost of each of the request's "hosts", once each; empty if it names none. */
GPtrArray *helm_network_read_hosts (HelmGrid *grid, const HelmRequest *request, GError **error);
/* The set of their names. */
GHashTable *helm_network_collect_names (const GPtrArray *hosts);

/* A master that has just started does not know yet. */
static inline gboolean
helm_network_is_lost (const HelmHost *host)
{
  return !host->up && !host->connecting;
}
