/* What the package's R code calls. */
#pragma once

#include "message.h"

/* startup.c */
/* Starts MPI if nobody has. Returns this process's rank, the number of ranks, and the number of slots. */
SEXP mpi_start (void);
SEXP mpi_finish (void);
/* These three are collective, and give the communicator of a caller and its workers. */
MPI_Comm mpi_join_world (void);
MPI_Comm mpi_spawn (SEXP command, SEXP counts);
/* Without a parent, the same as mpi_join_world (). */
MPI_Comm mpi_join_parent (void);
/* MPI_Finalize would wait for a process that is gone. */
void mpi_forgo_finish (void);

/* caller.c. A cluster is known by its number. */
/* Spawns @command, or takes the other ranks if that is NULL. */
SEXP caller_open (SEXP command, SEXP counts);
/* Returns the number of pieces sent. Whatever those workers still owed is cancelled. */
SEXP caller_send (SEXP cluster, SEXP ranks, SEXP request, SEXP wants_reply);
/* Waits for one of @ranks. Returns list(rank, reply, NULL), or list(rank, NULL, elements kept). */
SEXP caller_receive (SEXP cluster, SEXP ranks);
SEXP caller_cancel (SEXP cluster, SEXP ranks);
SEXP caller_close (SEXP cluster);
SEXP caller_clock (void);

/* worker.c */
/* Returns the rank. */
SEXP worker_open (void);
/* The next request, or NULL when the worker is to stop. */
SEXP worker_receive (void);
SEXP worker_reply (SEXP reply);
/* Evaluates FUN(X[[i]], ...) in @frame, for as many elements as the worker keeps. X[[1]] is element @first.
 */
SEXP worker_apply (SEXP frame, SEXP n_elements, SEXP first, SEXP seed);
SEXP worker_close (void);

/* threads.c */
SEXP threads_set (SEXP n_threads);
SEXP threads_get (void);
