#include "config.h"

#include "common/host-names.h"
#include "common/text.h"
#include "ui/clusters/abilities.h"
#include "ui/clusters/attach-dialog.h"
#include "ui/clusters/login.h"
#include "ui/grids/connect-dialog.h"
#include "ui/grids/grids.h"
#include "ui/grids/switcher.h"
#include "ui/widgets/util.h"

#include <glib/gi18n-lib.h>

struct _HelmGridSwitcher
{
  AdwBin parent_instance;
  GtkMenuButton *button;
  GtkLabel *title;
  GtkBox *list;
  GtkWidget *detach_button;
  HelmPlace *place;
  HelmUplink *uplink; /* the window's */
};

G_DEFINE_FINAL_TYPE (HelmGridSwitcher, helm_grid_switcher, ADW_TYPE_BIN)

static char *
dup_title (const HelmPlace *place)
{
  return !place->address && g_str_equal (place->grid, "default") ? g_strdup (_ ("This Computer"))
                                                                 : helm_place_dup_name (place);
}

/* The sidebar has room for about eight letters. */
static char *
dup_short_title (const HelmPlace *place)
{
  if (place->grid && !g_str_equal (place->grid, "default"))
    return helm_printable (place->grid);
  return g_strdup (place->address ? helm_address_get_host (place->address) : _ ("Local"));
}

static GtkWidget *
create_button (GtkWidget *child, const char *action, const HelmPlace *place, const char *name)
{
  GtkWidget *button = g_object_new (GTK_TYPE_BUTTON, "child", child, "has-frame", FALSE, NULL);

  gtk_actionable_set_action_target_value (GTK_ACTIONABLE (button), helm_place_pack (place));
  gtk_actionable_set_action_name (GTK_ACTIONABLE (button), action);
  helm_widget_set_accessible_name (button, "%s", name);
  return button;
}

static GtkWidget *
create_row (HelmGridSwitcher *self, const HelmPlace *place)
{
  g_autofree char *title = dup_title (place);
  g_autofree char *forget = g_strdup_printf (_ ("Forget %s"), title);
  gboolean current = helm_place_equal (place, self->place);
  GtkBox *content = g_object_new (GTK_TYPE_BOX, "spacing", 12, "hexpand", TRUE, NULL);
  GtkBox *row = g_object_new (GTK_TYPE_BOX, NULL);
  GtkWidget *label = g_object_new (GTK_TYPE_LABEL, "label", title, "xalign", 0.0, "hexpand", TRUE,
                                   "ellipsize", PANGO_ELLIPSIZE_MIDDLE, "max-width-chars", 32, NULL);

  gtk_widget_add_css_class (label, current ? "heading" : "body");
  gtk_box_append (content, gtk_image_new_from_icon_name (place->address ? "network-server-symbolic"
                                                                        : "computer-symbolic"));
  gtk_box_append (content, label);
  if (current)
    gtk_box_append (content, gtk_image_new_from_icon_name ("object-select-symbolic"));
  gtk_box_append (row, create_button (GTK_WIDGET (content), "switcher.open", place, title));
  if (place->address && !current)
    {
      GtkWidget *icon = gtk_image_new_from_icon_name ("window-close-symbolic");

      gtk_box_append (row, create_button (icon, "switcher.forget", place, forget));
      gtk_widget_set_tooltip_text (gtk_widget_get_parent (icon), forget);
    }
  return GTK_WIDGET (row);
}

static void
fill_list (HelmGridSwitcher *self)
{
  g_autoptr (GPtrArray) places = helm_places_list ();
  GtkWidget *row;

  if (!g_ptr_array_find_with_equal_func (places, self->place, (GEqualFunc) helm_place_equal, NULL))
    g_ptr_array_add (places, helm_place_copy (self->place));
  while ((row = gtk_widget_get_first_child (GTK_WIDGET (self->list))))
    gtk_box_remove (self->list, row);
  for (guint i = 0; i < places->len; i++)
    gtk_box_append (self->list, create_row (self, places->pdata[i]));
}

static GtkWindow *
close_list (GtkWidget *widget)
{
  gtk_menu_button_popdown (HELM_GRID_SWITCHER (widget)->button);
  return GTK_WINDOW (gtk_widget_get_root (widget));
}

static void
on_open (GtkWidget *widget, const char *action, GVariant *packed)
{
  g_autoptr (HelmPlace) place = helm_place_unpack (packed, NULL);

  helm_grids_switch (close_list (widget), place);
}

static void
on_forget (GtkWidget *widget, const char *action, GVariant *packed)
{
  g_autoptr (HelmPlace) place = helm_place_unpack (packed, NULL);
  g_autofree char *title = dup_title (place);
  g_autoptr (GError) error = NULL;

  if (helm_places_forget (place, &error))
    helm_toast (close_list (widget), _ ("%s is off the list, and keeps running"), title);
  else
    helm_toast (close_list (widget), "%s", error->message);
}

static void
on_connect (GtkWidget *widget, const char *action, GVariant *parameter)
{
  helm_connect_dialog_show (close_list (widget), HELM_GRID_SWITCHER (widget)->place);
}

static void
on_attach (GtkWidget *widget, const char *action, GVariant *parameter)
{
  helm_attach_dialog_show (close_list (widget));
}

static void
on_detach (GtkWidget *widget, const char *action, GVariant *parameter)
{
  helm_cluster_detach (close_list (widget), HELM_GRID_SWITCHER (widget)->uplink);
}

static void
on_pop_up (GtkWidget *widget, const char *action, GVariant *parameter)
{
  gtk_menu_button_popup (HELM_GRID_SWITCHER (widget)->button);
}

GtkWidget *
helm_grid_switcher_new (HelmGridModel *grid)
{
  HelmGridSwitcher *self = g_object_new (HELM_TYPE_GRID_SWITCHER, NULL);
  g_autofree char *title = NULL;
  g_autofree char *short_title = NULL;

  self->place = helm_place_copy (helm_uplink_get_place (helm_grid_model_get_uplink (grid)));
  self->uplink = helm_grid_model_get_uplink (grid);
  helm_widget_show_if_grid_has (self->detach_button, grid, "cluster-login");
  gtk_widget_set_visible (self->detach_button, FALSE); /* until the master says so */
  title = dup_title (self->place);
  short_title = dup_short_title (self->place);
  gtk_label_set_text (self->title, short_title);
  helm_widget_set_accessible_name (gtk_widget_get_first_child (GTK_WIDGET (self->button)), _ ("Grid: %s"),
                                   title);
  return GTK_WIDGET (self);
}

static void
helm_grid_switcher_finalize (GObject *object)
{
  g_clear_pointer (&HELM_GRID_SWITCHER (object)->place, helm_place_free);
  G_OBJECT_CLASS (helm_grid_switcher_parent_class)->finalize (object);
}

static void
helm_grid_switcher_class_init (HelmGridSwitcherClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  G_OBJECT_CLASS (klass)->finalize = helm_grid_switcher_finalize;
  gtk_widget_class_install_action (widget_class, "switcher.open", "a{sv}", on_open);
  gtk_widget_class_install_action (widget_class, "switcher.forget", "a{sv}", on_forget);
  gtk_widget_class_install_action (widget_class, "switcher.connect", NULL, on_connect);
  gtk_widget_class_install_action (widget_class, "switcher.attach", NULL, on_attach);
  gtk_widget_class_install_action (widget_class, "switcher.detach", NULL, on_detach);
  gtk_widget_class_install_action (widget_class, "switcher.pop-up", NULL, on_pop_up);
  gtk_widget_class_set_template_from_resource (widget_class, HELM_TEMPLATE ("grid-switcher"));
  gtk_widget_class_bind_template_child (widget_class, HelmGridSwitcher, button);
  gtk_widget_class_bind_template_child (widget_class, HelmGridSwitcher, title);
  gtk_widget_class_bind_template_child (widget_class, HelmGridSwitcher, list);
  gtk_widget_class_bind_template_child (widget_class, HelmGridSwitcher, detach_button);
  gtk_widget_class_bind_template_callback (widget_class, fill_list);
}

static void
helm_grid_switcher_init (HelmGridSwitcher *self)
{
  gtk_widget_init_template (GTK_WIDGET (self));
}
