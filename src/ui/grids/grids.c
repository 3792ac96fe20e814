#include "config.h"

#include "common/error.h"
#include "common/text.h"
#include "ui/grids/grids.h"
#include "ui/grids/question-dialog.h"
#include "ui/window.h"

#include <glib/gi18n-lib.h>

#define FIRST_PLACE_KEY "helm-first-place"
#define UPLINK_KEY "helm-uplink"

static const HelmPlace *
get_place (gpointer window)
{
  HelmUplink *uplink = g_object_get_data (window, UPLINK_KEY);

  return uplink ? helm_uplink_get_place (uplink) : NULL;
}

static GtkWindow *
find_window (GtkApplication *application, const HelmPlace *place)
{
  for (GList *at = gtk_application_get_windows (application); at; at = at->next)
    if (get_place (at->data) && helm_place_equal (get_place (at->data), place))
      return at->data;
  return NULL;
}

/* Only a grid that has been reached is saved, so that slips of the pen do not pile up. */
static void
save_when_up (GtkWindow *window, HelmUplink *uplink)
{
  g_autoptr (GError) error = NULL;

  if (helm_uplink_get_state (uplink) != HELM_UPLINK_UP)
    return;
  g_signal_handlers_disconnect_by_func (uplink, save_when_up, window);
  if (!helm_places_save (get_place (window), &error))
    helm_toast (window, _ ("This grid is not saved: %s"), error->message);
}

static GtkWindow *
create_window (GtkApplication *application, const HelmPlace *place)
{
  g_autofree char *name = helm_place_dup_name (place);
  g_autoptr (HelmUplink) uplink = helm_uplink_new_for_place (place);
  g_autoptr (HelmGridModel) grid = helm_grid_model_new (name, uplink);
  GtkWindow *window = helm_window_new (application, grid);

  g_object_set_data_full (G_OBJECT (window), UPLINK_KEY, g_object_ref (uplink), g_object_unref);
  g_signal_connect_object (window, "unrealize", G_CALLBACK (helm_uplink_close), uplink, G_CONNECT_SWAPPED);
  g_signal_connect_object (uplink, "question", G_CALLBACK (helm_question_dialog_show), window,
                           G_CONNECT_SWAPPED);
  if (place->address)
    g_signal_connect_object (uplink, "state-changed", G_CALLBACK (save_when_up), window, G_CONNECT_SWAPPED);
  helm_uplink_start (uplink);
  return window;
}

static gboolean
is_reached_alike (const HelmPlace *place, const HelmPlace *other)
{
  return g_str_equal (helm_or_empty (place->ssh_config), helm_or_empty (other->ssh_config)) &&
         g_str_equal (helm_or_empty (place->folder), helm_or_empty (other->folder));
}

/* @former may be NULL. */
static void
show_grid (GtkApplication *application, const HelmPlace *place, GtkWindow *former)
{
  GtkWindow *existing = find_window (application, place);
  GtkWindow *window = existing;
  int width, height;

  if (!existing || !is_reached_alike (get_place (existing), place))
    window = create_window (application, place);
  if (former && window != existing)
    {
      gtk_window_get_default_size (former, &width, &height);
      g_object_set (window, "default-width", width, "default-height", height, "maximized",
                    gtk_window_is_maximized (former), NULL);
    }
  gtk_window_present (window);
  if (existing && existing != window && existing != former)
    gtk_window_close (existing);
  if (former && window != existing)
    gtk_window_close (former);
}

void
helm_grids_switch (GtkWindow *window, const HelmPlace *place)
{
  show_grid (gtk_window_get_application (window), place, window);
}

void
helm_grids_activate (GtkApplication *application)
{
  g_autoptr (HelmPlace) asked = g_object_steal_data (G_OBJECT (application), FIRST_PLACE_KEY);
  g_autoptr (HelmPlace) usual = helm_place_new_local (NULL, NULL);

  show_grid (application, asked ? asked : usual, NULL);
}

static void
on_open_grid (GSimpleAction *action, GVariant *parameter, gpointer application)
{
  g_autoptr (HelmPlace) place = helm_place_unpack (parameter, NULL);

  if (place && (place->address || place->grid))
    show_grid (application, place, NULL);
}

/* NULL without an error if the options name no grid. */
static HelmPlace *
read_options (GVariantDict *options, GError **error)
{
  const char *address = NULL, *grid = NULL, *config = NULL, *folder = NULL;
  g_autofree char *name = NULL;
  HelmPlace *place;

  g_variant_dict_lookup (options, "connect", "&s", &address);
  g_variant_dict_lookup (options, "grid", "&s", &grid);
  g_variant_dict_lookup (options, "ssh-config", "^&ay", &config);
  g_variant_dict_lookup (options, "remote-folder", "^&ay", &folder);
  if (!address && (config || folder))
    {
      helm_fail (error, HELM_ERROR_INVALID, _ ("--ssh-config and --remote-folder need --connect"));
      return NULL;
    }
  if (!address)
    return grid ? helm_place_new_local (grid, error) : NULL;

  name = g_strjoin ("/", address, grid, NULL);
  place = helm_place_new_remote (name, error);
  if (!place)
    return NULL;
  place->ssh_config = config ? g_canonicalize_filename (config, NULL) : NULL;
  place->folder = g_strdup (folder);
  helm_place_recall (place);
  return place;
}

/* A console that already runs is asked for the window, and this one then ends. */
static int
on_local_options (GApplication *application, GVariantDict *options)
{
  g_autoptr (GError) error = NULL;
  g_autoptr (HelmPlace) place = read_options (options, &error);

  if (error || (place && !g_application_register (application, NULL, &error)))
    {
      g_printerr ("gridhelm: %s\n", error->message);
      return EXIT_FAILURE;
    }
  if (!place)
    return -1;
  if (g_application_get_is_remote (application))
    {
      g_action_group_activate_action (G_ACTION_GROUP (application), "open-grid", helm_place_pack (place));
      return EXIT_SUCCESS;
    }
  g_object_set_data_full (G_OBJECT (application), FIRST_PLACE_KEY, g_steal_pointer (&place),
                          (GDestroyNotify) helm_place_free);
  return -1;
}

void
helm_grids_install (GApplication *application)
{
  static const GActionEntry actions[] = { { "open-grid", on_open_grid, "a{sv}" } };
  static const GOptionEntry options[] = {
    { "connect", 0, 0, G_OPTION_ARG_STRING, NULL, N_ ("Open a grid on another machine, over SSH"),
      N_ ("[USER@]HOST[/GRID]") },
    { "grid", 0, 0, G_OPTION_ARG_STRING, NULL, N_ ("Open the grid of this name"), N_ ("NAME") },
    { "ssh-config", 'F', 0, G_OPTION_ARG_FILENAME, NULL, N_ ("Connect with this SSH config"), N_ ("FILE") },
    { "remote-folder", 0, 0, G_OPTION_ARG_FILENAME, NULL, N_ ("Where gridhelmctl is on the other machine"),
      N_ ("FOLDER") },
    { NULL },
  };

  g_action_map_add_action_entries (G_ACTION_MAP (application), actions, G_N_ELEMENTS (actions), application);
  g_application_add_main_option_entries (application, options);
  g_signal_connect (application, "handle-local-options", G_CALLBACK (on_local_options), NULL);
}
