/* A finding for "job diagnose" from Open MPI's connection and timeout errors. */
#pragma once

#include "backend/grid.h"
#include "common/diagnosis.h"

/* NULL if @text, a job's output, has no such error. @job_hosts is a comma list with the lead first. */
HelmFinding *helm_mpi_errors_explain (HelmGrid *grid, const char *text, gsize length, const char *job_hosts);
