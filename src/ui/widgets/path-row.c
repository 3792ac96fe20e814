#include "config.h"

#include "ui/widgets/path-row.h"

#include <glib/gi18n-lib.h>

struct _HelmPathRow
{
  AdwEntryRow parent_instance;
  GtkWidget *button;
  GtkFileChooserNative *chooser;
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
  g_autoptr (GFile) file = NULL;

  if (!*g_strstrip (text))
    return NULL;
  if (g_strcmp0 (gtk_editable_get_text (GTK_EDITABLE (self)), self->shown) == 0)
    return g_strdup (self->path);
  if (text[0] != '~' && !g_str_has_prefix (text, "file://"))
    return g_canonicalize_filename (text, base);
  file = g_file_parse_name (text);
  return g_file_get_path (file);
}

static void
on_chosen (HelmPathRow *self, int response)
{
  g_autoptr (GFile) file = gtk_file_chooser_get_file (GTK_FILE_CHOOSER (self->chooser));

  if (response == GTK_RESPONSE_ACCEPT && file && g_file_peek_path (file))
    helm_path_row_set_path (self, g_file_peek_path (file));
  g_clear_object (&self->chooser);
}

static void
on_browse (HelmPathRow *self)
{
  if (self->chooser)
    return;
  self->chooser = gtk_file_chooser_native_new (adw_preferences_row_get_title (ADW_PREFERENCES_ROW (self)),
                                               GTK_WINDOW (gtk_widget_get_root (GTK_WIDGET (self))),
                                               self->folder ? GTK_FILE_CHOOSER_ACTION_SELECT_FOLDER
                                                            : GTK_FILE_CHOOSER_ACTION_OPEN,
                                               _ ("_Select"), NULL);
  g_signal_connect_object (self->chooser, "response", G_CALLBACK (on_chosen), self, G_CONNECT_SWAPPED);
  gtk_native_dialog_set_modal (GTK_NATIVE_DIALOG (self->chooser), TRUE);
  gtk_native_dialog_show (GTK_NATIVE_DIALOG (self->chooser));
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

  g_clear_object (&self->chooser);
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
