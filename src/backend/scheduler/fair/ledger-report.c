/* Says where fair share stands, in tables and in a waiting job's reason. */
#include "config.h"

#include "backend/scheduler/private.h"

#include <glib/gi18n-lib.h>

/* Less is as good as none. */
#define LEAST_USE_S 1e-3

static char *
name_account (const SchedAccount *account)
{
  return *account->user ? g_strdup_printf (_ ("user %s"), account->user)
                        : g_strdup_printf (_ ("project %s"), account->project);
}

char *
sched_ledger_explain (HelmScheduler *scheduler, const SchedRequest *request, char *reason)
{
  const SchedAccount *own, *other;
  const SchedLane *first;
  g_autofree char *taken = NULL;
  g_autofree char *own_name = NULL;
  g_autofree char *other_name = NULL;
  g_autofree char *sentence = NULL;
  char own_hours[G_ASCII_DTOSTR_BUF_SIZE], other_hours[G_ASCII_DTOSTR_BUF_SIZE];
  SchedSummary any = { SCHED_SIGNAL_ANY };

  if (!scheduler->ledger.enabled)
    return reason;
  for (int i = 0; i < SCHED_N_NEEDS; i++)
    any.needs[i] = INFINITY;
  first = (SchedLane *) sched_lineup_find (scheduler->lineup, &(SchedKey){ -request->priority, G_MININT64 },
                                           &any, 1);
  if (!first || first->priority != request->priority)
    return reason;
  own = sched_ledger_get_tab (scheduler, request->user, request->project);
  other = first->member && first->party == own->party ? first->member : first->party;
  if (other == first->party)
    own = own->party;
  if (other->order >= own->order)
    return reason;
  taken = reason;
  own_name = name_account (own);
  other_name = name_account (other);
  g_ascii_formatd (own_hours, sizeof own_hours, "%.1f", own->charge_s / 3600);
  g_ascii_formatd (other_hours, sizeof other_hours, "%.1f", other->charge_s / 3600);
  /* Translators: the first and the fourth argument are such as "user ana". */
  sentence = g_strdup_printf (
      _ ("Fair share puts %s (%s slot-hours, %.0f shares) before %s (%s slot-hours, %.0f shares)."),
      other_name, other_hours, other->shares, own_name, own_hours, own->shares);
  return g_strconcat (taken, " ", sentence, NULL);
}

static int
compare_accounts (gconstpointer a, gconstpointer b)
{
  const SchedAccount *x = *(SchedAccount *const *) a, *y = *(SchedAccount *const *) b;

  if (x->order != y->order)
    return x->order < y->order ? -1 : 1;
  return strcmp (x->user, y->user) ? strcmp (x->user, y->user) : strcmp (x->project, y->project);
}

static void
add_named_parties (HelmScheduler *self, HelmNoun noun, GHashTable *shown)
{
  g_autoptr (GPtrArray) objects = helm_catalog_list (self->grid.catalog, noun);

  for (guint i = 0; i < objects->len; i++)
    {
      const HelmObject *object = objects->pdata[i];

      if (*helm_object_get (object, "shares"))
        g_hash_table_add (shown, sched_ledger_get_party (self, object->name,
                                                         noun == HELM_NOUN_PROJECT ? object->name : ""));
    }
}

/* From each party to its members, and from NULL to the parties. */
static GHashTable *
group_accounts (HelmScheduler *self)
{
  GHashTable *groups = g_hash_table_new_full (NULL, NULL, NULL, (GDestroyNotify) g_ptr_array_unref);
  g_autoptr (GHashTable) shown = g_hash_table_new (NULL, NULL);
  GHashTableIter iter;
  SchedAccount *account;
  const SchedLane *lane;

  add_named_parties (self, HELM_NOUN_USER, shown);
  add_named_parties (self, HELM_NOUN_PROJECT, shown);
  g_hash_table_iter_init (&iter, self->lanes);
  while (g_hash_table_iter_next (&iter, (gpointer *) &lane, NULL))
    if (lane->party)
      {
        g_hash_table_add (shown, lane->party);
        g_hash_table_add (shown, lane->member ? lane->member : lane->party);
      }
  g_hash_table_iter_init (&iter, self->ledger.tabs);
  while (g_hash_table_iter_next (&iter, (gpointer *) &account, NULL))
    if (account->charge_s >= LEAST_USE_S)
      {
        g_hash_table_add (shown, account->party);
        g_hash_table_add (shown, sched_account_is_member (account) ? account : account->party);
      }
  g_hash_table_iter_init (&iter, shown);
  while (g_hash_table_iter_next (&iter, (gpointer *) &account, NULL))
    {
      if (!g_hash_table_contains (groups, account->party))
        g_hash_table_insert (groups, account->party, g_ptr_array_new ());
      g_ptr_array_add (g_hash_table_lookup (groups, account->party), account);
    }
  return groups;
}

/* NOLINTBEGIN(misc-no-recursion): two levels */
static void
add_rows (GHashTable *groups, const SchedAccount *party, HelmTableBuilder *rows)
{
  GPtrArray *accounts = g_hash_table_lookup (groups, party);
  double shares = 0, use_s = 0;

  if (!accounts)
    return;
  g_ptr_array_sort (accounts, compare_accounts);
  for (guint i = 0; i < accounts->len; i++)
    {
      shares += ((const SchedAccount *) accounts->pdata[i])->shares;
      use_s += ((const SchedAccount *) accounts->pdata[i])->use_s;
    }
  for (guint i = 0; i < accounts->len; i++)
    {
      const SchedAccount *account = accounts->pdata[i];

      helm_table_builder_add (rows, &(HelmShareRow){ account->user, account->project,
                                                     (gint64) account->shares, 100 * account->shares / shares,
                                                     use_s > 0 ? 100 * account->use_s / use_s : 0,
                                                     account->use_s, account->slots });
      add_rows (groups, account, rows);
    }
}
/* NOLINTEND(misc-no-recursion) */

void
helm_scheduler_list_shares (HelmScheduler *self, gint64 now_ms, HelmTableBuilder *rows)
{
  g_autoptr (GHashTable) groups = NULL;

  sched_update (self, now_ms);
  sched_ledger_settle (self, TRUE);
  groups = group_accounts (self);
  add_rows (groups, NULL, rows);
}

void
helm_scheduler_list_use (HelmScheduler *self, gint64 now_ms, HelmTableBuilder *rows)
{
  GHashTableIter iter;
  const SchedAccount *tab;

  sched_update (self, now_ms);
  sched_ledger_settle (self, TRUE);
  g_hash_table_iter_init (&iter, self->ledger.tabs);
  while (g_hash_table_iter_next (&iter, (gpointer *) &tab, NULL))
    if (tab->use_s >= LEAST_USE_S)
      helm_table_builder_add (rows, &(HelmShareRow){ tab->user, tab->project, .use_s = tab->use_s });
}
