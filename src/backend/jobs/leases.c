#include "config.h"

#include "backend/jobs/leases.h"
#include "backend/jobs/lifecycle.h"
#include "common/boot-clock.h"

#include <glib/gi18n-lib.h>
#include <time.h>

/* For the shepherd to stop a whole tree on a busy host, and for clocks that differ in rate. */
#define MARGIN_S 2
#define MARGIN_FACTOR 1.02
#define SUSPEND_MS 5000

void
helm_leases_renew (HelmHost *host)
{
  g_autoptr (GPtrArray) keys = g_ptr_array_new ();
  GHashTableIter iter;
  const HelmAttempt *attempt;

  host->unrenewed_ticks = 0;
  g_hash_table_iter_init (&iter, host->attempts);
  while (g_hash_table_iter_next (&iter, (gpointer *) &attempt, NULL))
    if (attempt->flags.lease_s > 0 && !attempt->flags.concluded)
      g_ptr_array_add (keys, attempt->key);
  if (keys->len > 0)
    helm_host_send (host, "renew",
                    helm_dict_new ("clock_ms", g_variant_new_int64 (host->clock_ms), "keys",
                                   g_variant_new_strv ((const char *const *) keys->pdata, keys->len), NULL));
}

/* The first tick may come at once, and each later one after a second at least. */
static gint64
get_remaining_ms (const HelmAttempt *attempt, const HelmHost *host)
{
  return (gint64) (1000 * (attempt->flags.lease_s * MARGIN_FACTOR + MARGIN_S + 1 - host->unrenewed_ticks));
}

void
helm_lease_wait_out (const HelmAttempt *attempt, const HelmHost *host)
{
  HelmTally *tally = attempt->job->tally;

  tally->not_before_ms = MAX (tally->not_before_ms, helm_now_ms () + get_remaining_ms (attempt, host));
}

static void
expire (HelmHost *host)
{
  g_autoptr (GList) attempts = g_hash_table_get_keys (host->attempts);

  for (GList *link = attempts; link; link = link->next)
    {
      HelmAttempt *attempt = link->data;
      g_autofree char *reason = NULL;

      if (attempt->flags.lease_s <= 0 || get_remaining_ms (attempt, host) > 0)
        continue;
      reason = g_strdup_printf (_ ("Requeued, because %s was unreachable for longer than its lease of %g s."),
                                host->name, attempt->flags.lease_s);
      helm_lifecycle_part_expired (host->grid, attempt, helm_attempt_find_part (attempt, host->name), reason);
    }
}

static gboolean
was_suspended (HelmGrid *grid)
{
  gint64 before_ms = grid->boot_clock_ms;

  grid->boot_clock_ms = helm_boot_clock_ms ();
  return grid->boot_clock_ms - before_ms > SUSPEND_MS;
}

void
helm_leases_tick (HelmGrid *grid)
{
  gboolean afresh = was_suspended (grid);
  GHashTableIter iter;
  HelmHost *host;

  g_hash_table_iter_init (&iter, grid->hosts);
  while (g_hash_table_iter_next (&iter, NULL, (gpointer *) &host))
    {
      host->unrenewed_ticks = afresh ? 0 : host->unrenewed_ticks + 1;
      if (!host->up)
        expire (host);
    }
}
