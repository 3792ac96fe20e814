#include "config.h"

#include "ui/jobs/job-cell.h"
#include "ui/jobs/job-details.h"
#include "ui/jobs/jobs-page.h"

#define STATE(name) (1u << HELM_JOB_##name)

static const struct
{
  const char *name;
  guint states;
} groups[] = {
  { "all", G_MAXUINT },
  { "waiting", STATE (WAITING) | STATE (HELD) | STATE (ERROR) },
  { "running", STATE (RUNNING) | STATE (SUSPENDED) | STATE (LOST) },
  { "finished", STATE (DONE) | STATE (FAILED) | STATE (DELETED) },
};

struct _HelmJobsPage
{
  AdwBin parent_instance;
  GtkStack *stack;
  GtkWidget *no_match;
  GtkColumnView *list;
  HelmItemView *details;
  HelmGridModel *grid;
  GtkFilterListModel *shown;
  GtkSingleSelection *selection;
  guint group;
  gint64 wanted_id;
  gboolean at_top;
};

G_DEFINE_FINAL_TYPE (HelmJobsPage, helm_jobs_page, ADW_TYPE_BIN)

enum
{
  PROP_GROUP = 1
};

static gboolean
is_in_states (gpointer item, gpointer states)
{
  const HelmJobRow *job = helm_item_get_row (item);

  return job->state >= 0 && job->state <= HELM_JOB_DELETED && (GPOINTER_TO_UINT (states) >> job->state & 1);
}

static void
select_wanted (HelmJobsPage *self)
{
  HelmItemList *jobs = helm_grid_model_get_jobs (self->grid);
  const HelmJobRow *job;

  for (guint i = 0; self->wanted_id && (job = helm_item_list_get_row (jobs, i)) && job->id >= self->wanted_id;
       i++)
    if (job->id == self->wanted_id)
      {
        self->wanted_id = 0;
        g_object_set (self, "group", "all", NULL);
        gtk_single_selection_set_selected (self->selection, i);
        gtk_widget_activate_action (gtk_widget_get_last_child (GTK_WIDGET (self->list)),
                                    "list.scroll-to-item", "u", i);
      }
}

static void
show_emptiness (HelmJobsPage *self)
{
  gtk_stack_set_visible_child_name (
      self->stack, helm_item_list_get_row (helm_grid_model_get_jobs (self->grid), 0) ? "jobs" : "empty");
  gtk_widget_set_visible (self->no_match, g_list_model_get_n_items (G_LIST_MODEL (self->shown)) == 0);
}

static void
on_jobs_changed (HelmJobsPage *self)
{
  GtkFilter *filter = gtk_filter_list_model_get_filter (self->shown);

  /* Items change in place, which a filter does not notice. */
  if (filter)
    gtk_filter_changed (filter, GTK_FILTER_CHANGE_DIFFERENT);
  /* A list keeps its rows where they are, and would let new jobs pile up out of sight above them. */
  if (self->at_top && g_list_model_get_n_items (G_LIST_MODEL (self->shown)) > 0)
    gtk_widget_activate_action (gtk_widget_get_last_child (GTK_WIDGET (self->list)), "list.scroll-to-item",
                                "u", 0);
  show_emptiness (self);
  select_wanted (self);
}

static void
on_scrolled (HelmJobsPage *self, GtkAdjustment *adjustment)
{
  self->at_top = gtk_adjustment_get_value (adjustment) < 1;
}

static void
on_selected (HelmJobsPage *self)
{
  HelmItem *item = gtk_single_selection_get_selected_item (self->selection);

  helm_item_view_set_item (self->details, item);
  gtk_widget_set_visible (GTK_WIDGET (self->details), item != NULL);
}

static void
on_delete (GtkWidget *widget, const char *action, GVariant *parameter)
{
  const HelmJobRow *job = helm_item_view_get_row (HELM_JOBS_PAGE (widget)->details);

  if (job)
    gtk_widget_activate_action (widget, "grid.delete-job", "x", job->id);
}

static void
on_unselect (GtkWidget *widget, const char *action, GVariant *parameter)
{
  gtk_single_selection_set_selected (HELM_JOBS_PAGE (widget)->selection, GTK_INVALID_LIST_POSITION);
}

void
helm_jobs_page_show_job (HelmJobsPage *self, gint64 id)
{
  self->wanted_id = id;
  select_wanted (self);
}

GtkWidget *
helm_jobs_page_new (HelmGridModel *grid)
{
  HelmJobsPage *self = g_object_new (HELM_TYPE_JOBS_PAGE, NULL);

  self->grid = g_object_ref (grid);
  helm_item_view_set_grid (self->details, grid);
  helm_job_cell_add_columns (self->list, grid);
  gtk_filter_list_model_set_model (self->shown, G_LIST_MODEL (helm_grid_model_get_jobs (grid)));
  g_signal_connect_object (grid, "jobs-changed", G_CALLBACK (on_jobs_changed), self, G_CONNECT_SWAPPED);
  show_emptiness (self);
  return GTK_WIDGET (self);
}

static void
helm_jobs_page_get_property (GObject *object, guint id, GValue *value, GParamSpec *pspec)
{
  g_value_set_static_string (value, groups[HELM_JOBS_PAGE (object)->group].name);
}

static void
helm_jobs_page_set_property (GObject *object, guint id, const GValue *value, GParamSpec *pspec)
{
  HelmJobsPage *self = HELM_JOBS_PAGE (object);
  g_autoptr (GtkCustomFilter) filter = NULL;

  for (guint i = 0; i < G_N_ELEMENTS (groups); i++)
    if (g_strcmp0 (groups[i].name, g_value_get_string (value)) == 0)
      self->group = i;
  if (self->group > 0)
    filter = gtk_custom_filter_new (is_in_states, GUINT_TO_POINTER (groups[self->group].states), NULL);
  gtk_filter_list_model_set_filter (self->shown, GTK_FILTER (filter));
  show_emptiness (self);
}

static void
helm_jobs_page_dispose (GObject *object)
{
  HelmJobsPage *self = HELM_JOBS_PAGE (object);

  if (self->grid)
    {
      g_signal_handlers_disconnect_by_data (self->grid, self);
      g_signal_handlers_disconnect_by_data (self->selection, self);
    }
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
  gtk_widget_class_set_template_from_resource (widget_class, HELM_TEMPLATE ("jobs-page"));
  gtk_widget_class_bind_template_child (widget_class, HelmJobsPage, stack);
  gtk_widget_class_bind_template_child (widget_class, HelmJobsPage, no_match);
  gtk_widget_class_bind_template_child (widget_class, HelmJobsPage, list);
  gtk_widget_class_bind_template_child (widget_class, HelmJobsPage, details);
  gtk_widget_class_bind_template_child (widget_class, HelmJobsPage, shown);
  gtk_widget_class_bind_template_child (widget_class, HelmJobsPage, selection);
  gtk_widget_class_bind_template_callback (widget_class, on_selected);
}

static void
helm_jobs_page_init (HelmJobsPage *self)
{
  gtk_widget_init_template (GTK_WIDGET (self));
  self->at_top = TRUE;
  g_signal_connect_object (gtk_scrollable_get_vadjustment (GTK_SCROLLABLE (self->list)), "value-changed",
                           G_CALLBACK (on_scrolled), self, G_CONNECT_SWAPPED);
}

void
helm_jobs_page_search (HelmJobsPage *self)
{
  gtk_widget_grab_focus (GTK_WIDGET (self->list));
}
