/* Joins a shell, over SSH or on this computer, to the bootstrap. */
#include "config.h"

#include "backend/hosts/link.h"
#include "backend/hosts/link/bootstrap.h"
#include "backend/hosts/link/local-shell.h"
#include "common/error.h"
#include "common/paths.h"
#include "common/shared-grid.h"
#include "common/text.h"
#include "ssh/key-installer.h"

#include <glib/gi18n-lib.h>
#include <sys/socket.h>

#define LOGIN_FRACTION 0.15
#define UPLOAD_FRACTION 0.3
#define STARTING_FRACTION 0.9

/* A shared grid's key has a forced command, so this only runs where that is missing. */
#define UNFORCED_LINE \
  "echo '@gridhelm begin' >&2; echo 'The key is not restricted to the agent: add the host again with sudo' >&2; exit 1"

struct HelmLink
{
  char *grid_id;
  char *address;
  char *ssh_config;
  char *ssh_auth_sock;
  char *key_file;
  gboolean shared;
  HelmLinkCallbacks callbacks;
  gpointer user_data;

  GCancellable *cancellable;
  const HelmPrograms *programs;
  HelmSshConnection *connection;
  HelmLocalShell *local_shell;
  HelmBootstrap *bootstrap;
  HelmSshKeyInstaller *installer;
  gboolean wants_secret; /* in the latest question */
  gboolean attended;
};

static void
stop (HelmLink *self)
{
  g_cancellable_cancel (self->cancellable);
  g_clear_pointer (&self->bootstrap, helm_bootstrap_free);
  g_clear_pointer (&self->installer, helm_ssh_key_installer_free);
  g_clear_pointer (&self->connection, helm_ssh_connection_free);
  g_clear_pointer (&self->local_shell, helm_local_shell_free);
}

static void
on_closed (const GError *error, gpointer data)
{
  HelmLink *self = data;

  stop (self);
  self->callbacks.closed (error, self->user_data);
}

static void
report (HelmLink *self, const char *stage, double fraction)
{
  if (self->callbacks.progress)
    self->callbacks.progress (stage, fraction, self->user_data);
}

static void
on_uploading (double fraction, gpointer data)
{
  report (data, "upload", UPLOAD_FRACTION + fraction * (STARTING_FRACTION - UPLOAD_FRACTION));
}

static void
on_ready (int fd, gpointer data)
{
  HelmLink *self = data;
  g_autoptr (GCancellable) cancellable = g_object_ref (self->cancellable);

  report (self, "starting", STARTING_FRACTION);
  if (g_cancellable_is_cancelled (cancellable))
    close (fd);
  else
    self->callbacks.opened (fd, self->user_data);
}

static void
on_shell_exit (int status, const char *errors, gpointer data)
{
  HelmLink *self = data;
  g_autoptr (GError) error = NULL;

  helm_bootstrap_explain_end (self->bootstrap, status, errors, &error);
  on_closed (error, self);
}

static void
start_shell (HelmLink *self)
{
  static const HelmBootstrapCallbacks callbacks = { on_uploading, on_ready, on_closed };
  g_autoptr (GError) error = NULL;
  int ends[2];

  if (socketpair (AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
    helm_fail_errno (&error, _ ("Cannot make a socket for the host"));
  else
    {
      self->bootstrap =
          helm_bootstrap_new (ends[0], self->shared ? NULL : self->grid_id, self->programs, &callbacks, self);
      if (self->connection)
        helm_ssh_connection_run (self->connection, self->shared ? UNFORCED_LINE : HELM_SSH_RUN_SH, ends[1],
                                 on_shell_exit, self);
      else
        self->local_shell = helm_local_shell_new (ends[1], on_shell_exit, self, &error);
    }
  if (error)
    on_closed (error, self);
}

static void
on_ssh_progress (HelmSshStage stage, gpointer data)
{
  if (stage == HELM_SSH_CONNECTING)
    report (data, "connecting", 0);
  else if (stage == HELM_SSH_LOGGING_IN)
    report (data, "login", LOGIN_FRACTION);
  else
    start_shell (data);
}

static void
on_ssh_question (HelmSshQuestion question, const char *subject, gpointer data)
{
  static const HelmQuestionKind kinds[] = {
    [HELM_SSH_ASK_HOST_KEY] = HELM_QUESTION_HOST_KEY,
    [HELM_SSH_ASK_PASSPHRASE] = HELM_QUESTION_PASSPHRASE,
    [HELM_SSH_ASK_PASSWORD] = HELM_QUESTION_PASSWORD,
  };
  HelmLink *self = data;

  self->wants_secret = question != HELM_SSH_ASK_HOST_KEY;
  self->callbacks.question (kinds[question], subject, self->user_data);
}

static HelmSshOptions
get_ssh_options (const HelmLink *self)
{
  return (HelmSshOptions){ self->address, self->ssh_config, self->ssh_auth_sock, self->key_file,
                           self->shared };
}

static void
connect_over_ssh (HelmLink *self)
{
  HelmSshOptions options = get_ssh_options (self);
  HelmSshCallbacks callbacks = { on_ssh_progress, self->callbacks.question ? on_ssh_question : NULL,
                                 on_closed };

  self->connection = helm_ssh_connection_new (&options, &callbacks, self);
}

static void
knock_at_door (HelmLink *self)
{
  g_autoptr (GError) error = NULL;
  int fd = helm_socket_connect (HELM_HOST_DOOR, &error);

  if (fd < 0)
    on_closed (error, self);
  else
    on_ready (fd, self);
}

static void
on_programs_loaded (GObject *source, GAsyncResult *result, gpointer data)
{
  HelmLink *self = data;
  g_autoptr (GError) error = NULL;
  const HelmPrograms *programs = helm_programs_load_finish (result, &error);

  if (g_error_matches (error, G_IO_ERROR, G_IO_ERROR_CANCELLED))
    return;
  self->programs = programs;
  if (!programs)
    on_closed (error, self);
  else if (self->address)
    connect_over_ssh (self);
  else if (self->shared)
    knock_at_door (self);
  else
    start_shell (self);
}

static char *
dup_unless_empty (const char *text)
{
  return helm_is_empty (text) ? NULL : g_strdup (text);
}

HelmLink *
helm_link_new (const HelmLinkOptions *options, const HelmLinkCallbacks *callbacks, gpointer user_data)
{
  HelmLink *self = g_new0 (HelmLink, 1);

  self->grid_id = g_strdup (options->grid_id);
  self->address = dup_unless_empty (options->address);
  self->ssh_config = dup_unless_empty (options->ssh_config);
  self->ssh_auth_sock = dup_unless_empty (options->ssh_auth_sock);
  self->key_file = g_strdup (options->key_file);
  self->shared = options->shared;
  self->callbacks = *callbacks;
  self->user_data = user_data;
  self->cancellable = g_cancellable_new ();
  helm_programs_load_async (self->cancellable, on_programs_loaded, self);
  return self;
}

void
helm_link_answer (HelmLink *self, const char *answer)
{
  self->attended |= answer && self->wants_secret;
  if (self->connection)
    helm_ssh_connection_answer (self->connection, answer);
}

gboolean
helm_link_is_attended (const HelmLink *self)
{
  return self->attended;
}

static void
on_key_installed (const GError *error, gpointer data)
{
  HelmLink *self = data;

  g_clear_pointer (&self->installer, helm_ssh_key_installer_free);
  self->attended &= error != NULL;
  self->callbacks.key_installed (error, self->user_data);
}

void
helm_link_install_key (HelmLink *self)
{
  HelmSshOptions options = get_ssh_options (self);
  g_autofree char *comment = g_strconcat ("gridhelm-", self->grid_id, NULL);

  if (!self->installer)
    self->installer =
        helm_ssh_key_installer_new (self->connection, &options, comment, on_key_installed, self);
}

void
helm_link_free (HelmLink *self)
{
  stop (self);
  g_object_unref (self->cancellable);
  g_free (self->grid_id);
  g_free (self->address);
  g_free (self->ssh_config);
  g_free (self->ssh_auth_sock);
  g_free (self->key_file);
  g_free (self);
}
