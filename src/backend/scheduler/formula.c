#include "config.h"

#include "backend/scheduler/formula.h"
#include "common/error.h"

#include <glib/gi18n-lib.h>
#include <math.h>

#define MAX_TERMS 100

typedef struct
{
  const char *text;
  const char *at;
} Parser;

static char
peek (Parser *self)
{
  while (g_ascii_isspace (*self->at))
    self->at++;
  return *self->at;
}

/* All that was accepted is ASCII, so bytes count characters. */
static int
get_position (const Parser *self)
{
  return (int) (self->at - self->text) + 1;
}

static gboolean
refuse (const Parser *self, const char *mistake, GError **error)
{
  return helm_fail (error, HELM_ERROR_INVALID, _ ("load_formula has a mistake at position %d: %s"),
                    get_position (self), mistake);
}

static gboolean
parse_name (Parser *self, SchedTerm *term, GError **error)
{
  const char *start;

  if (term->name)
    return refuse (self, _ ("a value can only be multiplied by a number"), error);
  term->position = get_position (self);
  self->at += *self->at == '$';
  for (start = self->at; g_ascii_isalnum (*self->at) || *self->at == '_' || *self->at == '.';)
    self->at++;
  term->name = g_strndup (start, self->at - start);
  return self->at > start || refuse (self, _ ("a name is expected"), error);
}

static gboolean
parse_factor (Parser *self, SchedTerm *term, gboolean divides, GError **error)
{
  char *end;
  double number;

  if (peek (self) == '-' || *self->at == '+')
    term->weight *= *self->at++ == '-' ? -1 : 1;
  peek (self);
  if (!divides && (g_ascii_isalpha (*self->at) || *self->at == '_' || *self->at == '$'))
    return parse_name (self, term, error);
  number = g_ascii_strtod (self->at, &end);
  if (end == self->at || (!g_ascii_isdigit (*self->at) && *self->at != '.'))
    return refuse (self, divides ? _ ("a number is expected") : _ ("a name or a number is expected"), error);
  if (divides && number == 0)
    return refuse (self, _ ("this divides by zero"), error);
  term->weight = divides ? term->weight / number : term->weight * number;
  if (!(fabs (term->weight) < 1e100))
    return refuse (self, _ ("the number is too large"), error);
  self->at = end;
  return TRUE;
}

static gboolean
parse_term (Parser *self, SchedTerm *term, GError **error)
{
  gboolean parsed = parse_factor (self, term, FALSE, error);

  while (parsed && (peek (self) == '*' || *self->at == '/'))
    parsed = parse_factor (self, term, *self->at++ == '/', error);
  if (parsed && *self->at == ',')
    return refuse (self, _ ("write decimals with a point, and join values with + or -"), error);
  if (parsed && *self->at && *self->at != '+' && *self->at != '-')
    return refuse (self, _ ("+, -, * or / is expected"), error);
  return parsed;
}

static void
clear_term (gpointer term)
{
  g_free (((SchedTerm *) term)->name);
}

GArray *
sched_formula_parse (const char *text, GError **error)
{
  g_autoptr (GArray) terms = g_array_new (FALSE, FALSE, sizeof (SchedTerm));
  Parser parser = { text, text };

  g_array_set_clear_func (terms, clear_term);
  do
    {
      SchedTerm term = { .weight = 1 };
      gboolean parsed;

      if (terms->len > 0 && *parser.at++ == '-')
        term.weight = -1;
      parsed = terms->len < MAX_TERMS ? parse_term (&parser, &term, error)
                                      : refuse (&parser, _ ("there are too many terms"), error);
      g_array_append_val (terms, term);
      if (!parsed)
        return NULL;
    }
  while (*parser.at);
  return g_steal_pointer (&terms);
}
