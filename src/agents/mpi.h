/* What makes a plain "mpirun ./prog" use exactly a job's allotment.
 *
 * Open MPI and MPICH both know Grid Engine: given PE_HOSTFILE they take their hosts from it, and start remote
 * ranks with $SGE_ROOT/bin/$ARC/qrsh -inherit -V. The rest are defaults, which yield to anyone's own setting.
 */
#pragma once

#include <glib.h>

typedef struct
{
  const char *hostfile;  /* "node1 slots=2" lines, for builds without Grid Engine support */
  const char *subnet;    /* NULL for a job on one host */
  const char *interface; /* this host's on that subnet, or NULL */
  const char *shared_memory_folder;
  gboolean parallel;
  gboolean rdma;
  gboolean root;
  char *const *settings; /* from helm_mpi_read_settings () */
  char *const *env;      /* the job's so far */
  GBytes *text;          /* its script or command line, or NULL */
} HelmMpiJob;

/* The variables to add, as NAME=VALUE. */
GStrv helm_mpi_get_defaults (const HelmMpiJob *job);

/* NAME=VALUE from UCX's settings and the MCA parameter files of the mpirun that @env leads to. Blocks on
 * files. A site's list of excluded MTLs comes under the name "site-mtl". */
GStrv helm_mpi_read_settings (char *const *env);

/* The version in the output of "mpirun --version", or NULL if that is not Open MPI's. */
char *helm_mpi_parse_version (const char *output);
gboolean helm_mpi_has_rdma (const char *sys_root);
