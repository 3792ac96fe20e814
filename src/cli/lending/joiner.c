#include "config.h"

#include "cli/lending/joiner.h"
#include "common/client.h"
#include "common/error.h"
#include "common/paths.h"

#include <fcntl.h>
#include <glib-unix.h>
#include <glib/gi18n-lib.h>
#include <poll.h>
#include <sys/file.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#define FIRST_RETRY_MS 500
#define MAX_RETRY_MS 15000
/* Sites ban an address after a few failed logins. */
#define LOGIN_RETRY_MS 600000
#define ANSWER_TIMEOUT_MS 60000
#define JOIN_SERIAL 1

typedef struct
{
  HelmMembership *membership;
  const HelmDialOptions *options;
  GVariant *settings;
  int parent_fd;     /* closed once the first try has an outcome */
  gboolean answered; /* the master has heard the application at some time */
  gboolean let_in;   /* since this process started */
} Joiner;

static void
report (Joiner *self, const char *state, const char *reason)
{
  if (g_strcmp0 (state, self->membership->state) != 0 || g_strcmp0 (reason, self->membership->reason) != 0)
    helm_membership_save (self->membership, state, reason, NULL);
  if (self->parent_fd >= 0)
    close (g_steal_fd (&self->parent_fd));
}

/* The settings go only with the first application that is granted, so that a manager's changes stay. */
static GVariant *
pack_application (const Joiner *self)
{
  g_autofree char *system = g_get_os_info (G_OS_INFO_KEY_PRETTY_NAME);

  return helm_dict_new ("id", helm_variant_new_text (self->membership->id), "name",
                        helm_variant_new_text (self->membership->name), "returning",
                        g_variant_new_boolean (self->let_in), "system", helm_variant_new_text (system),
                        "num_proc", g_variant_new_int64 (g_get_num_processors ()), "settings",
                        self->let_in ? NULL : self->settings, NULL);
}

/* Returns FALSE if the connection is lost or, with *@refusal, if the master says no. */
static gboolean
await_approval (Joiner *self, HelmChannel *channel, GError **refusal)
{
  g_auto (HelmMessage) message = { 0 };
  int timeout_ms = ANSWER_TIMEOUT_MS;

  helm_channel_send (channel, "host-join", JOIN_SERIAL, pack_application (self));
  while (helm_channel_receive_sync (channel, &message, timeout_ms, NULL))
    {
      if (g_str_equal (message.kind, "error"))
        {
          *refusal = helm_error_unpack (message.body);
          return FALSE;
        }
      self->answered = TRUE;
      self->membership->approved = message.serial == JOIN_SERIAL;
      if (self->membership->approved)
        {
          g_free (self->membership->name);
          self->membership->name = g_strdup (helm_dict_get_text (message.body, "name"));
          self->let_in = TRUE;
          return TRUE;
        }
      report (self, "pending", NULL);
      timeout_ms = -1;
    }
  return FALSE;
}

/* Returns when the connection has ended. */
static void
serve (Joiner *self, int fd, int errors_fd, GError **refusal)
{
  g_autoptr (HelmChannel) channel = helm_client_greet (fd);
  GPid bridge;

  if (!await_approval (self, channel, refusal))
    return;
  helm_channel_send (channel, "host-link", 0,
                     helm_dict_new ("id", helm_variant_new_text (self->membership->id), NULL));
  if (!helm_channel_flush_sync (channel, NULL) ||
      (bridge = helm_membership_start_bridge (self->membership, fd, errors_fd, refusal)) < 0)
    return;
  g_clear_pointer (&channel, helm_channel_free);
  report (self, "joined", NULL);
  TEMP_FAILURE_RETRY (waitpid (bridge, NULL, 0));
}

/* A master that is full or whose disk has failed may do better later, and one of another version once it or
 * this machine is upgraded. */
static gboolean
is_final (const Joiner *self, const GError *refusal)
{
  if (!self->answered && (refusal || !self->membership->approved))
    return TRUE;
  return refusal && refusal->code != HELM_ERROR_FAILED && refusal->code != HELM_ERROR_LIMIT &&
         refusal->code != HELM_ERROR_UNREACHABLE && refusal->code != HELM_ERROR_PROTOCOL;
}

static void
stay_joined (Joiner *self)
{
  for (int retry_ms = FIRST_RETRY_MS;; retry_ms = MIN (retry_ms * 2, MAX_RETRY_MS))
    {
      g_autoptr (GError) refusal = NULL;
      g_autoptr (GError) cause = NULL;
      HelmDial dial;
      int fd = helm_dial_open (&dial, self->membership, self->options);
      gint64 opened_us = g_get_monotonic_time ();

      if (fd >= 0)
        serve (self, fd, dial.errors_fd, &refusal);
      if (g_get_monotonic_time () - opened_us > MAX_RETRY_MS * 1000L)
        retry_ms = FIRST_RETRY_MS;
      cause = helm_dial_close (&dial, self->membership);
      if (g_error_matches (refusal, HELM_ERROR, HELM_ERROR_NOT_FOUND))
        {
          self->membership->approved = FALSE;
          helm_membership_end_agent (self->membership, NULL);
        }
      if (is_final (self, refusal))
        {
          report (self, "left", (refusal ? refusal : cause)->message);
          return;
        }
      report (self, "connecting", (refusal ? refusal : cause)->message);
      /* The spread keeps machines that lost one master from knocking together. */
      g_usleep (1000L * (cause->code == HELM_ERROR_DENIED ? LOGIN_RETRY_MS
                                                          : retry_ms + g_random_int_range (0, retry_ms / 4)));
    }
}

/* A connection without a byte only asks whether this process is there. */
static gpointer
await_hang_up (gpointer data)
{
  struct pollfd listener = { GPOINTER_TO_INT (data), POLLIN, 0 };

  for (;;)
    {
      int fd = poll (&listener, 1, -1) > 0 ? accept4 (listener.fd, NULL, NULL, SOCK_CLOEXEC) : -1;
      char byte;

      if (fd < 0)
        continue;
      if (helm_socket_peer_is_self (fd) && recv (fd, &byte, 1, 0) == 1)
        _exit (EXIT_SUCCESS);
      close (fd);
    }
  return NULL;
}

/* It must hold nothing of its caller's, or a pipe that reads the command would never end. */
static void
leave_terminal (const int *kept, guint n_kept)
{
  int null = open ("/dev/null", O_RDWR | O_CLOEXEC);
  int highest = 0;

  setsid ();
  prctl (PR_SET_NAME, "gridhelm-join");
  for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
    dup2 (null, fd);
  for (guint i = 0; i < n_kept; i++)
    highest = MAX (highest, kept[i]);
  for (int fd = STDERR_FILENO + 1; fd < highest; fd++)
    {
      gboolean is_kept = FALSE;

      for (guint i = 0; i < n_kept; i++)
        is_kept |= kept[i] == fd;
      if (!is_kept)
        close (fd);
    }
  closefrom (highest + 1);
  if (chdir ("/") < 0)
    _exit (EXIT_FAILURE);
}

static int
take_lock (const HelmMembership *membership, GError **error)
{
  g_autofree char *path = g_build_filename (membership->folder, HELM_MEMBERSHIP_LOCK, NULL);
  int fd = open (path, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);

  if (fd < 0)
    helm_fail_errno (error, _ ("Cannot write %s"), path);
  /* An earlier one makes way, since this one may have other options. */
  while (fd >= 0 && flock (fd, LOCK_EX | LOCK_NB) < 0 && errno == EWOULDBLOCK)
    if (!helm_membership_hang_up (membership))
      g_usleep (G_USEC_PER_SEC / 100);
  return fd;
}

gboolean
helm_joiner_start (HelmMembership *membership, const HelmDialOptions *options, GVariant *settings,
                   GError **error)
{
  g_autofree char *path = g_build_filename (membership->folder, HELM_MEMBERSHIP_SOCKET, NULL);
  int lock = take_lock (membership, error);
  int listener = lock < 0 ? -1 : helm_socket_listen (path, error);
  int ends[2];
  pid_t pid;
  char byte;

  if (listener < 0 || !helm_membership_save (membership, "connecting", NULL, error) ||
      !g_unix_open_pipe (ends, FD_CLOEXEC, error))
    return FALSE;
  if ((pid = fork ()) < 0)
    return helm_fail_errno (error, _ ("Cannot start a process"));
  if (pid == 0)
    {
      leave_terminal ((const int[]){ lock, listener, ends[1] }, 3);
      g_thread_unref (g_thread_new ("hang-up", await_hang_up, GINT_TO_POINTER (listener)));
      stay_joined (&(Joiner){ membership, options, settings, ends[1] });
      _exit (EXIT_SUCCESS);
    }
  close (lock);
  close (listener);
  close (ends[1]);
  TEMP_FAILURE_RETRY (read (ends[0], &byte, 1));
  close (ends[0]);
  return TRUE;
}
