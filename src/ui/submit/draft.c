#include "config.h"

#include "common/error.h"
#include "common/submit/submission.h"
#include "common/text.h"
#include "ui/submit/draft.h"

#include <glib/gi18n-lib.h>
#include <unistd.h>

HELM_DEFINE_RECORD (HelmDraft, helm_draft, HELM_DRAFT_FIELDS)

static GStrv
split_arguments (const char *text, GError **error)
{
  g_autoptr (GError) failure = NULL;
  GStrv arguments = NULL;

  if (g_shell_parse_argv (helm_or_empty (text), NULL, &arguments, &failure))
    return arguments;
  if (g_error_matches (failure, G_SHELL_ERROR, G_SHELL_ERROR_EMPTY_STRING))
    return g_new0 (char *, 1);
  helm_fail (error, HELM_ERROR_INVALID,
             _ ("The arguments have a quotation mark that is not closed, or end in a backslash"));
  return NULL;
}

static HelmJobSpec *
read_words (const char *const *words, const char *folder, GError **error)
{
  g_autoptr (HelmSubmission) submission = helm_submission_new (words, folder, error);

  return submission ? helm_job_spec_copy (submission->spec) : NULL;
}

HelmJobSpec *
helm_draft_build (const HelmDraft *self, GError **error)
{
  g_autofree char *beside = g_path_get_dirname (self->path);
  const char *folder = access (beside, W_OK) == 0 ? beside : g_get_home_dir ();
  const char *alone[] = { self->path, NULL };
  const char *in_folder[] = { "-wd", self->folder, self->path, NULL };
  g_autofree char *ranks = g_strdup_printf ("%" G_GINT64_FORMAT, MAX (self->ranks, 1));
  g_autoptr (GStrvBuilder) builder = g_strv_builder_new ();
  g_auto (GStrv) arguments = split_arguments (self->arguments, error);
  g_auto (GStrv) words = NULL;
  g_autoptr (HelmJobSpec) own = NULL;

  /* A first reading shows what the file asks for by itself. */
  if (!arguments || !(own = read_words (self->folder ? in_folder : alone, folder, error)))
    return NULL;
  g_strv_builder_add_many (builder, "-wd", own->cwd ? own->cwd : folder, NULL);

  if (self->queue)
    g_strv_builder_add_many (builder, "-q", self->queue, NULL);
  if (self->ranks > 1 || (self->ranks == 1 && own->pe) || (!own->script && !own->pe))
    g_strv_builder_add_many (builder, "-pe", own->pe ? own->pe : "mpi", ranks, NULL);
  g_strv_builder_add (builder, self->path);
  g_strv_builder_addv (builder, (const char **) arguments);
  words = g_strv_builder_end (builder);
  return read_words (helm_strv (words), folder, error);
}

static void
build_in_thread (GTask *task, gpointer source, gpointer draft, GCancellable *cancellable)
{
  GError *error = NULL;
  HelmJobSpec *spec = helm_draft_build (draft, &error);

  if (spec)
    g_task_return_pointer (task, spec, (GDestroyNotify) helm_job_spec_free);
  else
    g_task_return_error (task, error);
}

void
helm_draft_build_async (HelmDraft *self, GCancellable *cancellable, GAsyncReadyCallback callback,
                        gpointer user_data)
{
  g_autoptr (GTask) task = g_task_new (NULL, cancellable, callback, user_data);

  g_task_set_task_data (task, self, (GDestroyNotify) helm_draft_free);
  g_task_run_in_thread (task, build_in_thread);
}

HelmJobSpec *
helm_draft_build_finish (GAsyncResult *result, GError **error)
{
  return g_task_propagate_pointer (G_TASK (result), error);
}
