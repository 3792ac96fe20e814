/* Reads what the probe's program printed in one trial. */
#pragma once

#include "backend/network/map.h"

typedef struct
{
  gint64 number;            /* in its round, from 1 */
  const char *const *hosts; /* one for each rank; two at least */
  const char *output;
  gint64 silent_s; /* above 0 if it was stopped for saying nothing so long */
} HelmTrialResult;

/* Failed, with the reason, unless the trial was complete. */
HelmPair *helm_result_to_pair (const HelmTrialResult *result);
/* Of HelmSharing and of HelmBroadcast, which the arrays free. Both are empty for a trial that failed. */
GPtrArray *helm_result_to_sharing (const HelmTrialResult *result);
GPtrArray *helm_result_to_broadcasts (const HelmTrialResult *result, const HelmMap *map);
