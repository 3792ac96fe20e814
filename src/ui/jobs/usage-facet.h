/* The CPU and memory of a job over time, for each of its hosts. */
#pragma once

#include "ui/jobs/job-facet.h"

#define HELM_TYPE_USAGE_FACET (helm_usage_facet_get_type ())
G_DECLARE_FINAL_TYPE (HelmUsageFacet, helm_usage_facet, HELM, USAGE_FACET, HelmJobFacet)
