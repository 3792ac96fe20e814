#include "config.h"

#include "cli/cli.h"

#include <glib/gi18n-lib.h>
#include <stdio.h>
#include <unistd.h>

/* Long enough for a master that is busy, and short enough that one that hangs is noticed. */
#define REPLY_TIMEOUT_MS (120 * 1000)

static HelmChannel *connection;

static void G_GNUC_PRINTF (1, 0) complain (const char *format, va_list args)
{
  g_autofree char *message = g_strdup_vprintf (format, args);
  g_auto (GStrv) lines = g_strsplit (message, "\n", -1);

  fflush (stdout);
  for (char **line = lines; *line; line++)
    {
      g_autofree char *safe = helm_printable (*line);

      fprintf (stderr, "%s: %s\n", g_get_prgname (), safe);
    }
}

/* exit () would have LeakSanitizer report whatever the callers were about to free. */
void
helm_cli_exit (int status)
{
  _exit (fflush (NULL) == 0 ? status : EXIT_FAILURE);
}

void
helm_cli_warn (const char *format, ...)
{
  va_list args;

  va_start (args, format);
  complain (format, args);
  va_end (args);
}

void
helm_cli_die (const char *format, ...)
{
  va_list args;

  va_start (args, format);
  complain (format, args);
  va_end (args);
  helm_cli_exit (EXIT_FAILURE);
}

G_NORETURN static void
die_unanswered (const GError *error)
{
  helm_cli_die ("unable to contact qmaster: %s", error->message);
}

static gboolean
is_unanswered (const GError *error)
{
  return g_error_matches (error, HELM_ERROR, HELM_ERROR_UNREACHABLE) ||
         g_error_matches (error, HELM_ERROR, HELM_ERROR_PROTOCOL);
}

void
helm_cli_fail (const GError *error)
{
  if (is_unanswered (error))
    die_unanswered (error);
  helm_cli_die ("%s", error->message);
}

HelmChannel *
helm_cli_connect (HelmConnectMode mode)
{
  g_autoptr (GError) error = NULL;

  if (!connection && !(connection = helm_client_connect (mode, &error)))
    die_unanswered (error);
  return connection;
}

void
helm_cli_disconnect (void)
{
  g_clear_pointer (&connection, helm_channel_free);
}

/* An attached cluster that does not answer is shown as it was last seen. */
static void
warn_if_stale (GVariant *reply)
{
  static gboolean warned;
  const char *cause = helm_dict_get_text (reply, "stale");
  g_autoptr (GDateTime) moment = NULL;
  g_autofree char *since = NULL;

  if (!cause || warned)
    return;
  warned = TRUE;
  moment = g_date_time_new_from_unix_local (helm_dict_get_int (reply, "surveyed_ms") / 1000);
  since = g_date_time_format (moment, "%F %T");
  helm_cli_warn (_ ("This is stale: the cluster has not answered since %s. %s"), since, cause);
}

GVariant *
helm_cli_try (const char *kind, GVariant *body, GError **error)
{
  g_autoptr (GError) failure = NULL;
  GVariant *reply =
      helm_channel_call_sync (helm_cli_connect (HELM_CONNECT_START), kind, body, REPLY_TIMEOUT_MS, &failure);

  if (reply)
    {
      warn_if_stale (reply);
      return reply;
    }
  if (is_unanswered (failure))
    die_unanswered (failure);
  g_propagate_error (error, g_steal_pointer (&failure));
  return NULL;
}

GVariant *
helm_cli_call (const char *kind, GVariant *body)
{
  g_autoptr (GError) error = NULL;
  GVariant *reply = helm_cli_try (kind, body, &error);

  if (!reply)
    helm_cli_fail (error);
  return reply;
}

HelmTable *
helm_cli_table (GVariant *reply, const char *key, const HelmRecordType *type)
{
  g_autoptr (GError) error = NULL;
  HelmTable *table = helm_table_new (reply, key, type, &error);

  if (!table)
    die_unanswered (error);
  return table;
}

gpointer
helm_cli_record (GVariant *reply, const char *key, const HelmRecordType *type)
{
  g_autoptr (GError) error = NULL;
  gpointer record = helm_dict_dup_record (reply, key, type, &error);

  if (!record)
    die_unanswered (error);
  return record;
}
