#include "config.h"

#include "ui/language/nesting.h"

/* Never list an argument that can be a name, a path, a note or a program's output. */
const HelmNesting helm_nestings[] = {
  { "Job %ld: %s", "2" },
  { NULL },
};

gboolean
helm_argument_is_nested (const char *format, guint argument)
{
  for (const HelmNesting *nesting = helm_nestings; nesting->format; nesting++)
    if (g_str_equal (nesting->format, format))
      return strchr (nesting->arguments, '0' + (int) argument) != NULL;
  return FALSE;
}
