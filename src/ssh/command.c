#include "config.h"

#include "ssh/command.h"
#include "ssh/output.h"

#include <errno.h>
#include <sys/socket.h>
#include <unistd.h>

#define CHUNK_BYTES (32 << 10)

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

  self->has_output |= !is_stderr;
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
on_eof (ssh_session session, ssh_channel channel, void *user_data)
{
  HelmSshCommand *self = user_data;

  self->remote_eof = TRUE;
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
        .channel_eof_function = on_eof,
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

/* An idle command holds no memory. */
static void
drop_front (GByteArray *bytes, guint length)
{
  if (length < bytes->len)
    g_byte_array_remove_range (bytes, 0, length);
  else
    g_free (g_byte_array_steal (bytes, NULL));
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

/* Not before libssh has written what it has, since its buffer would grow to the whole window and stay so. */
gboolean
helm_ssh_command_can_send (const HelmSshCommand *self, ssh_session session)
{
  return self->input->len > 0 && !self->remote_closed && ssh_channel_window_size (self->channel) > 0 &&
         !(ssh_get_status (session) & SSH_WRITE_PENDING);
}

static void
send_input (HelmSshCommand *self)
{
  int length = ssh_channel_write (self->channel, self->input->data,
                                  MIN (self->input->len, ssh_channel_window_size (self->channel)));

  if (length > 0)
    drop_front (self->input, length);
}

/* Takes all that libssh holds, because it widens the window at each read however much is left. */
static void
fetch_output (HelmSshCommand *self)
{
  int length = ssh_channel_poll (self->channel, FALSE);

  self->has_output = FALSE;
  if (length <= 0)
    return;
  g_byte_array_set_size (self->output, length);
  length = ssh_channel_read_nonblocking (self->channel, self->output->data, length, FALSE);
  g_byte_array_set_size (self->output, MAX (length, 0));
}

static void
write_output (HelmSshCommand *self)
{
  gssize length = send (self->fd, self->output->data, self->output->len, MSG_DONTWAIT | MSG_NOSIGNAL);

  if (length > 0)
    drop_front (self->output, length);
  else if (errno != EAGAIN && errno != EINTR)
    self->state = HELM_SSH_COMMAND_ENDED; /* nobody reads any more */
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
  if (helm_ssh_command_can_send (self, session))
    send_input (self);
  if (self->output->len == 0 && self->has_output)
    fetch_output (self);
  if (self->output->len > 0)
    write_output (self);
  if (self->output->len > 0 || self->has_output)
    return self->output->len == 0;

  if (self->remote_closed)
    self->state = HELM_SSH_COMMAND_ENDED;
  else if (self->remote_eof && !self->output_ended)
    {
      self->output_ended = TRUE;
      shutdown (self->fd, SHUT_WR);
    }
  return FALSE;
}
