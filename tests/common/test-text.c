#include "common/text.h"
#include "random.h"

static void
test_split_list (void)
{
  static const struct
  {
    const char *text, *want;
  } cases[] = {
    { NULL, "" },
    { "", "" },
    { "none", "" },
    { " ,, ", "" },
    { "a", "a" },
    { "a,b c\t\r\nd,", "a|b|c|d" },
    { "n[1,2] m", "n[1,2]|m" },
    { "4,[a=1],[b=2]", "4|[a=1]|[b=2]" },
    { "n[1, 2", "n[1, 2" },
  };

  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++)
    {
      g_auto (GStrv) items = helm_split_list (cases[i].text);
      g_autofree char *joined = g_strjoinv ("|", items);

      g_assert_cmpstr (joined, ==, cases[i].want);
    }
}

static void
test_pairs (void)
{
  const char *pairs[] = { "ab=1", "a=2", "b", "c=", "a=x=y", NULL };
  g_autofree char *name = NULL;
  g_autofree char *bare = NULL;

  g_assert_cmpstr (helm_pairs_get ((char **) pairs, "a"), ==, "x=y");
  g_assert_cmpstr (helm_pairs_get ((char **) pairs, "c"), ==, "");
  g_assert_null (helm_pairs_get ((char **) pairs, "b"));
  g_assert_null (helm_pairs_get (NULL, "a"));
  g_assert_cmpstr (helm_pair_split ("a=x=y", &name), ==, "x=y");
  g_assert_cmpstr (name, ==, "a");
  g_assert_null (helm_pair_split ("b", &bare));
  g_assert_cmpstr (bare, ==, "b");
}

static void
test_names_sort_by_number (void)
{
  g_assert_cmpint (helm_compare_names ("node2", "node10"), <, 0);
  g_assert_cmpint (helm_compare_names ("node10", "node09"), >, 0);
  g_assert_cmpint (helm_compare_names ("node1", "node1"), ==, 0);
}

static void
test_printable (void)
{
  g_autofree char *escape = helm_printable ("\033[2J日本\n\xc2\x9b");

  g_assert_cmpstr (escape, ==, "?[2J日本??");
  for (int round = 0; round < 2000; round++)
    {
      g_autofree char *bytes = random_text ("a\033\r\x7f\xc2\x9b\xe6\x97\xa5\xff", 12);
      g_autofree char *text = helm_printable (bytes);

      g_assert_true (g_utf8_validate (text, -1, NULL));
      for (const char *at = text; *at; at = g_utf8_next_char (at))
        g_assert_false (g_unichar_iscntrl (g_utf8_get_char (at)));
    }
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/text/split-list", test_split_list);
  g_test_add_func ("/text/pairs", test_pairs);
  g_test_add_func ("/text/names-sort-by-number", test_names_sort_by_number);
  g_test_add_func ("/text/printable", test_printable);
  return g_test_run ();
}
