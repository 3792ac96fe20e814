#include "config.h"

#include "agents/files.h"
#include "agents/folder.h"
#include "common/error.h"
#include "common/paths.h"

#include <fcntl.h>
#include <glib/gi18n-lib.h>
#include <stdio.h>
#include <sys/utsname.h>
#include <unistd.h>

const char *
helm_arch_name (void)
{
  static const char *name;
  struct utsname kernel;

  if (!name && uname (&kernel) == 0)
    {
      g_autofree char *plain = g_strconcat ("lx-", kernel.machine, NULL);

      name = g_intern_string (g_str_equal (plain, "lx-x86_64")    ? "lx-amd64"
                              : g_str_equal (plain, "lx-aarch64") ? "lx-arm64"
                                                                  : plain);
    }
  return name;
}

char *
helm_folder_get_commands (const char *folder)
{
  return g_build_filename (folder, HELM_SGE_ROOT, "bin", helm_arch_name (), NULL);
}

/* Running jobs may use the links at any moment, so each is replaced in one step. */
static gboolean
link_commands (const char *commands, GError **error)
{
  static const char *const names[] = { "qsub",    "qstat",  "qdel",   "qhold", "qrls",
                                       "qalter",  "qmod",   "qhost",  "qacct", "qconf",
                                       "qselect", "qquota", "qresub", "qrsh",  "gridhelmctl" };
  g_autofree char *program = helm_sibling_program ("gridhelmctl");
  g_autofree char *draft = g_build_filename (commands, ".new", NULL);

  unlink (draft);
  for (gsize i = 0; i < G_N_ELEMENTS (names); i++)
    {
      g_autofree char *path = g_build_filename (commands, names[i], NULL);
      g_autofree char *target = g_file_read_link (path, NULL);

      if (g_strcmp0 (target, program) != 0 && (symlink (program, draft) < 0 || rename (draft, path) < 0))
        return helm_fail_errno (error, _ ("Cannot make the link %s"), path);
    }
  return TRUE;
}

static gboolean
write_text (const char *folder, const char *name, const char *text, GError **error)
{
  g_autofree char *path = g_build_filename (folder, name, NULL);
  g_autofree char *old = helm_read_in (folder, name);

  return g_strcmp0 (old, text) == 0 ||
         g_file_set_contents_full (path, text, -1, G_FILE_SET_CONTENTS_CONSISTENT, 0600, error);
}

/* Jobs reach the commands only through the links, and a running shepherd does not need its file. */
static void
remove_other_builds (const char *folder)
{
  g_autofree char *program = helm_sibling_program ("gridhelmctl");
  g_autofree char *own = g_path_get_dirname (program);
  g_autoptr (GDir) entries = g_dir_open (folder, 0, NULL);

  for (const char *name; entries && (name = g_dir_read_name (entries));)
    if (g_str_has_prefix (name, "bin-") && !g_str_equal (name, basename (own)))
      {
        g_autofree char *path = g_build_filename (folder, name, NULL);

        helm_remove_tree (path);
      }
}

gboolean
helm_folder_prepare (const char *folder, GError **error)
{
  g_autofree char *spool = g_build_filename (folder, HELM_SPOOL_FOLDER, NULL);
  g_autofree char *shepherds = g_build_filename (folder, HELM_SHEPHERDS_FOLDER, NULL);
  g_autofree char *common = g_build_filename (folder, HELM_SGE_ROOT, HELM_SGE_CELL, "common", NULL);
  g_autofree char *commands = helm_folder_get_commands (folder);
  g_autofree char *quoted = g_shell_quote (commands);
  /* Scripts source this to find the commands again after they have reset PATH. */
  g_autofree char *settings = g_strdup_printf ("PATH=%s:$PATH; export PATH\n", quoted);

  if (!(helm_make_private_folder (spool, error) && helm_make_private_folder (shepherds, error) &&
        helm_make_private_folder (common, error) && helm_make_private_folder (commands, error) &&
        link_commands (commands, error)))
    return FALSE;
  remove_other_builds (folder);
  return write_text (common, "settings.sh", settings, error) &&
         write_text (folder, HELM_ONE_SLOT_HOSTFILE, "localhost slots=1\n", error);
}

char *
helm_folder_get_id (const char *folder, GError **error)
{
  g_autofree char *path = g_build_filename (folder, "id", NULL);
  g_autofree char *id = helm_read_at (AT_FDCWD, path, NULL);

  if (id && g_uuid_string_is_valid (id))
    return g_steal_pointer (&id);
  g_free (id);
  id = g_uuid_string_random ();
  if (!g_file_set_contents_full (path, id, -1, G_FILE_SET_CONTENTS_CONSISTENT | G_FILE_SET_CONTENTS_DURABLE,
                                 0600, error))
    return NULL;
  return g_steal_pointer (&id);
}
