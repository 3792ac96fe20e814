/* Estimates the area of the Mandelbrot set with MPI, on a lattice of N by N points.
 *
 *     mpicc -O2 -o mandelbrot mandelbrot.c
 *     mpirun -n 6 ./mandelbrot 2000
 *
 * Rows differ widely in cost, so rank 0 hands them out on request, and a fast worker simply does more of
 * them. Alone, rank 0 does them all. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#define DEFAULT_SIZE 1000
#define MAX_SIZE 1000000
#define MAX_ITERATIONS 2000
#define SIDE 2.5     /* of the square from -2 - 1.25i, which holds the set */
#define ROWS_AHEAD 4 /* so that a worker never waits for its next row */
#define NAP_NS 2000000
#define NO_MORE_ROWS (-1)

static int
is_in_set (double real, double imaginary)
{
  double x = 0, y = 0;

  for (int i = 0; i < MAX_ITERATIONS; i++)
    {
      double next_x = x * x - y * y + real;

      y = 2 * x * y + imaginary;
      x = next_x;
      if (x * x + y * y > 4)
        return 0;
    }
  return 1;
}

static int
count_row (int row, int size)
{
  int count = 0;

  for (int column = 0; column < size; column++)
    count += is_in_set (SIDE * (column + 0.5) / size - 2, SIDE * ((row + 0.5) / size - 0.5));
  return count;
}

static void
work (int size)
{
  for (;;)
    {
      int row, count;

      MPI_Recv (&row, 1, MPI_INT, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
      if (row == NO_MORE_ROWS)
        return;
      count = count_row (row, size);
      MPI_Send (&count, 1, MPI_INT, 0, 0, MPI_COMM_WORLD);
    }
}

/* MPI_Recv alone would spin, and take a processor from a worker on the same host. */
static int
receive_count (int *worker)
{
  MPI_Status status;
  int arrived, count;

  while (MPI_Iprobe (MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, &arrived, &status) == MPI_SUCCESS && !arrived)
    nanosleep (&(struct timespec){ 0, NAP_NS }, NULL);
  *worker = status.MPI_SOURCE;
  MPI_Recv (&count, 1, MPI_INT, *worker, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  return count;
}

static long long
hand_out (int size, int n_workers)
{
  long long total = 0;
  int next = 0, worker;

  for (; next < size && next / n_workers < ROWS_AHEAD; next++)
    MPI_Send (&next, 1, MPI_INT, 1 + next % n_workers, 0, MPI_COMM_WORLD);
  for (int n_done = 0; n_done < size; n_done++, next++)
    {
      total += receive_count (&worker);
      if (next < size)
        MPI_Send (&next, 1, MPI_INT, worker, 0, MPI_COMM_WORLD);
    }
  for (worker = 1; worker <= n_workers; worker++)
    MPI_Send (&(int){ NO_MORE_ROWS }, 1, MPI_INT, worker, 0, MPI_COMM_WORLD);
  return total;
}

static void
lead (int size, int n_workers)
{
  double start = MPI_Wtime ();
  long long total = n_workers > 0 ? hand_out (size, n_workers) : 0;

  for (int row = 0; n_workers == 0 && row < size; row++)
    total += count_row (row, size);
  printf ("Area: %.5f\nTime: %.3f s\n", (double) total * (SIDE / size) * (SIDE / size), MPI_Wtime () - start);
}

int
main (int argc, char **argv)
{
  char *rest = NULL;
  long size = argc > 1 ? strtol (argv[1], &rest, 10) : DEFAULT_SIZE;
  int rank, n_ranks, usable = argc <= 2 && !(rest && *rest) && size >= 1 && size <= MAX_SIZE;

  MPI_Init (&argc, &argv);
  MPI_Comm_size (MPI_COMM_WORLD, &n_ranks);
  MPI_Comm_rank (MPI_COMM_WORLD, &rank);
  if (usable && rank == 0)
    lead ((int) size, n_ranks - 1);
  else if (usable)
    work ((int) size);
  else if (rank == 0)
    fprintf (stderr, "Usage: %s [N], where N is the number of rows, from 1 to %d\n", argv[0], MAX_SIZE);
  MPI_Finalize ();
  return usable ? 0 : 2;
}
