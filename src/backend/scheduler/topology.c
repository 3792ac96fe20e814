#include "config.h"

#include "backend/scheduler/private.h"
#include "backend/scheduler/proximity.h"
#include "backend/scheduler/topology.h"

#include <glib/gi18n-lib.h>

/* The most slots without a failed link are a maximum independent set, so the search is greedy, from so many
 * starting hosts at most. */
#define MAX_SEEDS 16

#define FIT(fits, i) (&g_array_index (fits, SchedFit, i))

typedef struct
{
  guint group;
  gboolean cut_off;
  GPtrArray *failures; /* of Node */
  guint64 mark;        /* on the grid's clock: it is in the set that is being made */
} Node;

struct HelmTopology
{
  GHashTable *nodes; /* by the host's name */
  guint n_groups;
  guint n_failures;
};

static void
free_node (gpointer data)
{
  g_ptr_array_unref (((Node *) data)->failures);
  g_free (data);
}

HelmTopology *
helm_topology_new (void)
{
  HelmTopology *self = g_new0 (HelmTopology, 1);

  self->nodes = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, free_node);
  return self;
}

void
helm_topology_free (HelmTopology *self)
{
  g_hash_table_unref (self->nodes);
  g_free (self);
}

void
helm_topology_add_host (HelmTopology *self, const char *host, guint group, gboolean cut_off)
{
  Node *node = g_new (Node, 1);

  *node = (Node){ group, cut_off, g_ptr_array_new () };
  g_hash_table_insert (self->nodes, g_strdup (host), node);
  self->n_groups = MAX (self->n_groups, group);
}

void
helm_topology_add_failure (HelmTopology *self, const char *a, const char *b)
{
  Node *first = g_hash_table_lookup (self->nodes, a);
  Node *second = g_hash_table_lookup (self->nodes, b);

  g_return_if_fail (first && second);

  g_ptr_array_add (first->failures, second);
  g_ptr_array_add (second->failures, first);
  self->n_failures++;
}

void
helm_scheduler_set_topology (HelmScheduler *self, HelmTopology *topology)
{
  SchedGrid *grid = &self->grid;

  /* A network that is all one costs a pass nothing. */
  if (topology->n_groups <= 1 && topology->n_failures == 0)
    g_clear_pointer (&topology, helm_topology_free);
  if (!topology && !grid->topology)
    return;
  g_clear_pointer (&grid->topology, helm_topology_free);
  grid->topology = topology;
  sched_update (self, 0);
  for (guint i = 0; i < grid->hosts->len; i++)
    sched_grid_note_improvement (grid, grid->hosts->pdata[i]);
  self->reservation.review_ms = SCHED_NOT_YET;
}

/* Choosing hosts */

/* A fit with its place in the network. */
typedef struct
{
  SchedFit fit;
  Node *node; /* or NULL */
  guint group;
  int group_room;
} Entry;

#define ENTRY(entries, i) (&g_array_index (entries, Entry, i))

typedef struct
{
  SchedGrid *grid;
  int enough;
  SchedOfferFunc offer;
  gpointer user_data;
  int slots;
} Offering;

static Node *
find_node (const SchedGrid *grid, const SchedFit *fit)
{
  return g_hash_table_lookup (grid->topology->nodes, fit->instance->host->name);
}

static guint
count_failures (const Entry *entry)
{
  if (!entry->node)
    return 0;
  return entry->node->cut_off ? G_MAXINT : entry->node->failures->len;
}

static gboolean
can_join (const Entry *entry, const Entry *first, guint64 mark)
{
  if (entry->fit.instance->host == first->fit.instance->host)
    return TRUE;
  if ((entry->node && entry->node->cut_off) || (first->node && first->node->cut_off))
    return FALSE;
  for (guint i = 0; entry->node && i < entry->node->failures->len; i++)
    if (((const Node *) entry->node->failures->pdata[i])->mark == mark)
      return FALSE;
  return TRUE;
}

/* Offers @seed's host and, in their order, the others that reach all of those before them. */
static void
offer_from (Offering *self, const GArray *entries, const Entry *seed)
{
  g_autoptr (GArray) fits = g_array_sized_new (FALSE, FALSE, sizeof (SchedFit), entries->len);
  guint64 mark = ++self->grid->clock;

  if (seed->node)
    seed->node->mark = mark;
  for (guint i = 0; i < entries->len; i++)
    {
      const Entry *entry = ENTRY (entries, i);

      if (!can_join (entry, seed, mark))
        continue;
      if (entry->node)
        entry->node->mark = mark;
      g_array_append_val (fits, entry->fit);
    }
  self->slots = self->offer (fits, self->user_data);
}

static int
compare_failures (gconstpointer a, gconstpointer b)
{
  const Entry *x = a, *y = b;

  if (count_failures (x) != count_failures (y))
    return (int) count_failures (x) - (int) count_failures (y);
  return y->fit.room - x->fit.room;
}

/* The best hosts come first. If they shut too many others out, those with the fewest failed links do. */
static void
offer_connected (Offering *self, GArray *entries)
{
  guint n_seeds = 0;

  offer_from (self, entries, ENTRY (entries, 0));
  if (self->grid->topology->n_failures == 0 || self->slots >= self->enough)
    return;
  g_array_sort (entries, compare_failures);
  for (guint i = 0; i < entries->len && n_seeds < MAX_SEEDS && self->slots < self->enough; i++)
    if (i == 0 || count_failures (ENTRY (entries, i)) > 0)
      {
        offer_from (self, entries, ENTRY (entries, i));
        n_seeds++;
      }
}

/* Each group in turn, in the order of their best hosts. */
static void
offer_groups (Offering *self, const GArray *entries)
{
  g_autofree GArray **by_group = g_new0 (GArray *, self->grid->topology->n_groups + 1);
  g_autoptr (GPtrArray) groups = g_ptr_array_new_with_free_func ((GDestroyNotify) g_array_unref);

  for (guint i = 0; i < entries->len; i++)
    {
      GArray **group = &by_group[ENTRY (entries, i)->group];

      if (!*group)
        g_ptr_array_add (groups, *group = g_array_new (FALSE, FALSE, sizeof (Entry)));
      g_array_append_vals (*group, ENTRY (entries, i), 1);
    }
  for (guint i = 0; i < groups->len && self->slots < self->enough; i++)
    offer_connected (self, groups->pdata[i]);
}

static int
compare_group_rooms (gconstpointer a, gconstpointer b)
{
  const Entry *x = a, *y = b;

  if (x->fit.n_missed != y->fit.n_missed)
    return x->fit.n_missed - y->fit.n_missed;
  return x->group_room != y->group_room ? y->group_room - x->group_room : (int) x->group - (int) y->group;
}

/* So that a job spans as few groups as it can, and a lone slow host comes last. */
static void
sort_by_group_room (const HelmTopology *topology, GArray *entries)
{
  g_autofree int *rooms = g_new0 (int, topology->n_groups + 1);

  for (guint i = 0; i < entries->len; i++)
    {
      const Entry *entry = ENTRY (entries, i);

      rooms[entry->group] = MIN (rooms[entry->group] + entry->fit.room, HELM_MAX_SLOTS);
    }
  for (guint i = 0; i < entries->len; i++)
    ENTRY (entries, i)->group_room = rooms[ENTRY (entries, i)->group];
  g_array_sort (entries, compare_group_rooms);
}

void
sched_offer_close_hosts (const SchedSearch *search, const SchedPe *pe, GArray *fits, int enough,
                         SchedOfferFunc offer, gpointer user_data)
{
  Offering offering = { search->grid, enough, offer, user_data };
  g_autoptr (GArray) entries = NULL;
  gboolean by_group;

  if (!search->grid->topology || search->any_network || fits->len == 0)
    {
      offer (fits, user_data);
      return;
    }
  by_group = pe->closeness != SCHED_CLOSENESS_IGNORE && search->grid->topology->n_groups > 1;
  entries = g_array_sized_new (FALSE, FALSE, sizeof (Entry), fits->len);
  for (guint i = 0; i < fits->len; i++)
    {
      Entry entry = { *FIT (fits, i), find_node (search->grid, FIT (fits, i)) };

      entry.group = entry.node ? entry.node->group : 0;
      g_array_append_val (entries, entry);
    }
  if (by_group)
    {
      offer_groups (&offering, entries);
      if (offering.slots > 0 || pe->closeness == SCHED_CLOSENESS_REQUIRE)
        return;
      sort_by_group_room (search->grid->topology, entries);
    }
  offer_connected (&offering, entries);
}

/* Reasons */

static gboolean
has_failed (const Node *a, const Node *b)
{
  return (a && a->cut_off) || (b && b->cut_off) || (a && g_ptr_array_find (a->failures, b, NULL));
}

static char *
describe_failure (const SchedGrid *grid, const GArray *fits)
{
  for (guint i = 0; i < fits->len; i++)
    {
      const Node *node = find_node (grid, FIT (fits, i));

      for (guint j = 0; node && node->failures->len > 0 && j < fits->len; j++)
        if (j != i && has_failed (node, find_node (grid, FIT (fits, j))))
          return g_strdup_printf (_ ("the link between %s and %s has failed"),
                                  FIT (fits, i)->instance->host->name, FIT (fits, j)->instance->host->name);
    }
  return NULL;
}

char *
sched_describe_network_obstacle (const SchedSearch *search, SchedPe *pe, const char **remedy)
{
  SchedSearch blind = *search;
  g_auto (SchedAllocation) allocation = { 0 };
  char *clause;

  blind.any_network = blind.least = TRUE;
  if (!search->grid->topology || sched_is_one_host (pe) || !sched_allocate_in (&blind, pe, &allocation))
    return NULL;
  clause = describe_failure (search->grid, allocation.fits);
  if (remedy)
    *remedy = clause ? _ ("ask for fewer, or mend the link and probe it again")
                     : _ ("ask for fewer, or change the parallel environment’s close_hosts");
  if (clause || pe->closeness != SCHED_CLOSENESS_REQUIRE)
    return clause;
  return g_strdup (_ ("no group of close hosts has room for that many"));
}
