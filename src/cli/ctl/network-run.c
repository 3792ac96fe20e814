/* network run: the probe's job. It runs each trial as an mpirun of its own, through qrsh, and stops one that
 * falls silent; so a dead link costs one timeout and spoils nothing else. The master plans and judges. */
#include "config.h"

#include "cli/ctl/network.h"
#include "common/network.h"
#include "common/quantity.h"
#include "probe/probe-texts.h"

#include <fcntl.h>
#include <glib-unix.h>
#include <glib/gi18n-lib.h>
#include <sys/mman.h>
#include <sys/wait.h>

#define MAX_OUTPUT_BYTES (64 << 10)
#define REPLY_TIMEOUT_MS 60000
#define RETRY_US (G_USEC_PER_SEC / 4)
/* For qrsh to pass the end on to its host. */
#define GRACE_MS 2000

typedef struct
{
  gint64 id;
  gint64 round;
  const char *mode;
  gint64 timeout_s;
  char *setup; /* shell code that installs the program, in the first round */
  GStrv lost;  /* hosts that are not worth waiting for */
  guint n_running;
  GQueue ended;
} Run;

typedef struct
{
  Run *run;
  gint64 number;
  GStrv hosts;
  GString *output;
  gboolean silent;
  GPid pid; /* until it is reaped */
  int fd;
  guint timer_id;
} Trial;

/* A probe outlasts a restart of the master, as any job does. */
static GVariant *
call (const char *kind, GVariant *floating)
{
  g_autoptr (GVariant) body = g_variant_ref_sink (floating);

  for (;; g_usleep (RETRY_US))
    {
      g_autoptr (GError) error = NULL;
      g_autoptr (HelmChannel) channel = helm_client_connect (HELM_CONNECT_ONLY, &error);
      GVariant *reply =
          channel ? helm_channel_call_sync (channel, kind, body, REPLY_TIMEOUT_MS, &error) : NULL;

      if (reply)
        return reply;
      if (!g_error_matches (error, HELM_ERROR, HELM_ERROR_UNREACHABLE))
        helm_cli_fail (error);
    }
}

static gboolean
on_silence (gpointer data)
{
  Trial *trial = data;

  /* qrsh has not been reaped, so the number is still its own. */
  g_assert (trial->pid > 0);
  kill (trial->pid, trial->silent ? SIGKILL : SIGTERM);
  trial->timer_id = trial->silent ? 0 : g_timeout_add (GRACE_MS, on_silence, trial);
  trial->silent = TRUE;
  return G_SOURCE_REMOVE;
}

static void
wind_timer (Trial *trial)
{
  g_clear_handle_id (&trial->timer_id, g_source_remove);
  trial->timer_id = g_timeout_add (trial->run->timeout_s * 1000, on_silence, trial);
}

static gboolean
on_output (int fd, GIOCondition condition, gpointer data)
{
  Trial *trial = data;
  char buffer[4096];
  gssize n = read (fd, buffer, sizeof buffer);

  if (n <= 0)
    {
      g_clear_handle_id (&trial->timer_id, g_source_remove);
      g_queue_push_tail (&trial->run->ended, trial);
      return G_SOURCE_REMOVE;
    }
  /* Endless complaints are no sign of life. */
  if (trial->output->len >= MAX_OUTPUT_BYTES)
    return G_SOURCE_CONTINUE;
  g_string_append_len (trial->output, buffer, n);
  if (!trial->silent)
    wind_timer (trial);
  return G_SOURCE_CONTINUE;
}

/* A descriptor to read the script for @hosts from. */
static int
open_script (const Run *run, char *const *hosts)
{
  g_autoptr (GString) script = g_string_new (HELM_PROBE_SCRIPT);
  int fd = memfd_create ("trial", MFD_CLOEXEC);

  g_string_append_printf (script, "%srun %s %d", helm_or_empty (run->setup), run->mode, (int) run->timeout_s);
  for (; *hosts; hosts++)
    {
      g_autofree char *quoted = g_shell_quote (*hosts);

      g_string_append_printf (script, " %s", quoted);
    }
  g_string_append_c (script, '\n');
  if (fd < 0 || pwrite (fd, script->str, script->len, 0) != (gssize) script->len)
    helm_cli_die (_ ("Cannot start a trial: %s"), g_strerror (errno));
  return fd;
}

static void
start_trial (Run *run, gint64 number, GStrv hosts)
{
  const char *argv[] = { "qrsh", "-inherit", hosts[0], "sh", "-s", NULL };
  g_autoptr (GError) error = NULL;
  Trial *trial = g_new0 (Trial, 1);
  int input = open_script (run, hosts);
  int ends[2];

  *trial = (Trial){ run, number, hosts, g_string_new (NULL) };
  if (!g_unix_open_pipe (ends, FD_CLOEXEC, &error) ||
      !g_spawn_async_with_fds (NULL, (char **) argv, NULL, G_SPAWN_SEARCH_PATH | G_SPAWN_DO_NOT_REAP_CHILD,
                               NULL, NULL, &trial->pid, input, ends[1], ends[1], &error))
    helm_cli_die (_ ("Cannot start a trial: %s"), error->message);
  close (input);
  close (ends[1]);
  trial->fd = ends[0];
  g_unix_fd_add (trial->fd, G_IO_IN | G_IO_HUP, on_output, trial);
  wind_timer (trial);
  run->n_running++;
}

static void
finish_trial (Run *run, Trial *trial)
{
  g_autoptr (GVariant) reply = NULL;

  waitpid (trial->pid, NULL, 0);
  reply =
      call ("network-report",
            helm_dict_new ("id", g_variant_new_int64 (run->id), "trial", g_variant_new_int64 (trial->number),
                           "hosts", helm_variant_new_texts (helm_strv (trial->hosts)), "output",
                           helm_variant_new_text (trial->output->str), "silent_s",
                           g_variant_new_int64 (trial->silent ? run->timeout_s : 0), NULL));
  g_strfreev (run->lost);
  run->lost = helm_dict_dup_texts (reply, "lost");
  run->n_running--;
  close (trial->fd);
  g_strfreev (trial->hosts);
  g_string_free (trial->output, TRUE);
  g_free (trial);
}

static void
wait_for_trials (Run *run, guint n_left)
{
  while (run->n_running > n_left)
    if (g_queue_is_empty (&run->ended))
      g_main_context_iteration (NULL, TRUE);
    else
      finish_trial (run, g_queue_pop_head (&run->ended));
}

static gboolean
has_lost_host (const Run *run, char *const *hosts)
{
  for (; *hosts; hosts++)
    if (g_strv_contains (helm_strv (run->lost), *hosts))
      return TRUE;
  return FALSE;
}

static char *
format_setup (const char *program)
{
  g_autofree char *source = g_base64_encode ((const guchar *) HELM_PROBE_SOURCE, strlen (HELM_PROBE_SOURCE));

  return g_strdup_printf ("echo '%s' >\"$TMPDIR/program.packed\"\necho '%s' >\"$TMPDIR/source.packed\"\n"
                          "install && ",
                          program, source);
}

static void
run_round (Run *run, GVariant *plan)
{
  g_autoptr (GVariant) trials = g_variant_lookup_value (plan, "trials", G_VARIANT_TYPE ("aas"));
  const char *program = helm_dict_get_text (plan, "program");
  g_autofree char *setup = program ? format_setup (program) : NULL;
  guint width = MAX (helm_dict_get_int (plan, "width"), 1);

  run->mode = helm_dict_get_text (plan, "mode");
  run->timeout_s = helm_dict_get_int (plan, "timeout_s");
  run->setup = setup;
  for (gsize i = 0; trials && i < g_variant_n_children (trials); i++)
    {
      g_auto (GStrv) hosts = NULL;

      g_variant_get_child (trials, i, "^as", &hosts);
      wait_for_trials (run, width - 1);
      if (!has_lost_host (run, hosts))
        start_trial (run, (gint64) i + 1, g_steal_pointer (&hosts));
    }
  wait_for_trials (run, 0);
}

int
helm_ctl_network_run (const HelmCtlLine *line)
{
  const char *output = g_getenv ("SGE_STDOUT_PATH");
  Run run = { 0 };

  if (!helm_parse_int (helm_or_empty (g_getenv ("JOB_ID")), 1, G_MAXINT64, &run.id))
    helm_cli_die (_ ("This is the probe’s own job: use “gridhelmctl network probe”"));
  for (; run.round <= HELM_N_ROUNDS; run.round++)
    {
      g_autoptr (GVariant) plan =
          call ("network-plan", helm_dict_new ("id", g_variant_new_int64 (run.id), "round",
                                               g_variant_new_int64 (run.round), NULL));

      run_round (&run, plan);
    }
  g_strfreev (run.lost);
  /* The file is worth keeping only where it explains a failure. */
  if (output)
    unlink (output);
  return EXIT_SUCCESS;
}
