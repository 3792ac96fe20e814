/* From the probe's times to a link's line, and from a line to the models of a broadcast. */
#pragma once

#include "common/network.h"

/* T = M * byte_s + latency_s */
typedef struct
{
  double latency_s;
  double byte_s;
} HelmLine;

/* @points are HelmPoint of bytes and seconds. Fails unless there are enough, with growing sizes. */
gboolean helm_line_fit (const GArray *points, HelmLine *line);

/* Fills in the models' times and the nearest of them, from the ranks, bytes and seconds. */
void helm_broadcast_compare (HelmBroadcast *broadcast, const HelmLine *line);
