/* The communicator that joins a caller, rank 0, to its workers; and how either side waits on it.
 * No send blocks, so that the two cannot deadlock and Ctrl-C is safe at any time. */
#pragma once

#include "bell.h"

#include <mpi.h>
#include <pthread.h>

#define CALLER 0
#define PIECE_BYTES (1 << 20)

/* A worker's watcher thread calls MPI too, and Rmpi may have started MPI without support for threads. */
extern pthread_mutex_t link_mutex;
#define LOCKED(call) (pthread_mutex_lock (&link_mutex), (void) (call), pthread_mutex_unlock (&link_mutex))

enum
{
  TAG_FIRST_PIECE,
  TAG_NEXT_PIECE,
  TAG_NOTE,
};

typedef enum
{
  NOTE_PING,      /* answered with the same */
  NOTE_CANCEL,    /* this request and all before it */
  NOTE_GIVE_BACK, /* the worker will do only @value elements of this request */
  NOTE_STOP,      /* answered with the same; @value says that a worker was lost */
} NoteKind;

typedef struct
{
  int64_t kind;
  int64_t serial;
  int64_t value;
} Note;

typedef struct Outgoing Outgoing;

typedef struct
{
  BellName bell;
  bool is_near;
  bool is_gone;
  bool is_pinged;
  double silent_s;
  int64_t awaited; /* the serial of the request whose reply is wanted, or 0 */
  int64_t kept;    /* of that request's elements, if it gave some back and R has not been told; else -1 */
} Peer;

typedef struct Link Link;
struct Link
{
  MPI_Comm comm;
  int size;
  Peer *peers; /* by rank */
  Outgoing *oldest;
  Outgoing *newest;
  int n_pieces_out;
  void *inbox; /* for one piece */
  /* Called between polls. It may end the wait with an R error, and if @may_interrupt with an interrupt. */
  void (*attend) (Link *link, bool may_interrupt);
  double checked_s;
  int lost_rank; /* or 0 */
};

/* Collective. Takes @comm. */
Link *link_new (MPI_Comm comm, void (*attend) (Link *, bool));

/* A buffer for one piece, to be handed to link_send_piece () or link_broadcast_piece (). */
void *link_new_piece (Link *self);
void link_send_piece (Link *self, void *piece, int n_bytes, int tag, const int *ranks, int n_ranks);
void link_broadcast_piece (Link *self, void *piece);
void link_send_note (Link *self, int rank, Note note);
bool link_take_note (Link *self, Note *note, int *rank);
void link_ring (Link *self, int rank);

/* Frees what has been sent, and says whether anything is left. */
bool link_is_sending (Link *self);

/* One round of a wait that began at @quiet_since_s. */
void link_pause (Link *self, double *quiet_since_s, bool may_interrupt);
