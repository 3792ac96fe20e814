#include "common/error.h"
#include "common/host-names.h"
#include "random.h"

static void
test_expand (void)
{
  static const struct
  {
    const char *text, *want;
  } cases[] = {
    { "node1", "node1" },
    { "node[08-10]", "node08 node09 node10" },
    { "n[9-10,3]x", "n9x n10x n3x" },
    { "r[1-2]n[1-2]", "r1n1 r1n2 r2n1 r2n2" },
    { "n[1, 3 - 4]", "n1 n3 n4" },
    { "ana@n[1-2],desk.lab", "ana@n1 ana@n2 desk.lab" },
    { "a A b a", "a b" },
    { "fe80::1 10.0.0.[1-2]", "fe80::1 10.0.0.1 10.0.0.2" },
    { "\xef\xbb\xbfn1 # the first\r\n\r\n# n2\r\nn3\r\n", "n1 n3" },
  };

  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++)
    {
      g_autoptr (GError) error = NULL;
      g_auto (GStrv) hosts = helm_expand_hosts (cases[i].text, &error);
      g_autofree char *joined = NULL;

      g_assert_no_error (error);
      joined = g_strjoinv (" ", hosts);
      g_assert_cmpstr (joined, ==, cases[i].want);
    }
}

static void
test_refuse (void)
{
  static const struct
  {
    const char *text, *cause;
  } cases[] = {
    { " # only a comment", "No host" },
    { "n[3-1]", "not a range" },
    { "n[a-c]", "not a range" },
    { "n[1,]", "not a range" },
    { "n[1-2", "not a host name" },
    { "n[]", "not a host name" },
    { "-v", "not a host name" },
    { "ana@-v", "not a host name" },
    { "ana@", "not a host name" },
    { "@n", "not a host name" },
    { "a;b", "not a host name" },
    { "n[0-10000]", "more than 10000" },
    { "n[1-2000000000][1-2000000000]", "more than 10000" },
  };

  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++)
    {
      g_autoptr (GError) error = NULL;

      g_assert_null (helm_expand_hosts (cases[i].text, &error));
      g_assert_error (error, HELM_ERROR, HELM_ERROR_INVALID);
      g_assert_nonnull (strstr (error->message, cases[i].cause));
    }
}

static void
test_limits (void)
{
  g_auto (GStrv) most = helm_expand_hosts ("n[1-10000]", NULL);
  g_autofree char *long_name = g_strnfill (256, 'a');

  g_assert_cmpint (g_strv_length (most), ==, HELM_MAX_HOSTS);
  g_assert_null (helm_expand_hosts (long_name, NULL));
}

static void
test_host_of_address (void)
{
  g_assert_cmpstr (helm_address_get_host ("n1"), ==, "n1");
  g_assert_cmpstr (helm_address_get_host ("ana@lab.org@n1"), ==, "n1");
}

static void
test_results_are_plain_words (void)
{
  g_autoptr (GRegex) plain = g_regex_new ("^(\\w[\\w.@-]*@|\\.[\\w.@-]*@)?[\\w.:][\\w.:-]*$", 0, 0, NULL);
  guint n_accepted = 0;

  for (int round = 0; round < 20000; round++)
    {
      g_autofree char *text = random_text ("aa11[]-,@.: $'\n", 9);
      g_autoptr (GError) error = NULL;
      g_auto (GStrv) hosts = helm_expand_hosts (text, &error);

      g_assert_true (!hosts != !error);
      for (char **host = hosts; host && *host; host++, n_accepted++)
        g_assert_true (g_regex_match (plain, *host, 0, NULL));
    }
  g_assert_cmpuint (n_accepted, >, 1000);
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/host-names/expand", test_expand);
  g_test_add_func ("/host-names/refuse", test_refuse);
  g_test_add_func ("/host-names/limits", test_limits);
  g_test_add_func ("/host-names/host-of-address", test_host_of_address);
  g_test_add_func ("/host-names/results-are-plain-words", test_results_are_plain_words);
  return g_test_run ();
}
