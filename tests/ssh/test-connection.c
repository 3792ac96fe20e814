/* The SSH client against node1 of tests/tools/with-hosts. */
#include "common/error.h"
#include "ssh/connection.h"
#include "ssh/output.h"

#include <errno.h>
#include <glib-unix.h>
#include <sys/socket.h>

typedef struct
{
  HelmSshConnection *connection;
  int last_stage; /* the connection is freed on reaching it */
  GError *closed;
} Client;

typedef struct
{
  int fd;
  GString *input;
  GString *output;
  gsize n_sent;
  gboolean drained;
  int status;
  char *errors; /* set once it has ended */
} Run;

static void
on_progress (HelmSshStage stage, gpointer data)
{
  Client *client = data;

  g_assert_nonnull (client->connection);
  if ((int) stage == client->last_stage)
    g_clear_pointer (&client->connection, helm_ssh_connection_free);
}

static void
on_closed (const GError *error, gpointer data)
{
  Client *client = data;

  g_assert_nonnull (client->connection);
  client->closed = g_error_copy (error);
  g_clear_pointer (&client->connection, helm_ssh_connection_free);
}

static void
connect_client (Client *client, int last_stage)
{
  static const HelmSshCallbacks callbacks = { on_progress, NULL, on_closed };
  HelmSshOptions options = { "node1", g_getenv ("HOSTS_SSH_CONFIG") };

  g_assert_nonnull (options.config);
  *client = (Client){ helm_ssh_connection_new (&options, &callbacks, client), last_stage };
}

static gboolean
on_writable (int fd, GIOCondition condition, gpointer data)
{
  Run *run = data;
  gssize length = send (fd, run->input->str + run->n_sent, run->input->len - run->n_sent, MSG_DONTWAIT);

  g_assert_no_errno (length);
  run->n_sent += length;
  if (run->n_sent == run->input->len)
    shutdown (fd, SHUT_WR);
  return run->n_sent < run->input->len;
}

static gboolean
on_readable (int fd, GIOCondition condition, gpointer data)
{
  Run *run = data;
  char bytes[4096];
  gssize length = read (fd, bytes, sizeof bytes);

  g_string_append_len (run->output, bytes, MAX (length, 0));
  run->drained = length <= 0;
  return !run->drained;
}

static void
on_ended (int status, const char *errors, gpointer data)
{
  Run *run = data;

  run->status = status;
  run->errors = g_strdup (errors);
}

static Run *
start (Client *client, const char *line, gsize input_bytes)
{
  Run *run = g_new0 (Run, 1);
  int ends[2];

  g_assert_no_errno (socketpair (AF_UNIX, SOCK_STREAM, 0, ends));
  run->fd = ends[0];
  run->input = g_string_new (NULL);
  run->output = g_string_new (NULL);
  while (run->input->len < input_bytes)
    g_string_append_printf (run->input, "%zu%c", run->input->len, 0);
  if (input_bytes > 0)
    g_unix_fd_add (run->fd, G_IO_OUT, on_writable, run);
  g_unix_fd_add (run->fd, G_IO_IN, on_readable, run);
  helm_ssh_connection_run (client->connection, line, ends[1], on_ended, run);
  return run;
}

static void
finish (Client *client, Run *run)
{
  while (!run->drained || (!run->errors && !client->closed))
    g_main_context_iteration (NULL, TRUE);
}

static void
run_free (Run *run)
{
  close (run->fd);
  g_string_free (run->input, TRUE);
  g_string_free (run->output, TRUE);
  g_free (run->errors);
  g_free (run);
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC (Run, run_free)

static void
test_commands_share_a_connection (void)
{
  Client client;
  g_autoptr (Run) waiting = NULL;
  g_autoptr (Run) copying = NULL;
  g_autoptr (Run) failing = NULL;
  g_autoptr (Run) killed = NULL;

  connect_client (&client, -1);
  waiting = start (&client, "wc -c", 0);
  copying = start (&client, "cat", 12 << 20);
  failing = start (&client, "echo out; seq 100000 >&2; exit 3", 0);
  killed = start (&client, "kill $$", 0);

  finish (&client, copying);
  g_assert_cmpint (copying->status, ==, 0);
  g_assert_true (g_string_equal (copying->output, copying->input));
  finish (&client, failing);
  g_assert_cmpint (failing->status, ==, 3);
  g_assert_cmpstr (failing->output->str, ==, "out\n");
  g_assert_cmpuint (strlen (failing->errors), ==, HELM_MAX_ERRORS_BYTES);
  g_assert_true (g_str_has_suffix (failing->errors, "\n100000\n"));
  finish (&client, killed);
  g_assert_cmpint (killed->status, ==, -1);

  g_assert_null (waiting->errors);
  shutdown (waiting->fd, SHUT_WR);
  finish (&client, waiting);
  g_assert_cmpstr (waiting->output->str, ==, "0\n");
  helm_ssh_connection_free (client.connection);
}

static void
test_end_of_the_server_closes_the_streams (void)
{
  Client client;
  g_autoptr (Run) run = NULL;

  connect_client (&client, -1);
  run = start (&client, "kill -KILL $PPID", 0);
  finish (&client, run);
  g_assert_error (client.closed, HELM_ERROR, HELM_ERROR_UNREACHABLE);
  g_assert_null (run->errors);
  g_error_free (client.closed);
}

static guint
count_entries (const char *path)
{
  g_autoptr (GDir) folder = g_dir_open (path, 0, NULL);
  guint count = 0;

  while (g_dir_read_name (folder))
    count++;
  return count;
}

static void
wait_for_threads (void)
{
  while (g_main_context_iteration (NULL, FALSE) || count_entries ("/proc/self/task") > 1)
    g_usleep (1000);
  g_main_context_iteration (NULL, FALSE);
}

static void
test_free_at_any_stage_leaves_nothing (void)
{
  guint n_descriptors;

  wait_for_threads ();
  n_descriptors = count_entries ("/proc/self/fd");
  for (int stage = HELM_SSH_CONNECTING; stage <= HELM_SSH_READY; stage++)
    {
      Client client;
      g_autoptr (Run) run = NULL;

      connect_client (&client, stage);
      run = start (&client, "cat", 0);
      while (!run->drained)
        g_main_context_iteration (NULL, TRUE);
      wait_for_threads ();
      g_assert_no_error (client.closed);
      g_assert_null (run->errors);
    }
  g_assert_cmpuint (count_entries ("/proc/self/fd"), ==, n_descriptors);
}

static Client last_client;

static void
run_at_exit (void)
{
  g_autoptr (Run) run = start (&last_client, "true", 0);

  finish (&last_client, run);
  g_assert_cmpint (run->status, ==, 0);
}

/* OpenSSL must stay whole for as long as a connection's thread runs, which is into the exit handlers. */
static void
test_exit_while_connected (void)
{
  g_autoptr (Run) run = NULL;

  connect_client (&last_client, -1);
  atexit (run_at_exit);
  run = start (&last_client, "true", 0);
  finish (&last_client, run);
  g_assert_no_error (last_client.closed);
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/ssh/commands-share-a-connection", test_commands_share_a_connection);
  g_test_add_func ("/ssh/end-of-the-server-closes-the-streams", test_end_of_the_server_closes_the_streams);
  g_test_add_func ("/ssh/free-at-any-stage-leaves-nothing", test_free_at_any_stage_leaves_nothing);
  g_test_add_func ("/ssh/exit-while-connected", test_exit_while_connected);
  return g_test_run ();
}
