/* The requests by which a task hands out work: task-spawn, and task-split, which asks whether to. */
#include "config.h"

#include "backend/engines/builtin/operations.h"
#include "backend/hosts/host.h"
#include "backend/jobs/queue.h"
#include "backend/jobs/sights.h"
#include "backend/lending/lending.h"
#include "backend/scheduler/idle.h"
#include "backend/staging/staging.h"
#include "backend/store/jobs.h"
#include "backend/store/trees.h"
#include "backend/trees/private.h"
#include "backend/trees/split.h"
#include "common/error.h"
#include "common/submit/staging.h"
#include "common/text.h"

#include <glib/gi18n-lib.h>
#include <math.h>

static double
get_number (GVariant *body, const char *key)
{
  double number = 0;

  g_variant_lookup (body, key, "d", &number);
  return isfinite (number) && number > 0 ? number : 0;
}

static gint64
get_root (const HelmTrees *trees, const HelmJob *job)
{
  const HelmChild *child = helm_trees_find_unfinished (trees, job->id);

  return child ? child->root : job->id;
}

/* How many more children the limits allow @caller. At 0 it sets @error. */
static gint64
count_room (const HelmTrees *trees, const HelmAttempt *caller, GError **error)
{
  const HelmParent *parent = helm_trees_find_parent_of (trees, caller);
  gint64 in_family =
      HELM_MAX_CHILDREN - (parent ? helm_family_count_asked (parent->family, caller->number) : 0);
  gint64 in_tree = HELM_MAX_TREE_TASKS - helm_trees_count_unfinished (trees, get_root (trees, caller->job));

  if (helm_trees_get_depth (trees, caller->job->id) >= HELM_MAX_TREE_DEPTH)
    helm_fail (error, HELM_ERROR_INVALID, _ ("A tree may be %d levels deep at most"), HELM_MAX_TREE_DEPTH);
  else if (in_family <= 0)
    helm_fail (error, HELM_ERROR_INVALID, _ ("A task may spawn %d children at most"), HELM_MAX_CHILDREN);
  else if (in_tree <= 0)
    helm_fail (error, HELM_ERROR_LIMIT, _ ("A tree may have %d unfinished tasks at most"),
               HELM_MAX_TREE_TASKS);
  else
    return MIN (in_family, in_tree);
  return 0;
}

static gboolean
check_child (const HelmJobSpec *spec, GBytes *input, double deadline_s, GError **error)
{
  if (input && g_bytes_get_size (input) > HELM_MAX_TASK_BYTES)
    return helm_fail (error, HELM_ERROR_INVALID, _ ("A task’s input may have %d MiB at most"),
                      HELM_MAX_TASK_BYTES >> 20);
  if (spec->task_first || spec->interactive || spec->now)
    return helm_fail (error, HELM_ERROR_INVALID, _ ("A child cannot be an array, interactive or immediate"));
  if (deadline_s > 0 && spec->rerun == HELM_CHOICE_NO)
    return helm_fail (error, HELM_ERROR_INVALID, _ ("A deadline runs a task again, which -r n forbids"));
  return TRUE;
}

static void
take_unless_set (char **field, const char *value)
{
  if (!*field)
    *field = g_strdup (value);
}

/* Puts @first before what *@list has, since later items win. */
static void
prepend (GStrv *list, const char *const *first)
{
  g_autoptr (GStrvBuilder) builder = g_strv_builder_new ();

  if (!*first)
    return;
  g_strv_builder_addv (builder, (const char **) first);
  g_strv_builder_addv (builder, (const char **) helm_strv (*list));
  g_strfreev (*list);
  *list = g_strv_builder_end (builder);
}

/* Where and as whom the work is done carries over. What the parent needed for its own part does not. */
static void
inherit (HelmJobSpec *child, const HelmJobSpec *parent, const char *inputs)
{
  const char *allows_joined = helm_pairs_get (parent->resources, "allow_joined");
  g_autofree char *consent = allows_joined ? g_strconcat ("allow_joined=", allows_joined, NULL) : NULL;

  helm_staging_inherit (child, parent, inputs);
  take_unless_set (&child->cwd, parent->cwd);
  take_unless_set (&child->project, parent->project);
  take_unless_set (&child->account, parent->account);
  /* On a shared grid, only an operator may give a job a priority above 0. */
  if (!child->priority)
    child->priority = parent->runs_as ? MIN (parent->priority, 0) : parent->priority;
  take_unless_set (&child->runs_as, parent->runs_as);
  child->job_share = child->job_share ? child->job_share : parent->job_share;
  child->rerun = child->rerun ? child->rerun : HELM_CHOICE_YES;
  prepend (&child->env, helm_strv (parent->env));
  prepend (&child->resources, (const char *[]){ consent, NULL });
  g_strfreev (child->origin);
  child->origin = g_strdupv (parent->origin);
}

/* A script that spawns itself is run as it was: -S or its file's name may have chosen the interpreter. */
static void
inherit_interpreter (HelmJobSpec *child, const HelmJobSpec *parent)
{
  if (!child->script || !parent->script || !g_bytes_equal (child->script, parent->script))
    return;
  take_unless_set (&child->interpreter, parent->interpreter);
  g_free (child->command);
  child->command = g_strdup (parent->command);
}

/* Goes the way of any job, with all of its checks and caps. Returns NULL if it is refused. */
static HelmJob *
submit (HelmGrid *grid, const HelmRequest *request, const HelmAttempt *caller, HelmJobSpec *spec,
        GError **error)
{
  const HelmJob *parent = caller->job;
  g_autoptr (HelmJobSpec) whole = helm_store_load_spec (grid->store, parent->id);
  g_auto (GVariantDict) fields = G_VARIANT_DICT_INIT (request->body);
  g_autoptr (GVariant) body = NULL;
  g_autoptr (GVariant) reply = NULL;

  inherit (spec, whole ? whole : parent->spec, helm_staging_get_inputs (grid->staging, caller));
  inherit_interpreter (spec, whole ? whole : parent->spec);
  g_variant_dict_insert_value (&fields, "spec", helm_job_spec_pack (spec));
  body = g_variant_ref_sink (g_variant_dict_end (&fields));
  reply =
      helm_op_job_submit (&grid->engine, &(HelmRequest){ .session = request->session, .body = body }, error);
  return reply ? helm_queue_find (grid, helm_dict_get_int (g_variant_ref_sink (reply), "id")) : NULL;
}

static HelmChild *
new_child (const HelmTrees *trees, const HelmAttempt *caller, const HelmJob *job)
{
  HelmChild *child = helm_child_new ();

  child->id = job->id;
  child->name = g_strdup (job->spec->name);
  child->root = get_root (trees, caller->job);
  child->parent = caller->job->id;
  child->parent_task = helm_job_get_task (caller->job, caller->index);
  child->depth = helm_trees_get_depth (trees, caller->job->id) + 1;
  return child;
}

GVariant *
helm_op_task_spawn (HelmEngine *engine, HelmRequest *request, GError **error)
{
  HelmGrid *grid = HELM_GRID (engine);
  HelmAttempt *caller = helm_trees_find_caller (grid->trees, request, error);
  g_autoptr (HelmJobSpec) spec =
      caller ? helm_dict_dup_record (request->body, "spec", helm_job_spec_type (), error) : NULL;
  g_autoptr (GVariant) data = g_variant_lookup_value (request->body, "input", G_VARIANT_TYPE_BYTESTRING);
  g_autoptr (GBytes) input = data ? g_variant_get_data_as_bytes (data) : NULL;
  const char *token = helm_or_empty (helm_dict_get_text (request->body, "token"));
  double deadline_s = get_number (request->body, "deadline_s");
  g_autofree char *fingerprint = NULL;
  const HelmParent *parent;
  HelmFamily *family;
  HelmChild *child;
  const HelmJob *job;

  if (!spec || !check_child (spec, input, deadline_s, error))
    return NULL;
  fingerprint = helm_task_fingerprint (spec, input);
  parent = helm_trees_find_parent_of (grid->trees, caller);
  family = parent ? parent->family : NULL;
  child = family ? helm_family_recall (family, caller->number, token, fingerprint) : NULL;
  if (!child)
    {
      if (count_room (grid->trees, caller, error) == 0 ||
          !(job = submit (grid, request, caller, spec, error)))
        return NULL;
      child = new_child (grid->trees, caller, job);
      child->fingerprint = g_steal_pointer (&fingerprint);
      family = helm_trees_add (grid->trees, child);
      helm_store_put_task_stream (grid->store, child->id, STDIN_FILENO, input);
    }
  child->deadline_s = deadline_s;
  helm_family_claim (family, child, caller->number, token);
  helm_store_put_child (grid->store, child);
  return helm_dict_new ("id", g_variant_new_int64 (child->id), NULL);
}

static gint64
apply_cap (HelmGrid *grid, gint64 room, const char *setting, gint64 n_counted)
{
  gint64 cap = (gint64) helm_grid_get_number (grid, setting);

  return cap > 0 ? MIN (room, cap - n_counted) : room;
}

static void
survey_idle (HelmGrid *grid, const HelmJob *parent, HelmSplitFacts *facts)
{
  g_autoptr (HelmJobSpec) spec = helm_job_spec_new ();
  HelmCandidate candidate = { grid->last_job_id + 1, parent->owner, parent->group, spec, 1 };
  g_auto (GStrv) barred = NULL;

  inherit (spec, parent->spec, NULL);
  barred = helm_sights_dup_barred (grid->sights, spec, 0);
  candidate.barred = (const char *const *) barred;
  /* What is queued takes its slots first. */
  helm_grid_schedule (grid);
  if (!grid->paused)
    facts->n_idle =
        helm_scheduler_count_idle (grid->scheduler, &candidate, helm_steady_ms (), &facts->idle_speed);
}

GVariant *
helm_op_task_split (HelmEngine *engine, HelmRequest *request, GError **error)
{
  HelmGrid *grid = HELM_GRID (engine);
  const HelmAttempt *caller = helm_trees_find_caller (grid->trees, request, error);
  gint64 most = helm_dict_get_int (request->body, "most");
  HelmSplitFacts facts = { .work_s = get_number (request->body, "work_s") };
  HelmHostRow host = { 0 };
  const HelmShare *share;
  gint64 room;

  if (!caller)
    return NULL;
  share = helm_attempt_get_share (caller, 0);
  helm_scheduler_describe_host (grid->scheduler, share->host, &host);
  facts.speed = host.speed;
  facts.lent_s = helm_lending_get_seconds_left (grid, share->host, share->queue);
  room = count_room (grid->trees, caller, NULL);
  room = apply_cap (grid, room, "max_u_jobs", helm_queue_count_for_user (grid, caller->job->owner));
  room = apply_cap (grid, room, "max_jobs", grid->n_unfinished);
  facts.max_pieces = most > 0 ? MIN (most, room) : room;
  survey_idle (grid, caller->job, &facts);
  return helm_dict_new ("pieces", g_variant_new_int64 (helm_split_count_pieces (&facts)), "idle_slots",
                        g_variant_new_int64 (facts.n_idle), "idle_speed",
                        g_variant_new_double (facts.idle_speed), "speed", g_variant_new_double (facts.speed),
                        "lent_s", g_variant_new_double (facts.lent_s), NULL);
}
