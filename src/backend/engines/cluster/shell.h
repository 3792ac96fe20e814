/* The one shell on a cluster's login host, which runs batches of commands one after the other. Nothing here
 * blocks, and callbacks come from the main loop. */
#pragma once

#include "backend/engines/cluster/dialect.h"
#include "common/attachment.h"
#include "ssh/connection.h"

typedef struct HelmShell HelmShell;

/* Has an output for each command, or an error. With HELM_ERROR_UNREACHABLE the commands may have run, and
 * with any other code they were never sent. */
typedef void (*HelmBatchFunc) (const HelmOutput *outputs, const GError *error, gpointer user_data);

typedef struct
{
  /* As for an SSH connection; may be NULL. */
  void (*question) (HelmSshQuestion question, const char *subject, gpointer user_data);
  /* The last call, which must free the shell. */
  void (*closed) (const GError *error, gpointer user_data);
} HelmShellCallbacks;

/* Logs in, reads the user's profile, and runs the attachment's setup and then @preamble. */
HelmShell *helm_shell_new (const HelmAttachment *attachment, const char *auth_sock, const char *preamble,
                           const HelmShellCallbacks *callbacks, gpointer user_data);
void helm_shell_answer (HelmShell *self, const char *answer);
gboolean helm_shell_is_ready (const HelmShell *self);

/* Each command runs in a subshell, with no input. */
void helm_shell_run (HelmShell *self, const char *const *commands, HelmBatchFunc on_done, gpointer user_data);

/* The batches that are left fail with the message of @cause. */
void helm_shell_free (HelmShell *self, const GError *cause);
