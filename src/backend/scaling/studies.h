/* The requests about scaling studies and models. Each is a HelmOperationFunc. */
#pragma once

#include "backend/engines/engine.h"

GVariant *helm_op_scaling_run (HelmEngine *engine, HelmRequest *request, GError **error);
GVariant *helm_op_scaling_show (HelmEngine *engine, HelmRequest *request, GError **error);
