#include "config.h"

#include "ui/queues/instance-row.h"
#include "ui/queues/queues-page.h"
#include "ui/roles/rights.h"
#include "ui/settings/object-dialog.h"

struct _HelmQueuesPage
{
  AdwBin parent_instance;
  GtkWidget *add;
  GtkStack *stack;
  GtkListView *list;
  HelmGridModel *grid; /* kept alive by the list */
};

G_DEFINE_FINAL_TYPE (HelmQueuesPage, helm_queues_page, ADW_TYPE_BIN)

static void
on_queues_changed (HelmQueuesPage *self, HelmGridModel *grid)
{
  gtk_stack_set_visible_child_name (
      self->stack, helm_item_list_get_row (helm_grid_model_get_queues (grid), 0) ? "list" : "empty");
}

static void
on_add (HelmQueuesPage *self)
{
  helm_object_dialog_add (self, self->grid, HELM_NOUN_QUEUE, NULL);
}

GtkWidget *
helm_queues_page_new (HelmGridModel *grid)
{
  HelmQueuesPage *self = g_object_new (HELM_TYPE_QUEUES_PAGE, NULL);

  self->grid = grid;
  helm_widget_require (self->add, grid, "object-add");
  helm_item_view_fill_list (self->list, helm_grid_model_get_queues (grid), HELM_TYPE_INSTANCE_ROW, grid);
  g_signal_connect_object (grid, "hosts-changed", G_CALLBACK (on_queues_changed), self, G_CONNECT_SWAPPED);
  on_queues_changed (self, grid);
  return GTK_WIDGET (self);
}

static void
helm_queues_page_class_init (HelmQueuesPageClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  gtk_widget_class_set_template_from_resource (widget_class, HELM_TEMPLATE ("queues-page"));
  gtk_widget_class_bind_template_callback (widget_class, on_add);
  gtk_widget_class_bind_template_child (widget_class, HelmQueuesPage, stack);
  gtk_widget_class_bind_template_child (widget_class, HelmQueuesPage, list);
  gtk_widget_class_bind_template_child (widget_class, HelmQueuesPage, add);
}

static void
helm_queues_page_init (HelmQueuesPage *self)
{
  gtk_widget_init_template (GTK_WIDGET (self));
}
