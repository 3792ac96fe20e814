/* Calendars as in Grid Engine's calendar_conf(5). They speak of the time on the wall, so a range is an hour
 * shorter or longer on the night that the clocks change. */
#pragma once

#include <glib.h>

#define HELM_MAX_CALENDAR_BYTES 16384
#define HELM_CALENDAR_HORIZON_DAYS 400
#define HELM_DAY_S 86400
#define HELM_N_WEEKDAYS 7
#define HELM_NEVER G_MAXINT64

/* Of two calendars that both apply, the later state counts. */
typedef enum
{
  HELM_CALENDAR_ON,
  HELM_CALENDAR_OFF,       /* no job starts */
  HELM_CALENDAR_SUSPENDED, /* nor does one go on */
} HelmCalendarState;

typedef struct HelmCalendar HelmCalendar;

/* Either text may be empty or NONE. The error names the field and the mistake. */
HelmCalendar *helm_calendar_parse (const char *year, const char *week, GError **error);
void helm_calendar_free (HelmCalendar *self);

/* A part of a day in one state. It begins where the one before it ends. */
typedef struct
{
  int end_s;
  HelmCalendarState state;
} HelmStretch;

/* The HelmStretches of a day of an ordinary week, with 0 for Monday. Neighbours differ in state. */
GArray *helm_calendar_get_weekday (const HelmCalendar *self, int weekday);
/* Puts a part of such a day in @state. */
void helm_stretches_paint (GArray *day, int start_s, int end_s, HelmCalendarState state);
/* The week field that gives these seven arrays of HelmStretch. */
char *helm_calendar_format_week (GArray *const *days);

/* What lies ahead, as far as the horizon. Times are seconds since 1970, or HELM_NEVER. */
typedef struct
{
  HelmCalendarState state;
  gint64 changes_s;
  gint64 opens_s;   /* when it next turns on, after being in another state */
  gint64 longest_s; /* that it stays on at a time; HELM_NEVER if it comes to stay on for good */
} HelmOutlook;

/* For @n_calendars that all apply. */
HelmOutlook helm_calendars_look_ahead (const HelmCalendar *const *calendars, guint n_calendars,
                                       GTimeZone *zone, gint64 now_s);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (HelmCalendar, helm_calendar_free)
