#include "config.h"

#include "backend/access/people.h"
#include "backend/access/shared-master.h"
#include "backend/daemon.h"
#include "backend/engines/builtin/events.h"
#include "backend/engines/builtin/steps.h"
#include "backend/fairness/past-use.h"
#include "backend/fairness/requests.h"
#include "backend/grid.h"
#include "backend/history.h"
#include "backend/hosts/enrolment.h"
#include "backend/hosts/farewell.h"
#include "backend/hosts/host.h"
#include "backend/jobs/dispatch.h"
#include "backend/jobs/leases.h"
#include "backend/jobs/lifecycle.h"
#include "backend/jobs/mail.h"
#include "backend/jobs/progress.h"
#include "backend/jobs/queue.h"
#include "backend/jobs/sights.h"
#include "backend/jobs/suspension.h"
#include "backend/jobs/vacating.h"
#include "backend/lending/lending.h"
#include "backend/network/network.h"
#include "backend/scaling/scaling.h"
#include "backend/staging/staging.h"
#include "backend/trees/trees.h"
#include "common/error.h"
#include "common/paths.h"
#include "common/shared-grid.h"

#include <glib/gi18n-lib.h>

#define ADMISSION_TICKS 30
#define TICK_MS 1000
#define PHASE_CHECK_MS 50
/* The first client waits this long to see hosts as they are, and not as connecting. */
#define LOCAL_HOST_WAIT_MS 10000
#define OTHER_HOSTS_WAIT_MS 500
#define STOP_WAIT_MS 15000

static gboolean
on_pass_due (gpointer data)
{
  HelmGrid *self = data;

  self->pass_id = 0;
  helm_grid_request_pass (self);
  return G_SOURCE_REMOVE;
}

static void
run_pass (HelmGrid *self)
{
  gint64 now_ms = helm_steady_ms ();
  gint64 wake_ms = 0;
  g_autoptr (GPtrArray) placements = helm_trees_run_pass (self->trees, now_ms, &wake_ms);

  for (guint i = 0; i < placements->len; i++)
    helm_dispatch_place (self, placements->pdata[i]);
  g_clear_handle_id (&self->pass_id, g_source_remove);
  if (wake_ms)
    self->pass_id = g_timeout_add (CLAMP (wake_ms - now_ms, 1, G_MAXINT), on_pass_due, self);
}

void
helm_grid_schedule (HelmGrid *self)
{
  helm_queue_refresh (self);
  while (self->needs_pass && self->open && !self->paused)
    {
      self->needs_pass = FALSE;
      run_pass (self);
      helm_queue_refresh (self);
    }
}

static gboolean
settle (gpointer data)
{
  HelmGrid *self = data;
  g_autoptr (GError) error = NULL;

  if (helm_vacating_is_under_way (self->vacating))
    helm_queue_refresh (self);
  else
    helm_grid_schedule (self);
  helm_queue_save (self);
  if (!helm_store_commit (self->store, &error))
    helm_server_abort (self->server, error);
  self->settle_id = 0;
  return G_SOURCE_REMOVE;
}

void
helm_grid_settle_soon (HelmGrid *self)
{
  G_STATIC_ASSERT (G_PRIORITY_HIGH < HELM_PRIORITY_FLUSH);

  if (!self->settle_id)
    self->settle_id = g_idle_add_full (G_PRIORITY_HIGH, settle, self, NULL);
}

void
helm_grid_request_pass (HelmGrid *self)
{
  self->needs_pass = TRUE;
  helm_grid_settle_soon (self);
}

static gboolean
on_tick (gpointer data)
{
  HelmGrid *self = data;

  helm_hosts_tick (self);
  helm_leases_tick (self);
  helm_trees_tick (self->trees);
  helm_progress_tick (self);
  helm_farewells_tick (self->farewells);
  helm_history_tick (self);
  helm_past_use_tick (self);
  helm_queue_wake_sleepers (self);
  helm_sights_tick (self->sights);
  helm_staging_tick (self->staging);
  helm_suspension_tick (self);
  helm_lending_tick (self);
  /* People join and leave Unix groups without the grid being told. */
  if (self->shared && self->n_ticks % ADMISSION_TICKS == 0 &&
      helm_scheduler_review_admissions (self->scheduler))
    helm_grid_request_pass (self);
  helm_events_tick (self->events);
  return G_SOURCE_CONTINUE;
}

static gboolean
is_host_awaited (gpointer name, gpointer data, gpointer user_data)
{
  const HelmHost *host = data;
  const HelmGrid *self = user_data;
  gint64 waited_ms = helm_steady_ms () - self->phase_began_ms;

  if (self->stop_request)
    return (host->connecting || host->up) && waited_ms < STOP_WAIT_MS;
  return host->connecting &&
         waited_ms < (helm_host_is_local (host) ? LOCAL_HOST_WAIT_MS : OTHER_HOSTS_WAIT_MS);
}

static void
finish_stopping (HelmGrid *self)
{
  g_autoptr (GPtrArray) hosts = helm_hosts_list (self);
  g_autoptr (GVariantBuilder) unreached = g_variant_builder_new (G_VARIANT_TYPE_STRING_ARRAY);

  for (guint i = 0; i < hosts->len; i++)
    {
      const HelmHost *host = hosts->pdata[i];

      if (!host->dismissed)
        g_variant_builder_add (unreached, "s", host->name);
    }
  helm_request_reply (self->stop_request,
                      helm_dict_new ("unreached", g_variant_builder_end (unreached), NULL), NULL);
  helm_server_quit (self->server);
}

void
helm_grid_check_phase (HelmGrid *self)
{
  if (!self->phase_id || g_hash_table_find (self->hosts, is_host_awaited, self))
    return;
  g_clear_handle_id (&self->phase_id, g_source_remove);
  if (self->stop_request)
    {
      finish_stopping (self);
      return;
    }
  self->open = TRUE;
  helm_server_open (self->server);
  helm_grid_request_pass (self);
}

static gboolean
on_phase_check (gpointer data)
{
  helm_grid_check_phase (data);
  return G_SOURCE_CONTINUE;
}

static void
begin_phase (HelmGrid *self)
{
  self->phase_began_ms = helm_steady_ms ();
  if (!self->phase_id)
    self->phase_id = g_timeout_add (PHASE_CHECK_MS, on_phase_check, self);
}

void
helm_grid_stop_all (HelmGrid *self, HelmRequest *request)
{
  g_autoptr (GList) attempts = g_hash_table_get_values (self->attempts);
  g_autoptr (GPtrArray) hosts = helm_hosts_list (self);

  self->paused = TRUE;
  self->stop_request = request;
  for (GList *link = attempts; link; link = link->next)
    helm_lifecycle_delete_attempt (self, link->data, TRUE, _ ("Ended when the grid was stopped."));
  for (guint i = 0; i < hosts->len; i++)
    helm_host_dismiss (hosts->pdata[i]);
  begin_phase (self);
}

static void
on_catalog_changed (HelmGrid *self)
{
  helm_scheduler_reconfigure (self->scheduler);
  helm_events_settings_changed (self->events);
  helm_grid_request_pass (self);
}

void
helm_grid_put_object (HelmGrid *self, HelmObject *object)
{
  HelmHost *host = object->noun == HELM_NOUN_HOST ? g_hash_table_lookup (self->hosts, object->name) : NULL;

  helm_store_put_object (self->store, object);
  helm_catalog_put (self->catalog, object);
  on_catalog_changed (self);
  if (host)
    helm_host_reconfigure (host);
  else if (object->noun == HELM_NOUN_CONFIG)
    {
      helm_queue_review_arrays (self);
      helm_hosts_reconfigure (self);
    }
  else if (object->noun == HELM_NOUN_QUEUE || object->noun == HELM_NOUN_HOSTGROUP)
    helm_suspension_follow_queues (self);
}

void
helm_grid_remove_object (HelmGrid *self, const HelmObject *object)
{
  helm_store_remove_object (self->store, object);
  helm_catalog_remove (self->catalog, object->noun, object->name);
  on_catalog_changed (self);
}

const HelmObject *
helm_grid_find_object (HelmGrid *self, HelmNoun noun, const char *name, GError **error)
{
  const HelmObject *object = helm_catalog_find (self->catalog, noun, name);

  if (!object)
    helm_fail (error, HELM_ERROR_NOT_FOUND, _ ("There is no %s named “%s”"), helm_noun_name (noun), name);
  return object;
}

double
helm_grid_get_number (const HelmGrid *self, const char *config_key)
{
  return helm_object_get_number (helm_catalog_get_config (self->catalog), config_key);
}

/* A grid without objects is new. Built-in resources are not stored until they are changed, so that a grid
 * gets those that later versions bring. */
static void
load_catalog (HelmGrid *self)
{
  HelmCatalog *defaults = self->defaults;
  gboolean is_new = helm_store_load_catalog (self->store, self->catalog) == 0;

  helm_scheduler_fill_catalog (defaults);
  helm_catalog_put (defaults, helm_object_new (HELM_NOUN_HOST, g_get_host_name ()));
  if (self->shared)
    helm_shared_fill_catalog (defaults);
  for (HelmNoun noun = 0; noun < HELM_N_NOUNS; noun++)
    {
      g_autoptr (GPtrArray) objects = helm_catalog_list (defaults, noun);

      for (guint i = 0; i < objects->len; i++)
        {
          const HelmObject *object = objects->pdata[i];

          if (noun == HELM_NOUN_RESOURCE ? helm_catalog_find (self->catalog, noun, object->name) != NULL
                                         : !is_new)
            continue;
          if (noun != HELM_NOUN_RESOURCE)
            helm_store_put_object (self->store, object);
          helm_catalog_put (self->catalog, helm_object_copy (object));
        }
    }
}

HelmGrid *
helm_grid_new (HelmServer *server, const char *folder, gboolean paused, GError **error)
{
  g_autofree char *path = g_build_filename (folder, HELM_DATABASE_NAME, NULL);
  g_autofree char *id = helm_daemon_dup_grid_id (folder, error);
  HelmGrid *self = g_new0 (HelmGrid, 1);

  self->store = id ? helm_store_open (path, (HelmStoreFunc) helm_grid_settle_soon, self, error) : NULL;
  if (!self->store)
    {
      g_clear_handle_id (&self->settle_id, g_source_remove);
      g_free (self);
      return NULL;
    }
  self->server = server;
  self->shared = helm_grid_is_shared (helm_grid_name ());
  self->paused = paused;
  self->folder = g_strdup (folder);
  self->id = g_steal_pointer (&id);
  self->epoch = helm_store_dup_epoch (self->store);
  self->series = helm_series_new (self->store, "");
  self->suspicion = helm_suspicion_new ();
  self->farewells = helm_farewells_new (self);
  self->catalog = helm_catalog_new ();
  self->defaults = helm_catalog_new ();
  load_catalog (self);
  self->scheduler = helm_scheduler_new (self->catalog);
  helm_fairness_attach (self);
  helm_scheduler_set_groups_func (self->scheduler, helm_people_get_groups);
  self->events = helm_events_new (self);
  self->mailer = helm_mailer_new (self);
  self->network = helm_network_new (self);
  self->scaling = helm_scaling_new (self);
  self->sights = helm_sights_new (self);
  self->staging = helm_staging_new (self);
  self->steps = helm_steps_new (self);
  self->trees = helm_trees_new (self);
  self->vacating = helm_vacating_new (self);
  self->enrolments = g_ptr_array_new ();
  self->threshold_steps = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, g_free);
  self->hosts = g_hash_table_new_full (g_str_hash, g_str_equal, NULL, (GDestroyNotify) helm_host_free);
  helm_hosts_load (self);
  helm_queue_load (self);
  helm_past_use_load (self);
  helm_lending_tick (self);
  helm_trees_load (self->trees);

  /* Agents are only met with a database that is known to work. */
  if (!helm_store_commit (self->store, error))
    {
      helm_grid_free (self);
      return NULL;
    }
  helm_hosts_connect (self);
  self->tick_id = g_timeout_add (TICK_MS, on_tick, self);
  begin_phase (self);
  return self;
}

void
helm_grid_free (HelmGrid *self)
{
  self->paused = TRUE;
  if (self->open)
    {
      /* The loop ends right after settling, so this commits nothing else. */
      helm_history_save (self);
      helm_store_commit (self->store, NULL);
    }
  g_clear_pointer (&self->staging, helm_staging_free);
  helm_farewells_free (self->farewells);
  helm_enrolments_drop (self);
  g_hash_table_unref (self->hosts);
  helm_steps_free (self->steps);
  helm_mailer_free (self->mailer);
  helm_network_free (self->network);
  helm_scaling_free (self->scaling);
  helm_sights_free (self->sights);
  helm_events_free (self->events);
  helm_scheduler_free (self->scheduler);
  helm_trees_free (self->trees);
  helm_vacating_free (self->vacating);
  helm_queue_unload (self);
  helm_catalog_free (self->catalog);
  helm_catalog_free (self->defaults);
  helm_store_close (self->store);
  g_clear_handle_id (&self->settle_id, g_source_remove);
  g_clear_handle_id (&self->pass_id, g_source_remove);
  g_clear_handle_id (&self->tick_id, g_source_remove);
  g_clear_handle_id (&self->phase_id, g_source_remove);
  g_clear_pointer (&self->stop_request, helm_request_drop);
  g_ptr_array_unref (self->enrolments);
  g_hash_table_unref (self->threshold_steps);
  g_free (self->ssh_auth_sock);
  helm_series_free (self->series);
  helm_suspicion_free (self->suspicion);
  g_free (self->folder);
  g_free (self->epoch);
  g_free (self->id);
  g_free (self);
}
