/* A column is an array of bytes: numbers as they lie in memory, or strings with their NULs. It may end early,
 * and its last cell then stands for the rest. One that is zero or empty throughout is left out. */
#include "config.h"

#include "common/error.h"
#include "common/table.h"
#include "common/text.h"

#include <glib/gi18n-lib.h>

#define MAX_ROWS 2000000
/* Whoever copies the rows must not be made to take any amount of memory by a short message. */
#define MAX_REPEATED_BYTES (256 << 20)

typedef struct
{
  GString *bytes;
  gsize last; /* where the last cell starts */
  gsize n_cells;
} Column;

struct HelmTableBuilder
{
  const HelmRecordType *type;
  gsize n_rows;
  Column columns[];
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
  static const char zeros[sizeof (gint64)];
  HelmTableBuilder *self = g_malloc0 (sizeof *self + type->n_fields * sizeof (Column));

  self->type = type;
  for (guint i = 0; i < type->n_fields; i++)
    self->columns[i] =
        (Column){ g_string_new_len (zeros, MAX ((gssize) cell_size (&type->fields[i]), 1)), 0, 1 };
  return self;
}

static void
append_cell (Column *column, gsize row, const char *cell, gsize size)
{
  GString *bytes = column->bytes;
  gsize last_size = bytes->len - column->last;

  if (row == 0)
    g_string_truncate (bytes, 0);
  for (; column->n_cells < row; column->n_cells++)
    g_string_append_len (bytes, bytes->str + column->last, (gssize) last_size);
  column->last = bytes->len;
  column->n_cells = row + 1;
  g_string_append_len (bytes, cell, (gssize) size);
}

static void
add_string (Column *column, gsize row, const HelmField *field, const char *string)
{
  const char *last = column->bytes->str + column->last;
  g_autofree char *valid = NULL;

  if (*string == *last && (!*string || g_str_equal (string, last)))
    return;
  if (field->type == HELM_FIELD_TEXT && !g_utf8_validate (string, -1, NULL))
    valid = g_utf8_make_valid (string, -1);
  append_cell (column, row, valid ? valid : string, strlen (valid ? valid : string) + 1);
}

static inline void
add_number (Column *column, gsize row, const char *cell, gsize size)
{
  if (memcmp (cell, column->bytes->str + column->last, size) != 0)
    append_cell (column, row, cell, size);
}

void
helm_table_builder_add (HelmTableBuilder *self, gconstpointer row)
{
  const HelmField *end = self->type->fields + self->type->n_fields;
  Column *column = self->columns;

  for (const HelmField *field = self->type->fields; field < end; field++, column++)
    {
      gconstpointer cell = (const char *) row + field->offset;

      if (field->type == HELM_FIELD_BOOL)
        add_number (column, self->n_rows, cell, sizeof (gboolean));
      else if (field->type <= HELM_FIELD_DOUBLE)
        add_number (column, self->n_rows, cell, sizeof (gint64));
      else
        add_string (column, self->n_rows, field, helm_or_empty (*(const char *const *) cell));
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
      GString *column = self->columns[i].bytes;
      gboolean all_zero = memcmp (column->str, column->str + 1, column->len) == 0;
      g_autoptr (GBytes) bytes = g_string_free_to_bytes (column);

      if (!all_zero)
        g_variant_builder_add (&builder, "{sv}", self->type->fields[i].name,
                               g_variant_new_from_bytes (G_VARIANT_TYPE_BYTESTRING, bytes, TRUE));
    }
  g_free (self);
  return g_variant_builder_end (&builder);
}

/* What is still to be read of a column. */
typedef struct
{
  const HelmField *field;
  const char *data;
  gsize left;
} Reader;

static gboolean
read_cell (Reader *reader, char *row, gsize n_later_rows)
{
  const HelmField *field = reader->field;
  gsize size = cell_size (field);
  gsize length = size > 0 ? size : strnlen (reader->data, reader->left) + 1;

  if (length > reader->left || (length == reader->left && length * n_later_rows > MAX_REPEATED_BYTES) ||
      (field->type == HELM_FIELD_TEXT && !g_utf8_validate_len (reader->data, length - 1, NULL)))
    return FALSE;
  if (size > 0)
    memcpy (row + field->offset, reader->data, size);
  else
    G_STRUCT_MEMBER (const char *, row, field->offset) = reader->data;
  reader->data += length;
  reader->left -= length;
  return TRUE;
}

/* Each row starts as a copy of the one before. */
static gboolean
read_rows (HelmTable *self, const HelmRecordType *type)
{
  g_autofree Reader *readers = g_new (Reader, type->n_fields);
  g_autofree char *blank = g_malloc0 (type->size);
  const char *previous = blank;
  guint n_readers = 0;

  for (const HelmField *field = type->fields; field < type->fields + type->n_fields; field++)
    {
      g_autoptr (GVariant) column =
          g_variant_lookup_value (self->columns, field->name, G_VARIANT_TYPE_BYTESTRING);

      if (cell_size (field) == 0)
        G_STRUCT_MEMBER (const char *, blank, field->offset) = "";
      if (column && g_variant_get_size (column) > 0)
        readers[n_readers++] = (Reader){ field, g_variant_get_data (column), g_variant_get_size (column) };
    }
  self->rows = g_malloc_n (self->n_rows, type->size);
  for (gsize i = 0; i < self->n_rows; i++)
    {
      char *row = memcpy ((char *) self->rows + i * type->size, previous, type->size);

      for (guint j = n_readers; j-- > 0;)
        if (!read_cell (&readers[j], row, self->n_rows - i - 1))
          return FALSE;
        else if (readers[j].left == 0)
          readers[j] = readers[--n_readers];
      previous = row;
    }
  return n_readers == 0;
}

HelmTable *
helm_table_new (GVariant *dict, const char *key, const HelmRecordType *type, GError **error)
{
  g_autoptr (HelmTable) self = g_new0 (HelmTable, 1);

  self->columns = g_variant_lookup_value (dict, key, G_VARIANT_TYPE_VARDICT);
  if (!self->columns)
    return g_steal_pointer (&self);

  g_variant_get_data (self->columns); /* flattened, so that the cells stay where they are */
  self->n_rows = (gsize) helm_dict_get_int (self->columns, "#");
  if (self->n_rows <= MAX_ROWS && read_rows (self, type))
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
