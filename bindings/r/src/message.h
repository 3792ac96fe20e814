/* R objects on a link. One is cut into pieces while it is serialized, and rebuilt while they arrive. So its
 * size has no limit, both sides work at once, and the receiver needs no second copy. */
#pragma once

#include "link.h"

#define R_NO_REMAP
#include <Rinternals.h>

/* Returns the number of pieces. What goes to every worker is broadcast. */
int message_send (Link *link, const int *ranks, int n_ranks, int64_t serial, SEXP object);

/* Whether a message from @rank is there. MPI_ANY_SOURCE is replaced by the sender. */
bool message_is_there (Link *link, int *rank);

/* Takes in the start of that message, and returns its serial. One of the next two must follow. */
int64_t message_open (Link *link, int rank);
SEXP message_read (Link *link, int rank);
void message_skip (Link *link, int rank);
