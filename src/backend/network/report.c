/* The map as "network-show" gives it. */
#include "config.h"

#include "backend/engines/builtin/operations.h"
#include "backend/hosts/host.h"
#include "backend/jobs/rows.h"
#include "backend/network/private.h"
#include "backend/store/network.h"
#include "common/text.h"

#include <glib/gi18n-lib.h>

/* The map does not remember it, so the links of a host that comes back are as they were. */
static gboolean
is_unreachable (HelmGrid *grid, const char *name)
{
  const HelmHost *host = g_hash_table_lookup (grid->hosts, name);

  return host && helm_network_is_lost (host);
}

typedef struct
{
  HelmTableBuilder *table;
  GHashTable *named; /* one host stands for all of its pairs, and several for those between them */
} Rows;

static void
add_pair (Rows *rows, const HelmPair *pair)
{
  guint n_ends =
      g_hash_table_contains (rows->named, pair->from) + g_hash_table_contains (rows->named, pair->to);

  if (n_ends >= MIN (g_hash_table_size (rows->named), 2))
    helm_table_builder_add (rows->table, pair);
}

static void
add_unreachable (Rows *rows, const HelmPair *measured, char *host)
{
  g_autofree char *reason = g_strdup_printf (_ ("%s is unreachable."), host);

  add_pair (rows, &(HelmPair){ measured->from, measured->to, HELM_LINK_FAILED, .culprit = host,
                               .reason = reason, .probed_ms = measured->probed_ms });
}

/* Even with no link in the map, an unreachable host is known to have lost that to the master's host. */
static void
add_unmapped (HelmGrid *grid, const GPtrArray *hosts, Rows *rows)
{
  const HelmHost *local = helm_hosts_find (grid, "localhost", NULL);

  for (guint i = 0; local && i < hosts->len; i++)
    {
      const HelmHost *host = hosts->pdata[i];
      gboolean first = helm_compare_names (host->name, local->name) < 0;

      if (is_unreachable (grid, host->name) && !helm_map_find (grid->network->map, host->name, local->name))
        add_unreachable (rows,
                         &(HelmPair){ first ? host->name : local->name, first ? local->name : host->name },
                         host->name);
    }
}

static GVariant *
pack_pairs (HelmGrid *grid, const GPtrArray *hosts, const GPtrArray *named)
{
  g_autoptr (GPtrArray) pairs = helm_map_list_pairs (grid->network->map);
  g_autoptr (GHashTable) names = helm_network_collect_names (named);
  Rows rows = { helm_table_builder_new (helm_pair_type ()), names };

  for (guint i = 0; i < pairs->len; i++)
    {
      const HelmPair *pair = pairs->pdata[i];

      if (is_unreachable (grid, pair->from))
        add_unreachable (&rows, pair, pair->from);
      else if (is_unreachable (grid, pair->to))
        add_unreachable (&rows, pair, pair->to);
      else
        add_pair (&rows, pair);
    }
  if (pairs->len > 0)
    add_unmapped (grid, hosts, &rows);
  return helm_table_builder_end (rows.table);
}

static GVariant *
pack_problems (HelmGrid *grid, const GPtrArray *hosts)
{
  g_autoptr (GPtrArray) problems = helm_map_list_problems (grid->network->map);
  HelmTableBuilder *rows = helm_table_builder_new (helm_link_problem_type ());

  for (guint i = 0; g_hash_table_size (grid->network->map->pairs) > 0 && i < hosts->len; i++)
    {
      const HelmHost *host = hosts->pdata[i];
      g_autofree char *summary = g_strdup_printf (_ ("%s is unreachable."), host->name);

      if (is_unreachable (grid, host->name))
        helm_table_builder_add (rows, &(HelmLinkProblem){ HELM_LINK_FAILED, host->name, .summary = summary,
                                                          .evidence = host->trouble });
    }
  for (guint i = 0; i < problems->len; i++)
    {
      const HelmLinkProblem *problem = problems->pdata[i];

      if (!is_unreachable (grid, problem->from) && !is_unreachable (grid, problem->to))
        helm_table_builder_add (rows, problem);
    }
  return helm_table_builder_end (rows);
}

static char *
explain_absence (const HelmNetwork *network, const HelmHost *host, const HelmMapHost *mapped)
{
  const HelmProbe *probe = network->probe;
  const char *version = host->facts ? host->facts->open_mpi : NULL;

  if (!probe->ended_ms || probe->named)
    return NULL;
  if (host->facts && !version)
    return g_strdup (_ ("It has no Open MPI."));
  if (!g_strv_contains (helm_strv (probe->hosts), host->name))
    return g_strdup (_ ("The last probe got no slot on it."));
  if (version && probe->hosts[1] && mapped && !mapped->group && mapped->within->state != HELM_LINK_FAILED)
    return g_strdup_printf (_ ("No other host in the last probe ran its Open MPI, %s."), version);
  return NULL;
}

static GVariant *
pack_members (HelmGrid *grid, const GPtrArray *hosts)
{
  HelmTableBuilder *rows = helm_table_builder_new (helm_member_type ());

  for (guint i = 0; i < hosts->len; i++)
    {
      const HelmHost *host = hosts->pdata[i];
      const HelmMapHost *mapped = helm_map_find_host (grid->network->map, host->name);
      g_autofree char *note = explain_absence (grid->network, host, mapped);

      helm_table_builder_add (rows, &(HelmMember){ host->name, mapped ? mapped->group : 0, note });
    }
  return helm_table_builder_end (rows);
}

static GVariant *
pack_stored (HelmGrid *grid, const char *kind, const HelmRecordType *type)
{
  g_autoptr (GPtrArray) records = helm_store_load_network (grid->store, kind, type);
  HelmTableBuilder *rows = helm_table_builder_new (type);

  for (guint i = 0; i < records->len; i++)
    {
      helm_table_builder_add (rows, records->pdata[i]);
      helm_record_free (type, records->pdata[i]);
    }
  return helm_table_builder_end (rows);
}

static char *
describe_round (const HelmProbe *probe)
{
  int number = (int) MIN (probe->n_done + 1, probe->n_trials);
  int total = (int) probe->n_trials;

  switch (probe->round)
    {
    case HELM_ROUND_HOSTS:
      return g_strdup_printf (_ ("Measuring within host %d of %d."), number, total);
    case HELM_ROUND_PAIRS:
      return g_strdup_printf (_ ("Measuring link %d of %d."), number, total);
    case HELM_ROUND_RETRIES:
    case HELM_ROUND_DOUBTS:
      return g_strdup (_ ("Trying poor links again."));
    case HELM_ROUND_TOGETHER:
      return g_strdup (_ ("Looking for shared links."));
    default:
      return g_strdup (_ ("Timing broadcasts."));
    }
}

/* @obstacle is why the job waits, if it does. */
static char *
describe_progress (const HelmProbe *probe, const char *obstacle)
{
  if (!probe->job || probe->ended_ms)
    return NULL;
  if (!probe->active)
    return g_strdup_printf (_ ("The last probe, job %ld, ended before it was complete."), (long) probe->job);
  if (obstacle)
    return g_strdup_printf (_ ("The probe waits, as job %ld. %s"), (long) probe->job, obstacle);
  return probe->hosts ? describe_round (probe) : g_strdup (_ ("The probe is starting."));
}

static GVariant *
pack_probe (HelmGrid *grid)
{
  const HelmJob *job = helm_network_find_probe_job (grid);
  g_autoptr (HelmJobRow) row = job && job->n_active == 0 ? helm_job_summarize (grid, job, TRUE) : NULL;
  g_autofree char *progress = NULL;
  HelmProbe probe = *grid->network->probe;

  probe.active = job != NULL;
  probe.waits = row != NULL;
  progress = describe_progress (&probe, row ? row->reason : NULL);
  probe.progress = progress;
  return helm_probe_pack (&probe);
}

GVariant *
helm_op_network_show (HelmEngine *engine, HelmRequest *request, GError **error)
{
  HelmGrid *grid = HELM_GRID (engine);
  g_autoptr (GPtrArray) hosts = helm_hosts_list (grid);
  g_autoptr (GPtrArray) named = helm_network_read_hosts (grid, request, error);

  if (!named)
    return NULL;
  if (helm_dict_get_bool (request->body, "brief"))
    return helm_dict_new ("probe", pack_probe (grid), NULL);
  return helm_dict_new ("probe", pack_probe (grid), "pairs", pack_pairs (grid, hosts, named), "members",
                        pack_members (grid, hosts), "problems", pack_problems (grid, hosts), "sharing",
                        pack_stored (grid, NETWORK_SHARING, helm_sharing_type ()), "broadcasts",
                        pack_stored (grid, NETWORK_BROADCAST, helm_broadcast_type ()), NULL);
}
