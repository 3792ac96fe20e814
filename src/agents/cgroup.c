#include "config.h"

#include "agents/cgroup.h"
#include "agents/files.h"
#include "common/text.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/sched.h>
#include <signal.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/xattr.h>
#include <unistd.h>

#define REMOVAL_PAUSE_US 10000

/* Root owns every cgroup, so only systemd's mark tells which ones it may manage. */
static gboolean
is_delegated (const char *group)
{
  struct stat folder;

  if (geteuid () != 0)
    return stat (group, &folder) == 0 && folder.st_uid == geteuid ();
  return getxattr (group, "user.delegate", NULL, 0) > 0 || getxattr (group, "trusted.delegate", NULL, 0) > 0;
}

char *
helm_cgroup_find_delegated (void)
{
  g_autofree char *membership = helm_read_in ("/proc/self", "cgroup");
  const char *line = strstr (helm_or_empty (membership), "0::/");
  const char *mount =
      access ("/sys/fs/cgroup/cgroup.controllers", F_OK) == 0 ? "/sys/fs/cgroup" : "/sys/fs/cgroup/unified";
  g_autofree char *group = NULL;

  if (!line)
    return NULL;
  line += strlen ("0::");
  group = g_strdup_printf ("%s%.*s", mount, (int) strcspn (line, "\n"), line);
  return is_delegated (group) ? g_steal_pointer (&group) : NULL;
}

char *
helm_cgroup_make (const char *parent, const char *name)
{
  g_autofree char *group = parent ? g_strconcat (parent, "/gridhelm-", name, NULL) : NULL;

  return group && mkdir (group, 0755) == 0 ? g_steal_pointer (&group) : NULL;
}

/* Moving a process afterwards would cost milliseconds. */
pid_t
helm_cgroup_fork (const char *group)
{
  int fd = group ? open (group, O_RDONLY | O_DIRECTORY | O_CLOEXEC) : -1;
  struct clone_args arguments = { .flags = CLONE_INTO_CGROUP, .exit_signal = SIGCHLD, .cgroup = fd };
  pid_t pid = -1;

  if (fd >= 0)
    {
      pid = (pid_t) syscall (SYS_clone3, &arguments, sizeof arguments);
      close (fd);
    }
  return pid < 0 ? fork () : pid;
}

void
helm_cgroup_kill (const char *group)
{
  g_autofree char *path = group ? g_build_filename (group, "cgroup.kill", NULL) : NULL;

  if (path)
    helm_write_file (path, 0, "1", 1);
}

static gboolean
is_populated (const char *group)
{
  g_autofree char *events = helm_read_in (group, "cgroup.events");

  return helm_find_number (events, "populated ") > 0;
}

void
helm_cgroup_remove_sync (const char *group)
{
  if (!group || rmdir (group) == 0 || errno != EBUSY)
    return;
  for (helm_cgroup_kill (group); is_populated (group);)
    g_usleep (REMOVAL_PAUSE_US);
  helm_remove_tree (group);
}
