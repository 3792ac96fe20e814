#include "config.h"

#include "common/submit/options.h"
#include "common/text.h"

#include <ftw.h>
#include <glib/gstdio.h>

/* Each test has a new, empty one. */
static char *folder;

static void
write_bytes (const char *name, const char *text, gssize length)
{
  g_autofree char *path = g_build_filename (folder, name, NULL);
  g_autofree char *parent = g_path_get_dirname (path);

  g_mkdir_with_parents (parent, 0700);
  g_unlink (path); /* writing in place does not truncate before GLib 2.78 */
  g_assert_true (g_file_set_contents_full (path, text, length, G_FILE_SET_CONTENTS_NONE, 0600, NULL));
}

static void
write_file (const char *name, const char *text)
{
  write_bytes (name, text, -1);
}

static HelmSubmission *
try_line (const char *line, GError **error)
{
  g_auto (GStrv) words = NULL;

  g_assert_true (g_shell_parse_argv (line, NULL, &words, NULL));
  if (g_str_equal (words[0], "qrsh"))
    return helm_submission_new_interactive (helm_strv (words + 1), folder, error);
  return helm_submission_new (helm_strv (words), folder, error);
}

static HelmSubmission *
read_line (const char *line)
{
  g_autoptr (GError) error = NULL;
  HelmSubmission *submission = try_line (line, &error);

  g_assert_no_error (error);
  return submission;
}

/* @expected is the field in GVariant's text form, or NULL for its default. */
static void
assert_field (const char *line, const char *field, const char *expected)
{
  g_autoptr (HelmSubmission) submission = read_line (line);
  g_autoptr (GVariant) spec = g_variant_ref_sink (helm_job_spec_pack (submission->spec));
  g_autoptr (GVariant) value = g_variant_lookup_value (spec, field, NULL);
  g_autofree char *text = value ? g_variant_print (value, FALSE) : NULL;

  g_test_message ("%s", line);
  g_assert_cmpstr (text, ==, expected);
}

static void
assert_refused (const char *line, const char *part)
{
  g_autoptr (GError) error = NULL;

  g_assert_null (try_line (line, &error));
  if (!strstr (error->message, part))
    g_error ("%s: “%s” lacks “%s”", line, error->message, part);
}

static void
test_options (void)
{
  static const char *const cases[][3] = {
    { "job.sh", "name", "'job.sh'" },
    { "job.sh -N x ''", "args", "[b'-N', b'x', b'']" },
    { "-b y ' /bin/echo a; b'", "name", "'echo'" },
    { "-b yes -shell no x", "no_shell", "true" },
    { "-shell n job.sh", "no_shell", NULL },
    { "-j y -j N job.sh", "join", NULL },
    { "-r n job.sh", "rerun", "1" },
    { "-h job.sh", "holds", "1" },
    { "-p -1023 job.sh", "priority", "-1023" },
    { "-a 203701020304.05 job.sh", "start_after_ms", "2114478245000" },
    { "-a 3701020304 job.sh", "start_after_ms", "2114478240000" },
    { "-t 1:10:4 job.sh", "task_last", "9" },
    { "-pe mpi 4 job.sh", "slots_max", "4" },
    { "-pe mpi 4- job.sh", "slots_max", "1000000" },
    { "-pe mpi -8 job.sh", "slots_min", "1" },
    { "-pe mpi 8,2,,4 job.sh", "slot_list", "'2,4,8'" },
    { "-pe mpi 6-,-2,3 job.sh", "slot_list", "'1-3,6-1000000'" },
    { "-pe mpi 8,2,4 job.sh", "slots_max", "8" },
    { "-l a=1,b -l a=2 job.sh", "resources", "['b', 'a=2']" },
    { "-soft -l a=1 -hard -l b=2 job.sh", "soft_resources", "['a=1']" },
    { "-q a -q b,a job.sh", "queues", "['b', 'a']" },
    { "-hold_jid '1 2,two words' job.sh", "after", "['1', '2', 'two words']" },
    { "-hold_jid 0 -hold_jid NONE -hold_jid '' job.sh", "after", NULL },
    { "-m e -m b,a job.sh", "mail_when", "'bea'" },
    { "-m be -m n job.sh", "mail_when", NULL },
    { "-ac a=1,b -dc a -ac c= job.sh", "context", "['b', 'c=']" },
    { "-ac a -sc b job.sh", "context", "['b']" },
    { "-v 'A=x=y,B=1,2, 3,TZ' job.sh", "env", "[b'A=x=y', b'B=1,2, 3', b'TZ=UTC']" },
    { "-v \"A='x,y',B=\" job.sh", "env", "[b\"A='x,y'\", b'B=']" },
    { "-binding set linear:2 job.sh", "binding", "'linear:2'" },
    { "-binding env linear:2 job.sh", "binding", NULL },
    { "-N a -clear job.sh", "name", "'job.sh'" },
    { "-h -wd '~/x/../y' job.sh", "cwd", "b'/nonexistent/y'" },
    { "-hold_jid 1 -wd '$HOME' job.sh", "cwd", "b'/nonexistent'" },
    { "/bin/sh", "no_shell", "true" },
    { "-pe mpi 2 /bin/sh", "mpirun", "true" },
    { "-pe smp 2 /bin/sh", "mpirun", NULL },
    { "-pe mpi 2 job.sh", "mpirun", NULL },
    { "qrsh", "name", "'QRLOGIN'" },
    { "qrsh -o log hostname", "stdout_path", NULL },
    { "qrsh hostname", "now", "true" },
    { "qrsh -now n hostname", "now", NULL },
    { "qrsh -inherit -nostdin node1 orted -x", "args", "[b'orted', b'-x']" },
  };

  write_file ("job.sh", "true\n");
  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++)
    assert_field (cases[i][0], cases[i][1], cases[i][2]);
}

static void
test_mistakes (void)
{
  static const char *const cases[][2] = {
    { "-zzz job.sh", "-zzz" },
    { "-N", "-N" },
    { "-pe mpi", "-pe" },
    { "-pe mpi 0 job.sh", "mpi 0" },
    { "-pe mpi 4-2 job.sh", "4-2" },
    { "-pe mpi - job.sh", "-pe" },
    { "-pe mpi '' job.sh", "-pe" },
    { "-t 0-3 job.sh", "0-3" },
    { "-p 1025 job.sh", "1025" },
    { "-j maybe job.sh", "maybe" },
    { "-b maybe job.sh", "maybe" },
    { "-a 203702300000 job.sh", "203702300000" },
    { "-w ee job.sh", "ee" },
    { "-m x job.sh", "-m" },
    { "-N a/b job.sh", "a/b" },
    { "-v =1 job.sh", "=1" },
    { "-binding fast job.sh", "fast" },
    { "-ckpt x job.sh", "-ckpt" },
    { "-inherit job.sh", "-inherit" },
    { "-b y", "command" },
    { "-wd nowhere job.sh", "nowhere" },
    { "-wd job.sh job.sh", "Not a directory" },
    { "-@ nowhere job.sh", "nowhere" },
    { "nowhere.sh", "nowhere.sh" },
    { ".", "Is a directory" },
    { "empty.sh", "empty" },
    { "wide.sh", "UTF-16" },
    { "value.sh", "value.sh:3" },
    { "quote.sh", "quote.sh:1" },
  };

  write_file ("job.sh", "true\n");
  write_file ("empty.sh", "");
  write_bytes ("wide.sh", "\xff\xfet\0r\0\n\0", 8);
  write_file ("value.sh", "#!/bin/sh\n\n#$ -p high\n");
  write_file ("quote.sh", "#$ -o \"a b\n");
  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++)
    assert_refused (cases[i][0], cases[i][1]);
}

static void
test_directives (void)
{
  static const char *const cases[][3] = {
    { "#$ -o \"a b\"/'c d' # it's a comment", "stdout_path", "b'a b/c d'" },
    { "#$-o a#b", "stdout_path", "b'a#b'" },
    { "#$\t-o\t/o'brien\\x", "stdout_path", "b\"/o'brien\\\\x\"" },
    { "true\n#$ -N late", "name", "'late'" },
    { " #$ -N a\n##$ -N b\n#$HOME/bin/tool\n#$\n", "name", "'job.sh'" },
    { "#$ -b y", "binary", NULL },
    { "#$ -soft -l a\n#$ -l b", "resources", "['b']" },
    { "#$ -soft\n#$ -l a -j y\n#$ -l b", "soft_resources", "['a', 'b']" },
  };

  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++)
    {
      write_file ("job.sh", cases[i][0]);
      assert_field ("job.sh", cases[i][1], cases[i][2]);
    }
  write_file ("job.sh", "#$ -N usual\n#PBS -N other\n");
  assert_field ("-C '#PBS' job.sh", "name", "'other'");
  assert_field ("-C '' job.sh", "name", "'job.sh'");
}

static void
test_order_of_sources (void)
{
  g_autofree char *home = g_build_filename (folder, "home", NULL);

  write_file ("default/common/sge_request", "-l a=site,b=site,c=site,d=site,e=site -q site");
  write_file ("home/.sge_request", "-l b=home,c=home,d=home,e=home\n-soft\n");
  write_file (".sge_request", "# A comment.\n-l c=folder,d=folder,e=folder -C '#%'\n");
  write_file ("job.sh", "#% -l d=script,e=script -q one -q two\n");
  g_setenv ("SGE_ROOT", folder, TRUE);
  g_setenv ("HOME", home, TRUE);

  assert_field ("-l e=line job.sh", "resources", "['a=site', 'b=home', 'c=folder', 'd=script', 'e=line']");
  assert_field ("job.sh", "queues", "['one', 'two']");
  assert_field ("-q line job.sh", "queues", "['line']");
  assert_field ("-clear -l e=line job.sh", "resources", "['e=line']");
  assert_field ("qrsh -inherit node1 true", "resources", NULL);

  g_unsetenv ("SGE_ROOT");
  g_setenv ("HOME", "/nonexistent", TRUE);
}

static void
test_named_variable_beats_exported (void)
{
  g_autoptr (HelmSubmission) submission = read_line ("-v TZ=other -V -b y true");

  g_assert_cmpstr (helm_pairs_get (submission->spec->env, "TZ"), ==, "other");
  g_assert_cmpstr (helm_pairs_get (submission->spec->env, "HOME"), ==, "/nonexistent");
  g_assert_cmpstr (helm_pairs_get (submission->spec->origin, "SGE_O_WORKDIR"), ==, folder);
}

static void
test_archive_stays_whole (void)
{
  static const char archive[] = "#$ -N unpack\nexit\n\0\r\n\xff\r";
  g_autoptr (HelmSubmission) submission = NULL;

  write_bytes ("job.sh", archive, sizeof archive);
  submission = read_line ("job.sh");
  g_assert_cmpstr (submission->spec->name, ==, "unpack");
  g_assert_cmpmem (g_bytes_get_data (submission->spec->script, NULL),
                   g_bytes_get_size (submission->spec->script), archive, sizeof archive);
}

static void
test_limits (void)
{
  g_autoptr (GString) many = g_string_new (NULL);

  for (int i = 0; i <= HELM_MAX_OPTIONS; i++)
    g_string_append (many, "#$ -cwd\n");
  write_file ("many.sh", many->str);
  write_file ("loop", "-@ loop -@ loop");
  assert_refused ("many.sh", "more than 10000 options");
  assert_refused ("-@ loop -b y true", "name itself");
  assert_refused ("/dev/zero", "limit of 16M");
  assert_refused ("-@ /dev/zero -b y true", "limit of 1M");
}

static const char *
pick (const char *const *choices, gsize n_choices)
{
  return choices[g_test_rand_int_range (0, (gint32) n_choices)];
}

static void
assert_same_request (const HelmJobSpec *one, const HelmJobSpec *other)
{
  g_autoptr (GVariant) difference = g_variant_ref_sink (helm_record_pack (helm_job_spec_type (), one, other));
  g_autofree char *text = g_variant_print (difference, FALSE);

  g_assert_cmpstr (text, ==, "{}");
}

/* Options mean the same on the command line, in a file and as directives, however those were saved. */
static void
test_every_way_agrees (void)
{
  static const char *const options[] = {
    "-N 'a b'",  "-N 名前",     "-cwd",   "-h",          "-j y",       "-l h_rt=5,mf=1G",
    "-l h_rt=9", "-pe mpi 2-4", "-q a,b", "-t 2-9:3",    "-v A=1,B",   "-V",
    "-m be",     "-m n",        "-M a@b", "-hold_jid 7", "-o \"x y\"", "-ac k=v",
    "-dc k",     "-r y",        "-clear",
  };
  static const char *const line_ends[] = { "\r\n", "\r" };

  for (int round = 0; round < 200; round++)
    {
      g_autoptr (GString) lines = g_string_new ("\n");
      g_autoptr (GString) words = g_string_new (NULL);
      g_autoptr (HelmSubmission) by_line = NULL;
      g_autoptr (HelmSubmission) by_file = NULL;
      g_autoptr (HelmSubmission) by_script = NULL;
      g_autoptr (HelmSubmission) by_saved = NULL;

      for (int n = g_test_rand_int_range (0, 9); n > 0; n--)
        g_string_append_printf (lines, "%s\n", pick (options, G_N_ELEMENTS (options)));
      g_string_printf (words, "%s -C '' job.sh", lines->str);
      write_file ("options", lines->str);
      g_string_replace (lines, "\n", "\n#$ ", 0);
      write_file ("job.sh", lines->str);
      by_line = read_line (words->str);
      by_file = read_line ("-@ options -C '' job.sh");
      by_script = read_line ("job.sh");

      g_string_replace (lines, "\n", pick (line_ends, G_N_ELEMENTS (line_ends)), 0);
      write_file ("job.sh", g_string_prepend (lines, g_test_rand_bit () ? "\xef\xbb\xbf" : "")->str);
      by_saved = read_line ("job.sh");
      assert_same_request (by_line->spec, by_file->spec);
      assert_same_request (by_line->spec, by_script->spec);
      assert_same_request (by_line->spec, by_saved->spec);
    }
}

static void
test_rubbish_is_read_or_explained (void)
{
  static const char *const names[] = { "-v", "-l",  "-pe",      "-t",        "-a", "-ac", "-dc",
                                       "-m", "-wd", "-binding", "-hold_jid", "-N", "-w",  "-@" };
  static const char *const pieces[] = {
    "a",  "1", "0", ",",  "=", "-",    ":", ".",  "'",
    "\"", " ", "~", "\\", "#", "\xff", "[", "\r", "99999999999999999999"
  };
  guint n_read = 0;

  for (int round = 0; round < 3000; round++)
    {
      g_autoptr (GString) script = g_string_new (NULL);
      g_autoptr (HelmSubmission) submission = NULL;
      g_autoptr (GError) error = NULL;

      g_string_printf (script, "\n#$ -h %s ", pick (names, G_N_ELEMENTS (names)));
      for (int n = g_test_rand_int_range (0, 7); n > 0; n--)
        g_string_append (script, pick (pieces, G_N_ELEMENTS (pieces)));
      write_file ("job.sh", script->str);
      submission = try_line ("job.sh", &error);
      if (submission)
        g_assert_cmpint (submission->spec->slots_min, <=, submission->spec->slots_max);
      else
        g_assert_true (g_str_has_prefix (error->message, "job.sh:2: ") ||
                       strstr (error->message, "name itself"));
      n_read += submission != NULL;
    }
  g_assert_cmpuint (n_read, >, 0);
}

static int
remove_entry (const char *path, const struct stat *info, int type, struct FTW *place)
{
  return remove (path);
}

static void
run_in_new_folder (gconstpointer test)
{
  g_unsetenv ("SGE_ROOT");
  g_unsetenv ("SGE_CELL");
  g_setenv ("HOME", "/nonexistent", TRUE);
  folder = g_dir_make_tmp ("submission-XXXXXX", NULL);
  ((GTestFunc) test) ();
  g_assert_no_errno (nftw (folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS));
  g_clear_pointer (&folder, g_free);
}

int
main (int argc, char **argv)
{
  static const struct
  {
    const char *path;
    GTestFunc run;
  } tests[] = {
    { "/submission/options", test_options },
    { "/submission/mistakes", test_mistakes },
    { "/submission/directives", test_directives },
    { "/submission/order-of-sources", test_order_of_sources },
    { "/submission/named-variable-beats-exported", test_named_variable_beats_exported },
    { "/submission/archive-stays-whole", test_archive_stays_whole },
    { "/submission/limits", test_limits },
    { "/submission/every-way-agrees", test_every_way_agrees },
    { "/submission/rubbish-is-read-or-explained", test_rubbish_is_read_or_explained },
  };

  g_setenv ("TZ", "UTC", TRUE);
  g_test_init (&argc, &argv, NULL);
  for (gsize i = 0; i < G_N_ELEMENTS (tests); i++)
    g_test_add_data_func (tests[i].path, tests[i].run, run_in_new_folder);
  return g_test_run ();
}
