#include "config.h"

#include "cli/control.h"
#include "cli/flags.h"
#include "cli/output.h"
#include "cli/tasks.h"
#include "common/submit/options.h"

/* What qhold and qrls exit with in Grid Engine. */
#define EXIT_NO_SUCH_JOB 3

const char *
helm_cli_user (void)
{
  static const char *user;

  if (!user)
    {
      g_autoptr (GVariant) status = helm_cli_call ("status", NULL);

      user = g_intern_string (helm_or_empty (helm_dict_get_text (status, "user")));
    }
  return user;
}

const char *
helm_cli_user_at_host (void)
{
  g_autofree char *both = g_strconcat (helm_cli_user (), "@", g_get_host_name (), NULL);

  return g_intern_string (both);
}

GStrv
helm_read_job_targets (char *const *operands)
{
  g_autoptr (GStrvBuilder) targets = g_strv_builder_new ();

  while (*operands)
    {
      const char *word[] = { *operands++, NULL };
      const char *range = g_strcmp0 (*operands, "-t") == 0 ? operands[1] : NULL;
      g_auto (GStrv) jobs = helm_split_targets (word);
      g_auto (GStrv) ranges = helm_split_list (range);

      if (g_str_equal (word[0], "-t"))
        helm_cli_die ("-t must follow a job's id");
      if (!range)
        {
          g_strv_builder_addv (targets, (const char **) jobs);
          continue;
        }
      helm_tasks_check (range);
      operands += 2;
      for (char **job = jobs; *job; job++)
        for (char **part = ranges; *part; part++)
          {
            g_autofree char *target = g_strconcat (*job, ".", *part, NULL);

            g_strv_builder_add (targets, target);
          }
    }
  return g_strv_builder_end (targets);
}

void
helm_require_jobs (char *const *targets, const char *users)
{
  g_auto (GStrv) names = helm_split_list (users);

  if (!targets[0] && !names[0])
    helm_cli_die ("no job was named; -help shows how");
}

HelmTable *
helm_control_jobs (const char *action, char *const *targets, const char *users, gint64 holds, gboolean force)
{
  g_autoptr (GVariant) reply = NULL;

  helm_require_jobs (targets, users);
  reply = helm_cli_call ("job-control",
                         helm_dict_new ("action", helm_variant_new_text (action), "targets",
                                        helm_variant_new_texts (helm_strv (targets)), "users",
                                        helm_pack_list (users), "holds", g_variant_new_int64 (holds), "force",
                                        g_variant_new_boolean (force), NULL));
  return helm_cli_table (reply, "changes", helm_change_type ());
}

char *
helm_describe_change (const HelmChange *change)
{
  if (!*change->tasks)
    return g_strdup_printf ("job %" G_GINT64_FORMAT, change->id);
  if (helm_tasks_is_one (change->tasks))
    return g_strdup_printf ("job-array task %" G_GINT64_FORMAT ".%s", change->id, change->tasks);
  return g_strdup_printf ("job-array tasks %s of job %" G_GINT64_FORMAT, change->tasks, change->id);
}

void
helm_report_missing_job (const char *target)
{
  helm_print_line ("denied: job \"%s\" does not exist", target);
}

gboolean
helm_change_holds (const char *action, char *const *targets, const char *users, gint64 holds)
{
  g_autoptr (HelmTable) changes = helm_control_jobs (action, targets, users, holds, FALSE);
  gboolean all_found = TRUE;

  for (gsize i = 0; i < changes->n_rows; i++)
    {
      const HelmChange *change = helm_table_row (changes, HelmChange, i);
      g_autofree char *what = helm_describe_change (change);

      if (change->effect == HELM_EFFECT_NOT_FOUND)
        {
          helm_report_missing_job (change->target);
          all_found = FALSE;
        }
      else if (change->effect == HELM_EFFECT_WRONG_STATE)
        printf ("%s has started, so its holds stay as they are\n", what);
      else if (change->effect != HELM_EFFECT_ALREADY)
        printf ("modified hold of %s\n", what);
    }
  return all_found;
}

int
helm_run_hold_command (char **argv, const char *action)
{
  const char *letters = "u";
  const char *users = NULL;
  const HelmFlag flags[] = {
    { "-h", "{u|o|s}...", &letters, "user (the default), operator or system holds" },
    { "-t", "FIRST[-LAST[:STEP]]", NULL, "only these tasks of the job before it" },
    { "-u", "USER,...", &users, "all jobs of these users" },
    { 0 },
  };
  g_auto (GStrv) operands = helm_parse_flags (argv + 1, flags, "JOB[.TASKS]...");
  g_auto (GStrv) targets = helm_read_job_targets (operands);
  gint64 holds = 0;

  if (!helm_parse_holds (letters, &holds))
    helm_cli_die ("invalid argument \"%s\" for -h: use the letters u, o and s", letters);
  return helm_change_holds (action, targets, users, holds) ? EXIT_SUCCESS : EXIT_NO_SUCH_JOB;
}

GArray *
helm_find_jobs (const char *target, const char *users)
{
  const char *targets[] = { target, NULL };
  g_autoptr (GVariant) reply =
      helm_cli_call ("job-list", helm_dict_new ("targets", helm_variant_new_texts (targets), "users",
                                                helm_pack_list (users), NULL));
  g_autoptr (HelmTable) jobs = helm_cli_table (reply, "jobs", helm_job_row_type ());
  GArray *ids = g_array_new (FALSE, FALSE, sizeof (gint64));

  for (gsize i = 0; i < jobs->n_rows; i++)
    if (!helm_job_state_is_final (helm_table_row (jobs, HelmJobRow, i)->state))
      g_array_append_val (ids, helm_table_row (jobs, HelmJobRow, i)->id);
  return ids;
}

static GVariant *
try_showing (gint64 id, gboolean payload, GError **error)
{
  return helm_cli_try (
      "job-show",
      helm_dict_new ("id", g_variant_new_int64 (id), "payload", g_variant_new_boolean (payload), NULL),
      error);
}

GVariant *
helm_show_job (gint64 id, gboolean payload)
{
  g_autoptr (GError) error = NULL;
  GVariant *reply = try_showing (id, payload, &error);

  if (!reply && !g_error_matches (error, HELM_ERROR, HELM_ERROR_NOT_FOUND))
    helm_cli_fail (error);
  return reply;
}

GVariant *
helm_show_job_as_allowed (gint64 id)
{
  GVariant *reply = try_showing (id, TRUE, NULL);

  return reply ? reply : helm_show_job (id, FALSE);
}
