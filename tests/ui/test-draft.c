#include "config.h"

#include "common/error.h"
#include "common/text.h"
#include "ui/submit/draft.h"
#include "ui/submit/job-options.h"

#include <glib/gstdio.h>

static char *
write_script (const char *directives)
{
  g_autofree char *text = g_strdup_printf ("#!/bin/sh\n#$ %s\ntrue\n", directives);
  char *path = g_build_filename (g_get_home_dir (), "job.sh", NULL);

  g_assert_true (g_file_set_contents (path, text, -1, NULL));
  return path;
}

static void
test_fields_override_directives (void)
{
  static const struct
  {
    const char *directives;
    gint64 ranks;
    const char *queue;
    const char *folder;
    const char *expected; /* pe, slots, queues and folder, with "~" for the script's */
  } cases[] = {
    { "-N plain", 0, NULL, NULL, " 0-0  ~" },
    { "-N plain", 1, NULL, NULL, " 0-0  ~" },
    { "-cwd", 4, "a.q", "/usr", "mpi 4-4 a.q /usr" },
    { "-pe smp 2-8 -q b.q -wd /etc", 0, NULL, NULL, "smp 2-8 b.q /etc" },
    { "-pe smp 2-8 -q b.q -wd /etc", 1, "a.q", "/usr", "smp 1-1 a.q /usr" },
    { "-q b.q -wd /no/such/folder", 0, "*", "/usr", " 0-0 * /usr" },
  };

  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++)
    {
      g_autofree char *path = write_script (cases[i].directives);
      HelmDraft draft = { path, NULL, cases[i].ranks, (char *) cases[i].queue, (char *) cases[i].folder };
      g_autoptr (GError) error = NULL;
      g_autoptr (HelmBuiltJob) job = helm_draft_build (&draft, NULL, &error);
      g_autofree char *queues = NULL;
      g_autofree char *found = NULL;

      g_assert_no_error (error);
      queues = g_strjoinv (",", (char **) helm_strv (job->spec->queues));
      found = g_strdup_printf ("%s %d-%d %s %s", helm_or_empty (job->spec->pe), (int) job->spec->slots_min,
                               (int) job->spec->slots_max, queues,
                               g_str_equal (job->spec->cwd, g_get_home_dir ()) ? "~" : job->spec->cwd);
      g_assert_cmpstr (found, ==, cases[i].expected);
    }
}

/* Changing one list makes the line start afresh, which must lose none of the script's other options. */
static void
test_options_survive_a_fresh_line (void)
{
  g_autofree char *path = write_script (
      "-N n -t 2-10:2 -tc 3 -S /bin/sh -wd /usr -v A=1,B=x -l h_rt=60,gpu=1 -q a.q -soft -l arch=x -q b.q -hard -masterq c.q "
      "-pe mpi 2- -binding linear:2 -R y -p -5 -a 203001020304.05 -hold_jid x,y -hold_jid_ok z -hold_jid_ad w -h -now y -r n "
      "-o o -e e -i i -j y -P p -A a -js 4 -ac k=v -M m@example.org -m be -notify");
  const char *changes[] = { "-l=h_rt=60", "-j=", NULL };
  g_autoptr (HelmBuiltJob) plain = helm_draft_build (&(HelmDraft){ path }, NULL, NULL);
  g_autoptr (HelmBuiltJob) changed =
      helm_draft_build (&(HelmDraft){ path, .options = (GStrv) changes }, NULL, NULL);
  g_autoptr (GVariant) difference =
      g_variant_ref_sink (helm_record_pack (helm_job_spec_type (), changed->spec, plain->spec));
  g_autoptr (GVariant) alteration =
      g_variant_ref_sink (helm_job_options_diff (plain->spec, (GStrv) changes, NULL));
  g_autofree char *text = g_variant_print (difference, FALSE);

  g_assert_cmpstr (text, ==, "{'join': <false>, 'resources': <['h_rt=60']>}");
  g_assert_cmpvariant (alteration, difference);
}

static void
test_other_options_are_only_options (void)
{
  static const char *const cases[] = { "other=-N",   "other=stray", "other=-", "other=-verify",
                                       "other=-w v", "other=-help", "-pe=mpi" };
  g_autofree char *path = write_script ("-N n");

  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++)
    {
      const char *options[] = { cases[i], NULL };
      g_autoptr (GError) error = NULL;

      g_assert_null (helm_draft_build (&(HelmDraft){ path, .options = (GStrv) options }, NULL, &error));
      g_assert_error (error, HELM_ERROR, HELM_ERROR_INVALID);
    }
}

static void
test_a_program_gets_mpirun (void)
{
  HelmDraft draft = { (char *) "/bin/true", (char *) " -q 'a b' $HOME " };
  g_autoptr (HelmBuiltJob) job = NULL;
  const char *arguments[] = { "-q", "a b", "$HOME", NULL };

  job = helm_draft_build (&draft, NULL, NULL);
  g_assert_nonnull (job);
  g_assert_true (job->spec->mpirun);
  g_assert_cmpint (job->spec->slots_min, ==, 1);
  g_assert_cmpstrv (job->spec->args, arguments);
}

static void
test_an_open_quote_is_refused (void)
{
  HelmDraft draft = { (char *) "/bin/true", (char *) "it's" };
  g_autoptr (GError) error = NULL;

  g_assert_null (helm_draft_build (&draft, NULL, &error));
  g_assert_error (error, HELM_ERROR, HELM_ERROR_INVALID);
}

int
main (int argc, char **argv)
{
  g_autofree char *home = g_dir_make_tmp (NULL, NULL);
  g_autofree char *script = g_build_filename (home, "job.sh", NULL);
  int status;

  g_setenv ("HOME", home, TRUE);
  g_unsetenv ("SGE_ROOT");
  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/draft/fields-override-directives", test_fields_override_directives);
  g_test_add_func ("/draft/a-program-gets-mpirun", test_a_program_gets_mpirun);
  g_test_add_func ("/draft/an-open-quote-is-refused", test_an_open_quote_is_refused);
  g_test_add_func ("/draft/options-survive-a-fresh-line", test_options_survive_a_fresh_line);
  g_test_add_func ("/draft/other-options-are-only-options", test_other_options_are_only_options);
  status = g_test_run ();
  g_remove (script);
  g_remove (home);
  return status;
}
