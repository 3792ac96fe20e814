/* Says why a job waits. Each host is judged by its best queue, and hosts with one cause are counted together,
 * so that the sentence is as short for a thousand hosts as for three. */
#include "config.h"

#include "backend/scheduler/lending.h"
#include "backend/scheduler/private.h"
#include "backend/scheduler/proximity.h"
#include "backend/scheduler/wording.h"
#include "common/text.h"

#include <glib/gi18n-lib.h>

#define MAX_CAUSES 3
#define MAX_KEPT_REASONS 10000

typedef struct
{
  const SchedHost *host;
  SchedFit fit; /* its instance is NULL for a host in no queue */
  int free_slots;
  SchedCause cause;
} Standing;

typedef struct
{
  SchedSearch search;
  SchedPe *pe;
  SchedQuota quota;
  int host_slots;
  GArray *standings;
  GArray *causes; /* the weightiest first */
  int room;       /* on one host or on all, as the rule has it */
  int free_slots; /* the same, leaving other consumables aside */
  gboolean narrowed;
  const SchedResource *scarce;
  double most_of_scarce; /* on a host with the slots */
} Survey;

#define STANDING(survey, i) (&g_array_index ((survey)->standings, Standing, i))

static void
survey_clear (Survey *self)
{
  g_array_unref (self->standings);
  g_array_unref (self->causes);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Survey, survey_clear)

static void
refine_scope_cause (const Survey *self, const SchedInstance *instance, SchedCause *cause)
{
  const SchedRequest *request = self->search.request;

  for (guint i = 0; i < request->n_demands; i++)
    {
      const SchedDemand *demand = &request->demands[i];

      if (demand->kind != SCHED_DEMAND_TEXT ||
          sched_text_matches (self->search.grid, instance, demand->resource, demand->text))
        continue;
      cause->kind = SCHED_CAUSE_TEXT;
      cause->resource = demand->resource;
      /* Only the host could say whether it matches. */
      if (!instance->host->facts && demand->resource->builtin == SCHED_ARCH)
        *cause = (SchedCause){ SCHED_OBSTACLE_TROUBLE, .instance = instance, .n_hosts = 1 };
      return;
    }
  if ((cause->clause = sched_request_get_bar (request, instance->host)))
    cause->kind = SCHED_CAUSE_BARRED;
}

static SchedCause
diagnose (const Survey *self, const SchedFit *fit)
{
  SchedSearch other = self->search;
  SchedCause cause = { fit->obstacle, fit->resource, .instance = fit->instance, .n_hosts = 1 };

  other.view = SCHED_VIEW_DRAINED;
  cause.slots = (int) fmin (sched_get_left (&other, fit->instance, SCHED_POOL_SLOTS), HELM_MAX_SLOTS);
  cause.clause = sched_lending_get_clause (fit->obstacle, fit->instance);
  if (fit->obstacle == SCHED_OBSTACLE_SCOPE)
    refine_scope_cause (self, fit->instance, &cause);
  if (fit->obstacle == SCHED_OBSTACLE_DISABLED && fit->instance->host->instances->len == 1)
    cause.kind = SCHED_OBSTACLE_HOST_DISABLED;
  if (fit->obstacle == SCHED_OBSTACLE_TROUBLE)
    cause.clause = fit->instance->host->trouble;
  if (fit->obstacle != SCHED_OBSTACLE_NONE)
    return cause;

  other = self->search;
  other.yields = FALSE;
  cause.slots = self->search.yields ? sched_fit (&other, self->pe, fit->instance).room - fit->room : 0;
  if (cause.slots > 0)
    {
      cause.kind = SCHED_CAUSE_RESERVED;
      cause.resource = NULL;
    }
  else if (fit->room < self->host_slots)
    cause.kind = fit->resource ? SCHED_CAUSE_SHORT : SCHED_CAUSE_BUSY;
  return cause;
}

static gboolean
is_nearer (const SchedFit *a, const SchedFit *b)
{
  if (a->obstacle != b->obstacle)
    return a->obstacle > b->obstacle;
  if (a->obstacle == SCHED_OBSTACLE_LIMIT && a->resource == b->resource)
    return a->instance->queue->limits[a->resource->builtin] >
           b->instance->queue->limits[a->resource->builtin];
  return a->room > b->room;
}

static Standing
judge_host (const Survey *self, const SchedHost *host)
{
  Standing best = { host };

  for (guint i = 0; i < host->instances->len; i++)
    {
      SchedFit fit = sched_fit (&self->search, self->pe, host->instances->pdata[i]);

      if (i == 0 || is_nearer (&fit, &best.fit))
        best.fit = fit;
    }
  if (best.fit.instance)
    best.cause = diagnose (self, &best.fit);
  if (best.fit.obstacle == SCHED_OBSTACLE_NONE)
    best.free_slots =
        (int) CLAMP (sched_get_left (&self->search, best.fit.instance, SCHED_POOL_SLOTS), 0, HELM_MAX_SLOTS);
  return best;
}

static int
add_room (const Survey *self, int total, int room)
{
  if (!self->pe || self->pe->rule == SCHED_RULE_ONE_HOST)
    return MAX (total, room);
  if (self->pe->rule == SCHED_RULE_FIXED)
    room = room >= self->host_slots ? self->host_slots : 0;
  return MIN (total + room, HELM_MAX_SLOTS);
}

static GQuark
find_roomiest_version (const Survey *self)
{
  g_autoptr (GHashTable) rooms = g_hash_table_new (NULL, NULL);
  GQuark best = 0;
  int most = -1;

  for (guint i = 0; i < self->standings->len; i++)
    {
      const Standing *standing = STANDING (self, i);
      gpointer version = GUINT_TO_POINTER (standing->host->open_mpi);
      int room = add_room (self, GPOINTER_TO_INT (g_hash_table_lookup (rooms, version)), standing->fit.room);

      g_hash_table_insert (rooms, version, GINT_TO_POINTER (room));
      if (standing->fit.obstacle == SCHED_OBSTACLE_NONE && room > most)
        {
          most = room;
          best = standing->host->open_mpi;
        }
    }
  return best;
}

/* @version is that of the hosts that were chosen, or 0. */
static void
set_other_versions_aside (Survey *self, GQuark version)
{
  if (!self->pe || !self->pe->match_mpi || sched_is_one_host (self->pe) || self->search.request->each_host)
    return;
  if (!version)
    version = find_roomiest_version (self);
  for (guint i = 0; i < self->standings->len; i++)
    {
      Standing *standing = STANDING (self, i);

      if (standing->fit.obstacle != SCHED_OBSTACLE_NONE || standing->host->open_mpi == version)
        continue;
      standing->cause =
          (SchedCause){ SCHED_CAUSE_OTHER_MPI,  NULL,         g_quark_to_string (standing->host->open_mpi),
                        standing->fit.instance, .n_hosts = 1, .slots = standing->fit.room };
      standing->fit.room = standing->free_slots = 0;
    }
}

static void
count_cause (Survey *self, const SchedCause *cause)
{
  for (guint i = 0; i < self->causes->len; i++)
    {
      SchedCause *same = &g_array_index (self->causes, SchedCause, i);

      if (same->kind != cause->kind || same->resource != cause->resource ||
          g_strcmp0 (same->clause, cause->clause) != 0)
        continue;
      same->second_host = cause->instance->host->name;
      same->n_hosts++;
      same->slots = MIN (same->slots + cause->slots, G_MAXINT / 2);
      return;
    }
  g_array_append_val (self->causes, *cause);
}

static gboolean
is_by_choice (const SchedCause *cause)
{
  return cause->kind == SCHED_OBSTACLE_SCOPE || cause->kind == SCHED_CAUSE_TEXT;
}

/* 0 for what goes without saying. */
static int
get_weight (const SchedCause *cause)
{
  if (is_by_choice (cause) || cause->kind == SCHED_OBSTACLE_NONE || cause->kind >= SCHED_CAUSE_SHORT)
    return 0;
  if (cause->kind == SCHED_CAUSE_RESERVED)
    return 3;
  return cause->kind >= SCHED_OBSTACLE_TROUBLE && cause->kind < SCHED_OBSTACLE_NONE ? 2 : 1;
}

static int
compare_causes (gconstpointer a, gconstpointer b)
{
  const SchedCause *x = a, *y = b;

  return get_weight (x) != get_weight (y) ? get_weight (y) - get_weight (x) : y->slots - x->slots;
}

static void
count_standing (Survey *self, const Standing *standing)
{
  const SchedFit *fit = &standing->fit;

  self->room = add_room (self, self->room, fit->room);
  self->free_slots = add_room (self, self->free_slots, standing->free_slots);
  self->narrowed |= is_by_choice (&standing->cause);
  count_cause (self, &standing->cause);
  if (!fit->resource || standing->free_slots < self->host_slots)
    return;
  if (!self->scarce)
    self->scarce = fit->resource;
  if (self->scarce == fit->resource)
    self->most_of_scarce =
        fmax (self->most_of_scarce, sched_get_left (&self->search, fit->instance, fit->resource->pool));
}

static Survey
survey_new (SchedSearch search, SchedPe *pe, GQuark version)
{
  Survey self = { search, pe, .host_slots = sched_get_host_slots (search.request, pe) };

  /* Quotas have sentences of their own. */
  self.search.meters = SCHED_METERS_IGNORED;
  self.quota = sched_get_quota (&self.search, pe);
  self.standings = g_array_sized_new (FALSE, FALSE, sizeof (Standing), search.grid->hosts->len);
  self.causes = g_array_new (FALSE, FALSE, sizeof (SchedCause));
  for (guint i = 0; i < search.grid->hosts->len; i++)
    {
      Standing standing = judge_host (&self, search.grid->hosts->pdata[i]);

      g_array_append_val (self.standings, standing);
    }
  set_other_versions_aside (&self, version);
  for (guint i = 0; i < self.standings->len; i++)
    if (STANDING (&self, i)->fit.instance)
      count_standing (&self, STANDING (&self, i));
  g_array_sort (self.causes, compare_causes);
  return self;
}

/* Of several that a wildcard matches, the first that could ever serve. */
static SchedPe *
choose_pe (const SchedSearch *search)
{
  const GPtrArray *pes = search->request->scope->pes;
  SchedSearch ideal = { search->grid, search->request, SCHED_VIEW_IDEAL, .least = TRUE };

  for (guint i = 0; pes->len > 1 && i < pes->len; i++)
    {
      g_auto (SchedAllocation) allocation = { 0 };

      if (sched_allocate_in (&ideal, pes->pdata[i], &allocation))
        return pes->pdata[i];
    }
  return pes->len > 0 ? pes->pdata[0] : NULL;
}

/* What the job needs, and what there is of it */

static gboolean
is_short_of_consumable (const Survey *self)
{
  return self->scarce && self->free_slots >= self->quota.slots_min && self->room < self->quota.slots_min;
}

static char *
describe_need (const Survey *self)
{
  const SchedQuota *quota = &self->quota;
  const SchedResource *scarce = self->scarce;
  int n = quota->slots_min;
  g_autofree char *amount = NULL;
  double number;

  if (quota->pool && quota->resource)
    return sched_describe_amount (quota->resource, quota->wanted);
  if (quota->pool && self->pe)
    return g_strdup_printf (ngettext ("%d slot of %s", "%d slots of %s", n), n, self->pe->name);
  if (!scarce || !is_short_of_consumable (self))
    {
      if (self->pe && self->pe->rule == SCHED_RULE_FIXED)
        return g_strdup_printf (ngettext ("%d slot, %d on each host", "%d slots, %d on each host", n), n,
                                self->host_slots);
      if (sched_is_one_host (self->pe) && n > 1)
        return g_strdup_printf (ngettext ("%d slot on one host", "%d slots on one host", n), n);
      return g_strdup_printf (ngettext ("%d slot", "%d slots", n), n);
    }
  number = sched_request_find (self->search.request, scarce, SCHED_DEMAND_CONSUME)->number;
  if (sched_is_one_host (self->pe))
    return sched_describe_amount (scarce, scarce->use == SCHED_USE_SLOT ? number * n : number);
  amount = sched_describe_amount (scarce, number);
  if (scarce->use == SCHED_USE_SLOT)
    return g_strdup_printf (ngettext ("%d slot with %s", "%d slots with %s each", n), n, amount);
  return g_strdup_printf (ngettext ("%d slot with %s on its host", "%d slots with %s on each host", n), n,
                          amount);
}

static char *
describe_free_slots (const Survey *self)
{
  int n = self->room;

  if (n == 0)
    return g_strdup (self->narrowed ? _ ("none is free where it may run") : _ ("none is free"));
  if (sched_is_one_host (self->pe))
    return g_strdup_printf (ngettext ("the most free on one is %d", "the most free on one is %d", n), n);
  if (self->narrowed)
    return g_strdup_printf (ngettext ("%d is free where it may run", "%d are free where it may run", n), n);
  return g_strdup_printf (ngettext ("%d is free", "%d are free", n), n);
}

static char *
describe_supply (const Survey *self)
{
  const SchedQuota *quota = &self->quota;
  gboolean ever = self->search.view == SCHED_VIEW_IDEAL;
  char *obstacle = sched_describe_network_obstacle (&self->search, self->pe, NULL);
  g_autofree char *left = NULL;
  g_autofree char *total = NULL;

  if (obstacle)
    return obstacle;
  if (quota->pool)
    {
      const SchedResource *unit =
          quota->resource ? quota->resource : sched_grid_get_builtin (self->search.grid, SCHED_SLOTS);

      left = sched_resource_format (unit, MAX (sched_get_shared_left (&self->search, quota->pool), 0));
      if (ever || isnan (quota->pool->capacity))
        return g_strdup_printf (_ ("the grid has %s"), left);
      total = sched_resource_format (unit, quota->pool->capacity);
      return g_strdup_printf (_ ("the grid has %s of %s free"), left, total);
    }
  if (is_short_of_consumable (self) && !sched_is_one_host (self->pe))
    return g_strdup_printf (ngettext ("there is enough for %d", "there is enough for %d", self->room),
                            self->room);
  if (is_short_of_consumable (self))
    {
      left = sched_resource_format (self->scarce, self->most_of_scarce);
      return g_strdup_printf (ever ? _ ("the most on a host that suits it is %s")
                                   : _ ("the most left on a host with room is %s"),
                              left);
    }
  if (self->room >= quota->slots_min && quota->hosts_max < HELM_MAX_SLOTS)
    return g_strdup_printf (ngettext ("the grid’s resources are enough for only %d host",
                                      "the grid’s resources are enough for only %d hosts", quota->hosts_max),
                            quota->hosts_max);
  if (self->room >= quota->slots_min)
    return g_strdup (_ ("no host that may run its first slot has room"));
  if (!ever)
    return describe_free_slots (self);
  return g_strdup_printf (sched_is_one_host (self->pe) ? _ ("the most on a host that suits it is %d")
                                                       : _ ("the hosts that suit it have %d"),
                          self->room);
}

/* What there is, followed by the weightiest causes for there not being more. */
static char *
describe_supply_and_causes (const Survey *self, gint64 reserved_for, char *last_clause)
{
  char *clauses = describe_supply (self);
  guint n_causes = 0;

  while (!self->quota.pool && n_causes < MIN (self->causes->len, MAX_CAUSES) &&
         get_weight (&g_array_index (self->causes, SchedCause, n_causes)) > 0)
    n_causes++;
  for (guint i = 0; i < n_causes; i++)
    clauses = sched_join_clauses (clauses,
                                  sched_cause_describe (&g_array_index (self->causes, SchedCause, i),
                                                        &self->search, reserved_for, TRUE),
                                  i + 1 == n_causes && !last_clause);
  return last_clause ? sched_join_clauses (clauses, last_clause, TRUE) : clauses;
}

/* Jobs that can never start */

static const char *
get_shortage_remedy (const Survey *self)
{
  const char *remedy = NULL;
  g_autofree char *obstacle = sched_describe_network_obstacle (&self->search, self->pe, &remedy);

  if (obstacle)
    return remedy;
  if (self->quota.pool)
    return self->quota.resource ? _ ("ask for less, or raise it in the grid’s complex_values")
                                : _ ("ask for fewer, or raise the parallel environment’s slots");
  if (is_short_of_consumable (self))
    return _ ("ask for less, or add a host that has more");
  return _ ("ask for fewer, raise the slots of the hosts or the queue, or add hosts");
}

static char *
describe_never (const char *problem, const char *remedy)
{
  /* Translators: what is wrong, and what would put it right. */
  return g_strdup_printf (_ ("Can never start: %s; %s."), problem, remedy);
}

static char *
explain_unsuited (const Survey *self)
{
  const SchedCause *cause = &g_array_index (self->causes, SchedCause, 0);
  g_autofree char *problem = NULL;

  for (guint i = 1; cause->kind == SCHED_OBSTACLE_SCOPE && i < self->causes->len; i++)
    cause = &g_array_index (self->causes, SchedCause, i);
  problem = sched_cause_describe (cause, &self->search, 0, FALSE);
  return describe_never (problem, sched_cause_get_remedy (cause));
}

static char *
explain_survey_never (const Survey *self)
{
  const SchedRequest *request = self->search.request;
  gboolean any_suits = FALSE;
  g_autofree char *need = NULL;
  g_autofree char *supply = NULL;
  g_autofree char *problem = NULL;

  if (self->pe && self->quota.slots_min > request->slots_max)
    {
      problem = g_strdup_printf (_ ("%s gives slots in sets of %d"), self->pe->name, self->host_slots);
      return describe_never (problem, _ ("ask for a multiple of that"));
    }
  for (guint i = 0; i < self->standings->len; i++)
    {
      if (STANDING (self, i)->cause.kind == SCHED_OBSTACLE_TROUBLE && !self->quota.pool)
        return NULL;
      any_suits |= STANDING (self, i)->fit.obstacle == SCHED_OBSTACLE_NONE;
    }
  if (self->causes->len == 0)
    return describe_never (_ ("no queue has a host"), _ ("add one"));
  if (!any_suits && !self->quota.pool)
    return explain_unsuited (self);
  need = describe_need (self);
  supply = describe_supply_and_causes (self, 0, NULL);
  problem = g_strdup_printf (_ ("it needs %s, but %s"), need, supply);
  return describe_never (problem, get_shortage_remedy (self));
}

static char *
explain_request_never (HelmScheduler *self, SchedRequest *request)
{
  SchedSearch ideal = { &self->grid, request, SCHED_VIEW_IDEAL, .least = TRUE };
  g_autofree char *problem = NULL;

  if (request->problem || request->scope->pes->len == 0)
    {
      problem = g_strdup_printf (_ ("the grid no longer has %s"),
                                 request->problem ? request->problem : request->pe);
      return describe_never (problem, _ ("change the job with qalter"));
    }
  if (sched_allocate (&ideal, NULL))
    return NULL;
  if (!(problem = sched_quotas_explain_never (&ideal)))
    {
      g_auto (Survey) survey = survey_new (ideal, choose_pe (&ideal), 0);

      return explain_survey_never (&survey);
    }
  return describe_never (problem, _ ("ask for less, or have the quota raised"));
}

char *
helm_scheduler_explain_never (HelmScheduler *self, const HelmCandidate *candidate)
{
  sched_update (self, 0);
  return explain_request_never (self, sched_borrow_request (self, candidate));
}

gboolean
helm_scheduler_has_place_for (HelmScheduler *self, const HelmCandidate *candidate, gint64 now_ms)
{
  SchedSearch drained = { &self->grid, .view = SCHED_VIEW_DRAINED, .least = TRUE };

  sched_update (self, now_ms);
  drained.request = sched_borrow_request (self, candidate);
  return sched_allocate (&drained, NULL);
}

/* Jobs that wait */

static gint64
get_reserved_id (const HelmScheduler *self)
{
  return self->reservation.job ? self->reservation.job->id : 0;
}

static gboolean
is_holder (const HelmScheduler *self, const HelmCandidate *candidate)
{
  return self->reservation.job && self->reservation.job->id == candidate->id;
}

static SchedSearch
begin_search (HelmScheduler *self, const HelmCandidate *candidate, gint64 now_ms)
{
  gint64 turn = sched_ensure_owner (self->users, candidate->owner)->turn;
  SchedRequest *request;

  sched_update (self, now_ms);
  if (!self->reservation.placement)
    sched_reservation_review (self);
  request = sched_borrow_request (self, candidate);
  return sched_search_now (self, request,
                           !is_holder (self, candidate) &&
                               sched_must_yield (self, (int) candidate->spec->priority, turn));
}

static char *
explain_cap (HelmScheduler *self, const HelmCandidate *candidate, gboolean yields)
{
  const SchedOwner *user = sched_ensure_owner (self->users, candidate->owner);
  const SchedOwner *capped =
      sched_find_capped (self, user, sched_ensure_owner (self->groups, candidate->group), yields);
  guint cap = capped == user ? self->user_cap : self->group_cap;
  const char *setting = capped == user ? "maxujobs" : "maxgjobs";
  g_autofree char *who = NULL;

  if (!capped)
    return NULL;
  who = g_strdup_printf (capped == user ? _ ("User %s") : _ ("Group %s"), capped->name);
  if (capped->n_running < cap)
    return g_strdup_printf (_ ("%s may run %u at a time (%s), and the last place is reserved for job %lld."),
                            who, cap, setting, (long long) get_reserved_id (self));
  return g_strdup_printf (ngettext ("%s has %u job running, and the limit (%s) is %u.",
                                    "%s has %u jobs running, and the limit (%s) is %u.", capped->n_running),
                          who, capped->n_running, setting, cap);
}

static char *
describe_reservation (const HelmScheduler *self, const Survey *survey, gboolean own)
{
  const GPtrArray *shares = own ? self->reservation.placement->shares : NULL;

  if (shares && shares->len == 1)
    return g_strdup_printf (_ ("room on %s is reserved for it"),
                            ((const HelmShare *) shares->pdata[0])->host);
  if (shares)
    return g_strdup_printf (
        ngettext ("room on %u host is reserved for it", "room on %u hosts is reserved for it", shares->len),
        shares->len);
  if (survey->search.yields && survey->quota.pool &&
      sched_pool_get_left (survey->quota.pool) >= survey->quota.wanted)
    return g_strdup_printf (_ ("more is reserved for job %lld"), (long long) get_reserved_id (self));
  return NULL;
}

static char *
explain_wait (HelmScheduler *self, const SchedSearch *search, gboolean own_reservation)
{
  g_auto (Survey) survey = survey_new (*search, choose_pe (search), 0);
  g_autofree char *need = describe_need (&survey);
  g_autofree char *supply = describe_supply_and_causes (
      &survey, get_reserved_id (self), describe_reservation (self, &survey, own_reservation));

  /* Translators: as in "Needs 16 slots; 12 are free, and node3 (8 slots) is disabled." */
  return g_strdup_printf (_ ("Needs %s; %s."), need, supply);
}

static char *
explain_request (HelmScheduler *self, const SchedSearch *search, gboolean own_reservation)
{
  char *reason = explain_request_never (self, search->request);

  if (reason)
    return reason;
  if (sched_allocate (search, NULL))
    return g_strdup (_ ("Fits now, and starts as soon as it is its turn."));
  reason = sched_quotas_explain (search);
  return reason ? reason : explain_wait (self, search, own_reservation);
}

char *
helm_scheduler_explain (HelmScheduler *self, const HelmCandidate *candidate, gint64 now_ms)
{
  SchedSearch search = begin_search (self, candidate, now_ms);
  GHashTable *reasons = self->reasons[search.yields];
  char *reason = explain_cap (self, candidate, search.yields);
  /* Time alone closes the window for backfilling, and moves the numbers in a load alarm. */
  guint64 version = self->grid.version + (guint64) (self->grid.now_ms / 1000);

  if (reason)
    return reason;
  if (is_holder (self, candidate))
    return explain_request (self, &search, TRUE);
  if (self->reasons_version != version || g_hash_table_size (reasons) >= MAX_KEPT_REASONS)
    for (gsize i = 0; i < G_N_ELEMENTS (self->reasons); i++)
      g_hash_table_remove_all (self->reasons[i]);
  self->reasons_version = version;
  if (!(reason = g_hash_table_lookup (reasons, search.request->key)))
    {
      reason = explain_request (self, &search, FALSE);
      g_hash_table_insert (reasons, g_bytes_ref (search.request->key), reason);
    }
  return sched_ledger_explain (self, search.request, g_strdup (reason));
}

/* Verdicts */

static int
compare_standings (gconstpointer a, gconstpointer b)
{
  const Standing *x = a, *y = b;

  if (x->fit.obstacle != y->fit.obstacle)
    return (int) y->fit.obstacle - (int) x->fit.obstacle;
  return sched_host_compare (x->host, y->host);
}

static char *
describe_standing (const HelmScheduler *self, const Survey *survey, const Standing *standing)
{
  SchedSearch metered = survey->search;
  g_autofree char *clause = NULL;

  if (!standing->fit.instance)
    return g_strdup_printf (_ ("%s is in no queue."), standing->host->name);
  metered.meters = SCHED_METERS_LIVE;
  if (standing->fit.room >= survey->host_slots)
    return sched_quotas_explain_host (&metered, survey->pe, standing->host);
  clause = sched_cause_describe (&standing->cause, &survey->search, get_reserved_id (self), FALSE);
  /* Translators: makes a sentence of a clause. */
  return g_strdup_printf (_ ("%s."), clause);
}

static void
add_verdicts (HelmScheduler *self, const SchedSearch *search, const SchedAllocation *chosen,
              HelmTableBuilder *verdicts)
{
  const SchedFit *fits = chosen->fits ? &g_array_index (chosen->fits, SchedFit, 0) : NULL;
  g_auto (Survey) survey =
      survey_new (*search, fits ? chosen->pe : choose_pe (search), fits ? fits->instance->host->open_mpi : 0);
  guint64 mark = ++self->grid.clock;

  for (guint i = 0; fits && i < chosen->fits->len; i++)
    {
      SchedHost *host = fits[i].instance->host;

      host->mark = mark;
      helm_table_builder_add (verdicts, &(HelmVerdict){ host->name, host->score, fits[i].slots });
    }
  g_array_sort (survey.standings, compare_standings);
  for (guint i = 0; i < survey.standings->len; i++)
    {
      const Standing *standing = STANDING (&survey, i);
      g_autofree char *why_not = describe_standing (self, &survey, standing);

      if (standing->host->mark != mark)
        helm_table_builder_add (verdicts,
                                &(HelmVerdict){ standing->host->name, standing->host->score, 0, why_not });
    }
}

gboolean
helm_scheduler_preview (HelmScheduler *self, const HelmCandidate *candidate, gint64 now_ms,
                        HelmTableBuilder *verdicts)
{
  SchedSearch search = begin_search (self, candidate, now_ms);
  g_autofree char *cap = explain_cap (self, candidate, search.yields);
  g_auto (SchedAllocation) allocation = { 0 };
  gboolean starts = !cap && sched_allocate (&search, &allocation);

  if (verdicts)
    add_verdicts (self, &search, &allocation, verdicts);
  return starts;
}
