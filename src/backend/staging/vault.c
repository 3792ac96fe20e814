#include "config.h"

#include "backend/staging/vault.h"
#include "common/error.h"
#include "common/quantity.h"
#include "common/staging/content.h"
#include "common/staging/manifest.h"

#include <errno.h>
#include <fcntl.h>
#include <glib/gi18n-lib.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

/* The database is on the same disk, and the master ends when that is full. */
#define RESERVE_BYTES (256 << 20)
/* Trimming reads the whole folder, so it makes more room than is needed. */
#define TRIM_PERCENT 90

HelmVault *
helm_vault_new (const char *folder)
{
  HelmVault *self = g_new (HelmVault, 1);

  *self = (HelmVault){ g_strdup (folder), -1 };
  return self;
}

void
helm_vault_free (HelmVault *self)
{
  g_free (self->folder);
  g_free (self);
}

HelmRoots *
helm_roots_new (void)
{
  HelmRoots *self = g_new (HelmRoots, 1);

  self->contents = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  self->manifests = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  return self;
}

void
helm_roots_free (HelmRoots *self)
{
  g_hash_table_unref (self->contents);
  g_hash_table_unref (self->manifests);
  g_free (self);
}

static char *
get_path (const HelmVault *self, const char *id, gboolean part)
{
  return g_strconcat (self->folder, "/", id, part ? HELM_PART_SUFFIX : NULL, NULL);
}

static int
open_content (const HelmVault *self, const char *id, gboolean part, int flags)
{
  g_autofree char *path = get_path (self, id, part);

  return open (path, flags | O_CLOEXEC, 0600);
}

/* -1 if it is not there. */
static gint64
measure (const HelmVault *self, const char *id, gboolean part)
{
  g_autofree char *path = get_path (self, id, part);
  struct stat file;

  return stat (path, &file) == 0 ? file.st_size : -1;
}

gboolean
helm_vault_has (const HelmVault *self, const char *id)
{
  return helm_content_get_size (id) >= 0 && measure (self, id, FALSE) >= 0;
}

GBytes *
helm_vault_read (const HelmVault *self, const char *id, gint64 offset, gint64 length, GError **error)
{
  g_auto (HelmFd) fd = open_content (self, id, FALSE, O_RDONLY);
  g_autofree char *data = g_malloc (length);
  ssize_t n = fd >= 0 ? pread (fd, data, length, offset) : -1;

  if (n >= 0)
    return g_bytes_new_take (g_steal_pointer (&data), n);
  if (errno == ENOENT)
    helm_fail (error, HELM_ERROR_NOT_FOUND, _ ("The master no longer has the job’s files: submit it again"));
  else
    helm_fail_errno (error, _ ("Cannot read %s"), self->folder);
  return NULL;
}

static gboolean
is_unneeded (const char *id, gpointer data)
{
  const HelmRoots *roots = data;

  return roots && !g_hash_table_contains (roots->contents, id) &&
         !g_hash_table_contains (roots->manifests, id);
}

/* Returns FALSE if what it names cannot be known for now. */
static gboolean
add_named (const HelmVault *self, const char *manifest_id, HelmRoots *roots)
{
  g_auto (HelmFd) fd = open_content (self, manifest_id, FALSE, O_RDONLY);
  g_autoptr (HelmManifest) manifest = NULL;

  if (fd < 0)
    return errno == ENOENT;
  manifest = helm_manifest_load (fd, HELM_ANY_TASK, NULL);
  for (guint i = 0; manifest && i < manifest->files->len; i++)
    {
      HelmStagedFile *file = manifest->files->pdata[i];

      /* A list may name any number of things that were never sent. */
      if (file->id && !g_hash_table_contains (roots->contents, file->id) && helm_vault_has (self, file->id))
        g_hash_table_add (roots->contents, g_steal_pointer (&file->id));
    }
  return TRUE;
}

void
helm_vault_trim (HelmVault *self, gint64 max_bytes, gint64 min_time_s, HelmRoots *roots)
{
  GHashTableIter iter;
  const char *id;

  g_hash_table_iter_init (&iter, roots->manifests);
  while (g_hash_table_iter_next (&iter, (gpointer *) &id, NULL))
    if (!add_named (self, id, roots))
      return;
  self->used_bytes = helm_shelf_trim (self->folder, max_bytes, min_time_s, is_unneeded, roots);
}

static gboolean
check_disk (const HelmVault *self, gint64 n_bytes, GError **error)
{
  struct statvfs disk;

  return statvfs (self->folder, &disk) < 0 ||
         (gint64) (disk.f_bavail * disk.f_frsize) - n_bytes >= RESERVE_BYTES ||
         helm_fail (error, HELM_ERROR_LIMIT, _ ("The master’s disk has no room for the files, in %s"),
                    self->folder);
}

static gboolean
fail_to_write (const HelmVault *self, GError **error)
{
  if (errno == ENOSPC || errno == EDQUOT)
    return helm_fail (error, HELM_ERROR_LIMIT, _ ("The master’s disk has no room for the files, in %s"),
                      self->folder);
  return helm_fail_errno (error, _ ("Cannot write %s"), self->folder);
}

static gboolean
make_room (HelmVault *self, gint64 n_bytes, gint64 max_bytes, HelmRoots *roots, GError **error)
{
  g_autofree char *limit = helm_format_memory ((double) max_bytes);

  if (roots)
    helm_vault_trim (self, check_disk (self, n_bytes, NULL) ? max_bytes / 100 * TRIM_PERCENT - n_bytes : 0, 0,
                     roots);
  if (self->used_bytes + n_bytes <= max_bytes)
    return check_disk (self, n_bytes, error);
  return helm_fail (
      error, HELM_ERROR_LIMIT,
      _ ("With the files of your other jobs, these are more than the %s that stage_space allows"), limit);
}

/* Also marks it as used. Returns the bytes that are there, -1 for all, or -2 on failure. */
static gint64
reserve (HelmVault *self, const char *id)
{
  g_autofree char *whole = get_path (self, id, FALSE);
  g_auto (HelmFd) fd = -1;
  gint64 held;

  if (utimensat (AT_FDCWD, whole, NULL, 0) == 0)
    return -1;
  if ((held = measure (self, id, TRUE)) >= 0)
    return held;
  fd = open_content (self, id, TRUE, O_WRONLY | O_CREAT);
  if (fd < 0)
    return -2;
  self->used_bytes += helm_shelf_get_cost (id);
  return 0;
}

GVariant *
helm_vault_offer (HelmVault *self, const char *const *ids, gint64 max_bytes, HelmRoots *roots, GError **error)
{
  g_auto (GVariantBuilder) held = G_VARIANT_BUILDER_INIT (G_VARIANT_TYPE ("ax"));
  gint64 n_bytes = 0;

  if (g_mkdir_with_parents (self->folder, 0700) < 0)
    {
      fail_to_write (self, error);
      return NULL;
    }
  if (self->used_bytes < 0)
    self->used_bytes = helm_shelf_trim (self->folder, G_MAXINT64, 0, is_unneeded, NULL);
  for (const char *const *id = ids; *id; id++)
    if (measure (self, *id, FALSE) < 0 && measure (self, *id, TRUE) < 0)
      n_bytes += helm_shelf_get_cost (*id);
  if (n_bytes > 0 && !make_room (self, n_bytes, max_bytes, roots, error))
    return NULL;
  for (const char *const *id = ids; *id; id++)
    {
      gint64 n_held = reserve (self, *id);

      if (n_held < -1)
        {
          fail_to_write (self, error);
          return NULL;
        }
      g_variant_builder_add (&held, "x", n_held);
    }
  return g_variant_builder_end (&held);
}

static gboolean
fail_as_wrong (GError **error)
{
  return helm_fail (error, HELM_ERROR_INVALID, _ ("A file changed while it was being copied"));
}

/* Several clients may send one content at once. They write the same bytes, and the first to finish wins. */
gboolean
helm_vault_write (HelmVault *self, const char *id, gint64 offset, GBytes *data, GError **error)
{
  g_auto (HelmFd) fd = open_content (self, id, TRUE, O_WRONLY);
  gint64 length = (gint64) g_bytes_get_size (data);

  if (fd < 0)
    return errno != ENOENT ? fail_to_write (self, error) : helm_vault_has (self, id) || fail_as_wrong (error);
  if (offset > lseek (fd, 0, SEEK_END) || offset + length > helm_content_get_size (id))
    return fail_as_wrong (error);
  if (!check_disk (self, length, error))
    return FALSE;
  if (!helm_write_at (fd, g_bytes_get_data (data, NULL), length, offset))
    return fail_to_write (self, error);
  /* So that little is left to wait for at the end. */
  sync_file_range (fd, offset, length, SYNC_FILE_RANGE_WRITE);
  return TRUE;
}

static gboolean
keep_one (const HelmVault *self, const char *id, GError **error)
{
  g_autofree char *part = get_path (self, id, TRUE);
  g_autofree char *whole = get_path (self, id, FALSE);
  g_auto (HelmFd) fd = open (part, O_RDWR | O_CLOEXEC);
  g_autofree char *actual = fd >= 0 ? helm_content_identify (fd, -1) : NULL;

  if (fd < 0 && errno == ENOENT)
    return helm_vault_has (self, id) || fail_as_wrong (error);
  if (actual && !g_str_equal (actual, id))
    return ftruncate (fd, 0) < 0 ? fail_to_write (self, error) : fail_as_wrong (error);
  return (actual && fdatasync (fd) == 0 && rename (part, whole) == 0) || fail_to_write (self, error);
}

gboolean
helm_vault_keep (HelmVault *self, const char *const *ids, GError **error)
{
  g_auto (HelmFd) folder_fd = open (self->folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  gboolean kept = TRUE;

  for (; *ids; ids++)
    kept = keep_one (self, *ids, kept ? error : NULL) && kept;
  fsync (folder_fd);
  return kept;
}
