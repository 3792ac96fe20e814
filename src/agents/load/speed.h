/* The speed of one core, whatever else the host is doing. */
#pragma once

#include <glib.h>

/* About 100 on a current core. Blocks for some 50 ms of CPU time. A CPU quota does not show in it. */
double helm_speed_measure (void);
