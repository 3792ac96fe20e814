/* A calendar's week as seven rows of hours, which the pointer and the keys can paint.
 *
 * Emits "painted" when the user has changed it. */
#pragma once

#include "common/calendar.h"

#include <gtk/gtk.h>

#define HELM_TYPE_WEEK_GRID (helm_week_grid_get_type ())
G_DECLARE_FINAL_TYPE (HelmWeekGrid, helm_week_grid, HELM, WEEK_GRID, GtkWidget)

void helm_week_grid_show (HelmWeekGrid *self, const HelmCalendar *calendar);
/* The calendar's week field for what it shows. */
char *helm_week_grid_dup_text (HelmWeekGrid *self);
void helm_week_grid_set_brush (HelmWeekGrid *self, HelmCalendarState brush);

const char *helm_calendar_state_get_title (HelmCalendarState state);
/* What marks the state's hours apart from their colour; "" for on. */
const char *helm_calendar_state_get_sign (HelmCalendarState state);
