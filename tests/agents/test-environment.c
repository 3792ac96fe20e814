#include "config.h"

#include "agents/shepherd/environment.h"

#define PAIRS(...) ((char *const *) (const char *[]){ __VA_ARGS__, NULL })

static void
test_layers (void)
{
  g_autoptr (HelmEnvironment) env =
      helm_environment_new (PAIRS ("A=login", "AB=login", "HOME=/here", "USER=bo"));

  helm_environment_add_sent (env, PAIRS ("A=first", "A=x=\n\xff", "HOME=/there", "USER=other", "rubbish"),
                             PAIRS ("SGE_O_HOME=/there", "SGE_O_LOGNAME=ana"));
  helm_environment_prepend_path (env, "/q");
  helm_environment_prepend_path (env, "/q");
  g_assert_cmpstr (helm_environment_get (env, "A"), ==, "x=\n\xff");
  g_assert_cmpstr (helm_environment_get (env, "AB"), ==, "login");
  g_assert_cmpstr (helm_environment_get (env, "HOME"), ==, "/here");
  g_assert_cmpstr (helm_environment_get (env, "USER"), ==, "other");
  g_assert_cmpstr (helm_environment_get (env, "PATH"), ==, "/q:/usr/local/bin:/usr/bin:/bin");
  g_assert_null (helm_environment_get (env, "rubbish"));
}

static void
test_enclosing_job (void)
{
  g_autoptr (HelmEnvironment) outer = helm_environment_new (PAIRS ("OMPI_MCA_own=1", "PE=mpi"));
  g_autoptr (HelmEnvironment) inner = helm_environment_new (NULL);
  g_autoptr (HelmEnvironment) from_rank = helm_environment_new (NULL);
  g_autofree char **sent = NULL;

  helm_environment_set_noted (outer, PAIRS ("CUDA_VISIBLE_DEVICES=2"));
  helm_environment_set_noted (outer, PAIRS ("OMPI_MCA_kept=ours", "OMPI_MCA_changed=ours"));
  helm_environment_set (outer, "OMPI_MCA_changed", "theirs");
  sent = helm_environment_list (outer);
  helm_environment_add_sent (inner, sent, NULL);
  g_assert_cmpstr (helm_environment_get (inner, "OMPI_MCA_own"), ==, "1");
  g_assert_cmpstr (helm_environment_get (inner, "OMPI_MCA_changed"), ==, "theirs");
  g_assert_null (helm_environment_get (inner, "OMPI_MCA_kept"));
  g_assert_null (helm_environment_get (inner, "CUDA_VISIBLE_DEVICES"));
  g_assert_null (helm_environment_get (inner, "PE"));

  helm_environment_add_sent (from_rank, PAIRS ("OMPI_COMM_WORLD_RANK=0", "PMIX_RANK=0", "A=1"), NULL);
  g_assert_null (helm_environment_get (from_rank, "PMIX_RANK"));
  g_assert_cmpstr (helm_environment_get (from_rank, "A"), ==, "1");
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/environment/layers", test_layers);
  g_test_add_func ("/environment/enclosing-job", test_enclosing_job);
  return g_test_run ();
}
