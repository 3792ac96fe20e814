/* The Scaling tab: how the run time of a job's program depends on its ranks, and a button to find that out.
 */
#pragma once

#include "ui/jobs/job-facet.h"

#define HELM_TYPE_SCALING_FACET (helm_scaling_facet_get_type ())
G_DECLARE_FINAL_TYPE (HelmScalingFacet, helm_scaling_facet, HELM, SCALING_FACET, HelmJobFacet)
