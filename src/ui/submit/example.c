#include "config.h"

#include "common/error.h"
#include "common/paths.h"
#include "common/submit/submission.h"
#include "ui/submit/example.h"

#include <glib/gi18n-lib.h>

#define FOLDER "gridhelm-examples"
#define RANKS "1-16"
#define LIMIT "50000"

static gboolean
install_program (const char *folder, const char *program, GError **error)
{
  g_autofree char *original = helm_sibling_program ("gridhelm-primes");
  g_autofree char *bytes = NULL;
  gsize size;

  if (!g_file_get_contents (original, &bytes, &size, NULL))
    return helm_fail (error, HELM_ERROR_NOT_FOUND,
                      _ ("The example is missing: it is built only where Open MPI is installed"));
  if (g_mkdir_with_parents (folder, 0755) < 0)
    return helm_fail_errno (error, _ ("Cannot make the folder %s"), folder);
  /* Replaced, not overwritten, because an earlier copy may be running. */
  return g_file_set_contents_full (program, bytes, (gssize) size, G_FILE_SET_CONTENTS_CONSISTENT, 0755,
                                   error);
}

static void
prepare_in_thread (GTask *task, gpointer source, gpointer data, GCancellable *cancellable)
{
  g_autofree char *folder = g_build_filename (g_get_home_dir (), FOLDER, NULL);
  g_autofree char *program = g_build_filename (folder, "primes", NULL);
  const char *words[] = { "-cwd", "-pe", "mpi", RANKS, program, LIMIT, NULL };
  g_autoptr (HelmSubmission) submission = NULL;
  GError *error = NULL;

  if (install_program (folder, program, &error) && (submission = helm_submission_new (words, folder, &error)))
    g_task_return_pointer (task, helm_job_spec_copy (submission->spec), (GDestroyNotify) helm_job_spec_free);
  else
    g_task_return_error (task, error);
}

void
helm_example_prepare_async (GCancellable *cancellable, GAsyncReadyCallback callback, gpointer user_data)
{
  g_autoptr (GTask) task = g_task_new (NULL, cancellable, callback, user_data);

  g_task_run_in_thread (task, prepare_in_thread);
}

HelmJobSpec *
helm_example_prepare_finish (GAsyncResult *result, GError **error)
{
  return g_task_propagate_pointer (G_TASK (result), error);
}
