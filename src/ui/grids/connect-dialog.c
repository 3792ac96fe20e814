#include "config.h"

#include "common/text.h"
#include "ui/grids/connect-dialog.h"
#include "ui/grids/grids.h"
#include "ui/widgets/path-row.h"

#include <glib/gi18n-lib.h>

struct _HelmConnectDialog
{
  AdwWindow parent_instance;
  GtkWidget *connect_button;
  GtkEditable *address;
  GtkEditable *grid;
  HelmPathRow *ssh_config;
  GtkEditable *folder;
  GtkLabel *error;
};

G_DEFINE_FINAL_TYPE (HelmConnectDialog, helm_connect_dialog, ADW_TYPE_WINDOW)

/* NULL for a blank field. */
static char *
read_field (GtkEditable *field)
{
  g_autofree char *text = g_strstrip (g_strdup (gtk_editable_get_text (field)));

  return *text ? g_steal_pointer (&text) : NULL;
}

static HelmPlace *
read_form (HelmConnectDialog *self, GError **error)
{
  g_autofree char *address = read_field (self->address);
  g_autofree char *grid = read_field (self->grid);
  g_autofree char *name = g_strjoin ("/", address, grid, NULL);
  HelmPlace *place;

  if (!address)
    return helm_place_new_local (grid, error);
  place = helm_place_new_remote (name, error);
  if (place)
    {
      place->ssh_config = helm_path_row_dup_path (self->ssh_config, NULL);
      place->folder = read_field (self->folder);
    }
  return place;
}

static void
on_connect (HelmConnectDialog *self)
{
  GtkWindow *window = gtk_window_get_transient_for (GTK_WINDOW (self));
  g_autoptr (GError) error = NULL;
  g_autoptr (HelmPlace) place = read_form (self, &error);

  helm_label_show (self->error, error ? error->message : NULL);
  if (!place)
    return;
  /* The dialog outlives this signal, and so the window that is about to close. */
  gtk_window_set_transient_for (GTK_WINDOW (self), NULL);
  gtk_window_destroy (GTK_WINDOW (self));
  helm_grids_switch (window, place);
}

static void
on_edited (HelmConnectDialog *self)
{
  gboolean remote = *gtk_editable_get_text (self->address) != '\0';

  helm_label_show (self->error, NULL);
  gtk_widget_set_sensitive (self->connect_button, remote || *gtk_editable_get_text (self->grid));
  gtk_widget_set_sensitive (GTK_WIDGET (self->ssh_config), remote);
  gtk_widget_set_sensitive (GTK_WIDGET (self->folder), remote);
}

void
helm_connect_dialog_show (GtkWindow *window, const HelmPlace *current)
{
  HelmConnectDialog *self = g_object_new (HELM_TYPE_CONNECT_DIALOG, "transient-for", window, NULL);

  if (current->address)
    {
      g_autofree char *folder = helm_printable (helm_or_empty (current->folder));

      gtk_editable_set_text (self->address, current->address);
      gtk_editable_set_text (self->grid, helm_or_empty (current->grid));
      gtk_editable_set_text (self->folder, folder);
      helm_path_row_set_path (self->ssh_config, helm_or_empty (current->ssh_config));
    }
  on_edited (self);
  gtk_window_present (GTK_WINDOW (self));
}

static void
helm_connect_dialog_class_init (HelmConnectDialogClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  gtk_widget_class_add_binding_action (widget_class, GDK_KEY_Escape, 0, "window.close", NULL);
  g_type_ensure (HELM_TYPE_PATH_ROW);
  gtk_widget_class_set_template_from_resource (widget_class, HELM_TEMPLATE ("connect-dialog"));
  gtk_widget_class_bind_template_child (widget_class, HelmConnectDialog, connect_button);
  gtk_widget_class_bind_template_child (widget_class, HelmConnectDialog, address);
  gtk_widget_class_bind_template_child (widget_class, HelmConnectDialog, grid);
  gtk_widget_class_bind_template_child (widget_class, HelmConnectDialog, ssh_config);
  gtk_widget_class_bind_template_child (widget_class, HelmConnectDialog, folder);
  gtk_widget_class_bind_template_child (widget_class, HelmConnectDialog, error);
  gtk_widget_class_bind_template_callback (widget_class, on_connect);
  gtk_widget_class_bind_template_callback (widget_class, on_edited);
}

static void
helm_connect_dialog_init (HelmConnectDialog *self)
{
  gtk_widget_init_template (GTK_WIDGET (self));
}
