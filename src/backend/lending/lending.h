/* Hosts that are lent for a while: by a calendar, or as long as their owner does not need them.
 *
 * A pause for the owner is not stored with the attempt. It follows from its hosts' facts. */
#pragma once

#include "backend/hosts/host.h"
#include "common/lending.h"

/* Follows the calendars, and moves the rerunnable jobs that have been paused for long. */
void helm_lending_tick (HelmGrid *grid);
/* Call when the host has new facts. */
void helm_lending_follow_owner (HelmHost *host);

/* For how long @queue on @host or, with a NULL @queue, the host stays lent: 0 while it is closed or its owner
 * has it back, and INFINITY if no end is known. */
double helm_lending_get_seconds_left (HelmGrid *grid, const char *host, const char *queue);

/* The floating HelmVigil for the host's agent. */
GVariant *helm_lending_pack_vigil (const HelmObject *host);
/* The least nice value of jobs on @host. */
gint64 helm_lending_get_nice (HelmGrid *grid, const char *host);
/* Fills in joined, closed and reclaimed, with the reason. */
void helm_lending_describe_host (const HelmHost *host, HelmHostRow *row);

/* Whoever opts a job in can read it on a machine of their own, so that is left to the job's owner. */
gboolean helm_lending_check_consent (HelmGrid *grid, const HelmSession *session, const HelmJob *job,
                                     const HelmJobSpec *altered, GError **error);

/* One of the attempt's hosts that its owner has taken back, or NULL. */
const HelmHost *helm_lending_find_reclaimed (HelmGrid *grid, const HelmAttempt *attempt);
gboolean helm_lending_is_suspended_by_calendar (HelmGrid *grid, const HelmAttempt *attempt);
/* A sentence if either of those holds, else NULL. */
char *helm_lending_explain_pause (HelmGrid *grid, const HelmAttempt *attempt);
