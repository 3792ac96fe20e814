/* Placements, and what they take from the pools. A new placement is booked from its own text, just as one
 * from before a restart is, so the two cannot differ. */
#include "config.h"

#include "backend/scheduler/fair/quotas.h"
#include "common/quantity.h"
#include "common/text.h"

HELM_DEFINE_RECORD (HelmShare, helm_share, HELM_SHARE_FIELDS)

HelmPlacement *
helm_placement_new (gint64 job_id, const char *owner, const char *group, const char *pe)
{
  HelmPlacement *self = g_new0 (HelmPlacement, 1);

  self->job_id = job_id;
  self->owner = g_strdup (owner);
  self->group = g_strdup (group);
  self->pe = helm_is_empty (pe) ? NULL : g_strdup (pe);
  self->shares = g_ptr_array_new_with_free_func ((GDestroyNotify) helm_share_free);
  return self;
}

void
helm_placement_free (HelmPlacement *self)
{
  g_ptr_array_unref (self->shares);
  g_free (self->owner);
  g_free (self->group);
  g_free (self->pe);
  g_free (self->project);
  g_free (self);
}

static gboolean
is_gpu_taken (const SchedHost *host, const char *gpu)
{
  for (const GList *link = host->holds.head; link; link = link->next)
    {
      const char *gpus = ((const SchedHold *) link->data)->share->gpus;
      g_auto (GStrv) taken = gpus ? helm_split_list (gpus) : NULL;

      if (g_strv_contains (helm_strv (taken), gpu))
        return TRUE;
    }
  return FALSE;
}

static char *
pick_gpus (const SchedHost *host, double count)
{
  GString *picked = g_string_new (NULL);

  for (char **gpu = host->gpus; gpu && *gpu && count > 0; gpu++)
    if (!is_gpu_taken (host, *gpu))
      {
        g_string_append_printf (picked, "%s%s", picked->len > 0 ? "," : "", *gpu);
        count--;
      }
  return g_string_free (picked, picked->len == 0);
}

static GStrv
finish_list (GPtrArray *items)
{
  if (items->len > 0)
    g_ptr_array_add (items, NULL);
  return (GStrv) g_ptr_array_free (items, items->len == 0);
}

static GStrv
list_limits (const SchedGrid *grid, const SchedRequest *request, const SchedFit *fit)
{
  GPtrArray *limits = g_ptr_array_new ();

  for (int i = 0; i < SCHED_N_BUILTINS; i++)
    {
      const SchedResource *resource = sched_grid_get_builtin (grid, i);
      const SchedDemand *demand = sched_request_find (request, resource, SCHED_DEMAND_LIMIT);
      double limit = sched_least (fit->instance->queue->limits[i], demand ? demand->number : NAN);

      if (resource->traits & SCHED_IS_PER_SLOT)
        limit *= fit->slots;
      if (isfinite (limit))
        g_ptr_array_add (limits, sched_resource_format_pair (resource, limit));
    }
  return finish_list (limits);
}

static HelmShare *
new_share (const SchedSearch *search, const SchedFit *fit, gboolean lead)
{
  const SchedRequest *request = search->request;
  const SchedHost *host = fit->instance->host;
  HelmShare *share = helm_share_new ();
  GPtrArray *consumed = g_ptr_array_new ();

  share->host = g_strdup (host->name);
  share->queue = g_strdup (fit->instance->queue->name);
  share->slots = fit->slots;
  share->score = host->score;
  share->limits = list_limits (search->grid, request, fit);
  for (guint i = 0; i < request->n_demands; i++)
    {
      const SchedDemand *demand = &request->demands[i];
      const SchedResource *resource = demand->resource;
      double amount = demand->number * (resource->use == SCHED_USE_SLOT ? fit->slots : 1);

      if (demand->kind != SCHED_DEMAND_CONSUME || amount == 0 || (resource->use == SCHED_USE_JOB && !lead))
        continue;
      g_ptr_array_add (consumed, sched_resource_format_pair (resource, amount));
      if (resource->builtin == SCHED_GPU)
        share->gpus = pick_gpus (host, amount);
    }
  share->consumed = finish_list (consumed);
  share->hide_gpus = host->gpus && !share->gpus;
  return share;
}

HelmPlacement *
sched_allocation_to_placement (const SchedAllocation *self, const SchedSearch *search, gint64 job_id)
{
  const SchedRequest *request = search->request;
  HelmPlacement *placement =
      helm_placement_new (job_id, request->user, request->group, self->pe ? self->pe->name : NULL);

  placement->project = *request->project ? g_strdup (request->project) : NULL;
  for (guint i = 0; i < self->fits->len; i++)
    g_ptr_array_add (placement->shares, new_share (search, &g_array_index (self->fits, SchedFit, i), i == 0));
  return placement;
}

static void
parse_claims (SchedHold *self, const SchedGrid *grid)
{
  const char *const *consumed = helm_strv (self->share->consumed);

  self->claims = g_renew (SchedClaim, self->claims, g_strv_length ((GStrv) consumed) + 1);
  self->claims[0] = (SchedClaim){ SCHED_POOL_SLOTS, (double) self->share->slots };
  self->n_claims = 1;
  for (; *consumed; consumed++)
    {
      const char *text;
      const SchedResource *resource = sched_split_request (grid, *consumed, &text);
      double amount;

      if (resource && resource->pool > SCHED_POOL_SLOTS && helm_parse_number (text, &amount))
        self->claims[self->n_claims++] = (SchedClaim){ resource->pool, amount };
    }
}

void
sched_hold_resolve (SchedHold *self, const SchedGrid *grid, gboolean claims)
{
  self->instance = sched_host_find_instance (self->host, self->share->queue);
  self->pe = sched_grid_find_pe (grid, self->placement->pe);
  if (claims)
    parse_claims (self, grid);
}

void
sched_hold_init (SchedHold *self, SchedGrid *grid, const HelmPlacement *placement, guint share,
                 gint64 started_ms)
{
  const char *h_rt;
  double seconds;

  *self = (SchedHold){ { self }, placement, placement->shares->pdata[share] };
  self->host = sched_grid_ensure_host (grid, self->share->host);
  self->started_ms = started_ms;
  self->ends_ms = G_MAXINT64;
  h_rt = helm_pairs_get (self->share->limits, "h_rt");
  if (h_rt && helm_parse_number (h_rt, &seconds) && seconds > 0)
    self->ends_ms = started_ms + llround (seconds * 1000);
  sched_hold_resolve (self, grid, TRUE);
}

static void
add_to_pool (SchedPool *pool, double used, double reserved)
{
  pool->used += used;
  pool->reserved += reserved;
  /* Sums of fractions need not come back to exactly nothing. */
  if (pool->used < 1e-7)
    pool->used = 0;
  if (pool->reserved < 1e-7)
    pool->reserved = 0;
}

void
sched_hold_apply (const SchedHold *self, SchedGrid *grid, int used, int reserved)
{
  for (guint i = 0; i < self->n_claims; i++)
    {
      const SchedClaim *claim = &self->claims[i];

      add_to_pool (&grid->level.pools[claim->pool], used * claim->amount, reserved * claim->amount);
      add_to_pool (&self->host->level.pools[claim->pool], used * claim->amount, reserved * claim->amount);
      if (self->instance)
        add_to_pool (&self->instance->pools[claim->pool], used * claim->amount, reserved * claim->amount);
    }
  if (self->pe)
    add_to_pool (&self->pe->pool, used * self->claims[0].amount, reserved * self->claims[0].amount);
  if (reserved)
    sched_quotas_count (grid, self, 0, reserved);
}
