#include "common/quantity.h"

#include <math.h>

/* Returns what follows the number, or NULL. */
static const char *
scan_number (const char *text, double *value)
{
  char *end;

  *value = g_ascii_strtod (text, &end);
  return end > text && isfinite (*value) && text + strspn (text, "0123456789+-.eE") >= end ? end : NULL;
}

static gboolean
is_infinity (const char *text, double *value)
{
  *value = INFINITY;
  return g_ascii_strcasecmp (text, "INFINITY") == 0;
}

gboolean
helm_parse_number (const char *text, double *value)
{
  const char *rest = scan_number (text, value);

  return rest && !*rest;
}

gboolean
helm_parse_int (const char *text, gint64 min, gint64 max, gint64 *value)
{
  return g_ascii_string_to_signed (text, 10, min, max, value, NULL);
}

gboolean
helm_parse_bool (const char *text, gboolean *value)
{
  static const char *const words[] = { "false", "true", "no", "yes", "n", "y", "off", "on", "0", "1" };

  for (gsize i = 0; i < G_N_ELEMENTS (words); i++)
    if (g_ascii_strcasecmp (text, words[i]) == 0)
      {
        *value = i % 2 == 1;
        return TRUE;
      }
  return FALSE;
}

gboolean
helm_parse_time (const char *text, double *seconds)
{
  g_auto (GStrv) parts = NULL;

  if (is_infinity (text, seconds))
    return TRUE;
  parts = g_strsplit (text, ":", 3);
  *seconds = 0;
  for (char **part = parts; *part; part++)
    {
      double value = 0;

      if (**part && (!helm_parse_number (*part, &value) || value < 0))
        return FALSE;
      *seconds = *seconds * 60 + value;
    }
  return strpbrk (text, G_CSET_DIGITS) && *seconds < 1e12;
}

gboolean
helm_parse_memory (const char *text, double *bytes)
{
  static const char units[] = "kmgt";
  const char *rest;
  const char *unit;

  if (is_infinity (text, bytes))
    return TRUE;
  rest = scan_number (text, bytes);
  if (!rest || *bytes < 0)
    return FALSE;
  if (*rest && (unit = strchr (units, g_ascii_tolower (*rest))))
    {
      gboolean binary = g_ascii_isupper (*rest) || rest[1] == 'i';

      *bytes *= pow (binary ? 1024 : 1000, (double) (unit - units + 1));
      rest += rest[1] == 'i' ? 2 : 1;
    }
  return (!*rest || g_ascii_strcasecmp (rest, "B") == 0) && *bytes < 9e18;
}

char *
helm_format_time (double seconds)
{
  gint64 whole;

  if (!isfinite (seconds))
    return g_strdup ("INFINITY");
  whole = llround (seconds);
  return g_strdup_printf ("%02" G_GINT64_FORMAT ":%02d:%02d", whole / 3600, (int) (whole / 60 % 60),
                          (int) (whole % 60));
}

char *
helm_format_memory (double bytes)
{
  static const char *const units[] = { "", "K", "M", "G", "T" };
  char number[G_ASCII_DTOSTR_BUF_SIZE];
  gsize unit = 0;

  if (!isfinite (bytes))
    return g_strdup ("INFINITY");
  for (; bytes >= 1024 && unit + 1 < G_N_ELEMENTS (units); unit++)
    bytes /= 1024;
  return g_strconcat (g_ascii_formatd (number, sizeof number, "%.8g", round (bytes * 10) / 10), units[unit],
                      NULL);
}
