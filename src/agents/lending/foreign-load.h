/* The processor time of whatever is not the grid's. */
#pragma once

#include <glib.h>

/* The seconds that all such processes have used, with the children that they have waited for. Only the growth
 * of this figure means anything. */
double helm_sum_foreign_cpu_s (const char *proc_root);
