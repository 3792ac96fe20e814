#include "config.h"

#include "common/error.h"
#include "common/host-names.h"
#include "common/text.h"
#include "ssh/output.h"
#include "ssh/settings.h"
#include "ssh/transport.h"

#include <errno.h>
#include <fcntl.h>
#include <glib-unix.h>
#include <glib/gi18n-lib.h>
#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>

#define CONNECT_TIMEOUT_S 5
#define USER_TIMEOUT_MS 4000

/* By default, the sshd of a jump host starts to drop connections when ten are logging in. */
#define MAX_PROXY_HANDSHAKES 8
#define PROXY_TURN_US (2 * G_USEC_PER_SEC)

struct HelmSshTransport
{
  int fd;
  GCancellable *cancellable;
  gulong cancel_handler;
  GSubprocess *proxy;
  gint64 *turn;
  gint64 turn_end_us;
};

static struct
{
  GMutex lock;
  GCond freed;
  gint64 ends_us[MAX_PROXY_HANDSHAKES];
} turns;

static void
set_socket_option (int fd, int level, int name, int value)
{
  setsockopt (fd, level, name, &value, sizeof value);
}

/* Returns the socket, or -1 with errno set. */
static int
connect_to_address (const struct addrinfo *address)
{
  struct timeval timeout = { .tv_sec = CONNECT_TIMEOUT_S };
  int fd = socket (address->ai_family, SOCK_STREAM | SOCK_CLOEXEC, 0);
  int cause;

  if (fd < 0)
    return -1;
  setsockopt (fd, SOL_SOCKET, SO_SNDTIMEO, &timeout, sizeof timeout);
  if (TEMP_FAILURE_RETRY (connect (fd, address->ai_addr, address->ai_addrlen)) < 0)
    {
      cause = errno == EINPROGRESS || errno == EALREADY ? ETIMEDOUT : errno;
      close (fd);
      errno = cause;
      return -1;
    }
  set_socket_option (fd, IPPROTO_TCP, TCP_NODELAY, 1);
  set_socket_option (fd, SOL_SOCKET, SO_KEEPALIVE, 1);
  set_socket_option (fd, IPPROTO_TCP, TCP_KEEPIDLE, 1);
  set_socket_option (fd, IPPROTO_TCP, TCP_KEEPINTVL, 1);
  set_socket_option (fd, IPPROTO_TCP, TCP_USER_TIMEOUT, USER_TIMEOUT_MS);
  return fd;
}

static gboolean
connect_directly (HelmSshTransport *self, const char *host, const char *port, GError **error)
{
  const struct addrinfo hints = { .ai_socktype = SOCK_STREAM };
  struct addrinfo *addresses = NULL;
  int cause = getaddrinfo (host, port, &hints, &addresses);

  if (cause)
    return helm_fail (error, HELM_ERROR_UNREACHABLE, _ ("The name “%s” cannot be found: %s"), host,
                      gai_strerror (cause));
  for (const struct addrinfo *at = addresses; at && self->fd < 0; at = at->ai_next)
    {
      self->fd = connect_to_address (at);
      cause = errno;
    }
  freeaddrinfo (addresses);

  if (self->fd >= 0)
    return TRUE;
  if (cause == ECONNREFUSED)
    return helm_fail (error, HELM_ERROR_UNREACHABLE,
                      _ ("%s refused the connection on port %s: check that its SSH server runs"), host, port);
  if (cause == ETIMEDOUT || cause == EHOSTUNREACH)
    return helm_fail (error, HELM_ERROR_UNREACHABLE,
                      _ ("%s does not answer on port %s: it is off, cut off or behind a firewall"), host,
                      port);
  return helm_fail (error, HELM_ERROR_UNREACHABLE, _ ("Cannot connect to %s on port %s: %s"), host, port,
                    g_strerror (cause));
}

/* A turn runs out by itself, so that dead hosts cannot keep the others waiting. */
static void
wait_for_turn (HelmSshTransport *self)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&turns.lock);

  do
    {
      self->turn = &turns.ends_us[0];
      for (guint i = 1; i < MAX_PROXY_HANDSHAKES; i++)
        if (turns.ends_us[i] < *self->turn)
          self->turn = &turns.ends_us[i];
      g_cond_wait_until (&turns.freed, &turns.lock, *self->turn);
    }
  while (*self->turn > g_get_monotonic_time ());
  *self->turn = self->turn_end_us = g_get_monotonic_time () + PROXY_TURN_US;
}

void
helm_ssh_transport_end_handshake (HelmSshTransport *self)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&turns.lock);

  if (self->turn && *self->turn == self->turn_end_us)
    {
      *self->turn = 0;
      g_cond_broadcast (&turns.freed);
    }
}

/* The line for the shell. The values are plain words: libssh refuses other host and user names. */
static char *
expand_proxy_command (const char *pattern, const HelmSshOptions *options, const char *host, const char *port,
                      const char *user)
{
  static const char tokens[] = "hprn%";
  const char *values[] = { host, port, user, helm_address_get_host (options->address), "%" };
  GString *line = g_string_new (g_str_has_prefix (pattern, "exec ") ? "" : "exec ");

  /* This is how libssh spells ProxyJump. As in OpenSSH, the jump host is looked up in the same config. */
  if (options->config && g_str_has_prefix (pattern, "ssh ") && strstr (pattern, "[%h]:%p"))
    {
      g_autofree char *quoted = g_shell_quote (options->config);

      g_string_append_printf (line, "ssh -F %s", quoted);
      pattern += strlen ("ssh");
    }
  for (const char *at = pattern; *at; at++)
    {
      const char *token = at[0] == '%' && at[1] ? strchr (tokens, at[1]) : NULL;

      if (token)
        {
          g_string_append (line, values[token - tokens]);
          at++;
        }
      else
        g_string_append_c (line, *at);
    }
  return g_string_free (line, FALSE);
}

static gboolean
connect_through_proxy (HelmSshTransport *self, const char *line, const char *auth_sock, GError **error)
{
  g_autoptr (GSubprocessLauncher) launcher = g_subprocess_launcher_new (G_SUBPROCESS_FLAGS_STDERR_PIPE);
  int ends[2];

  wait_for_turn (self);
  if (g_cancellable_set_error_if_cancelled (self->cancellable, error))
    return FALSE;
  if (socketpair (AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
    return helm_fail_errno (error, _ ("Cannot start the SSH proxy"));
  self->fd = ends[0];
  g_subprocess_launcher_take_stdin_fd (launcher, ends[1]);
  g_subprocess_launcher_take_stdout_fd (launcher, fcntl (ends[1], F_DUPFD_CLOEXEC, 3));
  g_subprocess_launcher_setenv (launcher, "SSH_ASKPASS_REQUIRE", "never", TRUE);
  if (auth_sock)
    g_subprocess_launcher_setenv (launcher, "SSH_AUTH_SOCK", auth_sock, TRUE);
  self->proxy = g_subprocess_launcher_spawn (launcher, error, "/bin/sh", "-c", line, NULL);
  return self->proxy != NULL;
}

static void
on_cancelled (GCancellable *cancellable, HelmSshTransport *self)
{
  /* Not for writing: after a failed write, libssh still waits out its time limit for the reply. */
  shutdown (self->fd, SHUT_RD);
}

static gboolean
open_socket (HelmSshTransport *self, ssh_session session, const HelmSshOptions *options, GError **error)
{
  g_autofree char *host = helm_ssh_dup_option (session, SSH_OPTIONS_HOST);
  g_autofree char *user = helm_ssh_dup_option (session, SSH_OPTIONS_USER);
  g_autofree char *proxy = helm_ssh_dup_option (session, SSH_OPTIONS_PROXYCOMMAND);
  g_autofree char *port = NULL;
  g_autofree char *line = NULL;
  unsigned int number = 0;

  ssh_options_get_port (session, &number);
  port = g_strdup_printf ("%u", number);
  if (!proxy)
    return connect_directly (self, host, port, error);
  line = expand_proxy_command (proxy, options, host, port, user ? user : g_get_user_name ());
  return connect_through_proxy (self, line, options->auth_sock, error);
}

/* libssh closes its socket when it sees fit, so it gets a copy. */
static gboolean
share_socket (HelmSshTransport *self, ssh_session session, GError **error)
{
  int copy = fcntl (self->fd, F_DUPFD_CLOEXEC, 3);

  if (copy < 0)
    return helm_fail_errno (error, _ ("Cannot start another SSH connection"));
  g_unix_set_fd_nonblocking (copy, TRUE, NULL);
  ssh_options_set (session, SSH_OPTIONS_FD, &copy);
  self->cancel_handler = g_cancellable_connect (self->cancellable, G_CALLBACK (on_cancelled), self, NULL);
  return TRUE;
}

HelmSshTransport *
helm_ssh_transport_new (ssh_session session, const HelmSshOptions *options, GCancellable *cancellable,
                        GError **error)
{
  HelmSshTransport *self = g_new0 (HelmSshTransport, 1);

  self->fd = -1;
  self->cancellable = cancellable;
  if (!open_socket (self, session, options, error) || !share_socket (self, session, error))
    g_clear_pointer (&self, helm_ssh_transport_free);
  return self;
}

void
helm_ssh_transport_free (HelmSshTransport *self)
{
  helm_ssh_transport_end_handshake (self);
  g_cancellable_disconnect (self->cancellable, self->cancel_handler);
  if (self->fd >= 0)
    close (self->fd);
  if (self->proxy)
    g_subprocess_send_signal (self->proxy, SIGTERM);
  g_clear_object (&self->proxy);
  g_free (self);
}

gboolean
helm_ssh_transport_is_heard (HelmSshTransport *self, guint age_ms)
{
  struct tcp_info info;
  socklen_t size = sizeof info;

  return getsockopt (self->fd, IPPROTO_TCP, TCP_INFO, &info, &size) == 0 &&
         MIN (info.tcpi_last_ack_recv, info.tcpi_last_data_recv) < age_ms;
}

char *
helm_ssh_transport_dup_complaint (HelmSshTransport *self)
{
  char text[HELM_MAX_ERRORS_BYTES] = "";

  if (!self->proxy)
    return NULL;
  g_pollable_input_stream_read_nonblocking (
      G_POLLABLE_INPUT_STREAM (g_subprocess_get_stderr_pipe (self->proxy)), text, sizeof text - 1, NULL,
      NULL);
  return helm_dup_last_line (text);
}
