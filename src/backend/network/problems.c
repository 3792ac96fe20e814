/* Sums up the slow and failed links by cause, so that one bad host is one line however many links it has. */
#include "config.h"

#include "backend/network/map.h"

#include <glib/gi18n-lib.h>

static char *
describe_speed (const HelmMap *map, const HelmPair *pair)
{
  g_autofree char *bandwidth = helm_format_bandwidth (pair->bandwidth_bytes_per_s);
  g_autofree char *latency = helm_format_delay (pair->latency_us * 1e-6);
  g_autofree char *typical_bandwidth = helm_format_bandwidth (map->typical_bytes_per_s);
  g_autofree char *typical_latency = helm_format_delay (map->typical_latency_us * 1e-6);

  /* Translators: two hosts, then a bandwidth and a latency, twice. */
  return g_strdup_printf (_ ("Between %s and %s: %s and %s, where %s and %s are typical."), pair->from,
                          pair->to, bandwidth, latency, typical_bandwidth, typical_latency);
}

static void
blame_host (HelmLinkProblem *problem, const HelmMapHost *host)
{
  guint n_bad = host->n_links[problem->state];
  guint n_all = g_hash_table_size (host->links);

  problem->hosts = g_strdup (host->name);
  problem->summary =
      problem->state == HELM_LINK_FAILED
          ? g_strdup_printf (_ ("%s fails on %u of its %u links."), host->name, n_bad, n_all)
          : g_strdup_printf (_ ("%s is slow on %u of its %u links."), host->name, n_bad, n_all);
}

/* Hosts that each have good links are slow only across the border of their groups. */
static gboolean
is_between_groups (const HelmPair *pair, const HelmMapHost *from, const HelmMapHost *to)
{
  return pair->state == HELM_LINK_SLOW && from->group != to->group && from->n_links[HELM_LINK_OK] > 0 &&
         to->n_links[HELM_LINK_OK] > 0;
}

/* Links with one cause get the same summary. */
static HelmLinkProblem *
explain (const HelmMap *map, const HelmPair *pair)
{
  const HelmMapHost *from = helm_map_find_host (map, pair->from);
  const HelmMapHost *to = helm_map_find_host (map, pair->to);
  gboolean failed = pair->state == HELM_LINK_FAILED;
  HelmLinkProblem *problem = helm_link_problem_new ();

  problem->state = pair->state;
  problem->from = g_strdup (pair->from);
  problem->to = g_strdup (pair->to);
  problem->evidence = failed ? g_strdup (pair->reason) : describe_speed (map, pair);
  if (from == to)
    {
      problem->hosts = g_strdup (pair->from);
      problem->summary = g_strdup_printf (_ ("The probe could not run MPI within %s."), pair->from);
    }
  else if (pair->culprit)
    blame_host (problem, helm_map_find_host (map, pair->culprit));
  else if (is_between_groups (pair, from, to))
    problem->summary = g_strdup_printf (_ ("The links between groups %u and %u are slow."),
                                        MIN (from->group, to->group), MAX (from->group, to->group));
  else
    {
      problem->hosts = g_strjoin (",", pair->from, pair->to, NULL);
      problem->summary = g_strdup_printf (failed ? _ ("The link between %s and %s has failed.")
                                                 : _ ("The link between %s and %s is slow."),
                                          pair->from, pair->to);
    }
  return problem;
}

/* A link between two hosts that are each named for their other links is nothing new. */
static gboolean
goes_without_saying (const HelmPair *pair, GHashTable *culprits)
{
  return !pair->culprit && g_hash_table_contains (culprits, pair->from) &&
         g_hash_table_contains (culprits, pair->to);
}

static void
add_problems (const HelmMap *map, const GPtrArray *pairs, HelmLinkState state, GPtrArray *problems)
{
  g_autoptr (GHashTable) culprits = g_hash_table_new (g_str_hash, g_str_equal);
  g_autoptr (GHashTable) said = g_hash_table_new (g_str_hash, g_str_equal);

  for (int named = TRUE; named >= FALSE; named--)
    for (guint i = 0; i < pairs->len; i++)
      {
        const HelmPair *pair = pairs->pdata[i];
        g_autoptr (HelmLinkProblem) problem = NULL;

        if (pair->state != state || (pair->culprit != NULL) != named || goes_without_saying (pair, culprits))
          continue;
        if (named)
          g_hash_table_add (culprits, pair->culprit);
        problem = explain (map, pair);
        if (g_hash_table_contains (said, problem->summary))
          continue;
        g_hash_table_add (said, problem->summary);
        g_ptr_array_add (problems, g_steal_pointer (&problem));
      }
}

GPtrArray *
helm_map_list_problems (const HelmMap *self)
{
  g_autoptr (GPtrArray) pairs = helm_map_list_pairs (self);
  GPtrArray *problems = g_ptr_array_new_with_free_func ((GDestroyNotify) helm_link_problem_free);

  add_problems (self, pairs, HELM_LINK_FAILED, problems);
  add_problems (self, pairs, HELM_LINK_SLOW, problems);
  return problems;
}
