#include "backend/fairness/past-use.h"
#include "backend/scheduler/fair/fairness.h"
#include "backend/store/ledger.h"

#define TICKS_PER_SAVING 60
#define LATE_NEWS_MS 250

/* Charges @sign times the slots of @account from one time to another. */
static void
charge (HelmGrid *grid, const HelmAccount *account, gint64 from_ms, gint64 until_ms, int sign)
{
  double span_s = (double) (until_ms - MAX (from_ms, account->started_ms)) / 1000;
  HelmPastUse use = { account->owner, account->project, sign * (double) account->slots * span_s, span_s,
                      (double) (helm_now_ms () - until_ms) / 1000 };

  if (account->started_ms > 0 && span_s > 0)
    helm_scheduler_add_use (grid->scheduler, &use, helm_steady_ms ());
}

static void
charge_ended (const HelmAccount *account, gpointer data)
{
  HelmGrid *grid = data;

  charge (grid, account, grid->use_saved_ms, account->ended_ms, 1);
}

void
helm_past_use_load (HelmGrid *grid)
{
  g_autoptr (HelmTable) tabs = helm_store_load_ledger (grid->store, &grid->use_saved_ms);
  GHashTableIter iter;
  const HelmAttempt *attempt;
  gint64 now_ms = helm_now_ms ();

  for (gsize i = 0; tabs && i < tabs->n_rows; i++)
    {
      const HelmShareRow *tab = helm_table_row (tabs, HelmShareRow, i);
      HelmPastUse use = { tab->user, tab->project, tab->use_s, 0,
                          (double) (now_ms - grid->use_saved_ms) / 1000 };

      helm_scheduler_add_use (grid->scheduler, &use, helm_steady_ms ());
    }
  helm_store_visit_runs (grid->store, grid->use_saved_ms, charge_ended, grid);
  g_hash_table_iter_init (&iter, grid->attempts);
  while (g_hash_table_iter_next (&iter, NULL, (gpointer *) &attempt))
    if (!attempt->flags.concluded)
      charge (grid, attempt->account, grid->use_saved_ms, now_ms, 1);
}

void
helm_past_use_note_end (HelmGrid *grid, const HelmAttempt *attempt)
{
  gint64 now_ms = helm_now_ms ();

  if (now_ms - attempt->account->ended_ms > LATE_NEWS_MS)
    charge (grid, attempt->account, attempt->account->ended_ms, now_ms, -1);
}

void
helm_past_use_save (HelmGrid *grid)
{
  HelmTableBuilder *tabs = helm_table_builder_new (helm_share_row_type ());

  helm_scheduler_list_use (grid->scheduler, helm_steady_ms (), tabs);
  grid->use_saved_ms = helm_now_ms ();
  helm_store_put_ledger (grid->store, grid->use_saved_ms, helm_table_builder_end (tabs));
}

void
helm_past_use_tick (HelmGrid *grid)
{
  if (grid->n_ticks % TICKS_PER_SAVING == 0 && helm_store_has_room (grid->store, 0))
    helm_past_use_save (grid);
}
