/* Whether splitting a task pays now, and into how many pieces. It does no I/O. */
#pragma once

#include <glib.h>

typedef struct
{
  gint64 n_idle;     /* slots that children would get at once */
  double idle_speed; /* their mean; speeds are 0 where unknown */
  double speed;      /* of the task's own host */
  double lent_s;     /* how long that host is still lent, or INFINITY */
  double work_s;     /* the hint: what the work would take at speed 100; 0 if unknown */
  gint64 max_pieces; /* by the hint, the limits and the owner's caps */
} HelmSplitFacts;

/* 1 means that it does not pay. */
gint64 helm_split_count_pieces (const HelmSplitFacts *facts);
