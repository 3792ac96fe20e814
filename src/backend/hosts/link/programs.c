#include "config.h"

#include "backend/hosts/link/programs.h"
#include "common/paths.h"

#include <glib/gi18n-lib.h>
#include <link.h>
#include <sys/utsname.h>

#define HASH_DIGITS 16

typedef ElfW (Ehdr) FileHeader;
typedef ElfW (Phdr) SegmentHeader;

/* Cuts off the symbols and debugging data that follow an ELF file's segments, which are most of its size.
 * Returns the new size. */
static gsize
strip (char *file, gsize size)
{
  FileHeader *header = (FileHeader *) file;
  gsize end;

  if (size < sizeof *header || memcmp (file, ELFMAG, SELFMAG) != 0 || header->e_phoff != sizeof *header)
    return size;
  end = sizeof *header + header->e_phnum * sizeof (SegmentHeader);
  for (guint i = 0; i < header->e_phnum && end <= size; i++)
    {
      const SegmentHeader *segment = (SegmentHeader *) (header + 1) + i;

      /* A dynamically linked build is a developer's, whose sanitizer reports need the symbols. */
      if (segment->p_type == PT_INTERP)
        return size;
      end = MAX (end, segment->p_offset + segment->p_filesz);
    }
  if (end > size)
    return size;
  header->e_shoff = header->e_shnum = header->e_shstrndx = 0;
  return end;
}

static GBytes *
read_program (const char *name, GChecksum *checksum, GError **error)
{
  g_autofree char *path = helm_sibling_program (name);
  char *file;
  gsize size;

  if (!g_file_get_contents (path, &file, &size, error))
    {
      g_prefix_error (error, _ ("Gridhelm is not fully installed: "));
      return NULL;
    }
  size = strip (file, size);
  g_checksum_update (checksum, (guchar *) file, size);
  return g_bytes_new_take (g_realloc (file, size), size);
}

static gboolean
read_programs (HelmPrograms *programs, GError **error)
{
  g_autoptr (GChecksum) checksum = g_checksum_new (G_CHECKSUM_SHA256);
  g_autoptr (GBytes) agent = read_program ("gridhelm-agent", checksum, error);
  struct utsname system;

  if (!agent || !(programs->ctl = read_program ("gridhelmctl", checksum, error)))
    return FALSE;
  uname (&system);
  programs->agent = g_steal_pointer (&agent);
  programs->hash = g_strndup (g_checksum_get_string (checksum), HASH_DIGITS);
  programs->platform = g_strdup_printf ("%s %s", system.sysname, system.machine);
  return TRUE;
}

static void
load_in_thread (GTask *task, gpointer source, gpointer data, GCancellable *cancellable)
{
  static GMutex lock;
  static HelmPrograms programs;
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&lock);
  GError *error = NULL;

  if (programs.hash || read_programs (&programs, &error))
    g_task_return_pointer (task, &programs, NULL);
  else
    g_task_return_error (task, error);
}

void
helm_programs_load_async (GCancellable *cancellable, GAsyncReadyCallback callback, gpointer user_data)
{
  g_autoptr (GTask) task = g_task_new (NULL, cancellable, callback, user_data);

  g_task_run_in_thread (task, load_in_thread);
}

const HelmPrograms *
helm_programs_load_finish (GAsyncResult *result, GError **error)
{
  return g_task_propagate_pointer (G_TASK (result), error);
}
