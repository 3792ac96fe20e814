#include "config.h"

#include "common/error.h"
#include "common/quantity.h"
#include "common/submit/text-file.h"
#include "common/text.h"

#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <glib/gi18n-lib.h>
#include <unistd.h>

#define BLANKS " \t"
#define BYTE_ORDER_MARK "\xef\xbb\xbf"

/* Stops as soon as there is more than @max_bytes, so that an endless file is refused quickly. */
static gboolean
read_up_to (int fd, GString *text, gsize max_bytes)
{
  char chunk[16384];
  gssize length = 0;

  while (text->len <= max_bytes && (length = TEMP_FAILURE_RETRY (read (fd, chunk, sizeof chunk))) > 0)
    g_string_append_len (text, chunk, length);
  return length >= 0;
}

static void
clean_text (GString *text)
{
  gboolean has_line_feeds = strchr (text->str, '\n') != NULL;
  char *to = text->str;

  if (g_str_has_prefix (text->str, BYTE_ORDER_MARK))
    g_string_erase (text, 0, sizeof BYTE_ORDER_MARK - 1);
  if (strlen (text->str) < text->len)
    return;
  for (const char *from = text->str; *from; from++)
    if (*from == '\r' && !has_line_feeds)
      *to++ = '\n';
    else if (*from != '\r' || (from[1] != '\n' && from[1] != '\0'))
      *to++ = *from;
  g_string_truncate (text, to - text->str);
}

GString *
helm_read_text_file (const char *path, gsize max_bytes, GError **error)
{
  const char *name = path ? path : "STDIN";
  g_autoptr (GString) text = g_string_new (NULL);
  int fd = path ? open (path, O_RDONLY | O_CLOEXEC | O_NOCTTY) : STDIN_FILENO;
  int cause = fd >= 0 && read_up_to (fd, text, max_bytes) ? 0 : errno;

  if (path && fd >= 0)
    close (fd);
  if (cause)
    helm_fail (error, HELM_ERROR_FAILED, _ ("Cannot read “%s”: %s"), name, g_strerror (cause));
  else if (text->len > max_bytes)
    {
      g_autofree char *limit = helm_format_memory ((double) max_bytes);

      helm_fail (error, HELM_ERROR_FAILED, _ ("“%s” is larger than the limit of %s"), name, limit);
    }
  else if (strlen (text->str) < text->len && !strchr (text->str, '\n'))
    helm_fail (error, HELM_ERROR_FAILED,
               _ ("“%s” is not plain text: if it was saved as UTF-16, save it as UTF-8"), name);
  else
    {
      clean_text (text);
      return g_steal_pointer (&text);
    }
  return NULL;
}

gboolean
helm_is_compiled_program (const char *path)
{
  int fd = g_file_test (path, G_FILE_TEST_IS_REGULAR) ? open (path, O_RDONLY | O_CLOEXEC) : -1;
  char magic[SELFMAG];
  gboolean compiled;

  if (fd < 0)
    return FALSE;
  compiled = read (fd, magic, SELFMAG) == SELFMAG && memcmp (magic, ELFMAG, SELFMAG) == 0;
  close (fd);
  return compiled;
}

GStrv
helm_split_words (const char *line, GError **error)
{
  g_autoptr (GStrvBuilder) words = g_strv_builder_new ();
  g_autoptr (GString) word = g_string_new (NULL);

  for (const char *at = line + strspn (line, BLANKS); *at && *at != '#'; at += strspn (at, BLANKS))
    {
      for (g_string_truncate (word, 0); !strchr (BLANKS, *at); at++)
        {
          gboolean is_quote = *at == '"' || *at == '\'';
          const char *end = is_quote ? strchr (at + 1, *at) : NULL;

          if (end)
            {
              g_string_append_len (word, at + 1, end - at - 1);
              at = end;
            }
          else if (!is_quote || (*at == '\'' && word->len > 0)) /* as in /home/o'brien */
            g_string_append_c (word, *at);
          else
            {
              helm_fail (error, HELM_ERROR_INVALID, _ ("A quotation mark is not closed"));
              return NULL;
            }
        }
      g_strv_builder_add (words, word->str);
    }
  return g_strv_builder_end (words);
}

char *
helm_site_file (const char *name)
{
  const char *root = g_getenv ("SGE_ROOT");
  const char *cell = g_getenv ("SGE_CELL");

  if (helm_is_empty (root))
    return NULL;
  return g_build_filename (root, helm_is_empty (cell) ? "default" : cell, "common", name, NULL);
}
