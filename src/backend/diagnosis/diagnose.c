/* Puts a case together from the evidence, the grid and the job's output, and answers with the verdict. */
#include "config.h"

#include "backend/access/gate.h"
#include "backend/access/jobs.h"
#include "backend/diagnosis/causes.h"
#include "backend/diagnosis/diagnose.h"
#include "backend/diagnosis/dossier.h"
#include "backend/engines/builtin/operations.h"
#include "backend/jobs/queue.h"
#include "backend/network/mpi-errors.h"
#include "backend/network/network.h"
#include "backend/store/jobs.h"
#include "backend/store/runs.h"
#include "common/error.h"
#include "common/text.h"

#include <glib/gi18n-lib.h>

#define EXCERPT_BYTES ((gint64) 32768) /* of each end of an output file */
#define RECHECK_MS 10
/* A file server that hangs may be the very thing to report. */
#define PATIENCE_WHILE_RUNNING_MS 3000
#define PATIENCE_MS 15000

typedef struct
{
  HelmGrid *grid;
  HelmRequest *request;
  HelmAccount *account; /* of the attempt, when the request came */
  gint64 task;
  gint64 deadline_ms;
  HelmReport *extent; /* of its output in the files */
  GString *output;
  gboolean reading;
  gboolean unread; /* a part of the output could not be read */
} Inquest;

static void
inquest_clear (gpointer data)
{
  Inquest *self = data;

  helm_account_free (self->account);
  g_clear_pointer (&self->extent, helm_report_free);
  g_string_free (self->output, TRUE);
}

static const HelmAttempt *
find_attempt (const Inquest *self)
{
  const HelmJob *job = helm_queue_find (self->grid, self->account->id);

  for (const GList *link = job ? job->attempts.head : NULL; link; link = link->next)
    if (((const HelmAttempt *) link->data)->number == self->account->attempt)
      return link->data;
  return NULL;
}

static GVariant *
dup_dossier (const Inquest *self)
{
  const HelmAttempt *attempt = find_attempt (self);
  GVariant *live = attempt ? helm_dossier_pack (self->grid, attempt) : NULL;
  g_autoptr (GVariant) dossier =
      live ? g_variant_ref_sink (live)
           : helm_store_load_evidence (self->grid->store, self->account->id, self->task);

  return dossier && helm_dict_get_int (dossier, "attempt") == self->account->attempt
             ? g_steal_pointer (&dossier)
             : NULL;
}

static void
clear_part (gpointer data)
{
  HelmCasePart *part = data;

  g_clear_pointer (&part->host, helm_host_evidence_free);
  g_clear_pointer (&part->ranks, helm_table_free);
}

static GArray *
read_parts (const Inquest *self)
{
  g_autoptr (GVariant) dossier = dup_dossier (self);
  g_autoptr (GVariant) list =
      dossier ? g_variant_lookup_value (dossier, "parts", G_VARIANT_TYPE ("aa{sv}")) : NULL;
  GArray *parts = g_array_new (FALSE, FALSE, sizeof (HelmCasePart));

  g_array_set_clear_func (parts, clear_part);
  for (gsize i = 0; list && i < g_variant_n_children (list); i++)
    {
      g_autoptr (GVariant) dict = g_variant_get_child_value (list, i);
      HelmCasePart part = { helm_host_evidence_unpack (dict, NULL),
                            helm_table_new (dict, "ranks", helm_rank_evidence_type (), NULL) };

      if (part.host && part.host->host && part.ranks)
        g_array_append_val (parts, part);
      else
        clear_part (&part);
    }
  return parts;
}

static int
compare_speeds (gconstpointer a, gconstpointer b)
{
  return (*(const double *) a > *(const double *) b) - (*(const double *) a < *(const double *) b);
}

/* The median of the hosts that take jobs. */
static double
find_usual_speed (HelmGrid *grid)
{
  g_autoptr (GPtrArray) hosts = helm_hosts_list (grid);
  g_autoptr (GArray) speeds = g_array_new (FALSE, FALSE, sizeof (double));

  for (guint i = 0; i < hosts->len; i++)
    {
      double speed = helm_host_get_speed (hosts->pdata[i]);

      if (speed > 0 && helm_object_get_bool (helm_host_get_object (hosts->pdata[i]), "enabled"))
        g_array_append_val (speeds, speed);
    }
  g_array_sort (speeds, compare_speeds);
  return speeds->len > 0 ? g_array_index (speeds, double, speeds->len / 2) : 0;
}

static HelmCaseLink
ask_map (HelmGrid *grid, const char *const *hosts)
{
  HelmLinkVerdict worst;

  if (!helm_network_find_worst_link (grid, hosts, &worst) || worst.state == HELM_LINK_FAILED)
    return (HelmCaseLink){ 0 };
  return (HelmCaseLink){ worst.from,
                         worst.to,
                         worst.state == HELM_LINK_SLOW,
                         worst.latency_us,
                         worst.bandwidth_bytes_per_s,
                         worst.typical_latency_us,
                         worst.typical_bandwidth_bytes_per_s };
}

static GVariant *
sum_up (const HelmDiagnosis *diagnosis, const HelmAccount *account)
{
  if (diagnosis->findings->len > 0)
    return NULL;
  if (diagnosis->partial)
    return g_variant_new_printf (_ ("Job %ld: no cause was seen, but not every cause could be checked."),
                                 (long) account->id);
  if (diagnosis->judged)
    return g_variant_new_printf (_ ("Job %ld: nothing found."), (long) account->id);
  return g_variant_new_printf (
      account->ended_ms ? _ ("Job %ld: nothing found, but the run was too short to tell.")
                        : _ ("Job %ld: nothing found yet; it takes a few seconds of running to tell."),
      (long) account->id);
}

static GVariant *
pack_diagnosis (const HelmDiagnosis *diagnosis, const HelmAccount *account)
{
  HelmTableBuilder *findings = helm_table_builder_new (helm_finding_type ());
  HelmTableBuilder *remarks = helm_table_builder_new (helm_remark_type ());
  HelmTableBuilder *times = helm_table_builder_new (helm_rank_time_type ());

  for (guint i = 0; i < diagnosis->findings->len; i++)
    helm_table_builder_add (findings, diagnosis->findings->pdata[i]);
  for (guint i = 0; i < diagnosis->remarks->len; i++)
    helm_table_builder_add (remarks, &(HelmRemark){ diagnosis->remarks->pdata[i] });
  for (guint i = 0; i < diagnosis->times->len; i++)
    helm_table_builder_add (times, &g_array_index (diagnosis->times, HelmRankTime, i));
  return helm_dict_new ("judged", g_variant_new_boolean (diagnosis->judged), "partial",
                        g_variant_new_boolean (diagnosis->partial), "message", sum_up (diagnosis, account),
                        "findings", helm_table_builder_end (findings), "remarks",
                        helm_table_builder_end (remarks), "ranks", helm_table_builder_end (times), NULL);
}

static GVariant *
conclude (const Inquest *self)
{
  const HelmAccount *account = self->account;
  g_auto (GStrv) hosts = helm_split_list (account->hosts);
  g_autoptr (GArray) parts = read_parts (self);
  HelmFinding *failure =
      helm_mpi_errors_explain (self->grid, self->output->str, self->output->len, account->hosts);
  HelmCase facts = {
    .parts = (const HelmCasePart *) parts->data,
    .n_parts = parts->len,
    .n_hosts = g_strv_length (hosts),
    .elapsed_s =
        (double) ((account->ended_ms ? account->ended_ms : helm_now_ms ()) - account->started_ms) / 1000,
    .succeeded = account->state == HELM_JOB_DONE && !failure,
    .usual_speed = find_usual_speed (self->grid),
    .link = ask_map (self->grid, helm_strv (hosts)),
  };
  g_autoptr (HelmDiagnosis) diagnosis = helm_diagnose (&facts);

  if (failure)
    g_ptr_array_insert (diagnosis->findings, 0, failure);
  else if ((self->unread || self->reading) && account->state == HELM_JOB_FAILED)
    {
      diagnosis->partial = TRUE;
      g_ptr_array_add (
          diagnosis->remarks,
          g_strdup (_ ("Its output could not be read, so Open MPI’s errors could not be looked for.")));
    }
  return pack_diagnosis (diagnosis, account);
}

/* A job ends with its lead host's part, a moment before the others have sent their last evidence. */
static gboolean
finish_when_ready (gpointer data)
{
  Inquest *self = data;
  const HelmAttempt *attempt = find_attempt (self);
  gboolean ending = attempt && attempt->flags.concluded && !helm_hosts_find_lost (self->grid, attempt);

  if ((self->reading || ending) && helm_steady_ms () < self->deadline_ms)
    return G_SOURCE_CONTINUE;
  helm_request_finish (self->request, conclude (self), NULL);
  g_rc_box_release_full (self, inquest_clear);
  return G_SOURCE_REMOVE;
}

/* A piece of what the attempt itself wrote to a file, which other jobs may have appended to as well. */
typedef struct
{
  Inquest *inquest;
  const char *path; /* the account's */
  gint64 from;
  gint64 to; /* 0 for the file's end */
  gboolean is_tail;
} Excerpt;

static void read_excerpt (Excerpt excerpt);

static void
on_excerpt_read (GVariant *body, const GError *error, gpointer data)
{
  g_autofree Excerpt *excerpt = data;
  Inquest *self = excerpt->inquest;
  const HelmAccount *account = self->account;
  g_autoptr (GVariant) bytes = body ? g_variant_lookup_value (body, "data", G_VARIANT_TYPE_BYTESTRING) : NULL;
  gint64 to = excerpt->to || !body ? excerpt->to : helm_dict_get_int (body, "size");
  gint64 length = bytes && excerpt->from >= 0 && to > excerpt->from
                      ? MIN ((gint64) g_variant_get_size (bytes), to - excerpt->from)
                      : 0;

  self->unread |= error != NULL;
  if (length > 0)
    g_string_append_len (self->output, g_variant_get_data (bytes), length);
  if (!excerpt->is_tail && length > 0 && excerpt->from + length < to)
    read_excerpt (
        (Excerpt){ self, excerpt->path, MAX (to - EXCERPT_BYTES, excerpt->from + length), to, TRUE });
  else if (excerpt->path == account->stdout_path && account->stderr_path &&
           !g_str_equal (excerpt->path, account->stderr_path))
    {
      g_string_append_c (self->output, '\n');
      read_excerpt (
          (Excerpt){ self, account->stderr_path, self->extent->stderr_from, self->extent->stderr_to });
    }
  else
    self->reading = FALSE;
  g_rc_box_release_full (self, inquest_clear);
}

/* Goes on to the output's end, and then to the error file: Open MPI complains in both. */
static void
read_excerpt (Excerpt excerpt)
{
  Inquest *self = g_rc_box_acquire (excerpt.inquest);
  const HelmAccount *account = self->account;
  g_autofree char *lead = g_strndup (account->hosts, strcspn (account->hosts, ","));
  GVariant *body =
      helm_dict_new ("path", helm_variant_new_string (excerpt.path), "offset",
                     g_variant_new_int64 (excerpt.from), "length", g_variant_new_int64 (EXCERPT_BYTES), NULL);

  self->reading = TRUE;
  helm_host_call (helm_hosts_find (self->grid, lead, NULL), "read-file",
                  helm_address_to_user (self->grid, body, account->owner), on_excerpt_read,
                  g_memdup2 (&excerpt, sizeof excerpt));
}

static void
read_output (Inquest *self)
{
  g_autoptr (GVariant) dossier = dup_dossier (self);

  self->extent = dossier ? helm_dict_dup_record (dossier, "output", helm_report_type (), NULL) : NULL;
  if (!self->extent)
    self->extent = helm_report_new ();
  read_excerpt (
      (Excerpt){ self, self->account->stdout_path, self->extent->stdout_from, self->extent->stdout_to });
}

/* A script may end well although its mpirun did not. But files that the user named may be written by other
 * jobs at the same time, and their errors are not held against a job that succeeded. */
static gboolean
may_have_mpi_errors (const HelmAccount *account, const HelmJobSpec *spec)
{
  return account->stdout_path && strchr (account->hosts, ',') &&
         (account->state != HELM_JOB_DONE || (!spec->stdout_path && !spec->stderr_path));
}

/* That of the running attempt, or else of the last that ran; or NULL. */
static HelmAccount *
dup_account (HelmGrid *grid, gint64 id, gint64 task)
{
  const HelmJob *job = helm_queue_find (grid, id);
  const HelmAttempt *attempt = job ? helm_job_find_attempt (job, task) : NULL;
  g_autoptr (HelmAccount) account =
      attempt ? helm_account_copy (attempt->account) : helm_store_load_last_run (grid->store, id, task);

  return account && account->hosts ? g_steal_pointer (&account) : NULL;
}

GVariant *
helm_op_job_diagnose (HelmEngine *engine, HelmRequest *request, GError **error)
{
  HelmGrid *grid = HELM_GRID (engine);
  gint64 id = helm_dict_get_int (request->body, "id");
  g_autoptr (HelmJob) job = helm_store_load_request (grid->store, id);
  HelmAccount *account;
  Inquest *self;

  if (!job)
    helm_fail (error, HELM_ERROR_NOT_FOUND, _ ("There is no job %ld"), (long) id);
  if (!job || !helm_session_may (request->session, HELM_JOB_READ, job, error))
    return NULL;
  account = dup_account (grid, id, job->spec->task_first ? helm_dict_get_int (request->body, "task") : 0);
  if (!account)
    {
      helm_fail (error, HELM_ERROR_NOT_FOUND, _ ("Job %ld cannot be diagnosed, because it has not run"),
                 (long) id);
      return NULL;
    }
  self = g_rc_box_new (Inquest);
  *self = (Inquest){ .grid = grid,
                     .request = helm_request_defer (request),
                     .account = account,
                     .task = g_ascii_strtoll (helm_or_empty (account->tasks), NULL, 10),
                     .deadline_ms =
                         helm_steady_ms () + (account->ended_ms ? PATIENCE_MS : PATIENCE_WHILE_RUNNING_MS),
                     .output = g_string_new (NULL) };
  if (may_have_mpi_errors (account, job->spec))
    read_output (self);
  g_timeout_add (RECHECK_MS, finish_when_ready, self);
  return NULL;
}
