#include "config.h"

#include "common/error.h"
#include "common/staging/content.h"
#include "common/staging/landing.h"

#include <errno.h>
#include <fcntl.h>
#include <glib/gi18n-lib.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#define NANOSECONDS 1000000000
#define BUFFER_BYTES (64 << 10)

static gboolean
fail_to_write (const HelmStagedFile *file, GError **error)
{
  return helm_fail_errno (error, _ ("Cannot write %s"), file->path);
}

static int
enter (int parent_fd, const char *name, mode_t mode)
{
  int flags = O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC;
  int fd = openat (parent_fd, name, flags);

  if (fd >= 0 || errno != ENOENT || (mkdirat (parent_fd, name, mode) < 0 && errno != EEXIST))
    return fd;
  return openat (parent_fd, name, flags);
}

/* The folder that holds @file, or @file itself if it is one. */
static int
open_parent (int folder_fd, const HelmStagedFile *file, GError **error)
{
  g_auto (GStrv) names = g_strsplit (file->path, "/", -1);
  g_auto (HelmFd) fd = fcntl (folder_fd, F_DUPFD_CLOEXEC, 0);

  for (char **name = names; fd >= 0 && *name && (name[1] || !file->id); name++)
    {
      g_auto (HelmFd) outer = g_steal_fd (&fd);
      struct stat obstacle;

      fd = enter (outer, *name, name[1] ? ACCESSPERMS : (file->mode & ACCESSPERMS) | S_IRWXU);
      if (fd < 0 && errno == ENOTDIR && fstatat (outer, *name, &obstacle, AT_SYMLINK_NOFOLLOW) == 0 &&
          S_ISLNK (obstacle.st_mode))
        {
          helm_fail (error, HELM_ERROR_FAILED,
                     _ ("Cannot write %s: “%s” is a link, which may lead out of the folder"), file->path,
                     *name);
          return -1;
        }
    }
  if (fd < 0)
    fail_to_write (file, error);
  return g_steal_fd (&fd);
}

HelmLanding *
helm_landing_new (int folder_fd, const HelmStagedFile *file, const char *tag, GError **error)
{
  g_autoptr (HelmLanding) self = g_new (HelmLanding, 1);

  *self = (HelmLanding){ file, open_parent (folder_fd, file, error), NULL, -1 };
  if (self->parent_fd < 0)
    return NULL;
  if (!file->id)
    return g_steal_pointer (&self);
  self->hidden_name = g_strconcat (".gridhelm-", tag, HELM_PART_SUFFIX, NULL);
  unlinkat (self->parent_fd, self->hidden_name, 0);
  self->fd = openat (self->parent_fd, self->hidden_name, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
  if (self->fd >= 0)
    return g_steal_pointer (&self);
  fail_to_write (file, error);
  return NULL;
}

/* How much of the stream @fd has from @mark on: all, or what reaches to its end. 0 if it has something else.
 */
static gint64
count_added (const HelmLanding *self, int fd, gint64 mark)
{
  char ours[BUFFER_BYTES], theirs[BUFFER_BYTES];
  gint64 n_same = 0;

  for (ssize_t n; (n = pread (self->fd, ours, sizeof ours, n_same)) > 0 &&
                  (n = pread (fd, theirs, n, mark + n_same)) > 0;
       n_same += n)
    if (memcmp (ours, theirs, n) != 0)
      return 0;
  return n_same;
}

gint64
helm_landing_place (HelmLanding *self, gint64 mark)
{
  g_auto (HelmFd) fd =
      openat (self->parent_fd, basename (self->file->path), O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
  struct stat earlier;

  if (fstat (fd, &earlier) < 0 || !S_ISREG (earlier.st_mode))
    return 0;
  self->n_added = mark >= 0 && mark < earlier.st_size ? count_added (self, fd, mark) : 0;
  return self->n_added > 0 ? mark : earlier.st_size;
}

/* Linux writes at the end of a file that is open for appending, whatever the offset. */
static gboolean
append (const HelmLanding *self, int fd, gint64 size_before, gboolean durable)
{
  char buffer[BUFFER_BYTES];
  gint64 offset = self->n_added;
  ssize_t n;
  int cause;

  while ((n = pread (self->fd, buffer, sizeof buffer, offset)) > 0 && helm_write_at (fd, buffer, n, 0))
    offset += n;
  if (n == 0 && (!durable || fsync (fd) == 0))
    return TRUE;
  cause = errno;
  if (ftruncate (fd, size_before) == 0)
    errno = cause;
  return FALSE;
}

static gboolean
take_name (HelmLanding *self, const char *name, gboolean durable)
{
  const HelmStagedFile *file = self->file;
  const struct timespec times[] = { { .tv_nsec = UTIME_OMIT },
                                    { file->changed_ns / NANOSECONDS, file->changed_ns % NANOSECONDS } };

  /* Some file systems have neither, and the content is what counts. */
  fchmod (self->fd, file->mode & ACCESSPERMS);
  futimens (self->fd, times);
  if ((durable && fsync (self->fd) < 0) ||
      renameat (self->parent_fd, self->hidden_name, self->parent_fd, name) < 0)
    return FALSE;
  g_clear_pointer (&self->hidden_name, g_free);
  return TRUE;
}

gboolean
helm_landing_finish (HelmLanding *self, gboolean durable, GError **error)
{
  const char *name = basename (self->file->path);
  g_auto (HelmFd) earlier_fd = -1;
  struct stat earlier;

  if (!self->file->id)
    return TRUE;
  if (!self->file->stream || fstatat (self->parent_fd, name, &earlier, AT_SYMLINK_NOFOLLOW) < 0 ||
      !S_ISREG (earlier.st_mode))
    return take_name (self, name, durable) || fail_to_write (self->file, error);
  earlier_fd = openat (self->parent_fd, name, O_WRONLY | O_APPEND | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
  return (earlier_fd >= 0 && append (self, earlier_fd, earlier.st_size, durable)) ||
         fail_to_write (self->file, error);
}

void
helm_landing_free (HelmLanding *self)
{
  helm_fd_clear (&self->fd);
  if (self->hidden_name)
    unlinkat (self->parent_fd, self->hidden_name, 0);
  helm_fd_clear (&self->parent_fd);
  g_free (self->hidden_name);
  g_free (self);
}
