#include "config.h"

#include "common/error.h"
#include "common/host-names.h"
#include "common/text.h"
#include "ssh/settings.h"

#include <glib/gi18n-lib.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

/* For each answer of the server, unless the config has a ConnectTimeout. */
#define REPLY_TIMEOUT_S 15

/* libssh's own choices, but with the ones that processors do in hardware first. */
#define CIPHERS                                                                                        \
  "aes128-gcm@openssh.com,aes256-gcm@openssh.com,chacha20-poly1305@openssh.com,aes256-ctr,aes192-ctr," \
  "aes128-ctr"

#if LIBSSH_VERSION_INT >= SSH_VERSION_INT(0, 11, 0)
/* Later libssh keeps ProxyJump to itself, unless told to turn it into a ProxyCommand. */
__attribute__ ((constructor)) static void
keep_jumps_visible (void)
{
  g_setenv ("OPENSSH_PROXYJUMP", "1", TRUE);
}
#endif

char *
helm_ssh_dup_option (ssh_session session, enum ssh_options_e option)
{
  char *value = NULL;

  return ssh_options_get (session, option, &value) == SSH_OK ? value : NULL;
}

/* For what libssh cannot read: the settings that OpenSSH would use, as NAME=VALUE. */
static GStrv
ask_openssh (const HelmSshOptions *options)
{
  const char *with_config[] = { "ssh", "-G", "-F", options->config, "--", options->address, NULL };
  const char *without_config[] = { "ssh", "-G", "--", options->address, NULL };
  g_autofree char *output = NULL;
  GStrv settings;

  g_spawn_sync (NULL, (char **) (options->config ? with_config : without_config), NULL,
                G_SPAWN_SEARCH_PATH | G_SPAWN_STDERR_TO_DEV_NULL, NULL, NULL, &output, NULL, NULL, NULL);
  settings = g_strsplit (helm_or_empty (output), "\n", -1);
  for (char **line = settings; *line; line++)
    if (strchr (*line, ' '))
      *strchr (*line, ' ') = '=';
  return settings;
}

gboolean
helm_ssh_accepts_new_keys (const HelmSshOptions *options)
{
  g_auto (GStrv) settings = ask_openssh (options);
  const char *policy = helm_or_empty (helm_pairs_get (settings, "stricthostkeychecking"));

  return g_str_equal (policy, "accept-new") || g_str_equal (policy, "false");
}

/* libssh takes no name that DNS would refuse, not even an alias such as "gpu_box". It is given what the alias
 * stands for, as a config of its own. */
static gboolean
resolve_alias (ssh_session session, const HelmSshOptions *options)
{
  static const char *const wanted[] = { "port",
                                        "user",
                                        "identityfile",
                                        "identityagent",
                                        "proxycommand",
                                        "proxyjump",
                                        "userknownhostsfile",
                                        "globalknownhostsfile",
                                        NULL };
  g_auto (GStrv) settings = ask_openssh (options);
  g_autofree char *path = NULL;
  gboolean resolved;
  int fd;

  if (ssh_options_set (session, SSH_OPTIONS_HOST, helm_pairs_get (settings, "hostname")) < 0)
    return FALSE;
  fd = memfd_create ("ssh-config", MFD_CLOEXEC);
  if (fd < 0)
    return FALSE;
  for (char **setting = settings; *setting; setting++)
    {
      g_autofree char *name = NULL;
      const char *value = helm_pair_split (*setting, &name);

      if (value && g_strv_contains (wanted, name))
        dprintf (fd, g_str_has_prefix (name, "identity") ? "%s \"%s\"\n" : "%s %s\n", name, value);
    }
  path = g_strdup_printf ("/proc/self/fd/%d", fd);
  resolved = ssh_options_parse_config (session, path) == SSH_OK;
  close (fd);
  return resolved;
}

gboolean
helm_ssh_configure (ssh_session session, const HelmSshOptions *options, GError **error)
{
  const char *host = helm_address_get_host (options->address);
  g_autofree char *user =
      host > options->address ? g_strndup (options->address, host - options->address - 1) : NULL;
  long timeout_s = REPLY_TIMEOUT_S;

  ssh_options_set (session, SSH_OPTIONS_TIMEOUT, &timeout_s);
  ssh_options_set (session, SSH_OPTIONS_CIPHERS_C_S, CIPHERS);
  ssh_options_set (session, SSH_OPTIONS_CIPHERS_S_C, CIPHERS);
  if (!helm_is_empty (options->auth_sock))
    ssh_options_set (session, SSH_OPTIONS_IDENTITY_AGENT, options->auth_sock);

  /* libssh takes a missing file for an empty one. */
  if (options->config && access (options->config, R_OK) < 0)
    return helm_fail_errno (error, _ ("Cannot read the SSH config %s"), options->config);
  if (ssh_options_set (session, SSH_OPTIONS_HOST, options->address) < 0)
    return resolve_alias (session, options) ||
           helm_fail (error, HELM_ERROR_INVALID,
                      _ ("“%s” is not a valid DNS name: give it a HostName in the SSH config"), host);
  if (ssh_options_parse_config (session, options->config) < 0)
    return helm_fail (error, HELM_ERROR_INVALID, _ ("The SSH config %s cannot be used: %s"),
                      options->config ? options->config : "~/.ssh/config", ssh_get_error (session));
  /* It also lets the config's User win over the one that was typed. */
  if (user)
    ssh_options_set (session, SSH_OPTIONS_USER, user);
  return TRUE;
}
