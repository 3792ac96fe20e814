/* What is made before a job's first process, and removed after its last. */
#pragma once

#include "agents/shepherd/share.h"

/* Makes the scratch folders, the script and the host files, and claims the attempt. */
gboolean helm_share_set_up (HelmShare *self, GError **error);
void helm_share_tear_down (HelmShare *self);

/* Adds the files of -i, -o and -e. */
void helm_share_plan_files (const HelmShare *self, HelmPlan *plan);
