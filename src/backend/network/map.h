/* The measured links and what follows from them: which are slow, whose fault that is, and which hosts are
 * close. It does no I/O. */
#pragma once

#include "common/network.h"

typedef struct
{
  char *name;
  HelmPair *within;  /* or NULL */
  GHashTable *links; /* HelmPair by the other host's name */

  /* These are set by helm_map_judge (). */
  guint n_links[HELM_LINK_FAILED + 1]; /* by state */
  double best_bytes_per_s;
  double best_latency_us;
  double best_cost_s;
  guint group; /* from 1, the largest first; 0 without a link */
} HelmMapHost;

typedef struct
{
  GHashTable *hosts; /* HelmMapHost by name */
  GHashTable *pairs; /* the set that owns them */
  gboolean judged;
  guint n_groups;
  double typical_bytes_per_s; /* 0 without a link that works */
  double typical_latency_us;
} HelmMap;

HelmMap *helm_map_new (void);
void helm_map_free (HelmMap *self);

/* Takes @pair, and puts its hosts in order. Its state need only say whether it has failed. */
void helm_map_put (HelmMap *self, HelmPair *pair);
void helm_map_remove (HelmMap *self, HelmPair *pair);
HelmPair *helm_map_find (const HelmMap *self, const char *a, const char *b);
HelmMapHost *helm_map_find_host (const HelmMap *self, const char *name);
/* By name. */
GPtrArray *helm_map_list_hosts (const HelmMap *self);
GPtrArray *helm_map_list_pairs (const HelmMap *self);

/* Brings the states, culprits and groups up to date. */
void helm_map_judge (HelmMap *self);
/* These need a judged map. */
gboolean helm_map_is_close (const HelmMap *self, const HelmPair *pair);
/* Of HelmLinkProblem, which the array frees; failures first. */
GPtrArray *helm_map_list_problems (const HelmMap *self);

/* The time of a middling message, by which links are compared; infinite if the link has failed. */
double helm_pair_get_cost_s (const HelmPair *pair);

static inline gboolean
helm_pair_is_within (const HelmPair *pair)
{
  return g_str_equal (pair->from, pair->to);
}

/* All of its links have failed, and they are enough to expect the same of those that were not tried. */
static inline gboolean
helm_map_host_is_cut_off (const HelmMapHost *host)
{
  return host->n_links[HELM_LINK_FAILED] >= 2 &&
         host->n_links[HELM_LINK_OK] + host->n_links[HELM_LINK_SLOW] == 0;
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC (HelmMap, helm_map_free)
