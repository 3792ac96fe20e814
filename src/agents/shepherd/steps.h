/* The shepherd's end of qrsh: steps inside a job, and the main process of an interactive job.
 *
 * A step is known by its client's random name until the share ends, so attaching again never starts it twice.
 */
#pragma once

#include "agents/shepherd/share.h"

HelmSteps *helm_steps_new (HelmShare *share);
void helm_steps_free (HelmSteps *self);

/* Answers a "step-attach". @self is NULL when the shepherd has no job. */
void helm_steps_attach (HelmSteps *self, HelmChannel *channel, const HelmMessage *request);
void helm_steps_receive (HelmSteps *self, GVariant *body);
void helm_steps_detach (HelmSteps *self, GVariant *body);
/* For when the route to all clients has come or gone. */
void helm_steps_detach_all (HelmSteps *self);

void helm_steps_reaped (HelmSteps *self, pid_t pid, int wait_status);
/* For a share whose processes have all gone. Returns TRUE while an interactive job's client has yet to get
 * the last output and the exit status; helm_share_stop () is called again once it has. */
gboolean helm_steps_deliver_main (HelmSteps *self);
/* Tells the clients that are still waiting that the job is over. */
void helm_steps_abort (HelmSteps *self);
