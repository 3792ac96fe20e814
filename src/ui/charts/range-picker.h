/* Makes a GtkDropDown offer the ranges of history, from a minute to 30 days. */
#pragma once

#include <gtk/gtk.h>

#define HELM_MINUTE_MS ((gint64) 60 * 1000)
#define HELM_HOUR_MS (60 * HELM_MINUTE_MS)
#define HELM_DAY_MS (24 * HELM_HOUR_MS)

/* Starts at the shortest range that holds @span_ms. */
void helm_range_picker_set_up (GtkDropDown *picker, gint64 span_ms);
gint64 helm_range_picker_get_span_ms (GtkDropDown *picker);
