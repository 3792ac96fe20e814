#include "config.h"

#include "common/diagnosis.h"
#include "ui/charts/painter.h"
#include "ui/insight/rank-bars.h"
#include "ui/widgets/util.h"

#include <glib/gi18n-lib.h>
#include <math.h>

#define ROW_HEIGHT 20
#define MAX_HEIGHT 640 /* past it, rows get thinner and lose their labels */
#define MAX_READ_ROWS 32
#define LABEL_WIDTH 130.0f
#define SPACING 6.0f
#define KEY_SIZE 10.0f

static const struct
{
  const char *name;
  gsize offset;
  guint color;
} uses[] = {
  { N_ ("Computing"), G_STRUCT_OFFSET (HelmRankTime, computing), 0 },
  { N_ ("In MPI"), G_STRUCT_OFFSET (HelmRankTime, waiting), 1 },
  { N_ ("No CPU"), G_STRUCT_OFFSET (HelmRankTime, queued), 2 },
  { N_ ("Storage"), G_STRUCT_OFFSET (HelmRankTime, blocked), 3 },
  { N_ ("Asleep"), G_STRUCT_OFFSET (HelmRankTime, idle), 6 },
};

struct _HelmRankBars
{
  GtkWidget parent_instance;
  HelmTable *times; /* with rows, or NULL */
};

G_DEFINE_FINAL_TYPE (HelmRankBars, helm_rank_bars, GTK_TYPE_WIDGET)

static float
get_row_height (const HelmRankBars *self)
{
  return MIN (ROW_HEIGHT, MAX_HEIGHT / (float) self->times->n_rows);
}

static double
get_share (const HelmRankTime *time, gsize use)
{
  return G_STRUCT_MEMBER (const double, time, uses[use].offset);
}

static char *
name_rank (const HelmRankTime *time)
{
  return time->rank == HELM_NO_RANK ? g_strdup (time->host)
                                    : g_strdup_printf (_ ("Rank %d on %s"), (int) time->rank, time->host);
}

static void
read_out (const HelmRankTime *time, GString *text)
{
  g_autofree char *name = name_rank (time);

  g_string_append_printf (text, "%s%s", text->len > 0 ? "\n" : "", name);
  for (gsize use = 0; use < G_N_ELEMENTS (uses); use++)
    g_string_append_printf (text, "\n%s %.0f%%", _ (uses[use].name), 100 * get_share (time, use));
}

void
helm_rank_bars_take (HelmRankBars *self, HelmTable *times)
{
  g_autoptr (GString) text = g_string_new (NULL);

  g_clear_pointer (&self->times, helm_table_free);
  self->times = times;
  if (times && times->n_rows == 0)
    g_clear_pointer (&self->times, helm_table_free);
  gtk_widget_set_visible (GTK_WIDGET (self), self->times != NULL);
  if (!self->times)
    return;
  for (gsize i = 0; i < MIN (self->times->n_rows, MAX_READ_ROWS); i++)
    read_out (helm_table_row (self->times, HelmRankTime, i), text);
  gtk_accessible_update_property (GTK_ACCESSIBLE (self), GTK_ACCESSIBLE_PROPERTY_DESCRIPTION, text->str, -1);
  gtk_widget_set_size_request (
      GTK_WIDGET (self), -1, ROW_HEIGHT + (int) ceilf (get_row_height (self) * (float) self->times->n_rows));
  gtk_widget_queue_draw (GTK_WIDGET (self));
}

static void
draw_key (HelmPainter *painter)
{
  float x = 0;

  for (gsize use = 0; use < G_N_ELEMENTS (uses); use++)
    {
      float width = helm_painter_set_text (painter, _ (uses[use].name), 0);

      helm_painter_fill (painter,
                         GRAPHENE_RECT_INIT (x, (painter->line_height - KEY_SIZE) / 2, KEY_SIZE, KEY_SIZE), 2,
                         helm_painter_series_color (painter, uses[use].color));
      helm_painter_show (painter, x + KEY_SIZE + SPACING / 2, 0, painter->ink);
      x += KEY_SIZE + width + 3 * SPACING;
    }
}

static void
draw_row (HelmPainter *painter, const HelmRankTime *time, float y, float height)
{
  float x = LABEL_WIDTH + SPACING, all = (float) gtk_widget_get_width (painter->widget) - x;
  gboolean labelled = height >= painter->line_height;
  g_autofree char *name = labelled ? name_rank (time) : NULL;
  float text_y = y + (height - painter->line_height) / 2;

  if (labelled)
    {
      helm_painter_set_text (painter, name, LABEL_WIDTH);
      helm_painter_show (painter, 0, text_y, painter->ink);
    }
  for (gsize use = 0; use < G_N_ELEMENTS (uses); use++)
    {
      float width = all * (float) get_share (time, use), gap = labelled ? 1.0f : 0.0f;
      g_autofree char *text = g_strdup_printf ("%s %.0f%%", _ (uses[use].name), 100 * get_share (time, use));

      helm_painter_fill (painter, GRAPHENE_RECT_INIT (x, y + gap, width, height - 2 * gap), 0,
                         helm_painter_series_color (painter, uses[use].color));
      if (labelled && helm_painter_set_text (painter, text, 0) + 2 * SPACING < width)
        helm_painter_show (painter, x + SPACING, text_y, helm_painter_lookup (painter, "view_bg_color"));
      x += width;
    }
}

static void
helm_rank_bars_snapshot (GtkWidget *widget, GtkSnapshot *snapshot)
{
  HelmRankBars *self = HELM_RANK_BARS (widget);
  g_auto (HelmPainter) painter = helm_painter_begin (widget, snapshot);

  draw_key (&painter);
  for (gsize i = 0; self->times && i < self->times->n_rows; i++)
    draw_row (&painter, helm_table_row (self->times, HelmRankTime, i),
              ROW_HEIGHT + (float) i * get_row_height (self), get_row_height (self));
}

static gboolean
helm_rank_bars_query_tooltip (GtkWidget *widget, int x, int y, gboolean by_keyboard, GtkTooltip *tooltip)
{
  HelmRankBars *self = HELM_RANK_BARS (widget);
  g_autoptr (GString) text = g_string_new (NULL);
  gsize row;

  if (!self->times || y < ROW_HEIGHT)
    return FALSE;
  row = MIN ((gsize) ((float) (y - ROW_HEIGHT) / get_row_height (self)), self->times->n_rows - 1);
  read_out (helm_table_row (self->times, HelmRankTime, row), text);
  gtk_tooltip_set_text (tooltip, text->str);
  return TRUE;
}

static void
helm_rank_bars_finalize (GObject *object)
{
  g_clear_pointer (&HELM_RANK_BARS (object)->times, helm_table_free);
  G_OBJECT_CLASS (helm_rank_bars_parent_class)->finalize (object);
}

static void
helm_rank_bars_class_init (HelmRankBarsClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  widget_class->snapshot = helm_rank_bars_snapshot;
  widget_class->query_tooltip = helm_rank_bars_query_tooltip;
  gtk_widget_class_set_accessible_role (widget_class, GTK_ACCESSIBLE_ROLE_IMG);
  G_OBJECT_CLASS (klass)->finalize = helm_rank_bars_finalize;
}

static void
helm_rank_bars_init (HelmRankBars *self)
{
  gtk_widget_set_has_tooltip (GTK_WIDGET (self), TRUE);
  helm_widget_set_accessible_name (self, _ ("Where the time went"));
}
