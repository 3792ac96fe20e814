/* Splits a square again and again until each cell holds at most one point, as a task tree.
 *
 *     cc -O2 -o quadtree quadtree.c cells.c
 *     ./quadtree --svg serial.svg
 *     qsub -cwd -sync y ./quadtree --svg tree.svg
 *
 * The points lie in clusters, so most of the work is in a few places. Every task does the same: it works
 * through its cells, asks the grid now and then whether to split, and if so hands its fullest cells to
 * children. In the end it adds their leaves to its own. Outside a job it works alone.
 *
 * Finding a leaf takes no time to speak of, so each point costs --cost microseconds, in place of whatever a
 * real program would compute there. */
#include "cells.h"

#include <errno.h>
#include <getopt.h>
#include <spawn.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define ASK_EVERY_US 50000
#define PAY_EVERY_US 5000
/* Keeps a child's result well under the grid's limit of 4 MiB. */
#define MAX_CHILD_POINTS 10000

#define USAGE                                                                 \
  "Usage: quadtree [OPTION...]\n"                                             \
  "  --points N   how many there are (5000)\n"                                \
  "  --seed N     where the clusters lie (1)\n"                               \
  "  --cost N     microseconds of work for each point (1000)\n"               \
  "  --sleep      sleep for that time, to try many hosts on few processors\n" \
  "  --svg FILE   draw the cells, coloured by host\n"                         \
  "  --serial     work alone, even inside a job\n"                            \
  "  --even N     cut the square N times in advance, into 4^N children that work alone\n"

#ifndef _GNU_SOURCE
extern char **environ;
#endif

typedef struct
{
  long n_points, seed, cost_us, even;
  bool sleeps, serial, child;
  const char *svg;
  const char *program;
} Options;

typedef struct
{
  const Options *options;
  Cell *cells; /* still to do, as a stack */
  size_t n_cells;
  size_t n_points; /* in those */
  size_t n_children;
  Answer answer;
} Task;

/* The grid */

static FILE *
open_scratch (void)
{
  FILE *file = tmpfile ();

  if (!file)
    die ("cannot make a temporary file");
  return file;
}

/* Runs a command with @input, which may be NULL. Returns its output, or NULL if it failed. */
static FILE *
run (const char *const *argv, FILE *input)
{
  FILE *output = open_scratch ();
  posix_spawn_file_actions_t actions;
  int status = -1;
  pid_t pid;

  posix_spawn_file_actions_init (&actions);
  if (input && fseek (input, 0, SEEK_SET) != 0)
    die ("cannot write a temporary file");
  if (input)
    posix_spawn_file_actions_adddup2 (&actions, fileno (input), STDIN_FILENO);
  posix_spawn_file_actions_adddup2 (&actions, fileno (output), STDOUT_FILENO);
  if (posix_spawnp (&pid, argv[0], &actions, NULL, (char *const *) argv, environ) == 0)
    waitpid (pid, &status, 0);
  posix_spawn_file_actions_destroy (&actions);
  if (status == 0 && fseek (output, 0, SEEK_SET) == 0)
    return output;
  fclose (output);
  return NULL;
}

static size_t
ask_for_pieces (const Task *task)
{
  char work[32], pieces[32] = "1";
  FILE *output;

  snprintf (work, sizeof work, "%f", (double) task->n_points * (double) task->options->cost_us / 1e6 + 1e-6);
  output = run ((const char *[]){ "gridhelmctl", "task", "should-split", "--work", work, NULL }, NULL);
  if (output && !fgets (pieces, sizeof pieces, output))
    die ("the grid gave no answer");
  if (output)
    fclose (output);
  return strtoul (pieces, NULL, 10);
}

/* May fail, as at a cap on the owner's jobs. */
static bool
spawn (Task *task, Cell cell)
{
  const Options *options = task->options;
  char cost[32];
  const char *argv[10] = { "gridhelmctl", "task", "spawn", options->program, "--child", "--cost", cost };
  const char **more = &argv[7];
  FILE *input = open_scratch ();
  FILE *output;

  snprintf (cost, sizeof cost, "%ld", options->cost_us);
  if (options->sleeps)
    *more++ = "--sleep";
  if (options->even)
    *more = "--serial";
  write_cell (input, cell);
  output = run (argv, input);
  fclose (input);
  if (!output)
    return false;
  fclose (output);
  task->n_children++;
  return true;
}

static void
collect (Task *task)
{
  FILE *results = run ((const char *[]){ "gridhelmctl", "task", "wait", NULL }, NULL);

  if (!results)
    die ("a child failed");
  read_leaves (results, &task->answer);
  fclose (results);
}

/* The work */

static void
push (Task *task, Cell cell)
{
  task->cells = grow (task->cells, task->n_cells, sizeof cell);
  task->cells[task->n_cells++] = cell;
  task->n_points += cell.n_points;
}

static Cell
take (Task *task, size_t index)
{
  Cell cell = task->cells[index];

  task->cells[index] = task->cells[--task->n_cells];
  task->n_points -= cell.n_points;
  return cell;
}

static void
push_quarters (Task *task, Cell cell)
{
  Cell quarters[4];

  split (cell, quarters);
  for (int i = 0; i < 4; i++)
    push (task, quarters[i]);
}

/* Keeps one piece, and gives away a cell for each of the others. A child whose cell is still too full will
 * find idle slots in its turn. */
static void
hand_out (Task *task, size_t n_pieces)
{
  size_t fair_share = task->n_points / n_pieces;

  while (n_pieces > 1 && task->n_points > fair_share)
    {
      size_t fullest = 0;
      Cell cell;

      for (size_t i = 1; i < task->n_cells; i++)
        if (task->cells[i].n_points > task->cells[fullest].n_points)
          fullest = i;
      if (is_leaf (task->cells[fullest]))
        return;
      cell = take (task, fullest);
      if (cell.n_points > fair_share * 3 / 2 || cell.n_points > MAX_CHILD_POINTS)
        push_quarters (task, cell);
      else if (spawn (task, cell))
        n_pieces--;
      else
        {
          push (task, cell);
          return;
        }
    }
}

/* What one would do without task trees, for comparison. */
static void
hand_out_evenly (Task *task, Cell cell, long n_cuts) /* NOLINT(misc-no-recursion): six levels at most */
{
  Cell quarters[4];

  if (n_cuts == 0 || is_leaf (cell))
    {
      if (!spawn (task, cell))
        push (task, cell);
      return;
    }
  split (cell, quarters);
  for (int i = 0; i < 4; i++)
    hand_out_evenly (task, quarters[i], n_cuts - 1);
}

static void
pay (const Options *options, long cost_us)
{
  clock_t until = clock () + (clock_t) ((double) cost_us * CLOCKS_PER_SEC / 1e6);

  if (options->sleeps)
    nanosleep (&(struct timespec){ cost_us / 1000000, cost_us % 1000000 * 1000 }, NULL);
  while (!options->sleeps && clock () < until)
    ;
}

static void
work (Task *task, bool alone)
{
  const char *host = getenv ("HOSTNAME");
  long since_asking_us = ASK_EVERY_US, unpaid_us = 0;

  while (task->n_cells > 0)
    {
      Cell cell;

      if (!alone && since_asking_us >= ASK_EVERY_US)
        {
          since_asking_us = 0;
          hand_out (task, ask_for_pieces (task));
          continue;
        }
      cell = take (task, task->n_cells - 1);
      if (!is_leaf (cell))
        {
          push_quarters (task, cell);
          continue;
        }
      add_leaf (&task->answer, (Leaf){ cell.x, cell.y, cell.side, cell.n_points > 0, 0 },
                host ? host : "here");
      unpaid_us += cell.n_points > 0 ? task->options->cost_us : 0;
      if (unpaid_us >= PAY_EVERY_US || task->n_cells == 0)
        {
          pay (task->options, unpaid_us);
          since_asking_us += unpaid_us;
          unpaid_us = 0;
        }
    }
}

/* The command line */

static long
read_number (const char *option, long most)
{
  char *end;
  long number;

  errno = 0;
  number = strtol (optarg, &end, 10);
  if (errno == 0 && end != optarg && !*end && number >= 0 && number <= most)
    return number;
  fprintf (stderr, "quadtree: --%s takes a number from 0 to %ld, not \"%s\"\n", option, most, optarg);
  exit (2);
}

static Options
read_options (int argc, char **argv)
{
  static const struct option known[] = {
    { "points", 1, NULL, 'p' }, { "seed", 1, NULL, 'r' },  { "cost", 1, NULL, 'c' },
    { "even", 1, NULL, 'e' },   { "svg", 1, NULL, 'o' },   { "sleep", 0, NULL, 'z' },
    { "serial", 0, NULL, 's' }, { "child", 0, NULL, 'k' }, { "help", 0, NULL, 'h' },
    { NULL, 0, NULL, 0 },
  };
  Options options = { .n_points = 5000, .seed = 1, .cost_us = 1000, .program = argv[0] };
  int code;

  while ((code = getopt_long (argc, argv, "h", known, NULL)) != -1 && code != 'h' && code != '?')
    {
      options.n_points = code == 'p' ? read_number ("points", 1000000) : options.n_points;
      options.seed = code == 'r' ? read_number ("seed", INT32_MAX) : options.seed;
      options.cost_us = code == 'c' ? read_number ("cost", 60000000) : options.cost_us;
      options.even = code == 'e' ? read_number ("even", 6) : options.even;
      options.svg = code == 'o' ? optarg : options.svg;
      options.sleeps |= code == 'z';
      options.serial |= code == 's';
      options.child |= code == 'k';
    }
  if (code == -1 && optind == argc)
    return options;
  fputs (USAGE, code == 'h' ? stdout : stderr);
  exit (code == 'h' ? EXIT_SUCCESS : 2);
}

static void
save_svg (const char *path, const Answer *answer)
{
  FILE *file = fopen (path, "w");

  if (file)
    write_svg (file, answer);
  if (file && !ferror (file) && fclose (file) == 0)
    return;
  perror (path);
  die ("cannot write the picture");
}

int
main (int argc, char **argv)
{
  Options options = read_options (argc, argv);
  Cell whole = options.child ? read_cell (stdin) : make_clustered (options.n_points, options.seed);
  bool alone = options.serial || !getenv ("GRIDHELM_ATTEMPT");
  Task task = { .options = &options };

  if (options.even && !alone)
    hand_out_evenly (&task, whole, options.even);
  else
    push (&task, whole);
  work (&task, alone || options.even);
  if (task.n_children > 0)
    collect (&task);

  (options.child ? write_leaves : write_summary) (stdout, &task.answer);
  if (options.svg)
    save_svg (options.svg, &task.answer);
  clear_answer (&task.answer);
  free (task.cells);
  free (whole.points);
  return fflush (stdout) == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
