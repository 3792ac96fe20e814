/* The numbers of slots that -pe asks for. */
#pragma once

#include "common/job.h"

/* "4", "2-4" */
char *helm_spec_format_slots (const HelmJobSpec *spec);
