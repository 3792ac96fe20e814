#include "../common/random.h"
#include "common/calendar.h"
#include "common/error.h"

#define ON HELM_CALENDAR_ON
#define OFF HELM_CALENDAR_OFF
#define SUSPENDED HELM_CALENDAR_SUSPENDED
#define HOUR_S ((gint64) 3600)
#define QUARTER_S 900
#define N_QUARTERS 96

/* As rules, so that the test needs no time zone database. */
#define BERLIN "CET-1CEST,M3.5.0,M10.5.0/3"
#define LORD_HOWE "LHST-10:30LHDT-11,M10.1.0,M4.1.0" /* moves by half an hour */
#define HAVANA "CST5CDT,M3.2.0/0,M11.1.0/1"          /* moves at midnight */

static gint64
at (const char *iso_8601)
{
  g_autoptr (GTimeZone) utc = g_time_zone_new_utc ();
  g_autoptr (GDateTime) time = g_date_time_new_from_iso8601 (iso_8601, utc);

  return g_date_time_to_unix (time);
}

static HelmOutlook
look (const char *year, const char *week, const char *zone_name, gint64 now_s)
{
  g_autoptr (GError) error = NULL;
  g_autoptr (HelmCalendar) calendar = helm_calendar_parse (year, week, &error);
  g_autoptr (GTimeZone) zone = g_time_zone_new_identifier (zone_name);

  g_assert_no_error (error);
  return helm_calendars_look_ahead ((const HelmCalendar *[]){ calendar }, 1, zone, now_s);
}

/* Each rule and each kind of example in calendar_conf(5). 1 March 2027 is a Monday. */
static void
test_meaning (void)
{
  static const struct
  {
    const char *year;
    const char *week;
    const char *time;
    HelmCalendarState state;
  } cases[] = {
    { "NONE", "none", "2027-03-01T12:00:00", ON },
    { "", "off", "2027-03-01T12:00:00", OFF },
    { "suspended", "on", "2027-03-01T12:00:00", SUSPENDED },
    { "", "mon-fri=6-20", "2027-03-01T05:59:59", ON },
    { "", "mon-fri=6-20", "2027-03-01T06:00:00", OFF },
    { "", "mon-fri=6-20", "2027-03-05T19:59:59", OFF },
    { "", "mon-fri=6-20", "2027-03-05T20:00:00", ON },
    { "", "mon-fri=6-20", "2027-03-06T12:00:00", ON },
    { "", "mon-fri=20-6", "2027-03-01T03:00:00", OFF },
    { "", "mon-fri=20-6", "2027-03-05T23:00:00", OFF },
    { "", "mon-fri=20-6", "2027-03-06T03:00:00", ON },
    { "", "mon-fri=20-6 sat-sun", "2027-03-06T12:00:00", OFF },
    { "", "fri-mon=suspended", "2027-03-01T12:00:00", SUSPENDED },
    { "", "fri-mon=suspended", "2027-03-02T12:00:00", ON },
    { "", "12-18 tue=13-17=on", "2027-03-02T12:30:00", OFF },
    { "", "12-18 tue=13-17=on", "2027-03-02T13:00:00", ON },
    { "", "12-18 tue=13-17=on", "2027-03-03T13:00:00", OFF },
    { "", "9-17=suspended 8-18", "2027-03-03T13:00:00", SUSPENDED },
    { "", "13-14=on 9-17=suspended", "2027-03-03T13:00:00", ON },
    { "", "8:15:30-8:16", "2027-03-03T08:15:29", ON },
    { "", "8:15:30-8:16", "2027-03-03T08:15:30", OFF },
    { "", "Monday,WED=08:00-24:00=Susp", "2027-03-03T23:59:59", SUSPENDED },
    { "3.3.2027=12-11=off", "", "2027-03-03T10:59:59", OFF },
    { "3.3.2027=12-11=off", "", "2027-03-03T11:00:00", ON },
    { "3.3.2027=12-11=off", "", "2027-03-03T12:00:00", OFF },
    { "3.3.2027=12-11=off", "", "2027-03-04T00:00:00", ON },
    { "1.1.2027,2.mar.2027-03.03.2027=on", "mon-fri=6-20", "2027-03-03T12:00:00", ON },
    { "1.1.2027,2.mar.2027-03.03.2027=on", "mon-fri=6-20", "2027-03-04T12:00:00", OFF },
    { "1.1.2027, \r\n 2.3.2027- 3.3.2027", "", "2027-03-03T12:00:00", OFF },
    { "3.3.2027=20-22", "mon-fri=6-20", "2027-03-03T12:00:00", ON },
    { "31.12.2027-1.1.2028 29.2.2028=suspended", "", "2028-02-29T12:00:00", SUSPENDED },
    { "6-20", "", "2027-03-03T12:00:00", OFF },
  };

  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++)
    {
      g_test_message ("%s | %s at %s", cases[i].year, cases[i].week, cases[i].time);
      g_assert_cmpint (look (cases[i].year, cases[i].week, "UTC", at (cases[i].time)).state, ==,
                       cases[i].state);
    }
}

static void
test_mistakes (void)
{
  g_autofree char *too_long = g_strnfill (HELM_MAX_CALENDAR_BYTES + 1, '1');
  const char *const cases[][3] = {
    { "", "mon-fry=6-20", "week has a mistake: “fry=6-20” stands where a weekday such as mon should come" },
    { "", "mo", "*a weekday*" },
    { "", "mon-mon", "*the range mon-mon ends where it begins" },
    { "", "mon=8-8:00", "*the range 8-8:00 ends where it begins" },
    { "", "mon=8", "*it ends where the “-” of a range*" },
    { "", "mon=", "*it ends where on, off or suspended*" },
    { "", "mon=8-25", "*“25” stands where an hour*" },
    { "", "8-24:01", "*“24:01” stands where a time up to 24:00*" },
    { "", "8:60-9", "*a minute*" },
    { "", "8-99999999999999999999999", "*an hour*" },
    { "", "8-9=closed", "*“closed” stands where on, off or suspended*" },
    { "", "8-9=on=off", "*a blank*" },
    { "", "mon;tue", "*“;tue” stands where a blank*" },
    { "", "1.1.2027", "week has*" },
    { "mon", "", "year has*" },
    { "29.2.2027", "", "year has a mistake: there is no day 29.2.2027" },
    { "12.24.2027", "", "*a month*" },
    { "24.12.27", "", "*a year of four digits*" },
    { "24.12", "", "*the “.” of a date*" },
    { "2.1.2027-1.1.2027", "", "*ends before it begins" },
    { too_long, "", "*longer than 16384 bytes" },
  };

  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++)
    {
      g_autoptr (GError) error = NULL;

      g_assert_null (helm_calendar_parse (cases[i][0], cases[i][1], &error));
      if (!g_pattern_match_simple (cases[i][2], error->message))
        g_assert_cmpstr (error->message, ==, cases[i][2]);
    }
}

static void
test_outlook (void)
{
  gint64 monday_s = at ("2027-03-01T12:00:00");
  HelmOutlook nights = look ("", "mon-fri=6-20", "UTC", monday_s);
  HelmOutlook holiday = look ("1.3.2027-2.3.2027", "", "UTC", monday_s);
  HelmOutlook never = look ("", "off", "UTC", monday_s);
  HelmOutlook always = look ("1.1.1999", "", "UTC", monday_s);

  g_assert_cmpint (nights.opens_s, ==, at ("2027-03-01T20:00:00"));
  g_assert_cmpint (nights.longest_s, ==, 58 * HOUR_S);
  g_assert_cmpint (holiday.changes_s, ==, at ("2027-03-03T00:00:00"));
  g_assert_cmpint (holiday.longest_s, ==, HELM_NEVER);
  g_assert_true (never.changes_s == HELM_NEVER && never.opens_s == HELM_NEVER && never.longest_s == 0);
  g_assert_true (always.changes_s == HELM_NEVER && always.longest_s == HELM_NEVER);
}

/* In 2027, Berlin's clocks go from 2:00 to 3:00 on 28 March, and from 3:00 back to 2:00 on 31 October. */
static void
test_daylight_saving (void)
{
  static const struct
  {
    const char *week;
    const char *now;
    const char *changes;
  } cases[] = {
    { "6-20", "2027-03-27T20:00:00+01", "2027-03-28T06:00:00+02" },
    { "6-20", "2027-10-30T20:00:00+02", "2027-10-31T06:00:00+01" },
    { "2:30-4", "2027-03-28T01:00:00+01", "2027-03-28T03:00:00+02" },
    { "2:15-2:45", "2027-03-28T01:00:00+01", "2027-03-29T02:15:00+02" },
    { "0-2:30", "2027-10-31T02:45:00+02", "2027-10-31T02:00:00+01" },
    { "0-2:30", "2027-10-31T02:00:00+01", "2027-10-31T02:30:00+01" },
  };

  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++)
    g_assert_cmpint (look ("", cases[i].week, BERLIN, at (cases[i].now)).changes_s, ==,
                     at (cases[i].changes));
}

/* A field as plain tables: for each of seven days and each quarter of an hour, a bit for each state named. */
typedef struct
{
  guint8 states[HELM_N_WEEKDAYS][N_QUARTERS];
  gboolean named[HELM_N_WEEKDAYS];
} Model;

/* With @first_date, the days are the seven from then on. */
static void
append_day (GString *text, GDateTime *first_date, int day)
{
  static const char *const names[] = { "mon", "Tue", "wednesday", "THU", "fri", "sat", "sun" };
  g_autoptr (GDateTime) date = first_date ? g_date_time_add_days (first_date, day) : NULL;
  g_autofree char *name = date ? g_date_time_format (date, day % 2 ? "%d.%m.%Y" : "%-d.%b.%Y") : NULL;

  g_string_append (text, name ? name : names[day]);
}

static guint
draw_days (GString *text, GDateTime *first_date)
{
  guint days = 0;

  for (int n = random_up_to (1); n >= 0; n--)
    {
      int day = random_up_to (6);
      int length = random_up_to (first_date ? 6 - day : 6);

      append_day (text, first_date, day);
      if (length > 0)
        append_day (g_string_append_c (text, '-'), first_date, (day + length) % 7);
      g_string_append (text, n > 0 ? "," : "=");
      for (; length >= 0; length--)
        days |= 1U << (day + length) % 7;
    }
  return days;
}

static void
draw_times (GString *text, gboolean *quarters)
{
  for (int n = random_up_to (1); n >= 0; n--)
    {
      int first = random_up_to (g_test_rand_bit () ? 16 : N_QUARTERS - 1);
      int last = (first + 1 + random_up_to (N_QUARTERS - 2)) % N_QUARTERS;

      g_string_append_printf (text, "%d:%d-%d:%02d:00%s", first / 4, first % 4 * 15, last ? last / 4 : 24,
                              last % 4 * 15, n > 0 ? "," : "=");
      for (; first != last; first = (first + 1) % N_QUARTERS)
        quarters[first] = TRUE;
    }
}

static char *
draw_field (Model *model, GDateTime *first_date)
{
  static const char *const states[] = { "on", "off", "suspended" };
  GString *text = g_string_new (NULL);

  for (int n = random_up_to (first_date ? 2 : 4); n > 0; n--)
    {
      guint days = first_date || random_up_to (3) ? draw_days (text, first_date) : G_MAXUINT;
      gboolean all_day = random_up_to (4) == 0;
      gboolean quarters[N_QUARTERS] = { 0 };
      int state = random_up_to (2);

      if (!all_day)
        draw_times (text, quarters);
      if (state == OFF && g_str_has_suffix (text->str, "=") && g_test_rand_bit ())
        text->str[text->len - 1] = ' ';
      else
        g_string_append_printf (text, "%s ", states[state]);
      for (int day = 0; day < HELM_N_WEEKDAYS; day++)
        for (int quarter = 0; days >> day & 1 && quarter < N_QUARTERS; quarter++)
          {
            model->named[day] = TRUE;
            model->states[day][quarter] |= (all_day || quarters[quarter]) << state;
          }
    }
  return g_string_free (text, FALSE);
}

static HelmCalendarState
consult (const Model *year, const Model *week, GDateTime *first_date, GTimeZone *zone, gint64 time_s)
{
  g_autoptr (GDateTime) universal = g_date_time_new_from_unix_utc (time_s);
  g_autoptr (GDateTime) wall = g_date_time_to_timezone (universal, zone);
  int day = g_date_time_get_day_of_year (wall) - g_date_time_get_day_of_year (first_date);
  int quarter = g_date_time_get_hour (wall) * 4 + g_date_time_get_minute (wall) / 15;
  guint states = day >= 0 && day < HELM_N_WEEKDAYS && year->named[day]
                     ? year->states[day][quarter]
                     : week->states[g_date_time_get_day_of_week (wall) - 1][quarter];

  if (states == 0 || states >> ON & 1)
    return ON;
  return states >> SUSPENDED & 1 ? SUSPENDED : OFF;
}

/* Two random calendars at once, in the days around a change of the clocks, against a walk through the tables.
 */
static void
test_against_model (void)
{
  static const char *const places[][2] = {
    { BERLIN, "2027-03-25T00:00:00" },    { BERLIN, "2027-10-28T00:00:00" },
    { LORD_HOWE, "2027-04-01T00:00:00" }, { LORD_HOWE, "2027-09-30T00:00:00" },
    { HAVANA, "2027-03-11T00:00:00" },    { HAVANA, "2027-11-04T00:00:00" },
  };

  for (int round = 0; round < 240; round++)
    {
      g_autoptr (GTimeZone) zone = g_time_zone_new_identifier (places[round % 6][0]);
      g_autoptr (GDateTime) first_date = g_date_time_new_from_unix_utc (at (places[round % 6][1]));
      g_autoptr (GPtrArray) calendars = g_ptr_array_new_with_free_func ((GDestroyNotify) helm_calendar_free);
      gint64 now_s = at (places[round % 6][1]) + (gint64) 2 * HELM_DAY_S + random_up_to (HELM_DAY_S * 3 / 2);
      gint64 changes_s = HELM_NEVER, opens_s = HELM_NEVER;
      Model models[2][2] = { 0 };
      HelmOutlook outlook;

      for (int i = random_up_to (1); i < 2; i++)
        {
          g_autofree char *year = draw_field (&models[i][0], first_date);
          g_autofree char *week = draw_field (&models[i][1], NULL);
          g_autoptr (GError) error = NULL;

          g_ptr_array_add (calendars, helm_calendar_parse (year, week, &error));
          g_assert_no_error (error);
        }
      outlook = helm_calendars_look_ahead ((const HelmCalendar *const *) calendars->pdata, calendars->len,
                                           zone, now_s);
      for (gint64 time_s = now_s; opens_s == HELM_NEVER && time_s < now_s + (gint64) 15 * HELM_DAY_S;
           time_s += QUARTER_S - time_s % QUARTER_S)
        {
          HelmCalendarState first = consult (&models[0][0], &models[0][1], first_date, zone, time_s);
          HelmCalendarState second = consult (&models[1][0], &models[1][1], first_date, zone, time_s);
          HelmCalendarState state = MAX (first, second);

          if (state != outlook.state)
            changes_s = MIN (changes_s, time_s);
          if (state == ON && changes_s != HELM_NEVER)
            opens_s = time_s;
        }
      g_assert_cmpint (outlook.changes_s, ==, changes_s);
      g_assert_cmpint (outlook.opens_s, ==, opens_s);
    }
}

static void
free_days (GArray **days)
{
  for (int day = 0; day < HELM_N_WEEKDAYS; day++)
    g_array_unref (days[day]);
}

static void
read_days (const char *week, GArray **days)
{
  g_autoptr (HelmCalendar) calendar = helm_calendar_parse ("", week, NULL);

  for (int day = 0; day < HELM_N_WEEKDAYS; day++)
    days[day] = helm_calendar_get_weekday (calendar, day);
}

static void
test_painting (void)
{
  GArray *days[HELM_N_WEEKDAYS];
  g_autofree char *text = NULL;

  read_days ("mon-fri=8:30-18 sun=suspended", days);
  helm_stretches_paint (days[2], 12 * HOUR_S, 13 * HOUR_S, ON);
  helm_stretches_paint (days[5], 0, HELM_DAY_S, SUSPENDED);
  text = helm_calendar_format_week (days);
  g_assert_cmpstr (text, ==, "mon-tue,thu-fri=8:30-18=off wed=8:30-12,13-18=off sat-sun=suspended");
  free_days (days);
}

static void
test_written_week_reads_back (void)
{
  for (int round = 0; round < 500; round++)
    {
      g_autofree char *week = draw_field (&(Model){ 0 }, NULL);
      g_autofree char *written = NULL;
      GArray *days[HELM_N_WEEKDAYS], *again[HELM_N_WEEKDAYS];
      int start_s = random_up_to (HELM_DAY_S - 1);

      read_days (week, days);
      helm_stretches_paint (days[round % 7], start_s, start_s + 1 + random_up_to (HELM_DAY_S - start_s - 1),
                            random_up_to (2));
      written = helm_calendar_format_week (days);
      read_days (written, again);
      for (int day = 0; day < HELM_N_WEEKDAYS; day++)
        g_assert_cmpmem (days[day]->data, days[day]->len * sizeof (HelmStretch), again[day]->data,
                         again[day]->len * sizeof (HelmStretch));
      free_days (days);
      free_days (again);
    }
}

static void
test_any_text_is_read_or_refused (void)
{
  static const char *const pieces[] = { "mon", "sun", "dec",  "on",       "off", "NONE", "0",   "12",
                                        "24",  "31",  "2027", "1.1.2027", "-",   "-",    "=",   "=",
                                        ",",   ":",   ".",    " ",        "\n",  "é",    "\xff" };

  for (int round = 0; round < 20000; round++)
    {
      g_autoptr (GString) text = g_string_new (NULL);
      g_autoptr (GError) error = NULL;
      g_autoptr (HelmCalendar) calendar = NULL;

      for (int n = random_up_to (7); n > 0; n--)
        g_string_append (text, pieces[random_up_to (G_N_ELEMENTS (pieces) - 1)]);
      calendar = helm_calendar_parse (round % 2 ? text->str : "", round % 2 ? "" : text->str, &error);
      g_assert_true (calendar
                         ? !error
                         : error->code == HELM_ERROR_INVALID && g_utf8_validate (error->message, -1, NULL));
    }
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/calendar/meaning", test_meaning);
  g_test_add_func ("/calendar/mistakes", test_mistakes);
  g_test_add_func ("/calendar/outlook", test_outlook);
  g_test_add_func ("/calendar/daylight-saving", test_daylight_saving);
  g_test_add_func ("/calendar/against-model", test_against_model);
  g_test_add_func ("/calendar/painting", test_painting);
  g_test_add_func ("/calendar/written-week-reads-back", test_written_week_reads_back);
  g_test_add_func ("/calendar/any-text", test_any_text_is_read_or_refused);
  return g_test_run ();
}
