#include "config.h"

#include "ui/charts/refresher.h"
#include "ui/fairness/live-table.h"

#include <glib/gi18n-lib.h>

#define AFTER_JOBS_MS 500
/* Use grows and fades with time alone. */
#define AFTER_TICK_MS 5000

typedef struct
{
  HelmItemView parent_instance;
  GtkInscription *text;
  GtkProgressBar *bar;
} HelmMeterCell;

typedef HelmItemViewClass HelmMeterCellClass;

G_DEFINE_FINAL_TYPE (HelmMeterCell, helm_meter_cell, HELM_TYPE_ITEM_VIEW)

static void
helm_meter_cell_refresh (HelmItemView *view, gconstpointer row)
{
  const HelmLiveTableKind *kind = helm_item_view_get_context (view);
  HelmMeterCell *self = (HelmMeterCell *) view;
  double fraction;
  g_autofree char *text = kind->measure (row, &fraction);

  gtk_inscription_set_text (self->text, text);
  gtk_progress_bar_set_fraction (self->bar, fraction);
}

static void
helm_meter_cell_class_init (HelmMeterCellClass *klass)
{
  klass->refresh = helm_meter_cell_refresh;
  gtk_widget_class_set_template_from_resource (GTK_WIDGET_CLASS (klass),
                                               HELM_TEMPLATE ("fairness/meter-cell"));
  gtk_widget_class_bind_template_child (GTK_WIDGET_CLASS (klass), HelmMeterCell, text);
  gtk_widget_class_bind_template_child (GTK_WIDGET_CLASS (klass), HelmMeterCell, bar);
}

static void
helm_meter_cell_init (HelmMeterCell *self)
{
  gtk_widget_init_template (GTK_WIDGET (self));
}

struct _HelmLiveTable
{
  AdwBin parent_instance;
  GtkStack *stack;
  GtkWidget *scroller;
  GtkColumnView *view;
  AdwStatusPage *empty;

  HelmGridModel *grid;
  const HelmLiveTableKind *kind;
  HelmItemList *rows;
  HelmRefresher *refresher;
  GCancellable *cancellable;
};

G_DEFINE_FINAL_TYPE (HelmLiveTable, helm_live_table, ADW_TYPE_BIN)

static void
on_reply (GVariant *body, const GError *error, gpointer data)
{
  HelmLiveTable *self = data;
  g_autoptr (HelmTable) table =
      body ? helm_table_new (body, self->kind->key, self->kind->get_type (), NULL) : NULL;

  if (!table)
    return;
  helm_item_list_merge (self->rows, table, HELM_MERGE_WHOLE);
  gtk_sorter_changed (gtk_column_view_get_sorter (self->view), GTK_SORTER_CHANGE_DIFFERENT);
  gtk_stack_set_visible_child (self->stack, table->n_rows > 0 ? self->scroller : GTK_WIDGET (self->empty));
}

static void
fetch (gpointer data)
{
  HelmLiveTable *self = data;

  helm_uplink_call (helm_grid_model_get_uplink (self->grid), self->kind->request, NULL, self->cancellable,
                    on_reply, self);
}

static void
on_changes (HelmLiveTable *self, GVariant *body)
{
  if (helm_dict_get_bool (body, "settings") || g_variant_lookup (body, "log", "*", NULL))
    helm_refresher_request (self->refresher, 0);
}

static void
on_jobs_changed (HelmLiveTable *self)
{
  helm_refresher_request (self->refresher, AFTER_JOBS_MS);
}

static void
on_tick (HelmLiveTable *self)
{
  helm_refresher_request (self->refresher, AFTER_TICK_MS);
}

GtkWidget *
helm_live_table_new (HelmGridModel *grid, const HelmLiveTableKind *kind)
{
  HelmLiveTable *self = g_object_new (HELM_TYPE_LIVE_TABLE, NULL);
  g_autoptr (GtkNoSelection) selection = NULL;

  self->grid = g_object_ref (grid);
  self->kind = kind;
  self->rows = helm_item_list_new (kind->get_type (), kind->compare);
  self->cancellable = g_cancellable_new ();
  self->refresher = helm_refresher_new (self, fetch, self);
  selection = gtk_no_selection_new (G_LIST_MODEL (gtk_sort_list_model_new (
      g_object_ref (G_LIST_MODEL (self->rows)), g_object_ref (gtk_column_view_get_sorter (self->view)))));
  helm_columns_add (self->view, kind->columns, kind->get_type (), NULL, (gpointer) kind);
  gtk_column_view_set_model (self->view, GTK_SELECTION_MODEL (selection));
  helm_widget_set_accessible_name (self->view, "%s", _ (kind->label));
  g_object_set (self->empty, "title", _ (kind->empty_title), "description", _ (kind->empty_text), NULL);
  g_signal_connect_swapped (helm_grid_model_get_uplink (grid), "event::changes", G_CALLBACK (on_changes),
                            self);
  g_signal_connect_swapped (grid, "jobs-changed", G_CALLBACK (on_jobs_changed), self);
  g_signal_connect_swapped (grid, "tick", G_CALLBACK (on_tick), self);
  helm_refresher_request (self->refresher, 0);
  return GTK_WIDGET (self);
}

static void
helm_live_table_dispose (GObject *object)
{
  HelmLiveTable *self = HELM_LIVE_TABLE (object);

  if (self->grid)
    {
      g_signal_handlers_disconnect_by_data (self->grid, self);
      g_signal_handlers_disconnect_by_data (helm_grid_model_get_uplink (self->grid), self);
    }
  helm_cancel (&self->cancellable);
  g_clear_pointer (&self->refresher, helm_refresher_free);
  g_clear_object (&self->rows);
  g_clear_object (&self->grid);
  G_OBJECT_CLASS (helm_live_table_parent_class)->dispose (object);
}

static void
helm_live_table_class_init (HelmLiveTableClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  G_OBJECT_CLASS (klass)->dispose = helm_live_table_dispose;
  gtk_widget_class_set_template_from_resource (widget_class, HELM_TEMPLATE ("fairness/live-table"));
  gtk_widget_class_bind_template_child (widget_class, HelmLiveTable, stack);
  gtk_widget_class_bind_template_child (widget_class, HelmLiveTable, scroller);
  gtk_widget_class_bind_template_child (widget_class, HelmLiveTable, view);
  gtk_widget_class_bind_template_child (widget_class, HelmLiveTable, empty);
}

static void
helm_live_table_init (HelmLiveTable *self)
{
  gtk_widget_init_template (GTK_WIDGET (self));
}
