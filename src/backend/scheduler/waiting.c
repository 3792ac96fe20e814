/* The jobs on offer, sorted into classes and lanes. */
#include "config.h"

#include "backend/scheduler/private.h"

/* Needs are understated by this part, as sums of fractions may leave a little less than they should. */
#define ROUNDING 1e-9
#define ABOVE_ALL_IDS (G_GINT64_CONSTANT (1) << 48)

/* Lanes */

static guint
hash_lane (gconstpointer data)
{
  const SchedLane *lane = data;

  return ((g_direct_hash (lane->user) * 31 + g_direct_hash (lane->group)) * 31 +
          g_direct_hash (lane->party)) *
             2053 +
         (guint) lane->priority;
}

static gboolean
is_same_lane (gconstpointer a, gconstpointer b)
{
  const SchedLane *x = a, *y = b;

  return x->priority == y->priority && x->user == y->user && x->group == y->group && x->party == y->party;
}

static void
free_lane (gpointer data)
{
  SchedLane *lane = data;

  if (lane->party)
    g_queue_unlink (&lane->party->lanes, &lane->party_link);
  g_clear_pointer (&lane->meters, g_ptr_array_unref);
  g_free (lane);
}

static SchedLane *
ensure_lane (HelmScheduler *self, const SchedRequest *request)
{
  SchedAccount *tab =
      self->ledger.enabled ? sched_ledger_get_tab (self, request->user, request->project) : NULL;
  SchedLane wanted = {
    .priority = request->priority,
    .user = sched_ensure_owner (self->users, request->user),
    .group = sched_ensure_owner (self->groups, request->group),
    .party = tab ? tab->party : NULL,
    .member = tab && sched_account_is_member (tab) ? tab : NULL,
  };
  SchedLane *lane = g_hash_table_lookup (self->lanes, &wanted);

  if (!lane)
    {
      lane = g_memdup2 (&wanted, sizeof wanted);
      lane->party_link.data = lane;
      if (lane->party)
        g_queue_push_tail_link (&lane->party->lanes, &lane->party_link);
      g_hash_table_add (self->lanes, lane);
    }
  return lane;
}

void
sched_lane_sync (HelmScheduler *self, SchedLane *lane)
{
  SchedKey key = { -lane->priority, sched_lane_get_turn (lane), G_MAXINT64 };

  for (gsize i = 0; i < G_N_ELEMENTS (lane->classes); i++)
    if (lane->classes[i])
      {
        gint64 first_id = sched_lineup_first (lane->classes[i])->key.id;

        if (key.id == G_MAXINT64)
          lane->node.own = lane->classes[i]->subtree;
        sched_summary_absorb (&lane->node.own, lane->classes[i]);
        key.id = MIN (key.id, first_id);
      }
  if (lane->missed_signals)
    lane->node.own.signals |= SCHED_SIGNAL_PASS;
  if (key.id == G_MAXINT64)
    sched_lineup_remove (&self->lineup, &lane->node);
  else
    sched_lineup_put (&self->lineup, &lane->node, key);
}

SchedClass *
sched_lane_find (const SchedLane *lane, const SchedKey *after, const SchedSummary *sieves, guint n_sieves)
{
  SchedNode *first = NULL;

  for (gsize i = 0; i < G_N_ELEMENTS (lane->classes); i++)
    {
      SchedNode *node = sched_lineup_find (lane->classes[i], after, sieves, n_sieves);

      if (node && (!first || node->key.id < first->key.id))
        first = node;
    }
  return (SchedClass *) first;
}

const SchedOwner *
sched_find_capped (const HelmScheduler *self, const SchedOwner *user, const SchedOwner *group,
                   gboolean yields)
{
  const SchedLane *reserved = yields ? self->reservation.job->class->lane : NULL;

  if (self->user_cap > 0 && user->n_running + (reserved && reserved->user == user) >= self->user_cap)
    return user;
  if (self->group_cap > 0 && group->n_running + (reserved && reserved->group == group) >= self->group_cap)
    return group;
  return NULL;
}

/* Classes */

static guint
hash_class (gconstpointer data)
{
  return g_direct_hash (((const SchedClass *) data)->request);
}

static gboolean
is_same_class (gconstpointer a, gconstpointer b)
{
  const SchedClass *x = a, *y = b;

  return x->request == y->request;
}

static int
compare_jobs (gconstpointer a, gconstpointer b)
{
  const SchedJob *x = a, *y = b;

  return (x->order > y->order) - (x->order < y->order);
}

/* Describes the class as one that has never been tried. */
static void
summarize_class (HelmScheduler *self, SchedClass *class)
{
  SchedRequest *request = class->request;
  float *needs = class->node.own.needs;
  int host_slots = request->slots_min;

  if (request->pe)
    sched_request_prepare (request, &self->grid);
  for (guint i = 0; request->pe && i < request->scope->pes->len; i++)
    host_slots = MIN (host_slots, sched_get_host_slots (request, request->scope->pes->pdata[i]));
  sched_lineup_remove (&class->lane->classes[class->tree], &class->node);
  class->tree = 0;
  class->node.own = (SchedSummary){ SCHED_SIGNAL_ANY | SCHED_SIGNAL_MAY_RESERVE };
  needs[SCHED_NEED_METER] = INFINITY;
  needs[SCHED_NEED_SLOTS] = (float) request->slots_min;
  needs[SCHED_NEED_HOST_SLOTS] = (float) host_slots;
  for (guint i = 0; i < request->n_demands; i++)
    {
      const SchedDemand *demand = &request->demands[i];
      double amount = demand->number * (demand->resource->use == SCHED_USE_SLOT ? host_slots : 1);

      if (demand->kind != SCHED_DEMAND_CONSUME || demand->optional)
        continue;
      needs[SCHED_NEED_POOL (demand->resource->pool)] = (float) (amount * (1 - ROUNDING));
      /* Memory comes last among the demands, and is the least likely to be scarce. */
      if (class->tree == 0)
        class->tree = SCHED_NEED_POOL (demand->resource->pool) - SCHED_NEED_AMOUNTS + 1;
    }
  needs[SCHED_NEED_RUN_TIME] = (float) request->run_time_s;
}

static SchedClass *
take_class (HelmScheduler *self, const HelmCandidate *candidate)
{
  SchedClass wanted = { .request = sched_requests_take (&self->requests, candidate) };
  SchedClass *class = g_hash_table_lookup (self->classes, &wanted);

  if (class)
    sched_requests_drop (&self->requests, wanted.request);
  else
    {
      class = g_memdup2 (&wanted, sizeof wanted);
      class->ready = g_tree_new (compare_jobs);
      class->lane = ensure_lane (self, class->request);
      class->lane->n_classes++;
      summarize_class (self, class);
      g_hash_table_add (self->classes, class);
    }
  class->n_jobs++;
  return class;
}

static void
free_class (gpointer class, gpointer unused, gpointer self)
{
  sched_requests_drop (&((HelmScheduler *) self)->requests, ((SchedClass *) class)->request);
  g_tree_unref (((SchedClass *) class)->ready);
  g_free (class);
}

static void
drop_class (HelmScheduler *self, SchedClass *class)
{
  if (--class->n_jobs > 0)
    return;
  g_hash_table_remove (self->classes, class);
  g_hash_table_remove (self->hopeless, class);
  if (--class->lane->n_classes == 0)
    g_hash_table_remove (self->lanes, class->lane);
  free_class (class, NULL, self);
}

SchedJob *
sched_class_get_first (const SchedClass *class)
{
  GTreeNode *node = g_tree_node_first (class->ready);

  return node ? g_tree_node_key (node) : NULL;
}

static float
get_since (const HelmScheduler *self, const SchedClass *class, const SchedJob *first)
{
  if (!class->request->is_wide || class->hopeless || first->since_ms == SCHED_NOT_YET)
    return INFINITY;
  return class->request->reserves_at_once ? -INFINITY : (float) (first->since_ms - self->origin_ms);
}

void
sched_class_sync (HelmScheduler *self, SchedClass *class)
{
  const SchedJob *first = sched_class_get_first (class);
  SchedSummary *summary = &class->node.own;

  if (first)
    {
      summary->needs[SCHED_NEED_SINCE] = get_since (self, class, first);

      sched_lineup_put (&class->lane->classes[class->tree], &class->node, (SchedKey){ .id = first->order });
    }
  else
    {
      /* Out of the lineup it misses its signals. */
      summary->needs[SCHED_NEED_EPOCH] = 0;
      sched_lineup_remove (&class->lane->classes[class->tree], &class->node);
    }
  sched_lane_sync (self, class->lane);
}

void
sched_class_put_to_sleep (HelmScheduler *self, SchedClass *class, SchedSleep sleep)
{
  SchedSummary *summary = &class->node.own;
  guint64 signals = sleep.signals | SCHED_SIGNAL_ANY;

  if (summary->signals == signals && summary->needs[SCHED_NEED_METER] == sleep.meter_need &&
      summary->needs[SCHED_NEED_EPOCH] == (float) self->grid.epoch)
    return;
  summary->signals = signals;
  summary->needs[SCHED_NEED_METER] = sleep.meter_need;
  summary->needs[SCHED_NEED_EPOCH] = (float) self->grid.epoch;
  sched_class_sync (self, class);
}

void
sched_class_give_up (HelmScheduler *self, SchedClass *class)
{
  class->hopeless = TRUE;
  g_hash_table_add (self->hopeless, class);
  sched_class_sync (self, class);
}

static void
move_to_own_lane (HelmScheduler *self, SchedClass *class)
{
  SchedLane *old = class->lane;

  class->lane = ensure_lane (self, class->request);
  if (class->lane == old)
    return;
  class->lane->n_classes++;
  sched_lineup_remove (&old->classes[class->tree], &class->node);
  sched_lane_sync (self, old);
  if (--old->n_classes == 0)
    g_hash_table_remove (self->lanes, old);
}

static void
renew_class (gpointer class, gpointer unused, gpointer self)
{
  move_to_own_lane (self, class);
  summarize_class (self, class);
  sched_class_sync (self, class);
}

void
sched_waiting_renew (HelmScheduler *self)
{
  g_hash_table_foreach (self->classes, renew_class, self);
}

void
sched_waiting_revive (HelmScheduler *self, guint64 signals)
{
  GHashTableIter iter;
  gpointer key;

  g_hash_table_iter_init (&iter, self->hopeless);
  while (g_hash_table_iter_next (&iter, &key, NULL))
    {
      SchedClass *class = key;
      const SchedScope *scope = class->request->scope;

      if (scope->epoch == self->grid.scope_epoch && !(scope->signals & signals) &&
          !class->request->lead_scope && signals != G_MAXUINT64)
        continue;
      class->hopeless = FALSE;
      g_hash_table_iter_remove (&iter);
      sched_class_sync (self, class);
    }
}

/* Jobs */

void
sched_job_set_ready (HelmScheduler *self, SchedJob *job, gint64 n_ready)
{
  SchedClass *class = job->class;
  gboolean was_ready = job->n_ready > 0;

  job->n_ready = MAX (n_ready, 0);
  if (was_ready == (n_ready > 0))
    return;
  if (was_ready)
    {
      if (self->reservation.job == job)
        sched_reservation_cancel (self);
      sched_quotas_drop_claims (self, job);
      g_tree_remove (class->ready, job);
      job->since_ms = SCHED_NOT_YET;
    }
  else
    {
      g_tree_insert (class->ready, job, NULL);
      if (job->since_ms == SCHED_NOT_YET)
        g_array_append_val (self->newcomers, job->id);
    }
  if (!class->node.linked || job->order <= class->node.key.id)
    sched_class_sync (self, class);
}

void
sched_waiting_stamp_newcomers (HelmScheduler *self)
{
  if (self->origin_ms == SCHED_NOT_YET)
    self->origin_ms = self->grid.now_ms;
  for (guint i = 0; i < self->newcomers->len; i++)
    {
      SchedJob *job = g_hash_table_lookup (self->jobs, &g_array_index (self->newcomers, gint64, i));

      if (!job || job->n_ready == 0 || job->since_ms != SCHED_NOT_YET)
        continue;
      job->since_ms = self->grid.now_ms;
      if (job->class->request->is_wide && job->order == job->class->node.key.id)
        sched_class_sync (self, job->class);
    }
  g_array_set_size (self->newcomers, 0);
}

void
helm_scheduler_offer (HelmScheduler *self, const HelmCandidate *candidate)
{
  SchedJob *job = g_hash_table_lookup (self->jobs, &candidate->id);
  SchedClass *class;

  sched_update (self, 0);
  class = take_class (self, candidate);
  if (!job)
    {
      job = g_new0 (SchedJob, 1);
      job->id = candidate->id;
      job->order = candidate->id - candidate->depth * ABOVE_ALL_IDS;
      job->since_ms = SCHED_NOT_YET;
      g_hash_table_add (self->jobs, job);
    }
  else
    {
      gint64 since_ms = job->since_ms;

      if (job->class != class)
        sched_job_set_ready (self, job, 0);
      drop_class (self, job->class);
      job->since_ms = candidate->n_ready > 0 ? since_ms : SCHED_NOT_YET;
    }
  job->class = class;
  sched_job_set_ready (self, job, candidate->n_ready);
}

void
helm_scheduler_set_ready (HelmScheduler *self, gint64 id, gint64 n_ready)
{
  SchedJob *job = g_hash_table_lookup (self->jobs, &id);

  g_return_if_fail (job);
  sched_job_set_ready (self, job, n_ready);
}

void
helm_scheduler_withdraw (HelmScheduler *self, gint64 id)
{
  SchedJob *job = g_hash_table_lookup (self->jobs, &id);

  if (!job)
    return;
  sched_job_set_ready (self, job, 0);
  drop_class (self, job->class);
  g_hash_table_remove (self->jobs, job);
}

void
sched_waiting_init (HelmScheduler *self)
{
  self->jobs = g_hash_table_new_full (g_int64_hash, g_int64_equal, g_free, NULL);
  self->classes = g_hash_table_new (hash_class, is_same_class);
  self->lanes = g_hash_table_new_full (hash_lane, is_same_lane, free_lane, NULL);
  self->hopeless = g_hash_table_new (NULL, NULL);
  self->newcomers = g_array_new (FALSE, FALSE, sizeof (gint64));
  self->origin_ms = SCHED_NOT_YET;
}

void
sched_waiting_clear (HelmScheduler *self)
{
  g_hash_table_foreach (self->classes, free_class, self);
  g_hash_table_unref (self->classes);
  g_hash_table_unref (self->hopeless);
  g_hash_table_unref (self->lanes);
  g_hash_table_unref (self->jobs);
  g_array_unref (self->newcomers);
}
