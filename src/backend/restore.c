#include "config.h"

#include "backend/jobs/lifecycle.h"
#include "backend/restore.h"
#include "backend/store/backup.h"
#include "backend/store/jobs.h"
#include "common/error.h"

#include <errno.h>
#include <glib/gi18n-lib.h>
#include <glib/gstdio.h>

typedef struct
{
  HelmStore *store;
  HelmCatalog *catalog;
} Restored;

static void
keep_departed (HelmObject *host, gint64 removed_ms, gpointer data)
{
  const Restored *restored = data;

  if (!helm_catalog_find (restored->catalog, HELM_NOUN_HOST, host->name))
    helm_store_put_departed (restored->store, host, removed_ms);
  helm_object_free (host);
}

/* Job ids go on, and hosts that the backup does not know count as removed, so that their jobs are ended too.
 * Closing the old database also folds its write-ahead log in. It may be too damaged to open. */
static void
carry_over (const char *old_path, HelmStore *store)
{
  HelmStore *old = helm_store_open (old_path, NULL, NULL, NULL);
  g_autoptr (HelmCatalog) before = helm_catalog_new ();
  g_autoptr (HelmCatalog) after = helm_catalog_new ();
  g_autoptr (GPtrArray) hosts = NULL;
  Restored restored = { store, after };

  helm_store_begin_epoch (store, old ? helm_store_get_last_job_id (old) : 0);
  if (!old)
    return;
  helm_store_load_catalog (old, before);
  helm_store_load_catalog (store, after);
  hosts = helm_catalog_list (before, HELM_NOUN_HOST);
  for (guint i = 0; i < hosts->len; i++)
    keep_departed (helm_object_copy (hosts->pdata[i]), helm_now_ms (), &restored);
  helm_store_load_departed (old, keep_departed, &restored);
  helm_store_close (old);
}

static gint64
prepare (const char *path, const char *old_path, GError **error)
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
  carry_over (old_path, store);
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
    n_held = prepare (fresh, path, error);
  if (n_held >= 0 && move (path, replaced, "-wal", error) && move (path, replaced, "", error) &&
      move (fresh, path, "", error))
    return n_held;
  g_unlink (fresh);
  return -1;
}
