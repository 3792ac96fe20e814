/* A parent that waits lends its slots out, and leaves its owner's count of running jobs. It keeps its memory,
 * devices and licences, which it still holds in fact.
 *
 * It takes the slots back as soon as its wait is answered, even if they are in use. Waiting for them would
 * put a parent, and all that is above it, behind whatever long job got them. */
#include "config.h"

#include "backend/engines/builtin/events.h"
#include "backend/jobs/queue.h"
#include "backend/jobs/readiness.h"
#include "backend/log.h"
#include "backend/trees/private.h"

#include <glib/gi18n-lib.h>

#define STANDSTILL_TICKS 3

static void
release (HelmGrid *grid, HelmPlacement *placement)
{
  for (guint i = 0; i < placement->shares->len; i++)
    {
      helm_scheduler_release (grid->scheduler, placement, i);
      helm_events_host_changed (grid->events, ((const HelmShare *) placement->shares->pdata[i])->host);
    }
  helm_grid_request_pass (grid);
}

static void
book (HelmGrid *grid, HelmPlacement *placement, const HelmAttempt *attempt)
{
  gint64 age_ms = MAX (helm_now_ms () - attempt->account->started_ms, 0);

  helm_scheduler_restore (grid->scheduler, placement, helm_steady_ms () - age_ms);
}

/* What @whole books besides slots, or NULL. */
static HelmPlacement *
dup_without_slots (const HelmPlacement *whole)
{
  g_autoptr (HelmPlacement) rest = helm_placement_new (whole->job_id, whole->owner, whole->group, NULL);

  rest->project = g_strdup (whole->project);
  for (guint i = 0; i < whole->shares->len; i++)
    {
      HelmShare share = *(const HelmShare *) whole->shares->pdata[i];

      share.slots = 0;
      if (share.consumed)
        g_ptr_array_add (rest->shares, helm_share_copy (&share));
    }
  return rest->shares->len > 0 ? g_steal_pointer (&rest) : NULL;
}

void
helm_parent_lend (HelmTrees *trees, HelmParent *self, HelmAttempt *attempt)
{
  HelmGrid *grid = trees->grid;

  if (self->lender)
    return;
  self->lender = attempt;
  release (grid, attempt->placement);
  if ((self->kept = dup_without_slots (attempt->placement)))
    {
      book (grid, self->kept, attempt);
      helm_scheduler_uncount (grid->scheduler, self->kept);
    }
  helm_events_job_changed (grid->events, self->id);
}

static void
release_kept (HelmGrid *grid, HelmParent *parent)
{
  if (parent->kept)
    release (grid, parent->kept);
  g_clear_pointer (&parent->kept, helm_placement_free);
}

void
helm_parent_take_back (HelmTrees *trees, HelmParent *self)
{
  HelmGrid *grid = trees->grid;
  HelmAttempt *attempt = g_steal_pointer (&self->lender);

  if (!attempt)
    return;
  self->last_waited_ms = helm_steady_ms ();
  release_kept (grid, self);
  book (grid, attempt->placement, attempt);
  for (guint i = 0; i < helm_attempt_count_parts (attempt); i++)
    {
      if (attempt->parts[i].state == HELM_PART_GONE)
        helm_scheduler_release (grid->scheduler, attempt->placement, i);
      helm_events_host_changed (grid->events, helm_attempt_get_share (attempt, i)->host);
    }
  helm_events_job_changed (grid->events, self->id);
}

gboolean
helm_trees_is_lending (const HelmTrees *self, const HelmAttempt *attempt)
{
  const HelmParent *parent = helm_trees_find_parent_of (self, attempt);

  return parent && parent->lender == attempt;
}

gboolean
helm_trees_has_waited (const HelmTrees *self, const HelmAttempt *attempt, double span_s)
{
  const HelmParent *parent = helm_trees_find_parent_of (self, attempt);

  return parent && (parent->lender || (double) (helm_steady_ms () - parent->last_waited_ms) < 1000 * span_s);
}

static gboolean
keeps_something (gpointer parent, gpointer value, gpointer user_data)
{
  return ((const HelmParent *) parent)->kept != NULL;
}

static gboolean
is_at_work (gpointer key, gpointer data, gpointer trees)
{
  const HelmAttempt *attempt = data;

  return !attempt->flags.concluded && !helm_trees_is_lending (trees, attempt);
}

static gboolean
could_start (gpointer id, gpointer child, gpointer grid)
{
  return helm_job_count_ready (grid, helm_queue_find (grid, *(const gint64 *) id)) > 0;
}

/* When children are ready and every running job waits, nothing will ever come free. So one parent after
 * another, the newest first, lends the rest too. */
void
helm_loans_tick (HelmTrees *trees)
{
  HelmGrid *grid = trees->grid;
  gboolean stands_still = !grid->paused && g_hash_table_find (trees->parents, keeps_something, NULL) &&
                          !g_hash_table_find (grid->attempts, is_at_work, trees) &&
                          g_hash_table_find (trees->unfinished, could_start, grid);
  HelmParent *newest = NULL, *parent;
  GHashTableIter iter;

  trees->standstill_ticks = stands_still ? trees->standstill_ticks + 1 : 0;
  if (trees->standstill_ticks < STANDSTILL_TICKS)
    return;
  g_hash_table_iter_init (&iter, trees->parents);
  while (g_hash_table_iter_next (&iter, (gpointer *) &parent, NULL))
    if (parent->kept && (!newest || parent->id > newest->id))
      newest = parent;
  if (!newest)
    return;
  helm_log (grid, (HelmLogEntry){ .job = newest->id },
            _ ("Job %ld lends its other resources too, because nothing could start without them."),
            (long) newest->id);
  release_kept (grid, newest);
}
