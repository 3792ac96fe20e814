/* What staging makes of options and folders, and that it writes nowhere else. */
#include "common/error.h"
#include "common/staging/content.h"
#include "common/staging/landing.h"
#include "common/staging/upload.h"
#include "common/submit/staging.h"
#include "common/submit/submission.h"
#include "common/text.h"

#include <fcntl.h>
#include <ftw.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

static char *top; /* holds "job", which is the current folder, and "other" */

static void
put (const char *path, const char *text)
{
  g_autofree char *folder = g_path_get_dirname (path);

  g_assert_cmpint (g_mkdir_with_parents (folder, 0755), ==, 0);
  g_assert_true (g_file_set_contents (path, text, -1, NULL));
}

static void
assert_holds (const char *path, const char *expected)
{
  g_autofree char *text = NULL;

  g_file_get_contents (path, &text, NULL, NULL);
  g_assert_cmpstr (text, ==, expected);
}

static void
assert_says (const GError *error, const char *words)
{
  g_assert_nonnull (error);
  if (!strstr (error->message, words))
    g_error ("“%s” lacks “%s”", error->message, words);
}

static int
remove_entry (const char *path, const struct stat *info, int kind, struct FTW *place)
{
  return remove (path);
}

static void
run_in_folder (gconstpointer test)
{
  top = g_dir_make_tmp ("staging-[x]-XXXXXX", NULL);
  g_assert_true (chdir (top) == 0 && mkdir ("job", 0755) == 0 && mkdir ("other", 0755) == 0 &&
                 chdir ("job") == 0);
  g_setenv ("HOME", top, TRUE);
  ((GTestFunc) test) ();
  g_assert_true (chdir ("/") == 0 && nftw (top, remove_entry, 8, FTW_DEPTH | FTW_PHYS) == 0);
  g_free (top);
}

static HelmSubmission *
submit (const char *line, GError **error)
{
  g_autofree char *folder = g_build_filename (top, "job", NULL);
  g_autoptr (GString) text = g_string_new (line);
  g_auto (GStrv) words = NULL;

  g_string_replace (text, "TOP", top, 0);
  g_assert_true (g_shell_parse_argv (text->str, NULL, &words, NULL));
  return helm_submission_new (helm_strv (words), folder, error);
}

/* "data/ data/a in.1@1", or the error. */
static char *
describe_inputs (const char *line)
{
  g_autoptr (GError) error = NULL;
  g_autoptr (HelmSubmission) submission = submit (line, &error);
  gboolean staged = submission && helm_spec_is_staged (submission->spec);
  g_autoptr (HelmManifest) inputs = staged ? helm_collect_inputs (submission->spec, &error) : NULL;
  GString *text = g_string_new (error ? error->message : staged ? "" : "not staged");

  for (guint i = 0; inputs && i < inputs->files->len; i++)
    {
      const HelmStagedFile *file = inputs->files->pdata[i];

      g_string_append_printf (text, "%s%s%s", i > 0 ? " " : "", file->path, file->source ? "" : "/");
      if (file->task)
        g_string_append_printf (text, "@%d", (int) file->task);
    }
  return g_string_free (text, FALSE);
}

static void
test_inputs (void)
{
  static const char *const cases[][2] = {
    { "--stage y job.sh", "" },
    { "--stage-in data job.sh", "data/ data/a data/sub/ data/sub/b" },
    { "--stage-in ./data/sub/,data/sub/b --stage-in TOP/job/data/a job.sh", "data/sub/ data/sub/b data/a" },
    { "--stage-in 'x=1, x=2,two words,[1]' job.sh", "x=1 x=2 two words [1]" },
    { "--stage-in 'in.*' job.sh", "in.1 in.3" },
    { "--stage-in ../other/a,~/other/set job.sh", "a set/ set/c" },
    { "--stage-in link job.sh", "link/ link/c" },
    { "-t 1-3:2 --stage-in 'in.$TASK_ID' job.sh", "in.1@1 in.3@3" },
    { "-t 1-3:2 --stage y -i 'in.$TASK_ID' job.sh", "in.1@1 in.3@3" },
    { "--stage y -i TOP/job/in.1 -o TOP/job/data -e /dev/null job.sh", "in.1 data/" },
    { "--stage y -b y './data/a <x | wc'", "data/a" },
    { "--stage y -b y TOP/other/a", "a" },
    { "--stage y /bin/true", "" },
    { "--stage-in a -wd data job.sh", "a" },
    { "windows.sh", "in.1 in.3" },
    { "--stage n windows.sh", "not staged" },
    { "-t 1-3 --stage-in 'in.$TASK_ID' job.sh", "*no file or folder */job/in.2 *" },
    { "--stage-in 'in.$TASK_ID' job.sh", "*is no array" },
    { "--stage-in '*.none' job.sh", "*no file or folder*" },
    { "--stage-in , job.sh", "invalid argument*" },

    { "--stage-in a,TOP/other/a -wd data job.sh", "Two different files*“a”" },
    { "--stage-in odd/pipe job.sh", "*pipe: it is neither*" },
    { "--stage-in odd/nowhere job.sh", "*leads nowhere" },
    { "--stage-in loop job.sh", "*folder that holds it" },
    { "--stage-out ../x job.sh", "*outside the job’s folder*" },
    { "--stage-out TOP/jobs job.sh", "*outside the job’s folder*" },
  };
  static const char *const files[] = { "job.sh",         "data/a",   "data/sub/b", "x=1",  "x=2",
                                       "two words",      "[1]",      "in.1",       "in.3", "../other/a",
                                       "../other/set/c", "odd/file", "loop/file" };

  for (gsize i = 0; i < G_N_ELEMENTS (files); i++)
    put (files[i], "true\n");
  put ("windows.sh", "\xef\xbb\xbf#$ --stage-in in.1,\r\n\r\n#$ --stage-in in.3\r\ntrue\r\n");
  g_assert_true (symlink ("../other/set", "link") == 0 && symlink ("none", "odd/nowhere") == 0 &&
                 symlink (".", "loop/again") == 0 && mkfifo ("odd/pipe", 0600) == 0);
  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++)
    {
      g_autofree char *inputs = describe_inputs (cases[i][0]);

      if (!g_pattern_match_simple (cases[i][1], inputs))
        g_error ("%s gave “%s”", cases[i][0], inputs);
    }
}

static void
test_expected_results (void)
{
  static const struct
  {
    const char *options;
    const char *path;
    gboolean stream;
    gboolean expected;
  } cases[] = {
    { "--stage-out out/", "out/deep/file", FALSE, TRUE },
    { "--stage-out out", "outer", FALSE, FALSE },
    { "--stage-out '*.png'", "a.png", FALSE, TRUE },
    { "--stage-out '*.png'", ".ssh/a.png", FALSE, FALSE },
    { "--stage-out '*'", ".ssh/authorized_keys", FALSE, FALSE },
    { "--stage-out '*'", "out/.hidden", FALSE, TRUE },
    { "--stage-out '.*rc'", ".toolrc", FALSE, TRUE },
    { "--stage-out '[1]'", "[1]/a", FALSE, TRUE },
    { "--stage-out 'r$JOB_ID.$TASK_ID'", "r7.2", FALSE, TRUE },
    { "--stage-out 'r$JOB_ID.$TASK_ID'", "r7.3", FALSE, FALSE },
    { "--stage-out .", "any/thing", FALSE, TRUE },
    { "--stage y", "logs/true.e7.2", TRUE, TRUE },
    { "--stage y", ".bashrc", TRUE, FALSE },
    { "--stage y -o './logs/$JOB_NAME.txt'", "logs/true.txt", TRUE, TRUE },
    { "--stage y -e node1:one,:two", "one", TRUE, TRUE },
    { "--stage y -o a,b", "a,b", TRUE, TRUE },
    { "--stage y -o log", "log", FALSE, FALSE },
  };

  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++)
    {
      g_autofree char *line = g_strconcat (cases[i].options, " -b y true", NULL);
      g_autoptr (HelmSubmission) submission = submit (line, NULL);

      if (helm_staging_expects (submission->spec, 7, 2, cases[i].path, cases[i].stream) != cases[i].expected)
        g_error ("%s is wrong about %s", cases[i].options, cases[i].path);
    }
}

static gboolean
survives_travel (const char *path)
{
  g_autoptr (HelmManifest) sent = helm_manifest_new ();
  g_autoptr (HelmManifest) received = NULL;
  g_auto (HelmFd) fd = -1;

  g_ptr_array_add (sent->files, helm_staged_file_copy (&(HelmStagedFile){ .path = (char *) path }));
  fd = helm_manifest_save (sent, NULL);
  received = helm_manifest_load (fd, HELM_ANY_TASK, NULL);
  if (received)
    g_assert_cmpstr (((HelmStagedFile *) received->files->pdata[0])->path, ==, path);
  return received != NULL;
}

static void
test_manifest_names_stay_inside (void)
{
  static const char *const parts[] = { "a", "..", ".", "", "...", "\xff b" };

  for (int round = 0; round < 500; round++)
    {
      g_autoptr (GString) path = g_string_new (NULL);
      gboolean inside = TRUE;

      for (int i = 0, n = g_test_rand_int_range (1, 5); i < n; i++)
        {
          int choice = g_test_rand_int_range (0, G_N_ELEMENTS (parts));

          g_string_append_printf (path, "%s%s", i > 0 ? "/" : "", parts[choice]);
          inside &= choice == 0 || choice > 3;
        }
      g_assert_cmpint (survives_travel (path->str), ==, inside);
    }
}

static gboolean
land (const char *path, const char *text, gboolean stream, gboolean finish, GError **error)
{
  HelmStagedFile file = { (char *) path, (char *) "id", 04750, 1500000000123456789, .stream = stream };
  g_auto (HelmFd) folder_fd = open (".", O_RDONLY | O_DIRECTORY);
  g_autoptr (HelmLanding) landing = helm_landing_new (folder_fd, &file, "tag", error);

  return landing && helm_write_at (landing->fd, text, strlen (text), 0) &&
         (!finish || helm_landing_finish (landing, TRUE, error));
}

static void
test_landing (void)
{
  g_autoptr (GError) error = NULL;
  struct stat info;

  g_assert_true (land ("a/b/file", "one", FALSE, TRUE, NULL) &&
                 land ("a/b/file", "half", FALSE, FALSE, NULL));
  assert_holds ("a/b/file", "one");
  assert_holds ("a/b/.gridhelm-tag.part", NULL);
  g_assert_cmpint (stat ("a/b/file", &info), ==, 0);
  g_assert_cmpint (info.st_mode & ALLPERMS, ==, 0750);
  g_assert_cmpint (info.st_mtime, ==, 1500000000);
  g_assert_true (land ("a/b/file", " two", TRUE, TRUE, NULL));
  assert_holds ("a/b/file", "one two");

  put ("../other/file", "theirs");
  g_assert_true (symlink ("../other", "folder") == 0 && symlink ("../other/file", "file") == 0 &&
                 symlink ("../other/file", "log") == 0 &&
                 symlink ("../other/file", ".gridhelm-tag.part") == 0);
  g_assert_false (land ("folder/file", "mine", FALSE, TRUE, &error));
  assert_says (error, "“folder” is a link");
  g_assert_true (land ("file", "mine", FALSE, TRUE, NULL) && land ("log", "mine", TRUE, TRUE, NULL));
  assert_holds ("file", "mine");
  assert_holds ("../other/file", "theirs");
  g_clear_error (&error);
  g_assert_false (land ("a", "mine", FALSE, TRUE, &error));
  assert_says (error, "Cannot write a");
}

static void
test_a_stream_is_added_once (void)
{
  static const struct
  {
    const char *before;
    gint64 mark;
    const char *after;
    gint64 place;
  } cases[] = {
    { NULL, -1, "new", 0 },
    { NULL, 0, "new", 0 },
    { "new", -1, "newnew", 3 },
    { "new", 0, "new", 0 },
    { "old ", 4, "old new", 4 },
    { "old ne", 4, "old new", 4 },
    { "old new later", 4, "old new later", 4 },
    { "old other ", 4, "old other new", 10 },
    { "cut ", 9, "cut new", 4 },
  };
  HelmStagedFile file = { (char *) "log", (char *) "id", 0644, .stream = TRUE };
  g_auto (HelmFd) folder_fd = open (".", O_RDONLY | O_DIRECTORY);

  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++)
    {
      g_autoptr (HelmLanding) landing = helm_landing_new (folder_fd, &file, "tag", NULL);

      unlink ("log");
      if (cases[i].before)
        put ("log", cases[i].before);
      g_assert_true (helm_write_at (landing->fd, "new", 3, 0));
      g_assert_cmpint (helm_landing_place (landing, cases[i].mark), ==, cases[i].place);
      g_assert_true (helm_landing_finish (landing, FALSE, NULL));
      assert_holds ("log", cases[i].after);
    }
}

static void
test_content_ids (void)
{
  for (int round = 0; round < 10; round++)
    {
      gsize size = round == 0 ? 0 : g_test_rand_int_range (1, 700000);
      g_autofree char *text = g_strnfill (size, (char) ('a' + round));
      g_autofree char *hash = g_compute_checksum_for_string (G_CHECKSUM_SHA256, text, -1);
      g_autofree char *expected = g_strdup_printf ("%s-%zu", hash, size);
      g_autofree char *longer = g_strconcat (expected, "/..", NULL);
      g_auto (HelmFd) fd = memfd_create ("test", 0);
      g_autofree char *id = helm_write_at (fd, text, size, 0) ? helm_content_identify (fd, -1) : NULL;

      g_assert_cmpstr (id, ==, expected);
      g_assert_cmpint (helm_content_get_size (id), ==, size);
      g_assert_cmpint (helm_content_get_size (longer), ==, -1);
      g_assert_cmpint (helm_content_get_size (hash), ==, -1);
    }
}

static gboolean
is_not_first (const char *id, gpointer data)
{
  return *id != '0';
}

static void
test_shelf_keeps_the_newest (void)
{
  char *names[5];

  for (int i = 0; i < 5; i++)
    {
      names[i] = g_strdup_printf ("%d%063d-10000%s", i, 0, i == 1 ? HELM_PART_SUFFIX : "");
      put (names[i], "");
      utimensat (AT_FDCWD, names[i], (struct timespec[]){ { i }, { i } }, 0);
    }
  put ("lock", "");
  g_assert_cmpint (helm_shelf_trim (".", 35000, 0, is_not_first, NULL), ==, 30000);
  g_assert_cmpint (helm_shelf_trim (".", 35000, 4, is_not_first, NULL), ==, 20000);
  for (int i = 0; i < 5; i++)
    {
      g_assert_cmpint (g_file_test (names[i], G_FILE_TEST_EXISTS), ==, i == 0 || i == 4);
      g_free (names[i]);
    }
  assert_holds ("lock", "");
}

/* Sends chunks through a simulated link for a minute. Returns the share of its rate that was used. */
static double
simulate (double bytes_per_s, double round_trip_s, double *longest_queue_s)
{
  g_autoptr (GQueue) chunks = g_queue_new ();
  double now_s = 0, free_s = 0, n_flying = 0, n_done = 0;
  HelmWindow window;

  helm_window_init (&window);
  *longest_queue_s = 0;
  while (now_s < 60)
    {
      g_autofree double *chunk = NULL; /* its size, and when it is sent and answered */

      while (n_flying < (double) window.n_bytes)
        {
          double size = (double) helm_window_get_chunk (&window);

          free_s = MAX (free_s, now_s) + size / bytes_per_s;
          *longest_queue_s = MAX (*longest_queue_s, free_s - now_s);
          g_queue_push_tail (chunks,
                             g_memdup2 ((double[]){ size, now_s, free_s + round_trip_s }, 3 * sizeof size));
          n_flying += size;
        }
      chunk = g_queue_pop_head (chunks);
      now_s = chunk[2];
      n_flying -= chunk[0];
      n_done += chunk[0];
      helm_window_note (&window, (gint64) chunk[0], (gint64) ((now_s - chunk[1]) * G_USEC_PER_SEC));
    }
  g_queue_clear_full (chunks, g_free);
  return n_done / now_s / bytes_per_s;
}

static void
test_window_fills_a_link_but_not_its_queue (void)
{
  static const double links[][2] = {
    { 32e3, 0.05 }, { 125e3, 0.001 }, { 1.25e6, 0.2 }, { 12.5e6, 0.03 }, { 125e6, 0.0003 }
  };

  for (gsize i = 0; i < G_N_ELEMENTS (links); i++)
    {
      double queue_s;

      g_assert_cmpfloat (simulate (links[i][0], links[i][1], &queue_s), >, 0.9);
      g_assert_cmpfloat (queue_s, <, 1);
    }
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_unsetenv ("SGE_ROOT");
  g_test_add_data_func ("/staging/inputs", test_inputs, run_in_folder);
  g_test_add_data_func ("/staging/expected-results", test_expected_results, run_in_folder);
  g_test_add_data_func ("/staging/landing", test_landing, run_in_folder);
  g_test_add_data_func ("/staging/stream-once", test_a_stream_is_added_once, run_in_folder);
  g_test_add_data_func ("/staging/shelf", test_shelf_keeps_the_newest, run_in_folder);
  g_test_add_func ("/staging/manifest-names", test_manifest_names_stay_inside);
  g_test_add_func ("/staging/content-ids", test_content_ids);
  g_test_add_func ("/staging/window", test_window_fills_a_link_but_not_its_queue);
  return g_test_run ();
}
