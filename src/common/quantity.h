/* Numbers as Grid Engine writes them. Times and sizes may be INFINITY, and are never negative. */
#pragma once

#include <glib.h>

/* A finite decimal number. */
gboolean helm_parse_number (const char *text, double *value);
gboolean helm_parse_int (const char *text, gint64 min, gint64 max, gint64 *value);
/* true, yes, y, on or 1, and their opposites, in any letter case. */
gboolean helm_parse_bool (const char *text, gboolean *value);
/* Seconds, or [[H]:M]:S in which an empty part is 0. */
gboolean helm_parse_time (const char *text, double *seconds);
/* k, m, g and t count in thousands; K, M, G and T in 1024s. A "B" or "iB" may follow. */
gboolean helm_parse_memory (const char *text, double *bytes);

/* 01:30:00 */
char *helm_format_time (double seconds);
/* 1.5G, with one decimal at most. */
char *helm_format_memory (double bytes);
