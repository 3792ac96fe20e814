#include "config.h"

#include "ui/charts/units.h"
#include "ui/settings/ranking.h"

#include <glib/gi18n-lib.h>

#define STANDING_FIELDS(FIELD)                        \
  FIELD (INT, rank)                                   \
  FIELD (TEXT, host)                                  \
  FIELD (DOUBLE, score)                               \
  FIELD (DOUBLE, fraction) /* of the highest score */ \
  FIELD (INT, rise)
HELM_DECLARE_RECORD (HelmStanding, helm_standing, STANDING_FIELDS)
HELM_DEFINE_RECORD (HelmStanding, helm_standing, STANDING_FIELDS)

G_DECLARE_FINAL_TYPE (HelmStandingRow, helm_standing_row, HELM, STANDING_ROW, HelmItemView)

struct _HelmStandingRow
{
  HelmItemView parent_instance;
  GtkWidget *line;
  GtkInscription *rank;
  GtkInscription *host;
  GtkInscription *rise;
  GtkInscription *score;
  GtkProgressBar *bar;
};

G_DEFINE_FINAL_TYPE (HelmStandingRow, helm_standing_row, HELM_TYPE_ITEM_VIEW)

static void
helm_standing_row_refresh (HelmItemView *view, gconstpointer row)
{
  HelmStandingRow *self = HELM_STANDING_ROW (view);
  const HelmStanding *standing = row;
  g_autofree char *rank = g_strdup_printf ("%ld", (long) standing->rank);
  g_autofree char *rise = g_strdup_printf ("%s%ld", standing->rise > 0 ? "↑" : "↓", labs (standing->rise));
  g_autofree char *score = helm_unit_format (HELM_UNIT_NUMBER, standing->score);

  gtk_inscription_set_text (self->rank, rank);
  gtk_inscription_set_text (self->host, standing->host);
  gtk_inscription_set_text (self->rise, standing->rise ? rise : "");
  gtk_inscription_set_text (self->score, score);
  gtk_progress_bar_set_fraction (self->bar, standing->fraction);
  helm_widget_set_accessible_name (self->line, _ ("%s. %s, score %s"), rank, standing->host, score);
}

static void
helm_standing_row_class_init (HelmStandingRowClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  HELM_ITEM_VIEW_CLASS (klass)->refresh = helm_standing_row_refresh;
  gtk_widget_class_set_template_from_resource (widget_class, HELM_TEMPLATE ("pages/standing-row"));
  gtk_widget_class_bind_template_child (widget_class, HelmStandingRow, line);
  gtk_widget_class_bind_template_child (widget_class, HelmStandingRow, rank);
  gtk_widget_class_bind_template_child (widget_class, HelmStandingRow, host);
  gtk_widget_class_bind_template_child (widget_class, HelmStandingRow, rise);
  gtk_widget_class_bind_template_child (widget_class, HelmStandingRow, score);
  gtk_widget_class_bind_template_child (widget_class, HelmStandingRow, bar);
}

static void
helm_standing_row_init (HelmStandingRow *self)
{
  gtk_widget_init_template (GTK_WIDGET (self));
}

static int
compare_ranks (gconstpointer a, gconstpointer b)
{
  return (int) (((const HelmStanding *) a)->rank - ((const HelmStanding *) b)->rank);
}

HelmItemList *
helm_ranking_attach (GtkListView *list)
{
  HelmItemList *ranking = helm_item_list_new (helm_standing_type (), compare_ranks);

  helm_item_view_fill_list (list, ranking, helm_standing_row_get_type (), NULL);
  return ranking;
}

void
helm_ranking_update (HelmItemList *ranking, GVariant *reply, GVariant *before)
{
  g_autoptr (HelmTable) table = helm_table_new (reply, "ranking", helm_verdict_type (), NULL);
  g_autoptr (HelmTable) old = before ? helm_table_new (before, "ranking", helm_verdict_type (), NULL) : NULL;
  g_autoptr (GHashTable) old_ranks = g_hash_table_new (g_str_hash, g_str_equal);
  gsize n = table ? table->n_rows : 0;
  g_autofree HelmStanding *standings = g_new (HelmStanding, n);
  double low = n > 0 ? MIN (helm_table_row (table, HelmVerdict, 0)->score, 0) : 0;
  double high = n > 0 ? helm_table_row (table, HelmVerdict, n - 1)->score : 0;

  for (gsize i = 0; old && i < old->n_rows; i++)
    g_hash_table_insert (old_ranks, helm_table_row (old, HelmVerdict, i)->host, GSIZE_TO_POINTER (i + 1));
  for (gsize i = 0; i < n; i++)
    {
      const HelmVerdict *verdict = helm_table_row (table, HelmVerdict, i);
      gint64 old_rank = (gint64) GPOINTER_TO_SIZE (g_hash_table_lookup (old_ranks, verdict->host));
      gint64 rank = (gint64) i + 1;

      standings[i] = (HelmStanding){ rank, verdict->host, verdict->score,
                                     high > low ? (verdict->score - low) / (high - low) : 0,
                                     old_rank ? old_rank - rank : 0 };
    }
  helm_item_list_merge (ranking, &(HelmTable){ n, standings }, HELM_MERGE_WHOLE);
}
