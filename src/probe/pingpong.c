/* The MPI program that measures links: gridhelm-pingpong LIBRARY MODE PATIENCE_S.
 *
 *   pair       two ranks; prints "point BYTES SECONDS" with the one-way time of each size
 *   together   ranks 2k and 2k+1 are a pair; prints "rates ALONE TOGETHER" for each, in bytes a second
 *   broadcast  prints "point BYTES SECONDS" until every rank has confirmed an MPI_Bcast
 *
 * It must run with whichever Open MPI a host has, on hosts without its headers. So it loads the library
 * itself, and relies only on what all versions share: handles are the addresses of exported objects. It needs
 * nothing but the C library, because a host on which the binary does not run compiles this file. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif

#include <dlfcn.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define MIN_BYTES ((int) sizeof (int))
#define MAX_BYTES (4 << 20)
/* Sizes grow fast up to here, and then double. */
#define BULK_BYTES (64 << 10)
/* They stop once they take long enough to dwarf the latency, and the last three outlast a traffic shaper's
 * burst: until then, a doubled size takes far more than twice as long. */
#define ENOUGH_BYTES (256 << 10)
#define ENOUGH_S 0.05
#define ENOUGH_LATENCIES 10
#define STEADY_GROWTH 2.7
#define TOO_LONG_S 1.0

#define MIN_REPEATS 5
#define MAX_REPEATS 200
#define REPEAT_FOR_S 0.01
/* A time that has leapt so far past the last was most likely disturbed, and is tried for longer. */
#define LEAP 4
#define REPEAT_LEAP_FOR_S 0.3
/* Two tries do for a size that takes longer than this. */
#define SLOW_TRY_S 0.05

#define MIN_EXCHANGE_S 0.02
#define STREAM_S 0.3
/* Small enough to be sent unasked, so that no request waits behind what flows the other way. */
#define PIECE_BYTES (32 << 10)

/* A wait goes on in naps once it has lasted so long, and shows a link too slow for them to hold it up. */
#define SPIN_S 0.01
#define SPIN_BYTES_PER_S 25e6
/* A nap lasts this part of the wait so far. */
#define NAP_SHARE 0.004
#define IDLE_NAP_US 1000
#define TESTS_BETWEEN_NAPS 16

typedef void *Handle;

static struct
{
  int (*Init) (int *, char ***);
  int (*Finalize) (void);
  int (*Comm_rank) (Handle, int *);
  int (*Comm_size) (Handle, int *);
  int (*Isend) (const void *, int, Handle, int, int, Handle, Handle *);
  int (*Irecv) (void *, int, Handle, int, int, Handle, Handle *);
  int (*Bcast) (void *, int, Handle, int, Handle);
  int (*Ibarrier) (Handle, Handle *);
  int (*Test) (Handle *, int *, void *);
  Handle world;
  Handle byte;
} mpi;

static int rank;
static int n_ranks;
static unsigned patience_s;
static double latency_s;  /* the time of the smallest size */
static double previous_s; /* and of the one before this */

/* The first word of a message is the size of the next one, or 0 after the last. */
static int outgoing[MAX_BYTES / sizeof (int)];
static int incoming[MAX_BYTES / sizeof (int)];

static void *
need (void *found)
{
  if (found)
    return found;
  (void) fprintf (stderr, "%s\n", dlerror ());
  _exit (EXIT_FAILURE);
}

static void
load (const char *path)
{
  /* Open MPI's plug-ins look for its symbols among the global ones. */
  void *library = need (dlopen (path, RTLD_NOW | RTLD_GLOBAL));

#define LOAD(name) (mpi.name = need (dlsym (library, "MPI_" #name)))
  LOAD (Init);
  LOAD (Finalize);
  LOAD (Comm_rank);
  LOAD (Comm_size);
  LOAD (Isend);
  LOAD (Irecv);
  LOAD (Bcast);
  LOAD (Ibarrier);
  LOAD (Test);
  mpi.world = need (dlsym (library, "ompi_mpi_comm_world"));
  mpi.byte = need (dlsym (library, "ompi_mpi_byte"));
}

static double
now_s (void)
{
  struct timespec now;

  clock_gettime (CLOCK_MONOTONIC, &now);
  return (double) now.tv_sec + (double) now.tv_nsec * 1e-9;
}

/* A rank that waits on a dead link spins, so it ends itself even if nobody can reach it to do so. */
static void
stay_alive (void)
{
  alarm (2 * patience_s);
}

static void
finish (Handle *request, int bytes)
{
  double spin_s = SPIN_S + bytes / SPIN_BYTES_PER_S;
  double start_s = 0;
  int done = 0;

  for (int n = 1; mpi.Test (request, &done, NULL), !done; n++)
    if (n == TESTS_BETWEEN_NAPS)
      start_s = now_s ();
    else if (n % TESTS_BETWEEN_NAPS == 0 && now_s () - start_s > spin_s)
      usleep ((useconds_t) ((now_s () - start_s) * NAP_SHARE * 1e6));
}

static void
send_to (int other, const void *data, int bytes)
{
  Handle request;

  mpi.Isend (data, bytes, mpi.byte, other, 0, mpi.world, &request);
  finish (&request, bytes);
}

static void
receive_from (int other, void *data, int bytes)
{
  Handle request;

  mpi.Irecv (data, bytes, mpi.byte, other, 0, mpi.world, &request);
  finish (&request, bytes);
}

/* With the other rank of the pair. @bytes is a multiple of the piece. */
static void
exchange (int bytes)
{
  Handle requests[2 * MAX_BYTES / PIECE_BYTES];
  int n = 0;

  for (int at = 0; at < bytes; at += PIECE_BYTES)
    {
      mpi.Irecv ((char *) incoming + at, PIECE_BYTES, mpi.byte, rank ^ 1, 0, mpi.world, &requests[n++]);
      mpi.Isend ((char *) outgoing + at, PIECE_BYTES, mpi.byte, rank ^ 1, 0, mpi.world, &requests[n++]);
    }
  while (n > 0)
    finish (&requests[--n], 0);
}

/* On a busy machine both ranks may be left on one processor, where each message waits out a time slice. */
static void
move_apart (void)
{
  int cpu = sched_getcpu ();
  cpu_set_t cpus;

  if (rank == 0)
    send_to (1, &cpu, sizeof cpu);
  else
    receive_from (0, &cpu, sizeof cpu);
  if (cpu < 0 || sched_getaffinity (0, sizeof cpus, &cpus) < 0)
    return;
  CPU_CLR (cpu, &cpus);
  if (rank == 0)
    {
      CPU_ZERO (&cpus);
      CPU_SET (cpu, &cpus);
    }
  /* This fails, and so changes nothing, if no processor is left. */
  sched_setaffinity (0, sizeof cpus, &cpus);
}

/* Each returns the time of one try, as rank 0 sees it. */
typedef double (*Try) (int bytes);

static double
try_pair (int bytes)
{
  double start_s = now_s ();

  if (rank == 0)
    send_to (1, outgoing, bytes);
  receive_from (1 - rank, incoming, bytes);
  if (rank == 1)
    send_to (0, outgoing, bytes);
  return (now_s () - start_s) / 2;
}

/* The root returns from MPI_Bcast once its own sends are buffered, so the others confirm. */
static double
try_broadcast (int bytes)
{
  double start_s = now_s ();

  mpi.Bcast (rank == 0 ? outgoing : incoming, bytes, mpi.byte, 0, mpi.world);
  if (rank != 0)
    send_to (0, outgoing, 0);
  for (int other = 1; rank == 0 && other < n_ranks; other++)
    receive_from (other, incoming, 0);
  return now_s () - start_s;
}

static int
grow (int bytes, double seconds)
{
  int is_long = seconds > ENOUGH_S && seconds > ENOUGH_LATENCIES * latency_s;
  int is_steady = seconds < STEADY_GROWTH * previous_s;

  if (bytes >= MAX_BYTES || (bytes >= ENOUGH_BYTES && (seconds > TOO_LONG_S || (is_long && is_steady))))
    return 0;
  if (bytes >= BULK_BYTES)
    return 2 * bytes;
  return bytes * (bytes < 1024 ? 16 : 8);
}

/* Other work can only add to a time, so the shortest is the link's own. The last try names the next size. */
static void
time_size (Try try, int bytes)
{
  double start_s = now_s ();
  double least_s = 0;

  for (int n = 1; outgoing[0] == bytes; n++)
    {
      double repeat_for_s =
          bytes > BULK_BYTES && least_s > LEAP * previous_s ? REPEAT_LEAP_FOR_S : REPEAT_FOR_S;
      double seconds;

      if (n == MAX_REPEATS ||
          (n >= (least_s > SLOW_TRY_S ? 2 : MIN_REPEATS) && now_s () - start_s > repeat_for_s))
        outgoing[0] = grow (bytes, least_s);
      seconds = try (bytes);
      if (n == 1 || seconds < least_s)
        least_s = seconds;
    }
  if (bytes == MIN_BYTES)
    latency_s = least_s;
  previous_s = least_s;
  printf ("point %d %.9f\n", bytes, least_s);
}

/* Rank 0 chooses the sizes. The first message, which also makes the connections, is not timed. */
static void
time_sizes (Try try)
{
  int bytes = MIN_BYTES;

  outgoing[0] = bytes;
  try (bytes);
  while (bytes > 0)
    {
      stay_alive ();
      if (rank == 0)
        time_size (try, bytes);
      else
        do
          try (bytes);
        while (incoming[0] == bytes);
      bytes = rank == 0 ? outgoing[0] : incoming[0];
    }
}

/* Asleep, so as to take nothing from ranks that measure. The line shows the probe's job that the trial is
 * alive. */
static void
meet (void)
{
  Handle request;
  int done = 0;

  mpi.Ibarrier (mpi.world, &request);
  while (mpi.Test (&request, &done, NULL), !done)
    usleep (IDLE_NAP_US);
  stay_alive ();
  if (rank == 0)
    puts ("met");
}

/* Both ways at once, so that it does not matter which end of a pair is on which side of a shared link.
 * Returns the rate each way. *@bytes carries the size of a message from one stream to the next. */
static double
stream (int *bytes)
{
  int leads = rank % 2 == 0;
  double start_s = now_s ();
  double last_s = 0;
  double total = 0;

  for (int next = *bytes; next > 0; next = leads ? outgoing[0] : incoming[0])
    {
      double began_s = now_s ();
      int is_short = total > 0 && last_s < MIN_EXCHANGE_S && next < MAX_BYTES;

      *bytes = next;
      outgoing[0] = began_s - start_s > STREAM_S ? 0 : is_short ? 2 * next : next;
      exchange (next);
      total += next;
      last_s = now_s () - began_s;
    }
  return total / (now_s () - start_s);
}

static void
time_together (void)
{
  int bytes = BULK_BYTES;
  double rates[2] = { 0 };

  exchange (PIECE_BYTES);
  for (int pair = 0; pair < n_ranks / 2; pair++)
    {
      meet ();
      if (rank / 2 == pair)
        rates[0] = stream (&bytes);
    }
  meet ();
  rates[1] = stream (&bytes);
  meet ();
  if (rank != 0 && rank % 2 == 0)
    send_to (0, rates, sizeof rates);
  for (int leader = 0; rank == 0 && leader < n_ranks; leader += 2)
    {
      if (leader > 0)
        receive_from (leader, rates, sizeof rates);
      printf ("rates %.0f %.0f\n", rates[0], rates[1]);
    }
}

int
main (int argc, char **argv)
{
  if (argc < 2)
    {
      (void) fputs ("This is a part of \"gridhelmctl network probe\".\n", stderr);
      return 2;
    }
  load (argv[1]);
  /* With only a library, it tells whether that will do. */
  if (argc < 4)
    _exit (EXIT_SUCCESS);
  patience_s = (unsigned) strtoul (argv[3], NULL, 10);
  (void) setvbuf (stdout, NULL, _IOLBF, 0);
  /* Untouched pages are all one page of zeros, which would be copied from the cache. */
  memset (outgoing, 1, sizeof outgoing);
  stay_alive ();
  mpi.Init (&argc, &argv);
  mpi.Comm_rank (mpi.world, &rank);
  mpi.Comm_size (mpi.world, &n_ranks);
  if (n_ranks == 2)
    move_apart ();
  if (strcmp (argv[2], "together") == 0)
    time_together ();
  else
    time_sizes (strcmp (argv[2], "pair") == 0 ? try_pair : try_broadcast);
  if (rank == 0)
    puts ("done");
  mpi.Finalize ();
  /* What Open MPI leaves allocated is not for a leak checker to report. */
  _exit (EXIT_SUCCESS);
}
