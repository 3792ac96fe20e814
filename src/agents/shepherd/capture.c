#include "config.h"

#include "agents/shepherd/capture.h"
#include "common/error.h"
#include "common/task-tree.h"

#include <fcntl.h>
#include <glib-unix.h>
#include <glib/gi18n-lib.h>
#include <sys/mman.h>

#define PIPE_BYTES 65536

typedef struct
{
  int ends[2];
  guint watch_id;
  GByteArray *bytes;
} Stream;

struct HelmCapture
{
  HelmShare *share;
  int input;
  Stream output;
  Stream errors;
};

static gboolean
read_some (Stream *stream)
{
  guint8 buffer[PIPE_BYTES];
  gssize n_read = read (stream->ends[0], buffer, sizeof buffer);

  if (n_read > 0)
    g_byte_array_append (stream->bytes, buffer, n_read);
  return n_read > 0;
}

static gboolean
is_too_large (const HelmCapture *self)
{
  return self->output.bytes->len > HELM_MAX_TASK_BYTES;
}

static char *
explain_size (void)
{
  return g_strdup_printf (_ ("Its result is larger than %d MiB."), HELM_MAX_TASK_BYTES >> 20);
}

static gboolean
on_output (int fd, GIOCondition condition, gpointer data)
{
  HelmCapture *self = data;
  g_autofree char *reason = NULL;

  read_some (&self->output);
  if (!is_too_large (self))
    return G_SOURCE_CONTINUE;
  self->output.watch_id = 0;
  reason = explain_size ();
  helm_share_stop (self->share, HELM_END_LIMIT, reason);
  return G_SOURCE_REMOVE;
}

static gboolean
read_errors (HelmCapture *self)
{
  GByteArray *bytes = self->errors.bytes;
  gboolean any = read_some (&self->errors);

  if (bytes->len > HELM_TASK_STDERR_BYTES)
    g_byte_array_remove_range (bytes, 0, bytes->len - HELM_TASK_STDERR_BYTES);
  return any;
}

static gboolean
on_errors (int fd, GIOCondition condition, gpointer data)
{
  read_errors (data);
  return G_SOURCE_CONTINUE;
}

/* The shepherd keeps both ends, so the pipe never reads as ended. */
static gboolean
open_stream (Stream *stream, GUnixFDSourceFunc on_readable, HelmCapture *self)
{
  if (pipe2 (stream->ends, O_CLOEXEC) < 0 || fcntl (stream->ends[0], F_SETFL, O_NONBLOCK) < 0)
    return FALSE;
  stream->watch_id = g_unix_fd_add (stream->ends[0], G_IO_IN, on_readable, self);
  return TRUE;
}

gboolean
helm_capture_open (HelmShare *share, GError **error)
{
  gsize size = 0;
  gconstpointer input = share->launch->input ? g_bytes_get_data (share->launch->input, &size) : "";
  HelmCapture *self;

  if (!share->launch->parent || !share->launch->lead)
    return TRUE;
  self = share->capture = g_new (HelmCapture, 1);
  *self = (HelmCapture){ share,
                         memfd_create ("input", MFD_CLOEXEC),
                         { { -1, -1 }, 0, g_byte_array_new () },
                         { { -1, -1 }, 0, g_byte_array_new () } };
  return (self->input >= 0 && pwrite (self->input, input, size, 0) == (gssize) size &&
          open_stream (&self->output, on_output, self) && open_stream (&self->errors, on_errors, self)) ||
         helm_fail_errno (error, _ ("Cannot make the task’s input and output"));
}

static void
redirect (HelmStandardFile *file, int fd)
{
  g_clear_pointer (&file->path, g_free);
  g_clear_pointer (&file->in_folder, g_free);
  file->fd = fd;
}

void
helm_capture_plan (const HelmCapture *self, HelmPlan *plan)
{
  if (!self)
    return;
  redirect (&plan->files[STDIN_FILENO], self->input);
  redirect (&plan->files[STDOUT_FILENO], self->output.ends[1]);
  if (!self->share->spec->stderr_path)
    redirect (&plan->files[STDERR_FILENO], self->errors.ends[1]);
}

static GBytes *
dup_bytes (const Stream *stream)
{
  return stream->bytes->len > 0 ? g_bytes_new (stream->bytes->data, stream->bytes->len) : NULL;
}

void
helm_capture_finish (HelmCapture *self)
{
  HelmReport *report;

  if (!self)
    return;
  report = self->share->report;
  while (!is_too_large (self) && read_some (&self->output))
    ;
  while (read_errors (self))
    ;
  report->errors = dup_bytes (&self->errors);
  if (!is_too_large (self))
    report->output = dup_bytes (&self->output);
  else if (report->end == HELM_END_EXITED)
    {
      report->end = HELM_END_LIMIT;
      g_free (report->reason);
      report->reason = explain_size ();
    }
}

static void
close_stream (Stream *stream)
{
  g_clear_handle_id (&stream->watch_id, g_source_remove);
  for (gsize i = 0; i < G_N_ELEMENTS (stream->ends); i++)
    if (stream->ends[i] >= 0)
      close (stream->ends[i]);
  g_byte_array_unref (stream->bytes);
}

void
helm_capture_free (HelmCapture *self)
{
  if (!self)
    return;
  if (self->input >= 0)
    close (self->input);
  close_stream (&self->output);
  close_stream (&self->errors);
  g_free (self);
}
