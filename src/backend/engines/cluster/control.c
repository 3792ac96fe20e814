/* Acting on jobs. What a request means for each task is worked out from the mirror, and goes to the engine in
 * as few commands as will hold it. */
#include "config.h"

#include "backend/engines/cluster/mirror.h"
#include "backend/engines/cluster/translation.h"
#include "backend/engines/selection.h"
#include "backend/store/jobs.h"
#include "common/error.h"
#include "common/quantity.h"
#include "common/text.h"

#include <glib/gi18n-lib.h>

#define MAX_COMMAND_BYTES 30000

typedef struct
{
  HelmCluster *cluster;
  HelmRequest *request;
  GVariant *reply;
  guint n_commands;
  HelmActedFunc on_end;
} Act;

static void
on_acted (const HelmOutput *outputs, const GError *failure, gpointer data)
{
  g_autofree Act *act = data;
  g_autoptr (GVariant) reply = act->reply;
  g_autoptr (GError) error = NULL;

  if (failure)
    helm_fail (&error, HELM_ERROR_FAILED,
               failure->code == HELM_ERROR_UNREACHABLE
                   ? _ ("The link broke, so this may or may not have been done: %s")
                   : _ ("Nothing was done, for lack of a link to the cluster: %s"),
               failure->message);
  for (guint i = 0; !error && i < act->n_commands; i++)
    helm_cluster_check_output (act->cluster, &outputs[i], &error);
  if (act->on_end)
    act->on_end (act->cluster, act->request->body, !error);
  helm_cluster_hurry (act->cluster, TRUE);
  helm_request_finish (act->request, reply, error);
}

void
helm_cluster_act (HelmCluster *self, HelmRequest *request, GPtrArray *commands, GVariant *reply,
                  HelmActedFunc on_end)
{
  g_autoptr (GPtrArray) held = commands;
  Act act = { self, helm_request_defer (request), reply ? g_variant_ref_sink (reply) : NULL, commands->len,
              on_end };

  if (commands->len == 0)
    {
      g_autoptr (GVariant) unchanged = act.reply;

      helm_request_finish (act.request, unchanged, NULL);
      return;
    }
  g_ptr_array_add (commands, NULL);
  helm_cluster_run (self, (const char *const *) commands->pdata, on_acted, g_memdup2 (&act, sizeof act));
}

typedef struct
{
  HelmCluster *cluster;
  const char *action;
  const char *verb;
  gint64 holds;
  gboolean force;
  GStrv users;
  GPtrArray *commands;
  GString *command;
  HelmTableBuilder *changes;
  const char *target;
} Control;

static gboolean
is (const Control *self, const char *action)
{
  return g_str_equal (self->action, action);
}

static HelmEffect
foresee (const Control *self, const HelmSighting *sighting)
{
  const HelmJobRow *row = sighting->row;
  gboolean started = helm_sighting_has_started (sighting);

  if (is (self, "delete"))
    return started ? HELM_EFFECT_CHANGED_RUNNING : HELM_EFFECT_CHANGED;
  if (sighting->gone_ms)
    return HELM_EFFECT_WRONG_STATE;
  if (is (self, "hold") || is (self, "release"))
    return started ? HELM_EFFECT_WRONG_STATE : HELM_EFFECT_CHANGED;
  if (is (self, "clear-error"))
    return row->state == HELM_JOB_ERROR ? HELM_EFFECT_CHANGED : HELM_EFFECT_WRONG_STATE;
  if (!started)
    return HELM_EFFECT_WRONG_STATE;
  if (!is (self, "requeue") && (row->state == HELM_JOB_SUSPENDED && !row->by_queue) == is (self, "suspend"))
    return HELM_EFFECT_ALREADY;
  return HELM_EFFECT_CHANGED_RUNNING;
}

static void
end_command (Control *self)
{
  if (self->command)
    g_ptr_array_add (self->commands, g_string_free (g_steal_pointer (&self->command), FALSE));
}

/* @run is NULL for the whole job. */
static void
add_operand (Control *self, gint64 id, const HelmRun *run)
{
  const char *const *format = self->cluster->dialect->task_format;

  if (!self->command)
    self->command = g_string_new (self->verb);
  helm_append_number (self->command, "", id);
  if (run)
    g_string_append_printf (self->command, "'%s%" G_GINT64_FORMAT "-%" G_GINT64_FORMAT "%s'", format[0],
                            run->first, run->last, format[1]);
  if (self->command->len > MAX_COMMAND_BYTES)
    end_command (self);
}

static void
narrow (HelmRanges *tasks, const HelmTarget *target)
{
  g_auto (HelmRanges) meant = { 0 };

  for (guint i = 0; i < tasks->n_runs; i++)
    {
      gint64 first = MAX (tasks->runs[i].first, target->first);
      gint64 last = MIN (tasks->runs[i].last, target->last);

      if (target->step == 1)
        helm_ranges_add (&meant, first, last);
      for (gint64 task = first; target->step > 1 && task <= last; task++)
        if ((task - target->first) % target->step == 0)
          helm_ranges_add (&meant, task, task);
    }
  helm_ranges_intersect (tasks, &meant);
}

static void
report (Control *self, gint64 id, const HelmRanges *tasks, HelmEffect effect)
{
  g_autofree char *list = tasks ? helm_tasks_format (tasks) : NULL;

  helm_table_builder_add (self->changes, &(HelmChange){ (char *) self->target, id, list, effect });
}

/* Returns FALSE if the job has none of the tasks. */
static gboolean
apply (Control *self, HelmMirrorJob *job, const HelmTarget *target)
{
  gsize n_before = helm_table_builder_get_n_rows (self->changes);
  gboolean whole = !target->step, any = FALSE;
  g_auto (HelmRanges) chosen = { 0 };

  for (guint i = 0; i < job->sightings->len; i++)
    {
      const HelmSighting *sighting = job->sightings->pdata[i];
      HelmEffect effect = foresee (self, sighting);
      g_auto (HelmRanges) tasks = { 0 };

      helm_tasks_parse (sighting->row->tasks, &tasks);
      if (target->step)
        narrow (&tasks, target);
      if (tasks.n_runs == 0)
        continue;
      any = TRUE;
      whole &= effect <= HELM_EFFECT_CHANGED_RUNNING;
      if (effect <= HELM_EFFECT_CHANGED_RUNNING)
        helm_ranges_unite (&chosen, &tasks);
      if (effect != HELM_EFFECT_WRONG_STATE)
        report (self, job->id,
                job->is_array && (target->step || job->sightings->len > 1 || effect != HELM_EFFECT_CHANGED)
                    ? &tasks
                    : NULL,
                effect);
    }
  if (any && helm_table_builder_get_n_rows (self->changes) == n_before)
    report (self, job->id, NULL, HELM_EFFECT_WRONG_STATE);
  for (guint i = 0; i < (whole ? 1 : chosen.n_runs); i++)
    add_operand (self, job->id, whole ? NULL : &chosen.runs[i]);
  job->touched |= chosen.n_runs > 0;
  if (is (self, "delete"))
    {
      helm_ranges_unite (&job->doomed, &chosen);
      job->unsaved = TRUE;
      helm_mirror_update (self->cluster->mirror, job);
    }
  return any;
}

static gboolean
starts_with_id (const char *text)
{
  return g_ascii_isdigit (*text) && strchr (".", text[strspn (text, G_CSET_DIGITS)]);
}

/* A name or a pattern means the user's own jobs, even for an operator, unless the request names users. */
static gboolean
is_meant (const Control *self, const HelmRequest *request, const HelmMirrorJob *job, const char *text)
{
  if (self->users)
    return helm_owner_matches (job->row->owner, self->users, request->session);
  return starts_with_id (text) || g_strcmp0 (job->row->owner, self->cluster->facts->user) == 0;
}

static void
read_target (HelmCluster *cluster, const char *text, HelmTarget *target)
{
  const char *tasks = starts_with_id (text) ? strchr (text, '.') : NULL;
  HelmMirrorJob *job = tasks ? helm_mirror_find (cluster->mirror, helm_read_int (text)) : NULL;

  helm_target_read (target, text, helm_mirror_find_jobs, cluster->mirror);
  /* Unlike the other engines, Slurm has a task 0. */
  if (job && job->is_array && target->jobs->len == 0 &&
      helm_parse_any_task_range (tasks + 1, &target->first, &target->last, &target->step))
    g_ptr_array_add (target->jobs, job);
}

static void
apply_to_target (Control *self, const HelmRequest *request, const char *text)
{
  g_auto (HelmTarget) target = { 0 };
  gboolean found = FALSE;

  self->target = text;
  read_target (self->cluster, text ? text : "*", &target);
  for (guint i = 0; i < target.jobs->len; i++)
    if (is_meant (self, request, target.jobs->pdata[i], helm_or_empty (text)))
      found |= apply (self, target.jobs->pdata[i], &target);
  if (!found && text)
    report (self, 0, NULL, HELM_EFFECT_NOT_FOUND);
}

/* A series of actions on different jobs need not wait for a survey after each. */
static HelmNeed
find_need (HelmCluster *cluster, GStrv targets)
{
  HelmNeed need = targets ? HELM_NEED_RECENT : HELM_NEED_FRESH;

  for (const char *const *text = helm_strv (targets); *text; text++)
    {
      const HelmMirrorJob *job = helm_mirror_find (cluster->mirror, helm_read_int (*text));
      g_autoptr (HelmJobRow) outcome =
          job ? NULL : helm_store_load_outcome (cluster->store, helm_read_int (*text));

      if (starts_with_id (*text) && !job && !outcome)
        return HELM_NEED_NEW;
      if (!starts_with_id (*text) || (job && job->touched))
        need = HELM_NEED_FRESH;
    }
  return need;
}

static void
on_controlled (HelmCluster *cluster, GVariant *body, gboolean done)
{
  g_autoptr (GPtrArray) jobs = done ? NULL : helm_mirror_list (cluster->mirror);

  for (guint i = 0; jobs && g_strcmp0 (helm_dict_get_text (body, "action"), "delete") == 0 && i < jobs->len;
       i++)
    ((HelmMirrorJob *) jobs->pdata[i])->doom_in_doubt = TRUE;
}

GVariant *
helm_cluster_job_control (HelmEngine *engine, HelmRequest *request, GError **error)
{
  HelmCluster *cluster = HELM_CLUSTER (engine);
  g_auto (GStrv) targets = helm_dict_dup_texts (request->body, "targets");
  g_auto (GStrv) users = NULL;
  Control control = { cluster, helm_or_empty (helm_dict_get_text (request->body, "action")),
                      .holds = helm_dict_get_int (request->body, "holds") & (HELM_HOLD_DEPENDENCY - 1),
                      .force = helm_dict_get_bool (request->body, "force") };

  if (!helm_cluster_is_ready (cluster, find_need (cluster, targets), request, helm_cluster_job_control,
                              error))
    return NULL;
  control.holds = control.holds ? control.holds : HELM_HOLD_USER;
  control.verb = cluster->dialect->get_verb (control.action, control.holds, control.force);
  if (!control.verb)
    helm_fail (error, HELM_ERROR_PROTOCOL, _ ("This grid cannot do “%s”"), control.action);
  else if (cluster->problem)
    helm_fail (error, HELM_ERROR_FAILED, _ ("Nothing was done, for lack of a link to the cluster: %s"),
               cluster->problem);
  if (*error)
    return NULL;
  control.users = users = helm_cluster_dup_users (cluster, request);
  control.commands = g_ptr_array_new_with_free_func (g_free);
  control.changes = helm_table_builder_new (helm_change_type ());
  for (const char *const *target = helm_strv (targets); *target; target++)
    apply_to_target (&control, request, *target);
  if (!targets && users)
    apply_to_target (&control, request, NULL);
  end_command (&control);
  helm_cluster_act (cluster, request, control.commands,
                    helm_dict_new ("changes", helm_table_builder_end (control.changes), NULL), on_controlled);
  return NULL;
}

/* Sets *@changes to the fields that the request really changes. */
static HelmJobSpec *
dup_altered (HelmCluster *cluster, GVariant *body, GVariant **changes, GError **error)
{
  gint64 id = helm_dict_get_int (body, "id");
  const HelmMirrorJob *job = helm_mirror_find (cluster->mirror, id);
  g_autoptr (GVariant) given = g_variant_lookup_value (body, "changes", G_VARIANT_TYPE_VARDICT);
  g_autoptr (HelmJobSpec) before = job ? helm_mirror_dup_spec (cluster->mirror, job, TRUE) : NULL;
  g_autoptr (HelmJobSpec) spec = job ? helm_job_spec_copy (before) : NULL;

  if (!job)
    helm_fail (error, HELM_ERROR_NOT_FOUND, _ ("There is no unfinished job %ld"), (long) id);
  if (!job || !helm_record_update (helm_job_spec_type (), spec, given, error))
    return NULL;
  if (!spec->name)
    spec->name = g_strdup (before->name);
  *changes = g_variant_ref_sink (helm_record_pack (helm_job_spec_type (), spec, before));
  return g_steal_pointer (&spec);
}

static void
on_altered (HelmCluster *cluster, GVariant *body, gboolean done)
{
  g_autoptr (GVariant) changes = NULL;
  g_autoptr (HelmJobSpec) spec = done ? dup_altered (cluster, body, &changes, NULL) : NULL;

  if (spec)
    helm_mirror_keep_spec (cluster->mirror,
                           helm_mirror_find (cluster->mirror, helm_dict_get_int (body, "id")), spec);
}

/* NULL if no task is held. */
static char *
dup_rehold (HelmCluster *cluster, const HelmMirrorJob *job)
{
  g_autoptr (GPtrArray) commands = g_ptr_array_new_null_terminated (1, g_free, TRUE);
  Control control = { cluster, .commands = commands };

  for (guint i = 0; i < job->sightings->len; i++)
    {
      const HelmJobRow *row = ((const HelmSighting *) job->sightings->pdata[i])->row;
      g_auto (HelmRanges) tasks = { 0 };

      if (row->state != HELM_JOB_HELD || !helm_tasks_parse (row->tasks, &tasks))
        continue;
      control.verb = cluster->dialect->get_verb ("hold", row->holds & ~HELM_HOLD_DEPENDENCY, FALSE);
      for (guint j = 0; j < tasks.n_runs; j++)
        add_operand (&control, job->id, job->is_array ? &tasks.runs[j] : NULL);
      end_command (&control);
    }
  return commands->len > 0 ? g_strjoinv (" && ", (char **) commands->pdata) : NULL;
}

GVariant *
helm_cluster_job_alter (HelmEngine *engine, HelmRequest *request, GError **error)
{
  HelmCluster *cluster = HELM_CLUSTER (engine);
  gint64 id = helm_dict_get_int (request->body, "id");
  HelmMirrorJob *job = helm_mirror_find (cluster->mirror, id);
  g_autoptr (GString) command = g_string_new (NULL);
  g_autoptr (HelmJobSpec) resolved = NULL;
  g_autoptr (HelmJobSpec) before = NULL;
  g_autoptr (HelmJobSpec) spec = NULL;
  g_autoptr (GVariant) changes = NULL;
  g_autofree char *rehold = job ? dup_rehold (cluster, job) : NULL;
  GPtrArray *commands;

  if (!helm_cluster_is_ready (cluster,
                              !job           ? HELM_NEED_NEW
                              : job->touched ? HELM_NEED_FRESH
                                             : HELM_NEED_RECENT,
                              request, helm_cluster_job_alter, error) ||
      !(spec = dup_altered (cluster, request->body, &changes, error)) || !job ||
      g_variant_n_children (changes) == 0 || !helm_cluster_check_spec (cluster, spec, changes, error))
    return NULL;
  if (!helm_cluster_is_ready (cluster, helm_cluster_find_need (cluster, spec), request,
                              helm_cluster_job_alter, error))
    return NULL;
  before = helm_mirror_dup_spec (cluster->mirror, job, FALSE);
  resolved = helm_cluster_resolve_dependencies (cluster, spec, error);
  if (!resolved || !cluster->dialect->write_alter (
                       &(HelmOrder){ resolved, cluster->facts, .rehold = rehold, .before = before }, id,
                       changes, command, error))
    return NULL;
  job->touched = TRUE;
  commands = g_ptr_array_new_with_free_func (g_free);
  g_ptr_array_add (commands, g_strdup (command->str));
  helm_cluster_act (cluster, request, commands, NULL, on_altered);
  return NULL;
}
