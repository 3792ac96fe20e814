#include "config.h"

#include "backend/engines/builtin/events.h"
#include "backend/hosts/quarantine.h"
#include "backend/hosts/status.h"
#include "backend/hosts/suspicion.h"
#include "backend/lending/hearsay.h"
#include "backend/log.h"
#include "common/text.h"

#include <glib/gi18n-lib.h>

#define QUICK_MS 10000
/* A probe shows whether starts work, but not what made jobs fail once started; so that is given longer. */
#define WAIT_AFTER_START_S 3
#define WAIT_AFTER_JOBS_S 30
#define MAX_WAIT_S 3600
#define PROBE_AGAIN_S 5
#define FAILURE_SPAN_MS ((gint64) 3600 * 1000 / HELM_N_FAILURE_COUNTS)

const char *
helm_quarantine_get_reason (const HelmHost *host)
{
  return host->quarantine.health ? host->quarantine.health : host->quarantine.fault;
}

static void
set_reason (HelmHost *host, char **field, const char *reason)
{
  gboolean was_in = helm_quarantine_get_reason (host) != NULL;

  if (g_strcmp0 (*field, reason) == 0)
    return;
  g_free (*field);
  *field = g_strdup (reason);
  if (reason && !was_in)
    helm_log (host->grid, (HelmLogEntry){ .trouble = TRUE, .host = host->name }, _ ("%s is quarantined. %s"),
              host->name, reason);
  else if (!helm_quarantine_get_reason (host))
    helm_log (host->grid, (HelmLogEntry){ .host = host->name }, _ ("%s is out of quarantine."), host->name);
  helm_host_announce (host);
}

/* What the health check says is not kept, since the agent tells it again. */
static void
save (HelmHost *host)
{
  const HelmQuarantine *self = &host->quarantine;

  helm_store_put_fault (host->grid->store, host->name, self->fault, self->wait_s,
                        helm_now_ms () + (gint64) self->ticks_to_probe * 1000);
}

void
helm_quarantine_load (HelmHost *host)
{
  HelmQuarantine *self = &host->quarantine;
  gint64 wait_s = 0, probe_ms = 0, left_s;

  self->fault = helm_store_load_fault (host->grid->store, host->name, &wait_s, &probe_ms);
  self->wait_s = (guint) CLAMP (wait_s, 0, MAX_WAIT_S);
  /* A clock that was set back does not lengthen the wait. */
  left_s = MIN ((probe_ms - helm_now_ms ()) / 1000, self->wait_s);
  self->ticks_to_probe = (guint) MAX (left_s, 1);
}

static void
impose (HelmHost *host, const char *reason, guint first_wait_s)
{
  HelmQuarantine *self = &host->quarantine;

  if (self->fault)
    return;
  self->wait_s = CLAMP (self->wait_s * 2, first_wait_s, MAX_WAIT_S);
  self->ticks_to_probe = self->wait_s;
  set_reason (host, &self->fault, reason);
  save (host);
}

void
helm_quarantine_lift (HelmHost *host)
{
  if (!host->quarantine.fault)
    return;
  host->quarantine.ticks_to_probe = 0;
  set_reason (host, &host->quarantine.fault, NULL);
  save (host);
}

void
helm_quarantine_set_health (HelmHost *host, const char *problem)
{
  set_reason (host, &host->quarantine.health, problem);
}

static void
count_failure (HelmHost *host)
{
  gint64 span = helm_steady_ms () / FAILURE_SPAN_MS;
  HelmFailureCount *count = &host->quarantine.failures[span % HELM_N_FAILURE_COUNTS];

  *count = (HelmFailureCount){ span, (count->span == span ? count->n : 0) + 1 };
  helm_events_host_changed (host->grid->events, host->name);
}

gint64
helm_host_count_failures (const HelmHost *host)
{
  gint64 span = helm_steady_ms () / FAILURE_SPAN_MS;
  gint64 n = 0;

  for (guint i = 0; i < HELM_N_FAILURE_COUNTS; i++)
    if (span - host->quarantine.failures[i].span < HELM_N_FAILURE_COUNTS)
      n += host->quarantine.failures[i].n;
  return n;
}

void
helm_quarantine_start_failed (HelmHost *host, const char *reason)
{
  g_autofree char *evidence = g_strdup_printf (_ ("A job could not start: %s"), helm_or_empty (reason));

  count_failure (host);
  impose (host, evidence, WAIT_AFTER_START_S);
}

void
helm_quarantine_note_outcome (HelmGrid *grid, const HelmAttempt *attempt)
{
  const HelmAccount *account = attempt->account;
  const HelmJob *job = attempt->job;
  gboolean succeeded = account->state == HELM_JOB_DONE;
  gboolean failed = account->state == HELM_JOB_FAILED &&
                    (account->failed == HELM_FAILED_NOT || account->failed == HELM_FAILED_AFTER_JOB);
  HelmHost *host = helm_hosts_find_for_part (grid, attempt, 0);
  HelmOutcome outcome = {
    NULL,           job->id,   job->script_hash,
    job->work_hash, succeeded, job->spec->queues || helm_pairs_get (job->spec->resources, "hostname")
  };
  g_autofree char *evidence = NULL;
  const char *culprit;

  if (!host || job->spec->interactive || helm_quarantine_get_reason (host))
    return;
  if (failed)
    count_failure (host);
  if (succeeded && host->quarantine.wait_s > 0)
    {
      host->quarantine.wait_s = 0;
      save (host);
    }
  /* A job on several hosts does not show which of them failed it. */
  if (!succeeded && (!failed || account->ended_ms - account->started_ms > QUICK_MS ||
                     helm_attempt_count_parts (attempt) > 1))
    return;
  /* Hashes are made at a start, which may have been another master's. */
  if (attempt->restored && !job->script_hash)
    return;
  outcome.owner = grid->shared ? job->owner : NULL;
  outcome.hearsay = grid->shared && helm_host_is_users_own (host);
  outcome.host = g_intern_string (host->name);
  culprit = helm_suspicion_add (grid->suspicion, &outcome, &evidence);
  host = culprit ? g_hash_table_lookup (grid->hosts, culprit) : NULL;
  if (host)
    impose (host, evidence, WAIT_AFTER_JOBS_S);
}

static void
on_probed (GVariant *body, const GError *error, gpointer data)
{
  HelmHost *host = data;

  if (error)
    host->quarantine.ticks_to_probe = PROBE_AGAIN_S;
  else
    helm_quarantine_lift (host);
}

GVariant *
helm_host_pack_tmpdirs (const HelmHost *host)
{
  g_autoptr (GPtrArray) queues = helm_catalog_list (host->grid->catalog, HELM_NOUN_QUEUE);
  GVariantBuilder tmpdirs;

  g_variant_builder_init (&tmpdirs, G_VARIANT_TYPE_BYTESTRING_ARRAY);
  for (guint i = 0; i < queues->len; i++)
    {
      const char *tmpdir = helm_object_get (queues->pdata[i], "tmpdir");
      g_autoptr (GHashTable) members =
          *tmpdir ? helm_object_resolve_hosts (host->grid, queues->pdata[i], "hostlist") : NULL;

      if (members && g_hash_table_contains (members, host->name))
        g_variant_builder_add (&tmpdirs, "^ay", tmpdir);
    }
  return g_variant_builder_end (&tmpdirs);
}

void
helm_quarantine_tick (HelmHost *host)
{
  HelmQuarantine *self = &host->quarantine;

  if (self->fault && self->ticks_to_probe > 0 && --self->ticks_to_probe == 0)
    helm_host_call (host, "probe", helm_dict_new ("tmpdirs", helm_host_pack_tmpdirs (host), NULL), on_probed,
                    host);
}
