#include "streams.h"
#include "reuse.h"

#include <string.h>

#define STREAM_LENGTH_LOG2 127
#define M1 4294967087U
#define M2 4294944443U

typedef struct
{
  uint64_t cells[2][3][3];
} Jump;

/* One step of MRG32k3a's two recurrences (L'Ecuyer, Operations Research 47, 1999). */
static const Jump one_step = { {
    { { 0, 1, 0 }, { 0, 0, 1 }, { M1 - 810728, 1403580, 0 } },
    { { 0, 1, 0 }, { 0, 0, 1 }, { M2 - 1370589, 0, 527612 } },
} };

/* [n] skips 2^n streams. */
static Jump jumps[64];

static inline uint64_t
dot (const uint64_t *row, uint64_t a, uint64_t b, uint64_t c, uint64_t modulus)
{
  return (row[0] * a % modulus + row[1] * b % modulus + row[2] * c % modulus) % modulus;
}

static Jump
square (const Jump *jump)
{
  Jump result;

  for (int half = 0; half < 2; half++)
    for (int row = 0; row < 3; row++)
      for (int column = 0; column < 3; column++)
        result.cells[half][row][column] =
            dot (jump->cells[half][row], jump->cells[half][0][column], jump->cells[half][1][column],
                 jump->cells[half][2][column], half ? M2 : M1);
  return result;
}

static void
make_jumps (void)
{
  jumps[0] = one_step;
  for (int i = 0; i < STREAM_LENGTH_LOG2; i++)
    jumps[0] = square (&jumps[0]);
  for (int i = 1; i < 64; i++)
    jumps[i] = square (&jumps[i - 1]);
}

static void
advance (Stream *self, const Jump *jump)
{
  uint64_t old[2][3];

  memcpy (old, self->state, sizeof old);
  for (int row = 0; row < 3; row++)
    {
      self->state[0][row] = dot (jump->cells[0][row], old[0][0], old[0][1], old[0][2], M1);
      self->state[1][row] = dot (jump->cells[1][row], old[1][0], old[1][1], old[1][2], M2);
    }
}

Stream
stream_find (SEXP seed, uint64_t number)
{
  Stream self = { .kind = INTEGER (seed)[0] };

  if (jumps[0].cells[0][0][0] == 0)
    make_jumps ();
  for (int i = 0; i < 6; i++)
    self.state[i / 3][i % 3] = (uint32_t) INTEGER (seed)[1 + i];
  for (int bit = 0; bit < 64; bit++)
    if (number >> bit & 1)
      advance (&self, &jumps[bit]);
  return self;
}

void
stream_use_and_advance (Stream *self)
{
  int *numbers = INTEGER (reuse_variable (R_SeedsSymbol, R_GlobalEnv, INTSXP, 7));

  numbers[0] = self->kind;
  for (int i = 0; i < 6; i++)
    numbers[1 + i] = (int) (uint32_t) self->state[i / 3][i % 3];
  advance (self, &jumps[0]);
}
