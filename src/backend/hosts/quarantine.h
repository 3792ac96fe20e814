/* Keeps jobs off a host that breaks them, and lets it back in when a probe passes. The wait before the probe
 * doubles each time, until a job succeeds there. */
#pragma once

#include "backend/hosts/host.h"

/* Takes up the quarantine that an earlier master imposed. */
void helm_quarantine_load (HelmHost *host);
/* A start that failed by the host's fault. */
void helm_quarantine_start_failed (HelmHost *host, const char *reason);
/* An attempt that ran has been concluded. */
void helm_quarantine_note_outcome (HelmGrid *grid, const HelmAttempt *attempt);
/* From each sample; @problem is NULL while the health check passes. */
void helm_quarantine_set_health (HelmHost *host, const char *problem);

void helm_quarantine_lift (HelmHost *host);
void helm_quarantine_tick (HelmHost *host);

/* Why the host is quarantined, or NULL. */
const char *helm_quarantine_get_reason (const HelmHost *host);
/* In the last hour. */
gint64 helm_host_count_failures (const HelmHost *host);
/* A floating aay of the tmpdir settings of the host's queues, for a probe. */
GVariant *helm_host_pack_tmpdirs (const HelmHost *host);
