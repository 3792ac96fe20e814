#include "config.h"

#include "backend/jobs/lifecycle.h"
#include "backend/restore.h"
#include "backend/store/backup.h"
#include "backend/store/jobs.h"
#include "common/error.h"

#include <errno.h>
#include <glib/gi18n-lib.h>
#include <glib/gstdio.h>

/* Also folds the write-ahead log into the file, if the database can still be opened. */
static gint64
read_last_job_id (const char *path)
{
  HelmStore *store = helm_store_open (path, NULL, NULL, NULL);
  gint64 id = store ? helm_store_get_last_job_id (store) : 0;

  g_clear_pointer (&store, helm_store_close);
  return id;
}

static gint64
prepare (const char *path, gint64 last_job_id, GError **error)
{
  HelmStore *store = helm_store_open (path, NULL, NULL, error);
  g_autoptr (GArray) damaged = g_array_new (FALSE, FALSE, sizeof (gint64));
  g_autoptr (GPtrArray) jobs = store ? helm_store_load_queue (store, damaged) : NULL;
  gint64 n_held = 0;

  if (!store)
    return -1;
  for (guint i = 0; i < jobs->len; i++)
    {
      g_autoptr (HelmJob) job = jobs->pdata[i];

      for (GList *link = job->attempts.head; link; link = link->next)
        helm_store_remove_attempt (store, link->data);
      n_held += helm_lifecycle_hold_restored (job);
      helm_store_put_progress (store, job);
    }
  helm_store_begin_epoch (store, last_job_id);
  if (!helm_store_commit (store, error))
    n_held = -1;
  helm_store_close (store);
  return n_held;
}

static gboolean
move (const char *from, const char *to, const char *suffix, GError **error)
{
  g_autofree char *source = g_strconcat (from, suffix, NULL);
  g_autofree char *target = g_strconcat (to, suffix, NULL);

  g_unlink (target);
  return g_rename (source, target) == 0 || errno == ENOENT ||
         helm_fail_errno (error, _ ("Cannot write %s"), target);
}

gint64
helm_restore (const char *folder, const char *backup, GError **error)
{
  g_autofree char *path = g_build_filename (folder, HELM_DATABASE_NAME, NULL);
  g_autofree char *fresh = g_strconcat (path, ".restoring", NULL);
  g_autofree char *fresh_log = g_strconcat (fresh, "-wal", NULL);
  g_autofree char *replaced = g_strconcat (path, ".replaced", NULL);
  gint64 n_held = -1;

  g_unlink (fresh);
  g_unlink (fresh_log);
  if (helm_store_copy_backup (backup, fresh, error))
    n_held = prepare (fresh, read_last_job_id (path), error);
  if (n_held >= 0 && move (path, replaced, "-wal", error) && move (path, replaced, "", error) &&
      move (fresh, path, "", error))
    return n_held;
  g_unlink (fresh);
  return -1;
}
