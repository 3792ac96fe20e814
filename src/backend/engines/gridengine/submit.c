/* From a job's description to the options of Grid Engine's qsub and qalter. */
#include "config.h"

#include "backend/engines/gridengine/gridengine.h"
#include "common/submit/slots.h"
#include "common/text.h"

#include <glib/gi18n-lib.h>

typedef enum
{
  AS_TEXT,
  AS_PATH,
  AS_LIST,
  AS_NUMBER,
  AS_YES_OR_NO,
} Style;

#define OPTION(field, style, option, unset)                           \
  {                                                                   \
#field, G_STRUCT_OFFSET(HelmJobSpec, field), style, option, unset \
  }

static const struct
{
  const char *field;
  gsize offset;
  Style style;
  const char *option;
  const char *unset; /* the value with which qalter takes it back, if there is one */
} options[] = {
  OPTION (stdin_path, AS_PATH, "-i", NULL),
  OPTION (stdout_path, AS_PATH, "-o", NULL),
  OPTION (stderr_path, AS_PATH, "-e", NULL),
  OPTION (join, AS_YES_OR_NO, "-j", "n"),
  OPTION (master_queues, AS_LIST, "-masterq", NULL),
  OPTION (queues, AS_LIST, "-hard -q", "*"),
  OPTION (resources, AS_LIST, "-hard -l", NULL),
  OPTION (soft_queues, AS_LIST, "-soft -q", NULL),
  OPTION (soft_resources, AS_LIST, "-soft -l", NULL),
  OPTION (priority, AS_NUMBER, "-p", "0"),
  OPTION (task_limit, AS_NUMBER, "-tc", "0"),
  OPTION (after, AS_LIST, "-hold_jid", "0"),
  OPTION (after_tasks, AS_LIST, "-hold_jid_ad", NULL),
  OPTION (now, AS_YES_OR_NO, "-now", "n"),
  OPTION (terminal, AS_YES_OR_NO, "-pty", "n"),
  OPTION (reserve, AS_YES_OR_NO, "-R", "n"),
  OPTION (project, AS_TEXT, "-P", NULL),
  OPTION (account, AS_TEXT, "-A", NULL),
  OPTION (job_share, AS_NUMBER, "-js", "0"),
  OPTION (mail_when, AS_TEXT, "-m", "n"),
  OPTION (mail_to, AS_LIST, "-M", NULL),
  OPTION (context, AS_LIST, "-ac", NULL),
};

static gboolean
refuse (const char *option, const char *value, GError **error)
{
  return helm_fail_untranslatable ("Grid Engine", option, value, error);
}

/* sge_types (5) allows printable ASCII but these, and no digit or keyword at the start. */
char *
helm_gridengine_dup_name (const char *name)
{
  GString *allowed = g_string_new (NULL);

  if (g_ascii_isdigit (*name) || g_regex_match_simple ("^(none|all|template)$", name, G_REGEX_CASELESS, 0))
    g_string_append_c (allowed, '_');
  for (const char *at = name; *at; at = g_utf8_next_char (at))
    g_string_append_c (allowed, g_ascii_isgraph (*at) && !strchr ("/:@\\*?", *at) ? *at : '_');
  return g_string_free (allowed, FALSE);
}

/* NULL if the field is not set. */
static char *
format_value (gconstpointer field, Style style)
{
  if (style == AS_YES_OR_NO)
    return *(const gboolean *) field ? g_strdup ("y") : NULL;
  if (style == AS_NUMBER)
    return *(const gint64 *) field ? g_strdup_printf ("%" G_GINT64_FORMAT, *(const gint64 *) field) : NULL;
  if (style == AS_LIST)
    return *helm_strv (*(const GStrv *) field) ? g_strjoinv (",", *(const GStrv *) field) : NULL;
  return g_strdup (*(char *const *) field);
}

/* To Grid Engine a comma always parts two paths, and a colon always follows a host. */
static gboolean
check_path (char **path)
{
  g_autofree char *host = helm_dup_match ("(?:^|,)([\\w.-]*:)", *path);
  g_autofree char *given = g_steal_pointer (path);

  *path = g_strconcat (!host && strchr (given, ':') ? ":" : "", given, NULL);
  return host || !strchr (given, ',');
}

/* A value ends at a line end on the job's host, and an account with a blank is dropped without a word. */
static gboolean
check_value (const char *field, Style style, char **value)
{
  return !strpbrk (*value, g_str_equal (field, "account") ? " \t\r\n" : "\n") &&
         (style != AS_PATH || check_path (value));
}

static gboolean
is_wanted (GVariant *changes, const char *field)
{
  return !changes || g_variant_lookup (changes, field, "*", NULL);
}

static gboolean
append_tabled (GString *command, const HelmJobSpec *spec, GVariant *changes, GError **error)
{
  for (gsize i = 0; i < G_N_ELEMENTS (options); i++)
    {
      g_autofree char *value = format_value (G_STRUCT_MEMBER_P (spec, options[i].offset), options[i].style);

      if (!is_wanted (changes, options[i].field) || (!value && !changes))
        continue;
      if (value ? !check_value (options[i].field, options[i].style, &value) : !options[i].unset)
        return refuse (options[i].option, value, error);
      g_string_append_printf (command, " %s", options[i].option);
      helm_append_word (command, "", value ? value : options[i].unset);
    }
  return TRUE;
}

/* @changes is NULL for a new job. */
static gboolean
append_options (GString *command, const HelmJobSpec *spec, GVariant *changes, GError **error)
{
  g_autofree char *name = helm_gridengine_dup_name (spec->name);
  g_auto (GStrv) binding = g_strsplit (helm_or_empty (spec->binding), " ", -1);
  gboolean slots = is_wanted (changes, "pe") || is_wanted (changes, "slots_min") ||
                   is_wanted (changes, "slots_max") || is_wanted (changes, "slot_list");

  if (changes && ((slots && !spec->pe) || (is_wanted (changes, "notify") && !spec->notify) ||
                  (is_wanted (changes, "binding") && !spec->binding)))
    return refuse (slots && !spec->pe              ? "-pe"
                   : is_wanted (changes, "notify") ? "-notify"
                                                   : "-binding",
                   NULL, error);
  if (is_wanted (changes, "name"))
    helm_append_word (command, "-N ", name);
  if (slots && spec->pe)
    {
      g_autofree char *counts = helm_spec_format_slots (spec);

      helm_append_word (command, "-pe ", spec->pe);
      helm_append_word (command, "", counts);
    }
  for (char **word = binding; is_wanted (changes, "binding") && *word; word++)
    helm_append_word (command, word == binding ? "-binding " : "", *word);
  if (is_wanted (changes, "start_after_ms") && (changes || spec->start_after_ms))
    helm_append_moment (command, "-a ",
                        spec->start_after_ms ? spec->start_after_ms : g_get_real_time () / 1000,
                        "%Y%m%d%H%M.%S");
  if (is_wanted (changes, "rerun") && (changes || spec->rerun))
    g_string_append (command, spec->rerun == HELM_CHOICE_YES ? " -r y" : " -r n");
  if (is_wanted (changes, "notify") && spec->notify)
    g_string_append (command, " -notify");
  return append_tabled (command, spec, changes, error);
}

gboolean
helm_gridengine_write_submit (const HelmOrder *order, GString *command, GError **error)
{
  const HelmJobSpec *spec = order->spec;

  /* The script's directives are in the description already. */
  g_string_append (command, "qsub -terse -C '' -b n -S /bin/sh -cwd");
  helm_append_word (command, "-ac " HELM_GRIDENGINE_TOKEN_NAME "=", order->token);
  if (order->verify)
    g_string_append_printf (command, " -w %c", order->verify);
  if (spec->holds)
    g_string_append (command, " -h");
  if (spec->task_first)
    g_string_append_printf (command, " -t %" G_GINT64_FORMAT "-%" G_GINT64_FORMAT ":%" G_GINT64_FORMAT,
                            spec->task_first, spec->task_last, spec->task_step);
  return append_options (command, spec, NULL, error);
}

gboolean
helm_gridengine_write_alter (const HelmOrder *order, gint64 id, GVariant *changes, GString *command,
                             GError **error)
{
  if (!append_options (g_string_append (command, "qalter"), order->spec, changes, error))
    return FALSE;
  helm_append_number (command, "", id);
  return TRUE;
}
