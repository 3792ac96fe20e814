/* Paths, other programs and where this process runs. */
#include "config.h"

#include "cli/ctl/ctl.h"
#include "common/paths.h"

#include <glib/gi18n-lib.h>
#include <unistd.h>

gboolean
helm_ctl_is_inside_job (void)
{
  return !helm_is_empty (g_getenv (HELM_AGENT_SOCKET_VARIABLE));
}

void
helm_ctl_refuse_inside_job (void)
{
  if (helm_ctl_is_inside_job ())
    helm_cli_die (_ ("This works only on the master’s machine, outside jobs"));
}

char *
helm_ctl_make_absolute (const char *path)
{
  g_autofree char *here = g_get_current_dir ();

  if (helm_is_empty (path))
    return NULL;
  return g_path_is_absolute (path) ? g_strdup (path) : g_build_filename (here, path, NULL);
}

char *
helm_ctl_dup_readable_path (const char *path)
{
  g_autoptr (GError) error = NULL;

  if (path && access (path, R_OK) < 0)
    {
      helm_fail_errno (&error, _ ("Cannot read “%s”"), path);
      helm_cli_fail (error);
    }
  return helm_ctl_make_absolute (path);
}

char *
helm_ctl_run (GError **error, const char *program, ...)
{
  g_autofree char *path =
      g_str_has_prefix (program, "gridhelm") ? helm_sibling_program (program) : g_strdup (program);
  g_autoptr (GPtrArray) argv = g_ptr_array_new_null_terminated (1, NULL, TRUE);
  g_autofree char *output = NULL;
  g_autofree char *complaint = NULL;
  va_list words;
  int status;

  va_start (words, program);
  for (char *word = path; word; word = va_arg (words, char *))
    g_ptr_array_add (argv, word);
  va_end (words);

  if (!g_spawn_sync (NULL, (char **) argv->pdata, NULL, G_SPAWN_SEARCH_PATH, NULL, NULL, &output, &complaint,
                     &status, error))
    return NULL;
  if (status == 0)
    return g_strstrip (g_steal_pointer (&output));
  if (*g_strstrip (complaint))
    helm_fail (error, HELM_ERROR_FAILED, "%s", complaint);
  else
    helm_fail (error, HELM_ERROR_FAILED, _ ("%s failed"), program);
  return NULL;
}
