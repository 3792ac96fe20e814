/* From the words of a qsub line to a job description. The console's dialog goes the same way. */
#pragma once

#include "common/job.h"

typedef struct
{
  HelmJobSpec *spec;
  char verify; /* -w: one of "ewnpv", or 0 */
  gboolean terse;
  gboolean sync;
  gboolean dry_run; /* -verify */
  gboolean help;    /* nothing else is filled in then */

  /* qrsh */
  gboolean inherit; /* the spec's command is then the host, and its args are the command */
  gboolean no_stdin;
  gboolean verbose;
  gint64 pty; /* HelmChoice */

  /* qalter and qresub */
  gint64 add_holds; /* HelmHold */
  gint64 remove_holds;
} HelmSubmission;

/* Reads @words (without "qsub"), the default files and the script with its directives, as if in @folder.
 * A compiled program in place of a script is run as it is, and by mpirun with any -pe but smp.
 * Fails, naming the cause, on a bad option, an unreadable script or a missing folder. Blocks on files. */
HelmSubmission *helm_submission_new (const char *const *words, const char *folder, GError **error);
/* The same for another grid than GRIDHELM_GRID's. A cluster behind a login host checks the folder itself. */
HelmSubmission *helm_submission_new_for_grid (const char *const *words, const char *folder, const char *grid,
                                              GError **error);
/* The same for qrsh, where -b y and -now y are the defaults and no command means a login shell. */
HelmSubmission *helm_submission_new_interactive (const char *const *words, const char *folder,
                                                 GError **error);
void helm_submission_free (HelmSubmission *self);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (HelmSubmission, helm_submission_free)
