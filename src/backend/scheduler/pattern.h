/* Grid Engine's expressions over text: wildcards joined by |, & and !, with brackets. */
#pragma once

#include <glib.h>

gboolean sched_pattern_is_valid (const char *pattern);
/* A malformed pattern matches nothing. */
gboolean sched_pattern_match (const char *pattern, const char *text, gboolean any_case);
