/* Feeds the grid's and the hosts' series, saves them each minute, and keeps the store within its bounds. */
#pragma once

#include "backend/hosts/host.h"

typedef struct
{
  gint64 hosts_up;
  gint64 slots; /* in use or on offer */
  gint64 slots_used;
  gint64 running; /* tasks */
} HelmCensus;

HelmCensus helm_grid_take_census (HelmGrid *grid);

/* Adds a point to a grid's series. @finished counts the tasks of the last minute. */
void helm_history_add_census (HelmSeries *series, gint64 now_ms, const HelmCensus *census, gint64 waiting,
                              gint64 finished);
void helm_history_tick (HelmGrid *grid);
void helm_history_add_sample (HelmHost *host, const HelmSample *sample, const HelmLoadRow *load);
void helm_history_save (HelmGrid *grid);
