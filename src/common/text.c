#include "common/text.h"

#include <fnmatch.h>

const char *const *
helm_strv (char *const *strv)
{
  static const char *const empty[] = { NULL };

  return strv ? (const char *const *) strv : empty;
}

GStrv
helm_split_list (const char *text)
{
  g_autoptr (GStrvBuilder) items = g_strv_builder_new ();
  const char *start = text;
  gboolean bracketed = FALSE;

  if (!text || g_ascii_strcasecmp (text, "NONE") == 0)
    return g_strv_builder_end (items);
  for (const char *at = text;; at++)
    {
      if (*at == '[' || *at == ']')
        bracketed = *at == '[';
      if (*at && (bracketed || (*at != ',' && !g_ascii_isspace (*at))))
        continue;
      if (at > start)
        {
          g_autofree char *item = g_strndup (start, at - start);

          g_strv_builder_add (items, item);
        }
      if (!*at)
        return g_strv_builder_end (items);
      start = at + 1;
    }
}

const char *
helm_pairs_get (char *const *pairs, const char *name)
{
  gsize length = strlen (name);
  const char *value = NULL;

  for (; pairs && *pairs; pairs++)
    if (strncmp (*pairs, name, length) == 0 && (*pairs)[length] == '=')
      value = *pairs + length + 1;
  return value;
}

const char *
helm_pair_split (const char *pair, char **name)
{
  gsize length = strcspn (pair, "=");

  *name = g_strndup (pair, length);
  return pair[length] ? pair + length + 1 : NULL;
}

gboolean
helm_name_matches (const char *pattern, const char *name)
{
  return g_str_equal (pattern, name) || fnmatch (pattern, name, 0) == 0;
}

int
helm_compare_names (const char *a, const char *b)
{
  return strverscmp (a, b);
}

gsize
helm_count_plain (const char *text)
{
  gsize length = 0;

  while (text[length] >= ' ' && text[length] <= '~')
    length++;
  return length;
}

char *
helm_printable (const char *bytes)
{
  const char *text = helm_or_empty (bytes);
  g_autofree char *valid = NULL;
  GString *result;

  if (!text[helm_count_plain (text)])
    return g_strdup (text);
  valid = g_utf8_make_valid (text, -1);
  result = g_string_sized_new (strlen (valid));
  for (const char *at = valid; *at; at = g_utf8_next_char (at))
    {
      gunichar c = g_utf8_get_char (at);

      g_string_append_unichar (result, g_unichar_iscntrl (c) ? '?' : c);
    }
  return g_string_free (result, FALSE);
}
