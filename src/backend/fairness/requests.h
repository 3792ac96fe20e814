/* The built-in engine's requests about quotas and fair share, and who may submit to a project. */
#pragma once

#include "backend/engines/builtin/operations.h"

/* Lets the grid's quotas name access lists. */
void helm_fairness_attach (HelmGrid *grid);
/* Gives @spec the default project of @user if it has none, and checks that the user may submit to it. */
gboolean helm_fairness_admit (HelmGrid *grid, const char *user, HelmJobSpec *spec, GError **error);

GVariant *helm_op_quota_list (HelmEngine *engine, HelmRequest *request, GError **error);
GVariant *helm_op_share_list (HelmEngine *engine, HelmRequest *request, GError **error);
GVariant *helm_op_share_clear (HelmEngine *engine, HelmRequest *request, GError **error);
