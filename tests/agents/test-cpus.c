#include "config.h"

#include "agents/cpus.h"
#include "recording.h"

static void
test_binding (void)
{
  static const struct
  {
    const char *binding, *taken, *expected;
  } cases[] = {
    { "linear:1", "", "0 2" },
    { "linear:1", "0 2", "1 3" },
    { "linear:2", "", "0 1 2 3" },
    { "linear:2", "2", NULL },
    { "linear:1:1,0", "", "1 3" },
    { "linear:slots", "", "0 1 2 3" },
    { "explicit:1,0", "", "1 3" },
    { "explicit:1,0", "1", "0 2" },
    { "striding:2:5", "", "0 1 2 3" },
    { "linear:0", "", NULL },
    { "", "", NULL },
    { "linear:99999999999999999999", "", NULL },
  };
  g_autoptr (Recording) root = recording_new ("server");
  g_autofree char *sys = g_build_filename (root, "sys", NULL);
  g_auto (HelmTopology) topology = { 0 };
  cpu_set_t cpus;

  helm_cpus_parse (&cpus, "0-1,2,3\n");
  helm_topology_init (&topology, sys, &cpus);
  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++)
    {
      g_autofree char *chosen = NULL;

      helm_cpus_parse (&cpus, cases[i].taken);
      chosen = helm_topology_bind (&topology, cases[i].binding, 2, &cpus);
      g_assert_cmpstr (chosen, ==, cases[i].expected);
    }
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/cpus/binding", test_binding);
  return g_test_run ();
}
