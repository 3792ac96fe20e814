/* The script of a job, as it was submitted. */
#pragma once

#include "ui/jobs/job-facet.h"

#define HELM_TYPE_SCRIPT_FACET (helm_script_facet_get_type ())
G_DECLARE_FINAL_TYPE (HelmScriptFacet, helm_script_facet, HELM, SCRIPT_FACET, HelmJobFacet)
