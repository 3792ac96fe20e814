/* The attempts that the agent holds, from the master's "start" to its "forget". */
#pragma once

#include "agents/agent.h"

/* Takes over what an earlier agent left in the spool. */
HelmAttempts *helm_attempts_new (HelmAgent *agent);

/* Returns FALSE for a message that is not about attempts or their steps. */
gboolean helm_attempts_handle (HelmAttempts *self, const HelmMessage *message);

GVariant *helm_attempts_pack_keys (const HelmAttempts *self);
/* A new master is told again of each start and each result. */
void helm_attempts_set_linked (HelmAttempts *self, gboolean linked);
/* Starts those that were waiting for the login environment, if it is ready. */
void helm_attempts_start_waiting (HelmAttempts *self);

/* Pauses every attempt while the host's owner has it back, without waiting for the master. */
void helm_attempts_set_reclaimed (HelmAttempts *self, gboolean reclaimed);

/* Whether every attempt has ended. */
gboolean helm_attempts_is_idle (const HelmAttempts *self);
/* Kills every attempt and retires the shepherds. Returns TRUE once none is left. */
gboolean helm_attempts_wind_down (HelmAttempts *self);
