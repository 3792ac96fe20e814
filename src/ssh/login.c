#include "config.h"

#include "common/error.h"
#include "common/host-names.h"
#include "common/text.h"
#include "ssh/login.h"
#include "ssh/settings.h"

#include <glib/gi18n-lib.h>

#define MAX_TRIES 3

void
helm_ssh_secret_free (char *secret)
{
  if (secret)
    explicit_bzero (secret, strlen (secret));
  g_free (secret);
}

static char *
ask_secret (HelmSshLogin *self, HelmSshQuestion question, const char *subject)
{
  char *secret = self->ask ? self->ask (question, subject, self->user_data) : NULL;

  self->has_secret |= secret != NULL;
  return secret;
}

static int
on_passphrase_needed (const char *prompt, char *buffer, size_t size, int echo, int verify, void *user_data)
{
  HelmSshLogin *self = user_data;
  char *passphrase;

  g_clear_pointer (&self->locked_key, g_free);
  ssh_userauth_publickey_auto_get_current_identity (self->session, &self->locked_key);
  passphrase = ask_secret (self, HELM_SSH_ASK_PASSPHRASE, helm_or_empty (self->locked_key));
  if (!passphrase)
    return -1;
  g_strlcpy (buffer, passphrase, size);
  helm_ssh_secret_free (passphrase);
  return 0;
}

static gboolean
fail_to_talk (HelmSshLogin *self, GError **error)
{
  g_autofree char *complaint = helm_ssh_transport_dup_complaint (self->transport);
  g_autofree char *cause = helm_printable (ssh_get_error (self->session));

  if (complaint)
    return helm_fail (error, HELM_ERROR_UNREACHABLE, _ ("The SSH proxy failed: %s"), complaint);
  return helm_fail (error, HELM_ERROR_UNREACHABLE, _ ("The SSH server did not complete the login: %s"),
                    *cause ? cause : _ ("it stopped answering"));
}

static gboolean
offers (HelmSshLogin *self, int methods)
{
  return (ssh_userauth_list (self->session, NULL) & methods) != 0;
}

static int
try_key_file (HelmSshLogin *self)
{
  ssh_key key = NULL;
  int result = SSH_AUTH_DENIED;

  if (ssh_pki_import_privkey_file (self->options.key_file, "", NULL, NULL, &key) == SSH_OK)
    result = ssh_userauth_publickey (self->session, NULL, key);
  ssh_key_free (key);
  return result;
}

static int
try_keys (HelmSshLogin *self, const char *account)
{
  return ssh_userauth_publickey_auto (self->session, NULL, NULL);
}

static int
try_password (HelmSshLogin *self, const char *account)
{
  char *password = ask_secret (self, HELM_SSH_ASK_PASSWORD, account);
  int result = password ? ssh_userauth_password (self->session, NULL, password) : SSH_AUTH_DENIED;

  helm_ssh_secret_free (password);
  return result;
}

/* The way in which PAM asks for a password, and for a one-time code. */
static int
try_prompts (HelmSshLogin *self, const char *account)
{
  int result;

  while ((result = ssh_userauth_kbdint (self->session, NULL, NULL)) == SSH_AUTH_INFO)
    for (int i = 0; i < ssh_userauth_kbdint_getnprompts (self->session); i++)
      {
        g_autofree char *prompt = helm_printable (ssh_userauth_kbdint_getprompt (self->session, i, NULL));
        g_autofree char *subject = g_strdup_printf ("%s (%s)", account, g_strstrip (prompt));
        char *secret =
            ask_secret (self, HELM_SSH_ASK_PASSWORD, g_str_equal (prompt, "Password:") ? account : subject);

        if (!secret)
          {
            self->has_secret = FALSE;
            return SSH_AUTH_DENIED;
          }
        ssh_userauth_kbdint_setanswer (self->session, i, secret);
        helm_ssh_secret_free (secret);
      }
  return result;
}

/* Tries again for as long as a secret was typed, which may have been mistyped. */
static int
persist (HelmSshLogin *self, int (*method) (HelmSshLogin *, const char *), const char *account)
{
  int tries = 0;
  int result;

  do
    {
      self->has_secret = FALSE;
      result = method (self, account);
    }
  while (result == SSH_AUTH_DENIED && self->has_secret && ++tries < MAX_TRIES);
  return result;
}

static gboolean
is_turned_down (int result)
{
  return result == SSH_AUTH_DENIED || result == SSH_AUTH_PARTIAL;
}

static gboolean
authenticate (HelmSshLogin *self, GError **error)
{
  g_autofree char *user = helm_ssh_dup_option (self->session, SSH_OPTIONS_USER);
  g_autofree char *account = g_strdup_printf ("%s@%s", user, helm_address_get_host (self->options.address));
  int result = ssh_userauth_none (self->session, NULL);
  gboolean takes_password;

  if (is_turned_down (result) && self->options.key_file && offers (self, SSH_AUTH_METHOD_PUBLICKEY))
    result = try_key_file (self);
  if (is_turned_down (result) && self->options.key_file_only)
    return helm_fail (error, HELM_ERROR_DENIED, _ ("The key alone does not let %s in"), account);
  if (is_turned_down (result) && offers (self, SSH_AUTH_METHOD_PUBLICKEY))
    result = persist (self, try_keys, account);
  takes_password = offers (self, SSH_AUTH_METHOD_PASSWORD | SSH_AUTH_METHOD_INTERACTIVE);
  if (is_turned_down (result) && takes_password && self->ask)
    result = persist (self, offers (self, SSH_AUTH_METHOD_PASSWORD) ? try_password : try_prompts, account);

  if (result == SSH_AUTH_SUCCESS)
    return TRUE;
  if (!is_turned_down (result))
    return fail_to_talk (self, error);
  if (self->has_secret)
    return helm_fail (error, HELM_ERROR_DENIED,
                      takes_password ? _ ("The login as %s failed: the password is wrong")
                                     : _ ("The login as %s failed: the passphrase is wrong"),
                      account);
  if (self->locked_key)
    return helm_fail (error, HELM_ERROR_DENIED,
                      _ ("The login as %s needs the passphrase of %s: load that key with ssh-add"), account,
                      self->locked_key);
  return helm_fail (error, HELM_ERROR_DENIED,
                    takes_password ? _ ("The login as %s needs a password: install a key with ssh-copy-id")
                                   : _ ("The login as %s was refused: the host accepts none of your keys"),
                    account);
}

static gboolean
log_in (HelmSshLogin *self, GError **error)
{
  self->session = ssh_new ();
  self->callbacks = (struct ssh_callbacks_struct){ .userdata = self, .auth_function = on_passphrase_needed };
  ssh_callbacks_init (&self->callbacks);
  ssh_set_callbacks (self->session, &self->callbacks);
  if (!helm_ssh_configure (self->session, &self->options, error))
    return FALSE;
  self->transport = helm_ssh_transport_new (self->session, &self->options, self->cancellable, error);
  if (!self->transport)
    return FALSE;
  if (ssh_connect (self->session) != SSH_OK)
    return fail_to_talk (self, error);
  helm_ssh_transport_end_handshake (self->transport);
  self->progress (HELM_SSH_LOGGING_IN, self->user_data);
  return helm_ssh_check_host_key (self, error) && authenticate (self, error);
}

gboolean
helm_ssh_login_run (HelmSshLogin *self, GError **error)
{
  g_autoptr (GError) failure = NULL;

  if (log_in (self, &failure))
    return TRUE;
  /* The server does not wait for long while somebody compares fingerprints. */
  if (self->asked_host_key && g_error_matches (failure, HELM_ERROR, HELM_ERROR_UNREACHABLE) &&
      !g_cancellable_is_cancelled (self->cancellable))
    {
      helm_ssh_login_clear (self);
      return log_in (self, error);
    }
  g_propagate_error (error, g_steal_pointer (&failure));
  return FALSE;
}

void
helm_ssh_login_clear (HelmSshLogin *self)
{
  /* Not ssh_disconnect (), which forgets a socket that it was given without closing it. */
  g_clear_pointer (&self->session, ssh_free);
  g_clear_pointer (&self->transport, helm_ssh_transport_free);
  g_clear_pointer (&self->locked_key, g_free);
}
