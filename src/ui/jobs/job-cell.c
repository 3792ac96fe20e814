#include "config.h"

#include "ui/jobs/job-cell.h"
#include "ui/widgets/status-label.h"

#include <glib/gi18n-lib.h>

typedef enum
{
  COLUMN_ID,
  COLUMN_NAME,
  COLUMN_STATE,
  COLUMN_SLOTS,
  COLUMN_TIME,
  COLUMN_EXIT,
  COLUMN_PLACE,
  N_COLUMNS,
} Column;

/* Fixed widths and inscriptions spare the list from measuring text as it scrolls. */
static const struct
{
  const char *title;
  int width;
  gboolean numeric;
} columns[N_COLUMNS] = {
  { N_ ("Job"), 80, TRUE },        { N_ ("Name"), 116 },      { N_ ("State"), 112 },
  { N_ ("Slots"), 48, TRUE },      { N_ ("Time"), 80, TRUE }, { N_ ("Exit"), 44, TRUE },
  { N_ ("Hosts or Reason"), 124 },
};

struct _HelmJobCell
{
  HelmItemView parent_instance;
};

G_DEFINE_FINAL_TYPE (HelmJobCell, helm_job_cell, HELM_TYPE_ITEM_VIEW)

static char *
describe_place (const HelmJobRow *job)
{
  if (job->n_tasks > 1 && job->n_running + job->n_done + job->n_failed > 0)
    return g_strdup_printf (_ ("%ld of %ld tasks done, %ld running, %ld failed"), (long) job->n_done,
                            (long) job->n_tasks, (long) job->n_running, (long) job->n_failed);
  if (*job->reason && (!*job->hosts || !helm_job_state_is_final (job->state)))
    return g_strdup (job->reason);
  return helm_describe_job_hosts (job);
}

static char *
describe (const HelmJobRow *job, Column column)
{
  switch (column)
    {
    case COLUMN_ID:
      return g_strdup_printf ("%" G_GINT64_FORMAT, job->id);
    case COLUMN_NAME:
      return g_strdup (job->name);
    case COLUMN_SLOTS:
      return g_strdup_printf ("%" G_GINT64_FORMAT, job->slots);
    case COLUMN_TIME:
      return helm_describe_run_time (job);
    case COLUMN_EXIT:
      return helm_describe_exit_status (job);
    default:
      return describe_place (job);
    }
}

static void
helm_job_cell_refresh (HelmItemView *self, gconstpointer row)
{
  Column column = helm_item_view_get_variant (self);
  GtkWidget *child = adw_bin_get_child (ADW_BIN (self));
  g_autofree char *text = NULL;

  if (column == COLUMN_STATE)
    {
      helm_status_label_set (HELM_STATUS_LABEL (child), helm_job_status (row));
      return;
    }
  text = describe (row, column);
  gtk_inscription_set_text (GTK_INSCRIPTION (child), text ? text : "");
  if (!columns[column].numeric)
    gtk_widget_set_tooltip_text (child, text);
}

static void
on_tick (HelmItemView *self)
{
  if (gtk_widget_get_mapped (GTK_WIDGET (self)))
    helm_item_view_refresh (self);
}

static GtkWidget *
create_child (Column column)
{
  if (column == COLUMN_STATE)
    return g_object_new (HELM_TYPE_STATUS_LABEL, NULL);
  return g_object_new (GTK_TYPE_INSCRIPTION, "text-overflow", GTK_INSCRIPTION_OVERFLOW_ELLIPSIZE_END, NULL);
}

static void
helm_job_cell_bind (HelmItemView *self, gconstpointer row)
{
  Column column = helm_item_view_get_variant (self);
  const HelmJobRow *job = row;

  if (!adw_bin_get_child (ADW_BIN (self)))
    adw_bin_set_child (ADW_BIN (self), create_child (column));
  if (column == COLUMN_PLACE)
    helm_grid_model_watch_job (helm_item_view_get_grid (self), job->id);
  if (column == COLUMN_TIME)
    g_signal_connect_swapped (helm_item_view_get_grid (self), "tick", G_CALLBACK (on_tick), self);
}

static void
helm_job_cell_unbind (HelmItemView *self, gconstpointer row)
{
  Column column = helm_item_view_get_variant (self);
  const HelmJobRow *job = row;

  if (column == COLUMN_PLACE)
    helm_grid_model_unwatch_job (helm_item_view_get_grid (self), job->id);
  if (column == COLUMN_TIME)
    g_signal_handlers_disconnect_by_data (helm_item_view_get_grid (self), self);
}

void
helm_job_cell_add_columns (GtkColumnView *view, HelmGridModel *grid)
{
  for (int i = 0; i < N_COLUMNS; i++)
    {
      g_autoptr (GtkColumnViewColumn) column = gtk_column_view_column_new (
          _ (columns[i].title), helm_item_view_factory_new (HELM_TYPE_JOB_CELL, grid, i));

      gtk_column_view_column_set_fixed_width (column, columns[i].width);
      gtk_column_view_column_set_resizable (column, TRUE);
      gtk_column_view_column_set_expand (column, i == COLUMN_PLACE);
      gtk_column_view_append_column (view, column);
    }
}

static void
helm_job_cell_class_init (HelmJobCellClass *klass)
{
  HelmItemViewClass *view_class = HELM_ITEM_VIEW_CLASS (klass);

  view_class->bind = helm_job_cell_bind;
  view_class->unbind = helm_job_cell_unbind;
  view_class->refresh = helm_job_cell_refresh;
}

static void
helm_job_cell_init (HelmJobCell *self)
{
}
