/* autostart: a systemd user unit that starts the grid's master, and lingering so that it does so at boot. */
#include "config.h"

#include "cli/ctl/ctl.h"
#include "cli/ctl/output.h"
#include "cli/shared/setup.h"
#include "common/paths.h"

#include <glib/gi18n-lib.h>
#include <unistd.h>

typedef struct
{
  char *folder; /* the grid's */
  char *name;
  char *path;
  char *uid;
} Unit;

static void
unit_clear (Unit *unit)
{
  g_free (unit->folder);
  g_free (unit->name);
  g_free (unit->path);
  g_free (unit->uid);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Unit, unit_clear)

static void
unit_init (Unit *unit)
{
  g_autoptr (GError) error = NULL;
  g_autofree char *label =
      g_strcanon (g_strndup (helm_grid_name (), 64), G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS, '_');
  g_autofree char *digest = NULL;

  helm_ctl_refuse_inside_job ();
  if (helm_ctl_is_shared ())
    helm_cli_die (_ ("The shared grid starts at boot by the service gridhelm-master, which root controls"));
  if (!(unit->folder = helm_grid_folder (&error)))
    helm_cli_fail (error);
  /* Grids in different homes may have one name. */
  digest = g_compute_checksum_for_string (G_CHECKSUM_SHA256, unit->folder, -1);
  unit->name = g_strdup_printf ("gridhelm-%s-%.8s.service", label, digest);
  unit->path = g_build_filename (g_get_user_config_dir (), "systemd", "user", unit->name, NULL);
  unit->uid = g_strdup_printf ("%u", geteuid ());
}

/* As systemd.syntax(7) and the specifiers of systemd.unit(5) need it between double quotes. */
static char *
escape (const char *text)
{
  g_autofree char *escaped = g_strescape (text, NULL);
  GString *result = g_string_new (escaped);

  g_string_replace (result, "%", "%%", 0);
  return g_string_free (result, FALSE);
}

static gboolean
write_unit (const Unit *unit, GError **error)
{
  g_autofree char *units = g_path_get_dirname (unit->path);
  g_autofree char *home = g_path_get_dirname (unit->folder);
  g_autofree char *program = helm_sibling_program ("gridhelmd");
  g_autofree char *escaped_home = escape (home);
  g_autofree char *escaped_grid = escape (helm_grid_name ());
  g_autofree char *escaped_program = escape (program);
  /* ConditionHost is for homes that machines share, and KillMode spares the jobs on this one. */
  g_autofree char *text = g_strdup_printf ("[Unit]\n"
                                           "Description=Start the master of a Gridhelm grid\n"
                                           "ConditionHost=%s\n\n"
                                           "[Service]\n"
                                           "Type=oneshot\n"
                                           "RemainAfterExit=yes\n"
                                           "KillMode=process\n"
                                           "Environment=\"GRIDHELM_HOME=%s\" \"GRIDHELM_GRID=%s\"\n"
                                           "ExecStart=\"%s\" --detach\n\n"
                                           "[Install]\n"
                                           "WantedBy=default.target\n",
                                           g_get_host_name (), escaped_home, escaped_grid, escaped_program);

  if (g_mkdir_with_parents (units, 0700) < 0)
    return helm_fail_errno (error, _ ("Cannot make the folder %s"), units);
  return g_file_set_contents (unit->path, text, -1, error);
}

static gboolean
systemctl (const char *verb, const char *argument, GError **error)
{
  g_autofree char *output = helm_ctl_run (error, "systemctl", "--user", verb, argument, NULL);

  return output != NULL;
}

static gboolean
is_available (GError **error)
{
  if (systemctl ("show", "--property=Version", error))
    return TRUE;
  g_prefix_error (error, _ ("No systemd user manager can be reached: "));
  return FALSE;
}

static gboolean
lingers (const Unit *unit)
{
  g_autofree char *answer =
      helm_ctl_run (NULL, "loginctl", "show-user", unit->uid, "--property=Linger", NULL);

  return g_strcmp0 (answer, "Linger=yes") == 0;
}

static gboolean
make_linger (const Unit *unit, GError **error)
{
  g_autofree char *output = helm_ctl_run (error, "loginctl", "enable-linger", unit->uid, NULL);

  if (!output)
    g_prefix_error (error,
                    _ ("The master starts at login only, until root runs “loginctl enable-linger %s”: "),
                    unit->uid);
  return output != NULL;
}

static gboolean
turn_on (const Unit *unit, GError **error)
{
  return is_available (error) && write_unit (unit, error) && systemctl ("enable", unit->name, error) &&
         (lingers (unit) || make_linger (unit, error));
}

/* Lingering stays, because other units may rely on it. */
static gboolean
turn_off (const Unit *unit, GError **error)
{
  if (!g_file_test (unit->path, G_FILE_TEST_EXISTS))
    return TRUE;
  return (!is_available (NULL) || systemctl ("disable", unit->name, error)) &&
         (unlink (unit->path) == 0 || helm_fail_errno (error, _ ("Cannot remove %s"), unit->path));
}

static void
report (const Unit *unit, gboolean in_json)
{
  g_autoptr (GError) error = NULL;
  gboolean available = is_available (&error);
  gboolean at_login = available && systemctl ("is-enabled", unit->name, NULL);
  gboolean at_boot = at_login && lingers (unit);
  const char *reason = available ? "" : error->message;

  if (at_login && !at_boot)
    reason = _ ("The master starts at login only, because this account does not linger");
  if (in_json)
    helm_json_print (json_pack ("{s:b,s:b,s:o}", "enabled", at_boot, "available", available, "reason",
                                helm_json_text (reason)));
  else if (*reason)
    helm_print_line ("%s", reason);
  else
    puts (at_boot ? _ ("The master starts at boot") : _ ("The master does not start at boot"));
}

int
helm_ctl_autostart (const HelmCtlLine *line)
{
  g_autoptr (GError) error = NULL;
  g_auto (Unit) unit = { 0 };

  unit_init (&unit);
  if ((g_str_equal (line->verb, "on") && !turn_on (&unit, &error)) ||
      (g_str_equal (line->verb, "off") && !turn_off (&unit, &error)))
    helm_cli_fail (error);
  report (&unit, line->options[HELM_CTL_JSON] != NULL);
  return EXIT_SUCCESS;
}
