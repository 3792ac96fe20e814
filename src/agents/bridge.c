#include "config.h"

#include "agents/bridge.h"
#include "agents/child.h"
#include "agents/files.h"
#include "agents/folder.h"
#include "agents/tree.h"
#include "common/channel.h"
#include "common/error.h"
#include "common/paths.h"
#include "common/record.h"
#include "common/text.h"

#include <errno.h>
#include <fcntl.h>
#include <glib-unix.h>
#include <glib/gi18n-lib.h>
#include <poll.h>
#include <stdint.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/wait.h>

#define GREETING_TIMEOUT_MS 20000
#define MAX_TRIES 3

/* One direction. It reads only when it has written everything, so neither direction can block the other. */
typedef struct
{
  int from;
  int to;
  gsize start;
  gsize end;
  char bytes[65536];
} Lane;

char *
helm_program_identity (void)
{
  struct stat program = { 0 };

  stat ("/proc/self/exe", &program);
  return g_strdup_printf ("%ju:%ju:%jd", (uintmax_t) program.st_dev, (uintmax_t) program.st_ino,
                          (intmax_t) program.st_mtime);
}

/* The agent closes its standard output once it listens. Anything that it writes there is why it cannot. */
static gboolean
start_agent (const char *folder, gboolean for_user, GError **error)
{
  const char *arguments[] = { "serve", folder, for_user ? HELM_FOR_USER : NULL, NULL };
  char complaint[1024];
  int output[2];
  ssize_t n;
  pid_t pid;

  if (!g_unix_open_pipe (output, FD_CLOEXEC, error))
    return FALSE;
  pid = helm_spawn_role (arguments, -1, output[1], error);
  close (output[1]);
  n = read (output[0], complaint, sizeof complaint);
  close (output[0]);
  if (pid < 0)
    return FALSE;
  waitpid (pid, NULL, 0);
  return n <= 0 || helm_fail (error, HELM_ERROR_FAILED, "%.*s", (int) n, complaint);
}

/* An agent of another build exits instead of answering. Its jobs run on, and its successor adopts them. */
static HelmChannel *
greet (const char *folder, GError **error)
{
  g_autofree char *path = g_build_filename (folder, HELM_BRIDGE_SOCKET, NULL);
  g_autofree char *identity = helm_program_identity ();
  g_auto (GStrv) ssh = g_strsplit (helm_or_empty (g_getenv ("SSH_CONNECTION")), " ", -1);
  g_autoptr (HelmChannel) channel = NULL;
  g_autoptr (GVariant) reply = NULL;
  int fd = helm_socket_connect (path, error);

  if (fd < 0)
    return NULL;
  channel = helm_channel_new (fd);
  reply = helm_channel_call_sync (
      channel, "bridge",
      helm_dict_new ("program", g_variant_new_string (identity), "ssh_address",
                     helm_variant_new_text (g_strv_length (ssh) > 2 ? ssh[2] : NULL), NULL),
      GREETING_TIMEOUT_MS, error);
  return reply ? g_steal_pointer (&channel) : NULL;
}

static HelmChannel *
reach_agent (const char *folder, gboolean for_user, GError **error)
{
  g_autofree char *lock_path = g_build_filename (folder, HELM_BRIDGE_LOCK, NULL);
  HelmChannel *channel;
  int lock;

  if (!helm_tree_check_kernel (error) || !helm_make_private_folder (folder, error))
    return NULL;
  lock = open (lock_path, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
  if (lock < 0)
    {
      helm_fail_errno (error, _ ("Cannot write %s"), lock_path);
      return NULL;
    }
  flock (lock, LOCK_EX);
  channel = greet (folder, NULL);
  for (int n = 1; !channel && n <= MAX_TRIES && start_agent (folder, for_user, error); n++)
    channel = greet (folder, n == MAX_TRIES ? error : NULL);
  close (lock);
  return channel;
}

static gboolean
move_bytes (Lane *lane)
{
  ssize_t n;

  if (lane->start == lane->end)
    {
      n = read (lane->from, lane->bytes, sizeof lane->bytes);
      if (n <= 0)
        return n < 0 && errno == EAGAIN;
      lane->start = 0;
      lane->end = n;
    }
  n = write (lane->to, lane->bytes + lane->start, lane->end - lane->start);
  if (n < 0)
    return errno == EAGAIN;
  lane->start += n;
  return TRUE;
}

static struct pollfd
watch_lane (const Lane *lane)
{
  return lane->start == lane->end ? (struct pollfd){ lane->from, POLLIN, 0 }
                                  : (struct pollfd){ lane->to, POLLOUT, 0 };
}

void
helm_bridge_carry (int agent)
{
  static Lane down, up;

  down.from = STDIN_FILENO;
  down.to = up.from = agent;
  up.to = STDOUT_FILENO;
  g_unix_set_fd_nonblocking (agent, TRUE, NULL);
  g_unix_set_fd_nonblocking (STDOUT_FILENO, TRUE, NULL);
  for (;;)
    {
      /* The third entry notices a displaced bridge whose own connection is dead and full. */
      struct pollfd watches[] = { watch_lane (&up), watch_lane (&down), { agent, 0, 0 } };

      if (poll (watches, G_N_ELEMENTS (watches), -1) < 0)
        continue;
      if (watches[0].revents ? !move_bytes (&up) : watches[2].revents != 0)
        return;
      if (watches[1].revents && !watches[2].revents && !move_bytes (&down))
        return;
    }
}

/* A switchboard reads no standard error, and gets a failure as a message. */
static int
run_bridge (const char *path, gboolean to_switchboard, gboolean for_user)
{
  g_autofree char *folder = g_canonicalize_filename (path, NULL);
  g_autoptr (GError) error = NULL;
  g_autoptr (HelmChannel) channel = reach_agent (folder, for_user, &error);

  (void) signal (SIGPIPE, SIG_IGN);
  if (!error)
    helm_bridge_carry (helm_channel_get_fd (channel));
  else if (!to_switchboard)
    g_printerr ("%s\n", error->message);
  else
    {
      channel = helm_channel_new (STDOUT_FILENO);
      helm_channel_reply_error (channel, 0, error);
      helm_channel_try_flush (channel);
    }
  return error ? EXIT_FAILURE : EXIT_SUCCESS;
}

int
helm_bridge_main (char **arguments)
{
  return run_bridge (arguments[0], FALSE, FALSE);
}

int
helm_host_bridge_main (char **arguments)
{
  return run_bridge (arguments[0], TRUE, FALSE);
}

int
helm_user_bridge_main (char **arguments)
{
  return run_bridge (arguments[0], TRUE, TRUE);
}
