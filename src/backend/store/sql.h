/* Statements for the store's own files. @sql must be a literal, because it is prepared once and found again
 * by its address. @types has a letter for each parameter: x for gint64, s for a string and v for an a{sv},
 * which is consumed if floating. Strings and dictionaries may be NULL. */
#pragma once

#include "backend/store/store.h"

#include <sqlite3.h>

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

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (HelmQuery, helm_query_clear)
