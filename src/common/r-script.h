/* R scripts as jobs. Each of R's MPI packages wants to be started in its own way, which the script's text
 * shows. */
#pragma once

#include "common/job.h"

gboolean helm_is_r_file_name (const char *path);

/* The words that run @script under mpirun, without its arguments. NULL if @interpreter is not Rscript, or if
 * the job has no use for MPI. */
GStrv helm_r_command_with_mpi (const HelmJobSpec *spec, const char *const *interpreter, const char *script);
