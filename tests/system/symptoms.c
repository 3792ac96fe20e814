/* symptoms KIND [HOST]: a program with one planted cause of slowness, or none. It goes on until the file
 * "stop" exists, so that a test can wait for the diagnosis however busy the machine is. Work is counted in
 * CPU time, which other load does not change. */
#define _GNU_SOURCE
#include <fcntl.h>
#include <mpi.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#define ROUND_S 0.05
#define N_THREADS 4
#define PAGE_BYTES 4096

static double
get_cpu_s (void)
{
  struct timespec now;

  clock_gettime (CLOCK_THREAD_CPUTIME_ID, &now);
  return (double) now.tv_sec + (double) now.tv_nsec / 1e9;
}

static void
compute (double seconds)
{
  for (double end_s = get_cpu_s () + seconds; get_cpu_s () < end_s;)
    for (volatile int i = 0; i < 100000; i++)
      ;
}

static int
is_stopped (void)
{
  return access ("stop", F_OK) == 0;
}

static void *
compute_until_stopped (void *unused)
{
  while (!is_stopped ())
    compute (ROUND_S);
  return unused;
}

static void
crowd_one_core (void)
{
  cpu_set_t one;
  pthread_t thread;

  CPU_ZERO (&one);
  CPU_SET (sched_getcpu (), &one);
  sched_setaffinity (0, sizeof one, &one);
  for (int i = 1; i < N_THREADS; i++)
    pthread_create (&thread, NULL, compute_until_stopped, NULL);
  compute_until_stopped (NULL);
}

/* With @paging, the one page is thrown out of memory and touched again, as happens to a job that is swapped.
 */
static void
use_disk (int paging)
{
  static char page[PAGE_BYTES] = "data";
  int fd = open (".", O_TMPFILE | O_RDWR | O_DSYNC, 0600);
  volatile char *mapped = mmap (NULL, PAGE_BYTES, PROT_READ, MAP_SHARED, fd, 0);

  for (int i = 0; !is_stopped (); i++)
    {
      if ((i == 0 || !paging) && pwrite (fd, page, PAGE_BYTES, 0) < 0)
        abort ();
      if (!paging)
        continue;
      madvise ((void *) mapped, PAGE_BYTES, MADV_DONTNEED);
      posix_fadvise (fd, 0, 0, POSIX_FADV_DONTNEED);
      page[1] = *mapped;
    }
}

static void
run_ranks (const char *kind, const char *slow_host)
{
  static char sent[1 << 17], received[1 << 17];
  char host[MPI_MAX_PROCESSOR_NAME];
  int rank, n_ranks, length, stop = 0;

  MPI_Init (NULL, NULL);
  MPI_Comm_rank (MPI_COMM_WORLD, &rank);
  MPI_Comm_size (MPI_COMM_WORLD, &n_ranks);
  MPI_Get_processor_name (host, &length);
  while (!stop && strcmp (kind, "hello") != 0)
    {
      if (strcmp (kind, "talk") == 0)
        MPI_Sendrecv (sent, sizeof sent, MPI_CHAR, (rank + 1) % n_ranks, 0, received, sizeof received,
                      MPI_CHAR, MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
      else if (strcmp (kind, "imbalance") == 0)
        compute (rank == 1 ? 5 * ROUND_S : ROUND_S);
      else
        compute (slow_host && strcmp (host, slow_host) == 0 ? 5 * ROUND_S : ROUND_S);
      stop = is_stopped ();
      MPI_Allreduce (MPI_IN_PLACE, &stop, 1, MPI_INT, MPI_MAX, MPI_COMM_WORLD);
    }
  MPI_Finalize ();
}

int
main (int argc, char **argv)
{
  if (argc < 2)
    return 2;
  if (strcmp (argv[1], "compute") == 0)
    compute_until_stopped (NULL);
  else if (strcmp (argv[1], "threads") == 0)
    crowd_one_core ();
  else if (strcmp (argv[1], "sync") == 0 || strcmp (argv[1], "page") == 0)
    use_disk (strcmp (argv[1], "page") == 0);
  else
    run_ranks (argv[1], argv[2]);
  return 0;
}
