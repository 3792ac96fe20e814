#include "config.h"

#include "agents/agent.h"
#include "agents/attempts.h"
#include "agents/bridge.h"
#include "agents/files.h"
#include "agents/folder.h"
#include "agents/lending/lookout.h"
#include "agents/load/facts.h"
#include "agents/load/monitor.h"
#include "agents/lookups.h"
#include "agents/relay.h"
#include "agents/staging/courier.h"
#include "common/error.h"
#include "common/paths.h"
#include "common/text.h"

#include <errno.h>
#include <fcntl.h>
#include <glib-unix.h>
#include <glib/gi18n-lib.h>
#include <malloc.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>

#define HELLO_WAIT_MS 1000
#define QUIT_POLL_MS 10
#define QUIT_PATIENCE_US (5L * G_USEC_PER_SEC)
#define LOCK_TRIES 500
#define LOCK_PAUSE_US 10000
#define MAX_LOG_BYTES (1 << 20)

typedef struct
{
  HelmAgent agent;
  gboolean for_user;
  struct stat folder;
  HelmRequest hello; /* waits for the first login if its serial is above 0 */
  guint hello_timeout_id;
  HelmRequest quit;
  gint64 quit_us;
} Server;

typedef struct
{
  HelmAcceptFunc on_accept;
  gpointer user_data;
} Listener;

HelmRequest
helm_agent_defer (HelmAgent *self, const HelmMessage *message)
{
  return (HelmRequest){ self, self->connection, message->serial };
}

void
helm_request_answer (const HelmRequest *request, GVariant *body, const GError *error)
{
  g_autoptr (GVariant) owned = body ? g_variant_ref_sink (body) : NULL;
  HelmChannel *master = request->agent->master;

  if (!master || request->connection != request->agent->connection)
    return;
  if (error)
    helm_channel_reply_error (master, request->serial, error);
  else
    helm_channel_reply (master, request->serial, owned);
}

void
helm_agent_send (HelmAgent *self, const char *kind, GVariant *body)
{
  g_autoptr (GVariant) owned = g_variant_ref_sink (body);

  if (self->greeted)
    helm_channel_send (self->master, kind, 0, owned);
}

static gboolean
on_connection (int listening_fd, GIOCondition condition, gpointer data)
{
  const Listener *listener = data;
  int fd = accept4 (listening_fd, NULL, NULL, SOCK_CLOEXEC);

  if (fd >= 0 && helm_socket_peer_is_self (fd))
    listener->on_accept (helm_channel_new (fd), listener->user_data);
  else if (fd >= 0)
    close (fd);
  return G_SOURCE_CONTINUE;
}

gboolean
helm_agent_listen (HelmAgent *self, const char *name, HelmAcceptFunc on_accept, gpointer user_data,
                   GError **error)
{
  g_autofree char *path = g_build_filename (self->folder, name, NULL);
  Listener listener = { on_accept, user_data };
  int fd = helm_socket_listen (path, error);

  if (fd < 0)
    return FALSE;
  g_unix_fd_add_full (G_PRIORITY_DEFAULT, fd, G_IO_IN, on_connection, g_memdup2 (&listener, sizeof listener),
                      g_free);
  return TRUE;
}

static gboolean
answer_hello (gpointer data)
{
  Server *self = data;
  HelmAgent *agent = &self->agent;

  g_clear_handle_id (&self->hello_timeout_id, g_source_remove);
  helm_request_answer (&self->hello,
                       helm_dict_new ("facts", helm_monitor_pack_facts (agent->monitor), "keys",
                                      helm_attempts_pack_keys (agent->attempts), NULL),
                       NULL);
  agent->greeted = TRUE;
  helm_attempts_set_linked (agent->attempts, TRUE);
  if (!self->for_user)
    helm_monitor_begin (agent->monitor);
  return G_SOURCE_REMOVE;
}

static void
on_login_ready (gpointer data)
{
  Server *self = data;

  if (self->hello_timeout_id)
    answer_hello (self);
  helm_monitor_take_site (self->agent.monitor);
  helm_attempts_start_waiting (self->agent.attempts);
}

static void
handle_hello (Server *self, const HelmMessage *message)
{
  HelmAgent *agent = &self->agent;
  g_autoptr (GError) error = NULL;

  self->hello = helm_agent_defer (agent, message);
  if (helm_dict_get_int (message->body, "version") != HELM_PROTOCOL_VERSION)
    {
      helm_fail (&error, HELM_ERROR_PROTOCOL,
                 _ ("The agent speaks version %d of the protocol, and the master another"),
                 HELM_PROTOCOL_VERSION);
      helm_request_answer (&self->hello, NULL, error);
      return;
    }
  g_free (agent->name);
  g_free (agent->grid);
  agent->name = g_strdup (helm_dict_get_text (message->body, "name"));
  agent->grid = g_strdup (helm_dict_get_text (message->body, "grid"));
  /* The first facts should already name the host's Open MPI. */
  if (self->for_user || helm_login_get_generation (agent->login) > 0)
    answer_hello (self);
  else if (!self->hello_timeout_id)
    self->hello_timeout_id = g_timeout_add (HELLO_WAIT_MS, answer_hello, self);
}

/* Threads may be stuck on a file server, so the agent does not wait to take itself apart. */
G_NORETURN static void
leave (void)
{
  exit (EXIT_SUCCESS);
}

static gboolean
on_quitting (gpointer data)
{
  Server *self = data;
  HelmAgent *agent = &self->agent;
  g_autofree char *doomed = NULL;
  g_autofree char *parent = NULL;

  if (!helm_attempts_wind_down (agent->attempts) &&
      g_get_monotonic_time () - self->quit_us < QUIT_PATIENCE_US)
    return G_SOURCE_CONTINUE;
  /* Under another name, the folder is out of reach of whatever is still about to write to it. */
  doomed = g_strconcat (agent->folder, ".removed", NULL);
  helm_remove_tree (rename (agent->folder, doomed) == 0 ? doomed : agent->folder);
  parent = g_path_get_dirname (agent->folder);
  if (g_str_has_prefix (basename (parent), "gridhelm-"))
    rmdir (parent);
  helm_request_answer (&self->quit, NULL, NULL);
  if (agent->master)
    helm_channel_flush_sync (agent->master, NULL);
  leave ();
}

static void
handle_quit (Server *self, const HelmMessage *message)
{
  self->quit = helm_agent_defer (&self->agent, message);
  if (self->quit_us)
    return;
  self->quit_us = g_get_monotonic_time ();
  helm_attempts_wind_down (self->agent.attempts);
  g_timeout_add (QUIT_POLL_MS, on_quitting, self);
}

static void
on_master_message (HelmChannel *channel, const HelmMessage *message, gpointer data)
{
  Server *self = data;
  HelmAgent *agent = &self->agent;
  g_autoptr (GError) error = NULL;

  if (helm_attempts_handle (agent->attempts, message) || helm_relay_handle (agent->relay, message) ||
      helm_courier_handle (agent, message) || helm_lookups_handle (agent, message))
    return;
  if (g_str_equal (message->kind, "hello"))
    handle_hello (self, message);
  else if (g_str_equal (message->kind, "configure"))
    {
      helm_monitor_configure (agent->monitor, message->body);
      helm_lookout_configure (agent->lookout, message->body);
    }
  else if (g_str_equal (message->kind, "quit"))
    handle_quit (self, message);
  else if (message->serial)
    {
      helm_fail (&error, HELM_ERROR_PROTOCOL, _ ("The agent does not know the request “%s”"), message->kind);
      helm_channel_reply_error (channel, message->serial, error);
    }
}

static void
drop_master (Server *self)
{
  HelmAgent *agent = &self->agent;

  agent->greeted = FALSE;
  g_clear_pointer (&agent->master, helm_channel_free);
  g_clear_handle_id (&self->hello_timeout_id, g_source_remove);
  helm_relay_close_all (agent->relay);
  helm_attempts_set_linked (agent->attempts, FALSE);
}

static void
on_master_closed (HelmChannel *channel, const GError *error, gpointer data)
{
  drop_master (data);
}

static void
on_bridge_greeting (HelmChannel *channel, const HelmMessage *message, gpointer data)
{
  Server *self = data;
  g_autofree char *identity = helm_program_identity ();

  if (!g_str_equal (message->kind, "bridge"))
    {
      helm_channel_free (channel);
      return;
    }
  if (g_strcmp0 (helm_dict_get_text (message->body, "program"), identity) != 0)
    leave ();
  drop_master (self);
  self->agent.master = channel;
  self->agent.connection++;
  helm_monitor_set_ssh_address (self->agent.monitor, helm_dict_get_text (message->body, "ssh_address"));
  helm_channel_attach (channel, on_master_message, on_master_closed, self);
  helm_channel_reply (channel, message->serial, NULL);
}

static void
on_bridge_closed (HelmChannel *channel, const GError *error, gpointer data)
{
  helm_channel_free (channel);
}

static void
on_bridge (HelmChannel *channel, gpointer data)
{
  helm_channel_attach (channel, on_bridge_greeting, on_bridge_closed, data);
}

static gboolean
on_tick (gpointer data)
{
  Server *self = data;
  gboolean idle = helm_attempts_is_idle (self->agent.attempts);
  struct stat file;

  if (idle && (stat (self->agent.folder, &file) < 0 ? errno == ENOENT : file.st_ino != self->folder.st_ino))
    leave ();
  if (fstat (STDERR_FILENO, &file) == 0 && file.st_size > MAX_LOG_BYTES && ftruncate (STDERR_FILENO, 0) == 0)
    g_message ("The log was full, and starts again here");
  helm_lookout_tick (self->agent.lookout);
  if (!self->for_user)
    helm_monitor_tick (self->agent.monitor, idle);
  return G_SOURCE_CONTINUE;
}

/* The lock waits for an agent that is on its way out. It also keeps systemd-tmpfiles from ageing the folder.
 */
static gboolean
take_folder (Server *self, GError **error)
{
  g_autofree char *log_path = g_build_filename (self->agent.folder, HELM_AGENT_LOG, NULL);
  int log_fd = open (log_path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
  int lock;

  if (log_fd < 0)
    return helm_fail_errno (error, _ ("Cannot write %s"), log_path);
  dup2 (log_fd, STDERR_FILENO);
  close (log_fd);
  lock = open (self->agent.folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (lock < 0 || fstat (lock, &self->folder) < 0)
    return helm_fail_errno (error, _ ("Cannot open the folder %s"), self->agent.folder);
  for (int tries = 0; flock (lock, LOCK_EX | LOCK_NB) < 0; tries++)
    {
      if (tries == LOCK_TRIES)
        return helm_fail (error, HELM_ERROR_EXISTS,
                          _ ("Another agent holds the folder %s but does not answer"), self->agent.folder);
      g_usleep (LOCK_PAUSE_US);
    }
  return helm_folder_prepare (self->agent.folder, error);
}

/* Each running job and each of its clients costs the agent a descriptor or two. */
static void
tune_process (HelmAgent *agent)
{
  struct rlimit files;

  prctl (PR_SET_NAME, "gridhelm-agent");
  (void) signal (SIGPIPE, SIG_IGN);
  umask (077);
  mallopt (M_ARENA_MAX, 1);
  getrlimit (RLIMIT_NOFILE, &files);
  agent->open_files = (gint64) files.rlim_cur;
  files.rlim_cur = files.rlim_max;
  setrlimit (RLIMIT_NOFILE, &files);
}

static gboolean
start (Server *self, GError **error)
{
  HelmAgent *agent = &self->agent;

  tune_process (agent);
  if (chdir ("/") < 0)
    return helm_fail_errno (error, _ ("Cannot change to the root folder"));
  if (!take_folder (self, error))
    return FALSE;
  agent->boot = helm_read_boot ("/proc");
  agent->login = helm_login_new (on_login_ready, self);
  /* A user's profile only runs on a host that has a job for them. */
  if (!self->for_user)
    helm_login_ensure (agent->login);
  agent->attempts = helm_attempts_new (agent);
  return (agent->monitor = helm_monitor_new (agent, error)) && (agent->lookout = helm_lookout_new (agent)) &&
         (agent->relay = helm_relay_new (agent, error)) &&
         helm_agent_listen (agent, HELM_BRIDGE_SOCKET, on_bridge, self, error);
}

int
helm_agent_main (char **arguments)
{
  static Server server;
  g_autoptr (GError) error = NULL;
  pid_t pid = fork ();

  /* The bridge reaps the parent, and takes what is written to standard output as a failure. */
  if (pid > 0)
    _exit (EXIT_SUCCESS);
  server.agent.folder = arguments[0];
  server.for_user = g_strcmp0 (arguments[1], HELM_FOR_USER) == 0;
  if (pid < 0 ? !helm_fail_errno (&error, _ ("Cannot start a process")) : !start (&server, &error))
    {
      (void) fputs (error->message, stdout);
      return EXIT_FAILURE;
    }
  dup2 (STDIN_FILENO, STDOUT_FILENO);
  g_timeout_add (1000, on_tick, &server);
  for (;;)
    g_main_context_iteration (NULL, TRUE);
}
