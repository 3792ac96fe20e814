/* gridhelmctl network ... */
#pragma once

#include "cli/ctl/ctl.h"

int helm_ctl_network_probe (const HelmCtlLine *line);
int helm_ctl_network_show (const HelmCtlLine *line);
/* One part of the map, which the verb names. */
int helm_ctl_network_part (const HelmCtlLine *line);
int helm_ctl_network_forget (const HelmCtlLine *line);
int helm_ctl_network_run (const HelmCtlLine *line);
