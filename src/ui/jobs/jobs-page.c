#include "config.h"

#include "ui/jobs/job-columns.h"
#include "ui/jobs/job-details.h"
#include "ui/jobs/jobs-page.h"
#include "ui/jobs/selection-bar.h"

struct _HelmJobsPage
{
  AdwBin parent_instance;
  GtkStack *stack;
  GtkEditable *search;
  GtkMenuButton *columns_button;
  GtkWidget *no_match;
  GtkColumnView *view;
  HelmItemView *details;
  HelmSelectionBar *bar;
  HelmGridModel *grid;
  HelmJobList *list;
  GtkSelectionModel *selection;
  gint64 wanted_id;
  gboolean at_top;
};

G_DEFINE_FINAL_TYPE (HelmJobsPage, helm_jobs_page, ADW_TYPE_BIN)

enum
{
  PROP_GROUP = 1
};

static void
show_details (HelmJobsPage *self)
{
  g_autoptr (GtkBitset) selected = gtk_selection_model_get_selection (self->selection);
  g_autoptr (HelmItem) item =
      gtk_bitset_get_size (selected) == 1
          ? g_list_model_get_item (G_LIST_MODEL (self->list), gtk_bitset_get_minimum (selected))
          : NULL;

  helm_job_list_set_gradual (self->list, gtk_bitset_is_empty (selected));
  helm_item_view_set_item (self->details, item);
  gtk_widget_set_visible (GTK_WIDGET (self->details), item != NULL);
}

static void
on_arranged (HelmJobsPage *self)
{
  guint wanted =
      self->wanted_id ? helm_job_list_find (self->list, self->wanted_id) : GTK_INVALID_LIST_POSITION;
  gboolean has_rows = helm_job_list_get_row (self->list, 0) != NULL;

  gtk_stack_set_visible_child_name (
      self->stack, helm_item_list_get_row (helm_grid_model_get_jobs (self->grid), 0) ? "jobs" : "empty");
  gtk_widget_set_visible (self->no_match, !has_rows);
  if (wanted != GTK_INVALID_LIST_POSITION)
    {
      self->wanted_id = 0;
      gtk_selection_model_select_item (self->selection, wanted, TRUE);
      helm_columns_scroll_to (self->view, wanted);
    }
  /* A list keeps its rows where they are, and would let new jobs pile up out of sight above them. */
  else if (self->at_top && has_rows)
    helm_columns_scroll_to (self->view, 0);
  show_details (self);
}

static void
on_scrolled (HelmJobsPage *self, GtkAdjustment *adjustment)
{
  self->at_top = gtk_adjustment_get_value (adjustment) < 1;
}

static void
on_sorted (HelmJobsPage *self)
{
  gboolean descending;
  const HelmColumn *column = helm_columns_get_order (self->view, &descending);

  self->at_top = TRUE;
  helm_job_list_set_order (self->list, column, descending);
}

static void
on_search (HelmJobsPage *self)
{
  helm_job_list_set_search (self->list, gtk_editable_get_text (self->search));
}

static void
on_stop_search (HelmJobsPage *self)
{
  gtk_editable_set_text (self->search, "");
}

static void
on_delete (GtkWidget *widget, const char *action, GVariant *parameter)
{
  helm_selection_bar_delete (HELM_JOBS_PAGE (widget)->bar);
}

static void
on_unselect (GtkWidget *widget, const char *action, GVariant *parameter)
{
  gtk_selection_model_unselect_all (HELM_JOBS_PAGE (widget)->selection);
}

void
helm_jobs_page_show_job (HelmJobsPage *self, gint64 id)
{
  self->wanted_id = id;
  on_stop_search (self);
  g_object_set (self, "group", "all", NULL);
}

void
helm_jobs_page_search (HelmJobsPage *self)
{
  gtk_widget_grab_focus (GTK_WIDGET (self->search));
}

GtkWidget *
helm_jobs_page_new (HelmGridModel *grid)
{
  HelmJobsPage *self = g_object_new (HELM_TYPE_JOBS_PAGE, NULL);

  self->grid = g_object_ref (grid);
  self->list = helm_job_list_new (grid);
  self->selection = GTK_SELECTION_MODEL (gtk_multi_selection_new (G_LIST_MODEL (self->list)));
  helm_item_view_set_grid (self->details, grid);
  helm_selection_bar_attach (self->bar, grid, self->list, self->selection);
  helm_job_columns_add (self->view, grid, self->list);
  helm_columns_offer_choice (self->view, self->columns_button, "job-columns");
  gtk_column_view_set_model (self->view, self->selection);
  g_signal_connect_swapped (self->list, "arranged", G_CALLBACK (on_arranged), self);
  g_signal_connect_swapped (self->selection, "selection-changed", G_CALLBACK (show_details), self);
  g_signal_connect_swapped (gtk_column_view_get_sorter (self->view), "changed", G_CALLBACK (on_sorted), self);
  on_arranged (self);
  return GTK_WIDGET (self);
}

static void
helm_jobs_page_get_property (GObject *object, guint id, GValue *value, GParamSpec *pspec)
{
  HelmJobsPage *self = HELM_JOBS_PAGE (object);

  g_value_set_static_string (value, self->list ? helm_job_list_get_group (self->list) : "all");
}

static void
helm_jobs_page_set_property (GObject *object, guint id, const GValue *value, GParamSpec *pspec)
{
  helm_job_list_set_group (HELM_JOBS_PAGE (object)->list, g_value_get_string (value));
}

static void
helm_jobs_page_dispose (GObject *object)
{
  HelmJobsPage *self = HELM_JOBS_PAGE (object);

  if (self->list)
    {
      g_signal_handlers_disconnect_by_data (self->list, self);
      g_signal_handlers_disconnect_by_data (self->selection, self);
      g_signal_handlers_disconnect_by_data (gtk_column_view_get_sorter (self->view), self);
    }
  self->list = NULL; /* the selection's */
  g_clear_object (&self->selection);
  g_clear_object (&self->grid);
  G_OBJECT_CLASS (helm_jobs_page_parent_class)->dispose (object);
}

static void
helm_jobs_page_class_init (HelmJobsPageClass *klass)
{
  GObjectClass *object_class = G_OBJECT_CLASS (klass);
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  object_class->get_property = helm_jobs_page_get_property;
  object_class->set_property = helm_jobs_page_set_property;
  object_class->dispose = helm_jobs_page_dispose;
  g_object_class_install_property (
      object_class, PROP_GROUP,
      g_param_spec_string ("group", NULL, NULL, "all", G_PARAM_READWRITE | G_PARAM_STATIC_STRINGS));
  gtk_widget_class_install_property_action (widget_class, "jobs.group", "group");
  gtk_widget_class_install_action (widget_class, "jobs.delete", NULL, on_delete);
  gtk_widget_class_install_action (widget_class, "jobs.unselect", NULL, on_unselect);
  gtk_widget_class_add_binding_action (widget_class, GDK_KEY_Delete, 0, "jobs.delete", NULL);
  gtk_widget_class_add_binding_action (widget_class, GDK_KEY_Escape, 0, "jobs.unselect", NULL);
  g_type_ensure (HELM_TYPE_JOB_DETAILS);
  g_type_ensure (HELM_TYPE_SELECTION_BAR);
  gtk_widget_class_set_template_from_resource (widget_class, HELM_TEMPLATE ("jobs-page"));
  gtk_widget_class_bind_template_child (widget_class, HelmJobsPage, stack);
  gtk_widget_class_bind_template_child (widget_class, HelmJobsPage, search);
  gtk_widget_class_bind_template_child (widget_class, HelmJobsPage, columns_button);
  gtk_widget_class_bind_template_child (widget_class, HelmJobsPage, no_match);
  gtk_widget_class_bind_template_child (widget_class, HelmJobsPage, view);
  gtk_widget_class_bind_template_child (widget_class, HelmJobsPage, details);
  gtk_widget_class_bind_template_child (widget_class, HelmJobsPage, bar);
  gtk_widget_class_bind_template_callback (widget_class, on_search);
  gtk_widget_class_bind_template_callback (widget_class, on_stop_search);
}

static void
helm_jobs_page_init (HelmJobsPage *self)
{
  gtk_widget_init_template (GTK_WIDGET (self));
  self->at_top = TRUE;
  g_signal_connect_object (gtk_scrollable_get_vadjustment (GTK_SCROLLABLE (self->view)), "value-changed",
                           G_CALLBACK (on_scrolled), self, G_CONNECT_SWAPPED);
}
