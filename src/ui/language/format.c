#include "config.h"

#include "ui/language/format.h"
#include "ui/language/nesting.h"

#include <glib/gi18n-lib.h>

#define MAX_ARGUMENTS 16

struct HelmFormat
{
  const char *singular;
  const char *plural;
  gboolean has_cause;
  gsize weight;
  char *clue; /* the longest fixed part, which rules most texts out at little cost */
  char *expression;
  GRegex *regex; /* compiled when first needed */
  guint n_groups;
  guint argument_of_group[MAX_ARGUMENTS];
  guint count_group; /* the number that chooses the plural form, or 0 */
};

typedef struct
{
  char conversion; /* or 0 for fixed text */
  guint argument;  /* from 1 */
  const char *start;
  gsize length;
} Token;

/* Moves @token on to the next part of a format. It starts out zeroed but for its start. */
static gboolean
next_token (Token *token)
{
  const char *at = token->start += token->length;
  char *end;
  guint position;

  token->conversion = 0;
  if (*at != '%')
    return (token->length = strcspn (at, "%")) > 0;
  if (at[1] == '%')
    {
      token->start++;
      token->length = 1;
      return TRUE;
    }
  position = (guint) strtoul (at + 1, &end, 10);
  token->argument = *end == '$' ? position : token->argument + 1;
  token->length = 1 + strspn (at + 1, "0123456789$.'+-#lhzj");
  token->conversion = at[token->length++];
  return token->conversion != '\0';
}

static void
add_fixed (HelmFormat *self, GString *expression, const Token *token, gboolean first)
{
  gsize skip = first && g_ascii_isalpha (*token->start) ? 1 : 0;
  g_autofree char *rest = g_strndup (token->start + skip, token->length - skip);
  g_autofree char *escaped = g_regex_escape_string (rest, -1);

  if (skip)
    g_string_append_printf (expression, "(?i:%c)", *token->start);
  g_string_append (expression, escaped);
  self->weight += token->length;
  if (strlen (rest) > strlen (self->clue))
    {
      g_free (self->clue);
      self->clue = g_steal_pointer (&rest);
    }
}

static void
add_argument (HelmFormat *self, GString *expression, const Token *token, gboolean first)
{
  g_return_if_fail (self->n_groups + 1 < MAX_ARGUMENTS);

  self->argument_of_group[++self->n_groups] = token->argument;
  if (!strchr ("sc", token->conversion))
    {
      g_string_append (expression, "([-+]?[0-9]+(?:\\.[0-9]+)?(?:e[-+][0-9]+)?)");
      self->count_group = self->count_group ? self->count_group : self->n_groups;
    }
  else /* A leading name must not swallow the clauses before its own. */
    g_string_append (expression, first ? "((?:(?![.,:;] ).)+?)" : "(.*?)");
}

HelmFormat *
helm_format_new (const char *singular, const char *plural, const char *pattern, gboolean has_cause)
{
  HelmFormat *self = g_new (HelmFormat, 1);
  GString *expression = g_string_new ("^");

  *self = (HelmFormat){ singular, plural, has_cause, .weight = has_cause, .clue = g_strdup ("") };
  for (Token token = { .start = pattern }; next_token (&token);)
    (token.conversion ? add_argument : add_fixed) (self, expression, &token, token.start == pattern);
  g_string_append (expression, has_cause ? ": ([^:]*?)(\\.?)\\z" : "()(\\.?)\\z");
  self->expression = g_string_free (expression, FALSE);
  return self;
}

void
helm_format_free (HelmFormat *self)
{
  g_clear_pointer (&self->regex, g_regex_unref);
  g_free (self->expression);
  g_free (self->clue);
  g_free (self);
}

gsize
helm_format_get_weight (const HelmFormat *self)
{
  return self->weight;
}

static char *
fetch_argument (const HelmFormat *self, const GMatchInfo *match, guint argument)
{
  for (guint group = 1; group <= self->n_groups; group++)
    if (self->argument_of_group[group] == argument)
      return g_match_info_fetch (match, (int) group);
  return g_strdup ("");
}

static const char *
find_translation (const HelmFormat *self, const GMatchInfo *match)
{
  g_autofree char *count = self->plural ? g_match_info_fetch (match, (int) self->count_group) : NULL;

  return count ? g_dngettext (GETTEXT_PACKAGE, self->singular, self->plural, strtoul (count, NULL, 10))
               : g_dgettext (GETTEXT_PACKAGE, self->singular);
}

static char *
fill (const HelmFormat *self, const GMatchInfo *match, HelmNestedFunc translate_nested, guint depth)
{
  g_autofree char *cause = g_match_info_fetch (match, (int) self->n_groups + 1);
  g_autofree char *stop = g_match_info_fetch (match, (int) self->n_groups + 2);
  GString *text = g_string_new (NULL);
  gboolean ends_verbatim = FALSE;

  for (Token token = { .start = find_translation (self, match) }; next_token (&token);)
    {
      g_autofree char *value = token.conversion ? fetch_argument (self, match, token.argument)
                                                : g_strndup (token.start, token.length);
      gboolean nested = token.conversion && helm_argument_is_nested (self->singular, token.argument);
      gboolean last = !token.start[token.length] && !self->has_cause;
      g_autofree char *whole = g_strconcat (value, last && token.conversion ? stop : "", NULL);
      g_autofree char *translated = nested ? translate_nested (whole, depth + 1) : NULL;

      /* A full stop after a closing argument may be that argument's own. */
      ends_verbatim = last && token.conversion;
      g_string_append (text, translated ? translated : whole);
    }
  if (self->has_cause)
    {
      g_autofree char *translated = translate_nested (cause, depth + 1);

      g_string_append_printf (text, ": %s", translated);
    }
  if (*stop && !ends_verbatim)
    g_string_append (text, C_ ("end of a sentence", "."));
  return g_string_free (text, FALSE);
}

char *
helm_format_translate (HelmFormat *self, const char *text, HelmNestedFunc translate_nested, guint depth)
{
  g_autoptr (GMatchInfo) match = NULL;

  if (!strstr (text, self->clue))
    return NULL;
  if (!self->regex)
    self->regex = g_regex_new (self->expression, G_REGEX_DOTALL, 0, NULL);
  return g_regex_match (self->regex, text, 0, &match) ? fill (self, match, translate_nested, depth) : NULL;
}
