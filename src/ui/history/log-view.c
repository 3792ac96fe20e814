#include "config.h"

#include "ui/charts/refresher.h"
#include "ui/charts/units.h"
#include "ui/history/log-view.h"
#include "ui/widgets/item-view.h"

#include <glib/gi18n-lib.h>

#define MAX_ENTRIES 10000

G_DECLARE_FINAL_TYPE (HelmLogRow, helm_log_row, HELM, LOG_ROW, HelmItemView)

struct _HelmLogRow
{
  HelmItemView parent_instance;
  GtkInscription *time;
  GtkWidget *trouble;
  GtkLabel *message;
  GtkLabel *user;
};

G_DEFINE_FINAL_TYPE (HelmLogRow, helm_log_row, HELM_TYPE_ITEM_VIEW)

static void
helm_log_row_refresh (HelmItemView *view, gconstpointer row)
{
  HelmLogRow *self = HELM_LOG_ROW (view);
  const HelmLogEntry *entry = row;
  g_autofree char *time = helm_format_moment (entry->time_ms);

  gtk_inscription_set_text (self->time, time);
  gtk_widget_set_visible (self->trouble, entry->trouble);
  helm_label_show (self->message, entry->message);
  helm_label_show (self->user, entry->user);
}

static void
helm_log_row_class_init (HelmLogRowClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  HELM_ITEM_VIEW_CLASS (klass)->refresh = helm_log_row_refresh;
  gtk_widget_class_set_template_from_resource (widget_class, HELM_TEMPLATE ("pages/log-row"));
  gtk_widget_class_bind_template_child (widget_class, HelmLogRow, time);
  gtk_widget_class_bind_template_child (widget_class, HelmLogRow, trouble);
  gtk_widget_class_bind_template_child (widget_class, HelmLogRow, message);
  gtk_widget_class_bind_template_child (widget_class, HelmLogRow, user);
}

static void
helm_log_row_init (HelmLogRow *self)
{
  gtk_widget_init_template (GTK_WIDGET (self));
}

struct _HelmLogView
{
  GtkBox parent_instance;
  GtkEditable *search;
  GtkToggleButton *trouble_only;
  GtkStack *stack;
  GtkListView *list;

  HelmGridModel *grid;
  HelmRefresher *refresher;
  GCancellable *cancellable;
  HelmItemList *entries;
  GtkFilterListModel *shown;
  char *sought; /* in lower case */
  gint64 last_number;
};

G_DEFINE_FINAL_TYPE (HelmLogView, helm_log_view, GTK_TYPE_BOX)

static int
compare_newest_first (gconstpointer a, gconstpointer b)
{
  const HelmLogEntry *first = a, *second = b;

  return (first->number < second->number) - (first->number > second->number);
}

static gboolean
is_shown (gpointer item, gpointer data)
{
  HelmLogView *self = data;
  const HelmLogEntry *entry = helm_item_get_row (item);
  g_autofree char *text = NULL;
  g_autofree char *folded = NULL;

  if (!entry->trouble && gtk_toggle_button_get_active (self->trouble_only))
    return FALSE;
  if (!self->sought || !*self->sought)
    return TRUE;
  text = g_strjoin (" ", entry->message, entry->host, entry->user, NULL);
  folded = g_utf8_strdown (text, -1);
  return strstr (folded, self->sought) != NULL;
}

static void
choose_face (HelmLogView *self)
{
  gtk_stack_set_visible_child_name (
      self->stack, g_list_model_get_n_items (G_LIST_MODEL (self->shown)) > 0 ? "list" : "empty");
}

static void
on_filter_changed (HelmLogView *self)
{
  g_free (self->sought);
  self->sought = g_strstrip (g_utf8_strdown (gtk_editable_get_text (self->search), -1));
  gtk_filter_changed (gtk_filter_list_model_get_filter (self->shown), GTK_FILTER_CHANGE_DIFFERENT);
  choose_face (self);
}

static void
on_entries (GVariant *body, const GError *error, gpointer data)
{
  HelmLogView *self = data;
  g_autoptr (HelmTable) table = body ? helm_table_new (body, "entries", helm_log_entry_type (), NULL) : NULL;
  gboolean at_top =
      gtk_adjustment_get_value (gtk_scrollable_get_vadjustment (GTK_SCROLLABLE (self->list))) == 0;
  const HelmLogEntry *entry;

  if (!table)
    return;
  helm_item_list_merge (self->entries, table, self->last_number ? HELM_MERGE_CHANGES : HELM_MERGE_WHOLE);
  while ((entry = helm_item_list_get_row (self->entries, MAX_ENTRIES)))
    helm_item_list_remove (self->entries, entry);
  entry = helm_item_list_get_row (self->entries, 0);
  self->last_number = entry ? entry->number : 0;
  choose_face (self);
  if (at_top && g_list_model_get_n_items (G_LIST_MODEL (self->shown)) > 0)
    gtk_widget_activate_action (GTK_WIDGET (self->list), "list.scroll-to-item", "u", 0);
}

static void
fetch (gpointer data)
{
  HelmLogView *self = data;

  helm_uplink_call (helm_grid_model_get_uplink (self->grid), "log-list",
                    helm_dict_new ("after", g_variant_new_int64 (self->last_number), "limit",
                                   g_variant_new_int64 (MAX_ENTRIES), NULL),
                    self->cancellable, on_entries, self);
}

static void
on_snapshot (HelmLogView *self)
{
  helm_cancel_and_renew (&self->cancellable);
  self->last_number = 0;
  helm_refresher_request (self->refresher, 0);
}

static void
on_changes (HelmLogView *self, GVariant *body)
{
  if (g_variant_lookup (body, "log", "*", NULL))
    helm_refresher_request (self->refresher, 100);
}

void
helm_log_view_set_grid (HelmLogView *self, HelmGridModel *grid)
{
  HelmUplink *uplink = helm_grid_model_get_uplink (grid);

  self->grid = g_object_ref (grid);
  g_signal_connect_object (uplink, "event::snapshot", G_CALLBACK (on_snapshot), self, G_CONNECT_SWAPPED);
  g_signal_connect_object (uplink, "event::changes", G_CALLBACK (on_changes), self, G_CONNECT_SWAPPED);
  on_snapshot (self);
}

GListModel *
helm_log_view_get_entries (HelmLogView *self)
{
  return G_LIST_MODEL (self->shown);
}

static void
helm_log_view_finalize (GObject *object)
{
  HelmLogView *self = HELM_LOG_VIEW (object);

  helm_cancel (&self->cancellable);
  helm_refresher_free (self->refresher);
  g_object_unref (self->shown);
  g_clear_object (&self->grid);
  g_free (self->sought);
  G_OBJECT_CLASS (helm_log_view_parent_class)->finalize (object);
}

static void
helm_log_view_class_init (HelmLogViewClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  G_OBJECT_CLASS (klass)->finalize = helm_log_view_finalize;
  gtk_widget_class_set_template_from_resource (widget_class, HELM_TEMPLATE ("pages/log-view"));
  gtk_widget_class_bind_template_child (widget_class, HelmLogView, search);
  gtk_widget_class_bind_template_child (widget_class, HelmLogView, trouble_only);
  gtk_widget_class_bind_template_child (widget_class, HelmLogView, stack);
  gtk_widget_class_bind_template_child (widget_class, HelmLogView, list);
  gtk_widget_class_bind_template_callback (widget_class, on_filter_changed);
}

static void
helm_log_view_init (HelmLogView *self)
{
  gtk_widget_init_template (GTK_WIDGET (self));
  self->refresher = helm_refresher_new (self, fetch, self);
  self->entries = helm_item_list_new (helm_log_entry_type (), compare_newest_first);
  self->shown = gtk_filter_list_model_new (G_LIST_MODEL (self->entries),
                                           GTK_FILTER (gtk_custom_filter_new (is_shown, self, NULL)));
  helm_item_view_fill_list (self->list, self->shown, helm_log_row_get_type (), NULL);
}
