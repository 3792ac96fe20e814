#include "config.h"

#include "common/error.h"
#include "common/host-names.h"
#include "common/quantity.h"
#include "common/text.h"

#include <glib/gi18n-lib.h>

#define MAX_ADDRESS_BYTES 255

typedef struct
{
  GStrvBuilder *addresses;
  GHashTable *seen;
  guint n_expanded;
} Expansion;

const char *
helm_address_get_host (const char *address)
{
  const char *at = strrchr (address, '@');

  return at ? at + 1 : address;
}

/* Nothing that ssh could take for an option, or that a ProxyCommand's shell would act on. */
static gboolean
is_address (const char *address)
{
  const char *host = helm_address_get_host (address);

  for (const char *c = address; *c; c++)
    if (!g_ascii_isalnum (*c) && !strchr (c < host ? "._-@" : "._-:", *c))
      return FALSE;
  return *host && *host != '-' && *address != '-' && *address != '@';
}

static gboolean
add_address (Expansion *expansion, const char *address, GError **error)
{
  if (!is_address (address))
    return helm_fail (error, HELM_ERROR_INVALID,
                      _ ("“%s” is not a host name: write node1, user@node1 or node[01-08]"), address);
  if (++expansion->n_expanded > HELM_MAX_HOSTS)
    return helm_fail (error, HELM_ERROR_INVALID, _ ("The list names more than %d hosts"), HELM_MAX_HOSTS);
  if (g_hash_table_add (expansion->seen, g_ascii_strdown (address, -1)))
    g_strv_builder_add (expansion->addresses, address);
  return TRUE;
}

/* NOLINTBEGIN(misc-no-recursion): a level for each pair of brackets, in a pattern of bounded length */
static gboolean
expand (Expansion *expansion, const char *pattern, GError **error)
{
  const char *open = strchr (pattern, '[');
  const char *close = open ? strchr (open, ']') : NULL;
  g_autofree char *inside = NULL;
  g_auto (GStrv) ranges = NULL;

  if (!close || close == open + 1)
    return add_address (expansion, pattern, error);

  inside = g_strndup (open + 1, close - open - 1);
  ranges = g_strsplit (inside, ",", -1);
  for (char **range = ranges; *range; range++)
    {
      g_auto (GStrv) ends = g_strsplit (*range, "-", 2);
      gint64 first, last;

      if (!ends[0] || !helm_parse_int (g_strstrip (ends[0]), 0, G_MAXINT32, &first) ||
          !helm_parse_int (ends[1] ? g_strstrip (ends[1]) : ends[0], first, G_MAXINT32, &last))
        return helm_fail (error, HELM_ERROR_INVALID,
                          _ ("“[%s]” is not a range: count upwards, as in [01-08] or [1,3,5-7]"), inside);
      for (gint64 number = first; number <= last; number++)
        {
          g_autofree char *next = g_strdup_printf ("%.*s%0*d%s", (int) (open - pattern), pattern,
                                                   (int) strlen (ends[0]), (int) number, close + 1);

          if (!expand (expansion, next, error))
            return FALSE;
        }
    }
  return TRUE;
}
/* NOLINTEND(misc-no-recursion) */

static gboolean
expand_line (Expansion *expansion, char *line, GError **error)
{
  g_auto (GStrv) patterns = NULL;

  line[strcspn (line, "#")] = '\0';
  patterns = helm_split_list (line);
  for (char **pattern = patterns; *pattern; pattern++)
    {
      if (strlen (*pattern) > MAX_ADDRESS_BYTES)
        return helm_fail (error, HELM_ERROR_INVALID, _ ("A host name is longer than %d bytes"),
                          MAX_ADDRESS_BYTES);
      if (!expand (expansion, *pattern, error))
        return FALSE;
    }
  return TRUE;
}

GStrv
helm_expand_hosts (const char *text, GError **error)
{
  g_autoptr (GStrvBuilder) addresses = g_strv_builder_new ();
  g_autoptr (GHashTable) seen = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  g_auto (GStrv) lines =
      g_strsplit_set (g_str_has_prefix (text, "\xef\xbb\xbf") ? text + 3 : text, "\r\n", -1);
  Expansion expansion = { addresses, seen, 0 };

  for (char **line = lines; *line; line++)
    if (!expand_line (&expansion, *line, error))
      return NULL;
  if (expansion.n_expanded > 0)
    return g_strv_builder_end (addresses);
  helm_fail (error, HELM_ERROR_INVALID, _ ("No host is named"));
  return NULL;
}
