#include "config.h"

#include "ui/widgets/status-label.h"

struct _HelmStatusLabel
{
  GtkBox parent_instance;
  GtkImage *icon;
  GtkLabel *label;
};

G_DEFINE_FINAL_TYPE (HelmStatusLabel, helm_status_label, GTK_TYPE_BOX)

void
helm_status_label_set (HelmStatusLabel *self, HelmStatus status)
{
  const char *classes[] = { status.style, NULL };

  if (g_str_equal (gtk_label_get_text (self->label), status.text))
    return;
  gtk_label_set_text (self->label, status.text);
  gtk_image_set_from_icon_name (self->icon, status.icon);
  gtk_widget_set_css_classes (GTK_WIDGET (self->icon), classes);
}

static void
helm_status_label_class_init (HelmStatusLabelClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  gtk_widget_class_set_template_from_resource (widget_class, HELM_TEMPLATE ("status-label"));
  gtk_widget_class_bind_template_child (widget_class, HelmStatusLabel, icon);
  gtk_widget_class_bind_template_child (widget_class, HelmStatusLabel, label);
}

static void
helm_status_label_init (HelmStatusLabel *self)
{
  gtk_widget_init_template (GTK_WIDGET (self));
}
