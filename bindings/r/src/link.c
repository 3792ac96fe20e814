#include "link.h"

#include <stddef.h>
#include <stdlib.h>
#include <string.h>

#include <R_ext/RS.h>

/* Fresh memory costs a page fault for each page, so a few pieces are used again. */
#define MAX_SPARE_PIECES 8

struct Outgoing
{
  Outgoing *next;
  MPI_Request *requests;
  int n_requests;
  bool is_piece;
  int64_t bytes[];
};

pthread_mutex_t link_mutex = PTHREAD_MUTEX_INITIALIZER;
static Outgoing *spare_pieces[MAX_SPARE_PIECES];
static int n_spare_pieces;

Link *
link_new (MPI_Comm comm, void (*attend) (Link *, bool))
{
  Link *self = R_Calloc (1, Link);
  BellName own = bell_get_name ();
  BellName *names;

  self->comm = comm;
  self->attend = attend;
  self->inbox = R_Calloc (PIECE_BYTES, char);
  MPI_Comm_size (comm, &self->size);
  self->peers = R_Calloc (self->size, Peer);
  names = R_Calloc (self->size, BellName);
  MPI_Allgather (&own, sizeof own, MPI_BYTE, names, sizeof own, MPI_BYTE, comm);
  for (int rank = 0; rank < self->size; rank++)
    self->peers[rank] = (Peer){ .bell = names[rank], .is_near = bell_ring (names[rank]), .kept = -1 };
  R_Free (names);
  /* A send to a dead worker fails; the wait for its answer is what reports that. */
  MPI_Comm_set_errhandler (comm, MPI_ERRORS_RETURN);
  return self;
}

void
link_ring (Link *self, int rank)
{
  if (self->peers[rank].is_near)
    bell_ring (self->peers[rank].bell);
}

void *
link_new_piece (Link *self)
{
  Outgoing *outgoing = NULL;

  link_is_sending (self);
  LOCKED (outgoing = n_spare_pieces > 0 ? spare_pieces[--n_spare_pieces] : NULL);
  if (!outgoing)
    outgoing = R_chk_calloc (1, sizeof *outgoing + PIECE_BYTES);
  outgoing->is_piece = true;
  return outgoing->bytes;
}

/* With the mutex held. The watcher thread comes here too, and cannot raise an R error. */
static MPI_Request *
enqueue (Link *self, void *bytes, int n_requests)
{
  Outgoing *outgoing = (Outgoing *) ((char *) bytes - offsetof (Outgoing, bytes));

  outgoing->next = NULL;
  outgoing->n_requests = n_requests;
  outgoing->requests = malloc (n_requests * sizeof (MPI_Request));
  for (int i = 0; i < n_requests; i++)
    outgoing->requests[i] = MPI_REQUEST_NULL;
  *(self->oldest ? &self->newest->next : &self->oldest) = outgoing;
  self->newest = outgoing;
  self->n_pieces_out += outgoing->is_piece;
  return outgoing->requests;
}

void
link_send_piece (Link *self, void *piece, int n_bytes, int tag, const int *ranks, int n_ranks)
{
  MPI_Request *requests;

  pthread_mutex_lock (&link_mutex);
  requests = enqueue (self, piece, n_ranks);
  for (int i = 0; i < n_ranks; i++)
    MPI_Isend (piece, n_bytes, MPI_BYTE, ranks[i], tag, self->comm, &requests[i]);
  pthread_mutex_unlock (&link_mutex);
  for (int i = 0; i < n_ranks; i++)
    link_ring (self, ranks[i]);
}

void
link_broadcast_piece (Link *self, void *piece)
{
  LOCKED (MPI_Ibcast (piece, PIECE_BYTES, MPI_BYTE, CALLER, self->comm, enqueue (self, piece, 1)));
}

void
link_send_note (Link *self, int rank, Note note)
{
  Outgoing *outgoing = calloc (1, sizeof *outgoing + sizeof note);

  memcpy (outgoing->bytes, &note, sizeof note);
  LOCKED (MPI_Isend (outgoing->bytes, sizeof note, MPI_BYTE, rank, TAG_NOTE, self->comm,
                     enqueue (self, outgoing->bytes, 1)));
  link_ring (self, rank);
}

bool
link_take_note (Link *self, Note *note, int *rank)
{
  MPI_Status status;
  int found = 0;

  pthread_mutex_lock (&link_mutex);
  MPI_Iprobe (MPI_ANY_SOURCE, TAG_NOTE, self->comm, &found, &status);
  if (found)
    {
      *rank = status.MPI_SOURCE;
      MPI_Recv (note, sizeof *note, MPI_BYTE, *rank, TAG_NOTE, self->comm, MPI_STATUS_IGNORE);
    }
  pthread_mutex_unlock (&link_mutex);
  return found;
}

/* With the mutex held. */
static bool
free_oldest (Link *self)
{
  Outgoing *outgoing = self->oldest;
  int done = 0;

  if (outgoing)
    MPI_Testall (outgoing->n_requests, outgoing->requests, &done, MPI_STATUSES_IGNORE);
  if (!outgoing || !done)
    return false;
  self->oldest = outgoing->next;
  self->n_pieces_out -= outgoing->is_piece;
  free (outgoing->requests);
  if (outgoing->is_piece && n_spare_pieces < MAX_SPARE_PIECES)
    spare_pieces[n_spare_pieces++] = outgoing;
  else
    free (outgoing);
  return true;
}

bool
link_is_sending (Link *self)
{
  bool is_sending;

  pthread_mutex_lock (&link_mutex);
  while (free_oldest (self))
    continue;
  is_sending = self->oldest != NULL;
  pthread_mutex_unlock (&link_mutex);
  return is_sending;
}

void
link_pause (Link *self, double *quiet_since_s, bool may_interrupt)
{
  bool has_moved;

  self->attend (self, may_interrupt);
  LOCKED (has_moved = free_oldest (self));
  if (has_moved)
    *quiet_since_s = clock_s ();
  else
    bell_pause (quiet_since_s);
}
