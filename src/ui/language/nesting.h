/* Which arguments of the master's formats are themselves its own words. */
#pragma once

#include <glib.h>

/* Arguments are given by their numbers, from 1, as digits. */
typedef struct
{
  const char *format;
  const char *sentences; /* translated if they are known */
  const char *phrases;   /* one word, which is kept, or else a phrase that must be known */
} HelmNesting;

/* Ends with an empty entry. */
extern const HelmNesting helm_nestings[];

/* Never NULL, nor are its lists. */
const HelmNesting *helm_nesting_find (const char *format);
