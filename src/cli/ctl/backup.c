/* backup and restore. */
#include "config.h"

#include "cli/ctl/ctl.h"
#include "cli/ctl/output.h"
#include "cli/shared/setup.h"

#include <glib/gi18n-lib.h>

static void
report (const HelmCtlLine *line, const char *path, const char *sentence)
{
  if (line->options[HELM_CTL_JSON])
    helm_json_print (json_pack ("{s:o}", "path", helm_json_text (path)));
  else
    helm_print_line ("%s", sentence);
}

int
helm_ctl_backup (const HelmCtlLine *line)
{
  g_autofree char *path = helm_ctl_make_absolute (line->args[0]);
  g_autofree char *sentence = g_strdup_printf (_ ("The grid is saved in %s"), helm_or_empty (path));

  helm_ctl_refuse_inside_job ();
  if (helm_ctl_is_shared ())
    helm_shared_back_up (helm_or_empty (path));
  else
    g_variant_unref (
        helm_ctl_call_patiently ("backup", helm_dict_new ("path", helm_variant_new_string (path), NULL)));
  report (line, path, sentence);
  return EXIT_SUCCESS;
}

int
helm_ctl_restore (const HelmCtlLine *line)
{
  g_autofree char *path = helm_ctl_dup_readable_path (line->args[0]);
  g_autofree char *said = NULL;
  g_autoptr (GError) error = NULL;
  gboolean was_running;

  helm_ctl_refuse_inside_job ();
  if (helm_ctl_is_shared ())
    {
      said = helm_shared_restore (path);
      report (line, path, said);
      return EXIT_SUCCESS;
    }
  was_running = helm_ctl_stop_if_running ();
  said = helm_ctl_run (&error, "gridhelmd", "--restore", path, line->options[HELM_CTL_HERE] ? "--here" : NULL,
                       NULL);
  if (!said)
    helm_cli_warn ("%s", error->message);
  /* A backup that is refused leaves the grid as it was. */
  if (said || was_running)
    g_variant_unref (helm_cli_call ("status", NULL));
  if (said)
    report (line, path, said);
  return said ? EXIT_SUCCESS : EXIT_FAILURE;
}
