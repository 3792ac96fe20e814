/* A calendar as it is parsed. */
#pragma once

#include "common/calendar.h"

/* Days as GDate's Julian numbers or as weekdays, with both ends; or seconds of a day, without the last. */
typedef struct
{
  int first;
  int last;
} HelmCalendarRange;

typedef struct
{
  GArray *days; /* these two of HelmCalendarRange */
  GArray *times;
  HelmCalendarState state;
} HelmCalendarEntry;

struct HelmCalendar
{
  GArray *year; /* these two of HelmCalendarEntry */
  GArray *week;
};
