/* Opening, migrating and committing the database, and running statements on it. */
#include "config.h"

#include "backend/store/sql.h"
#include "common/error.h"
#include "common/text.h"

#include <glib/gi18n-lib.h>
#include <sys/statvfs.h>

/* Kept free for the results of the jobs that are already there. */
#define RESERVE_BYTES (1 << 20)
#define MAX_CHECKED_BYTES 2048
#define LOG_PAGES 500
#define PAGE_BYTES 4096

struct HelmStore
{
  sqlite3 *db;
  char *path;
  GHashTable *statements;
  gboolean writing;
  GError *failure;
  HelmStoreFunc on_begin;
  gpointer user_data;
};

/* Exclusive locking comes first, so that WAL needs no shared memory, which NFS lacks. */
static const char pragmas[] =
    "PRAGMA locking_mode = EXCLUSIVE;"
    "PRAGMA journal_mode = WAL;"
    "PRAGMA synchronous = FULL;"
    "PRAGMA temp_store = MEMORY;"
    "PRAGMA cache_size = -1024;"
    "PRAGMA wal_autocheckpoint = " G_STRINGIFY (LOG_PAGES) ";"
                                                           "PRAGMA journal_size_limit = 16777216;";

static gboolean
check (HelmStore *self, int result)
{
  if (result == SQLITE_OK || result == SQLITE_ROW || result == SQLITE_DONE)
    return TRUE;
  if (!self->failure)
    helm_fail (&self->failure, HELM_ERROR_FAILED, _ ("The master cannot use its database %s: %s"), self->path,
               sqlite3_errmsg (self->db));
  return FALSE;
}

static void
run_script (HelmStore *self, const char *sql)
{
  if (!self->failure)
    check (self, sqlite3_exec (self->db, sql, NULL, NULL, NULL));
}

static gint64
read_version (HelmStore *self)
{
  g_auto (HelmQuery) query = helm_sql_query (self, "PRAGMA user_version", "");

  return helm_query_next (&query) ? helm_query_get_int (&query, 0) : 0;
}

static void
migrate (HelmStore *self)
{
  gsize version = read_version (self);
  gsize latest = g_strv_length ((char **) helm_migrations);

  if (version > latest)
    helm_fail (&self->failure, HELM_ERROR_FAILED, _ ("%s was written by a later version of Gridhelm"),
               self->path);
  for (; version < latest; version++)
    {
      g_autofree char *sql = g_strdup_printf ("BEGIN; %s PRAGMA user_version = %zu; COMMIT;",
                                              helm_migrations[version], version + 1);

      run_script (self, sql);
    }
}

/* A commit that overwrites the log syncs several times faster than one that lengthens it, and needs no free
 * space. SQLite reuses the log from its start, and takes zeros for its end. */
static void
lay_out_log (HelmStore *self)
{
  static const char zeros[16 * PAGE_BYTES];
  sqlite3_int64 wanted = (sqlite3_int64) (LOG_PAGES + LOG_PAGES / 10) * PAGE_BYTES;
  sqlite3_file *log = NULL;
  sqlite3_int64 size;

  sqlite3_file_control (self->db, "main", SQLITE_FCNTL_JOURNAL_POINTER, &log);
  if (self->failure || !log || !log->pMethods || !helm_store_has_room (self, wanted) ||
      log->pMethods->xFileSize (log, &size) != SQLITE_OK)
    return;
  while (size < wanted && log->pMethods->xWrite (log, zeros, sizeof zeros, size) == SQLITE_OK)
    size += sizeof zeros;
  log->pMethods->xSync (log, SQLITE_SYNC_NORMAL);
}

static void
finalize_statement (gpointer statement)
{
  sqlite3_finalize (statement);
}

HelmStore *
helm_store_open (const char *path, HelmStoreFunc on_begin, gpointer user_data, GError **error)
{
  HelmStore *self = g_new0 (HelmStore, 1);

  self->path = g_strdup (path);
  self->statements = g_hash_table_new_full (NULL, NULL, NULL, finalize_statement);
  self->on_begin = on_begin;
  self->user_data = user_data;
  check (self, sqlite3_open_v2 (path, &self->db,
                                SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_NOMUTEX, NULL));
  run_script (self, pragmas);
  migrate (self);
  lay_out_log (self);
  if (helm_store_commit (self, error))
    return self;
  helm_store_close (self);
  return NULL;
}

void
helm_store_close (HelmStore *self)
{
  g_hash_table_unref (self->statements);
  sqlite3_close (self->db);
  g_clear_error (&self->failure);
  g_free (self->path);
  g_free (self);
}

gboolean
helm_store_commit (HelmStore *self, GError **error)
{
  if (self->writing)
    run_script (self, "COMMIT");
  self->writing = FALSE;
  if (self->failure)
    g_propagate_error (error, g_error_copy (self->failure));
  return !self->failure;
}

static int
bind_dict (sqlite3_stmt *statement, int index, GVariant *dict)
{
  g_autoptr (GVariant) held = dict ? g_variant_ref_sink (dict) : NULL;
  gpointer data;

  if (!held)
    return sqlite3_bind_null (statement, index);
  data = g_malloc (g_variant_get_size (held) + 1); /* never NULL, which would bind SQL's NULL */
  g_variant_store (held, data);
  return sqlite3_bind_blob64 (statement, index, data, g_variant_get_size (held), g_free);
}

static HelmQuery
prepare (HelmStore *self, const char *sql, const char *types, va_list args)
{
  sqlite3_stmt *statement = g_hash_table_lookup (self->statements, sql);

  if (!statement &&
      check (self, sqlite3_prepare_v3 (self->db, sql, -1, SQLITE_PREPARE_PERSISTENT, &statement, NULL)))
    g_hash_table_insert (self->statements, (gpointer) sql, statement);
  for (int index = 1; statement && *types; types++, index++)
    if (*types == 'x')
      check (self, sqlite3_bind_int64 (statement, index, va_arg (args, gint64)));
    else if (*types == 's')
      check (self, sqlite3_bind_text (statement, index, g_strdup (va_arg (args, const char *)), -1, g_free));
    else if (*types == 'v')
      check (self, bind_dict (statement, index, va_arg (args, GVariant *)));
    else if (*types == 'b')
      {
        gconstpointer data = va_arg (args, gconstpointer);

        check (self, sqlite3_bind_blob64 (statement, index, data, va_arg (args, gsize), SQLITE_STATIC));
      }
    else
      {
        const HelmRecordType *type = va_arg (args, const HelmRecordType *);

        check (self, helm_sql_bind_record (statement, index, type, va_arg (args, gconstpointer)));
        index += (int) type->n_fields - 1;
      }
  return (HelmQuery){ self, statement };
}

/* Also called after a failed read, so that no answer built on it gets past the next commit. */
static void
begin (HelmStore *self)
{
  if (self->writing)
    return;
  self->writing = TRUE;
  run_script (self, "BEGIN");
  if (self->on_begin)
    self->on_begin (self->user_data);
}

gint64
helm_sql_write (HelmStore *store, const char *sql, const char *types, ...)
{
  g_auto (HelmQuery) query = { 0 };
  va_list args;

  begin (store);
  va_start (args, types);
  query = prepare (store, sql, types, args);
  va_end (args);
  helm_query_next (&query);
  return sqlite3_last_insert_rowid (store->db);
}

HelmQuery
helm_sql_query (HelmStore *store, const char *sql, const char *types, ...)
{
  HelmQuery query;
  va_list args;

  va_start (args, types);
  query = prepare (store, sql, types, args);
  va_end (args);
  return query;
}

gboolean
helm_query_next (HelmQuery *self)
{
  int result = self->store->failure ? SQLITE_ABORT : sqlite3_step (self->statement);

  if (!check (self->store, result))
    begin (self->store);
  return result == SQLITE_ROW;
}

void
helm_query_clear (HelmQuery *self)
{
  if (!self->statement)
    return;
  sqlite3_reset (self->statement);
  sqlite3_clear_bindings (self->statement);
}

gint64
helm_query_get_int (const HelmQuery *self, int column)
{
  return sqlite3_column_int64 (self->statement, column);
}

const char *
helm_query_get_text (const HelmQuery *self, int column)
{
  return (const char *) sqlite3_column_text (self->statement, column);
}

GVariant *
helm_query_dup_dict (const HelmQuery *self, int column)
{
  g_autoptr (GBytes) bytes = NULL;
  g_autoptr (GVariant) dict = NULL;

  if (sqlite3_column_type (self->statement, column) != SQLITE_BLOB)
    return NULL;
  bytes = g_bytes_new (sqlite3_column_blob (self->statement, column),
                       sqlite3_column_bytes (self->statement, column));
  dict = g_variant_ref_sink (g_variant_new_from_bytes (G_VARIANT_TYPE_VARDICT, bytes, FALSE));
  /* Damage inside a large value reads as empty parts, which its reader notices. */
  return g_bytes_get_size (bytes) > MAX_CHECKED_BYTES || g_variant_is_normal_form (dict)
             ? g_steal_pointer (&dict)
             : NULL;
}

gpointer
helm_query_dup_record (const HelmQuery *self, int column, const HelmRecordType *type)
{
  g_autoptr (GVariant) dict = helm_query_dup_dict (self, column);

  return helm_record_unpack (type, dict, NULL);
}

sqlite3 *
helm_sql_get_db (HelmStore *store)
{
  return store->db;
}

gboolean
helm_store_has_room (const HelmStore *self, gsize n_bytes)
{
  struct statvfs disk;

  /* What is written passes through the log, and so is on the disk twice. */
  return statvfs (self->path, &disk) < 0 || disk.f_blocks == 0 ||
         (guint64) (geteuid () == 0 ? disk.f_bfree : disk.f_bavail) * disk.f_frsize >=
             RESERVE_BYTES + 2 * n_bytes;
}
