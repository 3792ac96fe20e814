/* The hosts that a job got and the scores that chose them, and why others are not used. */
#pragma once

#include "ui/jobs/job-facet.h"

#define HELM_TYPE_PLACEMENT_FACET (helm_placement_facet_get_type ())
G_DECLARE_FINAL_TYPE (HelmPlacementFacet, helm_placement_facet, HELM, PLACEMENT_FACET, HelmJobFacet)
