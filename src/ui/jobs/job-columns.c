#include "config.h"

#include "common/scaling.h"
#include "common/text.h"
#include "ui/jobs/job-columns.h"

#include <glib/gi18n-lib.h>

/* The name, behind an expander for an array. */
G_DECLARE_FINAL_TYPE (HelmJobNameCell, helm_job_name_cell, HELM, JOB_NAME_CELL, HelmItemView)

struct _HelmJobNameCell
{
  HelmItemView parent_instance;
  GtkBox *box;
  GtkInscription *text;
  GtkButton *expander; /* made when first needed, since most jobs are no arrays */
};

G_DEFINE_FINAL_TYPE (HelmJobNameCell, helm_job_name_cell, HELM_TYPE_ITEM_VIEW)

/* The hosts, the reason for a wait, or an array's progress. */
G_DECLARE_FINAL_TYPE (HelmJobPlaceCell, helm_job_place_cell, HELM, JOB_PLACE_CELL, HelmItemView)

struct _HelmJobPlaceCell
{
  HelmItemView parent_instance;
  GtkBox *box;
  GtkInscription *text;
  GtkProgressBar *progress; /* likewise */
};

G_DEFINE_FINAL_TYPE (HelmJobPlaceCell, helm_job_place_cell, HELM_TYPE_ITEM_VIEW)

static gboolean
is_array (const HelmJobRow *job)
{
  return *job->tasks && !helm_job_is_task (job);
}

static void
build_cell (gpointer cell, GtkBox **box, GtkInscription **text)
{
  *box = g_object_new (GTK_TYPE_BOX, "spacing", 6, NULL);
  *text = g_object_new (GTK_TYPE_INSCRIPTION, "text-overflow", GTK_INSCRIPTION_OVERFLOW_ELLIPSIZE_END,
                        "hexpand", TRUE, NULL);
  helm_inscription_add_tooltip (*text);
  gtk_box_append (*box, GTK_WIDGET (*text));
  adw_bin_set_child (cell, GTK_WIDGET (*box));
}

static void
on_expand (HelmItemView *self)
{
  const HelmJobRow *job = helm_item_view_get_row (self);
  HelmJobList *list = helm_item_view_get_context (self);

  if (job)
    helm_job_list_set_expanded (list, job->id, !helm_job_list_is_expanded (list, job->id));
  helm_item_view_refresh (self);
}

static void
helm_job_name_cell_refresh (HelmItemView *view, gconstpointer row)
{
  HelmJobNameCell *self = HELM_JOB_NAME_CELL (view);
  const HelmJobRow *job = row;
  g_autofree char *task = helm_job_is_task (job) ? g_strdup_printf (_ ("Task %s"), job->tasks) : NULL;
  gboolean expanded =
      is_array (job) && helm_job_list_is_expanded (helm_item_view_get_context (self), job->id);

  gtk_inscription_set_text (self->text, task ? task : job->name);
  gtk_widget_set_margin_start (GTK_WIDGET (self->box), task ? 26 : 0);
  if (!self->expander && is_array (job))
    {
      self->expander = g_object_new (GTK_TYPE_BUTTON, "has-frame", FALSE, NULL);
      g_signal_connect_swapped (self->expander, "clicked", G_CALLBACK (on_expand), self);
      gtk_box_prepend (self->box, GTK_WIDGET (self->expander));
    }
  if (!self->expander)
    return;
  gtk_widget_set_visible (GTK_WIDGET (self->expander), is_array (job));
  gtk_button_set_icon_name (self->expander, expanded ? "pan-down-symbolic" : "pan-end-symbolic");
  gtk_accessible_update_state (GTK_ACCESSIBLE (self->expander), GTK_ACCESSIBLE_STATE_EXPANDED, expanded, -1);
  helm_widget_set_accessible_name (self->expander, _ ("Tasks of job %ld"), (long) job->id);
}

static void
helm_job_name_cell_class_init (HelmJobNameCellClass *klass)
{
  HELM_ITEM_VIEW_CLASS (klass)->refresh = helm_job_name_cell_refresh;
}

static void
helm_job_name_cell_init (HelmJobNameCell *self)
{
  build_cell (self, &self->box, &self->text);
}

static void
helm_job_place_cell_refresh (HelmItemView *view, gconstpointer row)
{
  HelmJobPlaceCell *self = HELM_JOB_PLACE_CELL (view);
  const HelmJobRow *job = row;
  gboolean under_way = is_array (job) && job->n_running + job->n_done + job->n_failed > 0;
  g_autofree char *left = helm_describe_time_left (job);
  g_autofree char *text = NULL;

  if (under_way)
    text = g_strdup_printf (_ ("%ld of %ld done, %ld running, %ld failed"), (long) job->n_done,
                            (long) job->n_tasks, (long) job->n_running, (long) job->n_failed);
  else if (*job->reason && (!*job->hosts || !helm_job_state_is_final (job->state)))
    text = g_strdup (job->reason);
  else if (left)
    {
      g_autofree char *hosts = helm_describe_job_hosts (job);

      text = g_strdup_printf ("%s · %s", left, hosts);
    }
  else
    text = helm_describe_job_hosts (job);
  gtk_inscription_set_text (self->text, text);
  if (!self->progress && under_way)
    {
      self->progress = g_object_new (GTK_TYPE_PROGRESS_BAR, "valign", GTK_ALIGN_CENTER, NULL);
      helm_widget_set_accessible_name (self->progress, _ ("Tasks that have ended"));
      gtk_box_prepend (self->box, GTK_WIDGET (self->progress));
    }
  if (self->progress)
    g_object_set (self->progress, "visible", under_way, "fraction",
                  under_way ? MIN ((double) (job->n_done + job->n_failed) / (double) job->n_tasks, 1) : 0.0,
                  NULL);
}

static void
count_down (HelmItemView *self)
{
  if (((const HelmJobRow *) helm_item_view_get_row (self))->expected_ms > 0)
    helm_item_view_refresh (self);
}

static void
helm_job_place_cell_bind (HelmItemView *self, gconstpointer row)
{
  helm_grid_model_watch_job (helm_item_view_get_grid (self), ((const HelmJobRow *) row)->id);
  g_signal_connect_swapped (helm_item_view_get_grid (self), "tick", G_CALLBACK (count_down), self);
}

static void
helm_job_place_cell_unbind (HelmItemView *self, gconstpointer row)
{
  helm_grid_model_unwatch_job (helm_item_view_get_grid (self), ((const HelmJobRow *) row)->id);
  g_signal_handlers_disconnect_by_func (helm_item_view_get_grid (self), count_down, self);
}

static void
helm_job_place_cell_class_init (HelmJobPlaceCellClass *klass)
{
  HELM_ITEM_VIEW_CLASS (klass)->bind = helm_job_place_cell_bind;
  HELM_ITEM_VIEW_CLASS (klass)->unbind = helm_job_place_cell_unbind;
  HELM_ITEM_VIEW_CLASS (klass)->refresh = helm_job_place_cell_refresh;
}

static void
helm_job_place_cell_init (HelmJobPlaceCell *self)
{
  build_cell (self, &self->box, &self->text);
}

static char *
describe_id (gconstpointer row, HelmGridModel *grid)
{
  return helm_job_is_task (row) ? NULL
                                : g_strdup_printf ("%" G_GINT64_FORMAT, ((const HelmJobRow *) row)->id);
}

static HelmStatus
get_status (gconstpointer row)
{
  return helm_job_status (row);
}

static char *
describe_submitted (gconstpointer row, HelmGridModel *grid)
{
  return helm_describe_moment (((const HelmJobRow *) row)->submitted_ms);
}

static char *
describe_run_time (gconstpointer row, HelmGridModel *grid)
{
  return helm_describe_run_time (row);
}

static double
get_run_time (gconstpointer row, HelmGridModel *grid)
{
  return helm_job_get_run_time_s (row);
}

static char *
describe_exit_status (gconstpointer row, HelmGridModel *grid)
{
  return helm_describe_exit_status (row);
}

void
helm_job_columns_add (GtkColumnView *view, HelmGridModel *grid, HelmJobList *list)
{
  static const HelmColumn columns[] = {
    { "id", N_ ("Job"), 78, .describe = describe_id },
    { "name", N_ ("Name"), 136, .cell_type = helm_job_name_cell_get_type },
    { "owner", N_ ("Owner"), 90, HELM_COLUMN_HIDDEN },
    { "project", N_ ("Project"), 90, HELM_COLUMN_HIDDEN },
    { "state", N_ ("State"), 112, .status = get_status },
    { "slots", N_ ("Slots"), 58 },
    { "priority", N_ ("Priority"), 72, HELM_COLUMN_HIDDEN },
    { "submitted_ms", N_ ("Submitted"), 150, HELM_COLUMN_HIDDEN, describe_submitted },
    { "time", N_ ("Time"), 78, HELM_COLUMN_LIVE, describe_run_time, get_run_time },
    { "exit_status", N_ ("Exit"), 50, .describe = describe_exit_status },
    { "hosts", N_ ("Hosts or Reason"), 96, HELM_COLUMN_EXPAND, .cell_type = helm_job_place_cell_get_type },
    { NULL },
  };

  helm_columns_add (view, columns, helm_job_row_type (), grid, list);
}
