#include "config.h"

#include "common/error.h"
#include "common/record.h"
#include "common/text.h"

#include <glib/gi18n-lib.h>

static const struct
{
  const char *signature;
  gsize size;
} field_types[] = {
  [HELM_FIELD_BOOL] = { "b", sizeof (gboolean) },   [HELM_FIELD_INT] = { "x", sizeof (gint64) },
  [HELM_FIELD_DOUBLE] = { "d", sizeof (double) },   [HELM_FIELD_TEXT] = { "s", sizeof (char *) },
  [HELM_FIELD_STRING] = { "ay", sizeof (char *) },  [HELM_FIELD_TEXTS] = { "as", sizeof (GStrv) },
  [HELM_FIELD_STRINGS] = { "aay", sizeof (GStrv) }, [HELM_FIELD_BLOB] = { "ay", sizeof (GBytes *) },
};

typedef union
{
  gboolean boolean;
  gint64 integer;
  double real;
  char *string;
  GStrv strings;
  GBytes *blob;
} Value;

static Value
load (const HelmField *field, gconstpointer record)
{
  Value value = { .integer = 0 };

  if (record)
    memcpy (&value, (const char *) record + field->offset, field_types[field->type].size);
  return value;
}

static void
store (const HelmField *field, gpointer record, Value value)
{
  memcpy ((char *) record + field->offset, &value, field_types[field->type].size);
}

static void
value_free (HelmFieldType type, Value value)
{
  if (type == HELM_FIELD_TEXT || type == HELM_FIELD_STRING)
    g_free (value.string);
  else if (type == HELM_FIELD_TEXTS || type == HELM_FIELD_STRINGS)
    g_strfreev (value.strings);
  else if (type == HELM_FIELD_BLOB)
    g_bytes_unref (value.blob);
}

static Value
value_copy (HelmFieldType type, Value value)
{
  if (type == HELM_FIELD_TEXT || type == HELM_FIELD_STRING)
    value.string = g_strdup (value.string);
  else if (type == HELM_FIELD_TEXTS || type == HELM_FIELD_STRINGS)
    value.strings = g_strdupv (value.strings);
  else if (type == HELM_FIELD_BLOB && value.blob)
    g_bytes_ref (value.blob);
  return value;
}

static gboolean
value_equal (HelmFieldType type, Value a, Value b)
{
  switch (type)
    {
    case HELM_FIELD_BOOL:
      return !a.boolean == !b.boolean;
    case HELM_FIELD_TEXT:
    case HELM_FIELD_STRING:
      return g_str_equal (helm_or_empty (a.string), helm_or_empty (b.string));
    case HELM_FIELD_TEXTS:
    case HELM_FIELD_STRINGS:
      return g_strv_equal (helm_strv (a.strings), helm_strv (b.strings));
    case HELM_FIELD_BLOB:
      return a.blob && b.blob ? g_bytes_equal (a.blob, b.blob) : a.blob == b.blob;
    default:
      return a.integer == b.integer;
    }
}

static GVariant *
value_pack (HelmFieldType type, Value value)
{
  switch (type)
    {
    case HELM_FIELD_BOOL:
      return g_variant_new_boolean (value.boolean);
    case HELM_FIELD_INT:
      return g_variant_new_int64 (value.integer);
    case HELM_FIELD_DOUBLE:
      return g_variant_new_double (value.real);
    case HELM_FIELD_TEXT:
      return helm_variant_new_text (helm_or_empty (value.string));
    case HELM_FIELD_STRING:
      return g_variant_new_bytestring (helm_or_empty (value.string));
    case HELM_FIELD_TEXTS:
      return helm_variant_new_texts (helm_strv (value.strings));
    case HELM_FIELD_STRINGS:
      return g_variant_new_bytestring_array (helm_strv (value.strings), -1);
    default:
      return value.blob ? g_variant_new_from_bytes (G_VARIANT_TYPE_BYTESTRING, value.blob, TRUE)
                        : g_variant_new_array (G_VARIANT_TYPE_BYTE, NULL, 0);
    }
}

static Value
value_unpack (HelmFieldType type, GVariant *variant)
{
  Value value = { .integer = 0 };
  gsize size = g_variant_get_size (variant);

  if (type == HELM_FIELD_BOOL)
    value.boolean = g_variant_get_boolean (variant);
  else if (type == HELM_FIELD_INT)
    value.integer = g_variant_get_int64 (variant);
  else if (type == HELM_FIELD_DOUBLE)
    value.real = g_variant_get_double (variant);
  else if (type == HELM_FIELD_TEXT && size > 1)
    value.string = g_variant_dup_string (variant, NULL);
  else if (type == HELM_FIELD_STRING && size > 1)
    value.string = g_variant_dup_bytestring (variant, NULL);
  else if (type == HELM_FIELD_TEXTS && size > 0)
    value.strings = g_variant_dup_strv (variant, NULL);
  else if (type == HELM_FIELD_STRINGS && size > 0)
    value.strings = g_variant_dup_bytestring_array (variant, NULL);
  else if (type == HELM_FIELD_BLOB && size > 0)
    value.blob = g_variant_get_data_as_bytes (variant);
  return value;
}

gpointer
helm_record_copy (const HelmRecordType *type, gconstpointer record)
{
  gpointer copy = g_malloc0 (type->size);

  for (const HelmField *field = type->fields; field < type->fields + type->n_fields; field++)
    store (field, copy, value_copy (field->type, load (field, record)));
  return copy;
}

void
helm_record_clear (const HelmRecordType *type, gpointer record)
{
  for (const HelmField *field = type->fields; field < type->fields + type->n_fields; field++)
    value_free (field->type, load (field, record));
}

void
helm_record_free (const HelmRecordType *type, gpointer record)
{
  helm_record_clear (type, record);
  g_free (record);
}

/* Room for the lists' pointers, and for the strings. Without pointers to it, it is only counted. */
typedef struct
{
  char **pointers;
  char *bytes;
  gsize n_pointers;
  gsize n_bytes;
} Block;

static char *
place_string (Block *block, const char *string)
{
  gsize start = block->n_bytes;

  block->n_bytes += strlen (string) + 1;
  return block->bytes ? memcpy (block->bytes + start, string, block->n_bytes - start) : NULL;
}

static GStrv
place_strings (Block *block, GStrv strings)
{
  GStrv placed = block->pointers ? block->pointers + block->n_pointers : NULL;

  for (gsize i = 0, n = g_strv_length (strings); i <= n; i++, block->n_pointers++)
    {
      char *string = i < n ? place_string (block, strings[i]) : NULL;

      if (placed)
        placed[i] = string;
    }
  return placed;
}

static Value
value_place (HelmFieldType type, Value value, Block *block)
{
  if ((type == HELM_FIELD_TEXT || type == HELM_FIELD_STRING) && value.string)
    value.string = place_string (block, value.string);
  else if ((type == HELM_FIELD_TEXTS || type == HELM_FIELD_STRINGS) && value.strings)
    value.strings = place_strings (block, value.strings);
  else if (type == HELM_FIELD_BLOB)
    value.blob = NULL;
  return value;
}

gpointer
helm_record_freeze (const HelmRecordType *type, gconstpointer record)
{
  const HelmField *end = type->fields + type->n_fields;
  Block block = { 0 };
  gsize bytes_offset;
  char *copy;

  for (const HelmField *field = type->fields; field < end; field++)
    value_place (field->type, load (field, record), &block);
  bytes_offset = type->size + block.n_pointers * sizeof (char *);
  copy = g_malloc0 (bytes_offset + block.n_bytes);
  block = (Block){ G_STRUCT_MEMBER_P (copy, type->size), copy + bytes_offset };
  for (const HelmField *field = type->fields; field < end; field++)
    store (field, copy, value_place (field->type, load (field, record), &block));
  return copy;
}

static void
add_entry (GVariantBuilder *builder, const char *key, GVariant *value)
{
  g_variant_builder_add_value (
      builder, g_variant_new_dict_entry (g_variant_new_string (key), g_variant_new_variant (value)));
}

GVariant *
helm_record_pack (const HelmRecordType *type, gconstpointer record, gconstpointer base)
{
  GVariantBuilder builder;

  g_variant_builder_init (&builder, G_VARIANT_TYPE_VARDICT);
  for (const HelmField *field = type->fields; field < type->fields + type->n_fields; field++)
    if (!value_equal (field->type, load (field, record), load (field, base)))
      add_entry (&builder, field->name, value_pack (field->type, load (field, record)));
  return g_variant_builder_end (&builder);
}

static const HelmField *
find_field (const HelmRecordType *type, const char *name)
{
  for (const HelmField *field = type->fields; field < type->fields + type->n_fields; field++)
    if (g_str_equal (field->name, name))
      return field;
  return NULL;
}

gboolean
helm_record_update (const HelmRecordType *type, gpointer record, GVariant *dict, GError **error)
{
  if (!dict || !g_variant_is_of_type (dict, G_VARIANT_TYPE_VARDICT))
    return helm_fail (error, HELM_ERROR_PROTOCOL, _ ("A message lacks a part that it needs"));

  for (gsize i = 0, n = g_variant_n_children (dict); i < n; i++)
    {
      g_autoptr (GVariant) entry = g_variant_get_child_value (dict, i);
      g_autoptr (GVariant) key = g_variant_get_child_value (entry, 0);
      g_autoptr (GVariant) box = g_variant_get_child_value (entry, 1);
      g_autoptr (GVariant) value = g_variant_get_variant (box);
      const HelmField *field = find_field (type, g_variant_get_string (key, NULL));

      if (!field)
        continue;
      if (!g_str_equal (g_variant_get_type_string (value), field_types[field->type].signature))
        return helm_fail (error, HELM_ERROR_PROTOCOL, _ ("The field “%s” has the wrong type"), field->name);
      value_free (field->type, load (field, record));
      store (field, record, value_unpack (field->type, value));
    }
  return TRUE;
}

gpointer
helm_record_unpack (const HelmRecordType *type, GVariant *dict, GError **error)
{
  gpointer record = g_malloc0 (type->size);

  if (helm_record_update (type, record, dict, error))
    return record;
  helm_record_free (type, record);
  return NULL;
}

GVariant *
helm_dict_new (const char *first_key, ...)
{
  GVariantBuilder builder;
  va_list args;

  g_variant_builder_init (&builder, G_VARIANT_TYPE_VARDICT);
  va_start (args, first_key);
  for (const char *key = first_key; key; key = va_arg (args, const char *))
    {
      GVariant *value = va_arg (args, GVariant *);

      if (value)
        add_entry (&builder, key, value);
    }
  va_end (args);
  return g_variant_builder_end (&builder);
}

GVariant *
helm_variant_new_text (const char *text)
{
  return text ? g_variant_new_take_string (g_utf8_make_valid (text, -1)) : NULL;
}

GVariant *
helm_variant_new_texts (const char *const *texts)
{
  GVariantBuilder builder;

  if (!texts)
    return NULL;
  g_variant_builder_init (&builder, G_VARIANT_TYPE_STRING_ARRAY);
  for (; *texts; texts++)
    g_variant_builder_add_value (&builder, helm_variant_new_text (*texts));
  return g_variant_builder_end (&builder);
}

GVariant *
helm_variant_new_string (const char *bytes)
{
  return bytes ? g_variant_new_bytestring (bytes) : NULL;
}

gboolean
helm_dict_get_bool (GVariant *dict, const char *key)
{
  gboolean value = FALSE;

  g_variant_lookup (dict, key, "b", &value);
  return value;
}

gint64
helm_dict_get_int (GVariant *dict, const char *key)
{
  gint64 value = 0;

  g_variant_lookup (dict, key, "x", &value);
  return value;
}

const char *
helm_dict_get_text (GVariant *dict, const char *key)
{
  const char *value = NULL;

  g_variant_lookup (dict, key, "&s", &value);
  return value;
}

const char *
helm_dict_get_string (GVariant *dict, const char *key)
{
  const char *value = NULL;

  g_variant_lookup (dict, key, "^&ay", &value);
  return value;
}

GStrv
helm_dict_dup_texts (GVariant *dict, const char *key)
{
  GStrv value = NULL;

  if (g_variant_lookup (dict, key, "^as", &value) && !value[0])
    g_clear_pointer (&value, g_strfreev);
  return value;
}

gpointer
helm_dict_dup_record (GVariant *dict, const char *key, const HelmRecordType *type, GError **error)
{
  g_autoptr (GVariant) value = g_variant_lookup_value (dict, key, G_VARIANT_TYPE_VARDICT);

  return helm_record_unpack (type, value, error);
}
