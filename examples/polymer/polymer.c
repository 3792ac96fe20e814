/* Grows a chain of N charged beads, and sums their screened repulsion with MPI.
 *
 *     mpicc -O2 -o polymer polymer.c -lm
 *     mpirun -n 6 ./polymer 20000
 *
 * Each bead's place depends on all those before it, so rank 0 grows the chain alone: that is the serial part.
 * The pairs are then dealt out evenly among all ranks, rank 0 included. */
#include <math.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

#define DEFAULT_LENGTH 10000
#define MAX_LENGTH 10000000
#define SCREENING_LENGTH 50.0

typedef struct
{
  double x, y, z;
} Bead;

static double
square_distance (Bead a, Bead b)
{
  return (a.x - b.x) * (a.x - b.x) + (a.y - b.y) * (a.y - b.y) + (a.z - b.z) * (a.z - b.z);
}

static Bead
step_from (Bead bead, unsigned short seed[3])
{
  double z = 2 * erand48 (seed) - 1, angle = 2 * M_PI * erand48 (seed), radius = sqrt (1 - z * z);

  return (Bead){ bead.x + radius * cos (angle), bead.y + radius * sin (angle), bead.z + z };
}

static int
count_neighbours (const Bead *chain, int length, Bead bead)
{
  int count = 0;

  for (int i = 0; i < length; i++)
    count += square_distance (chain[i], bead) < 0.9;
  return count;
}

/* A step that lands among other beads gets one more try. */
static void
grow (Bead *chain, int length)
{
  unsigned short seed[3] = { 1, 2, 3 };

  for (int i = 1; i < length; i++)
    {
      chain[i] = step_from (chain[i - 1], seed);
      if (count_neighbours (chain, i, chain[i]) > 0)
        chain[i] = step_from (chain[i - 1], seed);
    }
}

/* Later beads have more pairs, so the ranks take beads in turn. */
static double
sum_energy (const Bead *chain, int length, int first, int step)
{
  double energy = 0;

  for (int i = first; i < length; i += step)
    for (int j = 0; j < i; j++)
      {
        double distance = sqrt (square_distance (chain[i], chain[j]));

        energy += exp (-distance / SCREENING_LENGTH) / distance;
      }
  return energy;
}

static void
simulate (Bead *chain, int length, int rank, int n_ranks)
{
  double start = MPI_Wtime (), grown, own, energy;

  if (rank == 0)
    grow (chain, length);
  grown = MPI_Wtime ();
  MPI_Bcast (chain, 3 * length, MPI_DOUBLE, 0, MPI_COMM_WORLD);
  own = sum_energy (chain, length, rank, n_ranks);
  MPI_Reduce (&own, &energy, 1, MPI_DOUBLE, MPI_SUM, 0, MPI_COMM_WORLD);
  if (rank == 0)
    printf ("Energy a bead: %.4f\nTime: %.3f s, of which %.3f s serial\n", energy / length,
            MPI_Wtime () - start, grown - start);
}

int
main (int argc, char **argv)
{
  char *end = NULL;
  long length = argc == 2 ? strtol (argv[1], &end, 10) : DEFAULT_LENGTH;
  int rank, n_ranks, status = 0;
  Bead *chain = NULL;

  MPI_Init (&argc, &argv);
  MPI_Comm_rank (MPI_COMM_WORLD, &rank);
  MPI_Comm_size (MPI_COMM_WORLD, &n_ranks);
  if (argc > 2 || (end && *end) || length < 1 || length > MAX_LENGTH)
    status = 2;
  else if ((chain = calloc (length, sizeof *chain)))
    simulate (chain, (int) length, rank, n_ranks);
  else
    {
      perror (argv[0]);
      MPI_Abort (MPI_COMM_WORLD, 1);
    }
  if (status != 0 && rank == 0)
    fprintf (stderr, "Usage: %s [N], where N is the number of beads, from 1 to %d\n", argv[0], MAX_LENGTH);
  free (chain);
  MPI_Finalize ();
  return status;
}
