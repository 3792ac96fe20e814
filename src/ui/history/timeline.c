#include "config.h"

#include "ui/charts/input.h"
#include "ui/charts/units.h"
#include "ui/history/bars.h"
#include "ui/history/timeline.h"
#include "ui/widgets/util.h"

#include <glib/gi18n-lib.h>
#include <math.h>

#define NAMES_WIDTH 104.0f
#define HEADER_HEIGHT 52.0f
#define MARGIN 12.0f
#define MIN_ROW_HEIGHT 28
#define MAX_ROW_HEIGHT 120
#define MIN_ZOOM_MS 2000
#define MIN_FIT_MS 20000
#define ZOOM_FACTOR 1.5
#define REACH 3.0f /* how near the pointer must be to a bar */

struct _HelmTimeline
{
  GtkWidget parent_instance;
  HelmLedger *ledger;
  GPtrArray *hosts;
  GtkAdjustment *rows;
  gint64 busy_ms;  /* how much of the span, back from now, holds jobs */
  gint64 zoom_ms;  /* how much is shown; 0 to fit the jobs */
  gint64 until_ms; /* 0 to follow the present */
  graphene_point_t pointer;
  int row;         /* of the cursor, or -1 */
  HelmStay cursor; /* without its strings; id is 0 if there is none */
};

G_DEFINE_FINAL_TYPE (HelmTimeline, helm_timeline, GTK_TYPE_WIDGET)

static guint read_out_signal;

static HelmSpan
get_span (HelmTimeline *self)
{
  gint64 until_ms = self->until_ms ? self->until_ms : helm_ledger_get_span (self->ledger).until_ms;

  return (HelmSpan){ until_ms - (self->zoom_ms ? self->zoom_ms : self->busy_ms), until_ms };
}

static graphene_rect_t
get_area (HelmTimeline *self)
{
  return GRAPHENE_RECT_INIT (NAMES_WIDTH, HEADER_HEIGHT,
                             gtk_widget_get_width (GTK_WIDGET (self)) - NAMES_WIDTH - MARGIN,
                             MAX (gtk_widget_get_height (GTK_WIDGET (self)) - HEADER_HEIGHT, 0));
}

static int
get_row_height (HelmTimeline *self)
{
  return CLAMP ((int) get_area (self).size.height / (int) MAX (self->hosts->len, 1), MIN_ROW_HEIGHT,
                MAX_ROW_HEIGHT);
}

static graphene_rect_t
get_row_box (HelmTimeline *self, int row)
{
  graphene_rect_t box = get_area (self);

  box.origin.y += (float) (row * get_row_height (self) - (int) gtk_adjustment_get_value (self->rows)) + 2;
  box.size.height = (float) get_row_height (self) - 4;
  return box;
}

static int
get_row_at (HelmTimeline *self, double y)
{
  return (int) (y - HEADER_HEIGHT + gtk_adjustment_get_value (self->rows)) / get_row_height (self);
}

static const HelmStay *
get_stays (HelmTimeline *self, int row, guint *n_stays)
{
  *n_stays = 0;
  return row >= 0 && row < (int) self->hosts->len
             ? helm_ledger_get_stays (self->ledger, self->hosts->pdata[row], n_stays)
             : NULL;
}

static gboolean
is_cursor (HelmTimeline *self, const HelmStay *stay)
{
  return stay->id == self->cursor.id && stay->task == self->cursor.task &&
         stay->started_ms == self->cursor.started_ms;
}

static char *
describe_stay (const char *host, const HelmStay *stay)
{
  g_autofree char *job = helm_stay_describe_job (stay);
  g_autofree char *start = helm_format_moment (stay->started_ms);
  g_autofree char *length = helm_format_duration ((double) (stay->ended_ms - stay->started_ms) / 1000);

  /* Translators: “Job 7 primes of ana on node1: Done, 5.0 s from Mar 5, 14:03:59” */
  return g_strdup_printf (_ ("Job %s of %s on %s: %s, %s from %s"), job, stay->owner, host,
                          helm_bar_kind_get_title (helm_stay_get_kind (stay)), length, start);
}

static void
set_cursor (HelmTimeline *self, int row, const HelmStay *stay)
{
  g_autofree char *text = NULL;

  if (stay ? row == self->row && is_cursor (self, stay) : !self->cursor.id)
    return;
  text = stay ? describe_stay (self->hosts->pdata[row], stay) : NULL;
  self->row = stay ? row : -1;
  self->cursor =
      stay ? (HelmStay){ stay->id, stay->started_ms, stay->ended_ms, .task = stay->task } : (HelmStay){ 0 };
  gtk_accessible_update_property (GTK_ACCESSIBLE (self), GTK_ACCESSIBLE_PROPERTY_DESCRIPTION,
                                  text ? text : "", -1);
  g_signal_emit (self, read_out_signal, 0, text);
  gtk_widget_queue_draw (GTK_WIDGET (self));
}

static void
fit_rows (HelmTimeline *self)
{
  double height = get_area (self).size.height;

  gtk_adjustment_configure (self->rows, gtk_adjustment_get_value (self->rows), 0,
                            MAX ((double) self->hosts->len * get_row_height (self), height), MIN_ROW_HEIGHT,
                            height, height);
}

/* On a young or quiet grid, the jobs would otherwise be a sliver at the right. */
static void
fit_span (HelmTimeline *self)
{
  HelmSpan whole = helm_ledger_get_span (self->ledger);
  gint64 oldest_ms = whole.until_ms;

  for (int row = 0; row < (int) self->hosts->len && oldest_ms > whole.since_ms; row++)
    {
      guint n_stays;
      const HelmStay *stays = get_stays (self, row, &n_stays);

      for (guint i = 0; i < n_stays; i++)
        oldest_ms = MIN (oldest_ms, stays[i].started_ms);
    }
  self->busy_ms = whole.until_ms - whole.since_ms;
  while (self->busy_ms / 2 > MAX (whole.until_ms - oldest_ms, MIN_FIT_MS))
    self->busy_ms /= 2;
}

static void
on_ledger_changed (HelmTimeline *self)
{
  g_clear_pointer (&self->hosts, g_ptr_array_unref);
  self->hosts = helm_ledger_list_hosts (self->ledger);
  helm_widget_set_accessible_name (
      self, ngettext ("Timeline of %u host", "Timeline of %u hosts", self->hosts->len), self->hosts->len);
  fit_span (self);
  fit_rows (self);
  gtk_widget_queue_draw (GTK_WIDGET (self));
}

void
helm_timeline_set_ledger (HelmTimeline *self, HelmLedger *ledger, GtkAdjustment *rows)
{
  self->ledger = g_object_ref (ledger);
  self->rows = g_object_ref (rows);
  g_signal_connect_object (ledger, "changed", G_CALLBACK (on_ledger_changed), self, G_CONNECT_SWAPPED);
  g_signal_connect_object (rows, "value-changed", G_CALLBACK (gtk_widget_queue_draw), self,
                           G_CONNECT_SWAPPED);
  on_ledger_changed (self);
}

static void
draw_legend (HelmPainter *painter)
{
  float x = NAMES_WIDTH;

  for (HelmBarKind kind = 0; kind < HELM_N_BAR_KINDS; kind++)
    {
      float width = helm_painter_set_text (painter, helm_bar_kind_get_title (kind), 0);

      helm_painter_show (painter, x + 22, 8, painter->ink);
      helm_bar_draw (painter, GRAPHENE_RECT_INIT (x, 3 + floorf (painter->line_height / 2), 16, 10), kind,
                     NULL);
      x += ceilf (width) + 38;
    }
}

static void
draw_row (HelmTimeline *self, HelmPainter *painter, int row)
{
  graphene_rect_t box = get_row_box (self, row);
  guint n_stays;
  const HelmStay *stays = get_stays (self, row, &n_stays);
  g_autoptr (GArray) bars = helm_bars_lay_out (stays, n_stays, get_span (self), box);

  helm_painter_set_text (painter, self->hosts->pdata[row], NAMES_WIDTH - MARGIN - 6);
  helm_painter_show (painter, MARGIN, box.origin.y + (box.size.height - painter->line_height) / 2,
                     painter->ink);
  helm_painter_fill (painter,
                     GRAPHENE_RECT_INIT (MARGIN, box.origin.y + box.size.height + 1,
                                         box.size.width + NAMES_WIDTH - MARGIN, 1),
                     0, helm_fade (painter->ink, HELM_GRID_ALPHA));
  for (guint i = 0; i < bars->len; i++)
    {
      const HelmBar *bar = &g_array_index (bars, HelmBar, i);

      helm_bar_draw (painter, bar->box, bar->kind, bar->first == bar->last ? &stays[bar->last] : NULL);
      if (row == self->row && is_cursor (self, &stays[bar->last]))
        helm_painter_outline (painter, bar->box, 0, 2, painter->ink);
    }
}

static void
helm_timeline_snapshot (GtkWidget *widget, GtkSnapshot *snapshot)
{
  HelmTimeline *self = HELM_TIMELINE (widget);
  g_auto (HelmPainter) painter = helm_painter_begin (widget, snapshot);
  graphene_rect_t area = get_area (self);
  int last_row = MIN (get_row_at (self, gtk_widget_get_height (widget)), (int) self->hosts->len - 1);

  draw_legend (&painter);
  area.size.height = MIN (area.size.height, (float) self->hosts->len * (float) get_row_height (self));
  helm_painter_draw_time_axis (&painter, area, get_span (self), HEADER_HEIGHT - painter.line_height - 2);
  gtk_snapshot_push_clip (
      snapshot, &GRAPHENE_RECT_INIT (0, HEADER_HEIGHT, gtk_widget_get_width (widget), area.size.height));
  for (int row = get_row_at (self, HEADER_HEIGHT); row <= last_row; row++)
    draw_row (self, &painter, row);
  gtk_snapshot_pop (snapshot);
}

static void
helm_timeline_size_allocate (GtkWidget *widget, int width, int height, int baseline)
{
  fit_rows (HELM_TIMELINE (widget));
}

static void
on_motion (HelmTimeline *self, double x, double y)
{
  int row = y < HEADER_HEIGHT ? -1 : get_row_at (self, y);
  guint n_stays;
  const HelmStay *stays = get_stays (self, row, &n_stays), *found = NULL;
  g_autoptr (GArray) bars = helm_bars_lay_out (stays, n_stays, get_span (self), get_row_box (self, row));

  self->pointer = GRAPHENE_POINT_INIT ((float) x, (float) y);
  for (guint i = 0; i < bars->len; i++)
    {
      const HelmBar *bar = &g_array_index (bars, HelmBar, i);
      graphene_rect_t reach;

      graphene_rect_inset_r (&bar->box, found ? 0 : -REACH, -0.5f, &reach);
      if (graphene_rect_contains_point (&reach, &self->pointer))
        found = &stays[bar->last];
    }
  set_cursor (self, row, found);
}

static void
on_leave (HelmTimeline *self)
{
  set_cursor (self, -1, NULL);
}

static gboolean
on_open (GtkWidget *widget, GVariant *arguments, gpointer data)
{
  gint64 id = HELM_TIMELINE (widget)->cursor.id;

  return id && gtk_widget_activate_action (widget, "win.show-job", "x", id);
}

static void
on_released (HelmTimeline *self, int n_presses, double x, double y)
{
  gtk_widget_grab_focus (GTK_WIDGET (self));
  on_motion (self, x, y);
  on_open (GTK_WIDGET (self), NULL, NULL);
}

/* Shows @length_ms from @since_ms, as far as the ledger has it. */
static void
set_view (HelmTimeline *self, gint64 since_ms, gint64 length_ms)
{
  HelmSpan whole = helm_ledger_get_span (self->ledger);

  self->zoom_ms = MIN (length_ms, whole.until_ms - whole.since_ms);
  self->until_ms = MAX (since_ms, whole.since_ms) + self->zoom_ms;
  if (self->until_ms >= whole.until_ms - self->zoom_ms / 100)
    self->until_ms = 0;
  gtk_widget_queue_draw (GTK_WIDGET (self));
}

void
helm_timeline_reset_zoom (HelmTimeline *self)
{
  self->zoom_ms = self->until_ms = 0;
  gtk_widget_queue_draw (GTK_WIDGET (self));
}

static void
zoom_around (HelmTimeline *self, gint64 time_ms, double factor)
{
  HelmSpan span = get_span (self);
  double length_ms = (double) (span.until_ms - span.since_ms);

  factor = MAX (factor, MIN_ZOOM_MS / length_ms);
  set_view (self, time_ms - (gint64) ((double) (time_ms - span.since_ms) * factor),
            (gint64) (length_ms * factor));
}

static gboolean
on_zoom_key (GtkWidget *widget, GVariant *steps, gpointer data)
{
  HelmTimeline *self = HELM_TIMELINE (widget);

  zoom_around (self, self->cursor.id ? self->cursor.ended_ms : get_span (self).until_ms,
               pow (ZOOM_FACTOR, g_variant_get_int32 (steps)));
  return TRUE;
}

static gboolean
on_scroll (HelmTimeline *self, double across, double down, GtkEventControllerScroll *controller)
{
  GdkModifierType keys = gtk_event_controller_get_current_event_state (GTK_EVENT_CONTROLLER (controller));
  double pixels =
      gtk_event_controller_scroll_get_unit (controller) == GDK_SCROLL_UNIT_WHEEL ? 2 * MIN_ROW_HEIGHT : 1;
  HelmSpan span = get_span (self);
  graphene_rect_t area = get_area (self);

  if (keys & GDK_CONTROL_MASK)
    zoom_around (self, helm_span_get_time (span, area, self->pointer.x),
                 pow (ZOOM_FACTOR, down * pixels / (2 * MIN_ROW_HEIGHT)));
  else if (keys & GDK_SHIFT_MASK || fabs (across) > fabs (down))
    set_view (self, helm_span_get_time (span, area, area.origin.x + (across + down) * pixels),
              span.until_ms - span.since_ms);
  else
    gtk_adjustment_set_value (self->rows, gtk_adjustment_get_value (self->rows) + down * pixels);
  return TRUE;
}

/* Across goes by the order of ending; up and down go to the job that ended nearest in time. */
static gboolean
on_move (GtkWidget *widget, GVariant *arguments, gpointer data)
{
  HelmTimeline *self = HELM_TIMELINE (widget);
  HelmSpan span = get_span (self);
  gint64 time_ms = self->cursor.id ? self->cursor.ended_ms : span.until_ms;
  const HelmStay *stays;
  int across, down, row, index = 0;
  guint n_stays;

  g_variant_get (arguments, "(ii)", &across, &down);
  row = self->cursor.id ? self->row + down : get_row_at (self, HEADER_HEIGHT);
  if (!(stays = get_stays (self, row, &n_stays)))
    return FALSE;
  for (int i = 0; i < (int) n_stays; i++)
    if (!down && is_cursor (self, &stays[i]))
      {
        index = CLAMP (i + across, 0, (int) n_stays - 1);
        break;
      }
    else if (ABS (stays[i].ended_ms - time_ms) <= ABS (stays[index].ended_ms - time_ms))
      index = i;
  set_cursor (self, row, &stays[index]);
  gtk_adjustment_clamp_page (self->rows, row * get_row_height (self), (row + 1) * get_row_height (self));
  if (stays[index].ended_ms < span.since_ms || stays[index].started_ms > span.until_ms)
    set_view (self, stays[index].ended_ms - (span.until_ms - span.since_ms) / 2,
              span.until_ms - span.since_ms);
  return TRUE;
}

static void
helm_timeline_finalize (GObject *object)
{
  HelmTimeline *self = HELM_TIMELINE (object);

  g_clear_pointer (&self->hosts, g_ptr_array_unref);
  g_clear_object (&self->ledger);
  g_clear_object (&self->rows);
  G_OBJECT_CLASS (helm_timeline_parent_class)->finalize (object);
}

static void
helm_timeline_class_init (HelmTimelineClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  G_OBJECT_CLASS (klass)->finalize = helm_timeline_finalize;
  widget_class->snapshot = helm_timeline_snapshot;
  widget_class->size_allocate = helm_timeline_size_allocate;
  read_out_signal = g_signal_new ("read-out", HELM_TYPE_TIMELINE, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL,
                                  G_TYPE_NONE, 1, G_TYPE_STRING);
  gtk_widget_class_set_css_name (widget_class, "timeline");
  gtk_widget_class_set_accessible_role (widget_class, GTK_ACCESSIBLE_ROLE_IMG);
  helm_widget_class_bind_arrows (widget_class, on_move, on_open);
  gtk_widget_class_add_binding (widget_class, GDK_KEY_plus, 0, on_zoom_key, "i", -1);
  gtk_widget_class_add_binding (widget_class, GDK_KEY_equal, 0, on_zoom_key, "i", -1);
  gtk_widget_class_add_binding (widget_class, GDK_KEY_minus, 0, on_zoom_key, "i", 1);
}

static void
helm_timeline_init (HelmTimeline *self)
{
  GtkEventController *scroll = gtk_event_controller_scroll_new (GTK_EVENT_CONTROLLER_SCROLL_BOTH_AXES);

  self->row = -1;
  g_signal_connect_swapped (scroll, "scroll", G_CALLBACK (on_scroll), self);
  gtk_widget_add_controller (GTK_WIDGET (self), scroll);
  helm_widget_follow_pointer (self, G_CALLBACK (on_motion), G_CALLBACK (on_leave), G_CALLBACK (on_released));
}
