/* Keeps room for one job that smaller ones would starve.
 *
 * The running jobs are taken off the pools, in the order in which they should end, until the job fits. What
 * it would get then is reserved: only those slots and consumables, so the rest of each host stays in use.
 *
 * A job without a limit may never end, so the hosts are chosen afresh after a while. That while doubles each
 * time, and so comes to outlast any job that does end. */
#include "config.h"

#include "backend/scheduler/private.h"

#include <float.h>

#define MIN_PATIENCE_MS 1000
#define MAX_FIRST_PATIENCE_MS 60000
/* A job is guessed to need this long, plus as long as it has run, unless its limit comes sooner. */
#define GUESSED_REST_MS 3600000

typedef struct
{
  gint64 at_ms;
  const SchedHold *hold;
} Ending;

typedef struct
{
  SchedSearch search;
  GArray *endings;
  guint n_ended;
} Forecast;

static int
compare_endings (gconstpointer a, gconstpointer b)
{
  const Ending *x = a, *y = b;

  return (x->at_ms > y->at_ms) - (x->at_ms < y->at_ms);
}

static Forecast
forecast_new (SchedGrid *grid, SchedRequest *request)
{
  Forecast self = { { grid, request, SCHED_VIEW_LATER, .least = TRUE },
                    g_array_new (FALSE, FALSE, sizeof (Ending)) };

  for (const GList *hosts = grid->gainers.head; hosts; hosts = hosts->next)
    for (const GList *link = ((const SchedHost *) hosts->data)->holds.head; link; link = link->next)
      {
        const SchedHold *hold = link->data;
        Ending ending = { MIN (hold->ends_ms, 2 * grid->now_ms - hold->started_ms + GUESSED_REST_MS), hold };

        g_array_append_val (self.endings, ending);
      }
  g_array_sort (self.endings, compare_endings);
  return self;
}

static void
forecast_seek (Forecast *self, guint n_ended)
{
  while (self->n_ended < n_ended)
    sched_hold_apply (g_array_index (self->endings, Ending, self->n_ended++).hold, self->search.grid, -1, 0);
  while (self->n_ended > n_ended)
    sched_hold_apply (g_array_index (self->endings, Ending, --self->n_ended).hold, self->search.grid, 1, 0);
}

/* Ends the fewest jobs that let the reserved one fit, and returns FALSE if all of them do not. */
static gboolean
forecast_run (Forecast *self)
{
  guint low = 0;
  guint high = self->endings->len + 1;

  /* The answer is mostly small, so the step starts small and grows. */
  for (guint step = 1; low < high; step = MIN (step * 8, high))
    {
      guint middle = low + MIN (step - 1, (high - low) / 2);

      forecast_seek (self, middle);
      if (sched_allocate (&self->search, NULL))
        high = middle;
      else
        low = middle + 1;
    }
  forecast_seek (self, MIN (low, self->endings->len));
  return low <= self->endings->len;
}

static void
forecast_clear (Forecast *self)
{
  forecast_seek (self, 0);
  g_array_unref (self->endings);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Forecast, forecast_clear)

static double
get_amount_held (const SchedGrid *grid, const SchedHold *hold, const SchedPool *pool)
{
  for (guint i = 0; i < hold->n_claims; i++)
    {
      int index = hold->claims[i].pool;

      if (pool == &grid->level.pools[index] || pool == &hold->host->level.pools[index] ||
          (hold->instance && pool == &hold->instance->pools[index]) || (hold->pe && pool == &hold->pe->pool))
        return hold->claims[i].amount;
    }
  return 0;
}

/* When run-time limits will have freed what is reserved in @pool, which is on @host or, for NULL, shared.
 * G_MAXINT64 if they do not tell. */
static gint64
find_relief_ms (const SchedGrid *grid, const SchedPool *pool, const SchedHost *host)
{
  double missing = pool->reserved * (1 - 1e-9) - sched_pool_get_left (pool);
  g_autoptr (GArray) endings = NULL;

  if (!(missing > 0))
    return SCHED_NOT_YET;
  endings = g_array_new (FALSE, FALSE, sizeof (Ending));
  for (const GList *hosts = host ? &host->gain_link : grid->gainers.head; hosts;
       hosts = host ? NULL : hosts->next)
    for (const GList *link = ((const SchedHost *) hosts->data)->holds.head; link; link = link->next)
      {
        Ending ending = { ((const SchedHold *) link->data)->ends_ms, link->data };

        if (ending.at_ms < G_MAXINT64 && get_amount_held (grid, ending.hold, pool) > 0)
          g_array_append_val (endings, ending);
      }
  g_array_sort (endings, compare_endings);
  for (guint i = 0; i < endings->len; i++)
    {
      missing -= get_amount_held (grid, g_array_index (endings, Ending, i).hold, pool);
      if (missing <= 0)
        return g_array_index (endings, Ending, i).at_ms;
    }
  return G_MAXINT64;
}

static gint64
later (gint64 a_ms, gint64 b_ms)
{
  return MAX (a_ms, b_ms);
}

/* The lead's claims name every consumable of the job, so it stands for the shared pools. */
static gint64
find_share_start_ms (const SchedGrid *grid, const SchedHold *hold, gboolean lead)
{
  gint64 start_ms = lead && hold->pe ? find_relief_ms (grid, &hold->pe->pool, NULL) : SCHED_NOT_YET;

  for (guint i = 0; i < hold->n_claims; i++)
    {
      int pool = hold->claims[i].pool;

      start_ms = later (start_ms, find_relief_ms (grid, &hold->host->level.pools[pool], hold->host));
      start_ms = later (start_ms, find_relief_ms (grid, &hold->instance->pools[pool], hold->host));
      if (lead)
        start_ms = later (start_ms, find_relief_ms (grid, &grid->level.pools[pool], NULL));
    }
  return start_ms;
}

static void
find_start (HelmScheduler *self)
{
  SchedReservation *reservation = &self->reservation;
  guint n_holds = reservation->placement->shares->len;
  gint64 start_ms = SCHED_NOT_YET;

  for (guint i = 0; i < n_holds && start_ms < G_MAXINT64; i++)
    start_ms = later (start_ms, find_share_start_ms (&self->grid, &reservation->holds[i], i == 0));
  if (start_ms == G_MAXINT64)
    start_ms = SCHED_NOT_YET;
  for (guint i = 0; start_ms > reservation->start_ms && i < n_holds; i++)
    sched_grid_note_gain (&self->grid, reservation->holds[i].host);
  self->grid.version += start_ms != reservation->start_ms;
  reservation->start_ms = start_ms;
  reservation->start_stale = FALSE;
}

static gboolean
choose_hosts (HelmScheduler *self, SchedAllocation *allocation)
{
  g_auto (Forecast) forecast = forecast_new (&self->grid, self->reservation.job->class->request);

  return forecast_run (&forecast) && sched_allocate (&forecast.search, allocation);
}

static gboolean
needs_shared_pool (const SchedGrid *grid, const SchedHold *lead)
{
  for (guint i = 0; i < lead->n_claims; i++)
    if (!isnan (sched_pool_get_left (&grid->level.pools[lead->claims[i].pool])))
      return TRUE;
  return lead->pe && sched_pool_get_left (&lead->pe->pool) < lead->pe->pool.reserved;
}

static gboolean
plan (HelmScheduler *self)
{
  SchedReservation *reservation = &self->reservation;
  SchedGrid *grid = &self->grid;
  SchedSearch search = { grid, reservation->job->class->request };
  g_auto (SchedAllocation) allocation = { 0 };

  sched_reservation_lift (self);
  if (!choose_hosts (self, &allocation))
    return FALSE;
  reservation->placement = sched_allocation_to_placement (&allocation, &search, 0);
  reservation->holds = g_new0 (SchedHold, allocation.fits->len);
  for (guint i = 0; i < allocation.fits->len; i++)
    {
      sched_hold_init (&reservation->holds[i], grid, reservation->placement, i, grid->now_ms);
      sched_hold_apply (&reservation->holds[i], grid, 0, 1);
    }
  reservation->shares_pools = needs_shared_pool (grid, reservation->holds);
  reservation->review_ms = grid->now_ms + reservation->patience_ms;
  grid->version++;
  find_start (self);
  return TRUE;
}

void
sched_reservation_lift (HelmScheduler *self)
{
  SchedReservation *reservation = &self->reservation;

  for (guint i = 0; reservation->placement && i < reservation->placement->shares->len; i++)
    {
      sched_hold_apply (&reservation->holds[i], &self->grid, 0, -1);
      sched_grid_note_gain (&self->grid, reservation->holds[i].host);
      g_free (reservation->holds[i].claims);
    }
  g_clear_pointer (&reservation->holds, g_free);
  g_clear_pointer (&reservation->placement, helm_placement_free);
  reservation->start_ms = reservation->review_ms = SCHED_NOT_YET;
}

void
sched_reservation_cancel (HelmScheduler *self)
{
  sched_reservation_lift (self);
  self->reservation.job = NULL;
  self->reservation.shares_pools = FALSE;
}

gboolean
sched_reserve (HelmScheduler *self, SchedJob *job, gint64 turn)
{
  SchedReservation *reservation = &self->reservation;
  SchedSearch drained = { &self->grid, job->class->request, SCHED_VIEW_DRAINED, .least = TRUE };

  if (!sched_allocate (&drained, NULL))
    return FALSE;
  reservation->job = job;
  reservation->turn = turn;
  reservation->patience_ms = (gint64) CLAMP (self->reserve_after_ms, MIN_PATIENCE_MS, MAX_FIRST_PATIENCE_MS);
  if (plan (self))
    return TRUE;
  sched_reservation_cancel (self);
  return FALSE;
}

gboolean
sched_job_is_overdue (const HelmScheduler *self, const SchedJob *job)
{
  const SchedRequest *request = job->class->request;

  return request->is_wide && (request->reserves_at_once ||
                              (double) (self->grid.now_ms - job->since_ms) >= self->reserve_after_ms);
}

float
sched_get_overdue_since (const HelmScheduler *self)
{
  return (float) MAX ((double) (self->grid.now_ms - self->origin_ms) - self->reserve_after_ms, -FLT_MAX);
}

/* Load that outlasts the jobs on a reserved host can make the plan useless. */
static gboolean
is_plan_sound (HelmScheduler *self)
{
  SchedSearch search = { &self->grid, self->reservation.job->class->request, SCHED_VIEW_DRAINED,
                         .least = TRUE, .only_reserved = TRUE };

  return sched_allocate (&search, NULL);
}

void
sched_reservation_review (HelmScheduler *self)
{
  SchedReservation *reservation = &self->reservation;
  const SchedLane *lane = reservation->job ? reservation->job->class->lane : NULL;

  if (!lane)
    return;
  if (sched_find_capped (self, lane->user, lane->group, FALSE) ||
      !sched_job_is_overdue (self, reservation->job))
    sched_reservation_cancel (self);
  else if (self->grid.now_ms >= reservation->review_ms || !is_plan_sound (self))
    {
      if (reservation->review_ms != SCHED_NOT_YET && self->grid.now_ms >= reservation->review_ms)
        reservation->patience_ms *= 2;
      if (!plan (self))
        sched_reservation_cancel (self);
    }
  else if (reservation->start_stale)
    find_start (self);
}

gboolean
sched_must_yield (const HelmScheduler *self, int priority, gint64 turn)
{
  const SchedReservation *reservation = &self->reservation;
  int reserved_priority;

  if (!reservation->job)
    return FALSE;
  reserved_priority = reservation->job->class->lane->priority;
  /* Places by fair share go both ways, so none is ahead of the reserved job for good. */
  if (priority == reserved_priority)
    return self->ledger.enabled || turn >= reservation->turn;
  return priority < reserved_priority;
}

SchedSearch
sched_search_now (HelmScheduler *self, SchedRequest *request, gboolean yields)
{
  gint64 start_ms = self->reservation.start_ms;
  SchedSearch search = { &self->grid, request, SCHED_VIEW_NOW, yields };

  if (yields && start_ms > self->grid.now_ms)
    search.window_s = (double) (start_ms - self->grid.now_ms) / 1000;
  return search;
}
