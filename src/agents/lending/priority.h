/* Lowers the priority of a whole session. */
#pragma once

#include <fcntl.h>
#include <glib.h>
#include <unistd.h>

/* With the kernel's autogroups, which desktops have, a process's nice value only counts within its session,
 * and each job has a session of its own. This is safe between fork and exec. */
static inline void
helm_lower_session_priority (int nice)
{
  const char digits[] = { (char) ('0' + MIN (nice, 19) / 10), (char) ('0' + MIN (nice, 19) % 10) };
  int fd = open ("/proc/self/autogroup", O_WRONLY | O_CLOEXEC);
  G_GNUC_UNUSED ssize_t n_written;

  if (fd < 0)
    return;
  n_written = write (fd, digits, sizeof digits); /* NOLINT(clang-analyzer-deadcode.DeadStores): best effort */
  close (fd);
}
