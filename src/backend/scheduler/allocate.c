#include "config.h"

#include "backend/scheduler/fair/quotas.h"
#include "backend/scheduler/proximity.h"

#define FIT(fits, i) (&g_array_index (fits, SchedFit, i))

static GArray *
new_fits (void)
{
  return g_array_new (FALSE, FALSE, sizeof (SchedFit));
}

/* Returns whether no later instance could be better. */
static gboolean
consider (const SchedSearch *search, const SchedPe *pe, const SchedQuota *quota, SchedInstance *instance,
          GArray *fits)
{
  SchedFit fit;

  if (search->only_reserved && instance->pools[SCHED_POOL_SLOTS].reserved == 0)
    return FALSE;
  fit = sched_fit (search, pe, instance);
  if (fit.room < sched_get_host_slots (search->request, pe))
    return FALSE;
  fit.room = MIN (fit.room, pe && pe->rule == SCHED_RULE_FIXED ? pe->host_slots : quota->slots_max);
  if (search->request->has_wishes)
    fit.n_missed = sched_count_missed_wishes (search, instance);
  g_array_append_val (fits, fit);
  return sched_is_one_host (pe) && fit.room == quota->slots_max && fit.n_missed == 0;
}

static int
compare_wishes (gconstpointer a, gconstpointer b)
{
  return ((const SchedFit *) a)->n_missed - ((const SchedFit *) b)->n_missed;
}

static int
compare_rooms (gconstpointer a, gconstpointer b)
{
  return ((const SchedFit *) b)->room - ((const SchedFit *) a)->room;
}

/* The instances with room, the best first. For a view of another time, the order of load means nothing. */
static GArray *
gather (const SchedSearch *search, const SchedPe *pe, const SchedQuota *quota)
{
  const SchedGrid *grid = search->grid;
  GArray *fits = new_fits ();

  if (search->view == SCHED_VIEW_NOW)
    {
      GSequenceIter *end = g_sequence_get_end_iter (grid->open);
      GSequenceIter *iter = g_sequence_get_begin_iter (grid->open);

      while (iter != end && !consider (search, pe, quota, g_sequence_get (iter), fits))
        iter = g_sequence_iter_next (iter);
    }
  else
    for (guint i = 0; i < grid->instances->len; i++)
      if (consider (search, pe, quota, grid->instances->pdata[i], fits))
        break;
  if (search->request->has_wishes)
    g_array_sort (fits, compare_wishes);
  return fits;
}

static GArray *
choose_one_host (GArray *fits)
{
  GArray *chosen = new_fits ();
  SchedFit *best = FIT (fits, 0);

  for (guint i = 1; i < fits->len; i++)
    if (FIT (fits, i)->room > best->room)
      best = FIT (fits, i);
  best->slots = best->room;
  return g_array_append_val (chosen, *best);
}

/* Leaves in each host's marked_room the most that it could take as a follower. */
static void
mark_rooms (GArray *fits)
{
  for (guint i = 0; i < fits->len; i++)
    FIT (fits, i)->instance->host->marked_room = 0;
  for (guint i = 0; i < fits->len; i++)
    {
      SchedHost *host = FIT (fits, i)->instance->host;

      if (FIT (fits, i)->can_follow)
        host->marked_room = MAX (host->marked_room, FIT (fits, i)->room);
    }
}

/* The lead, and then one instance of each other host. These are the best ones or, if @roomiest, those that
 * give the most slots. */
static GArray *
list_hosts (SchedGrid *grid, GArray *fits, gboolean roomiest)
{
  GArray *chosen = new_fits ();
  const SchedFit *lead = NULL;
  guint64 mark = ++grid->clock;

  mark_rooms (fits);
  for (guint i = 0; i < fits->len; i++)
    {
      const SchedFit *fit = FIT (fits, i);

      if (fit->can_lead && (!lead || (roomiest && fit->room - fit->instance->host->marked_room >
                                                      lead->room - lead->instance->host->marked_room)))
        lead = fit;
    }
  if (!lead)
    return chosen;
  g_array_append_val (chosen, *lead);
  lead->instance->host->mark = mark;
  for (guint i = 0; i < fits->len; i++)
    {
      const SchedFit *fit = FIT (fits, i);
      SchedHost *host = fit->instance->host;

      if (fit->can_follow && host->mark != mark && (!roomiest || fit->room == host->marked_room))
        {
          host->mark = mark;
          g_array_append_val (chosen, *fit);
        }
    }
  return chosen;
}

/* Gives out up to the quota, drops the hosts that get nothing, and returns the total. */
static int
deal (GArray *chosen, const SchedPe *pe, const SchedQuota *quota)
{
  guint n_hosts = MIN (chosen->len, (guint) quota->hosts_max);
  guint n_with_room = n_hosts;
  int left = quota->slots_max;

  while (left > 0 && n_with_room > 0)
    {
      int portion = pe->rule == SCHED_RULE_ROUND_ROBIN ? MAX (left / (int) n_with_room, 1) : left;

      n_with_room = 0;
      for (guint i = 0; i < n_hosts && left > 0; i++)
        {
          SchedFit *fit = FIT (chosen, i);
          int given = MIN (MIN (portion, left), fit->room - fit->slots);

          fit->slots += given;
          left -= given;
          n_with_room += fit->slots < fit->room;
        }
    }
  while (n_hosts > 0 && FIT (chosen, n_hosts - 1)->slots == 0)
    n_hosts--;
  g_array_set_size (chosen, n_hosts);
  return quota->slots_max - left;
}

typedef struct
{
  GArray *fits;
  int slots;
} Choice;

/* Replaces @best if these instances give more slots. */
static void
choose_hosts (const SchedSearch *search, GArray *fits, const SchedPe *pe, const SchedQuota *quota,
              Choice *best)
{
  for (int roomiest = FALSE; roomiest <= TRUE && best->slots < quota->slots_max; roomiest++)
    {
      g_autoptr (GArray) chosen = NULL;
      int slots;

      if (roomiest && (guint) quota->hosts_max < fits->len)
        g_array_sort (fits, compare_rooms);
      chosen = list_hosts (search->grid, fits, roomiest);
      slots = deal (chosen, pe, quota);
      if (sched_quotas_find_exceeded (search, pe, chosen))
        {
          gboolean hosts_have_room = slots >= quota->slots_min;

          slots = sched_quotas_ration (search, pe, quota, fits, roomiest, chosen);
          if (roomiest && hosts_have_room && MAX (slots, best->slots) < quota->slots_min)
            slots = sched_quotas_search (search, pe, quota, fits, chosen);
        }
      if (slots < quota->slots_min || slots <= best->slots)
        continue;
      g_clear_pointer (&best->fits, g_array_unref);
      *best = (Choice){ g_steal_pointer (&chosen), slots };
    }
}

typedef struct
{
  const SchedSearch *search;
  const SchedPe *pe;
  const SchedQuota *quota;
  Choice *best;
} Contest;

static int
take_offer (GArray *fits, gpointer data)
{
  const Contest *contest = data;

  choose_hosts (contest->search, fits, contest->pe, contest->quota, contest->best);
  return contest->best->slots;
}

static void
choose_close_hosts (const SchedSearch *search, GArray *fits, const SchedPe *pe, const SchedQuota *quota,
                    Choice *best)
{
  sched_offer_close_hosts (search, pe, fits, quota->slots_max, take_offer,
                           &(Contest){ search, pe, quota, best });
}

/* Moves the instances whose hosts have @version to a new array. */
static GArray *
extract_version (GArray *fits, GQuark version)
{
  GArray *extracted = new_fits ();
  guint n_kept = 0;

  for (guint i = 0; i < fits->len; i++)
    if (FIT (fits, i)->instance->host->open_mpi == version)
      g_array_append_val (extracted, *FIT (fits, i));
    else
      *FIT (fits, n_kept++) = *FIT (fits, i);
  g_array_set_size (fits, n_kept);
  return extracted;
}

/* The master's own version comes first, as programs are most likely built there. */
static void
choose_version (const SchedSearch *search, GArray *fits, const SchedPe *pe, const SchedQuota *quota,
                Choice *best)
{
  for (gboolean first = TRUE; fits->len > 0 && best->slots < quota->slots_max; first = FALSE)
    {
      g_autoptr (GArray) same = extract_version (fits, first ? search->grid->local_open_mpi
                                                             : FIT (fits, 0)->instance->host->open_mpi);

      choose_close_hosts (search, same, pe, quota, best);
    }
}

static gboolean
allocate_within (const SchedSearch *search, SchedPe *pe, SchedQuota quota, SchedAllocation *allocation)
{
  g_autoptr (GArray) fits = NULL;
  Choice best = { 0 };

  if (quota.slots_max < quota.slots_min || search->request->problem)
    return FALSE;
  fits = gather (search, pe, &quota);
  if (fits->len == 0)
    return FALSE;
  if (sched_is_one_host (pe))
    best.fits = choose_one_host (fits);
  else if (search->request->each_host)
    choose_hosts (search, fits, pe, &quota, &best);
  else if (pe->match_mpi)
    choose_version (search, fits, pe, &quota, &best);
  else
    choose_close_hosts (search, fits, pe, &quota, &best);
  *allocation = (SchedAllocation){ pe, best.fits };
  return best.fits != NULL;
}

/* Where there is room for a count that the job's list lacks, it tries the next below. */
gboolean
sched_allocate_in (const SchedSearch *search, SchedPe *pe, SchedAllocation *allocation)
{
  SchedQuota quota = sched_get_quota (search, pe);

  while (allocate_within (search, pe, quota, allocation))
    {
      int slots = 0;

      if (!search->request->slot_counts)
        return TRUE;
      for (guint i = 0; i < allocation->fits->len; i++)
        slots += FIT (allocation->fits, i)->slots;
      quota.slots_max = sched_request_round_down (search->request, slots, pe ? pe->host_slots : 1);
      if (quota.slots_max == slots)
        return TRUE;
      sched_allocation_clear (allocation);
    }
  return FALSE;
}

gboolean
sched_allocate (const SchedSearch *search, SchedAllocation *allocation)
{
  g_auto (SchedAllocation) unwanted = { 0 };
  const GPtrArray *pes = search->request->scope->pes;

  sched_request_prepare (search->request, search->grid);
  for (guint i = 0; i < pes->len; i++)
    if (sched_allocate_in (search, pes->pdata[i], allocation ? allocation : &unwanted))
      return TRUE;
  return FALSE;
}

void
sched_allocation_clear (SchedAllocation *self)
{
  g_clear_pointer (&self->fits, g_array_unref);
}
