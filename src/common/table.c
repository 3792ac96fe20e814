/* A column is an array of bytes: numbers as they lie in memory, or strings with their NULs.
 * A column that is zero or empty throughout is left out. */
#include "config.h"

#include "common/error.h"
#include "common/table.h"
#include "common/text.h"

#include <glib/gi18n-lib.h>

#define MAX_ROWS 2000000

struct HelmTableBuilder
{
  const HelmRecordType *type;
  gsize n_rows;
  GString *columns[];
};

/* 0 for strings. */
static gsize
cell_size (const HelmField *field)
{
  if (field->type == HELM_FIELD_TEXT || field->type == HELM_FIELD_STRING)
    return 0;
  g_assert (field->type <= HELM_FIELD_DOUBLE);
  return field->type == HELM_FIELD_BOOL ? sizeof (gboolean) : sizeof (gint64);
}

HelmTableBuilder *
helm_table_builder_new (const HelmRecordType *type)
{
  HelmTableBuilder *self = g_malloc0 (sizeof *self + type->n_fields * sizeof (GString *));

  self->type = type;
  for (guint i = 0; i < type->n_fields; i++)
    self->columns[i] = g_string_new (NULL);
  return self;
}

static void
append_string (GString *column, const HelmField *field, const char *string)
{
  g_autofree char *valid = NULL;

  if (string && field->type == HELM_FIELD_TEXT && !g_utf8_validate (string, -1, NULL))
    valid = g_utf8_make_valid (string, -1);
  if (string)
    g_string_append (column, valid ? valid : string);
  g_string_append_c (column, '\0');
}

void
helm_table_builder_add (HelmTableBuilder *self, gconstpointer row)
{
  for (guint i = 0; i < self->type->n_fields; i++)
    {
      const HelmField *field = &self->type->fields[i];
      gconstpointer cell = (const char *) row + field->offset;

      if (cell_size (field) > 0)
        g_string_append_len (self->columns[i], cell, (gssize) cell_size (field));
      else
        append_string (self->columns[i], field, *(const char *const *) cell);
    }
  self->n_rows++;
}

gsize
helm_table_builder_get_n_rows (const HelmTableBuilder *self)
{
  return self->n_rows;
}

GVariant *
helm_table_builder_end (HelmTableBuilder *self)
{
  GVariantBuilder builder;

  g_variant_builder_init (&builder, G_VARIANT_TYPE_VARDICT);
  g_variant_builder_add (&builder, "{sv}", "#", g_variant_new_int64 ((gint64) self->n_rows));
  for (guint i = 0; i < self->type->n_fields; i++)
    {
      GString *column = self->columns[i];
      gboolean all_zero = memcmp (column->str, column->str + 1, column->len) == 0;
      g_autoptr (GBytes) bytes = g_string_free_to_bytes (column);

      if (!all_zero)
        g_variant_builder_add (&builder, "{sv}", self->type->fields[i].name,
                               g_variant_new_from_bytes (G_VARIANT_TYPE_BYTESTRING, bytes, TRUE));
    }
  g_free (self);
  return g_variant_builder_end (&builder);
}

static gboolean
read_column (HelmTable *self, const HelmRecordType *type, const HelmField *field)
{
  g_autoptr (GVariant) column =
      g_variant_lookup_value (self->columns, field->name, G_VARIANT_TYPE_BYTESTRING);
  const char *data = column ? g_variant_get_data (column) : NULL;
  gsize left = column ? g_variant_get_size (column) : 0;
  gsize size = cell_size (field);

  for (gsize i = 0; i < self->n_rows && (data || size == 0); i++)
    {
      gpointer cell = (char *) self->rows + i * type->size + field->offset;
      gsize length = size > 0 || !data ? size : strnlen (data, left) + 1;

      if (length > left)
        return FALSE;
      if (size > 0)
        memcpy (cell, data, size);
      else
        *(const char **) cell = helm_or_empty (data);
      if (!data)
        continue;
      if (field->type == HELM_FIELD_TEXT && length > 1 && !g_utf8_validate_len (data, length - 1, NULL))
        return FALSE;
      data += length;
      left -= length;
    }
  return left == 0;
}

HelmTable *
helm_table_new (GVariant *dict, const char *key, const HelmRecordType *type, GError **error)
{
  g_autoptr (HelmTable) self = g_new0 (HelmTable, 1);
  gboolean valid;

  self->columns = g_variant_lookup_value (dict, key, G_VARIANT_TYPE_VARDICT);
  if (!self->columns)
    return g_steal_pointer (&self);

  g_variant_get_data (self->columns); /* flattened, so that the cells stay where they are */
  self->n_rows = (gsize) helm_dict_get_int (self->columns, "#");
  valid = self->n_rows <= MAX_ROWS;
  if (valid)
    self->rows = g_malloc0_n (self->n_rows, type->size);
  for (guint i = 0; valid && i < type->n_fields; i++)
    valid = read_column (self, type, &type->fields[i]);
  if (valid)
    return g_steal_pointer (&self);
  helm_fail (error, HELM_ERROR_PROTOCOL, _ ("The table “%s” is damaged"), key);
  return NULL;
}

void
helm_table_free (HelmTable *self)
{
  g_clear_pointer (&self->columns, g_variant_unref);
  g_free (self->rows);
  g_free (self);
}
