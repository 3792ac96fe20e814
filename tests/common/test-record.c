/* Records, the dictionaries that they travel as, and tables of them. */
#include "common/error.h"
#include "common/table.h"
#include "common/text.h"
#include "random.h"

#define ROW_FIELDS(FIELD) \
  FIELD (BOOL, flag)      \
  FIELD (INT, whole)      \
  FIELD (DOUBLE, real)    \
  FIELD (TEXT, text)      \
  FIELD (STRING, string)
#define FULL_FIELDS(FIELD) \
  ROW_FIELDS (FIELD)       \
  FIELD (TEXTS, texts)     \
  FIELD (STRINGS, strings) \
  FIELD (BLOB, blob)

HELM_DECLARE_RECORD (Row, row, ROW_FIELDS)
HELM_DEFINE_RECORD (Row, row, ROW_FIELDS)
HELM_DECLARE_RECORD (Full, full, FULL_FIELDS)
HELM_DEFINE_RECORD (Full, full, FULL_FIELDS)

#define TEXT_ALPHABET "ab ,"
#define BYTE_ALPHABET "a ,\n\xff"

static GStrv
random_list (const char *alphabet)
{
  g_autofree char *text = random_text (alphabet, 6);

  return g_strsplit (text, ",", -1);
}

static Full *
random_record (void)
{
  Full *record = full_new ();

  record->flag = g_test_rand_bit ();
  record->whole = random_up_to (2) * (G_MININT64 / 2);
  record->real = random_up_to (2) / 3.0;
  record->text = random_text (TEXT_ALPHABET, 2);
  record->string = random_text (BYTE_ALPHABET, 2);
  record->texts = random_list (TEXT_ALPHABET);
  record->strings = random_list (BYTE_ALPHABET);
  record->blob = g_test_rand_bit () ? random_bytes (1 + random_up_to (9)) : NULL;
  return record;
}

/* As the other end of a channel sees @floating. */
static GVariant *
transmit (GVariant *floating)
{
  g_autoptr (GVariant) value = g_variant_ref_sink (floating);
  g_autoptr (GBytes) bytes = g_variant_get_data_as_bytes (value);

  return g_variant_ref_sink (g_variant_new_from_bytes (G_VARIANT_TYPE_VARDICT, bytes, FALSE));
}

static GVariant *
parse (const char *text)
{
  return g_variant_parse (G_VARIANT_TYPE_VARDICT, text, NULL, NULL, NULL);
}

static void
assert_same_row (const Row *got, const Full *want)
{
  g_assert_cmpint (got->flag, ==, want->flag);
  g_assert_cmpint (got->whole, ==, want->whole);
  g_assert_cmpfloat (got->real, ==, want->real);
  g_assert_cmpstr (helm_or_empty (got->text), ==, want->text);
  g_assert_cmpstr (helm_or_empty (got->string), ==, want->string);
}

static void
assert_same (const Full *got, const Full *want)
{
  assert_same_row (&(Row){ got->flag, got->whole, got->real, got->text, got->string }, want);
  g_assert_true (g_strv_equal (helm_strv (got->texts), helm_strv (want->texts)));
  g_assert_true (g_strv_equal (helm_strv (got->strings), helm_strv (want->strings)));
  g_assert_true (got->blob && want->blob ? g_bytes_equal (got->blob, want->blob) : got->blob == want->blob);
}

static void
test_round_trip (void)
{
  for (int round = 0; round < 1000; round++)
    {
      g_autoptr (Full) record = random_record ();
      g_autoptr (GVariant) dict = transmit (full_pack (record));
      g_autoptr (Full) unpacked = full_unpack (dict, NULL);

      assert_same (unpacked, record);
      g_assert_cmpint (unpacked->text == NULL, ==, *record->text == '\0');
      g_assert_cmpint (unpacked->strings == NULL, ==, record->strings[0] == NULL);
    }
}

static void
test_frozen_copy_outlives_its_source (void)
{
  for (int round = 0; round < 1000; round++)
    {
      Full *record = random_record ();
      g_autoptr (Full) wanted = full_copy (record);
      g_autofree Full *frozen = helm_record_freeze (full_type (), record);

      full_free (record);
      g_clear_pointer (&wanted->blob, g_bytes_unref);
      assert_same (frozen, wanted);
    }
}

static void
test_difference_turns_one_into_the_other (void)
{
  for (int round = 0; round < 1000; round++)
    {
      g_autoptr (Full) before = random_record ();
      g_autoptr (Full) after = random_record ();
      g_autoptr (Full) copy = full_copy (before);
      g_autoptr (GVariant) nothing = transmit (helm_record_pack (full_type (), copy, before));
      g_autoptr (GVariant) changes = transmit (helm_record_pack (full_type (), after, before));

      g_assert_cmpuint (g_variant_n_children (nothing), ==, 0);
      g_assert_true (helm_record_update (full_type (), copy, changes, NULL));
      assert_same (copy, after);
    }
}

static void
test_unknown_keys_pass_and_wrong_types_do_not (void)
{
  g_autoptr (GVariant) newer = parse ("{'colour': <'red'>, 'whole': <int64 7>}");
  g_autoptr (GVariant) wrong = parse ("{'text': <'kept'>, 'whole': <'7'>}");
  g_autoptr (Full) record = full_unpack (newer, NULL);
  g_autoptr (GError) error = NULL;

  g_assert_cmpint (record->whole, ==, 7);
  g_assert_null (full_unpack (wrong, &error));
  g_assert_error (error, HELM_ERROR, HELM_ERROR_PROTOCOL);
  g_assert_null (helm_dict_dup_record (newer, "colour", full_type (), NULL));
}

static void
test_dict (void)
{
  const char *const texts[] = { "a\xff", NULL };
  g_autoptr (GVariant) dict = transmit (
      helm_dict_new ("gone", helm_variant_new_text (NULL), "text", helm_variant_new_text ("a\xff"), "bytes",
                     helm_variant_new_string ("a\xff"), "texts", helm_variant_new_texts (texts), NULL));
  g_auto (GStrv) list = helm_dict_dup_texts (dict, "texts");

  g_assert_cmpuint (g_variant_n_children (dict), ==, 3);
  g_assert_cmpstr (helm_dict_get_text (dict, "text"), ==, "a\uFFFD");
  g_assert_cmpstr (helm_dict_get_string (dict, "bytes"), ==, "a\xff");
  g_assert_cmpstr (list[0], ==, "a\uFFFD");
  g_assert_null (helm_dict_get_text (dict, "bytes"));
  g_assert_cmpint (helm_dict_get_int (dict, "text"), ==, 0);
  g_assert_false (helm_dict_get_bool (dict, "gone"));
}

static void
test_table_round_trip (void)
{
  for (int round = 0; round < 500; round++)
    {
      g_autoptr (GPtrArray) records = g_ptr_array_new_with_free_func ((GDestroyNotify) full_free);
      HelmTableBuilder *builder = helm_table_builder_new (row_type ());
      g_autoptr (HelmTable) table = NULL;
      GVariant *dict;

      for (int n = random_up_to (5); n > 0; n--)
        {
          Full *record = random_record ();

          g_ptr_array_add (records, record);
          helm_table_builder_add (builder, record);
        }
      dict = helm_dict_new ("rows", helm_table_builder_end (builder), NULL);
      dict = round % 2 ? transmit (dict) : g_variant_ref_sink (dict);
      table = helm_table_new (dict, "rows", row_type (), NULL);
      g_variant_unref (dict);

      g_assert_cmpuint (table->n_rows, ==, records->len);
      for (guint i = 0; i < records->len; i++)
        {
          g_assert_nonnull (helm_table_row (table, Row, i)->text);
          assert_same_row (helm_table_row (table, Row, i), records->pdata[i]);
        }
    }
}

static HelmTable *
read_with_one_text (gint64 n_rows, const char *text)
{
  g_autoptr (GVariant) dict = g_variant_ref_sink (helm_dict_new (
      "rows",
      helm_dict_new ("#", g_variant_new_int64 (n_rows), "text", g_variant_new_bytestring (text), NULL),
      NULL));

  return helm_table_new (dict, "rows", row_type (), NULL);
}

static void
test_last_cell_stands_for_the_rest (void)
{
  static const gint64 wholes[] = { 0, 0, 7, 7, 7, 0, 3, 3 };
  static const char *const texts[] = { "a", "a", "ab", "", "", "b", "b", "b" };
  HelmTableBuilder *builder = helm_table_builder_new (row_type ());
  g_autofree char *long_text = g_strnfill (1 << 20, 'x');
  g_autoptr (HelmTable) few = read_with_one_text (3, long_text);
  g_autoptr (GVariant) dict = NULL;
  g_autoptr (GVariant) column = NULL;
  g_autoptr (HelmTable) table = NULL;

  for (gsize i = 0; i < G_N_ELEMENTS (wholes); i++)
    helm_table_builder_add (builder, &(Row){ .whole = wholes[i], .text = (char *) texts[i] });
  dict = g_variant_ref_sink (helm_dict_new ("rows", helm_table_builder_end (builder), NULL));
  table = helm_table_new (dict, "rows", row_type (), NULL);
  g_assert_cmpuint (table->n_rows, ==, G_N_ELEMENTS (wholes));
  for (gsize i = 0; i < table->n_rows; i++)
    {
      g_assert_cmpint (helm_table_row (table, Row, i)->whole, ==, wholes[i]);
      g_assert_cmpstr (helm_table_row (table, Row, i)->text, ==, texts[i]);
    }
  column = g_variant_lookup_value (table->columns, "text", NULL);
  g_assert_cmpmem (g_variant_get_data (column), g_variant_get_size (column), "a\0a\0ab\0\0\0b", 11);

  g_assert_cmpstr (helm_table_row (few, Row, 2)->text, ==, long_text);
  g_assert_null (read_with_one_text (1000, long_text));
}

static void
test_damaged_table (void)
{
  static const char *const cases[] = {
    "'#': <int64 -1>",
    "'#': <int64 1000000000000>",
    "'#': <int64 1>, 'whole': <[byte 1, 2]>",
    "'#': <int64 2>, 'whole': <[byte 1, 0, 0, 0, 0, 0, 0, 0, 2]>",
    "'#': <int64 1>, 'text': <[byte 97]>",
    "'#': <int64 1>, 'text': <[byte 97, 0, 98, 0]>",
    "'#': <int64 1>, 'text': <[byte 255, 0]>",
    "'string': <b'a'>",
  };

  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++)
    {
      g_autofree char *text = g_strdup_printf ("{'rows': <{%s}>}", cases[i]);
      g_autoptr (GVariant) dict = parse (text);
      g_autoptr (HelmTable) absent = helm_table_new (dict, "other", row_type (), NULL);
      g_autoptr (GError) error = NULL;

      g_assert_cmpuint (absent->n_rows, ==, 0);
      g_assert_null (helm_table_new (dict, "rows", row_type (), &error));
      g_assert_error (error, HELM_ERROR, HELM_ERROR_PROTOCOL);
    }
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/record/round-trip", test_round_trip);
  g_test_add_func ("/record/difference-turns-one-into-the-other", test_difference_turns_one_into_the_other);
  g_test_add_func ("/record/unknown-keys-pass-and-wrong-types-do-not",
                   test_unknown_keys_pass_and_wrong_types_do_not);
  g_test_add_func ("/record/frozen-copy-outlives-its-source", test_frozen_copy_outlives_its_source);
  g_test_add_func ("/record/dict", test_dict);
  g_test_add_func ("/record/table-round-trip", test_table_round_trip);
  g_test_add_func ("/record/last-cell-stands-for-the-rest", test_last_cell_stands_for_the_rest);
  g_test_add_func ("/record/damaged-table", test_damaged_table);
  return g_test_run ();
}
