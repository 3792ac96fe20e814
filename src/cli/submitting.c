#include "config.h"

#include "cli/output.h"
#include "cli/staging.h"
#include "cli/submitting.h"

/* Tells workflow tools to submit again later. */
#define EXIT_TRY_AGAIN 25

static int
refuse (const char *reason, const char *summary)
{
  g_autofree char *safe = helm_printable (reason);

  fprintf (stderr, "Unable to run job: %s\n%sExiting.\n", safe, summary);
  return EXIT_FAILURE;
}

void
helm_print_warning (GVariant *reply)
{
  g_autofree char *warning = helm_printable (helm_dict_get_text (reply, "warning"));

  if (*warning)
    fprintf (stderr, "warning: %s\n", warning);
}

static void
announce (const HelmSubmission *submission, gint64 id)
{
  const HelmJobSpec *spec = submission->spec;
  g_autoptr (GString) job = g_string_new (NULL);

  g_string_printf (job, "%" G_GINT64_FORMAT, id);
  if (spec->task_first)
    g_string_append_printf (job, ".%d-%d:%d", (int) spec->task_first, (int) spec->task_last,
                            (int) spec->task_step);
  if (submission->terse)
    puts (job->str);
  else
    helm_print_line ("Your job%s %s (\"%s\") has been submitted", spec->task_first ? "-array" : "", job->str,
                     spec->name);
  fflush (stdout);
}

int
helm_submit (const HelmSubmission *submission, gint64 *id)
{
  g_autoptr (GError) error = NULL;
  g_autoptr (GVariant) reply = NULL;

  if (!helm_cli_stage_inputs (submission->spec, &error))
    return refuse (error->message, "");
  reply = helm_cli_try ("job-submit",
                        helm_dict_new ("spec", helm_job_spec_pack (submission->spec), "strict",
                                       g_variant_new_boolean (submission->verify == 'e'), NULL),
                        &error);

  if (g_error_matches (error, HELM_ERROR, HELM_ERROR_CANNOT_RUN))
    return refuse (error->message, submission->spec->now
                                       ? "Your qsub request could not be scheduled; try again later.\n"
                                       : "error: no suitable queues\n");
  if (!reply)
    {
      refuse (error->message, "");
      return g_error_matches (error, HELM_ERROR, HELM_ERROR_LIMIT) ? EXIT_TRY_AGAIN : EXIT_FAILURE;
    }
  *id = helm_dict_get_int (reply, "id");
  /* Nextflow reads both streams as one, and takes the id from the last line. */
  if (submission->verify != 'n')
    helm_print_warning (reply);
  announce (submission, *id);
  if (submission->spec->now && !submission->terse)
    fprintf (stderr, "Your immediate job %" G_GINT64_FORMAT " has been successfully scheduled.\n", *id);
  return EXIT_SUCCESS;
}

int
helm_verify_job (const HelmJobSpec *spec, char level)
{
  g_autoptr (HelmJobSpec) ready = helm_job_spec_copy (spec);
  g_autoptr (GError) error = NULL;
  g_autoptr (GVariant) reply = NULL;
  const char *obstacle;

  /* The question is about hosts and resources, not about what else the job waits for. */
  ready->holds = ready->start_after_ms = 0;
  g_clear_pointer (&ready->after, g_strfreev);
  g_clear_pointer (&ready->after_tasks, g_strfreev);
  g_clear_pointer (&ready->after_success, g_strfreev);
  reply = helm_cli_try (
      "job-preview",
      helm_dict_new ("spec", helm_job_spec_pack (ready), "verify", g_variant_new_printf ("%c", level), NULL),
      &error);
  if (!reply)
    return refuse (error->message, "");
  obstacle = helm_dict_get_text (reply, "never");
  if (helm_is_empty (obstacle) && level == 'p' && !helm_dict_get_bool (reply, "starts"))
    obstacle = helm_dict_get_text (reply, "reason");
  if (!helm_is_empty (obstacle))
    return refuse (obstacle, "verification: no suitable queues\n");
  if (spec->pe)
    printf ("verification: found possible assignment with %d slots\n", (int) spec->slots_min);
  else
    puts ("verification: found suitable queue(s)");
  return EXIT_SUCCESS;
}
