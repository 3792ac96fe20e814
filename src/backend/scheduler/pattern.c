#include "config.h"

#include "backend/scheduler/pattern.h"

#include <fnmatch.h>

#define MAX_DEPTH 32

typedef struct
{
  const char *at;
  const char *text;
  int flags;
  gboolean malformed;
} Matcher;

static gboolean
accept_char (Matcher *self, char wanted)
{
  self->at += strspn (self->at, " \t");
  if (*self->at != wanted)
    return FALSE;
  self->at++;
  return TRUE;
}

static gboolean
match_word (Matcher *self)
{
  const char *start = self->at;
  g_autofree char *word = NULL;

  while (*self->at && !strchr ("|&!()", *self->at))
    {
      const char *close = *self->at == '[' ? strchr (self->at, ']') : NULL;

      self->at = (close ? close : self->at) + 1;
    }
  word = g_strchomp (g_strndup (start, self->at - start));
  self->malformed |= !*word;
  return fnmatch (word, self->text, self->flags) == 0;
}

/* NOLINTBEGIN(misc-no-recursion): a level for each pair of brackets, up to MAX_DEPTH */
static gboolean
match_alternatives (Matcher *self, int depth)
{
  gboolean any = FALSE;

  do
    {
      gboolean all = TRUE;

      do
        {
          gboolean negated = FALSE;
          gboolean matches;

          while (accept_char (self, '!'))
            negated = !negated;
          if (depth < MAX_DEPTH && accept_char (self, '('))
            {
              matches = match_alternatives (self, depth + 1);
              self->malformed |= !accept_char (self, ')');
            }
          else
            matches = match_word (self);
          all &= matches != negated;
        }
      while (accept_char (self, '&'));
      any |= all;
    }
  while (accept_char (self, '|'));
  return any;
}
/* NOLINTEND(misc-no-recursion) */

gboolean
sched_pattern_is_valid (const char *pattern)
{
  Matcher matcher = { pattern, "" };

  match_alternatives (&matcher, 0);
  return !matcher.malformed && !*matcher.at;
}

gboolean
sched_pattern_match (const char *pattern, const char *text, gboolean any_case)
{
  Matcher matcher = { pattern, text, any_case ? FNM_CASEFOLD : 0 };

  if (!strpbrk (pattern, "|&!()*?[\\ "))
    return (any_case ? g_ascii_strcasecmp (pattern, text) : strcmp (pattern, text)) == 0;
  return match_alternatives (&matcher, 0) && !matcher.malformed && !*matcher.at;
}
