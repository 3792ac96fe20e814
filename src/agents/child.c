#include "config.h"

#include "agents/child.h"
#include "agents/tree.h"
#include "common/error.h"

#include <errno.h>
#include <fcntl.h>
#include <glib-unix.h>
#include <glib/gi18n-lib.h>
#include <spawn.h>
#include <sys/pidfd.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/stat.h>
#include <sys/wait.h>

#define TIDY_UP_US (G_USEC_PER_SEC / 2)

struct HelmChild
{
  pid_t pid;
  int pidfd;
  HelmChildExitFunc on_exit;
  gpointer user_data;
};

static void
redirect (posix_spawn_file_actions_t *actions, int fd, int target)
{
  if (fd >= 0)
    posix_spawn_file_actions_adddup2 (actions, fd, target);
  else
    posix_spawn_file_actions_addopen (actions, target, "/dev/null", O_RDWR, 0);
}

pid_t
helm_spawn_role (const char *const *arguments, int stdin_fd, int stdout_fd, GError **error)
{
  g_autoptr (GPtrArray) argv = g_ptr_array_new_null_terminated (8, NULL, TRUE);
  posix_spawn_file_actions_t actions;
  posix_spawnattr_t attributes;
  sigset_t signals;
  pid_t pid;
  int cause;

  g_ptr_array_add (argv, program_invocation_name);
  for (; *arguments; arguments++)
    g_ptr_array_add (argv, (gpointer) *arguments);

  posix_spawn_file_actions_init (&actions);
  redirect (&actions, stdin_fd, STDIN_FILENO);
  redirect (&actions, stdout_fd, STDOUT_FILENO);
  posix_spawn_file_actions_addclosefrom_np (&actions, STDERR_FILENO + 1);
  posix_spawnattr_init (&attributes);
  posix_spawnattr_setflags (&attributes, POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETSIGMASK);
  sigfillset (&signals);
  posix_spawnattr_setsigdefault (&attributes, &signals);
  sigemptyset (&signals);
  posix_spawnattr_setsigmask (&attributes, &signals);

  /* This name still works after an upgrade has replaced the file. */
  cause = posix_spawn (&pid, "/proc/self/exe", &actions, &attributes, (char **) argv->pdata, environ);
  posix_spawn_file_actions_destroy (&actions);
  posix_spawnattr_destroy (&attributes);
  if (cause == 0)
    return pid;
  errno = cause;
  helm_fail_errno (error, _ ("Cannot start a process"));
  return -1;
}

static gboolean
on_exited (int fd, GIOCondition condition, gpointer data)
{
  g_autofree HelmChild *self = data;
  int status = 0;

  waitpid (self->pid, &status, 0);
  close (self->pidfd);
  if (self->on_exit)
    self->on_exit (status, self->user_data);
  return G_SOURCE_REMOVE;
}

HelmChild *
helm_child_start (const char *const *arguments, int stdin_fd, int stdout_fd, HelmChildExitFunc on_exit,
                  gpointer user_data, GError **error)
{
  HelmChild child = { helm_spawn_role (arguments, stdin_fd, stdout_fd, error), -1, on_exit, user_data };
  HelmChild *self;

  if (child.pid < 0)
    return NULL;
  child.pidfd = pidfd_open (child.pid, 0);
  if (child.pidfd < 0)
    {
      helm_fail_errno (error, _ ("Cannot watch a process"));
      return NULL;
    }
  self = g_memdup2 (&child, sizeof child);
  g_unix_fd_add (self->pidfd, G_IO_IN, on_exited, self);
  return self;
}

void
helm_child_stop (HelmChild *self)
{
  self->on_exit = NULL;
  pidfd_send_signal (self->pidfd, SIGTERM, NULL, 0);
}

int
helm_open_signals (const int *numbers)
{
  sigset_t signals;

  sigemptyset (&signals);
  for (; *numbers; numbers++)
    sigaddset (&signals, *numbers);
  sigprocmask (SIG_BLOCK, &signals, NULL);
  return signalfd (-1, &signals, SFD_CLOEXEC | SFD_NONBLOCK);
}

int
helm_shell_status (int wait_status)
{
  return WIFSIGNALED (wait_status) ? 128 + WTERMSIG (wait_status) : WEXITSTATUS (wait_status);
}

static int
wait_for_child (pid_t child, const sigset_t *signals)
{
  int status;

  while (sigwaitinfo (signals, NULL) != SIGTERM)
    for (pid_t pid; (pid = waitpid (-1, &status, WNOHANG)) > 0;)
      if (pid == child)
        return helm_shell_status (status);
  return 128 + SIGTERM;
}

/* A profile or a sensor may hold a lock file, as pyenv's does, that it only removes if it can. */
static void
let_children_tidy_up (void)
{
  gint64 deadline = g_get_monotonic_time () + TIDY_UP_US;

  helm_tree_signal (SIGTERM);
  for (pid_t pid; (pid = waitpid (-1, NULL, WNOHANG)) >= 0 && g_get_monotonic_time () < deadline;)
    if (pid == 0)
      g_usleep (TIDY_UP_US / 100);
}

static gboolean
fork_guard (gboolean gentle, GError **error)
{
  sigset_t signals, before;
  pid_t child;
  int status;

  sigemptyset (&signals);
  sigaddset (&signals, SIGCHLD);
  sigaddset (&signals, SIGTERM);
  sigprocmask (SIG_BLOCK, &signals, &before);
  prctl (PR_SET_CHILD_SUBREAPER, 1);
  child = fork ();
  if (child < 0)
    return helm_fail_errno (error, _ ("Cannot start a process"));
  if (child == 0)
    {
      sigprocmask (SIG_SETMASK, &before, NULL);
      return TRUE;
    }
  prctl (PR_SET_NAME, "gridhelm-guard");
  close (STDIN_FILENO);
  close (STDOUT_FILENO);
  status = wait_for_child (child, &signals);
  if (gentle)
    let_children_tidy_up ();
  helm_tree_kill_sync ();
  _exit (status);
}

gboolean
helm_guard_fork (GError **error)
{
  return fork_guard (FALSE, error);
}

static int
run_guarded (char **arguments, int error_fd)
{
  prctl (PR_SET_PDEATHSIG, SIGTERM);
  if (!fork_guard (TRUE, NULL))
    return 126;
  umask (022); /* the agent's own is private */
  dup2 (error_fd, STDERR_FILENO);
  execvp (arguments[0], arguments + 1);
  return errno == ENOENT ? 127 : 126;
}

/* What profiles and sensors complain of would fill the agent's log. */
int
helm_run_main (char **arguments)
{
  return run_guarded (arguments, open ("/dev/null", O_WRONLY | O_CLOEXEC));
}

int
helm_check_main (char **arguments)
{
  return run_guarded (arguments, STDOUT_FILENO);
}
