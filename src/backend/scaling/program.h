/* Which jobs count as runs of the same program with the same arguments. */
#pragma once

#include "common/job.h"

/* A hash of the owner, the folder, the script or command, the arguments, and the variables that these name.
 * Directives are left out, so that another count of ranks or another name changes nothing. @spec is whole. */
char *helm_program_identify (const HelmJobSpec *spec, const char *owner);
