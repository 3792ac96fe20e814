#include "config.h"

#include "agents/load/speed.h"

#include <time.h>

#define N_SLICES 200
#define SLICE_ROUNDS 40000
#define ROUND_NS_AT_100 4.5

static double
thread_time_ns (void)
{
  struct timespec now;

  clock_gettime (CLOCK_THREAD_CPUTIME_ID, &now);
  return (double) now.tv_sec * 1e9 + (double) now.tv_nsec;
}

/* Each round needs the last, so a busy sibling thread on the core changes little. */
static guint32
work (guint32 state)
{
  for (guint32 round = 1; round <= SLICE_ROUNDS; round++)
    state = (state * 1664525U + 1013904223U) % (round | 0x10001U) + (state >> 3);
  return state;
}

static int
compare_times (gconstpointer a, gconstpointer b)
{
  return (*(const double *) a > *(const double *) b) - (*(const double *) a < *(const double *) b);
}

/* Other work can only make a slice slower, so one of the best is taken; not the very best, which may be a
 * slip of the clock. */
double
helm_speed_measure (void)
{
  double times_ns[N_SLICES];
  volatile guint32 state = 1;

  for (int i = 0; i < N_SLICES; i++)
    {
      double start_ns = thread_time_ns ();

      state = work (state);
      times_ns[i] = thread_time_ns () - start_ns;
    }
  qsort (times_ns, N_SLICES, sizeof *times_ns, compare_times);
  return 100 * ROUND_NS_AT_100 * SLICE_ROUNDS / MAX (times_ns[N_SLICES / 20], 1);
}
