#include "config.h"

#include "agents/child.h"
#include "agents/load/health.h"
#include "common/text.h"

#include <fcntl.h>
#include <glib-unix.h>
#include <glib/gi18n-lib.h>

#define RETRY_S 5
#define SHORTEST_LIMIT_S 5
#define LONGEST_LIMIT_S 60
#define MAX_QUOTED_BYTES 200

struct HelmHealth
{
  char *path;
  double interval_s;
  char *problem;
  guint waited_s;   /* since the last run began or ended */
  HelmChild *child; /* NULL between runs */
  int output;
  guint watch_id;
  GString *text; /* the start of the output */
};

static gboolean
read_output (HelmHealth *self)
{
  char chunk[16384];
  ssize_t n = read (self->output, chunk, sizeof chunk);

  if (n > 0)
    g_string_append_len (self->text, chunk, MIN (n, MAX_QUOTED_BYTES - (gssize) self->text->len));
  return n > 0;
}

static gboolean
on_output (int fd, GIOCondition condition, gpointer data)
{
  HelmHealth *self = data;

  if (!read_output (self))
    g_clear_handle_id (&self->watch_id, g_source_remove);
  return G_SOURCE_CONTINUE;
}

static void
end_run (HelmHealth *self, char *problem)
{
  g_clear_pointer (&self->child, helm_child_stop);
  g_clear_handle_id (&self->watch_id, g_source_remove);
  if (self->output >= 0)
    close (self->output);
  self->output = -1;
  g_string_truncate (self->text, 0);
  g_free (self->problem);
  self->problem = problem;
  self->waited_s = 0;
}

static char *
describe_failure (HelmHealth *self, int status)
{
  char *start = self->text->str + strspn (self->text->str, " \t\r\n");
  g_autofree char *line = NULL;

  start[strcspn (start, "\r\n")] = '\0';
  line = helm_printable (start);
  if (*line)
    return g_strdup_printf (_ ("The health check failed: %s"), line);
  if (status == 126 || status == 127)
    return g_strdup_printf (_ ("The health check %s is missing or cannot be executed"), self->path);
  return g_strdup_printf (_ ("The health check %s failed with status %d"), self->path, status);
}

static void
on_exit_of_check (int wait_status, gpointer data)
{
  HelmHealth *self = data;

  self->child = NULL;
  read_output (self);
  end_run (self, wait_status ? describe_failure (self, helm_shell_status (wait_status)) : NULL);
}

static void
start_run (HelmHealth *self)
{
  const char *arguments[] = { "check", self->path, self->path, NULL };
  g_autoptr (GError) error = NULL;
  int ends[2];

  self->waited_s = 0;
  if (g_unix_open_pipe (ends, FD_CLOEXEC, &error))
    {
      self->output = ends[0];
      g_unix_set_fd_nonblocking (self->output, TRUE, NULL);
      self->watch_id = g_unix_fd_add (self->output, G_IO_IN, on_output, self);
      self->child = helm_child_start (arguments, -1, ends[1], on_exit_of_check, self, &error);
      close (ends[1]);
    }
  if (error)
    end_run (self, g_strdup (error->message));
}

HelmHealth *
helm_health_new (void)
{
  HelmHealth *self = g_new0 (HelmHealth, 1);

  self->output = -1;
  self->text = g_string_new (NULL);
  return self;
}

void
helm_health_configure (HelmHealth *self, const char *path, double interval_s)
{
  self->interval_s = interval_s;
  if (g_str_equal (helm_or_empty (self->path), helm_or_empty (path)))
    return;
  end_run (self, NULL);
  g_free (self->path);
  self->path = helm_is_empty (path) ? NULL : g_strdup (path);
  if (self->path)
    start_run (self);
}

void
helm_health_tick (HelmHealth *self)
{
  int limit_s = (int) CLAMP (self->interval_s, SHORTEST_LIMIT_S, LONGEST_LIMIT_S);

  self->waited_s++;
  if (self->child && self->waited_s > (guint) limit_s)
    end_run (self,
             g_strdup_printf (_ ("The health check %s did not finish within %d s"), self->path, limit_s));
  else if (!self->child && self->path &&
           self->waited_s >= (self->problem ? MIN (self->interval_s, RETRY_S) : self->interval_s))
    start_run (self);
}

const char *
helm_health_get_problem (const HelmHealth *self)
{
  return self->problem;
}
