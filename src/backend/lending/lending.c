#include "config.h"

#include "backend/access/jobs.h"
#include "backend/engines/builtin/events.h"
#include "backend/jobs/dispatch.h"
#include "backend/jobs/lifecycle.h"
#include "backend/jobs/mail.h"
#include "backend/jobs/sights.h"
#include "backend/jobs/suspension.h"
#include "backend/lending/lending.h"
#include "backend/scheduler/calendars.h"

#include <glib/gi18n-lib.h>
#include <pwd.h>

#define IDLE_NICE 19

static gboolean
is_reclaimed (const HelmHost *host)
{
  return host && host->facts && host->facts->owner_state > HELM_OWNER_AWAY;
}

const HelmHost *
helm_lending_find_reclaimed (HelmGrid *grid, const HelmAttempt *attempt)
{
  for (guint i = 0; i < helm_attempt_count_parts (attempt); i++)
    {
      const HelmHost *host = helm_hosts_find_for_part (grid, attempt, i);

      if (attempt->parts[i].state != HELM_PART_GONE && is_reclaimed (host))
        return host;
    }
  return NULL;
}

/* The host's agent has paused its own part. The other parts would spin, waiting for it. */
void
helm_lending_follow_owner (HelmHost *host)
{
  HelmGrid *grid = host->grid;
  gboolean reclaimed = is_reclaimed (host);
  gboolean is_news = reclaimed != (host->reclaimed_ms != 0);
  GHashTableIter iter;
  HelmAttempt *attempt;

  if (!is_news && !reclaimed)
    return;
  if (is_news)
    host->reclaimed_ms = reclaimed ? helm_steady_ms () : 0;
  g_hash_table_iter_init (&iter, host->attempts);
  while (g_hash_table_iter_next (&iter, (gpointer *) &attempt, NULL))
    {
      helm_events_job_changed (grid->events, attempt->job->id);
      if (!is_news || attempt->flags.concluded)
        continue;
      helm_dispatch_suspension (grid, attempt);
      if (reclaimed && host->up && !helm_attempt_is_suspended (attempt))
        helm_mailer_attempt_suspended (grid->mailer, attempt);
    }
}

/* Starting afresh throws the work so far away, so it takes another host that can run the job. */
static gboolean
is_worth_moving (HelmGrid *grid, const HelmAttempt *attempt)
{
  const HelmJob *job = attempt->job;
  g_auto (GStrv) barred = NULL;
  HelmCandidate candidate = { job->id, job->owner, job->group, job->spec, 1 };

  if (attempt->flags.lease_s <= 0 || helm_attempt_is_ending (attempt) || attempt->flags.deleting ||
      attempt->flags.suspended)
    return FALSE;
  barred = helm_sights_dup_barred (grid->sights, job->spec, 0);
  candidate.barred = (const char *const *) barred;
  return helm_scheduler_has_place_for (grid->scheduler, &candidate, helm_steady_ms ());
}

static void
move_jobs_off (HelmHost *host)
{
  g_autoptr (GList) attempts = g_hash_table_get_keys (host->attempts);
  g_autofree char *reason =
      g_strdup_printf (_ ("Requeued, because the owner of %s took it back."), host->name);

  for (GList *link = attempts; link; link = link->next)
    if (is_worth_moving (host->grid, link->data))
      helm_lifecycle_requeue_attempt (host->grid, link->data, reason);
}

static gboolean
is_overdue (const HelmHost *host)
{
  return host->up && host->reclaimed_ms && g_hash_table_size (host->attempts) > 0 &&
         (double) (helm_steady_ms () - host->reclaimed_ms) >=
             1000 * helm_object_get_number (helm_host_get_object (host), "move_after");
}

void
helm_lending_tick (HelmGrid *grid)
{
  g_autoptr (GTimeZone) zone = g_time_zone_new_local ();
  gboolean turned = helm_scheduler_keep_time (grid->scheduler, zone, helm_now_ms (), helm_steady_ms ());
  GHashTableIter iter;
  HelmHost *host;

  if (turned)
    {
      helm_suspension_follow_queues (grid);
      helm_grid_request_pass (grid);
    }
  g_hash_table_iter_init (&iter, grid->hosts);
  while (g_hash_table_iter_next (&iter, NULL, (gpointer *) &host))
    {
      if (turned)
        helm_events_host_changed (grid->events, host->name);
      if (is_overdue (host) && !grid->paused)
        move_jobs_off (host);
    }
}

double
helm_lending_get_seconds_left (HelmGrid *grid, const char *host, const char *queue)
{
  return helm_scheduler_get_time_lent_s (grid->scheduler, queue, host, helm_steady_ms ());
}

GVariant *
helm_lending_pack_vigil (const HelmObject *host)
{
  const char *owner = helm_object_get (host, "owner");
  /* The agent is linked statically, and cannot look users up. A machine that joined numbers its own. */
  const struct passwd *account = *owner && !helm_object_is_joined (host) ? getpwnam (owner) : NULL;
  HelmVigil vigil = {
    .only_when_idle = helm_object_get_bool (host, "only_when_idle"),
    .idle_hint = helm_object_get_bool (host, "idle_hint"),
    .idle_load = helm_object_get_number (host, "idle_load"),
    .idle_time_s = helm_object_get_number (host, "idle_time"),
    .has_owner = *owner != '\0',
    .owner_uid = account ? account->pw_uid : 0,
  };

  return helm_vigil_pack (&vigil);
}

gint64
helm_lending_get_nice (HelmGrid *grid, const char *host)
{
  const HelmObject *object = helm_catalog_find (grid->catalog, HELM_NOUN_HOST, host);

  /* Only what differs from its default is there. This is on the path of every start. */
  return object && g_hash_table_contains (object->values, "only_when_idle") ? IDLE_NICE : 0;
}

gboolean
helm_lending_check_consent (HelmGrid *grid, const HelmSession *session, const HelmJob *job,
                            const HelmJobSpec *altered, GError **error)
{
  return !helm_scheduler_allows_joined (grid->scheduler, altered) ||
         helm_scheduler_allows_joined (grid->scheduler, job->spec) ||
         helm_session_may (session, HELM_JOB_ENTER, job, error);
}

static char *
explain_owner (const HelmHost *host)
{
  if (host->facts->owner_state == HELM_OWNER_REFUSES)
    return g_strdup (_ ("Its owner has said “gridhelmctl lend off”."));
  if (host->facts->owner_state == HELM_OWNER_AT_DESK)
    return g_strdup (_ ("Somebody is using its desktop."));
  return g_strdup (_ ("Programs that are not the grid’s are using its processors."));
}

static char *
explain_closed (const HelmWindow *window)
{
  return window->opens ? g_strdup_printf (_ ("Closed until %s (calendar %s)."), window->opens, window->names)
                       : g_strdup_printf (_ ("Closed (calendar %s)."), window->names);
}

void
helm_lending_describe_host (const HelmHost *host, HelmHostRow *row)
{
  const HelmWindow *window = helm_scheduler_get_window (host->grid->scheduler, NULL, host->name);

  row->joined = helm_object_is_joined (helm_host_get_object (host));
  if (row->state != HELM_HOST_UP)
    return;
  row->reclaimed = is_reclaimed (host);
  row->closed = window && window->outlook.state != HELM_CALENDAR_ON;
  if (!row->reason && window && row->closed)
    row->reason = explain_closed (window);
  if (!row->reason && row->reclaimed)
    row->reason = explain_owner (host);
}

static const HelmWindow *
find_suspending_window (HelmGrid *grid, const HelmAttempt *attempt)
{
  for (guint i = 0; i < helm_attempt_count_parts (attempt); i++)
    {
      const HelmShare *share = helm_attempt_get_share (attempt, i);
      const HelmWindow *window = helm_scheduler_get_window (grid->scheduler, share->queue, share->host);

      if (window && window->outlook.state == HELM_CALENDAR_SUSPENDED)
        return window;
    }
  return NULL;
}

gboolean
helm_lending_is_suspended_by_calendar (HelmGrid *grid, const HelmAttempt *attempt)
{
  return find_suspending_window (grid, attempt) != NULL;
}

char *
helm_lending_explain_pause (HelmGrid *grid, const HelmAttempt *attempt)
{
  const HelmWindow *window = find_suspending_window (grid, attempt);
  const HelmHost *host = helm_lending_find_reclaimed (grid, attempt);

  if (window && window->changes)
    return g_strdup_printf (_ ("Suspended until %s (calendar %s)."), window->changes, window->names);
  if (window)
    return g_strdup_printf (_ ("Suspended (calendar %s)."), window->names);
  if (host && host->facts->owner_state == HELM_OWNER_REFUSES)
    return g_strdup_printf (_ ("Paused until the owner of %s lends it again."), host->name);
  return host ? g_strdup_printf (_ ("Paused while %s is in use by its owner."), host->name) : NULL;
}
