/* What is left of the word of a user's own machine. */
#include "backend/hosts/suspicion.h"
#include "backend/lending/hearsay.h"

#include <math.h>

static void
test_facts (void)
{
  g_autoptr (HelmHostFacts) facts = helm_host_facts_new ();
  g_autofree char *commas = g_strnfill (999, ',');
  g_autofree char *padding = g_strnfill (1023, 'x');

  facts->arch = g_strdup ("lx\033[2J\n");
  facts->system = g_strconcat (padding, "é", padding, NULL);
  facts->cpu_model = g_strdup ("速い CPU");
  facts->gpus = g_strsplit (commas, ",", -1);
  facts->num_proc = G_MAXINT64;
  facts->mem_total = -1;
  facts->speed = NAN;
  helm_hearsay_limit_facts (facts);

  g_assert_cmpstr (facts->arch, ==, "lx?[2J?");
  g_assert_true (g_utf8_validate (facts->system, -1, NULL));
  g_assert_cmpint (g_utf8_strlen (facts->system, -1), ==, 1024);
  g_assert_cmpstr (facts->cpu_model, ==, "速い CPU");
  g_assert_null (facts->open_mpi);
  g_assert_cmpuint (g_strv_length (facts->gpus), ==, 256);
  g_assert_cmpint (facts->num_proc, ==, HELM_MAX_SLOTS);
  g_assert_cmpint (facts->mem_total, ==, 0);
  g_assert_cmpfloat (facts->speed, ==, 0);
}

static void
test_report (void)
{
  HelmReport honest = { .started_ms = 1800000000000, .ended_ms = 1800000004000, .exit_status = 137 };
  HelmReport forged = { .started_ms = G_MININT64, .ended_ms = G_MAXINT64, .user_s = INFINITY };

  helm_hearsay_limit_report (&honest, 5000);
  g_assert_cmpint (honest.ended_ms - honest.started_ms, ==, 4000);
  g_assert_cmpint (honest.exit_status, ==, 137);
  helm_hearsay_limit_report (&forged, 5000);
  g_assert_cmpint (forged.ended_ms - forged.started_ms, ==, 5000);
  g_assert_true (isfinite (forged.user_s));
}

static const char *
add (HelmSuspicion *suspicion, const char *host, gint64 job, gboolean succeeded)
{
  HelmOutcome outcome = {
    g_intern_string (host), job, 7, 7, succeeded, .hearsay = g_str_equal (host, "laptop")
  };
  g_autofree char *evidence = NULL;

  return helm_suspicion_add (suspicion, &outcome, &evidence);
}

static void
test_no_witness (void)
{
  g_autoptr (HelmSuspicion) suspicion = helm_suspicion_new ();

  for (int job = 1; job <= 20; job++)
    g_assert_null (add (suspicion, job % 2 ? "node" : "laptop", job, job % 2 == 0));
  g_assert_null (add (suspicion, "laptop", 21, FALSE));
  g_assert_cmpstr (add (suspicion, "other", 22, TRUE), ==, "node");
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/hearsay/facts", test_facts);
  g_test_add_func ("/hearsay/report", test_report);
  g_test_add_func ("/hearsay/no-witness", test_no_witness);
  return g_test_run ();
}
