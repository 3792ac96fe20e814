/* bridge: joins standard input and output to the master's socket, for a console on another machine. */
#include "config.h"

#include "cli/ctl/ctl.h"
#include "common/site-server.h"

#include <errno.h>
#include <fcntl.h>
#include <glib-unix.h>
#include <stdio.h>
#include <sys/socket.h>

typedef struct
{
  int input;
  int server;
} Ends;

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
  const Ends *ends = data;

  copy_until_end (ends->input, ends->server);
  shutdown (ends->server, SHUT_WR);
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
  HelmConnectMode mode = line->options[HELM_CTL_NO_START] ? HELM_CONNECT_ONLY : HELM_CONNECT_START;
  g_autoptr (GError) error = NULL;
  static Ends ends;

  /* A submission without a script reads standard input, which must not be the console's messages. */
  ends.input = fcntl (STDIN_FILENO, F_DUPFD_CLOEXEC, 0);
  if (ends.input < 0 || !freopen ("/dev/null", "r", stdin))
    helm_cli_die ("%s", g_strerror (errno));
  ends.server =
      line->options[HELM_CTL_FILES] ? helm_site_server_start (&error) : connect_to_master (mode, &error);
  if (ends.server < 0 || !g_unix_set_fd_nonblocking (ends.server, FALSE, &error))
    helm_cli_die ("%s", error->message);
  (void) signal (SIGPIPE, SIG_IGN);

  /* Each direction blocks by itself, so that neither can hold up the other. */
  g_thread_unref (g_thread_new ("input", send_input, &ends));
  copy_until_end (ends.server, STDOUT_FILENO);
  return EXIT_SUCCESS;
}
