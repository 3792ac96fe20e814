#include "config.h"

#include "ui/hosts/host-card.h"
#include "ui/roles/rights.h"
#include "ui/widgets/load-graph.h"
#include "ui/widgets/status-label.h"

#include <glib/gi18n-lib.h>
#include <math.h>

struct _HelmHostCard
{
  HelmItemView parent_instance;
  GtkLabel *name;
  HelmStatusLabel *status;
  GtkWidget *open_button;
  GtkWidget *remove_button;
  GtkWidget *reconnect_button;
  GtkLabel *slots;
  GtkLabel *facts;
  GtkLabel *reason;
  GtkGrid *meters;
  HelmLoadGraph *graphs[HELM_N_METRICS];
  GtkInscription *values[HELM_N_METRICS];
  HelmLoadHistory *history;
};

G_DEFINE_FINAL_TYPE (HelmHostCard, helm_host_card, HELM_TYPE_ITEM_VIEW)

static const struct
{
  const char *title;
  const char *style;
} metrics[HELM_N_METRICS] = { { N_ ("CPU"), "cpu" }, { N_ ("I/O"), "io" }, { N_ ("Memory"), "memory" } };

/* A list keeps cards for hosts that are out of sight, which should cost nothing. */
static void
show_load (HelmHostCard *self)
{
  const HelmHostRow *host = helm_item_view_get_row (self);
  const HelmLoadPoint *points;
  guint n_points;

  if (!host || !gtk_widget_get_mapped (GTK_WIDGET (self)))
    return;
  points = helm_load_history_get_points (self->history, &n_points);
  for (HelmMetric metric = 0; metric < HELM_N_METRICS; metric++)
    {
      gboolean known = n_points > 0 && host->state != HELM_HOST_UNREACHABLE &&
                       !isnan (points[n_points - 1].percent[metric]);
      /* Translators: a percentage. */
      g_autofree char *value =
          known ? g_strdup_printf (_ ("%.0f%%"), points[n_points - 1].percent[metric]) : g_strdup ("—");

      gtk_inscription_set_text (self->values[metric], value);
      /* Translators: the name of a graph, such as "CPU of node1: 40%". */
      helm_widget_set_accessible_name (self->graphs[metric], _ ("%s of %s: %s"), _ (metrics[metric].title),
                                       host->name, value);
      gtk_widget_queue_draw (GTK_WIDGET (self->graphs[metric]));
    }
}

static void
helm_host_card_refresh (HelmItemView *view, gconstpointer row)
{
  HelmHostCard *self = HELM_HOST_CARD (view);
  const HelmHostRow *host = row;
  HelmStatus status = helm_host_status (host);
  g_autofree char *slots = helm_describe_slots (host->slots_used, host->slots);
  g_autofree char *facts = helm_describe_machine (host);

  helm_label_show (self->name, host->name);
  helm_status_label_set (self->status, status);
  helm_label_show (self->slots, slots);
  helm_label_show (self->facts, facts);
  gtk_widget_set_tooltip_text (GTK_WIDGET (self->facts), host->system);
  helm_label_show (self->reason, host->reason);
  gtk_widget_set_tooltip_text (GTK_WIDGET (self->reason), host->reason);
  gtk_widget_set_visible (self->reconnect_button,
                          host->state == HELM_HOST_UNREACHABLE && !host->connecting && !host->joined);
  helm_widget_set_style (self->meters, "dim-label", host->state == HELM_HOST_UNREACHABLE);
  helm_widget_set_accessible_name (self, "%s: %s", host->name, status.text);
  show_load (self);
}

static void
helm_host_card_bind (HelmItemView *view, gconstpointer row)
{
  HelmHostCard *self = HELM_HOST_CARD (view);
  const HelmHostRow *host = row;

  self->history = g_object_ref (helm_grid_model_get_load (helm_item_view_get_grid (self), host->name));
  g_signal_connect_swapped (self->history, "changed", G_CALLBACK (show_load), self);
  for (HelmMetric metric = 0; metric < HELM_N_METRICS; metric++)
    helm_load_graph_set_source (self->graphs[metric], self->history, metric);
  helm_button_aim (self->open_button, "win.show-host", host->name);
  helm_widget_set_accessible_name (self->open_button, _ ("Open %s"), host->name);
  helm_button_aim (self->remove_button, "grid.remove-host", host->name);
  helm_button_aim (self->reconnect_button, "win.reconnect-host", host->name);
  helm_widget_require_actions (self, helm_item_view_get_grid (self));
  helm_widget_set_accessible_name (self->remove_button, _ ("Remove %s"), host->name);
  helm_widget_set_accessible_name (self->reconnect_button, _ ("Reconnect %s"), host->name);
}

static void
helm_host_card_unbind (HelmItemView *view, gconstpointer row)
{
  HelmHostCard *self = HELM_HOST_CARD (view);

  g_signal_handlers_disconnect_by_data (self->history, self);
  g_clear_object (&self->history);
}

static void
helm_host_card_class_init (HelmHostCardClass *klass)
{
  HelmItemViewClass *view_class = HELM_ITEM_VIEW_CLASS (klass);
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  view_class->bind = helm_host_card_bind;
  view_class->unbind = helm_host_card_unbind;
  view_class->refresh = helm_host_card_refresh;
  g_type_ensure (HELM_TYPE_STATUS_LABEL);
  gtk_widget_class_set_template_from_resource (widget_class, HELM_TEMPLATE ("host-card"));
  gtk_widget_class_bind_template_child (widget_class, HelmHostCard, open_button);
  gtk_widget_class_bind_template_child (widget_class, HelmHostCard, name);
  gtk_widget_class_bind_template_child (widget_class, HelmHostCard, status);
  gtk_widget_class_bind_template_child (widget_class, HelmHostCard, remove_button);
  gtk_widget_class_bind_template_child (widget_class, HelmHostCard, reconnect_button);
  gtk_widget_class_bind_template_child (widget_class, HelmHostCard, slots);
  gtk_widget_class_bind_template_child (widget_class, HelmHostCard, facts);
  gtk_widget_class_bind_template_child (widget_class, HelmHostCard, reason);
  gtk_widget_class_bind_template_child (widget_class, HelmHostCard, meters);
  gtk_widget_class_bind_template_callback (widget_class, show_load);
}

static void
helm_host_card_init (HelmHostCard *self)
{
  gtk_widget_init_template (GTK_WIDGET (self));
  for (HelmMetric metric = 0; metric < HELM_N_METRICS; metric++)
    {
      GtkWidget *title =
          g_object_new (GTK_TYPE_LABEL, "label", _ (metrics[metric].title), "xalign", 0.0, NULL);

      self->graphs[metric] = g_object_new (HELM_TYPE_LOAD_GRAPH, "hexpand", TRUE, "tooltip-text",
                                           _ ("The last minute, from 0 to 100%"), NULL);
      self->values[metric] = g_object_new (GTK_TYPE_INSCRIPTION, "min-chars", 5, "xalign", 1.0, NULL);
      gtk_widget_add_css_class (GTK_WIDGET (self->graphs[metric]), metrics[metric].style);
      gtk_grid_attach (self->meters, title, 0, (int) metric, 1, 1);
      gtk_grid_attach (self->meters, GTK_WIDGET (self->graphs[metric]), 1, (int) metric, 1, 1);
      gtk_grid_attach (self->meters, GTK_WIDGET (self->values[metric]), 2, (int) metric, 1, 1);
    }
}
