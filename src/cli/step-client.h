/* qrsh's end of a step. It attaches again, for as long as it takes, whenever the master, a link or an agent
 * has gone away: mpirun gives up as soon as its launcher does. */
#pragma once

#include <glib.h>

typedef struct
{
  gint64 id;
  gint64 task;
  const char *host;           /* NULL for the main process of an interactive job */
  const char *const *command; /* with a host */
  const char *const *env;
  const char *cwd;
  gboolean no_shell;
  gboolean no_stdin;
  gboolean terminal;
} HelmStepRequest;

/* Runs the step with this process's standard streams, and returns the exit status. */
int helm_step_run (const HelmStepRequest *request);
