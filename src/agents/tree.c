#include "config.h"

#include "agents/files.h"
#include "agents/tree.h"
#include "common/error.h"

#include <dirent.h>
#include <fcntl.h>
#include <glib/gi18n-lib.h>
#include <signal.h>
#include <sys/pidfd.h>
#include <sys/wait.h>
#include <unistd.h>

/* Kernels before 6.9 refuse it. */
#ifndef PIDFD_SIGNAL_PROCESS_GROUP
#define PIDFD_SIGNAL_PROCESS_GROUP (1U << 2)
#endif

#define MAX_STOP_ROUNDS 8
#define LONGEST_PAUSE_US (G_USEC_PER_SEC / 2)

/* As numbered in proc(5). */
enum
{
  STAT_PARENT = 4,
  STAT_GROUP = 5,
  STAT_MINOR_FAULTS = 10,
  STAT_MAJOR_FAULTS = 12,
  STAT_USER = 14,
  STAT_SYSTEM = 15,
  STAT_CHILDREN_USER = 16,
  STAT_CHILDREN_SYSTEM = 17,
  STAT_START = 22,
  STAT_RESIDENT = 24,
};

/* A process whose children are being visited. */
typedef struct
{
  int fd;
  pid_t pid;
  GArray *children;
} Level;

typedef struct
{
  int number;
  pid_t group;
} Signal;

gboolean
helm_member_parse (HelmMember *self, const char *stat)
{
  /* The command's name, in brackets, may hold anything. */
  const char *name = stat ? strchr (stat, '(') : NULL;
  char *at = name ? strrchr (name, ')') : NULL;
  double tick_s = 1.0 / (double) sysconf (_SC_CLK_TCK);
  gint64 fields[STAT_RESIDENT + 1];

  if (!at || strlen (at) < 3)
    return FALSE;
  g_strlcpy (self->name, name + 1, MIN ((gsize) (at - name), sizeof self->name));
  self->state = at[2];
  at += 3;
  for (int i = STAT_PARENT; i <= STAT_RESIDENT; i++)
    fields[i] = g_ascii_strtoll (at, &at, 10);
  self->parent = (pid_t) fields[STAT_PARENT];
  self->group = (pid_t) fields[STAT_GROUP];
  self->start_ticks = fields[STAT_START];
  self->resident_bytes = fields[STAT_RESIDENT] * sysconf (_SC_PAGESIZE);
  self->user_s = (double) (fields[STAT_USER] + fields[STAT_CHILDREN_USER]) * tick_s;
  self->system_s = (double) (fields[STAT_SYSTEM] + fields[STAT_CHILDREN_SYSTEM]) * tick_s;
  self->minor_faults = fields[STAT_MINOR_FAULTS] + fields[STAT_MINOR_FAULTS + 1];
  self->major_faults = fields[STAT_MAJOR_FAULTS] + fields[STAT_MAJOR_FAULTS + 1];
  return TRUE;
}

static int
pin (pid_t pid)
{
  char path[32];

  g_snprintf (path, sizeof path, "/proc/%d", pid);
  return open (path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
}

gboolean
helm_tree_check_kernel (GError **error)
{
  int fd = pidfd_open (getpid (), 0);

  if (fd >= 0)
    close (fd);
  if (fd < 0 || access ("/proc/thread-self/children", R_OK) < 0)
    return helm_fail (error, HELM_ERROR_FAILED,
                      _ ("The agent needs Linux 5.3 or later, built with CONFIG_PROC_CHILDREN"));
  return TRUE;
}

/* Each thread has children of its own. */
static GArray *
list_children (int process_fd)
{
  GArray *children = g_array_new (FALSE, FALSE, sizeof (pid_t));
  int threads_fd = openat (process_fd, "task", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  DIR *threads = threads_fd < 0 ? NULL : fdopendir (threads_fd);

  if (!threads)
    return children;
  for (const struct dirent *thread; (thread = readdir (threads));)
    {
      g_autofree char *path = g_strconcat (thread->d_name, "/children", NULL);
      g_autofree char *text = thread->d_name[0] == '.' ? NULL : helm_read_at (threads_fd, path, NULL);
      pid_t pid;

      for (char *at = text; at && (pid = (pid_t) g_ascii_strtoll (at, &at, 10)) > 0;)
        g_array_append_val (children, pid);
    }
  closedir (threads);
  return children;
}

/* The parent's number means that parent only if it still exists after the child has named it. */
static gboolean
is_descendant (HelmMember *process, const Level *level)
{
  g_autofree char *stat = helm_read_at (process->fd, "stat", NULL);

  if (!helm_member_parse (process, stat))
    return FALSE;
  return process->parent == getpid () ||
         (process->parent == level->pid && faccessat (level->fd, "stat", F_OK, 0) == 0);
}

static void
descend (GArray *levels, int fd, pid_t pid)
{
  Level level = { fd, pid, list_children (fd) };

  g_array_append_val (levels, level);
}

static void
clear_level (gpointer data)
{
  Level *level = data;

  if (level->fd >= 0)
    close (level->fd);
  g_array_unref (level->children);
}

/* The newest child goes first: it is the living end of a chain of processes that fork and exit. */
void
helm_tree_walk (HelmMemberFunc visit, gpointer user_data)
{
  g_autoptr (GArray) levels = g_array_new (FALSE, FALSE, sizeof (Level));

  g_array_set_clear_func (levels, clear_level);
  descend (levels, pin (getpid ()), getpid ());
  while (levels->len > 0)
    {
      Level *level = &g_array_index (levels, Level, levels->len - 1);
      HelmMember process = { 0 };

      if (level->children->len == 0)
        {
          g_array_remove_index (levels, levels->len - 1);
          continue;
        }
      process.pid = g_array_index (level->children, pid_t, level->children->len - 1);
      g_array_remove_index (level->children, level->children->len - 1);
      process.fd = pin (process.pid);
      if (process.fd < 0)
        continue;
      if (is_descendant (&process, level))
        {
          visit (&process, user_data);
          descend (levels, process.fd, process.pid);
        }
      else
        close (process.fd);
    }
}

static void
send_signal (const HelmMember *process, gpointer data)
{
  pidfd_send_signal (process->fd, ((const Signal *) data)->number, NULL, 0);
}

static void
send_signal_in_group (const HelmMember *process, gpointer data)
{
  if (process->group == ((const Signal *) data)->group)
    send_signal (process, data);
}

/* A job that fills the CPUs also slows this walk, so whole groups go first. A group that a descendant leads
 * holds only descendants. */
static void
kill_member (const HelmMember *process, gpointer data)
{
  if (process->group == process->pid)
    pidfd_send_signal (process->fd, SIGKILL, NULL, PIDFD_SIGNAL_PROCESS_GROUP);
  pidfd_send_signal (process->fd, SIGKILL, NULL, 0);
}

void
helm_tree_kill (void)
{
  helm_tree_walk (kill_member, NULL);
}

void
helm_tree_signal (int number)
{
  helm_tree_walk (send_signal, &(Signal){ number, 0 });
}

void
helm_tree_signal_group (pid_t group, int number)
{
  helm_tree_walk (send_signal_in_group, &(Signal){ number, group });
}

/* Only a process that cannot die makes the pauses grow. */
static gulong
pause_for (gulong pause_us)
{
  g_usleep (pause_us);
  return MIN (pause_us * 2 + 100, LONGEST_PAUSE_US);
}

static void
stop_member (const HelmMember *process, gpointer any_running)
{
  send_signal (process, &(Signal){ SIGSTOP, 0 });
  if (strchr ("RS", process->state))
    *(gboolean *) any_running = TRUE;
}

void
helm_tree_stop (void)
{
  gulong pause_us = 0;

  for (int round = 0; round < MAX_STOP_ROUNDS; round++)
    {
      gboolean any_running = FALSE;

      helm_tree_walk (stop_member, &any_running);
      if (!any_running)
        return;
      pause_us = pause_for (pause_us);
    }
}

void
helm_tree_kill_sync (void)
{
  gulong pause_us = 0;

  for (pid_t pid; (pid = waitpid (-1, NULL, WNOHANG | __WALL)) >= 0;)
    if (pid > 0)
      pause_us = 0;
    else
      {
        helm_tree_kill ();
        pause_us = pause_for (pause_us);
      }
}

char *
helm_member_get_variable (int process_fd, const char *name)
{
  gsize length = 0, n = strlen (name);
  g_autofree char *environment = helm_read_at (process_fd, "environ", &length);

  for (gsize at = 0; environment && at < length; at += strlen (environment + at) + 1)
    if (strncmp (environment + at, name, n) == 0 && environment[at + n] == '=')
      return g_strdup (environment + at + n + 1);
  return NULL;
}

static gboolean
kill_marked (const char *name, const char *value)
{
  g_autoptr (GDir) processes = g_dir_open ("/proc", 0, NULL);
  gboolean found = FALSE;

  for (const char *pid; processes && (pid = g_dir_read_name (processes));)
    {
      int fd = g_ascii_isdigit (*pid) ? pin ((pid_t) g_ascii_strtoll (pid, NULL, 10)) : -1;
      g_autofree char *mark = NULL;

      if (fd < 0)
        continue;
      mark = helm_member_get_variable (fd, name);
      if (mark && g_str_equal (mark, value) && pidfd_send_signal (fd, SIGKILL, NULL, 0) == 0)
        found = TRUE;
      close (fd);
    }
  return found;
}

void
helm_kill_marked_sync (const char *name, const char *value)
{
  for (gulong pause_us = 0; kill_marked (name, value);)
    pause_us = pause_for (pause_us);
}
