#include "config.h"

#include "ssh/command.h"
#include "ssh/output.h"

#include <errno.h>
#include <sys/socket.h>
#include <unistd.h>

#define CHUNK_BYTES (64 << 10)

HelmSshCommand *
helm_ssh_command_new (guint number, const char *line, int fd)
{
  HelmSshCommand *self = g_new0 (HelmSshCommand, 1);

  self->line = g_strdup (line);
  self->fd = fd;
  self->number = number;
  self->status = -1;
  self->errors = g_string_new (NULL);
  self->input = g_byte_array_new ();
  self->output = g_byte_array_new ();
  return self;
}

void
helm_ssh_command_free (HelmSshCommand *self)
{
  if (self->channel)
    {
      ssh_remove_channel_callbacks (self->channel, &self->callbacks);
      ssh_channel_free (self->channel);
    }
  if (self->fd >= 0)
    close (self->fd);
  g_free (self->line);
  g_string_free (self->errors, TRUE);
  g_byte_array_unref (self->input);
  g_byte_array_unref (self->output);
  g_free (self);
}

/* Standard output is left with libssh, whose window then holds the sender back. */
static int
on_data (ssh_session session, ssh_channel channel, void *data, uint32_t length, int is_stderr,
         void *user_data)
{
  HelmSshCommand *self = user_data;

  if (!is_stderr)
    return 0;
  helm_append_to_tail (self->errors, data, length);
  return length;
}

static void
on_status (ssh_session session, ssh_channel channel, int status, void *user_data)
{
  HelmSshCommand *self = user_data;

  self->status = status;
}

static void
on_close (ssh_session session, ssh_channel channel, void *user_data)
{
  HelmSshCommand *self = user_data;

  self->remote_closed = TRUE;
}

static gboolean
start (HelmSshCommand *self, ssh_session session)
{
  int result = SSH_ERROR;

  if (!self->channel && (self->channel = ssh_channel_new (session)))
    {
      self->callbacks = (struct ssh_channel_callbacks_struct){
        .userdata = self,
        .channel_data_function = on_data,
        .channel_exit_status_function = on_status,
        .channel_close_function = on_close,
      };
      ssh_callbacks_init (&self->callbacks);
      ssh_set_channel_callbacks (self->channel, &self->callbacks);
    }
  if (self->channel)
    result = self->state == HELM_SSH_COMMAND_OPENING ? ssh_channel_open_session (self->channel)
                                                     : ssh_channel_request_exec (self->channel, self->line);
  if (result == SSH_OK)
    self->state++;
  else if (result != SSH_AGAIN)
    {
      g_string_assign (self->errors, ssh_get_error (session));
      self->state = HELM_SSH_COMMAND_ENDED;
    }
  return result != SSH_AGAIN;
}

static gboolean
wants_input (const HelmSshCommand *self)
{
  return self->state == HELM_SSH_COMMAND_RUNNING && !self->input_ended && !self->remote_closed &&
         self->input->len == 0;
}

static void
read_input (HelmSshCommand *self)
{
  guint8 chunk[CHUNK_BYTES];
  gssize length = recv (self->fd, chunk, sizeof chunk, MSG_DONTWAIT);

  if (length > 0)
    g_byte_array_append (self->input, chunk, length);
  else if (length == 0 || (errno != EAGAIN && errno != EINTR))
    {
      self->input_ended = TRUE;
      ssh_channel_send_eof (self->channel);
    }
}

static void
send_input (HelmSshCommand *self)
{
  guint32 room = MIN (self->input->len, ssh_channel_window_size (self->channel));
  int length =
      room > 0 && !self->remote_closed ? ssh_channel_write (self->channel, self->input->data, room) : 0;

  if (length > 0)
    g_byte_array_remove_range (self->input, 0, length);
}

/* Takes all that libssh holds, because it widens the window at each read however much is left. */
static void
fetch_output (HelmSshCommand *self)
{
  int length = ssh_channel_poll (self->channel, FALSE);

  if (length > 0)
    {
      g_byte_array_set_size (self->output, length);
      length = ssh_channel_read_nonblocking (self->channel, self->output->data, length, FALSE);
      g_byte_array_set_size (self->output, MAX (length, 0));
    }
  else if (length == SSH_EOF || self->remote_closed)
    {
      self->output_ended = TRUE;
      shutdown (self->fd, SHUT_WR);
    }
}

/* Returns whether any of it went. */
static gboolean
write_output (HelmSshCommand *self)
{
  gssize length = send (self->fd, self->output->data, self->output->len, MSG_DONTWAIT | MSG_NOSIGNAL);

  if (length > 0)
    g_byte_array_remove_range (self->output, 0, length);
  else if (errno != EAGAIN && errno != EINTR)
    self->state = HELM_SSH_COMMAND_ENDED; /* nobody reads any more */
  return length > 0;
}

struct pollfd
helm_ssh_command_get_poll (const HelmSshCommand *self)
{
  short events = (wants_input (self) ? POLLIN : 0) | (self->output->len > 0 ? POLLOUT : 0);

  return (struct pollfd){ .fd = events ? self->fd : -1, .events = events };
}

gboolean
helm_ssh_command_advance (HelmSshCommand *self, ssh_session session, short revents)
{
  if (self->state != HELM_SSH_COMMAND_RUNNING)
    return start (self, session);

  if ((revents & ~POLLOUT) && wants_input (self))
    read_input (self);
  send_input (self);
  if (self->output->len == 0 && !self->output_ended)
    fetch_output (self);
  if (self->output_ended && self->remote_closed)
    self->state = HELM_SSH_COMMAND_ENDED;
  return self->output->len > 0 && write_output (self);
}
