/* Judges from a row of looks at a host whether its owner has it. It does no I/O and reads no clock. */
#pragma once

#include "common/lending.h"

typedef struct
{
  gint64 time_ms;
  double foreign_cpu_s; /* as helm_sum_foreign_cpu_s () gives it */
  gboolean at_desk;
} HelmLook;

/* Starts as zeros. */
typedef struct
{
  HelmLook last;
  guint n_looks;
  guint n_busy; /* in a row */
  gint64 seen_ms;
  HelmOwnerState state; /* UNWATCHED until there have been enough looks to tell */
} HelmPresence;

void helm_presence_add (HelmPresence *self, const HelmVigil *vigil, const HelmLook *look);
