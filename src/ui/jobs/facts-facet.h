/* What a job asked for, when it ran and what it used. */
#pragma once

#include "ui/jobs/job-facet.h"

#define HELM_TYPE_FACTS_FACET (helm_facts_facet_get_type ())
G_DECLARE_FINAL_TYPE (HelmFactsFacet, helm_facts_facet, HELM, FACTS_FACET, HelmJobFacet)
