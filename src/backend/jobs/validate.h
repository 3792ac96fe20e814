/* The master's check of a job description, whichever client made it. */
#pragma once

#include "backend/grid.h"

/* Also fills in defaults and rewrites resource requests in their full form. */
gboolean helm_validate_spec (HelmGrid *grid, HelmJobSpec *spec, GError **error);
/* The part of that which holds for any engine. @max_tasks is 0 for no cap of the grid's own. */
gboolean helm_validate_description (HelmJobSpec *spec, gint64 max_tasks, GError **error);
