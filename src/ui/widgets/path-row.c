#include "config.h"

#include "ui/widgets/path-row.h"

#include <glib/gi18n-lib.h>

struct _HelmPathRow
{
  AdwEntryRow parent_instance;
  GtkWidget *button;
  HelmSite *site;
  gboolean folder;
  char *path;  /* as last set: its bytes need not be text */
  char *shown; /* the text that stands for it */
};

G_DEFINE_FINAL_TYPE (HelmPathRow, helm_path_row, ADW_TYPE_ENTRY_ROW)

enum
{
  PROP_FOLDER = 1
};

void
helm_path_row_set_path (HelmPathRow *self, const char *path)
{
  g_free (self->path);
  g_free (self->shown);
  self->path = g_strdup (path);
  self->shown = g_filename_display_name (path);
  if (!g_str_equal (gtk_editable_get_text (GTK_EDITABLE (self)), self->shown))
    gtk_editable_set_text (GTK_EDITABLE (self), self->shown);
}

char *
helm_path_row_dup_path (HelmPathRow *self, const char *base)
{
  g_autofree char *text = g_strdup (gtk_editable_get_text (GTK_EDITABLE (self)));

  if (!*g_strstrip (text))
    return NULL;
  if (g_strcmp0 (gtk_editable_get_text (GTK_EDITABLE (self)), self->shown) == 0)
    return g_strdup (self->path);
  return helm_site_resolve (self->site, text, base);
}

void
helm_path_row_set_site (HelmPathRow *self, HelmSite *site)
{
  g_set_object (&self->site, site);
  gtk_widget_set_visible (self->button, !helm_site_get_name (site));
}

static void
on_chosen (gpointer self, const char *path)
{
  helm_path_row_set_path (self, path);
}

static void
on_browse (HelmPathRow *self)
{
  helm_choose_file (self, adw_preferences_row_get_title (ADW_PREFERENCES_ROW (self)),
                    self->folder ? GTK_FILE_CHOOSER_ACTION_SELECT_FOLDER : GTK_FILE_CHOOSER_ACTION_OPEN,
                    on_chosen);
}

static void
helm_path_row_set_property (GObject *object, guint id, const GValue *value, GParamSpec *pspec)
{
  HelmPathRow *self = HELM_PATH_ROW (object);
  const char *name;

  self->folder = g_value_get_boolean (value);
  name = self->folder ? _ ("Choose a Folder") : _ ("Choose a File");
  gtk_button_set_icon_name (GTK_BUTTON (self->button),
                            self->folder ? "folder-open-symbolic" : "document-open-symbolic");
  gtk_widget_set_tooltip_text (self->button, name);
  helm_widget_set_accessible_name (self->button, "%s", name);
}

static void
helm_path_row_dispose (GObject *object)
{
  HelmPathRow *self = HELM_PATH_ROW (object);

  g_clear_object (&self->site);
  g_clear_pointer (&self->path, g_free);
  g_clear_pointer (&self->shown, g_free);
  G_OBJECT_CLASS (helm_path_row_parent_class)->dispose (object);
}

static void
helm_path_row_class_init (HelmPathRowClass *klass)
{
  GObjectClass *object_class = G_OBJECT_CLASS (klass);

  object_class->set_property = helm_path_row_set_property;
  object_class->dispose = helm_path_row_dispose;
  g_object_class_install_property (
      object_class, PROP_FOLDER,
      g_param_spec_boolean ("folder", NULL, NULL, FALSE,
                            G_PARAM_WRITABLE | G_PARAM_CONSTRUCT | G_PARAM_STATIC_STRINGS));
}

static void
helm_path_row_init (HelmPathRow *self)
{
  self->button = g_object_new (GTK_TYPE_BUTTON, "valign", GTK_ALIGN_CENTER, "has-frame", FALSE, NULL);
  g_signal_connect_swapped (self->button, "clicked", G_CALLBACK (on_browse), self);
  adw_entry_row_add_suffix (ADW_ENTRY_ROW (self), self->button);
}
