#include "config.h"

#include "common/error.h"
#include "ssh/key-installer.h"
#include "ssh/login.h"
#include "ssh/output.h"

#include <glib/gi18n-lib.h>
#include <sys/socket.h>
#include <unistd.h>

#define WRITE_TIMEOUT_S 30

/* The lock is for hosts that share one home. "restrict" rules out terminals and forwarding. */
#define SCRIPT                                               \
  "key='%s' comment=%s file=$HOME/.ssh/authorized_keys\n"    \
  "umask 077 && mkdir -p \"$HOME/.ssh\" && {\n"              \
  "  flock 9 2>/dev/null\n"                                  \
  "  grep -v '^ *#' \"$file\" | grep -qF \"$key\" && exit\n" \
  "  [ -z \"$(tail -c 1 \"$file\")\" ] || echo >&9\n"        \
  "  echo \"restrict $key $comment\" >&9\n"                  \
  "} 9>>\"$file\" </dev/null\n"

struct HelmSshKeyInstaller
{
  HelmSshConnection *connection;
  HelmSshOptions options;
  char *comment;
  HelmSshInstalledFunc on_done;
  gpointer user_data;

  guint source;
  int fd;
  guint command;
  HelmSshConnection *trial;
};

static gboolean
make_key (const char *path, GError **error)
{
  ssh_key key = NULL;
  char *text = NULL;
  gboolean saved;

  if (ssh_pki_generate (SSH_KEYTYPE_ED25519, 0, &key) == SSH_OK)
    ssh_pki_export_privkey_base64 (key, NULL, NULL, NULL, &text);
  ssh_key_free (key);
  if (!text)
    return helm_fail (error, HELM_ERROR_FAILED, _ ("libssh cannot make an Ed25519 key"));
  saved = g_file_set_contents_full (
      path, text, -1, G_FILE_SET_CONTENTS_CONSISTENT | G_FILE_SET_CONTENTS_DURABLE, 0600, error);
  helm_ssh_secret_free (text);
  return saved;
}

/* "ssh-ed25519 AAAA…" */
static char *
dup_public_key (const char *path, GError **error)
{
  g_autofree char *base64 = NULL;
  char *text = NULL;
  ssh_key key = NULL;

  if (!g_file_test (path, G_FILE_TEST_EXISTS) && !make_key (path, error))
    return NULL;
  if (ssh_pki_import_privkey_file (path, "", NULL, NULL, &key) == SSH_OK &&
      ssh_pki_export_pubkey_base64 (key, &base64) == SSH_OK)
    text = g_strdup_printf ("%s %s", ssh_key_type_to_char (ssh_key_type (key)), base64);
  else
    helm_fail (error, HELM_ERROR_FAILED, _ ("The key %s cannot be read: remove it to have a new one made"),
               path);
  ssh_key_free (key);
  return text;
}

static void
stop (HelmSshKeyInstaller *self)
{
  helm_ssh_connection_forget (self->connection, self->command);
  g_clear_handle_id (&self->source, g_source_remove);
  g_clear_pointer (&self->trial, helm_ssh_connection_free);
}

static void
finish (HelmSshKeyInstaller *self, const GError *error)
{
  stop (self);
  self->on_done (error, self->user_data);
}

static void
on_trial_progress (HelmSshStage stage, gpointer data)
{
  if (stage == HELM_SSH_READY)
    finish (data, NULL);
}

static void
on_trial_closed (const GError *cause, gpointer data)
{
  g_autoptr (GError) error = NULL;

  if (g_error_matches (cause, HELM_ERROR, HELM_ERROR_DENIED))
    helm_fail (
        &error, HELM_ERROR_DENIED,
        _ ("The key is in ~/.ssh/authorized_keys, but the SSH server does not take it: see the server’s log"));
  finish (data, error ? error : cause);
}

static void
on_written (int status, const char *errors, gpointer data)
{
  static const HelmSshCallbacks callbacks = { on_trial_progress, NULL, on_trial_closed };
  HelmSshKeyInstaller *self = data;
  g_autofree char *complaint = helm_dup_last_line (errors);
  g_autoptr (GError) error = NULL;

  g_clear_handle_id (&self->source, g_source_remove);
  if (status == 0)
    {
      self->trial = helm_ssh_connection_new (&self->options, &callbacks, self);
      return;
    }
  helm_fail (&error, HELM_ERROR_FAILED, _ ("The key cannot be added to ~/.ssh/authorized_keys: %s"),
             complaint ? complaint : _ ("the shell failed"));
  finish (self, error);
}

static gboolean
on_timeout (gpointer data)
{
  on_written (-1, _ ("the home folder does not answer"), data);
  return G_SOURCE_REMOVE;
}

static gboolean
write_key (HelmSshKeyInstaller *self, GError **error)
{
  g_autofree char *key = dup_public_key (self->options.key_file, error);
  g_autofree char *script = NULL;
  int ends[2];

  if (!key)
    return FALSE;
  if (socketpair (AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
    return helm_fail_errno (error, _ ("Cannot make a socket for the host"));
  script = g_strdup_printf (SCRIPT, key, self->comment);
  self->fd = ends[0];
  send (self->fd, script, strlen (script), MSG_DONTWAIT); /* an empty socket has room for it */
  shutdown (self->fd, SHUT_WR);
  self->command = helm_ssh_connection_run (self->connection, HELM_SSH_RUN_SH, ends[1], on_written, self);
  self->source = g_timeout_add_seconds (WRITE_TIMEOUT_S, on_timeout, self);
  return TRUE;
}

static gboolean
begin (gpointer data)
{
  g_autoptr (GError) error = NULL;

  if (!write_key (data, &error))
    finish (data, error);
  return G_SOURCE_REMOVE;
}

HelmSshKeyInstaller *
helm_ssh_key_installer_new (HelmSshConnection *connection, const HelmSshOptions *options, const char *comment,
                            HelmSshInstalledFunc on_done, gpointer user_data)
{
  HelmSshKeyInstaller *self = g_new (HelmSshKeyInstaller, 1);

  *self =
      (HelmSshKeyInstaller){ connection, *options, g_shell_quote (comment), on_done, user_data, .fd = -1 };
  self->options.key_file_only = TRUE;
  self->source = g_idle_add_full (G_PRIORITY_DEFAULT, begin, self, NULL);
  return self;
}

void
helm_ssh_key_installer_free (HelmSshKeyInstaller *self)
{
  stop (self);
  if (self->fd >= 0)
    close (self->fd);
  g_free (self->comment);
  g_free (self);
}
