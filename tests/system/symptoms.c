/* symptoms KIND [HOST]: a program with one planted cause of slowness, or none. It goes on until the file
 * "stop" exists, so that a test can wait for the diagnosis however busy the machine is. Work is counted in
 * CPU time, which other load does not change.
 *
 * symptoms unsampled COMMAND...: runs COMMAND where the kernel refuses to sample, as Debian's does for users.
 */
#include <errno.h>
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/fuse.h>
#include <linux/seccomp.h>
#include <mpi.h>
#include <pthread.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#define ROUND_S 0.05
#define SERVER_DELAY_US 100000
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

/* The file "leave" ends rank 1 on the spot. */
static int
is_stopped (void)
{
  const char *rank = getenv ("OMPI_COMM_WORLD_RANK");

  if (rank && strcmp (rank, "1") == 0 && access ("leave", F_OK) == 0)
    _exit (0);
  return access ("stop", F_OK) == 0;
}

static void *
compute_until_stopped (void *unused)
{
  while (!is_stopped ())
    compute (ROUND_S);
  return unused;
}

/* Every copy takes the same core, which keeps the tests cheap. */
static void
take_one_core (void)
{
  cpu_set_t cpus;
  int first = 0;

  sched_getaffinity (0, sizeof cpus, &cpus);
  while (!CPU_ISSET (first, &cpus))
    first++;
  CPU_ZERO (&cpus);
  CPU_SET (first, &cpus);
  sched_setaffinity (0, sizeof cpus, &cpus);
}

static void
run_threads (void)
{
  pthread_t thread;

  for (int i = 1; i < N_THREADS; i++)
    pthread_create (&thread, NULL, compute_until_stopped, NULL);
  compute_until_stopped (NULL);
}

/* The one page is thrown out of memory and touched again, as happens to a job that is swapped. */
static void
page_in_and_out (void)
{
  static char page[PAGE_BYTES] = "data";
  int fd = open (".", O_TMPFILE | O_RDWR | O_DSYNC, 0600);
  volatile char *mapped = mmap (NULL, PAGE_BYTES, PROT_READ, MAP_SHARED, fd, 0);

  if (write (fd, page, PAGE_BYTES) < 0)
    abort ();
  while (!is_stopped ())
    {
      madvise ((void *) mapped, PAGE_BYTES, MADV_DONTNEED);
      posix_fadvise (fd, 0, 0, POSIX_FADV_DONTNEED);
      page[0] = *mapped;
    }
}

/* A file server that takes its time to say that it has no such file. */
static void *
serve_slowly (void *device)
{
  static struct
  {
    struct fuse_in_header header;
    char body[2 * FUSE_MIN_READ_BUFFER];
  } request;

  while (read (*(int *) device, &request, sizeof request) > 0)
    {
      int greeting = request.header.opcode == FUSE_INIT;
      struct
      {
        struct fuse_out_header header;
        struct fuse_init_out body;
      } reply = { { greeting ? sizeof reply : sizeof reply.header, greeting ? 0 : -ENOENT,
                    request.header.unique },
                  { FUSE_KERNEL_VERSION, FUSE_KERNEL_MINOR_VERSION } };

      usleep (SERVER_DELAY_US);
      if (write (*(int *) device, &reply, reply.header.len) < 0)
        break;
    }
  return NULL;
}

/* The mount is in a namespace of this process alone. */
static void
use_slow_server (void)
{
  static int device;
  pthread_t server;
  char options[64];

  device = open ("/dev/fuse", O_RDWR);
  snprintf (options, sizeof options, "fd=%d,rootmode=40000,user_id=0,group_id=0", device);
  if (mkdir ("remote", 0700) < 0 || unshare (CLONE_NEWNS) < 0 ||
      mount (NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL) < 0 ||
      mount ("slow", "remote", "fuse", 0, options) < 0)
    abort ();
  pthread_create (&server, NULL, serve_slowly, &device);
  while (!is_stopped () && access ("remote/file", F_OK) < 0)
    ;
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
  while (!stop && strcmp (kind, "hello") != 0 && strcmp (kind, "epilogue") != 0)
    {
      if (strcmp (kind, "talk") == 0)
        MPI_Sendrecv (sent, sizeof sent, MPI_CHAR, (rank + 1) % n_ranks, 0, received, sizeof received,
                      MPI_CHAR, MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
      else if (strcmp (kind, "chat") == 0)
        MPI_Barrier (MPI_COMM_WORLD);
      else if (strcmp (kind, "imbalance") == 0)
        compute (rank == 1 ? 5 * ROUND_S : ROUND_S);
      else
        compute (slow_host && strcmp (host, slow_host) == 0 ? 5 * ROUND_S : ROUND_S);
      stop = is_stopped ();
      MPI_Allreduce (MPI_IN_PLACE, &stop, 1, MPI_INT, MPI_MAX, MPI_COMM_WORLD);
    }
  MPI_Finalize ();
  if (strcmp (kind, "epilogue") == 0)
    compute_until_stopped (NULL);
}

static void
run_unsampled (char **command)
{
  struct sock_filter rules[] = {
    BPF_STMT (BPF_LD | BPF_W | BPF_ABS, offsetof (struct seccomp_data, nr)),
    BPF_JUMP (BPF_JMP | BPF_JEQ | BPF_K, SYS_perf_event_open, 0, 1),
    BPF_STMT (BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EACCES),
    BPF_STMT (BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
  };
  struct sock_fprog filter = { sizeof rules / sizeof *rules, rules };

  if (prctl (PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
      prctl (PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) == 0)
    execvp (command[0], command);
  abort ();
}

int
main (int argc, char **argv)
{
  if (argc < 2)
    return 2;
  if (strcmp (argv[1], "unsampled") == 0)
    run_unsampled (argv + 2);
  take_one_core ();
  if (strcmp (argv[1], "compute") == 0)
    compute_until_stopped (NULL);
  else if (strcmp (argv[1], "threads") == 0)
    run_threads ();
  else if (strcmp (argv[1], "page") == 0)
    page_in_and_out ();
  else if (strcmp (argv[1], "remote") == 0)
    use_slow_server ();
  else
    run_ranks (argv[1], argv[2]);
  return 0;
}
