#include "config.h"

#include "ui/queues/instance-row.h"
#include "ui/widgets/status-label.h"

#include <glib/gi18n-lib.h>

struct _HelmInstanceRow
{
  HelmItemView parent_instance;
  GtkWidget *heading;
  GtkLabel *queue;
  GtkLabel *totals;
  GtkWidget *body;
  GtkLabel *host;
  GtkLabel *detail;
  HelmStatusLabel *status;
  GtkSwitch *toggle;
  gboolean refreshing;
};

G_DEFINE_FINAL_TYPE (HelmInstanceRow, helm_instance_row, HELM_TYPE_ITEM_VIEW)

static const HelmQueueRow *
find_sibling (HelmInstanceRow *self, guint position)
{
  const HelmQueueRow *own = helm_item_view_get_row (self);
  const HelmQueueRow *other =
      helm_item_list_get_row (helm_grid_model_get_queues (helm_item_view_get_grid (self)), position);

  return other && g_str_equal (other->queue, own->queue) ? other : NULL;
}

static void
show_heading (HelmInstanceRow *self, const HelmQueueRow *instance)
{
  guint position = helm_item_view_get_position (self);
  gboolean first = position == 0 || !find_sibling (self, position - 1);
  g_autofree char *totals = NULL;
  gint64 used = 0, slots = 0;

  helm_widget_set_style (self->body, "first", first);
  helm_widget_set_style (self->body, "last", !find_sibling (self, position + 1));
  gtk_widget_set_visible (self->heading, first);
  if (!first)
    return;
  helm_label_show (self->queue, instance->queue);
  for (const HelmQueueRow *row; (row = find_sibling (self, position)); position++)
    {
      used += row->slots_used;
      slots += row->slots;
    }
  totals = helm_describe_slots (used, slots);
  helm_label_show (self->totals, totals);
}

static void
helm_instance_row_refresh (HelmItemView *view, gconstpointer row)
{
  HelmInstanceRow *self = HELM_INSTANCE_ROW (view);
  const HelmQueueRow *instance = row;
  gboolean has_host = *instance->host != '\0';
  g_autofree char *slots = helm_describe_slots (instance->slots_used, instance->slots);
  g_autofree char *detail = g_strjoin (" · ", slots, *instance->alarm ? instance->alarm : NULL, NULL);

  show_heading (self, instance);
  helm_label_show (self->host, has_host ? instance->host : _ ("This queue has no hosts"));
  helm_label_show (self->detail, has_host ? detail : NULL);
  helm_status_label_set (self->status, helm_queue_status (instance));
  gtk_widget_set_visible (GTK_WIDGET (self->status), has_host);
  gtk_widget_set_visible (GTK_WIDGET (self->toggle), has_host);
  /* Translators: the name of a switch, such as "Use node1 in all.q". */
  helm_widget_set_accessible_name (self->toggle, _ ("Use %s in %s"), instance->host, instance->queue);
  self->refreshing = TRUE;
  gtk_switch_set_active (self->toggle, !instance->disabled);
  self->refreshing = FALSE;
}

static void
on_toggled (HelmInstanceRow *self)
{
  const HelmQueueRow *instance = helm_item_view_get_row (self);

  if (instance && !self->refreshing)
    gtk_widget_activate_action (GTK_WIDGET (self), "grid.use-host", "(ssb)", instance->queue, instance->host,
                                gtk_switch_get_active (self->toggle));
}

/* The heading and the corners depend on the neighbours, and a refused switch must flip back. */
static void
helm_instance_row_bind (HelmItemView *view, gconstpointer row)
{
  g_signal_connect_swapped (helm_item_view_get_grid (view), "hosts-changed",
                            G_CALLBACK (helm_item_view_refresh), view);
}

static void
helm_instance_row_unbind (HelmItemView *view, gconstpointer row)
{
  g_signal_handlers_disconnect_by_data (helm_item_view_get_grid (view), view);
}

static void
helm_instance_row_class_init (HelmInstanceRowClass *klass)
{
  HelmItemViewClass *view_class = HELM_ITEM_VIEW_CLASS (klass);
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  view_class->bind = helm_instance_row_bind;
  view_class->unbind = helm_instance_row_unbind;
  view_class->refresh = helm_instance_row_refresh;
  g_type_ensure (HELM_TYPE_STATUS_LABEL);
  gtk_widget_class_set_template_from_resource (widget_class, HELM_TEMPLATE ("instance-row"));
  gtk_widget_class_bind_template_child (widget_class, HelmInstanceRow, heading);
  gtk_widget_class_bind_template_child (widget_class, HelmInstanceRow, queue);
  gtk_widget_class_bind_template_child (widget_class, HelmInstanceRow, totals);
  gtk_widget_class_bind_template_child (widget_class, HelmInstanceRow, body);
  gtk_widget_class_bind_template_child (widget_class, HelmInstanceRow, host);
  gtk_widget_class_bind_template_child (widget_class, HelmInstanceRow, detail);
  gtk_widget_class_bind_template_child (widget_class, HelmInstanceRow, status);
  gtk_widget_class_bind_template_child (widget_class, HelmInstanceRow, toggle);
  gtk_widget_class_bind_template_callback (widget_class, on_toggled);
}

static void
helm_instance_row_init (HelmInstanceRow *self)
{
  gtk_widget_init_template (GTK_WIDGET (self));
}
