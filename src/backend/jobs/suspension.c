#include "backend/jobs/suspension.h"
#include "backend/jobs/dispatch.h"
#include "backend/jobs/mail.h"
#include "backend/jobs/queue.h"
#include "backend/lending/lending.h"
#include "common/text.h"

static gboolean
set_cause (HelmGrid *grid, HelmAttempt *attempt, gboolean *cause, gboolean value)
{
  gboolean was_suspended = helm_attempt_is_suspended (attempt);

  if (*cause == value || attempt->flags.concluded)
    return FALSE;
  *cause = value;
  helm_queue_touch_attempt (grid, attempt);
  if (helm_attempt_is_suspended (attempt) == was_suspended)
    return TRUE;
  helm_dispatch_suspension (grid, attempt);
  if (value)
    helm_mailer_attempt_suspended (grid->mailer, attempt);
  return TRUE;
}

gboolean
helm_suspension_set (HelmGrid *grid, HelmAttempt *attempt, gboolean suspended)
{
  return set_cause (grid, attempt, &attempt->flags.suspended, suspended);
}

static gboolean
has_share_in (const HelmAttempt *attempt, GHashTable *hosts_by_queue)
{
  for (guint i = 0; i < helm_attempt_count_parts (attempt); i++)
    {
      const HelmShare *share = helm_attempt_get_share (attempt, i);
      GHashTable *hosts = g_hash_table_lookup (hosts_by_queue, share->queue);

      if (hosts && g_hash_table_contains (hosts, share->host))
        return TRUE;
    }
  return FALSE;
}

void
helm_suspension_follow_queues (HelmGrid *grid)
{
  g_autoptr (GHashTable) suspended =
      g_hash_table_new_full (g_str_hash, g_str_equal, NULL, (GDestroyNotify) g_hash_table_unref);
  g_autoptr (GPtrArray) queues = helm_catalog_list (grid->catalog, HELM_NOUN_QUEUE);
  GHashTableIter iter;
  HelmAttempt *attempt;

  for (guint i = 0; i < queues->len; i++)
    {
      const HelmObject *queue = queues->pdata[i];
      g_auto (GStrv) hosts = helm_object_dup_list (queue, "suspended_on");

      g_hash_table_insert (suspended, queue->name,
                           helm_catalog_resolve_hosts (grid->catalog, helm_strv (hosts)));
    }
  g_hash_table_iter_init (&iter, grid->attempts);
  while (g_hash_table_iter_next (&iter, NULL, (gpointer *) &attempt))
    set_cause (grid, attempt, &attempt->flags.by_queue,
               has_share_in (attempt, suspended) || helm_lending_is_suspended_by_calendar (grid, attempt));
}

static int
compare_newest_first (gconstpointer a, gconstpointer b)
{
  const HelmAttempt *left = *(const HelmAttempt *const *) a;
  const HelmAttempt *right = *(const HelmAttempt *const *) b;
  gint64 difference = right->account->started_ms - left->account->started_ms;

  if (difference == 0)
    difference = right->job == left->job ? right->number - left->number : right->job->id - left->job->id;
  return (difference > 0) - (difference < 0);
}

static gboolean
is_alarmed_anywhere (HelmGrid *grid, const HelmAttempt *attempt)
{
  for (guint i = 0; i < helm_attempt_count_parts (attempt); i++)
    if (helm_scheduler_has_suspend_alarm (grid->scheduler, helm_attempt_get_share (attempt, i)->queue,
                                          helm_attempt_get_share (attempt, i)->host))
      return TRUE;
  return FALSE;
}

/* Suspends the newest jobs, or resumes the oldest, nsuspend at a time. The first step each way is taken at
 * once. */
static void
step_instance (HelmGrid *grid, const HelmObject *queue, const HelmHost *host)
{
  gboolean alarm = helm_scheduler_has_suspend_alarm (grid->scheduler, queue->name, host->name);
  g_autofree char *key = g_strconcat (alarm ? "+" : "-", queue->name, "@", host->name, NULL);
  const gint64 *last_ms = g_hash_table_lookup (grid->threshold_steps, key);
  g_autoptr (GPtrArray) movable = g_ptr_array_new ();
  gint64 now_ms = helm_steady_ms ();
  guint n_moved;
  GHashTableIter iter;
  HelmAttempt *attempt;

  if (last_ms && (double) (now_ms - *last_ms) < 1000 * helm_object_get_number (queue, "suspend_interval"))
    return;
  g_hash_table_iter_init (&iter, host->attempts);
  while (g_hash_table_iter_next (&iter, (gpointer *) &attempt, NULL))
    if (!attempt->flags.concluded && attempt->flags.by_threshold != alarm &&
        g_str_equal (helm_attempt_get_share (attempt, helm_attempt_find_part (attempt, host->name))->queue,
                     queue->name) &&
        (alarm || !is_alarmed_anywhere (grid, attempt)))
      g_ptr_array_add (movable, attempt);

  g_ptr_array_sort (movable, compare_newest_first);
  n_moved = MIN (movable->len, (guint) helm_object_get_number (queue, "nsuspend"));
  for (guint i = 0; i < n_moved; i++)
    {
      attempt = movable->pdata[alarm ? i : movable->len - 1 - i];
      set_cause (grid, attempt, &attempt->flags.by_threshold, alarm);
    }
  if (n_moved > 0)
    g_hash_table_insert (grid->threshold_steps, g_steal_pointer (&key), g_memdup2 (&now_ms, sizeof now_ms));
}

static gboolean
is_suspended_by_threshold (gpointer key, gpointer attempt, gpointer user_data)
{
  return ((const HelmAttempt *) attempt)->flags.by_threshold;
}

void
helm_suspension_tick (HelmGrid *grid)
{
  g_autoptr (GPtrArray) queues = helm_catalog_list (grid->catalog, HELM_NOUN_QUEUE);
  gboolean any_suspended = g_hash_table_find (grid->attempts, is_suspended_by_threshold, NULL) != NULL;

  for (guint i = 0; i < queues->len; i++)
    {
      GHashTableIter iter;
      const HelmHost *host;

      if (!any_suspended && !*helm_object_get (queues->pdata[i], "suspend_thresholds"))
        continue;
      g_hash_table_iter_init (&iter, grid->hosts);
      while (g_hash_table_iter_next (&iter, NULL, (gpointer *) &host))
        if (host->up && g_hash_table_size (host->attempts) > 0)
          step_instance (grid, queues->pdata[i], host);
    }
}
