#include "config.h"

#include "common/error.h"
#include "common/submit/options.h"
#include "common/submit/slots.h"
#include "common/text.h"
#include "ui/submit/job-options.h"

#include <glib/gi18n-lib.h>

#define BOTH (HELM_FORM_SUBMIT | HELM_FORM_EDIT)
#define SPEC(kind, field) HELM_VALUE_##kind, G_STRUCT_OFFSET (HelmJobSpec, field)

static const HelmJobOption options[] = {
  { "-N", N_ ("Name"), SPEC (TEXT, name), BOTH, N_ ("Job") },
  { "-t", N_ ("Array Tasks, Such as 1-100"), SPEC (TASKS, task_first), HELM_FORM_SUBMIT },
  { "-tc", N_ ("Most Tasks at Once"), SPEC (NUMBER, task_limit), BOTH },
  { "-S", N_ ("Interpreter"), SPEC (TEXT, interpreter), BOTH },
  { "-wd", N_ ("Working Folder"), SPEC (TEXT, cwd), HELM_FORM_EDIT },
  { "-v", N_ ("Variables, Such as A=1,B=2"), SPEC (VARIABLES, env), HELM_FORM_SUBMIT },
  { "-V", N_ ("Pass the Whole Environment"), HELM_VALUE_ACTION, 0, HELM_FORM_SUBMIT },

  { "-l", N_ ("Resources, Such as h_rt=1:00:00,mem_free=2G"), SPEC (LIST, resources), BOTH,
    N_ ("Placement") },
  { "-soft -l", N_ ("Preferred Resources"), SPEC (LIST, soft_resources), BOTH },
  { "-q", N_ ("Queues"), SPEC (LIST, queues), HELM_FORM_EDIT },
  { "-soft -q", N_ ("Preferred Queues"), SPEC (LIST, soft_queues), BOTH },
  { "-masterq", N_ ("Queues for the Lead Host"), SPEC (LIST, master_queues), BOTH },
  { "-pe", N_ ("Parallel Environment, Such as mpi 4-16"), SPEC (PE, pe), BOTH },
  { "-binding", N_ ("Core Binding, Such as linear:2"), SPEC (TEXT, binding), BOTH },
  { "-R", N_ ("Reserve Hosts at Once"), SPEC (YES, reserve), BOTH },

  { "-p", N_ ("Priority"), SPEC (NUMBER, priority), BOTH, N_ ("Order") },
  { "-a", N_ ("Start After, as YYYYMMDDhhmm"), SPEC (DATE, start_after_ms), BOTH },
  { "-hold_jid", N_ ("Wait for Jobs to End"), SPEC (LIST, after), BOTH },
  { "-hold_jid_ok", N_ ("Wait for Jobs to Succeed"), SPEC (LIST, after_success), BOTH },
  { "-hold_jid_ad", N_ ("Wait Task by Task for Arrays"), SPEC (LIST, after_tasks), BOTH },
  { "-h", N_ ("Hold Until Released"), SPEC (HOLD, holds), HELM_FORM_SUBMIT },
  { "-now", N_ ("Start Now or Not at All"), SPEC (YES, now), HELM_FORM_SUBMIT },
  { "-r", N_ ("Run Again if Its Host Is Lost"), SPEC (CHOICE, rerun), BOTH },

  { "-o", N_ ("Output File"), SPEC (TEXT, stdout_path), BOTH, N_ ("Files") },
  { "-e", N_ ("Error File"), SPEC (TEXT, stderr_path), BOTH },
  { "-i", N_ ("Input File"), SPEC (TEXT, stdin_path), BOTH },
  { "-j", N_ ("Merge Errors Into the Output"), SPEC (YES, join), BOTH },
  /* These have a form of their own. */
  { "--stage", NULL, SPEC (CHOICE, stage) },
  { "--stage-in", NULL, SPEC (LIST, stage_in) },
  { "--stage-out", NULL, SPEC (LIST, stage_out) },

  { "-P", N_ ("Project"), SPEC (TEXT, project), BOTH, N_ ("Records and Messages") },
  { "-A", N_ ("Account"), SPEC (TEXT, account), BOTH },
  { "-js", N_ ("Job Share"), SPEC (NUMBER, job_share), BOTH },
  { "-ac", N_ ("Context"), SPEC (LIST, context), BOTH },
  { "-M", N_ ("Mail To"), SPEC (LIST, mail_to), BOTH },
  { "-m", N_ ("Mail At: b, e, a or s"), SPEC (TEXT, mail_when), BOTH },
  { "-notify", N_ ("Signal Before Suspending or Killing"), SPEC (FLAG, notify), BOTH },
  { HELM_OTHER_OPTIONS, N_ ("Other qsub Options"), HELM_VALUE_WORDS, 0, HELM_FORM_SUBMIT },
  { NULL },
};

const HelmJobOption *
helm_job_options (void)
{
  return options;
}

GStrv
helm_split_shell_words (const char *text, GError **error)
{
  g_autoptr (GError) failure = NULL;
  GStrv words = NULL;

  if (g_shell_parse_argv (helm_or_empty (text), NULL, &words, &failure))
    return words;
  if (g_error_matches (failure, G_SHELL_ERROR, G_SHELL_ERROR_EMPTY_STRING))
    return g_new0 (char *, 1);
  helm_fail (error, HELM_ERROR_INVALID,
             _ ("“%s” has a quotation mark that is not closed, or ends in a backslash"), text);
  return NULL;
}

char *
helm_join_shell_words (const char *const *words)
{
  GString *line = g_string_new (NULL);

  for (; *words; words++)
    {
      gboolean plain =
          **words && !(*words)[strspn (*words, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_-+=.,:/@%")];
      g_autofree char *word = plain ? g_strdup (*words) : g_shell_quote (*words);

      g_string_append_printf (line, "%s%s", line->len > 0 ? " " : "", word);
    }
  return g_string_free (line, FALSE);
}

/* A variable that has its value from here needs only its name, whatever bytes the value holds. */
static char *
read_variables (char *const *env)
{
  GString *text = g_string_new (NULL);

  for (const char *const *pair = helm_strv (env); *pair; pair++)
    {
      g_autofree char *name = NULL;
      const char *value = helm_pair_split (*pair, &name);

      g_string_append_printf (text, "%s%s", text->len > 0 ? "," : "",
                              g_strcmp0 (value, g_getenv (name)) == 0 ? name : *pair);
    }
  return g_string_free (text, FALSE);
}

static char *
read_date (gint64 time_ms)
{
  g_autoptr (GDateTime) time = time_ms ? g_date_time_new_from_unix_local (time_ms / 1000) : NULL;

  return time ? g_date_time_format (time, "%Y%m%d%H%M.%S") : NULL;
}

static char *
read_pe (const HelmJobSpec *spec)
{
  g_autofree char *slots = helm_spec_format_slots (spec);

  if (g_str_has_suffix (slots, "-" G_STRINGIFY (HELM_MAX_SLOTS)))
    strrchr (slots, '-')[1] = '\0';
  return g_strconcat (spec->pe, " ", slots, NULL);
}

static char *
read_value (const HelmJobOption *option, const HelmJobSpec *spec)
{
  gconstpointer field = G_STRUCT_MEMBER_P (spec, option->offset);

  switch (option->kind)
    {
    case HELM_VALUE_TEXT:
      return g_strdup (*(char *const *) field);
    case HELM_VALUE_NUMBER:
      return *(const gint64 *) field ? g_strdup_printf ("%" G_GINT64_FORMAT, *(const gint64 *) field) : NULL;
    case HELM_VALUE_LIST:
      return g_strjoinv (",", (char **) helm_strv (*(const GStrv *) field));
    case HELM_VALUE_VARIABLES:
      return read_variables (spec->env);
    case HELM_VALUE_DATE:
      return read_date (spec->start_after_ms);
    case HELM_VALUE_PE:
      return spec->pe ? read_pe (spec) : NULL;
    case HELM_VALUE_TASKS:
      return spec->task_first ? g_strdup_printf ("%ld-%ld:%ld", (long) spec->task_first,
                                                 (long) spec->task_last, (long) spec->task_step)
                              : NULL;
    case HELM_VALUE_YES:
    case HELM_VALUE_FLAG:
      return g_strdup (*(const gboolean *) field ? "y" : NULL);
    case HELM_VALUE_CHOICE:
      return g_strdup (*(const gint64 *) field == HELM_CHOICE_YES  ? "y"
                       : *(const gint64 *) field == HELM_CHOICE_NO ? "n"
                                                                   : NULL);
    case HELM_VALUE_HOLD:
      return g_strdup (spec->holds ? "y" : NULL);
    default:
      return NULL;
    }
}

GStrv
helm_job_options_read (const HelmJobSpec *spec)
{
  GStrv values = g_new0 (char *, G_N_ELEMENTS (options));

  for (gsize i = 0; options[i].key; i++)
    {
      g_autofree char *value = read_value (&options[i], spec);

      values[i] = g_strconcat (options[i].key, "=", value, NULL);
    }
  return values;
}

static gboolean
write_value (const HelmJobOption *option, const char *value, GStrvBuilder *words, GError **error)
{
  g_auto (GStrv) names = g_strsplit (option->kind == HELM_VALUE_WORDS ? "" : option->key, " ", -1);
  g_auto (GStrv) parts = NULL;

  if (helm_is_empty (value))
    return TRUE;
  g_strv_builder_addv (words, (const char **) names);
  if (option->kind == HELM_VALUE_PE || option->kind == HELM_VALUE_WORDS)
    {
      if (!(parts = helm_split_shell_words (value, error)))
        return FALSE;
      if (option->kind == HELM_VALUE_PE && g_strv_length (parts) != 2)
        return helm_fail (error, HELM_ERROR_INVALID,
                          _ ("A parallel environment is a name and slots, such as “mpi 4”"));
      g_strv_builder_addv (words, (const char **) parts);
    }
  else if (option->kind < HELM_VALUE_FLAG)
    g_strv_builder_add (words, value);
  if (g_strv_length (names) > 1)
    g_strv_builder_add (words, "-hard");
  return TRUE;
}

/* Options can only set a value or add to a list. -q alone replaces. */
static gboolean
takes_away (const HelmJobOption *option, const char *own, const char *change)
{
  gboolean adds = (option->kind == HELM_VALUE_LIST && !g_str_equal (option->key, "-q")) ||
                  option->kind == HELM_VALUE_VARIABLES || g_str_equal (option->key, "-m");

  return change && !helm_is_empty (own) && !g_str_equal (own, change) && (!*change || adds);
}

gboolean
helm_job_options_write (char *const *own, char *const *changes, gboolean whole, GStrvBuilder *words,
                        GError **error)
{
  for (const HelmJobOption *option = options; option->key; option++)
    whole = whole ||
            takes_away (option, helm_pairs_get (own, option->key), helm_pairs_get (changes, option->key));
  if (whole)
    g_strv_builder_add (words, "-clear");
  for (const HelmJobOption *option = options; option->key; option++)
    {
      const char *change = helm_pairs_get (changes, option->key);

      if (!write_value (option, !change && whole ? helm_pairs_get (own, option->key) : change, words, error))
        return FALSE;
    }
  return TRUE;
}

static HelmJobSpec *
apply_to_empty_job (char *const *own, char *const *changes, const char *folder, GError **error)
{
  g_autoptr (GStrvBuilder) builder = g_strv_builder_new ();
  g_autoptr (HelmOptionList) list = helm_option_list_new (HELM_FOR_QSUB, folder);
  g_autoptr (HelmJobSpec) spec = helm_job_spec_new ();
  g_auto (GStrv) words = NULL;
  const char *const *cursor;

  if (!helm_job_options_write (own, changes, TRUE, builder, error))
    return NULL;
  words = g_strv_builder_end (builder);
  cursor = helm_strv (words);
  if (!helm_option_list_read_words (list, &cursor, error) ||
      !helm_option_list_apply (list, &(HelmSubmission){ spec }, error))
    return NULL;
  return g_steal_pointer (&spec);
}

GVariant *
helm_job_options_diff (const HelmJobSpec *spec, char *const *changes, GError **error)
{
  const char *folder = spec->cwd ? spec->cwd : "/";
  g_auto (GStrv) own = helm_job_options_read (spec);
  g_autoptr (HelmJobSpec) before = apply_to_empty_job (own, NULL, folder, error);
  g_autoptr (HelmJobSpec) after = before ? apply_to_empty_job (own, changes, folder, error) : NULL;

  return after ? helm_record_pack (helm_job_spec_type (), after, before) : NULL;
}
