#include "backend/hosts/network.h"
#include "common/text.h"

static void
test_choice (void)
{
  static const struct
  {
    const char *first, *second, *ssh, *want;
  } cases[] = {
    { "10.0.0.1/24", "10.0.0.2/24", NULL, "10.0.0.0/24" },
    { "172.17.0.1/16 10.0.0.1/24", "172.17.0.1/16 10.0.0.2/24", NULL, "10.0.0.0/24" },
    { "192.168.1.1/24 10.0.0.1/8", "192.168.1.2/24 10.2.0.2/8", "10.2.0.2", "10.0.0.0/8" },
    { "192.168.1.1/24 10.0.0.1/8", "192.168.1.2/24 10.2.0.2/8", "203.0.113.9", "192.168.1.0/24" },
    { "10.0.0.1/24", "10.0.1.2/24", NULL, NULL },
    { "172.17.0.1/16", "172.17.0.1/16", NULL, NULL },
    { "nonsense 10.0.0.1/99", "10.0.0.2/24", NULL, NULL },
    { "10.0.0.1/24", "", NULL, NULL },
  };

  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++)
    {
      g_auto (GStrv) first = helm_split_list (cases[i].first);
      g_auto (GStrv) second = helm_split_list (cases[i].second);
      const HelmHostFacts *hosts[] = { &(HelmHostFacts){ .addresses = first },
                                       &(HelmHostFacts){ .addresses = second,
                                                         .ssh_address = (char *) cases[i].ssh } };
      g_autofree char *subnet = helm_choose_subnet (hosts, G_N_ELEMENTS (hosts));

      g_assert_cmpstr (subnet, ==, cases[i].want);
    }
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/network/choice", test_choice);
  return g_test_run ();
}
