/* The scheduler's calls about calendars and lent hosts. */
#pragma once

#include "backend/scheduler/scheduler.h"
#include "common/calendar.h"

/* What one or two calendars mean for the instances that have them. */
typedef struct
{
  char *names;      /* "night", or "night+weekend" for a queue's and a host's */
  char *first_name; /* the queue's if there is one */
  const HelmCalendar *calendars[2];
  guint n_calendars;
  HelmOutlook outlook;
  char *opens; /* these two as people read them, or NULL for never */
  char *changes;
} HelmWindow;

/* Says that the time on the wall in @zone is @wall_ms when the scheduler's own is @now_ms. Until then, the
 * two are taken to be the same, in UTC. Returns whether a calendar may have changed its state since the last
 * call.
 */
gboolean helm_scheduler_keep_time (HelmScheduler *self, GTimeZone *zone, gint64 wall_ms, gint64 now_ms);

/* Of a queue instance or, with a NULL @queue, of the host alone. NULL without a calendar. It is valid until
 * the next call of the scheduler. */
const HelmWindow *helm_scheduler_get_window (HelmScheduler *self, const char *queue, const char *host);
/* How long the same stays open: 0 while it is closed or its owner has it, and INFINITY if no end is known. */
double helm_scheduler_get_time_lent_s (HelmScheduler *self, const char *queue, const char *host,
                                       gint64 now_ms);

/* Whether @spec opts in to other users' machines, in whichever spelling. */
gboolean helm_scheduler_allows_joined (HelmScheduler *self, const HelmJobSpec *spec);

/* Whether the job would fit the hosts that are open now, once their running jobs have ended. */
gboolean helm_scheduler_has_place_for (HelmScheduler *self, const HelmCandidate *candidate, gint64 now_ms);
