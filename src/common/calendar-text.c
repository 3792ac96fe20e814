/* Reads and writes a calendar's year and week fields. */
#include "config.h"

#include "common/calendar-private.h"
#include "common/error.h"

#include <glib/gi18n-lib.h>

#define SHORT_NAME_LENGTH 3
#define FIRST_YEAR 1970
#define LAST_YEAR 9999
#define BLANKS " \t\r\n"

static const char *const weekdays[] = { "monday", "tuesday",  "wednesday", "thursday",
                                        "friday", "saturday", "sunday",    NULL };
static const char *const months[] = { "january",  "february", "march",  "april",     "may",
                                      "june",     "july",     "august", "september", "october",
                                      "november", "december", NULL };
static const char *const states[] = { "on", "off", "suspended", NULL };

typedef struct
{
  const char *at;
  gboolean is_year;
  GError **error;
} Reader;

static gboolean
refuse (const Reader *self, const char *expected)
{
  g_autofree char *rest = g_utf8_make_valid (self->at, (gssize) strcspn (self->at, BLANKS));

  if (!*self->at)
    return helm_fail (self->error, HELM_ERROR_INVALID, _ ("it ends where %s should come"), expected);
  return helm_fail (self->error, HELM_ERROR_INVALID, _ ("“%s” stands where %s should come"), rest, expected);
}

static void
skip_blanks (Reader *self)
{
  self->at += strspn (self->at, BLANKS);
}

/* Blanks part entries, except beside a sign, where a continued line leaves them. */
static gboolean
take_sign (Reader *self, char sign)
{
  const char *next = self->at + strspn (self->at, BLANKS);

  if (*next != sign)
    return FALSE;
  self->at = next + 1;
  skip_blanks (self);
  return TRUE;
}

/* A name may be cut short, down to three letters. Returns its index, or -1. */
static int
take_name (Reader *self, const char *const *names)
{
  gsize length = strspn (self->at, G_CSET_a_2_z G_CSET_A_2_Z);

  for (int i = 0; names[i]; i++)
    if (length >= MIN (SHORT_NAME_LENGTH, strlen (names[i])) &&
        g_ascii_strncasecmp (self->at, names[i], length) == 0)
      {
        self->at += length;
        return i;
      }
  return -1;
}

static gboolean
read_number (Reader *self, int min, int max, const char *expected, int *number)
{
  char *end = NULL;
  guint64 value = g_ascii_isdigit (*self->at) ? g_ascii_strtoull (self->at, &end, 10) : 0;

  if (!end || value < (guint64) min || value > (guint64) max)
    return refuse (self, expected);
  self->at = end;
  *number = (int) value;
  return TRUE;
}

static gboolean
read_dot (Reader *self)
{
  return take_sign (self, '.') || refuse (self, _ ("the “.” of a date such as 24.12.2030"));
}

static gboolean
read_date (Reader *self, int *julian)
{
  const char *start = self->at;
  int day = 0, month, year = 0;
  GDate date;

  if (!read_number (self, 1, 31, _ ("a day of the month"), &day) || !read_dot (self))
    return FALSE;
  month = take_name (self, months) + 1;
  if ((month == 0 && !read_number (self, 1, 12, _ ("a month"), &month)) || !read_dot (self) ||
      !read_number (self, FIRST_YEAR, LAST_YEAR, _ ("a year of four digits, from 1970"), &year))
    return FALSE;
  if (!g_date_valid_dmy (day, month, year))
    {
      g_autofree char *text = g_strndup (start, self->at - start);

      return helm_fail (self->error, HELM_ERROR_INVALID, _ ("there is no day %s"), text);
    }
  g_date_clear (&date, 1);
  g_date_set_dmy (&date, day, month, year);
  *julian = (int) g_date_get_julian (&date);
  return TRUE;
}

static gboolean
read_day (Reader *self, int *day)
{
  if (self->is_year)
    return read_date (self, day);
  *day = take_name (self, weekdays);
  return *day >= 0 || refuse (self, _ ("a weekday such as mon"));
}

static void
add_range (GArray *ranges, int first, int last)
{
  g_array_append_vals (ranges, &(HelmCalendarRange){ first, last }, 1);
}

static gboolean
refuse_range (const Reader *self, const char *start, gboolean backwards)
{
  g_autofree char *range = g_strndup (start, self->at - start);

  return helm_fail (
      self->error, HELM_ERROR_INVALID,
      backwards ? _ ("the range %s ends before it begins") : _ ("the range %s ends where it begins"), range);
}

static gboolean
read_days (Reader *self, GArray *days)
{
  do
    {
      const char *start = self->at;
      int first = 0, last = 0;
      gboolean is_range;

      if (!read_day (self, &first))
        return FALSE;
      is_range = take_sign (self, '-');
      if (is_range && !read_day (self, &last))
        return FALSE;
      if (is_range && (self->is_year ? last < first : last == first))
        return refuse_range (self, start, last < first);
      if (is_range && last < first)
        {
          add_range (days, first, HELM_N_WEEKDAYS - 1);
          first = 0;
        }
      add_range (days, first, is_range ? last : first);
    }
  while (take_sign (self, ','));
  return TRUE;
}

static gboolean
read_time (Reader *self, int *time_s)
{
  const char *start = self->at;
  int hour = 0, minute = 0, second = 0;

  if (!read_number (self, 0, 24, _ ("an hour from 0 to 24"), &hour) ||
      (take_sign (self, ':') && !read_number (self, 0, 59, _ ("a minute from 0 to 59"), &minute)) ||
      (take_sign (self, ':') && !read_number (self, 0, 59, _ ("a second from 0 to 59"), &second)))
    return FALSE;
  *time_s = (hour * 60 + minute) * 60 + second;
  return *time_s <= HELM_DAY_S || refuse (&(Reader){ start, .error = self->error }, _ ("a time up to 24:00"));
}

/* 20-6 is the evening and the morning of one and the same day. */
static gboolean
read_times (Reader *self, GArray *times)
{
  do
    {
      const char *start = self->at;
      int first = 0, last = 0;

      if (!read_time (self, &first) ||
          !(take_sign (self, '-') || refuse (self, _ ("the “-” of a range such as 6-20"))) ||
          !read_time (self, &last))
        return FALSE;
      if (first == last)
        return refuse_range (self, start, FALSE);
      if (last < first)
        add_range (times, first, HELM_DAY_S);
      add_range (times, last < first ? 0 : first, last);
    }
  while (take_sign (self, ','));
  return TRUE;
}

static gboolean
begins_with_days (const Reader *self)
{
  Reader ahead = *self;

  if (!self->is_year)
    return !g_ascii_isdigit (*self->at) && take_name (&ahead, states) < 0;
  ahead.at += strspn (ahead.at, G_CSET_DIGITS);
  return ahead.at > self->at && take_sign (&ahead, '.');
}

static gboolean
read_entry (Reader *self, HelmCalendarEntry *entry)
{
  gboolean goes_on = TRUE;
  int state;

  if (begins_with_days (self))
    {
      if (!read_days (self, entry->days))
        return FALSE;
      goes_on = take_sign (self, '=');
    }
  else
    add_range (entry->days, 0, G_MAXINT);
  if (goes_on && g_ascii_isdigit (*self->at))
    {
      if (!read_times (self, entry->times))
        return FALSE;
      goes_on = take_sign (self, '=');
    }
  else
    add_range (entry->times, 0, HELM_DAY_S);
  state = goes_on ? take_name (self, states) : HELM_CALENDAR_OFF;
  if (state < 0)
    return refuse (self, _ ("on, off or suspended"));
  entry->state = state;
  return strchr (BLANKS, *self->at) || refuse (self, _ ("a blank"));
}

static void
clear_entry (gpointer data)
{
  HelmCalendarEntry *entry = data;

  g_array_unref (entry->days);
  g_array_unref (entry->times);
}

static gboolean
read_entries (Reader *self, GArray *entries)
{
  if (strlen (self->at) > HELM_MAX_CALENDAR_BYTES)
    return helm_fail (self->error, HELM_ERROR_INVALID, _ ("it is longer than %d bytes"),
                      HELM_MAX_CALENDAR_BYTES);
  for (; *self->at; skip_blanks (self))
    {
      HelmCalendarEntry entry = { g_array_new (FALSE, FALSE, sizeof (HelmCalendarRange)),
                                  g_array_new (FALSE, FALSE, sizeof (HelmCalendarRange)) };
      gboolean valid = read_entry (self, &entry);

      g_array_append_val (entries, entry);
      if (!valid)
        return FALSE;
    }
  return TRUE;
}

static gboolean
read_field (const char *text, gboolean is_year, GArray *entries, GError **error)
{
  g_autofree char *trimmed = g_strstrip (g_strdup (text));
  g_autoptr (GError) mistake = NULL;

  g_array_set_clear_func (entries, clear_entry);
  return g_ascii_strcasecmp (trimmed, "NONE") == 0 ||
         read_entries (&(Reader){ trimmed, is_year, &mistake }, entries) ||
         helm_fail (error, HELM_ERROR_INVALID, _ ("%s has a mistake: %s"), is_year ? "year" : "week",
                    mistake->message);
}

HelmCalendar *
helm_calendar_parse (const char *year, const char *week, GError **error)
{
  g_autoptr (HelmCalendar) self = g_new (HelmCalendar, 1);

  self->year = g_array_new (FALSE, FALSE, sizeof (HelmCalendarEntry));
  self->week = g_array_new (FALSE, FALSE, sizeof (HelmCalendarEntry));
  if (!read_field (year, TRUE, self->year, error) || !read_field (week, FALSE, self->week, error))
    return NULL;
  return g_steal_pointer (&self);
}

void
helm_calendar_free (HelmCalendar *self)
{
  g_array_unref (self->year);
  g_array_unref (self->week);
  g_free (self);
}

static void
append_time (GString *text, int time_s)
{
  g_string_append_printf (text, "%d", time_s / 3600);
  if (time_s % 3600)
    g_string_append_printf (text, ":%02d", time_s / 60 % 60);
  if (time_s % 60)
    g_string_append_printf (text, ":%02d", time_s % 60);
}

/* "=6-12,13-20", "" for the whole day, or NULL if the day is never in @state. */
static char *
format_times (const GArray *day, HelmCalendarState state)
{
  g_autoptr (GString) text = g_string_new (NULL);
  int start_s = 0;

  for (guint i = 0; i < day->len; i++)
    {
      const HelmStretch *stretch = &g_array_index (day, HelmStretch, i);

      if (stretch->state == state && day->len == 1)
        return g_strdup ("");
      if (stretch->state == state)
        {
          g_string_append_c (text, text->len ? ',' : '=');
          append_time (text, start_s);
          g_string_append_c (text, '-');
          append_time (text, stretch->end_s);
        }
      start_s = stretch->end_s;
    }
  return text->len ? g_strdup (text->str) : NULL;
}

/* Writes the days from @first on whose times are @wanted, and takes those out of @times. */
static void
append_days (GString *text, char **times, int first, const char *wanted)
{
  for (int day = first; day < HELM_N_WEEKDAYS; day++)
    {
      int start = day;

      for (; day < HELM_N_WEEKDAYS && g_strcmp0 (times[day], wanted) == 0; day++)
        g_clear_pointer (&times[day], g_free);
      if (day > start)
        g_string_append_printf (text, "%s%.3s", start > first ? "," : "", weekdays[start]);
      if (day > start + 1)
        g_string_append_printf (text, "-%.3s", weekdays[day - 1]);
    }
}

char *
helm_calendar_format_week (GArray *const *days)
{
  GString *text = g_string_new (NULL);

  for (HelmCalendarState state = HELM_CALENDAR_OFF; state <= HELM_CALENDAR_SUSPENDED; state++)
    {
      char *times[HELM_N_WEEKDAYS];

      for (int day = 0; day < HELM_N_WEEKDAYS; day++)
        times[day] = format_times (days[day], state);
      for (int day = 0; day < HELM_N_WEEKDAYS; day++)
        {
          g_autofree char *wanted = g_strdup (times[day]);

          if (!wanted)
            continue;
          g_string_append (text, text->len ? " " : "");
          append_days (text, times, day, wanted);
          g_string_append_printf (text, "%s=%s", wanted, states[state]);
        }
    }
  return g_string_free (text, FALSE);
}
