#include "config.h"

#include "cli/control.h"
#include "cli/qsub-sync.h"
#include "cli/staging.h"
#include "common/paths.h"

#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <sys/eventfd.h>

#define RETRY_MS 200
#define WAIT_SERIAL G_MAXUINT32

static int interrupt_fd = -1;

static void
on_signal (int number)
{
  eventfd_write (interrupt_fd, 1); /* NOLINT(bugprone-signal-handler,cert-sig30-c): it is one write () */
}

void
helm_sync_catch_signals (void)
{
  static const int numbers[] = { SIGINT, SIGTERM };

  interrupt_fd = eventfd (0, EFD_CLOEXEC);
  for (gsize i = 0; i < G_N_ELEMENTS (numbers); i++)
    if (signal (numbers[i], on_signal) == SIG_IGN)
      signal (numbers[i], SIG_IGN);
}

/* Returns once @fd is readable or the time is up. An interrupt deletes the job and exits. */
static void
pause_for (gint64 id, int fd, int timeout_ms)
{
  struct pollfd fds[] = { { interrupt_fd, POLLIN }, { fd, POLLIN } };
  char target[32];
  char *targets[] = { target, NULL };

  TEMP_FAILURE_RETRY (poll (fds, G_N_ELEMENTS (fds), timeout_ms));
  if (!fds[0].revents)
    return;
  signal (SIGINT, SIG_DFL);
  signal (SIGTERM, SIG_DFL);
  g_snprintf (target, sizeof target, "%" G_GINT64_FORMAT, id);
  helm_cli_disconnect ();
  helm_table_free (helm_control_jobs ("delete", targets, NULL, 0, FALSE));
  helm_cli_die ("interrupted, so job %s was deleted", target);
}

/* Returns NULL if the master went away. */
static GVariant *
ask (HelmChannel *channel, gint64 id, gboolean staged)
{
  g_auto (HelmMessage) message = { 0 };
  g_autoptr (GError) error = NULL;

  helm_channel_send (channel, "job-wait", WAIT_SERIAL, helm_dict_new ("id", g_variant_new_int64 (id), NULL));
  if (helm_channel_flush_sync (channel, &error))
    {
      if (staged)
        helm_cli_follow_transfers (id, helm_channel_get_fd (channel), interrupt_fd);
      pause_for (id, helm_channel_get_fd (channel), -1);
      if (helm_channel_receive_sync (channel, &message, -1, &error))
        {
          if (!g_str_equal (message.kind, "error"))
            return g_steal_pointer (&message.body);
          error = helm_error_unpack (message.body);
        }
    }
  if (!g_error_matches (error, HELM_ERROR, HELM_ERROR_UNREACHABLE))
    helm_cli_fail (error);
  return NULL;
}

/* A master that crashed left its socket and is started again. One that somebody stopped is waited for. */
static HelmChannel *
reconnect (void)
{
  g_autofree char *folder = helm_grid_folder (NULL);
  g_autofree char *socket = g_build_filename (helm_or_empty (folder), HELM_MASTER_SOCKET, NULL);

  return helm_client_connect (
      g_file_test (socket, G_FILE_TEST_EXISTS) ? HELM_CONNECT_START : HELM_CONNECT_ONLY, NULL);
}

static int
report_task (const HelmAccount *end)
{
  g_autofree char *job =
      g_strdup_printf ("%" G_GINT64_FORMAT "%s%s", end->id, *end->tasks ? "." : "", end->tasks);
  g_autofree char *reason = helm_printable (end->reason);

  if (end->exit_status == HELM_NO_EXIT_STATUS)
    {
      fprintf (stderr, "Unable to run job %s%s%s\n", job, *reason ? ": " : "", reason);
      return EXIT_FAILURE;
    }
  if (end->signal)
    printf ("Job %s exited because of signal SIG%s\n", job, helm_or_empty (sigabbrev_np ((int) end->signal)));
  else
    printf ("Job %s exited with exit code %d.\n", job, (int) end->exit_status);
  return (int) end->exit_status;
}

static int
compare_tasks (const void *a, const void *b)
{
  return helm_compare_names (((const HelmAccount *) a)->tasks, ((const HelmAccount *) b)->tasks);
}

static int
report (GVariant *reply, gboolean staged)
{
  g_autoptr (HelmJobRow) row = helm_cli_record (reply, "row", helm_job_row_type ());
  g_autoptr (HelmTable) ends = helm_cli_table (reply, "attempts", helm_account_type ());
  int status = EXIT_SUCCESS;

  if (ends->n_rows > 1)
    qsort (ends->rows, ends->n_rows, sizeof (HelmAccount), compare_tasks);
  for (gsize i = 0; i < ends->n_rows; i++)
    {
      int task_status = report_task (helm_table_row (ends, HelmAccount, i));

      if (status == EXIT_SUCCESS)
        status = task_status;
    }
  if (!helm_job_state_is_final (row->state))
    helm_cli_warn ("job %" G_GINT64_FORMAT " cannot go on and stays in the queue. %s", row->id,
                   helm_or_empty (row->reason));
  else if (staged && row->state == HELM_JOB_FAILED) /* perhaps only for its results */
    helm_cli_warn ("%s", helm_or_empty (row->reason));
  return status == EXIT_SUCCESS && row->state != HELM_JOB_DONE ? EXIT_FAILURE : status;
}

int
helm_sync_wait (gint64 id, gboolean staged)
{
  g_autoptr (GVariant) reply = ask (helm_cli_connect (HELM_CONNECT_ONLY), id, staged);

  if (!reply)
    helm_cli_warn ("lost the connection to qmaster; still waiting for job %" G_GINT64_FORMAT, id);
  while (!reply)
    {
      g_autoptr (HelmChannel) channel = NULL;

      pause_for (id, -1, RETRY_MS);
      if ((channel = reconnect ()))
        reply = ask (channel, id, staged);
    }
  return report (reply, staged);
}
