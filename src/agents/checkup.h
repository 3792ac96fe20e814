/* What the master asks about a host's fitness for jobs. Both may block, and so run in threads. */
#pragma once

#include <glib.h>

/* Tries what a start needs, with @scratch and the request's "tmpdirs" as places for TMPDIR. */
gboolean helm_probe_sync (const char *folder, const char *scratch, GVariant *request, GError **error);

/* The floating reply to "inspect". */
GVariant *helm_inspect_sync (GVariant *request);
