#include "config.h"

#include "ui/grids/site-note.h"
#include "ui/widgets/util.h"

#include <glib/gi18n-lib.h>

GtkWidget *
helm_site_note_new (HelmSite *site, HelmSiteNote note)
{
  GtkWidget *label = g_object_new (GTK_TYPE_LABEL, "wrap", TRUE, "wrap-mode", PANGO_WRAP_WORD_CHAR, "xalign",
                                   0.0, "max-width-chars", 40, NULL);
  const char *name = helm_site_get_name (site);
  g_autofree char *text = NULL;

  if (name && note == HELM_SITE_NOTE_FILES)
    text = g_strdup_printf (_ ("Files and folders are those on %s, starting from your home folder there."),
                            name);
  else if (name)
    text = g_strdup_printf (
        _ ("Hosts are reached from %s, with the SSH config and keys that you have there."), name);
  helm_label_show (GTK_LABEL (label), text);
  gtk_widget_add_css_class (label, "dim-label");
  return label;
}
