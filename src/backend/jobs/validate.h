/* The master's check of a job description, whichever client made it. */
#pragma once

#include "backend/grid.h"

/* Also fills in defaults and rewrites resource requests in their full form. */
gboolean helm_validate_spec (HelmGrid *grid, HelmJobSpec *spec, GError **error);
