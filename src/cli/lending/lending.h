/* gridhelmctl's commands for lent machines. */
#pragma once

#include "cli/ctl/ctl.h"

/* On the machine itself. None of these needs a master there. */
int helm_ctl_lend (const HelmCtlLine *line);
int helm_ctl_join (const HelmCtlLine *line);
int helm_ctl_leave (const HelmCtlLine *line);

/* For the grid's managers. */
int helm_ctl_host_pending (const HelmCtlLine *line);
int helm_ctl_host_decide (const HelmCtlLine *line);
