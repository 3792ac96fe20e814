/* The scheduler's life, and what the master tells it about settings, hosts and running jobs. */
#include "config.h"

#include "backend/scheduler/lending.h"
#include "backend/scheduler/private.h"
#include "common/text.h"

typedef struct
{
  SchedOwner *user;
  SchedOwner *group;
  SchedAccount *tab;
  guint n_holds;
  guint n_held;
  gboolean uncounted;
  SchedHold holds[];
} Booking;

void
helm_scheduler_fill_catalog (HelmCatalog *catalog)
{
  HelmObject *smp = helm_object_new (HELM_NOUN_PE, "smp");

  helm_object_set (smp, "allocation_rule", "$pe_slots", NULL);
  helm_object_set (smp, "match_mpi", "false", NULL);
  helm_catalog_put (catalog, smp);
  helm_catalog_put (catalog, helm_object_new (HELM_NOUN_PE, "mpi"));
  helm_catalog_put (catalog, helm_object_new (HELM_NOUN_QUEUE, "all.q"));
  sched_resources_fill_catalog (catalog);
}

static void
free_owner (gpointer data)
{
  g_free (((SchedOwner *) data)->name);
  g_free (data);
}

SchedOwner *
sched_ensure_owner (GHashTable *owners, const char *name)
{
  SchedOwner *owner = g_hash_table_lookup (owners, helm_or_empty (name));

  if (!owner)
    {
      owner = g_new0 (SchedOwner, 1);
      owner->name = g_strdup (helm_or_empty (name));
      g_hash_table_insert (owners, owner->name, owner);
    }
  return owner;
}

static void
free_booking (gpointer data)
{
  Booking *booking = data;

  for (guint i = 0; i < booking->n_holds; i++)
    g_free (booking->holds[i].claims);
  g_free (booking);
}

HelmScheduler *
helm_scheduler_new (const HelmCatalog *catalog)
{
  HelmScheduler *self = g_new0 (HelmScheduler, 1);

  sched_grid_init (&self->grid, catalog);
  sched_requests_init (&self->requests, &self->grid);
  sched_waiting_init (self);
  sched_ledger_init (&self->ledger);
  self->users = g_hash_table_new_full (g_str_hash, g_str_equal, NULL, free_owner);
  self->groups = g_hash_table_new_full (g_str_hash, g_str_equal, NULL, free_owner);
  self->bookings = g_hash_table_new_full (NULL, NULL, free_booking, NULL);
  for (gsize i = 0; i < G_N_ELEMENTS (self->reasons); i++)
    self->reasons[i] =
        g_hash_table_new_full (g_bytes_hash, g_bytes_equal, (GDestroyNotify) g_bytes_unref, g_free);
  self->stale = TRUE;
  return self;
}

void
helm_scheduler_free (HelmScheduler *self)
{
  sched_reservation_cancel (self);
  sched_quotas_clear (self);
  for (gsize i = 0; i < G_N_ELEMENTS (self->reasons); i++)
    g_hash_table_unref (self->reasons[i]);
  for (int i = 0; i < SCHED_N_RECENT; i++)
    sched_requests_drop (&self->requests, self->recent[i]);
  sched_waiting_clear (self);
  sched_ledger_clear (&self->ledger);
  sched_requests_clear (&self->requests);
  g_hash_table_unref (self->bookings);
  g_hash_table_unref (self->users);
  g_hash_table_unref (self->groups);
  sched_grid_clear (&self->grid);
  g_free (self);
}

void
helm_scheduler_reconfigure (HelmScheduler *self)
{
  self->stale = TRUE;
}

static void
book_again (SchedGrid *grid, gboolean new_resources)
{
  for (const GList *host = grid->gainers.head; host; host = host->next)
    for (const GList *link = ((SchedHost *) host->data)->holds.head; link; link = link->next)
      {
        sched_hold_resolve (link->data, grid, new_resources);
        sched_hold_apply (link->data, grid, 1, 0);
        sched_quotas_count (grid, link->data, ((const SchedHold *) link->data)->counted, 0);
      }
}

static void
read_catalog (HelmScheduler *self)
{
  const HelmObject *config = helm_catalog_get_config (self->grid.catalog);
  SchedResources *old;
  gboolean renew;

  self->stale = FALSE;
  self->reservation.review_ms = SCHED_NOT_YET;
  if (sched_grid_switch (&self->grid))
    return;
  self->user_cap = (guint) helm_object_get_number (config, "maxujobs");
  self->group_cap = (guint) helm_object_get_number (config, "maxgjobs");
  self->reserve_after_ms = helm_object_get_number (config, "reserve_after") * 1000;
  sched_reservation_lift (self);
  renew = sched_quotas_clear (self);
  old = sched_grid_configure (&self->grid);
  sched_quotas_configure (self);
  renew |= sched_ledger_configure (self);
  book_again (&self->grid, old != NULL);
  if (old)
    {
      sched_requests_recompile (&self->requests);
      sched_resources_free (old);
    }
  if (old || renew)
    sched_waiting_renew (self);
}

void
sched_update (HelmScheduler *self, gint64 now_ms)
{
  if (self->stale)
    read_catalog (self);
  sched_grid_settle (&self->grid, now_ms);
  if (self->grid.now_ms >= self->grid.calendars_due_ms)
    sched_lending_follow (&self->grid);
}

SchedRequest *
sched_borrow_request (HelmScheduler *self, const HelmCandidate *candidate)
{
  SchedRequest *request = sched_requests_take (&self->requests, candidate);
  SchedRequest **place = &self->recent[self->n_asked++ % SCHED_N_RECENT];

  sched_requests_drop (&self->requests, *place);
  *place = request;
  sched_request_prepare (request, &self->grid);
  return request;
}

/* Hosts */

void
helm_scheduler_set_host (HelmScheduler *self, const char *host, const HelmHostFacts *facts,
                         const char *trouble)
{
  SchedGrid *grid = &self->grid;
  SchedHost *known = sched_grid_ensure_host (grid, host);

  /* Of the facts, only this one is matched ahead of time. */
  if (g_strcmp0 (known->facts ? known->facts->arch : NULL, facts ? facts->arch : NULL) != 0)
    {
      grid->scope_epoch++;
      grid->epoch++;
    }
  g_clear_pointer (&known->facts, helm_host_facts_free);
  known->facts = facts ? helm_host_facts_copy (facts) : NULL;
  g_free (known->trouble);
  known->trouble = g_strdup (trouble);
  sched_host_measure (grid, known);
  sched_host_rank (grid, known);
  sched_grid_note_improvement (grid, known);
  grid->survey_due = TRUE;
  self->reservation.review_ms = SCHED_NOT_YET;
}

static guint
count_global_readings (const HelmSample *sample)
{
  return sample && sample->sensor_global ? g_strv_length (sample->sensor_global) : 0;
}

gboolean
helm_scheduler_set_sample (HelmScheduler *self, const char *host, const HelmSample *sample, gint64 now_ms)
{
  SchedGrid *grid = &self->grid;
  guint64 clock = grid->clock;
  SchedHost *known;

  sched_update (self, now_ms);
  known = sched_grid_ensure_host (grid, host);
  /* The grid's values are merged from all hosts, so one that is no longer reported takes a fresh start. */
  if (count_global_readings (sample) < count_global_readings (known->sample))
    {
      g_clear_pointer (&grid->layout, g_free);
      self->stale = TRUE;
    }
  g_clear_pointer (&known->sample, helm_sample_free);
  known->sample = helm_sample_copy (sample);
  sched_host_measure (grid, known);
  sched_host_rank (grid, known);
  sched_update (self, now_ms);
  return grid->clock != clock && self->lineup;
}

/* Running jobs */

static void
add_hold (SchedHold *hold)
{
  GList *older = hold->host->holds.head;

  while (older && ((SchedHold *) older->data)->started_ms > hold->started_ms)
    older = older->next;
  g_queue_insert_before_link (&hold->host->holds, older, &hold->link);
}

/* After @hold was added or taken away. */
static void
note_change (HelmScheduler *self, const SchedHold *hold)
{
  SchedGrid *grid = &self->grid;

  sched_host_rank (grid, hold->host);
  grid->version++;
  self->reservation.start_stale |=
      self->reservation.shares_pools || hold->host->level.pools[SCHED_POOL_SLOTS].reserved > 0;
  for (guint i = 0; i < hold->n_claims; i++)
    {
      const SchedResource *resource = grid->resources->consumables->pdata[hold->claims[i].pool];

      grid->ranking_due |=
          resource->scored && !isnan (sched_pool_get_left (&grid->level.pools[resource->pool]));
    }
}

static void
set_counted (HelmScheduler *self, const Booking *booking, SchedHold *hold, gboolean counted)
{
  int sign = counted - hold->counted;

  if (sign == 0)
    return;
  hold->counted = counted;
  sched_quotas_count (&self->grid, hold, sign, 0);
  sched_ledger_add_slots (&self->ledger, booking->tab, sign * hold->share->slots);
  if (!counted && self->grid.quotas)
    sched_grid_note_gain (&self->grid, hold->host);
}

void
sched_book (HelmScheduler *self, HelmPlacement *placement, gint64 started_ms)
{
  guint n_holds = placement->shares->len;
  Booking *booking = g_malloc0 (sizeof *booking + n_holds * sizeof (SchedHold));

  booking->user = sched_ensure_owner (self->users, placement->owner);
  booking->group = sched_ensure_owner (self->groups, placement->group);
  booking->tab = sched_ledger_get_tab (self, placement->owner, placement->project);
  booking->user->n_running++;
  booking->group->n_running++;
  booking->n_holds = booking->n_held = n_holds;
  for (guint i = 0; i < n_holds; i++)
    {
      SchedHold *hold = &booking->holds[i];

      sched_hold_init (hold, &self->grid, placement, i, started_ms);
      sched_hold_apply (hold, &self->grid, 1, 0);
      set_counted (self, booking, hold, TRUE);
      add_hold (hold);
      note_change (self, hold);
    }
  g_hash_table_add (self->bookings, booking);
  placement->booking = booking;
}

void
helm_scheduler_restore (HelmScheduler *self, HelmPlacement *placement, gint64 started_ms)
{
  g_return_if_fail (!placement->booking && placement->shares->len > 0);

  sched_update (self, 0);
  sched_book (self, placement, started_ms);
}

static gboolean
is_over (const SchedPool *pool)
{
  return pool->used > pool->capacity;
}

gboolean
helm_scheduler_is_overbooked (HelmScheduler *self, const HelmPlacement *placement)
{
  const Booking *booking = placement->booking;

  sched_update (self, 0);
  for (const SchedHold *hold = booking->holds; hold < booking->holds + booking->n_holds; hold++)
    if (hold->host && (is_over (&hold->host->level.pools[SCHED_POOL_SLOTS]) ||
                       (hold->instance && is_over (&hold->instance->pools[SCHED_POOL_SLOTS])) ||
                       (hold->pe && is_over (&hold->pe->pool)) || sched_quotas_is_over (&self->grid, hold)))
      return TRUE;
  return is_over (&self->grid.level.pools[SCHED_POOL_SLOTS]) ||
         (self->user_cap > 0 && booking->user->n_running > self->user_cap) ||
         (self->group_cap > 0 && booking->group->n_running > self->group_cap);
}

void
helm_scheduler_uncount (HelmScheduler *self, HelmPlacement *placement)
{
  Booking *booking = placement->booking;

  if (!booking || booking->uncounted)
    return;
  booking->uncounted = TRUE;
  booking->user->n_running--;
  booking->group->n_running--;
  for (guint i = 0; i < booking->n_holds; i++)
    set_counted (self, booking, &booking->holds[i], FALSE);
  self->grid.version++;
}

void
helm_scheduler_release (HelmScheduler *self, HelmPlacement *placement, guint share)
{
  Booking *booking = placement->booking;
  SchedHold *hold = booking && share < booking->n_holds ? &booking->holds[share] : NULL;

  if (!hold || !hold->host)
    return;
  sched_hold_apply (hold, &self->grid, -1, 0);
  set_counted (self, booking, hold, FALSE);
  g_queue_unlink (&hold->host->holds, &hold->link);
  note_change (self, hold);
  sched_grid_note_gain (&self->grid, hold->host);
  hold->host = NULL;
  if (share == 0)
    helm_scheduler_uncount (self, placement);
  if (--booking->n_held == 0)
    g_hash_table_remove (self->bookings, g_steal_pointer (&placement->booking));
}
