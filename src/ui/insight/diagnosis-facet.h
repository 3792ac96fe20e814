/* The Diagnosis tab: why a job is slow, and where each rank's time went. */
#pragma once

#include "ui/jobs/job-facet.h"

#define HELM_TYPE_DIAGNOSIS_FACET (helm_diagnosis_facet_get_type ())
G_DECLARE_FINAL_TYPE (HelmDiagnosisFacet, helm_diagnosis_facet, HELM, DIAGNOSIS_FACET, HelmJobFacet)
