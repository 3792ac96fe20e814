/* Requests that read a cluster's jobs, live or finished. */
#include "config.h"

#include "backend/engines/cluster/mirror.h"
#include "backend/engines/listing.h"
#include "backend/engines/selection.h"
#include "common/demands.h"
#include "common/error.h"
#include "common/text.h"

#include <fnmatch.h>
#include <glib/gi18n-lib.h>

GStrv
helm_cluster_dup_users (HelmCluster *self, const HelmRequest *request)
{
  GStrv users = helm_dict_dup_texts (request->body, "users");

  for (char **user = users; user && *user; user++)
    if (g_str_equal (*user, "$user"))
      {
        g_free (*user);
        *user = g_strdup (self->facts->user);
      }
  return users;
}

static GPtrArray *
select_jobs (HelmCluster *self, GStrv targets)
{
  GPtrArray *jobs = helm_mirror_list (self->mirror);
  g_autoptr (GHashTable) meant = g_hash_table_new (NULL, NULL);
  guint n_kept = 0;

  for (const char *const *text = helm_strv (targets); *text; text++)
    {
      g_auto (HelmTarget) target = { 0 };

      helm_target_read (&target, *text, helm_mirror_find_jobs, self->mirror);
      for (guint i = 0; i < target.jobs->len; i++)
        g_hash_table_add (meant, target.jobs->pdata[i]);
    }
  for (guint i = 0; i < jobs->len; i++)
    if (!targets || g_hash_table_contains (meant, jobs->pdata[i]))
      jobs->pdata[n_kept++] = jobs->pdata[i];
  g_ptr_array_set_size (jobs, (int) n_kept);
  return jobs;
}

/* Each item is QUEUE, QUEUE@HOST or QUEUE@HOST=SLOTS. A job that names no queue could run in any. */
static gboolean
is_in_queues (const HelmSighting *sighting, char *const *patterns)
{
  const char *list = sighting->row->allotment ? sighting->row->allotment : sighting->detail->queue;
  g_auto (GStrv) items = g_strsplit (helm_or_empty (list), ",", -1);

  for (char **item = items; *item; item++)
    {
      g_auto (GStrv) parts = g_strsplit_set (*item, "@=", 3);

      if (!parts[0] || strpbrk (parts[0], "*?") || helm_queues_match (patterns, parts[0], parts[1]))
        return TRUE;
    }
  return !*items;
}

static gboolean
passes (const HelmMirrorJob *job, const HelmJobSpec *filter)
{
  if (filter && filter->pe && (!job->row->pe || fnmatch (filter->pe, job->row->pe, 0) != 0))
    return FALSE;
  for (guint i = 0; filter && filter->queues && i < job->sightings->len; i++)
    if (is_in_queues (job->sightings->pdata[i], filter->queues))
      return TRUE;
  return !filter || !filter->queues;
}

/* The started tasks come first. */
static void
add_task_rows (const HelmMirrorJob *job, HelmTableBuilder *rows)
{
  for (int started = TRUE; started >= FALSE; started--)
    for (guint i = 0; i < job->sightings->len; i++)
      if (helm_sighting_has_started (job->sightings->pdata[i]) == started)
        {
          HelmJobRow row = helm_mirror_job_describe (job, job->sightings->pdata[i]);

          helm_table_builder_add (rows, &row);
        }
}

static GVariant *
pack_predecessors (const HelmMirrorJob *job)
{
  const HelmSighting *last = job->sightings->pdata[job->sightings->len - 1];
  g_auto (GStrv) ids = g_strsplit (helm_or_empty (last->detail->waits_for), ",", -1);
  GVariantBuilder list;

  g_variant_builder_init (&list, G_VARIANT_TYPE ("ax"));
  for (char **id = ids; *id; id++)
    g_variant_builder_add (&list, "x", helm_read_int (*id));
  return g_variant_builder_end (&list);
}

static void
add_demands (HelmCluster *self, const HelmMirrorJob *job, HelmTableBuilder *demands)
{
  g_autoptr (HelmJobSpec) spec = helm_mirror_dup_spec (self->mirror, job, FALSE);

  helm_demands_add (demands, job->id, spec, pack_predecessors (job), NULL);
}

GVariant *
helm_cluster_job_list (HelmEngine *engine, HelmRequest *request, GError **error)
{
  HelmCluster *self = HELM_CLUSTER (engine);
  g_auto (GStrv) targets = helm_dict_dup_texts (request->body, "targets");
  g_autoptr (HelmJobSpec) filter = helm_cluster_dup_filter (self, request, error);
  gboolean by_task = helm_dict_get_bool (request->body, "by_task");
  g_autoptr (GPtrArray) jobs = select_jobs (self, targets);
  g_auto (GStrv) users = NULL;
  HelmTableBuilder *rows, *demands;

  if (*error || !helm_cluster_is_ready (self, targets && jobs->len == 0 ? HELM_NEED_NEW : HELM_NEED_FRESH,
                                        request, helm_cluster_job_list, error))
    return NULL;
  users = helm_cluster_dup_users (self, request);
  rows = helm_table_builder_new (helm_job_row_type ());
  demands =
      helm_dict_get_bool (request->body, "demands") ? helm_table_builder_new (helm_demands_type ()) : NULL;
  helm_list_finished (self->store, request, users, rows);
  for (guint i = 0; i < jobs->len; i++)
    {
      const HelmMirrorJob *job = jobs->pdata[i];

      if (!helm_owner_matches (job->row->owner, users, request->session) || !passes (job, filter))
        continue;
      if (by_task)
        add_task_rows (job, rows);
      else
        helm_table_builder_add (rows, job->row);
      if (demands)
        add_demands (self, job, demands);
    }
  return helm_cluster_mark_reply (self,
                                  helm_dict_new ("jobs", helm_table_builder_end (rows), "demands",
                                                 demands ? helm_table_builder_end (demands) : NULL, NULL));
}

static void
add_attempts (HelmCluster *self, const HelmMirrorJob *job, const char *host, HelmTableBuilder *rows)
{
  for (guint i = 0; i < job->sightings->len; i++)
    {
      const HelmSighting *sighting = job->sightings->pdata[i];
      g_auto (GStrv) hosts = host ? g_strsplit (helm_or_empty (sighting->row->hosts), ",", -1) : NULL;
      g_autoptr (HelmAccount) account = NULL;

      if (!helm_sighting_has_started (sighting) || (host && !g_strv_contains (helm_strv (hosts), host)))
        continue;
      account = helm_mirror_job_dup_account (job, sighting, self->facts);
      helm_table_builder_add (rows, account);
    }
}

/* While the mirror is stale, a job that it lacks may well exist. */
static GVariant *
fail_unknown (HelmCluster *self, gint64 id, GError **error)
{
  if (!self->problem)
    return helm_fail_unknown_job (id, error);
  helm_fail (error, HELM_ERROR_UNREACHABLE, "%s", self->problem);
  return NULL;
}

static gboolean
wants_details (HelmCluster *self, const HelmMirrorJob *job)
{
  gboolean waits = job->row->state == HELM_JOB_WAITING || job->row->state == HELM_JOB_ERROR;

  return self->dialect->needs_focus && (job->explained_ms ? waits && helm_steady_ms () - job->explained_ms >
                                                                         self->attachment->interval_s * 2000
                                                          : waits || !job->detail->cwd);
}

static HelmJobSpec *
dup_finished_spec (HelmCluster *self, const HelmJobRow *outcome, gboolean payload)
{
  g_autoptr (HelmJob) stored = helm_store_load_request (self->store, outcome->id);
  HelmJobSpec *whole = stored && payload ? helm_store_load_spec (self->store, outcome->id) : NULL;

  return whole ? whole : helm_job_spec_copy (stored ? stored->spec : &(HelmJobSpec){ .name = outcome->name });
}

GVariant *
helm_cluster_job_show (HelmEngine *engine, HelmRequest *request, GError **error)
{
  HelmCluster *self = HELM_CLUSTER (engine);
  gint64 id = helm_dict_get_int (request->body, "id");
  gboolean payload = helm_dict_get_bool (request->body, "payload");
  HelmMirrorJob *job = helm_mirror_find (self->mirror, id);
  g_autoptr (HelmJobRow) outcome = job ? NULL : helm_store_load_outcome (self->store, id);
  g_autoptr (HelmJobSpec) spec = NULL;
  HelmTableBuilder *attempts, *tasks;

  if (job)
    job->wanted = wants_details (self, job);
  if (!helm_cluster_is_ready (self,
                              outcome               ? HELM_NEED_ANY
                              : !job || job->wanted ? HELM_NEED_NEW
                                                    : HELM_NEED_FRESH,
                              request, helm_cluster_job_show, error))
    return NULL;
  if (!job && !outcome)
    return fail_unknown (self, id, error);
  spec = job ? helm_mirror_dup_spec (self->mirror, job, payload) : dup_finished_spec (self, outcome, payload);
  attempts = helm_table_builder_new (helm_account_type ());
  tasks = helm_table_builder_new (helm_job_row_type ());
  helm_store_list_attempts (self->store, id, HELM_MAX_ATTEMPTS_SHOWN, FALSE, attempts);
  if (job)
    {
      add_attempts (self, job, NULL, attempts);
      add_task_rows (job, tasks);
    }
  return helm_cluster_mark_reply (self, helm_dict_new ("row", helm_job_row_pack (job ? job->row : outcome),
                                                       "spec", helm_job_spec_pack (spec), "attempts",
                                                       helm_table_builder_end (attempts), "tasks",
                                                       helm_table_builder_end (tasks), "after",
                                                       job ? pack_predecessors (job) : NULL, NULL));
}

GVariant *
helm_cluster_job_wait (HelmEngine *engine, HelmRequest *request, GError **error)
{
  HelmCluster *self = HELM_CLUSTER (engine);
  gint64 id = helm_dict_get_int (request->body, "id");
  HelmMirrorJob *job = helm_mirror_find (self->mirror, id);
  g_autoptr (HelmJobRow) outcome = job ? NULL : helm_store_load_outcome (self->store, id);

  if (outcome)
    return helm_pack_job_end (self->store, outcome);
  if (!helm_cluster_is_ready (self,
                              !job           ? HELM_NEED_NEW
                              : job->touched ? HELM_NEED_FRESH
                                             : HELM_NEED_ANY,
                              request, helm_cluster_job_wait, error))
    return NULL;
  if (!job)
    return fail_unknown (self, id, error);
  helm_mirror_wait (self->mirror, job, helm_request_defer (request));
  return NULL;
}

static void
add_running (gpointer data, const HelmAccountFilter *filter, HelmTableBuilder *rows)
{
  g_autoptr (GPtrArray) jobs = helm_mirror_list (HELM_CLUSTER (data)->mirror);

  for (guint i = 0; i < jobs->len; i++)
    if (!filter->id || filter->id == ((const HelmMirrorJob *) jobs->pdata[i])->id)
      add_attempts (data, jobs->pdata[i], filter->host, rows);
}

GVariant *
helm_cluster_account_list (HelmEngine *engine, HelmRequest *request, GError **error)
{
  HelmCluster *self = HELM_CLUSTER (engine);

  if (!helm_cluster_is_ready (self, HELM_NEED_FRESH, request, helm_cluster_account_list, error))
    return NULL;
  return helm_cluster_mark_reply (self, helm_list_accounts (self->store, request, add_running, self));
}
