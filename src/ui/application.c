#include "config.h"

#include "common/paths.h"
#include "ui/application.h"
#include "ui/grids/grids.h"
#include "ui/widgets/util.h"

#include <glib/gi18n-lib.h>

static void
on_about (GSimpleAction *action, GVariant *parameter, gpointer application)
{
  adw_show_about_window (gtk_application_get_active_window (application), "application-name", "Gridhelm",
                         "application-icon", HELM_APP_ID, "version", HELM_VERSION, "comments",
                         _ ("Turn the machines you reach over SSH into a compute grid"), "license-type",
                         GTK_LICENSE_MIT_X11, "translator-credits", _ ("translator-credits"), NULL);
}

static void
on_quit (GSimpleAction *action, GVariant *parameter, gpointer application)
{
  while (gtk_application_get_windows (application))
    gtk_window_destroy (gtk_application_get_windows (application)->data);
}

static void
on_startup (GtkApplication *application)
{
  static const GActionEntry entries[] = { { "about", on_about }, { "quit", on_quit } };

  gtk_window_set_default_icon_name (HELM_APP_ID);
  g_action_map_add_action_entries (G_ACTION_MAP (application), entries, G_N_ELEMENTS (entries), application);
  gtk_application_set_accels_for_action (application, "app.quit", (const char *[]){ "<Control>q", NULL });
}

static int
on_local_options (GApplication *application, GVariantDict *options)
{
  if (!g_variant_dict_contains (options, "version"))
    return -1;
  g_print ("gridhelm %s\n", HELM_VERSION);
  return EXIT_SUCCESS;
}

/* Instances with one id are merged, so every grid but the usual one gets an id of its own. */
static char *
make_id (const char *folder)
{
  g_autofree char *usual = g_build_filename (g_get_user_state_dir (), "gridhelm", "default", NULL);
  g_autofree char *digest = g_compute_checksum_for_string (G_CHECKSUM_SHA256, folder, -1);

  return g_str_equal (folder, usual) ? g_strdup (HELM_APP_ID)
                                     : g_strdup_printf ("%s.Grid%.16s", HELM_APP_ID, digest);
}

GApplication *
helm_application_new (GError **error)
{
  g_autofree char *folder = helm_grid_folder (error);
  g_autofree char *id = folder ? make_id (folder) : NULL;
  GApplication *self;

  if (!id)
    return NULL;
  self = G_APPLICATION (adw_application_new (id, G_APPLICATION_DEFAULT_FLAGS));
  g_application_set_resource_base_path (self, HELM_RESOURCE_PATH);
  g_application_set_option_context_summary (
      self, _ ("Opens the console of the grid that GRIDHELM_HOME and GRIDHELM_GRID name."));
  g_application_add_main_option (self, "version", 0, G_OPTION_FLAG_NONE, G_OPTION_ARG_NONE,
                                 _ ("Show the version"), NULL);
  g_signal_connect (self, "handle-local-options", G_CALLBACK (on_local_options), NULL);
  g_signal_connect (self, "startup", G_CALLBACK (on_startup), NULL);
  g_signal_connect (self, "activate", G_CALLBACK (helm_grids_activate), NULL);
  helm_grids_install (self);
  return self;
}
