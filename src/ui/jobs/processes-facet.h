/* Each process of a running job, with its MPI rank and what it waits on. */
#pragma once

#include "ui/jobs/job-facet.h"

#define HELM_TYPE_PROCESSES_FACET (helm_processes_facet_get_type ())
G_DECLARE_FINAL_TYPE (HelmProcessesFacet, helm_processes_facet, HELM, PROCESSES_FACET, HelmJobFacet)
