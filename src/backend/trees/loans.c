/* A parent that waits lends its slots out, and leaves its owner's count of running jobs. It keeps its memory,
 * devices and licences, which it still holds in fact.
 *
 * Its last wait is answered once the slots are free again, and it is first in line for them. But what has
 * them may run for days, or until the parent itself acts. So there are cases in which it goes on without. */
#include "config.h"

#include "backend/engines/builtin/events.h"
#include "backend/jobs/queue.h"
#include "backend/jobs/readiness.h"
#include "backend/log.h"
#include "backend/trees/private.h"
#include "common/quantity.h"
#include "common/text.h"

#include <glib/gi18n-lib.h>
#include <math.h>

#define STANDSTILL_TICKS 3

static void
unbook (HelmGrid *grid, HelmPlacement *placement)
{
  for (guint i = 0; placement && i < placement->shares->len; i++)
    helm_scheduler_release (grid->scheduler, placement, i);
}

static void
release (HelmGrid *grid, HelmPlacement *placement)
{
  unbook (grid, placement);
  for (guint i = 0; i < placement->shares->len; i++)
    helm_events_host_changed (grid->events, ((const HelmShare *) placement->shares->pdata[i])->host);
  helm_grid_request_pass (grid);
}

static void
book (HelmGrid *grid, HelmPlacement *placement, const HelmAttempt *attempt)
{
  gint64 age_ms = MAX (helm_now_ms () - attempt->account->started_ms, 0);

  helm_scheduler_restore (grid->scheduler, placement, helm_steady_ms () - age_ms);
}

/* Books all that @parent was started with, in place of what it has kept. */
static void
book_whole (HelmGrid *grid, const HelmParent *parent)
{
  const HelmAttempt *attempt = parent->lender;

  unbook (grid, parent->kept);
  book (grid, attempt->placement, attempt);
  for (guint i = 0; i < helm_attempt_count_parts (attempt); i++)
    if (attempt->parts[i].state == HELM_PART_GONE)
      helm_scheduler_release (grid->scheduler, attempt->placement, i);
}

/* The reverse. */
static void
book_kept (HelmGrid *grid, const HelmParent *parent)
{
  unbook (grid, parent->lender->placement);
  if (!parent->kept)
    return;
  book (grid, parent->kept, parent->lender);
  helm_scheduler_uncount (grid->scheduler, parent->kept);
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
  self->kept = dup_without_slots (attempt->placement);
  book_kept (grid, self);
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
  const HelmAttempt *attempt = self->lender;

  if (!attempt)
    return;
  self->last_waited_ms = helm_steady_ms ();
  helm_parent_stop_asking (trees, self);
  release_kept (grid, self);
  book_whole (grid, self);
  self->lender = NULL;
  for (guint i = 0; i < helm_attempt_count_parts (attempt); i++)
    helm_events_host_changed (grid->events, helm_attempt_get_share (attempt, i)->host);
  helm_events_job_changed (grid->events, self->id);
}

static gboolean
is_at_work (gpointer key, gpointer data, gpointer trees)
{
  const HelmAttempt *attempt = data;

  return !attempt->flags.concluded && !helm_trees_is_lending (trees, attempt);
}

static gboolean
has_room (HelmGrid *grid, const HelmParent *parent)
{
  gboolean over;

  book_whole (grid, parent);
  over = parent->lender->placement->booking &&
         helm_scheduler_is_overbooked (grid->scheduler, parent->lender->placement);
  book_kept (grid, parent);
  return !over;
}

/* In a search for a first answer, what has the slots may run until this parent has passed that answer on. */
static gboolean
may_end_others (const HelmTrees *trees, const HelmParent *parent)
{
  const GPtrArray *children = helm_family_get_children (parent->family);

  for (guint i = 0; i < children->len; i++)
    {
      const HelmChild *child = children->pdata[i];

      if (!child->ended_turn && helm_queue_find (trees->grid, child->id)->n_active > 0)
        return TRUE;
    }
  for (const HelmChild *child; (child = helm_trees_find_unfinished (trees, parent->id));)
    {
      parent = helm_trees_find_parent (trees, child->parent, child->parent_task);
      if (helm_parent_waits_for_any (parent))
        return TRUE;
    }
  return FALSE;
}

/* It spends no more than half of what its h_rt or deadline left it. */
static double
get_patience_s (const HelmTrees *trees, const HelmParent *parent, double waited_s)
{
  const HelmAttempt *attempt = parent->lender;
  const HelmChild *child = helm_trees_find_unfinished (trees, parent->id);
  double ran_s = (double) (helm_now_ms () - attempt->account->started_ms) / 1000 - waited_s;
  double limit_s;

  if (!helm_parse_number (
          helm_or_empty (helm_pairs_get (helm_attempt_get_share (attempt, 0)->limits, "h_rt")), &limit_s) ||
      limit_s <= 0)
    limit_s = INFINITY;
  if (child && child->deadline_s > 0)
    limit_s = MIN (limit_s, child->deadline_s);
  return MIN (helm_grid_get_number (trees->grid, "overbook_after"), (limit_s - ran_s) / 2);
}

gboolean
helm_parent_ask_back (HelmTrees *trees, HelmParent *self)
{
  HelmGrid *grid = trees->grid;
  gint64 now_ms = helm_steady_ms ();
  double waited_s = self->answerable_ms ? (double) (now_ms - self->answerable_ms) / 1000 : 0;

  /* With nothing at work, the room itself has shrunk. */
  if (has_room (grid, self) || may_end_others (trees, self) ||
      !g_hash_table_find (grid->attempts, is_at_work, trees))
    return TRUE;
  if (waited_s >= get_patience_s (trees, self, waited_s))
    {
      if (self->answerable_ms)
        helm_log (grid, (HelmLogEntry){ .job = self->id },
                  _ ("Job %ld goes on although the slots that it lent are still in use."), (long) self->id);
      return TRUE;
    }
  if (!self->answerable_ms)
    {
      self->answerable_ms = now_ms;
      g_queue_push_tail (&trees->returning, self);
      helm_events_job_changed (grid->events, self->id);
    }
  return FALSE;
}

void
helm_parent_stop_asking (HelmTrees *trees, HelmParent *self)
{
  if (!self->answerable_ms)
    return;
  self->answerable_ms = 0;
  g_queue_remove (&trees->returning, self);
  helm_grid_request_pass (trees->grid);
}

static void
serve_returning (HelmTrees *trees)
{
  for (GList *link = trees->returning.head, *next; link; link = next)
    {
      next = link->next;
      helm_parent_serve (trees, link->data);
    }
}

GPtrArray *
helm_trees_run_pass (HelmTrees *self, gint64 now_ms, gint64 *wake_ms)
{
  GPtrArray *placements;

  serve_returning (self);
  /* What comes free for the others is kept from new jobs. */
  for (GList *link = self->returning.head; link; link = link->next)
    book_whole (self->grid, link->data);
  placements = helm_scheduler_run (self->grid->scheduler, now_ms, wake_ms);
  for (GList *link = self->returning.head; link; link = link->next)
    book_kept (self->grid, link->data);
  return placements;
}

char *
helm_trees_explain (const HelmTrees *self, const HelmAttempt *attempt)
{
  if (!helm_trees_is_lending (self, attempt))
    return NULL;
  return g_strdup (helm_trees_find_parent_of (self, attempt)->answerable_ms
                       ? _ ("Its children have ended, and it is first in line for the slots that it lent.")
                       : _ ("Waits for its children, and lends its slots meanwhile."));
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
could_start (gpointer id, gpointer child, gpointer grid)
{
  return helm_job_count_ready (grid, helm_queue_find (grid, *(const gint64 *) id)) > 0;
}

/* When children are ready and every running job waits, nothing will ever come free. So one parent after
 * another, the newest first, lends the rest too. */
static void
end_standstill (HelmTrees *trees)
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

void
helm_loans_tick (HelmTrees *trees)
{
  serve_returning (trees);
  end_standstill (trees);
}
