#include "config.h"

#include "ui/grid-actions.h"
#include "ui/queues/instance-row.h"
#include "ui/roles/rights.h"
#include "ui/settings/object-dialog.h"
#include "ui/widgets/status-label.h"

#include <glib/gi18n-lib.h>
#include <math.h>

struct _HelmInstanceRow
{
  HelmItemView parent_instance;
  GtkWidget *heading;
  GtkLabel *queue;
  GtkLabel *totals;
  GtkButton *suspend_button;
  GtkWidget *body;
  GtkLabel *host;
  GtkLabel *detail;
  HelmStatusLabel *status;
  GtkSwitch *toggle;
  gboolean refreshing;
  gboolean all_suspended;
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
  helm_widget_set_accessible_name (self->heading, _ ("Queue %s"), instance->queue);
  self->all_suspended = TRUE;
  for (const HelmQueueRow *row; (row = find_sibling (self, position)); position++)
    {
      used += row->slots_used;
      slots += row->slots;
      self->all_suspended &= row->suspended;
    }
  totals = helm_describe_slots (used, slots);
  helm_label_show (self->totals, totals);
  gtk_button_set_label (self->suspend_button, self->all_suspended ? _ ("Resume") : _ ("Suspend…"));
}

static void
show_detail (HelmInstanceRow *self)
{
  const HelmQueueRow *instance = helm_item_view_get_row (self);
  const HelmLoadRow *load = helm_grid_model_find_load (helm_item_view_get_grid (self), instance->host);
  g_autofree char *slots = helm_describe_slots (instance->slots_used, instance->slots);
  g_autofree char *score =
      load && !isnan (load->score) ? g_strdup_printf (_ ("Load %.1f"), load->score) : NULL;
  g_autofree char *failures =
      helm_describe_failures (helm_grid_model_find_host (helm_item_view_get_grid (self), instance->host));
  g_autoptr (GString) detail = g_string_new (slots);
  const char *parts[] = { score, failures, instance->alarm };

  for (gsize i = 0; i < G_N_ELEMENTS (parts); i++)
    if (parts[i] && *parts[i])
      g_string_append_printf (detail, " · %s", parts[i]);
  helm_label_show (self->detail, *instance->host ? detail->str : NULL);
}

static void
on_tick (HelmInstanceRow *self)
{
  if (gtk_widget_get_mapped (GTK_WIDGET (self)))
    show_detail (self);
}

static void
on_queue_action (GtkWidget *widget, const char *action, GVariant *parameter)
{
  HelmInstanceRow *self = HELM_INSTANCE_ROW (widget);
  const char *queue = ((const HelmQueueRow *) helm_item_view_get_row (self))->queue;
  g_autofree char *heading = NULL;
  GVariant *body;

  if (g_str_equal (action, "queue.edit"))
    helm_object_dialog_edit (self, helm_item_view_get_grid (self), HELM_NOUN_QUEUE, queue);
  else if (g_str_equal (action, "queue.clone"))
    helm_object_dialog_add (self, helm_item_view_get_grid (self), HELM_NOUN_QUEUE, queue);
  else if (g_str_equal (action, "queue.delete"))
    {
      heading = g_strdup_printf (_ ("Delete the Queue %s?"), queue);
      helm_confirm_request (
          self, heading, _ ("Its settings are lost. Its hosts stay in the grid."), _ ("_Delete"),
          "object-remove",
          helm_dict_new ("noun", g_variant_new_string ("queue"), "name", g_variant_new_string (queue), NULL));
    }
  else
    {
      heading = g_strdup_printf (_ ("Suspend the Queue %s?"), queue);
      body = helm_dict_new ("action", g_variant_new_string (self->all_suspended ? "resume" : "suspend"),
                            "targets", g_variant_new_strv (&queue, 1), NULL);
      if (self->all_suspended)
        gtk_widget_activate_action (widget, "grid.send", "(s@a{sv})", "queue-control", body);
      else
        helm_confirm_request (self, heading,
                              _ ("Its running jobs are stopped until it is resumed, and no new ones start."),
                              _ ("_Suspend"), "queue-control", body);
    }
}

static void
helm_instance_row_refresh (HelmItemView *view, gconstpointer row)
{
  HelmInstanceRow *self = HELM_INSTANCE_ROW (view);
  const HelmQueueRow *instance = row;
  gboolean has_host = *instance->host != '\0';

  show_heading (self, instance);
  helm_label_show (self->host, has_host ? instance->host : _ ("This queue has no hosts"));
  show_detail (self);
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
  helm_widget_require_actions (view, helm_item_view_get_grid (view));
  helm_widget_require (HELM_INSTANCE_ROW (view)->toggle, helm_item_view_get_grid (view), "host-enable");
  g_signal_connect_swapped (helm_item_view_get_grid (view), "hosts-changed",
                            G_CALLBACK (helm_item_view_refresh), view);
  g_signal_connect_swapped (helm_item_view_get_grid (view), "tick", G_CALLBACK (on_tick), view);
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
  gtk_widget_class_install_action (widget_class, "queue.edit", NULL, on_queue_action);
  gtk_widget_class_install_action (widget_class, "queue.clone", NULL, on_queue_action);
  gtk_widget_class_install_action (widget_class, "queue.suspend", NULL, on_queue_action);
  gtk_widget_class_install_action (widget_class, "queue.delete", NULL, on_queue_action);
  g_type_ensure (HELM_TYPE_STATUS_LABEL);
  gtk_widget_class_set_template_from_resource (widget_class, HELM_TEMPLATE ("instance-row"));
  gtk_widget_class_bind_template_child (widget_class, HelmInstanceRow, suspend_button);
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
