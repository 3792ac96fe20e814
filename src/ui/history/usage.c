#include "config.h"

#include "common/text.h"
#include "ui/charts/units.h"
#include "ui/history/usage.h"
#include "ui/widgets/columns.h"

#include <glib/gi18n-lib.h>

HELM_DEFINE_RECORD (HelmTotal, helm_total, HELM_TOTAL_FIELDS)

G_DECLARE_FINAL_TYPE (HelmShareCell, helm_share_cell, HELM, SHARE_CELL, HelmItemView)

struct _HelmShareCell
{
  HelmItemView parent_instance;
  GtkInscription *text;
  GtkProgressBar *bar;
};

G_DEFINE_FINAL_TYPE (HelmShareCell, helm_share_cell, HELM_TYPE_ITEM_VIEW)

static void
helm_share_cell_refresh (HelmItemView *self, gconstpointer row)
{
  double share = ((const HelmTotal *) row)->share;
  g_autofree char *text = helm_unit_format (HELM_UNIT_PERCENT, 100 * share);

  gtk_inscription_set_text (HELM_SHARE_CELL (self)->text, text);
  gtk_progress_bar_set_fraction (HELM_SHARE_CELL (self)->bar, share);
}

static void
helm_share_cell_class_init (HelmShareCellClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  HELM_ITEM_VIEW_CLASS (klass)->refresh = helm_share_cell_refresh;
  gtk_widget_class_set_template_from_resource (widget_class, HELM_TEMPLATE ("pages/share-cell"));
  gtk_widget_class_bind_template_child (widget_class, HelmShareCell, text);
  gtk_widget_class_bind_template_child (widget_class, HelmShareCell, bar);
}

static void
helm_share_cell_init (HelmShareCell *self)
{
  gtk_widget_init_template (GTK_WIDGET (self));
}

static double
get_slot_time (gconstpointer row, HelmGridModel *grid)
{
  return ((const HelmTotal *) row)->slot_s;
}

static double
get_cpu_time (gconstpointer row, HelmGridModel *grid)
{
  return ((const HelmTotal *) row)->cpu_s;
}

static char *
describe_slot_time (gconstpointer row, HelmGridModel *grid)
{
  return helm_format_duration (get_slot_time (row, grid));
}

static char *
describe_cpu_time (gconstpointer row, HelmGridModel *grid)
{
  return helm_format_duration (get_cpu_time (row, grid));
}

static const HelmColumn columns[] = {
  { "name", N_ ("Name"), 110, HELM_COLUMN_EXPAND },
  { "share", N_ ("Share"), 110, HELM_COLUMN_EXPAND, .number = get_slot_time,
    .cell_type = helm_share_cell_get_type },
  { "slot_s", N_ ("Slot Time"), 110, 0, describe_slot_time, get_slot_time },
  { "cpu_s", N_ ("CPU Time"), 110, 0, describe_cpu_time, get_cpu_time },
  { "tasks", N_ ("Tasks"), 70 },
  { "failed", N_ ("Failures"), 75 },
  { 0 },
};

static int
compare_ranks (gconstpointer a, gconstpointer b)
{
  return (int) (((const HelmTotal *) a)->rank - ((const HelmTotal *) b)->rank);
}

void
helm_usage_set_up (GtkColumnView *view)
{
  HelmItemList *totals = helm_item_list_new (helm_total_type (), compare_ranks);
  GtkSortListModel *sorted =
      gtk_sort_list_model_new (G_LIST_MODEL (totals), g_object_ref (gtk_column_view_get_sorter (view)));
  g_autoptr (GtkNoSelection) rows = gtk_no_selection_new (G_LIST_MODEL (sorted));

  helm_columns_add (view, columns, helm_total_type (), NULL, NULL);
  gtk_column_view_set_model (view, GTK_SELECTION_MODEL (rows));
}

static void
count_stay (HelmTotal *total, const HelmStay *stay, HelmSpan span, gboolean counts_as_task)
{
  double whole_ms = (double) (stay->ended_ms - stay->started_ms);
  double within_ms = MAX ((double) (stay->ended_ms - MAX (stay->started_ms, span.since_ms)), 0);

  total->tasks += counts_as_task;
  total->failed += counts_as_task && (stay->state == HELM_JOB_FAILED || stay->state == HELM_JOB_ERROR);
  total->slot_s += within_ms / 1000 * stay->slots;
  total->cpu_s += stay->cpu_s * (whole_ms > 0 ? within_ms / whole_ms : 1);
}

static HelmTotal *
find_or_add_total (GArray *totals, GHashTable *places, const char *name)
{
  guint place = GPOINTER_TO_UINT (g_hash_table_lookup (places, name));

  if (!place)
    {
      place = g_array_append_vals (totals, &(HelmTotal){ .name = (char *) name }, 1)->len;
      g_hash_table_insert (places, (gpointer) name, GUINT_TO_POINTER (place));
    }
  return &g_array_index (totals, HelmTotal, place - 1);
}

static const char *
name_stay (const HelmStay *stay, HelmUsageKind kind, const char *host)
{
  if (kind == HELM_USAGE_BY_PROJECT)
    return *stay->project ? stay->project : _ ("(No project)");
  return kind == HELM_USAGE_BY_HOST ? host : stay->owner;
}

static int
compare_largest_first (gconstpointer a, gconstpointer b)
{
  const HelmTotal *first = a, *second = b;

  return first->slot_s == second->slot_s  ? helm_compare_names (first->name, second->name)
         : first->slot_s < second->slot_s ? 1
                                          : -1;
}

void
helm_usage_update (GtkColumnView *view, HelmUsageKind kind, HelmLedger *ledger)
{
  GListModel *sorted = gtk_no_selection_get_model (GTK_NO_SELECTION (gtk_column_view_get_model (view)));
  HelmItemList *list = HELM_ITEM_LIST (gtk_sort_list_model_get_model (GTK_SORT_LIST_MODEL (sorted)));
  g_autoptr (GPtrArray) hosts = helm_ledger_list_hosts (ledger);
  g_autoptr (GArray) totals = g_array_new (FALSE, FALSE, sizeof (HelmTotal));
  g_autoptr (GHashTable) places = g_hash_table_new (NULL, NULL);
  HelmSpan span = helm_ledger_get_span (ledger);
  gboolean by_host = kind == HELM_USAGE_BY_HOST;
  double all_s = 0;

  for (guint i = 0; i < hosts->len; i++)
    {
      guint n_stays;
      const HelmStay *stays = helm_ledger_get_stays (ledger, hosts->pdata[i], &n_stays);

      for (guint j = 0; j < n_stays; j++)
        count_stay (find_or_add_total (totals, places, name_stay (&stays[j], kind, hosts->pdata[i])),
                    &stays[j], span, by_host || stays[j].lead);
    }
  g_array_sort (totals, compare_largest_first);
  for (guint i = 0; i < totals->len; i++)
    all_s += g_array_index (totals, HelmTotal, i).slot_s;
  for (guint i = 0; i < totals->len; i++)
    {
      HelmTotal *total = &g_array_index (totals, HelmTotal, i);

      total->rank = i + 1;
      total->share = all_s > 0 ? total->slot_s / all_s : 0;
    }
  helm_item_list_merge (list, &(HelmTable){ totals->len, totals->data }, HELM_MERGE_WHOLE);
  gtk_sorter_changed (gtk_column_view_get_sorter (view), GTK_SORTER_CHANGE_DIFFERENT);
}
