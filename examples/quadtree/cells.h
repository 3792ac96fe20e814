/* Squares, the points in them, and the leaves that they end as. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

#define SIDE (UINT32_C (1) << 30)

typedef struct
{
  uint32_t x, y;
} Point;

/* A square whose points are a slice of a larger array. */
typedef struct
{
  uint32_t x, y, side;
  Point *points;
  size_t n_points;
} Cell;

/* A square with one point at most, and the host that found it. */
typedef struct
{
  uint32_t x, y, side;
  unsigned n_points;
  size_t host;
} Leaf;

typedef struct
{
  Leaf *leaves;
  size_t n_leaves;
  char **hosts;
  size_t n_hosts;
} Answer;

_Noreturn void die (const char *message);
/* Makes room for one more in an array of @count items. */
void *grow (void *items, size_t count, size_t item_size);

/* The whole square, with points in clusters. The same seed gives the same points on any machine. */
Cell make_clustered (size_t n_points, uint64_t seed);
void split (Cell cell, Cell quarters[4]);
/* Points that coincide count as one. */
bool is_leaf (Cell cell);

/* A child's input. The points that are read are the caller's. */
void write_cell (FILE *file, Cell cell);
Cell read_cell (FILE *file);

void add_leaf (Answer *answer, Leaf leaf, const char *host);
/* A child's result. Results that follow each other read as one. */
void write_leaves (FILE *file, const Answer *answer);
void read_leaves (FILE *file, Answer *answer);
/* One line, which does not depend on the order of the leaves or on who found them. */
void write_summary (FILE *file, const Answer *answer);
void write_svg (FILE *file, const Answer *answer);
void clear_answer (Answer *answer);
