/* The life of a session after the login: it carries the commands' bytes and watches for silence. */
#pragma once

#include "ssh/command.h"
#include "ssh/transport.h"

typedef void (*HelmSshEndedFunc) (const HelmSshCommand *command, gpointer user_data);

/* Blocks until the connection ends, and says why in @error. Starts each HelmSshCommand that is put in @queue
 * and announced on the eventfd @wake_fd. */
void helm_ssh_pump (ssh_session session, HelmSshTransport *transport, GAsyncQueue *queue, int wake_fd,
                    HelmSshEndedFunc on_ended, gpointer user_data, GError **error);
