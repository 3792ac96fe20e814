/* The task tree that a job belongs to, as it grows: each task with its host, and when it ran. */
#pragma once

#include "ui/jobs/job-facet.h"

#define HELM_TYPE_TREE_FACET (helm_tree_facet_get_type ())
G_DECLARE_FINAL_TYPE (HelmTreeFacet, helm_tree_facet, HELM, TREE_FACET, HelmJobFacet)
