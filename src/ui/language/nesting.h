/* Which arguments of the master's formats are themselves its sentences or phrases. */
#pragma once

#include <glib.h>

typedef struct
{
  const char *format;
  const char *arguments; /* their numbers, from 1, as digits */
} HelmNesting;

/* Ends with an empty entry. */
extern const HelmNesting helm_nestings[];

gboolean helm_argument_is_nested (const char *format, guint argument);
