/* What the numbers of a chart measure, and the round steps of its axes. */
#pragma once

#include <glib.h>

typedef enum
{
  HELM_UNIT_NUMBER,
  HELM_UNIT_COUNT, /* its axis has only whole numbers */
  HELM_UNIT_PERCENT,
  HELM_UNIT_BYTES,
  HELM_UNIT_BYTES_PER_S,
} HelmUnit;

/* NAN gives a dash. */
char *helm_unit_format (HelmUnit unit, double value);
/* The smallest round step that is at least @least. */
double helm_unit_round_step (HelmUnit unit, double least);

/* In local time, by a format of g_date_time_format (). */
char *helm_format_time_as (gint64 time_ms, const char *format);
/* A date and a time to the second. */
char *helm_format_moment (gint64 time_ms);
/* "45 s", "3 min 20 s", "2 h 5 min" */
char *helm_format_duration (double seconds);
