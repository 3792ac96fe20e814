#include "config.h"

#include "ui/charts/units.h"

#include <glib/gi18n-lib.h>
#include <math.h>

#define MAX_BYTES 1e18

static char *
format_number (double value)
{
  if (fabs (value) >= 100 && fabs (value) < 1e12)
    return g_strdup_printf ("%'.0f", value);
  return g_strdup_printf ("%.3g", value);
}

char *
helm_unit_format (HelmUnit unit, double value)
{
  g_autofree char *size = NULL;

  if (!isfinite (value))
    return g_strdup ("–");
  if (unit == HELM_UNIT_PERCENT)
    return g_strdup_printf (_ ("%.0f%%"), value);
  if (unit != HELM_UNIT_BYTES && unit != HELM_UNIT_BYTES_PER_S)
    return format_number (value);
  size = g_format_size_full ((guint64) CLAMP (value, 0, MAX_BYTES), G_FORMAT_SIZE_IEC_UNITS);
  /* Translators: a size such as “2.5 MiB”, each second */
  return unit == HELM_UNIT_BYTES ? g_steal_pointer (&size) : g_strdup_printf (_ ("%s/s"), size);
}

double
helm_unit_round_step (HelmUnit unit, double least)
{
  double power;

  if (unit == HELM_UNIT_BYTES || unit == HELM_UNIT_BYTES_PER_S)
    return exp2 (ceil (log2 (MAX (least, 1024))));
  if (unit == HELM_UNIT_COUNT || !(least > 0))
    least = MAX (least, 1);
  power = pow (10, floor (log10 (least)));
  if (least <= 2 * power)
    return least <= power ? power : 2 * power;
  if (unit == HELM_UNIT_PERCENT && least <= 2.5 * power)
    return 2.5 * power;
  return least <= 5 * power ? 5 * power : 10 * power;
}

char *
helm_format_time_as (gint64 time_ms, const char *format)
{
  g_autoptr (GDateTime) time = g_date_time_new_from_unix_local (time_ms / 1000);

  return time ? g_date_time_format (time, format) : g_strdup ("–");
}

char *
helm_format_moment (gint64 time_ms)
{
  /* Translators: a date and a time, as in “Mar 5, 14:03:59” */
  return helm_format_time_as (time_ms, _ ("%b %-d, %H:%M:%S"));
}

char *
helm_format_duration (double seconds)
{
  long whole = lround (seconds);

  if (seconds < 10)
    return g_strdup_printf (_ ("%.1f s"), seconds);
  if (whole < 60)
    return g_strdup_printf (_ ("%ld s"), whole);
  if (whole < 3600)
    return g_strdup_printf (_ ("%ld min %ld s"), whole / 60, whole % 60);
  return g_strdup_printf (_ ("%ld h %ld min"), whole / 3600, whole / 60 % 60);
}
