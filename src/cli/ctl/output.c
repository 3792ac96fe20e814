#include "config.h"

#include "cli/ctl/output.h"
#include "common/text.h"

#include <math.h>
#include <stdio.h>

#define GAP 2
#define CHUNK_BYTES 4096
/* One long cell pushes its own row out, not all of them. */
#define MAX_COLUMN_WIDTH 72

struct HelmSheet
{
  guint n_columns;
  guint indent;
  GPtrArray *cells;
  GStringChunk *texts;
};

HelmSheet *
helm_sheet_new (guint n_columns, guint indent)
{
  HelmSheet *self = g_new (HelmSheet, 1);

  *self = (HelmSheet){ n_columns, indent, g_ptr_array_new (), g_string_chunk_new (CHUNK_BYTES) };
  return self;
}

HelmSheet *
helm_sheet_new_titled (const char *first_title, ...)
{
  HelmSheet *self = helm_sheet_new (0, 0);
  va_list titles;

  va_start (titles, first_title);
  for (const char *title = first_title; title; title = va_arg (titles, const char *))
    helm_sheet_add (self, title);
  va_end (titles);
  self->n_columns = self->cells->len;
  return self;
}

void
helm_sheet_add (HelmSheet *self, const char *text)
{
  const char *given = helm_or_empty (text);
  g_autofree char *safe = given[helm_count_plain (given)] ? helm_printable (given) : NULL;

  g_ptr_array_add (self->cells, g_string_chunk_insert (self->texts, safe ? safe : given));
}

void
helm_sheet_take (HelmSheet *self, char *text)
{
  helm_sheet_add (self, text);
  g_free (text);
}

void
helm_sheet_add_int (HelmSheet *self, gint64 number)
{
  helm_sheet_take (self, g_strdup_printf ("%" G_GINT64_FORMAT, number));
}

void
helm_sheet_add_json (HelmSheet *self, const json_t *value)
{
  helm_sheet_take (self, helm_json_describe (value));
}

void
helm_sheet_add_fact (HelmSheet *self, const char *label, const char *text)
{
  if (helm_is_empty (text))
    return;
  helm_sheet_add (self, label);
  helm_sheet_add (self, text);
}

void
helm_sheet_take_fact (HelmSheet *self, const char *label, char *text)
{
  helm_sheet_add_fact (self, label, text);
  g_free (text);
}

static int
display_width (const char *text)
{
  int width = (int) helm_count_plain (text);

  for (text += width; *text; text = g_utf8_next_char (text))
    {
      gunichar c = g_utf8_get_char (text);

      width += g_unichar_iszerowidth (c) ? 0 : 1 + g_unichar_iswide (c);
    }
  return width;
}

static void
print_row (const HelmSheet *self, char **cells, const int *widths)
{
  int padding = (int) self->indent;

  for (guint i = 0; i < self->n_columns; i++)
    {
      const char *text = *cells[i] || i + 1 == self->n_columns ? cells[i] : "-";

      if (*text)
        {
          helm_print_cell ("", padding - 1);
          fputs (text, stdout);
        }
      padding = MAX (widths[i] - display_width (text), 0) + GAP;
    }
  putchar ('\n');
}

void
helm_sheet_finish (HelmSheet *self)
{
  g_autofree int *widths = g_new0 (int, self->n_columns);
  char **cells = (char **) self->cells->pdata;

  for (guint i = 0; i < self->cells->len; i++)
    {
      int width = display_width (cells[i]);

      if (width <= MAX_COLUMN_WIDTH)
        widths[i % self->n_columns] = MAX (widths[i % self->n_columns], width);
    }
  for (guint i = 0; i < self->cells->len; i += self->n_columns)
    print_row (self, cells + i, widths);
  g_ptr_array_unref (self->cells);
  g_string_chunk_free (self->texts);
  g_free (self);
}

char *
helm_format_moment (gint64 time_ms)
{
  return g_strdup (time_ms > 0 ? helm_show_time (time_ms, "%F %T") : "");
}

static int
write_json (const char *piece, size_t size, void *line_feed)
{
  for (size_t i = 0; i < size; i++)
    if (piece[i] == '\n')
      fputs_unlocked (line_feed, stdout);
    else
      putchar_unlocked (piece[i]);
  return 0;
}

static void
dump (json_t *value, const char *line_feed)
{
  /* Escaping all but ASCII also keeps the C1 controls from a terminal. */
  json_dump_callback (value, write_json, (char *) line_feed,
                      JSON_INDENT (2) | JSON_ENSURE_ASCII | JSON_REAL_PRECISION (12));
  json_decref (value);
}

void
helm_json_print (json_t *value)
{
  dump (value, "\n");
  putchar ('\n');
}

void
helm_json_print_table (const HelmTable *table, const HelmRecordType *type,
                       json_t *(*convert) (const HelmRecordType *type, gconstpointer record))
{
  putchar ('[');
  for (gsize i = 0; i < table->n_rows; i++)
    {
      fputs (i > 0 ? ",\n  " : "\n  ", stdout);
      dump (convert (type, (const char *) table->rows + i * type->size), "\n  ");
    }
  puts (table->n_rows > 0 ? "\n]" : "]");
}

json_t *
helm_json_text (const char *bytes)
{
  json_t *text = json_string (helm_or_empty (bytes));
  g_autofree char *valid = text ? NULL : g_utf8_make_valid (bytes, -1);

  return text ? text : json_string (valid);
}

json_t *
helm_json_texts (const char *const *list)
{
  json_t *array = json_array ();

  for (; list && *list; list++)
    json_array_append_new (array, helm_json_text (*list));
  return array;
}

json_t *
helm_json_number (double number)
{
  if (!isfinite (number))
    return json_null ();
  return number == floor (number) && fabs (number) < 9e18 ? json_integer ((json_int_t) number)
                                                          : json_real (number);
}

/* NOLINTBEGIN(misc-no-recursion): both follow a value's nesting, which GVariant bounds */
json_t *
helm_json_from_variant (GVariant *value)
{
  GVariantIter iter;
  GVariant *member;
  const char *key;
  json_t *object;

  if (!value)
    return json_null ();
  if (g_variant_is_of_type (value, G_VARIANT_TYPE_BOOLEAN))
    return json_boolean (g_variant_get_boolean (value));
  if (g_variant_is_of_type (value, G_VARIANT_TYPE_INT64))
    return json_integer (g_variant_get_int64 (value));
  if (g_variant_is_of_type (value, G_VARIANT_TYPE_DOUBLE))
    return helm_json_number (g_variant_get_double (value));
  if (g_variant_is_of_type (value, G_VARIANT_TYPE_STRING))
    return helm_json_text (g_variant_get_string (value, NULL));
  if (g_variant_is_of_type (value, G_VARIANT_TYPE_BYTESTRING))
    return helm_json_text (g_variant_get_bytestring (value));
  if (g_variant_is_of_type (value, G_VARIANT_TYPE_STRING_ARRAY))
    {
      g_autofree const char **texts = g_variant_get_strv (value, NULL);

      return helm_json_texts (texts);
    }
  if (!g_variant_is_of_type (value, G_VARIANT_TYPE_VARDICT))
    return json_null ();

  object = json_object ();
  g_variant_iter_init (&iter, value);
  while (g_variant_iter_loop (&iter, "{&sv}", &key, &member))
    json_object_set_new (object, key, helm_json_from_variant (member));
  return object;
}

static void
describe (GString *text, const json_t *value)
{
  gsize start = text->len;
  const json_t *member;
  const char *key;
  gsize index;

  if (json_is_string (value))
    g_string_append (text, json_string_value (value));
  else if (json_is_integer (value))
    g_string_append_printf (text, "%" JSON_INTEGER_FORMAT, json_integer_value (value));
  else if (json_is_real (value))
    g_string_append_printf (text, "%.2f", json_real_value (value));
  else if (json_is_boolean (value))
    g_string_append (text, json_is_true (value) ? "true" : "false");

  json_array_foreach (value, index, member)
  {
    g_string_append (text, index > 0 ? "," : "");
    describe (text, member);
  }
  json_object_foreach ((json_t *) value, key, member)
  {
    g_string_append_printf (text, "%s%s=", text->len > start ? "," : "", key);
    describe (text, member);
  }
}
/* NOLINTEND(misc-no-recursion) */

char *
helm_json_describe (const json_t *value)
{
  GString *text = g_string_new (NULL);

  describe (text, value);
  return g_string_free (text, FALSE);
}

static json_t *
field_to_json (HelmFieldType type, gconstpointer cell)
{
  switch (type)
    {
    case HELM_FIELD_BOOL:
      return json_boolean (*(const gboolean *) cell);
    case HELM_FIELD_INT:
      return json_integer (*(const gint64 *) cell);
    case HELM_FIELD_DOUBLE:
      return helm_json_number (*(const double *) cell);
    case HELM_FIELD_TEXT:
    case HELM_FIELD_STRING:
      return helm_json_text (*(const char *const *) cell);
    case HELM_FIELD_TEXTS:
    case HELM_FIELD_STRINGS:
      return helm_json_texts (*(const char *const *const *) cell);
    default:
      return json_null ();
    }
}

json_t *
helm_json_from_record (const HelmRecordType *type, gconstpointer record)
{
  json_t *object = json_object ();

  for (const HelmField *field = type->fields; field < type->fields + type->n_fields; field++)
    json_object_set_new_nocheck (object, field->name,
                                 field_to_json (field->type, (const char *) record + field->offset));
  return object;
}

json_t *
helm_json_from_table (const HelmTable *table, const HelmRecordType *type,
                      json_t *(*convert) (const HelmRecordType *type, gconstpointer record))
{
  json_t *array = json_array ();

  for (gsize i = 0; i < table->n_rows; i++)
    json_array_append_new (array, convert (type, (const char *) table->rows + i * type->size));
  return array;
}
