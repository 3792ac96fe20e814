/* Replaces a stopped grid's database with a backup. */
#pragma once

#include <glib.h>

/* The caller holds the grid's lock. Unfinished jobs come back held, because they may have run since; job ids
 * go on from the replaced database, which is kept beside the new one. Returns the number held, or -1. */
gint64 helm_restore (const char *folder, const char *backup, GError **error);
