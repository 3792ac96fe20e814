/* Keeps the login, decides when to survey, and holds requests back until the mirror is new enough for them.
 */
#include "config.h"

#include "backend/engines/cluster/launcher.h"
#include "backend/engines/cluster/mirror.h"
#include "backend/engines/cluster/nodes.h"
#include "backend/store/mirror.h"
#include "common/error.h"
#include "common/text.h"

#include <glib/gi18n-lib.h>

#define IDLE_INTERVAL_MS 60000
#define FIRST_HURRY_MS 100
#define LAST_HURRY_MS 2000
#define FIRST_RETRY_MS 1000
#define LAST_RETRY_MS 30000
/* Surveys take a fifth of the time at most, and a third while the user acts. */
#define PAUSE_FACTOR 4
#define HURRIED_PAUSE_FACTOR 2
#define PATIENCE_MS 20000
#define FIRST_PATIENCE_MS 100000
#define N_SEPARATOR_LETTERS 6

typedef struct
{
  HelmRequest *request;
  HelmOperationFunc again;
  guint64 survey; /* the first that will do */
} Waiter;

struct HelmPoller
{
  HelmCluster *cluster;
  HelmShell *shell;
  gboolean probed;
  char separator[N_SEPARATOR_LETTERS + 2];
  HelmInquiry inquiry;

  guint64 n_begun;        /* surveys */
  guint64 outdated_until; /* the first survey that sees the last action */
  guint64 n_ended;
  gboolean surveying;
  gboolean hurried;
  gboolean replaying;
  gint64 began_ms;
  gint64 ended_ms;
  gint64 took_ms;
  gint64 asked_ms;
  gint64 hurry_ms;
  gint64 retry_ms;
  guint timer_id;
  GArray *waiters;

  HelmRequest *login_request;
  gint64 question_id;
};

static void schedule (HelmPoller *self);

static gint64
get_interval_ms (const HelmPoller *self)
{
  return self->cluster->attachment->interval_s * 1000;
}

static void
replay (HelmPoller *self)
{
  g_autoptr (GArray) waiters = g_steal_pointer (&self->waiters);

  self->waiters = g_array_new (FALSE, FALSE, sizeof (Waiter));
  self->replaying = TRUE;
  for (guint i = 0; i < waiters->len; i++)
    {
      const Waiter *waiter = &g_array_index (waiters, Waiter, i);
      HelmRequest request = *waiter->request;
      g_autoptr (GError) error = NULL;
      GVariant *reply;

      if (waiter->survey > self->n_ended && !self->cluster->problem)
        {
          g_array_append_val (self->waiters, *waiter);
          continue;
        }
      request.deferred = FALSE;
      reply = waiter->again (&self->cluster->engine, &request, &error);
      if (!request.deferred)
        helm_request_reply (&request, reply, error);
      helm_request_drop (waiter->request);
    }
  self->replaying = FALSE;
}

static void
set_problem (HelmPoller *self, const char *problem)
{
  HelmCluster *cluster = self->cluster;

  if (g_strcmp0 (problem, cluster->problem) == 0)
    return;
  if (!cluster->problem)
    helm_cluster_log (cluster, (HelmLogEntry){ .trouble = TRUE }, _ ("The cluster does not answer: %s"),
                      problem);
  else if (!problem)
    helm_cluster_log (cluster, (HelmLogEntry){ 0 }, _ ("The cluster answers again."));
  g_free (cluster->problem);
  cluster->problem = g_strdup (problem);
  helm_cluster_publish (cluster, "status", g_variant_new_boolean (TRUE));
}

static void
clear_inquiry (HelmPoller *self)
{
  g_free (self->inquiry.missing);
  g_free (self->inquiry.focus);
  g_free (self->inquiry.unexplained);
  g_free (self->inquiry.arrays);
  self->inquiry = (HelmInquiry){ 0 };
}

static void
end_survey (HelmPoller *self, const GError *error)
{
  clear_inquiry (self);
  self->surveying = FALSE;
  if (self->cluster->closing)
    return;
  self->n_ended = self->n_begun;
  self->ended_ms = helm_steady_ms ();
  self->took_ms = error ? 0 : self->ended_ms - self->began_ms;
  self->retry_ms = error ? CLAMP (2 * self->retry_ms, FIRST_RETRY_MS, LAST_RETRY_MS) : 0;
  set_problem (self, error ? error->message : NULL);
  if (self->login_request)
    {
      g_autoptr (GError) refusal =
          error ? g_error_new_literal (HELM_ERROR, HELM_ERROR_FAILED, error->message) : NULL;

      helm_request_finish (g_steal_pointer (&self->login_request), NULL, refusal);
    }
  replay (self);
  schedule (self);
}

static void
save_state (HelmCluster *cluster)
{
  helm_store_put_mirrored (cluster->store, "state", "",
                           helm_dict_new ("facts", helm_cluster_facts_pack (cluster->facts), "surveyed_ms",
                                          g_variant_new_int64 (cluster->surveyed_ms), "cursor",
                                          g_variant_new_int64 (cluster->cursor), "litter",
                                          g_variant_new_string (cluster->litter->str), NULL));
}

static void
load_state (const char *name, GVariant *data, gpointer user_data)
{
  HelmCluster *cluster = user_data;

  cluster->facts = helm_dict_dup_record (data, "facts", helm_cluster_facts_type (), NULL);
  cluster->surveyed_ms = helm_dict_get_int (data, "surveyed_ms");
  cluster->cursor = helm_dict_get_int (data, "cursor");
  g_string_assign (cluster->litter, helm_or_empty (helm_dict_get_text (data, "litter")));
}

/* The first output is that of the notes, and the others are the engine's. */
static void
on_surveyed (const HelmOutput *outputs, const GError *failure, gpointer data)
{
  HelmPoller *self = data;
  HelmCluster *cluster = self->cluster;
  g_autoptr (HelmSurvey) survey = helm_survey_new ();
  g_autoptr (GPtrArray) notes = helm_sightings_new ();
  g_autoptr (GError) error = NULL;

  if (outputs && cluster->dialect->read (&self->inquiry, outputs + 1, survey, &error))
    {
      helm_notes_read (&outputs[0], notes);
      helm_submissions_seek (cluster, survey);
      helm_mirror_merge (cluster->mirror, survey, notes);
      helm_nodes_merge (cluster->nodes, survey);
      cluster->surveyed_ms = helm_now_ms ();
      cluster->cursor = survey->cursor;
      save_state (cluster);
    }
  end_survey (self, failure ? failure : error);
}

static void
ask (HelmPoller *self)
{
  HelmCluster *cluster = self->cluster;
  g_autoptr (GPtrArray) commands = g_ptr_array_new_null_terminated (1, g_free, TRUE);

  self->began_ms = helm_steady_ms ();
  helm_submissions_look_up (cluster);
  self->inquiry = (HelmInquiry){ cluster->facts, self->separator, cluster->cursor };
  helm_mirror_inquire (cluster->mirror, &self->inquiry);
  g_ptr_array_add (commands, helm_notes_ask (self->inquiry.missing, cluster->litter->str));
  g_string_truncate (cluster->litter, 0);
  cluster->dialect->ask (&self->inquiry, commands);
  helm_cluster_run (cluster, (const char *const *) commands->pdata, on_surveyed, self);
}

/* The first output is the user, the host and the home folder. */
static void
on_probed (const HelmOutput *outputs, const GError *failure, gpointer data)
{
  HelmPoller *self = data;
  HelmCluster *cluster = self->cluster;
  g_auto (GStrv) lines = g_strsplit (outputs ? outputs[0].text : "", "\n", 3);
  g_autoptr (HelmClusterFacts) facts = helm_cluster_facts_new ();
  g_autoptr (GError) error = NULL;

  if (outputs && g_strv_length (lines) < 3)
    helm_fail_with_output (&outputs[0], &error);
  else if (outputs)
    {
      facts->user = helm_printable (lines[0]);
      facts->host = helm_printable (lines[1]);
      facts->home = g_strdup (lines[2]);
      if (outputs[1].status == 127)
        helm_fail (&error, HELM_ERROR_NOT_FOUND,
                   _ ("The commands of %s are not on the PATH of a login on %s. Give a setup command that "
                      "brings them, such as “module load …”"),
                   cluster->title, facts->host);
      else
        cluster->dialect->read_probe (outputs + 1, facts, &error);
    }
  if (failure || error)
    {
      end_survey (self, failure ? failure : error);
      return;
    }
  g_clear_pointer (&cluster->facts, helm_cluster_facts_free);
  cluster->facts = g_steal_pointer (&facts);
  self->probed = TRUE;
  helm_cluster_publish (cluster, "status", g_variant_new_boolean (TRUE));
  ask (self);
}

static void
begin_survey (gpointer data)
{
  HelmPoller *self = data;
  g_autoptr (GStrvBuilder) builder = g_strv_builder_new ();
  g_auto (GStrv) commands = NULL;

  self->timer_id = 0;
  self->surveying = TRUE;
  self->n_begun++;
  self->hurry_ms =
      self->hurried && helm_steady_ms () - self->ended_ms < 2 * self->hurry_ms + self->took_ms * PAUSE_FACTOR
          ? MIN (2 * self->hurry_ms, LAST_HURRY_MS)
          : FIRST_HURRY_MS;
  self->hurried = FALSE;
  self->began_ms = helm_steady_ms ();
  if (self->probed)
    {
      ask (self);
      return;
    }
  g_strv_builder_add (builder, HELM_NOTES_SWEEP "; id -un && uname -n && printf %s \"$HOME\"");
  g_strv_builder_addv (builder, (const char **) self->cluster->dialect->probe);
  commands = g_strv_builder_end (builder);
  helm_cluster_run (self->cluster, helm_strv (commands), on_probed, self);
}

static gboolean
is_watched (const HelmPoller *self)
{
  HelmCluster *cluster = self->cluster;

  return helm_server_has_subscribers (cluster->server) || helm_mirror_is_awaited (cluster->mirror) ||
         helm_submissions_are_in_doubt (cluster) ||
         (cluster->problem && helm_steady_ms () - self->asked_ms < IDLE_INTERVAL_MS);
}

static gint64
get_pause_ms (const HelmPoller *self)
{
  const HelmCluster *cluster = self->cluster;
  gint64 interval_ms = get_interval_ms (self);
  gint64 idle_ms = IDLE_INTERVAL_MS;

  if (self->hurried || self->waiters->len > 0)
    return MAX (MAX (MIN (self->hurry_ms, interval_ms), self->retry_ms),
                self->took_ms * HURRIED_PAUSE_FACTOR);
  /* Without records, an end is only known while the engine still lists it. */
  if (cluster->facts && !cluster->facts->has_records && cluster->facts->lists_ended_ms)
    idle_ms = MIN (idle_ms, cluster->facts->lists_ended_ms / 2);
  return MAX (MAX (is_watched (self) ? interval_ms : MAX (interval_ms, idle_ms), self->retry_ms),
              self->took_ms * PAUSE_FACTOR);
}

static void
schedule (HelmPoller *self)
{
  gint64 due_ms = self->n_begun > 0 ? self->ended_ms + get_pause_ms (self) - helm_steady_ms () : 0;

  g_clear_handle_id (&self->timer_id, g_source_remove);
  if (!self->surveying && !self->cluster->needs_login && !self->cluster->closing)
    self->timer_id = g_timeout_add_once (MAX (due_ms, 0), begin_survey, self);
}

void
helm_poller_tick (HelmPoller *self)
{
  gint64 patience_ms = self->cluster->surveyed_ms ? PATIENCE_MS : FIRST_PATIENCE_MS;

  if (self->surveying && !self->login_request && !self->cluster->problem &&
      helm_steady_ms () - self->began_ms > patience_ms + 2 * self->took_ms)
    {
      set_problem (self, _ ("Its commands take too long"));
      replay (self);
    }
  schedule (self);
}

void
helm_cluster_hurry (HelmCluster *self, gboolean outdated)
{
  if (self->closing)
    return;
  self->poller->hurried = TRUE;
  if (outdated)
    self->poller->outdated_until = self->poller->n_begun + 1;
  schedule (self->poller);
}

/* The first survey that meets @need. */
static guint64
find_needed (const HelmPoller *self, HelmNeed need)
{
  gboolean recent = self->n_ended > 0 && (helm_server_has_subscribers (self->cluster->server) ||
                                          helm_steady_ms () - self->ended_ms < get_interval_ms (self));

  if (need == HELM_NEED_NEW)
    return self->n_begun + 1;
  if (need == HELM_NEED_ANY)
    return self->cluster->surveyed_ms ? 0 : 1;
  return MAX (need == HELM_NEED_FRESH ? self->outdated_until : 0, self->n_ended + !recent);
}

gboolean
helm_cluster_is_ready (HelmCluster *self, HelmNeed need, HelmRequest *request, HelmOperationFunc again,
                       GError **error)
{
  HelmPoller *poller = self->poller;
  Waiter waiter = { NULL, again, find_needed (poller, need) };

  poller->asked_ms = helm_steady_ms ();
  if (self->problem && !self->surveyed_ms)
    return helm_fail (error, HELM_ERROR_UNREACHABLE, "%s", self->problem);
  if (self->problem || poller->replaying || waiter.survey <= poller->n_ended)
    return TRUE;
  waiter.request = helm_request_defer (request);
  g_array_append_val (poller->waiters, waiter);
  schedule (poller);
  return FALSE;
}

static void
drop_shell (HelmPoller *self, const GError *cause)
{
  HelmShell *shell = g_steal_pointer (&self->shell);

  self->probed = FALSE;
  self->question_id = 0;
  if (shell)
    helm_shell_free (shell, cause);
}

static void
on_closed (const GError *error, gpointer data)
{
  HelmPoller *self = data;
  g_autoptr (GError) cause = g_error_copy (error);

  /* An idle link that ends says nothing of the cluster, and is made again for the next survey. */
  self->cluster->needs_login = cause->code != HELM_ERROR_UNREACHABLE;
  if (self->cluster->needs_login && !self->login_request)
    {
      g_clear_error (&cause);
      helm_fail (&cause, error->code, _ ("Log in again, in the console or with “gridhelmctl grid login”. %s"),
                 error->message);
    }
  drop_shell (self, cause);
  if (self->cluster->needs_login)
    {
      set_problem (self, cause->message);
      helm_cluster_publish (self->cluster, "status", g_variant_new_boolean (TRUE));
      replay (self);
    }
  schedule (self);
}

static void
on_question (HelmSshQuestion question, const char *subject, gpointer data)
{
  static const char *const kinds[] = { "host-key", "passphrase", "password" };
  HelmPoller *self = data;

  if (!self->login_request || !self->login_request->session->channel)
    {
      helm_shell_answer (self->shell, NULL);
      return;
    }
  self->question_id = g_random_int_range (1, G_MAXINT32);
  helm_session_send (self->login_request->session, "question", 0,
                     helm_dict_new ("id", g_variant_new_int64 (self->question_id), "name",
                                    helm_variant_new_text (self->cluster->attachment->via), "kind",
                                    g_variant_new_string (kinds[question]), "subject",
                                    helm_variant_new_text (subject), NULL));
}

void
helm_cluster_run (HelmCluster *self, const char *const *commands, HelmBatchFunc on_done, gpointer user_data)
{
  HelmPoller *poller = self->poller;
  HelmShellCallbacks callbacks = { poller->login_request ? on_question : NULL, on_closed };
  g_autofree char *preamble = NULL;
  g_autoptr (GError) error = NULL;

  if (self->needs_login || self->closing)
    {
      helm_fail (&error, HELM_ERROR_FAILED, "%s",
                 self->needs_login && self->problem ? self->problem
                                                    : _ ("The master is not logged in to the cluster"));
      on_done (NULL, error, user_data);
      return;
    }
  if (!poller->shell)
    {
      preamble = g_strconcat (HELM_NOTES_VARIABLE "=$HOME/" HELM_NOTES_FOLDER "/", self->id, "\n",
                              self->dialect->preamble, NULL);
      poller->shell = helm_shell_new (self->attachment, self->auth_sock, preamble, &callbacks, poller);
    }
  helm_shell_run (poller->shell, commands, on_done, user_data);
}

gboolean
helm_cluster_check_output (HelmCluster *self, const HelmOutput *output, GError **error)
{
  g_autofree char *said = output->status ? g_strjoin ("\n", output->errors, output->text, NULL) : NULL;
  g_auto (GStrv) lines = g_strsplit (helm_or_empty (said), "\n", -1);
  gboolean explained = output->status == 0;

  for (char **line = lines; *line; line++)
    {
      if (!*g_strstrip (*line))
        continue;
      if (!g_regex_match_simple (self->dialect->harmless, *line, G_REGEX_RAW, 0))
        return helm_fail_with_output (&(HelmOutput){ "", 0, *line, output->status }, error);
      explained = TRUE;
    }
  return explained || helm_fail_with_output (output, error);
}

GVariant *
helm_cluster_login (HelmEngine *engine, HelmRequest *request, GError **error)
{
  HelmCluster *cluster = HELM_CLUSTER (engine);
  HelmPoller *self = cluster->poller;
  const char *auth_sock = helm_dict_get_string (request->body, "ssh_auth_sock");
  g_autoptr (GError) cause =
      g_error_new_literal (HELM_ERROR, HELM_ERROR_FAILED, _ ("The master logs in anew"));

  if (self->login_request)
    {
      helm_fail (error, HELM_ERROR_FAILED, _ ("A login is already under way"));
      return NULL;
    }
  if (!helm_is_empty (auth_sock))
    {
      g_free (cluster->auth_sock);
      cluster->auth_sock = g_strdup (auth_sock);
    }
  /* A login that has begun can ask no questions. Giving it up is no news of the cluster. */
  cluster->closing = TRUE;
  if (self->shell && !helm_shell_is_ready (self->shell))
    drop_shell (self, cause);
  cluster->closing = cluster->needs_login = FALSE;
  self->login_request = helm_request_defer (request);
  g_clear_handle_id (&self->timer_id, g_source_remove);
  if (!self->surveying)
    {
      self->probed = FALSE;
      begin_survey (self);
    }
  return NULL;
}

static void
answer (HelmPoller *self, const HelmSession *session, const char *text)
{
  if (!self->question_id || !self->login_request || self->login_request->session != session)
    return;
  self->question_id = 0;
  helm_shell_answer (self->shell, text);
}

GVariant *
helm_cluster_answer (HelmEngine *engine, HelmRequest *request, GError **error)
{
  HelmPoller *self = HELM_CLUSTER (engine)->poller;

  if (helm_dict_get_int (request->body, "id") == self->question_id)
    answer (self, request->session,
            helm_dict_get_bool (request->body, "accept")
                ? helm_or_empty (helm_dict_get_text (request->body, "secret"))
                : NULL);
  return NULL;
}

void
helm_poller_session_closed (HelmPoller *self, const HelmSession *session)
{
  answer (self, session, NULL);
}

HelmPoller *
helm_poller_new (HelmCluster *cluster)
{
  HelmPoller *self = g_new0 (HelmPoller, 1);

  self->cluster = cluster;
  self->waiters = g_array_new (FALSE, FALSE, sizeof (Waiter));
  self->hurry_ms = FIRST_HURRY_MS;
  self->separator[0] = '\037';
  for (int i = 1; i <= N_SEPARATOR_LETTERS; i++)
    self->separator[i] = (char) g_random_int_range ('a', 'z' + 1);
  cluster->cursor = -1;
  helm_store_load_mirrored (cluster->store, "state", load_state, cluster);
  schedule (self);
  return self;
}

void
helm_poller_free (HelmPoller *self)
{
  g_autoptr (GError) cause =
      g_error_new_literal (HELM_ERROR, HELM_ERROR_FAILED, _ ("The master has stopped"));

  drop_shell (self, cause);
  if (self->cluster->surveyed_ms)
    save_state (self->cluster);
  for (guint i = 0; i < self->waiters->len; i++)
    helm_request_drop (g_array_index (self->waiters, Waiter, i).request);
  g_clear_pointer (&self->login_request, helm_request_drop);
  g_clear_handle_id (&self->timer_id, g_source_remove);
  g_array_unref (self->waiters);
  g_free (self);
}
