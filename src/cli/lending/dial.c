#include "config.h"

#include "cli/lending/bridge-script.h"
#include "cli/lending/dial.h"
#include "common/error.h"
#include "common/host-names.h"
#include "common/paths.h"
#include "common/text.h"

#include <glib/gi18n-lib.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

/* The script's side of these is in bridge.sh. */
#define READY_MARK "@gridhelm ready "
#define BEGIN_LINE "@gridhelm begin\n"
#define STATUS_NOT_FOUND 127
#define STATUS_SSH_FAILED 255
#define LOGIN_TIMEOUT_S 60
#define TAIL_BYTES 4096

static GPid
start_ssh (const HelmMembership *membership, const HelmDialOptions *options, int fd, int errors_fd)
{
  g_autoptr (GStrvBuilder) words = g_strv_builder_new ();
  g_auto (GStrv) argv = NULL;
  g_autoptr (GError) error = NULL;
  GPid pid;

  /* Nobody is there to answer, and the master is to get nothing of this machine but the stream. */
  g_strv_builder_add_many (words, "ssh", "-Tax", "-oBatchMode=yes", "-oClearAllForwardings=yes",
                           "-oControlMaster=no", "-oRemoteCommand=none", "-oConnectTimeout=15",
                           "-oServerAliveInterval=5", "-oServerAliveCountMax=3", NULL);
  if (options->ssh_config)
    g_strv_builder_add_many (words, "-F", options->ssh_config, NULL);
  if (options->accept_new)
    g_strv_builder_add (words, "-oStrictHostKeyChecking=accept-new");
  g_strv_builder_add_many (words, "--", membership->master, "exec /bin/sh", NULL);
  argv = g_strv_builder_end (words);
  if ((pid = helm_spawn_on_socket (helm_strv (argv), NULL, fd, errors_fd, &error)) < 0)
    dprintf (errors_fd, "%s\n", error->message);
  return pid;
}

static gboolean
send_script (int fd, const HelmMembership *membership)
{
  g_autofree char *own_folder = helm_sibling_program ("");
  g_autofree char *grid = g_shell_quote (helm_or_empty (membership->grid));
  g_autofree char *folder = g_shell_quote (own_folder);
  g_autofree char *script =
      g_strdup_printf ("%smain %s '' %s --no-start; exit\n", HELM_BRIDGE_SCRIPT, grid, folder);

  return send (fd, script, strlen (script), MSG_NOSIGNAL) == (gssize) strlen (script);
}

/* Skips what the login prints. A byte at a time, since what follows is the master's. */
static gboolean
await_bridge (int fd)
{
  char line[sizeof READY_MARK] = "";
  gsize length = 0;
  char byte;

  setsockopt (fd, SOL_SOCKET, SO_RCVTIMEO, &(struct timeval){ LOGIN_TIMEOUT_S, 0 }, sizeof (struct timeval));
  while (TEMP_FAILURE_RETRY (recv (fd, &byte, 1, 0)) == 1)
    if (byte == '\n' && length == sizeof line - 1 && g_str_equal (line, READY_MARK))
      return TRUE;
    else if (byte == '\n')
      length = 0;
    else if (length < sizeof line - 1)
      line[length++] = byte;
  return FALSE;
}

int
helm_dial_open (HelmDial *self, const HelmMembership *membership, const HelmDialOptions *options)
{
  int ends[2];

  *self = (HelmDial){ -1, memfd_create ("errors", MFD_CLOEXEC) };
  if (self->errors_fd < 0 || socketpair (AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
    return -1;
  self->ssh = start_ssh (membership, options, ends[1], self->errors_fd);
  close (ends[1]);
  if (self->ssh > 0 && send_script (ends[0], membership) && await_bridge (ends[0]))
    return ends[0];
  close (ends[0]);
  return -1;
}

/* The last line that the connection's own programs wrote, or NULL. */
static char *
dup_complaint (int errors_fd)
{
  char tail[TAIL_BYTES + 1] = "";
  off_t size = lseek (errors_fd, 0, SEEK_END);
  char *line;

  if (size <= 0 || pread (errors_fd, tail, TAIL_BYTES, MAX (size - TAIL_BYTES, 0)) <= 0 ||
      g_str_has_suffix (tail, BEGIN_LINE) || !*g_strchomp (tail))
    return NULL;
  line = strrchr (tail, '\n') ? strrchr (tail, '\n') + 1 : tail;
  return helm_printable (g_str_has_prefix (line, "gridhelmctl: ") ? line + strlen ("gridhelmctl: ") : line);
}

/* ssh ends by itself when its streams close, unless the login on the other side hangs. */
static int
await_ssh (GPid ssh)
{
  int status = 0;

  for (int tenths = 0; tenths < 20; tenths++)
    {
      if (waitpid (ssh, &status, WNOHANG) != 0)
        return WIFEXITED (status) ? WEXITSTATUS (status) : -1;
      g_usleep (G_USEC_PER_SEC / 10);
    }
  /* It is this process's own child, and has not been waited for, so the number is still its own. */
  kill (ssh, SIGKILL);
  waitpid (ssh, NULL, 0);
  return -1;
}

GError *
helm_dial_close (HelmDial *self, const HelmMembership *membership)
{
  int status = self->ssh > 0 ? await_ssh (self->ssh) : -1;
  g_autofree char *complaint = dup_complaint (self->errors_fd);
  gboolean by_ssh = status == STATUS_SSH_FAILED && complaint;
  GError *error = NULL;

  if (self->errors_fd >= 0)
    close (self->errors_fd);
  if (status == STATUS_NOT_FOUND)
    helm_fail (&error, HELM_ERROR_UNREACHABLE, _ ("gridhelmctl is not on your PATH on %s"),
               helm_address_get_host (membership->master));
  else if (by_ssh && strstr (complaint, "Permission denied"))
    helm_fail (&error, HELM_ERROR_DENIED,
               _ ("%s Joining needs a key that works unattended; see ssh-copy-id."), complaint);
  else if (by_ssh && strstr (complaint, "Host key verification failed"))
    helm_fail (&error, HELM_ERROR_DENIED,
               _ ("%s Log in once with ssh, or use --accept-new for an unknown key."), complaint);
  else
    helm_fail (&error, HELM_ERROR_UNREACHABLE, "%s", complaint ? complaint : _ ("The connection was closed"));
  return error;
}
