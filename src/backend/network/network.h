/* The grid's network map: kept in the store, filled by the probe's job, and passed on to the scheduler. */
#pragma once

#include "backend/grid.h"
#include "common/network.h"

HelmNetwork *helm_network_new (HelmGrid *grid);
void helm_network_free (HelmNetwork *self);

/* Drops all that was measured to or on @host. */
void helm_network_forget_host (HelmGrid *grid, const char *host);

/* The strings last until the map changes. */
typedef struct
{
  const char *from;
  const char *to;
  HelmLinkState state;
  double latency_us;
  double bandwidth_bytes_per_s;
  double typical_latency_us;
  double typical_bandwidth_bytes_per_s;
  gint64 probed_ms;
  const char *culprit; /* or NULL */
} HelmLinkVerdict;

/* Of the measured links between @hosts. Returns FALSE if there is none. */
gboolean helm_network_find_worst_link (HelmGrid *grid, const char *const *hosts, HelmLinkVerdict *verdict);
/* That of the host's best link in bytes a second, or 0. */
double helm_network_get_host_bandwidth (HelmGrid *grid, const char *host);

/* The requests, in probe.c, report.c and network.c. */
GVariant *helm_op_network_probe (HelmEngine *engine, HelmRequest *request, GError **error);
GVariant *helm_op_network_plan (HelmEngine *engine, HelmRequest *request, GError **error);
GVariant *helm_op_network_report (HelmEngine *engine, HelmRequest *request, GError **error);
GVariant *helm_op_network_show (HelmEngine *engine, HelmRequest *request, GError **error);
GVariant *helm_op_network_forget (HelmEngine *engine, HelmRequest *request, GError **error);
