#include "config.h"

#include "ui/charts/input.h"
#include "ui/charts/painter.h"
#include "ui/network/link-matrix.h"

#include <glib/gi18n-lib.h>
#include <math.h>

#define MIN_WIDTH 300
#define MAX_ROW_HEIGHT 44
#define MAX_HEIGHT 380
#define MAX_NAME_WIDTH 90.0f
#define HEADER_HEIGHT 22
#define GAP 6.0f
/* So that a link shows among a thousand hosts. */
#define MIN_TILE 3.0f
/* The colours span at least this factor, so that noise between equal links does not show. */
#define MIN_RANGE 10
#define NO_TILE (-1)

/* Each pair of two hosts has one on either side of the diagonal. */
typedef struct
{
  int row;
  int column;
  const HelmPair *pair;
} Tile;

struct _HelmLinkMatrix
{
  GtkWidget parent_instance;
  HelmTable *pairs;
  GPtrArray *hosts; /* names */
  GArray *tiles;
  int chosen;
  gboolean by_user; /* else the choice follows the worst link */
  gboolean latency;
  graphene_rect_t area; /* of the tiles, as last drawn */
};

G_DEFINE_FINAL_TYPE (HelmLinkMatrix, helm_link_matrix, GTK_TYPE_WIDGET)

static guint chosen_signal;

#define TILE(self, i) (&g_array_index ((self)->tiles, Tile, i))

const HelmPair *
helm_link_matrix_get_pair (HelmLinkMatrix *self)
{
  return self->chosen == NO_TILE ? NULL : TILE (self, self->chosen)->pair;
}

static void
choose (HelmLinkMatrix *self, int tile, gboolean by_user)
{
  self->chosen = tile;
  self->by_user = by_user;
  gtk_widget_queue_draw (GTK_WIDGET (self));
  g_signal_emit (self, chosen_signal, 0);
}

gboolean
helm_link_matrix_choose (HelmLinkMatrix *self, const char *a, const char *b)
{
  for (guint i = 0; i < self->tiles->len; i++)
    if (g_str_equal (self->hosts->pdata[TILE (self, i)->row], a) &&
        g_str_equal (self->hosts->pdata[TILE (self, i)->column], b))
      {
        choose (self, (int) i, TRUE);
        return TRUE;
      }
  return FALSE;
}

static int
find_worst (HelmLinkMatrix *self)
{
  int worst = NO_TILE;

  for (int i = 0; i < (int) self->tiles->len; i++)
    if (worst == NO_TILE ||
        TILE (self, i)->pair->bandwidth_bytes_per_s < TILE (self, worst)->pair->bandwidth_bytes_per_s)
      worst = i;
  return worst;
}

static int
compare_members (gconstpointer a, gconstpointer b)
{
  guint x = (guint) (*(const HelmMember *const *) a)->group - 1;
  guint y = (guint) (*(const HelmMember *const *) b)->group - 1;

  /* Group 0 has wrapped round to the end. */
  return (x > y) - (x < y);
}

/* Lists the hosts that have a pair, and returns their places from 1, by name. */
static GHashTable *
order_hosts (HelmLinkMatrix *self, const HelmTable *members)
{
  g_autoptr (GPtrArray) sorted = g_ptr_array_new ();
  GHashTable *places = g_hash_table_new (g_str_hash, g_str_equal);

  for (gsize i = 0; i < self->pairs->n_rows; i++)
    {
      g_hash_table_insert (places, helm_table_row (self->pairs, HelmPair, i)->from, NULL);
      g_hash_table_insert (places, helm_table_row (self->pairs, HelmPair, i)->to, NULL);
    }
  for (gsize i = 0; i < members->n_rows; i++)
    if (g_hash_table_contains (places, helm_table_row (members, HelmMember, i)->host))
      g_ptr_array_add (sorted, (gpointer) helm_table_row (members, HelmMember, i));
  g_ptr_array_sort (sorted, compare_members);
  for (guint i = 0; i < sorted->len; i++)
    {
      char *name = g_strdup (((const HelmMember *) sorted->pdata[i])->host);

      g_ptr_array_add (self->hosts, name);
      g_hash_table_insert (places, name, GUINT_TO_POINTER (i + 1));
    }
  return places;
}

static void
lay_tiles (HelmLinkMatrix *self, const HelmTable *members)
{
  g_autoptr (GHashTable) places = order_hosts (self, members);

  for (gsize i = 0; i < self->pairs->n_rows; i++)
    {
      const HelmPair *pair = helm_table_row (self->pairs, HelmPair, i);
      int from = GPOINTER_TO_INT (g_hash_table_lookup (places, pair->from)) - 1;
      int to = GPOINTER_TO_INT (g_hash_table_lookup (places, pair->to)) - 1;
      const Tile tiles[] = { { from, to, pair }, { to, from, pair } };

      if (from >= 0 && to >= 0)
        g_array_append_vals (self->tiles, tiles, from == to ? 1 : 2);
    }
}

void
helm_link_matrix_set_map (HelmLinkMatrix *self, GVariant *map)
{
  g_autoptr (HelmTable) members = helm_table_new (map, "members", helm_member_type (), NULL);
  const Tile *kept = self->by_user ? TILE (self, self->chosen) : NULL;
  g_autofree char *row = kept ? g_strdup (self->hosts->pdata[kept->row]) : NULL;
  g_autofree char *column = kept ? g_strdup (self->hosts->pdata[kept->column]) : NULL;

  g_ptr_array_set_size (self->hosts, 0);
  g_array_set_size (self->tiles, 0);
  g_clear_pointer (&self->pairs, helm_table_free);
  self->pairs = helm_table_new (map, "pairs", helm_pair_type (), NULL);
  if (self->pairs && members)
    lay_tiles (self, members);
  if (!row || !helm_link_matrix_choose (self, row, column))
    choose (self, find_worst (self), FALSE);
  gtk_widget_queue_resize (GTK_WIDGET (self));
}

void
helm_link_matrix_show_latency (HelmLinkMatrix *self, gboolean latency)
{
  self->latency = latency;
  gtk_widget_queue_draw (GTK_WIDGET (self));
}

/* Drawing */

/* Logarithmic, and higher for a better link. */
static double
get_merit (HelmLinkMatrix *self, const HelmPair *pair)
{
  return self->latency ? -log (pair->latency_us) : log (pair->bandwidth_bytes_per_s);
}

static void
find_merits (HelmLinkMatrix *self, double *least, double *most)
{
  *least = INFINITY;
  *most = -INFINITY;
  for (guint i = 0; i < self->tiles->len; i++)
    if (TILE (self, i)->row != TILE (self, i)->column && TILE (self, i)->pair->state != HELM_LINK_FAILED)
      {
        *least = fmin (*least, get_merit (self, TILE (self, i)->pair));
        *most = fmax (*most, get_merit (self, TILE (self, i)->pair));
      }
  *least = fmin (*least, *most - log (MIN_RANGE));
}

static graphene_rect_t
get_box (HelmLinkMatrix *self, int row, int column)
{
  float width = self->area.size.width / (float) self->hosts->len;
  float height = self->area.size.height / (float) self->hosts->len;
  float gap = height > 4 * MIN_TILE ? 2 : 0;

  return GRAPHENE_RECT_INIT (roundf (self->area.origin.x + (float) column * width),
                             roundf (self->area.origin.y + (float) row * height),
                             MAX (roundf (width) - gap, MIN_TILE), MAX (roundf (height) - gap, MIN_TILE));
}

static gboolean
show_centred (HelmPainter *painter, graphene_rect_t box, const char *text, GdkRGBA color)
{
  float width = helm_painter_set_text (painter, text, 0);

  if (width > box.size.width - 2 || painter->line_height > box.size.height + 2)
    return FALSE;
  helm_painter_show (painter, box.origin.x + (box.size.width - width) / 2,
                     box.origin.y + (box.size.height - painter->line_height) / 2, color);
  return TRUE;
}

/* A state shows in a sign as well as in the colour. */
static void
draw_caption (HelmLinkMatrix *self, HelmPainter *painter, graphene_rect_t box, const HelmPair *pair)
{
  const char *sign = pair->state == HELM_LINK_FAILED ? "×" : pair->state == HELM_LINK_SLOW ? "!" : "";
  g_autofree char *value = pair->state == HELM_LINK_FAILED ? g_strdup (_ ("Failed"))
                           : self->latency                 ? helm_format_delay (pair->latency_us * 1e-6)
                                           : helm_format_bandwidth (pair->bandwidth_bytes_per_s);
  g_autofree char *both = g_strjoin (*sign ? " " : "", sign, value, NULL);

  if (!show_centred (painter, box, both, painter->ink) && !show_centred (painter, box, value, painter->ink))
    show_centred (painter, box, sign, painter->ink);
}

static void
draw_tiles (HelmLinkMatrix *self, HelmPainter *painter)
{
  const GdkRGBA colors[] = { [HELM_LINK_OK] = helm_painter_series_color (painter, 0),
                             [HELM_LINK_SLOW] = helm_painter_lookup (painter, "warning_bg_color"),
                             [HELM_LINK_FAILED] = helm_painter_lookup (painter, "error_bg_color") };
  double least, most;

  find_merits (self, &least, &most);
  for (guint i = 0; i < self->tiles->len; i++)
    {
      const Tile *tile = TILE (self, i);
      graphene_rect_t box = get_box (self, tile->row, tile->column);
      gboolean roomy = box.size.height >= painter->line_height - 2;
      GdkRGBA color = colors[CLAMP (tile->pair->state, HELM_LINK_OK, HELM_LINK_FAILED)];

      if (tile->pair->state != HELM_LINK_OK)
        color = helm_fade (color, roomy ? 0.5f : 1);
      else if (tile->row == tile->column)
        color = helm_fade (painter->ink, 0.07f);
      else
        color = helm_fade (color,
                           0.1f + 0.45f * (float) ((get_merit (self, tile->pair) - least) / (most - least)));
      helm_painter_fill (painter, box, roomy ? 4 : 0, color);
      if (roomy)
        draw_caption (self, painter, box, tile->pair);
    }
}

static float
measure_names (HelmLinkMatrix *self, HelmPainter *painter, guint step)
{
  float widest = 0;

  for (guint i = 0; i < self->hosts->len; i += step)
    widest = fmaxf (widest, helm_painter_set_text (painter, self->hosts->pdata[i], MAX_NAME_WIDTH));
  return widest;
}

/* Where there is no room for all, only every so many are named. */
static void
draw_names (HelmLinkMatrix *self, HelmPainter *painter, guint row_step, float widest)
{
  GdkRGBA dim = helm_fade (painter->ink, HELM_DIM_ALPHA);
  guint column_step =
      (guint) ceilf ((widest + GAP) * (float) self->hosts->len / MAX (self->area.size.width, 1));

  for (guint i = 0; i < self->hosts->len; i++)
    {
      graphene_rect_t box = get_box (self, (int) i, (int) i);
      float width, x;

      if (i % row_step && i % column_step)
        continue;
      width = helm_painter_set_text (painter, self->hosts->pdata[i], MAX_NAME_WIDTH);
      x = box.origin.x + (box.size.width - width) / 2;
      if (i % row_step == 0)
        helm_painter_show (painter, widest - width,
                           box.origin.y + (box.size.height - painter->line_height) / 2, dim);
      if (i % column_step == 0 && x + width <= (float) gtk_widget_get_width (painter->widget))
        helm_painter_show (painter, x, HEADER_HEIGHT - painter->line_height - 3, dim);
    }
}

static int
get_tiles_height (HelmLinkMatrix *self)
{
  return (int) MIN (self->hosts->len * MAX_ROW_HEIGHT, MAX_HEIGHT);
}

static void
helm_link_matrix_snapshot (GtkWidget *widget, GtkSnapshot *snapshot)
{
  HelmLinkMatrix *self = HELM_LINK_MATRIX (widget);
  g_auto (HelmPainter) painter = helm_painter_begin (widget, snapshot);
  float height = (float) get_tiles_height (self);
  guint row_step;
  float widest;

  if (self->chosen == NO_TILE)
    return;
  row_step = (guint) ceilf (painter.line_height * (float) self->hosts->len / height);
  widest = measure_names (self, &painter, row_step);
  self->area = GRAPHENE_RECT_INIT (widest + GAP, HEADER_HEIGHT,
                                   (float) gtk_widget_get_width (widget) - widest - GAP, height);
  draw_names (self, &painter, row_step, widest);
  draw_tiles (self, &painter);
  helm_painter_outline (&painter,
                        get_box (self, TILE (self, self->chosen)->row, TILE (self, self->chosen)->column),
                        row_step == 1 ? 4 : 0, 2, painter.ink);
}

static void
helm_link_matrix_measure (GtkWidget *widget, GtkOrientation orientation, int for_size, int *minimum,
                          int *natural, int *minimum_baseline, int *natural_baseline)
{
  *minimum = *natural = orientation == GTK_ORIENTATION_HORIZONTAL
                            ? MIN_WIDTH
                            : HEADER_HEIGHT + get_tiles_height (HELM_LINK_MATRIX (widget));
}

/* Choosing. A sample leaves most places empty, so it is the nearest tile that is meant. */

/* Only among those that lie in the direction of @across and @down, if either is not 0. */
static gboolean
choose_nearest (HelmLinkMatrix *self, double row, double column, int across, int down)
{
  double least = INFINITY;
  int nearest = NO_TILE;

  for (int i = 0; i < (int) self->tiles->len; i++)
    {
      double dx = TILE (self, i)->column - column, dy = TILE (self, i)->row - row;

      if (hypot (dx, dy) < least && ((!across && !down) || dx * across + dy * down > 0))
        {
          least = hypot (dx, dy);
          nearest = i;
        }
    }
  if (nearest != NO_TILE)
    choose (self, nearest, TRUE);
  return nearest != NO_TILE;
}

static void
on_released (HelmLinkMatrix *self, int n_presses, double x, double y)
{
  gtk_widget_grab_focus (GTK_WIDGET (self));
  choose_nearest (self, (y - self->area.origin.y) / self->area.size.height * self->hosts->len - 0.5,
                  (x - self->area.origin.x) / self->area.size.width * self->hosts->len - 0.5, 0, 0);
}

static gboolean
on_move (GtkWidget *widget, GVariant *arguments, gpointer data)
{
  HelmLinkMatrix *self = HELM_LINK_MATRIX (widget);
  int across, down;

  g_variant_get (arguments, "(ii)", &across, &down);
  return self->chosen != NO_TILE && choose_nearest (self, TILE (self, self->chosen)->row,
                                                    TILE (self, self->chosen)->column, across, down);
}

static gboolean
on_open (GtkWidget *widget, GVariant *arguments, gpointer data)
{
  HelmLinkMatrix *self = HELM_LINK_MATRIX (widget);

  return self->chosen != NO_TILE &&
         gtk_widget_activate_action (widget, "win.show-host", "s",
                                     self->hosts->pdata[TILE (self, self->chosen)->row]);
}

static void
helm_link_matrix_finalize (GObject *object)
{
  HelmLinkMatrix *self = HELM_LINK_MATRIX (object);

  g_clear_pointer (&self->pairs, helm_table_free);
  g_ptr_array_unref (self->hosts);
  g_array_unref (self->tiles);
  G_OBJECT_CLASS (helm_link_matrix_parent_class)->finalize (object);
}

static void
helm_link_matrix_class_init (HelmLinkMatrixClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  G_OBJECT_CLASS (klass)->finalize = helm_link_matrix_finalize;
  widget_class->snapshot = helm_link_matrix_snapshot;
  widget_class->measure = helm_link_matrix_measure;
  chosen_signal =
      g_signal_new ("chosen", HELM_TYPE_LINK_MATRIX, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL, G_TYPE_NONE, 0);
  gtk_widget_class_set_css_name (widget_class, "heatmap");
  gtk_widget_class_set_accessible_role (widget_class, GTK_ACCESSIBLE_ROLE_IMG);
  helm_widget_class_bind_arrows (widget_class, on_move, on_open);
}

static void
helm_link_matrix_init (HelmLinkMatrix *self)
{
  GtkGesture *click = gtk_gesture_click_new ();

  self->hosts = g_ptr_array_new_with_free_func (g_free);
  self->tiles = g_array_new (FALSE, FALSE, sizeof (Tile));
  self->chosen = NO_TILE;
  g_signal_connect_swapped (click, "released", G_CALLBACK (on_released), self);
  gtk_widget_add_controller (GTK_WIDGET (self), GTK_EVENT_CONTROLLER (click));
  gtk_widget_set_focusable (GTK_WIDGET (self), TRUE);
}
