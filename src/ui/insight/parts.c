#include "ui/insight/parts.h"

GtkLabel *
helm_paragraph_new (const char *style)
{
  return g_object_new (GTK_TYPE_LABEL, "xalign", 0.0, "hexpand", TRUE, "wrap", TRUE, "wrap-mode",
                       PANGO_WRAP_WORD_CHAR, "css-classes", (const char *[]){ style, NULL }, NULL);
}

GtkWidget *
helm_facet_column_new (GtkBox **box)
{
  *box = g_object_new (GTK_TYPE_BOX, "orientation", GTK_ORIENTATION_VERTICAL, "spacing", 8, "css-classes",
                       (const char *[]){ "list-line", NULL }, NULL);
  return g_object_new (GTK_TYPE_SCROLLED_WINDOW, "hscrollbar-policy", GTK_POLICY_NEVER, "child", *box, NULL);
}

void
helm_facet_hide_if_unknown (HelmItemView *facet)
{
  gtk_widget_set_visible (GTK_WIDGET (facet), helm_grid_has (helm_item_view_get_grid (facet),
                                                             HELM_JOB_FACET_GET_CLASS (facet)->request));
}
