#include "config.h"

#include "agents/staging/cache.h"
#include "common/error.h"
#include "common/staging/content.h"
#include "common/staging/landing.h"

#include <errno.h>
#include <fcntl.h>
#include <glib/gi18n-lib.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#define LOCK_DIGITS 15
#define BUSY_PAUSE_US 5000

struct HelmCache
{
  char *folder;
  int folder_fd;
  int lock_fd; /* a content's lock is the byte that its hash begins with */
  gint64 max_bytes;
  HelmCarrier *carrier;
  gboolean grown;
};

static gboolean
set_lock (const HelmCache *self, const char *id, short type)
{
  g_autofree char *digits = g_strndup (id, LOCK_DIGITS);
  struct flock range = { .l_type = type, .l_start = g_ascii_strtoll (digits, NULL, 16), .l_len = 1 };

  return fcntl (self->lock_fd, F_OFD_SETLK, &range) == 0 || (errno != EAGAIN && errno != EACCES);
}

static void
unlock_all (const HelmCache *self)
{
  fcntl (self->lock_fd, F_OFD_SETLK, &(struct flock){ .l_type = F_UNLCK });
}

/* Whole content is shared by its readers. Content of no size is never stored. */
static gboolean
try_lock (const HelmCache *self, const char *id)
{
  return helm_content_get_size (id) <= 0 ||
         set_lock (self, id, faccessat (self->folder_fd, id, F_OK, 0) == 0 ? F_RDLCK : F_WRLCK);
}

HelmCache *
helm_cache_new (const char *folder, gint64 max_bytes, HelmCarrier *carrier, GError **error)
{
  g_autoptr (HelmCache) self = g_new (HelmCache, 1);

  mkdir (folder, S_IRWXU);
  *self = (HelmCache){ g_strdup (folder), open (folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC), -1, max_bytes,
                       carrier };
  if (self->folder_fd >= 0 &&
      (self->lock_fd = openat (self->folder_fd, "lock", O_RDWR | O_CREAT | O_CLOEXEC, 0600)) >= 0)
    return g_steal_pointer (&self);
  helm_fail_errno (error, _ ("Cannot open the folder %s"), folder);
  return NULL;
}

/* Only the lock of the content that is about to go is held: the kernel keeps a file's locks in one list. */
static gboolean
is_idle (const char *id, gpointer self)
{
  unlock_all (self);
  return set_lock (self, id, F_WRLCK);
}

void
helm_cache_free (HelmCache *self)
{
  if (self->grown)
    {
      unlock_all (self);
      helm_shelf_trim (self->folder, self->max_bytes, 0, is_idle, self);
    }
  helm_fd_clear (&self->lock_fd);
  helm_fd_clear (&self->folder_fd);
  g_free (self->folder);
  g_free (self);
}

static void
close_piece (gpointer piece)
{
  helm_fd_clear (&((HelmPiece *) piece)->fd);
}

static gboolean
has_piece (const GArray *pieces, const char *id)
{
  for (guint i = 0; i < pieces->len; i++)
    if (g_str_equal (g_array_index (pieces, HelmPiece, i).id, id))
      return TRUE;
  return FALSE;
}

/* Fetches those of the locked @ids that are not here, and goes on from any part that is. */
static gboolean
fetch (HelmCache *self, const char *const *ids, guint n_ids, GError **error)
{
  g_autoptr (GArray) pieces = g_array_new (FALSE, FALSE, sizeof (HelmPiece));

  g_array_set_clear_func (pieces, close_piece);
  for (guint i = 0; i < n_ids; i++)
    {
      gint64 size = helm_content_get_size (ids[i]);
      g_autofree char *part = g_strconcat (ids[i], HELM_PART_SUFFIX, NULL);
      HelmPiece piece = { ids[i] };

      if (size <= 0 || utimensat (self->folder_fd, ids[i], NULL, 0) == 0 || has_piece (pieces, ids[i]))
        {
          self->carrier->done_bytes += MAX (size, 0);
          continue;
        }
      if ((piece.fd = openat (self->folder_fd, part, O_WRONLY | O_CREAT | O_CLOEXEC, 0600)) < 0)
        return helm_fail_errno (error, _ ("Cannot write %s"), self->folder);
      piece.offset = lseek (piece.fd, 0, SEEK_END);
      self->carrier->done_bytes += piece.offset;
      self->grown = TRUE;
      g_array_append_val (pieces, piece);
    }
  if (pieces->len > 0 && !helm_carrier_get (self->carrier, (HelmPiece *) pieces->data, pieces->len, error))
    return FALSE;
  for (guint i = 0; i < pieces->len; i++)
    {
      const char *id = g_array_index (pieces, HelmPiece, i).id;
      g_autofree char *part = g_strconcat (id, HELM_PART_SUFFIX, NULL);

      renameat (self->folder_fd, part, self->folder_fd, id);
    }
  return TRUE;
}

/* Content that turns out to be damaged is fetched once more. */
static gboolean
copy_out (HelmCache *self, const char *id, int fd, GError **error)
{
  for (int n_tries = 1; helm_content_get_size (id) > 0; n_tries++)
    {
      g_auto (HelmFd) cached = openat (self->folder_fd, id, O_RDONLY | O_CLOEXEC);
      g_autofree char *actual = cached >= 0 ? helm_content_identify (cached, fd) : NULL;

      if (g_strcmp0 (actual, id) == 0)
        break;
      if ((cached >= 0 && !actual) || ftruncate (fd, 0) < 0)
        return helm_fail_errno (error, _ ("Cannot write a file"));
      unlinkat (self->folder_fd, id, 0);
      if (n_tries > 1)
        return helm_fail (error, HELM_ERROR_PROTOCOL, _ ("The master’s copy of a file is damaged"));
      if (!fetch (self, &id, 1, error))
        return FALSE;
    }
  return TRUE;
}

HelmManifest *
helm_cache_load_manifest (HelmCache *self, const char *id, gint64 task, GError **error)
{
  g_auto (HelmFd) fd = memfd_create ("manifest", MFD_CLOEXEC);
  gboolean copied;

  while (!try_lock (self, id))
    g_usleep (BUSY_PAUSE_US);
  copied = fetch (self, &id, 1, error) && copy_out (self, id, fd, error);
  unlock_all (self);
  return copied ? helm_manifest_load (fd, task, error) : NULL;
}

static gboolean
place (HelmCache *self, const HelmStagedFile *file, int folder_fd, GError **error)
{
  g_autoptr (HelmLanding) landing = helm_landing_new (folder_fd, file, "input", error);

  return landing && copy_out (self, file->id, landing->fd, error) &&
         helm_landing_finish (landing, FALSE, error) && helm_carrier_advance (self->carrier, 0, error);
}

/* What another stager has fetched of it. */
static gint64
measure_part (const HelmCache *self, const HelmStagedFile *file)
{
  g_autofree char *part = g_strconcat (file->id, HELM_PART_SUFFIX, NULL);
  struct stat info;

  return fstatat (self->folder_fd, part, &info, 0) == 0 ? info.st_size : 0;
}

static gboolean
wait_for_others (HelmCache *self, const HelmStagedFile *file, GError **error)
{
  gint64 n_bytes = measure_part (self, file);
  gboolean goes_on;

  g_usleep (BUSY_PAUSE_US);
  goes_on = helm_carrier_advance (self->carrier, n_bytes, error);
  self->carrier->done_bytes -= n_bytes;
  return goes_on;
}

/* Takes a batch of files off @queue, and puts back those whose content another stager is fetching. No lock is
 * ever waited for while one is held, so stagers cannot block each other for good. */
static gboolean
lay_out_batch (HelmCache *self, GQueue *queue, int folder_fd, GError **error)
{
  const HelmStagedFile *files[HELM_BATCH_FILES];
  const char *ids[HELM_BATCH_FILES];
  guint n_files = 0;
  gboolean placed;

  for (guint n = MIN (queue->length, HELM_BATCH_FILES); n > 0; n--)
    {
      HelmStagedFile *file = g_queue_pop_head (queue);

      if (!try_lock (self, file->id))
        g_queue_push_tail (queue, file);
      else
        {
          ids[n_files] = file->id;
          files[n_files++] = file;
        }
    }
  if (n_files == 0)
    return wait_for_others (self, g_queue_peek_head (queue), error);
  placed = fetch (self, ids, n_files, error);
  for (guint i = 0; placed && i < n_files; i++)
    placed = place (self, files[i], folder_fd, error);
  unlock_all (self);
  return placed;
}

/* How far the disk of @fd is from holding @n_bytes more. Some file systems give no size. */
static gint64
measure_shortfall (int fd, gint64 n_bytes)
{
  struct statvfs disk;

  return fstatvfs (fd, &disk) == 0 && disk.f_blocks > 0 ? n_bytes - (gint64) (disk.f_bavail * disk.f_frsize)
                                                        : 0;
}

typedef struct
{
  HelmCache *cache;
  GHashTable *wanted; /* ids */
  gint64 n_bytes;     /* that are to be written to the cache's disk */
} Clearance;

static gboolean
gives_way (const char *id, gpointer data)
{
  Clearance *self = data;

  return !g_hash_table_contains (self->wanted, id) &&
         measure_shortfall (self->cache->folder_fd, self->n_bytes) > 0 && is_idle (id, self->cache);
}

/* The agent keeps its jobs' results on this disk too, so what cannot fit is not even begun. */
static gboolean
make_room (HelmCache *self, const HelmManifest *manifest, int folder_fd, GError **error)
{
  g_autoptr (GHashTable) wanted = g_hash_table_new (g_str_hash, g_str_equal);
  Clearance clearance = { self, wanted };
  struct stat cache, folder;

  if (fstat (self->folder_fd, &cache) == 0 && fstat (folder_fd, &folder) == 0 &&
      cache.st_dev == folder.st_dev)
    clearance.n_bytes = manifest->n_bytes;
  if (measure_shortfall (self->folder_fd, clearance.n_bytes + manifest->n_bytes) > 0)
    {
      for (guint i = 0; i < manifest->files->len; i++)
        {
          const HelmStagedFile *file = manifest->files->pdata[i];

          if (file->id && g_hash_table_add (wanted, file->id) &&
              faccessat (self->folder_fd, file->id, F_OK, 0) < 0)
            clearance.n_bytes += helm_content_get_size (file->id) - measure_part (self, file);
        }
      helm_shelf_trim (self->folder, 0, 0, gives_way, &clearance);
      unlock_all (self);
    }
  if (measure_shortfall (self->folder_fd, clearance.n_bytes) <= 0 &&
      measure_shortfall (folder_fd, manifest->n_bytes) <= 0)
    return TRUE;
  errno = ENOSPC;
  return helm_fail_errno (error, _ ("Cannot write a file"));
}

gboolean
helm_cache_lay_out (HelmCache *self, const HelmManifest *manifest, int folder_fd, GError **error)
{
  g_autoptr (GQueue) queue = g_queue_new ();

  if (!make_room (self, manifest, folder_fd, error))
    return FALSE;
  self->carrier->done_bytes = 0;
  self->carrier->total_bytes = manifest->n_bytes;
  for (guint i = 0; i < manifest->files->len; i++)
    g_queue_push_tail (queue, manifest->files->pdata[i]);
  while (!g_queue_is_empty (queue))
    if (!lay_out_batch (self, queue, folder_fd, error))
      return FALSE;
  return TRUE;
}
