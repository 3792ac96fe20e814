/* log: what has happened to the grid. */
#include "config.h"

#include "cli/ctl/ctl.h"
#include "cli/ctl/output.h"
#include "cli/ctl/requests.h"
#include "common/host.h"

#include <glib/gi18n-lib.h>

#define DEFAULT_ENTRIES 50

/* Prints those after the number *@last, as lines that stand alone, because more may follow. */
static void
print_entries (const HelmTable *entries, const char *host, gint64 *last)
{
  for (gsize i = 0; i < entries->n_rows; i++)
    {
      const HelmLogEntry *entry = helm_table_row (entries, HelmLogEntry, i);
      g_autofree char *moment = helm_format_moment (entry->time_ms);
      g_autofree char *user = *entry->user ? g_strdup_printf (" (%s)", entry->user) : NULL;

      if (entry->number <= *last || (host && !g_str_equal (host, entry->host)))
        continue;
      *last = entry->number;
      helm_print_line ("%s %c %s%s", moment, entry->trouble ? '!' : ' ', entry->message,
                       helm_or_empty (user));
    }
}

static void
follow (HelmChannel *channel, const char *host, gint64 last)
{
  g_auto (HelmMessage) message = { 0 };
  g_autoptr (GError) error = NULL;

  while (fflush (stdout) == 0 && helm_channel_receive_sync (channel, &message, -1, &error))
    {
      g_autoptr (HelmTable) entries = helm_cli_table (message.body, "log", helm_log_entry_type ());

      print_entries (entries, host, &last);
    }
  if (error)
    helm_cli_fail (error);
}

static HelmTable *
fetch_entries (const char *host, gint64 limit)
{
  g_autoptr (GVariant) reply =
      helm_cli_call ("log-list", helm_dict_new ("host", helm_variant_new_text (host), "limit",
                                                g_variant_new_int64 (limit), NULL));

  return helm_cli_table (reply, "entries", helm_log_entry_type ());
}

int
helm_ctl_log (const HelmCtlLine *line)
{
  gint64 limit = helm_ctl_get_count (line, HELM_CTL_LAST, 1, DEFAULT_ENTRIES);
  /* A host that has been removed is still in the log. */
  g_autoptr (GVariant) known = line->args[0] ? helm_objects_find (HELM_NOUN_HOST, line->args[0]) : NULL;
  const char *host = known ? helm_dict_get_text (known, "name") : line->args[0];
  g_autoptr (HelmTable) entries = NULL;
  gint64 last = 0;

  if (line->options[HELM_CTL_FOLLOW] && line->options[HELM_CTL_JSON])
    helm_cli_die (_ ("--follow does not go with --json"));
  if (line->options[HELM_CTL_FOLLOW])
    g_variant_unref (helm_cli_call ("subscribe", NULL));
  entries = fetch_entries (host, limit);

  if (line->options[HELM_CTL_JSON])
    helm_json_print (helm_json_from_table (entries, helm_log_entry_type (), helm_json_from_record));
  else
    print_entries (entries, host, &last);
  if (line->options[HELM_CTL_FOLLOW])
    follow (helm_cli_connect (HELM_CONNECT_ONLY), host, last);
  return EXIT_SUCCESS;
}
