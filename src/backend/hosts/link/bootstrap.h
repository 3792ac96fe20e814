/* The master's side of the talk with bootstrap.sh, over a socket that leads to a shell on the host. */
#pragma once

#include "backend/hosts/link/programs.h"

typedef struct HelmBootstrap HelmBootstrap;

/* Any of these may free the bootstrap. */
typedef struct
{
  void (*uploading) (double fraction, gpointer user_data);
  /* The shell is becoming the bridge. The callee owns @fd. */
  void (*ready) (int fd, gpointer user_data);
  /* The shell has done nothing for a long time, or a program cannot be read. Other failures show as the
   * shell's end. */
  void (*failed) (const GError *error, gpointer user_data);
} HelmBootstrapCallbacks;

/* Takes @fd over. Without @grid_id no script is sent, and the other end is ready by itself. */
HelmBootstrap *helm_bootstrap_new (int fd, const char *grid_id, const HelmPrograms *programs,
                                   const HelmBootstrapCallbacks *callbacks, gpointer user_data);
void helm_bootstrap_free (HelmBootstrap *self);

/* Says why the shell, or the bridge that it became, has ended with @status and the standard error @errors. */
void helm_bootstrap_explain_end (HelmBootstrap *self, int status, const char *errors, GError **error);
