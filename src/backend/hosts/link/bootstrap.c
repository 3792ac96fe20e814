#include "config.h"

#include "backend/hosts/link/bootstrap-script.h"
#include "backend/hosts/link/bootstrap.h"
#include "common/channel.h"
#include "common/error.h"
#include "common/text.h"
#include "ssh/output.h"

#include <errno.h>
#include <glib-unix.h>
#include <glib/gi18n-lib.h>
#include <sys/socket.h>

#define MARK "@gridhelm "
#define BEGIN_LINE MARK "begin\n"
#define STALL_TIMEOUT_S 60
#define PROGRESS_STEPS 10
#define CHUNK_BYTES (64 << 10)

struct HelmBootstrap
{
  int fd; /* -1 once handed over */
  const HelmPrograms *programs;
  HelmBootstrapCallbacks callbacks;
  gpointer user_data;
  guint reader;
  guint writer;
  guint timer;

  char *script;
  const HelmProgram *upload; /* what is being sent, or NULL for the script */
  gsize written;
  gsize uploaded;

  GString *line;
  char *chatter;    /* the last line that was not the script's */
  GString *skipped; /* the places that were no good, and why */
  char *failure;    /* what the script said before it gave up */
};

typedef enum
{
  HEARD_NOTHING,
  HEARD_SOMETHING,
  HEARD_READY,
  HEARD_END,
} Heard;

static void
stop_sources (HelmBootstrap *self)
{
  g_clear_handle_id (&self->reader, g_source_remove);
  g_clear_handle_id (&self->writer, g_source_remove);
  g_clear_handle_id (&self->timer, g_source_remove);
}

static gboolean
on_stalled (gpointer data)
{
  HelmBootstrap *self = data;
  g_autoptr (GError) error = NULL;

  stop_sources (self);
  helm_fail (&error, HELM_ERROR_UNREACHABLE,
             _ ("The login shell did nothing for %d seconds: check its start-up files and the host’s disks"),
             STALL_TIMEOUT_S);
  self->callbacks.failed (error, self->user_data);
  return G_SOURCE_REMOVE;
}

static void
restart_timer (HelmBootstrap *self)
{
  g_clear_handle_id (&self->timer, g_source_remove);
  self->timer = g_timeout_add_seconds (STALL_TIMEOUT_S, on_stalled, self);
}

static void
count_upload (HelmBootstrap *self, gsize length)
{
  gsize total = helm_program_get_size (self->programs->agent) + helm_program_get_size (self->programs->ctl);
  gsize before = self->uploaded;

  self->uploaded += length;
  if (before == 0 || before * PROGRESS_STEPS / total != self->uploaded * PROGRESS_STEPS / total)
    self->callbacks.uploading ((double) self->uploaded / total, self->user_data);
}

static gboolean
on_writable (int fd, GIOCondition condition, gpointer data)
{
  HelmBootstrap *self = data;
  gsize size = self->upload ? helm_program_get_size (self->upload) : strlen (self->script);
  gsize wanted = MIN (size - self->written, CHUNK_BYTES);
  g_autoptr (GError) error = NULL;
  char chunk[CHUNK_BYTES];
  gssize length;

  if (self->upload && !helm_program_read (self->upload, self->written, chunk, wanted, &error))
    {
      stop_sources (self);
      self->callbacks.failed (error, self->user_data);
      return G_SOURCE_REMOVE;
    }
  length =
      send (fd, self->upload ? chunk : self->script + self->written, wanted, MSG_DONTWAIT | MSG_NOSIGNAL);
  if (length < 0 && errno == EAGAIN)
    return G_SOURCE_CONTINUE;
  if (length > 0)
    self->written += length;
  if (length < 0 || self->written == size)
    g_clear_handle_id (&self->writer, g_source_remove);
  restart_timer (self);
  if (length > 0 && self->upload)
    count_upload (self, length);
  return G_SOURCE_CONTINUE;
}

static void
start_sending (HelmBootstrap *self, const HelmProgram *upload)
{
  g_clear_handle_id (&self->writer, g_source_remove);
  self->upload = upload;
  self->written = 0;
  self->writer = g_unix_fd_add (self->fd, G_IO_OUT, on_writable, self);
}

static void
note_skipped (HelmBootstrap *self, const char *flaw_and_place)
{
  static const struct
  {
    const char *prefix;
    const char *reason;
  } flaws[] = {
    { "shared ", N_ ("is not on a local disk") },    { "foreign ", N_ ("belongs to another user") },
    { "unwritable ", N_ ("is not writable") },       { "full ", N_ ("has no room") },
    { "noexec ", N_ ("does not let programs run") },
  };

  for (gsize i = 0; i < G_N_ELEMENTS (flaws); i++)
    if (g_str_has_prefix (flaw_and_place, flaws[i].prefix) && self->skipped->len < HELM_MAX_ERRORS_BYTES)
      g_string_append_printf (self->skipped, "%s%s %s", self->skipped->len ? ", " : "",
                              flaw_and_place + strlen (flaws[i].prefix), _ (flaws[i].reason));
}

static char *
describe_failure (HelmBootstrap *self, const char *word, const char *detail)
{
  if (g_str_equal (word, "platform"))
    return g_strdup_printf (_ ("The host is %s but this agent is built for %s: install Gridhelm on the host"),
                            detail, self->programs->platform);
  if (g_str_equal (word, "homeless"))
    return g_strdup_printf (_ ("The host has no folder for the agent: %s"), self->skipped->str);
  if (g_str_equal (word, "unwritten"))
    return g_strdup_printf (_ ("The agent cannot be written to %s"), detail);
  if (g_str_equal (word, "unrunnable"))
    return g_strdup_printf (_ ("The agent does not run in %s"), detail);
  return NULL;
}

static Heard
handle_line (HelmBootstrap *self, const char *raw)
{
  g_autofree char *line = helm_dup_last_line (raw);
  g_auto (GStrv) words = NULL;
  const char *detail;

  if (!line)
    return HEARD_SOMETHING;
  if (!g_str_has_prefix (line, MARK))
    {
      g_free (self->chatter);
      self->chatter = g_steal_pointer (&line);
      return HEARD_SOMETHING;
    }

  words = g_strsplit (line + strlen (MARK), " ", 2);
  detail = helm_or_empty (words[1]);
  if (g_str_equal (words[0], "ready"))
    return HEARD_READY;
  if (g_str_equal (words[0], "send"))
    start_sending (self, g_str_equal (detail, "gridhelmctl") ? self->programs->ctl : self->programs->agent);
  else if (g_str_equal (words[0], "skip"))
    note_skipped (self, detail);
  else if (!self->failure)
    self->failure = describe_failure (self, words[0], detail);
  return HEARD_SOMETHING;
}

/* Never reads past a newline, since what follows the last line is the agent's. */
static Heard
read_line (HelmBootstrap *self)
{
  char bytes[HELM_MAX_ERRORS_BYTES];
  gssize length = recv (self->fd, bytes, sizeof bytes, MSG_DONTWAIT | MSG_PEEK);
  const char *newline;
  Heard heard = HEARD_SOMETHING;

  if (length <= 0)
    return length < 0 && errno == EAGAIN ? HEARD_NOTHING : HEARD_END;
  newline = memchr (bytes, '\n', length);
  length = recv (self->fd, bytes, newline ? newline + 1 - bytes : length, MSG_DONTWAIT);
  helm_append_to_tail (self->line, bytes, MAX (length, 0));
  if (newline)
    {
      heard = handle_line (self, self->line->str);
      g_string_truncate (self->line, 0);
    }
  return heard;
}

static gboolean
on_readable (int fd, GIOCondition condition, gpointer data)
{
  HelmBootstrap *self = data;
  Heard heard = read_line (self);

  if (heard == HEARD_END)
    g_clear_handle_id (&self->reader, g_source_remove);
  else if (heard == HEARD_READY)
    {
      stop_sources (self);
      self->callbacks.ready (g_steal_fd (&self->fd), self->user_data);
    }
  return G_SOURCE_CONTINUE;
}

HelmBootstrap *
helm_bootstrap_new (int fd, const char *grid_id, const HelmPrograms *programs,
                    const HelmBootstrapCallbacks *callbacks, gpointer user_data)
{
  HelmBootstrap *self = g_new0 (HelmBootstrap, 1);
  g_autofree char *grid = g_shell_quote (helm_or_empty (grid_id));
  g_autofree char *platform = g_shell_quote (programs->platform);

  self->script = !grid_id ? g_strdup ("")
                          : g_strdup_printf ("%smain %s %d %s %s %zu %zu; exit\n", HELM_BOOTSTRAP_SCRIPT,
                                             grid, HELM_PROTOCOL_VERSION, platform, programs->hash,
                                             helm_program_get_size (programs->agent),
                                             helm_program_get_size (programs->ctl));
  self->fd = fd;
  self->programs = programs;
  self->callbacks = *callbacks;
  self->user_data = user_data;
  self->line = g_string_new (NULL);
  self->skipped = g_string_new (NULL);
  self->reader = g_unix_fd_add (fd, G_IO_IN, on_readable, self);
  start_sending (self, NULL);
  restart_timer (self);
  return self;
}

void
helm_bootstrap_free (HelmBootstrap *self)
{
  stop_sources (self);
  if (self->fd >= 0)
    close (self->fd);
  g_free (self->script);
  g_string_free (self->line, TRUE);
  g_string_free (self->skipped, TRUE);
  g_free (self->chatter);
  g_free (self->failure);
  g_free (self);
}

void
helm_bootstrap_explain_end (HelmBootstrap *self, int status, const char *errors, GError **error)
{
  /* What precedes this line came from the login's start-up files. */
  const char *begun = g_strrstr (errors, BEGIN_LINE);
  g_autofree char *complaint = helm_dup_last_line (begun ? begun + strlen (BEGIN_LINE) : errors);

  if (self->fd < 0 && complaint)
    helm_fail (error, HELM_ERROR_UNREACHABLE, "%s", complaint);
  else if (self->fd < 0)
    helm_fail (error, HELM_ERROR_UNREACHABLE, _ ("The host’s agent ended the connection"));
  if (self->fd < 0)
    return;

  while (read_line (self) == HEARD_SOMETHING)
    ;
  if (self->failure)
    helm_fail (error, HELM_ERROR_FAILED, "%s%s%s", self->failure, complaint ? ": " : "",
               helm_or_empty (complaint));
  else if (begun)
    helm_fail (error, HELM_ERROR_FAILED, "%s",
               complaint ? complaint : _ ("The agent ended as it was starting"));
  else if (complaint || self->chatter)
    helm_fail (error, HELM_ERROR_FAILED, _ ("The login shell does not run commands: %s"),
               complaint ? complaint : self->chatter);
  else
    helm_fail (error, HELM_ERROR_FAILED, _ ("The login shell does not run commands: it ended with status %d"),
               status);
}
