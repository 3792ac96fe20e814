#include "config.h"

#include "common/text.h"
#include "ui/widgets/util.h"
#include "ui/window.h"

#include <glib/gi18n-lib.h>

void
helm_label_show (GtkLabel *label, const char *text)
{
  if (!g_str_equal (gtk_label_get_text (label), helm_or_empty (text)))
    gtk_label_set_text (label, helm_or_empty (text));
  gtk_widget_set_visible (GTK_WIDGET (label), !helm_is_empty (text));
}

void
helm_widget_set_style (gpointer widget, const char *css_class, gboolean on)
{
  if (on)
    gtk_widget_add_css_class (widget, css_class);
  else
    gtk_widget_remove_css_class (widget, css_class);
}

void
helm_widget_set_accessible_name (gpointer widget, const char *format, ...)
{
  g_autofree char *name = NULL;
  va_list arguments;

  va_start (arguments, format);
  name = g_strdup_vprintf (format, arguments);
  va_end (arguments);
  gtk_accessible_update_property (widget, GTK_ACCESSIBLE_PROPERTY_LABEL, name, -1);
}

AdwToast *
helm_toast (gpointer widget, const char *format, ...)
{
  GtkWindow *window = GTK_WINDOW (gtk_widget_get_root (widget));
  g_autofree char *markup = NULL;
  va_list arguments;
  AdwToast *toast;

  va_start (arguments, format);
  markup = g_markup_vprintf_escaped (format, arguments);
  va_end (arguments);
  while (gtk_window_get_transient_for (window))
    window = gtk_window_get_transient_for (window);
  toast = adw_toast_new (markup);
  helm_window_add_toast (HELM_WINDOW (window), toast);
  return toast;
}

void
helm_toast_failure (GVariant *body, const GError *error, gpointer widget)
{
  if (error)
    helm_toast (widget, "%s", error->message);
}

GtkWidget *
helm_question_new (gpointer widget, const char *heading, const char *body, const char *verb,
                   AdwResponseAppearance appearance)
{
  AdwMessageDialog *dialog =
      ADW_MESSAGE_DIALOG (adw_message_dialog_new (GTK_WINDOW (gtk_widget_get_root (widget)), heading, body));

  adw_message_dialog_add_responses (dialog, "cancel", _ ("_Cancel"), "confirm", verb, NULL);
  adw_message_dialog_set_response_appearance (dialog, "confirm", appearance);
  adw_message_dialog_set_default_response (dialog,
                                           appearance == ADW_RESPONSE_DESTRUCTIVE ? "cancel" : "confirm");
  adw_message_dialog_set_close_response (dialog, "cancel");
  helm_widget_set_accessible_name (dialog, "%s", heading);
  return GTK_WIDGET (dialog);
}

GtkWidget *
helm_action_row_add_switch (AdwActionRow *row)
{
  GtkWidget *toggle = g_object_new (GTK_TYPE_SWITCH, "valign", GTK_ALIGN_CENTER, NULL);

  adw_action_row_add_suffix (row, toggle);
  adw_action_row_set_activatable_widget (row, toggle);
  return toggle;
}

void
helm_button_aim (gpointer button, const char *action, const char *text)
{
  gtk_actionable_set_action_target (button, "s", text);
  gtk_actionable_set_action_name (button, action);
}

static void
on_file_chosen (GtkFileChooser *chooser, int response, GObject *widget)
{
  g_autoptr (GFile) file = gtk_file_chooser_get_file (chooser);
  void (*chosen) (gpointer widget, const char *path) = g_object_get_data (G_OBJECT (chooser), "chosen");

  if (response == GTK_RESPONSE_ACCEPT && file && g_file_peek_path (file))
    chosen (widget, g_file_peek_path (file));
  g_object_set_data (widget, "chooser", NULL);
}

void
helm_choose_file (gpointer widget, const char *title, GtkFileChooserAction action,
                  void (*chosen) (gpointer widget, const char *path))
{
  GtkFileChooserNative *chooser = gtk_file_chooser_native_new (
      title, GTK_WINDOW (gtk_widget_get_root (widget)), action, _ ("_Select"), NULL);

  g_object_set_data_full (widget, "chooser", chooser, g_object_unref);
  g_object_set_data (G_OBJECT (chooser), "chosen", chosen);
  g_signal_connect_object (chooser, "response", G_CALLBACK (on_file_chosen), widget, 0);
  gtk_native_dialog_set_modal (GTK_NATIVE_DIALOG (chooser), TRUE);
  gtk_native_dialog_show (GTK_NATIVE_DIALOG (chooser));
}
