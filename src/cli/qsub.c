#include "config.h"

#include "cli/commands.h"
#include "cli/job-details.h"
#include "cli/qsub-sync.h"
#include "cli/submitting.h"
#include "common/submit/options.h"
#include "common/submit/staging.h"

#include <stdio.h>

/* Grid Engine's statuses. */
#define EXIT_BAD_OPTION 2
#define EXIT_BAD_FILE 14

int
helm_qsub_main (int argc, char **argv)
{
  g_autofree char *folder = g_get_current_dir ();
  g_autoptr (GError) error = NULL;
  g_autoptr (HelmSubmission) submission = helm_submission_new (helm_strv (argv + 1), folder, &error);
  gint64 id = 0;
  int status;

  if (!submission)
    {
      helm_cli_warn ("%s", error->message);
      return g_error_matches (error, HELM_ERROR, HELM_ERROR_INVALID) ? EXIT_BAD_OPTION : EXIT_BAD_FILE;
    }
  if (submission->help)
    {
      g_autofree char *help = helm_options_help (HELM_FOR_QSUB);

      fputs (help, stdout);
      return EXIT_SUCCESS;
    }
  if (submission->dry_run)
    {
      helm_print_job_request (submission->spec);
      return EXIT_SUCCESS;
    }
  if (submission->verify == 'v' || submission->verify == 'p')
    return helm_verify_job (submission->spec, submission->verify);

  if (submission->sync)
    helm_sync_catch_signals ();
  status = helm_submit (submission, &id);
  return status == EXIT_SUCCESS && submission->sync
             ? helm_sync_wait (id, helm_spec_is_staged (submission->spec))
             : status;
}
