/* From an address to an authenticated session. All of this blocks, in the connection's thread. */
#pragma once

#include "ssh/transport.h"

#include <libssh/callbacks.h>

typedef struct
{
  /* Filled in by the caller. */
  HelmSshOptions options;
  GCancellable *cancellable;
  void (*progress) (HelmSshStage stage, gpointer user_data);
  /* Returns the answer, or NULL for none. May itself be NULL. */
  char *(*ask) (HelmSshQuestion question, const char *subject, gpointer user_data);
  gpointer user_data;

  ssh_session session;
  HelmSshTransport *transport;

  struct ssh_callbacks_struct callbacks;
  gboolean asked_host_key;
  char *locked_key;    /* the last key file that wanted a passphrase */
  gboolean has_secret; /* one was typed in this round */
} HelmSshLogin;

gboolean helm_ssh_login_run (HelmSshLogin *self, GError **error);
/* Closes the session. */
void helm_ssh_login_clear (HelmSshLogin *self);

/* Passes a known key, refuses a changed one, and saves a new one that the user or the config accepts. */
gboolean helm_ssh_check_host_key (HelmSshLogin *login, GError **error);

/* Wipes and frees. */
void helm_ssh_secret_free (char *secret);
