/* The clock of leases: it never jumps, and it runs on while the host is suspended. */
#pragma once

#include <glib.h>
#include <time.h>

static inline gint64
helm_boot_clock_ms (void)
{
  struct timespec now;

  clock_gettime (CLOCK_BOOTTIME, &now);
  return (gint64) now.tv_sec * 1000 + now.tv_nsec / 1000000;
}
