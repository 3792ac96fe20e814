#include "config.h"

#include "ui/language/messages.h"
#include "ui/language/sentences.h"

/* The keys and columns that hold the master's own words, wherever they occur. */
static const char *const sentence_keys[] = { "advice",   "evidence", "summary", "alarm",
                                             "cause",    "message",  "never",   "reason",
                                             "waits_on", "warning",  "why_not", NULL };
/* Records and lists of them. Other dictionaries have keys that users chose. */
static const char *const record_keys[] = { "objects", "row", NULL };

static GVariant *translate_dict (GVariant *dict);

static gboolean
is_table (GVariant *value)
{
  return g_variant_is_of_type (value, G_VARIANT_TYPE_VARDICT) && g_variant_lookup (value, "#", "x", NULL);
}

static GVariant *
translate_column (GVariant *column)
{
  gsize size;
  const char *cells = g_variant_get_fixed_array (column, &size, 1);
  g_autoptr (GBytes) bytes = NULL;
  GString *result;

  if (size == 0 || cells[size - 1] != '\0')
    return NULL;
  result = g_string_sized_new (size);
  for (const char *cell = cells; cell < cells + size; cell += strlen (cell) + 1)
    {
      g_autofree char *translated = helm_translate_sentence (cell);

      g_string_append_len (result, translated, (gssize) strlen (translated) + 1);
    }
  bytes = g_string_free_to_bytes (result);
  return g_variant_new_from_bytes (G_VARIANT_TYPE_BYTESTRING, bytes, TRUE);
}

static GVariant *
translate_failures (GVariant *failures)
{
  GVariantBuilder builder;
  GVariantIter iter;
  const char *name, *sentence;

  g_variant_builder_init (&builder, G_VARIANT_TYPE ("a{ss}"));
  g_variant_iter_init (&iter, failures);
  while (g_variant_iter_next (&iter, "{&s&s}", &name, &sentence))
    g_variant_builder_add (&builder, "{s@s}", name,
                           g_variant_new_take_string (helm_translate_sentence (sentence)));
  return g_variant_builder_end (&builder);
}

/* NOLINTBEGIN(misc-no-recursion): GVariant limits how deep a message is */

static GVariant *
translate_list (GVariant *list)
{
  GVariantBuilder builder;
  GVariantIter iter;
  GVariant *dict;

  g_variant_builder_init (&builder, G_VARIANT_TYPE ("aa{sv}"));
  g_variant_iter_init (&iter, list);
  while (g_variant_iter_loop (&iter, "@a{sv}", &dict))
    g_variant_builder_add_value (&builder, translate_dict (dict));
  return g_variant_builder_end (&builder);
}

/* NULL for a value that holds no sentences. */
static GVariant *
translate_value (const char *key, GVariant *value)
{
  const char *type = g_variant_get_type_string (value);
  gboolean is_sentence = g_strv_contains (sentence_keys, key);
  gboolean is_record = g_strv_contains (record_keys, key);

  if (is_sentence && g_str_equal (type, "s"))
    return g_variant_new_take_string (helm_translate_sentence (g_variant_get_string (value, NULL)));
  if (is_sentence && g_str_equal (type, "ay"))
    return translate_column (value);
  if (g_str_equal (key, "failed") && g_str_equal (type, "a{ss}"))
    return translate_failures (value);
  if (is_record && g_str_equal (type, "aa{sv}"))
    return translate_list (value);
  return is_table (value) || (is_record && g_str_equal (type, "a{sv}")) ? translate_dict (value) : NULL;
}

static GVariant *
translate_dict (GVariant *dict)
{
  GVariantBuilder builder;
  GVariantIter iter;
  const char *key;
  GVariant *value;

  g_variant_builder_init (&builder, G_VARIANT_TYPE_VARDICT);
  g_variant_iter_init (&iter, dict);
  while (g_variant_iter_loop (&iter, "{&sv}", &key, &value))
    {
      GVariant *translated = translate_value (key, value);

      g_variant_builder_add (&builder, "{sv}", key, translated ? translated : value);
    }
  return g_variant_builder_end (&builder);
}

/* NOLINTEND(misc-no-recursion) */

GVariant *
helm_translate_body (GVariant *body)
{
  return helm_sentences_are_translated () ? g_variant_ref_sink (translate_dict (body)) : g_variant_ref (body);
}

GError *
helm_translate_error (const GError *error)
{
  g_autofree char *message = error ? helm_translate_sentence (error->message) : NULL;

  return error ? g_error_new_literal (error->domain, error->code, message) : NULL;
}
