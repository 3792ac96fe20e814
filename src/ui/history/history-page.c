#include "config.h"

#include "ui/charts/range-picker.h"
#include "ui/history/export.h"
#include "ui/history/history-page.h"
#include "ui/history/log-view.h"
#include "ui/history/timeline.h"
#include "ui/history/usage.h"
#include "ui/roles/audit-view.h"

#include <glib/gi18n-lib.h>

struct _HelmHistoryPage
{
  AdwBin parent_instance;
  GtkDropDown *range;
  GtkWidget *export;
  GtkStack *stack;
  AdwStatusPage *empty;
  HelmTimeline *timeline;
  GtkAdjustment *rows;
  GtkWidget *scrollbar;
  GtkInscription *read_out;
  GtkColumnView *users;
  GtkColumnView *projects;
  GtkColumnView *hosts;
  HelmLogView *log;
  HelmAuditView *audit;

  HelmGridModel *grid;
  HelmLedger *ledger;
};

G_DEFINE_FINAL_TYPE (HelmHistoryPage, helm_history_page, ADW_TYPE_BIN)

static gboolean
shows (HelmHistoryPage *self, const char *view)
{
  return g_strcmp0 (gtk_stack_get_visible_child_name (self->stack), view) == 0;
}

/* The table of totals that is in sight, or NULL. */
static GtkColumnView *
get_usage_view (HelmHistoryPage *self, HelmUsageKind *kind)
{
  GtkColumnView *views[] = { self->users, self->projects, self->hosts };

  for (*kind = 0; *kind < G_N_ELEMENTS (views); (*kind)++)
    if (gtk_widget_is_ancestor (GTK_WIDGET (views[*kind]), gtk_stack_get_visible_child (self->stack)))
      return views[*kind];
  return NULL;
}

static void
refresh (HelmHistoryPage *self)
{
  g_autoptr (GPtrArray) hosts = helm_ledger_list_hosts (self->ledger);
  gboolean loaded = helm_ledger_is_loaded (self->ledger);
  gboolean is_log = shows (self, "log") || shows (self, "audit");
  HelmUsageKind kind;
  GtkColumnView *usage = get_usage_view (self, &kind);
  gboolean is_usage = usage != NULL;

  /* Half a total would be a wrong one. */
  if (is_usage && loaded)
    helm_usage_update (usage, kind, self->ledger);
  adw_status_page_set_title (self->empty, loaded ? _ ("No Jobs in This Time") : _ ("Loading…"));
  adw_status_page_set_description (self->empty, loaded ? _ ("Choose a longer range, or submit a job.") : "");
  gtk_widget_set_visible (GTK_WIDGET (self->empty), !is_log && (hosts->len == 0 || (is_usage && !loaded)));
  gtk_widget_set_visible (GTK_WIDGET (self->range), !is_log);
  gtk_widget_set_sensitive (self->export, !gtk_widget_get_visible (GTK_WIDGET (self->empty)));
}

static void
on_range_changed (HelmHistoryPage *self)
{
  helm_ledger_set_span (self->ledger, helm_range_picker_get_span_ms (self->range));
  helm_timeline_reset_zoom (self->timeline);
}

static void
on_rows_changed (HelmHistoryPage *self)
{
  gtk_widget_set_opacity (self->scrollbar,
                          gtk_adjustment_get_upper (self->rows) > gtk_adjustment_get_page_size (self->rows));
}

static void
on_read_out (HelmHistoryPage *self, const char *text)
{
  gtk_inscription_set_text (
      self->read_out,
      text ? text : _ ("Point at a job for its times. Scroll with Ctrl to zoom, and with Shift to move."));
}

static void
on_export (HelmHistoryPage *self)
{
  static const char *const files[] = { "usage-by-user.csv", "usage-by-project.csv", "usage-by-host.csv" };
  HelmUsageKind kind;
  GtkColumnView *usage = get_usage_view (self, &kind);

  if (shows (self, "log"))
    helm_export_items (self, "log.csv", helm_log_entry_type (), helm_log_view_get_entries (self->log));
  else if (shows (self, "audit"))
    helm_audit_view_export (self->audit);
  else if (usage)
    helm_export_items (self, files[kind], helm_total_type (),
                       G_LIST_MODEL (gtk_column_view_get_model (usage)));
  else
    helm_export_accounts (self, "jobs.csv", self->grid, helm_ledger_get_span (self->ledger).since_ms);
}

GtkWidget *
helm_history_page_new (HelmGridModel *grid)
{
  HelmHistoryPage *self = g_object_new (HELM_TYPE_HISTORY_PAGE, NULL);

  self->grid = g_object_ref (grid);
  self->ledger = helm_ledger_new (grid, self, NULL, helm_range_picker_get_span_ms (self->range));
  helm_timeline_set_ledger (self->timeline, self->ledger, self->rows);
  helm_log_view_set_grid (self->log, grid);
  self->audit = helm_audit_view_add_to (self->stack, grid);
  g_signal_connect_object (self->ledger, "changed", G_CALLBACK (refresh), self, G_CONNECT_SWAPPED);
  g_signal_connect_swapped (self->stack, "notify::visible-child", G_CALLBACK (refresh), self);
  g_signal_connect_swapped (self->range, "notify::selected", G_CALLBACK (on_range_changed), self);
  refresh (self);
  return GTK_WIDGET (self);
}

static void
helm_history_page_dispose (GObject *object)
{
  HelmHistoryPage *self = HELM_HISTORY_PAGE (object);

  if (self->ledger)
    g_signal_handlers_disconnect_by_data (self->stack, self);
  g_clear_object (&self->ledger);
  g_clear_object (&self->grid);
  G_OBJECT_CLASS (helm_history_page_parent_class)->dispose (object);
}

static void
helm_history_page_class_init (HelmHistoryPageClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  G_OBJECT_CLASS (klass)->dispose = helm_history_page_dispose;
  g_type_ensure (HELM_TYPE_LOG_VIEW);
  g_type_ensure (HELM_TYPE_TIMELINE);
  gtk_widget_class_set_template_from_resource (widget_class, HELM_TEMPLATE ("pages/history-page"));
  gtk_widget_class_bind_template_child (widget_class, HelmHistoryPage, range);
  gtk_widget_class_bind_template_child (widget_class, HelmHistoryPage, export);
  gtk_widget_class_bind_template_child (widget_class, HelmHistoryPage, stack);
  gtk_widget_class_bind_template_child (widget_class, HelmHistoryPage, empty);
  gtk_widget_class_bind_template_child (widget_class, HelmHistoryPage, timeline);
  gtk_widget_class_bind_template_child (widget_class, HelmHistoryPage, rows);
  gtk_widget_class_bind_template_child (widget_class, HelmHistoryPage, scrollbar);
  gtk_widget_class_bind_template_child (widget_class, HelmHistoryPage, read_out);
  gtk_widget_class_bind_template_child (widget_class, HelmHistoryPage, users);
  gtk_widget_class_bind_template_child (widget_class, HelmHistoryPage, projects);
  gtk_widget_class_bind_template_child (widget_class, HelmHistoryPage, hosts);
  gtk_widget_class_bind_template_child (widget_class, HelmHistoryPage, log);
  gtk_widget_class_bind_template_callback (widget_class, on_rows_changed);
  gtk_widget_class_bind_template_callback (widget_class, on_read_out);
  gtk_widget_class_bind_template_callback (widget_class, on_export);
}

static void
helm_history_page_init (HelmHistoryPage *self)
{
  gtk_widget_init_template (GTK_WIDGET (self));
  helm_range_picker_set_up (self->range, HELM_HOUR_MS);
  helm_usage_set_up (self->users);
  helm_usage_set_up (self->projects);
  helm_usage_set_up (self->hosts);
  on_read_out (self, NULL);
}
