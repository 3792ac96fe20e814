/* Reading configuration files, and having them edited. */
#include "config.h"

#include "cli/qconf/qconf.h"
#include "common/submit/text-file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#define MAX_FILE_BYTES (4 << 20)

GStrv
helm_qconf_read_lines (const char *path)
{
  g_autoptr (GError) error = NULL;
  g_autoptr (GString) text = helm_read_text_file (path, MAX_FILE_BYTES, &error);
  g_autoptr (GStrvBuilder) lines = g_strv_builder_new ();
  g_autoptr (GString) whole = g_string_new (NULL);

  if (!text)
    {
      helm_qconf_complain ("error: %s", error->message);
      return NULL;
    }
  g_string_append (text, "\n\n"); /* ends a last line that lacks its end, or that ends in a backslash */
  for (char *line = text->str, *end; (end = memchr (line, '\n', text->str + text->len - line));
       line = end + 1)
    {
      gsize length = end - line;

      *end = '\0';
      if (line[strspn (line, " \t")] == '#')
        continue;
      if (!g_utf8_validate_len (line, length, NULL))
        {
          helm_qconf_complain ("error: \"%s\" is not text in UTF-8", path);
          return NULL;
        }
      g_string_append (whole, g_strstrip (line));
      if (g_str_has_suffix (line, "\\"))
        whole->str[whole->len - 1] = ' ';
      else if (whole->len > 0)
        {
          if (*g_strstrip (whole->str))
            g_strv_builder_add (lines, whole->str);
          g_string_truncate (whole, 0);
        }
    }
  return g_strv_builder_end (lines);
}

GStrv
helm_qconf_read_entries (const char *path)
{
  g_auto (GStrv) lines = helm_qconf_read_lines (path);
  g_autoptr (GHashTable) seen = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);

  for (char **line = lines; line && *line; line++)
    {
      gsize length = strcspn (*line, " \t=");
      char *name = g_ascii_strdown (*line, (gssize) length);
      const char *value = *line + length + strspn (*line + length, " \t");
      char *entry;

      if (!g_hash_table_add (seen, name))
        helm_qconf_complain ("error: attribute \"%s\" appears more than once in \"%s\"", name, path);
      else if (!*value || *value == '=')
        helm_qconf_complain ("error: \"%s\" in \"%s\" is not a name, blanks and a value", *line, path);
      else
        {
          entry = g_strconcat (name, "=", value, NULL);
          g_free (*line);
          *line = entry;
          continue;
        }
      return NULL;
    }
  if (lines && !lines[0])
    {
      helm_qconf_complain ("error: \"%s\" has no attributes", path);
      return NULL;
    }
  return g_steal_pointer (&lines);
}

static gboolean
edit_file (const char *path)
{
  /* EDITOR may have arguments. */
  const char *argv[] = { "/bin/sh", "-c", "eval \"${EDITOR:-vi}\" '\"$1\"'", "qconf", path, NULL };
  /* No editor can save a file with this time, however quick it is. */
  const struct timespec long_ago[2] = { { .tv_sec = time (NULL) - 10 }, { .tv_sec = time (NULL) - 10 } };
  g_autoptr (GError) error = NULL;
  struct stat edited;
  int status;

  utimensat (AT_FDCWD, path, long_ago, 0);
  fflush (stdout);
  if (!g_spawn_sync (NULL, (char **) argv, NULL, G_SPAWN_CHILD_INHERITS_STDIN, NULL, NULL, NULL, NULL,
                     &status, &error) ||
      !g_spawn_check_wait_status (status, &error))
    {
      helm_qconf_complain ("error: the editor failed: %s", error->message);
      return helm_qconf_complain ("edit failed");
    }
  if (stat (path, &edited) == 0 && edited.st_mtime == long_ago[1].tv_sec)
    return helm_qconf_complain ("file unchanged");
  return TRUE;
}

gboolean
helm_qconf_run_editor (const char *text, HelmQconfEditedFunc apply, gconstpointer data)
{
  g_autoptr (GError) error = NULL;
  g_autofree char *path = NULL;
  int fd = g_file_open_tmp ("qconf-XXXXXX", &path, &error);
  gboolean edited;

  if (fd < 0 || close (fd) < 0 ||
      !g_file_set_contents_full (path, text, -1, G_FILE_SET_CONTENTS_NONE, 0600, &error))
    return helm_qconf_complain ("error: %s", error ? error->message : "cannot make a file to edit");

  /* The master may be restarted meanwhile. */
  helm_cli_disconnect ();
  edited = edit_file (path);
  if (edited && !apply (path, data))
    return helm_qconf_complain ("Your changes are kept in %s", path);
  unlink (path);
  return edited;
}
