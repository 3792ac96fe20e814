/* Holds a request against its meters. */
#include "config.h"

#include "backend/scheduler/fair/quotas.h"

#define FIT(fits, i) (&g_array_index (fits, SchedFit, i))
/* Looks at an instance, once a search for a spread has had to turn back. */
#define MAX_SEARCH_STEPS 4000

double
sched_meter_get_portion (const SchedMeter *self, const SchedRequest *request)
{
  const SchedResource *resource = self->limit->resource;
  const SchedDemand *demand = sched_request_find (request, resource, SCHED_DEMAND_CONSUME);

  return resource->pool == SCHED_POOL_SLOTS ? 1 : demand ? demand->number : 0;
}

static SchedUse
get_use (const SchedMeter *meter)
{
  return meter->limit->resource->use;
}

static int
count_least_slots (const SchedRequest *request, const SchedPe *pe)
{
  return sched_request_get_least (request, pe ? pe->host_slots : 1);
}

static int
count_least_portions (const SchedMeter *meter, const SchedRequest *request, const SchedPe *pe)
{
  int slots = meter->host ? sched_get_host_slots (request, pe) : count_least_slots (request, pe);

  if (get_use (meter) == SCHED_USE_HOST && pe && pe->rule == SCHED_RULE_FIXED)
    return slots / pe->host_slots;
  return get_use (meter) == SCHED_USE_SLOT ? slots : 1;
}

double
sched_meter_get_need (const SchedMeter *self, const SchedRequest *request, const SchedPe *pe)
{
  return sched_meter_get_portion (self, request) * count_least_portions (self, request, pe);
}

double
sched_meter_get_free (const SchedMeter *self, const SchedGrid *grid, gboolean yields, gboolean outranked)
{
  /* A job that has a claim mostly gets the reservation too, so the two are not added. */
  return sched_meter_get_capacity (self, grid) - self->used -
         MAX (yields ? self->reserved : 0, outranked ? self->claim : 0);
}

/* Whatever the view, a meter that hosts share is taken as it stands. So no host is kept idle for a job that
 * its quota would not let start. */
double
sched_meter_get_left (const SchedMeter *self, const SchedSearch *search)
{
  const SchedRequest *request = search->request;

  if (search->meters == SCHED_METERS_EMPTY || search->view == SCHED_VIEW_IDEAL ||
      (self->host && search->view != SCHED_VIEW_NOW))
    return sched_meter_get_capacity (self, search->grid);
  /* Claims do not bind those that have one, or two could wait for each other. */
  return sched_meter_get_free (self, search->grid, search->yields,
                               self->claim_request && request->n_claims == 0 &&
                                   request->priority <= self->claim_request->priority);
}

static int
count_portions (const SchedMeter *meter, const SchedSearch *search)
{
  return sched_count_portions (sched_meter_get_left (meter, search) - meter->trial,
                               sched_meter_get_portion (meter, search->request));
}

void
sched_quotas_bound (const SchedSearch *search, const SchedPe *pe, SchedQuota *quota)
{
  const SchedTenant *tenant = sched_quotas_get_tenant (search, pe);

  for (guint i = 0; tenant && i < tenant->everywhere->len; i++)
    {
      const SchedMeter *meter = tenant->everywhere->pdata[i];
      int portions = count_portions (meter, search);

      if (get_use (meter) == SCHED_USE_SLOT || portions == 0)
        quota->slots_max = MIN (quota->slots_max, portions);
      else if (get_use (meter) == SCHED_USE_HOST)
        quota->hosts_max = MIN (quota->hosts_max, portions);
    }
}

/* The slots that the meters let a job add on one instance, where it may have some already. */
static int
count_room (const SchedSearch *search, const GPtrArray *meters, gboolean leads, gboolean has_slots)
{
  int room = HELM_MAX_SLOTS;

  for (guint i = 0; i < meters->len; i++)
    {
      const SchedMeter *meter = meters->pdata[i];
      int portions = count_portions (meter, search);

      if (get_use (meter) == SCHED_USE_SLOT)
        room = MIN (room, portions);
      else if (portions == 0 && !has_slots && (leads || get_use (meter) == SCHED_USE_HOST))
        room = 0;
    }
  return room;
}

void
sched_quotas_bound_fit (const SchedSearch *search, const SchedPe *pe, SchedFit *fit)
{
  SchedTenant *tenant = sched_quotas_get_tenant (search, pe);
  const GPtrArray *meters;

  if (!tenant || tenant->placed->len == 0)
    return;
  meters = sched_tenant_get_meters (tenant, search->grid, fit->instance);
  fit->room = MIN (fit->room, count_room (search, meters, sched_is_one_host (pe), FALSE));
  if (!sched_is_one_host (pe) && count_room (search, meters, TRUE, FALSE) == 0)
    fit->can_lead = FALSE;
}

/* Jobs on several hosts */

/* Negative @slots take that back. */
static void
try_slots (const SchedSearch *search, const GPtrArray *meters, int slots, gboolean leads, gboolean had_slots)
{
  for (guint i = 0; i < meters->len; i++)
    {
      SchedMeter *meter = meters->pdata[i];
      int once = !had_slots && (leads || get_use (meter) == SCHED_USE_HOST);

      meter->trial +=
          sched_meter_get_portion (meter, search->request) * (get_use (meter) == SCHED_USE_SLOT ? slots
                                                              : slots < 0                       ? -once
                                                                                                : once);
    }
}

/* Returns a meter that the trial has passed, if any. */
static SchedMeter *
end_trial (const SchedSearch *search, SchedTenant *tenant, const GArray *fits)
{
  SchedMeter *exceeded = NULL;

  for (guint i = 0; i < fits->len; i++)
    {
      const GPtrArray *meters = sched_tenant_get_meters (tenant, search->grid, FIT (fits, i)->instance);

      for (guint j = 0; j < meters->len; j++)
        {
          SchedMeter *meter = meters->pdata[j];

          if (!exceeded && sched_count_portions (sched_meter_get_left (meter, search), meter->trial) == 0)
            exceeded = meter;
          meter->trial = 0;
        }
    }
  return exceeded;
}

SchedMeter *
sched_quotas_find_exceeded (const SchedSearch *search, const SchedPe *pe, const GArray *fits)
{
  SchedTenant *tenant = sched_quotas_get_tenant (search, pe);

  for (guint i = 0; tenant && i < fits->len; i++)
    try_slots (search, sched_tenant_get_meters (tenant, search->grid, FIT (fits, i)->instance),
               FIT (fits, i)->slots, i == 0, FALSE);
  return tenant ? end_trial (search, tenant, fits) : NULL;
}

typedef struct
{
  const SchedSearch *search;
  const SchedPe *pe;
  SchedTenant *tenant;
  const SchedFit **by_instance;
  GArray *chosen;
  int left;
  int portion; /* the most that a host gets at a time */
} Rationing;

static int
get_ration (const Rationing *self, const SchedFit *fit, gboolean leads)
{
  const GPtrArray *meters = sched_tenant_get_meters (self->tenant, self->search->grid, fit->instance);
  int room = MIN (fit->room - fit->slots, count_room (self->search, meters, leads, fit->slots > 0));

  return room >= self->pe->host_slots ? MIN (room, self->left) : 0;
}

static void
give (Rationing *self, SchedFit *fit, gboolean leads)
{
  int slots = MIN (get_ration (self, fit, leads), self->portion);

  try_slots (self->search, sched_tenant_get_meters (self->tenant, self->search->grid, fit->instance), slots,
             leads, fit->slots > 0);
  fit->slots += slots;
  self->left -= slots;
}

/* Takes @host in through the queue that gives most, if any does. */
static void
add_host (Rationing *self, const SchedHost *host)
{
  gboolean leads = self->chosen->len == 0;
  const SchedFit *best = NULL;
  int most = 0;

  for (guint i = 0; i < host->instances->len; i++)
    {
      const SchedFit *fit = self->by_instance[((const SchedInstance *) host->instances->pdata[i])->index];
      int ration = fit && (leads ? fit->can_lead : fit->can_follow) ? get_ration (self, fit, leads) : 0;

      if (ration > most)
        {
          most = ration;
          best = fit;
        }
    }
  if (!best)
    return;
  g_array_append_val (self->chosen, *best);
  give (self, FIT (self->chosen, self->chosen->len - 1), leads);
  for (guint i = 0; i < host->instances->len; i++)
    self->by_instance[((const SchedInstance *) host->instances->pdata[i])->index] = NULL;
}

/* Gives the chosen hosts what more they can take, ends the trial, and returns the total. */
static int
top_up (Rationing *self, const SchedQuota *quota)
{
  for (int before = -1; before != self->left;)
    {
      before = self->left;
      for (guint i = 0; i < self->chosen->len; i++)
        give (self, FIT (self->chosen, i), i == 0);
    }
  end_trial (self->search, self->tenant, self->chosen);
  return quota->slots_max - self->left;
}

static int
compare_rooms (gconstpointer a, gconstpointer b)
{
  return ((const SchedFit *) b)->room - ((const SchedFit *) a)->room;
}

int
sched_quotas_ration (const SchedSearch *search, const SchedPe *pe, const SchedQuota *quota,
                     const GArray *offered, gboolean roomiest, GArray *chosen)
{
  g_autoptr (GArray) fits = g_array_copy ((GArray *) offered);
  g_autofree const SchedFit **by_instance = g_new0 (const SchedFit *, search->grid->instances->len);
  Rationing self = { search,
                     pe,
                     sched_quotas_get_tenant (search, pe),
                     by_instance,
                     chosen,
                     quota->slots_max,
                     pe->rule == SCHED_RULE_ROUND_ROBIN && !roomiest ? 1 : G_MAXINT };

  if (roomiest)
    g_array_sort (fits, compare_rooms);
  g_array_set_size (chosen, 0);
  for (guint i = 0; i < fits->len; i++)
    by_instance[FIT (fits, i)->instance->index] = FIT (fits, i);
  for (guint i = 0; i < fits->len && chosen->len == 0; i++)
    add_host (&self, FIT (fits, i)->instance->host);
  for (guint i = 0; i < fits->len && chosen->len > 0 && chosen->len < (guint) quota->hosts_max; i++)
    add_host (&self, FIT (fits, i)->instance->host);
  return top_up (&self, quota);
}

typedef struct
{
  Rationing rationing;
  const SchedQuota *quota;
  GArray *fits;
  guint64 mark; /* of the hosts that are chosen */
  gboolean turned_back;
  int n_steps;
} Spreading;

static const GPtrArray *
get_meters (const Spreading *self, const SchedFit *fit)
{
  return sched_tenant_get_meters (self->rationing.tenant, self->rationing.search->grid, fit->instance);
}

static int
count_lacking (const Spreading *self)
{
  return self->quota->slots_min - (self->quota->slots_max - self->rationing.left);
}

/* Whether the instances from @first on could give what is lacking, if only its tightest meter held each back.
 */
static gboolean
has_hope (Spreading *self, guint first)
{
  const SchedSearch *search = self->rationing.search;
  guint64 mark = ++search->grid->clock;
  int lacking = count_lacking (self);

  for (guint i = first; i < self->fits->len && lacking > 0; i++, self->n_steps++)
    {
      const SchedFit *fit = FIT (self->fits, i);
      const GPtrArray *meters = get_meters (self, fit);
      int slots = fit->instance->host->mark == self->mark ? 0 : get_ration (&self->rationing, fit, FALSE);
      SchedMeter *tightest = NULL;

      for (guint j = 0; slots > 0 && j < meters->len; j++)
        {
          SchedMeter *meter = meters->pdata[j];

          if (meter->mark != mark)
            meter->n_spare = get_use (meter) == SCHED_USE_SLOT ? count_portions (meter, search) : G_MAXINT;
          meter->mark = mark;
          if (!meter->host && (!tightest || meter->n_spare < tightest->n_spare))
            tightest = meter;
        }
      if (tightest)
        {
          slots = MIN (slots, tightest->n_spare);
          tightest->n_spare -= slots;
        }
      lacking -= slots;
    }
  return lacking <= 0;
}

/* NOLINTBEGIN(misc-no-recursion): a level for each chosen host */
static gboolean
spread_from (Spreading *self, guint first)
{
  Rationing *rationing = &self->rationing;
  GArray *chosen = rationing->chosen;
  gboolean leads = chosen->len == 0;

  if (count_lacking (self) <= 0)
    return TRUE;
  if (chosen->len == (guint) self->quota->hosts_max ||
      ((leads || self->turned_back) && !has_hope (self, first)))
    return FALSE;
  for (guint i = first; i < self->fits->len && self->n_steps < MAX_SEARCH_STEPS; i++)
    {
      SchedFit fit = *FIT (self->fits, i);
      SchedHost *host = fit.instance->host;

      self->n_steps += self->turned_back;
      if (host->mark == self->mark || !(leads ? fit.can_lead : fit.can_follow))
        continue;
      for (fit.slots = get_ration (rationing, &fit, leads);
           fit.slots >= rationing->pe->host_slots && self->n_steps < MAX_SEARCH_STEPS; fit.slots--)
        {
          host->mark = self->mark;
          g_array_append_val (chosen, fit);
          try_slots (rationing->search, get_meters (self, &fit), fit.slots, leads, FALSE);
          rationing->left -= fit.slots;
          if (spread_from (self, i + 1))
            return TRUE;
          rationing->left += fit.slots;
          try_slots (rationing->search, get_meters (self, &fit), -fit.slots, leads, FALSE);
          g_array_set_size (chosen, chosen->len - 1);
          host->mark = 0;
          self->turned_back = TRUE;
          self->n_steps++;
        }
    }
  return FALSE;
}
/* NOLINTEND(misc-no-recursion) */

/* The first to be chosen leads, so those that can come first. Then come those that count on the fewest
 * meters. */
static int
compare_burdens (gconstpointer a, gconstpointer b, gpointer self)
{
  const SchedFit *x = a, *y = b;
  int order = (2 * !y->can_follow + y->can_lead) - (2 * !x->can_follow + x->can_lead);

  return order ? order : (int) get_meters (self, x)->len - (int) get_meters (self, y)->len;
}

int
sched_quotas_search (const SchedSearch *search, const SchedPe *pe, const SchedQuota *quota,
                     const GArray *offered, GArray *chosen)
{
  g_autoptr (GArray) fits = g_array_copy ((GArray *) offered);
  Spreading self = { { search, pe, sched_quotas_get_tenant (search, pe), NULL, chosen, quota->slots_max,
                       G_MAXINT },
                     quota,
                     fits,
                     ++search->grid->clock };
  int slots;

  g_array_sort (fits, compare_rooms);
  g_array_sort_with_data (fits, compare_burdens, &self);
  g_array_set_size (chosen, 0);
  slots = spread_from (&self, 0) ? top_up (&self.rationing, quota) : 0;
  end_trial (search, self.rationing.tenant, fits);
  return slots;
}

/* What is in the way */

/* Whether only a change of settings could let the job use the queue. */
static gboolean
is_out_of_reach (const SchedRequest *request, const SchedPe *pe, const SchedQueue *queue)
{
  for (guint i = 0; i < request->n_demands; i++)
    if (request->demands[i].kind == SCHED_DEMAND_LIMIT &&
        request->demands[i].number > queue->limits[request->demands[i].resource->builtin])
      return TRUE;
  return pe && !queue->offers_pe[pe->index];
}

static gboolean
is_blocking (const SchedMeter *meter, const SchedSearch *search, const SchedPe *pe)
{
  return count_portions (meter, search) < count_least_portions (meter, search->request, pe);
}

/* It might keep a job that could be spread in many ways from the one way that is free. */
static gboolean
is_short (const SchedMeter *meter, const SchedSearch *search, const SchedPe *pe)
{
  if (get_use (meter) == SCHED_USE_HOST && !sched_is_one_host (pe))
    return count_portions (meter, search) < search->request->slots_min;
  return is_blocking (meter, search, pe);
}

/* Returns whether the meters that hosts share leave the job nothing there. */
static gboolean
add_short_meters (SchedBlockade *self, const SchedSearch *search, const SchedPe *pe, const GPtrArray *meters,
                  guint64 mark)
{
  gboolean closed = FALSE;

  for (guint i = 0; i < meters->len && !closed; i++)
    {
      SchedMeter *meter = meters->pdata[i];

      if (meter->host || !is_short (meter, search, pe))
        continue;
      if (meter->mark != mark)
        g_ptr_array_add (self->meters, meter);
      meter->mark = mark;
      closed =
          sched_is_one_host (pe) || (count_portions (meter, search) == 0 && get_use (meter) != SCHED_USE_JOB);
      self->partial |= !closed;
    }
  return closed;
}

/* Leaves in @common only those that are among @meters too. */
static void
keep_common (GPtrArray *common, const GPtrArray *meters)
{
  for (guint i = common->len; i-- > 0;)
    if (!g_ptr_array_find ((GPtrArray *) meters, common->pdata[i], NULL))
      g_ptr_array_remove_index (common, i);
}

/* Makes the blockade that of a single meter, if one of @common is enough. */
static gboolean
find_sole_cause (SchedBlockade *self, const SchedSearch *search, const SchedPe *pe, const GPtrArray *common)
{
  for (guint i = 0; common && i < common->len; i++)
    if (!((const SchedMeter *) common->pdata[i])->host && is_blocking (common->pdata[i], search, pe))
      {
        g_ptr_array_set_size (self->meters, 0);
        g_ptr_array_add (self->meters, common->pdata[i]);
        self->total = TRUE;
        self->partial = FALSE;
        self->host_signals = 0;
        return TRUE;
      }
  return FALSE;
}

SchedBlockade
sched_quotas_survey (const SchedSearch *search, const SchedPe *pe)
{
  SchedGrid *grid = search->grid;
  SchedTenant *tenant = sched_quotas_get_tenant (search, pe);
  SchedBlockade self = { g_ptr_array_new (), .host_signals = G_MAXUINT64 };
  g_autoptr (GPtrArray) common = NULL;
  guint64 mark = ++grid->clock;
  const GArray *zones;

  if (!tenant || find_sole_cause (&self, search, pe, tenant->everywhere))
    return self;
  if (tenant->placed->len == 0)
    {
      add_short_meters (&self, search, pe, tenant->everywhere, mark);
      self.partial = FALSE;
      return self;
    }
  self.host_signals = 0;
  zones = sched_tenant_get_zones (tenant, grid, search->request);
  for (guint i = 0; i < zones->len; i++)
    {
      const SchedZone *zone = &g_array_index (zones, SchedZone, i);
      const GPtrArray *meters = zone->meters;

      if (is_out_of_reach (search->request, pe, zone->queue))
        continue;
      if (!common)
        common = g_ptr_array_copy ((GPtrArray *) meters, NULL, NULL);
      keep_common (common, meters);
      if (!add_short_meters (&self, search, pe, meters, mark))
        self.host_signals |= zone->host_signals;
    }
  self.total = self.meters->len > 0 && self.host_signals == 0;
  find_sole_cause (&self, search, pe, common);
  return self;
}
