/* An attached cluster behind the engine interface: its life, its status and its table of requests. */
#include "config.h"

#include "backend/daemon.h"
#include "backend/engines/cluster/launcher.h"
#include "backend/engines/cluster/mirror.h"
#include "backend/engines/cluster/nodes.h"
#include "backend/engines/listing.h"
#include "backend/store/records.h"
#include "common/error.h"
#include "common/text.h"

#include <ftw.h>
#include <glib/gi18n-lib.h>
#include <stdio.h>

#define MAX_FINISHED_JOBS 100000
#define PARTING_MS 5000
#define PARTING_CHECK_MS 20

static gboolean
on_tick (gpointer data)
{
  HelmCluster *self = data;

  helm_poller_tick (self->poller);
  helm_submissions_tick (self);
  helm_readings_tick (self);
  helm_nodes_tick (self->nodes);
  helm_store_prune (self->store, MAX_FINISHED_JOBS, &self->n_pruned);
  /* This lets a subscriber that fell behind catch up. */
  helm_server_publish (self->server, NULL);
  return G_SOURCE_CONTINUE;
}

static gboolean
is_busy (HelmCluster *self)
{
  const GPtrArray *nodes = helm_nodes_list (self->nodes);

  for (guint i = 0; i < nodes->len; i++)
    if (((const HelmNode *) nodes->pdata[i])->watcher &&
        !helm_watcher_has_left (((const HelmNode *) nodes->pdata[i])->watcher))
      return TRUE;
  return helm_submissions_are_under_way (self);
}

static gboolean
on_parting (gpointer data)
{
  HelmCluster *self = data;

  if (is_busy (self) && helm_steady_ms () - self->stop_began_ms < PARTING_MS)
    return G_SOURCE_CONTINUE;
  self->stop_id = 0;
  helm_submissions_dismiss_clients (self);
  helm_request_finish (g_steal_pointer (&self->stop_request), NULL, NULL);
  helm_server_quit (self->server);
  return G_SOURCE_REMOVE;
}

/* Even with "all" the cluster's jobs run on, since they are the engine's. The agents leave with the master.
 */
static GVariant *
stop (HelmEngine *engine, HelmRequest *request, GError **error)
{
  HelmCluster *self = HELM_CLUSTER (engine);
  const GPtrArray *nodes = helm_nodes_list (self->nodes);

  if (self->stop_began_ms)
    {
      helm_fail (error, HELM_ERROR_FAILED, _ ("The grid is already stopping"));
      return NULL;
    }
  for (guint i = 0; i < nodes->len; i++)
    if (((const HelmNode *) nodes->pdata[i])->watcher)
      helm_watcher_dismiss (((const HelmNode *) nodes->pdata[i])->watcher);
  self->detaching = helm_dict_get_bool (request->body, "detach");
  self->stop_request = helm_request_defer (request);
  self->stop_began_ms = helm_steady_ms ();
  self->stop_id = g_timeout_add (PARTING_CHECK_MS, on_parting, self);
  return NULL;
}

static GVariant *
watch (HelmEngine *engine, HelmRequest *request, GError **error)
{
  GVariant *ids = g_variant_lookup_value (request->body, "ids", G_VARIANT_TYPE ("ax"));

  if (ids)
    g_hash_table_insert (HELM_CLUSTER (engine)->watches, request->session, ids);
  return NULL;
}

static GVariant *
list_log (HelmEngine *engine, HelmRequest *request, GError **error)
{
  return helm_list_log (HELM_CLUSTER (engine)->store, request);
}

static void
add_refusal (GVariantBuilder *refusals, const char *request, char *reason)
{
  g_variant_builder_add (refusals, "{s@s}", request, g_variant_new_take_string (reason));
}

static GVariant *
pack_refusals (HelmCluster *self)
{
  const HelmClusterFacts *facts = self->facts;
  GVariantBuilder refusals;

  g_variant_builder_init (&refusals, G_VARIANT_TYPE ("a{ss}"));
  add_refusal (&refusals, "*", g_strdup (self->engine.lacks));
  add_refusal (&refusals, "object-list/settings", g_strdup (self->engine.lacks));
  if (self->attachment->via)
    add_refusal (&refusals, "job-submit/example",
                 g_strdup (_ ("The example’s program is not on the cluster.")));
  /* Translators: “Slurm” or “Grid Engine”. */
  for (int i = 0; facts && !facts->switches_hosts && i < 2; i++)
    add_refusal (
        &refusals, i ? "queue-control" : "host-enable",
        g_strdup_printf (_ ("Only the administrators of %s may switch hosts and queues."), self->title));
  helm_add_option_refusals (self->dialect, self->title, &refusals);
  if (facts && self->dialect->add_refusals)
    self->dialect->add_refusals (facts, &refusals);
  return g_variant_builder_end (&refusals);
}

static void
add_text (GVariantDict *status, const char *key, const char *text)
{
  if (text)
    g_variant_dict_insert_value (status, key, helm_variant_new_text (text));
}

static void
add_status (HelmEngine *engine, GVariantDict *status)
{
  HelmCluster *self = HELM_CLUSTER (engine);
  HelmJobCensus census = helm_mirror_take_census (self->mirror);

  helm_nodes_add_status (self->nodes, status);
  g_variant_dict_insert (status, "jobs", "x", census.jobs);
  g_variant_dict_insert (status, "running", "x", census.running);
  g_variant_dict_insert (status, "surveyed_ms", "x", self->surveyed_ms);
  g_variant_dict_insert (status, "needs_login", "b", self->needs_login);
  g_variant_dict_insert_value (status, "refusals", pack_refusals (self));
  add_text (status, "engine", self->dialect->name);
  add_text (status, "cluster", self->facts && self->facts->version ? self->facts->version : self->title);
  add_text (status, "via", self->attachment->via);
  add_text (status, "user", self->facts ? self->facts->user : NULL);
  add_text (status, "role",
            self->facts ? helm_role_name (self->facts->switches_hosts ? HELM_ROLE_MANAGER
                                          : self->facts->handles_jobs ? HELM_ROLE_OPERATOR
                                                                      : HELM_ROLE_USER)
                        : NULL);
  add_text (status, "stale", self->problem);
}

static GVariant *
pack_snapshot (HelmEngine *engine)
{
  HelmCluster *self = HELM_CLUSTER (engine);
  g_autoptr (GPtrArray) jobs = helm_mirror_list (self->mirror);
  HelmTableBuilder *rows = helm_table_builder_new (helm_job_row_type ());

  helm_list_last_finished (self->store, rows);
  for (guint i = 0; i < jobs->len; i++)
    helm_table_builder_add (rows, ((const HelmMirrorJob *) jobs->pdata[i])->row);
  helm_poller_tick (self->poller);
  return helm_dict_new ("jobs", helm_table_builder_end (rows), "hosts", helm_nodes_pack_hosts (self->nodes),
                        "queues", helm_nodes_pack_queues (self->nodes, NULL), NULL);
}

static void
session_closed (HelmEngine *engine, HelmSession *session)
{
  g_hash_table_remove (HELM_CLUSTER (engine)->watches, session);
  helm_poller_session_closed (HELM_CLUSTER (engine)->poller, session);
}

static int
remove_entry (const char *path, const struct stat *status, int kind, struct FTW *place)
{
  (void) remove (path);
  return 0;
}

static void
free_engine (HelmEngine *engine)
{
  HelmCluster *self = HELM_CLUSTER (engine);

  helm_cluster_publish_now (self);
  self->closing = TRUE;
  helm_poller_free (self->poller);
  helm_readings_drop (self);
  helm_nodes_free (self->nodes);
  helm_mirror_free (self->mirror);
  helm_cluster_commit (self);
  helm_store_close (self->store);
  if (self->detaching)
    nftw (self->folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS | FTW_MOUNT);
  g_clear_handle_id (&self->tick_id, g_source_remove);
  g_clear_handle_id (&self->stop_id, g_source_remove);
  g_clear_pointer (&self->stop_request, helm_request_drop);
  g_clear_pointer (&self->facts, helm_cluster_facts_free);
  g_ptr_array_unref (self->submissions);
  g_hash_table_unref (self->watches);
  g_hash_table_unref (self->changes);
  g_string_free (self->litter, TRUE);
  helm_attachment_free (self->attachment);
  g_free (self->engine.lacks);
  g_free (self->auth_sock);
  g_free (self->problem);
  g_free (self->folder);
  g_free (self->id);
  g_free (self);
}

/* An attached cluster is always one person's grid, so no role is asked for. */
static const HelmOperation operations[] = {
  { "stop", stop },
  { "watch", watch },
  { "cluster-login", helm_cluster_login },
  { "answer", helm_cluster_answer },
  { "object-list", helm_cluster_object_list },
  { "host-enable", helm_cluster_host_enable },
  { "host-monitor", helm_cluster_host_monitor },
  { "queue-list", helm_cluster_queue_list },
  { "queue-control", helm_cluster_queue_control },
  { "load-history", helm_cluster_load_history },
  { "series", helm_cluster_series },
  { "log-list", list_log },
  { "job-submit", helm_cluster_job_submit },
  { "job-preview", helm_cluster_job_preview },
  { "job-alter", helm_cluster_job_alter },
  { "job-control", helm_cluster_job_control },
  { "job-list", helm_cluster_job_list },
  { "job-show", helm_cluster_job_show },
  { "job-wait", helm_cluster_job_wait },
  { "job-output", helm_cluster_job_output },
  { "account-list", helm_cluster_account_list },
  { NULL },
};

static const HelmDialect *
find_dialect (const char *name)
{
  const HelmDialect *dialects[] = { helm_slurm_dialect (), helm_gridengine_dialect () };
  gsize i = 0;

  while (i + 1 < G_N_ELEMENTS (dialects) && !g_str_equal (dialects[i]->name, name))
    i++;
  return dialects[i];
}

HelmEngine *
helm_cluster_engine_new (HelmServer *server, const char *folder, HelmAttachment *attachment, GError **error)
{
  static const HelmEngineClass class = { "cluster",     operations,     add_status,
                                         pack_snapshot, session_closed, free_engine };
  const HelmEngineKind *kind = helm_engine_kind_find (attachment->engine, NULL);
  g_autofree char *path = g_build_filename (folder, HELM_DATABASE_NAME, NULL);
  g_autofree char *id = helm_daemon_dup_grid_id (folder, error);
  HelmCluster *self = g_new0 (HelmCluster, 1);

  self->store = id ? helm_store_open (path, (HelmStoreFunc) helm_cluster_commit_soon, self, error) : NULL;
  if (!self->store)
    {
      g_clear_handle_id (&self->commit_id, g_source_remove);
      helm_attachment_free (attachment);
      g_free (self);
      return NULL;
    }
  self->engine.class = &class;
  self->server = server;
  self->folder = g_strdup (folder);
  self->id = g_steal_pointer (&id);
  self->attachment = attachment;
  self->dialect = find_dialect (kind->name);
  self->title = kind->title;
  /* Translators: “Slurm” or “Grid Engine”. */
  self->engine.lacks =
      g_strdup_printf (_ ("This cannot be done from here on a cluster that %s runs."), kind->title);
  self->watches = g_hash_table_new_full (NULL, NULL, NULL, (GDestroyNotify) g_variant_unref);
  self->changes = g_hash_table_new (g_str_hash, g_str_equal);
  self->litter = g_string_new (NULL);
  self->mirror = helm_mirror_new (self);
  self->nodes = helm_nodes_new (self);
  helm_submissions_load (self);
  self->poller = helm_poller_new (self);
  self->tick_id = g_timeout_add (1000, on_tick, self);
  helm_server_open (server);
  return &self->engine;
}
