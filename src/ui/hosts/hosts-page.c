#include "config.h"

#include "ui/hosts/host-card.h"
#include "ui/hosts/hosts-page.h"

struct _HelmHostsPage
{
  AdwBin parent_instance;
  GtkStack *stack;
  GtkGridView *cards;
};

G_DEFINE_FINAL_TYPE (HelmHostsPage, helm_hosts_page, ADW_TYPE_BIN)

static void
on_hosts_changed (HelmHostsPage *self, HelmGridModel *grid)
{
  gtk_stack_set_visible_child_name (
      self->stack, helm_item_list_get_row (helm_grid_model_get_hosts (grid), 0) ? "cards" : "empty");
}

GtkWidget *
helm_hosts_page_new (HelmGridModel *grid)
{
  HelmHostsPage *self = g_object_new (HELM_TYPE_HOSTS_PAGE, NULL);

  helm_item_view_fill_list (self->cards, helm_grid_model_get_hosts (grid), HELM_TYPE_HOST_CARD, grid);
  g_signal_connect_object (grid, "hosts-changed", G_CALLBACK (on_hosts_changed), self, G_CONNECT_SWAPPED);
  on_hosts_changed (self, grid);
  return GTK_WIDGET (self);
}

static void
helm_hosts_page_class_init (HelmHostsPageClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  gtk_widget_class_set_template_from_resource (widget_class, HELM_TEMPLATE ("hosts-page"));
  gtk_widget_class_bind_template_child (widget_class, HelmHostsPage, stack);
  gtk_widget_class_bind_template_child (widget_class, HelmHostsPage, cards);
}

static void
helm_hosts_page_init (HelmHostsPage *self)
{
  gtk_widget_init_template (GTK_WIDGET (self));
}

void
helm_hosts_page_show_host (HelmHostsPage *self, const char *name)
{
  gtk_widget_grab_focus (GTK_WIDGET (self->cards));
}
