#include "config.h"

#include "common/error.h"
#include "common/paths.h"
#include "common/shared-grid.h"
#include "common/text.h"

#include <errno.h>
#include <fcntl.h>
#include <glib/gi18n-lib.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

const char *
helm_grid_name (void)
{
  const char *name = g_getenv ("GRIDHELM_GRID");

  if (!helm_is_empty (name))
    return name;
  return helm_grid_is_shared (HELM_SHARED_GRID) ? HELM_SHARED_GRID : "default";
}

char *
helm_grid_folder (GError **error)
{
  return helm_grid_folder_of (helm_grid_name (), error);
}

char *
helm_grid_folder_of (const char *name, GError **error)
{
  const char *home = g_getenv ("GRIDHELM_HOME");
  g_autofree char *path = NULL;

  if (strchr (name, '/') || name[0] == '.')
    {
      helm_fail (error, HELM_ERROR_INVALID,
                 _ ("GRIDHELM_GRID is “%s”, but a grid’s name cannot hold “/” or start with “.”"), name);
      return NULL;
    }
  path = helm_is_empty (home) ? g_build_filename (g_get_user_state_dir (), "gridhelm", name, NULL)
                              : g_build_filename (home, name, NULL);
  return g_canonicalize_filename (path, NULL);
}

gboolean
helm_make_private_folder (const char *path, GError **error)
{
  struct stat link;
  struct stat folder;

  if (g_mkdir_with_parents (path, 0700) < 0 || lstat (path, &link) < 0 || stat (path, &folder) < 0)
    return helm_fail_errno (error, _ ("Cannot make the folder %s"), path);
  if (link.st_uid != geteuid () || folder.st_uid != geteuid ())
    return helm_fail (error, HELM_ERROR_DENIED, _ ("The folder %s belongs to another user"), path);
  if ((folder.st_mode & 077) && chmod (path, 0700) < 0)
    return helm_fail_errno (error, _ ("Cannot make the folder %s private"), path);
  return TRUE;
}

char *
helm_sibling_program (const char *name)
{
  g_autofree char *self = g_file_read_link ("/proc/self/exe", NULL);
  g_autofree char *folder = g_path_get_dirname (helm_or_empty (self));

  return g_build_filename (folder, name, NULL);
}

/* An address holds 108 bytes, so the socket is named through a descriptor of its folder. */
static int
open_socket (const char *path, gboolean listening)
{
  g_autofree char *folder = g_path_get_dirname (path);
  g_autofree char *name = g_path_get_basename (path);
  struct sockaddr_un address = { .sun_family = AF_UNIX };
  int folder_fd = open (folder, O_PATH | O_DIRECTORY | O_CLOEXEC);
  int fd, result, cause;

  if (folder_fd < 0)
    return -1;
  g_snprintf (address.sun_path, sizeof address.sun_path, "/proc/self/fd/%d/%s", folder_fd, name);
  fd = socket (AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | (listening ? SOCK_NONBLOCK : 0), 0);
  if (listening)
    {
      unlinkat (folder_fd, name, 0);
      result = bind (fd, (struct sockaddr *) &address, sizeof address) < 0 ? -1 : listen (fd, SOMAXCONN);
    }
  else
    result = connect (fd, (struct sockaddr *) &address, sizeof address);

  cause = errno;
  close (folder_fd);
  if (result < 0 && fd >= 0)
    close (fd);
  errno = cause;
  return result < 0 ? -1 : fd;
}

int
helm_socket_listen (const char *path, GError **error)
{
  int fd = open_socket (path, TRUE);

  if (fd < 0)
    helm_fail_errno (error, _ ("Cannot listen on %s"), path);
  return fd;
}

static gint64
get_peer_uid (int fd)
{
  struct ucred peer;

  return getsockopt (fd, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){ sizeof peer }) == 0 ? (gint64) peer.uid
                                                                                           : -1;
}

int
helm_socket_connect (const char *path, GError **error)
{
  int fd = open_socket (path, FALSE);

  if (fd < 0 && (errno == ENOENT || errno == ECONNREFUSED))
    helm_fail (error, HELM_ERROR_UNREACHABLE, _ ("Nothing listens on %s"), path);
  else if (fd < 0)
    helm_fail_errno (error, _ ("Cannot connect to %s"), path);
  else if (!helm_socket_peer_is_self (fd) && !helm_shared_socket_is_of (path, get_peer_uid (fd)))
    {
      close (fd);
      helm_fail (error, HELM_ERROR_DENIED, _ ("The socket %s belongs to another user"), path);
      return -1;
    }
  return fd;
}

gboolean
helm_socket_peer_is_self (int fd)
{
  return get_peer_uid (fd) == geteuid ();
}
