#include "config.h"

#include "cli/commands.h"
#include "cli/control.h"
#include "cli/flags.h"
#include "cli/output.h"

static void
report_missing (const char *target, const char *users)
{
  g_auto (GStrv) parts = g_strsplit (target, ".", 2);

  if (!parts[0] || !helm_is_job_id (parts[0]))
    helm_print_line ("The job %s of user(s) %s does not exist", target, users ? users : helm_cli_user ());
  else if (parts[1])
    helm_print_line ("job \"%s\" task \"%s\" does not exist", parts[0], parts[1]);
  else
    helm_report_missing_job (target);
}

int
helm_qdel_main (int argc, char **argv)
{
  const char *force = NULL;
  const char *users = NULL;
  const HelmFlag flags[] = {
    { "-f", NULL, &force, "skip the grace of -notify, and do not wait for a lost host" },
    { "-t", "FIRST[-LAST[:STEP]]", NULL, "only these tasks of the job before it" },
    { "-u", "USER,...", &users, "all jobs of these users" },
    { 0 },
  };
  g_auto (GStrv) operands = helm_parse_flags (argv + 1, flags, "JOB[.TASKS]...");
  g_auto (GStrv) targets = helm_read_job_targets (operands);
  g_autoptr (HelmTable) changes = helm_control_jobs ("delete", targets, users, 0, force != NULL);
  int status = EXIT_SUCCESS;

  if (changes->n_rows == 0 && users)
    {
      helm_print_line ("There is no job registered for the following users: %s", users);
      return EXIT_FAILURE;
    }
  for (gsize i = 0; i < changes->n_rows; i++)
    {
      const HelmChange *change = helm_table_row (changes, HelmChange, i);
      g_autofree char *what = helm_describe_change (change);

      if (change->effect == HELM_EFFECT_NOT_FOUND)
        {
          report_missing (change->target, users);
          status = EXIT_FAILURE;
        }
      else if (change->effect == HELM_EFFECT_ALREADY)
        printf ("%s is already in deletion\n", what);
      else if (change->effect == HELM_EFFECT_CHANGED_RUNNING && !force)
        helm_print_line ("%s has registered the %s for deletion", helm_cli_user (), what);
      else
        helm_print_line ("%s has deleted %s", helm_cli_user (), what);
    }
  return status;
}
