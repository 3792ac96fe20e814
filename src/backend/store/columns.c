/* A record as a run of SQL columns, one for each field. A list is its strings, each with its NUL. */
#include "backend/store/sql.h"

static int
bind_list (sqlite3_stmt *statement, int index, GStrv strings)
{
  GString *joined = g_string_new (NULL);
  gsize size;

  for (char **string = strings; *string; string++)
    g_string_append_len (joined, *string, (gssize) strlen (*string) + 1);
  size = joined->len;
  return sqlite3_bind_blob64 (statement, index, g_string_free (joined, FALSE), size, g_free);
}

static int
bind_field (sqlite3_stmt *statement, int index, HelmFieldType type, gconstpointer cell)
{
  if (type == HELM_FIELD_BOOL)
    return sqlite3_bind_int (statement, index, *(const gboolean *) cell);
  if (type == HELM_FIELD_INT)
    return sqlite3_bind_int64 (statement, index, *(const gint64 *) cell);
  if (type == HELM_FIELD_DOUBLE)
    return *(const double *) cell == 0 ? sqlite3_bind_int (statement, index, 0)
                                       : sqlite3_bind_double (statement, index, *(const double *) cell);
  if (!*(const gpointer *) cell)
    return SQLITE_OK;
  if (type == HELM_FIELD_TEXT || type == HELM_FIELD_STRING)
    return sqlite3_bind_text (statement, index, *(char *const *) cell, -1, SQLITE_STATIC);
  g_assert (type != HELM_FIELD_BLOB);
  return bind_list (statement, index, *(const GStrv *) cell);
}

int
helm_sql_bind_record (sqlite3_stmt *statement, int index, const HelmRecordType *type, gconstpointer record)
{
  int result = SQLITE_OK;

  for (guint i = 0; i < type->n_fields && result == SQLITE_OK; i++)
    result = bind_field (statement, index + (int) i, type->fields[i].type,
                         (const char *) record + type->fields[i].offset);
  return result;
}

static GStrv
read_list (sqlite3_stmt *statement, int column)
{
  const char *data = sqlite3_column_blob (statement, column);
  const char *end = data ? data + sqlite3_column_bytes (statement, column) : NULL;
  gsize n_strings = 0;
  GStrv strings;

  for (const char *at = data; at != end && (at = memchr (at, '\0', end - at)); at++)
    n_strings++;
  if (n_strings == 0)
    return NULL;
  strings = g_new0 (char *, n_strings + 1);
  for (gsize i = 0; i < n_strings; data += strlen (data) + 1)
    strings[i++] = g_strdup (data);
  return strings;
}

void
helm_query_read_record (const HelmQuery *self, int column, const HelmRecordType *type, gpointer record)
{
  for (const HelmField *field = type->fields; field < type->fields + type->n_fields; field++, column++)
    {
      gpointer cell = (char *) record + field->offset;

      if (field->type == HELM_FIELD_BOOL)
        *(gboolean *) cell = sqlite3_column_int (self->statement, column);
      else if (field->type == HELM_FIELD_INT)
        *(gint64 *) cell = sqlite3_column_int64 (self->statement, column);
      else if (field->type == HELM_FIELD_DOUBLE)
        *(double *) cell = sqlite3_column_double (self->statement, column);
      else if (field->type == HELM_FIELD_TEXT || field->type == HELM_FIELD_STRING)
        *(char **) cell = g_strdup (helm_query_get_text (self, column));
      else if (field->type != HELM_FIELD_BLOB)
        *(GStrv *) cell = read_list (self->statement, column);
    }
}

gpointer
helm_query_new_record (const HelmQuery *self, int column, const HelmRecordType *type)
{
  gpointer record = g_malloc0 (type->size);

  helm_query_read_record (self, column, type, record);
  return record;
}
