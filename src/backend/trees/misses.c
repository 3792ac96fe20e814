/* A child *misses* on a host that is lost, that cannot start it, or where it runs out of time. It then keeps
 * off that host. After two misses, or when no other host is left, it has its last try on its parent's host:
 * that one is known to be up and to have the program. The last try has no deadline. */
#include "config.h"

#include "backend/hosts/host.h"
#include "backend/jobs/lifecycle.h"
#include "backend/jobs/queue.h"
#include "backend/jobs/sights.h"
#include "backend/store/trees.h"
#include "backend/trees/private.h"
#include "common/quantity.h"
#include "common/text.h"

#include <glib/gi18n-lib.h>

#define MISSES_BEFORE_HOME 2
/* A child that takes each of its hosts down with it must stop somewhere. */
#define MAX_MISSES 8

typedef enum
{
  REACH_UNTRIED, /* the hosts where it has not missed */
  REACH_HOME,    /* its parent's */
  REACH_ANY,
} Reach;

static guint
count_misses (const HelmChild *child)
{
  return child->missed_on ? g_strv_length (child->missed_on) : 0;
}

/* NULL while the parent does not run. */
static const char *
find_home (const HelmTrees *trees, const HelmChild *child)
{
  const HelmJob *parent = helm_queue_find (trees->grid, child->parent);
  const HelmAttempt *attempt = parent ? helm_job_find_attempt (parent, child->parent_task) : NULL;

  return attempt ? helm_attempt_get_share (attempt, 0)->host : NULL;
}

static const char *
explain_bar (const HelmChild *child, Reach reach, const char *home, const char *host)
{
  /* Translators: these follow a host's name. */
  if (reach == REACH_UNTRIED && g_strv_contains (helm_strv (child->missed_on), host))
    return _ ("has already been tried");
  return reach == REACH_HOME && g_strcmp0 (home, host) != 0 ? _ ("is not the host of its parent") : NULL;
}

/* With @strict, the hosts that take no jobs now are barred too. */
static void
add_bars (const HelmTrees *trees, const HelmChild *child, Reach reach, gboolean strict, GStrv *barred)
{
  g_autoptr (GPtrArray) hosts = helm_hosts_list (trees->grid);
  g_autoptr (GStrvBuilder) builder = g_strv_builder_new ();
  const char *home = find_home (trees, child);

  g_strv_builder_addv (builder, (const char **) helm_strv (*barred));
  for (guint i = 0; i < hosts->len; i++)
    {
      const HelmHost *host = hosts->pdata[i];
      const char *clause = explain_bar (child, reach, home, host->name);
      g_autofree char *bar = g_strconcat (host->name, "=", clause, NULL);
      gboolean shut = strict && (!host->up || host->quarantine.fault || host->quarantine.health ||
                                 !helm_object_get_bool (helm_host_get_object (host), "enabled"));

      if ((clause || shut) && !helm_pairs_get (*barred, host->name))
        g_strv_builder_add (builder, bar);
    }
  g_strfreev (*barred);
  *barred = g_strv_builder_end (builder);
}

static gboolean
has_host (const HelmTrees *trees, const HelmChild *child, const HelmJob *job, Reach reach)
{
  g_auto (GStrv) barred = helm_sights_dup_barred (trees->grid->sights, job->spec, 0);
  HelmCandidate candidate = { job->id, job->owner, job->group, job->spec, 1 };
  g_autofree char *obstacle = NULL;

  add_bars (trees, child, reach, TRUE, &barred);
  candidate.barred = helm_strv (barred);
  obstacle = helm_scheduler_explain_never (trees->grid->scheduler, &candidate);
  return obstacle == NULL;
}

static Reach
choose_reach (const HelmTrees *trees, const HelmChild *child, const HelmJob *job)
{
  gboolean has_untried = has_host (trees, child, job, REACH_UNTRIED);

  if ((!has_untried || count_misses (child) >= MISSES_BEFORE_HOME) &&
      has_host (trees, child, job, REACH_HOME))
    return REACH_HOME;
  return has_untried ? REACH_UNTRIED : REACH_ANY;
}

void
helm_trees_add_bars (const HelmTrees *self, const HelmJob *job, GStrv *barred)
{
  const HelmChild *child = helm_trees_find_unfinished (self, job->id);

  if (child && child->missed_on)
    add_bars (self, child, choose_reach (self, child, job), FALSE, barred);
}

gboolean
helm_child_is_on_last_try (const HelmTrees *trees, const HelmChild *child, const HelmAttempt *attempt)
{
  return child->missed_on && (count_misses (child) >= MISSES_BEFORE_HOME ||
                              choose_reach (trees, child, attempt->job) != REACH_UNTRIED);
}

static void
note_miss (HelmTrees *trees, HelmChild *child, const HelmAttempt *attempt)
{
  const HelmHost *lost = helm_hosts_find_lost (trees->grid, attempt);
  guint n_misses = count_misses (child);

  child->missed_on = g_renew (char *, child->missed_on, n_misses + 2);
  child->missed_on[n_misses] = g_strdup (lost ? lost->name : helm_attempt_get_share (attempt, 0)->host);
  child->missed_on[n_misses + 1] = NULL;
  helm_store_put_child (trees->grid->store, child);
  attempt->job->offer_outdated = TRUE;
}

static gboolean
ran_out_of_time (const HelmAttempt *attempt)
{
  const HelmAccount *account = attempt->account;
  const char *h_rt = helm_pairs_get (helm_attempt_get_share (attempt, 0)->limits, "h_rt");
  double limit_s;

  return account->failed == HELM_FAILED_LIMIT && h_rt && helm_parse_number (h_rt, &limit_s) &&
         (double) (account->ended_ms - account->started_ms) >= 1000 * limit_s;
}

/* The state machine has put it back in the queue by itself, and no person or script asked for that. */
static gboolean
was_lost (HelmGrid *grid, const HelmAttempt *attempt)
{
  for (guint i = 0; i < helm_attempt_count_parts (attempt); i++)
    if (attempt->parts[i].state == HELM_PART_GONE)
      return TRUE;
  return helm_hosts_find_lost (grid, attempt) != NULL;
}

static gboolean
is_overdue (const HelmChild *child, const HelmAttempt *attempt)
{
  return child->deadline_s > 0 && !child->last_try &&
         (double) (helm_now_ms () - attempt->account->started_ms) >= 1000 * child->deadline_s;
}

void
helm_child_judge (HelmTrees *trees, HelmChild *child, HelmAttempt *attempt)
{
  HelmAccount *account = attempt->account;
  gboolean never_ran = account->state == HELM_JOB_ERROR && !account->started_ms;

  if (account->state == HELM_JOB_WAITING && account->exit_status != HELM_EXIT_REQUEUE &&
      (was_lost (trees->grid, attempt) || is_overdue (child, attempt)))
    {
      note_miss (trees, child, attempt);
      if (count_misses (child) >= MAX_MISSES)
        account->state = HELM_JOB_FAILED;
    }
  else if (!child->last_try && (never_ran || (attempt->flags.lease_s > 0 && ran_out_of_time (attempt))))
    {
      note_miss (trees, child, attempt);
      account->state = HELM_JOB_WAITING;
    }
  /* Its parent would wait for someone to clear the error. */
  else if (account->state == HELM_JOB_ERROR)
    account->state = HELM_JOB_FAILED;
}

static void
give_up_run (HelmGrid *grid, const HelmChild *child, HelmAttempt *attempt)
{
  g_autofree char *reason = g_strdup_printf (_ ("Requeued, because it passed its deadline of %g s on %s."),
                                             child->deadline_s, helm_attempt_get_share (attempt, 0)->host);

  /* The deadline says not to wait for the lease. Whatever the old run still yields is ignored. */
  attempt->flags.abandoned = helm_hosts_find_lost (grid, attempt) != NULL;
  helm_lifecycle_requeue_attempt (grid, attempt, reason);
}

void
helm_misses_tick (HelmTrees *trees)
{
  g_autoptr (GArray) ids = g_array_new (FALSE, FALSE, sizeof (gint64));
  GHashTableIter iter;
  const HelmChild *child;

  g_hash_table_iter_init (&iter, trees->unfinished);
  while (g_hash_table_iter_next (&iter, NULL, (gpointer *) &child))
    if (child->deadline_s > 0 || child->missed_on)
      g_array_append_val (ids, child->id);

  /* Giving one up may end it, and with it others. */
  for (guint i = 0; i < ids->len; i++)
    {
      HelmJob *job = helm_queue_find (trees->grid, g_array_index (ids, gint64, i));
      HelmAttempt *attempt = helm_job_find_attempt (job, 0);

      if (!(child = helm_trees_find_unfinished (trees, job->id)))
        continue;
      if (attempt && is_overdue (child, attempt))
        give_up_run (trees->grid, child, attempt);
      else if (!attempt && child->missed_on)
        {
          /* Hosts come and go, and its parent may have moved. */
          job->offer_outdated = TRUE;
          helm_queue_review (trees->grid, job);
        }
    }
}
