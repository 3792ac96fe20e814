/* Makes an ensemble forecast of Lorenz's toy weather with MPI, with N members.
 *
 *     mpicc -O2 -o forecast forecast.c -lm
 *     mpirun -n 6 ./forecast 20000
 *
 * The starts come from one long run, whose every step needs the last, so rank 0 makes them alone: that is the
 * serial part. The members are then dealt out evenly among all ranks, rank 0 included. */
#include <math.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

#define DEFAULT_MEMBERS 1000
#define MAX_MEMBERS 10000000
#define TIME_STEP 1e-4
#define STEPS_BETWEEN_STARTS 20000
#define FORECAST_STEPS 40000
#define START_ERROR 1e-3

typedef struct
{
  double x, y, z;
} Weather;

/* Lorenz, "Deterministic Nonperiodic Flow", 1963. Each variable is stepped with the newest of the others. */
static Weather
advance (Weather now, int n_steps)
{
  for (int i = 0; i < n_steps; i++)
    {
      now.x += TIME_STEP * 10 * (now.y - now.x);
      now.y += TIME_STEP * (now.x * (28 - now.z) - now.y);
      now.z += TIME_STEP * (now.x * now.y - 8.0 / 3 * now.z);
    }
  return now;
}

static void
make_starts (Weather *starts, int n_members)
{
  Weather now = { 1, 1, 20 };

  for (int i = 0; i < n_members; i++)
    starts[i] = now = advance (now, STEPS_BETWEEN_STARTS);
}

/* How many times over an error in the start has doubled by the end of the forecast. */
static double
count_doublings (Weather start)
{
  Weather right = advance (start, FORECAST_STEPS);
  Weather wrong = advance ((Weather){ start.x + START_ERROR, start.y, start.z }, FORECAST_STEPS);

  return log2 (hypot (hypot (wrong.x - right.x, wrong.y - right.y), wrong.z - right.z) / START_ERROR);
}

static void
forecast (Weather *starts, int n_members, int rank, int n_ranks)
{
  double begun = MPI_Wtime (), started, own = 0, total;

  if (rank == 0)
    make_starts (starts, n_members);
  started = MPI_Wtime ();
  MPI_Bcast (starts, 3 * n_members, MPI_DOUBLE, 0, MPI_COMM_WORLD);
  for (int i = rank; i < n_members; i += n_ranks)
    own += count_doublings (starts[i]);
  MPI_Reduce (&own, &total, 1, MPI_DOUBLE, MPI_SUM, 0, MPI_COMM_WORLD);
  if (rank == 0)
    printf ("Doublings of the error: %.4f\nTime: %.3f s, of which %.3f s serial\n", total / n_members,
            MPI_Wtime () - begun, started - begun);
}

int
main (int argc, char **argv)
{
  char *end = NULL;
  long n_members = argc == 2 ? strtol (argv[1], &end, 10) : DEFAULT_MEMBERS;
  int rank, n_ranks, status = 0;
  Weather *starts = NULL;

  MPI_Init (&argc, &argv);
  MPI_Comm_rank (MPI_COMM_WORLD, &rank);
  MPI_Comm_size (MPI_COMM_WORLD, &n_ranks);
  if (argc > 2 || (end && *end) || n_members < 1 || n_members > MAX_MEMBERS)
    status = 2;
  else if ((starts = calloc (n_members, sizeof *starts)))
    forecast (starts, (int) n_members, rank, n_ranks);
  else
    {
      perror (argv[0]);
      MPI_Abort (MPI_COMM_WORLD, 1);
    }
  if (status != 0 && rank == 0)
    fprintf (stderr, "Usage: %s [N], where N is the number of members, from 1 to %d\n", argv[0], MAX_MEMBERS);
  free (starts);
  MPI_Finalize ();
  return status;
}
