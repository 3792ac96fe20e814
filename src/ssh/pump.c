#include "config.h"

#include "common/error.h"
#include "ssh/pump.h"

#include <glib/gi18n-lib.h>
#include <libssh/server.h>
#include <sys/eventfd.h>
#include <unistd.h>

/* Silence is counted in probes and not by the clock, so that a stall on this side is not held against the
 * host. The first comes later than an agent's next sample, so a healthy link needs none. */
#define FIRST_PROBE_MS 1250
#define PROBE_MS 250
#define SILENCE_MS 4000
/* A host whose kernel still answers is only busy, and is given longer. */
#define BUSY_SILENCE_MS 60000

enum
{
  POLL_SESSION,
  POLL_WAKE,
  POLL_COMMANDS,
};

typedef struct
{
  ssh_session session;
  HelmSshTransport *transport;
  GPtrArray *commands;
  GArray *polls; /* struct pollfd, in the order above */
  struct ssh_counter_struct traffic;
  guint64 heard_bytes;
  guint silent_ms; /* at the next probe */
  gint64 probe_us;
} Pump;

static void
put_off_probe (Pump *self, guint delay_ms)
{
  self->silent_ms += delay_ms;
  self->probe_us = g_get_monotonic_time () + delay_ms * G_TIME_SPAN_MILLISECOND;
}

/* Whether bytes have come in since the last call. */
static gboolean
has_news (Pump *self)
{
  if (self->heard_bytes == self->traffic.in_bytes)
    return FALSE;
  self->heard_bytes = self->traffic.in_bytes;
  self->silent_ms = 0;
  put_off_probe (self, FIRST_PROBE_MS);
  return TRUE;
}

static gboolean
is_silent (Pump *self)
{
  return self->silent_ms >= BUSY_SILENCE_MS ||
         (self->silent_ms >= SILENCE_MS && !helm_ssh_transport_is_heard (self->transport, SILENCE_MS));
}

static void
wait_for_work (Pump *self, int wake_fd, gboolean busy)
{
  short events = POLLIN | (ssh_get_poll_flags (self->session) & SSH_WRITE_PENDING ? POLLOUT : 0);
  gint64 wait_ms = (self->probe_us - g_get_monotonic_time ()) / G_TIME_SPAN_MILLISECOND + 1;
  struct pollfd *polls;

  g_array_set_size (self->polls, POLL_COMMANDS + self->commands->len);
  polls = &g_array_index (self->polls, struct pollfd, 0);
  polls[POLL_SESSION] = (struct pollfd){ .fd = ssh_get_fd (self->session), .events = events };
  polls[POLL_WAKE] = (struct pollfd){ .fd = wake_fd, .events = POLLIN };
  for (guint i = 0; i < self->commands->len; i++)
    {
      polls[POLL_COMMANDS + i] = helm_ssh_command_get_poll (self->commands->pdata[i]);
      busy |= helm_ssh_command_can_send (self->commands->pdata[i], self->session);
    }
  poll (polls, self->polls->len, busy ? 0 : MAX (wait_ms, 0));
}

static short
get_revents (const Pump *self, guint index)
{
  return g_array_index (self->polls, struct pollfd, index).revents;
}

static gboolean
advance_commands (Pump *self, HelmSshEndedFunc on_ended, gpointer user_data)
{
  gboolean busy = FALSE;

  for (guint i = self->commands->len; i-- > 0;)
    {
      HelmSshCommand *command = self->commands->pdata[i];

      busy |= helm_ssh_command_advance (command, self->session, get_revents (self, POLL_COMMANDS + i));
      if (command->state == HELM_SSH_COMMAND_ENDED)
        {
          close (g_steal_fd (&command->fd));
          on_ended (command, user_data);
          g_ptr_array_remove_index (self->commands, i);
        }
    }
  return busy;
}

static gboolean
take_commands (Pump *self, GAsyncQueue *queue, int wake_fd)
{
  HelmSshCommand *command;
  eventfd_t count;

  if (!get_revents (self, POLL_WAKE))
    return FALSE;
  eventfd_read (wake_fd, &count);
  while ((command = g_async_queue_try_pop (queue)))
    g_ptr_array_add (self->commands, command);
  return TRUE;
}

static gboolean
is_open (ssh_session session)
{
  return ssh_is_connected (session) && !(ssh_get_status (session) & (SSH_CLOSED | SSH_CLOSED_ERROR));
}

void
helm_ssh_pump (ssh_session session, HelmSshTransport *transport, GAsyncQueue *queue, int wake_fd,
               HelmSshEndedFunc on_ended, gpointer user_data, GError **error)
{
  g_autoptr (GPtrArray) commands = g_ptr_array_new_with_free_func ((GDestroyNotify) helm_ssh_command_free);
  g_autoptr (GArray) polls = g_array_new (FALSE, FALSE, sizeof (struct pollfd));
  Pump self = { .session = session, .transport = transport, .commands = commands, .polls = polls };
  ssh_event event = ssh_event_new ();
  gboolean busy = FALSE;

  ssh_set_blocking (session, FALSE);
  ssh_set_counters (session, &self.traffic, NULL);
  ssh_event_add_session (event, session);
  put_off_probe (&self, FIRST_PROBE_MS);

  while (is_open (session))
    {
      wait_for_work (&self, wake_fd, busy);
      if (get_revents (&self, POLL_SESSION))
        ssh_event_dopoll (event, 0);
      if (!has_news (&self) && g_get_monotonic_time () >= self.probe_us)
        {
          if (is_silent (&self))
            break;
          ssh_send_keepalive (session);
          put_off_probe (&self, PROBE_MS);
        }
      busy = advance_commands (&self, on_ended, user_data);
      busy |= take_commands (&self, queue, wake_fd);
      /* Any call into libssh may have read something for a command that has had its turn. */
      busy |= has_news (&self);
    }

  if (is_open (session) || self.silent_ms >= SILENCE_MS - 2 * PROBE_MS)
    helm_fail (error, HELM_ERROR_UNREACHABLE, _ ("The host stopped answering: it is off or cut off"));
  else
    helm_fail (error, HELM_ERROR_UNREACHABLE, _ ("The SSH connection was closed from the other end"));
  ssh_event_remove_session (event, session);
  ssh_event_free (event);
  ssh_set_counters (session, NULL, NULL);
}
