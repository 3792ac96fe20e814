#include "config.h"

#include "backend/engines/builtin/operations.h"
#include "backend/hosts/host.h"
#include "backend/jobs/queue.h"
#include "backend/log.h"
#include "backend/network/private.h"
#include "backend/scheduler/topology.h"
#include "backend/store/network.h"
#include "common/text.h"

#include <glib/gi18n-lib.h>

static void
tell_scheduler (HelmGrid *grid, HelmMap *map)
{
  HelmTopology *topology = helm_topology_new ();
  GHashTableIter iter;
  const HelmMapHost *host;
  const HelmPair *pair;

  helm_map_judge (map);
  g_hash_table_iter_init (&iter, map->hosts);
  while (g_hash_table_iter_next (&iter, NULL, (gpointer *) &host))
    if (host->group)
      helm_topology_add_host (topology, host->name, host->group, helm_map_host_is_cut_off (host));
  g_hash_table_iter_init (&iter, map->pairs);
  while (g_hash_table_iter_next (&iter, (gpointer *) &pair, NULL))
    if (pair->state == HELM_LINK_FAILED && !helm_pair_is_within (pair))
      helm_topology_add_failure (topology, pair->from, pair->to);
  helm_scheduler_set_topology (grid->scheduler, topology);
}

static void
announce_map (HelmGrid *grid)
{
  tell_scheduler (grid, grid->network->map);
  helm_grid_request_pass (grid);
}

HelmNetwork *
helm_network_new (HelmGrid *grid)
{
  g_autoptr (GPtrArray) pairs = helm_store_load_network (grid->store, NETWORK_PAIR, helm_pair_type ());
  g_autoptr (GPtrArray) probes = helm_store_load_network (grid->store, NETWORK_PROBE, helm_probe_type ());
  HelmNetwork *self = g_new0 (HelmNetwork, 1);

  self->map = helm_map_new ();
  self->probe = probes->len > 0 ? probes->pdata[0] : helm_probe_new ();
  for (guint i = 0; i < pairs->len; i++)
    {
      HelmPair *pair = pairs->pdata[i];

      if (pair->from && pair->to)
        helm_map_put (self->map, pair);
      else
        helm_pair_free (pair);
    }
  tell_scheduler (grid, self->map);
  if (self->probe->job && !self->probe->ended_ms)
    helm_network_watch_probe (grid, self);
  return self;
}

void
helm_network_free (HelmNetwork *self)
{
  g_clear_handle_id (&self->watch_id, g_source_remove);
  helm_map_free (self->map);
  helm_probe_free (self->probe);
  g_free (self);
}

static char *
name_pair (const HelmPair *pair)
{
  return g_strjoin (" ", pair->from, pair->to, NULL);
}

void
helm_network_put_pair (HelmGrid *grid, HelmPair *pair)
{
  g_autofree char *name = NULL;

  helm_map_put (grid->network->map, pair);
  name = name_pair (pair);
  helm_store_put_network (grid->store, NETWORK_PAIR, name, helm_pair_type (), pair);
  announce_map (grid);
}

void
helm_network_save_probe (HelmGrid *grid)
{
  helm_store_put_network (grid->store, NETWORK_PROBE, "", helm_probe_type (), grid->network->probe);
}

HelmJob *
helm_network_find_probe_job (HelmGrid *grid)
{
  HelmJob *job = helm_queue_find (grid, grid->network->probe->job);

  return job && !helm_job_is_finished (job) ? job : NULL;
}

/* @hosts is a set of names, or NULL for all. */
static void
forget (HelmGrid *grid, GHashTable *hosts)
{
  g_autoptr (GList) pairs = g_hash_table_get_keys (grid->network->map->pairs);

  for (GList *link = pairs; link; link = link->next)
    {
      HelmPair *pair = link->data;
      g_autofree char *name = NULL;

      if (hosts && !g_hash_table_contains (hosts, pair->from) && !g_hash_table_contains (hosts, pair->to))
        continue;
      name = name_pair (pair);
      helm_store_remove_network (grid->store, NETWORK_PAIR, name);
      helm_map_remove (grid->network->map, pair);
    }
  if (!grid->network->map->judged)
    announce_map (grid);
}

void
helm_network_forget_host (HelmGrid *grid, const char *host)
{
  g_autoptr (GHashTable) hosts = g_hash_table_new (g_str_hash, g_str_equal);

  g_hash_table_add (hosts, (gpointer) host);
  forget (grid, hosts);
}

GPtrArray *
helm_network_read_hosts (HelmGrid *grid, const HelmRequest *request, GError **error)
{
  g_auto (GStrv) names = helm_dict_dup_texts (request->body, "hosts");
  g_autoptr (GHashTable) seen = g_hash_table_new (NULL, NULL);
  g_autoptr (GPtrArray) hosts = g_ptr_array_new ();

  for (const char *const *name = helm_strv (names); *name; name++)
    {
      HelmHost *host = helm_hosts_find (grid, *name, error);

      if (!host)
        return NULL;
      if (g_hash_table_add (seen, host))
        g_ptr_array_add (hosts, host);
    }
  return g_steal_pointer (&hosts);
}

GHashTable *
helm_network_collect_names (const GPtrArray *hosts)
{
  GHashTable *names = g_hash_table_new (g_str_hash, g_str_equal);

  for (guint i = 0; i < hosts->len; i++)
    g_hash_table_add (names, ((HelmHost *) hosts->pdata[i])->name);
  return names;
}

GVariant *
helm_op_network_forget (HelmEngine *engine, HelmRequest *request, GError **error)
{
  HelmGrid *grid = HELM_GRID (engine);
  g_autoptr (GPtrArray) hosts = helm_network_read_hosts (grid, request, error);
  g_autoptr (GHashTable) names = hosts ? helm_network_collect_names (hosts) : NULL;

  if (!hosts)
    return NULL;
  forget (grid, hosts->len > 0 ? names : NULL);
  if (hosts->len == 0)
    {
      helm_store_remove_network (grid->store, NETWORK_SHARING, NULL);
      helm_store_remove_network (grid->store, NETWORK_BROADCAST, NULL);
    }
  helm_log (grid, (HelmLogEntry){ .user = (char *) helm_session_get_user (request->session) }, "%s",
            hosts->len > 0 ? _ ("Some hosts were taken off the network map.")
                           : _ ("The network map was cleared."));
  return NULL;
}

static gboolean
is_worse (const HelmPair *a, const HelmPair *b)
{
  return a->state != b->state ? a->state > b->state : helm_pair_get_cost_s (a) > helm_pair_get_cost_s (b);
}

gboolean
helm_network_find_worst_link (HelmGrid *grid, const char *const *hosts, HelmLinkVerdict *verdict)
{
  const HelmMap *map = grid->network->map;
  const HelmPair *worst = NULL;

  for (const char *const *a = hosts; *a; a++)
    for (const char *const *b = a + 1; *b; b++)
      {
        const HelmPair *pair = helm_map_find (map, *a, *b);

        if (pair && !helm_pair_is_within (pair) && (!worst || is_worse (pair, worst)))
          worst = pair;
      }
  if (worst)
    *verdict = (HelmLinkVerdict){ worst->from,
                                  worst->to,
                                  worst->state,
                                  worst->latency_us,
                                  worst->bandwidth_bytes_per_s,
                                  map->typical_latency_us,
                                  map->typical_bytes_per_s,
                                  worst->probed_ms,
                                  worst->culprit };
  return worst != NULL;
}

double
helm_network_get_host_bandwidth (HelmGrid *grid, const char *host)
{
  const HelmMapHost *mapped = helm_map_find_host (grid->network->map, host);

  return mapped ? mapped->best_bytes_per_s : 0;
}
