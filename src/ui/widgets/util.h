/* Small things that several widgets need. */
#pragma once

#include <adwaita.h>

#define HELM_RESOURCE_PATH "/org/gridhelm/Gridhelm"
#define HELM_TEMPLATE(name) HELM_RESOURCE_PATH "/ui/" name ".ui"

/* Shows plain @text, or hides the label if there is none. */
void helm_label_show (GtkLabel *label, const char *text);
void helm_widget_set_style (gpointer widget, const char *css_class, gboolean on);
void helm_widget_set_accessible_name (gpointer widget, const char *format, ...) G_GNUC_PRINTF (2, 3);

/* Shows a toast of plain text in the main window that @widget belongs to, be it through a dialog. The toast
 * is returned, borrowed, so that it can be given a button. */
AdwToast *helm_toast (gpointer widget, const char *format, ...) G_GNUC_PRINTF (2, 3);
/* A HelmReplyFunc that shows a failure as a toast; its data is a widget. */
void helm_toast_failure (GVariant *body, const GError *error, gpointer widget);

/* A dialog over @widget's window with Cancel and @verb, whose response is "confirm". It is not yet shown. */
GtkWidget *helm_question_new (gpointer widget, const char *heading, const char *body, const char *verb,
                              AdwResponseAppearance appearance);
/* Returns the switch. */
GtkWidget *helm_action_row_add_switch (AdwActionRow *row);
/* Makes @button activate @action with @text as its parameter. */
void helm_button_aim (gpointer button, const char *action, const char *text);
/* Asks for a file on this computer, and calls @chosen unless the user cancels or @widget is gone. */
void helm_choose_file (gpointer widget, const char *title, GtkFileChooserAction action,
                       void (*chosen) (gpointer widget, const char *path));
