#include "config.h"

#include "backend/hosts/link/programs.h"
#include "common/error.h"
#include "common/paths.h"

#include <fcntl.h>
#include <glib/gi18n-lib.h>
#include <link.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <unistd.h>

#define HASH_DIGITS 16

typedef ElfW (Ehdr) FileHeader;
typedef ElfW (Phdr) SegmentHeader;

struct HelmProgram
{
  char *path;
  int fd;
  struct timespec modified;
  gsize size;
  FileHeader header; /* as it is sent, which is not as it is in the file */
};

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

static void
program_free (HelmProgram *self)
{
  if (self->fd >= 0)
    close (self->fd);
  g_free (self->path);
  g_free (self);
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC (HelmProgram, program_free)

static HelmProgram *
open_program (const char *name, GChecksum *checksum, GError **error)
{
  g_autoptr (HelmProgram) self = g_new0 (HelmProgram, 1);
  g_autoptr (GMappedFile) copy = NULL;
  struct stat status;
  char *file;

  self->path = helm_sibling_program (name);
  self->fd = open (self->path, O_RDONLY | O_CLOEXEC);
  if (self->fd < 0 || fstat (self->fd, &status) < 0)
    helm_fail_errno (error, _ ("Gridhelm is not fully installed: %s"), self->path);
  else if ((gsize) status.st_size < sizeof self->header)
    helm_fail (error, HELM_ERROR_FAILED, _ ("Gridhelm is not fully installed: %s is cut short"), self->path);
  else
    {
      self->modified = status.st_mtim;
      copy = g_mapped_file_new_from_fd (self->fd, TRUE, error);
    }
  if (!copy)
    return NULL;
  file = g_mapped_file_get_contents (copy);
  self->size = strip (file, g_mapped_file_get_length (copy));
  memcpy (&self->header, file, sizeof self->header);
  g_checksum_update (checksum, (guchar *) file, self->size);
  return g_steal_pointer (&self);
}

gsize
helm_program_get_size (const HelmProgram *self)
{
  return self->size;
}

gboolean
helm_program_read (const HelmProgram *self, gsize offset, char *buffer, gsize length, GError **error)
{
  gssize n_read = pread (self->fd, buffer, length, offset);
  struct stat status;

  if (n_read < 0 || fstat (self->fd, &status) < 0)
    return helm_fail_errno (error, _ ("Cannot read %s"), self->path);
  if ((gsize) n_read < length || status.st_mtim.tv_sec != self->modified.tv_sec ||
      status.st_mtim.tv_nsec != self->modified.tv_nsec)
    return helm_fail (error, HELM_ERROR_FAILED, _ ("%s has been overwritten: restart the master"),
                      self->path);
  if (offset < sizeof self->header)
    memcpy (buffer, (const char *) &self->header + offset, MIN (length, sizeof self->header - offset));
  return TRUE;
}

static gboolean
open_programs (HelmPrograms *programs, GError **error)
{
  g_autoptr (GChecksum) checksum = g_checksum_new (G_CHECKSUM_SHA256);
  g_autoptr (HelmProgram) agent = open_program ("gridhelm-agent", checksum, error);
  struct utsname system;

  if (!agent || !(programs->ctl = open_program ("gridhelmctl", checksum, error)))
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

  if (programs.hash || open_programs (&programs, &error))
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
