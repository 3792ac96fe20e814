/* Counts the primes up to N with MPI.
 *
 *     mpicc -O2 -o primes primes.c
 *     mpirun -n 6 ./primes 50000
 *
 * Rank 0 collects and the other ranks work; alone, it does both. Large numbers take longer to test, so 1..N
 * is cut into two ranges for each worker, and each takes one from either end. With N = 100 and five workers,
 * the first has 1-10 and 91-100, the second 11-20 and 81-90, and so on. */
#include <errno.h>
#include <mpi.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define DEFAULT_LIMIT 50000

/* The numbers above "after", up to and including "last". */
typedef struct
{
  long long after;
  long long last;
} Range;

typedef struct
{
  Range low;
  Range high;
  long long count;
  char host[MPI_MAX_PROCESSOR_NAME];
} Share;

/* Trial division, and not a sieve, since the point is to keep processors busy. */
static bool
is_prime (long long number)
{
  if (number % 2 == 0)
    return number == 2;
  for (long long divisor = 3; divisor <= number / divisor; divisor += 2)
    if (number % divisor == 0)
      return false;
  return number > 1;
}

static long long
count_primes (Range range)
{
  long long count = 0;

  for (long long number = range.last; number > range.after; number--)
    count += is_prime (number);
  return count;
}

/* The first limit % n_ranges ranges are longer by one. */
static Range
get_range (long long limit, int index, int n_ranges)
{
  long long length = limit / n_ranges;
  long long longer = limit % n_ranges;
  long long after = index * length + (index < longer ? index : longer);

  return (Range){ after, after + length + (index < longer) };
}

static void
work (Share *share, long long limit, int worker, int n_workers)
{
  share->low = get_range (limit, worker, 2 * n_workers);
  share->high = get_range (limit, 2 * n_workers - 1 - worker, 2 * n_workers);
  share->count = count_primes (share->low) + count_primes (share->high);
}

static bool
parse_limit (const char *text, long long *limit)
{
  char *end;

  errno = 0;
  *limit = strtoll (text, &end, 10);
  return errno == 0 && end != text && *end == '\0' && *limit >= 0;
}

static void
print_hosts (const Share *shares, int n_ranks)
{
  printf ("Hosts:");
  for (int rank = 0; rank < n_ranks; rank++)
    {
      int first = 0;

      while (strcmp (shares[first].host, shares[rank].host) != 0)
        first++;
      if (first == rank)
        printf (" %s", shares[rank].host);
    }
  printf ("\n");
}

static void
print_share (const Share *share, int rank)
{
  printf ("Rank %d on %s found %lld in %lld-%lld", rank, share->host, share->count, share->low.after + 1,
          share->low.last);
  if (share->high.last > share->high.after)
    printf (" and %lld-%lld", share->high.after + 1, share->high.last);
  printf ("\n");
}

static void
print_result (const Share *shares, int n_ranks, long long limit, double seconds)
{
  long long count = 0;

  for (int rank = 0; rank < n_ranks; rank++)
    count += shares[rank].count;
  printf ("Primes up to %lld: %lld\n", limit, count);
  printf ("Time: %.3f s\n", seconds);
  print_hosts (shares, n_ranks);
  for (int rank = 0; rank < n_ranks; rank++)
    if (shares[rank].low.last > shares[rank].low.after)
      print_share (&shares[rank], rank);
}

int
main (int argc, char **argv)
{
  long long limit = DEFAULT_LIMIT;
  Share share = { 0 };
  Share *shares = NULL;
  int rank, n_ranks, length;
  double start;

  MPI_Init (&argc, &argv);
  MPI_Comm_rank (MPI_COMM_WORLD, &rank);
  MPI_Comm_size (MPI_COMM_WORLD, &n_ranks);
  if (argc > 2 || (argc == 2 && !parse_limit (argv[1], &limit)))
    {
      if (rank == 0)
        fprintf (stderr, "Usage: %s [N], where N is a whole number in digits, from 0 to 2^63 - 1\n", argv[0]);
      MPI_Finalize ();
      return 2;
    }
  if (rank == 0 && !(shares = calloc (n_ranks, sizeof *shares)))
    {
      perror (argv[0]);
      return MPI_Abort (MPI_COMM_WORLD, 1);
    }

  start = MPI_Wtime ();
  MPI_Get_processor_name (share.host, &length);
  if (n_ranks == 1)
    work (&share, limit, 0, 1);
  else if (rank > 0)
    work (&share, limit, rank - 1, n_ranks - 1);
  MPI_Gather (&share, sizeof share, MPI_BYTE, shares, sizeof share, MPI_BYTE, 0, MPI_COMM_WORLD);
  if (rank == 0)
    print_result (shares, n_ranks, limit, MPI_Wtime () - start);

  free (shares);
  MPI_Finalize ();
  return 0;
}
