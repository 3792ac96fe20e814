#include "config.h"

#include "ui/charts/input.h"
#include "ui/charts/painter.h"
#include "ui/lending/week-grid.h"
#include "ui/widgets/util.h"

#include <glib/gi18n-lib.h>
#include <math.h>

#define N_HOURS 24
#define HOUR_S 3600
#define LABEL_WIDTH 44
#define HEADING_HEIGHT 20
#define ROW_HEIGHT 24
#define MIN_HOUR_WIDTH 14
#define GAP 2
#define HOURS_PER_LABEL 3
/* 1 January 2024, when a week began. */
#define A_MONDAY_S 1704067200

typedef struct
{
  int day; /* -1 for none */
  int hour;
} Cell;

struct _HelmWeekGrid
{
  GtkWidget parent_instance;
  GArray *days[HELM_N_WEEKDAYS]; /* of HelmStretch */
  HelmCalendarState brush;
  Cell cursor;
  Cell anchor; /* where a drag began */
};

G_DEFINE_FINAL_TYPE (HelmWeekGrid, helm_week_grid, GTK_TYPE_WIDGET)

static guint painted_signal;

const char *
helm_calendar_state_get_title (HelmCalendarState state)
{
  if (state == HELM_CALENDAR_ON)
    return _ ("Jobs Run");
  return state == HELM_CALENDAR_OFF ? _ ("No New Jobs") : _ ("Jobs Suspended");
}

const char *
helm_calendar_state_get_sign (HelmCalendarState state)
{
  if (state == HELM_CALENDAR_ON)
    return "";
  return state == HELM_CALENDAR_OFF ? "–" : "×";
}

static char *
name_day (int day, const char *format)
{
  g_autoptr (GDateTime) date = g_date_time_new_from_unix_utc (A_MONDAY_S + (gint64) day * HELM_DAY_S);

  return g_date_time_format (date, format);
}

static HelmCalendarState
get_state (const GArray *day, int time_s)
{
  guint i = 0;

  while (g_array_index (day, HelmStretch, i).end_s <= time_s)
    i++;
  return g_array_index (day, HelmStretch, i).state;
}

static void
set_cursor (HelmWeekGrid *self, Cell cell)
{
  g_autofree char *day = cell.day >= 0 ? name_day (cell.day, "%A") : NULL;
  g_autofree char *text = day ? g_strdup_printf ("%s %d:00–%d:00: %s", day, cell.hour, cell.hour + 1,
                                                 helm_calendar_state_get_title (get_state (
                                                     self->days[cell.day], cell.hour * HOUR_S + HOUR_S / 2)))
                              : NULL;

  self->cursor = cell;
  gtk_widget_set_tooltip_text (GTK_WIDGET (self), text);
  gtk_accessible_update_property (GTK_ACCESSIBLE (self), GTK_ACCESSIBLE_PROPERTY_DESCRIPTION,
                                  text ? text : "", -1);
  gtk_widget_queue_draw (GTK_WIDGET (self));
}

void
helm_week_grid_show (HelmWeekGrid *self, const HelmCalendar *calendar)
{
  for (int day = 0; day < HELM_N_WEEKDAYS; day++)
    {
      g_clear_pointer (&self->days[day], g_array_unref);
      self->days[day] = helm_calendar_get_weekday (calendar, day);
    }
  set_cursor (self, self->cursor);
}

char *
helm_week_grid_dup_text (HelmWeekGrid *self)
{
  return helm_calendar_format_week (self->days);
}

void
helm_week_grid_set_brush (HelmWeekGrid *self, HelmCalendarState brush)
{
  self->brush = brush;
}

static void
paint (HelmWeekGrid *self, Cell from, Cell to)
{
  for (int day = MIN (from.day, to.day); day <= MAX (from.day, to.day); day++)
    helm_stretches_paint (self->days[day], MIN (from.hour, to.hour) * HOUR_S,
                          (MAX (from.hour, to.hour) + 1) * HOUR_S, self->brush);
  set_cursor (self, to);
  g_signal_emit (self, painted_signal, 0);
}

static float
get_x (HelmWeekGrid *self, int time_s)
{
  return LABEL_WIDTH + roundf ((float) (gtk_widget_get_width (GTK_WIDGET (self)) - LABEL_WIDTH + GAP) *
                               (float) time_s / HELM_DAY_S);
}

static graphene_rect_t
get_box (HelmWeekGrid *self, Cell from, Cell to)
{
  float left = get_x (self, MIN (from.hour, to.hour) * HOUR_S);
  float right = get_x (self, (MAX (from.hour, to.hour) + 1) * HOUR_S);

  return GRAPHENE_RECT_INIT (left, HEADING_HEIGHT + MIN (from.day, to.day) * ROW_HEIGHT, right - left - GAP,
                             (abs (from.day - to.day) + 1) * ROW_HEIGHT - GAP);
}

static GdkRGBA
get_color (HelmPainter *painter, HelmCalendarState state)
{
  if (state == HELM_CALENDAR_ON)
    return helm_fade (helm_painter_lookup (painter, "accent_bg_color"), 0.75f);
  return state == HELM_CALENDAR_OFF ? helm_fade (painter->ink, HELM_GRID_ALPHA)
                                    : helm_fade (helm_painter_lookup (painter, "warning_bg_color"), 0.45f);
}

/* An hour may be in several states, one after the other. */
static void
draw_cell (HelmWeekGrid *self, HelmPainter *painter, Cell cell)
{
  const GArray *day = self->days[cell.day];
  graphene_rect_t box = get_box (self, cell, cell);
  int begin_s = cell.hour * HOUR_S;
  int start_s = begin_s;

  for (guint i = 0; i < day->len && start_s < begin_s + HOUR_S; i++)
    {
      const HelmStretch *stretch = &g_array_index (day, HelmStretch, i);
      int end_s = MIN (stretch->end_s, begin_s + HOUR_S);
      graphene_rect_t part = box;

      if (end_s <= start_s)
        continue;
      part.origin.x += box.size.width * (float) (start_s - begin_s) / HOUR_S;
      part.size.width *= (float) (end_s - start_s) / HOUR_S;
      helm_painter_fill (painter, part, 3, get_color (painter, stretch->state));
      if (end_s - start_s >= HOUR_S / 2)
        {
          float width = helm_painter_set_text (painter, helm_calendar_state_get_sign (stretch->state), 0);

          helm_painter_show (painter, part.origin.x + (part.size.width - width) / 2,
                             part.origin.y + (part.size.height - painter->line_height) / 2,
                             helm_fade (painter->ink, HELM_DIM_ALPHA));
        }
      start_s = end_s;
    }
}

static void
helm_week_grid_snapshot (GtkWidget *widget, GtkSnapshot *snapshot)
{
  HelmWeekGrid *self = HELM_WEEK_GRID (widget);
  g_auto (HelmPainter) painter = helm_painter_begin (widget, snapshot);
  GdkRGBA dim = helm_fade (painter.ink, HELM_DIM_ALPHA);

  for (int hour = 0; hour < N_HOURS; hour += HOURS_PER_LABEL)
    {
      g_autofree char *text = g_strdup_printf ("%d:00", hour);

      helm_painter_set_text (&painter, text, 0);
      helm_painter_show (&painter, get_x (self, hour * HOUR_S), HEADING_HEIGHT - GAP - painter.line_height,
                         dim);
    }
  for (int day = 0; day < HELM_N_WEEKDAYS; day++)
    {
      g_autofree char *name = name_day (day, "%a");

      helm_painter_set_text (&painter, name, LABEL_WIDTH - GAP);
      helm_painter_show (
          &painter, 0,
          (float) (HEADING_HEIGHT + day * ROW_HEIGHT) + (ROW_HEIGHT - GAP - painter.line_height) / 2, dim);
      for (int hour = 0; hour < N_HOURS; hour++)
        draw_cell (self, &painter, (Cell){ day, hour });
    }
  if (self->cursor.day >= 0)
    helm_painter_outline (&painter,
                          get_box (self, self->anchor.day >= 0 ? self->anchor : self->cursor, self->cursor),
                          3, 2, painter.ink);
}

static Cell
find_nearest_cell (HelmWeekGrid *self, double x, double y)
{
  int day = (int) floor ((y - HEADING_HEIGHT) / ROW_HEIGHT);
  int hour = (int) floor ((x - LABEL_WIDTH) * N_HOURS / (get_x (self, HELM_DAY_S) - LABEL_WIDTH));

  return (Cell){ CLAMP (day, 0, HELM_N_WEEKDAYS - 1), CLAMP (hour, 0, N_HOURS - 1) };
}

static void
on_leave (HelmWeekGrid *self)
{
  if (self->anchor.day < 0)
    set_cursor (self, (Cell){ -1 });
}

static void
on_motion (HelmWeekGrid *self, double x, double y)
{
  if (self->anchor.day < 0 && (x < LABEL_WIDTH || y < HEADING_HEIGHT))
    on_leave (self);
  else
    set_cursor (self, find_nearest_cell (self, x, y));
}

static void
on_drag_begin (HelmWeekGrid *self, double x, double y, GtkGesture *drag)
{
  gboolean inside = x >= LABEL_WIDTH && y >= HEADING_HEIGHT;

  gtk_gesture_set_state (drag, inside ? GTK_EVENT_SEQUENCE_CLAIMED : GTK_EVENT_SEQUENCE_DENIED);
  if (!inside)
    return;
  gtk_widget_grab_focus (GTK_WIDGET (self));
  self->anchor = find_nearest_cell (self, x, y);
  set_cursor (self, self->anchor);
}

static void
on_drag_update (HelmWeekGrid *self, double across, double down, GtkGestureDrag *drag)
{
  double x = 0, y = 0;

  if (self->anchor.day >= 0 && gtk_gesture_drag_get_start_point (drag, &x, &y))
    on_motion (self, x + across, y + down);
}

static void
on_drag_end (HelmWeekGrid *self)
{
  Cell from = self->anchor;

  self->anchor.day = -1;
  if (from.day >= 0)
    paint (self, from, self->cursor);
}

static gboolean
on_move (GtkWidget *widget, GVariant *arguments, gpointer data)
{
  HelmWeekGrid *self = HELM_WEEK_GRID (widget);
  Cell cell = { 0 };
  int across, down;

  g_variant_get (arguments, "(ii)", &across, &down);
  if (self->cursor.day >= 0)
    cell = (Cell){ CLAMP (self->cursor.day + down, 0, HELM_N_WEEKDAYS - 1),
                   CLAMP (self->cursor.hour + across, 0, N_HOURS - 1) };
  set_cursor (self, cell);
  return TRUE;
}

static gboolean
on_press (GtkWidget *widget, GVariant *arguments, gpointer data)
{
  HelmWeekGrid *self = HELM_WEEK_GRID (widget);

  if (self->cursor.day < 0)
    return FALSE;
  paint (self, self->cursor, self->cursor);
  return TRUE;
}

static void
helm_week_grid_finalize (GObject *object)
{
  for (int day = 0; day < HELM_N_WEEKDAYS; day++)
    g_array_unref (HELM_WEEK_GRID (object)->days[day]);
  G_OBJECT_CLASS (helm_week_grid_parent_class)->finalize (object);
}

static void
helm_week_grid_class_init (HelmWeekGridClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  G_OBJECT_CLASS (klass)->finalize = helm_week_grid_finalize;
  widget_class->snapshot = helm_week_grid_snapshot;
  painted_signal =
      g_signal_new ("painted", HELM_TYPE_WEEK_GRID, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL, G_TYPE_NONE, 0);
  gtk_widget_class_set_css_name (widget_class, "heatmap");
  gtk_widget_class_set_accessible_role (widget_class, GTK_ACCESSIBLE_ROLE_IMG);
  helm_widget_class_bind_arrows (widget_class, on_move, on_press);
  gtk_widget_class_add_binding (widget_class, GDK_KEY_space, 0, on_press, NULL);
}

static void
helm_week_grid_init (HelmWeekGrid *self)
{
  g_autoptr (HelmCalendar) always = helm_calendar_parse ("", "", NULL);
  GtkGesture *drag = gtk_gesture_drag_new ();

  self->cursor.day = self->anchor.day = -1;
  helm_week_grid_show (self, always);
  gtk_widget_set_size_request (GTK_WIDGET (self), LABEL_WIDTH + N_HOURS * MIN_HOUR_WIDTH,
                               HEADING_HEIGHT + HELM_N_WEEKDAYS * ROW_HEIGHT);
  helm_widget_set_accessible_name (self, "%s", _ ("Hours of the week"));
  helm_widget_follow_pointer (self, G_CALLBACK (on_motion), G_CALLBACK (on_leave), NULL);
  g_signal_connect_swapped (drag, "drag-begin", G_CALLBACK (on_drag_begin), self);
  g_signal_connect_swapped (drag, "drag-update", G_CALLBACK (on_drag_update), self);
  g_signal_connect_swapped (drag, "drag-end", G_CALLBACK (on_drag_end), self);
  gtk_widget_add_controller (GTK_WIDGET (self), GTK_EVENT_CONTROLLER (drag));
}
