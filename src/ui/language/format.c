#include "config.h"

#include "ui/language/format.h"
#include "ui/language/nesting.h"

#include <glib/gi18n-lib.h>

#define MAX_ARGUMENTS 10
#define MAX_SCRAP_WEIGHT 12
#define CAUSE_ARGUMENT 0
#define CAUSE_WEIGHT 3 /* more than a format's own ": " */

typedef enum
{
  PART_FIXED,
  PART_NUMBER,
  PART_VERBATIM,
  PART_SENTENCE,
  PART_WORD_OR_PHRASE,
  PART_PHRASE,
  PART_CAUSE,
} PartKind;

typedef struct
{
  PartKind kind;
  guint argument; /* from 1 */
  const char *start;
  gsize length;
} Part;

struct HelmFormat
{
  const HelmMessageSource *source;
  const char *pattern;
  gboolean has_cause;
  gsize weight;
  char *clue; /* the longest fixed part, which rules most texts out at little cost */
  GArray *parts;
};

typedef struct
{
  const HelmFormat *format;
  HelmReader *reader;
  HelmTextKind kind;
  const char *end; /* of the text, but for a full stop that is not the format's */
  char *values[MAX_ARGUMENTS];
  gulong count; /* the first number, which chooses the plural form */
} Match;

/* Moves @part on to the next one of a format. It starts out zeroed but for its start. */
static gboolean
next_part (Part *part)
{
  const char *at = part->start += part->length;
  guint position;
  char *end;

  part->kind = PART_FIXED;
  if (*at != '%')
    return (part->length = strcspn (at, "%")) > 0;
  if (at[1] == '%')
    {
      part->start++;
      part->length = 1;
      return TRUE;
    }
  if (g_str_has_prefix (at, "%.*"))
    at += 2;
  position = (guint) strtoul (at + 1, &end, 10);
  part->argument = MIN (*end == '$' ? position : part->argument + 1, MAX_ARGUMENTS - 1);
  at += 1 + strspn (at + 1, "0123456789$.'+-#lhzj");
  part->kind = *at == 's' || *at == 'c' ? PART_VERBATIM : PART_NUMBER;
  part->length = at + 1 - part->start;
  return *at != '\0';
}

static PartKind
classify_string (const HelmFormat *self, const Part *part)
{
  const HelmNesting *nesting = helm_nesting_find (self->source->singular);
  int digit = '0' + (int) part->argument;

  if (strchr (nesting->sentences, digit))
    return PART_SENTENCE;
  if (strchr (nesting->phrases, digit))
    return PART_WORD_OR_PHRASE;
  if (!self->source->composed)
    return PART_VERBATIM;
  /* Mere punctuation would fit any words. Only "%s %s" starts with a name. */
  if (self->pattern[strspn (self->pattern, "%s ,.")] || g_str_has_prefix (part->start, "%s %s"))
    return PART_WORD_OR_PHRASE;
  return PART_PHRASE;
}

HelmFormat *
helm_format_new (const HelmMessageSource *source, const char *pattern, gboolean has_cause)
{
  static const Part cause[] = { { PART_FIXED, 0, ": ", 2 }, { PART_CAUSE, CAUSE_ARGUMENT } };
  HelmFormat *self = g_new (HelmFormat, 1);
  Part longest = { .start = " ", .length = 1 };

  *self = (HelmFormat){ source, pattern, has_cause, has_cause ? CAUSE_WEIGHT : 0,
                        .parts = g_array_new (FALSE, FALSE, sizeof (Part)) };
  for (Part part = { .start = pattern }; next_part (&part);)
    {
      if (part.kind == PART_VERBATIM)
        part.kind = classify_string (self, &part);
      if (part.kind == PART_FIXED)
        self->weight += part.length;
      if (part.kind == PART_FIXED && part.length > longest.length)
        longest = part;
      g_array_append_val (self->parts, part);
    }
  if (has_cause)
    g_array_append_vals (self->parts, cause, G_N_ELEMENTS (cause));
  self->clue = g_strndup (longest.start + 1, longest.length - 1); /* its first letter may change case */
  return self;
}

gsize
helm_format_get_weight (const HelmFormat *self)
{
  return self->weight;
}

/* What stands for @value in the translation, or NULL if it cannot be such an argument. */
static const char *
translate_argument (const Match *match, PartKind kind, const char *value)
{
  HelmReader *reader = match->reader;
  const char *translated;

  switch (kind)
    {
    case PART_SENTENCE:
      translated = reader->translate (reader, value, HELM_TEXT_SENTENCE);
      return translated ? translated : value;
    case PART_WORD_OR_PHRASE:
    case PART_PHRASE:
      if (strchr (value, ' '))
        return reader->translate (reader, value, HELM_TEXT_PHRASE);
      return kind == PART_WORD_OR_PHRASE && *value && !g_str_has_suffix (value, ",") ? value : NULL;
    case PART_CAUSE:
      return reader->translate (reader, value, HELM_TEXT_SYSTEM_NAME);
    default: /* A path must not swallow the clauses after its own. */
      return match->kind == HELM_TEXT_PHRASE && strstr (value, ", ") ? NULL : value;
    }
}

/* NOLINTBEGIN(misc-no-recursion): no deeper than a format has parts */

static gboolean match_from (Match *match, guint index, const char *at);

static gboolean
try_argument (Match *match, guint index, const char *at, const char *end)
{
  const Part *part = &g_array_index (match->format->parts, Part, index);
  g_autofree char *value = NULL;

  /* In "3 hosts cannot…", the subject is not "3". */
  if (part->kind == PART_WORD_OR_PHRASE && g_str_has_prefix (part->start, "%s %s") &&
      at + strspn (at, "0123456789") == end)
    return FALSE;
  if (!match_from (match, index + 1, end))
    return FALSE;
  value = g_strndup (at, end - at);
  if (part->kind == PART_NUMBER)
    match->count = strtoul (value, NULL, 10);
  g_free (match->values[part->argument]);
  match->values[part->argument] = g_strdup (translate_argument (match, part->kind, value));
  return match->values[part->argument] != NULL;
}

/* The shortest argument that lets the rest fit. */
static gboolean
match_argument (Match *match, guint index, const char *at)
{
  const Part *part = &g_array_index (match->format->parts, Part, index);
  const Part *next = index + 1 < match->format->parts->len ? part + 1 : NULL;
  const char *limit =
      part->kind == PART_NUMBER ? MIN (at + strspn (at, "0123456789.+-e"), match->end) : match->end;
  /* A subject must not swallow the clauses before its own. */
  gboolean is_subject = index == 0 && next && next->kind == PART_FIXED && *next->start == ' ';

  for (const char *end = next ? at + (part->kind == PART_NUMBER) : match->end; end <= limit; end++)
    {
      if ((!next || next->kind != PART_FIXED || *end == *next->start) && try_argument (match, index, at, end))
        return TRUE;
      if (is_subject && *end && strchr (".,:;", *end) && end[1] == ' ')
        break;
    }
  return FALSE;
}

static gboolean
match_from (Match *match, guint index, const char *at)
{
  const Part *part;

  if (index == match->format->parts->len)
    return at == match->end;
  part = &g_array_index (match->format->parts, Part, index);
  if (part->kind == PART_FIXED)
    return part->length <= (gsize) (match->end - at) &&
           (index == 0 ? g_ascii_tolower (*at) == g_ascii_tolower (*part->start) : *at == *part->start) &&
           memcmp (at + 1, part->start + 1, part->length - 1) == 0 &&
           match_from (match, index + 1, at + part->length);
  if (match->reader->steps_left == 0)
    return FALSE;
  match->reader->steps_left--;
  return match_argument (match, index, at);
}

/* NOLINTEND(misc-no-recursion) */

static char *
fill (const Match *match)
{
  const HelmMessageSource *source = match->format->source;
  const char *translation =
      source->plural ? g_dngettext (GETTEXT_PACKAGE, source->singular, source->plural, match->count)
                     : g_dgettext (GETTEXT_PACKAGE, source->singular);
  GString *text = g_string_new (NULL);

  for (Part part = { .start = translation }; next_part (&part);)
    if (part.kind == PART_FIXED)
      g_string_append_len (text, part.start, (gssize) part.length);
    else if (match->values[part.argument])
      g_string_append (text, match->values[part.argument]);
  if (match->format->has_cause)
    g_string_append_printf (text, ": %s", match->values[CAUSE_ARGUMENT]);
  if (*match->end)
    g_string_append (text, C_ ("end of a sentence", "."));
  return g_string_free (text, FALSE);
}

/* After a colon comes a text with its own punctuation, which is often the user's. */
static gboolean
may_gain_stop (const HelmFormat *self)
{
  return self->has_cause ||
         !(g_str_has_suffix (self->pattern, ".") || g_str_has_suffix (self->pattern, ": %s") ||
           g_str_has_suffix (self->pattern, ". %s"));
}

/* Scraps such as "%s of %s" would fit too much, so they count only within a composed sentence. */
static gboolean
suits (const HelmFormat *self, HelmTextKind kind)
{
  if (kind == HELM_TEXT_PHRASE)
    return !g_str_has_suffix (self->pattern, ".");
  return !self->source->composed || g_str_has_suffix (self->pattern, ".") || self->weight > MAX_SCRAP_WEIGHT;
}

char *
helm_format_translate (const HelmFormat *self, const char *text, HelmTextKind kind, HelmReader *reader)
{
  Match match = { self, reader, kind };
  char *translated;

  if (!strstr (text, self->clue) || !suits (self, kind))
    return NULL;
  match.end = text + strlen (text);
  if (kind == HELM_TEXT_SENTENCE && g_str_has_suffix (text, ".") && may_gain_stop (self))
    match.end--;
  translated = match_from (&match, 0, text) ? fill (&match) : NULL;
  for (guint i = 0; i < MAX_ARGUMENTS; i++)
    g_free (match.values[i]);
  return translated;
}
