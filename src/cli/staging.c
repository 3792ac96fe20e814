#include "config.h"

#include "cli/cli.h"
#include "cli/staging.h"
#include "common/staging/delivery.h"
#include "common/staging/upload.h"
#include "common/submit/staging.h"

#include <glib/gi18n-lib.h>
#include <poll.h>
#include <stdio.h>
#include <unistd.h>

#define PATIENCE_S 30
#define FOLLOW_MS 500

static gboolean line_is_shown;

static void
show_line (const char *text)
{
  g_autofree char *safe = helm_printable (text);

  if (!isatty (STDERR_FILENO) || (!*safe && !line_is_shown))
    return;
  fprintf (stderr, "\r%s\033[K", safe);
  line_is_shown = *safe != '\0';
}

void
helm_cli_clear_progress (void)
{
  show_line ("");
}

gboolean
helm_cli_show_progress (HelmCarrier *carrier, gpointer label)
{
  g_autofree char *progress = helm_format_progress (carrier->done_bytes, carrier->total_bytes);
  g_autofree char *line =
      g_strconcat (carrier->reading ? _ ("Reading the inputs") : label, ": ", progress, NULL);

  show_line (line);
  return TRUE;
}

gboolean
helm_cli_stage_inputs (HelmJobSpec *spec, GError **error)
{
  g_auto (HelmCarrier) carrier = { .mode = HELM_CONNECT_START,
                                   .patience_s = PATIENCE_S,
                                   .on_progress = helm_cli_show_progress,
                                   .user_data = _ ("Sending the inputs") };
  gboolean sent = !helm_spec_is_staged (spec) || helm_upload_inputs (&carrier, spec, error);

  helm_cli_clear_progress ();
  return sent;
}

void
helm_cli_follow_transfers (gint64 id, int fd, int interrupt_fd)
{
  struct pollfd fds[] = { { fd, POLLIN }, { interrupt_fd, POLLIN } };
  g_autoptr (HelmChannel) channel =
      isatty (STDERR_FILENO) ? helm_client_connect (HELM_CONNECT_ONLY, NULL) : NULL;

  while (channel && poll (fds, G_N_ELEMENTS (fds), FOLLOW_MS) == 0)
    {
      g_autoptr (GVariant) reply = helm_channel_call_sync (
          channel, "stage-list", helm_dict_new ("id", g_variant_new_int64 (id), NULL), FOLLOW_MS, NULL);
      g_autoptr (HelmTable) rows =
          reply ? helm_table_new (reply, "transfers", helm_transfer_type (), NULL) : NULL;

      show_line (rows && rows->n_rows > 0 ? helm_table_row (rows, HelmTransfer, 0)->reason : "");
    }
  helm_cli_clear_progress ();
}
