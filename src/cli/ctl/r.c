/* gridhelmctl r: a qsub line for an R script. */
#include "config.h"

#include "cli/commands.h"
#include "cli/ctl/ctl.h"
#include "common/quantity.h"

#include <glib/gi18n-lib.h>
#include <stdio.h>

#define USAGE "gridhelmctl r [-n RANKS] [QSUB OPTION...] SCRIPT [ARGUMENT...]"

int
helm_ctl_r (const HelmCtlLine *line)
{
  static const char *const library_paths[] = { "R_LIBS", "R_LIBS_USER", "R_LIBS_SITE" };
  g_autoptr (GStrvBuilder) builder = g_strv_builder_new ();
  g_auto (GStrv) words = NULL;
  const char *const *args = line->args;
  gint64 n_ranks;

  if (g_strcmp0 (*args, "--help") == 0 || g_strcmp0 (*args, "-h") == 0)
    {
      printf ("%s " USAGE "\n%s\n", _ ("Usage:"), _ ("Submit an R script, to run in this folder"));
      return EXIT_SUCCESS;
    }
  g_strv_builder_add_many (builder, "qsub", "-cwd", "-S", "Rscript", NULL);
  /* The workers must find the packages that the user's own R does. */
  for (gsize i = 0; i < G_N_ELEMENTS (library_paths); i++)
    if (g_getenv (library_paths[i]))
      g_strv_builder_add_many (builder, "-v", library_paths[i], NULL);
  if (g_strcmp0 (*args, "-n") == 0)
    {
      if (!args[1] || !helm_parse_int (args[1], 1, G_MAXINT32, &n_ranks))
        helm_cli_die (_ ("-n takes the number of ranks"));
      g_strv_builder_add_many (builder, "-pe", "mpi", args[1], NULL);
      args += 2;
    }
  if (!*args)
    helm_cli_die ("%s " USAGE, _ ("Usage:"));
  g_strv_builder_addv (builder, (const char **) args);
  words = g_strv_builder_end (builder);
  return helm_qsub_main ((int) g_strv_length (words), words);
}
