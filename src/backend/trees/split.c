#include "backend/trees/split.h"

#include <math.h>

#define USUAL_SPEED 100.0
/* Handing a piece out takes some milliseconds, which should stay a small part of it. */
#define MIN_PIECE_S 0.1
/* Measured speeds within this ratio count as the same. */
#define SPEED_NOISE 1.15
/* Work of unknown length is not begun alone on a host that is about to be taken back. */
#define SHORT_LOAN_S 300
/* The part of the remaining loan that a piece may take, since hints are rough. */
#define LOAN_PART 0.5

gint64
helm_split_count_pieces (const HelmSplitFacts *facts)
{
  double here_s = facts->work_s * (facts->speed > 0 ? USUAL_SPEED / facts->speed : 1);
  double ratio = facts->speed > 0 ? facts->idle_speed / facts->speed : 1;
  /* While this host does one piece, each idle slot that is faster does several. */
  double pieces = 1 + round ((double) facts->n_idle * (ratio > SPEED_NOISE ? ratio : 1));

  if (facts->work_s > 0)
    {
      /* A host that is lent no longer is to do nothing, and any split moves all the work away. */
      double to_leave = facts->lent_s > 0 ? ceil (here_s / (facts->lent_s * LOAN_PART)) : 2;

      pieces = fmin (fmax (pieces, to_leave), floor (here_s / MIN_PIECE_S));
    }
  else if (facts->lent_s < SHORT_LOAN_S)
    pieces = fmax (pieces, 2);
  return (gint64) fmax (fmin (pieces, (double) facts->max_pieces), 1);
}
