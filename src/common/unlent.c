#include "config.h"

#include "common/error.h"
#include "common/unlent.h"

#include <errno.h>
#include <fcntl.h>
#include <glib/gi18n-lib.h>
#include <sys/stat.h>
#include <unistd.h>

#define NOTE "Gridhelm runs no jobs on this machine until \"gridhelmctl lend on\".\n"

static char *
get_path (uid_t user)
{
  return g_strdup_printf ("/var/tmp/gridhelm-unlent-%u", (guint) user);
}

/* Reading it keeps it from being cleaned up as unused. */
gboolean
helm_is_unlent_by (uid_t user)
{
  g_autofree char *path = get_path (user);
  int fd = open (path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
  struct stat file;
  gboolean unlent;
  char byte;

  if (fd < 0)
    return FALSE;
  unlent = fstat (fd, &file) == 0 && S_ISREG (file.st_mode) && file.st_uid == user && file.st_nlink == 1 &&
           read (fd, &byte, 1) == 1;
  close (fd);
  return unlent;
}

gboolean
helm_set_unlent (gboolean unlent, GError **error)
{
  g_autofree char *path = get_path (geteuid ());
  mode_t mask;
  gboolean written;

  if (!unlent)
    return !helm_is_unlent_by (geteuid ()) || unlink (path) == 0 ||
           helm_fail_errno (error, _ ("Cannot remove %s"), path);
  /* The agent may run as another user. */
  mask = umask (0);
  written = g_file_set_contents_full (path, NOTE, -1, G_FILE_SET_CONTENTS_CONSISTENT, 0644, error);
  umask (mask);
  return written;
}
