/* Routes a step's messages between its qrsh and its host's agent. The two ends keep all of the step's state,
 * so a route that is lost is simply asked for again. */
#pragma once

#include "backend/grid.h"

HelmSteps *helm_steps_new (HelmGrid *grid);
void helm_steps_free (HelmSteps *self);

/* Finishes @request, a step-attach. */
void helm_steps_attach (HelmSteps *self, HelmRequest *request);
void helm_steps_from_client (HelmSteps *self, const HelmRequest *request);
void helm_steps_from_agent (HelmSteps *self, const char *host, const HelmMessage *message);

/* The job has started or ended, which attachments may be waiting for. */
void helm_steps_job_changed (HelmSteps *self, gint64 id);
void helm_steps_host_lost (HelmSteps *self, const char *host);
void helm_steps_session_closed (HelmSteps *self, const HelmSession *session);
