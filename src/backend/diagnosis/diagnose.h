/* The request "job-diagnose", a HelmOperationFunc. */
#pragma once

#include "backend/engines/engine.h"

GVariant *helm_op_job_diagnose (HelmEngine *engine, HelmRequest *request, GError **error);
