/* The input as a job script, and as the words of a qalter line, one to a line. */
#include "common/submit/options.h"
#include "fuzz.h"

#include <sys/mman.h>
#include <unistd.h>

#define FOLDER "/nonexistent"

static void
check_spec (const HelmJobSpec *spec)
{
  g_assert_cmpint (spec->slots_min, <=, spec->slots_max);
  g_assert_cmpint (spec->task_first, <=, spec->task_last);
  g_assert_cmpint (ABS (spec->priority), <=, HELM_MAX_PRIORITY);
  g_assert_true (!spec->cwd || g_path_is_absolute (spec->cwd));
  g_variant_unref (g_variant_ref_sink (helm_job_spec_pack (spec)));
}

static void
read_script (const uint8_t *data, size_t size)
{
  int fd = memfd_create ("script", 0);
  g_autofree char *path = g_strdup_printf ("/proc/self/fd/%d", fd);
  const char *words[] = { path, NULL };
  g_autoptr (HelmSubmission) submission = NULL;
  g_autoptr (GError) error = NULL;

  g_assert_cmpint (write (fd, data, size), ==, size);
  submission = helm_submission_new (words, FOLDER, &error);
  g_assert_true (!submission != !error);
  if (submission)
    check_spec (submission->spec);
  close (fd);
}

static void
read_words (const uint8_t *data, size_t size)
{
  g_autofree char *text = g_strndup ((const char *) data, size);
  g_auto (GStrv) words = g_strsplit (text ? text : "", "\n", -1);
  g_autoptr (HelmOptionList) options = helm_option_list_new (HELM_FOR_QALTER, FOLDER);
  g_autoptr (HelmSubmission) submission = g_new0 (HelmSubmission, 1);
  const char *const *cursor = (const char *const *) words;

  submission->spec = helm_job_spec_new ();
  if (!helm_option_list_read_words (options, &cursor, NULL) ||
      !helm_option_list_apply (options, submission, NULL))
    return;
  check_spec (submission->spec);
  g_assert_cmpint (submission->add_holds & submission->remove_holds, ==, 0);
}

int
LLVMFuzzerTestOneInput (const uint8_t *data, size_t size)
{
  /* -@ would open whatever path the fuzzer makes up. */
  if (memchr (data, '@', size))
    return 0;
  read_script (data, size);
  read_words (data, size);
  return 0;
}
