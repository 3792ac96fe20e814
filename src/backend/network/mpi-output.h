/* Recognises Open MPI's connection and timeout errors in a job's output. */
#pragma once

#include <glib.h>

typedef enum
{
  HELM_MPI_NO_CONNECTION, /* refused, no route, or no answer */
  HELM_MPI_NO_NETWORK,    /* the hosts have none in common */
  HELM_MPI_TIMED_OUT,     /* on a connection that had worked */
  HELM_MPI_DAEMON_LOST,
  HELM_MPI_NO_DAEMON, /* it did not start, or could not call back */
} HelmMpiFaultKind;

typedef struct
{
  HelmMpiFaultKind kind;
  char *quote;   /* Open MPI's own words on one line, safe for a terminal */
  char *ends[2]; /* as Open MPI names them, by host name or address; either may be NULL */
} HelmMpiFault;

/* The first of those that name the most hosts, or NULL. @text may hold any bytes. */
HelmMpiFault *helm_mpi_find_fault (const char *text, gsize length);
void helm_mpi_fault_free (HelmMpiFault *self);

/* The first paragraph of any complaint, on one line and safe for a terminal; or NULL. */
char *helm_mpi_quote (const char *text);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (HelmMpiFault, helm_mpi_fault_free)
