/* grid add, login, remove and list, and host monitor: Slurm and Grid Engine clusters as grids. */
#include "config.h"

#include "cli/ctl/ctl.h"
#include "cli/ctl/output.h"
#include "common/attachment.h"
#include "common/paths.h"
#include "common/quantity.h"

#include <glib/gi18n-lib.h>

static void
choose_grid (const char *name)
{
  helm_ctl_refuse_inside_job ();
  if (name)
    g_setenv ("GRIDHELM_GRID", name, TRUE);
}

static void
require_cluster (void)
{
  g_autoptr (GError) error = NULL;
  g_autofree char *folder = helm_grid_folder (&error);
  g_autoptr (HelmAttachment) attachment = folder ? helm_attachment_load (folder, &error) : NULL;

  if (error)
    helm_cli_fail (error);
  if (!attachment)
    helm_cli_die (_ ("“%s” is not an attached cluster"), helm_grid_name ());
}

static gboolean
log_in (const HelmCtlLine *line, GError **error)
{
  g_autofree char *ssh_agent = helm_ctl_make_absolute (g_getenv ("SSH_AUTH_SOCK"));
  g_autoptr (GVariant) reply =
      helm_ctl_converse (line, "cluster-login",
                         helm_dict_new ("ssh_auth_sock", helm_variant_new_string (ssh_agent), NULL), error);

  return reply != NULL;
}

static int
report (const HelmCtlLine *line)
{
  g_autoptr (GVariant) status = helm_cli_call ("status", NULL);

  if (line->options[HELM_CTL_JSON])
    helm_json_print (helm_json_from_variant (status));
  else
    helm_print_line (_ ("“%s” is attached: %s, as %s; hosts: %d, unfinished jobs: %d"), helm_grid_name (),
                     helm_or_empty (helm_dict_get_text (status, "cluster")),
                     helm_or_empty (helm_dict_get_text (status, "user")),
                     (int) helm_dict_get_int (status, "hosts"), (int) helm_dict_get_int (status, "jobs"));
  return EXIT_SUCCESS;
}

static void
detach (void)
{
  g_strfreev (helm_ctl_stop_master (helm_cli_connect (HELM_CONNECT_START),
                                    helm_dict_new ("detach", g_variant_new_boolean (TRUE), NULL)));
}

static char *
get_option (const HelmCtlLine *line, HelmCtlOption option)
{
  return helm_is_empty (line->options[option]) ? NULL : (char *) line->options[option];
}

int
helm_ctl_grid_add (const HelmCtlLine *line)
{
  g_autofree char *ssh_config = helm_ctl_dup_readable_path (line->options[HELM_CTL_SSH_CONFIG]);
  const char *interval = line->options[HELM_CTL_INTERVAL];
  HelmAttachment attachment = { get_option (line, HELM_CTL_ENGINE), get_option (line, HELM_CTL_VIA),
                                ssh_config, get_option (line, HELM_CTL_SETUP), HELM_DEFAULT_INTERVAL_S };
  g_autoptr (GError) error = NULL;

  choose_grid (line->args[0]);
  if (!attachment.engine)
    helm_cli_die (_ ("Say what runs the cluster, with --engine slurm or --engine gridengine"));
  if (interval && !helm_parse_int (interval, 1, HELM_MAX_INTERVAL_S, &attachment.interval_s))
    attachment.interval_s = 0;
  if (!helm_attachment_create (&attachment, line->args[0], &error))
    helm_cli_fail (error);
  if (!log_in (line, &error))
    {
      helm_cli_warn (_ ("The cluster is not attached: %s"), error->message);
      detach ();
      return EXIT_FAILURE;
    }
  return report (line);
}

int
helm_ctl_grid_login (const HelmCtlLine *line)
{
  g_autoptr (GError) error = NULL;

  choose_grid (line->args[0]);
  require_cluster ();
  if (!log_in (line, &error))
    helm_cli_fail (error);
  return report (line);
}

int
helm_ctl_grid_remove (const HelmCtlLine *line)
{
  if (!*line->args[0])
    helm_cli_die (_ ("The grid needs a name"));
  choose_grid (line->args[0]);
  require_cluster ();
  detach ();
  if (line->options[HELM_CTL_JSON])
    helm_json_print (json_object ());
  else
    helm_print_line (_ ("“%s” is detached; its jobs run on"), line->args[0]);
  return EXIT_SUCCESS;
}

/* NULL for a folder that is no grid. */
static json_t *
describe_grid (const char *home, const char *name)
{
  g_autofree char *folder = g_build_filename (home, name, NULL);
  g_autofree char *database = g_build_filename (folder, "grid.db", NULL);
  g_autoptr (GError) error = NULL;
  g_autoptr (HelmAttachment) attachment = helm_attachment_load (folder, &error);

  if (error)
    helm_cli_warn ("%s", error->message);
  if (error || (!attachment && !g_file_test (database, G_FILE_TEST_EXISTS)))
    return NULL;
  return json_pack ("{s:o,s:o,s:o}", "name", helm_json_text (name), "engine",
                    helm_json_text (attachment ? attachment->engine : "builtin"), "via",
                    attachment && attachment->via ? helm_json_text (attachment->via) : json_null ());
}

int
helm_ctl_grid_list (const HelmCtlLine *line)
{
  g_autofree char *usual = helm_grid_folder_of ("default", NULL);
  g_autofree char *home = g_path_get_dirname (usual);
  g_autoptr (GDir) folder = g_dir_open (home, 0, NULL);
  g_autoptr (json_t) grids = json_array ();
  g_autoptr (GList) names = NULL;
  const json_t *grid;
  HelmSheet *sheet;
  size_t i;

  for (const char *name; folder && (name = g_dir_read_name (folder));)
    names =
        g_list_insert_sorted (names, (gpointer) g_intern_string (name), (GCompareFunc) helm_compare_names);
  for (GList *link = names; link; link = link->next)
    json_array_append_new (grids, describe_grid (home, link->data));
  if (line->options[HELM_CTL_JSON])
    {
      helm_json_print (g_steal_pointer (&grids));
      return EXIT_SUCCESS;
    }
  sheet = helm_sheet_new_titled (_ ("NAME"), _ ("ENGINE"), _ ("VIA"), NULL);
  json_array_foreach (grids, i, grid)
  {
    helm_sheet_add_json (sheet, json_object_get (grid, "name"));
    helm_sheet_add_json (sheet, json_object_get (grid, "engine"));
    helm_sheet_add_json (sheet, json_object_get (grid, "via"));
  }
  helm_sheet_finish (sheet);
  return EXIT_SUCCESS;
}

int
helm_ctl_host_monitor (const HelmCtlLine *line)
{
  g_auto (GStrv) names = helm_ctl_dup_names (line);
  gboolean enabled = g_str_equal (line->verb, "monitor");
  int status = EXIT_SUCCESS;

  require_cluster ();
  for (char **name = names; *name; name++)
    {
      g_autoptr (GError) error = NULL;
      g_autoptr (GVariant) reply =
          helm_cli_try ("host-monitor",
                        helm_dict_new ("name", helm_variant_new_text (*name), "enabled",
                                       g_variant_new_boolean (enabled), NULL),
                        &error);

      if (!reply)
        {
          helm_cli_warn ("%s", error->message);
          status = EXIT_FAILURE;
        }
    }
  if (line->options[HELM_CTL_JSON])
    helm_json_print (json_object ());
  return status;
}
