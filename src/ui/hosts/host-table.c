#include "config.h"

#include "ui/charts/units.h"
#include "ui/hosts/host-table.h"

#include <glib/gi18n-lib.h>

#include <math.h>

/* Negative where it is not known. */
static double
get_load (gconstpointer row, HelmGridModel *grid, gsize offset)
{
  const HelmLoadRow *load = helm_grid_model_find_load (grid, ((const HelmHostRow *) row)->name);

  return load ? G_STRUCT_MEMBER (double, load, offset) : -INFINITY;
}

#define DEFINE_LOAD_COLUMN(field, unit)                                  \
  static double get_##field (gconstpointer row, HelmGridModel *grid)     \
  {                                                                      \
    return get_load (row, grid, G_STRUCT_OFFSET (HelmLoadRow, field));   \
  }                                                                      \
  static char *describe_##field (gconstpointer row, HelmGridModel *grid) \
  {                                                                      \
    double value = get_##field (row, grid);                              \
    return helm_unit_format (unit, isinf (value) ? NAN : value);         \
  }

DEFINE_LOAD_COLUMN (cpu, HELM_UNIT_PERCENT)
DEFINE_LOAD_COLUMN (io, HELM_UNIT_PERCENT)
DEFINE_LOAD_COLUMN (mem, HELM_UNIT_PERCENT)
DEFINE_LOAD_COLUMN (score, HELM_UNIT_NUMBER)

static HelmStatus
get_status (gconstpointer row)
{
  return helm_host_status (row);
}

static char *
describe_slots (gconstpointer row, HelmGridModel *grid)
{
  const HelmHostRow *host = row;

  return g_strdup_printf ("%ld/%ld", (long) host->slots_used, (long) host->slots);
}

static void
on_activate (GtkColumnView *view, guint position)
{
  g_autoptr (HelmItem) item =
      g_list_model_get_item (G_LIST_MODEL (gtk_column_view_get_model (view)), position);

  gtk_widget_activate_action (GTK_WIDGET (view), "win.show-host", "s",
                              ((const HelmHostRow *) helm_item_get_row (item))->name);
}

/* Values change in place, which a sorted model does not notice. */
static void
on_tick (GtkColumnView *view)
{
  gboolean descending;

  if (gtk_widget_get_mapped (GTK_WIDGET (view)) && helm_columns_get_order (view, &descending))
    {
      gboolean at_top = gtk_adjustment_get_value (gtk_scrollable_get_vadjustment (GTK_SCROLLABLE (view))) < 1;

      gtk_sorter_changed (gtk_column_view_get_sorter (view), GTK_SORTER_CHANGE_DIFFERENT);
      if (at_top && g_list_model_get_n_items (G_LIST_MODEL (gtk_column_view_get_model (view))) > 0)
        helm_columns_scroll_to (view, 0);
    }
}

GtkSelectionModel *
helm_host_table_set_up (GtkColumnView *view, HelmGridModel *grid)
{
  static const HelmColumn columns[] = {
    { "name", N_ ("Host"), 120 },
    { "state", N_ ("State"), 124, .status = get_status },
    { "slots_used", N_ ("Slots"), 64, .describe = describe_slots },
    { "cpu", N_ ("CPU"), 56, HELM_COLUMN_LIVE, describe_cpu, get_cpu },
    { "io", N_ ("I/O"), 56, HELM_COLUMN_LIVE, describe_io, get_io },
    { "mem", N_ ("Memory"), 72, HELM_COLUMN_LIVE, describe_mem, get_mem },
    { "score", N_ ("Load"), 60, HELM_COLUMN_LIVE, describe_score, get_score },
    { "n_failures", N_ ("Failures"), 72 },
    { "reason", N_ ("Reason"), 100, HELM_COLUMN_EXPAND },
    { NULL },
  };
  GtkSortListModel *sorted =
      gtk_sort_list_model_new (g_object_ref (G_LIST_MODEL (helm_grid_model_get_hosts (grid))),
                               g_object_ref (gtk_column_view_get_sorter (view)));
  g_autoptr (GtkMultiSelection) selection = gtk_multi_selection_new (G_LIST_MODEL (sorted));

  helm_columns_add (view, columns, helm_host_row_type (), grid, NULL);
  gtk_column_view_set_model (view, GTK_SELECTION_MODEL (selection));
  g_signal_connect (view, "activate", G_CALLBACK (on_activate), NULL);
  g_signal_connect_object (grid, "tick", G_CALLBACK (on_tick), view, G_CONNECT_SWAPPED);
  return gtk_column_view_get_model (view);
}
