#include "config.h"

#include "backend/scheduler/private.h"
#include "common/text.h"

/* A slot that is held counts as if it had been for this much longer. Without that, whoever is a little behind
 * would get every free slot at once. */
#define MAX_ADVANCE_S 3600.0
#define ADVANCE_IN_HALF_LIVES 0.1
/* Between a job's start and its end, its use reaches the order this often. */
#define MAX_REFRESH_S 5.0
#define REFRESH_IN_HALF_LIVES 0.01

static guint
hash_account (gconstpointer data)
{
  const SchedAccount *account = data;

  return g_str_hash (account->user) * 31 + g_str_hash (account->project);
}

static gboolean
is_same_account (gconstpointer a, gconstpointer b)
{
  const SchedAccount *x = a, *y = b;

  return g_str_equal (x->user, y->user) && g_str_equal (x->project, y->project);
}

static void
free_account (gpointer data)
{
  SchedAccount *account = data;

  g_free (account->user);
  g_free (account->project);
  g_free (account);
}

void
sched_ledger_init (SchedLedger *self)
{
  self->half_life_s = INFINITY;
  self->tabs = g_hash_table_new_full (hash_account, is_same_account, free_account, NULL);
  self->parties = g_hash_table_new_full (hash_account, is_same_account, free_account, NULL);
  self->due = g_ptr_array_new ();
}

void
sched_ledger_clear (SchedLedger *self)
{
  g_hash_table_unref (self->tabs);
  g_hash_table_unref (self->parties);
  g_ptr_array_unref (self->due);
}

/* Use */

static double
fade (const SchedLedger *self, double use_s, double age_s)
{
  return use_s * exp2 (-age_s / self->half_life_s);
}

/* What is left, at its end, of use that was spread evenly over @span_s. */
static double
fade_within (const SchedLedger *self, double use_s, double span_s)
{
  double exponent = G_LN2 * span_s / self->half_life_s;

  return exponent > 0 ? use_s * -expm1 (-exponent) / exponent : use_s;
}

static double
get_advance_s (const SchedLedger *self)
{
  return MIN (MAX_ADVANCE_S, self->half_life_s * ADVANCE_IN_HALF_LIVES);
}

/* Floats from 0 up are in the order of their bits. */
static guint32
get_order (const SchedAccount *account)
{
  union
  {
    float number;
    guint32 bits;
  } order = { (float) (account->charge_s / account->shares) };

  return order.bits;
}

static void
bring_up_to_date (const SchedLedger *self, SchedAccount *account, gint64 now_ms)
{
  double span_s = (double) (now_ms - account->at_ms) / 1000;

  if (span_s > 0)
    account->use_s =
        fade (self, account->use_s, span_s) + fade_within (self, (double) account->slots * span_s, span_s);
  account->at_ms = now_ms;
  account->slots = account->next_slots;
  account->charge_s = account->use_s + (double) account->slots * get_advance_s (self);
  account->order = get_order (account);
  account->due = FALSE;
}

static void
move_lanes (HelmScheduler *scheduler, const SchedAccount *party)
{
  for (const GList *link = party->lanes.head; link; link = link->next)
    {
      SchedLane *lane = link->data;

      if (lane->node.linked && lane->node.key.turn != sched_lane_get_turn (lane))
        sched_lane_sync (scheduler, lane);
    }
}

static void
settle_all (HelmScheduler *scheduler)
{
  SchedLedger *self = &scheduler->ledger;
  GHashTableIter iter;
  SchedAccount *account;

  self->refreshed_ms = scheduler->grid.now_ms;
  g_hash_table_iter_init (&iter, self->tabs);
  while (g_hash_table_iter_next (&iter, (gpointer *) &account, NULL))
    bring_up_to_date (self, account, self->refreshed_ms);
  g_hash_table_iter_init (&iter, self->parties);
  while (g_hash_table_iter_next (&iter, (gpointer *) &account, NULL))
    {
      bring_up_to_date (self, account, self->refreshed_ms);
      move_lanes (scheduler, account);
    }
}

void
sched_ledger_settle (HelmScheduler *scheduler, gboolean all)
{
  SchedLedger *self = &scheduler->ledger;
  gint64 now_ms = scheduler->grid.now_ms;
  double refresh_ms = MIN (MAX_REFRESH_S, self->half_life_s * REFRESH_IN_HALF_LIVES) * 1000;

  if (all || (self->enabled && (double) (now_ms - self->refreshed_ms) >= refresh_ms))
    settle_all (scheduler);
  for (guint i = 0; i < self->due->len; i++)
    bring_up_to_date (self, self->due->pdata[i], now_ms);
  for (guint i = 0; i < self->due->len; i++)
    {
      SchedAccount *party = ((SchedAccount *) self->due->pdata[i])->party;

      if (!party->due)
        continue;
      bring_up_to_date (self, party, now_ms);
      move_lanes (scheduler, party);
    }
  g_ptr_array_set_size (self->due, 0);
}

void
sched_ledger_add_slots (SchedLedger *self, SchedAccount *tab, gint64 slots)
{
  if (!tab->due)
    g_ptr_array_add (self->due, tab);
  for (SchedAccount *account = tab; account; account = account->party)
    {
      account->due = TRUE;
      account->next_slots += slots;
      if (slots <= 0)
        continue;
      /* A pass meets a lane again only if it has moved back, however little the rounding leaves. */
      account->charge_s += (double) slots * get_advance_s (self);
      account->order = MAX (get_order (account), account->order + 1);
    }
}

/* Accounts */

/* NAN unless @name is in the catalog with shares of its own. */
static double
find_shares (const HelmCatalog *catalog, HelmNoun noun, const char *name)
{
  const HelmObject *object = *name ? helm_catalog_find (catalog, noun, name) : NULL;

  return object ? helm_object_get_number (object, "shares") : NAN;
}

static void
read_shares (SchedAccount *account, const HelmCatalog *catalog)
{
  account->shares = *account->user ? find_shares (catalog, HELM_NOUN_USER, account->user)
                                   : find_shares (catalog, HELM_NOUN_PROJECT, account->project);
  if (isnan (account->shares))
    account->shares = helm_object_get_number (helm_catalog_get_config (catalog), "default_shares");
}

static SchedAccount *
ensure_account (const SchedGrid *grid, GHashTable *accounts, const char *user, const char *project)
{
  SchedAccount *account = g_hash_table_lookup (accounts, &(SchedAccount){ (char *) user, (char *) project });

  if (account)
    return account;
  account = g_new (SchedAccount, 1);
  *account = (SchedAccount){ g_strdup (user), g_strdup (project), .at_ms = grid->now_ms };
  read_shares (account, grid->catalog);
  g_hash_table_add (accounts, account);
  return account;
}

SchedAccount *
sched_ledger_get_party (HelmScheduler *scheduler, const char *user, const char *project)
{
  gboolean own = isnan (find_shares (scheduler->grid.catalog, HELM_NOUN_PROJECT, project));

  return ensure_account (&scheduler->grid, scheduler->ledger.parties, own ? user : "", own ? "" : project);
}

SchedAccount *
sched_ledger_get_tab (HelmScheduler *scheduler, const char *user, const char *project)
{
  /* Where projects are only labels, there could be one for each job. */
  gboolean known =
      !helm_is_empty (project) && helm_catalog_find (scheduler->grid.catalog, HELM_NOUN_PROJECT, project);
  SchedAccount *tab =
      ensure_account (&scheduler->grid, scheduler->ledger.tabs, helm_or_empty (user), known ? project : "");

  if (!tab->party)
    tab->party = sched_ledger_get_party (scheduler, tab->user, tab->project);
  return tab;
}

/* Works the parties out afresh from the tabs, which must be settled. */
static void
sum_up (HelmScheduler *scheduler)
{
  GHashTableIter iter;
  SchedAccount *account;

  g_hash_table_iter_init (&iter, scheduler->ledger.parties);
  while (g_hash_table_iter_next (&iter, (gpointer *) &account, NULL))
    {
      read_shares (account, scheduler->grid.catalog);
      account->use_s = 0;
      account->next_slots = 0;
    }
  g_hash_table_iter_init (&iter, scheduler->ledger.tabs);
  while (g_hash_table_iter_next (&iter, (gpointer *) &account, NULL))
    {
      read_shares (account, scheduler->grid.catalog);
      account->party = sched_ledger_get_party (scheduler, account->user, account->project);
      account->party->use_s += account->use_s;
      account->party->next_slots += account->next_slots;
    }
  sched_ledger_settle (scheduler, TRUE);
}

gboolean
sched_ledger_configure (HelmScheduler *scheduler)
{
  const HelmObject *config = helm_catalog_get_config (scheduler->grid.catalog);
  double halftime_h = helm_object_get_number (config, "halftime");
  SchedLedger *self = &scheduler->ledger;
  gboolean was_enabled = self->enabled;

  sched_ledger_settle (scheduler, TRUE);
  self->enabled = helm_object_get_bool (config, "fair_share");
  self->half_life_s = halftime_h > 0 ? halftime_h * 3600 : INFINITY;
  sum_up (scheduler);
  return was_enabled || self->enabled;
}

void
helm_scheduler_add_use (HelmScheduler *self, const HelmPastUse *past, gint64 now_ms)
{
  SchedLedger *ledger = &self->ledger;
  SchedAccount *tab;
  double use_s;

  sched_update (self, now_ms);
  tab = sched_ledger_get_tab (self, past->user, past->project);
  sched_ledger_add_slots (ledger, tab, 0);
  sched_ledger_settle (self, FALSE);
  use_s = fade (ledger, fade_within (ledger, past->use_s, past->span_s), MAX (past->age_s, 0));
  use_s = MAX (use_s, -tab->use_s);
  tab->use_s += use_s;
  tab->party->use_s = MAX (tab->party->use_s + use_s, 0);
  sched_ledger_add_slots (ledger, tab, 0);
}

static gboolean
is_tab_of (gpointer tab, gpointer value, gpointer user)
{
  return g_str_equal (((const SchedAccount *) tab)->user, user);
}

gboolean
helm_scheduler_knows_user (HelmScheduler *self, const char *user)
{
  return g_hash_table_find (self->ledger.tabs, is_tab_of, (gpointer) user) != NULL;
}

void
helm_scheduler_clear_use (HelmScheduler *self, const char *const *users, gint64 now_ms)
{
  GHashTableIter iter;
  SchedAccount *tab;

  sched_update (self, now_ms);
  sched_ledger_settle (self, TRUE);
  g_hash_table_iter_init (&iter, self->ledger.tabs);
  while (g_hash_table_iter_next (&iter, (gpointer *) &tab, NULL))
    if (!users || g_strv_contains (users, tab->user))
      tab->use_s = 0;
  sum_up (self);
}
