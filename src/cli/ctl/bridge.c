/* bridge: joins standard input and output to the master's socket, for a console on another machine. */
#include "config.h"

#include "cli/ctl/ctl.h"

#include <errno.h>
#include <fcntl.h>
#include <glib-unix.h>
#include <sys/socket.h>

static void
copy_until_end (int from, int to)
{
  char bytes[65536];
  ssize_t length;

  while ((length = TEMP_FAILURE_RETRY (read (from, bytes, sizeof bytes))) > 0)
    for (ssize_t done = 0, n; done < length; done += n)
      if ((n = TEMP_FAILURE_RETRY (write (to, bytes + done, length - done))) < 0)
        return;
}

static gpointer
send_input (gpointer data)
{
  copy_until_end (STDIN_FILENO, GPOINTER_TO_INT (data));
  shutdown (GPOINTER_TO_INT (data), SHUT_WR);
  return NULL;
}

static int
connect_to_master (HelmConnectMode mode, GError **error)
{
  /* Our greeting goes unsent: the console brings its own, with its own version. */
  g_autoptr (HelmChannel) channel = helm_client_connect (mode, error);
  int fd = channel ? fcntl (helm_channel_get_fd (channel), F_DUPFD_CLOEXEC, 0) : -1;

  if (channel && fd < 0)
    helm_fail_errno (error, "fcntl");
  return fd;
}

int
helm_ctl_bridge (const HelmCtlLine *line)
{
  g_autoptr (GError) error = NULL;
  int master =
      connect_to_master (line->options[HELM_CTL_NO_START] ? HELM_CONNECT_ONLY : HELM_CONNECT_START, &error);

  if (master < 0 || !g_unix_set_fd_nonblocking (master, FALSE, &error))
    helm_cli_die ("%s", error->message);
  (void) signal (SIGPIPE, SIG_IGN);

  /* Each direction blocks by itself, so that neither can hold up the other. */
  g_thread_unref (g_thread_new ("input", send_input, GINT_TO_POINTER (master)));
  copy_until_end (master, STDOUT_FILENO);
  return EXIT_SUCCESS;
}
