/* Whether to trust the key that a server shows. */
#include "config.h"

#include "common/error.h"
#include "ssh/login.h"
#include "ssh/settings.h"

#include <fcntl.h>
#include <glib/gi18n-lib.h>
#include <stdio.h>
#include <unistd.h>

/* "ssh-ed25519 SHA256:…" */
static char *
describe_key (ssh_session session)
{
  g_autofree char *fingerprint = NULL;
  unsigned char *hash = NULL;
  size_t length = 0;
  ssh_key key = NULL;
  char *description;

  ssh_get_server_publickey (session, &key);
  ssh_get_publickey_hash (key, SSH_PUBLICKEY_HASH_SHA256, &hash, &length);
  fingerprint = ssh_get_fingerprint_hash (SSH_PUBLICKEY_HASH_SHA256, hash, length);
  description = g_strdup_printf ("%s %s", ssh_key_type_to_char (ssh_key_type (key)), fingerprint);
  ssh_clean_pubkey_hash (&hash);
  ssh_key_free (key);
  return description;
}

/* libssh would write straight after a last line that lacks its newline, and so spoil both. */
static gboolean
save_key (ssh_session session, const char *path, GError **error)
{
  g_autofree char *folder = g_path_get_dirname (path);
  g_autofree char *entry = NULL;
  char last = '\n';
  gboolean saved;
  int fd;

  if (ssh_session_export_known_hosts_entry (session, &entry) != SSH_OK)
    return helm_fail (error, HELM_ERROR_FAILED, "%s", ssh_get_error (session));
  g_mkdir_with_parents (folder, 0700);
  fd = open (path, O_RDWR | O_APPEND | O_CREAT | O_CLOEXEC, 0600);
  if (fd >= 0 && pread (fd, &last, 1, lseek (fd, 0, SEEK_END) - 1) < 1)
    last = '\n';
  saved = (fd >= 0 && dprintf (fd, "%s%s", last == '\n' ? "" : "\n", entry) > 0) ||
          helm_fail_errno (error, _ ("Cannot save the host key in %s"), path);
  if (fd >= 0)
    close (fd);
  return saved;
}

static gboolean
is_accepted (HelmSshLogin *login, const char *key)
{
  g_autofree char *answer = NULL;

  if (helm_ssh_accepts_new_keys (&login->options))
    return TRUE;
  if (!login->ask)
    return FALSE;
  login->asked_host_key = TRUE;
  answer = login->ask (HELM_SSH_ASK_HOST_KEY, key, login->user_data);
  return answer != NULL;
}

gboolean
helm_ssh_check_host_key (HelmSshLogin *login, GError **error)
{
  const int strict = TRUE;
  g_autofree char *key = describe_key (login->session);
  g_autofree char *path = helm_ssh_dup_option (login->session, SSH_OPTIONS_KNOWNHOSTS);

  /* Else libssh may pass an unknown key without saving it, and a later change would go unnoticed. */
  ssh_options_set (login->session, SSH_OPTIONS_STRICTHOSTKEYCHECK, &strict);
  switch (ssh_session_is_known_server (login->session))
    {
    case SSH_KNOWN_HOSTS_OK:
      return TRUE;
    case SSH_KNOWN_HOSTS_CHANGED:
    case SSH_KNOWN_HOSTS_OTHER:
      return helm_fail (error, HELM_ERROR_DENIED,
                        _ ("The host key has changed to %s, so this may be another machine: if the change is "
                           "right, remove the old key from %s"),
                        key, path);
    case SSH_KNOWN_HOSTS_UNKNOWN:
    case SSH_KNOWN_HOSTS_NOT_FOUND:
      if (is_accepted (login, key))
        return save_key (login->session, path, error);
      return helm_fail (error, HELM_ERROR_DENIED, _ ("The host key %s is unknown and was not accepted"), key);
    default:
      return helm_fail (error, HELM_ERROR_FAILED, _ ("Cannot check the host key against %s: %s"), path,
                        ssh_get_error (login->session));
    }
}
