/* Lists of hosts as people type them: "node[01-08], ana@desk". */
#pragma once

#include <glib.h>

#define HELM_MAX_HOSTS 10000

/* Splits at commas and white space, and expands ranges. Repeats, a byte-order mark and "#" comments are
 * dropped. The addresses keep their "user@". */
GStrv helm_expand_hosts (const char *text, GError **error);

/* What follows "user@": the name that the host gets in the grid. */
const char *helm_address_get_host (const char *address);
