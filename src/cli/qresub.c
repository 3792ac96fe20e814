#include "config.h"

#include "cli/alteration.h"
#include "cli/commands.h"
#include "cli/control.h"
#include "cli/output.h"
#include "cli/submitting.h"
#include "common/quantity.h"

/* Grid Engine's status. */
#define EXIT_NO_SUCH_JOB 4

static int
resubmit (gint64 id, const HelmAlteration *request)
{
  g_autoptr (GVariant) job = helm_show_job (id, TRUE);
  g_autoptr (HelmSubmission) submission = g_new0 (HelmSubmission, 1);
  gint64 new_id;

  if (!job)
    return EXIT_NO_SUCH_JOB;
  submission->spec = helm_cli_record (job, "spec", helm_job_spec_type ());
  if (submission->spec->interactive)
    helm_cli_die ("job %" G_GINT64_FORMAT " is interactive, so only qrsh can run it again", id);
  submission->spec->holds = request->wishes->add_holds;
  submission->spec->now = FALSE;
  return helm_submit (submission, &new_id);
}

/* An id may be that of a finished job. A name means unfinished ones. */
static int
resubmit_target (const char *target, const HelmAlteration *request)
{
  g_autoptr (GArray) ids = NULL;
  int status = EXIT_NO_SUCH_JOB;
  gint64 id;

  if (helm_parse_int (target, 1, G_MAXINT64, &id))
    return resubmit (id, request);
  ids = helm_find_jobs (target, "$user");
  for (guint i = 0; i < ids->len && (i == 0 || status == EXIT_SUCCESS); i++)
    status = resubmit (g_array_index (ids, gint64, i), request);
  return status;
}

int
helm_qresub_main (int argc, char **argv)
{
  g_autoptr (HelmAlteration) request = helm_alteration_new (argv + 1, HELM_FOR_QRESUB);
  int status = EXIT_SUCCESS;

  for (char **target = request->targets; *target; target++)
    {
      int result = resubmit_target (*target, request);

      if (result == EXIT_NO_SUCH_JOB)
        helm_print_line ("job \"%s\" does not exist", *target);
      if (status == EXIT_SUCCESS)
        status = result;
    }
  return status;
}
