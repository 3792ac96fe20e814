/* Starting and ending MPI, and bringing a caller and its workers together. */
#include "calls.h"

static bool must_finish;

SEXP
mpi_start (void)
{
  SEXP facts;
  int *n_slots;
  int flag;

  MPI_Finalized (&flag);
  if (flag)
    Rf_error ("MPI has been ended in this R session, and cannot start again");
  MPI_Initialized (&flag);
  if (!flag)
    {
      MPI_Init_thread (NULL, NULL, MPI_THREAD_MULTIPLE, &flag);
      must_finish = true;
    }
  facts = Rf_allocVector (INTSXP, 3);
  MPI_Comm_rank (MPI_COMM_WORLD, &INTEGER (facts)[0]);
  MPI_Comm_size (MPI_COMM_WORLD, &INTEGER (facts)[1]);
  MPI_Comm_get_attr (MPI_COMM_WORLD, MPI_UNIVERSE_SIZE, &n_slots, &flag);
  INTEGER (facts)[2] = flag ? *n_slots : 1;
  return facts;
}

void
mpi_forgo_finish (void)
{
  must_finish = false;
}

SEXP
mpi_finish (void)
{
  int is_finished;

  MPI_Finalized (&is_finished);
  if (must_finish && !is_finished)
    MPI_Finalize ();
  return R_NilValue;
}

MPI_Comm
mpi_join_world (void)
{
  MPI_Comm comm;

  /* Whoever started MPI: mpirun fails the job unless every rank ends it. */
  must_finish = true;
  MPI_Comm_dup (MPI_COMM_WORLD, &comm);
  return comm;
}

/* Communicators are freed and never disconnected, which would wait for the other side. */
static MPI_Comm
merge (MPI_Comm between, bool is_worker)
{
  MPI_Comm comm;

  MPI_Intercomm_merge (between, is_worker, &comm);
  MPI_Comm_free (&between);
  return comm;
}

/* @counts has the number of workers for each host, under its name. Without names, MPI chooses the hosts. */
MPI_Comm
mpi_spawn (SEXP command, SEXP counts)
{
  SEXP hosts = PROTECT (Rf_getAttrib (counts, R_NamesSymbol));
  int n_words = Rf_length (command);
  int n_hosts = Rf_length (counts);
  char **words = (char **) R_alloc (n_words + 1, sizeof *words);
  char **programs = (char **) R_alloc (n_hosts, sizeof *programs);
  char ***arguments = (char ***) R_alloc (n_hosts, sizeof *arguments);
  MPI_Info *infos = (MPI_Info *) R_alloc (n_hosts, sizeof (MPI_Info));
  char reason[MPI_MAX_ERROR_STRING];
  MPI_Comm between;
  int status;

  for (int i = 0; i < n_words; i++)
    words[i] = (char *) Rf_translateChar (STRING_ELT (command, i));
  words[n_words] = NULL;
  for (int i = 0; i < n_hosts; i++)
    {
      programs[i] = words[0];
      arguments[i] = words + 1;
      MPI_Info_create (&infos[i]);
      if (!Rf_isNull (hosts))
        MPI_Info_set (infos[i], "host", CHAR (STRING_ELT (hosts, i)));
    }
  /* These hold for all. The caller mostly sleeps, and a worker that is pinned to a core could not use
   * threads. */
  MPI_Info_set (infos[0], "map_by", "slot:OVERSUBSCRIBE");
  MPI_Info_set (infos[0], "bind_to", "none");
  MPI_Comm_set_errhandler (MPI_COMM_SELF, MPI_ERRORS_RETURN);
  status = MPI_Comm_spawn_multiple (n_hosts, programs, arguments, INTEGER (counts), infos, 0, MPI_COMM_SELF,
                                    &between, MPI_ERRCODES_IGNORE);
  for (int i = 0; i < n_hosts; i++)
    MPI_Info_free (&infos[i]);
  UNPROTECT (1);
  if (status != MPI_SUCCESS)
    {
      MPI_Error_string (status, reason, &(int){ 0 });
      Rf_errorcall (R_NilValue, "cannot start the workers (%s); the messages above may say why", reason);
    }
  return merge (between, false);
}

MPI_Comm
mpi_join_parent (void)
{
  MPI_Comm parent;

  MPI_Comm_get_parent (&parent);
  return parent == MPI_COMM_NULL ? mpi_join_world () : merge (parent, true);
}
