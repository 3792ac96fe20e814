#include "config.h"

#include "backend/access/gate.h"
#include "backend/engines/builtin/events.h"
#include "backend/hosts/network.h"
#include "backend/jobs/dispatch.h"
#include "backend/jobs/leases.h"
#include "backend/jobs/lifecycle.h"
#include "backend/jobs/progress.h"
#include "backend/jobs/queue.h"
#include "backend/jobs/sights.h"
#include "backend/lending/hearsay.h"
#include "backend/lending/lending.h"
#include "backend/staging/staging.h"
#include "backend/store/jobs.h"
#include "backend/trees/trees.h"
#include "common/text.h"

#include <glib/gi18n-lib.h>

#define MAX_GRACE_S 600
#define MAX_REPORTED_BYTES 4096

static char *
dup_instance (const HelmHost *host)
{
  return g_strconcat (helm_or_empty (host->facts->id), " ", helm_or_empty (host->facts->boot), NULL);
}

/* A queue cannot be removed while jobs run in it, but its record might be damaged. */
static const HelmObject *
find_queue (HelmGrid *grid, const HelmAttempt *attempt, guint part)
{
  return helm_catalog_find (grid->catalog, HELM_NOUN_QUEUE, helm_attempt_get_share (attempt, part)->queue);
}

static double
get_grace_s (HelmGrid *grid, const HelmAttempt *attempt)
{
  const HelmObject *queue = find_queue (grid, attempt, 0);

  return queue ? MIN (helm_object_get_number (queue, "notify"), MAX_GRACE_S) : 0;
}

static GStrv
dup_hostfile (const HelmAttempt *attempt)
{
  GStrv lines = g_new0 (char *, helm_attempt_count_parts (attempt) + 1);

  for (guint i = 0; i < helm_attempt_count_parts (attempt); i++)
    {
      const HelmShare *share = helm_attempt_get_share (attempt, i);

      lines[i] = g_strdup_printf ("%s %d %s@%s UNDEFINED", share->host, (int) share->slots, share->queue,
                                  share->host);
    }
  return lines;
}

static char *
dup_subnet (HelmGrid *grid, const HelmAttempt *attempt)
{
  g_autoptr (GPtrArray) facts = g_ptr_array_new ();

  for (guint i = 0; i < helm_attempt_count_parts (attempt); i++)
    {
      const HelmHost *host = helm_hosts_find_for_part (grid, attempt, i);

      if (host && host->facts)
        g_ptr_array_add (facts, host->facts);
    }
  return helm_choose_subnet ((const HelmHostFacts *const *) facts->pdata, facts->len);
}

/* What is the same for every part. */
static HelmLaunch *
new_launch (HelmGrid *grid, const HelmAttempt *attempt)
{
  const HelmJob *job = attempt->job;
  HelmLaunch *launch = helm_launch_new ();

  launch->key = g_strdup (attempt->key);
  launch->id = job->id;
  launch->task = helm_job_get_task (job, attempt->index);
  launch->restarted = helm_ranges_contains (&job->restarted, attempt->index);
  launch->rerunnable = attempt->flags.lease_s > 0;
  launch->lease_s = attempt->flags.lease_s;
  launch->pe = g_strdup (attempt->placement->pe);
  launch->slots = attempt->account->slots;
  launch->allotment = dup_hostfile (attempt);
  launch->subnet = dup_subnet (grid, attempt);
  launch->paths = helm_spec_dup_paths (job->spec);
  launch->notify_s = get_grace_s (grid, attempt);
  helm_staging_fill_launch (grid->staging, job->spec, find_queue (grid, attempt, 0), launch);
  return launch;
}

static GVariant *
pack_launch (HelmGrid *grid, const HelmAttempt *attempt, guint part, const HelmLaunch *common)
{
  const HelmShare *share = helm_attempt_get_share (attempt, part);
  const HelmObject *queue = find_queue (grid, attempt, part);
  HelmLaunch launch = *common;

  launch.lead = part == 0;
  launch.lease_from_ms = launch.rerunnable ? helm_hosts_find_for_part (grid, attempt, part)->clock_ms : 0;
  launch.queue = share->queue;
  launch.host_slots = share->slots;
  launch.gpus = share->gpus;
  launch.hide_gpus = share->hide_gpus;
  launch.limits = share->limits;
  launch.tmpdir = queue ? (char *) helm_object_get (queue, "tmpdir") : NULL;
  launch.nice = queue ? (gint64) helm_object_get_number (queue, "priority") : 0;
  launch.nice = MAX (launch.nice, helm_lending_get_nice (grid, share->host));
  return helm_launch_pack (&launch);
}

static void
send_about (HelmHost *host, const char *kind, const char *key, const char *option, GVariant *value)
{
  helm_host_send (host, kind, helm_dict_new ("key", g_variant_new_string (key), option, value, NULL));
}

static void
send_suspension (HelmHost *host, const HelmAttempt *attempt)
{
  send_about (host, "suspend", attempt->key, "suspended",
              g_variant_new_boolean (helm_attempt_is_suspended (attempt)));
  send_about (host, "yield", attempt->key, "yielded",
              g_variant_new_boolean (helm_lending_find_reclaimed (host->grid, attempt) != NULL));
}

static void
send_parts (HelmGrid *grid, HelmAttempt *attempt, guint first, guint end)
{
  g_autoptr (HelmJobSpec) spec = helm_store_load_spec (grid->store, attempt->job->id);
  g_autoptr (HelmLaunch) launch = new_launch (grid, attempt);
  g_autoptr (GVariant) packed = spec ? g_variant_ref_sink (helm_job_spec_pack (spec)) : NULL;

  if (!spec)
    {
      helm_lifecycle_part_ended (
          grid, attempt, 0,
          &(HelmReport){ .end = HELM_END_JOB_FAULT, .reason = _ ("Its record in the database is damaged.") });
      return;
    }
  helm_job_fingerprint (attempt->job, spec);
  helm_trees_fill_launch (grid->trees, attempt, launch);
  for (guint i = first; i < end; i++)
    {
      HelmHost *host = helm_hosts_find_for_part (grid, attempt, i);

      if (attempt->parts[i].state != HELM_PART_UNSENT || !host || !host->up)
        continue;
      attempt->parts[i].state = HELM_PART_SENT;
      helm_host_send (host, "start",
                      helm_address_to_owner (grid,
                                             helm_dict_new ("launch", pack_launch (grid, attempt, i, launch),
                                                            "spec", packed, NULL),
                                             attempt->job));
      if (helm_attempt_is_suspended (attempt) || helm_lending_find_reclaimed (grid, attempt))
        send_suspension (host, attempt);
    }
}

void
helm_dispatch_advance (HelmGrid *grid, HelmAttempt *attempt)
{
  HelmPartState slowest = HELM_PART_STARTED;

  for (guint i = 1; i < helm_attempt_count_parts (attempt); i++)
    slowest = MIN (slowest, attempt->parts[i].state);
  if (slowest == HELM_PART_UNSENT)
    send_parts (grid, attempt, 1, helm_attempt_count_parts (attempt));
  else if (slowest == HELM_PART_STARTED && attempt->parts[0].state == HELM_PART_UNSENT)
    send_parts (grid, attempt, 0, 1);
}

/* The job may have been offered before it was known that a host cannot see its folder. */
static gboolean
is_barred (HelmGrid *grid, const HelmJob *job, const HelmPlacement *placement)
{
  g_auto (GStrv) barred = helm_sights_dup_barred (grid->sights, job->spec, 0);

  for (guint i = 0; barred && i < placement->shares->len; i++)
    if (helm_pairs_get (barred, ((const HelmShare *) placement->shares->pdata[i])->host))
      return TRUE;
  return FALSE;
}

static void
give_back (HelmGrid *grid, HelmJob *job, HelmPlacement *placement)
{
  for (guint i = 0; i < placement->shares->len; i++)
    helm_scheduler_release (grid->scheduler, placement, i);
  helm_placement_free (placement);
  job->offer_outdated = TRUE;
  helm_queue_review (grid, job);
}

void
helm_dispatch_place (HelmGrid *grid, HelmPlacement *placement)
{
  HelmJob *job = helm_queue_find (grid, placement->job_id);
  HelmAttempt *attempt =
      is_barred (grid, job, placement) ? NULL : helm_lifecycle_begin_attempt (grid, job, placement);

  if (!attempt)
    {
      give_back (grid, job, placement);
      return;
    }
  if (!job->spec->interactive &&
      (job->spec->rerun == HELM_CHOICE_DEFAULT ? helm_object_get_bool (find_queue (grid, attempt, 0), "rerun")
                                               : job->spec->rerun == HELM_CHOICE_YES))
    attempt->flags.lease_s = helm_grid_get_number (grid, "lease_time");
  for (guint i = 0; i < helm_attempt_count_parts (attempt); i++)
    {
      const HelmHost *host = helm_hosts_find_for_part (grid, attempt, i);

      attempt->parts[i].instance = dup_instance (host);
      helm_events_host_changed (grid->events, host->name);
    }
  helm_dispatch_advance (grid, attempt);
}

/* In the grace of -notify the lead alone is warned, and the other parts end when it has. */
static void
send_kill (HelmHost *host, const HelmAttempt *attempt, guint part)
{
  const HelmAccount *account = attempt->account;
  /* For the job's error file. Its owner needs no telling that they deleted it. */
  gboolean tells_why = part == 0 && (account->state != HELM_JOB_DELETED || attempt->stall);

  if (helm_attempt_is_ending (attempt))
    send_about (host, "kill", attempt->key, "reason",
                tells_why ? helm_variant_new_text (account->reason) : NULL);
  else if (part == 0)
    send_about (host, "kill", attempt->key, "grace_s",
                g_variant_new_double (get_grace_s (host->grid, attempt)));
}

static HelmHost *
find_holder (HelmGrid *grid, const HelmAttempt *attempt, guint part)
{
  HelmPartState state = attempt->parts[part].state;

  return state == HELM_PART_SENT || state == HELM_PART_STARTED
             ? helm_hosts_find_for_part (grid, attempt, part)
             : NULL;
}

void
helm_dispatch_kill (HelmGrid *grid, HelmAttempt *attempt)
{
  for (guint i = 0; i < helm_attempt_count_parts (attempt); i++)
    if (find_holder (grid, attempt, i))
      send_kill (find_holder (grid, attempt, i), attempt, i);
}

void
helm_dispatch_suspension (HelmGrid *grid, HelmAttempt *attempt)
{
  for (guint i = 0; i < helm_attempt_count_parts (attempt); i++)
    if (find_holder (grid, attempt, i))
      send_suspension (find_holder (grid, attempt, i), attempt);
}

/* An agent may be under its user's control, and these texts go into lists that everybody fetches. */
static void
cut_texts (HelmReport *report)
{
  char *texts[] = { report->reason, report->stuck, report->stdout_path, report->stderr_path };

  for (gsize i = 0; i < G_N_ELEMENTS (texts); i++)
    if (texts[i] && strlen (texts[i]) > MAX_REPORTED_BYTES)
      {
        char *end = g_utf8_find_prev_char (texts[i], texts[i] + MAX_REPORTED_BYTES);

        *(end ? end : texts[i]) = '\0';
      }
}

gboolean
helm_dispatch_handle (HelmHost *host, const HelmMessage *message)
{
  gboolean started = g_str_equal (message->kind, "started");
  gboolean ended = g_str_equal (message->kind, "ended");
  g_autoptr (HelmReport) report = NULL;
  HelmAttempt *attempt;
  int part;

  if (!started && !ended && !g_str_equal (message->kind, "usage"))
    return FALSE;
  report = helm_report_unpack (message->body, NULL);
  if (!report || !report->key)
    return TRUE;
  cut_texts (report);
  attempt = g_hash_table_lookup (host->grid->attempts, report->key);
  part = attempt ? helm_attempt_find_part (attempt, host->name) : -1;

  if (ended)
    send_about (host, "forget", report->key, NULL, NULL);
  if (part < 0 || attempt->parts[part].state == HELM_PART_GONE)
    return TRUE;
  if (helm_host_is_users_own (host))
    helm_hearsay_limit_report (report, helm_now_ms () - attempt->account->started_ms);
  if (ended)
    helm_lifecycle_part_ended (host->grid, attempt, part, report);
  else if (started)
    helm_lifecycle_part_started (host->grid, attempt, part, report);
  else
    helm_progress_note (host->grid, attempt, part, report);
  return TRUE;
}

/* An agent keeps what it was sent until it is told to forget. So if the same instance lacks a part, it never
 * got it; and only then is it safe to send it again. */
static void
reconcile_missing (HelmHost *host, HelmAttempt *attempt, guint index, const char *instance)
{
  HelmPart *part = &attempt->parts[index];
  gboolean same = g_strcmp0 (part->instance, instance) == 0;
  gboolean same_folder = part->instance && g_str_has_prefix (part->instance, helm_or_empty (host->facts->id));
  HelmReport report = { .end = HELM_END_VANISHED };

  if (part->state == HELM_PART_UNSENT || (same && part->state == HELM_PART_SENT))
    report.end = HELM_END_CANCELLED;
  if (same && report.end == HELM_END_CANCELLED && !helm_attempt_is_ending (attempt) &&
      !attempt->flags.deleting)
    {
      part->state = HELM_PART_UNSENT;
      if (index == 0)
        {
          attempt->account->started_ms = helm_now_ms ();
          helm_queue_touch_attempt (host->grid, attempt);
        }
      return;
    }
  /* Short of a restart, a shepherd that this agent does not know may still be running out its lease. */
  if (attempt->flags.lease_s > 0 && report.end == HELM_END_VANISHED && !(same_folder && !same))
    helm_lease_wait_out (attempt, host);
  report.reason = same_folder && !same ? _ ("The host restarted.") : _ ("The agent’s files were removed.");
  helm_lifecycle_part_ended (host->grid, attempt, index, &report);
}

void
helm_dispatch_reconcile (HelmHost *host, const char *const *keys)
{
  g_autoptr (GHashTable) held = g_hash_table_new (NULL, NULL);
  g_autoptr (GList) attempts = g_hash_table_get_keys (host->attempts);
  g_autofree char *instance = dup_instance (host);

  for (; *keys; keys++)
    {
      HelmAttempt *attempt = g_hash_table_lookup (host->grid->attempts, *keys);

      if (attempt && g_hash_table_contains (host->attempts, attempt))
        g_hash_table_add (held, attempt);
      else
        send_about (host, "kill", *keys, NULL, NULL);
    }
  for (GList *link = attempts; link; link = link->next)
    {
      HelmAttempt *attempt = link->data;
      guint part = helm_attempt_find_part (attempt, host->name);

      if (!g_hash_table_contains (held, attempt))
        reconcile_missing (host, attempt, part, instance);
      else if (helm_attempt_is_ending (attempt) || attempt->flags.deleting)
        send_kill (host, attempt, part);
      else
        send_suspension (host, attempt);
    }
}

void
helm_dispatch_host_up (HelmHost *host)
{
  g_autoptr (GList) attempts = g_hash_table_get_keys (host->attempts);

  for (GList *link = attempts; link; link = link->next)
    {
      HelmAttempt *attempt = link->data;

      if (attempt->parts[0].state == HELM_PART_UNSENT && helm_hosts_find_lost (host->grid, attempt))
        helm_lifecycle_part_unreachable (host->grid, attempt);
      if (!helm_attempt_is_ending (attempt))
        helm_dispatch_advance (host->grid, attempt);
      helm_queue_review (host->grid, attempt->job);
    }
}

void
helm_dispatch_host_lost (HelmHost *host)
{
  g_autoptr (GList) attempts = g_hash_table_get_keys (host->attempts);

  for (GList *link = attempts; link; link = link->next)
    helm_lifecycle_part_unreachable (host->grid, link->data);
}

void
helm_dispatch_host_emptied (HelmHost *host)
{
  g_autoptr (GList) attempts = g_hash_table_get_keys (host->attempts);

  for (GList *link = attempts; link; link = link->next)
    {
      HelmAttempt *attempt = link->data;

      helm_lifecycle_part_ended (host->grid, attempt, helm_attempt_find_part (attempt, host->name),
                                 &(HelmReport){ .end = HELM_END_VANISHED });
    }
}
