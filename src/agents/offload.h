/* Work that may hang on a disk or a file server, kept off the main loop. */
#pragma once

#include <glib.h>

typedef void (*HelmOffloadFunc) (gpointer data);

/* Calls @work in a thread of its own, so that one hung piece delays no other, and then any @done in the main
 * loop. */
void helm_offload (HelmOffloadFunc work, HelmOffloadFunc done, gpointer data);
