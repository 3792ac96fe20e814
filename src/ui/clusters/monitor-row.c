#include "config.h"

#include "common/text.h"
#include "ui/clusters/abilities.h"
#include "ui/clusters/monitor-row.h"
#include "ui/widgets/util.h"

#include <glib/gi18n-lib.h>

struct _HelmMonitorRow
{
  AdwBin parent_instance;
  GtkSwitch *toggle;
  HelmGridModel *grid;
  char *host;
  GCancellable *cancellable; /* while a request is under way */
};

G_DEFINE_FINAL_TYPE (HelmMonitorRow, helm_monitor_row, ADW_TYPE_BIN)

static void on_toggled (HelmMonitorRow *self);

static void
refresh (HelmMonitorRow *self)
{
  GVariant *status = helm_abilities_get_status (helm_abilities_get (self->grid));
  g_auto (GStrv) monitored = helm_dict_dup_texts (status, "monitored");

  gtk_widget_set_visible (GTK_WIDGET (self), g_variant_lookup (status, "monitored", "*", NULL));
  gtk_widget_set_sensitive (GTK_WIDGET (self->toggle), !self->cancellable);
  if (self->cancellable)
    return;
  g_signal_handlers_block_by_func (self->toggle, on_toggled, self);
  gtk_switch_set_active (self->toggle, g_strv_contains (helm_strv (monitored), self->host));
  g_signal_handlers_unblock_by_func (self->toggle, on_toggled, self);
}

static void
on_reply (GVariant *body, const GError *error, gpointer data)
{
  HelmMonitorRow *self = data;

  g_clear_object (&self->cancellable);
  helm_toast_failure (body, error, self);
  refresh (self);
}

static void
on_toggled (HelmMonitorRow *self)
{
  helm_uplink_call (helm_grid_model_get_uplink (self->grid), "host-monitor",
                    helm_dict_new ("name", helm_variant_new_text (self->host), "enabled",
                                   g_variant_new_boolean (gtk_switch_get_active (self->toggle)), NULL),
                    helm_cancel_and_renew (&self->cancellable), on_reply, self);
  refresh (self);
}

void
helm_monitor_row_insert (GtkWidget *sibling, HelmGridModel *grid, const char *host)
{
  HelmMonitorRow *self = g_object_new (HELM_TYPE_MONITOR_ROW, NULL);
  GtkBox *box = GTK_BOX (gtk_widget_get_parent (sibling));

  if (HELM_IS_MONITOR_ROW (gtk_widget_get_next_sibling (sibling)))
    gtk_box_remove (box, gtk_widget_get_next_sibling (sibling));
  self->grid = g_object_ref (grid);
  self->host = g_strdup (host);
  helm_widget_set_accessible_name (self->toggle, _ ("Measure %s every second"), host);
  gtk_box_insert_child_after (box, GTK_WIDGET (self), sibling);
  g_signal_connect_object (helm_abilities_get (grid), "changed", G_CALLBACK (refresh), self,
                           G_CONNECT_SWAPPED);
  refresh (self);
}

static void
helm_monitor_row_dispose (GObject *object)
{
  HelmMonitorRow *self = HELM_MONITOR_ROW (object);

  helm_cancel (&self->cancellable);
  g_clear_object (&self->grid);
  g_clear_pointer (&self->host, g_free);
  G_OBJECT_CLASS (helm_monitor_row_parent_class)->dispose (object);
}

static void
helm_monitor_row_class_init (HelmMonitorRowClass *klass)
{
  G_OBJECT_CLASS (klass)->dispose = helm_monitor_row_dispose;
}

static void
helm_monitor_row_init (HelmMonitorRow *self)
{
  AdwActionRow *row = g_object_new (
      ADW_TYPE_ACTION_ROW, "title", _ ("Measure Every Second"), "subtitle",
      _ ("Runs Gridhelm’s agent there over SSH, only to watch. Without it, the graphs have the cluster’s own figures, which are slower and lack I/O."),
      NULL);
  GtkListBox *list = g_object_new (GTK_TYPE_LIST_BOX, "selection-mode", GTK_SELECTION_NONE, NULL);

  self->toggle = g_object_new (GTK_TYPE_SWITCH, "valign", GTK_ALIGN_CENTER, NULL);
  adw_action_row_add_suffix (row, GTK_WIDGET (self->toggle));
  g_signal_connect_swapped (self->toggle, "notify::active", G_CALLBACK (on_toggled), self);
  gtk_widget_add_css_class (GTK_WIDGET (list), "boxed-list");
  gtk_list_box_append (list, GTK_WIDGET (row));
  adw_bin_set_child (ADW_BIN (self), GTK_WIDGET (list));
}
