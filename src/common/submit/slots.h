/* The numbers of slots that -pe asks for. */
#pragma once

#include "common/job.h"
#include "common/ranges.h"

#define HELM_MAX_SLOT_RANGES 1000

/* Adds the counts in a list of N, N-M, N- and -M, such as "1-4,8", to @counts. */
gboolean helm_parse_slots (const char *text, HelmRanges *counts);
/* Sets slots_min, slots_max and slot_list from such a list. */
gboolean helm_spec_set_slots (HelmJobSpec *spec, const char *text);
/* The spec's slot_list; NULL if it has none, or has since been narrowed to one count. */
const char *helm_spec_get_slot_list (const HelmJobSpec *spec);
/* "4", "2-4" or "1-4,8" */
char *helm_spec_format_slots (const HelmJobSpec *spec);
