#include "config.h"

#include "cli/cli.h"
#include "cli/step-client.h"
#include "cli/step-terminal.h"
#include "common/record.h"
#include "common/streams.h"

#include <fcntl.h>
#include <glib-unix.h>
#include <glib/gi18n-lib.h>
#include <sys/signalfd.h>

#define FIRST_RETRY_MS 20
#define LONGEST_RETRY_MS 500
#define FAREWELL_TIMEOUT_MS 3000
#define NOT_ENDED (-1)

typedef struct
{
  const HelmStepRequest *request;
  char *name;
  HelmChannel *channel; /* NULL between tries */
  HelmStreams *streams;
  gboolean has_attached;
  guint retry_id;
  guint retry_ms;
  int exit_status;
  char *reason;
  gboolean interrupted;
} Client;

static gboolean attach (gpointer data);

static void
end (Client *self, int exit_status, const char *reason)
{
  if (self->exit_status != NOT_ENDED)
    return;
  self->exit_status = exit_status;
  self->reason = g_strdup (reason);
}

static void
retry (Client *self)
{
  helm_streams_set_connected (self->streams, FALSE);
  if (self->retry_id || self->exit_status != NOT_ENDED)
    return;
  self->retry_id = g_timeout_add (self->retry_ms, attach, self);
  self->retry_ms = MIN (2 * self->retry_ms, LONGEST_RETRY_MS);
}

static void
take_error (Client *self, const GError *error)
{
  if (g_error_matches (error, HELM_ERROR, HELM_ERROR_UNREACHABLE))
    retry (self);
  else
    end (self, EXIT_FAILURE, error->message);
}

static void
send_io (GVariant *body, gpointer data)
{
  Client *self = data;
  g_autoptr (GVariant) owned = g_variant_ref_sink (body);

  if (self->channel)
    helm_channel_send (self->channel, "step-io", 0, owned);
}

static void
on_message (HelmChannel *channel, const HelmMessage *message, gpointer data)
{
  Client *self = data;
  g_autoptr (GError) error = g_str_equal (message->kind, "error") ? helm_error_unpack (message->body) : NULL;
  gint64 exit_status;

  if (error)
    take_error (self, error);
  else if (g_str_equal (message->kind, "step-detach"))
    retry (self);
  else if (g_variant_lookup (message->body, "exit_status", "x", &exit_status))
    end (self, (int) (exit_status & 0xff), helm_dict_get_text (message->body, "reason"));
  else
    helm_streams_receive (self->streams, message->body);
}

static void
on_closed (HelmChannel *channel, const GError *error, gpointer data)
{
  Client *self = data;

  g_clear_pointer (&self->channel, helm_channel_free);
  retry (self);
}

/* Input is left alone until the step runs, so that nothing typed is lost if it never does. */
static void
open_streams (Client *self)
{
  if (self->request->terminal && !self->request->no_stdin)
    helm_terminal_make_raw ();
  helm_streams_add_source (self->streams, STDIN_FILENO,
                           self->request->no_stdin ? -1 : fcntl (STDIN_FILENO, F_DUPFD_CLOEXEC, 0));
  helm_streams_add_sink (self->streams, STDOUT_FILENO, fcntl (STDOUT_FILENO, F_DUPFD_CLOEXEC, 0));
  helm_streams_add_sink (self->streams, STDERR_FILENO, fcntl (STDERR_FILENO, F_DUPFD_CLOEXEC, 0));
}

static void
on_attached (GVariant *body, const GError *error, gpointer data)
{
  Client *self = data;

  if (error)
    {
      take_error (self, error);
      return;
    }
  if (!self->has_attached)
    open_streams (self);
  self->has_attached = TRUE;
  self->retry_ms = FIRST_RETRY_MS;
  helm_streams_set_connected (self->streams, TRUE);
}

static GVariant *
add_terminal_size (GVariant *body)
{
  g_autoptr (GVariant) owned = g_variant_ref_sink (body);
  g_auto (GVariantDict) sized = G_VARIANT_DICT_INIT (owned);

  helm_terminal_add_size (&sized);
  return g_variant_dict_end (&sized);
}

static GVariant *
pack_attach (const Client *self)
{
  const HelmStepRequest *request = self->request;

  return add_terminal_size (helm_dict_new (
      "step", g_variant_new_string (self->name), "id", g_variant_new_int64 (request->id), "task",
      g_variant_new_int64 (request->task), "host", helm_variant_new_text (request->host), "resume",
      g_variant_new_boolean (self->has_attached), "main", g_variant_new_boolean (!request->host), "terminal",
      g_variant_new_boolean (request->terminal), "no_shell", g_variant_new_boolean (request->no_shell), "cwd",
      helm_variant_new_string (request->cwd), "command",
      g_variant_new_bytestring_array (helm_strv ((char **) request->command), -1), "env",
      g_variant_new_bytestring_array (helm_strv ((char **) request->env), -1), NULL));
}

static gboolean
attach (gpointer data)
{
  Client *self = data;
  g_autoptr (GError) error = NULL;

  self->retry_id = 0;
  if (!self->channel && !(self->channel = helm_client_connect (HELM_CONNECT_ONLY, &error)))
    {
      take_error (self, error);
      return G_SOURCE_REMOVE;
    }
  helm_channel_attach (self->channel, on_message, on_closed, self);
  helm_channel_call (self->channel, "step-attach", pack_attach (self), on_attached, self);
  return G_SOURCE_REMOVE;
}

static gboolean
on_signal (int fd, GIOCondition condition, gpointer data)
{
  Client *self = data;
  struct signalfd_siginfo info;

  if (read (fd, &info, sizeof info) != sizeof info)
    return G_SOURCE_CONTINUE;
  if (info.ssi_signo == SIGWINCH)
    send_io (add_terminal_size (helm_dict_new ("step", g_variant_new_string (self->name), NULL)), self);
  else if (self->exit_status == NOT_ENDED)
    {
      self->interrupted = TRUE;
      end (self, 128 + (int) info.ssi_signo, NULL);
    }
  return G_SOURCE_CONTINUE;
}

static int
open_signals (void)
{
  static const int caught[] = { SIGINT, SIGTERM, SIGHUP, SIGPIPE, SIGWINCH };
  sigset_t signals;

  /* The warnings of -notify and of soft limits are meant for the job's own programs. */
  (void) signal (SIGUSR1, SIG_IGN);
  (void) signal (SIGUSR2, SIG_IGN);
  (void) signal (SIGXCPU, SIG_IGN);
  sigemptyset (&signals);
  for (gsize i = 0; i < G_N_ELEMENTS (caught); i++)
    {
      struct sigaction inherited;

      /* nohup and background shells ignore some on purpose. */
      if (sigaction (caught[i], NULL, &inherited) == 0 && inherited.sa_handler != SIG_IGN)
        sigaddset (&signals, caught[i]);
    }
  sigprocmask (SIG_BLOCK, &signals, NULL);
  return signalfd (-1, &signals, SFD_CLOEXEC);
}

/* The outcome is already settled, so only the wait for the reply matters. */
static void
call_briefly (Client *self, const char *kind, GVariant *body)
{
  GVariant *reply = helm_channel_call_sync (self->channel, kind, body, FAREWELL_TIMEOUT_MS, NULL);

  if (reply)
    g_variant_unref (reply);
}

/* An interactive job has left the queue by the time that its qrsh returns. */
static void
take_leave (Client *self)
{
  g_autofree char *id = g_strdup_printf ("%" G_GINT64_FORMAT, self->request->id);
  const char *targets[] = { id, NULL };
  gboolean owns_job = !self->request->host;

  if (owns_job && (self->interrupted || !self->has_attached))
    {
      call_briefly (self, "job-control",
                    helm_dict_new ("action", g_variant_new_string ("delete"), "targets",
                                   helm_variant_new_texts (targets), NULL));
      return;
    }
  send_io (helm_dict_new ("step", g_variant_new_string (self->name), "farewell", g_variant_new_boolean (TRUE),
                          NULL),
           self);
  helm_channel_flush_sync (self->channel, NULL);
  if (owns_job)
    call_briefly (self, "job-wait", helm_dict_new ("id", g_variant_new_int64 (self->request->id), NULL));
}

int
helm_step_run (const HelmStepRequest *request)
{
  g_autofree char *name = g_uuid_string_random ();
  g_autofree char *reason = NULL;
  Client self = { .request = request, .name = name, .retry_ms = FIRST_RETRY_MS, .exit_status = NOT_ENDED };

  self.streams = helm_streams_new (name, send_io, NULL, &self);
  g_unix_fd_add (open_signals (), G_IO_IN, on_signal, &self);
  attach (&self);
  while (self.exit_status == NOT_ENDED)
    g_main_context_iteration (NULL, TRUE);

  helm_terminal_restore ();
  if (self.channel)
    take_leave (&self);
  g_clear_pointer (&self.channel, helm_channel_free);
  helm_streams_free (self.streams);
  reason = self.reason;
  if (reason)
    helm_cli_warn ("%s", reason);
  return self.exit_status;
}
