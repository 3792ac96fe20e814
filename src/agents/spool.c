#include "config.h"

#include "agents/files.h"
#include "agents/folder.h"
#include "agents/spool.h"
#include "common/error.h"
#include "common/text.h"

#include <errno.h>
#include <fcntl.h>
#include <glib/gi18n-lib.h>
#include <unistd.h>

#define MAX_KEY_BYTES 100

HELM_DEFINE_RECORD (HelmClaim, helm_claim, HELM_CLAIM_FIELDS)

char *
helm_claim_get_mark (const HelmClaim *self, const char *key)
{
  return g_strconcat (self->shepherd, "/", key, NULL);
}

void
helm_claim_remove_scratch (const HelmClaim *self)
{
  for (const char *const *path = helm_strv (self->scratch); *path; path++)
    helm_remove_tree (*path);
  if (self->stage)
    helm_remove_tree (self->stage);
}

gboolean
helm_key_is_valid (const char *key)
{
  return key && g_ascii_isxdigit (key[0]) && strlen (key) <= MAX_KEY_BYTES &&
         key[strspn (key, "0123456789abcdefABCDEF.")] == '\0';
}

static char *
get_path (const char *folder, const char *key)
{
  return g_strconcat (folder, "/" HELM_SPOOL_FOLDER "/", key, NULL);
}

/* A result is longer than its claim, so one write replaces the entry. Truncating would make ext4 flush it. */
static gboolean
write_entry (const char *folder, const HelmClaim *claim, const HelmReport *report, int flags)
{
  g_autofree char *path = get_path (folder, report->key);
  g_autoptr (GVariant) entry = g_variant_ref_sink (
      helm_dict_new ("claim", helm_claim_pack (claim), "report", helm_report_pack (report), NULL));

  return helm_write_file (path, flags, g_variant_get_data (entry), g_variant_get_size (entry));
}

gboolean
helm_spool_claim (const char *folder, const HelmClaim *claim, const HelmReport *report, GError **error)
{
  HelmReport start = { .key = report->key, .started_ms = report->started_ms };

  return write_entry (folder, claim, &start, O_CREAT | O_EXCL) ||
         helm_fail_errno (error, _ ("Cannot record the job in %s"), folder);
}

void
helm_spool_update (const char *folder, const HelmClaim *claim, const HelmReport *report)
{
  if (!write_entry (folder, claim, report, 0) && errno != ENOENT)
    g_message ("Cannot record the result of %s: %s", report->key, g_strerror (errno));
}

gboolean
helm_spool_read (const char *folder, const char *key, HelmClaim **claim, HelmReport **report)
{
  g_autofree char *path = get_path (folder, key);
  g_autoptr (GVariant) entry = helm_read_dict (path);

  if (entry ? g_variant_get_size (entry) == 0 : access (path, F_OK) < 0)
    return FALSE;
  *claim = entry ? helm_dict_dup_record (entry, "claim", helm_claim_type (), NULL) : NULL;
  *report = entry ? helm_dict_dup_record (entry, "report", helm_report_type (), NULL) : NULL;
  if (!*claim)
    *claim = helm_claim_new ();
  if (!*report)
    *report = helm_report_new ();
  g_free ((*report)->key);
  (*report)->key = g_strdup (key);
  return TRUE;
}

void
helm_spool_remove (const char *folder, const char *key)
{
  g_autofree char *path = get_path (folder, key);

  unlink (path);
}

static void
flush_file (const char *folder, const char *name, gboolean waiting)
{
  g_autofree char *path = get_path (folder, name);
  int fd = open (path, O_RDONLY | O_CLOEXEC);

  if (fd < 0)
    return;
  if (waiting)
    fsync (fd);
  else
    sync_file_range (fd, 0, 0, SYNC_FILE_RANGE_WRITE);
  close (fd);
}

/* All writes are begun before any is waited for, so that they share a commit of the file system's journal.
 * syncfs () would also wait for whatever jobs have written to that disk. */
void
helm_spool_sync (const char *folder)
{
  g_autofree char *path = get_path (folder, "");
  g_autoptr (GDir) entries = g_dir_open (path, 0, NULL);
  const char *key;

  if (!entries)
    return;
  while ((key = g_dir_read_name (entries)))
    flush_file (folder, key, FALSE);
  g_dir_rewind (entries);
  while ((key = g_dir_read_name (entries)))
    flush_file (folder, key, TRUE);
  flush_file (folder, "", TRUE);
}
