/* The commands that answer "how many ranks?" and "why is it slow?". */
#pragma once

#include "cli/ctl/ctl.h"

int helm_ctl_scaling_run (const HelmCtlLine *line);
int helm_ctl_scaling_show (const HelmCtlLine *line);
int helm_ctl_job_diagnose (const HelmCtlLine *line);
