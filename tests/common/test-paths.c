#include "common/error.h"
#include "common/paths.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

static void
test_grid_folder (void)
{
  static const struct
  {
    const char *home, *grid, *want;
  } cases[] = {
    { "/srv/helm", "", "/srv/helm/default" },
    { "/srv//x/../helm/", "big", "/srv/helm/big" },
    { "/srv", "a/b", NULL },
    { "/srv", "..", NULL },
  };

  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++)
    {
      g_autofree char *folder = NULL;

      g_setenv ("GRIDHELM_HOME", cases[i].home, TRUE);
      g_setenv ("GRIDHELM_GRID", cases[i].grid, TRUE);
      folder = helm_grid_folder (NULL);
      g_assert_cmpstr (folder, ==, cases[i].want);
    }
}

static void
test_folder_becomes_private (void)
{
  g_autofree char *folder = g_dir_make_tmp (NULL, NULL);
  struct stat status;

  g_assert_no_errno (chmod (folder, 0777));
  g_assert_true (helm_make_private_folder (folder, NULL));
  g_assert_no_errno (stat (folder, &status));
  g_assert_cmpint (status.st_mode & 0777, ==, 0700);
  g_assert_no_errno (rmdir (folder));
  g_assert_false (helm_make_private_folder ("/dev/null/folder", NULL));
}

static void
test_socket_with_a_long_path (void)
{
  g_autofree char *padding = g_strnfill (200, 'x');
  g_autofree char *pattern = g_strconcat (padding, "XXXXXX", NULL);
  g_autofree char *folder = g_dir_make_tmp (pattern, NULL);
  g_autofree char *path = g_build_filename (folder, HELM_MASTER_SOCKET, NULL);

  /* First with no socket there, then with the one that the first round left. */
  for (int round = 0; round < 2; round++)
    {
      g_autoptr (GError) error = NULL;
      int listener, client;

      g_assert_cmpint (helm_socket_connect (path, &error), ==, -1);
      g_assert_error (error, HELM_ERROR, HELM_ERROR_UNREACHABLE);
      g_assert_no_errno (listener = helm_socket_listen (path, NULL));
      g_assert_no_errno (client = helm_socket_connect (path, NULL));
      g_assert_true (helm_socket_peer_is_self (client));
      close (client);
      close (listener);
    }
  g_assert_no_errno (unlink (path));
  g_assert_no_errno (rmdir (folder));
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/paths/grid-folder", test_grid_folder);
  g_test_add_func ("/paths/folder-becomes-private", test_folder_becomes_private);
  g_test_add_func ("/paths/socket-with-a-long-path", test_socket_with_a_long_path);
  return g_test_run ();
}
