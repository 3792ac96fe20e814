#include "config.h"

#include "agents/child.h"
#include "agents/load/sensor-report.h"
#include "agents/load/sensor.h"
#include "common/text.h"

#include <fcntl.h>
#include <glib-unix.h>
#include <glib/gi18n-lib.h>

#define LATE_S 5
#define HUNG_S 60
#define LONGEST_PAUSE_S 30

struct HelmSensor
{
  char *path;
  char *host;
  HelmChild *child; /* NULL between runs */
  int input;
  int output;
  guint watch_id;
  GString *text;
  gboolean asked;
  guint waited_s; /* for the report, or for the next run */
  guint pause_s;
  HelmSensorReport report;
};

static void
set_problem (HelmSensor *self, char *problem)
{
  g_free (self->report.problem);
  self->report.problem = problem;
}

static void
stop (HelmSensor *self)
{
  g_clear_pointer (&self->child, helm_child_stop);
  g_clear_handle_id (&self->watch_id, g_source_remove);
  if (self->input >= 0)
    close (self->input);
  if (self->output >= 0)
    close (self->output);
  self->input = self->output = -1;
  self->asked = FALSE;
  self->waited_s = 0;
  self->pause_s = MIN (2 * self->pause_s + 1, LONGEST_PAUSE_S);
  g_string_truncate (self->text, 0);
}

static gboolean
read_output (HelmSensor *self)
{
  const char *hosts[] = { self->host, g_get_host_name (), "localhost", NULL };
  g_auto (HelmSensorReport) report = { 0 };
  char chunk[16384];
  ssize_t n = read (self->output, chunk, sizeof chunk);

  if (n <= 0)
    return FALSE;
  g_string_append_len (self->text, chunk, n);
  while (helm_sensor_report_take (&report, self->text, hosts))
    {
      /* Nothing but rubbish leaves the last good values in place. */
      if (report.problem && !report.values[0] && !report.global_values[0])
        set_problem (self, g_steal_pointer (&report.problem));
      else
        {
          helm_sensor_report_clear (&self->report);
          self->report = report;
          report = (HelmSensorReport){ 0 };
        }
      self->asked = FALSE;
      self->pause_s = 0;
    }
  if (report.problem)
    set_problem (self, g_steal_pointer (&report.problem));
  if (self->text->len > HELM_MAX_SENSOR_REPORT_BYTES)
    {
      set_problem (self, g_strdup (_ ("The load sensor printed more than 64 KiB without an “end” line")));
      stop (self);
    }
  return self->asked;
}

/* Output is read only while a report is due, so a sensor that prints without pause costs little. */
static gboolean
on_output (int fd, GIOCondition condition, gpointer data)
{
  HelmSensor *self = data;

  if (!read_output (self))
    g_clear_handle_id (&self->watch_id, g_source_remove);
  return G_SOURCE_CONTINUE;
}

static void
on_exit_of_sensor (int wait_status, gpointer data)
{
  HelmSensor *self = data;
  int status = helm_shell_status (wait_status);

  self->child = NULL;
  read_output (self);
  if (status == 126 || status == 127)
    set_problem (self,
                 g_strdup_printf (_ ("The load sensor %s is missing or cannot be executed"), self->path));
  else
    set_problem (self, g_strdup_printf (_ ("The load sensor %s ended with status %d"), self->path, status));
  stop (self);
}

static void
start (HelmSensor *self)
{
  const char *arguments[] = { "run", self->path, self->path, NULL };
  g_autoptr (GError) error = NULL;
  int input[2] = { -1, -1 }, output[2] = { -1, -1 };

  if (g_unix_open_pipe (input, FD_CLOEXEC, &error) && g_unix_open_pipe (output, FD_CLOEXEC, &error) &&
      g_unix_set_fd_nonblocking (input[1], TRUE, &error) &&
      g_unix_set_fd_nonblocking (output[0], TRUE, &error))
    self->child = helm_child_start (arguments, input[0], output[1], on_exit_of_sensor, self, &error);
  self->input = input[1];
  self->output = output[0];
  if (input[0] >= 0)
    close (input[0]);
  if (output[1] >= 0)
    close (output[1]);
  if (error)
    {
      set_problem (self, g_strdup (error->message));
      stop (self);
    }
}

static void
ask (HelmSensor *self)
{
  self->asked = TRUE;
  self->waited_s = 0;
  /* A sensor that does not read its input shows by not answering. */
  G_GNUC_UNUSED ssize_t written = write (self->input, "\n", 1);
  self->watch_id = g_unix_fd_add (self->output, G_IO_IN, on_output, self);
}

void
helm_sensor_tick (HelmSensor *self)
{
  self->waited_s++;
  if (!self->child && self->waited_s >= self->pause_s)
    start (self);
  if (!self->child)
    return;
  if (!self->asked)
    ask (self);
  else if (self->waited_s >= HUNG_S)
    stop (self);
  else if (self->waited_s == LATE_S && self->text->len == 0)
    set_problem (self, g_strdup_printf (_ ("The load sensor %s hangs: it gave no report within %d s"),
                                        self->path, LATE_S));
  else if (self->waited_s == LATE_S && !self->report.problem)
    set_problem (self, g_strdup_printf (_ ("The load sensor %s did not finish its report with an “end” line"),
                                        self->path));
}

HelmSensor *
helm_sensor_new (const char *path, const char *host)
{
  HelmSensor *self = g_new0 (HelmSensor, 1);

  self->path = g_strdup (path);
  self->host = g_strdup (helm_or_empty (host));
  self->input = self->output = -1;
  self->text = g_string_new (NULL);
  helm_sensor_tick (self);
  return self;
}

static gboolean
on_farewell_over (gpointer data)
{
  HelmSensor *self = data;

  stop (self);
  helm_sensor_report_clear (&self->report);
  g_string_free (self->text, TRUE);
  g_free (self->host);
  g_free (self->path);
  g_free (self);
  return G_SOURCE_REMOVE;
}

/* The sensor has a moment to act on "quit" before it is killed. */
void
helm_sensor_free (HelmSensor *self)
{
  gboolean told = self->child && write (self->input, "quit\n", strlen ("quit\n")) > 0;

  g_timeout_add (told ? 1000 : 0, on_farewell_over, self);
}

const char *
helm_sensor_get_path (const HelmSensor *self)
{
  return self->path;
}

void
helm_sensor_lend (const HelmSensor *self, HelmSample *sample)
{
  sample->sensor = self->report.values;
  sample->sensor_global = self->report.global_values;
  sample->sensor_problem = self->report.problem;
}
