#include "config.h"

#include "common/text.h"
#include "ui/preferences.h"
#include "ui/submit/templates.h"

#include <glib/gi18n-lib.h>

#define GROUP "templates"

struct _HelmTemplates
{
  GtkPopover parent_instance;
  GtkBox *list;
  GtkEditable *name;
};

G_DEFINE_FINAL_TYPE (HelmTemplates, helm_templates, GTK_TYPE_POPOVER)

static guint chosen_signal;
static guint wanted_signal;

static void
add_row (HelmTemplates *self, const char *key)
{
  g_autofree char *bytes = g_uri_unescape_string (key, NULL);
  g_autofree char *name = g_utf8_make_valid (helm_or_empty (bytes), -1);
  GtkBox *row = g_object_new (GTK_TYPE_BOX, NULL);
  GtkWidget *label = g_object_new (GTK_TYPE_LABEL, "label", name, "xalign", 0.0, "ellipsize",
                                   PANGO_ELLIPSIZE_END, "max-width-chars", 28, NULL);
  GtkWidget *use = g_object_new (GTK_TYPE_BUTTON, "child", label, "hexpand", TRUE, "has-frame", FALSE, NULL);
  GtkWidget *drop =
      g_object_new (GTK_TYPE_BUTTON, "icon-name", "user-trash-symbolic", "has-frame", FALSE, NULL);

  helm_button_aim (use, "templates.use", key);
  helm_button_aim (drop, "templates.delete", key);
  helm_widget_set_accessible_name (use, _ ("Use the template %s"), name);
  helm_widget_set_accessible_name (drop, _ ("Delete the template %s"), name);
  gtk_box_append (row, use);
  gtk_box_append (row, drop);
  gtk_box_append (self->list, GTK_WIDGET (row));
}

static void
refresh (HelmTemplates *self)
{
  g_auto (GStrv) keys = helm_preference_list_keys (GROUP);
  GtkWidget *row;

  while ((row = gtk_widget_get_first_child (GTK_WIDGET (self->list))))
    gtk_box_remove (self->list, row);
  for (const char *const *key = helm_strv (keys); *key; key++)
    add_row (self, *key);
}

static void
on_use (GtkWidget *widget, const char *action, GVariant *key)
{
  g_autofree char *text = helm_preference_dup (GROUP, g_variant_get_string (key, NULL), "");
  g_autoptr (GVariant) packed = g_variant_parse (G_VARIANT_TYPE_VARDICT, text, NULL, NULL, NULL);
  g_autoptr (HelmDraft) draft = packed ? helm_draft_unpack (packed, NULL) : NULL;

  gtk_popover_popdown (GTK_POPOVER (widget));
  if (draft)
    g_signal_emit (widget, chosen_signal, 0, draft);
  else
    helm_toast (widget, _ ("This template is damaged"));
}

static void
on_delete (GtkWidget *widget, const char *action, GVariant *key)
{
  helm_preference_set (GROUP, g_variant_get_string (key, NULL), NULL);
  refresh (HELM_TEMPLATES (widget));
}

static void
on_save (HelmTemplates *self)
{
  g_autofree char *name = g_strdup (gtk_editable_get_text (self->name));
  g_autofree char *key = g_uri_escape_string (g_strstrip (name), NULL, FALSE);
  g_autoptr (HelmDraft) draft = NULL;
  g_autoptr (GVariant) packed = NULL;
  g_autofree char *text = NULL;

  if (!*key)
    {
      gtk_widget_grab_focus (GTK_WIDGET (self->name));
      return;
    }
  g_signal_emit (self, wanted_signal, 0, &draft);
  packed = g_variant_ref_sink (helm_draft_pack (draft));
  text = g_variant_print (packed, FALSE);
  helm_preference_set (GROUP, key, text);
  gtk_editable_set_text (self->name, "");
  refresh (self);
}

static void
helm_templates_class_init (HelmTemplatesClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  chosen_signal = g_signal_new ("chosen", HELM_TYPE_TEMPLATES, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL,
                                G_TYPE_NONE, 1, G_TYPE_POINTER);
  wanted_signal =
      g_signal_new ("wanted", HELM_TYPE_TEMPLATES, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL, G_TYPE_POINTER, 0);
  gtk_widget_class_install_action (widget_class, "templates.use", "s", on_use);
  gtk_widget_class_install_action (widget_class, "templates.delete", "s", on_delete);
  gtk_widget_class_set_template_from_resource (widget_class, HELM_TEMPLATE ("templates"));
  gtk_widget_class_bind_template_child (widget_class, HelmTemplates, list);
  gtk_widget_class_bind_template_child (widget_class, HelmTemplates, name);
  gtk_widget_class_bind_template_callback (widget_class, refresh);
  gtk_widget_class_bind_template_callback (widget_class, on_save);
}

static void
helm_templates_init (HelmTemplates *self)
{
  gtk_widget_init_template (GTK_WIDGET (self));
}
