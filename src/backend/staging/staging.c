#include "config.h"

#include "backend/access/gate.h"
#include "backend/access/jobs.h"
#include "backend/engines/builtin/events.h"
#include "backend/engines/builtin/operations.h"
#include "backend/staging/couriers.h"
#include "backend/staging/parcels.h"
#include "backend/staging/staging.h"
#include "backend/store/jobs.h"
#include "backend/store/parcels.h"
#include "common/error.h"
#include "common/submit/staging.h"
#include "common/text.h"

#include <glib/gi18n-lib.h>

/* /tmp is often in memory. */
#define DEFAULT_BASE "/var/tmp"

struct HelmStaging
{
  HelmGrid *grid;
  HelmDepot *depot;
  HelmParcels *parcels;
  GHashTable *transfers; /* the session of a stager → Transfer */
};

typedef struct
{
  char *key;
  HelmTransfer *row;
} Transfer;

static void
transfer_free (gpointer data)
{
  Transfer *transfer = data;

  helm_transfer_free (transfer->row);
  g_free (transfer->key);
  g_free (transfer);
}

HelmStaging *
helm_staging_new (HelmGrid *grid)
{
  HelmStaging *self = g_new0 (HelmStaging, 1);

  self->grid = grid;
  self->depot = helm_depot_new (grid);
  self->parcels = helm_parcels_new (grid, self->depot);
  self->transfers = g_hash_table_new_full (NULL, NULL, NULL, transfer_free);
  return self;
}

void
helm_staging_free (HelmStaging *self)
{
  helm_parcels_free (self->parcels);
  helm_depot_free (self->depot);
  g_hash_table_unref (self->transfers);
  g_free (self);
}

void
helm_staging_tick (HelmStaging *self)
{
  helm_depot_tick (self->depot);
  helm_parcels_tick (self->parcels);
}

static void
end_transfer (HelmStaging *self, const HelmSession *session)
{
  const Transfer *transfer = g_hash_table_lookup (self->transfers, session);

  if (transfer && g_hash_table_contains (self->grid->attempts, transfer->key))
    helm_events_job_changed (self->grid->events, transfer->row->id);
  g_hash_table_remove (self->transfers, session);
}

void
helm_staging_session_closed (HelmStaging *self, HelmSession *session)
{
  /* Hosts are taken down, and their clients with them, after this has been freed. */
  if (!self)
    return;
  helm_depot_session_closed (self->depot, session);
  end_transfer (self, session);
}

/* The host that has the job's folder. A child in a task tree comes from wherever its parent runs, but may
 * have the parent's folder. */
static const char *
find_home (const HelmStaging *self, const HelmRequest *request, const HelmJobSpec *spec)
{
  const HelmAttempt *caller =
      g_hash_table_lookup (self->grid->attempts, helm_or_empty (helm_dict_get_text (request->body, "key")));
  const HelmJobSpec *parent = caller && helm_session_may (request->session, HELM_JOB_ENTER, caller->job, NULL)
                                  ? caller->job->spec
                                  : NULL;

  return parent && helm_spec_is_staged (parent) && g_strcmp0 (parent->cwd, spec->cwd) == 0
             ? parent->stage_host
             : request->session->host;
}

gboolean
helm_staging_admit (HelmStaging *self, const HelmRequest *request, HelmJobSpec *spec, GError **error)
{
  if (!helm_spec_is_staged (spec))
    return TRUE;
  if (spec->interactive)
    return helm_fail (error, HELM_ERROR_INVALID, _ ("Files cannot be staged for an interactive job"));
  if (!spec->cwd)
    return helm_fail (error, HELM_ERROR_INVALID, _ ("The job’s folder must be an absolute path"));
  if (spec->stage_in && !spec->stage_manifest)
    return helm_fail (error, HELM_ERROR_INVALID,
                      _ ("The files of --stage-in have not been sent to the master"));
  g_free (spec->stage_host);
  spec->stage_host = g_strdup (find_home (self, request, spec));
  return !spec->stage_manifest || helm_is_read_at_start (spec->stage_manifest) ||
         helm_depot_claim (self->depot, helm_session_get_user (request->session), spec->stage_manifest,
                           error);
}

void
helm_staging_alter (const HelmJob *job, HelmJobSpec *spec)
{
  /* Tasks that run still need what they were given, and a child's inputs may be its parent's. */
  if (!spec->stage_manifest || !helm_spec_follows_others (spec) || job->n_active > 0 || job->parent)
    return;
  g_free (spec->stage_manifest);
  spec->stage_manifest = g_strdup (HELM_STAGE_AT_START);
}

const char *
helm_staging_get_inputs (const HelmStaging *self, const HelmAttempt *attempt)
{
  const char *manifest = attempt->job->spec->stage_manifest;

  return helm_is_read_at_start (manifest) ? helm_parcels_get_inputs (self->parcels, attempt) : manifest;
}

/* mpirun names the folder and the program to the other hosts, so the path is the same on each. If
 * another user could foresee it, they could make it first and so keep the job from starting. */
void
helm_staging_fill_launch (const HelmStaging *self, const HelmJobSpec *spec, const HelmObject *queue,
                          HelmLaunch *launch)
{
  g_autofree char *signature = NULL;
  const char *base;

  if (!helm_spec_is_staged (spec))
    return;
  base = queue ? helm_object_get (queue, "tmpdir") : NULL;
  signature = helm_depot_sign (self->depot, launch->key);
  launch->stage = g_strdup_printf ("%s" HELM_STAGE_PREFIX "%s-%.12s",
                                   helm_is_empty (base) ? DEFAULT_BASE : base, launch->key, signature);
  launch->cache_bytes = helm_depot_get_limit (self->depot, "stage_cache");
}

static gint64
count_left (const Transfer *transfer)
{
  return transfer->row->total_bytes - transfer->row->done_bytes;
}

char *
helm_staging_explain (const HelmStaging *self, const HelmAttempt *attempt)
{
  const Transfer *transfer, *slowest = NULL;
  GHashTableIter iter;

  if (!helm_spec_is_staged (attempt->job->spec))
    return NULL;
  g_hash_table_iter_init (&iter, self->transfers);
  while (g_hash_table_iter_next (&iter, NULL, (gpointer *) &transfer))
    if (g_str_equal (transfer->key, attempt->key) &&
        (!slowest || count_left (transfer) > count_left (slowest)))
      slowest = transfer;
  return slowest ? g_strdup (slowest->row->reason) : helm_parcels_explain (self->parcels, attempt);
}

char *
helm_staging_dup_home (const HelmStaging *self, const HelmAccount *account)
{
  g_autoptr (HelmJob) job = helm_store_load_request (self->grid->store, account->id);
  gboolean staged = job && helm_spec_is_staged (job->spec) && job->spec->cwd;
  g_autofree char *inside = staged ? helm_path_within (job->spec->cwd, account->stdout_path) : NULL;
  const HelmHost *home = inside ? helm_courier_find_home (self->grid, job->spec->stage_host) : NULL;

  return home ? g_strdup (home->name) : NULL;
}

/* A host that has joined runs other people's jobs under its owner's account. */
static gboolean
is_lent (const HelmHost *host)
{
  return host && *helm_object_get (helm_host_get_object (host), "agent_user");
}

/* The attempt that a stager works for, which must have a part on the host that it speaks from. */
static const HelmAttempt *
find_attempt (HelmEngine *engine, const HelmRequest *request, int *part, GError **error)
{
  const HelmAttempt *attempt = g_hash_table_lookup (
      HELM_GRID (engine)->attempts, helm_or_empty (helm_dict_get_text (request->body, "key")));

  *part = attempt ? helm_attempt_find_part (attempt, helm_or_empty (request->session->host)) : -1;
  if (*part < 0 || !helm_spec_is_staged (attempt->job->spec))
    helm_fail (error, HELM_ERROR_NOT_FOUND, _ ("The job has ended"));
  else if (is_lent (helm_hosts_find_for_part (HELM_GRID (engine), attempt, *part)) ||
           helm_session_may (request->session, HELM_JOB_ENTER, attempt->job, error))
    return attempt;
  return NULL;
}

static GVariant *
ask_depot (void (*serve) (HelmDepot *, const char *, HelmRequest *, GError **), HelmEngine *engine,
           HelmRequest *request, GError **error)
{
  const HelmAttempt *attempt = NULL;
  int part;

  if (!helm_dict_get_text (request->body, "key") || (attempt = find_attempt (engine, request, &part, error)))
    serve (HELM_GRID (engine)->staging->depot,
           attempt ? attempt->job->owner : helm_session_get_user (request->session), request, error);
  return NULL;
}

GVariant *
helm_op_stage_offer (HelmEngine *engine, HelmRequest *request, GError **error)
{
  /* Room is taken here, and without a job only those who could submit one may take any. */
  if (!helm_dict_get_text (request->body, "key") &&
      !helm_gate_check (HELM_GRID (engine)->gate, request->session, HELM_USERS_SUBMIT, error))
    return NULL;
  return ask_depot (helm_depot_offer, engine, request, error);
}

GVariant *
helm_op_stage_write (HelmEngine *engine, HelmRequest *request, GError **error)
{
  return ask_depot (helm_depot_write, engine, request, error);
}

GVariant *
helm_op_stage_keep (HelmEngine *engine, HelmRequest *request, GError **error)
{
  return ask_depot (helm_depot_keep, engine, request, error);
}

GVariant *
helm_op_stage_read (HelmEngine *engine, HelmRequest *request, GError **error)
{
  return ask_depot (helm_depot_read, engine, request, error);
}

GVariant *
helm_op_stage_manifest (HelmEngine *engine, HelmRequest *request, GError **error)
{
  int part;
  const HelmAttempt *attempt = find_attempt (engine, request, &part, error);
  const char *manifest = attempt ? attempt->job->spec->stage_manifest : NULL;

  if (!helm_is_read_at_start (manifest))
    return attempt ? helm_dict_new ("manifest", helm_variant_new_text (manifest), NULL) : NULL;
  helm_parcels_ask_inputs (HELM_GRID (engine)->staging->parcels, attempt, part, request);
  return NULL;
}

static char *
describe_transfer (const HelmTransfer *row, GVariant *body)
{
  g_autofree char *progress = helm_format_progress (row->done_bytes, row->total_bytes);
  g_autofree char *cause = helm_staging_dup_sentence (body, "obstacle");

  if (cause)
    return g_strdup_printf (_ ("Its results wait on %s. %s."), row->host, cause);
  if (row->results)
    return g_strdup_printf (_ ("Copying results from %s: %s."), row->host, progress);
  return g_strdup_printf (_ ("Copying inputs to %s: %s."), row->host, progress);
}

GVariant *
helm_op_stage_progress (HelmEngine *engine, HelmRequest *request, GError **error)
{
  HelmGrid *grid = HELM_GRID (engine);
  int part;
  const HelmAttempt *attempt = find_attempt (engine, request, &part, error);
  Transfer *transfer;
  HelmTransfer *row;

  if (!attempt)
    return NULL;
  row = helm_transfer_new ();
  row->id = attempt->job->id;
  row->task = helm_job_get_task (attempt->job, attempt->index);
  row->host = g_strdup (helm_attempt_get_share (attempt, part)->host);
  row->results = helm_dict_get_bool (request->body, "results");
  row->total_bytes = MAX (helm_dict_get_int (request->body, "total_bytes"), 0);
  row->done_bytes = CLAMP (helm_dict_get_int (request->body, "done_bytes"), 0, row->total_bytes);
  row->reason = describe_transfer (row, request->body);
  transfer = g_new (Transfer, 1);
  *transfer = (Transfer){ g_strdup (attempt->key), row };
  g_hash_table_insert (grid->staging->transfers, request->session, transfer);
  helm_events_job_changed (grid->events, row->id);
  return NULL;
}

GVariant *
helm_op_stage_return (HelmEngine *engine, HelmRequest *request, GError **error)
{
  HelmStaging *self = HELM_GRID (engine)->staging;
  int part;
  const HelmAttempt *attempt = find_attempt (engine, request, &part, error);

  end_transfer (self, request->session);
  if (attempt)
    helm_parcels_receive (self->parcels, attempt, part, request, error);
  return NULL;
}

static HelmParcel *
load_parcel (HelmEngine *engine, const HelmRequest *request, HelmJobSpec **wishes, GError **error)
{
  g_autoptr (HelmParcel) parcel = helm_store_load_parcel (
      HELM_GRID (engine)->store, helm_or_empty (helm_dict_get_text (request->body, "name")), wishes);

  if (!parcel)
    helm_fail (error, HELM_ERROR_NOT_FOUND, _ ("The master no longer has those results"));
  else if (helm_session_may_finished (request->session, HELM_JOB_ENTER, parcel->id, parcel->owner, error))
    return g_steal_pointer (&parcel);
  return NULL;
}

GVariant *
helm_op_stage_parcel (HelmEngine *engine, HelmRequest *request, GError **error)
{
  g_autoptr (HelmJobSpec) wishes = NULL;
  g_autoptr (HelmParcel) parcel = load_parcel (engine, request, &wishes, error);
  g_autofree char *marks = helm_staging_dup_sentence (request->body, "marks");

  if (parcel && marks)
    helm_parcels_mark (HELM_GRID (engine)->staging->parcels, parcel->name, marks);
  return parcel
             ? helm_dict_new ("parcel", helm_parcel_pack (parcel), "spec", helm_job_spec_pack (wishes), NULL)
             : NULL;
}

GVariant *
helm_op_stage_settle (HelmEngine *engine, HelmRequest *request, GError **error)
{
  g_autoptr (HelmParcel) parcel = load_parcel (engine, request, NULL, error);

  if (parcel)
    helm_parcels_settle (HELM_GRID (engine)->staging->parcels, parcel->name,
                         helm_dict_get_text (request->body, "manifest"),
                         helm_dict_get_text (request->body, "problem"));
  return NULL;
}

GVariant *
helm_op_stage_list (HelmEngine *engine, HelmRequest *request, GError **error)
{
  HelmGrid *grid = HELM_GRID (engine);
  gint64 id = helm_dict_get_int (request->body, "id");
  g_autoptr (GPtrArray) stored =
      helm_store_load_parcels (grid->store, helm_session_get_user (request->session));
  HelmTableBuilder *transfers = helm_table_builder_new (helm_transfer_type ());
  HelmTableBuilder *parcels = helm_table_builder_new (helm_parcel_type ());
  const Transfer *transfer;
  GHashTableIter iter;

  g_hash_table_iter_init (&iter, grid->staging->transfers);
  while (g_hash_table_iter_next (&iter, NULL, (gpointer *) &transfer))
    if (!id || transfer->row->id == id)
      helm_table_builder_add (transfers, transfer->row);
  for (guint i = 0; i < stored->len; i++)
    {
      const HelmParcel *parcel = stored->pdata[i];

      if (parcel->state != HELM_PARCEL_DELIVERED && !parcel->inputs && (!id || parcel->id == id))
        helm_table_builder_add (parcels, parcel);
    }
  return helm_dict_new ("transfers", helm_table_builder_end (transfers), "parcels",
                        helm_table_builder_end (parcels), NULL);
}
