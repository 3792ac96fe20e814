#include "config.h"

#include "backend/engines/cluster/dialect.h"
#include "common/error.h"
#include "common/text.h"

#include <glib/gi18n-lib.h>

#define MAX_COMPLAINT_BYTES 500

void
helm_append_word (GString *command, const char *prefix, const char *text)
{
  g_autofree char *quoted = g_shell_quote (text);

  g_string_append_printf (command, " %s%s", prefix, quoted);
}

void
helm_append_number (GString *command, const char *prefix, gint64 number)
{
  g_string_append_printf (command, " %s%" G_GINT64_FORMAT, prefix, number);
}

void
helm_append_moment (GString *command, const char *prefix, gint64 time_ms, const char *format)
{
  g_string_append_printf (command, " %s\"$(date -d @%" G_GINT64_FORMAT " +%s)\"", prefix, time_ms / 1000,
                          format);
}

gboolean
helm_fail_with_output (const HelmOutput *output, GError **error)
{
  g_autofree char *said = g_strndup (*output->errors ? output->errors : output->text, MAX_COMPLAINT_BYTES);
  g_autofree char *line = helm_printable (g_strstrip (g_strdelimit (said, "\n\t", ' ')));

  if (g_str_has_suffix (line, " Exiting."))
    line[strlen (line) - strlen (" Exiting.")] = '\0';
  if (!*line)
    return helm_fail (error, HELM_ERROR_FAILED, _ ("A command on the login host ended with status %d"),
                      output->status);
  return helm_fail (error, HELM_ERROR_FAILED, "%s", line);
}

gboolean
helm_fail_untranslatable (const char *engine, const char *option, const char *value, GError **error)
{
  g_autofree char *words = g_strjoin (" ", option, value, NULL);

  /* Translators: “Slurm” or “Grid Engine”, and then an option of qsub. */
  return helm_fail (error, HELM_ERROR_INVALID, _ ("%s has nothing that matches “%s”"), engine, words);
}

char *
helm_dup_match (const char *pattern, const char *text)
{
  g_autoptr (GRegex) regex = g_regex_new (pattern, G_REGEX_MULTILINE | G_REGEX_RAW, 0, NULL);
  g_autoptr (GMatchInfo) match = NULL;

  return g_regex_match (regex, text, 0, &match) ? g_match_info_fetch (match, 1) : NULL;
}
