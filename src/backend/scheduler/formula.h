/* Reads a load formula: a sum of names, each with an optional weight, and of plain numbers. */
#pragma once

#include <glib.h>

typedef struct
{
  char *name; /* NULL for a plain number */
  double weight;
  int position; /* of the name, from 1 */
} SchedTerm;

/* An array of SchedTerm. The error gives the position of the mistake. */
GArray *sched_formula_parse (const char *text, GError **error);
