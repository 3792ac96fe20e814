#include "config.h"

#include "cli/output.h"

#include <stdlib.h>

/* What @print writes to standard output for @text. */
static char *
capture (void (*print) (const char *text), const char *text)
{
  FILE *real = stdout;
  char *printed = NULL;
  size_t length;

  stdout = open_memstream (&printed, &length);
  print (text);
  fclose (stdout);
  stdout = real;
  return printed;
}

static void
print_cell (const char *text)
{
  helm_print_cell (text, 5);
}

static void
print_element (const char *text)
{
  helm_xml_leaf ("a", text, "b", text, NULL);
}

static char *
make_odd_text (void)
{
  static const char *const pieces[] = {
    "a",        " ",    "\t",       "\n",           "\033",         "語", "e\xcc\x81", "\xe3\x80\x80",
    "\xc2\x85", "\xff", "\xe8\xaa", "\xef\xbf\xbf", "\xed\xa0\x80", "<",  "&",         "\"",
    "'",        "]]>"
  };
  GString *text = g_string_new (NULL);

  for (int n = g_test_rand_int_range (0, 8); n > 0; n--)
    g_string_append (text, pieces[g_test_rand_int_range (0, G_N_ELEMENTS (pieces))]);
  return g_string_free (text, FALSE);
}

static void
test_cells (void)
{
  static const char *const cases[][2] = {
    { "ab", "ab    " },     { "abcdefg", "abcde " },     { "a b", "a_b   " },
    { "日本語", "日本  " }, { "\033[1m\xff", "?[1m? " },
  };

  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++)
    {
      g_autofree char *printed = capture (print_cell, cases[i][0]);

      g_assert_cmpstr (printed, ==, cases[i][1]);
    }
}

static void
test_any_cell_is_one_field_of_its_width (void)
{
  for (int round = 0; round < 2000; round++)
    {
      g_autofree char *text = make_odd_text ();
      g_autofree char *printed = capture (print_cell, text);
      gboolean padding = FALSE;
      int width = 0;

      g_assert_true (g_utf8_validate (printed, -1, NULL));
      for (const char *at = printed; *at; at = g_utf8_next_char (at))
        {
          gunichar c = g_utf8_get_char (at);

          padding = padding || g_unichar_isspace (c);
          g_assert_true (padding ? c == ' ' : g_unichar_isgraph (c));
          width += g_unichar_iszerowidth (c) ? 0 : 1 + g_unichar_iswide (c);
        }
      g_assert_cmpint (width, ==, 6);
    }
}

static void
test_any_element_is_well_formed (void)
{
  static const GMarkupParser parser = { 0 };

  for (int round = 0; round < 2000; round++)
    {
      g_autofree char *text = make_odd_text ();
      g_autofree char *printed = capture (print_element, text);
      g_autoptr (GMarkupParseContext) context = g_markup_parse_context_new (&parser, 0, NULL, NULL);

      g_assert_true (g_utf8_validate (printed, -1, NULL));
      g_assert_true (!strchr (printed, '\033') && !strstr (printed, "\xef\xbf\xbf") &&
                     !strstr (printed, "]]>"));
      g_assert_true (g_markup_parse_context_parse (context, printed, -1, NULL));
      g_assert_true (g_markup_parse_context_end_parse (context, NULL));
    }
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/output/cells", test_cells);
  g_test_add_func ("/output/any-cell-is-one-field-of-its-width", test_any_cell_is_one_field_of_its_width);
  g_test_add_func ("/output/any-element-is-well-formed", test_any_element_is_well_formed);
  return g_test_run ();
}
