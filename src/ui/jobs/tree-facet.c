#include "config.h"

#include "common/text.h"
#include "ui/charts/units.h"
#include "ui/clusters/abilities.h"
#include "ui/jobs/tree-facet.h"
#include "ui/jobs/tree-lines.h"
#include "ui/widgets/columns.h"

#include <glib/gi18n-lib.h>

/* The whole tree is fetched each time, so a large one is fetched less often. */
#define SHORTEST_PAUSE_MS 200
#define TASKS_PER_PAUSE_MS 4

struct _HelmTreeFacet
{
  HelmJobFacet parent_instance;
  HelmItemList *lines; /* the table's */
  GtkLabel *summary;
  HelmTable *tasks; /* the last listing, or NULL */
  gint64 listed_ms;
  GHashTable *folded; /* ids */
  guint fetch_id;
};

G_DEFINE_FINAL_TYPE (HelmTreeFacet, helm_tree_facet, HELM_TYPE_JOB_FACET)

static int
compare_lines (gconstpointer a, gconstpointer b)
{
  return strcmp (((const HelmTreeLine *) a)->path, ((const HelmTreeLine *) b)->path);
}

static HelmStatus
get_status (gconstpointer row)
{
  const HelmTreeLine *line = row;

  if (line->lending && line->state == HELM_JOB_RUNNING)
    /* Translators: a task that waits for its children's results. */
    return (HelmStatus){ _ ("Gathering"), "helm-waiting-symbolic", "dim-label" };
  return helm_job_status (&(HelmJobRow){ .state = line->state });
}

static char *
describe_time (gconstpointer row, HelmGridModel *grid)
{
  const HelmTreeLine *line = row;
  double seconds = (double) MAX (line->ended_ms - line->started_ms, 0) / 1000;

  if (!line->started_ms)
    return NULL;
  /* Translators: seconds. */
  return seconds < 10 ? g_strdup_printf (_ ("%.2f s"), seconds) : helm_format_duration (seconds);
}

static char *
describe_history (gconstpointer row, HelmGridModel *grid)
{
  const HelmTreeLine *line = row;

  if (*line->reason && !line->lending)
    return g_strdup (line->reason);
  if (line->n_misses > 0)
    return g_strdup_printf (_ ("Try %d"), (int) line->n_misses + 1);
  /* Translators: a parent that ran again did not have this task redone. */
  return line->n_reused > 0 ? g_strdup (_ ("Reused")) : NULL;
}

static void
on_activate (HelmTreeFacet *self, guint position)
{
  const HelmTreeLine *line = helm_item_list_get_row (self->lines, position);

  gtk_widget_activate_action (GTK_WIDGET (self), "win.show-job", "x", line->id);
}

static GtkWidget *
build (HelmJobFacet *facet)
{
  static const HelmColumn columns[] = {
    { "name", N_ ("Task"), 190, .cell_type = helm_task_name_cell_get_type },
    { "state", N_ ("State"), 104, .status = get_status },
    { "hosts", N_ ("Host"), 76 },
    { "time", N_ ("Time"), 76, .describe = describe_time },
    { "bar", N_ ("When"), 70, HELM_COLUMN_EXPAND, .cell_type = helm_task_bar_cell_get_type },
    { "reason", N_ ("Note"), 70, HELM_COLUMN_EXPAND, .describe = describe_history },
    { NULL },
  };
  HelmTreeFacet *self = HELM_TREE_FACET (facet);
  GtkColumnView *view = g_object_new (GTK_TYPE_COLUMN_VIEW, "reorderable", FALSE, NULL);
  GtkBox *box = g_object_new (GTK_TYPE_BOX, "orientation", GTK_ORIENTATION_VERTICAL, NULL);
  GListModel *shown = gtk_column_view_get_columns (view);
  g_autoptr (GtkNoSelection) rows = NULL;

  self->lines = helm_item_list_new (helm_tree_line_type (), compare_lines);
  self->summary =
      g_object_new (GTK_TYPE_LABEL, "xalign", 0.0, "ellipsize", PANGO_ELLIPSIZE_END, "margin-start", 12,
                    "margin-end", 12, "margin-top", 4, "margin-bottom", 4, NULL);
  rows = gtk_no_selection_new (G_LIST_MODEL (self->lines));
  helm_columns_add (view, columns, helm_tree_line_type (), helm_item_view_get_grid (self), NULL);
  /* A tree has one order. */
  for (guint i = 0; i < g_list_model_get_n_items (shown); i++)
    {
      g_autoptr (GtkColumnViewColumn) column = g_list_model_get_item (shown, i);

      gtk_column_view_column_set_sorter (column, NULL);
    }
  gtk_column_view_set_model (view, GTK_SELECTION_MODEL (rows));
  g_signal_connect_swapped (view, "activate", G_CALLBACK (on_activate), self);
  gtk_widget_add_css_class (GTK_WIDGET (view), "table");
  gtk_widget_add_css_class (GTK_WIDGET (self->summary), "dim-label");
  helm_widget_set_accessible_name (view, _ ("Tasks of this tree"));
  gtk_box_append (box, g_object_new (GTK_TYPE_SCROLLED_WINDOW, "vexpand", TRUE, "child", view, NULL));
  gtk_box_append (box, GTK_WIDGET (self->summary));
  return GTK_WIDGET (box);
}

static void
lay_out (HelmTreeFacet *self)
{
  const HelmJobRow *job = helm_item_view_get_row (self);
  g_autoptr (HelmTable) lines = helm_tree_lay_out (self->tasks, self->listed_ms, job->id, self->folded);

  helm_item_list_merge (self->lines, lines, HELM_MERGE_WHOLE);
}

static void
on_fold (GtkWidget *widget, const char *action, GVariant *id)
{
  HelmTreeFacet *self = HELM_TREE_FACET (widget);
  gpointer key = GSIZE_TO_POINTER (g_variant_get_int64 (id));

  if (!g_hash_table_remove (self->folded, key))
    g_hash_table_add (self->folded, key);
  if (self->tasks && helm_item_view_get_row (self))
    lay_out (self);
}

static char *
sum_up (const HelmTable *tasks, gboolean more)
{
  guint n_working = 0, n_ended = 0;

  if (more)
    return g_strdup_printf (_ ("Only the first %d tasks are shown"), HELM_MAX_TREE_ROWS);
  for (gsize i = 0; i < tasks->n_rows; i++)
    {
      const HelmTreeRow *task = helm_table_row (tasks, HelmTreeRow, i);

      n_working += task->state == HELM_JOB_RUNNING && !task->lending;
      n_ended += helm_job_state_is_final (task->state);
    }
  return g_strdup_printf (_ ("Tasks: %u · At work: %u · Ended: %u"), (guint) tasks->n_rows, n_working,
                          n_ended);
}

static const char *
show (HelmJobFacet *facet, const HelmJobRow *job, GVariant *reply)
{
  HelmTreeFacet *self = HELM_TREE_FACET (facet);
  g_autofree char *summary = NULL;

  g_clear_pointer (&self->tasks, helm_table_free);
  self->tasks = helm_table_new (reply, "tasks", helm_tree_row_type (), NULL);
  self->listed_ms = helm_dict_get_int (reply, "now_ms");
  if (!self->tasks || self->tasks->n_rows < 2)
    return _ ("The job has spawned no tasks. A job hands out work with “gridhelmctl task spawn”.");
  lay_out (self);
  summary = sum_up (self->tasks, helm_dict_get_bool (reply, "more"));
  gtk_label_set_text (self->summary, summary);
  return NULL;
}

static void
fetch (gpointer self)
{
  HELM_TREE_FACET (self)->fetch_id = 0;
  helm_item_view_refresh (self);
}

/* A tree changes with its jobs, and not at all once its root has ended. */
static void
on_jobs_changed (HelmTreeFacet *self)
{
  gsize n_tasks = self->tasks ? self->tasks->n_rows : 0;
  gboolean is_over =
      n_tasks > 0 && helm_job_state_is_final (helm_table_row (self->tasks, HelmTreeRow, 0)->state);

  if (!self->fetch_id && !is_over)
    self->fetch_id = g_timeout_add_once (SHORTEST_PAUSE_MS + n_tasks / TASKS_PER_PAUSE_MS, fetch, self);
}

static void
helm_tree_facet_bind (HelmItemView *view, gconstpointer row)
{
  HelmGridModel *grid = helm_item_view_get_grid (view);

  HELM_ITEM_VIEW_CLASS (helm_tree_facet_parent_class)->bind (view, row);
  gtk_widget_set_visible (GTK_WIDGET (view), helm_grid_has (grid, "task-tree"));
  /* The base class disconnects this with its own. */
  g_signal_connect_swapped (grid, "jobs-changed", G_CALLBACK (on_jobs_changed), view);
}

static void
helm_tree_facet_unbind (HelmItemView *view, gconstpointer row)
{
  HelmTreeFacet *self = HELM_TREE_FACET (view);

  g_clear_handle_id (&self->fetch_id, g_source_remove);
  g_clear_pointer (&self->tasks, helm_table_free);
  HELM_ITEM_VIEW_CLASS (helm_tree_facet_parent_class)->unbind (view, row);
}

static void
helm_tree_facet_finalize (GObject *object)
{
  g_hash_table_unref (HELM_TREE_FACET (object)->folded);
  G_OBJECT_CLASS (helm_tree_facet_parent_class)->finalize (object);
}

static void
helm_tree_facet_class_init (HelmTreeFacetClass *klass)
{
  G_OBJECT_CLASS (klass)->finalize = helm_tree_facet_finalize;
  HELM_ITEM_VIEW_CLASS (klass)->bind = helm_tree_facet_bind;
  HELM_ITEM_VIEW_CLASS (klass)->unbind = helm_tree_facet_unbind;
  HELM_JOB_FACET_CLASS (klass)->request = "task-tree";
  HELM_JOB_FACET_CLASS (klass)->build = build;
  HELM_JOB_FACET_CLASS (klass)->show = show;
  gtk_widget_class_install_action (GTK_WIDGET_CLASS (klass), HELM_TREE_FOLD_ACTION, "x", on_fold);
}

static void
helm_tree_facet_init (HelmTreeFacet *self)
{
  self->folded = g_hash_table_new (NULL, NULL);
}
