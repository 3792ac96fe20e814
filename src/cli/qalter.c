#include "config.h"

#include "cli/alteration.h"
#include "cli/commands.h"
#include "cli/control.h"
#include "cli/flags.h"
#include "cli/job-details.h"
#include "cli/output.h"
#include "cli/submitting.h"

static gboolean
changes_spec (const HelmAlteration *request)
{
  for (guint i = 0; i < request->options->given->len; i++)
    if (((const HelmGivenOption *) request->options->given->pdata[i])->option->subject)
      return TRUE;
  return request->args != NULL;
}

static gboolean
only_checks (const HelmAlteration *request)
{
  return request->wishes->dry_run || request->wishes->verify == 'p' || request->wishes->verify == 'v';
}

/* The list that an option redefines, if any. Resources, variables and context keep what is not named. */
static GStrv *
find_redefined_list (HelmJobSpec *spec, const HelmGivenOption *given)
{
  if (given->option->kind == HELM_OPTION_QUEUES)
    return given->soft ? &spec->soft_queues : &spec->queues;
  if (given->option->kind == HELM_OPTION_LIST || given->option->kind == HELM_OPTION_JOBS)
    return G_STRUCT_MEMBER_P (spec, given->option->offset);
  return NULL;
}

static void
change_spec (HelmJobSpec *spec, HelmJobSpec *base, const HelmAlteration *request)
{
  HelmSubmission submission = { spec };

  for (guint i = 0; i < request->options->given->len; i++)
    {
      const HelmGivenOption *given = request->options->given->pdata[i];
      GStrv *list = find_redefined_list (spec, given);

      if (given->option->kind == HELM_OPTION_MAIL)
        g_clear_pointer (&spec->mail_when, g_free);
      if (!list)
        continue;
      g_clear_pointer (list, g_strfreev);
      /* Makes it count as changed: the same pattern may by now mean other jobs. */
      list = find_redefined_list (base, given);
      g_strfreev (*list);
      *list = g_strsplit (",", ",", -1);
    }
  if (request->args)
    {
      g_strfreev (spec->args);
      spec->args = g_strdupv (request->args);
    }
  helm_option_list_apply (request->options, &submission, NULL);
}

static void
report_changes (const HelmAlteration *request, const HelmJobSpec *spec, gint64 id)
{
  g_autoptr (GHashTable) said = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);

  for (guint i = 0; i < request->options->given->len; i++)
    {
      const HelmGivenOption *given = request->options->given->pdata[i];
      const HelmOption *option = given->option;
      gboolean is_request = option->kind == HELM_OPTION_QUEUES || option->kind == HELM_OPTION_RESOURCES;
      const char *strength = given->soft ? "soft " : "hard ";
      char *subject =
          option->subject ? g_strconcat (is_request ? strength : "", option->subject, NULL) : NULL;

      if (!subject || !g_hash_table_add (said, subject))
        continue;
      if (option->kind == HELM_OPTION_PRIORITY)
        helm_print_line ("%s sets scheduling priority of job %" G_GINT64_FORMAT " to %d",
                         helm_cli_user_at_host (), id, (int) spec->priority);
      else
        printf ("modified %s of job %" G_GINT64_FORMAT "\n", subject, id);
    }
  if (request->args)
    printf ("modified script arguments of job %" G_GINT64_FORMAT "\n", id);
}

static gboolean
alter_job (gint64 id, const HelmAlteration *request)
{
  char verify = request->wishes->verify;
  g_autoptr (GVariant) job = helm_show_job (id, verify || request->wishes->spec->env);
  g_autoptr (HelmJobSpec) base = NULL;
  g_autoptr (HelmJobSpec) spec = NULL;
  g_autoptr (GVariant) reply = NULL;
  g_autoptr (GError) error = NULL;

  if (!job)
    return FALSE;
  base = helm_cli_record (job, "spec", helm_job_spec_type ());
  spec = helm_job_spec_copy (base);
  change_spec (spec, base, request);
  if (request->wishes->dry_run)
    {
      helm_print_job_request (spec);
      return TRUE;
    }
  if ((verify == 'e' || only_checks (request)) && helm_verify_job (spec, verify) != EXIT_SUCCESS)
    return FALSE;
  if (only_checks (request))
    return TRUE;

  reply = helm_cli_try ("job-alter",
                        helm_dict_new ("id", g_variant_new_int64 (id), "changes",
                                       helm_record_pack (helm_job_spec_type (), spec, base), NULL),
                        &error);
  if (!reply)
    {
      helm_cli_warn ("job %" G_GINT64_FORMAT ": %s", id, error->message);
      return FALSE;
    }
  report_changes (request, spec, id);
  if (verify != 'n')
    helm_print_warning (reply);
  return TRUE;
}

/* @target is NULL for all jobs of the request's users. */
static gboolean
alter_target (char *target, const HelmAlteration *request)
{
  char *targets[] = { target, NULL };
  const HelmSubmission *wishes = request->wishes;
  g_autoptr (GArray) ids = helm_find_jobs (
      target, request->users || !target || g_ascii_isdigit (*target) ? request->users : "$user");
  g_auto (GStrv) parts = g_strsplit (helm_or_empty (target), ".", 2);
  gboolean alters = changes_spec (request) || only_checks (request);
  gboolean ok = TRUE;

  if (ids->len == 0)
    {
      if (target)
        helm_report_missing_job (target);
      return !target;
    }
  if (alters && parts[0] && parts[1] && helm_is_job_id (parts[0]))
    {
      helm_cli_warn ("%s: only holds can be changed for single tasks", target);
      return FALSE;
    }

  /* A job must not start in between with its old settings: holds come first, and releases last. */
  if (wishes->add_holds && !only_checks (request))
    ok = helm_change_holds ("hold", targets, request->users, wishes->add_holds);
  for (guint i = 0; alters && i < ids->len; i++)
    ok = alter_job (g_array_index (ids, gint64, i), request) && ok;
  if (ok && wishes->remove_holds && !only_checks (request))
    ok = helm_change_holds ("release", targets, request->users, wishes->remove_holds);
  return ok;
}

int
helm_qalter_main (int argc, char **argv)
{
  g_autoptr (HelmAlteration) request = helm_alteration_new (argv + 1, HELM_FOR_QALTER);
  gboolean ok = request->targets[0] || alter_target (NULL, request);

  for (char **target = request->targets; *target; target++)
    ok = alter_target (*target, request) && ok;
  return ok ? EXIT_SUCCESS : EXIT_FAILURE;
}
