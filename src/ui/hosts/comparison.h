/* One value of several hosts on one chart. */
#pragma once

#include "ui/model/grid-model.h"
#include "ui/widgets/util.h"

#define HELM_TYPE_COMPARISON (helm_comparison_get_type ())
G_DECLARE_FINAL_TYPE (HelmComparison, helm_comparison, HELM, COMPARISON, AdwBin)

#define HELM_MAX_COMPARED_HOSTS 8

void helm_comparison_set_grid (HelmComparison *self, HelmGridModel *grid);
void helm_comparison_set_hosts (HelmComparison *self, const char *const *names);
