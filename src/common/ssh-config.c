#include "config.h"

#include "common/host-names.h"
#include "common/ssh-config.h"

#include <glob.h>
#include <sys/stat.h>

#define MAX_FILES 1000
#define MAX_FILE_BYTES (4 << 20)

typedef struct
{
  GPtrArray *paths; /* in the order that they are read */
  GHashTable *seen;
  GStrvBuilder *names;
} Search;

static void
add_name (Search *self, const char *word)
{
  g_auto (GStrv) hosts = helm_expand_hosts (word, NULL);

  if (hosts && g_str_equal (hosts[0], word) && g_hash_table_add (self->seen, g_ascii_strdown (word, -1)))
    g_strv_builder_add (self->names, word);
}

static void
add_files (Search *self, const char *word)
{
  g_autofree char *pattern = g_path_is_absolute (word) ? g_strdup (word)
                             : g_str_has_prefix (word, "~/")
                                 ? g_build_filename (g_get_home_dir (), word + 2, NULL)
                                 : g_build_filename (g_get_home_dir (), ".ssh", word, NULL);
  glob_t found = { 0 };

  glob (pattern, 0, NULL, &found);
  for (gsize i = 0; i < found.gl_pathc && self->paths->len < MAX_FILES; i++)
    if (!g_ptr_array_find_with_equal_func (self->paths, found.gl_pathv[i], g_str_equal, NULL))
      g_ptr_array_add (self->paths, g_strdup (found.gl_pathv[i]));
  globfree (&found);
}

/* KEYWORD [=] WORD... */
static void
read_line (Search *self, const char *line)
{
  gsize length = strcspn (line, " \t=");
  g_autofree char *keyword = g_ascii_strdown (line, length);
  gboolean is_host = g_str_equal (keyword, "host");
  g_auto (GStrv) words = NULL;

  if ((is_host || g_str_equal (keyword, "include")) &&
      g_shell_parse_argv (line + length + strspn (line + length, " \t="), NULL, &words, NULL))
    for (char **word = words; *word; word++)
      (is_host ? add_name : add_files) (self, *word);
}

static void
read_file (Search *self, const char *path)
{
  g_autofree char *text = NULL;
  g_auto (GStrv) lines = NULL;
  struct stat file;

  if (stat (path, &file) < 0 || !S_ISREG (file.st_mode) || file.st_size > MAX_FILE_BYTES ||
      !g_file_get_contents (path, &text, NULL, NULL))
    return;
  lines = g_strsplit_set (text + (g_str_has_prefix (text, "\uFEFF") ? strlen ("\uFEFF") : 0), "\r\n", -1);
  for (char **line = lines; *line; line++)
    read_line (self, g_strchug (*line));
}

GStrv
helm_ssh_config_list_hosts (const char *path)
{
  g_autoptr (GPtrArray) paths = g_ptr_array_new_with_free_func (g_free);
  g_autoptr (GHashTable) seen = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  g_autoptr (GStrvBuilder) names = g_strv_builder_new ();
  Search search = { paths, seen, names };

  g_ptr_array_add (paths,
                   path ? g_strdup (path) : g_build_filename (g_get_home_dir (), ".ssh", "config", NULL));
  for (guint i = 0; i < paths->len; i++)
    read_file (&search, paths->pdata[i]);
  return g_strv_builder_end (names);
}
