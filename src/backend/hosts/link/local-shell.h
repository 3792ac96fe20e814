/* For this computer, what an SSH login is for the others: a shell with nothing of the master's environment.
 */
#pragma once

#include "ssh/connection.h"

typedef struct HelmLocalShell HelmLocalShell;

/* Starts sh with the stream socket @fd, which it takes over, as its standard input and output. */
HelmLocalShell *helm_local_shell_new (int fd, HelmSshExitFunc on_exit, gpointer user_data, GError **error);
/* Ends the shell, or what it has become, without a callback. */
void helm_local_shell_free (HelmLocalShell *self);
