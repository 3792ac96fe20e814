#include "config.h"

#include "common/error.h"
#include "common/submit/options.h"
#include "common/text.h"
#include "ui/submit/draft.h"
#include "ui/submit/job-options.h"

#include <glib/gi18n-lib.h>

HELM_DEFINE_RECORD (HelmDraft, helm_draft, HELM_DRAFT_FIELDS)

void
helm_built_job_free (HelmBuiltJob *self)
{
  helm_job_spec_free (self->spec);
  g_free (self->line);
  g_free (self);
}

static void
add_change (GStrvBuilder *changes, const char *key, const char *value)
{
  g_autofree char *pair = g_strconcat (key, "=", value, NULL);

  g_strv_builder_add (changes, pair);
}

/* @own is what the file asks for by itself. */
static GStrv
list_changes (const HelmDraft *self, const HelmJobSpec *own, const char *folder)
{
  g_autoptr (GStrvBuilder) changes = g_strv_builder_new ();
  g_autofree char *pe =
      g_strdup_printf ("%s %" G_GINT64_FORMAT, own->pe ? own->pe : "mpi", MAX (self->ranks, 1));

  add_change (changes, "-wd", own->cwd ? own->cwd : folder);
  if (self->queue)
    add_change (changes, "-q", self->queue);
  if (self->ranks > 1 || (self->ranks == 1 && own->pe) || (!own->script && !own->pe))
    add_change (changes, "-pe", pe);
  g_strv_builder_addv (changes, (const char **) helm_strv (self->options));
  return g_strv_builder_end (changes);
}

/* A stray word would be taken for the script, and a last option without its value would swallow the script.
 */
static gboolean
check_other_options (const HelmDraft *self, HelmSite *site, const char *folder, GError **error)
{
  g_auto (GStrv) words = helm_split_shell_words (helm_pairs_get (self->options, HELM_OTHER_OPTIONS), error);
  g_autoptr (HelmOptionList) list = helm_option_list_new (HELM_FOR_QSUB, folder);
  const char *const *rest = helm_strv (words);

  if (!words)
    return FALSE;
  if (helm_site_get_name (site) && g_strv_contains (rest, "-@"))
    return helm_fail (error, HELM_ERROR_INVALID,
                      _ ("On another machine’s grid, -@ works only in the script"));
  if (!helm_option_list_read_words (list, &rest, error))
    return FALSE;
  if (*rest || helm_option_list_get (list, "-help") || helm_option_list_get (list, "-verify"))
    return helm_fail (error, HELM_ERROR_INVALID,
                      _ ("Other qsub Options takes only options that describe the job"));
  return TRUE;
}

static GStrv
list_words (const HelmDraft *self, HelmSite *site, const char *folder, GError **error)
{
  const char *alone[] = { self->path, NULL };
  const char *in_folder[] = { "-wd", self->folder, self->path, NULL };
  g_autoptr (HelmSubmission) own =
      helm_site_read_submission (site, self->folder ? in_folder : alone, folder, error);
  g_auto (GStrv) arguments = own ? helm_split_shell_words (self->arguments, error) : NULL;
  g_autoptr (GStrvBuilder) words = g_strv_builder_new ();
  g_auto (GStrv) values = NULL;
  g_auto (GStrv) changes = NULL;

  if (!arguments || !check_other_options (self, site, folder, error))
    return NULL;
  values = helm_job_options_read (own->spec);
  changes = list_changes (self, own->spec, folder);
  g_strv_builder_add (words, "qsub");
  if (!helm_job_options_write (values, changes, FALSE, words, error))
    return NULL;
  g_strv_builder_add (words, self->path);
  g_strv_builder_addv (words, (const char **) arguments);
  return g_strv_builder_end (words);
}

HelmBuiltJob *
helm_draft_build (const HelmDraft *self, HelmSite *site, GError **error)
{
  g_autofree char *folder = helm_site_dup_work_folder (site, self->path, error);
  g_auto (GStrv) words = folder ? list_words (self, site, folder, error) : NULL;
  g_autoptr (HelmSubmission) submission =
      words ? helm_site_read_submission (site, helm_strv (words) + 1, folder, error) : NULL;
  HelmBuiltJob *built;

  if (!submission)
    return NULL;
  if (submission->verify == 'p' || submission->verify == 'v')
    {
      helm_fail (error, HELM_ERROR_INVALID, _ ("With -w %c a job is only checked, never submitted"),
                 submission->verify);
      return NULL;
    }
  built = g_new (HelmBuiltJob, 1);
  *built = (HelmBuiltJob){ helm_job_spec_copy (submission->spec), submission->verify == 'e',
                           helm_join_shell_words (helm_strv (words)) };
  return built;
}

static void
build_in_thread (GTask *task, gpointer site, gpointer draft, GCancellable *cancellable)
{
  GError *error = NULL;
  HelmBuiltJob *built = helm_draft_build (draft, site, &error);

  if (built)
    g_task_return_pointer (task, built, (GDestroyNotify) helm_built_job_free);
  else
    g_task_return_error (task, error);
}

void
helm_draft_build_async (HelmDraft *self, HelmSite *site, GCancellable *cancellable,
                        GAsyncReadyCallback callback, gpointer user_data)
{
  g_autoptr (GTask) task = g_task_new (site, cancellable, callback, user_data);

  g_task_set_task_data (task, self, (GDestroyNotify) helm_draft_free);
  g_task_run_in_thread (task, build_in_thread);
}

HelmBuiltJob *
helm_draft_build_finish (GAsyncResult *result, GError **error)
{
  return g_task_propagate_pointer (G_TASK (result), error);
}
