#include "config.h"

#include "common/text.h"
#include "ui/charts/units.h"
#include "ui/jobs/processes-facet.h"
#include "ui/widgets/columns.h"

#include <glib/gi18n-lib.h>

struct _HelmProcessesFacet
{
  HelmJobFacet parent_instance;
  HelmItemList *processes; /* the table's */
  GtkLabel *unreached;
};

G_DEFINE_FINAL_TYPE (HelmProcessesFacet, helm_processes_facet, HELM_TYPE_JOB_FACET)

static int
compare_processes (gconstpointer a, gconstpointer b)
{
  const HelmProcess *first = a, *second = b;
  guint64 first_rank = first->rank, second_rank = second->rank; /* which puts -1 last */
  int order = first_rank != second_rank ? (first_rank > second_rank) - (first_rank < second_rank)
                                        : helm_compare_names (first->host, second->host);

  return order ? order : (first->pid > second->pid) - (first->pid < second->pid);
}

static char *
describe_rank (gconstpointer row, HelmGridModel *grid)
{
  gint64 rank = ((const HelmProcess *) row)->rank;

  return rank < 0 ? NULL : g_strdup_printf ("%" G_GINT64_FORMAT, rank);
}

static HelmStatus
get_status (gconstpointer row)
{
  const char *state = ((const HelmProcess *) row)->state;

  if (g_str_equal (state, "running"))
    return (HelmStatus){ _ ("Running"), "media-playback-start-symbolic", "accent" };
  if (g_str_equal (state, "sleeping"))
    return (HelmStatus){ _ ("Sleeping"), "helm-waiting-symbolic", "dim-label" };
  if (g_str_equal (state, "stopped"))
    return (HelmStatus){ _ ("Stopped"), "media-playback-pause-symbolic", "warning" };
  if (g_str_equal (state, "dead"))
    return (HelmStatus){ _ ("Dead"), "dialog-error-symbolic", "error" };
  return (HelmStatus){ _ ("Blocked"), "dialog-warning-symbolic", "warning" };
}

static double
get_cpu (gconstpointer row, HelmGridModel *grid)
{
  return ((const HelmProcess *) row)->cpu * 100;
}

static char *
describe_cpu (gconstpointer row, HelmGridModel *grid)
{
  return helm_unit_format (HELM_UNIT_PERCENT, get_cpu (row, grid));
}

static char *
describe_memory (gconstpointer row, HelmGridModel *grid)
{
  return helm_unit_format (HELM_UNIT_BYTES, (double) ((const HelmProcess *) row)->memory_bytes);
}

static GtkWidget *
build (HelmJobFacet *facet)
{
  static const HelmColumn columns[] = {
    { "rank", N_ ("Rank"), 56, .describe = describe_rank },
    { "host", N_ ("Host"), 80 },
    { "pid", N_ ("PID"), 70 },
    { "command", N_ ("Command"), 100 },
    { "state", N_ ("State"), 100, .status = get_status },
    { "cpu", N_ ("CPU"), 54, .describe = describe_cpu, get_cpu },
    { "memory_bytes", N_ ("Memory"), 80, .describe = describe_memory },
    { "waits_on", N_ ("Waits On"), 120, HELM_COLUMN_EXPAND },
    { NULL },
  };
  HelmProcessesFacet *self = HELM_PROCESSES_FACET (facet);
  GtkColumnView *view = g_object_new (GTK_TYPE_COLUMN_VIEW, "reorderable", FALSE, NULL);
  GtkBox *box = g_object_new (GTK_TYPE_BOX, "orientation", GTK_ORIENTATION_VERTICAL, NULL);
  g_autoptr (GtkNoSelection) rows = NULL;

  self->processes = helm_item_list_new (helm_process_type (), compare_processes);
  self->unreached = g_object_new (GTK_TYPE_LABEL, "wrap", TRUE, NULL);
  rows = gtk_no_selection_new (G_LIST_MODEL (gtk_sort_list_model_new (
      G_LIST_MODEL (self->processes), g_object_ref (gtk_column_view_get_sorter (view)))));
  helm_columns_add (view, columns, helm_process_type (), helm_item_view_get_grid (self), NULL);
  gtk_column_view_set_model (view, GTK_SELECTION_MODEL (rows));
  gtk_widget_add_css_class (GTK_WIDGET (view), "table");
  gtk_widget_add_css_class (GTK_WIDGET (self->unreached), "problem");
  helm_widget_set_accessible_name (view, _ ("Processes of this job"));
  gtk_box_append (box, GTK_WIDGET (self->unreached));
  gtk_box_append (box, g_object_new (GTK_TYPE_SCROLLED_WINDOW, "vexpand", TRUE, "child", view, NULL));
  return GTK_WIDGET (box);
}

static const char *
show (HelmJobFacet *facet, const HelmJobRow *job, GVariant *reply)
{
  HelmProcessesFacet *self = HELM_PROCESSES_FACET (facet);
  g_autoptr (HelmTable) processes = helm_table_new (reply, "processes", helm_process_type (), NULL);
  g_auto (GStrv) unreached = helm_dict_dup_texts (reply, "unreached");
  g_autofree char *names = g_strjoinv (", ", (char **) helm_strv (unreached));
  g_autofree char *note = *names ? g_strdup_printf (_ ("No answer from %s"), names) : NULL;

  helm_label_show (self->unreached, note);
  if (processes)
    helm_item_list_merge (self->processes, processes, HELM_MERGE_WHOLE);
  return note || (processes && processes->n_rows > 0) ? NULL : _ ("The job has no processes.");
}

static void
helm_processes_facet_class_init (HelmProcessesFacetClass *klass)
{
  HELM_JOB_FACET_CLASS (klass)->request = "job-processes";
  HELM_JOB_FACET_CLASS (klass)->build = build;
  HELM_JOB_FACET_CLASS (klass)->show = show;
}

static void
helm_processes_facet_init (HelmProcessesFacet *self)
{
}
