#include "common/ssh-config.h"

#include <errno.h>
#include <ftw.h>
#include <stdio.h>

static void
write_file (const char *name, const char *text)
{
  g_autofree char *path = g_build_filename (g_get_home_dir (), name, NULL);
  g_autofree char *folder = g_path_get_dirname (path);

  g_assert_no_errno (g_mkdir_with_parents (folder, 0700));
  g_assert_true (g_file_set_contents (path, text, -1, NULL));
}

static void
assert_hosts (const char *path, const char *want)
{
  g_auto (GStrv) hosts = helm_ssh_config_list_hosts (path);
  g_autofree char *joined = g_strjoinv (" ", hosts);

  g_assert_cmpstr (joined, ==, want);
}

static void
test_names_without_patterns (void)
{
  write_file (".ssh/config", "\uFEFFHost a b # ana's c\r\n"
                             "  HostName d\r\n"
                             "\thost=\"gpu_box\" *.lab !e n? n[1-2] A\n"
                             "#Host f\n"
                             "Match host g\n"
                             "Host\n"
                             "HOST = h");
  assert_hosts (NULL, "a b gpu_box h");
}

static void
test_includes (void)
{
  write_file (".ssh/config", "Include parts/*.conf \"~/my hosts\" missing /dev/zero\nHost a\n");
  write_file (".ssh/parts/1.conf", "Host b\nInclude config\n");
  write_file (".ssh/parts/2.conf", "Host c\n");
  write_file ("my hosts", "Host d\n");
  assert_hosts (NULL, "a b c d");
}

static void
test_missing_file (void)
{
  assert_hosts ("/missing", "");
  assert_hosts ("/", "");
}

static int
remove_entry (const char *path, const struct stat *status, int type, struct FTW *walk)
{
  return remove (path);
}

int
main (int argc, char **argv)
{
  /* G_TEST_OPTION_ISOLATE_DIRS would do this, but leaks in GLib 2.74. */
  g_autofree char *home = g_dir_make_tmp (NULL, NULL);
  int status;

  g_setenv ("HOME", home, TRUE);
  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/ssh-config/names-without-patterns", test_names_without_patterns);
  g_test_add_func ("/ssh-config/includes", test_includes);
  g_test_add_func ("/ssh-config/missing-file", test_missing_file);
  status = g_test_run ();
  nftw (home, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
  return status;
}
