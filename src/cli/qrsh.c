#include "config.h"

#include "cli/commands.h"
#include "cli/job-details.h"
#include "cli/step-client.h"
#include "cli/submitting.h"
#include "common/quantity.h"
#include "common/submit/options.h"

#include <glib/gi18n-lib.h>
#include <stdio.h>

static gint64
get_number (const char *variable)
{
  gint64 value;

  return helm_parse_int (helm_or_empty (g_getenv (variable)), 1, G_MAXINT64, &value) ? value : 0;
}

static int
run_in_job (const HelmSubmission *submission)
{
  static const char *const of_this_account[] = { "HOME", "USER", "LOGNAME", "SHELL" };
  HelmJobSpec *spec = submission->spec;
  HelmStepRequest request = { .id = get_number ("JOB_ID"),
                              .task = get_number ("SGE_TASK_ID"),
                              .host = spec->command,
                              .command = helm_strv (spec->args),
                              .cwd = spec->cwd,
                              .no_shell = spec->no_shell,
                              .no_stdin = submission->no_stdin,
                              .terminal = submission->pty == HELM_CHOICE_YES };

  if (!request.id)
    helm_cli_die (_ ("-inherit works only inside a job, and JOB_ID is not set"));
  if (!spec->command || !spec->args)
    helm_cli_die (_ ("-inherit needs a host and a command"));
  for (gsize i = 0; i < G_N_ELEMENTS (of_this_account); i++)
    spec->env = g_environ_unsetenv (spec->env, of_this_account[i]);
  request.env = helm_strv (spec->env);
  return helm_step_run (&request);
}

static int
run_as_job (const HelmSubmission *submission)
{
  const HelmJobSpec *spec = submission->spec;
  g_autofree char *term = g_strconcat ("TERM=", g_getenv ("TERM"), NULL);
  const char *env[] = { term, NULL };
  HelmStepRequest request = { .no_stdin = submission->no_stdin };
  g_autoptr (GError) error = NULL;
  g_autoptr (GVariant) reply =
      helm_cli_try ("job-submit",
                    helm_dict_new ("spec", helm_job_spec_pack (spec), "strict",
                                   g_variant_new_boolean (submission->verify == 'e'), NULL),
                    &error);

  if (g_error_matches (error, HELM_ERROR, HELM_ERROR_CANNOT_RUN) && spec->now)
    helm_cli_die (
        _ ("%s\nYour \"qrsh\" request could not be scheduled, try again later, or wait with -now n."),
        error->message);
  if (!reply)
    helm_cli_fail (error);
  helm_cli_disconnect ();
  helm_print_warning (reply);
  request.id = helm_dict_get_int (reply, "id");
  if (submission->verbose)
    {
      g_autofree char *name = helm_printable (spec->name);

      g_printerr ("Your job %" G_GINT64_FORMAT " (\"%s\") has been submitted\n", request.id, name);
    }

  /* A shell whose input is a pipe needs its end of file, which a terminal would not pass on. */
  request.terminal = submission->pty == HELM_CHOICE_DEFAULT ? !spec->command && isatty (STDIN_FILENO)
                                                            : submission->pty == HELM_CHOICE_YES;
  if (request.terminal && g_getenv ("TERM"))
    request.env = env;
  return helm_step_run (&request);
}

int
helm_qrsh_main (int argc, char **argv)
{
  g_autofree char *folder = g_get_current_dir ();
  g_autoptr (GError) error = NULL;
  g_autoptr (HelmSubmission) submission =
      helm_submission_new_interactive (helm_strv (argv + 1), folder, &error);

  if (!submission)
    helm_cli_fail (error);
  if (submission->help)
    {
      g_autofree char *help = helm_options_help (HELM_FOR_QRSH);

      (void) fputs (help, stdout);
    }
  else if (submission->dry_run)
    helm_print_job_request (submission->spec);
  else if (submission->inherit)
    return run_in_job (submission);
  else if (submission->verify == 'v' || submission->verify == 'p')
    return helm_verify_job (submission->spec, submission->verify);
  else
    return run_as_job (submission);
  return EXIT_SUCCESS;
}
