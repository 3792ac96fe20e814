/* The master's side of a probe. It is an ordinary job, "gridhelmctl network run", with a slot on each host.
 * That asks for the trials of one round after another, and reports what each of them printed. */
#include "config.h"

#include "backend/access/gate.h"
#include "backend/access/jobs.h"
#include "backend/engines/builtin/operations.h"
#include "backend/hosts/status.h"
#include "backend/log.h"
#include "backend/network/plan.h"
#include "backend/network/private.h"
#include "backend/network/results.h"
#include "backend/store/network.h"
#include "common/error.h"
#include "common/paths.h"
#include "common/text.h"

#include <glib/gi18n-lib.h>

#define JOB_NAME "gridhelm-network"
#define LOCAL_QUEUES "*@localhost"
/* Within a host there is no link to wait for, but there may be a program to compile. */
#define MIN_HOST_TIMEOUT_S 30

/* Submitting */

static gboolean
check_host (const HelmHost *host, GHashTable *shut_out, GError **error)
{
  g_autoptr (HelmHostRow) row = helm_host_describe (host, shut_out);

  if (row->state == HELM_HOST_DISABLED)
    return helm_fail (error, HELM_ERROR_CANNOT_RUN,
                      _ ("%s is disabled, and the probe is a job: enable the host first"), host->name);
  if (row->state != HELM_HOST_UP)
    return helm_fail (error, HELM_ERROR_CANNOT_RUN, _ ("%s cannot be probed: %s"), host->name,
                      helm_or_empty (row->reason));
  return !helm_is_empty (row->open_mpi) ||
         helm_fail (error, HELM_ERROR_CANNOT_RUN, _ ("%s cannot be probed: it has no Open MPI"), host->name);
}

/* How many hosts could take part now. Each that is @named must. */
static guint
count_usable (HelmGrid *grid, const GPtrArray *named, GError **error)
{
  g_autoptr (GHashTable) shut_out = helm_hosts_find_shut_out (grid);
  g_autoptr (GPtrArray) all = helm_hosts_list (grid);
  guint n = 0;

  for (guint i = 0; i < named->len; i++)
    if (!check_host (named->pdata[i], shut_out, error))
      return 0;
  if (named->len > 0)
    return named->len;
  for (guint i = 0; i < all->len; i++)
    n += check_host (all->pdata[i], shut_out, NULL);
  if (n == 0)
    helm_fail (error, HELM_ERROR_CANNOT_RUN, _ ("No host that is up and enabled has Open MPI"));
  return n;
}

static const char *
choose_pe (HelmGrid *grid, GError **error)
{
  static const char *const spreading[] = { "$fill_up", "$round_robin", "1", NULL };
  g_autoptr (GPtrArray) pes = helm_catalog_list (grid->catalog, HELM_NOUN_PE);
  const char *chosen = NULL;

  for (guint i = 0; i < pes->len; i++)
    {
      const HelmObject *pe = pes->pdata[i];

      if (g_strv_contains (spreading, helm_object_get (pe, "allocation_rule")) &&
          (!chosen || g_str_equal (pe->name, "mpi")))
        chosen = pe->name;
    }
  if (!chosen)
    helm_fail (error, HELM_ERROR_CANNOT_RUN,
               _ ("The probe needs a parallel environment that can give one slot on each host"));
  return chosen;
}

static gboolean
has_local_queue (HelmGrid *grid)
{
  g_autoptr (HelmTable) instances =
      helm_queues_list (grid, &(HelmJobSpec){ .queues = (char *[]){ (char *) LOCAL_QUEUES, NULL } });

  return instances->n_rows > 0;
}

static HelmJobSpec *
describe_job (HelmGrid *grid, const char *pe, const GPtrArray *named, guint n_hosts)
{
  HelmJobSpec *spec = helm_job_spec_new ();

  spec->name = g_strdup (JOB_NAME);
  spec->command = g_strdup ("gridhelmctl");
  spec->args = helm_split_list ("network run");
  spec->binary = spec->no_shell = spec->join = TRUE;
  spec->rerun = HELM_CHOICE_NO;
  spec->pe = g_strdup (pe);
  spec->each_host = TRUE;
  /* A map of the whole grid does not wait for hosts that long jobs have filled. */
  spec->slots_min = named->len > 0 ? n_hosts : (n_hosts + 1) / 2;
  spec->slots_max = named->len > 0 ? n_hosts : HELM_MAX_SLOTS;
  /* No link lies between the master and a job that its own host leads. */
  if (has_local_queue (grid))
    spec->soft_queues = helm_split_list (LOCAL_QUEUES);
  if (named->len > 0)
    spec->queues = g_new0 (char *, named->len + 1);
  for (guint i = 0; i < named->len; i++)
    spec->queues[i] = g_strconcat ("*@", ((const HelmHost *) named->pdata[i])->name, NULL);
  return spec;
}

static GVariant *
submit (HelmGrid *grid, const HelmRequest *request, HelmJobSpec *spec, GError **error)
{
  for (;; spec->slots_min /= 2)
    {
      g_autoptr (GVariant) body = g_variant_ref_sink (
          helm_dict_new ("spec", helm_job_spec_pack (spec), "strict", g_variant_new_boolean (TRUE), NULL));
      GVariant *reply =
          helm_op_job_submit (&grid->engine, &(HelmRequest){ request->session, .body = body }, error);

      /* Queues and quotas may open fewer hosts to the job than it would wait for. */
      if (!g_error_matches (*error, HELM_ERROR, HELM_ERROR_CANNOT_RUN) || spec->queues ||
          spec->slots_min == 1)
        return reply;
      g_clear_error (error);
    }
}

static gboolean
check_turn (HelmGrid *grid, const HelmRequest *request, GError **error)
{
  const HelmJob *running = helm_network_find_probe_job (grid);

  if (running)
    return helm_fail (error, HELM_ERROR_EXISTS, _ ("A probe is already under way, as job %ld"),
                      (long) running->id);
  return helm_gate_check (grid->gate, request->session, HELM_USERS_SUBMIT, error);
}

GVariant *
helm_op_network_probe (HelmEngine *engine, HelmRequest *request, GError **error)
{
  HelmGrid *grid = HELM_GRID (engine);
  g_autoptr (GPtrArray) named =
      check_turn (grid, request, error) ? helm_network_read_hosts (grid, request, error) : NULL;
  guint n_hosts = named ? count_usable (grid, named, error) : 0;
  const char *pe = n_hosts > 0 ? choose_pe (grid, error) : NULL;
  g_autoptr (HelmJobSpec) spec = pe ? describe_job (grid, pe, named, n_hosts) : NULL;
  GVariant *reply = spec ? submit (grid, request, spec, error) : NULL;

  if (!reply)
    return NULL;
  helm_probe_free (grid->network->probe);
  grid->network->probe = helm_probe_new ();
  grid->network->probe->job = helm_dict_get_int (reply, "id");
  grid->network->probe->named = named->len > 0;
  helm_network_watch_probe (grid, grid->network);
  helm_network_save_probe (grid);
  return reply;
}

/* What the job asks and tells */

/* The map steers the scheduler, so only the probe that the master itself submitted may add to it. */
static const HelmAttempt *
find_attempt (HelmGrid *grid, const HelmRequest *request, GError **error)
{
  const HelmJob *job = helm_network_find_probe_job (grid);
  const HelmAttempt *attempt = job ? helm_job_find_attempt (job, 0) : NULL;
  gint64 round = helm_dict_get_int (request->body, "round");

  if (!attempt || job->id != helm_dict_get_int (request->body, "id") || round < 0 || round > HELM_N_ROUNDS)
    {
      helm_fail (error, HELM_ERROR_NOT_FOUND, _ ("This is not the job of a running network probe"));
      return NULL;
    }
  return helm_session_may (request->session, HELM_JOB_ENTER, job, error) ? attempt : NULL;
}

static const char *
get_open_mpi (const HelmHost *host)
{
  return !helm_network_is_lost (host) && host->facts ? host->facts->open_mpi : NULL;
}

/* Of HelmPlanHost, by name. */
static GArray *
list_hosts (HelmGrid *grid, const HelmAttempt *attempt)
{
  g_autoptr (GPtrArray) all = helm_hosts_list (grid);
  GArray *hosts = g_array_new (FALSE, FALSE, sizeof (HelmPlanHost));

  for (guint i = 0; i < all->len; i++)
    {
      const HelmHost *host = all->pdata[i];
      HelmPlanHost entry = { host->name, get_open_mpi (host) };

      if (entry.open_mpi && g_hash_table_contains (host->attempts, attempt))
        g_array_append_val (hosts, entry);
    }
  return hosts;
}

static void
note_hosts (HelmProbe *probe, const GArray *hosts)
{
  g_strfreev (probe->hosts);
  probe->hosts = g_new0 (char *, hosts->len + 1);
  for (guint i = 0; i < hosts->len; i++)
    probe->hosts[i] = g_strdup (g_array_index (hosts, HelmPlanHost, i).name);
}

static void
log_end (HelmGrid *grid)
{
  g_autoptr (GPtrArray) problems = helm_map_list_problems (grid->network->map);
  HelmLogEntry about = { .trouble = problems->len > 0, .job = grid->network->probe->job };

  if (problems->len == 0)
    helm_log (grid, about, "%s", _ ("The network probe found no slow or failed link."));
  else
    helm_log (grid, about, _ ("Network probe: %s"), ((const HelmLinkProblem *) problems->pdata[0])->summary);
}

/* Without the program, each host compiles it. */
static GVariant *
pack_program (void)
{
  g_autofree char *path = helm_sibling_program ("gridhelm-pingpong");
  g_autofree char *program = NULL;
  gsize size = 0;

  g_file_get_contents (path, &program, &size, NULL);
  return g_variant_new_take_string (g_base64_encode ((guchar *) program, size));
}

static GVariant *
pack_plan (HelmGrid *grid, const HelmProbePlan *plan, HelmProbeRound round)
{
  g_autoptr (GVariantBuilder) trials = g_variant_builder_new (G_VARIANT_TYPE ("aas"));
  gint64 timeout_s = (gint64) helm_grid_get_number (grid, "probe_timeout");
  const char *mode = round == HELM_ROUND_TOGETHER    ? "together"
                     : round == HELM_ROUND_BROADCAST ? "broadcast"
                                                     : "pair";

  for (guint i = 0; i < plan->trials->len; i++)
    g_variant_builder_add (trials, "^as", plan->trials->pdata[i]);
  if (round == HELM_ROUND_HOSTS || round >= HELM_ROUND_TOGETHER)
    timeout_s = MAX (timeout_s, MIN_HOST_TIMEOUT_S);
  return helm_dict_new ("trials", g_variant_builder_end (trials), "mode", g_variant_new_string (mode),
                        "width", g_variant_new_int64 (plan->width), "timeout_s",
                        g_variant_new_int64 (timeout_s), "program",
                        round == HELM_ROUND_HOSTS ? pack_program () : NULL, NULL);
}

GVariant *
helm_op_network_plan (HelmEngine *engine, HelmRequest *request, GError **error)
{
  HelmGrid *grid = HELM_GRID (engine);
  HelmProbe *probe = grid->network->probe;
  const HelmAttempt *attempt = find_attempt (grid, request, error);
  g_autoptr (GArray) hosts = attempt ? list_hosts (grid, attempt) : NULL;
  g_auto (HelmProbePlan) plan = { 0 };

  if (!attempt)
    return NULL;
  probe->round = helm_dict_get_int (request->body, "round");
  probe->n_done = probe->n_trials = 0;
  if (probe->round == HELM_N_ROUNDS)
    {
      probe->ended_ms = helm_now_ms ();
      helm_network_save_probe (grid);
      log_end (grid);
      return NULL;
    }
  plan = helm_probe_plan (grid->network->map, hosts, probe->job, probe->round);
  probe->n_trials = plan.trials->len;
  if (probe->round == HELM_ROUND_HOSTS)
    note_hosts (probe, hosts);
  if (probe->round >= HELM_ROUND_TOGETHER && (plan.trials->len > 0 || !probe->named))
    helm_store_remove_network (
        grid->store, probe->round == HELM_ROUND_TOGETHER ? NETWORK_SHARING : NETWORK_BROADCAST, NULL);
  helm_network_save_probe (grid);
  return pack_plan (grid, &plan, probe->round);
}

static void
take_pair (HelmGrid *grid, const HelmTrialResult *result)
{
  g_autoptr (HelmPair) pair = helm_result_to_pair (result);
  const HelmPair *old = helm_map_find (grid->network->map, pair->from, pair->to);

  pair->job = grid->network->probe->job;
  pair->probed_ms = helm_now_ms ();
  /* Of one probe's tries, the best counts; and of its failures, one that has more to say than silence. */
  if (!old || old->job != pair->job || helm_pair_get_cost_s (pair) < helm_pair_get_cost_s (old) ||
      (old->state == HELM_LINK_FAILED && result->silent_s == 0))
    helm_network_put_pair (grid, g_steal_pointer (&pair));
}

static void
store_rows (HelmGrid *grid, const char *kind, gint64 trial, const HelmRecordType *type, const GPtrArray *rows)
{
  for (guint i = 0; i < rows->len; i++)
    {
      g_autofree char *name = g_strdup_printf ("%02d.%02u", (int) trial, i);

      helm_store_put_network (grid->store, kind, name, type, rows->pdata[i]);
    }
}

static void
take_result (HelmGrid *grid, HelmProbeRound round, const HelmTrialResult *result)
{
  g_autoptr (GPtrArray) rows = NULL;

  if (round == HELM_ROUND_TOGETHER)
    {
      rows = helm_result_to_sharing (result);
      store_rows (grid, NETWORK_SHARING, result->number, helm_sharing_type (), rows);
    }
  else if (round == HELM_ROUND_BROADCAST)
    {
      rows = helm_result_to_broadcasts (result, grid->network->map);
      store_rows (grid, NETWORK_BROADCAST, result->number, helm_broadcast_type (), rows);
    }
  else
    take_pair (grid, result);
}

/* Those of the job's hosts that the master cannot reach, or no longer has. */
static GStrv
list_lost (HelmGrid *grid, const HelmAttempt *attempt)
{
  g_autoptr (GStrvBuilder) lost = g_strv_builder_new ();

  for (guint i = 0; i < helm_attempt_count_parts (attempt); i++)
    {
      const HelmHost *host = helm_hosts_find_for_part (grid, attempt, i);

      if (!host || helm_network_is_lost (host))
        g_strv_builder_add (lost, helm_attempt_get_share (attempt, i)->host);
    }
  return g_strv_builder_end (lost);
}

GVariant *
helm_op_network_report (HelmEngine *engine, HelmRequest *request, GError **error)
{
  HelmGrid *grid = HELM_GRID (engine);
  HelmProbe *probe = grid->network->probe;
  const HelmAttempt *attempt = find_attempt (grid, request, error);
  g_auto (GStrv) hosts = helm_dict_dup_texts (request->body, "hosts");
  g_auto (GStrv) lost = attempt ? list_lost (grid, attempt) : NULL;
  HelmTrialResult result = { helm_dict_get_int (request->body, "trial"), helm_strv (hosts),
                             helm_or_empty (helm_dict_get_text (request->body, "output")),
                             helm_dict_get_int (request->body, "silent_s") };
  gboolean counts = g_strv_length ((GStrv) result.hosts) >= 2;

  if (!attempt)
    return NULL;
  /* A trial that ended with its host says nothing of a link. */
  for (const char *const *host = result.hosts; *host; host++)
    counts &= helm_attempt_find_part (attempt, *host) >= 0 && !g_strv_contains (helm_strv (lost), *host);
  if (counts)
    take_result (grid, probe->round, &result);
  probe->n_done = MIN (probe->n_done + 1, probe->n_trials);
  helm_network_save_probe (grid);
  return helm_dict_new ("lost", helm_variant_new_texts (helm_strv (lost)), NULL);
}
