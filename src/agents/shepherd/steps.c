#include "config.h"

#include "agents/child.h"
#include "agents/shepherd/steps.h"
#include "agents/shepherd/watch.h"
#include "agents/tree.h"
#include "common/error.h"
#include "common/job-command.h"
#include "common/streams.h"
#include "common/text.h"

#include <fcntl.h>
#include <glib-unix.h>
#include <glib/gi18n-lib.h>
#include <pty.h>

/* Well above the time that a client which is still there takes to attach again. */
#define CLIENT_PATIENCE_S 10

typedef struct
{
  HelmSteps *owner;
  char *name;
  HelmStreams *streams; /* NULL once the client has the result */
  gboolean attached;
  int terminal; /* the master side, or -1 */
  HelmStart *start;
  pid_t pid;
  gboolean exited;
  int exit_status;
  char *reason;
} Step;

struct HelmSteps
{
  HelmShare *share;
  GHashTable *by_name;
  GHashTable *by_pid;
  Step *main;
  gboolean client_gone;
  guint patience_id;
};

static void
release_streams (Step *step)
{
  g_clear_pointer (&step->streams, helm_streams_free);
  if (step->terminal >= 0)
    close (step->terminal);
  step->terminal = -1;
}

static void
step_free (gpointer data)
{
  Step *step = data;

  release_streams (step);
  g_free (step->name);
  g_free (step->reason);
  g_free (step);
}

static void
send_io (GVariant *body, gpointer data)
{
  const Step *step = data;

  helm_shepherd_send (step->owner->share->shepherd, "step-io", body);
}

static void
send_result (Step *step)
{
  send_io (helm_dict_new ("step", g_variant_new_string (step->name), "exit_status",
                          g_variant_new_int64 (step->exit_status), "reason",
                          helm_variant_new_text (step->reason), NULL),
           step);
}

static void
send_result_if_due (gpointer data)
{
  Step *step = data;

  if (!step->attached || !step->exited || (step->streams && !helm_streams_is_drained (step->streams)))
    return;
  /* The master closes the account as soon as the lead's script ends, which this result may bring about. */
  helm_watch_report_usage (step->owner->share);
  send_result (step);
}

static gboolean
on_patience_over (gpointer data)
{
  HelmSteps *self = data;

  self->patience_id = 0;
  self->client_gone = TRUE;
  helm_share_stop (self->share, HELM_END_KILLED, _ ("The qrsh command that started the job has gone"));
  return G_SOURCE_REMOVE;
}

/* The client cannot be blamed while there is no master to attach through. */
static void
update_patience (HelmSteps *self)
{
  const HelmShare *share = self->share;

  if (!share->spec->interactive || !share->launch->lead || !share->shepherd->linked ||
      (self->main && self->main->attached))
    g_clear_handle_id (&self->patience_id, g_source_remove);
  else if (!self->patience_id)
    self->patience_id = g_timeout_add_seconds (CLIENT_PATIENCE_S, on_patience_over, self);
}

static void
set_attached (Step *step, gboolean attached)
{
  step->attached = attached;
  if (step->streams)
    helm_streams_set_connected (step->streams, attached);
  send_result_if_due (step);
  update_patience (step->owner);
}

HelmSteps *
helm_steps_new (HelmShare *share)
{
  HelmSteps *self = g_new0 (HelmSteps, 1);

  self->share = share;
  self->by_name = g_hash_table_new_full (g_str_hash, g_str_equal, NULL, step_free);
  self->by_pid = g_hash_table_new (NULL, NULL);
  update_patience (self);
  return self;
}

void
helm_steps_free (HelmSteps *self)
{
  g_clear_handle_id (&self->patience_id, g_source_remove);
  g_hash_table_unref (self->by_pid);
  g_hash_table_unref (self->by_name);
  g_free (self);
}

static void
resize_terminal (const Step *step, GVariant *body)
{
  struct winsize size = { .ws_row = helm_dict_get_int (body, "rows"),
                          .ws_col = helm_dict_get_int (body, "columns") };

  if (step->terminal >= 0 && size.ws_row > 0)
    ioctl (step->terminal, TIOCSWINSZ, &size);
}

/* @inner gets the process's ends, which are the caller's to close. */
static gboolean
open_terminal (Step *step, int inner[HELM_N_STREAMS], GError **error)
{
  int flags = O_RDWR | O_NOCTTY | O_CLOEXEC;

  step->terminal = open ("/dev/ptmx", flags | O_NONBLOCK);
  if (step->terminal < 0 || unlockpt (step->terminal) < 0)
    return helm_fail_errno (error, _ ("Cannot open a terminal"));
  for (int i = 0; i < HELM_N_STREAMS; i++)
    if ((inner[i] = ioctl (step->terminal, TIOCGPTPEER, flags)) < 0)
      return helm_fail_errno (error, _ ("Cannot open a terminal"));
  helm_streams_add_sink (step->streams, STDIN_FILENO, fcntl (step->terminal, F_DUPFD_CLOEXEC, 0));
  helm_streams_add_source (step->streams, STDOUT_FILENO, fcntl (step->terminal, F_DUPFD_CLOEXEC, 0));
  helm_streams_add_source (step->streams, STDERR_FILENO, -1);
  return TRUE;
}

static gboolean
open_pipes (Step *step, int inner[HELM_N_STREAMS], GError **error)
{
  for (int i = 0; i < HELM_N_STREAMS; i++)
    {
      int ends[2];

      if (!g_unix_open_pipe (ends, FD_CLOEXEC, error))
        return FALSE;
      inner[i] = ends[i == STDIN_FILENO ? 0 : 1];
      if (i == STDIN_FILENO)
        helm_streams_add_sink (step->streams, i, ends[1]);
      else
        helm_streams_add_source (step->streams, i, ends[0]);
    }
  return TRUE;
}

static void
on_step_started (const HelmReport *outcome, gpointer data)
{
  Step *step = data;

  step->start = NULL;
  step->reason = g_strdup (outcome->reason);
}

/* Open MPI writes its command in the syntax of the user's login shell. */
static void
start_command (Step *step, HelmPlan *plan, GVariant *body)
{
  const char *shell = helm_pairs_get (step->owner->share->shepherd->site->env, "SHELL");
  g_auto (GStrv) words = NULL;

  if (!g_variant_lookup (body, "command", "^aay", &words) || !words[0])
    plan->argv = helm_command_for_shell (NULL, helm_strv (NULL));
  else if (helm_dict_get_bool (body, "no_shell"))
    plan->argv = g_steal_pointer (&words);
  else
    plan->argv = helm_command_for_shell (helm_is_c_shell (shell) ? shell : NULL, helm_strv (words));
  step->start = helm_start_process (plan, &step->pid, on_step_started, step);
  if (step->start)
    g_hash_table_insert (step->owner->by_pid, GINT_TO_POINTER (step->pid), step);
  else
    {
      step->exited = TRUE;
      step->exit_status = 126;
    }
}

static void
start_step (Step *step, const int inner[HELM_N_STREAMS], GVariant *body)
{
  HelmSteps *self = step->owner;
  g_auto (HelmPlan) plan = { 0 };
  g_auto (GStrv) sent = NULL;

  g_variant_lookup (body, "env", "^aay", &sent);
  helm_share_plan (self->share, &plan, helm_dict_get_string (body, "cwd"), sent);
  for (int i = 0; i < HELM_N_STREAMS; i++)
    plan.files[i].fd = inner[i];
  plan.terminal = step->terminal >= 0;
  resize_terminal (step, body);
  if (helm_dict_get_bool (body, "main"))
    {
      self->main = step;
      plan.join = self->share->spec->join;
      helm_share_start_main (self->share, &plan);
    }
  else
    start_command (step, &plan, body);
}

static Step *
add_step (HelmSteps *self, const char *name, GVariant *body, GError **error)
{
  int inner[HELM_N_STREAMS] = { -1, -1, -1 };
  Step *step = g_new0 (Step, 1);

  *step = (Step){ .owner = self, .name = g_strdup (name), .terminal = -1 };
  step->streams = helm_streams_new (name, send_io, send_result_if_due, step);
  if (helm_dict_get_bool (body, "terminal") ? open_terminal (step, inner, error)
                                            : open_pipes (step, inner, error))
    {
      g_hash_table_insert (self->by_name, step->name, step);
      start_step (step, inner, body);
    }
  else
    g_clear_pointer (&step, step_free);
  for (int i = 0; i < HELM_N_STREAMS; i++)
    if (inner[i] >= 0)
      close (inner[i]);
  return step;
}

static Step *
find_step (const HelmSteps *self, GVariant *body)
{
  return self ? g_hash_table_lookup (self->by_name, helm_or_empty (helm_dict_get_text (body, "step"))) : NULL;
}

static gboolean
may_add_step (const HelmSteps *self, GVariant *body, GError **error)
{
  const HelmShare *share = self ? self->share : NULL;

  /* "resume" keeps a client from starting its step again in a later attempt. */
  if (!share || share->ending || helm_dict_get_bool (body, "resume"))
    return helm_fail (error, HELM_ERROR_NOT_FOUND, _ ("The job has ended"));
  if (helm_lease_has_expired (share->lease))
    return helm_fail (error, HELM_ERROR_UNREACHABLE, _ ("The job is paused until its lease is renewed"));
  if (share->yielded)
    return helm_fail (error, HELM_ERROR_UNREACHABLE, _ ("The job is paused for a host’s owner"));
  if (!helm_dict_get_text (body, "step"))
    return helm_fail (error, HELM_ERROR_PROTOCOL, _ ("A message lacks a part that it needs"));
  if (helm_dict_get_bool (body, "main") && (self->main || !share->spec->interactive || !share->launch->lead))
    return helm_fail (error, HELM_ERROR_DENIED, _ ("The job is not waiting for a qrsh command"));
  return TRUE;
}

void
helm_steps_attach (HelmSteps *self, HelmChannel *channel, const HelmMessage *request)
{
  g_autoptr (GError) error = NULL;
  Step *step = find_step (self, request->body);

  if (!step && may_add_step (self, request->body, &error))
    step = add_step (self, helm_dict_get_text (request->body, "step"), request->body, &error);
  if (!step)
    {
      helm_channel_reply_error (channel, request->serial, error);
      return;
    }
  helm_channel_reply (channel, request->serial, NULL);
  resize_terminal (step, request->body);
  set_attached (step, TRUE);
}

static void
take_farewell (Step *step)
{
  HelmSteps *self = step->owner;

  release_streams (step);
  if (step == self->main)
    {
      self->client_gone = TRUE;
      helm_share_stop (self->share, HELM_END_KILLED,
                       _ ("The qrsh command that started the job was interrupted"));
    }
  else if (!step->exited)
    helm_tree_signal_group (step->pid, SIGTERM);
}

void
helm_steps_receive (HelmSteps *self, GVariant *body)
{
  Step *step = find_step (self, body);

  if (!step || !step->streams)
    return;
  resize_terminal (step, body);
  if (helm_dict_get_bool (body, "farewell"))
    take_farewell (step);
  else
    helm_streams_receive (step->streams, body);
}

void
helm_steps_detach (HelmSteps *self, GVariant *body)
{
  Step *step = find_step (self, body);

  if (step)
    set_attached (step, FALSE);
}

void
helm_steps_detach_all (HelmSteps *self)
{
  GHashTableIter iter;
  gpointer step;

  g_hash_table_iter_init (&iter, self->by_name);
  while (g_hash_table_iter_next (&iter, NULL, &step))
    set_attached (step, FALSE);
  update_patience (self);
}

static void
end_step (Step *step, int exit_status)
{
  step->exited = TRUE;
  step->exit_status = exit_status;
  /* As with ssh, pipes are read until the last process closes them, but a terminal ends with its owner. */
  if (step->terminal >= 0)
    helm_streams_cut_sources (step->streams);
  send_result_if_due (step);
}

void
helm_steps_reaped (HelmSteps *self, pid_t pid, int wait_status)
{
  Step *step = g_hash_table_lookup (self->by_pid, GINT_TO_POINTER (pid));

  if (!step)
    return;
  g_hash_table_remove (self->by_pid, GINT_TO_POINTER (pid));
  if (step->start)
    helm_start_finish (step->start);
  if (self->share->ending && !step->reason)
    step->reason = g_strdup (self->share->report->reason);
  end_step (step, helm_shell_status (wait_status));
}

gboolean
helm_steps_deliver_main (HelmSteps *self)
{
  const HelmReport *report = self->share->report;
  Step *step = self->main;

  if (!step || self->client_gone || self->share->deleted)
    return FALSE;
  if (!step->exited)
    {
      step->reason = g_strdup (report->reason);
      end_step (step, report->failed ? 1 : (int) report->exit_status);
    }
  return TRUE;
}

void
helm_steps_abort (HelmSteps *self)
{
  const char *reason = self->share->report->reason;
  GHashTableIter iter;
  gpointer value;

  g_hash_table_iter_init (&iter, self->by_name);
  while (g_hash_table_iter_next (&iter, NULL, &value))
    {
      Step *step = value;

      if (!step->attached || !step->streams)
        continue;
      helm_streams_cut_sources (step->streams);
      if (!step->exited)
        {
          step->exit_status = 128 + SIGKILL;
          step->reason = g_strdup (reason ? reason : _ ("The job was deleted"));
        }
      send_result (step);
    }
}
