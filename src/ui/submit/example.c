#include "config.h"

#include "ui/submit/example.h"

#define RANKS "1-16"
#define LIMIT "50000"

static void
prepare_in_thread (GTask *task, gpointer site, gpointer data, GCancellable *cancellable)
{
  GError *error = NULL;
  g_autofree char *program = helm_site_install_example (site, &error);
  g_autofree char *folder = program ? g_path_get_dirname (program) : NULL;
  const char *words[] = { "-cwd", "-pe", "mpi", RANKS, program, LIMIT, NULL };
  g_autoptr (HelmSubmission) submission =
      program ? helm_site_read_submission (site, words, folder, &error) : NULL;

  if (submission)
    g_task_return_pointer (task, helm_job_spec_copy (submission->spec), (GDestroyNotify) helm_job_spec_free);
  else
    g_task_return_error (task, error);
}

void
helm_example_prepare_async (HelmSite *site, GCancellable *cancellable, GAsyncReadyCallback callback,
                            gpointer user_data)
{
  g_autoptr (GTask) task = g_task_new (site, cancellable, callback, user_data);

  g_task_run_in_thread (task, prepare_in_thread);
}

HelmJobSpec *
helm_example_prepare_finish (GAsyncResult *result, GError **error)
{
  return g_task_propagate_pointer (G_TASK (result), error);
}
