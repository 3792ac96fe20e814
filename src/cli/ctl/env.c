/* env: lays out an SGE_ROOT with the q commands in the grid's folder. It needs no master. */
#include "config.h"

#include "cli/commands.h"
#include "cli/ctl/ctl.h"
#include "cli/ctl/output.h"
#include "common/paths.h"

#include <glib/gi18n-lib.h>
#include <stdio.h>
#include <unistd.h>

#define CELL "default"

/* Other shells may be using the link or making it too, so it is replaced in one step. */
static gboolean
make_link (const char *folder, const char *name, const char *target, GError **error)
{
  g_autofree char *path = g_build_filename (folder, name, NULL);
  g_autofree char *old_target = g_file_read_link (path, NULL);
  g_autofree char *draft = NULL;

  if (g_strcmp0 (old_target, target) == 0)
    return TRUE;
  draft = g_strdup_printf ("%s.%08x", path, g_random_int ());
  if (symlink (target, draft) < 0 || rename (draft, path) < 0)
    return helm_fail_errno (error, _ ("Cannot make the link %s"), path);
  return TRUE;
}

/* NULL if the file is not installed beside the program. */
static char *
find_installed (const char *name)
{
  g_autofree char *share = helm_sibling_program ("../share");
  g_autofree char *path = g_canonicalize_filename (name, share);

  return g_file_test (path, G_FILE_TEST_EXISTS) ? g_steal_pointer (&path) : NULL;
}

/* man looks beside each folder on PATH, so "man qsub" then describes the qsub that runs. Packages compress
 * their pages. */
static gboolean
link_page (const char *root, const char *command, const char *suffix, GError **error)
{
  g_autofree char *installed_name = g_strdup_printf ("man/man1/gridhelm-%s%s", command, suffix);
  g_autofree char *page = find_installed (installed_name);
  g_autofree char *folder = g_build_filename (root, "man", "man1", NULL);
  g_autofree char *name = g_strconcat (command, suffix, NULL);

  return !page || (helm_make_private_folder (folder, error) && make_link (folder, name, page, error));
}

/* Tools written for Grid Engine read this file in place of the output of "env". */
static gboolean
write_settings_script (const char *root, const char *script, GError **error)
{
  g_autofree char *folder = g_build_filename (root, CELL, "common", NULL);
  g_autofree char *path = g_build_filename (folder, "settings.sh", NULL);
  g_autofree char *old = NULL;

  if (g_file_get_contents (path, &old, NULL, NULL) && g_str_equal (old, script))
    return TRUE;
  return helm_make_private_folder (folder, error) && g_file_set_contents (path, script, -1, error);
}

static gboolean
lay_out (const char *folder, const char *root, const char *bin, const char *script, GError **error)
{
  g_autofree char *program = g_file_read_link ("/proc/self/exe", error);

  if (!program)
    return FALSE;
  if (strchr (bin, ':'))
    return helm_fail (error, HELM_ERROR_INVALID,
                      _ ("%s cannot be put on PATH because it has a colon; set GRIDHELM_HOME elsewhere"),
                      bin);
  if (!helm_make_private_folder (folder, error) || !helm_make_private_folder (bin, error))
    return FALSE;
  for (const HelmCommand *command = helm_q_commands (); command->name; command++)
    if (!make_link (bin, command->name, program, error) || !link_page (root, command->name, ".1", error) ||
        !link_page (root, command->name, ".1.gz", error))
      return FALSE;
  return write_settings_script (root, script, error);
}

static char *
format_script (const char *root, const char *bin)
{
  g_autofree char *quoted_root = g_shell_quote (root);
  g_autofree char *quoted_bin = g_shell_quote (bin);
  g_autofree char *completion = find_installed ("bash-completion/completions/gridhelmctl");
  g_autofree char *quoted_completion = completion ? g_shell_quote (completion) : NULL;
  GString *script = g_string_new (NULL);

  g_string_append_printf (script, "export SGE_ROOT=%s SGE_CELL=" CELL ";\n", quoted_root);
  g_string_append_printf (script,
                          "case \"${PATH-}:\" in %s:*) ;; *) export PATH=%s\"${PATH:+:$PATH}\" ;; esac;\n",
                          quoted_bin, quoted_bin);
  if (completion)
    g_string_append_printf (script, "case \"$-:${BASH_VERSION-}\" in *i*:?*) . %s ;; esac;\n",
                            quoted_completion);
  return g_string_free (script, FALSE);
}

int
helm_ctl_env (const HelmCtlLine *line)
{
  g_autoptr (GError) error = NULL;
  g_autofree char *folder = helm_grid_folder (&error);
  g_autofree char *root = NULL;
  g_autofree char *bin = NULL;
  g_autofree char *script = NULL;

  if (!folder)
    helm_cli_fail (error);
  /* A job has all this already, and links to its host's copy of the commands would break on other hosts. */
  if (helm_ctl_is_inside_job ())
    {
      if (line->options[HELM_CTL_JSON])
        helm_json_print (json_object ());
      return EXIT_SUCCESS;
    }

  root = g_build_filename (folder, "sge", NULL);
  bin = g_build_filename (root, "bin", NULL);
  script = format_script (root, bin);
  if (!lay_out (folder, root, bin, script, &error))
    helm_cli_fail (error);
  if (line->options[HELM_CTL_JSON])
    helm_json_print (json_pack ("{s:o,s:s,s:o}", "SGE_ROOT", helm_json_text (root), "SGE_CELL", CELL, "bin",
                                helm_json_text (bin)));
  else
    fputs (script, stdout);
  return EXIT_SUCCESS;
}
