#include "backend/scheduler/formula.h"
#include "backend/scheduler/pattern.h"
#include "common/text.h"

static char *
describe_formula (const char *text)
{
  g_autoptr (GError) error = NULL;
  g_autoptr (GArray) terms = sched_formula_parse (text, &error);
  GString *result = g_string_new (terms ? "" : strstr (error->message, "position"));

  for (guint i = 0; terms && i < terms->len; i++)
    {
      const SchedTerm *term = &g_array_index (terms, SchedTerm, i);

      g_string_append_printf (result, "%+.17g%s%s", term->weight, term->name ? "*" : "",
                              helm_or_empty (term->name));
    }
  return g_string_free (result, FALSE);
}

static void
test_formulas (void)
{
  static const char *const cases[][2] = {
    { "np_load_avg", "+1*np_load_avg" },
    { " cpu * 0.5+ .25*io\t-mem_free/4 + 3\r\n", "+0.5*cpu+0.25*io-0.25*mem_free+3" },
    { "-$slots", "-1*slots" },
    { "cpu*-2 - -io*1e2", "-2*cpu+100*io" },
    { "infiniband+nan", "+1*infiniband+1*nan" },
    { "", "position 1: a name or a number is expected" },
    { "cpu +", "position 6: a name or a number is expected" },
    { "cpu ** 2", "position 6: a name or a number is expected" },
    { "cpu io", "position 5: +, -, * or / is expected" },
    { "cpu*io", "position 5: a value can only be multiplied by a number" },
    { "1/cpu", "position 3: a number is expected" },
    { "cpu/0", "position 5: this divides by zero" },
    { "cpu*0,5", "position 6: write decimals with a point, and join values with + or -" },
    { "cpu*1e999", "position 5: the number is too large" },
    { "cpu×2", "position 4: +, -, * or / is expected" },
    { "$", "position 2: a name is expected" },
  };

  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++)
    {
      g_autofree char *result = describe_formula (cases[i][0]);

      g_assert_cmpstr (result, ==, cases[i][1]);
    }
}

static char *
make_noise (const char *alphabet)
{
  int length = g_test_rand_int_range (0, 12);
  char *text = g_malloc0 (length + 1);

  for (int i = 0; i < length; i++)
    text[i] = alphabet[g_test_rand_int_range (0, (int) strlen (alphabet))];
  return text;
}

/* Any text is refused at a position within it, or reads the same once written out. */
static void
test_formula_noise (void)
{
  for (int i = 0; i < 20000; i++)
    {
      g_autofree char *text = make_noise ("ab12.+-*/ ,(");
      g_autofree char *result = describe_formula (text);
      g_autofree char *again = describe_formula (result);

      if (g_str_has_prefix (result, "position "))
        g_assert_cmpuint (g_ascii_strtoull (result + strlen ("position "), NULL, 10) - 1, <=, strlen (text));
      else
        g_assert_cmpstr (again, ==, result);
    }
}

static void
test_patterns (void)
{
  static const struct
  {
    const char *pattern;
    gboolean matches;
  } cases[] = {
    { "lx-amd64", TRUE },        { "LX-AMD64", FALSE },    { "*64*", TRUE },
    { "sol*|lx*", TRUE },        { "lx*&!*64", FALSE },    { "lx* | sol* & *86", TRUE },
    { "(lx*|sol*)&*86", FALSE }, { "!(sol*|aix*)", TRUE }, { "lx-[!x]md6?", TRUE },
  };
  static const char *const malformed[] = { "", "lx*|", "(lx*", "lx*)", "&lx*", "lx*!" };
  g_autofree char *deep = g_strnfill (100000, '(');

  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++)
    g_assert_cmpint (sched_pattern_match (cases[i].pattern, "lx-amd64", FALSE), ==, cases[i].matches);
  for (gsize i = 0; i < G_N_ELEMENTS (malformed); i++)
    g_assert_false (sched_pattern_is_valid (malformed[i]) ||
                    sched_pattern_match (malformed[i], "lx-amd64", FALSE));
  g_assert_true (sched_pattern_match ("LX-*", "lx-amd64", TRUE));
  g_assert_false (sched_pattern_is_valid (deep));
}

static void
test_pattern_noise (void)
{
  for (int i = 0; i < 20000; i++)
    {
      g_autofree char *pattern = make_noise ("ab*?|&!() ");
      g_autofree char *opposite = g_strdup_printf ("!(%s)", pattern);

      if (sched_pattern_is_valid (pattern))
        g_assert_cmpint (sched_pattern_match (pattern, "ab", FALSE), !=,
                         sched_pattern_match (opposite, "ab", FALSE));
    }
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/formula/table", test_formulas);
  g_test_add_func ("/formula/noise", test_formula_noise);
  g_test_add_func ("/pattern/table", test_patterns);
  g_test_add_func ("/pattern/noise", test_pattern_noise);
  return g_test_run ();
}
