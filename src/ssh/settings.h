/* Puts an address and the user's SSH config into a session's options. This may block. */
#pragma once

#include "ssh/connection.h"

#include <libssh/libssh.h>

gboolean helm_ssh_configure (ssh_session session, const HelmSshOptions *options, GError **error);

/* Whether StrictHostKeyChecking lets an unknown host key in without a question. */
gboolean helm_ssh_accepts_new_keys (const HelmSshOptions *options);

/* A text option of @session, or NULL. */
char *helm_ssh_dup_option (ssh_session session, enum ssh_options_e option);
