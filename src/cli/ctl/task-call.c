/* How a task reaches the master, through its host's agent. */
#include "config.h"

#include "cli/ctl/task.h"
#include "common/quantity.h"

#include <glib/gi18n-lib.h>
#include <math.h>

#define FIRST_PAUSE_MS 20
#define LONGEST_PAUSE_MS 1000
#define QUIET_MS 60000

const char *
helm_task_get_key (void)
{
  /* The shepherd's name, and the key. */
  const char *slash = strrchr (helm_or_empty (g_getenv ("GRIDHELM_ATTEMPT")), '/');

  if (!slash || !helm_ctl_is_inside_job ())
    helm_task_refuse (_ ("This command is for a running job: put it in a script, and submit that with qsub"));
  return slash + 1;
}

GVariant *
helm_task_call (const char *kind, GVariant *body, GError **error)
{
  g_autoptr (GVariant) held = g_variant_ref_sink (body);
  gint64 paused_ms = 0;

  for (gint64 pause_ms = FIRST_PAUSE_MS;; pause_ms = MIN (pause_ms * 2, LONGEST_PAUSE_MS))
    {
      g_autoptr (GError) failure = NULL;
      g_autoptr (HelmChannel) channel = helm_client_connect (HELM_CONNECT_ONLY, &failure);
      GVariant *reply = channel ? helm_channel_call_sync (channel, kind, held, -1, &failure) : NULL;

      if (reply)
        return reply;
      if (failure->code != HELM_ERROR_UNREACHABLE)
        {
          g_propagate_error (error, g_steal_pointer (&failure));
          return NULL;
        }
      if (paused_ms < QUIET_MS && paused_ms + pause_ms >= QUIET_MS)
        helm_cli_warn (_ ("Still trying to reach the master: %s"), failure->message);
      g_usleep (pause_ms * 1000);
      paused_ms += pause_ms;
    }
}

void
helm_task_refuse (const char *format, ...)
{
  g_autofree char *message = NULL;
  va_list args;

  va_start (args, format);
  message = g_strdup_vprintf (format, args);
  va_end (args);
  helm_cli_warn ("%s", message);
  helm_cli_exit (HELM_EXIT_USAGE);
}

double
helm_task_read_time (const char *option, const char *text)
{
  double seconds = 0;

  if (!text || !helm_parse_time (text, &seconds) || seconds <= 0 || isinf (seconds))
    helm_task_refuse (_ ("%s takes seconds above 0 or H:M:S, not “%s”"), option, helm_or_empty (text));
  return seconds;
}
