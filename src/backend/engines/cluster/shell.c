/* A shell may read ahead of the command that it runs, so each "exec" on the way to the last shell is met by a
 * mark before more is sent. After that, every command gives: OUTPUT MARK STATUS " " ERRORS MARK. */
#include "config.h"

#include "backend/engines/cluster/shell.h"
#include "backend/hosts/link/local-shell.h"
#include "common/error.h"
#include "common/text.h"
#include "ssh/output.h"

#include <errno.h>
#include <glib-unix.h>
#include <glib/gi18n-lib.h>
#include <sys/socket.h>

#define SILENCE_S 120
#define MAX_OUTPUT_BYTES (512 << 20)
#define CHUNK_BYTES 65536

typedef enum
{
  STAGE_CONNECTING,
  STAGE_FIRST_SHELL,
  STAGE_LOGIN_SHELL,
  STAGE_READY,
} Stage;

typedef struct
{
  GStrv commands;
  HelmBatchFunc on_done;
  gpointer user_data;
  gboolean sent;
} Batch;

struct HelmShell
{
  char *setup;
  char *preamble;
  char *mark;
  HelmShellCallbacks callbacks;
  gpointer user_data;

  HelmSshConnection *connection;
  HelmLocalShell *local_shell;
  int fd;
  Stage stage;
  GQueue batches;
  GString *unsent;
  gsize n_sent;
  GString *received;
  gsize n_searched;
  GArray *marks; /* their places in what was received */
  guint read_id;
  guint write_id;
  guint silence_id;
};

static void
close_with (HelmShell *self, HelmErrorCode code, const char *message)
{
  g_autoptr (GError) error = g_error_new_literal (HELM_ERROR, code, message);

  self->callbacks.closed (error, self->user_data);
}

static gboolean
on_silence (gpointer data)
{
  HelmShell *self = data;

  self->silence_id = 0;
  close_with (self, HELM_ERROR_UNREACHABLE,
              self->stage == STAGE_READY ? _ ("A command on the login host has hung")
                                         : _ ("The login shell does not get past its profile or the setup"));
  return G_SOURCE_REMOVE;
}

static void
expect_answer (HelmShell *self, gboolean expected)
{
  g_clear_handle_id (&self->silence_id, g_source_remove);
  if (expected)
    self->silence_id = g_timeout_add_seconds (SILENCE_S, on_silence, self);
}

static gboolean
on_writable (int fd, GIOCondition condition, gpointer data)
{
  HelmShell *self = data;
  ssize_t n = send (fd, self->unsent->str + self->n_sent, self->unsent->len - self->n_sent,
                    MSG_DONTWAIT | MSG_NOSIGNAL);

  self->n_sent += MAX (n, 0);
  expect_answer (self, TRUE);
  if (self->n_sent < self->unsent->len && (n >= 0 || errno == EAGAIN))
    return G_SOURCE_CONTINUE;
  g_string_truncate (self->unsent, 0);
  self->n_sent = self->write_id = 0;
  return G_SOURCE_REMOVE;
}

static void
send_soon (HelmShell *self)
{
  if (!self->write_id)
    self->write_id = g_unix_fd_add (self->fd, G_IO_OUT, on_writable, self);
}

/* One compound command, so that nothing of a batch runs unless all of it has arrived. */
static void
send_next (HelmShell *self)
{
  Batch *batch = g_queue_peek_head (&self->batches);

  if (self->stage != STAGE_READY || !batch || batch->sent)
    return;
  batch->sent = TRUE;
  g_string_append (self->unsent, "{\n");
  for (char **command = batch->commands; *command; command++)
    g_string_append_printf (self->unsent,
                            "{ helm_errors=$( { %s\n} 2>&1 >&3 3>&- </dev/null ); } 3>&1\n"
                            "printf '%s%%d %%s%s' $? \"$helm_errors\"\n",
                            *command, self->mark, self->mark);
  g_string_append (self->unsent, "}\n");
  send_soon (self);
}

static void
forget_received (HelmShell *self)
{
  g_string_free (self->received, TRUE);
  self->received = g_string_new (NULL);
  g_array_set_size (self->marks, 0);
  self->n_searched = 0;
}

static void
advance_stage (HelmShell *self)
{
  forget_received (self);
  self->stage++;
  if (self->stage == STAGE_FIRST_SHELL)
    g_string_append_printf (self->unsent, "echo %s; exec \"${SHELL:-/bin/sh}\" -l\n", self->mark);
  else if (self->stage == STAGE_LOGIN_SHELL && g_str_has_prefix (self->setup, "exec "))
    /* What follows would be lost with the shell that has read it. */
    g_string_append_printf (self->unsent, "%s -c 'echo %s; exec /bin/sh'\n", self->setup, self->mark);
  else if (self->stage == STAGE_LOGIN_SHELL)
    g_string_append_printf (self->unsent, "%s\nexec /bin/sh -c 'echo %s; exec /bin/sh'\n", self->setup,
                            self->mark);
  else
    g_string_append_printf (self->unsent, "{ %s\n} >/dev/null 2>&1 </dev/null\n", self->preamble);
  send_soon (self);
  send_next (self);
}

static void
batch_free (Batch *batch)
{
  g_strfreev (batch->commands);
  g_free (batch);
}

/* The callback may free the shell. */
static void
finish_batch (HelmShell *self)
{
  Batch *batch = g_queue_pop_head (&self->batches);
  g_autofree HelmOutput *outputs = g_new (HelmOutput, self->marks->len / 2);
  g_autoptr (GString) received = g_steal_pointer (&self->received);
  gsize start = 0;

  for (guint i = 0; i + 1 < self->marks->len; i += 2)
    {
      gsize middle = g_array_index (self->marks, gsize, i);
      gsize end = g_array_index (self->marks, gsize, i + 1);
      char *errors;
      int status;

      received->str[middle] = received->str[end] = '\0';
      status = (int) g_ascii_strtoll (received->str + middle + strlen (self->mark), &errors, 10);
      outputs[i / 2] = (HelmOutput){ received->str + start, middle - start, g_strchug (errors), status };
      start = end + strlen (self->mark);
    }
  self->received = g_string_new (NULL);
  forget_received (self);
  expect_answer (self, FALSE);
  send_next (self);
  batch->on_done (outputs, NULL, batch->user_data);
  batch_free (batch);
}

static void
find_marks (HelmShell *self)
{
  const GString *received = self->received;
  gsize length = strlen (self->mark);
  const char *found;

  while ((found = memmem (received->str + self->n_searched, received->len - self->n_searched, self->mark,
                          length)))
    {
      gsize place = found - received->str;

      g_array_append_val (self->marks, place);
      self->n_searched = place + length;
    }
  self->n_searched = MAX (self->n_searched + length, received->len) - length;
}

static gboolean
on_readable (int fd, GIOCondition condition, gpointer data)
{
  HelmShell *self = data;
  const Batch *batch = g_queue_peek_head (&self->batches);
  char chunk[CHUNK_BYTES];
  ssize_t n = recv (fd, chunk, sizeof chunk, MSG_DONTWAIT);

  /* The shell's end is told, with its cause, by whoever started it. */
  if (n == 0 || (n < 0 && errno != EAGAIN))
    {
      self->read_id = 0;
      expect_answer (self, TRUE);
      return G_SOURCE_REMOVE;
    }
  g_string_append_len (self->received, chunk, MAX (n, 0));
  find_marks (self);
  if (self->received->len > MAX_OUTPUT_BYTES)
    close_with (self, HELM_ERROR_UNREACHABLE, _ ("A command on the login host printed more than 512 MiB"));
  else if (self->stage != STAGE_READY)
    {
      if (self->marks->len > 0 && g_str_has_suffix (self->received->str + self->received->len - 1, "\n"))
        advance_stage (self);
    }
  else if (batch && self->marks->len == 2 * g_strv_length (batch->commands))
    finish_batch (self);
  else
    expect_answer (self, batch != NULL);
  return G_SOURCE_CONTINUE;
}

static void
on_shell_exit (int status, const char *errors, gpointer data)
{
  g_autofree char *line = helm_dup_last_line (errors);
  g_autofree char *message = line ? g_strdup_printf (_ ("The shell on the login host has ended: %s"), line)
                                  : g_strdup (_ ("The shell on the login host has ended"));

  close_with (data, HELM_ERROR_UNREACHABLE, message);
}

static void
start_shell (HelmShell *self)
{
  g_autoptr (GError) error = NULL;
  int ends[2];

  if (socketpair (AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
    {
      close_with (self, HELM_ERROR_UNREACHABLE, g_strerror (errno));
      return;
    }
  self->fd = ends[0];
  self->read_id = g_unix_fd_add (self->fd, G_IO_IN, on_readable, self);
  advance_stage (self);
  if (self->connection)
    helm_ssh_connection_run (self->connection, HELM_SSH_RUN_SH, ends[1], on_shell_exit, self);
  else
    self->local_shell = helm_local_shell_new (ends[1], on_shell_exit, self, &error);
  if (error)
    close_with (self, HELM_ERROR_UNREACHABLE, error->message);
}

static void
start_locally (gpointer data)
{
  ((HelmShell *) data)->silence_id = 0;
  start_shell (data);
}

static void
on_ssh_progress (HelmSshStage stage, gpointer self)
{
  if (stage == HELM_SSH_READY)
    start_shell (self);
}

static void
on_ssh_question (HelmSshQuestion question, const char *subject, gpointer data)
{
  HelmShell *self = data;

  self->callbacks.question (question, subject, self->user_data);
}

static void
on_ssh_closed (const GError *error, gpointer data)
{
  HelmShell *self = data;

  self->callbacks.closed (error, self->user_data);
}

HelmShell *
helm_shell_new (const HelmAttachment *attachment, const char *auth_sock, const char *preamble,
                const HelmShellCallbacks *callbacks, gpointer user_data)
{
  HelmShell *self = g_new0 (HelmShell, 1);
  HelmSshOptions options = { attachment->via, attachment->ssh_config, auth_sock };
  HelmSshCallbacks ssh = { on_ssh_progress, callbacks->question ? on_ssh_question : NULL, on_ssh_closed };

  self->setup = g_strdup (helm_or_empty (attachment->setup));
  self->preamble = g_strdup (preamble);
  self->mark = g_uuid_string_random ();
  self->callbacks = *callbacks;
  self->user_data = user_data;
  self->fd = -1;
  self->unsent = g_string_new (NULL);
  self->received = g_string_new (NULL);
  self->marks = g_array_new (FALSE, FALSE, sizeof (gsize));
  if (attachment->via)
    self->connection = helm_ssh_connection_new (&options, &ssh, self);
  else
    self->silence_id = g_idle_add_once (start_locally, self);
  return self;
}

void
helm_shell_answer (HelmShell *self, const char *answer)
{
  if (self->connection)
    helm_ssh_connection_answer (self->connection, answer);
}

gboolean
helm_shell_is_ready (const HelmShell *self)
{
  return self->stage == STAGE_READY;
}

void
helm_shell_run (HelmShell *self, const char *const *commands, HelmBatchFunc on_done, gpointer user_data)
{
  Batch batch = { g_strdupv ((char **) commands), on_done, user_data };

  g_queue_push_tail (&self->batches, g_memdup2 (&batch, sizeof batch));
  send_next (self);
}

void
helm_shell_free (HelmShell *self, const GError *cause)
{
  Batch *batch;

  g_clear_handle_id (&self->read_id, g_source_remove);
  g_clear_handle_id (&self->write_id, g_source_remove);
  g_clear_handle_id (&self->silence_id, g_source_remove);
  g_clear_pointer (&self->connection, helm_ssh_connection_free);
  g_clear_pointer (&self->local_shell, helm_local_shell_free);
  if (self->fd >= 0)
    close (self->fd);
  while ((batch = g_queue_pop_head (&self->batches)))
    {
      g_autoptr (GError) error = g_error_new_literal (
          HELM_ERROR, batch->sent ? HELM_ERROR_UNREACHABLE : HELM_ERROR_FAILED, cause->message);

      batch->on_done (NULL, error, batch->user_data);
      batch_free (batch);
    }
  g_string_free (self->unsent, TRUE);
  g_string_free (self->received, TRUE);
  g_array_unref (self->marks);
  g_free (self->setup);
  g_free (self->preamble);
  g_free (self->mark);
  g_free (self);
}
