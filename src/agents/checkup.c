#include "config.h"

#include "agents/checkup.h"
#include "agents/child.h"
#include "agents/files.h"
#include "agents/folder.h"
#include "common/error.h"
#include "common/record.h"
#include "common/text.h"

#include <fcntl.h>
#include <glib/gi18n-lib.h>
#include <sys/wait.h>
#include <unistd.h>

static gboolean
try_writing (const char *parent, GError **error)
{
  static const char block[4096];
  g_autofree char *folder = g_build_filename (parent, "gridhelm-probe.XXXXXX", NULL);
  g_autofree char *file = NULL;
  gboolean written;

  if (!mkdtemp (folder))
    return helm_fail_errno (error, _ ("Cannot make a folder in %s"), parent);
  file = g_build_filename (folder, "file", NULL);
  written = helm_write_file (file, O_CREAT, block, sizeof block) ||
            helm_fail_errno (error, _ ("Cannot write a file in %s"), parent);
  helm_remove_tree (folder);
  return written;
}

static gboolean
try_running (GError **error)
{
  const char *arguments[] = { "--protocol", NULL };
  pid_t pid = helm_spawn_role (arguments, -1, -1, error);
  int status = 0;

  if (pid < 0)
    return FALSE;
  waitpid (pid, &status, 0);
  return status == 0 || helm_fail (error, HELM_ERROR_FAILED, _ ("A trial process ended with status %d"),
                                   helm_shell_status (status));
}

gboolean
helm_probe_sync (const char *folder, const char *scratch, GVariant *request, GError **error)
{
  g_autofree char *spool = g_build_filename (folder, HELM_SPOOL_FOLDER, NULL);
  g_autofree char *shepherds = g_build_filename (folder, HELM_SHEPHERDS_FOLDER, NULL);
  g_autofree const char **tmpdirs = NULL;
  const char *home = g_getenv ("HOME");

  g_variant_lookup (request, "tmpdirs", "^a&ay", &tmpdirs);
  for (const char **tmpdir = tmpdirs; tmpdir && *tmpdir; tmpdir++)
    if (**tmpdir && !try_writing (*tmpdir, error))
      return FALSE;
  if (!helm_is_empty (home) && access (home, X_OK) < 0)
    return helm_fail_errno (error, _ ("Cannot change to the folder %s"), home);
  return try_writing (spool, error) && try_writing (shepherds, error) && try_writing (scratch, error) &&
         try_running (error);
}

/* A static program cannot look up names in LDAP, but the host's own "id" can. */
static char *
ask_id (const char *option)
{
  const char *argv[] = { "id", option, NULL };
  char *output = NULL;

  g_spawn_sync (NULL, (char **) argv, NULL, G_SPAWN_SEARCH_PATH | G_SPAWN_STDERR_TO_DEV_NULL, NULL, NULL,
                &output, NULL, NULL, NULL);
  return output ? g_strchomp (output) : NULL;
}

GVariant *
helm_inspect_sync (GVariant *request)
{
  g_autofree char *user = ask_id ("-un");
  g_autofree char *group_list = ask_id ("-Gn");
  g_auto (GStrv) groups = helm_split_list (group_list);
  g_autofree char *token =
      helm_read_at (AT_FDCWD, helm_or_empty (helm_dict_get_string (request, "marker")), NULL);

  return helm_dict_new (
      "user", helm_variant_new_text (user), "uid", g_variant_new_int64 (geteuid ()), "groups",
      helm_variant_new_texts (helm_strv (groups)), "home", helm_variant_new_string (g_getenv ("HOME")),
      "home_shared",
      g_variant_new_boolean (token && g_strcmp0 (token, helm_dict_get_text (request, "token")) == 0),
      "time_ms", g_variant_new_int64 (g_get_real_time () / 1000), NULL);
}
