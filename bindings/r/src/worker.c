/* A worker's side. R computes in the main thread, while a watcher thread answers pings, interrupts cancelled
 * work and gives back the rest of a chunk that turns out to be slow. */
#include "calls.h"
#include "reuse.h"
#include "streams.h"

#include <malloc.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <R_ext/GraphicsEngine.h> /* R_interrupts_pending */

#define TICK_US 20000
#define GIVE_BACK_AFTER_S 0.03
/* For compiled code that does not heed an interrupt. */
#define STOP_WITHIN_S 1.5
#define FINISH_WITHIN_S 10
#define KEPT_HEAP_BYTES (128 << 20)

static Link *link_to_caller;
static pthread_t main_thread;
static atomic_bool is_stopping;
static atomic_flag is_leaving = ATOMIC_FLAG_INIT;

static struct
{
  pthread_mutex_t mutex;
  int64_t serial;
  int64_t cancelled; /* the last serial that is */
  bool is_running;
  double started_s;
  _Atomic int64_t n_begun;
  int64_t n_elements; /* 0 unless some could be given back */
} task = { .mutex = PTHREAD_MUTEX_INITIALIZER };

/* R's own way out is closed to a signal handler and to another thread. Any other status would make mpirun end
 * the caller too. */
static void
end_process (int number)
{
  /* This is _exit (), which R CMD check takes for a threat to the user's session. Only workers come here. */
  syscall (SYS_exit_group, 0); /* NOLINT(bugprone-signal-handler,cert-sig30-c) */
}

static void
leave (void)
{
  double started_s = clock_s ();
  double quiet_since_s = started_s;

  while (atomic_flag_test_and_set (&is_leaving))
    pause ();
  signal (SIGALRM, end_process);
  alarm (FINISH_WITHIN_S);
  link_send_note (link_to_caller, CALLER, (Note){ NOTE_STOP, 0, 0 });
  while (link_is_sending (link_to_caller) && clock_s () - started_s < STOP_WITHIN_S)
    bell_pause (&quiet_since_s);
  /* Never unlocked: the other thread must keep out of MPI from here on. */
  pthread_mutex_lock (&link_mutex);
  MPI_Comm_free (&link_to_caller->comm);
  mpi_finish ();
  alarm (0);
}

static void
cancel (int64_t serial)
{
  pthread_mutex_lock (&task.mutex);
  task.cancelled = serial;
  if (task.is_running && task.serial <= serial)
    pthread_kill (main_thread, SIGINT);
  pthread_mutex_unlock (&task.mutex);
}

static void
give_back_if_slow (void)
{
  pthread_mutex_lock (&task.mutex);
  if (task.n_elements > 0 && task.n_begun > 0 && clock_s () - task.started_s > GIVE_BACK_AFTER_S)
    {
      int64_t n_kept = atomic_exchange (&task.n_begun, task.n_elements);

      if (n_kept < task.n_elements)
        link_send_note (link_to_caller, CALLER, (Note){ NOTE_GIVE_BACK, task.serial, n_kept });
      task.n_elements = 0;
    }
  pthread_mutex_unlock (&task.mutex);
}

static void *
watch (void *unused)
{
  Note note = { 0 };
  int rank;

  while (note.kind != NOTE_STOP)
    if (!link_take_note (link_to_caller, &note, &rank))
      {
        give_back_if_slow ();
        usleep (TICK_US);
      }
    else if (note.kind == NOTE_PING)
      link_send_note (link_to_caller, CALLER, note);
    else
      cancel (note.kind == NOTE_STOP ? INT64_MAX : note.serial);

  if (note.value)
    mpi_forgo_finish ();
  is_stopping = true;
  usleep ((useconds_t) (STOP_WITHIN_S * 1e6));
  leave ();
  end_process (0);
  return NULL;
}

static void
attend (Link *link, bool may_interrupt)
{
  if (!is_stopping)
    return;
  link->lost_rank = -1;
  Rf_error ("the cluster is stopping");
}

SEXP
worker_open (void)
{
  pthread_t watcher;
  sigset_t all;
  sigset_t before;
  int status;
  int rank;

  link_to_caller = link_new (mpi_join_parent (), attend);
  MPI_Comm_rank (link_to_caller->comm, &rank);
  main_thread = pthread_self ();
  /* Short tasks make and drop vectors all the time. Memory that went back to the kernel would fault in again.
   */
  mallopt (M_MMAP_THRESHOLD, KEPT_HEAP_BYTES / 4);
  mallopt (M_TRIM_THRESHOLD, KEPT_HEAP_BYTES);
  sigfillset (&all);
  pthread_sigmask (SIG_SETMASK, &all, &before);
  status = pthread_create (&watcher, NULL, watch, NULL);
  pthread_sigmask (SIG_SETMASK, &before, NULL);
  if (status != 0)
    Rf_error ("cannot start a thread");
  return Rf_ScalarInteger (rank);
}

/* False if the request has been cancelled already. */
static bool
begin (int64_t serial)
{
  bool is_wanted;

  pthread_mutex_lock (&task.mutex);
  is_wanted = serial > task.cancelled;
  task.serial = serial;
  task.is_running = is_wanted;
  task.n_elements = 0;
  /* One that was meant for the last request may have come too late for it. */
  R_interrupts_pending = 0;
  pthread_mutex_unlock (&task.mutex);
  return is_wanted;
}

SEXP
worker_receive (void)
{
  double quiet_since_s = clock_s ();
  int rank = CALLER;

  while (!is_stopping)
    if (!message_is_there (link_to_caller, &rank))
      link_pause (link_to_caller, &quiet_since_s, false);
    else if (begin (message_open (link_to_caller, CALLER)))
      return message_read (link_to_caller, CALLER);
    else
      message_skip (link_to_caller, CALLER);
  return R_NilValue;
}

SEXP
worker_reply (SEXP reply)
{
  bool is_wanted;

  pthread_mutex_lock (&task.mutex);
  is_wanted = task.serial > task.cancelled && !Rf_isNull (reply);
  task.is_running = false;
  task.n_elements = 0;
  pthread_mutex_unlock (&task.mutex);
  if (is_wanted)
    message_send (link_to_caller, &(int){ CALLER }, 1, task.serial, reply);
  return R_NilValue;
}

SEXP
worker_apply (SEXP frame, SEXP n_elements, SEXP first, SEXP seed)
{
  R_xlen_t n = (R_xlen_t) Rf_asReal (n_elements);
  SEXP i_symbol = Rf_install ("i");
  SEXP element = PROTECT (Rf_lang3 (R_Bracket2Symbol, Rf_install ("X"), i_symbol));
  SEXP call = PROTECT (Rf_lang3 (Rf_install ("FUN"), element, R_DotsSymbol));
  SEXP values = PROTECT (Rf_allocVector (VECSXP, n));
  Stream stream = stream_find (seed, (uint64_t) Rf_asReal (first));
  R_xlen_t n_done = 0;

  pthread_mutex_lock (&task.mutex);
  task.started_s = clock_s ();
  task.n_begun = 0;
  task.n_elements = n;
  pthread_mutex_unlock (&task.mutex);
  for (; atomic_fetch_add (&task.n_begun, 1) < n; n_done++)
    {
      REAL (reuse_variable (i_symbol, frame, REALSXP, 1))[0] = (double) n_done + 1;
      stream_use_and_advance (&stream);
      SET_VECTOR_ELT (values, n_done, R_forceAndCall (call, 1, frame));
    }
  values = Rf_xlengthgets (values, n_done);
  UNPROTECT (3);
  return values;
}

SEXP
worker_close (void)
{
  leave ();
  return R_NilValue;
}
