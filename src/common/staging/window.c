#include "common/staging/window.h"

#define MIN_BYTES (4 << 10)
#define FIRST_BYTES (16 << 10)
#define MAX_BYTES (2 << 20)
#define N_CHUNKS 8
#define QUEUE_US 50000
/* A transfer that starts behind others must not take their queue for the length of the link. */
#define LONGEST_LINK_US 250000

void
helm_window_init (HelmWindow *self)
{
  *self = (HelmWindow){ FIRST_BYTES, LONGEST_LINK_US };
}

gint64
helm_window_get_chunk (const HelmWindow *self)
{
  return CLAMP (self->n_bytes / N_CHUNKS, MIN_BYTES, HELM_MAX_CHUNK_BYTES);
}

void
helm_window_note (HelmWindow *self, gint64 n_bytes, gint64 delay_us)
{
  gint64 fitting;

  self->fastest_us = MIN (self->fastest_us, delay_us);
  /* Each message is replaced by what would have met the delay that is aimed at. */
  fitting = n_bytes * (self->fastest_us + QUEUE_US) / MAX (delay_us, 1);
  self->n_bytes += CLAMP (fitting, n_bytes / 2, n_bytes * 2) - n_bytes;
  self->n_bytes = CLAMP (self->n_bytes, MIN_BYTES, MAX_BYTES);
}
