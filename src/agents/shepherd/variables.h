/* The variables of Grid Engine and of MPI that a job's script and its steps get. */
#pragma once

#include "agents/shepherd/environment.h"
#include "agents/shepherd/share.h"

/* @sent is what "qrsh -inherit" adds for a step, or NULL. */
HelmEnvironment *helm_share_make_environment (HelmShare *share, const char *cwd, char *const *sent);
