#include "config.h"

#include "ui/charts/input.h"
#include "ui/charts/painter.h"
#include "ui/charts/refresher.h"
#include "ui/charts/units.h"
#include "ui/model/status.h"
#include "ui/overview/heat-map.h"
#include "ui/widgets/util.h"

#include <glib/gi18n-lib.h>
#include <math.h>

#define MAX_NAMED_TILES 40
#define NAMED_WIDTH 104
#define NAMED_HEIGHT 52
#define MIN_SQUARE 14
#define MAX_SQUARE 36
#define SQUARES_HEIGHT 220
#define PADDING 8.0f
#define NO_HOST (-1)

typedef struct
{
  double percent[HELM_HEAT_SLOTS];
} Load;

typedef struct
{
  int n_columns;
  int width; /* of a tile and its gap */
  int height;
  int gap;
} Tiling;

struct _HelmHeatMap
{
  GtkWidget parent_instance;
  HelmGridModel *grid;
  HelmRefresher *refresher;
  GVariant *last_samples;
  GHashTable *loads; /* host name → Load */
  HelmHeat heat;
  int n_hosts;
  int cursor;
};

G_DEFINE_FINAL_TYPE (HelmHeatMap, helm_heat_map, GTK_TYPE_WIDGET)

static guint read_out_signal;

static const HelmHostRow *
get_host (HelmHeatMap *self, int index)
{
  return index < 0 ? NULL : helm_item_list_get_row (helm_grid_model_get_hosts (self->grid), index);
}

static double
get_percent (HelmHeatMap *self, const HelmHostRow *host, HelmHeat heat)
{
  const Load *load = g_hash_table_lookup (self->loads, host->name);

  if (host->state == HELM_HOST_UNREACHABLE)
    return NAN;
  if (heat == HELM_HEAT_SLOTS)
    return 100.0 * (double) host->slots_used / (double) MAX (host->slots, 1);
  return load ? load->percent[heat] : NAN;
}

static Tiling
get_tiling (HelmHeatMap *self, int width)
{
  int side = (int) sqrt ((double) width * SQUARES_HEIGHT / MAX (self->n_hosts, 1));
  int n_columns = MAX (width / NAMED_WIDTH, 1);

  side = CLAMP (side, MIN_SQUARE, MAX_SQUARE);
  if (self->n_hosts > MAX_NAMED_TILES)
    return (Tiling){ MAX ((width + 2) / side, 1), side, side, 2 };
  n_columns = CLAMP (self->n_hosts, MIN (n_columns, 4), n_columns);
  return (Tiling){ n_columns, MAX ((width + 6) / n_columns, 7), NAMED_HEIGHT, 6 };
}

static char *
describe_host (HelmHeatMap *self, const HelmHostRow *host)
{
  g_autofree char *slots = helm_describe_slots (host->slots_used, host->slots);
  g_autofree char *cpu = helm_unit_format (HELM_UNIT_PERCENT, get_percent (self, host, HELM_HEAT_CPU));
  g_autofree char *io = helm_unit_format (HELM_UNIT_PERCENT, get_percent (self, host, HELM_HEAT_IO));
  g_autofree char *memory = helm_unit_format (HELM_UNIT_PERCENT, get_percent (self, host, HELM_HEAT_MEMORY));

  /* Translators: a host's name, its state, “2 of 8 slots in use” and three percentages */
  return g_strdup_printf (_ ("%s: %s, %s, CPU %s, I/O %s, memory %s"), host->name,
                          helm_host_status (host).text, slots, cpu, io, memory);
}

static void
set_cursor (HelmHeatMap *self, int index)
{
  const HelmHostRow *host = get_host (self, index);
  g_autofree char *text = host ? describe_host (self, host) : NULL;

  if (self->cursor != index)
    gtk_accessible_update_property (GTK_ACCESSIBLE (self), GTK_ACCESSIBLE_PROPERTY_DESCRIPTION,
                                    text ? text : "", -1);
  self->cursor = host ? index : NO_HOST;
  g_signal_emit (self, read_out_signal, 0, text);
  gtk_widget_queue_draw (GTK_WIDGET (self));
}

static void
refresh (gpointer data)
{
  HelmHeatMap *self = data;
  g_autoptr (GVariant) samples = g_steal_pointer (&self->last_samples);
  g_autoptr (HelmTable) table =
      samples ? helm_table_new (samples, "load", helm_load_row_type (), NULL) : NULL;

  for (gsize i = 0; table && i < table->n_rows; i++)
    {
      const HelmLoadRow *row = helm_table_row (table, HelmLoadRow, i);
      Load load = { { row->cpu, row->io, row->mem } };

      g_hash_table_insert (self->loads, g_strdup (row->host), g_memdup2 (&load, sizeof load));
    }
  set_cursor (self, self->cursor);
}

static void
on_changes (HelmHeatMap *self, GVariant *body)
{
  if (!g_variant_lookup (body, "load", "*", NULL))
    return;
  g_clear_pointer (&self->last_samples, g_variant_unref);
  self->last_samples = g_variant_ref (body);
  helm_refresher_request (self->refresher, 0);
}

static void
on_hosts_changed (HelmHeatMap *self)
{
  int n_hosts = (int) g_list_model_get_n_items (G_LIST_MODEL (helm_grid_model_get_hosts (self->grid)));

  helm_refresher_request (self->refresher, 200);
  if (n_hosts == self->n_hosts)
    return;
  self->n_hosts = n_hosts;
  helm_widget_set_accessible_name (self, ngettext ("Heat map of %d host", "Heat map of %d hosts", n_hosts),
                                   n_hosts);
  gtk_widget_queue_resize (GTK_WIDGET (self));
}

void
helm_heat_map_set_grid (HelmHeatMap *self, HelmGridModel *grid)
{
  self->grid = g_object_ref (grid);
  g_signal_connect_object (grid, "hosts-changed", G_CALLBACK (on_hosts_changed), self, G_CONNECT_SWAPPED);
  g_signal_connect_object (helm_grid_model_get_uplink (grid), "event::changes", G_CALLBACK (on_changes), self,
                           G_CONNECT_SWAPPED);
  on_hosts_changed (self);
}

void
helm_heat_map_set_heat (HelmHeatMap *self, HelmHeat heat)
{
  self->heat = heat;
  gtk_widget_queue_draw (GTK_WIDGET (self));
}

static void
draw_captions (HelmPainter *painter, graphene_rect_t tile, const HelmHostRow *host, double percent)
{
  g_autofree char *value = helm_unit_format (HELM_UNIT_PERCENT, percent);
  float middle = tile.origin.y + tile.size.height / 2;

  helm_painter_set_text (painter, host->name, tile.size.width - 2 * PADDING);
  helm_painter_show (painter, tile.origin.x + PADDING, middle - painter->line_height, painter->ink);
  helm_painter_set_text (painter, host->state == HELM_HOST_UP ? value : helm_host_status (host).text,
                         tile.size.width - 2 * PADDING);
  helm_painter_show (painter, tile.origin.x + PADDING, middle, helm_fade (painter->ink, 0.8f));
}

static void
draw_sign (HelmPainter *painter, graphene_rect_t tile, const HelmHostRow *host)
{
  const char *sign = host->connecting                       ? "…"
                     : host->state == HELM_HOST_DISABLED    ? "–"
                     : host->state == HELM_HOST_QUARANTINED ? "!"
                                                            : "×";
  float width = helm_painter_set_text (painter, sign, 0);

  helm_painter_show (painter, tile.origin.x + (tile.size.width - width) / 2,
                     tile.origin.y + (tile.size.height - painter->line_height) / 2, painter->ink);
}

static void
draw_tile (HelmHeatMap *self, HelmPainter *painter, graphene_rect_t tile, const HelmHostRow *host,
           GdkRGBA color)
{
  gboolean named = self->n_hosts <= MAX_NAMED_TILES;
  double percent = get_percent (self, host, self->heat);
  float fraction = isnan (percent) ? 0 : roundf ((float) CLAMP (percent, 0, 100)) / 100;
  float radius = named ? 6 : 0;

  if (host->state != HELM_HOST_UP)
    {
      gboolean at_fault = host->state != HELM_HOST_DISABLED && !host->connecting && !host->joined;
      GdkRGBA edge = at_fault ? helm_painter_lookup (painter, "error_color") : helm_fade (painter->ink, 0.3f);

      helm_painter_fill (painter, tile, radius, helm_fade (edge, 0.15f));
      helm_painter_outline (painter, tile, radius, 1, edge);
    }
  else
    helm_painter_fill (painter, tile, radius, helm_fade (color, 0.08f + fraction * (named ? 0.5f : 0.92f)));
  if (named)
    draw_captions (painter, tile, host, percent);
  else if (host->state != HELM_HOST_UP)
    draw_sign (painter, tile, host);
}

static void
helm_heat_map_snapshot (GtkWidget *widget, GtkSnapshot *snapshot)
{
  HelmHeatMap *self = HELM_HEAT_MAP (widget);
  g_auto (HelmPainter) painter = helm_painter_begin (widget, snapshot);
  Tiling tiling = get_tiling (self, gtk_widget_get_width (widget));
  GdkRGBA color = helm_painter_series_color (&painter, self->heat);
  const HelmHostRow *host;

  for (int i = 0; (host = get_host (self, i)); i++)
    {
      div_t place = div (i, tiling.n_columns);
      graphene_rect_t tile = GRAPHENE_RECT_INIT (place.rem * tiling.width, place.quot * tiling.height,
                                                 tiling.width - tiling.gap, tiling.height - tiling.gap);

      draw_tile (self, &painter, tile, host, color);
      if (i == self->cursor)
        helm_painter_outline (&painter, tile, self->n_hosts <= MAX_NAMED_TILES ? 6 : 0, 2, painter.ink);
    }
}

static void
helm_heat_map_measure (GtkWidget *widget, GtkOrientation orientation, int for_size, int *minimum,
                       int *natural, int *minimum_baseline, int *natural_baseline)
{
  HelmHeatMap *self = HELM_HEAT_MAP (widget);
  Tiling tiling = get_tiling (self, for_size < 0 ? 4 * NAMED_WIDTH : for_size);
  int n_rows = (self->n_hosts + tiling.n_columns - 1) / tiling.n_columns;

  *minimum = *natural = orientation == GTK_ORIENTATION_HORIZONTAL
                            ? 4 * NAMED_WIDTH
                            : MAX (n_rows * tiling.height - tiling.gap, 0);
}

static GtkSizeRequestMode
helm_heat_map_get_request_mode (GtkWidget *widget)
{
  return GTK_SIZE_REQUEST_HEIGHT_FOR_WIDTH;
}

static void
on_motion (HelmHeatMap *self, double x, double y)
{
  Tiling tiling = get_tiling (self, gtk_widget_get_width (GTK_WIDGET (self)));
  int column = (int) x / tiling.width;
  int index = x < 0 || y < 0 || column >= tiling.n_columns
                  ? NO_HOST
                  : (int) y / tiling.height * tiling.n_columns + column;

  if (index != self->cursor)
    set_cursor (self, index);
}

static void
on_leave (HelmHeatMap *self)
{
  set_cursor (self, NO_HOST);
}

static gboolean
on_open (GtkWidget *widget, GVariant *arguments, gpointer data)
{
  const HelmHostRow *host = get_host (HELM_HEAT_MAP (widget), HELM_HEAT_MAP (widget)->cursor);

  return host && gtk_widget_activate_action (widget, "win.show-host", "s", host->name);
}

static void
on_released (HelmHeatMap *self, int n_presses, double x, double y)
{
  on_motion (self, x, y);
  on_open (GTK_WIDGET (self), NULL, NULL);
}

static gboolean
on_move (GtkWidget *widget, GVariant *arguments, gpointer data)
{
  HelmHeatMap *self = HELM_HEAT_MAP (widget);
  int across, down, index;

  g_variant_get (arguments, "(ii)", &across, &down);
  index = self->cursor == NO_HOST
              ? 0
              : self->cursor + across + down * get_tiling (self, gtk_widget_get_width (widget)).n_columns;
  if (!get_host (self, index))
    return FALSE;
  set_cursor (self, index);
  return TRUE;
}

static void
helm_heat_map_finalize (GObject *object)
{
  HelmHeatMap *self = HELM_HEAT_MAP (object);

  helm_refresher_free (self->refresher);
  g_clear_pointer (&self->last_samples, g_variant_unref);
  g_hash_table_unref (self->loads);
  g_clear_object (&self->grid);
  G_OBJECT_CLASS (helm_heat_map_parent_class)->finalize (object);
}

static void
helm_heat_map_class_init (HelmHeatMapClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  G_OBJECT_CLASS (klass)->finalize = helm_heat_map_finalize;
  widget_class->snapshot = helm_heat_map_snapshot;
  widget_class->measure = helm_heat_map_measure;
  widget_class->get_request_mode = helm_heat_map_get_request_mode;
  read_out_signal = g_signal_new ("read-out", HELM_TYPE_HEAT_MAP, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL,
                                  G_TYPE_NONE, 1, G_TYPE_STRING);
  gtk_widget_class_set_css_name (widget_class, "heatmap");
  gtk_widget_class_set_accessible_role (widget_class, GTK_ACCESSIBLE_ROLE_IMG);
  helm_widget_class_bind_arrows (widget_class, on_move, on_open);
}

static void
helm_heat_map_init (HelmHeatMap *self)
{
  self->loads = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, g_free);
  self->refresher = helm_refresher_new (self, refresh, self);
  self->cursor = NO_HOST;
  helm_widget_follow_pointer (self, G_CALLBACK (on_motion), G_CALLBACK (on_leave), G_CALLBACK (on_released));
}
