#include "config.h"

#include "common/error.h"
#include "ui/model/uplink.h"
#include "ui/submit/script-editor.h"
#include "ui/widgets/script-view.h"

#include <glib/gi18n-lib.h>

struct _HelmScriptEditor
{
  AdwBin parent_instance;
  GtkStack *stack;
  GtkLabel *notice;
  GtkLabel *name;
  GtkLabel *error;
  GtkWidget *buttons;
  GtkScrolledWindow *scroller;
  GtkTextView *view; /* made when first needed */
  HelmSite *site;
  GCancellable *busy;
  char *wanted; /* the path to show */
  char *path;   /* of the text in the view */
  char *original;
};

G_DEFINE_FINAL_TYPE (HelmScriptEditor, helm_script_editor, ADW_TYPE_BIN)

static guint modified_signal;
static guint saved_signal;

static char *
dup_text (HelmScriptEditor *self)
{
  char *text;

  g_object_get (gtk_text_view_get_buffer (self->view), "text", &text, NULL);
  return text;
}

gboolean
helm_script_editor_is_modified (HelmScriptEditor *self)
{
  /* The buffer's own flag misses text that assistive tools set. */
  g_autofree char *text = self->original ? dup_text (self) : NULL;

  return text && !g_str_equal (text, self->original);
}

static void
on_modified (HelmScriptEditor *self)
{
  gtk_widget_set_sensitive (self->buttons, helm_script_editor_is_modified (self));
  g_signal_emit (self, modified_signal, 0);
}

/* @texts is the path; for saving, also the text that the file should still have, and the new one. */
static void
access_in_thread (GTask *task, gpointer site, gpointer data, GCancellable *cancellable)
{
  char **texts = data;
  GError *error = NULL;
  g_autoptr (GString) text = helm_site_read_text (site, texts[0], &error);

  if (text && (text->len > HELM_MAX_SHOWN_SCRIPT_BYTES || !g_utf8_validate_len (text->str, text->len, NULL)))
    helm_fail (&error, HELM_ERROR_INVALID,
               _ ("Only a script of UTF-8 text, up to 512 KiB, can be edited here."));
  else if (text && texts[1] && !g_str_equal (text->str, texts[1]))
    helm_fail (&error, HELM_ERROR_FAILED,
               _ ("The file was changed elsewhere, so it was not overwritten. Copy your edits, and revert."));
  else if (text && texts[1])
    helm_site_write_text (site, texts[0], texts[2], &error);
  if (!text || error)
    g_task_return_error (task, error);
  else
    g_task_return_pointer (task, g_strdup (texts[1] ? texts[2] : text->str), g_free);
}

static void
access_file (HelmScriptEditor *self, const char *const *texts, GAsyncReadyCallback callback)
{
  g_autoptr (GTask) task = g_task_new (self->site, helm_cancel_and_renew (&self->busy), callback, self);

  g_task_set_task_data (task, g_strdupv ((char **) texts), (GDestroyNotify) g_strfreev);
  g_task_run_in_thread (task, access_in_thread);
}

static void
show_notice (HelmScriptEditor *self, const char *bytes)
{
  g_autofree char *notice = g_utf8_make_valid (bytes, -1);

  helm_label_show (self->notice, notice);
  gtk_stack_set_visible_child_name (self->stack, "notice");
}

static void
on_loaded (GObject *source, GAsyncResult *result, gpointer data)
{
  g_autoptr (GError) error = NULL;
  g_autofree char *text = g_task_propagate_pointer (G_TASK (result), &error);
  g_autofree char *name = NULL;
  HelmScriptEditor *self = data;

  if (g_error_matches (error, G_IO_ERROR, G_IO_ERROR_CANCELLED) || helm_script_editor_is_modified (self))
    return;
  if (!text)
    {
      show_notice (self, error->message);
      return;
    }
  if (!self->view)
    {
      self->view = helm_script_view_new ();
      gtk_scrolled_window_set_child (self->scroller, GTK_WIDGET (self->view));
      g_signal_connect_object (gtk_text_view_get_buffer (self->view), "changed", G_CALLBACK (on_modified),
                               self, G_CONNECT_SWAPPED);
    }
  g_free (self->path);
  g_free (self->original);
  self->path = g_strdup (self->wanted);
  self->original = g_steal_pointer (&text);
  name = g_filename_display_basename (self->path);
  helm_label_show (self->name, name);
  helm_label_show (self->error, NULL);
  helm_script_view_load (self->view, name, self->original);
  on_modified (self);
  gtk_stack_set_visible_child_name (self->stack, "text");
}

static void
load (HelmScriptEditor *self)
{
  if (helm_script_editor_is_modified (self))
    return;
  helm_cancel (&self->busy);
  if (!self->wanted)
    show_notice (self, _ ("Choose a script to edit it here."));
  else if (gtk_widget_get_mapped (GTK_WIDGET (self)))
    access_file (self, (const char *[]){ self->wanted, NULL }, on_loaded);
}

static void
on_revert (HelmScriptEditor *self)
{
  gtk_text_buffer_set_text (gtk_text_view_get_buffer (self->view), self->original, -1);
  load (self);
}

static void
on_saved (GObject *source, GAsyncResult *result, gpointer data)
{
  g_autoptr (GError) error = NULL;
  char *text = g_task_propagate_pointer (G_TASK (result), &error);
  g_autofree char *message = error ? g_utf8_make_valid (error->message, -1) : NULL;

  HelmScriptEditor *self = data;

  if (g_error_matches (error, G_IO_ERROR, G_IO_ERROR_CANCELLED))
    return;
  helm_label_show (self->error, message);
  if (text)
    {
      g_free (self->original);
      self->original = text;
      on_modified (self);
    }
  g_signal_emit (self, saved_signal, 0, text != NULL);
}

void
helm_script_editor_save (HelmScriptEditor *self)
{
  g_autofree char *text = helm_script_editor_is_modified (self) ? dup_text (self) : NULL;

  if (text)
    access_file (self, (const char *[]){ self->path, self->original, text, NULL }, on_saved);
}

static gboolean
on_save_key (GtkWidget *widget, GVariant *arguments, gpointer data)
{
  helm_script_editor_save (HELM_SCRIPT_EDITOR (widget));
  return TRUE;
}

void
helm_script_editor_set_file (HelmScriptEditor *self, HelmSite *site, const char *path)
{
  if (g_strcmp0 (path, self->wanted) == 0)
    return;
  g_set_object (&self->site, site);
  g_free (self->wanted);
  self->wanted = g_strdup (path);
  load (self);
}

static void
helm_script_editor_dispose (GObject *object)
{
  HelmScriptEditor *self = HELM_SCRIPT_EDITOR (object);

  helm_cancel (&self->busy);
  g_clear_object (&self->site);
  g_clear_pointer (&self->wanted, g_free);
  g_clear_pointer (&self->path, g_free);
  g_clear_pointer (&self->original, g_free);
  G_OBJECT_CLASS (helm_script_editor_parent_class)->dispose (object);
}

static void
helm_script_editor_class_init (HelmScriptEditorClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  G_OBJECT_CLASS (klass)->dispose = helm_script_editor_dispose;
  modified_signal = g_signal_new ("modified-changed", HELM_TYPE_SCRIPT_EDITOR, G_SIGNAL_RUN_LAST, 0, NULL,
                                  NULL, NULL, G_TYPE_NONE, 0);
  saved_signal = g_signal_new ("saved", HELM_TYPE_SCRIPT_EDITOR, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL,
                               G_TYPE_NONE, 1, G_TYPE_BOOLEAN);
  gtk_widget_class_add_binding (widget_class, GDK_KEY_s, GDK_CONTROL_MASK, on_save_key, NULL);
  gtk_widget_class_set_template_from_resource (widget_class, HELM_TEMPLATE ("script-editor"));
  gtk_widget_class_bind_template_child (widget_class, HelmScriptEditor, stack);
  gtk_widget_class_bind_template_child (widget_class, HelmScriptEditor, notice);
  gtk_widget_class_bind_template_child (widget_class, HelmScriptEditor, name);
  gtk_widget_class_bind_template_child (widget_class, HelmScriptEditor, error);
  gtk_widget_class_bind_template_child (widget_class, HelmScriptEditor, buttons);
  gtk_widget_class_bind_template_child (widget_class, HelmScriptEditor, scroller);
  gtk_widget_class_bind_template_callback (widget_class, load);
  gtk_widget_class_bind_template_callback (widget_class, on_revert);
  gtk_widget_class_bind_template_callback (widget_class, helm_script_editor_save);
}

static void
helm_script_editor_init (HelmScriptEditor *self)
{
  gtk_widget_init_template (GTK_WIDGET (self));
}
