/* The byte stream under an SSH session: a TCP socket, or the pipe to a ProxyCommand.
 * It is made here and not by libssh, so that it can be cancelled, watched and explained. */
#pragma once

#include "ssh/connection.h"

#include <gio/gio.h>
#include <libssh/libssh.h>

typedef struct HelmSshTransport HelmSshTransport;

/* Blocks. Connects to where @session's options point, and hands @session the socket. From then on, cancelling
 * makes every libssh call on @session fail. */
HelmSshTransport *helm_ssh_transport_new (ssh_session session, const HelmSshOptions *options,
                                          GCancellable *cancellable, GError **error);
void helm_ssh_transport_free (HelmSshTransport *self);

/* Lets the next connection through a proxy begin. */
void helm_ssh_transport_end_handshake (HelmSshTransport *self);
/* Whether the host's kernel has been heard from within @age_ms. Through a proxy, it never has. */
gboolean helm_ssh_transport_is_heard (HelmSshTransport *self, guint age_ms);
/* The last line that the proxy printed on its standard error, or NULL. */
char *helm_ssh_transport_dup_complaint (HelmSshTransport *self);
