/* The shepherd's part in staging: it runs a stager before a staged job's first process and after its last. */
#pragma once

#include "agents/shepherd/share.h"

/* Makes the job's folder, and adds it to the claim. The other calls take NULL for a job that is not staged.
 */
HelmPhases *helm_phases_new (HelmShare *share, GError **error);
void helm_phases_free (HelmPhases *self);

/* Returns whether the job may begin. If not, helm_share_begin () is called once the inputs are there. */
gboolean helm_phases_bring_inputs (HelmPhases *self);
/* Makes way for the job's output files. */
void helm_phases_prepare_files (const HelmPhases *self, const HelmPlan *plan);

/* For a share whose processes have all gone: returns whether it must wait while its results are sent. */
gboolean helm_phases_send_results (HelmPhases *self);
/* On a host other than the lead, which is told when the job's script has ended. */
void helm_phases_gather (HelmPhases *self);
/* Whether a stager is at work that the end of the job is no reason to kill. */
gboolean helm_phases_is_sending (const HelmPhases *self);
/* Returns whether @pid was the stager's. */
gboolean helm_phases_reaped (HelmPhases *self, pid_t pid, int wait_status);
/* Names the output files as they are called now that they have been brought back. */
void helm_phases_conclude (const HelmPhases *self);
