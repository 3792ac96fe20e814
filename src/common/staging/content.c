#include "config.h"

/* The newer interface would bring all of OpenSSL into the static programs. */
#define OPENSSL_API_COMPAT 10101

#include "common/staging/content.h"

#include <errno.h>
#include <openssl/sha.h>
#include <sys/stat.h>
#include <unistd.h>

#define N_HASH_DIGITS ((gsize) 2 * SHA256_DIGEST_LENGTH)
#define MAX_SIZE_DIGITS 15
#define BUFFER_BYTES (256 << 10)
#define BLOCK_BYTES 4096

typedef struct
{
  char *path;
  char *id;
  gint64 used_ns;
} Item;

gint64
helm_content_get_size (const char *id)
{
  const char *size;
  gsize n_digits;

  if (!id || strspn (id, "0123456789abcdef") != N_HASH_DIGITS || id[N_HASH_DIGITS] != '-')
    return -1;
  size = id + N_HASH_DIGITS + 1;
  n_digits = strspn (size, G_CSET_DIGITS);
  return n_digits > 0 && n_digits <= MAX_SIZE_DIGITS && !size[n_digits] ? g_ascii_strtoll (size, NULL, 10)
                                                                        : -1;
}

gboolean
helm_write_at (int fd, gconstpointer data, gsize length, gint64 offset)
{
  for (gsize done = 0; done < length;)
    {
      ssize_t n =
          TEMP_FAILURE_RETRY (pwrite (fd, (const char *) data + done, length - done, offset + (gint64) done));

      if (n < 0)
        return FALSE;
      done += n;
    }
  return TRUE;
}

void
helm_fd_clear (int *fd)
{
  int cause = errno;

  if (*fd >= 0)
    close (*fd);
  *fd = -1;
  errno = cause;
}

char *
helm_content_identify (int fd, int copy_fd)
{
  return helm_content_identify_full (fd, copy_fd, NULL, NULL);
}

char *
helm_content_identify_full (int fd, int copy_fd, gboolean (*on_read) (gint64 n_bytes, gpointer user_data),
                            gpointer user_data)
{
  g_autofree char *buffer = g_malloc (BUFFER_BYTES);
  guint8 digest[SHA256_DIGEST_LENGTH];
  SHA256_CTX hash;
  gint64 size = 0;
  GString *id;

  SHA256_Init (&hash);
  for (ssize_t n; (n = TEMP_FAILURE_RETRY (pread (fd, buffer, BUFFER_BYTES, size))) != 0; size += n)
    {
      if (n < 0 || (copy_fd >= 0 && !helm_write_at (copy_fd, buffer, n, size)))
        return NULL;
      SHA256_Update (&hash, buffer, n);
      if (on_read && !on_read (n, user_data))
        {
          errno = ECANCELED;
          return NULL;
        }
    }
  SHA256_Final (digest, &hash);
  id = g_string_new (NULL);
  for (gsize i = 0; i < sizeof digest; i++)
    g_string_append_printf (id, "%02x", digest[i]);
  g_string_append_printf (id, "-%" G_GINT64_FORMAT, size);
  return g_string_free (id, FALSE);
}

gint64
helm_shelf_get_cost (const char *id)
{
  return MAX (helm_content_get_size (id), BLOCK_BYTES);
}

static void
item_clear (gpointer data)
{
  Item *item = data;

  g_free (item->path);
  g_free (item->id);
}

static int
compare_use (gconstpointer a, gconstpointer b)
{
  const Item *left = a;
  const Item *right = b;

  return (left->used_ns > right->used_ns) - (left->used_ns < right->used_ns);
}

static GArray *
list_by_use (const char *folder)
{
  GArray *items = g_array_new (FALSE, FALSE, sizeof (Item));
  g_autoptr (GDir) entries = g_dir_open (folder, 0, NULL);

  g_array_set_clear_func (items, item_clear);
  for (const char *name; entries && (name = g_dir_read_name (entries));)
    {
      Item item = { g_build_filename (folder, name, NULL), g_strndup (name, strcspn (name, ".")) };
      struct stat file;

      if (helm_content_get_size (item.id) < 0 || lstat (item.path, &file) < 0)
        {
          item_clear (&item);
          continue;
        }
      item.used_ns = file.st_mtim.tv_sec * 1000000000 + file.st_mtim.tv_nsec;
      g_array_append_val (items, item);
    }
  g_array_sort (items, compare_use);
  return items;
}

gint64
helm_shelf_trim (const char *folder, gint64 max_bytes, gint64 min_time_s, HelmSpareFunc is_spare,
                 gpointer user_data)
{
  g_autoptr (GArray) items = list_by_use (folder);
  gint64 n_bytes = 0;

  for (guint i = 0; i < items->len; i++)
    n_bytes += helm_shelf_get_cost (g_array_index (items, Item, i).id);
  for (guint i = 0; i < items->len; i++)
    {
      const Item *item = &g_array_index (items, Item, i);

      if (n_bytes <= max_bytes && item->used_ns / 1000000000 >= min_time_s)
        break;
      if (is_spare (item->id, user_data) && unlink (item->path) == 0)
        n_bytes -= helm_shelf_get_cost (item->id);
    }
  return n_bytes;
}
