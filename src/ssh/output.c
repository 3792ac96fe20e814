#include "config.h"

#include "common/text.h"
#include "ssh/output.h"

void
helm_append_to_tail (GString *tail, const char *bytes, gsize length)
{
  g_string_append_len (tail, bytes, length);
  if (tail->len > HELM_MAX_ERRORS_BYTES)
    g_string_erase (tail, 0, tail->len - HELM_MAX_ERRORS_BYTES);
}

char *
helm_dup_last_line (const char *text)
{
  g_autofree char *copy = g_strchomp (g_strdup (text));
  char *newline = strrchr (copy, '\n');

  return *copy ? helm_printable (g_strchug (newline ? newline : copy)) : NULL;
}
