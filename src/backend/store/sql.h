/* Statements for the store's own files. @sql must be a literal, because it is prepared once and found again
 * by its address. @types has a letter for each parameter: x for gint64, s for a string and v for an a{sv},
 * which is consumed if floating. Strings and dictionaries may be NULL. Writes also take b, for a pointer and
 * a gsize, and r, for a record's type and the record, which fill a parameter for each field. */
#pragma once

#include "backend/store/store.h"

#include <sqlite3.h>

/* A record's columns, or as many parameters, each with a comma before it. */
#define HELM_COLUMNS(FIELDS) FIELDS (HELM_COLUMN)
#define HELM_MARKS(FIELDS) FIELDS (HELM_MARK)
#define HELM_COLUMN(type, name) ", [" #name "]"
#define HELM_MARK(type, name) ", ?"

/* Entry n takes the schema from version n to n + 1. */
extern const char *const helm_migrations[];

/* Returns the id of the row that was inserted last. */
gint64 helm_sql_write (HelmStore *store, const char *sql, const char *types, ...);

sqlite3 *helm_sql_get_db (HelmStore *store);

typedef struct
{
  HelmStore *store;
  sqlite3_stmt *statement;
} HelmQuery;

HelmQuery helm_sql_query (HelmStore *store, const char *sql, const char *types, ...);
gboolean helm_query_next (HelmQuery *self);
void helm_query_clear (HelmQuery *self);

gint64 helm_query_get_int (const HelmQuery *self, int column);
const char *helm_query_get_text (const HelmQuery *self, int column);
/* NULL for SQL's NULL and for a damaged value. */
GVariant *helm_query_dup_dict (const HelmQuery *self, int column);
gpointer helm_query_dup_record (const HelmQuery *self, int column, const HelmRecordType *type);

/* For records that have a column for each field. @record must be zeroed; blob fields are left out. */
int helm_sql_bind_record (sqlite3_stmt *statement, int index, const HelmRecordType *type,
                          gconstpointer record);
void helm_query_read_record (const HelmQuery *self, int column, const HelmRecordType *type, gpointer record);
gpointer helm_query_new_record (const HelmQuery *self, int column, const HelmRecordType *type);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (HelmQuery, helm_query_clear)
