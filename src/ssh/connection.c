/* The two sides of a connection: its thread, and the events that the thread posts to the main loop. */
#include "config.h"

#include "common/error.h"
#include "ssh/login.h"
#include "ssh/pump.h"

#include <errno.h>
#include <glib/gi18n-lib.h>
#include <pthread.h>
#include <sys/eventfd.h>
#include <unistd.h>

/* For what has no time limit of its own: name look-ups, ssh-agent and "Match exec". */
#define STAGE_TIMEOUT_S 45
#define STACK_BYTES (1 << 20)

struct HelmSshConnection
{
  /* Fixed once the thread runs. */
  char *address;
  char *config;
  char *auth_sock;
  char *key_file;
  gboolean key_file_only;
  HelmSshCallbacks callbacks;
  gpointer user_data;
  GCancellable *cancellable; /* once it is cancelled, no callback is made */
  GAsyncQueue *answers;      /* Answer */
  GAsyncQueue *commands;     /* HelmSshCommand */
  int wake_fd;

  /* The main thread's own. */
  pthread_t thread;
  guint timer;
  GHashTable *waiters; /* by the command's number */
  guint last_command;
};

typedef struct
{
  HelmSshExitFunc on_exit;
  gpointer user_data;
} Waiter;

typedef struct
{
  char *text;
} Answer;

typedef enum
{
  EVENT_PROGRESS,
  EVENT_QUESTION,
  EVENT_EXIT,
  EVENT_CLOSED,
} EventKind;

typedef struct
{
  EventKind kind;
  HelmSshConnection *connection;
  int number; /* the stage, the question or the exit status */
  char *text;
  GError *error;
  guint command;
} Event;

/* The connections whose threads are yet to be joined. */
static GHashTable *running;

static void
answer_free (gpointer data)
{
  Answer *answer = data;

  helm_ssh_secret_free (answer->text);
  g_free (answer);
}

static void
connection_clear (gpointer data)
{
  HelmSshConnection *self = data;

  g_free (self->address);
  g_free (self->config);
  g_free (self->auth_sock);
  g_free (self->key_file);
  g_object_unref (self->cancellable);
  g_async_queue_unref (self->answers);
  g_async_queue_unref (self->commands);
  g_hash_table_unref (self->waiters);
  if (self->wake_fd >= 0)
    close (self->wake_fd);
}

static void
cancel (HelmSshConnection *self)
{
  g_clear_handle_id (&self->timer, g_source_remove);
  g_cancellable_cancel (self->cancellable);
  helm_ssh_connection_answer (self, NULL);
}

static void
drop_waiting_commands (HelmSshConnection *self)
{
  HelmSshCommand *command;

  while ((command = g_async_queue_try_pop (self->commands)))
    helm_ssh_command_free (command);
}

static void
report_closed (HelmSshConnection *self, const GError *error)
{
  cancel (self);
  drop_waiting_commands (self);
  self->callbacks.closed (error, self->user_data);
}

static gboolean
on_stage_timeout (gpointer data)
{
  HelmSshConnection *self = data;
  g_autoptr (GError) error = NULL;

  self->timer = 0;
  helm_fail (&error, HELM_ERROR_UNREACHABLE,
             _ ("The login took more than %d seconds: check the name service and ssh-agent"),
             STAGE_TIMEOUT_S);
  report_closed (self, error);
  return G_SOURCE_REMOVE;
}

static void
set_timer (HelmSshConnection *self, gboolean on)
{
  g_clear_handle_id (&self->timer, g_source_remove);
  if (on)
    self->timer = g_timeout_add_seconds (STAGE_TIMEOUT_S, on_stage_timeout, self);
}

static gboolean
deliver (gpointer data)
{
  Event *event = data;
  HelmSshConnection *self = event->connection;
  g_autofree Waiter *waiter = NULL;

  if (event->kind == EVENT_CLOSED && g_hash_table_remove (running, self))
    pthread_join (self->thread, NULL); /* this event was its last act */
  if (g_cancellable_is_cancelled (self->cancellable))
    return G_SOURCE_REMOVE;

  switch (event->kind)
    {
    case EVENT_PROGRESS:
      set_timer (self, event->number != HELM_SSH_READY);
      self->callbacks.progress (event->number, self->user_data);
      break;
    case EVENT_QUESTION:
      set_timer (self, FALSE);
      self->callbacks.question (event->number, event->text, self->user_data);
      break;
    case EVENT_EXIT:
      if (g_hash_table_steal_extended (self->waiters, GUINT_TO_POINTER (event->command), NULL,
                                       (gpointer *) &waiter))
        waiter->on_exit (event->number, event->text, waiter->user_data);
      break;
    case EVENT_CLOSED:
      report_closed (self, event->error);
      break;
    }
  return G_SOURCE_REMOVE;
}

static void
event_free (gpointer data)
{
  Event *event = data;

  g_atomic_rc_box_release_full (event->connection, connection_clear);
  g_free (event->text);
  g_clear_error (&event->error);
  g_free (event);
}

static void
post (HelmSshConnection *self, Event event)
{
  event.connection = g_atomic_rc_box_acquire (self);
  g_idle_add_full (G_PRIORITY_DEFAULT, deliver, g_memdup2 (&event, sizeof event), event_free);
}

static void
post_progress (HelmSshStage stage, gpointer data)
{
  post (data, (Event){ .kind = EVENT_PROGRESS, .number = stage });
}

static void
post_exit (const HelmSshCommand *command, gpointer data)
{
  post (data, (Event){ .kind = EVENT_EXIT,
                       .number = command->status,
                       .text = g_strdup (command->errors->str),
                       .command = command->number });
}

static char *
ask (HelmSshQuestion question, const char *subject, gpointer data)
{
  HelmSshConnection *self = data;
  g_autofree Answer *answer = NULL;

  if (g_cancellable_is_cancelled (self->cancellable))
    return NULL;
  post (self, (Event){ .kind = EVENT_QUESTION, .number = question, .text = g_strdup (subject) });
  answer = g_async_queue_pop (self->answers);
  post_progress (HELM_SSH_LOGGING_IN, self);
  return answer->text;
}

static void *
work (void *data)
{
  HelmSshConnection *self = data;
  HelmSshLogin login = {
    .options = { self->address, self->config, self->auth_sock, self->key_file, self->key_file_only },
    .cancellable = self->cancellable,
    .progress = post_progress,
    .ask = self->callbacks.question ? ask : NULL,
    .user_data = self,
  };
  GError *error = NULL;

  if (helm_ssh_login_run (&login, &error))
    {
      post_progress (HELM_SSH_READY, self);
      helm_ssh_pump (login.session, login.transport, self->commands, self->wake_fd, post_exit, self, &error);
    }
  helm_ssh_login_clear (&login);
  post (self, (Event){ .kind = EVENT_CLOSED, .error = error });
  g_atomic_rc_box_release_full (self, connection_clear);
  return NULL;
}

/* libssh and OpenSSL take themselves apart at exit, which no thread of ours may live to see. */
static void
join_threads (void)
{
  struct timespec deadline = { .tv_sec = time (NULL) + 2 };
  g_autoptr (GList) connections = g_hash_table_get_keys (running);

  for (GList *at = connections; at; at = at->next)
    cancel (at->data);
  for (GList *at = connections; at; at = at->next)
    pthread_timedjoin_np (((HelmSshConnection *) at->data)->thread, NULL, &deadline);
}

static void
prepare_for_threads (void)
{
  guint8 byte;

  running = g_hash_table_new (NULL, NULL);
  /* Exit handlers run last to first, and OpenSSL adds its own on first use. */
  ssh_get_random (&byte, sizeof byte, FALSE);
  atexit (join_threads);
}

/* Returns 0 or an errno value. */
static int
start_thread (HelmSshConnection *self)
{
  pthread_attr_t attributes;
  int cause;

  self->wake_fd = eventfd (0, EFD_CLOEXEC | EFD_NONBLOCK);
  if (self->wake_fd < 0)
    return errno;
  pthread_attr_init (&attributes);
  pthread_attr_setstacksize (&attributes, STACK_BYTES);
  cause = pthread_create (&self->thread, &attributes, work, g_atomic_rc_box_acquire (self));
  pthread_attr_destroy (&attributes);
  if (cause)
    g_atomic_rc_box_release (self);
  else
    g_hash_table_add (running, self);
  return cause;
}

HelmSshConnection *
helm_ssh_connection_new (const HelmSshOptions *options, const HelmSshCallbacks *callbacks, gpointer user_data)
{
  HelmSshConnection *self = g_atomic_rc_box_new0 (HelmSshConnection);
  GError *error = NULL;

  if (!running)
    prepare_for_threads ();
  self->address = g_strdup (options->address);
  self->config = g_strdup (options->config);
  self->auth_sock = g_strdup (options->auth_sock);
  self->key_file = g_strdup (options->key_file);
  self->key_file_only = options->key_file_only;
  self->callbacks = *callbacks;
  self->user_data = user_data;
  self->cancellable = g_cancellable_new ();
  self->answers = g_async_queue_new_full (answer_free);
  self->commands = g_async_queue_new_full ((GDestroyNotify) helm_ssh_command_free);
  self->waiters = g_hash_table_new_full (NULL, NULL, NULL, g_free);

  post_progress (HELM_SSH_CONNECTING, self);
  errno = start_thread (self);
  if (errno)
    {
      helm_fail_errno (&error, _ ("Cannot start another SSH connection"));
      post (self, (Event){ .kind = EVENT_CLOSED, .error = error });
    }
  return self;
}

void
helm_ssh_connection_answer (HelmSshConnection *self, const char *answer)
{
  Answer *item = g_new (Answer, 1);

  item->text = g_strdup (answer);
  g_async_queue_push (self->answers, item);
}

guint
helm_ssh_connection_run (HelmSshConnection *self, const char *line, int fd, HelmSshExitFunc on_exit,
                         gpointer user_data)
{
  Waiter waiter = { on_exit, user_data };
  guint number = ++self->last_command;

  g_hash_table_insert (self->waiters, GUINT_TO_POINTER (number), g_memdup2 (&waiter, sizeof waiter));
  g_async_queue_push (self->commands, helm_ssh_command_new (number, line, fd));
  eventfd_write (self->wake_fd, 1);
  return number;
}

void
helm_ssh_connection_forget (HelmSshConnection *self, guint command)
{
  g_hash_table_remove (self->waiters, GUINT_TO_POINTER (command));
}

void
helm_ssh_connection_free (HelmSshConnection *self)
{
  cancel (self);
  g_atomic_rc_box_release_full (self, connection_clear);
}
