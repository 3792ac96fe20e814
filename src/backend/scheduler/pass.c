/* One pass: goes through the lanes in turn, and starts each one's first job that fits.
 *
 * Most waiting jobs are never looked at. A class that failed sleeps until a host or a pool that it could use
 * gains something, and the lineup skips whatever needs more than the grid has free. */
#include "config.h"

#include "backend/scheduler/private.h"

#define ALARM_RECHECK_MS 500
#define MAX_SIEVES (5 + 2 * SCHED_N_METER_SIGNALS)

static const SchedKey before_all = { -G_MAXINT64 };
static const SchedKey after_all = { G_MAXINT64 };

typedef enum
{
  SUPPLY_FREE,
  SUPPLY_UNRESERVED,
  SUPPLY_DRAINED,
  N_SUPPLIES,
} Supply;

typedef struct
{
  HelmScheduler *scheduler;
  SchedGrid *grid;
  GPtrArray *placements;
  guint64 pool_signals;
  float shared[SCHED_N_NEEDS];       /* the amounts left in the pools that hosts share */
  SchedSummary supplies[N_SUPPLIES]; /* upper bounds, tightened only once a job has failed */
  gboolean supplies_exact;
  gboolean holder_tried;
} Pass;

typedef struct
{
  SchedSummary items[MAX_SIEVES];
  guint n_items;
} Sieves;

static void
raise_supply (const SchedSearch *search, const SchedInstance *instance, int pool, float *supply)
{
  double left = sched_get_left (search, instance, pool);

  if (isnan (left) && !isnan (sched_pool_get_left (&search->grid->level.pools[pool])))
    left = INFINITY;
  if (left > *supply)
    *supply = (float) left;
}

static void
measure_supply (const SchedSearch *search, float *needs)
{
  const SchedGrid *grid = search->grid;
  double total = 0;

  needs[SCHED_NEED_HOST_SLOTS] = 0;
  memset (&needs[SCHED_NEED_AMOUNTS], 0, SCHED_N_AMOUNTS * sizeof *needs);
  for (guint i = 0; i < grid->hosts->len; i++)
    {
      const GPtrArray *instances = ((const SchedHost *) grid->hosts->pdata[i])->instances;
      double most = 0;

      for (guint j = 0; j < instances->len; j++)
        {
          const SchedInstance *instance = instances->pdata[j];
          gboolean open =
              search->view == SCHED_VIEW_NOW ? !!instance->place : sched_instance_is_usable (instance);
          double slots = open ? sched_get_left (search, instance, SCHED_POOL_SLOTS) : 0;

          if (slots < 1)
            continue;
          most = MAX (most, slots);
          for (int pool = SCHED_POOL_SLOTS + 1; pool < (int) grid->resources->consumables->len; pool++)
            raise_supply (search, instance, pool, &needs[SCHED_NEED_POOL (pool)]);
        }
      total += most;
      needs[SCHED_NEED_HOST_SLOTS] = MAX (needs[SCHED_NEED_HOST_SLOTS], (float) most);
    }
  needs[SCHED_NEED_SLOTS] = (float) total;
}

static void
measure_supplies (Pass *self)
{
  SchedSearch search = sched_search_now (self->scheduler, NULL, FALSE);

  self->supplies_exact = TRUE;
  measure_supply (&search, self->supplies[SUPPLY_FREE].needs);
  search = sched_search_now (self->scheduler, NULL, TRUE);
  if (self->scheduler->reservation.job)
    measure_supply (&search, self->supplies[SUPPLY_UNRESERVED].needs);
  search.view = SCHED_VIEW_DRAINED;
  if (isinf (self->supplies[SUPPLY_DRAINED].needs[SCHED_NEED_SLOTS]))
    measure_supply (&search, self->supplies[SUPPLY_DRAINED].needs);
}

static SchedSummary *
add_sieve (Sieves *sieves, const SchedSummary *supply, guint64 signals)
{
  SchedSummary *sieve = &sieves->items[sieves->n_items++];

  *sieve = *supply;
  sieve->signals = signals;
  return sieve;
}

/* Lets through those that got one of @signals, and those not yet tried in this epoch. Only the latter may be
 * held back by a shared pool: they stay untried, whereas a signal would be lost. */
static void
add_fit_sieves (const Pass *self, Sieves *sieves, const SchedSummary *supply, guint64 signals)
{
  float *needs = add_sieve (sieves, supply, SCHED_SIGNAL_ANY)->needs;

  needs[SCHED_NEED_EPOCH] = (float) (self->grid->epoch - 1);
  for (int i = SCHED_NEED_AMOUNTS; i < SCHED_N_NEEDS; i++)
    needs[i] = MIN (needs[i], self->shared[i]);
  add_sieve (sieves, supply, signals);
}

static SchedSummary *
add_overdue_sieve (const Pass *self, Sieves *sieves, guint64 signals)
{
  SchedSummary *sieve = add_sieve (sieves, &self->supplies[SUPPLY_DRAINED], signals);

  sieve->needs[SCHED_NEED_SINCE] = sched_get_overdue_since (self->scheduler);
  return sieve;
}

/* Lets through those for which a quota now has enough. */
static void
add_meter_sieves (const Pass *self, Sieves *sieves, const SchedLane *lane, gboolean yields, gboolean reserves)
{
  float left[SCHED_N_METER_SIGNALS];

  sched_quotas_measure_waits (self->grid, lane, yields, left);
  for (guint i = 0; i < MIN (lane->meters->len, SCHED_N_METER_SIGNALS); i++)
    {
      add_sieve (sieves, &self->supplies[SUPPLY_FREE], SCHED_METER_SIGNAL (i))->needs[SCHED_NEED_METER] =
          left[i];
      if (reserves)
        add_overdue_sieve (self, sieves, SCHED_METER_SIGNAL (i))->needs[SCHED_NEED_METER] = left[i];
    }
}

/* For the classes of @lane or, if that is NULL, for the lanes. Only a lane knows what its meter signals mean.
 */
static Sieves
make_sieves (const Pass *self, gboolean yields, gboolean reserves, const SchedLane *lane)
{
  guint64 meter_signals = lane ? 0 : SCHED_METER_SIGNALS;
  guint64 signals = lane && lane->missed_signals
                        ? G_MAXUINT64
                        : self->grid->signals | self->pool_signals | SCHED_SIGNAL_PASS | meter_signals;
  SchedSummary available = self->supplies[SUPPLY_FREE];
  Sieves sieves = { 0 };

  if (yields)
    {
      available.needs[SCHED_NEED_RUN_TIME] = (float) sched_search_now (self->scheduler, NULL, TRUE).window_s;
      add_fit_sieves (self, &sieves, &self->supplies[SUPPLY_UNRESERVED], signals);
    }
  add_fit_sieves (self, &sieves, &available, signals);
  if (reserves)
    add_overdue_sieve (self, &sieves, SCHED_SIGNAL_MAY_RESERVE | meter_signals);
  if (lane && lane->meters)
    add_meter_sieves (self, &sieves, lane, yields, reserves);
  return sieves;
}

static gboolean
has_what_was_wanted (const SchedPool *pool)
{
  return pool->least_wanted > 0 && sched_pool_get_left (pool) >= pool->least_wanted * (1 - 1e-6);
}

static void
measure_shared_pools (Pass *self)
{
  const SchedGrid *grid = self->grid;

  self->pool_signals = 0;
  memset (self->shared, 0, sizeof self->shared);
  for (guint i = 0; i < grid->resources->consumables->len; i++)
    {
      double left = sched_least (sched_pool_get_left (&grid->level.pools[i]), INFINITY);

      if (i != SCHED_POOL_SLOTS)
        self->shared[SCHED_NEED_POOL (i)] = MAX (self->shared[SCHED_NEED_POOL (i)], (float) left);
      if (has_what_was_wanted (&grid->level.pools[i]))
        self->pool_signals |= SCHED_POOL_SIGNAL (i);
    }
  for (guint i = 0; i < grid->pes->len; i++)
    if (has_what_was_wanted (&((const SchedPe *) grid->pes->pdata[i])->pool))
      self->pool_signals |= SCHED_PE_SIGNAL (i);
}

static gboolean
has_room_on_gainer (const SchedSearch *search, const SchedPe *pe, guint64 since)
{
  for (const GList *link = search->grid->gainers.head; link; link = link->next)
    {
      const SchedHost *host = link->data;

      if (host->gained_at <= since)
        break;
      for (guint i = 0; i < host->instances->len; i++)
        {
          SchedInstance *instance = host->instances->pdata[i];

          if (instance->place &&
              sched_fit (search, pe, instance).room >= sched_get_host_slots (search->request, pe))
            return TRUE;
        }
    }
  return FALSE;
}

/* On failure, puts the class to sleep until what it lacked may have come. */
static gboolean
allocate_class (Pass *self, SchedClass *class, const SchedSearch *search, SchedAllocation *allocation)
{
  SchedRequest *request = class->request;
  SchedSleep sleep = { 0, INFINITY };
  gboolean hosts_alone = TRUE;

  sched_request_prepare (request, self->grid);
  for (guint i = 0; i < request->scope->pes->len; i++)
    {
      SchedPe *pe = request->scope->pes->pdata[i];
      SchedQuota quota = sched_get_quota (search, pe);
      guint64 open_hosts;

      if (quota.pool)
        {
          guint64 signal =
              quota.resource ? SCHED_POOL_SIGNAL (quota.resource->pool) : SCHED_PE_SIGNAL (pe->index);

          if (quota.pool->least_wanted == 0 || quota.wanted < quota.pool->least_wanted)
            quota.pool->least_wanted = quota.wanted;
          self->pool_signals |= has_what_was_wanted (quota.pool) ? signal : 0;
          sleep.signals |= signal | SCHED_SIGNAL_MAY_RESERVE;
          hosts_alone = FALSE;
          continue;
        }
      open_hosts = self->grid->quotas ? sched_quotas_add_waits (class, search, pe, &sleep) : G_MAXUINT64;
      hosts_alone &= !(sleep.signals & SCHED_METER_SIGNALS);
      if (!open_hosts)
        continue;
      if ((class->failed_at == 0 || has_room_on_gainer (search, pe, class->failed_at)) &&
          sched_allocate_in (search, pe, allocation))
        return TRUE;
      sleep.signals |=
          SCHED_SIGNAL_MAY_RESERVE |
          (open_hosts & (request->scope->signals | (request->lead_scope ? request->lead_scope->signals : 0)));
      if (!sched_is_one_host (pe) && quota.hosts_max < HELM_MAX_SLOTS)
        {
          sleep.signals |= SCHED_SIGNAL_PASS;
          hosts_alone = FALSE;
        }
    }
  if (hosts_alone)
    class->failed_at = self->grid->clock;
  sched_class_put_to_sleep (self->scheduler, class, sleep);
  return FALSE;
}

static void
start (Pass *self, SchedJob *job, const SchedSearch *search, const SchedAllocation *largest)
{
  HelmScheduler *scheduler = self->scheduler;
  g_auto (SchedAllocation) smaller = { 0 };
  const SchedAllocation *allocation = sched_resize (scheduler, job->id, search, largest, &smaller);
  SchedClass *class = job->class;
  SchedLane *lane = class->lane;
  HelmPlacement *placement = sched_allocation_to_placement (allocation, search, job->id);

  sched_quotas_note_start (scheduler, job, search, allocation);
  sched_book (scheduler, placement, self->grid->now_ms);
  g_ptr_array_add (self->placements, placement);
  lane->user->turn = ++scheduler->turn;
  class->failed_at = 0;
  class->node.own.needs[SCHED_NEED_EPOCH] = 0;
  sched_job_set_ready (scheduler, job, job->n_ready - 1);
  sched_class_sync (scheduler, class);
  measure_shared_pools (self);
  self->supplies_exact = FALSE;
}

static gboolean
start_holder (Pass *self)
{
  SchedJob *job = self->scheduler->reservation.job;
  const SchedLane *lane = job->class->lane;
  SchedSearch search = sched_search_now (self->scheduler, job->class->request, FALSE);
  g_auto (SchedAllocation) allocation = { 0 };

  self->holder_tried = TRUE;
  if (sched_find_capped (self->scheduler, lane->user, lane->group, FALSE) ||
      !sched_allocate (&search, &allocation))
    return FALSE;
  sched_reservation_cancel (self->scheduler);
  start (self, job, &search, &allocation);
  return TRUE;
}

static gboolean
may_reserve (const HelmScheduler *scheduler, gint64 priority)
{
  return !scheduler->reservation.job || priority > scheduler->reservation.job->class->lane->priority;
}

/* Of the overdue classes at the priority of @class, the first of the user who reserved longest ago. Going by
 * the usual turns, a user whose small jobs keep starting would never get to reserve. Fair share
 * keeps its own order. */
static SchedClass *
choose_claimant (const Pass *self, SchedClass *class)
{
  HelmScheduler *scheduler = self->scheduler;
  Sieves sieves = { 0 };
  SchedKey cursor = { class->lane->node.key.rank, G_MININT64 };
  SchedNode *node;

  add_overdue_sieve (self, &sieves, SCHED_SIGNAL_MAY_RESERVE);
  while (!scheduler->ledger.enabled && class->lane->user->reserved_at > 0 &&
         (node = sched_lineup_find (scheduler->lineup, &cursor, sieves.items, 1)) &&
         node->key.rank == cursor.rank)
    {
      const SchedLane *lane = (SchedLane *) node;
      SchedClass *other = sched_lane_find (lane, &before_all, sieves.items, 1);

      if (other && lane->user->reserved_at < class->lane->user->reserved_at &&
          sched_job_is_overdue (scheduler, sched_class_get_first (other)) &&
          !sched_find_capped (scheduler, lane->user, lane->group, FALSE))
        class = other;
      cursor = node->key;
    }
  return class;
}

/* @class had its turn and did not fit. Returns whether there is a new reservation. */
static gboolean
reserve_if_overdue (Pass *self, SchedClass *class)
{
  HelmScheduler *scheduler = self->scheduler;

  if (!class->request->is_wide || !sched_job_is_overdue (scheduler, sched_class_get_first (class)))
    return FALSE;
  while (!class->hopeless && class->node.own.signals & SCHED_SIGNAL_MAY_RESERVE)
    {
      SchedClass *claimant = choose_claimant (self, class);

      if (sched_reserve (scheduler, sched_class_get_first (claimant), class->lane->user->turn))
        {
          claimant->lane->user->reserved_at = ++scheduler->turn;
          return TRUE;
        }
      if (!sched_quotas_put_off (scheduler, claimant))
        sched_class_give_up (scheduler, claimant);
    }
  return FALSE;
}

/* Starts the lane's next job that fits, if any. Returns FALSE if the reservation or a claim changed. */
static gboolean
serve_lane (Pass *self, SchedLane *lane)
{
  HelmScheduler *scheduler = self->scheduler;
  gboolean yields = sched_must_yield (scheduler, lane->priority, lane->user->turn);
  gboolean reserves = may_reserve (scheduler, lane->priority);
  gboolean capped = sched_find_capped (scheduler, lane->user, lane->group, yields) != NULL;
  Sieves sieves = make_sieves (self, yields, reserves, lane);
  SchedClass *class;

  if (lane->scan != scheduler->scan)
    lane->cursor = before_all;
  lane->scan = scheduler->scan;
  while (!capped && (class = sched_lane_find (lane, &lane->cursor, sieves.items, sieves.n_items)))
    {
      SchedSearch search = sched_search_now (scheduler, class->request, yields);
      g_auto (SchedAllocation) allocation = { 0 };

      lane->cursor = class->node.key;
      if (allocate_class (self, class, &search, &allocation))
        {
          gboolean had_claims = class->request->n_claims > 0;

          lane->cursor.id--; /* an array may have more tasks */
          start (self, sched_class_get_first (class), &search, &allocation);
          return !had_claims;
        }
      if (reserves && reserve_if_overdue (self, class))
        return FALSE;
      if (!self->supplies_exact)
        {
          measure_supplies (self);
          sieves = make_sieves (self, yields, reserves, lane);
        }
    }
  lane->cursor = after_all;
  if (lane->missed_signals != capped)
    {
      lane->missed_signals = capped;
      sched_lane_sync (scheduler, lane);
    }
  return TRUE;
}

/* Returns FALSE if it must be done again, because the reservation changed. */
static gboolean
scan (Pass *self)
{
  HelmScheduler *scheduler = self->scheduler;
  SchedKey cursor = before_all;

  scheduler->scan++;
  self->holder_tried = self->supplies_exact = FALSE;
  for (int i = 0; i < N_SUPPLIES; i++)
    for (int j = 0; j < SCHED_N_NEEDS; j++)
      self->supplies[i].needs[j] = INFINITY;
  while (!g_sequence_is_empty (self->grid->open))
    {
      Sieves sieves = make_sieves (self, self->holder_tried, may_reserve (scheduler, -cursor.rank), NULL);
      SchedLane *lane =
          (SchedLane *) sched_lineup_find (scheduler->lineup, &cursor, sieves.items, sieves.n_items);

      /* A user's other lanes learn of a lost turn only here. */
      if (lane && lane->node.key.turn != sched_lane_get_turn (lane))
        sched_lane_sync (scheduler, lane);
      else if (scheduler->reservation.job && !self->holder_tried &&
               (!lane || sched_must_yield (scheduler, lane->priority, lane->user->turn)))
        {
          if (start_holder (self))
            return FALSE;
        }
      else if (!lane)
        break;
      else
        {
          cursor = lane->node.key;
          if (!serve_lane (self, lane))
            return FALSE;
        }
    }
  return TRUE;
}

static gboolean
has_fading_alarm (const SchedGrid *grid)
{
  for (guint i = 0; grid->has_thresholds && i < grid->instances->len; i++)
    {
      const SchedInstance *instance = grid->instances->pdata[i];

      if (instance->alarm && instance->host->charged_slots > 0)
        return TRUE;
    }
  return FALSE;
}

static gint64
find_wake_time (const HelmScheduler *self)
{
  double now_ms = (double) self->grid.now_ms;
  double wake_ms = INFINITY;

  if (!self->lineup)
    return 0;
  if (self->reservation.job)
    wake_ms = (double) self->reservation.review_ms;
  else if (!g_sequence_is_empty (self->grid.open))
    wake_ms = (double) self->origin_ms +
              nextafterf (self->lineup->subtree.needs[SCHED_NEED_SINCE], INFINITY) + self->reserve_after_ms;
  if (!(wake_ms > now_ms))
    wake_ms = INFINITY;
  if (has_fading_alarm (&self->grid))
    wake_ms = MIN (wake_ms, now_ms + ALARM_RECHECK_MS);
  return isinf (wake_ms) ? 0 : (gint64) ceil (wake_ms);
}

GPtrArray *
helm_scheduler_run (HelmScheduler *self, gint64 now_ms, gint64 *wake_ms)
{
  Pass pass = { self, &self->grid, g_ptr_array_new () };

  sched_update (self, now_ms);
  sched_waiting_stamp_newcomers (self);
  sched_ledger_settle (self, FALSE);
  if (self->grid.hopes)
    {
      sched_waiting_revive (self, self->grid.hopes);
      sched_quotas_review_claims (self);
    }
  sched_reservation_review (self);
  measure_shared_pools (&pass);
  while (self->lineup && !scan (&pass))
    ;
  sched_ledger_settle (self, FALSE);
  self->grid.signals = self->grid.hopes = 0;
  if (wake_ms)
    *wake_ms = find_wake_time (self);
  return pass.placements;
}
