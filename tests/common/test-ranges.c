#include "common/error.h"
#include "common/ranges.h"
#include "random.h"

#define N_BITS 60

static void
assert_equals_bitmap (const HelmRanges *ranges, guint64 bits)
{
  for (int number = -1; number <= N_BITS; number++)
    g_assert_cmpint (helm_ranges_contains (ranges, number), ==, number >= 0 && (bits >> number & 1));
  g_assert_cmpint (helm_ranges_count (ranges), ==, __builtin_popcountll (bits));
  /* As few runs as can be: one for each member whose predecessor is none. */
  g_assert_cmpint (ranges->n_runs, ==, __builtin_popcountll (bits & ~(bits << 1)));
}

static guint64
change_at_random (HelmRanges *ranges, guint64 bits, int n_changes)
{
  for (int i = 0; i < n_changes; i++)
    {
      int first = random_up_to (N_BITS - 1);
      int length = random_up_to (MIN (12, N_BITS - first));
      guint64 mask = ((G_GUINT64_CONSTANT (1) << length) - 1) << first;
      gboolean adding = g_test_rand_bit ();

      (adding ? helm_ranges_add : helm_ranges_remove) (ranges, first, first + length - 1);
      bits = adding ? bits | mask : bits & ~mask;
      assert_equals_bitmap (ranges, bits);
    }
  return bits;
}

static void
test_matches_a_bitmap (void)
{
  for (int round = 0; round < 1500; round++)
    {
      g_auto (HelmRanges) a = { 0 };
      g_auto (HelmRanges) b = { 0 };
      guint64 a_bits = change_at_random (&a, 0, random_up_to (20));
      guint64 b_bits = change_at_random (&b, 0, random_up_to (20));
      void (*operations[]) (HelmRanges *, const HelmRanges *) = { helm_ranges_unite, helm_ranges_subtract,
                                                                  helm_ranges_intersect };
      guint64 results[] = { a_bits | b_bits, a_bits & ~b_bits, a_bits & b_bits };

      operations[round % 3](&a, &b);
      assert_equals_bitmap (&a, results[round % 3]);
      assert_equals_bitmap (&b, b_bits);
      change_at_random (&a, results[round % 3], 3);
    }
}

static void
test_largest_array (void)
{
  g_auto (HelmRanges) ranges = { 0 };

  helm_ranges_add (&ranges, 1, HELM_MAX_TASK_ID);
  helm_ranges_remove (&ranges, 5, 5);
  g_assert_cmpint (helm_ranges_count (&ranges), ==, HELM_MAX_TASK_ID - 1);
  g_assert_cmpint (ranges.n_runs, ==, 2);
}

static void
test_format (void)
{
  g_auto (HelmRanges) ranges = { 0 };
  g_autofree char *empty = helm_ranges_format (&ranges, 0, 1);
  g_autofree char *stepped = NULL;

  helm_ranges_add (&ranges, 7, 7);
  helm_ranges_add (&ranges, 0, 2);
  stepped = helm_ranges_format (&ranges, 10, 5);
  g_assert_cmpstr (empty, ==, "");
  g_assert_cmpstr (stepped, ==, "10-20:5,45");
}

static void
test_task_range (void)
{
  static const struct
  {
    const char *text;
    gint64 first, last, step;
  } cases[] = {
    { "7", 7, 7, 1 },
    { "1-10", 1, 10, 1 },
    { "2-10:3", 2, 8, 3 },
    { "1-5:100", 1, 1, 100 },
    { "1-2147483647", 1, G_MAXINT32, 1 },
    { "" },
    { "0-5" },
    { "5-1" },
    { "1-" },
    { "-1" },
    { "1-5:0" },
    { "1-5:" },
    { "1-5:2:3" },
    { "1,2" },
    { "1-2147483648" },
  };

  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++)
    {
      g_autoptr (GError) error = NULL;
      gint64 first, last, step;

      g_assert_cmpint (helm_parse_task_range (cases[i].text, &first, &last, &step, &error), ==,
                       cases[i].step > 0);
      if (error)
        {
          g_assert_error (error, HELM_ERROR, HELM_ERROR_INVALID);
          continue;
        }
      g_assert_cmpint (first, ==, cases[i].first);
      g_assert_cmpint (last, ==, cases[i].last);
      g_assert_cmpint (step, ==, cases[i].step);
    }
}

static gsize
assert_stored_whole (const HelmRanges *ranges, gint64 end)
{
  g_auto (HelmRanges) read = { 0 };
  gsize size;
  g_autofree guint8 *bytes = helm_ranges_encode (ranges, &size);

  g_assert_true (helm_ranges_decode (&read, bytes, size, end));
  g_assert_cmpmem (read.runs, read.n_runs * sizeof (HelmRun), ranges->runs,
                   ranges->n_runs * sizeof (HelmRun));
  helm_ranges_clear (&read);
  if (ranges->n_runs == 0)
    return size;
  g_assert_false (helm_ranges_decode (&read, bytes, size - 1, end));
  helm_ranges_clear (&read);
  g_assert_false (helm_ranges_decode (&read, bytes, size, ranges->runs[ranges->n_runs - 1].last));
  return size;
}

static void
test_stored_form (void)
{
  g_auto (HelmRanges) stepped = { 0 };

  for (int round = 0; round < 2000; round++)
    {
      g_auto (HelmRanges) ranges = { 0 };
      gint64 scale = round % 4 ? 1 : 40000000;

      for (int n = g_test_rand_int_range (0, 30); n > 0; n--)
        {
          gint64 first = g_test_rand_int_range (0, 50) * scale;

          helm_ranges_add (&ranges, first, first + g_test_rand_int_range (0, 2));
        }
      assert_stored_whole (&ranges, 51 * scale);
    }
  for (gint64 i = 0; i < 20000; i += 2)
    helm_ranges_add (&stepped, i, i);
  g_assert_cmpuint (assert_stored_whole (&stepped, 20000), <, 10);
}

static void
test_damaged_bytes_give_a_set_or_fail (void)
{
  for (int round = 0; round < 20000; round++)
    {
      static const guint8 alphabet[] = { 0, 1, 2, 3, 0x7f, 0x81, 0xff, 0xff };
      g_auto (HelmRanges) ranges = { 0 };
      guint8 bytes[14];
      gsize size = g_test_rand_int_range (1, sizeof bytes);

      for (gsize i = 0; i < size; i++)
        bytes[i] = alphabet[g_test_rand_int_range (0, sizeof alphabet)];
      if (helm_ranges_decode (&ranges, bytes, size, 1000))
        for (guint i = 0; i < ranges.n_runs; i++)
          g_assert_true (ranges.runs[i].first >= (i > 0 ? ranges.runs[i - 1].last + 2 : 0) &&
                         ranges.runs[i].first <= ranges.runs[i].last && ranges.runs[i].last < 1000);
    }
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/ranges/matches-a-bitmap", test_matches_a_bitmap);
  g_test_add_func ("/ranges/largest-array", test_largest_array);
  g_test_add_func ("/ranges/format", test_format);
  g_test_add_func ("/ranges/task-range", test_task_range);
  g_test_add_func ("/ranges/stored-form", test_stored_form);
  g_test_add_func ("/ranges/damaged-bytes-give-a-set-or-fail", test_damaged_bytes_give_a_set_or_fail);
  return g_test_run ();
}
