#include "config.h"

#include "backend/engines/builtin/events.h"
#include "backend/engines/builtin/steps.h"
#include "backend/history.h"
#include "backend/hosts/enrolment.h"
#include "backend/hosts/host.h"
#include "backend/hosts/quarantine.h"
#include "backend/hosts/removal.h"
#include "backend/jobs/dispatch.h"
#include "backend/jobs/leases.h"
#include "backend/lending/hearsay.h"
#include "backend/lending/lending.h"
#include "backend/log.h"
#include "common/error.h"
#include "common/text.h"

#include <glib/gi18n-lib.h>

#define FIRST_RETRY_MS 250
#define MAX_RETRY_MS 8000
/* Sites ban an address after a few failed logins. */
#define FIRST_LOGIN_RETRY_MS 15000
#define MAX_LOGIN_RETRY_MS 900000
/* SSH notices a cut link sooner; this is for an agent that hangs behind a sound one. */
#define MAX_SILENT_TICKS 15
/* A machine that joined and is cut off learns of its removal when it calls again. */
#define MAX_REMOVAL_TICKS 2
#define MAX_JOINED_BACKLOG_BYTES ((gsize) 4 * HELM_MAX_MESSAGE_BYTES)

const HelmObject *
helm_host_get_object (const HelmHost *self)
{
  return helm_catalog_find (self->grid->catalog, HELM_NOUN_HOST, self->name);
}

gboolean
helm_host_is_local (const HelmHost *self)
{
  return !*helm_object_get (helm_host_get_object (self), "address");
}

static HelmChannel *
get_channel (const HelmHost *self)
{
  return self && self->connection ? helm_connection_get_channel (self->connection) : NULL;
}

gboolean
helm_host_is_connected (const HelmHost *self)
{
  return get_channel (self) != NULL;
}

static void
discard (GVariant *body)
{
  if (body)
    g_variant_unref (g_variant_ref_sink (body));
}

void
helm_host_send (HelmHost *self, const char *kind, GVariant *body)
{
  if (get_channel (self))
    helm_channel_send (get_channel (self), kind, 0, body);
  else
    discard (body);
}

void
helm_host_call (HelmHost *self, const char *kind, GVariant *body, HelmReplyFunc on_reply, gpointer user_data)
{
  g_autoptr (GError) error = NULL;

  if (get_channel (self))
    {
      helm_channel_call (get_channel (self), kind, body, on_reply, user_data);
      return;
    }
  discard (body);
  if (self)
    helm_fail (&error, HELM_ERROR_UNREACHABLE, _ ("%s is unreachable"), self->name);
  else
    helm_fail (&error, HELM_ERROR_NOT_FOUND, _ ("The host has been removed"));
  on_reply (NULL, error, user_data);
}

void
helm_host_announce (HelmHost *self)
{
  /* Translators: these follow a host's name. */
  const char *trouble = !self->up                           ? _ ("is unreachable")
                        : self->leaving                     ? _ ("is leaving")
                        : helm_quarantine_get_reason (self) ? _ ("is quarantined")
                                                            : NULL;

  helm_scheduler_set_host (self->grid->scheduler, self->name, self->facts, trouble);
  helm_events_host_changed (self->grid->events, self->name);
  helm_grid_request_pass (self->grid);
}

static void
disconnect (HelmHost *self)
{
  HelmConnection *connection = g_steal_pointer (&self->connection);

  self->up = FALSE;
  g_clear_handle_id (&self->retry_id, g_source_remove);
  if (connection)
    helm_connection_free (connection);
  helm_steps_host_lost (self->grid->steps, self->name);
}

static gboolean
on_retry (gpointer data)
{
  HelmHost *self = data;

  self->retry_id = 0;
  helm_host_connect (self);
  return G_SOURCE_REMOVE;
}

static void
on_closed (const GError *error, gpointer data)
{
  HelmHost *self = data;
  gboolean news = self->up || self->connecting || g_strcmp0 (self->trouble, error->message) != 0;

  g_free (self->trouble);
  self->trouble = g_strdup (error->message);
  self->connecting = FALSE;
  disconnect (self);
  if (self->removal)
    {
      helm_host_finish_removal (self);
      return;
    }
  if (news)
    {
      if (!self->leaving)
        helm_log (self->grid, (HelmLogEntry){ .trouble = TRUE, .host = self->name },
                  _ ("%s is unreachable. %s"), self->name, self->trouble);
      helm_host_announce (self);
      helm_dispatch_host_lost (self);
    }
  if (error->code == HELM_ERROR_DENIED)
    self->retry_ms = CLAMP (self->retry_ms * 4, FIRST_LOGIN_RETRY_MS, MAX_LOGIN_RETRY_MS);
  else
    self->retry_ms = CLAMP (self->retry_ms * 2, FIRST_RETRY_MS, MAX_RETRY_MS);
  /* The spread keeps hosts that fell together from knocking together. */
  if (!self->leaving)
    self->retry_id =
        g_timeout_add (self->retry_ms + g_random_int_range (0, (gint32) self->retry_ms / 4), on_retry, self);
  helm_enrolments_host_settled (self->grid, self->name, error);
  helm_grid_check_phase (self->grid);
}

static void
set_facts (HelmHost *self, const HelmHostFacts *facts)
{
  g_autoptr (HelmHostFacts) before = g_steal_pointer (&self->facts);
  g_autoptr (GVariant) news = NULL;

  self->facts = helm_host_facts_copy (facts);
  if (helm_host_is_users_own (self))
    helm_hearsay_limit_facts (self->facts);
  news = g_variant_ref_sink (helm_record_pack (helm_host_facts_type (), self->facts, before));
  if (g_variant_n_children (news) > 0 && helm_store_has_room (self->grid->store, 0))
    helm_store_put_facts (self->grid->store, self->name, self->facts);
  helm_lending_follow_owner (self);
  helm_host_announce (self);
}

static void
come_up (HelmHost *self)
{
  if (self->trouble)
    helm_log (self->grid, (HelmLogEntry){ .host = self->name }, _ ("%s is back."), self->name);
  g_clear_pointer (&self->trouble, g_free);
  self->up = TRUE;
  self->connecting = FALSE;
  self->retry_ms = 0;
  helm_host_announce (self);
  helm_dispatch_host_up (self);
  helm_enrolments_host_settled (self->grid, self->name, NULL);
  helm_grid_check_phase (self->grid);
}

static void
take_sample (HelmHost *self, const HelmSample *sample)
{
  HelmScheduler *scheduler = self->grid->scheduler;
  HelmLoadRow row = { self->name, helm_now_ms () };
  const char *problem;

  if (helm_scheduler_set_sample (scheduler, self->name, sample, helm_steady_ms ()))
    helm_grid_request_pass (self->grid);
  helm_scheduler_describe_load (scheduler, self->name, helm_steady_ms (), &row);
  helm_history_add_sample (self, sample, &row);
  self->clock_ms = sample->clock_ms;
  helm_leases_renew (self);
  helm_quarantine_set_health (self, sample->health_problem);
  helm_events_add_load (self->grid->events, &row);

  problem = sample->sensor_problem ? sample->sensor_problem
                                   : helm_scheduler_get_sensor_problem (scheduler, self->name);
  if (g_strcmp0 (problem, self->sensor_problem) != 0)
    {
      g_free (self->sensor_problem);
      self->sensor_problem = g_strdup (problem);
      helm_events_host_changed (self->grid->events, self->name);
    }
  if (!self->up)
    come_up (self);
}

static void
on_message (const HelmMessage *message, gpointer data)
{
  HelmHost *self = data;
  g_autoptr (HelmSample) sample = NULL;
  g_autoptr (HelmHostFacts) facts = NULL;

  self->silent_ticks = 0;
  if (helm_dispatch_handle (self, message))
    return;
  if (g_str_equal (message->kind, "sample") && (sample = helm_sample_unpack (message->body, NULL)))
    {
      /* A user's own machine has no say in the whole grid's values. */
      if (helm_host_is_users_own (self))
        {
          g_clear_pointer (&sample->sensor_global, g_strfreev);
          helm_hearsay_limit (helm_sample_type (), sample);
        }
      take_sample (self, sample);
    }
  else if (g_str_equal (message->kind, "facts") && (facts = helm_host_facts_unpack (message->body, NULL)))
    set_facts (self, facts);
  else if (g_str_equal (message->kind, "relay"))
    helm_server_relay (self->grid->server, self->name, get_channel (self), message->body);
  else if (g_str_equal (message->kind, "relay-close"))
    helm_server_close_relay (self->grid->server, get_channel (self), message->body);
  else if (g_str_has_prefix (message->kind, "step-"))
    helm_steps_from_agent (self->grid->steps, self->name, message);
}

static void
on_quit (GVariant *body, const GError *error, gpointer data)
{
  HelmHost *self = data;
  g_autoptr (GError) gone = NULL;

  /* A connection that closed reports that by itself. */
  if (error && error->code == HELM_ERROR_UNREACHABLE)
    return;
  self->dismissed = !error;
  if (self->dismissed)
    helm_dispatch_host_emptied (self);
  helm_fail (&gone, HELM_ERROR_UNREACHABLE, _ ("Its agent was stopped."));
  on_closed (error ? error : gone, self);
}

void
helm_host_dismiss (HelmHost *self)
{
  self->leaving = TRUE;
  helm_host_announce (self);
  if (helm_host_is_connected (self))
    helm_host_call (self, "quit", NULL, on_quit, self);
  else if (!self->connecting)
    {
      /* It may be back, and only waiting for the next retry. */
      self->connecting = TRUE;
      helm_host_connect (self);
    }
}

static void
on_greeted (const HelmHostFacts *facts, const char *const *keys, gpointer data)
{
  HelmHost *self = data;

  self->silent_ticks = 0;
  set_facts (self, facts);
  helm_host_reconfigure (self);
  helm_dispatch_reconcile (self, keys);
  if (self->leaving)
    helm_host_dismiss (self);
}

static const HelmConnectionCallbacks callbacks = { .greeted = on_greeted,
                                                   .message = on_message,
                                                   .closed = on_closed };

void
helm_host_connect (HelmHost *self)
{
  disconnect (self);
  self->connection = helm_connection_new (self->grid, helm_host_get_object (self), &callbacks, self);
}

void
helm_host_stand_by (HelmHost *self)
{
  self->connecting |= self->up;
  disconnect (self);
  helm_host_announce (self);
}

void
helm_host_adopt (HelmHost *self, HelmConnection *connection, const HelmHostFacts *facts,
                 const char *const *keys)
{
  helm_host_stand_by (self);
  self->connection = connection;
  helm_connection_set_callbacks (connection, &callbacks, self);
  on_greeted (facts, keys, self);
}

void
helm_host_reconfigure (HelmHost *self)
{
  const HelmObject *object = helm_host_get_object (self);
  const char *check = helm_object_get (object, "health_check");

  if (!*check && !helm_object_is_joined (object))
    check = helm_object_get (helm_catalog_get_config (self->grid->catalog), "health_check");
  helm_host_send (self, "configure",
                  helm_dict_new ("load_sensor",
                                 helm_variant_new_string (helm_object_get (object, "load_sensor")),
                                 "health_check", helm_variant_new_string (check), "health_interval_s",
                                 g_variant_new_double (helm_grid_get_number (self->grid, "health_interval")),
                                 "vigil", helm_lending_pack_vigil (object), NULL));
}

HelmHost *
helm_host_new (HelmGrid *grid, const char *name)
{
  HelmHost *self = g_new0 (HelmHost, 1);

  self->grid = grid;
  self->name = g_strdup (name);
  self->facts = helm_store_load_facts (grid->store, name);
  self->disabled_by = helm_store_load_disabler (grid->store, name, &self->disabled_ms);
  helm_quarantine_load (self);
  self->series = helm_series_new (grid->store, name);
  self->attempts = g_hash_table_new (NULL, NULL);
  self->connecting = TRUE;
  g_hash_table_insert (grid->hosts, self->name, self);
  helm_host_announce (self);
  return self;
}

void
helm_host_free (HelmHost *self)
{
  disconnect (self);
  g_clear_pointer (&self->removal, helm_request_drop);
  g_clear_pointer (&self->facts, helm_host_facts_free);
  g_hash_table_unref (self->attempts);
  g_free (self->sensor_problem);
  g_free (self->trouble);
  g_free (self->quarantine.fault);
  g_free (self->quarantine.health);
  g_free (self->disabled_by);
  helm_series_free (self->series);
  g_free (self->name);
  g_free (self);
}

HelmHost *
helm_hosts_find (HelmGrid *grid, const char *name, GError **error)
{
  const HelmObject *object = helm_grid_find_object (grid, HELM_NOUN_HOST, name, error);

  return object ? g_hash_table_lookup (grid->hosts, object->name) : NULL;
}

HelmHost *
helm_hosts_find_for_part (HelmGrid *grid, const HelmAttempt *attempt, guint part)
{
  return g_hash_table_lookup (grid->hosts, helm_attempt_get_share (attempt, part)->host);
}

const HelmHost *
helm_hosts_find_lost (HelmGrid *grid, const HelmAttempt *attempt)
{
  for (guint i = 0; i < helm_attempt_count_parts (attempt); i++)
    {
      const HelmHost *host = helm_hosts_find_for_part (grid, attempt, i);

      if (attempt->parts[i].state != HELM_PART_GONE && host && !host->up && !host->connecting)
        return host;
    }
  return NULL;
}

GPtrArray *
helm_hosts_list (HelmGrid *grid)
{
  GPtrArray *hosts = helm_catalog_list (grid->catalog, HELM_NOUN_HOST);

  for (guint i = 0; i < hosts->len; i++)
    hosts->pdata[i] = g_hash_table_lookup (grid->hosts, ((const HelmObject *) hosts->pdata[i])->name);
  return hosts;
}

void
helm_hosts_load (HelmGrid *grid)
{
  g_autoptr (GPtrArray) objects = helm_catalog_list (grid->catalog, HELM_NOUN_HOST);

  for (guint i = 0; i < objects->len; i++)
    helm_host_new (grid, ((const HelmObject *) objects->pdata[i])->name);
}

void
helm_hosts_reconfigure (HelmGrid *grid)
{
  GHashTableIter iter;
  HelmHost *host;

  g_hash_table_iter_init (&iter, grid->hosts);
  while (g_hash_table_iter_next (&iter, NULL, (gpointer *) &host))
    helm_host_reconfigure (host);
}

void
helm_hosts_connect (HelmGrid *grid)
{
  g_autoptr (GPtrArray) hosts = helm_hosts_list (grid);

  for (guint i = 0; i < hosts->len; i++)
    helm_host_connect (hosts->pdata[i]);
}

/* On a slow link, samples may wait behind a task's result for longer than a host may be silent. */
static gboolean
has_been_silent_too_long (HelmHost *self)
{
  gsize before = self->unread_bytes;

  self->unread_bytes = helm_channel_get_unread (helm_connection_get_channel (self->connection));
  self->silent_ticks = self->unread_bytes > before ? 0 : self->silent_ticks + 1;
  return self->silent_ticks > MAX_SILENT_TICKS;
}

/* Its owner could have it talk on, and neither quit nor read what it is sent. */
static gboolean
is_holding_out (HelmHost *self)
{
  if (!helm_object_is_joined (helm_host_get_object (self)))
    return FALSE;
  return (self->removal && ++self->removal_ticks > MAX_REMOVAL_TICKS) ||
         (get_channel (self) && helm_channel_get_backlog (get_channel (self)) > MAX_JOINED_BACKLOG_BYTES);
}

/* Counts ticks rather than time, so that a master that was itself stopped does not blame its hosts. */
void
helm_hosts_tick (HelmGrid *grid)
{
  g_autoptr (GList) hosts = g_hash_table_get_values (grid->hosts);

  for (GList *link = hosts; link; link = link->next)
    {
      HelmHost *host = link->data;
      g_autoptr (GError) error = NULL;

      helm_quarantine_tick (host);
      if (is_holding_out (host))
        helm_fail (&error, HELM_ERROR_UNREACHABLE, _ ("The agent on %s does not answer."), host->name);
      else if (helm_host_is_connected (host) && has_been_silent_too_long (host))
        helm_fail (&error, HELM_ERROR_UNREACHABLE, _ ("The agent on %s has been silent for %d s."),
                   host->name, MAX_SILENT_TICKS);
      if (error)
        on_closed (error, host);
    }
}
