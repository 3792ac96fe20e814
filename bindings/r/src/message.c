#include "message.h"

#include <string.h>

/* How far a broadcast may run ahead of its slowest receiver. */
#define MAX_PIECES_AHEAD 6
#define SERIAL_FORMAT_VERSION 3

typedef struct
{
  int64_t serial;
  int32_t n_bytes;
  bool is_last;
  bool is_cut_short;      /* the sender met an error or an interrupt */
  bool rest_is_broadcast; /* as whole pieces, since the receivers must know the size */
  char bytes[];
} Piece;

#define PIECE_CAPACITY (PIECE_BYTES - (int) sizeof (Piece))

typedef struct
{
  Link *link;
  const int *ranks;
  int n_ranks;
  int64_t serial;
  SEXP object;
  Piece *piece;
  int n_sent;
} Writer;

typedef struct
{
  Link *link;
  int rank;
  int n_read; /* of the piece in the inbox */
} Reader;

static bool
is_broadcast (const Writer *self)
{
  return self->n_ranks > 1 && self->n_ranks == self->link->size - 1;
}

static Piece *
new_piece (const Writer *self)
{
  Piece *piece = link_new_piece (self->link);

  *piece = (Piece){ .serial = self->serial, .rest_is_broadcast = is_broadcast (self) };
  return piece;
}

static void
send_piece (Writer *self)
{
  if (self->n_sent > 0 && is_broadcast (self))
    link_broadcast_piece (self->link, self->piece);
  else
    link_send_piece (self->link, self->piece, (int) sizeof (Piece) + self->piece->n_bytes,
                     self->n_sent > 0 ? TAG_NEXT_PIECE : TAG_FIRST_PIECE, self->ranks, self->n_ranks);
  self->n_sent++;
}

/* There is always a piece in hand, to end the message with if anything fails. */
static void
turn_piece (Writer *self)
{
  double quiet_since_s = clock_s ();
  Piece *next;

  while (is_broadcast (self) && self->link->n_pieces_out >= MAX_PIECES_AHEAD)
    link_pause (self->link, &quiet_since_s, true);
  next = new_piece (self);
  send_piece (self);
  self->piece = next;
}

static void
write_bytes (R_outpstream_t stream, void *bytes, int n_bytes)
{
  Writer *self = stream->data;

  for (int n_done = 0, n; n_done < n_bytes; n_done += n)
    {
      if (self->piece->n_bytes == PIECE_CAPACITY)
        turn_piece (self);
      n = PIECE_CAPACITY - self->piece->n_bytes;
      n = n < n_bytes - n_done ? n : n_bytes - n_done;
      memcpy (self->piece->bytes + self->piece->n_bytes, (char *) bytes + n_done, n);
      self->piece->n_bytes += n;
    }
}

static SEXP
write_object (void *data)
{
  Writer *self = data;
  struct R_outpstream_st stream;

  R_InitOutPStream (&stream, self, R_pstream_binary_format, SERIAL_FORMAT_VERSION, NULL, write_bytes, NULL,
                    R_NilValue);
  R_Serialize (self->object, &stream);
  return R_NilValue;
}

static void
end_writing (void *data, Rboolean has_failed)
{
  Writer *self = data;

  self->piece->is_last = true;
  self->piece->is_cut_short = has_failed;
  send_piece (self);
}

int
message_send (Link *link, const int *ranks, int n_ranks, int64_t serial, SEXP object)
{
  Writer writer = { link, ranks, n_ranks, serial, object, NULL, 0 };

  writer.piece = new_piece (&writer);
  R_UnwindProtect (write_object, &writer, end_writing, &writer, NULL);
  return writer.n_sent;
}

bool
message_is_there (Link *link, int *rank)
{
  MPI_Status status;
  int found = 0;

  /* A probe that finds nothing moves messages along, and only the next one sees them. */
  for (int i = 0; i < 2 && !found; i++)
    LOCKED (MPI_Iprobe (*rank, TAG_FIRST_PIECE, link->comm, &found, &status));
  if (found)
    *rank = status.MPI_SOURCE;
  return found;
}

static void
receive_piece (Link *link, int rank, int tag)
{
  Piece *piece = link->inbox;
  double quiet_since_s = clock_s ();
  MPI_Request request;
  int done = 0;

  if (tag == TAG_NEXT_PIECE && piece->rest_is_broadcast)
    LOCKED (MPI_Ibcast (piece, PIECE_BYTES, MPI_BYTE, CALLER, link->comm, &request));
  else
    LOCKED (MPI_Irecv (piece, PIECE_BYTES, MPI_BYTE, rank, tag, link->comm, &request));
  LOCKED (MPI_Test (&request, &done, MPI_STATUS_IGNORE));
  /* The sender may have dozed off, and a large piece moves only while both sides poll. */
  if (!done)
    link_ring (link, rank);
  while (!done)
    {
      link_pause (link, &quiet_since_s, false);
      LOCKED (MPI_Test (&request, &done, MPI_STATUS_IGNORE));
    }
}

int64_t
message_open (Link *link, int rank)
{
  receive_piece (link, rank, TAG_FIRST_PIECE);
  return ((Piece *) link->inbox)->serial;
}

void
message_skip (Link *link, int rank)
{
  while (!link->lost_rank && !((Piece *) link->inbox)->is_last)
    receive_piece (link, rank, TAG_NEXT_PIECE);
}

static void
read_bytes (R_inpstream_t stream, void *bytes, int n_bytes)
{
  Reader *self = stream->data;
  const Piece *piece = self->link->inbox;

  for (int n_done = 0, n; n_done < n_bytes; n_done += n)
    {
      if (self->n_read == piece->n_bytes && !piece->is_last)
        {
          receive_piece (self->link, self->rank, TAG_NEXT_PIECE);
          self->n_read = 0;
        }
      if (piece->is_cut_short || self->n_read == piece->n_bytes)
        Rf_error ("an object could not be sent whole");
      n = piece->n_bytes - self->n_read;
      n = n < n_bytes - n_done ? n : n_bytes - n_done;
      memcpy ((char *) bytes + n_done, piece->bytes + self->n_read, n);
      self->n_read += n;
    }
}

static SEXP
read_object (void *data)
{
  struct R_inpstream_st stream;

  R_InitInPStream (&stream, data, R_pstream_binary_format, NULL, read_bytes, NULL, R_NilValue);
  return R_Unserialize (&stream);
}

/* After an error, such as too little memory, the rest must not be taken for the next message. */
static void
end_reading (void *data, Rboolean has_failed)
{
  const Reader *self = data;

  if (has_failed)
    message_skip (self->link, self->rank);
}

SEXP
message_read (Link *link, int rank)
{
  Reader reader = { link, rank, 0 };

  return R_UnwindProtect (read_object, &reader, end_reading, &reader, NULL);
}
