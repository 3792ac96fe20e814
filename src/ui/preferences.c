#include "config.h"

#include "common/quantity.h"
#include "ui/preferences.h"

static char *
dup_path (void)
{
  return g_build_filename (g_get_user_config_dir (), "gridhelm", "console.ini", NULL);
}

/* With @afresh, takes in what the consoles of other grids have written meanwhile. */
static GKeyFile *
get_file (gboolean afresh)
{
  static GKeyFile *file;
  g_autofree char *path = NULL;

  if (file && !afresh)
    return file;
  if (!file)
    file = g_key_file_new ();
  path = dup_path ();
  g_key_file_load_from_file (file, path, G_KEY_FILE_KEEP_COMMENTS, NULL);
  return file;
}

char *
helm_preference_dup (const char *group, const char *key, const char *fallback)
{
  char *value = g_key_file_get_string (get_file (FALSE), group, key, NULL);

  return value ? value : g_strdup (fallback);
}

gboolean
helm_preference_get_bool (const char *group, const char *key, gboolean fallback)
{
  g_autofree char *text = helm_preference_dup (group, key, "");
  gboolean value;

  return helm_parse_bool (text, &value) ? value : fallback;
}

GStrv
helm_preference_list_keys (const char *group)
{
  return g_key_file_get_keys (get_file (FALSE), group, NULL, NULL);
}

void
helm_preference_set (const char *group, const char *key, const char *value)
{
  g_autofree char *before = helm_preference_dup (group, key, NULL);
  g_autofree char *path = dup_path ();
  g_autofree char *folder = g_path_get_dirname (path);
  g_autoptr (GError) error = NULL;
  GKeyFile *file;

  if (g_strcmp0 (before, value) == 0)
    return;
  file = get_file (TRUE);
  if (value)
    g_key_file_set_string (file, group, key, value);
  else
    g_key_file_remove_key (file, group, key, NULL);
  g_mkdir_with_parents (folder, 0700);
  if (!g_key_file_save_to_file (file, path, &error))
    g_message ("%s", error->message);
}

void
helm_preference_set_bool (const char *group, const char *key, gboolean value)
{
  helm_preference_set (group, key, value ? "true" : "false");
}
