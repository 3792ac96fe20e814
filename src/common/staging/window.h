/* How much of a transfer may be under way at once.
 *
 * Content shares a host's one connection with heartbeats and leases, which wait behind whatever is queued
 * there. So the window follows the delay: it grows while answers come about as fast as the fastest did, and
 * shrinks when they are late. The queue then stays a fraction of a second long on a link of any speed. */
#pragma once

#include <glib.h>

#define HELM_MAX_CHUNK_BYTES (256 << 10)

typedef struct
{
  gint64 n_bytes;
  gint64 fastest_us;
} HelmWindow;

void helm_window_init (HelmWindow *self);
/* The most content that one message should hold. */
gint64 helm_window_get_chunk (const HelmWindow *self);
/* A message of @n_bytes was answered after @delay_us. */
void helm_window_note (HelmWindow *self, gint64 n_bytes, gint64 delay_us);
