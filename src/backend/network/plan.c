#include "config.h"

#include "backend/network/plan.h"

#include <math.h>

/* On a large grid, one trial runs for every so many hosts. */
#define HOSTS_FOR_A_TRIAL 16
#define MAX_WIDTH 16
/* Of each kind: links that are measured again, and new ones between groups. */
#define MAX_DOUBTS 64
#define MAX_TEAM_HOSTS 32

typedef struct
{
  const HelmMap *map;
  gint64 job;
  GPtrArray *trials;
  GPtrArray *names;    /* of the hosts that can run MPI together, being of one version */
  GHashTable *known;   /* the same as a set */
  GHashTable *planned; /* "a b" */
} Planner;

#define NAME(planner, i) ((const char *) (planner)->names->pdata[i])

static void
add_trial (GPtrArray *trials, const char *a, const char *b)
{
  g_ptr_array_add (trials, g_strdupv ((char *[]){ (char *) a, (char *) b, NULL }));
}

static void
add_pair (Planner *self, const char *a, const char *b)
{
  char *key = strcmp (a, b) < 0 ? g_strjoin (" ", a, b, NULL) : g_strjoin (" ", b, a, NULL);

  if (g_hash_table_add (self->planned, key))
    add_trial (self->trials, a, b);
}

/* The links that the map has between this planner's hosts. */
static GPtrArray *
list_links (const Planner *self)
{
  g_autoptr (GPtrArray) pairs = helm_map_list_pairs (self->map);
  GPtrArray *links = g_ptr_array_new ();

  for (guint i = 0; i < pairs->len; i++)
    {
      HelmPair *pair = pairs->pdata[i];

      if (!helm_pair_is_within (pair) && g_hash_table_contains (self->known, pair->from) &&
          g_hash_table_contains (self->known, pair->to))
        g_ptr_array_add (links, pair);
    }
  return links;
}

static void
add_stride (Planner *self, guint stride)
{
  guint n = self->names->len;

  for (guint i = 0; i < n; i++)
    add_pair (self, NAME (self, i), NAME (self, (i + stride) % n));
}

/* Neighbours by name are mostly neighbours in the rack, so a sample has those, some further off, and the
 * furthest. One stride is even, for sites that put odd and even hosts on different switches. */
static void
plan_pairs (Planner *self)
{
  g_autoptr (GPtrArray) links = list_links (self);
  guint n = self->names->len;

  if (n <= HELM_MAX_FULL_HOSTS)
    for (guint stride = 1; stride <= n / 2; stride++)
      add_stride (self, stride);
  else
    {
      add_stride (self, 1);
      add_stride (self, 2 * (guint) lround (sqrt (n) / 2));
      add_stride (self, n / 2);
    }
  /* Whatever was bad gets its chance to be mended. */
  for (guint i = 0; i < links->len; i++)
    {
      const HelmPair *pair = links->pdata[i];

      if (pair->state != HELM_LINK_OK)
        add_pair (self, pair->from, pair->to);
    }
}

/* A failed link keeps jobs away, so it must fail twice. */
static void
plan_retries (Planner *self)
{
  g_autoptr (GPtrArray) links = list_links (self);

  for (guint i = 0; i < links->len; i++)
    {
      const HelmPair *pair = links->pdata[i];

      if (pair->state == HELM_LINK_FAILED)
        add_pair (self, pair->to, pair->from);
    }
}

static guint
get_group (const HelmMap *map, const char *name)
{
  return helm_map_find_host (map, name)->group;
}

/* A sample may have split one group in two, by having no link between the parts. */
static void
bridge_groups (Planner *self, const GPtrArray *links)
{
  gsize size = self->map->n_groups + 1;
  g_autofree const char **speakers = g_new0 (const char *, size);
  g_autofree guint8 *bridged = g_malloc0_n (size, size);
  guint limit = self->trials->len + MAX_DOUBTS;

  for (guint i = 0; i < self->names->len; i++)
    if (!helm_map_host_is_cut_off (helm_map_find_host (self->map, NAME (self, i))))
      speakers[get_group (self->map, NAME (self, i))] = NAME (self, i);
  for (guint i = 0; i < links->len; i++)
    {
      const HelmPair *pair = links->pdata[i];
      gsize a = get_group (self->map, pair->from), b = get_group (self->map, pair->to);

      bridged[a * size + b] = bridged[b * size + a] = TRUE;
    }
  for (gsize a = 1; a < size; a++)
    for (gsize b = a + 1; b < size && self->trials->len < limit; b++)
      if (speakers[a] && speakers[b] && !bridged[a * size + b])
        add_pair (self, speakers[a], speakers[b]);
}

/* A link may have looked poor only because of other traffic, the probe's own included. */
static void
plan_doubts (Planner *self)
{
  g_autoptr (GPtrArray) links = list_links (self);
  guint limit = self->trials->len + MAX_DOUBTS;

  for (guint i = 0; i < links->len && self->trials->len < limit; i++)
    {
      const HelmPair *pair = links->pdata[i];

      if (pair->job == self->job && pair->state != HELM_LINK_FAILED && !helm_map_is_close (self->map, pair))
        add_pair (self, pair->to, pair->from);
    }
  bridge_groups (self, links);
}

static int
compare_failures (gconstpointer a, gconstpointer b, gpointer map)
{
  return (int) helm_map_find_host (map, *(char *const *) a)->n_links[HELM_LINK_FAILED] -
         (int) helm_map_find_host (map, *(char *const *) b)->n_links[HELM_LINK_FAILED];
}

static int
compare_groups (gconstpointer a, gconstpointer b, gpointer map)
{
  return (int) get_group (map, *(char *const *) a) - (int) get_group (map, *(char *const *) b);
}

static gboolean
can_join (const HelmMap *map, const GPtrArray *team, const char *name)
{
  const HelmMapHost *host = helm_map_find_host (map, name);

  for (guint i = 0; host->n_links[HELM_LINK_FAILED] > 0 && i < team->len; i++)
    {
      const HelmPair *pair = helm_map_find (map, name, team->pdata[i]);

      if (pair && pair->state == HELM_LINK_FAILED)
        return FALSE;
    }
  return !helm_map_host_is_cut_off (host);
}

/* Hosts with no failed link between them, from all over the grid, in the order of their groups. */
static GPtrArray *
choose_team (Planner *self)
{
  g_autoptr (GPtrArray) sound = g_ptr_array_new ();
  GPtrArray *team = g_ptr_array_new ();
  guint size;

  g_ptr_array_sort_with_data (self->names, compare_failures, (gpointer) self->map);
  for (guint i = 0; i < self->names->len; i++)
    if (can_join (self->map, sound, NAME (self, i)))
      g_ptr_array_add (sound, self->names->pdata[i]);
  g_ptr_array_sort_with_data (sound, compare_groups, (gpointer) self->map);
  size = MIN (sound->len, MAX_TEAM_HOSTS);
  for (guint i = 0; i < size; i++)
    g_ptr_array_add (team, sound->pdata[i * sound->len / size]);
  return team;
}

/* Three ways to pair the team off: across its middle, with neighbours, and mirrored. For four hosts these are
 * all that there are. */
static void
plan_together (Planner *self)
{
  g_autoptr (GPtrArray) team = choose_team (self);
  gsize half = team->len / 2;

  for (int way = 0; way < 3 && half >= 2; way++)
    {
      GStrv ranks = g_new0 (char *, 2 * half + 1);

      for (gsize i = 0; i < half; i++)
        {
          const gsize partners[] = { i + half, 2 * i + 1, team->len - 1 - i };

          ranks[2 * i] = g_strdup (team->pdata[way == 1 ? 2 * i : i]);
          ranks[2 * i + 1] = g_strdup (team->pdata[partners[way]]);
        }
      g_ptr_array_add (self->trials, ranks);
    }
}

static void
plan_broadcast (Planner *self)
{
  g_autoptr (GPtrArray) team = choose_team (self);

  if (team->len < 3)
    return;
  g_ptr_array_add (team, NULL);
  g_ptr_array_add (self->trials, g_strdupv ((GStrv) team->pdata));
}

/* The hosts on which this probe's program has run, in an array for each version; the largest comes first. */
static GPtrArray *
split_by_version (const HelmMap *map, const GArray *hosts, gint64 job)
{
  g_autoptr (GHashTable) by_version = g_hash_table_new (g_str_hash, g_str_equal);
  GPtrArray *sets = g_ptr_array_new_with_free_func ((GDestroyNotify) g_ptr_array_unref);

  for (guint i = 0; i < hosts->len; i++)
    {
      const HelmPlanHost *host = &g_array_index (hosts, HelmPlanHost, i);
      const HelmPair *within = helm_map_find (map, host->name, host->name);
      GPtrArray *names = g_hash_table_lookup (by_version, host->open_mpi);

      if (!within || within->job != job || within->state == HELM_LINK_FAILED)
        continue;
      if (!names)
        {
          g_ptr_array_add (sets, names = g_ptr_array_new ());
          g_hash_table_insert (by_version, (gpointer) host->open_mpi, names);
        }
      g_ptr_array_add (names, (gpointer) host->name);
    }
  for (guint i = 1; i < sets->len; i++)
    if (((GPtrArray *) sets->pdata[i])->len > ((GPtrArray *) sets->pdata[0])->len)
      g_ptr_array_insert (sets, 0, g_ptr_array_steal_index (sets, i));
  return sets;
}

HelmProbePlan
helm_probe_plan (const HelmMap *map, const GArray *hosts, gint64 job, HelmProbeRound round)
{
  static void (*const planners[HELM_N_ROUNDS]) (Planner *) = {
    [HELM_ROUND_PAIRS] = plan_pairs,         [HELM_ROUND_RETRIES] = plan_retries,
    [HELM_ROUND_DOUBTS] = plan_doubts,       [HELM_ROUND_TOGETHER] = plan_together,
    [HELM_ROUND_BROADCAST] = plan_broadcast,
  };
  g_autoptr (GPtrArray) sets = split_by_version (map, hosts, job);
  HelmProbePlan plan = { g_ptr_array_new_with_free_func ((GDestroyNotify) g_strfreev), 1 };

  if (round <= HELM_ROUND_PAIRS)
    plan.width = CLAMP (hosts->len / HOSTS_FOR_A_TRIAL, 1, MAX_WIDTH);
  /* These mostly wait, and one that passes is measured again if it looks poor. */
  if (round == HELM_ROUND_RETRIES)
    plan.width = MAX_WIDTH;
  for (guint i = 0; round == HELM_ROUND_HOSTS && i < hosts->len; i++)
    add_trial (plan.trials, g_array_index (hosts, HelmPlanHost, i).name,
               g_array_index (hosts, HelmPlanHost, i).name);
  for (guint i = 0; planners[round] && i < (round < HELM_ROUND_TOGETHER ? sets->len : MIN (sets->len, 1));
       i++)
    {
      g_autoptr (GHashTable) known = g_hash_table_new (g_str_hash, g_str_equal);
      g_autoptr (GHashTable) planned = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
      Planner planner = { map, job, plan.trials, sets->pdata[i], known, planned };

      for (guint j = 0; j < planner.names->len; j++)
        g_hash_table_add (known, planner.names->pdata[j]);
      planners[round](&planner);
    }
  return plan;
}

void
helm_probe_plan_clear (HelmProbePlan *self)
{
  g_clear_pointer (&self->trials, g_ptr_array_unref);
}
