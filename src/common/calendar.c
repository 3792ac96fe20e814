/* What a calendar says of a day, and of the time ahead. */
#include "config.h"

#include "common/calendar-private.h"

/* GDate's Julian number of 1 January 1970. Its day 1 is a Monday. */
#define EPOCH_JULIAN 719163
#define WEEK_S ((gint64) HELM_N_WEEKDAYS * HELM_DAY_S)

/* Where one of an entry's ranges begins or ends. */
typedef struct
{
  int time_s;
  HelmCalendarState state;
  int change;
} Edge;

/* A calendar, and the day of it that was last needed. */
typedef struct
{
  const HelmCalendar *calendar;
  int julian;
  GArray *stretches;
} Page;

static gboolean
names_day (const HelmCalendarEntry *entry, int day)
{
  for (guint i = 0; i < entry->days->len; i++)
    {
      const HelmCalendarRange *range = &g_array_index (entry->days, HelmCalendarRange, i);

      if (range->first <= day && day <= range->last)
        return TRUE;
    }
  return FALSE;
}

static int
compare_edges (gconstpointer a, gconstpointer b)
{
  return ((const Edge *) a)->time_s - ((const Edge *) b)->time_s;
}

static GArray *
list_edges (const GArray *entries, int day)
{
  GArray *edges = g_array_new (FALSE, FALSE, sizeof (Edge));

  for (guint i = 0; i < entries->len; i++)
    {
      const HelmCalendarEntry *entry = &g_array_index (entries, HelmCalendarEntry, i);

      for (guint j = names_day (entry, day) ? entry->times->len : 0; j-- > 0;)
        {
          const HelmCalendarRange *range = &g_array_index (entry->times, HelmCalendarRange, j);
          Edge ends[] = { { range->first, entry->state, 1 }, { range->last, entry->state, -1 } };

          g_array_append_vals (edges, ends, G_N_ELEMENTS (ends));
        }
    }
  g_array_sort (edges, compare_edges);
  return edges;
}

/* Within one field, on overrides suspended, which overrides off. */
static HelmCalendarState
decide (const int *n_ranges)
{
  if (n_ranges[HELM_CALENDAR_ON] > 0)
    return HELM_CALENDAR_ON;
  if (n_ranges[HELM_CALENDAR_SUSPENDED] > 0)
    return HELM_CALENDAR_SUSPENDED;
  return n_ranges[HELM_CALENDAR_OFF] > 0 ? HELM_CALENDAR_OFF : HELM_CALENDAR_ON;
}

static void
extend (GArray *stretches, int end_s, HelmCalendarState state)
{
  HelmStretch *last = stretches->len ? &g_array_index (stretches, HelmStretch, stretches->len - 1) : NULL;

  if (end_s <= (last ? last->end_s : 0))
    return;
  if (last && last->state == state)
    last->end_s = end_s;
  else
    g_array_append_vals (stretches, &(HelmStretch){ end_s, state }, 1);
}

void
helm_stretches_paint (GArray *day, int start_s, int end_s, HelmCalendarState state)
{
  g_autoptr (GArray) old = g_array_copy (day);
  const HelmStretch *stretches = (const HelmStretch *) old->data;

  g_array_set_size (day, 0);
  for (guint i = 0; i < old->len; i++)
    extend (day, MIN (stretches[i].end_s, start_s), stretches[i].state);
  extend (day, end_s, state);
  for (guint i = 0; i < old->len; i++)
    extend (day, stretches[i].end_s, stretches[i].state);
}

static GArray *
sweep (const GArray *edges)
{
  GArray *stretches = g_array_new (FALSE, FALSE, sizeof (HelmStretch));
  int n_ranges[HELM_CALENDAR_SUSPENDED + 1] = { 0 };

  for (guint i = 0; i < edges->len; i++)
    {
      const Edge *edge = &g_array_index (edges, Edge, i);

      extend (stretches, edge->time_s, decide (n_ranges));
      n_ranges[edge->state] += edge->change;
    }
  extend (stretches, HELM_DAY_S, HELM_CALENDAR_ON);
  return stretches;
}

GArray *
helm_calendar_get_weekday (const HelmCalendar *self, int weekday)
{
  g_autoptr (GArray) edges = list_edges (self->week, weekday);

  return sweep (edges);
}

/* The week has no say on a day that the year names. */
static GArray *
get_day (const HelmCalendar *self, int julian)
{
  g_autoptr (GArray) edges = list_edges (self->year, julian);

  return edges->len > 0 ? sweep (edges) : helm_calendar_get_weekday (self, (julian - 1) % HELM_N_WEEKDAYS);
}

static const HelmStretch *
find_stretch (Page *page, gint64 wall_s)
{
  gint64 since_day_one_s = wall_s + (gint64) EPOCH_JULIAN * HELM_DAY_S;
  int julian = (int) (since_day_one_s / HELM_DAY_S);
  guint low = 0, high;

  if (!page->stretches || page->julian != julian)
    {
      g_clear_pointer (&page->stretches, g_array_unref);
      page->stretches = get_day (page->calendar, julian);
      page->julian = julian;
    }
  for (high = page->stretches->len - 1; low < high;)
    {
      guint middle = (low + high) / 2;

      if (g_array_index (page->stretches, HelmStretch, middle).end_s > since_day_one_s % HELM_DAY_S)
        high = middle;
      else
        low = middle + 1;
    }
  return &g_array_index (page->stretches, HelmStretch, low);
}

static int
get_offset_s (GTimeZone *zone, gint64 time_s)
{
  return g_time_zone_get_offset (zone, g_time_zone_find_interval (zone, G_TIME_TYPE_UNIVERSAL, time_s));
}

/* Returns the state at *@time_s, and moves that on to the next moment at which it could be another: the end
 * of a stretch, or a change of the clocks before it. */
static HelmCalendarState
step (Page *pages, guint n_pages, GTimeZone *zone, gint64 *time_s)
{
  int offset_s = get_offset_s (zone, *time_s);
  HelmCalendarState state = HELM_CALENDAR_ON;
  gint64 end_s = HELM_NEVER;

  for (guint i = 0; i < n_pages; i++)
    {
      const HelmStretch *stretch = find_stretch (&pages[i], *time_s + offset_s);

      state = MAX (state, stretch->state);
      end_s = MIN (end_s, (gint64) (pages[i].julian - EPOCH_JULIAN) * HELM_DAY_S + stretch->end_s - offset_s);
    }
  for (gint64 before_s = *time_s; end_s - before_s > 1 && get_offset_s (zone, end_s) != offset_s;)
    {
      gint64 middle_s = before_s + (end_s - before_s) / 2;

      if (get_offset_s (zone, middle_s) == offset_s)
        before_s = middle_s;
      else
        end_s = middle_s;
    }
  *time_s = end_s;
  return state;
}

HelmOutlook
helm_calendars_look_ahead (const HelmCalendar *const *calendars, guint n_calendars, GTimeZone *zone,
                           gint64 now_s)
{
  HelmOutlook outlook = { .changes_s = HELM_NEVER, .opens_s = HELM_NEVER };
  gint64 horizon_s = now_s + (gint64) HELM_CALENDAR_HORIZON_DAYS * HELM_DAY_S;
  g_autofree Page *pages = g_new0 (Page, n_calendars);
  gint64 on_since_s = now_s;

  for (guint i = 0; i < n_calendars; i++)
    pages[i].calendar = calendars[i];
  for (gint64 time_s = now_s; n_calendars > 0 && time_s < horizon_s;)
    {
      gint64 start_s = time_s;
      HelmCalendarState state = step (pages, n_calendars, zone, &time_s);

      if (start_s == now_s)
        outlook.state = state;
      if (state != outlook.state)
        outlook.changes_s = MIN (outlook.changes_s, start_s);
      if (state != HELM_CALENDAR_ON)
        on_since_s = time_s;
      else if (on_since_s > now_s)
        outlook.opens_s = MIN (outlook.opens_s, on_since_s);
      outlook.longest_s = MAX (outlook.longest_s, time_s - on_since_s);
    }
  if (horizon_s - on_since_s > WEEK_S)
    outlook.longest_s = HELM_NEVER;
  for (guint i = 0; i < n_calendars; i++)
    g_clear_pointer (&pages[i].stretches, g_array_unref);
  return outlook;
}
