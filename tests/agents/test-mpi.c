#include "config.h"

#include "agents/mpi.h"
#include "common/text.h"
#include "recording.h"

static void
test_defaults_yield (void)
{
  static const struct
  {
    const char *home, *variable, *script;
    gboolean rdma;
    const char *mtl, *include;
  } cases[] = {
    { "bo", NULL, "html", FALSE, "^ofi,portals4,psm,psm2", "10.0.0.0/24" },
    { "bo", NULL, "", TRUE, NULL, "10.0.0.0/24" },
    { "ana", NULL, "", FALSE, NULL, NULL },
    { "bo", "OMPI_MCA_mtl=ofi", "", FALSE, NULL, "10.0.0.0/24" },
    { "bo", "OMPI_MCA_pml=cm", "", FALSE, NULL, "10.0.0.0/24" },
    { "bo", "OMPI_MCA_btl_tcp_if_exclude=lo", "", TRUE, NULL, NULL },
    { "bo", NULL, "mpirun --mca btl_tcp_if_exclude lo ./a", TRUE, NULL, NULL },
  };
  g_autoptr (Recording) root = recording_new ("open-mpi");
  g_autofree char *path = g_strdup_printf ("PATH=/nonexistent:%s/opt/bin", root);

  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++)
    {
      g_autofree char *home = g_strdup_printf ("HOME=%s/%s", root, cases[i].home);
      char *env[] = { path, home, (char *) cases[i].variable, NULL };
      g_auto (GStrv) settings = helm_mpi_read_settings (env);
      g_autoptr (GBytes) text = g_bytes_new (cases[i].script, strlen (cases[i].script));
      HelmMpiJob job = { .subnet = "10.0.0.0/24",
                         .parallel = TRUE,
                         .rdma = cases[i].rdma,
                         .settings = settings,
                         .env = env,
                         .text = text };
      g_auto (GStrv) defaults = helm_mpi_get_defaults (&job);

      g_assert_cmpstr (helm_pairs_get (defaults, "OMPI_MCA_mtl"), ==, cases[i].mtl);
      g_assert_cmpstr (helm_pairs_get (defaults, "OMPI_MCA_btl_tcp_if_include"), ==, cases[i].include);
      g_assert_cmpstr (helm_pairs_get (defaults, "OMPI_MCA_hwloc_base_binding_policy"), ==, "none");
      g_assert_cmpint (helm_pairs_get (defaults, "OMPI_MCA_orte_bound_at_launch") == NULL, ==, job.rdma);
      g_assert_null (helm_pairs_get (defaults, "OMPI_ALLOW_RUN_AS_ROOT"));
    }
}

static void
test_detection (void)
{
  g_autoptr (Recording) root = recording_new ("open-mpi");
  g_autofree char *sys = g_build_filename (root, "sys", NULL);
  g_autofree char *version = helm_mpi_parse_version ("mpirun (Open MPI) 4.1.4\n\nReport bugs");

  g_assert_cmpstr (version, ==, "4.1.4");
  g_assert_null (helm_mpi_parse_version ("HYDRA build details:\n    Version: 4.0.2\n"));
  g_assert_true (helm_mpi_has_rdma (sys));
  g_assert_false (helm_mpi_has_rdma (root));
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/mpi/defaults-yield", test_defaults_yield);
  g_test_add_func ("/mpi/detection", test_detection);
  return g_test_run ();
}
