#include "cells.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define N_CLUSTERS 6
#define PICTURE_SIDE 1000.0

void
die (const char *message)
{
  fprintf (stderr, "quadtree: %s\n", message);
  _Exit (EXIT_FAILURE);
}

void *
grow (void *items, size_t count, size_t item_size)
{
  bool is_full = (count & (count - 1)) == 0; /* its room is a power of two */

  if (is_full && !(items = realloc (items, (count ? 2 * count : 1) * item_size)))
    die ("out of memory");
  return items;
}

static uint64_t
scramble (uint64_t bits)
{
  for (int i = 0; i < 3; i++)
    bits = (bits ^ bits >> 31) * UINT64_C (0xd1342543de82ef95) + 1;
  return bits ^ bits >> 32;
}

static uint32_t
draw (uint64_t *state, uint32_t below)
{
  return (uint32_t) (scramble (++*state) % below);
}

/* Four even draws add up to nearly a bell. */
static uint32_t
draw_near (uint64_t *state, uint32_t centre, uint32_t reach)
{
  uint32_t place = centre - reach;

  for (int i = 0; i < 4; i++)
    place += draw (state, reach / 2);
  return place % SIDE;
}

Cell
make_clustered (size_t n_points, uint64_t seed)
{
  Cell cell = { 0, 0, SIDE, NULL, 0 };
  uint64_t state = scramble (seed);
  Point centres[N_CLUSTERS];

  for (int i = 0; i < N_CLUSTERS; i++)
    {
      centres[i].x = SIDE / 10 + draw (&state, SIDE / 10 * 8);
      centres[i].y = SIDE / 10 + draw (&state, SIDE / 10 * 8);
    }
  for (; cell.n_points < n_points; cell.n_points++)
    {
      Point *point;
      int cluster = 0;

      /* Each cluster has half as many points as the one before, and the rest lie anywhere. */
      while (cluster < N_CLUSTERS && draw (&state, 2))
        cluster++;
      cell.points = grow (cell.points, cell.n_points, sizeof *cell.points);
      point = &cell.points[cell.n_points];
      point->x =
          cluster < N_CLUSTERS ? draw_near (&state, centres[cluster].x, SIDE / 10) : draw (&state, SIDE);
      point->y =
          cluster < N_CLUSTERS ? draw_near (&state, centres[cluster].y, SIDE / 10) : draw (&state, SIDE);
    }
  return cell;
}

static bool
holds (Cell cell, Point point)
{
  return point.x - cell.x < cell.side && point.y - cell.y < cell.side;
}

void
split (Cell cell, Cell quarters[4])
{
  uint32_t half = cell.side / 2;
  Point *rest = cell.points;

  for (uint32_t i = 0; i < 4; i++)
    {
      quarters[i] = (Cell){ cell.x + i % 2 * half, cell.y + i / 2 * half, half, rest, 0 };
      for (Point *point = rest; point < cell.points + cell.n_points; point++)
        if (holds (quarters[i], *point))
          {
            Point other = *rest;

            *rest++ = *point;
            *point = other;
            quarters[i].n_points++;
          }
    }
}

bool
is_leaf (Cell cell)
{
  return cell.n_points <= 1 || cell.side == 1;
}

/* Reads @count numbers from the start of the next line, and returns the rest of it; NULL at the end. */
static const char *
read_line (FILE *file, uint32_t *numbers, int count)
{
  static char line[512];
  char *rest = fgets (line, sizeof line, file);

  for (int i = 0; rest && i < count; i++)
    {
      const char *start = rest;
      unsigned long number = strtoul (start, &rest, 10);

      if (rest == start || number > SIDE)
        die ("a line of the input is malformed");
      numbers[i] = (uint32_t) number;
    }
  if (rest)
    rest[strcspn (rest, "\r\n")] = '\0';
  return rest ? rest + strspn (rest, " ") : NULL;
}

void
write_cell (FILE *file, Cell cell)
{
  fprintf (file, "%" PRIu32 " %" PRIu32 " %" PRIu32 "\n", cell.x, cell.y, cell.side);
  for (size_t i = 0; i < cell.n_points; i++)
    fprintf (file, "%" PRIu32 " %" PRIu32 "\n", cell.points[i].x, cell.points[i].y);
}

Cell
read_cell (FILE *file)
{
  uint32_t numbers[3];
  Cell cell;

  if (!read_line (file, numbers, 3))
    die ("the input is empty");
  cell = (Cell){ numbers[0], numbers[1], numbers[2], NULL, 0 };
  while (read_line (file, numbers, 2))
    {
      Point point = { numbers[0], numbers[1] };

      if (!holds (cell, point))
        die ("a point lies outside its square");
      cell.points = grow (cell.points, cell.n_points, sizeof *cell.points);
      cell.points[cell.n_points++] = point;
    }
  return cell;
}

void
add_leaf (Answer *answer, Leaf leaf, const char *host)
{
  for (leaf.host = 0; leaf.host < answer->n_hosts && strcmp (answer->hosts[leaf.host], host) != 0;)
    leaf.host++;
  if (leaf.host == answer->n_hosts)
    {
      answer->hosts = grow (answer->hosts, answer->n_hosts, sizeof *answer->hosts);
      if (!(answer->hosts[answer->n_hosts++] = strdup (host)))
        die ("out of memory");
    }
  answer->leaves = grow (answer->leaves, answer->n_leaves, sizeof leaf);
  answer->leaves[answer->n_leaves++] = leaf;
}

void
write_leaves (FILE *file, const Answer *answer)
{
  for (const Leaf *leaf = answer->leaves; leaf < answer->leaves + answer->n_leaves; leaf++)
    fprintf (file, "%" PRIu32 " %" PRIu32 " %" PRIu32 " %u %s\n", leaf->x, leaf->y, leaf->side,
             leaf->n_points, answer->hosts[leaf->host]);
}

void
read_leaves (FILE *file, Answer *answer)
{
  uint32_t numbers[4];

  for (const char *host; (host = read_line (file, numbers, 4));)
    add_leaf (answer, (Leaf){ numbers[0], numbers[1], numbers[2], numbers[3], 0 }, host);
}

void
write_summary (FILE *file, const Answer *answer)
{
  uint32_t smallest = SIDE;
  uint64_t checksum = 0;
  size_t n_points = 0;
  int depth = 0;

  for (const Leaf *leaf = answer->leaves; leaf < answer->leaves + answer->n_leaves; leaf++)
    {
      checksum +=
          scramble (scramble (scramble ((uint64_t) leaf->x << 32 | leaf->y) + leaf->side) + leaf->n_points);
      n_points += leaf->n_points;
      smallest = leaf->side < smallest ? leaf->side : smallest;
    }
  for (; smallest > 0 && smallest < SIDE; smallest *= 2)
    depth++;
  fprintf (file, "%zu points, %zu cells, depth %d, checksum %016" PRIx64 "\n", n_points, answer->n_leaves,
           depth, checksum);
}

static void
write_host (FILE *file, const Answer *answer, size_t host)
{
  const double scale = PICTURE_SIDE / SIDE;
  size_t n_points = 0;

  /* Turning by the golden angle keeps any number of hues apart. */
  fprintf (file, "<g fill=\"hsl(%zu, 70%%, 65%%)\">\n", (210 + host * 137) % 360);
  for (const Leaf *leaf = answer->leaves; leaf < answer->leaves + answer->n_leaves; leaf++)
    if (leaf->host == host)
      {
        double side = leaf->side * scale;

        n_points += leaf->n_points;
        fprintf (file,
                 "<rect x=\"%.7g\" y=\"%.7g\" width=\"%.4g\" height=\"%.4g\" stroke-width=\"%.2g\"%s/>\n",
                 leaf->x * scale, leaf->y * scale, side, side, side < 10 ? side / 20 : 0.5,
                 leaf->n_points ? "" : " fill-opacity=\"0.45\"");
      }
  fprintf (
      file,
      "<circle cx=\"1030\" cy=\"%zu\" r=\"9\"/><text x=\"1048\" y=\"%zu\" fill=\"black\" stroke=\"none\">",
      24 + 28 * host, 30 + 28 * host);
  for (const char *letter = answer->hosts[host]; *letter; letter++)
    fprintf (file, strchr ("<>&", *letter) ? "&#%d;" : "%c", *letter);
  fprintf (file, ": %zu</text>\n</g>\n", n_points);
}

void
write_svg (FILE *file, const Answer *answer)
{
  fputs ("<svg xmlns=\"http://www.w3.org/2000/svg\" viewBox=\"0 0 1260 1000\" font-family=\"sans-serif\" "
         "font-size=\"18\" stroke=\"#333\">\n<path d=\"M0 0H1260V1000H0\" fill=\"white\" stroke=\"none\"/>\n",
         file);
  for (size_t host = 0; host < answer->n_hosts; host++)
    write_host (file, answer, host);
  fputs ("</svg>\n", file);
}

void
clear_answer (Answer *answer)
{
  for (size_t host = 0; host < answer->n_hosts; host++)
    free (answer->hosts[host]);
  free (answer->hosts);
  free (answer->leaves);
}
