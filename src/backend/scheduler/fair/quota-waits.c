/* Lets jobs that a quota holds back sleep, and keeps wide ones from starving under it.
 *
 * A lane lists the meters that its classes wait for, and each of these has a signal within that lane. A class
 * sleeps on the signal, with the amount that it needs in its summary. So however many wait, a pass looks only
 * at those for which the meter has enough. */
#include "config.h"

#include "backend/scheduler/private.h"

/* As in waiting.c */
#define ROUNDING 1e-9

static guint64
get_signal (SchedLane *lane, SchedMeter *meter)
{
  guint index;

  if (!lane->meters)
    lane->meters = g_ptr_array_new ();
  if (!g_ptr_array_find (lane->meters, meter, &index))
    {
      index = lane->meters->len;
      g_ptr_array_add (lane->meters, meter);
    }
  return SCHED_METER_SIGNAL (index);
}

guint64
sched_quotas_add_waits (SchedClass *class, const SchedSearch *search, const SchedPe *pe, SchedSleep *sleep)
{
  g_auto (SchedBlockade) blockade = sched_quotas_survey (search, pe);

  for (guint i = 0; i < blockade.meters->len; i++)
    {
      SchedMeter *meter = blockade.meters->pdata[i];
      double portion = sched_meter_get_portion (meter, class->request);
      double wanted = sched_meter_get_need (meter, class->request, pe);

      /* With other ways open, any more than there is now could be enough. */
      if (!sched_is_one_host (pe) && (!blockade.total || blockade.meters->len > 1))
        wanted = portion * (sched_count_portions (sched_meter_get_left (meter, search), portion) + 1);
      sleep->signals |= get_signal (class->lane, meter);
      sleep->meter_need = MIN (sleep->meter_need, (float) (wanted * (1 - ROUNDING)));
    }
  /* Whether such a job finds a way depends on the order of the hosts, which changes with no signal. */
  if (blockade.partial)
    sleep->signals |= SCHED_SIGNAL_PASS;
  /* The lane's sieves leave claims out, its own too. */
  if (class->request->n_claims > 0 && blockade.meters->len > 0)
    sleep->meter_need = -INFINITY;
  return blockade.host_signals;
}

void
sched_quotas_measure_waits (const SchedGrid *grid, const SchedLane *lane, gboolean yields, float *left)
{
  for (guint i = 0; i < lane->meters->len; i++)
    {
      const SchedMeter *meter = lane->meters->pdata[i];
      gboolean outranked = meter->claim_request && lane->priority <= meter->claim_request->priority;
      float free = (float) sched_meter_get_free (meter, grid, yields, outranked);

      left[i % SCHED_N_METER_SIGNALS] =
          i < SCHED_N_METER_SIGNALS ? free : MAX (left[i % SCHED_N_METER_SIGNALS], free);
    }
}

gboolean
sched_quotas_put_off (HelmScheduler *scheduler, SchedClass *class)
{
  SchedSearch search = sched_search_now (scheduler, class->request, FALSE);
  SchedSummary *summary = &class->node.own;
  SchedSleep sleep = { 0, INFINITY };
  const GPtrArray *pes = class->request->scope->pes;

  for (guint i = 0; scheduler->grid.quotas && i < pes->len; i++)
    sched_quotas_add_waits (class, &search, pes->pdata[i], &sleep);
  if (!sleep.signals)
    return FALSE;
  summary->signals = (summary->signals | sleep.signals) & ~SCHED_SIGNAL_MAY_RESERVE;
  summary->needs[SCHED_NEED_METER] = MIN (summary->needs[SCHED_NEED_METER], sleep.meter_need);
  sched_class_sync (scheduler, class);
  return TRUE;
}

/* Claims */

static void
drop_claim (SchedQuotas *self, SchedMeter *meter)
{
  meter->claim_request->n_claims--;
  meter->claim_request = NULL;
  meter->claim_id = 0;
  meter->claim = 0;
  g_ptr_array_remove_fast (self->claimed, meter);
}

void
sched_quotas_drop_claims (HelmScheduler *scheduler, const SchedJob *job)
{
  SchedQuotas *self = scheduler->grid.quotas;

  for (guint i = job->class->request->n_claims > 0 ? self->claimed->len : 0; i-- > 0;)
    if (((const SchedMeter *) self->claimed->pdata[i])->claim_id == job->id)
      {
        drop_claim (self, self->claimed->pdata[i]);
        scheduler->grid.version++;
      }
}

static gboolean
fits_when_drained (HelmScheduler *scheduler, SchedRequest *request)
{
  SchedSearch search = { &scheduler->grid, request, SCHED_VIEW_DRAINED, .least = TRUE,
                         .meters = SCHED_METERS_EMPTY };

  return sched_allocate (&search, NULL);
}

void
sched_quotas_review_claims (HelmScheduler *scheduler)
{
  SchedQuotas *self = scheduler->grid.quotas;

  for (guint i = self ? self->claimed->len : 0; i-- > 0;)
    if (!fits_when_drained (scheduler, ((const SchedMeter *) self->claimed->pdata[i])->claim_request))
      drop_claim (self, self->claimed->pdata[i]);
}

void
sched_quotas_forget_waits (HelmScheduler *scheduler)
{
  SchedQuotas *self = scheduler->grid.quotas;
  GHashTableIter iter;
  SchedLane *lane;

  while (self->claimed->len > 0)
    drop_claim (self, self->claimed->pdata[0]);
  g_hash_table_iter_init (&iter, scheduler->lanes);
  while (g_hash_table_iter_next (&iter, (gpointer *) &lane, NULL))
    g_clear_pointer (&lane->meters, g_ptr_array_unref);
}

static gboolean
comes_before (int priority, gint64 id, int other_priority, gint64 other_id)
{
  return priority != other_priority ? priority > other_priority : id < other_id;
}

/* The first overdue class of @lane that waits for @meter and could ever start. */
static SchedClass *
find_overdue (HelmScheduler *scheduler, SchedLane *lane, SchedMeter *meter, SchedSummary sieve,
              const SchedJob *started)
{
  SchedKey cursor = { -G_MAXINT64 };
  SchedClass *class;

  if (!lane->meters || !g_ptr_array_find (lane->meters, meter, NULL))
    return NULL;
  sieve.signals = get_signal (lane, meter);
  while ((class = sched_lane_find (lane, &cursor, &sieve, 1)) &&
         comes_before (lane->priority, class->node.key.id, started->class->lane->priority, started->id))
    {
      cursor = class->node.key;
      if (fits_when_drained (scheduler, class->request))
        return class;
      sched_class_give_up (scheduler, class);
    }
  return NULL;
}

static void
claim (HelmScheduler *scheduler, SchedMeter *meter, SchedClass *class)
{
  SchedQuotas *self = scheduler->grid.quotas;
  SchedRequest *request = class->request;
  double need = sched_meter_get_need (meter, request, request->scope->pes->pdata[0]);

  if (need > sched_meter_get_capacity (meter, &scheduler->grid) ||
      (meter->claim_request && !comes_before (request->priority, class->node.key.id,
                                              meter->claim_request->priority, meter->claim_id)))
    return;
  if (meter->claim_request)
    drop_claim (self, meter);
  meter->claim_id = class->node.key.id;
  meter->claim_request = request;
  meter->claim = need;
  request->n_claims++;
  g_ptr_array_add (self->claimed, meter);
  class->node.own.needs[SCHED_NEED_METER] = -INFINITY;
  sched_class_sync (scheduler, class);
}

static void
claim_for_overtaken (HelmScheduler *scheduler, SchedMeter *meter, const SchedJob *started)
{
  SchedSummary sieve = { SCHED_METER_SIGNALS };
  SchedKey cursor = { -G_MAXINT64 };
  SchedNode *node;

  for (int i = 0; i < SCHED_N_NEEDS; i++)
    sieve.needs[i] = INFINITY;
  sieve.needs[SCHED_NEED_SINCE] = sched_get_overdue_since (scheduler);
  while ((node = sched_lineup_find (scheduler->lineup, &cursor, &sieve, 1)))
    {
      SchedClass *class;

      cursor = node->key;
      if ((class = find_overdue (scheduler, (SchedLane *) node, meter, sieve, started)))
        claim (scheduler, meter, class);
    }
}

void
sched_quotas_note_start (HelmScheduler *scheduler, const SchedJob *job, const SchedSearch *search,
                         const SchedAllocation *allocation)
{
  SchedTenant *tenant = sched_quotas_get_tenant (search, allocation->pe);
  g_autoptr (GPtrArray) taken = NULL;

  sched_quotas_drop_claims (scheduler, job);
  if (!tenant || !(scheduler->lineup->subtree.signals & SCHED_METER_SIGNALS))
    return;
  taken = g_ptr_array_new ();
  for (guint i = 0; i < allocation->fits->len; i++)
    {
      const GPtrArray *meters = sched_tenant_get_meters (
          tenant, search->grid, g_array_index (allocation->fits, SchedFit, i).instance);

      for (guint j = 0; j < meters->len; j++)
        {
          SchedMeter *meter = meters->pdata[j];

          if (meter->host || sched_meter_get_portion (meter, search->request) == 0 ||
              g_ptr_array_find (taken, meter, NULL))
            continue;
          g_ptr_array_add (taken, meter);
          claim_for_overtaken (scheduler, meter, job);
        }
    }
}
