#include "config.h"

#include "backend/store/backup.h"
#include "backend/store/sql.h"
#include "common/error.h"

#include <fcntl.h>
#include <glib/gi18n-lib.h>
#include <glib/gstdio.h>

#define PAGES_PER_STEP 1024

typedef struct
{
  sqlite3 *db;
  sqlite3_backup *copy;
  char *path;
  char *partial;
  HelmBackupFunc on_done;
  gpointer user_data;
} Backup;

static void
finish (Backup *self, int result)
{
  g_autoptr (GError) error = NULL;

  sqlite3_backup_finish (self->copy);
  /* One plain file, which can be read where nothing can be written. */
  if (result == SQLITE_DONE)
    result = sqlite3_exec (self->db, "PRAGMA locking_mode = EXCLUSIVE; PRAGMA journal_mode = DELETE", NULL,
                           NULL, NULL);
  sqlite3_close (self->db);
  if (result != SQLITE_OK)
    helm_fail (&error, HELM_ERROR_FAILED, _ ("Cannot write %s: %s"), self->path, sqlite3_errstr (result));
  else if (g_rename (self->partial, self->path) < 0)
    helm_fail_errno (&error, _ ("Cannot write %s"), self->path);
  if (error)
    g_unlink (self->partial);
  self->on_done (error, self->user_data);
  g_free (self->partial);
  g_free (self->path);
  g_free (self);
}

static gboolean
copy_some (gpointer data)
{
  Backup *self = data;
  int result = sqlite3_backup_step (self->copy, PAGES_PER_STEP);

  if (result == SQLITE_OK || result == SQLITE_BUSY || result == SQLITE_LOCKED)
    return G_SOURCE_CONTINUE;
  finish (self, result);
  return G_SOURCE_REMOVE;
}

void
helm_store_backup (HelmStore *self, const char *path, HelmBackupFunc on_done, gpointer user_data)
{
  g_autofree char *partial = g_strconcat (path, ".XXXXXX", NULL);
  int fd = g_mkstemp_full (partial, O_RDWR | O_CLOEXEC, 0600); /* it holds jobs' environments */
  g_autoptr (GError) error = NULL;
  Backup *backup;

  if (fd < 0)
    {
      helm_fail_errno (&error, _ ("Cannot write %s"), path);
      on_done (error, user_data);
      return;
    }
  close (fd);
  backup = g_new (Backup, 1);
  *backup = (Backup){ NULL, NULL, g_strdup (path), g_steal_pointer (&partial), on_done, user_data };
  if (sqlite3_open (backup->partial, &backup->db) == SQLITE_OK)
    backup->copy = sqlite3_backup_init (backup->db, "main", helm_sql_get_db (self), "main");
  if (backup->copy)
    g_idle_add_full (G_PRIORITY_DEFAULT, copy_some, backup, NULL);
  else
    finish (backup, SQLITE_CANTOPEN);
}

static int
expect_ok (gpointer data, int n_columns, char **values, char **names)
{
  return g_strcmp0 (values[0], "ok");
}

gboolean
helm_store_copy_backup (const char *from, const char *to, GError **error)
{
  char *vacuum = sqlite3_mprintf ("VACUUM INTO %Q", to);
  sqlite3 *db = NULL;
  int result = sqlite3_open_v2 (from, &db, SQLITE_OPEN_READONLY, NULL);

  if (result != SQLITE_OK)
    helm_fail (error, HELM_ERROR_INVALID, _ ("Cannot read %s: %s"), from,
               g_strerror (sqlite3_system_errno (db)));
  else if ((result = sqlite3_exec (db, "PRAGMA integrity_check; SELECT 1 FROM tokens, queue LIMIT 0",
                                   expect_ok, NULL, NULL)) != SQLITE_OK)
    helm_fail (error, HELM_ERROR_INVALID, _ ("%s is damaged, or is not a Gridhelm backup"), from);
  else if ((result = sqlite3_exec (db, vacuum, NULL, NULL, NULL)) != SQLITE_OK)
    helm_fail (error, HELM_ERROR_FAILED, _ ("Cannot write %s: %s"), to, sqlite3_errmsg (db));
  sqlite3_close (db);
  sqlite3_free (vacuum);
  return result == SQLITE_OK;
}
