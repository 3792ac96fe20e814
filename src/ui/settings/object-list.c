#include "config.h"

#include "common/text.h"
#include "ui/grid-actions.h"
#include "ui/roles/rights.h"
#include "ui/settings/object-list.h"

#include <glib/gi18n-lib.h>

struct _HelmObjectList
{
  GtkBox parent_instance;
  AdwPreferencesGroup *group;
  GtkWidget *add;
  GtkListBox *own;
  GtkWidget *built_in_group;
  GtkListBox *built_in;

  HelmGridModel *grid;
  HelmNoun noun;
  HelmObjectFeed *feed;
  GHashTable *rows; /* name → AdwActionRow */
};

G_DEFINE_FINAL_TYPE (HelmObjectList, helm_object_list, GTK_TYPE_BOX)

/* The setting that says most, and those that differ from their defaults. */
static char *
summarize (HelmNoun noun, GVariant *object)
{
  g_autoptr (GString) text = g_string_new (NULL);
  const char *main_key = noun == HELM_NOUN_RESOURCE ? "type"
                         : noun == HELM_NOUN_PE     ? "allocation_rule"
                                                    : NULL;

  if (main_key)
    g_string_append (text, helm_listed_object_get (object, main_key));
  for (const HelmSetting *setting = helm_settings (); setting->name; setting++)
    {
      const char *value = setting->noun == noun ? helm_listed_object_get (object, setting->name) : NULL;

      if (!value || g_str_equal (value, setting->fallback) || g_strcmp0 (setting->name, main_key) == 0)
        continue;
      if (text->len > 0)
        g_string_append_printf (text, " · %s ", setting->name);
      else if (noun == HELM_NOUN_USER || (noun == HELM_NOUN_PROJECT && setting->type != HELM_SETTING_TEXT))
        g_string_append_printf (text, "%s ", setting->name);
      g_string_append (text, value);
    }
  return g_markup_escape_text (text->str, -1);
}

static void
add_button (AdwActionRow *row, const char *icon, const char *action, const char *name, char *taken_tooltip)
{
  g_autofree char *tooltip = taken_tooltip;
  GtkWidget *button = g_object_new (GTK_TYPE_BUTTON, "icon-name", icon, "valign", GTK_ALIGN_CENTER,
                                    "has-frame", FALSE, "tooltip-text", tooltip, "action-target",
                                    g_variant_new_string (name), "action-name", action, NULL);

  helm_widget_set_accessible_name (button, "%s", tooltip);
  adw_action_row_add_suffix (row, button);
  if (!adw_action_row_get_activatable_widget (row))
    {
      adw_action_row_set_activatable_widget (row, button);
      gtk_accessible_reset_relation (GTK_ACCESSIBLE (button), GTK_ACCESSIBLE_RELATION_LABELLED_BY);
    }
}

static AdwActionRow *
add_row (HelmObjectList *self, const char *name, gboolean built_in)
{
  g_autofree char *title = g_markup_escape_text (name, -1);
  AdwActionRow *row = g_object_new (ADW_TYPE_ACTION_ROW, "title", title, "subtitle-lines", 2, NULL);

  add_button (row, "document-edit-symbolic", "objects.edit", name, g_strdup_printf (_ ("Edit %s"), name));
  if (!built_in)
    add_button (row, "user-trash-symbolic", "objects.remove", name, g_strdup_printf (_ ("Remove %s"), name));
  helm_widget_require_actions (row, self->grid);
  gtk_list_box_append (built_in ? self->built_in : self->own, GTK_WIDGET (row));
  if (built_in)
    gtk_widget_show (self->built_in_group);
  return row;
}

static void
remove_row (gpointer name, gpointer row, gpointer data)
{
  gtk_list_box_remove (GTK_LIST_BOX (gtk_widget_get_parent (row)), row);
}

static void
on_objects (gpointer widget, GVariant *objects, const GError *error)
{
  HelmObjectList *self = widget;
  g_autoptr (GHashTable) old_rows = NULL;
  GVariantIter iter;
  GVariant *object;

  if (!objects)
    return;
  old_rows = g_steal_pointer (&self->rows);
  self->rows = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  g_variant_iter_init (&iter, objects);
  while (g_variant_iter_loop (&iter, "@a{sv}", &object))
    {
      const char *name = helm_or_empty (helm_dict_get_text (object, "name"));
      g_autofree char *summary = summarize (self->noun, object);
      AdwActionRow *row = g_hash_table_lookup (old_rows, name);

      if (!g_hash_table_remove (old_rows, name))
        row = add_row (self, name, helm_dict_get_bool (object, "builtin"));
      adw_action_row_set_subtitle (row, summary);
      g_hash_table_insert (self->rows, g_strdup (name), row);
    }
  g_hash_table_foreach (old_rows, remove_row, NULL);
}

static int
compare_rows (GtkListBoxRow *a, GtkListBoxRow *b, gpointer data)
{
  return helm_compare_names (adw_preferences_row_get_title (ADW_PREFERENCES_ROW (a)),
                             adw_preferences_row_get_title (ADW_PREFERENCES_ROW (b)));
}

static void
on_add (HelmObjectList *self)
{
  helm_object_dialog_add (self, self->grid, self->noun, NULL);
}

static void
on_edit (GtkWidget *widget, const char *action, GVariant *name)
{
  HelmObjectList *self = HELM_OBJECT_LIST (widget);

  helm_object_dialog_edit (self, self->grid, self->noun, g_variant_get_string (name, NULL));
}

static void
on_remove (GtkWidget *widget, const char *action, GVariant *name)
{
  g_autofree char *heading = g_strdup_printf (_ ("Remove %s?"), g_variant_get_string (name, NULL));

  helm_confirm_request (
      widget, heading, _ ("Its settings are lost, and new jobs can no longer name it."), _ ("_Remove"),
      "object-remove",
      helm_object_request_new (HELM_OBJECT_LIST (widget)->noun, g_variant_get_string (name, NULL), NULL));
}

GtkWidget *
helm_object_list_new (HelmGridModel *grid, HelmNoun noun, const char *title, const char *description)
{
  HelmObjectList *self = g_object_new (HELM_TYPE_OBJECT_LIST, NULL);

  self->grid = g_object_ref (grid);
  self->noun = noun;
  self->feed = helm_object_feed_new (grid, self, noun, NULL, on_objects);
  g_object_set (self->group, "title", title, "description", description, NULL);
  gtk_widget_set_tooltip_text (self->add, helm_noun_get_add_title (noun));
  helm_widget_set_accessible_name (self->add, "%s", helm_noun_get_add_title (noun));
  helm_widget_require (self->add, grid, "object-add");
  return GTK_WIDGET (self);
}

static void
helm_object_list_dispose (GObject *object)
{
  HelmObjectList *self = HELM_OBJECT_LIST (object);

  g_clear_pointer (&self->feed, helm_object_feed_free);
  g_clear_pointer (&self->rows, g_hash_table_unref);
  g_clear_object (&self->grid);
  G_OBJECT_CLASS (helm_object_list_parent_class)->dispose (object);
}

static void
helm_object_list_class_init (HelmObjectListClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  G_OBJECT_CLASS (klass)->dispose = helm_object_list_dispose;
  gtk_widget_class_install_action (widget_class, "objects.edit", "s", on_edit);
  gtk_widget_class_install_action (widget_class, "objects.remove", "s", on_remove);
  gtk_widget_class_set_template_from_resource (widget_class, HELM_TEMPLATE ("pages/object-list"));
  gtk_widget_class_bind_template_child (widget_class, HelmObjectList, group);
  gtk_widget_class_bind_template_child (widget_class, HelmObjectList, add);
  gtk_widget_class_bind_template_child (widget_class, HelmObjectList, own);
  gtk_widget_class_bind_template_child (widget_class, HelmObjectList, built_in_group);
  gtk_widget_class_bind_template_child (widget_class, HelmObjectList, built_in);
  gtk_widget_class_bind_template_callback (widget_class, on_add);
}

static void
helm_object_list_init (HelmObjectList *self)
{
  self->rows = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  gtk_widget_init_template (GTK_WIDGET (self));
  gtk_list_box_set_sort_func (self->own, compare_rows, NULL, NULL);
}
