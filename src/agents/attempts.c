#include "config.h"

#include "agents/attempts.h"
#include "agents/cgroup.h"
#include "agents/cpus.h"
#include "agents/folder.h"
#include "agents/offload.h"
#include "agents/pool.h"
#include "agents/spool.h"
#include "agents/tree.h"
#include "common/error.h"
#include "common/text.h"

#include <glib/gi18n-lib.h>

/* A master that is there has stored a result and forgotten it well within this time. */
#define SYNC_DELAY_MS 250

typedef struct
{
  HelmAttempts *owner;
  char *key;
  GVariant *start;    /* the master's message, until the shepherd is known to have claimed it */
  gboolean waiting;   /* for the login environment */
  HelmWorker *worker; /* NULL unless it runs */
  char *lost_shepherd;
  char *cpus;
  GVariant *started;
  GVariant *ended;
  gint64 renewed_ms;
  gboolean suspended;
  gboolean yielded; /* by the master's word, to the owner of one of its hosts */
  gboolean killed;
  guint sync_round; /* that in which it ended */
  guint n_tries;
} Attempt;

struct HelmAttempts
{
  HelmAgent *agent;
  HelmPool *pool;
  GHashTable *by_key;
  GHashTable *steps; /* from a step's name to its attempt's key */
  GQueue waiting;
  guint n_unfinished;
  guint sync_id;
  guint sync_round;
  gboolean syncing;
  gboolean reclaimed;
};

/* What a thread finds out about an attempt whose shepherd has gone. */
typedef struct
{
  Attempt *attempt;
  HelmReport *report; /* NULL if it was never claimed */
} Inquest;

static void dispatch (Attempt *attempt);

static void
attempt_free (gpointer data)
{
  Attempt *attempt = data;

  g_clear_pointer (&attempt->start, g_variant_unref);
  g_clear_pointer (&attempt->started, g_variant_unref);
  g_clear_pointer (&attempt->ended, g_variant_unref);
  g_free (attempt->lost_shepherd);
  g_free (attempt->cpus);
  g_free (attempt->key);
  g_free (attempt);
}

static Attempt *
add_attempt (HelmAttempts *self, const char *key)
{
  Attempt *attempt = g_new0 (Attempt, 1);

  attempt->owner = self;
  attempt->key = g_strdup (key);
  g_hash_table_insert (self->by_key, attempt->key, attempt);
  self->n_unfinished++;
  return attempt;
}

static Attempt *
find_attempt (const HelmAttempts *self, const char *key)
{
  return key ? g_hash_table_lookup (self->by_key, key) : NULL;
}

static void
sync_spool (gpointer data)
{
  helm_spool_sync (((HelmAttempts *) data)->agent->folder);
}

static void
on_synced (gpointer data)
{
  ((HelmAttempts *) data)->syncing = FALSE;
}

static gboolean
ended_in_round (gpointer key, gpointer value, gpointer round)
{
  const Attempt *attempt = value;

  return attempt->ended && attempt->sync_round == GPOINTER_TO_UINT (round);
}

/* A result that has been here for a whole round is made durable. */
static gboolean
on_sync_round (gpointer data)
{
  HelmAttempts *self = data;

  if (self->syncing)
    return G_SOURCE_CONTINUE;
  self->syncing =
      g_hash_table_find (self->by_key, ended_in_round, GUINT_TO_POINTER (self->sync_round - 1)) != NULL;
  if (self->syncing)
    helm_offload (sync_spool, on_synced, self);
  if (g_hash_table_find (self->by_key, ended_in_round, GUINT_TO_POINTER (self->sync_round++)))
    return G_SOURCE_CONTINUE;
  self->sync_id = 0;
  return G_SOURCE_REMOVE;
}

static gboolean
detach_step_of (gpointer step, gpointer key, gpointer data)
{
  Attempt *attempt = data;

  if (!g_str_equal (key, attempt->key))
    return FALSE;
  helm_agent_send (attempt->owner->agent, "step-detach",
                   helm_dict_new ("step", g_variant_new_string (step), NULL));
  return TRUE;
}

static void
end_attempt (Attempt *attempt, GVariant *report)
{
  HelmAttempts *self = attempt->owner;

  attempt->ended = g_variant_ref_sink (report);
  attempt->sync_round = self->sync_round;
  g_clear_pointer (&attempt->start, g_variant_unref);
  g_clear_pointer (&attempt->cpus, g_free);
  self->n_unfinished--;
  g_hash_table_foreach_remove (self->steps, detach_step_of, attempt);
  helm_agent_send (self->agent, "ended", attempt->ended);
  if (!self->sync_id)
    self->sync_id = g_timeout_add (SYNC_DELAY_MS, on_sync_round, self);
}

static GVariant *
pack_never_ran (const char *key, HelmEnd end, const char *reason)
{
  HelmReport report = { .key = (char *) key,
                        .ended_ms = g_get_real_time () / 1000,
                        .end = end,
                        .failed = reason ? HELM_FAILED_BEFORE_JOB : HELM_FAILED_NOT,
                        .reason = (char *) reason };

  return helm_report_pack (&report);
}

/* The guard has normally killed everything. The cgroup or the mark finds the rest if it was killed too. */
static void
hold_inquest (gpointer data)
{
  Inquest *inquest = data;
  const Attempt *attempt = inquest->attempt;
  const HelmAgent *agent = attempt->owner->agent;
  g_autoptr (HelmClaim) claim = NULL;
  gboolean same_boot;

  if (attempt->lost_shepherd)
    helm_wait_for_shepherd_sync (agent->folder, attempt->lost_shepherd);
  if (!helm_spool_read (agent->folder, attempt->key, &claim, &inquest->report) || inquest->report->ended_ms)
    return;
  same_boot = g_strcmp0 (claim->boot, agent->boot) == 0;
  if (same_boot && claim->shepherd)
    {
      g_autofree char *mark = helm_claim_get_mark (claim, attempt->key);

      helm_cgroup_remove_sync (claim->cgroup);
      helm_kill_marked_sync (HELM_MARK_VARIABLE, mark);
    }
  helm_claim_remove_scratch (claim);
  inquest->report->ended_ms = g_get_real_time () / 1000;
  inquest->report->end = HELM_END_VANISHED;
  inquest->report->reason = g_strdup (same_boot     ? _ ("The job’s shepherd process was killed")
                                      : claim->boot ? _ ("The host restarted while the job ran")
                                                    : _ ("The host’s record of the job is damaged"));
  helm_spool_update (agent->folder, claim, inquest->report);
}

static void
on_inquest_done (gpointer data)
{
  g_autofree Inquest *inquest = data;
  g_autoptr (HelmReport) report = inquest->report;
  Attempt *attempt = inquest->attempt;

  if (report)
    end_attempt (attempt, helm_report_pack (report));
  else if (attempt->killed)
    end_attempt (attempt, pack_never_ran (attempt->key, HELM_END_CANCELLED, NULL));
  else if (attempt->start && attempt->n_tries < 2)
    dispatch (attempt);
  else
    end_attempt (attempt,
                 pack_never_ran (attempt->key, attempt->started ? HELM_END_VANISHED : HELM_END_HOST_FAULT,
                                 _ ("The job’s shepherd process was killed")));
}

static void
open_inquest (Attempt *attempt, const char *shepherd)
{
  Inquest *inquest = g_new0 (Inquest, 1);

  g_free (attempt->lost_shepherd);
  attempt->lost_shepherd = g_strdup (shepherd);
  attempt->worker = NULL;
  inquest->attempt = attempt;
  helm_offload (hold_inquest, on_inquest_done, inquest);
}

static void
on_worker_lost (gpointer data)
{
  Attempt *attempt = data;

  open_inquest (attempt, attempt->worker->name);
}

static void
on_worker_message (gpointer data, const HelmMessage *message)
{
  Attempt *attempt = data;

  if (g_str_equal (message->kind, "ended"))
    {
      g_clear_pointer (&attempt->worker, helm_pool_give_back);
      end_attempt (attempt, message->body);
      return;
    }
  if (g_str_equal (message->kind, "started") && !attempt->started)
    {
      attempt->started = g_variant_ref (message->body);
      g_clear_pointer (&attempt->start, g_variant_unref);
    }
  if (!message->serial)
    helm_agent_send (attempt->owner->agent, message->kind, message->body);
}

static void
recover (HelmAttempts *self, const char *key)
{
  g_autoptr (HelmClaim) claim = NULL;
  g_autoptr (HelmReport) report = NULL;
  Attempt *attempt;

  if (!helm_key_is_valid (key) || !helm_spool_read (self->agent->folder, key, &claim, &report))
    {
      helm_spool_remove (self->agent->folder, key);
      return;
    }
  attempt = add_attempt (self, key);
  if (report->ended_ms)
    end_attempt (attempt, helm_report_pack (report));
  else if ((attempt->worker = helm_pool_find (self->pool, claim->shepherd)) && !attempt->worker->attempt)
    {
      attempt->worker->attempt = attempt;
      attempt->cpus = g_steal_pointer (&claim->cpus);
    }
  else
    open_inquest (attempt, claim->shepherd);
}

HelmAttempts *
helm_attempts_new (HelmAgent *agent)
{
  g_autofree char *path = g_build_filename (agent->folder, HELM_SPOOL_FOLDER, NULL);
  g_autoptr (GDir) entries = NULL;
  HelmAttempts *self = g_new0 (HelmAttempts, 1);

  self->agent = agent;
  self->by_key = g_hash_table_new_full (g_str_hash, g_str_equal, NULL, attempt_free);
  self->steps = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, g_free);
  self->pool = helm_pool_new (agent, on_worker_message, on_worker_lost);
  entries = g_dir_open (path, 0, NULL);
  for (const char *key; entries && (key = g_dir_read_name (entries));)
    recover (self, key);
  helm_pool_retire_idle (self->pool);
  return self;
}

static void
add_cpus_of (gpointer key, gpointer attempt, gpointer taken)
{
  cpu_set_t cpus;

  helm_cpus_parse (&cpus, ((Attempt *) attempt)->cpus);
  CPU_OR ((cpu_set_t *) taken, (cpu_set_t *) taken, &cpus);
}

static char *
choose_cpus (HelmAttempts *self, GVariant *launch, GVariant *spec)
{
  const char *binding = spec ? helm_dict_get_text (spec, "binding") : NULL;
  g_auto (HelmTopology) topology = { 0 };
  cpu_set_t allowed, taken;

  if (!binding || sched_getaffinity (0, sizeof allowed, &allowed) < 0)
    return NULL;
  CPU_ZERO (&taken);
  g_hash_table_foreach (self->by_key, add_cpus_of, &taken);
  helm_topology_init (&topology, "/sys", &allowed);
  return helm_topology_bind (&topology, binding, helm_dict_get_int (launch, "host_slots"), &taken);
}

static void
pass_renewal (const Attempt *attempt)
{
  if (attempt->worker && attempt->renewed_ms)
    helm_channel_send (attempt->worker->channel, "renew", 0,
                       helm_dict_new ("clock_ms", g_variant_new_int64 (attempt->renewed_ms), NULL));
}

static void
pass_yield (const Attempt *attempt)
{
  if (attempt->worker)
    helm_channel_send (attempt->worker->channel, "yield", 0,
                       helm_dict_new ("yielded",
                                      g_variant_new_boolean (attempt->yielded || attempt->owner->reclaimed),
                                      NULL));
}

static void
dispatch (Attempt *attempt)
{
  g_autoptr (GVariant) launch = g_variant_lookup_value (attempt->start, "launch", G_VARIANT_TYPE_VARDICT);
  g_autoptr (GVariant) spec = g_variant_lookup_value (attempt->start, "spec", G_VARIANT_TYPE_VARDICT);
  g_autoptr (GError) error = NULL;

  attempt->n_tries++;
  attempt->worker = helm_pool_take (attempt->owner->pool, attempt, &error);
  if (!attempt->worker)
    {
      end_attempt (attempt, pack_never_ran (attempt->key, HELM_END_HOST_FAULT, error->message));
      return;
    }
  if (!attempt->cpus)
    attempt->cpus = choose_cpus (attempt->owner, launch, spec);
  helm_channel_send (attempt->worker->channel, "start", 0,
                     attempt->cpus ? helm_dict_new ("launch", launch, "spec", spec, "cpus",
                                                    g_variant_new_string (attempt->cpus), NULL)
                                   : attempt->start);
  pass_renewal (attempt);
  if (attempt->yielded || attempt->owner->reclaimed)
    pass_yield (attempt);
  if (attempt->suspended)
    helm_channel_send (attempt->worker->channel, "suspend", 0,
                       helm_dict_new ("suspended", g_variant_new_boolean (TRUE), NULL));
}

void
helm_attempts_start_waiting (HelmAttempts *self)
{
  if (g_queue_is_empty (&self->waiting) || !helm_login_ensure (self->agent->login))
    return;
  for (Attempt *attempt; (attempt = g_queue_pop_head (&self->waiting));)
    {
      attempt->waiting = FALSE;
      dispatch (attempt);
    }
}

static void
repeat_news (gpointer key, gpointer value, gpointer data)
{
  const Attempt *attempt = value;

  if (attempt->ended)
    helm_agent_send (attempt->owner->agent, "ended", attempt->ended);
  else if (attempt->started)
    helm_agent_send (attempt->owner->agent, "started", attempt->started);
}

static void
handle_start (HelmAttempts *self, const HelmMessage *message)
{
  g_autoptr (GError) error = NULL;
  g_autoptr (HelmLaunch) launch = helm_dict_dup_record (message->body, "launch", helm_launch_type (), &error);
  Attempt *attempt;

  if (!launch || !helm_key_is_valid (launch->key))
    {
      g_message ("Ignoring a start: %s", error ? error->message : "its key is malformed");
      return;
    }
  attempt = find_attempt (self, launch->key);
  if (attempt)
    {
      repeat_news (NULL, attempt, NULL);
      return;
    }
  attempt = add_attempt (self, launch->key);
  attempt->start = g_variant_ref (message->body);
  attempt->waiting = TRUE;
  g_queue_push_tail (&self->waiting, attempt);
  helm_attempts_start_waiting (self);
}

static void
kill_attempt (Attempt *attempt, GVariant *body)
{
  attempt->killed = TRUE;
  if (attempt->worker)
    helm_channel_send (attempt->worker->channel, "kill", 0, body);
  else if (attempt->waiting)
    {
      attempt->waiting = FALSE;
      g_queue_remove (&attempt->owner->waiting, attempt);
      end_attempt (attempt, pack_never_ran (attempt->key, HELM_END_CANCELLED, NULL));
    }
}

static void
handle_kill (HelmAttempts *self, const HelmMessage *message)
{
  const char *key = helm_dict_get_text (message->body, "key");
  Attempt *attempt = find_attempt (self, key);

  if (!attempt)
    helm_agent_send (self->agent, "ended", pack_never_ran (key, HELM_END_CANCELLED, NULL));
  else if (attempt->ended)
    repeat_news (NULL, attempt, NULL);
  else
    kill_attempt (attempt, message->body);
}

static void
handle_suspend (HelmAttempts *self, const HelmMessage *message)
{
  Attempt *attempt = find_attempt (self, helm_dict_get_text (message->body, "key"));

  if (!attempt)
    return;
  attempt->suspended = helm_dict_get_bool (message->body, "suspended");
  if (attempt->worker)
    helm_channel_send (attempt->worker->channel, "suspend", 0, message->body);
}

static void
handle_yield (HelmAttempts *self, const HelmMessage *message)
{
  Attempt *attempt = find_attempt (self, helm_dict_get_text (message->body, "key"));

  if (!attempt)
    return;
  attempt->yielded = helm_dict_get_bool (message->body, "yielded");
  pass_yield (attempt);
}

void
helm_attempts_set_reclaimed (HelmAttempts *self, gboolean reclaimed)
{
  GHashTableIter iter;
  Attempt *attempt;

  self->reclaimed = reclaimed;
  g_hash_table_iter_init (&iter, self->by_key);
  while (g_hash_table_iter_next (&iter, NULL, (gpointer *) &attempt))
    {
      /* A master that is gone cannot take its word back. */
      attempt->yielded &= self->agent->greeted;
      pass_yield (attempt);
    }
}

static void
handle_gather (HelmAttempts *self, const HelmMessage *message)
{
  const Attempt *attempt = find_attempt (self, helm_dict_get_text (message->body, "key"));

  if (attempt && attempt->worker)
    helm_channel_send (attempt->worker->channel, message->kind, 0, NULL);
}

static void
handle_renew (HelmAttempts *self, const HelmMessage *message)
{
  g_auto (GStrv) keys = helm_dict_dup_texts (message->body, "keys");

  for (const char *const *key = helm_strv (keys); *key; key++)
    {
      Attempt *attempt = find_attempt (self, *key);

      if (!attempt)
        continue;
      attempt->renewed_ms = helm_dict_get_int (message->body, "clock_ms");
      pass_renewal (attempt);
    }
}

static void
handle_forget (HelmAttempts *self, const HelmMessage *message)
{
  Attempt *attempt = find_attempt (self, helm_dict_get_text (message->body, "key"));

  if (!attempt || !attempt->ended)
    return;
  helm_spool_remove (self->agent->folder, attempt->key);
  g_hash_table_remove (self->by_key, attempt->key);
}

static void
on_shepherd_reply (GVariant *body, const GError *error, gpointer data)
{
  g_autofree HelmRequest *request = data;

  helm_request_answer (request, body, error);
}

static void
ask_shepherd (HelmAttempts *self, const HelmMessage *message)
{
  const Attempt *attempt = find_attempt (self, helm_dict_get_text (message->body, "key"));
  const char *step = helm_dict_get_text (message->body, "step");
  HelmRequest request = helm_agent_defer (self->agent, message);
  g_autoptr (GError) error = NULL;

  if (!attempt || attempt->ended)
    helm_fail (&error, HELM_ERROR_NOT_FOUND, _ ("The job has ended"));
  else if (!attempt->worker)
    helm_fail (&error, HELM_ERROR_UNREACHABLE, _ ("The job is not running yet"));
  else
    {
      if (step)
        g_hash_table_insert (self->steps, g_strdup (step), g_strdup (attempt->key));
      helm_channel_call (attempt->worker->channel, message->kind, message->body, on_shepherd_reply,
                         g_memdup2 (&request, sizeof request));
      return;
    }
  helm_request_answer (&request, NULL, error);
}

static void
handle_for_step (HelmAttempts *self, const HelmMessage *message)
{
  const char *step = helm_or_empty (helm_dict_get_text (message->body, "step"));
  const Attempt *attempt = find_attempt (self, g_hash_table_lookup (self->steps, step));

  if (attempt && attempt->worker)
    helm_channel_send (attempt->worker->channel, message->kind, 0, message->body);
  if (g_str_equal (message->kind, "step-detach"))
    g_hash_table_remove (self->steps, step);
}

gboolean
helm_attempts_handle (HelmAttempts *self, const HelmMessage *message)
{
  static const struct
  {
    const char *kind;
    void (*handle) (HelmAttempts *self, const HelmMessage *message);
  } handlers[] = {
    { "start", handle_start },       { "forget", handle_forget },       { "kill", handle_kill },
    { "suspend", handle_suspend },   { "step-io", handle_for_step },    { "step-detach", handle_for_step },
    { "step-attach", ask_shepherd }, { "processes", ask_shepherd },     { "renew", handle_renew },
    { "yield", handle_yield },       { "stage-gather", handle_gather },
  };

  for (gsize i = 0; i < G_N_ELEMENTS (handlers); i++)
    if (g_str_equal (message->kind, handlers[i].kind))
      {
        handlers[i].handle (self, message);
        return TRUE;
      }
  return FALSE;
}

GVariant *
helm_attempts_pack_keys (const HelmAttempts *self)
{
  g_autofree gpointer *keys = g_hash_table_get_keys_as_array (self->by_key, NULL);

  return helm_variant_new_texts ((const char *const *) keys);
}

void
helm_attempts_set_linked (HelmAttempts *self, gboolean linked)
{
  g_hash_table_remove_all (self->steps);
  helm_pool_set_linked (self->pool, linked);
  if (linked)
    g_hash_table_foreach (self->by_key, repeat_news, NULL);
}

gboolean
helm_attempts_is_idle (const HelmAttempts *self)
{
  return self->n_unfinished == 0;
}

static void
kill_at_once (gpointer key, gpointer attempt, gpointer data)
{
  kill_attempt (attempt, NULL);
}

gboolean
helm_attempts_wind_down (HelmAttempts *self)
{
  g_hash_table_foreach (self->by_key, kill_at_once, NULL);
  helm_pool_retire_idle (self->pool);
  return helm_attempts_is_idle (self);
}
