/* Keeps room for one job that smaller ones would starve.
 *
 * The running jobs are taken off the pools, in the order in which they should end, until the job fits. What
 * it would get then is reserved: only those slots and consumables, so the rest of each host stays in use.
 *
 * A job without a limit may never end, so the hosts are chosen afresh after a while. That while doubles each
 * time, and so comes to outlast any job that does end. */
#include "config.h"

#include "backend/scheduler/private.h"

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

/* With @only_reserved the times are certain ones; without, guesses. */
static Forecast
forecast_new (HelmScheduler *scheduler, gboolean only_reserved)
{
  SchedGrid *grid = &scheduler->grid;
  const SchedReservation *reservation = &scheduler->reservation;
  Forecast self = {
    { grid, reservation->job->class->request, SCHED_VIEW_LATER, .least = TRUE,
      .only_reserved = only_reserved },
    g_array_new (FALSE, FALSE, sizeof (Ending)),
  };

  for (const GList *hosts = grid->gainers.head; hosts; hosts = hosts->next)
    {
      const SchedHost *host = hosts->data;

      if (only_reserved && !reservation->shares_pools && host->level.pools[SCHED_POOL_SLOTS].reserved == 0)
        continue;
      for (const GList *link = host->holds.head; link; link = link->next)
        {
          const SchedHold *hold = link->data;
          gint64 guess_ms = 2 * grid->now_ms - hold->started_ms + GUESSED_REST_MS;
          Ending ending = { only_reserved ? hold->ends_ms : MIN (hold->ends_ms, guess_ms), hold };

          if (ending.at_ms < G_MAXINT64)
            g_array_append_val (self.endings, ending);
        }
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

  /* The answer is mostly small, so the step starts small and doubles. */
  for (guint step = 1; low < high; step = MIN (step * 2, high))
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

static void
find_start (HelmScheduler *self)
{
  SchedReservation *reservation = &self->reservation;
  gint64 old_ms = reservation->start_ms;
  g_auto (Forecast) forecast = forecast_new (self, TRUE);

  reservation->start_stale = FALSE;
  reservation->start_ms = SCHED_NOT_YET;
  if (forecast_run (&forecast) && forecast.n_ended > 0)
    reservation->start_ms = g_array_index (forecast.endings, Ending, forecast.n_ended - 1).at_ms;
  self->grid.version += reservation->start_ms != old_ms;
  for (guint i = 0; reservation->start_ms > old_ms && i < reservation->placement->shares->len; i++)
    sched_grid_note_gain (&self->grid, reservation->holds[i].host);
}

static gboolean
choose_hosts (HelmScheduler *self, SchedAllocation *allocation)
{
  g_auto (Forecast) forecast = forecast_new (self, FALSE);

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
  reservation->placement = sched_allocation_to_placement (&allocation, &search, 0, NULL, NULL);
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
  return priority == reserved_priority ? turn >= reservation->turn : priority < reserved_priority;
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
