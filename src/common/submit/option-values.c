/* What each kind of option makes of its argument. */
#include "config.h"

#include "common/error.h"
#include "common/quantity.h"
#include "common/ranges.h"
#include "common/submit/options.h"
#include "common/submit/slots.h"
#include "common/submit/staging.h"
#include "common/text.h"

#include <glib/gi18n-lib.h>
#include <unistd.h>

#define ALL_HOLDS (HELM_HOLD_USER | HELM_HOLD_OPERATOR | HELM_HOLD_SYSTEM)
#define NAME_CHARACTERS G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "_.-%"

typedef struct
{
  HelmSubmission *submission;
  HelmJobSpec *spec;
  const char *folder;
  GHashTable
      *lists; /* the address of a list in the spec → a GPtrArray that stands in for it while it grows */
} Draft;

gboolean
helm_parse_date_time (const char *text, gint64 *time_ms)
{
  gsize length = strspn (text, G_CSET_DIGITS);
  g_autoptr (GDateTime) now = g_date_time_new_now_local ();
  g_autoptr (GDateTime) moment = NULL;
  int year = g_date_time_get_year (now);
  int pairs[6] = { 0 }; /* century, year, month, day, hour, minute */
  gint64 second = 0;

  if (length != 8 && length != 10 && length != 12)
    return FALSE;
  if (text[length] && (text[length] != '.' || !helm_parse_int (text + length + 1, 0, 59, &second)))
    return FALSE;
  for (gsize i = 0; i < length; i += 2)
    pairs[(12 - length + i) / 2] = (text[i] - '0') * 10 + text[i + 1] - '0';
  if (length == 10)
    pairs[0] = pairs[1] < 70 ? 20 : 19;
  if (length > 8)
    year = pairs[0] * 100 + pairs[1];
  moment = g_date_time_new_local (year, pairs[2], pairs[3], pairs[4], pairs[5], (double) second);
  if (moment)
    *time_ms = g_date_time_to_unix (moment) * 1000;
  return moment != NULL;
}

gboolean
helm_parse_holds (const char *text, gint64 *holds)
{
  *holds |= (strchr (text, 'u') ? HELM_HOLD_USER : 0) | (strchr (text, 'o') ? HELM_HOLD_OPERATOR : 0) |
            (strchr (text, 's') ? HELM_HOLD_SYSTEM : 0);
  return *text && !text[strspn (text, "uos,")];
}

static void
replace_text (char **field, char *text)
{
  g_free (*field);
  *field = text;
}

static GPtrArray *
get_list (Draft *draft, GStrv *field)
{
  GPtrArray *list = g_hash_table_lookup (draft->lists, field);

  if (list)
    return list;
  list = g_ptr_array_new_with_free_func (g_free);
  for (char **item = *field; item && *item; item++)
    g_ptr_array_add (list, *item);
  g_clear_pointer (field, g_free);
  g_hash_table_insert (draft->lists, field, list);
  return list;
}

/* Puts a list back into the spec. Of the entries with one NAME in NAME=VALUE, only the last stays. */
static void
store_list (gpointer field, gpointer value, gpointer user_data)
{
  GPtrArray *list = value;
  g_autoptr (GHashTable) last = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  g_autoptr (GStrvBuilder) kept = g_strv_builder_new ();

  for (guint i = list->len; i-- > 0;)
    if (!g_hash_table_add (last, g_strndup (list->pdata[i], strcspn (list->pdata[i], "="))))
      g_clear_pointer (&list->pdata[i], g_free);
  for (guint i = 0; i < list->len; i++)
    if (list->pdata[i])
      g_strv_builder_add (kept, list->pdata[i]);
  *(GStrv *) field = list->len > 0 ? g_strv_builder_end (kept) : NULL;
}

static void
add_items (Draft *draft, GStrv *field, const char *text)
{
  g_autofree GStrv items = helm_split_list (text);
  GPtrArray *list = get_list (draft, field);

  for (char **item = items; *item; item++)
    g_ptr_array_add (list, *item);
}

/* Only commas part jobs, because a name may hold blanks. "0" and "NONE" stand for no job. */
static void
add_jobs (Draft *draft, GStrv *field, const char *text)
{
  g_auto (GStrv) items = g_strsplit (text, ",", -1);

  for (char **item = items; *item; item++)
    if (!g_strstrip (*item)[strspn (*item, G_CSET_DIGITS " \t\n")] && strpbrk (*item, " \t\n"))
      add_items (draft, field, *item);
    else if (**item && !g_str_equal (*item, "0") && g_ascii_strcasecmp (*item, "NONE") != 0)
      g_ptr_array_add (get_list (draft, field), g_strdup (*item));
}

static gboolean
starts_pair (const char *text)
{
  gsize length = strspn (text, NAME_CHARACTERS);

  return (g_ascii_isalpha (*text) || *text == '_') && strchr ("=,", text[length]);
}

/* Reads the value at *@cursor. A comma ends it only if a name follows and no quotes protect it.
 * The quotes stay part of the value, as in Grid Engine. */
static char *
take_value (const char **cursor)
{
  const char *start = *cursor;
  const char *quote = *start == '"' || *start == '\'' ? strchr (start + 1, *start) : NULL;
  const char *end = strchrnul (quote ? quote : start, ',');

  while (*end && end[1] && !starts_pair (end + 1))
    end = strchrnul (end + 1, ',');
  *cursor = end;
  return g_strndup (start, end - start);
}

/* A variable without a value gets the one that it has here. */
static gboolean
add_pairs (GPtrArray *list, const char *text, gboolean variables)
{
  for (const char *at = text + strspn (text, ","); *at; at += strspn (at, ","))
    {
      gsize length = strcspn (at, "=,");
      g_autofree char *name = g_strndup (at, length);
      g_autofree char *value = NULL;

      if (length == 0)
        return FALSE;
      at += length;
      if (*at == '=')
        {
          at++;
          value = take_value (&at);
        }
      else if (variables)
        value = g_strdup (helm_or_empty (g_getenv (name)));
      g_ptr_array_add (list, g_strconcat (name, value ? "=" : NULL, value, NULL));
    }
  return TRUE;
}

static void
remove_pairs (GPtrArray *list, const char *text)
{
  g_auto (GStrv) names = helm_split_list (text);

  for (guint i = list->len; i-- > 0;)
    {
      g_autofree char *name = NULL;

      helm_pair_split (list->pdata[i], &name);
      if (g_strv_contains (helm_strv (names), name))
        g_ptr_array_remove_index (list, i);
    }
}

/* Grid Engine also takes FIRST:LAST, which is what Kaldi and clustermq write. */
static gboolean
set_tasks (HelmJobSpec *spec, const char *text)
{
  g_autofree char *range = g_strdup (text);
  char *mark = strpbrk (range, "-:");

  if (mark)
    *mark = '-';
  return helm_parse_task_range (range, &spec->task_first, &spec->task_last, &spec->task_step, NULL);
}

/* No shell has seen a directive, so the ways of naming the home folder are expanded here. */
static char *
resolve_folder (const char *path, const char *base)
{
  g_autoptr (GString) expanded = g_string_new (path);

  if (path[0] == '~' && strchr ("/", path[1]))
    g_string_prepend (g_string_erase (expanded, 0, 1), "$HOME");
  if (g_getenv ("HOME"))
    g_string_replace (expanded, "$HOME", g_getenv ("HOME"), 0);
  if (g_getenv ("USER"))
    g_string_replace (expanded, "$USER", g_getenv ("USER"), 0);
  return g_canonicalize_filename (expanded->str, base);
}

static gboolean
set_holds (HelmSubmission *submission, const char *letters)
{
  for (const char *at = letters; *at; at++)
    {
      const char letter[] = { g_ascii_tolower (*at), '\0' };
      gint64 holds = *at == 'n' ? ALL_HOLDS : 0;

      if (!holds && !helm_parse_holds (letter, &holds))
        return FALSE;
      submission->add_holds &= ~holds;
      submission->remove_holds &= ~holds;
      *(*at == 'n' || g_ascii_isupper (*at) ? &submission->remove_holds : &submission->add_holds) |= holds;
    }
  return *letters != '\0';
}

/* Occasions add up over several -m, until an "n". */
static gboolean
set_mail (HelmJobSpec *spec, const char *letters)
{
  GString *occasions = g_string_new (NULL);

  for (const char *at = "beas"; *at && !strchr (letters, 'n'); at++)
    if (strchr (letters, *at) || strchr (helm_or_empty (spec->mail_when), *at))
      g_string_append_c (occasions, *at);
  replace_text (&spec->mail_when, g_string_free (occasions, occasions->len == 0));
  return *letters && !letters[strspn (letters, "beasn,")];
}

/* The instances "env" and "pe" ask that the job be left to pin itself. */
static gboolean
set_binding (HelmJobSpec *spec, const HelmGivenOption *given)
{
  const char *strategy = given->second ? given->second : given->value;
  gboolean pins = !given->second || g_str_equal (given->value, "set");

  replace_text (&spec->binding, pins ? g_strdup (strategy) : NULL);
  return g_str_has_prefix (strategy, "linear") || g_str_has_prefix (strategy, "striding:") ||
         g_str_has_prefix (strategy, "explicit:");
}

static gboolean
set_answer (gpointer field, HelmOptionKind kind, const char *text)
{
  gboolean yes;

  if (!helm_parse_bool (text, &yes))
    return FALSE;
  if (kind == HELM_OPTION_CHOICE || kind == HELM_OPTION_OWN_CHOICE)
    *(gint64 *) field = yes ? HELM_CHOICE_YES : HELM_CHOICE_NO;
  else
    *(gboolean *) field = kind == HELM_OPTION_NO ? !yes : yes;
  return TRUE;
}

/* Returns whether the argument is valid. */
static gboolean
apply_option (Draft *draft, const HelmGivenOption *given)
{
  HelmOptionKind kind = given->option->kind;
  HelmJobSpec *spec = draft->spec;
  gboolean own =
      kind == HELM_OPTION_OWN_FLAG || kind == HELM_OPTION_OWN_YES || kind == HELM_OPTION_OWN_CHOICE;
  gpointer field = G_STRUCT_MEMBER_P (own ? (gpointer) draft->submission : spec, given->option->offset);
  const char *value = given->value;

  switch (kind)
    {
    case HELM_OPTION_FLAG:
    case HELM_OPTION_OWN_FLAG:
      return set_answer (field, kind, "y");
    case HELM_OPTION_YES:
    case HELM_OPTION_NO:
    case HELM_OPTION_CHOICE:
    case HELM_OPTION_OWN_YES:
    case HELM_OPTION_OWN_CHOICE:
      return set_answer (field, kind, value);
    case HELM_OPTION_COUNT:
      return helm_parse_int (value, 0, G_MAXINT32, field);
    case HELM_OPTION_PRIORITY:
      return helm_parse_int (value, HELM_MIN_PRIORITY, HELM_MAX_PRIORITY, field);
    case HELM_OPTION_DATE:
      return helm_parse_date_time (value, field);
    case HELM_OPTION_TEXT:
      replace_text (field, g_strdup (value));
      return *value != '\0';
    case HELM_OPTION_LIST:
      add_items (draft, field, value);
      return TRUE;
    case HELM_OPTION_PATHS:
      return helm_staging_add_paths (field, value);
    case HELM_OPTION_JOBS:
      add_jobs (draft, field, value);
      return TRUE;
    case HELM_OPTION_BINDING:
      return set_binding (spec, given);
    case HELM_OPTION_CONTEXT_SET:
      g_ptr_array_set_size (get_list (draft, &spec->context), 0);
      G_GNUC_FALLTHROUGH;
    case HELM_OPTION_CONTEXT_ADD:
      return add_pairs (get_list (draft, &spec->context), value, FALSE);
    case HELM_OPTION_CONTEXT_REMOVE:
      remove_pairs (get_list (draft, &spec->context), value);
      return TRUE;
    case HELM_OPTION_DISPLAY:
      g_ptr_array_add (get_list (draft, &spec->env), g_strconcat ("DISPLAY=", value, NULL));
      return TRUE;
    case HELM_OPTION_FOLDER:
      replace_text (&spec->cwd, resolve_folder (value, draft->folder));
      return *value || !given->option->argument;
    case HELM_OPTION_HOLDS:
      return set_holds (draft->submission, given->option->argument ? value : "u");
    case HELM_OPTION_MAIL:
      return set_mail (spec, value);
    case HELM_OPTION_NAME:
      replace_text (&spec->name, g_strdup (value));
      return *value && !strchr (value, '/');
    case HELM_OPTION_PE:
      replace_text (&spec->pe, g_strdup (value));
      return *value && helm_spec_set_slots (spec, given->second);
    case HELM_OPTION_QUEUES:
      add_items (draft, given->soft ? &spec->soft_queues : &spec->queues, value);
      return TRUE;
    case HELM_OPTION_RESOURCES:
      add_items (draft, given->soft ? &spec->soft_resources : &spec->resources, value);
      return TRUE;
    case HELM_OPTION_TASKS:
      return set_tasks (spec, value);
    case HELM_OPTION_VARIABLES:
      return add_pairs (get_list (draft, &spec->env), value, TRUE);
    case HELM_OPTION_VERIFY:
      draft->submission->verify = value[0];
      return strlen (value) == 1 && strchr ("ewnpv", value[0]);
    default:
      return TRUE;
    }
}

static gboolean
refuse_argument (const HelmGivenOption *given, GError **error)
{
  const HelmOption *option = given->option;
  g_autofree char *argument = g_strjoin (" ", given->value, given->second, NULL);
  const char *remedy = option->help;

  if (option->kind == HELM_OPTION_NAME)
    remedy = _ ("not empty and without “/”");
  else if (option->kind == HELM_OPTION_TASKS)
    remedy = _ ("task numbers count up from 1");
  else if (option->kind == HELM_OPTION_PE)
    remedy = _ ("up to 1,000 counts or rising ranges, from 1 to 1,000,000");
  helm_fail (error, HELM_ERROR_INVALID, _ ("invalid argument \"%s\" for %s %s (%s)"), argument, option->name,
             option->argument, remedy);
  if (given->place)
    g_prefix_error (error, "%s: ", given->place);
  return FALSE;
}

gboolean
helm_option_list_apply (const HelmOptionList *self, HelmSubmission *submission, GError **error)
{
  g_autoptr (GHashTable) lists = g_hash_table_new_full (NULL, NULL, NULL, (GDestroyNotify) g_ptr_array_unref);
  Draft draft = { submission, submission->spec, self->folder, lists };
  HelmGivenOption **given = (HelmGivenOption **) self->given->pdata;
  guint first = self->given->len;

  while (first > 0 && !g_str_equal (given[first - 1]->option->name, "-clear"))
    first--;
  /* -V goes first, so that -v beats it wherever either stands. */
  if (helm_option_list_get (self, "-V"))
    for (char **pair = environ; *pair; pair++)
      if (**pair != '=' && strchr (*pair, '='))
        g_ptr_array_add (get_list (&draft, &draft.spec->env), g_strdup (*pair));
  for (guint i = first; i < self->given->len; i++)
    if (!apply_option (&draft, given[i]))
      return refuse_argument (given[i], error);
  g_hash_table_foreach (lists, store_list, NULL);
  return TRUE;
}
