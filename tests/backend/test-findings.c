/* The host checks whose causes the test hosts cannot have: they share one clock, one disk and one list of
 * groups. */
#include "backend/hosts/check/findings.h"
#include "common/text.h"

#include <math.h>

/* Takes @finding. */
static void
assert_finding (HelmCheck *finding, HelmCheckResult result, const char *words)
{
  if (finding->result != result || !strstr (finding->message, words))
    g_test_fail_printf ("Wanted %d with “%s”, got %d: %s", result, words, (int) finding->result,
                        finding->message);
  helm_check_free (finding);
}

static void
test_clock (void)
{
  static const struct
  {
    gint64 time_ms, answered_ms;
    HelmCheckResult result;
    const char *words;
  } cases[] = {
    { 1999, 0, HELM_CHECK_PASSED, "agrees" },
    { 9000, 10000, HELM_CHECK_PASSED, "agrees" },
    { 3000, 1000, HELM_CHECK_WARNING, "2 s ahead" },
    { -5000, 10000, HELM_CHECK_WARNING, "5 s behind" },
    { -3600000, 0, HELM_CHECK_FAILED, "3600 s behind" },
    { G_MININT64, 0, HELM_CHECK_FAILED, "behind" },
  };

  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++)
    {
      g_autoptr (GVariant) inspection =
          g_variant_ref_sink (helm_dict_new ("time_ms", g_variant_new_int64 (cases[i].time_ms), NULL));

      assert_finding (helm_judge_clock (inspection, 0, cases[i].answered_ms), cases[i].result,
                      cases[i].words);
    }
}

static void
test_user (void)
{
  static const struct
  {
    const char *inspection;
    HelmCheckResult result;
    const char *words;
  } cases[] = {
    { "{'user': <'ana'>, 'uid': <int64 1000>, 'groups': <['video', 'lab', 'data']>}", HELM_CHECK_PASSED,
      "ana (uid 1000)" },
    { "{'user': <'ana'>, 'uid': <int64 1001>, 'groups': <['lab', 'data']>}", HELM_CHECK_WARNING,
      "ana (uid 1001) here" },
    { "{'user': <'ana'>, 'uid': <int64 1000>, 'groups': <['data']>}", HELM_CHECK_WARNING, ": lab." },
    { "{'user': <'ana'>, 'uid': <int64 1000>}", HELM_CHECK_WARNING, ": lab, data." },
  };
  g_auto (GStrv) groups = helm_split_list ("lab data");

  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++)
    {
      g_autoptr (GVariant) inspection =
          g_variant_parse (G_VARIANT_TYPE_VARDICT, cases[i].inspection, NULL, NULL, NULL);

      assert_finding (helm_judge_user (inspection, &(HelmIdentity){ "ana", 1000, groups }), cases[i].result,
                      cases[i].words);
    }
}

static void
test_software_and_space (void)
{
  assert_finding (helm_judge_open_mpi (NULL, NULL), HELM_CHECK_WARNING, "not on the login’s PATH");
  assert_finding (helm_judge_scratch (5 << 20), HELM_CHECK_WARNING, "only 5M free");
  assert_finding (helm_judge_scratch (1 << 30), HELM_CHECK_PASSED, "1G free");
  assert_finding (helm_judge_scratch (NAN), HELM_CHECK_PASSED, "writable.");
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/findings/clock", test_clock);
  g_test_add_func ("/findings/user", test_user);
  g_test_add_func ("/findings/software-and-space", test_software_and_space);
  return g_test_run ();
}
