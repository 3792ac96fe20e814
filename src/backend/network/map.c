#include "config.h"

#include "backend/network/map.h"
#include "common/text.h"

#include <math.h>

#define MIDDLING_BYTES 65536
/* A link is slow with less than this part of the typical bandwidth, or with so many times the typical latency
 * and at least so much more. */
#define SLOW_BANDWIDTH 0.25
#define SLOW_LATENCY 5
#define SLOW_EXTRA_LATENCY_US 200
/* Two hosts are close if neither has a link that is this many times better than theirs. */
#define CLOSE_FACTOR 4

static void
free_host (gpointer data)
{
  HelmMapHost *host = data;

  g_hash_table_unref (host->links);
  g_free (host->name);
  g_free (host);
}

HelmMap *
helm_map_new (void)
{
  HelmMap *self = g_new0 (HelmMap, 1);

  self->hosts = g_hash_table_new_full (g_str_hash, g_str_equal, NULL, free_host);
  self->pairs = g_hash_table_new_full (NULL, NULL, (GDestroyNotify) helm_pair_free, NULL);
  return self;
}

void
helm_map_free (HelmMap *self)
{
  g_hash_table_unref (self->hosts);
  g_hash_table_unref (self->pairs);
  g_free (self);
}

HelmMapHost *
helm_map_find_host (const HelmMap *self, const char *name)
{
  return g_hash_table_lookup (self->hosts, name);
}

HelmPair *
helm_map_find (const HelmMap *self, const char *a, const char *b)
{
  const HelmMapHost *host = helm_map_find_host (self, a);

  if (!host)
    return NULL;
  return g_str_equal (a, b) ? host->within : g_hash_table_lookup (host->links, b);
}

/* @pair is NULL to part them. */
static void
set_link (HelmMap *self, const char *name, char *other, HelmPair *pair)
{
  HelmMapHost *host = helm_map_find_host (self, name);

  if (!host)
    {
      host = g_new0 (HelmMapHost, 1);
      host->name = g_strdup (name);
      host->links = g_hash_table_new (g_str_hash, g_str_equal);
      g_hash_table_insert (self->hosts, host->name, host);
    }
  if (g_str_equal (name, other))
    host->within = pair;
  else if (pair)
    g_hash_table_insert (host->links, other, pair);
  else
    g_hash_table_remove (host->links, other);
  if (!host->within && g_hash_table_size (host->links) == 0)
    g_hash_table_remove (self->hosts, name);
  self->judged = FALSE;
}

void
helm_map_remove (HelmMap *self, HelmPair *pair)
{
  set_link (self, pair->from, pair->to, NULL);
  set_link (self, pair->to, pair->from, NULL);
  g_hash_table_remove (self->pairs, pair);
}

void
helm_map_put (HelmMap *self, HelmPair *pair)
{
  HelmPair *old = helm_map_find (self, pair->from, pair->to);
  char *first = pair->to;

  if (old)
    helm_map_remove (self, old);
  if (helm_compare_names (pair->from, pair->to) > 0)
    {
      pair->to = pair->from;
      pair->from = first;
    }
  g_hash_table_add (self->pairs, pair);
  set_link (self, pair->from, pair->to, pair);
  set_link (self, pair->to, pair->from, pair);
}

static GPtrArray *
list_sorted (GHashTable *table, GCompareFunc compare)
{
  GPtrArray *list = g_ptr_array_sized_new (g_hash_table_size (table));
  GHashTableIter iter;
  gpointer value;

  g_hash_table_iter_init (&iter, table);
  while (g_hash_table_iter_next (&iter, NULL, &value))
    g_ptr_array_add (list, value);
  g_ptr_array_sort (list, compare);
  return list;
}

static int
compare_hosts (gconstpointer a, gconstpointer b)
{
  return helm_compare_names ((*(HelmMapHost *const *) a)->name, (*(HelmMapHost *const *) b)->name);
}

GPtrArray *
helm_map_list_hosts (const HelmMap *self)
{
  return list_sorted (self->hosts, compare_hosts);
}

static int
compare_pairs (gconstpointer a, gconstpointer b)
{
  const HelmPair *x = *(HelmPair *const *) a, *y = *(HelmPair *const *) b;
  int order = helm_compare_names (x->from, y->from);

  return order ? order : helm_compare_names (x->to, y->to);
}

GPtrArray *
helm_map_list_pairs (const HelmMap *self)
{
  return list_sorted (self->pairs, compare_pairs);
}

double
helm_pair_get_cost_s (const HelmPair *pair)
{
  return pair->state == HELM_LINK_FAILED
             ? INFINITY
             : pair->latency_us * 1e-6 + MIDDLING_BYTES / pair->bandwidth_bytes_per_s;
}

/* Slow links */

static void
find_best_links (HelmMapHost *host)
{
  GHashTableIter iter;
  const HelmPair *pair;

  host->best_bytes_per_s = 0;
  host->best_latency_us = host->best_cost_s = INFINITY;
  g_hash_table_iter_init (&iter, host->links);
  while (g_hash_table_iter_next (&iter, NULL, (gpointer *) &pair))
    if (pair->state != HELM_LINK_FAILED)
      {
        host->best_bytes_per_s = MAX (host->best_bytes_per_s, pair->bandwidth_bytes_per_s);
        host->best_latency_us = MIN (host->best_latency_us, pair->latency_us);
        host->best_cost_s = fmin (host->best_cost_s, helm_pair_get_cost_s (pair));
      }
}

static int
compare_numbers (gconstpointer a, gconstpointer b)
{
  double x = *(const double *) a, y = *(const double *) b;

  return (x > y) - (x < y);
}

/* The median of the hosts' best links. That of all links would not do: one bad host in four spoils half. */
static void
find_typical (HelmMap *self, const GPtrArray *hosts)
{
  g_autoptr (GArray) bandwidths = g_array_new (FALSE, FALSE, sizeof (double));
  g_autoptr (GArray) latencies = g_array_new (FALSE, FALSE, sizeof (double));
  guint n;

  for (guint i = 0; i < hosts->len; i++)
    {
      HelmMapHost *host = hosts->pdata[i];

      find_best_links (host);
      if (host->best_bytes_per_s == 0)
        continue;
      g_array_append_val (bandwidths, host->best_bytes_per_s);
      g_array_append_val (latencies, host->best_latency_us);
    }
  g_array_sort (bandwidths, compare_numbers);
  g_array_sort (latencies, compare_numbers);
  n = bandwidths->len;
  self->typical_bytes_per_s = n ? g_array_index (bandwidths, double, n / 2) : 0;
  self->typical_latency_us = n ? g_array_index (latencies, double, (n - 1) / 2) : 0;
}

static HelmLinkState
rate (const HelmMap *self, const HelmPair *pair)
{
  double usual_us = self->typical_latency_us;

  if (pair->state == HELM_LINK_FAILED || helm_pair_is_within (pair))
    return pair->state;
  return pair->bandwidth_bytes_per_s < self->typical_bytes_per_s * SLOW_BANDWIDTH ||
                 pair->latency_us > MAX (usual_us * SLOW_LATENCY, usual_us + SLOW_EXTRA_LATENCY_US)
             ? HELM_LINK_SLOW
             : HELM_LINK_OK;
}

/* One bad link could be either end's fault. It takes a second, and another end that does better. */
static gboolean
is_to_blame (const HelmMapHost *host, const HelmMapHost *other, gint64 state)
{
  if (host->n_links[state] < 2)
    return FALSE;
  if (state == HELM_LINK_FAILED)
    return host->n_links[state] > other->n_links[state] && !helm_map_host_is_cut_off (other);
  return host->n_links[HELM_LINK_OK] == 0 && other->n_links[HELM_LINK_OK] > 0;
}

static const char *
find_culprit (const HelmMap *self, const HelmPair *pair)
{
  const HelmMapHost *from = helm_map_find_host (self, pair->from);
  const HelmMapHost *to = helm_map_find_host (self, pair->to);

  if (pair->state == HELM_LINK_OK)
    return NULL;
  if (from == to || is_to_blame (from, to, pair->state))
    return from->name;
  return is_to_blame (to, from, pair->state) ? to->name : NULL;
}

/* Close groups */

gboolean
helm_map_is_close (const HelmMap *self, const HelmPair *pair)
{
  return pair->state == HELM_LINK_OK &&
         helm_pair_get_cost_s (pair) <=
             CLOSE_FACTOR * MIN (helm_map_find_host (self, pair->from)->best_cost_s,
                                 helm_map_find_host (self, pair->to)->best_cost_s);
}

/* All that a chain of close links leads to from @first. */
static GPtrArray *
gather_group (const HelmMap *self, HelmMapHost *first)
{
  GPtrArray *members = g_ptr_array_new ();

  first->group = G_MAXUINT;
  g_ptr_array_add (members, first);
  for (guint i = 0; i < members->len; i++)
    {
      GHashTableIter iter;
      gpointer name, pair;

      g_hash_table_iter_init (&iter, ((HelmMapHost *) members->pdata[i])->links);
      while (g_hash_table_iter_next (&iter, &name, &pair))
        {
          HelmMapHost *other = helm_map_find_host (self, name);

          if (other->group || !helm_map_is_close (self, pair))
            continue;
          other->group = G_MAXUINT;
          g_ptr_array_add (members, other);
        }
    }
  return members;
}

static int
compare_sizes (gconstpointer a, gconstpointer b)
{
  return (int) (*(GPtrArray *const *) b)->len - (int) (*(GPtrArray *const *) a)->len;
}

static void
find_groups (HelmMap *self, const GPtrArray *hosts)
{
  g_autoptr (GPtrArray) groups = g_ptr_array_new_with_free_func ((GDestroyNotify) g_ptr_array_unref);

  for (guint i = 0; i < hosts->len; i++)
    {
      HelmMapHost *host = hosts->pdata[i];

      if (!host->group && g_hash_table_size (host->links) > 0)
        g_ptr_array_add (groups, gather_group (self, host));
    }
  g_ptr_array_sort (groups, compare_sizes);
  for (guint i = 0; i < groups->len; i++)
    {
      const GPtrArray *members = groups->pdata[i];

      for (guint j = 0; j < members->len; j++)
        ((HelmMapHost *) members->pdata[j])->group = i + 1;
    }
  self->n_groups = groups->len;
}

void
helm_map_judge (HelmMap *self)
{
  g_autoptr (GPtrArray) hosts = self->judged ? NULL : helm_map_list_hosts (self);
  GHashTableIter iter;
  HelmPair *pair;

  if (!hosts)
    return;
  for (guint i = 0; i < hosts->len; i++)
    {
      HelmMapHost *host = hosts->pdata[i];

      memset (host->n_links, 0, sizeof host->n_links);
      host->group = 0;
    }
  find_typical (self, hosts);
  g_hash_table_iter_init (&iter, self->pairs);
  while (g_hash_table_iter_next (&iter, (gpointer *) &pair, NULL))
    {
      pair->state = rate (self, pair);
      if (helm_pair_is_within (pair))
        continue;
      helm_map_find_host (self, pair->from)->n_links[pair->state]++;
      helm_map_find_host (self, pair->to)->n_links[pair->state]++;
    }
  g_hash_table_iter_init (&iter, self->pairs);
  while (g_hash_table_iter_next (&iter, (gpointer *) &pair, NULL))
    {
      g_free (pair->culprit);
      pair->culprit = g_strdup (find_culprit (self, pair));
    }
  find_groups (self, hosts);
  self->judged = TRUE;
}
