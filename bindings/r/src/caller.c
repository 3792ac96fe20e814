/* The caller's side: requests, their replies, and noticing a dead worker. */
#include "calls.h"

#include <R_ext/RS.h>
#include <R_ext/Utils.h>

#define CHECK_EVERY_S 0.2
#define STOP_WITHIN_S 5.0
#define USUAL_PATIENCE_S 30.0

static Link **clusters;
static int n_clusters;
static int64_t last_serial;

static void
refuse_if_broken (const Link *link)
{
  if (link->lost_rank)
    Rf_errorcall (
        R_NilValue,
        "worker %d has died or cannot be reached; end this cluster with grid_stop() and make a new one",
        link->lost_rank);
}

static Link *
find (SEXP cluster)
{
  int number = Rf_asInteger (cluster);

  return number >= 0 && number < n_clusters ? clusters[number] : NULL;
}

static Link *
find_usable (SEXP cluster, SEXP ranks)
{
  Link *link = find (cluster);

  if (!link)
    Rf_errorcall (R_NilValue, "this cluster has been stopped");
  for (int i = 0; i < Rf_length (ranks); i++)
    if (INTEGER (ranks)[i] <= CALLER || INTEGER (ranks)[i] >= link->size)
      Rf_errorcall (R_NilValue, "this cluster has no worker %d", INTEGER (ranks)[i]);
  refuse_if_broken (link);
  return link;
}

static void
read_notes (Link *link)
{
  Note note;
  int rank;

  while (link_take_note (link, &note, &rank))
    {
      Peer *peer = &link->peers[rank];

      peer->silent_s = 0;
      if (note.kind == NOTE_PING)
        peer->is_pinged = false;
      else if (note.kind == NOTE_STOP)
        peer->is_gone = true;
      else if (note.serial == peer->awaited)
        peer->kept = note.value;
    }
}

static double
get_patience_s (void)
{
  SEXP option = Rf_GetOption1 (Rf_install ("gridhelm.patience"));

  return Rf_isNumeric (option) && Rf_asReal (option) > 0 ? Rf_asReal (option) : USUAL_PATIENCE_S;
}

/* A near worker's bell goes with it. A far one must answer pings, which it does even while it computes. */
static bool
is_alive (Link *link, int rank)
{
  Peer *peer = &link->peers[rank];

  if (peer->is_near)
    return bell_ring (peer->bell);
  if (!peer->is_pinged)
    link_send_note (link, rank, (Note){ NOTE_PING, 0, 0 });
  peer->is_pinged = true;
  /* Only time spent waiting here counts, so that a suspended job does not bury its workers. */
  peer->silent_s += CHECK_EVERY_S;
  return peer->silent_s < get_patience_s ();
}

static void
check_workers (Link *link)
{
  read_notes (link);
  if (clock_s () - link->checked_s < CHECK_EVERY_S)
    return;
  link->checked_s = clock_s ();
  for (int rank = CALLER + 1; rank < link->size; rank++)
    if (!link->peers[rank].is_gone && !is_alive (link, rank))
      {
        link->peers[rank].is_gone = true;
        link->lost_rank = rank;
      }
}

static void
attend (Link *link, bool may_interrupt)
{
  check_workers (link);
  refuse_if_broken (link);
  if (may_interrupt)
    R_CheckUserInterrupt ();
}

static void
await (Peer *peer, int64_t serial)
{
  peer->awaited = serial;
  peer->kept = -1;
}

SEXP
caller_cancel (SEXP cluster, SEXP ranks)
{
  Link *link = find (cluster);

  for (int i = 0; link && i < Rf_length (ranks); i++)
    {
      int rank = INTEGER (ranks)[i];

      if (rank <= CALLER || rank >= link->size || !link->peers[rank].awaited || link->peers[rank].is_gone)
        continue;
      link_send_note (link, rank, (Note){ NOTE_CANCEL, link->peers[rank].awaited, 0 });
      await (&link->peers[rank], 0);
    }
  return R_NilValue;
}

SEXP
caller_send (SEXP cluster, SEXP ranks, SEXP request, SEXP wants_reply)
{
  Link *link = find_usable (cluster, ranks);
  int64_t serial = ++last_serial;

  caller_cancel (cluster, ranks);
  for (int i = 0; i < Rf_length (ranks) && Rf_asLogical (wants_reply); i++)
    await (&link->peers[INTEGER (ranks)[i]], serial);
  return Rf_ScalarInteger (message_send (link, INTEGER (ranks), Rf_length (ranks), serial, request));
}

static SEXP
new_event (int rank, int position, SEXP value)
{
  SEXP event;

  PROTECT (value);
  event = PROTECT (Rf_allocVector (VECSXP, 3));
  SET_VECTOR_ELT (event, 0, Rf_ScalarInteger (rank));
  SET_VECTOR_ELT (event, position, value);
  UNPROTECT (2);
  return event;
}

/* NULL if @rank has nothing new. */
static SEXP
take_event (Link *link, int rank)
{
  Peer *peer = &link->peers[rank];
  int64_t kept = peer->kept;

  peer->kept = -1;
  if (kept >= 0)
    return new_event (rank, 2, Rf_ScalarReal ((double) kept));
  while (peer->awaited && message_is_there (link, &rank))
    if (message_open (link, rank) == peer->awaited)
      {
        await (peer, 0);
        return new_event (rank, 1, message_read (link, rank));
      }
    else
      message_skip (link, rank);
  return NULL;
}

SEXP
caller_receive (SEXP cluster, SEXP ranks)
{
  /* Each search starts where the last ended, so that quick workers do not crowd out the rest. */
  static unsigned turn;
  Link *link = find_usable (cluster, ranks);
  double quiet_since_s = clock_s ();

  for (;;)
    {
      bool is_awaited = false;

      for (int i = 0; i < Rf_length (ranks); i++)
        {
          int rank = INTEGER (ranks)[turn++ % Rf_length (ranks)];
          SEXP event = take_event (link, rank);

          if (event)
            return event;
          is_awaited = is_awaited || link->peers[rank].awaited;
        }
      if (!is_awaited)
        Rf_errorcall (R_NilValue, "no worker has been asked for anything");
      link_pause (link, &quiet_since_s, true);
    }
}

static bool
are_all_gone (const Link *link)
{
  for (int rank = CALLER + 1; rank < link->size; rank++)
    if (!link->peers[rank].is_gone)
      return false;
  return true;
}

/* Replies that nobody wants, dropped piece by piece: the rest of one may never come. */
static void
drop_pieces (Link *link, MPI_Request *request)
{
  for (int done = 1, found = 1; done && found;)
    {
      MPI_Status status;

      MPI_Test (request, &done, MPI_STATUS_IGNORE);
      MPI_Iprobe (MPI_ANY_SOURCE, MPI_ANY_TAG, link->comm, &found, &status);
      if (done && found && status.MPI_TAG == TAG_NOTE)
        read_notes (link);
      else if (done && found)
        MPI_Irecv (link->inbox, PIECE_BYTES, MPI_BYTE, status.MPI_SOURCE, status.MPI_TAG, link->comm,
                   request);
    }
}

static void
close_cluster (int number)
{
  Link *link = clusters[number];
  MPI_Request dropping = MPI_REQUEST_NULL;
  double started_s = clock_s ();
  double quiet_since_s = started_s;
  int is_finished;

  MPI_Finalized (&is_finished);
  if (!link || is_finished)
    return;
  clusters[number] = NULL;
  link->checked_s = 0;
  check_workers (link);
  for (int rank = CALLER + 1; rank < link->size; rank++)
    if (!link->peers[rank].is_gone)
      link_send_note (link, rank, (Note){ NOTE_STOP, 0, link->lost_rank });
  while (!are_all_gone (link) && clock_s () - started_s < STOP_WITHIN_S)
    {
      drop_pieces (link, &dropping);
      read_notes (link);
      bell_pause (&quiet_since_s);
    }
  drop_pieces (link, &dropping);
  if (link->lost_rank || !are_all_gone (link))
    mpi_forgo_finish ();
  MPI_Comm_free (&link->comm);
  /* Otherwise MPI may still use the buffers. */
  if (!link_is_sending (link) && dropping == MPI_REQUEST_NULL)
    {
      R_Free (link->inbox);
      R_Free (link->peers);
      R_Free (link);
    }
}

SEXP
caller_close (SEXP cluster)
{
  if (find (cluster))
    close_cluster (Rf_asInteger (cluster));
  return R_NilValue;
}

static int
close_all (MPI_Comm comm, int key, void *value, void *unused)
{
  for (int number = 0; number < n_clusters; number++)
    close_cluster (number);
  return MPI_SUCCESS;
}

/* Another package may end MPI, as Rmpi's mpi.quit() does, and would wait for the workers. MPI_Finalize begins
 * by deleting the attributes of MPI_COMM_SELF. */
static void
close_all_when_mpi_ends (void)
{
  int key;

  MPI_Comm_create_keyval (MPI_COMM_NULL_COPY_FN, close_all, &key, NULL);
  MPI_Comm_set_attr (MPI_COMM_SELF, key, NULL);
}

SEXP
caller_open (SEXP command, SEXP counts)
{
  MPI_Comm comm = Rf_isNull (command) ? mpi_join_world () : mpi_spawn (command, counts);
  Link *link = link_new (comm, attend);

  if (n_clusters == 0)
    close_all_when_mpi_ends ();
  clusters = R_Realloc (clusters, n_clusters + 1, Link *);
  clusters[n_clusters] = link;
  return Rf_ScalarInteger (n_clusters++);
}

SEXP
caller_clock (void)
{
  return Rf_ScalarReal (clock_s ());
}
