/* From what the probe's program prints to links, shared links and broadcasts. */
#include "backend/network/results.h"
#include "tests/common/random.h"

#include <math.h>

static const char *const two_hosts[] = { "a", "b", NULL };
static const char *const four_hosts[] = { "a", "b", "c", "d", NULL };

/* Of a link that tc held to 50 Mbit/s with a burst of 32 KiB. TCP over Ethernet carries 1448 bytes in 1514.
 */
static const char shaped[] = "point 4 0.000007160\npoint 64 0.000007170\npoint 1024 0.000007281\n"
                             "point 8192 0.0006626\npoint 65536 0.005827\npoint 131072 0.01681\n"
                             "point 262144 0.03874\npoint 524288 0.08263\ndone\n";

static HelmPair *
read_pair (const char *output, gint64 silent_s)
{
  return helm_result_to_pair (&(HelmTrialResult){ 1, two_hosts, output, silent_s });
}

static void
test_shaped_link (void)
{
  g_autofree char *noisy = g_strconcat ("[a:1] UCX WARN point 1 1\npoint of view\n", shaped, "bye\n", NULL);
  g_autoptr (HelmPair) pair = read_pair (noisy, 0);

  g_assert_cmpint (pair->state, ==, HELM_LINK_OK);
  g_assert_cmpfloat_with_epsilon (pair->bandwidth_bytes_per_s / (50e6 / 8 * 1448 / 1514), 1, 0.005);
  g_assert_cmpfloat_with_epsilon (pair->latency_us, 7.16, 0.01);
}

/* From a fast fabric to a wide-area link, with MPI's handshake before large messages, and a little noise. */
static void
test_random_lines (void)
{
  for (int round = 0; round < 500; round++)
    {
      double latency_s = pow (10, g_test_rand_double_range (-6, -2));
      double bandwidth = fmin (pow (10, g_test_rand_double_range (6, 10)), 5e5 / latency_s);
      int n_handshakes = 2 * random_up_to (1);
      g_autoptr (GString) output = g_string_new (NULL);
      g_autoptr (HelmPair) pair = NULL;

      for (int bytes = 4; bytes <= 4 << 20; bytes *= bytes < 1024 ? 16 : bytes < 65536 ? 8 : 2)
        g_string_append_printf (output, "point %d %.12f\n", bytes,
                                (bytes / bandwidth + latency_s * (bytes > 65536 ? 1 + n_handshakes : 1)) *
                                    g_test_rand_double_range (1, 1.01));
      pair = read_pair (g_string_append (output, "done\n")->str, 0);
      g_assert_cmpfloat_with_epsilon (pair->bandwidth_bytes_per_s / bandwidth, 1, 0.03);
      g_assert_cmpfloat_with_epsilon (pair->latency_us * 1e-6, latency_s, 0.03 * latency_s + 1 / bandwidth);
    }
}

static void
test_failures (void)
{
  static const struct
  {
    const char *output;
    gint64 silent_s;
    const char *reason;
  } cases[] = {
    { "", 10, "Nothing came through for 10 s" },
    { "point 4 1e-5\npoint 64 1e-5\npoint 1024 1e-5\n", 10, "Messages of 1024 bytes passed" },
    { "[a][[1,1],0][f.c:1:f] Unable to connect to the peer 10.0.0.2 on port 1024: No route to host\n", 10,
      "Open MPI said: Unable to connect" },
    { "sh: 1: mpirun: not found\x1b\n", 0, "The trial did not start: sh: 1: mpirun: not found?" },
    { "point 4 1e-5\ndone\n", 0, "broke off" },
    { "point 9 1\npoint 8 1\npoint 7 1\npoint 6 1\npoint 5 1\npoint 4 1\ndone\n", 0, "broke off" },
    { "point 1 nan\npoint 2 -1\npoint 3 0\npoint 4 1e999\npoint 5 1\npoint 6 1\ndone\n", 0, "broke off" },
  };

  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++)
    {
      g_autoptr (HelmPair) pair = read_pair (cases[i].output, cases[i].silent_s);

      g_assert_cmpint (pair->state, ==, HELM_LINK_FAILED);
      g_assert_nonnull (strstr (pair->reason, cases[i].reason));
    }
}

/* When ranks wait out each other's time slices, times say nothing of the size. */
static void
test_flat_times (void)
{
  g_autoptr (HelmPair) pair = read_pair ("point 4 .004\npoint 64 .004\npoint 1024 .004\npoint 1000000 .004\n"
                                         "point 2000000 .004\npoint 4000000 .004\ndone\n",
                                         0);

  g_assert_cmpfloat_with_epsilon (pair->bandwidth_bytes_per_s, 4e9, 1);
}

static void
test_sharing (void)
{
  HelmTrialResult result = { 2, four_hosts, "met\nrates 1000 510\nrates 1000 950\ndone\n" };
  g_autoptr (GPtrArray) rows = helm_result_to_sharing (&result);
  g_autoptr (GPtrArray) none = helm_result_to_sharing (&(HelmTrialResult){ 1, two_hosts, result.output });

  g_assert_cmpuint (rows->len, ==, 2);
  g_assert_true (((HelmSharing *) rows->pdata[0])->shared);
  g_assert_false (((HelmSharing *) rows->pdata[1])->shared);
  g_assert_cmpstr (((HelmSharing *) rows->pdata[1])->from, ==, "c");
  g_assert_cmpuint (none->len, ==, 0);
}

/* With 4 ranks, 1 ms and 1 MB/s, a megabyte takes 3.003 s, 2.002 s and 1.505 s in the three models. */
static void
test_broadcast (void)
{
  static const char *const nearest[] = { "flat-tree", "binomial-tree", "scatter-allgather" };
  HelmTrialResult result = { 1, four_hosts, "point 1e6 2.9\npoint 1e6 2.1\npoint 1e6 1.6\ndone\n" };
  g_autoptr (HelmMap) map = helm_map_new ();
  g_autoptr (GPtrArray) rows = NULL;

  helm_map_put (map, helm_pair_copy (&(HelmPair){ (char *) "a", (char *) "b", HELM_LINK_OK, 1000, 1e6 }));
  rows = helm_result_to_broadcasts (&result, map);
  g_assert_cmpuint (rows->len, ==, G_N_ELEMENTS (nearest));
  for (gsize i = 0; i < G_N_ELEMENTS (nearest); i++)
    {
      const HelmBroadcast *row = rows->pdata[i];

      g_assert_cmpfloat_with_epsilon (row->flat_tree_s, 3.003, 1e-9);
      g_assert_cmpfloat_with_epsilon (row->binomial_tree_s, 2.002, 1e-9);
      g_assert_cmpfloat_with_epsilon (row->scatter_allgather_s, 1.505, 1e-9);
      g_assert_cmpstr (row->nearest, ==, nearest[i]);
    }
}

static void
test_units (void)
{
  g_autofree char *rounded_up = helm_format_bandwidth (999.7e3);
  g_autofree char *huge = helm_format_bandwidth (2.5e12);
  g_autofree char *delay = helm_format_delay (0.01234);

  g_assert_cmpstr (rounded_up, ==, "1 MB/s");
  g_assert_cmpstr (huge, ==, "2500 GB/s");
  g_assert_cmpstr (delay, ==, "12.3 ms");
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/results/shaped-link", test_shaped_link);
  g_test_add_func ("/results/random-lines", test_random_lines);
  g_test_add_func ("/results/failures", test_failures);
  g_test_add_func ("/results/flat-times", test_flat_times);
  g_test_add_func ("/results/sharing", test_sharing);
  g_test_add_func ("/results/broadcast", test_broadcast);
  g_test_add_func ("/results/units", test_units);
  return g_test_run ();
}
