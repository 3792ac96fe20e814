#include "common/quantity.h"
#include "random.h"

#include <math.h>

#define REFUSED NAN

typedef struct
{
  const char *text;
  double want;
} Case;

static void
check (gboolean (*parse) (const char *, double *), const Case *cases, gsize n_cases)
{
  for (const Case *c = cases; c < cases + n_cases; c++)
    {
      double value;

      if (!parse (c->text, &value))
        value = REFUSED;
      if (value != c->want && !(isnan (value) && isnan (c->want)))
        g_test_fail_printf ("“%s” gave %g, not %g", c->text, value, c->want);
    }
}

static void
test_number (void)
{
  static const Case cases[] = {
    { "0", 0 },         { "-1.5", -1.5 },   { "1e3", 1000 },      { ".5", 0.5 },
    { "", REFUSED },    { " 1", REFUSED },  { "1 ", REFUSED },    { "1,5", REFUSED },
    { "nan", REFUSED }, { "inf", REFUSED }, { "1e999", REFUSED },
  };

  check (helm_parse_number, cases, G_N_ELEMENTS (cases));
}

static void
test_time (void)
{
  static const Case cases[] = {
    { "90", 90 },           { "0.5", 0.5 },     { "1:30", 90 },
    { "1:30:00", 5400 },    { "1::", 3600 },    { "::5", 5 },
    { "08:09:00", 29340 },  { "0:90:0", 5400 }, { "infinity", INFINITY },
    { "", REFUSED },        { "-1", REFUSED },  { "1:-1", REFUSED },
    { "1:2:3:4", REFUSED }, { "1h", REFUSED },  { "1e30", REFUSED },
  };

  check (helm_parse_time, cases, G_N_ELEMENTS (cases));
}

static void
test_memory (void)
{
  static const Case cases[] = {
    { "512", 512 },
    { "1k", 1000 },
    { "1K", 1024 },
    { "2m", 2e6 },
    { "1.5G", 1610612736 },
    { "1t", 1e12 },
    { "1KB", 1024 },
    { "1kiB", 1024 },
    { "7B", 7 },
    { "INFINITY", INFINITY },
    { "", REFUSED },
    { "G", REFUSED },
    { "-1G", REFUSED },
    { "1 G", REFUSED },
    { "1GG", REFUSED },
    { "1X", REFUSED },
    { "99999999T", REFUSED },
  };

  check (helm_parse_memory, cases, G_N_ELEMENTS (cases));
}

static void
test_int (void)
{
  static const char *const refused[] = { "", "0", "11", "1.0", " 1", "1x", "0x5", "99999999999999999999" };
  gint64 value;

  g_assert_true (helm_parse_int ("010", 1, 10, &value));
  g_assert_cmpint (value, ==, 10);
  for (gsize i = 0; i < G_N_ELEMENTS (refused); i++)
    g_assert_false (helm_parse_int (refused[i], 1, 10, &value));
}

static void
test_bool (void)
{
  static const char *const words[][2] = {
    { "FALSE", "True" }, { "no", "YES" }, { "N", "y" }, { "off", "On" }, { "0", "1" }
  };
  gboolean value;

  for (gsize i = 0; i < G_N_ELEMENTS (words); i++)
    for (int want = FALSE; want <= TRUE; want++)
      {
        g_assert_true (helm_parse_bool (words[i][want], &value));
        g_assert_cmpint (value, ==, want);
      }
  g_assert_false (helm_parse_bool ("", &value));
  g_assert_false (helm_parse_bool ("2", &value));
}

static void
test_format (void)
{
  static const struct
  {
    char *(*format) (double);
    double value;
    const char *want;
  } cases[] = {
    { helm_format_time, 0, "00:00:00" },          { helm_format_time, 59.6, "00:01:00" },
    { helm_format_time, 360061, "100:01:01" },    { helm_format_time, INFINITY, "INFINITY" },
    { helm_format_memory, 1023, "1023" },         { helm_format_memory, 1024, "1K" },
    { helm_format_memory, 1610612736, "1.5G" },   { helm_format_memory, 0x1p50, "1024T" },
    { helm_format_memory, INFINITY, "INFINITY" },
  };

  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++)
    {
      g_autofree char *text = cases[i].format (cases[i].value);

      g_assert_cmpstr (text, ==, cases[i].want);
    }
}

static void
test_formats_read_back (void)
{
  for (int round = 0; round < 2000; round++)
    {
      double amount = floor (exp2 (g_test_rand_double_range (0, 39)));
      g_autofree char *time = helm_format_time (amount);
      g_autofree char *memory = helm_format_memory (amount);
      double value;

      g_assert_true (helm_parse_time (time, &value));
      g_assert_cmpfloat (value, ==, amount);
      g_assert_true (helm_parse_memory (memory, &value));
      g_assert_cmpfloat_with_epsilon (value / amount, 1, 0.051);
    }
}

static void
test_never_negative (void)
{
  for (int round = 0; round < 20000; round++)
    {
      g_autofree char *text = random_text ("019.:-+eKmiB", 6);
      double value;

      if (helm_parse_time (text, &value))
        g_assert_cmpfloat (value, >=, 0);
      if (helm_parse_memory (text, &value))
        g_assert_cmpfloat (value, >=, 0);
    }
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/quantity/number", test_number);
  g_test_add_func ("/quantity/time", test_time);
  g_test_add_func ("/quantity/memory", test_memory);
  g_test_add_func ("/quantity/int", test_int);
  g_test_add_func ("/quantity/bool", test_bool);
  g_test_add_func ("/quantity/format", test_format);
  g_test_add_func ("/quantity/formats-read-back", test_formats_read_back);
  g_test_add_func ("/quantity/never-negative", test_never_negative);
  return g_test_run ();
}
