/* Any other job would wait for an unreachable host to come back. A probe is often run because of one, and
 * must end. It goes on by itself without all but its lead host; here it is deleted if it cannot. */
#include "config.h"

#include "backend/jobs/lifecycle.h"
#include "backend/network/private.h"

#include <glib/gi18n-lib.h>

static gboolean
is_wanted (const HelmJob *job, const HelmHost *host)
{
  g_autofree char *queue = g_strconcat ("*@", host->name, NULL);

  return !job->spec->queues || g_strv_contains ((const char *const *) job->spec->queues, queue);
}

/* An unreachable host without which the job can neither start nor go on, or NULL. */
static const HelmHost *
find_obstacle (HelmGrid *grid, const HelmJob *job, const HelmAttempt *attempt)
{
  const HelmHost *lost = attempt ? helm_hosts_find_for_part (grid, attempt, 0) : NULL;
  const HelmHost *host;
  GHashTableIter iter;
  gint64 n_left = 0;

  if (attempt)
    return lost && helm_network_is_lost (lost) ? lost : NULL;
  g_hash_table_iter_init (&iter, grid->hosts);
  while (g_hash_table_iter_next (&iter, NULL, (gpointer *) &host))
    if (is_wanted (job, host) && helm_network_is_lost (host))
      lost = host;
    else
      n_left += is_wanted (job, host);
  return n_left < job->spec->slots_min ? lost : NULL;
}

static void
give_up (HelmGrid *grid, HelmJob *job, HelmAttempt *attempt, const HelmHost *lost)
{
  g_autofree char *reason = g_strdup_printf (_ ("Given up, because %s is unreachable."), lost->name);
  g_auto (HelmRanges) only_task = { 0 };

  helm_ranges_add (&only_task, 0, 0);
  if (attempt)
    helm_lifecycle_delete_attempt (grid, attempt, TRUE, reason);
  else
    helm_lifecycle_delete_tasks (grid, job, &only_task, reason);
}

static gboolean
on_second (gpointer data)
{
  HelmGrid *grid = data;
  HelmNetwork *self = grid->network;
  HelmJob *job = helm_network_find_probe_job (grid);
  HelmAttempt *attempt = job ? helm_job_find_attempt (job, 0) : NULL;
  const HelmHost *lost = job ? find_obstacle (grid, job, attempt) : NULL;

  self->stranded_s = lost ? self->stranded_s + 1 : 0;
  if (lost && self->stranded_s >= helm_grid_get_number (grid, "probe_timeout"))
    give_up (grid, job, attempt, lost);
  if (!job)
    self->watch_id = 0;
  return job != NULL;
}

void
helm_network_watch_probe (HelmGrid *grid, HelmNetwork *network)
{
  network->stranded_s = 0;
  if (!network->watch_id)
    network->watch_id = g_timeout_add_seconds (1, on_second, grid);
}
