#include "config.h"

#include "backend/scheduler/admission.h"
#include "backend/scheduler/fair/quotas.h"
#include "backend/scheduler/lending.h"

/* Forgives the rounding in sums of amounts such as 0.1. */
#define SLACK 1e-12

static double
get_pool_left (const SchedPool *pool, SchedView view, gboolean yields)
{
  /* What only a sensor reports may grow to any amount. */
  if (view == SCHED_VIEW_IDEAL && isnan (pool->capacity))
    return isnan (pool->reported) ? NAN : INFINITY;
  if (view >= SCHED_VIEW_DRAINED)
    return isnan (pool->capacity) ? pool->reported : pool->capacity;
  if (view == SCHED_VIEW_LATER && !isnan (pool->capacity))
    return pool->capacity - pool->used;
  return sched_pool_get_left (pool) - (yields ? pool->reserved : 0);
}

double
sched_get_shared_left (const SchedSearch *search, const SchedPool *pool)
{
  return get_pool_left (pool, search->view, search->yields && search->request->run_time_s > search->window_s);
}

double
sched_get_left (const SchedSearch *search, const SchedInstance *instance, int pool)
{
  double run_time_s = search->request ? search->request->run_time_s : INFINITY;
  gboolean yields =
      search->yields && MIN (run_time_s, instance->queue->limits[SCHED_H_RT]) > search->window_s;

  return sched_least (get_pool_left (&instance->host->level.pools[pool], search->view, yields),
                      get_pool_left (&instance->pools[pool], search->view, yields));
}

int
sched_count_portions (double left, double amount)
{
  double portions = left / amount * (1 + SLACK);

  if (amount == 0 || !(portions < HELM_MAX_SLOTS))
    return HELM_MAX_SLOTS;
  return portions > 0 ? (int) portions : 0;
}

static gboolean
asks_for (const SchedRequest *request, const SchedResource *resource)
{
  for (guint i = 0; i < request->n_demands; i++)
    {
      const SchedDemand *demand = &request->demands[i];

      if (demand->resource == resource && demand->kind != SCHED_DEMAND_SOFT &&
          (demand->text || !demand->optional))
        return TRUE;
    }
  return FALSE;
}

static gboolean
is_load_value (const SchedGrid *grid, const SchedHost *host, const SchedResource *resource)
{
  return resource->traits & SCHED_IS_LOAD || sched_values_find (host->level.readings, resource) ||
         sched_values_find (grid->level.readings, resource);
}

static gboolean
ignores_load (const SchedSearch *search, const SchedHost *host)
{
  return search->view == SCHED_VIEW_IDEAL || (search->view != SCHED_VIEW_NOW && host->holds.length > 0);
}

static SchedObstacle
check_demand (const SchedSearch *search, const SchedInstance *instance, const SchedDemand *demand)
{
  const SchedGrid *grid = search->grid;
  const SchedResource *resource = demand->resource;

  switch (demand->kind)
    {
    case SCHED_DEMAND_LIMIT:
      if (demand->number > (resource->use ? instance->queue->limits[resource->builtin]
                                          : sched_instance_get_number (grid, instance, resource)))
        return SCHED_OBSTACLE_LIMIT;
      break;
    case SCHED_DEMAND_CONSUME:
      if (!demand->optional && isnan (sched_get_left (search, instance, resource->pool)) &&
          isnan (sched_pool_get_left (&grid->level.pools[resource->pool])))
        return SCHED_OBSTACLE_LACKS;
      break;
    case SCHED_DEMAND_COMPARE:
      if (sched_resource_compare (resource, demand->number,
                                  sched_instance_get_number (grid, instance, resource)))
        break;
      if (!is_load_value (grid, instance->host, resource))
        return SCHED_OBSTACLE_LACKS;
      return ignores_load (search, instance->host) ? SCHED_OBSTACLE_NONE : SCHED_OBSTACLE_LOAD;
    default:
      break;
    }
  return SCHED_OBSTACLE_NONE;
}

static SchedObstacle
check_state (const SchedSearch *search, const SchedInstance *instance)
{
  if (search->view == SCHED_VIEW_IDEAL)
    return SCHED_OBSTACLE_NONE;
  if (instance->host->trouble)
    return SCHED_OBSTACLE_TROUBLE;
  if (!instance->host->enabled)
    return SCHED_OBSTACLE_HOST_DISABLED;
  if (instance->disabled)
    return SCHED_OBSTACLE_DISABLED;
  if (instance->suspended)
    return SCHED_OBSTACLE_SUSPENDED;
  return instance->alarm && !ignores_load (search, instance->host) ? SCHED_OBSTACLE_ALARM
                                                                   : SCHED_OBSTACLE_NONE;
}

static SchedObstacle
find_obstacle (const SchedSearch *search, const SchedPe *pe, SchedFit *fit)
{
  const SchedRequest *request = search->request;
  const SchedInstance *instance = fit->instance;
  SchedObstacle first;

  if (!fit->can_lead && !fit->can_follow)
    return SCHED_OBSTACLE_SCOPE;
  if (instance->queue->admitted && !sched_queue_admits (instance->queue, search->grid, request->user))
    return SCHED_OBSTACLE_ACCESS;
  if (pe && !instance->queue->offers_pe[pe->index])
    return SCHED_OBSTACLE_PE;
  for (guint i = 0; instance->forced && i < instance->forced->len; i++)
    if (!asks_for (request, instance->forced->pdata[i]))
      {
        fit->resource = instance->forced->pdata[i];
        return SCHED_OBSTACLE_FORCED;
      }
  /* Nothing can be said of a host that has never been reached. */
  if (!instance->host->facts)
    return SCHED_OBSTACLE_TROUBLE;
  if (!instance->host->open_mpi && (request->mpirun || (pe && pe->match_mpi && search->grid->any_open_mpi)))
    return SCHED_OBSTACLE_NO_MPI;
  first = check_state (search, instance);
  if (instance->window || instance->host->joined_by || sched_host_is_reclaimed (instance->host))
    {
      SchedObstacle lending = sched_lending_find_obstacle (search, pe, instance);

      first = MIN (first, lending);
    }
  for (guint i = 0; i < request->n_demands; i++)
    {
      SchedObstacle obstacle = check_demand (search, instance, &request->demands[i]);

      if (obstacle < first)
        {
          first = obstacle;
          fit->resource = request->demands[i].resource;
        }
    }
  return first;
}

static void
measure_room (const SchedSearch *search, const SchedPe *pe, SchedFit *fit)
{
  const SchedRequest *request = search->request;

  fit->room = sched_count_portions (sched_get_left (search, fit->instance, SCHED_POOL_SLOTS), 1);
  for (guint i = 0; i < request->n_demands && fit->room > 0; i++)
    {
      const SchedDemand *demand = &request->demands[i];
      const SchedResource *resource = demand->resource;
      int portions;

      if (demand->kind != SCHED_DEMAND_CONSUME)
        continue;
      portions =
          sched_count_portions (sched_get_left (search, fit->instance, resource->pool), demand->number);
      if (resource->use == SCHED_USE_SLOT ? portions >= fit->room : portions > 0)
        continue;
      fit->resource = resource;
      if (resource->use == SCHED_USE_JOB && !sched_is_one_host (pe))
        fit->can_lead = FALSE;
      else
        fit->room = portions;
    }
}

SchedFit
sched_fit (const SchedSearch *search, const SchedPe *pe, SchedInstance *instance)
{
  const SchedRequest *request = search->request;
  gboolean suits = sched_scope_has (request->scope, instance);
  SchedFit fit = { instance, .can_lead = suits, .can_follow = suits && !sched_is_one_host (pe) };

  if (request->lead_scope)
    fit.can_lead = sched_scope_has (request->lead_scope, instance);
  fit.obstacle = find_obstacle (search, pe, &fit);
  if (fit.obstacle == SCHED_OBSTACLE_NONE)
    measure_room (search, pe, &fit);
  if (fit.room > 0 && search->grid->quotas)
    sched_quotas_bound_fit (search, pe, &fit);
  if (request->each_host && !sched_is_one_host (pe))
    fit.room = MIN (fit.room, pe->host_slots);
  return fit;
}

int
sched_count_missed_wishes (const SchedSearch *search, const SchedInstance *instance)
{
  const SchedRequest *request = search->request;
  int n_missed = request->wished_scope && !sched_scope_has (request->wished_scope, instance);

  for (guint i = 0; i < request->n_demands; i++)
    {
      const SchedDemand *wish = &request->demands[i];

      if (wish->kind != SCHED_DEMAND_SOFT)
        continue;
      if (sched_resource_is_text (wish->resource))
        n_missed += !sched_text_matches (search->grid, instance, wish->resource, wish->text);
      else
        n_missed += !sched_resource_compare (
            wish->resource, wish->number, sched_instance_get_number (search->grid, instance, wish->resource));
    }
  return n_missed;
}

static void
apply_pool (const SchedSearch *search, SchedQuota *quota, SchedPool *pool, const SchedResource *resource,
            double amount)
{
  SchedUse use = resource ? resource->use : SCHED_USE_SLOT;
  int portions = sched_count_portions (sched_get_shared_left (search, pool), amount);
  int needed = use == SCHED_USE_SLOT ? quota->slots_min : 1;

  if (use == SCHED_USE_SLOT)
    quota->slots_max = MIN (quota->slots_max, portions);
  else if (use == SCHED_USE_HOST)
    quota->hosts_max = MIN (quota->hosts_max, portions);
  if (portions >= needed || quota->pool)
    return;
  quota->slots_max = 0;
  quota->pool = pool;
  quota->resource = resource;
  quota->wanted = amount * needed;
}

SchedQuota
sched_get_quota (const SchedSearch *search, SchedPe *pe)
{
  const SchedRequest *request = search->request;
  SchedPool *pools = search->grid->level.pools;
  int step = pe ? pe->host_slots : 1;
  SchedQuota quota = { sched_request_get_least (request, step), request->slots_max, HELM_MAX_SLOTS };

  if (search->least)
    quota.slots_max = MIN (quota.slots_max, quota.slots_min);
  if (pe)
    apply_pool (search, &quota, &pe->pool, NULL, 1);
  apply_pool (search, &quota, &pools[SCHED_POOL_SLOTS], sched_grid_get_builtin (search->grid, SCHED_SLOTS),
              1);
  for (guint i = 0; i < request->n_demands; i++)
    {
      const SchedDemand *demand = &request->demands[i];

      if (demand->kind == SCHED_DEMAND_CONSUME)
        apply_pool (search, &quota, &pools[demand->resource->pool], demand->resource, demand->number);
    }
  sched_quotas_bound (search, pe, &quota);
  quota.slots_max = sched_request_round_down (request, quota.slots_max, step);
  return quota;
}
