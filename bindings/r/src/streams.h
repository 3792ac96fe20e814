/* L'Ecuyer's streams, as parallel::nextRNGStream() counts them. Calling that for each element would cost more
 * than a small task does, and it cannot skip to the start of a chunk. */
#pragma once

#include <stdint.h>

#define R_NO_REMAP
#include <Rinternals.h>

typedef struct
{
  int kind; /* the first number of .Random.seed */
  uint64_t state[2][3];
} Stream;

/* The @number-th stream after @seed, which is like .Random.seed. */
Stream stream_find (SEXP seed, uint64_t number);
void stream_use_and_advance (Stream *self);
