/* Learns from the jobs that end how long programs take, and tells that to the scheduler and to clients. */
#pragma once

#include "backend/grid.h"
#include "backend/jobs/job.h"
#include "backend/scaling/model.h"

HelmScaling *helm_scaling_new (HelmGrid *grid);
void helm_scaling_free (HelmScaling *self);

/* Call when an attempt has been concluded. */
void helm_scaling_learn (HelmScaling *self, const HelmAttempt *attempt);
/* Sets the attempt's expected_ms, if that has not been tried. */
void helm_scaling_expect (HelmScaling *self, HelmAttempt *attempt);

/* Good until the next call to this module. */
const HelmModel *helm_scaling_get_model (HelmScaling *self, const char *program);

/* For a job that is about to be submitted: the "estimate" of job-preview, or NULL without past runs. Narrows
 * @spec's range of slots as the scheduler would. */
GVariant *helm_scaling_estimate (HelmScaling *self, const HelmSession *session, HelmJobSpec *spec);
