#include "config.h"

#include "agents/files.h"

#include <errno.h>
#include <fcntl.h>
#include <fts.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

char *
helm_read_at (int folder_fd, const char *path, gsize *length)
{
  int fd = openat (folder_fd, path, O_RDONLY | O_CLOEXEC);
  GString *text;
  char chunk[4096];
  ssize_t n;

  if (fd < 0)
    return NULL;
  text = g_string_new (NULL);
  while ((n = read (fd, chunk, sizeof chunk)) > 0)
    g_string_append_len (text, chunk, n);
  close (fd);
  if (length)
    *length = text->len;
  return g_string_free (text, n < 0);
}

char *
helm_read_in (const char *folder, const char *name)
{
  g_autofree char *path = g_strconcat (folder, "/", name, NULL);

  return helm_read_at (AT_FDCWD, path, NULL);
}

gint64
helm_find_number (const char *text, const char *key)
{
  for (const char *at = text; at && (at = strstr (at, key)); at++)
    if (at == text || at[-1] == '\n')
      return g_ascii_strtoll (at + strlen (key), NULL, 10);
  return 0;
}

gboolean
helm_write_file (const char *path, int flags, gconstpointer data, gsize length)
{
  int fd = open (path, O_WRONLY | O_CLOEXEC | O_NOCTTY | flags, 0700);
  ssize_t n = 0;
  int cause;

  if (fd < 0)
    return FALSE;
  for (gsize done = 0; done < length && n >= 0; done += n)
    n = write (fd, (const char *) data + done, length - done);
  cause = errno;
  close (fd);
  errno = cause;
  return n >= 0;
}

GVariant *
helm_read_dict (const char *path)
{
  gsize length = 0;
  char *data = helm_read_at (AT_FDCWD, path, &length);
  g_autoptr (GVariant) dict = NULL;

  if (!data)
    return NULL;
  dict = g_variant_ref_sink (
      g_variant_new_from_data (G_VARIANT_TYPE_VARDICT, data, length, FALSE, g_free, data));
  return g_variant_is_normal_form (dict) ? g_steal_pointer (&dict) : NULL;
}

void
helm_remove_tree (const char *path)
{
  char *roots[] = { (char *) path, NULL };
  FTS *walk;

  if (rmdir (path) == 0 || errno == ENOENT)
    return;
  walk = fts_open (roots, FTS_PHYSICAL | FTS_XDEV | FTS_NOCHDIR, NULL);
  if (!walk)
    return;
  for (FTSENT *entry; (entry = fts_read (walk));)
    {
      if (entry->fts_info != FTS_D)
        (void) remove (entry->fts_accpath);
      else if ((entry->fts_statp->st_mode & S_IRWXU) != S_IRWXU &&
               fchmodat (AT_FDCWD, entry->fts_accpath, S_IRWXU, AT_SYMLINK_NOFOLLOW) < 0)
        fts_set (walk, entry, FTS_SKIP);
    }
  fts_close (walk);
}
