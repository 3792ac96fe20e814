#include "config.h"

#include "common/language.h"
#include "ui/application.h"

#include <glib/gi18n-lib.h>
#include <locale.h>

int
main (int argc, char **argv)
{
  g_autoptr (GApplication) application = NULL;
  g_autoptr (GError) error = NULL;

  setlocale (LC_ALL, "");
  helm_bind_translations ();
  textdomain (GETTEXT_PACKAGE);
  g_set_application_name ("Gridhelm");

  application = helm_application_new (&error);
  if (application)
    return g_application_run (application, argc, argv);
  g_printerr ("gridhelm: %s\n", error->message);
  return EXIT_FAILURE;
}
