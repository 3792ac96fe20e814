/* Runs with the built Japanese catalog, whose folder is the first argument. */
#include "config.h"

#include "common/host.h"
#include "common/table.h"
#include "ui/language/format.h"
#include "ui/language/messages.h"
#include "ui/language/nesting.h"
#include "ui/language/sentences.h"

#include <libintl.h>
#include <locale.h>

static const HelmMessageSource sources[] = {
#include "ui/language/master-formats.inc"
};

static void
assert_translation (const char *english, const char *expected)
{
  g_autofree char *translated = helm_translate_sentence (english);

  g_assert_cmpstr (translated, ==, expected);
}

static void
test_examples (void)
{
  static const char *const cases[][2] = {
    { "Waits for job 12 to end.", "ジョブ 12 の終了を待っています。" },
    { "The job was deleted.", "ジョブは削除されました。" },
    { "Job 7: Lost on node1. The host restarted.",
      "ジョブ 7: node1 で失われました。ホストが再起動しました。" },
    { "Waits until n1 confirms that job 5 has ended; “qdel -f 5” skips that.",
      "n1 がジョブ 5 の終了を確認するのを待っています。“qdel -f 5”で省略できます。" },
    { "slots must be a whole number from 0 to 9, not “a number”",
      "slots には“a number”ではなく、0 から 9 までの整数を指定してください" },
    { "The job asks for the unknown resource “fpga”", "ジョブが不明なリソース“fpga”を要求しています" },
    { "Needs 16 slots; 12 are free, node2 and node3 (8 slots) are disabled, and n4 has no free slot.",
      "必要: スロット 16 個。空きは 12 個です。node2 と node3 (スロット 8 個) は無効です。また、n4 には空きスロットがありません。" },
    { "Needs 1 slot; none is free, each of 3 hosts cannot see /my data, and n1 is too loaded (cpu is 9, and the threshold is 8).",
      "必要: スロット 1 個。空きがありません。ホスト 3 台 はいずれも/my data を参照できません。また、n1 は高負荷です (cpu は 9 で、しきい値は 8 です)。" },
    { "Can never start: it needs 4G of memory, but the most on a host that suits it is 2G; ask for less, or add a host that has more.",
      "開始できません: 必要なのは メモリ 4G ですが、条件に合うホストでは最大 2G です。要求を減らすか、より多く持つホストを追加してください。" },
    { "node1 is quarantined.", "node1 は隔離されています。" },
    { "2 processes cannot be killed: a (1, waiting for a disk), b (2, waiting for a signal).",
      "2 個のプロセスを強制終了できません: a (1、ディスクを待機中), b (2、シグナルを待機中)。" },
  };

  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++)
    assert_translation (cases[i][0], cases[i][1]);
}

static void
test_system_errors (void)
{
  g_autofree char *expected =
      g_strconcat ("/a: b に書き込めません: ", dgettext ("libc", "Permission denied"), NULL);

  assert_translation ("Cannot write /a: b: Permission denied", expected);
}

static void
test_unknown_text_is_kept (void)
{
  static const char *const cases[] = { "",           " ",     ".",   "Out of memory", "Cats and two dogs.",
                                       "Two words.", "%s %n", "\xff" };
  g_autoptr (GString) maze = g_string_new ("Needs 1 slot; ");

  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++)
    assert_translation (cases[i], cases[i]);
  while (maze->len < 4000)
    g_string_append (maze, "a and b of c (d, and e is f; ");
  g_string_append (maze, "?.");
  assert_translation (maze->str, maze->str);
}

/* Even where the user's text is one of the master's own sentences. */
static void
test_users_text_is_kept (void)
{
  static const char *const cases[][4] = {
    { "Disabled: ", "", "無効: ", "" },
    { "node1 was disabled: ", "", "node1 を無効にしました: ", "" },
    { "Job 3: The health check failed: ", "", "ジョブ 3: ヘルスチェックに失敗しました: ", "" },
    { "The script “", "” is empty", "スクリプト“", "”は空です" },
  };
  static const char *const texts[] = { "The job was deleted",  "Fan. The host restarted.",
                                       "x: Permission denied", "n1, and n2 is disabled.",
                                       "<b>100%s</b> \\1",     "故障\n." };

  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++)
    for (gsize j = 0; j < G_N_ELEMENTS (texts); j++)
      {
        g_autofree char *english = g_strconcat (cases[i][0], texts[j], cases[i][1], NULL);
        g_autofree char *expected = g_strconcat (cases[i][2], texts[j], cases[i][3], NULL);

        assert_translation (english, expected);
      }
}

static gboolean
put_sample (const GMatchInfo *match, GString *result, gpointer n_arguments)
{
  g_autofree char *position = g_match_info_fetch (match, 1);
  g_autofree char *conversion = g_match_info_fetch (match, 2);
  guint number;

  if (*conversion == '%')
    {
      g_string_append_c (result, '%');
      return FALSE;
    }
  number = *position ? (guint) (*position - '0') : ++*(guint *) n_arguments;
  g_string_append_printf (result, *conversion == 's' ? "<%u>" : "%u", 100 + number);
  return FALSE;
}

static char *
fill_with_samples (const char *format)
{
  g_autoptr (GRegex) directive = g_regex_new ("%(\\d\\$|)[.*0-9lz]*([a-z%])", 0, 0, NULL);
  guint n_arguments = 0;

  return g_regex_replace_eval (directive, format, -1, 0, 0, put_sample, &n_arguments, NULL);
}

/* So no format hides another. The scheduler's phrases do not stand alone. */
static void
test_every_format_is_found (void)
{
  for (gsize i = 0; i < G_N_ELEMENTS (sources); i++)
    {
      const HelmMessageSource *source = &sources[i];
      g_autofree char *english = fill_with_samples (source->plural ? source->plural : source->singular);
      g_autofree char *expected = fill_with_samples (dgettext (GETTEXT_PACKAGE, source->singular));

      if (!strstr (source->singular, "%s%s") &&
          (!source->composed || (g_str_has_suffix (english, ".") && strchr (english, ' '))))
        assert_translation (english, expected);
    }
}

static void
test_nestings_are_current (void)
{
  for (const HelmNesting *nesting = helm_nestings; nesting->format; nesting++)
    {
      const char *found = NULL;

      for (gsize i = 0; i < G_N_ELEMENTS (sources); i++)
        if (g_str_equal (sources[i].singular, nesting->format))
          found = sources[i].singular;
      g_assert_cmpstr (found, ==, nesting->format);
    }
}

static GVariant *
pack_hosts (const char *reason)
{
  static char name[] = "Connecting…";
  HelmTableBuilder *table = helm_table_builder_new (helm_host_row_type ());
  HelmHostRow row = { .name = name, .reason = (char *) reason };

  helm_table_builder_add (table, &(HelmHostRow){ .name = name });
  helm_table_builder_add (table, &row);
  return g_variant_ref_sink (helm_dict_new ("hosts", helm_table_builder_end (table), "row",
                                            helm_host_row_pack (&row), "failed",
                                            g_variant_new_parsed ("{%s: %s}", name, reason), "values",
                                            g_variant_new_parsed ("{'reason': <%s>}", name), NULL));
}

static void
test_only_sentences_of_a_message_change (void)
{
  g_autoptr (GVariant) english = pack_hosts ("Connecting…");
  g_autoptr (GVariant) expected = pack_hosts ("接続中…");
  g_autoptr (GVariant) translated = helm_translate_body (english);

  g_assert_cmpvariant (translated, expected);
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_assert_cmpint (argc, ==, 2);
  g_setenv ("LANGUAGE", "ja", TRUE);
  g_assert_nonnull (setlocale (LC_ALL, "C.UTF-8"));
  bindtextdomain (GETTEXT_PACKAGE, argv[1]);
  g_assert_true (helm_sentences_are_translated ());

  g_test_add_func ("/sentences/examples", test_examples);
  g_test_add_func ("/sentences/system-errors", test_system_errors);
  g_test_add_func ("/sentences/unknown-text-is-kept", test_unknown_text_is_kept);
  g_test_add_func ("/sentences/users-text-is-kept", test_users_text_is_kept);
  g_test_add_func ("/sentences/every-format-is-found", test_every_format_is_found);
  g_test_add_func ("/sentences/nestings-are-current", test_nestings_are_current);
  g_test_add_func ("/sentences/only-sentences-change", test_only_sentences_of_a_message_change);
  return g_test_run ();
}
