#include "config.h"

#include "common/error.h"
#include "common/staging/content.h"
#include "common/staging/manifest.h"
#include "common/submit/staging.h"
#include "common/table.h"
#include "common/text.h"

#include <errno.h>
#include <fcntl.h>
#include <fts.h>
#include <glib/gi18n-lib.h>
#include <glob.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

HELM_DEFINE_RECORD (HelmStagedFile, helm_staged_file, HELM_STAGED_FILE_FIELDS)

G_DEFINE_AUTOPTR_CLEANUP_FUNC (FTS, fts_close)
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (glob_t, globfree)

HelmManifest *
helm_manifest_new (void)
{
  HelmManifest *self = g_new0 (HelmManifest, 1);

  self->files = g_ptr_array_new_with_free_func ((GDestroyNotify) helm_staged_file_free);
  self->by_name = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  return self;
}

void
helm_manifest_free (HelmManifest *self)
{
  g_ptr_array_unref (self->files);
  g_hash_table_unref (self->by_name);
  g_free (self);
}

static char *
make_name (const char *path, gint64 task)
{
  return g_strdup_printf ("%" G_GINT64_FORMAT "/%s", task, path);
}

HelmStagedFile *
helm_manifest_find (const HelmManifest *self, const char *path, gint64 task)
{
  g_autofree char *name = make_name (path, task);

  return g_hash_table_lookup (self->by_name, name);
}

static void
add (HelmManifest *self, const HelmStagedFile *file)
{
  HelmStagedFile *copy = helm_staged_file_copy (file);

  g_ptr_array_add (self->files, copy);
  g_hash_table_insert (self->by_name, make_name (file->path, file->task), copy);
}

void
helm_manifest_add_folder (HelmManifest *self, const char *path)
{
  if (!g_str_equal (path, ".") && !helm_manifest_find (self, path, 0))
    add (self, &(HelmStagedFile){ .path = (char *) path, .mode = 0755 });
}

static gboolean
add_entry (HelmManifest *self, const FTSENT *entry, const char *path, gint64 task, GError **error)
{
  const struct stat *info = entry->fts_statp;
  const HelmStagedFile *earlier = helm_manifest_find (self, path, task);
  gboolean is_file = entry->fts_info == FTS_F;

  if (earlier && (is_file ? g_strcmp0 (earlier->source, entry->fts_path) != 0 : earlier->source != NULL))
    return helm_fail (error, HELM_ERROR_INVALID, _ ("Two different files would both be copied to “%s”"),
                      path);
  if (earlier || g_str_equal (path, "."))
    return TRUE;
  if (self->files->len >= HELM_MAX_STAGED_FILES)
    return helm_fail (error, HELM_ERROR_INVALID, _ ("There are more than %d files and folders to copy"),
                      HELM_MAX_STAGED_FILES);
  add (self, &(HelmStagedFile){ .path = (char *) path,
                                .mode = info->st_mode & ACCESSPERMS,
                                .changed_ns = CLAMP (info->st_mtim.tv_sec, 0, G_MAXUINT32) * 1000000000 +
                                              info->st_mtim.tv_nsec,
                                .task = task,
                                .source = is_file ? entry->fts_path : NULL });
  self->n_bytes += is_file ? info->st_size : 0;
  return TRUE;
}

static gboolean
refuse_entry (const FTSENT *entry, GError **error)
{
  const char *cause = entry->fts_info == FTS_SLNONE    ? _ ("it is a link that leads nowhere")
                      : entry->fts_info == FTS_DC      ? _ ("it is a link to a folder that holds it")
                      : entry->fts_info == FTS_DEFAULT ? _ ("it is neither a file nor a folder")
                                                       : g_strerror (entry->fts_errno);

  return helm_fail (error, HELM_ERROR_INVALID, _ ("Cannot copy %s: %s"), entry->fts_path, cause);
}

static int
compare_entries (const FTSENT **a, const FTSENT **b)
{
  return strcmp ((*a)->fts_name, (*b)->fts_name);
}

static gboolean
add_tree (HelmManifest *self, const char *base, const char *found, gint64 task, gboolean lenient,
          GError **error)
{
  g_autofree char *root = g_canonicalize_filename (found, base);
  g_autofree char *inside = helm_path_within (base, root);
  g_autofree char *name = inside ? g_strdup (inside) : g_path_get_basename (root);
  g_autoptr (FTS) walk = fts_open ((char *[]){ root, NULL }, FTS_LOGICAL | FTS_NOCHDIR, compare_entries);

  if (!walk)
    return helm_fail_errno (error, _ ("Cannot read %s"), root);
  for (const FTSENT *entry; (entry = fts_read (walk));)
    {
      g_autofree char *joined = g_build_filename (name, entry->fts_path + strlen (root), NULL);
      g_autofree char *path = helm_path_within ("/", joined);
      int kind = entry->fts_info;

      if (kind == FTS_DP || (lenient && (kind == FTS_SLNONE || kind == FTS_DC || kind == FTS_DEFAULT)))
        continue;
      if (kind == FTS_F || kind == FTS_D ? !add_entry (self, entry, path, task, error)
                                         : !refuse_entry (entry, error))
        return FALSE;
    }
  return TRUE;
}

static char *
join_for_glob (const char *base, const char *pattern)
{
  GString *whole = g_string_new (NULL);

  for (const char *at = g_path_is_absolute (pattern) ? "" : base; *at; at++)
    g_string_append_printf (whole, "%s%c", strchr ("\\*?[", *at) ? "\\" : "", *at);
  g_string_append_printf (whole, "%s%s", whole->len > 0 ? "/" : "", pattern);
  return g_string_free (whole, FALSE);
}

gboolean
helm_manifest_collect (HelmManifest *self, const char *base, const char *pattern, gint64 task,
                       gboolean lenient, GError **error)
{
  g_autofree char *literal = g_canonicalize_filename (pattern, base);
  g_autofree char *wild = join_for_glob (base, pattern);
  g_auto (glob_t) matches = { 0 };
  struct stat file;

  if (lstat (literal, &file) == 0 || errno == EACCES)
    return add_tree (self, base, literal, task, lenient, error);
  if (glob (wild, 0, NULL, &matches) != 0)
    return helm_fail (error, HELM_ERROR_NOT_FOUND, _ ("There is no file or folder %s to copy"), literal);
  for (gsize i = 0; i < matches.gl_pathc; i++)
    if (!add_tree (self, base, matches.gl_pathv[i], task, lenient, error))
      return FALSE;
  return TRUE;
}

static gboolean
on_read (gint64 n_bytes, gpointer carrier)
{
  return !carrier || helm_carrier_advance (carrier, n_bytes, NULL);
}

gboolean
helm_staged_file_identify (HelmStagedFile *self, HelmCarrier *carrier, GError **error)
{
  g_auto (HelmFd) fd = open (self->source, O_RDONLY | O_NONBLOCK | O_CLOEXEC);

  self->id = fd >= 0 ? helm_content_identify_full (fd, -1, on_read, carrier) : NULL;
  return self->id || helm_fail_errno (error, _ ("Cannot read %s"), self->source);
}

int
helm_manifest_save (const HelmManifest *self, GError **error)
{
  HelmTableBuilder *rows = helm_table_builder_new (helm_staged_file_type ());
  g_autoptr (GVariant) dict = NULL;
  g_auto (HelmFd) fd = memfd_create ("manifest", MFD_CLOEXEC);

  for (guint i = 0; i < self->files->len; i++)
    {
      HelmStagedFile row = *(const HelmStagedFile *) self->files->pdata[i];

      row.source = NULL;
      helm_table_builder_add (rows, &row);
    }
  dict = g_variant_ref_sink (helm_dict_new ("files", helm_table_builder_end (rows), NULL));
  if (g_variant_get_size (dict) > HELM_MAX_MANIFEST_BYTES)
    helm_fail (error, HELM_ERROR_INVALID, _ ("The names of the files to copy take more than %d MiB"),
               HELM_MAX_MANIFEST_BYTES >> 20);
  else if (fd < 0 || !helm_write_at (fd, g_variant_get_data (dict), g_variant_get_size (dict), 0))
    helm_fail_errno (error, _ ("Cannot make the list of files"));
  else
    return g_steal_fd (&fd);
  return -1;
}

static gboolean
is_sound (const HelmStagedFile *file)
{
  g_autofree char *clean = helm_path_within ("/", file->path);

  return g_strcmp0 (clean, file->path) == 0 && !g_str_equal (clean, ".") && file->changed_ns >= 0 &&
         (*file->id ? helm_content_get_size (file->id) >= 0 : !file->stream);
}

static HelmTable *
read_table (int fd)
{
  g_autoptr (GMappedFile) file = g_mapped_file_new_from_fd (fd, FALSE, NULL);
  g_autoptr (GBytes) bytes = NULL;
  g_autoptr (GVariant) dict = NULL;

  if (!file || g_mapped_file_get_length (file) > HELM_MAX_MANIFEST_BYTES)
    return NULL;
  bytes = g_mapped_file_get_bytes (file);
  dict = g_variant_ref_sink (g_variant_new_from_bytes (G_VARIANT_TYPE_VARDICT, bytes, FALSE));
  return g_variant_lookup (dict, "files", "*", NULL)
             ? helm_table_new (dict, "files", helm_staged_file_type (), NULL)
             : NULL;
}

HelmManifest *
helm_manifest_load (int fd, gint64 task, GError **error)
{
  g_autoptr (HelmTable) table = read_table (fd);
  g_autoptr (HelmManifest) self = helm_manifest_new ();
  gboolean sound = table && table->n_rows <= (gsize) 2 * HELM_MAX_STAGED_FILES;

  for (gsize i = 0; sound && i < table->n_rows; i++)
    {
      HelmStagedFile file = *helm_table_row (table, HelmStagedFile, i);

      if (task != HELM_ANY_TASK && file.task && file.task != task)
        continue;
      sound = is_sound (&file);
      file.id = *file.id ? file.id : NULL;
      file.source = NULL;
      g_ptr_array_add (self->files, helm_staged_file_copy (&file));
      self->n_bytes = MIN (self->n_bytes + MAX (helm_content_get_size (file.id), 0), G_MAXINT64 / 2);
    }
  if (sound)
    return g_steal_pointer (&self);
  helm_fail (error, HELM_ERROR_PROTOCOL, _ ("The list of files is damaged, or names one outside its folder"));
  return NULL;
}
