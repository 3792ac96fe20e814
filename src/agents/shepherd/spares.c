#include "config.h"

#include "agents/files.h"
#include "agents/shepherd/spares.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

static void
drop (char **path)
{
  if (*path)
    helm_remove_tree (*path);
  g_clear_pointer (path, g_free);
}

void
helm_spares_clear (HelmSpares *self)
{
  drop (&self->folder);
  drop (&self->script);
}

/* A cleaner of /tmp may have removed a spare, and someone else made one of that name. */
static gboolean
is_own_and_empty (const char *path)
{
  g_autoptr (GDir) entries = NULL;
  struct stat folder;

  if (lstat (path, &folder) < 0 || folder.st_mode != (S_IFDIR | S_IRWXU) || folder.st_uid != geteuid ())
    return FALSE;
  entries = g_dir_open (path, 0, NULL);
  return entries && !g_dir_read_name (entries);
}

static gboolean
rename_to_template (const char *from, char *template)
{
  char *suffix = template + strlen (template) - strlen ("XXXXXX");

  g_snprintf (suffix, sizeof "XXXXXX", "%06x", g_random_int () >> 8);
  if (renameat2 (AT_FDCWD, from, AT_FDCWD, template, RENAME_NOREPLACE) == 0)
    return TRUE;
  g_strlcpy (suffix, "XXXXXX", sizeof "XXXXXX");
  return FALSE;
}

gboolean
helm_spares_make_folder (HelmSpares *self, char *template)
{
  g_autofree char *spare = g_steal_pointer (&self->folder);

  if (spare && is_own_and_empty (spare) && rename_to_template (spare, template))
    return TRUE;
  if (spare)
    rmdir (spare);
  return mkdtemp (template) != NULL;
}

/* It stays in the same folder, since a rename cannot leave its file system. */
void
helm_spares_keep_folder (HelmSpares *self, const char *tmpdir)
{
  g_autofree char *base = g_path_get_dirname (tmpdir);
  g_autofree char *spare = g_build_filename (base, ".gridhelm-spare.XXXXXX", NULL);

  if (!self->folder && is_own_and_empty (tmpdir) && rename_to_template (tmpdir, spare))
    self->folder = g_steal_pointer (&spare);
}

gboolean
helm_spares_take_script (HelmSpares *self, const char *path, GBytes *text)
{
  g_autofree char *spare = g_steal_pointer (&self->script);
  gsize length = 0;
  /* Read again, because a job can change its own script. */
  char *data = spare && text ? helm_read_at (AT_FDCWD, spare, &length) : NULL;
  g_autoptr (GBytes) kept = data ? g_bytes_new_take (data, length) : NULL;

  if (kept && g_bytes_equal (kept, text) && rename (spare, path) == 0)
    return TRUE;
  if (spare)
    unlink (spare);
  return FALSE;
}

void
helm_spares_keep_script (HelmSpares *self, const char *path)
{
  drop (&self->script);
  self->script = g_strdup (path);
}
