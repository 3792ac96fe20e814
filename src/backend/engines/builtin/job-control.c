/* The job-control request: deleting, holding, suspending and the like, for whole jobs or some of their tasks.
 */
#include "config.h"

#include "backend/access/jobs.h"
#include "backend/engines/builtin/operations.h"
#include "backend/engines/builtin/selection.h"
#include "backend/hosts/host.h"
#include "backend/jobs/lifecycle.h"
#include "backend/jobs/queue.h"
#include "backend/jobs/suspension.h"
#include "common/error.h"
#include "common/text.h"

#include <glib/gi18n-lib.h>

typedef struct
{
  HelmGrid *grid;
  const char *user;
  gboolean force;
  gint64 holds;
  HelmTableBuilder *changes;
  const char *target;
} Control;

/* Either may be NULL. @on_attempt returns HELM_EFFECT_NOT_FOUND for an attempt that is not its business. */
typedef struct
{
  const char *name;
  HelmEffect (*on_attempt) (const Control *control, HelmAttempt *attempt);
  /* Narrows @indexes to the tasks that it changed. */
  void (*on_tasks) (const Control *control, HelmJob *job, HelmRanges *indexes);
} Action;

static void
find_queued (const HelmJob *job, HelmRanges *indexes)
{
  helm_ranges_unite (indexes, &job->waiting);
  helm_ranges_unite (indexes, &job->errors);
}

static void
narrow_to_unfinished (const HelmJob *job, HelmRanges *indexes)
{
  g_auto (HelmRanges) unfinished = { 0 };

  find_queued (job, &unfinished);
  for (GList *link = job->attempts.head; link; link = link->next)
    {
      const HelmAttempt *attempt = link->data;

      if (!attempt->flags.concluded)
        helm_ranges_add (&unfinished, attempt->index, attempt->index);
    }
  helm_ranges_intersect (indexes, &unfinished);
}

static char *
explain_deletion (const Control *control)
{
  return g_strdup_printf (_ ("Deleted by %s."), control->user);
}

static HelmEffect
delete_attempt (const Control *control, HelmAttempt *attempt)
{
  g_autofree char *reason = explain_deletion (control);
  gboolean again = attempt->flags.deleting && !control->force;

  if (attempt->flags.concluded && (!control->force || attempt->flags.abandoned))
    return HELM_EFFECT_NOT_FOUND;
  helm_lifecycle_delete_attempt (control->grid, attempt, control->force, reason);
  return again ? HELM_EFFECT_ALREADY : HELM_EFFECT_CHANGED_RUNNING;
}

static void
delete_tasks (const Control *control, HelmJob *job, HelmRanges *indexes)
{
  g_autofree char *reason = explain_deletion (control);
  g_auto (HelmRanges) queued = { 0 };

  find_queued (job, &queued);
  helm_ranges_intersect (indexes, &queued);
  helm_lifecycle_delete_tasks (control->grid, job, indexes, reason);
}

static void
hold_tasks (const Control *control, HelmJob *job, HelmRanges *indexes)
{
  helm_lifecycle_set_holds (control->grid, job, indexes, control->holds, TRUE);
}

static void
release_tasks (const Control *control, HelmJob *job, HelmRanges *indexes)
{
  helm_lifecycle_set_holds (control->grid, job, indexes, control->holds, FALSE);
}

static void
clear_errors (const Control *control, HelmJob *job, HelmRanges *indexes)
{
  helm_ranges_intersect (indexes, &job->errors);
  helm_lifecycle_clear_errors (control->grid, job, indexes);
}

static HelmEffect
set_suspended (const Control *control, HelmAttempt *attempt, gboolean suspended)
{
  if (attempt->flags.concluded)
    return HELM_EFFECT_NOT_FOUND;
  return helm_suspension_set (control->grid, attempt, suspended) ? HELM_EFFECT_CHANGED_RUNNING
                                                                 : HELM_EFFECT_ALREADY;
}

static HelmEffect
suspend_attempt (const Control *control, HelmAttempt *attempt)
{
  return set_suspended (control, attempt, TRUE);
}

static HelmEffect
resume_attempt (const Control *control, HelmAttempt *attempt)
{
  return set_suspended (control, attempt, FALSE);
}

static HelmEffect
requeue_attempt (const Control *control, HelmAttempt *attempt)
{
  g_autofree char *reason = g_strdup_printf (_ ("Requeued by %s."), control->user);

  if (attempt->flags.concluded)
    return HELM_EFFECT_NOT_FOUND;
  if (attempt->flags.deleting || attempt->job->spec->interactive)
    return HELM_EFFECT_WRONG_STATE;
  attempt->flags.abandoned = control->force && helm_hosts_find_lost (control->grid, attempt);
  helm_lifecycle_requeue_attempt (control->grid, attempt, reason);
  return HELM_EFFECT_CHANGED_RUNNING;
}

static const Action actions[] = {
  { "delete", delete_attempt, delete_tasks },
  { "hold", NULL, hold_tasks },
  { "release", NULL, release_tasks },
  { "clear-error", NULL, clear_errors },
  { "suspend", suspend_attempt },
  { "resume", resume_attempt },
  { "requeue", requeue_attempt },
};

static void
report (const Control *control, gint64 id, const char *tasks, HelmEffect effect)
{
  helm_table_builder_add (control->changes,
                          &(HelmChange){ (char *) control->target, id, (char *) tasks, effect });
}

/* Returns FALSE if the job has none of the tasks. */
static gboolean
apply (const Control *control, const Action *action, HelmJob *job, const HelmTarget *target)
{
  gsize n_before = helm_table_builder_get_n_rows (control->changes);
  g_auto (HelmRanges) indexes = { 0 };
  g_autofree char *tasks = NULL;
  gboolean any_unfinished;

  helm_target_find_tasks (target, job, &indexes);
  for (GList *link = action->on_attempt ? job->attempts.head : NULL; link; link = link->next)
    {
      HelmAttempt *attempt = link->data;
      HelmEffect effect = helm_ranges_contains (&indexes, attempt->index)
                              ? action->on_attempt (control, attempt)
                              : HELM_EFFECT_NOT_FOUND;

      if (effect != HELM_EFFECT_NOT_FOUND)
        report (control, job->id, attempt->account->tasks, effect);
    }

  narrow_to_unfinished (job, &indexes);
  any_unfinished = indexes.n_runs > 0;
  if (any_unfinished && action->on_tasks)
    action->on_tasks (control, job, &indexes);
  tasks = target->first || helm_table_builder_get_n_rows (control->changes) > n_before
              ? helm_job_format_tasks (job, &indexes)
              : NULL;
  if (action->on_tasks && indexes.n_runs > 0)
    report (control, job->id, tasks, HELM_EFFECT_CHANGED);
  else if (any_unfinished && helm_table_builder_get_n_rows (control->changes) == n_before)
    report (control, job->id, tasks, HELM_EFFECT_WRONG_STATE);
  return helm_table_builder_get_n_rows (control->changes) > n_before;
}

/* As in Grid Engine, a name or a pattern means one's own jobs unless users are named. */
static gboolean
is_meant (const HelmJob *job, const HelmSession *session, const char *text, GStrv users)
{
  if (users || !session->shared)
    return helm_owner_matches (job->owner, users, session);
  return job->owner == session->user || g_ascii_strtoll (text, NULL, 10) == job->id;
}

static gboolean
check_target (HelmGrid *grid, const HelmSession *session, const char *text, GStrv users, GError **error)
{
  g_auto (HelmTarget) target = { 0 };

  if (!session->shared)
    return TRUE;
  helm_target_resolve (&target, grid, text);
  for (guint i = 0; i < target.jobs->len; i++)
    if (is_meant (target.jobs->pdata[i], session, text, users) &&
        !helm_session_may (session, HELM_JOB_HANDLE, target.jobs->pdata[i], error))
      return FALSE;
  return TRUE;
}

static void
apply_to_target (Control *control, const Action *action, const HelmRequest *request, const char *text,
                 GStrv users)
{
  g_auto (HelmTarget) target = { 0 };
  gboolean found = FALSE;

  control->target = text;
  helm_target_resolve (&target, control->grid, text ? text : "*");
  for (guint i = 0; i < target.jobs->len; i++)
    if (is_meant (target.jobs->pdata[i], request->session, text, users))
      found |= apply (control, action, target.jobs->pdata[i], &target);
  if (!found && text)
    report (control, 0, NULL, HELM_EFFECT_NOT_FOUND);
}

GVariant *
helm_op_job_control (HelmEngine *engine, HelmRequest *request, GError **error)
{
  const char *name = helm_or_empty (helm_dict_get_text (request->body, "action"));
  g_auto (GStrv) targets = helm_dict_dup_texts (request->body, "targets");
  g_auto (GStrv) users = helm_dict_dup_texts (request->body, "users");
  Control control = { HELM_GRID (engine), helm_session_get_user (request->session),
                      helm_dict_get_bool (request->body, "force"),
                      helm_dict_get_int (request->body, "holds") };
  const Action *action = actions;

  while (action < actions + G_N_ELEMENTS (actions) && !g_str_equal (action->name, name))
    action++;
  if (action == actions + G_N_ELEMENTS (actions))
    {
      helm_fail (error, HELM_ERROR_PROTOCOL, _ ("This grid cannot do “%s”"), name);
      return NULL;
    }
  control.holds = control.holds ? control.holds : HELM_HOLD_USER;
  /* Nothing is done unless all of it may be. */
  if (!helm_session_check_holds (request->session, control.holds, error) ||
      (!targets && users && !check_target (control.grid, request->session, "*", users, error)))
    return NULL;
  for (const char *const *target = helm_strv (targets); *target; target++)
    if (!check_target (control.grid, request->session, *target, users, error))
      return NULL;
  /* Force frees slots on which processes may still run. */
  control.force &= request->session->standing.role >= HELM_ROLE_OPERATOR;
  control.changes = helm_table_builder_new (helm_change_type ());
  for (const char *const *target = helm_strv (targets); *target; target++)
    apply_to_target (&control, action, request, *target, users);
  if (!targets && users)
    apply_to_target (&control, action, request, NULL, users);
  return helm_dict_new ("changes", helm_table_builder_end (control.changes), NULL);
}
