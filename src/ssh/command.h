/* One remote command: an SSH channel joined to a socket. Nothing here blocks. */
#pragma once

#include <glib.h>
#include <libssh/callbacks.h>
#include <libssh/libssh.h>
#include <poll.h>

typedef enum
{
  HELM_SSH_COMMAND_OPENING,
  HELM_SSH_COMMAND_STARTING,
  HELM_SSH_COMMAND_RUNNING,
  HELM_SSH_COMMAND_ENDED,
} HelmSshCommandState;

typedef struct
{
  guint number;
  char *line;
  int fd;

  HelmSshCommandState state;
  int status;
  GString *errors;

  ssh_channel channel;
  struct ssh_channel_callbacks_struct callbacks;
  GByteArray *input;   /* read from the socket, not yet taken by the channel */
  GByteArray *output;  /* the other way */
  gboolean has_output; /* libssh holds some */
  gboolean input_ended;
  gboolean output_ended;
  gboolean remote_eof;
  gboolean remote_closed;
} HelmSshCommand;

HelmSshCommand *helm_ssh_command_new (guint number, const char *line, int fd);
void helm_ssh_command_free (HelmSshCommand *self);

/* What the command waits for on its socket. */
struct pollfd helm_ssh_command_get_poll (const HelmSshCommand *self);
/* Whether it has input that the session would take now. */
gboolean helm_ssh_command_can_send (const HelmSshCommand *self, ssh_session session);
/* Does what can be done now, given the socket's @revents. Returns whether to call again without waiting. */
gboolean helm_ssh_command_advance (HelmSshCommand *self, ssh_session session, short revents);
