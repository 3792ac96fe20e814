#include "backend/hosts/suspicion.h"

static const char *
add (HelmSuspicion *suspicion, const char *host, gint64 job, guint script, guint work, gboolean succeeded)
{
  g_autofree char *evidence = NULL;
  const char *culprit = helm_suspicion_add (
      suspicion, &(HelmOutcome){ g_intern_string (host), job, script, work, succeeded }, &evidence);

  g_assert_true ((culprit == NULL) == (evidence == NULL));
  return culprit;
}

static void
test_same_work_elsewhere (void)
{
  g_autoptr (HelmSuspicion) suspicion = helm_suspicion_new ();

  for (int job = 1; job <= 3; job++)
    g_assert_null (add (suspicion, "bad", job, 7, 7, FALSE));
  g_assert_cmpstr (add (suspicion, "good", 4, 7, 7, TRUE), ==, "bad");
  g_assert_null (add (suspicion, "bad", 5, 7, 7, FALSE));
}

static void
test_different_scripts (void)
{
  g_autoptr (HelmSuspicion) suspicion = helm_suspicion_new ();
  const char *culprit = NULL;

  for (guint job = 1; job <= 9 && !culprit; job++)
    culprit = add (suspicion, job % 4 ? "bad" : "good", job, job, job, job % 4 == 0);
  g_assert_cmpstr (culprit, ==, "bad");
}

static void
test_broken_batch_on_the_one_free_host (void)
{
  g_autoptr (HelmSuspicion) suspicion = helm_suspicion_new ();

  for (guint job = 6; job <= 40; job++)
    g_assert_null (add (suspicion, "free", job, job, job, FALSE));
  for (guint job = 1; job <= 5; job++)
    g_assert_null (add (suspicion, "busy", job, job, job, TRUE));
}

/* Healthy hosts, sound jobs, and one user's broken script and half-broken array, placed anyhow. */
static void
test_healthy_hosts_are_never_blamed (void)
{
  static const char *const hosts[] = { "a", "b", "c", "d" };

  for (guint32 seed = 0; seed < 200; seed++)
    {
      g_autoptr (GRand) rand = g_rand_new_with_seed (seed);
      g_autoptr (HelmSuspicion) suspicion = helm_suspicion_new ();
      int n_hosts = g_rand_int_range (rand, 1, 5);

      for (guint job = 2; job < 150; job++)
        {
          const char *any = hosts[g_rand_int_range (rand, 0, n_hosts)];

          if (g_rand_boolean (rand))
            g_assert_null (add (suspicion, seed % 2 ? hosts[0] : any, job, 1000, 1000 + job % 3, FALSE));
          else if (g_rand_boolean (rand))
            g_assert_null (add (suspicion, any, 1, 2000, 2000, g_rand_boolean (rand)));
          else
            g_assert_null (add (suspicion, seed % 2 ? hosts[n_hosts - 1] : any, job, job % 5, job, TRUE));
        }
    }
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/suspicion/same-work", test_same_work_elsewhere);
  g_test_add_func ("/suspicion/different-scripts", test_different_scripts);
  g_test_add_func ("/suspicion/broken-batch", test_broken_batch_on_the_one_free_host);
  g_test_add_func ("/suspicion/healthy", test_healthy_hosts_are_never_blamed);
  return g_test_run ();
}
