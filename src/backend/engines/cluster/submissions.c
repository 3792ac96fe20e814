/* Submitting. A submission is stored before it is sent, and is never sent twice. If its answer is lost, its
 * receipt on the login host tells what became of it. If the engine itself did not answer, its token is sought
 * among the cluster's jobs, and a job that starts signs its receipt. */
#include "config.h"

#include "backend/engines/cluster/launcher.h"
#include "backend/engines/cluster/mirror.h"
#include "backend/engines/cluster/translation.h"
#include "backend/store/mirror.h"
#include "common/error.h"
#include "common/text.h"

#include <glib/gi18n-lib.h>

/* Less than the commands wait for an answer. */
#define CLIENT_PATIENCE_MS 90000
#define SEARCH_MS 180000
#define MIN_SEARCHES 3

typedef struct
{
  HelmCluster *cluster;
  char *token;
  HelmJobSpec *spec;
  HelmRequest *request; /* NULL once its client has been told that it is in doubt */
  gint64 began_ms;
  gint64 first_search_ms;
  guint n_searches;
  gboolean in_doubt;
  gboolean busy; /* a command about it is under way */
} Submission;

static void
submission_free (gpointer data)
{
  Submission *self = data;

  g_clear_pointer (&self->request, helm_request_drop);
  helm_job_spec_free (self->spec);
  g_free (self->token);
  g_free (self);
}

static Submission *
submission_new (HelmCluster *cluster, const char *token, HelmJobSpec *spec)
{
  Submission *self = g_new (Submission, 1);

  *self = (Submission){ cluster, g_strdup (token), spec, .began_ms = helm_steady_ms () };
  g_ptr_array_add (cluster->submissions, self);
  return self;
}

static void
finish (Submission *self, GVariant *reply, const GError *error)
{
  g_autoptr (GVariant) held = reply ? g_variant_ref_sink (reply) : NULL;

  if (self->request)
    helm_request_finish (g_steal_pointer (&self->request), held, error);
  helm_store_put_mirrored (self->cluster->store, "submission", self->token, NULL);
  g_ptr_array_remove (self->cluster->submissions, self);
}

static void
refuse (Submission *self, const GError *error)
{
  if (self->in_doubt || !self->request)
    helm_cluster_log (self->cluster, (HelmLogEntry){ .trouble = TRUE }, _ ("“%s” was not submitted: %s"),
                      self->spec->name, error->message);
  finish (self, NULL, error);
}

static void
accept_job (Submission *self, gint64 id, const char *cwd, const char *warning)
{
  HelmCluster *cluster = self->cluster;

  if (self->in_doubt || !self->request)
    helm_cluster_log (cluster, (HelmLogEntry){ .job = id },
                      _ ("The answer to the submission of “%s” was lost. It is job %ld."), self->spec->name,
                      (long) id);
  helm_mirror_adopt (cluster->mirror, id, self->spec, cwd, self->in_doubt);
  g_string_append_printf (cluster->litter, " %s", self->token);
  helm_cluster_hurry (cluster, FALSE);
  finish (self,
          helm_dict_new ("id", g_variant_new_int64 (id), "warning", helm_variant_new_text (warning), NULL),
          NULL);
}

static gboolean
check_receipt (HelmCluster *cluster, const HelmReceipt *receipt, const HelmJobSpec *spec, GError **error)
{
  if (receipt->kind == HELM_RECEIPT_NO_FOLDER)
    return helm_fail (error, HELM_ERROR_INVALID,
                      _ ("The job cannot run in the folder “%s”, which %s does not have"),
                      spec->cwd ? spec->cwd : cluster->facts->home, cluster->facts->host);
  if (receipt->kind == HELM_RECEIPT_NEVER_SENT)
    return helm_fail (error, HELM_ERROR_FAILED, _ ("The link broke before the job reached the cluster"));
  /* Translators: “Slurm” or “Grid Engine”, and then its own words. */
  return receipt->kind != HELM_RECEIPT_REFUSED ||
         helm_fail (error, HELM_ERROR_FAILED, _ ("%s refuses the job: %s"), cluster->title,
                    helm_or_empty (receipt->words));
}

static void
on_receipt (const HelmOutput *outputs, const GError *failure, gpointer data)
{
  Submission *self = data;
  HelmCluster *cluster = self->cluster;
  g_auto (HelmReceipt) receipt = { 0 };
  g_autoptr (GError) error = NULL;

  self->busy = FALSE;
  if (outputs)
    helm_receipt_read (&receipt, cluster->dialect, outputs[0].text);
  if (failure && failure->code != HELM_ERROR_UNREACHABLE && !self->in_doubt)
    helm_fail (&error, HELM_ERROR_FAILED,
               _ ("The job was not submitted, for lack of a link to the cluster: %s"), failure->message);
  else
    check_receipt (cluster, &receipt, self->spec, &error);

  if (receipt.kind == HELM_RECEIPT_REFUSED)
    g_string_append_printf (cluster->litter, " %s", self->token);
  if (error)
    refuse (self, error);
  else if (receipt.kind == HELM_RECEIPT_ACCEPTED && receipt.id > 0)
    accept_job (self, receipt.id, receipt.cwd ? receipt.cwd : self->spec->cwd, receipt.words);
  else if (!self->in_doubt)
    {
      self->in_doubt = TRUE;
      helm_cluster_hurry (cluster, FALSE);
    }
}

static void
run (Submission *self, const char *command)
{
  self->busy = TRUE;
  helm_cluster_run (self->cluster, (const char *[]){ command, NULL }, on_receipt, self);
}

static HelmJobSpec *
read_spec (HelmCluster *cluster, const HelmRequest *request, GError **error)
{
  g_autoptr (HelmJobSpec) spec = helm_dict_dup_record (request->body, "spec", helm_job_spec_type (), error);

  return spec && helm_cluster_check_spec (cluster, spec, NULL, error) ? g_steal_pointer (&spec) : NULL;
}

static char *
dup_command (HelmCluster *cluster, const HelmJobSpec *spec, const char *token, char verify, GError **error)
{
  g_autoptr (HelmJobSpec) resolved = helm_cluster_resolve_dependencies (cluster, spec, error);
  HelmOrder order = { resolved, cluster->facts, token, verify };

  return resolved ? helm_launcher_dup_command (cluster->dialect, &order, cluster->id, error) : NULL;
}

GVariant *
helm_cluster_job_submit (HelmEngine *engine, HelmRequest *request, GError **error)
{
  HelmCluster *cluster = HELM_CLUSTER (engine);
  g_autoptr (HelmJobSpec) spec = read_spec (cluster, request, error);
  g_autofree char *token = g_uuid_string_random ();
  g_autofree char *command = NULL;
  Submission *self;

  if (!spec || !helm_cluster_is_ready (cluster, helm_cluster_find_need (cluster, spec), request,
                                       helm_cluster_job_submit, error))
    return NULL;
  command = dup_command (cluster, spec, token, helm_dict_get_bool (request->body, "strict") ? 'e' : 0, error);
  if (command && !helm_store_has_room (cluster->store, g_variant_get_size (request->body)))
    helm_fail (error, HELM_ERROR_FAILED,
               _ ("The job is not accepted, because the disk that holds %s is full"), cluster->folder);
  if (*error)
    return NULL;
  helm_store_put_mirrored (cluster->store, "submission", token, helm_job_spec_pack (spec));
  helm_cluster_commit (cluster);
  self = submission_new (cluster, token, g_steal_pointer (&spec));
  self->request = helm_request_defer (request);
  run (self, command);
  return NULL;
}

typedef struct
{
  HelmCluster *cluster;
  HelmRequest *request;
  HelmJobSpec *spec;
} Trial;

static void
on_tried (const HelmOutput *outputs, const GError *failure, gpointer data)
{
  g_autofree Trial *trial = data;
  g_autoptr (HelmJobSpec) spec = trial->spec;
  g_auto (HelmReceipt) receipt = { 0 };
  g_autoptr (GError) error = NULL;

  if (outputs)
    helm_receipt_read (&receipt, trial->cluster->dialect, outputs[0].text);
  if (outputs && receipt.kind == HELM_RECEIPT_UNKNOWN)
    receipt.kind = HELM_RECEIPT_REFUSED;
  check_receipt (trial->cluster, &receipt, spec, &error);
  helm_request_finish (trial->request,
                       helm_dict_new ("starts", g_variant_new_boolean (!error), "never",
                                      error ? helm_variant_new_text (error->message) : NULL, NULL),
                       failure);
}

/* A form asks at every pause in the typing, so the engine is only troubled for "verify". */
GVariant *
helm_cluster_job_preview (HelmEngine *engine, HelmRequest *request, GError **error)
{
  HelmCluster *cluster = HELM_CLUSTER (engine);
  const char *verify = helm_or_empty (helm_dict_get_text (request->body, "verify"));
  g_autoptr (HelmJobSpec) spec = read_spec (cluster, request, error);
  g_autofree char *token = g_uuid_string_random ();
  g_autofree char *command = NULL;
  g_autofree char *outlook = NULL;
  Trial *trial;

  if (!spec || !helm_cluster_is_ready (cluster, HELM_NEED_ANY, request, helm_cluster_job_preview, error) ||
      !(command = dup_command (cluster, spec, token, *verify == 'p' ? 'p' : 'v', error)))
    return NULL;
  if (!*verify)
    {
      /* Translators: “Slurm” or “Grid Engine”. */
      outlook = g_strdup_printf (_ ("%s will decide when and where it runs."), cluster->title);
      return helm_dict_new ("message", helm_variant_new_text (outlook), NULL);
    }
  trial = g_new (Trial, 1);
  *trial = (Trial){ cluster, helm_request_defer (request), g_steal_pointer (&spec) };
  helm_cluster_run (cluster, (const char *[]){ command, NULL }, on_tried, trial);
  return NULL;
}

static void
load_submission (const char *token, GVariant *data, gpointer cluster)
{
  HelmJobSpec *spec = helm_job_spec_unpack (data, NULL);

  if (spec)
    submission_new (cluster, token, spec)->in_doubt = TRUE;
}

void
helm_submissions_load (HelmCluster *self)
{
  self->submissions = g_ptr_array_new_with_free_func (submission_free);
  helm_store_load_mirrored (self->store, "submission", load_submission, self);
}

gboolean
helm_submissions_are_in_doubt (HelmCluster *self)
{
  for (guint i = 0; i < self->submissions->len; i++)
    if (((const Submission *) self->submissions->pdata[i])->in_doubt)
      return TRUE;
  return FALSE;
}

gboolean
helm_submissions_are_under_way (HelmCluster *self)
{
  for (guint i = 0; i < self->submissions->len; i++)
    if (!((const Submission *) self->submissions->pdata[i])->in_doubt)
      return TRUE;
  return FALSE;
}

static void
dismiss_clients (HelmCluster *self, gint64 patience_ms)
{
  for (guint i = 0; i < self->submissions->len; i++)
    {
      Submission *submission = self->submissions->pdata[i];
      g_autoptr (GError) error = NULL;

      if (!submission->request || helm_steady_ms () - submission->began_ms < patience_ms)
        continue;
      helm_fail (
          &error, HELM_ERROR_FAILED,
          _ ("The cluster has not said whether it took the job. Do not submit it again: the master goes on "
             "asking, and its log will tell"));
      helm_request_finish (g_steal_pointer (&submission->request), NULL, error);
    }
}

void
helm_submissions_tick (HelmCluster *self)
{
  dismiss_clients (self, CLIENT_PATIENCE_MS);
}

void
helm_submissions_dismiss_clients (HelmCluster *self)
{
  dismiss_clients (self, 0);
}

void
helm_submissions_look_up (HelmCluster *self)
{
  for (guint i = self->submissions->len; i-- > 0;)
    {
      Submission *submission = self->submissions->pdata[i];
      g_autofree char *command =
          submission->in_doubt && !submission->busy ? helm_receipt_dup_lookup (submission->token) : NULL;

      if (command)
        run (submission, command);
    }
}

static const HelmSighting *
find_token (const HelmSurvey *survey, const char *token)
{
  const GPtrArray *lists[] = { survey->jobs, survey->ends, survey->details };

  for (gsize i = 0; i < G_N_ELEMENTS (lists); i++)
    for (guint j = 0; j < lists[i]->len; j++)
      if (g_strcmp0 (((const HelmSighting *) lists[i]->pdata[j])->detail->token, token) == 0)
        return lists[i]->pdata[j];
  return NULL;
}

void
helm_submissions_seek (HelmCluster *self, const HelmSurvey *survey)
{
  for (guint i = self->submissions->len; i-- > 0;)
    {
      Submission *submission = self->submissions->pdata[i];
      g_autoptr (GError) error = NULL;
      const HelmSighting *found;

      if (!submission->in_doubt || submission->busy)
        continue;
      if (submission->n_searches++ == 0)
        submission->first_search_ms = helm_steady_ms ();
      found = find_token (survey, submission->token);
      if (found)
        accept_job (submission, found->row->id, found->detail->cwd, NULL);
      else if (submission->n_searches >= MIN_SEARCHES &&
               helm_steady_ms () - submission->first_search_ms > SEARCH_MS)
        {
          helm_fail (&error, HELM_ERROR_FAILED,
                     _ ("The cluster gave no answer, and has no such job in its queue"));
          refuse (submission, error);
        }
    }
}
