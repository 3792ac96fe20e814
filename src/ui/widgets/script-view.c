#include "config.h"

#include "ui/widgets/script-view.h"
#include "ui/widgets/util.h"

#include <glib/gi18n-lib.h>

#include <gtksourceview/gtksource.h>

static void
follow_style (GtkSourceBuffer *buffer)
{
  const char *scheme =
      adw_style_manager_get_dark (adw_style_manager_get_default ()) ? "Adwaita-dark" : "Adwaita";

  gtk_source_buffer_set_style_scheme (buffer, gtk_source_style_scheme_manager_get_scheme (
                                                  gtk_source_style_scheme_manager_get_default (), scheme));
}

GtkTextView *
helm_script_view_new (void)
{
  GtkTextView *view;
  GtkTextBuffer *buffer;

  gtk_source_init ();
  view = g_object_new (GTK_SOURCE_TYPE_VIEW, "monospace", TRUE, "show-line-numbers", TRUE, "auto-indent",
                       TRUE, "top-margin", 6, "bottom-margin", 6, "accepts-tab", FALSE, NULL);
  buffer = gtk_text_view_get_buffer (view);
  helm_widget_set_accessible_name (view, _ ("Text of the script"));
  g_signal_connect_object (adw_style_manager_get_default (), "notify::dark", G_CALLBACK (follow_style),
                           buffer, G_CONNECT_SWAPPED);
  follow_style (GTK_SOURCE_BUFFER (buffer));
  return view;
}

void
helm_script_view_load (GtkTextView *view, const char *name, const char *text)
{
  GtkSourceLanguageManager *languages = gtk_source_language_manager_get_default ();
  GtkTextBuffer *buffer = gtk_text_view_get_buffer (view);
  g_autofree char *type = g_content_type_guess (name, (const guchar *) text, strlen (text), NULL);
  GtkSourceLanguage *language = gtk_source_language_manager_guess_language (languages, name, type);

  gtk_source_buffer_set_language (GTK_SOURCE_BUFFER (buffer),
                                  language ? language
                                           : gtk_source_language_manager_get_language (languages, "sh"));
  gtk_text_buffer_begin_irreversible_action (buffer);
  gtk_text_buffer_set_text (buffer, text, -1);
  gtk_text_buffer_end_irreversible_action (buffer);
}
