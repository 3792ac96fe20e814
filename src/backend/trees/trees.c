/* Who is whose child, and what follows when either ends. */
#include "config.h"

#include "backend/access/jobs.h"
#include "backend/jobs/lifecycle.h"
#include "backend/jobs/queue.h"
#include "backend/store/jobs.h"
#include "backend/store/trees.h"
#include "backend/trees/private.h"
#include "common/error.h"
#include "common/text.h"

#include <glib/gi18n-lib.h>

static guint
hash_parent (gconstpointer data)
{
  const HelmParent *parent = data;

  return (guint) parent->id * 31 + (guint) parent->task;
}

static gboolean
is_same_parent (gconstpointer a, gconstpointer b)
{
  const HelmParent *left = a, *right = b;

  return left->id == right->id && left->task == right->task;
}

static void
parent_free (gpointer data)
{
  HelmParent *parent = data;

  g_slist_free_full (parent->waits, (GDestroyNotify) helm_request_drop);
  g_clear_pointer (&parent->kept, helm_placement_free);
  helm_family_free (parent->family);
  g_free (parent);
}

HelmTrees *
helm_trees_new (HelmGrid *grid)
{
  HelmTrees *self = g_new0 (HelmTrees, 1);

  self->grid = grid;
  self->parents = g_hash_table_new_full (hash_parent, is_same_parent, parent_free, NULL);
  self->unfinished = g_hash_table_new (g_int64_hash, g_int64_equal);
  self->sizes = g_hash_table_new (NULL, NULL);
  return self;
}

void
helm_trees_free (HelmTrees *self)
{
  g_queue_clear (&self->returning);
  g_hash_table_unref (self->unfinished);
  g_hash_table_unref (self->sizes);
  g_hash_table_unref (self->parents);
  g_free (self);
}

HelmParent *
helm_trees_find_parent (const HelmTrees *self, gint64 id, gint64 task)
{
  return g_hash_table_lookup (self->parents, &(HelmParent){ id, task });
}

HelmParent *
helm_trees_find_parent_of (const HelmTrees *self, const HelmAttempt *attempt)
{
  return helm_trees_find_parent (self, attempt->job->id, helm_job_get_task (attempt->job, attempt->index));
}

HelmChild *
helm_trees_find_unfinished (const HelmTrees *self, gint64 id)
{
  return g_hash_table_lookup (self->unfinished, &id);
}

gint64
helm_trees_get_depth (const HelmTrees *self, gint64 id)
{
  const HelmChild *child = helm_trees_find_unfinished (self, id);

  return child ? child->depth : 0;
}

gint64
helm_trees_count_unfinished (const HelmTrees *self, gint64 root)
{
  return GPOINTER_TO_INT (g_hash_table_lookup (self->sizes, GSIZE_TO_POINTER (root)));
}

static void
resize (HelmTrees *self, gint64 root, int change)
{
  gint64 size = helm_trees_count_unfinished (self, root) + change;

  if (size > 0)
    g_hash_table_insert (self->sizes, GSIZE_TO_POINTER (root), GINT_TO_POINTER (size));
  else
    g_hash_table_remove (self->sizes, GSIZE_TO_POINTER (root));
}

HelmFamily *
helm_trees_add (HelmTrees *self, HelmChild *child)
{
  HelmParent *parent = helm_trees_find_parent (self, child->parent, child->parent_task);
  HelmJob *job = helm_queue_find (self->grid, child->id);

  if (job)
    job->parent = child->parent;
  if (!parent)
    {
      parent = g_new (HelmParent, 1);
      /* After a restart it may be waiting, and has yet to say so again. */
      *parent = (HelmParent){ child->parent, child->parent_task, helm_family_new (),
                              .last_waited_ms = helm_steady_ms () };
      g_hash_table_add (self->parents, parent);
    }
  helm_family_add (parent->family, child);
  if (!child->ended_turn)
    {
      g_hash_table_insert (self->unfinished, &child->id, child);
      resize (self, child->root, 1);
    }
  return parent->family;
}

HelmAttempt *
helm_trees_find_caller (const HelmTrees *self, const HelmRequest *request, GError **error)
{
  HelmAttempt *attempt =
      g_hash_table_lookup (self->grid->attempts, helm_or_empty (helm_dict_get_text (request->body, "key")));

  if (!attempt || attempt->flags.concluded)
    helm_fail (error, HELM_ERROR_NOT_FOUND, _ ("This run of the job is over"));
  else if (helm_session_may (request->session, HELM_JOB_ENTER, attempt->job, error))
    return attempt;
  return NULL;
}

void
helm_trees_fill_launch (HelmTrees *self, const HelmAttempt *attempt, HelmLaunch *launch)
{
  HelmChild *child = helm_trees_find_unfinished (self, attempt->job->id);

  if (!child)
    return;
  launch->parent = child->parent;
  launch->input = helm_store_load_task_stream (self->grid->store, child->id, STDIN_FILENO);
  /* Children that differ only in their input are not the same work, and so no evidence against a host. */
  attempt->job->work_hash += g_str_hash (helm_or_empty (child->fingerprint));
  if (!attempt->restored && child->last_try != helm_child_is_on_last_try (self, child, attempt))
    {
      child->last_try = !child->last_try;
      helm_store_put_child (self->grid->store, child);
    }
}

static void
keep_result (HelmTrees *self, HelmAttempt *attempt)
{
  const HelmReport *report = attempt->parts[0].usage;
  HelmStore *store = self->grid->store;
  HelmAccount *account = attempt->account;

  if (!report)
    return;
  if (!report->output || helm_store_has_room (store, g_bytes_get_size (report->output)))
    {
      helm_store_put_task_stream (store, account->id, STDOUT_FILENO, report->output);
      helm_store_put_task_stream (store, account->id, STDERR_FILENO, report->errors);
      return;
    }
  account->state = HELM_JOB_FAILED;
  account->failed = HELM_FAILED_AFTER_JOB;
  g_free (account->reason);
  account->reason = g_strdup (_ ("Its result could not be kept, because the master’s disk is full."));
}

void
helm_trees_attempt_ends (HelmTrees *self, HelmAttempt *attempt)
{
  HelmParent *parent = helm_trees_find_parent_of (self, attempt);
  HelmChild *child = helm_trees_find_unfinished (self, attempt->job->id);

  if (parent)
    helm_parent_dismiss (self, parent);
  if (!child)
    return;
  helm_child_judge (self, child, attempt);
  if (helm_job_state_is_final (attempt->account->state))
    keep_result (self, attempt);
}

void
helm_trees_job_finished (HelmTrees *self, const HelmJobRow *row)
{
  HelmChild *child = helm_trees_find_unfinished (self, row->id);
  HelmParent *parent;

  if (!child)
    return;
  parent = helm_trees_find_parent (self, child->parent, child->parent_task);
  g_hash_table_remove (self->unfinished, &child->id);
  resize (self, child->root, -1);
  helm_family_note_end (parent->family, child, row);
  helm_store_put_child (self->grid->store, child);
  helm_store_put_task_stream (self->grid->store, child->id, STDIN_FILENO, NULL);
  helm_parent_serve (self, parent);
}

/* There is no grace for -notify, since a child must not outlast its family. */
static void
delete_child (HelmGrid *grid, HelmJob *job, const char *reason)
{
  HelmAttempt *attempt = helm_job_find_attempt (job, 0);

  if (attempt)
    helm_lifecycle_delete_attempt (grid, attempt, job->spec->notify, reason);
  else
    helm_lifecycle_delete_tasks (grid, job, &(HelmRanges){ &(HelmRun){ 0, 0 }, 1 }, reason);
}

static void
dissolve (HelmTrees *self, HelmParent *parent)
{
  const GPtrArray *children = helm_family_get_children (parent->family);
  g_autofree char *reason =
      g_strdup_printf (_ ("Deleted, because its parent, job %ld, has ended."), (long) parent->id);

  for (guint i = 0; i < children->len; i++)
    {
      const HelmChild *child = children->pdata[i];

      if (!child->ended_turn)
        delete_child (self->grid, helm_queue_find (self->grid, child->id), reason);
    }
  helm_store_close_family (self->grid->store, parent->id, parent->task);
  g_hash_table_remove (self->parents, parent);
}

void
helm_trees_tasks_ended (HelmTrees *self, const HelmJob *job, const HelmRanges *indexes)
{
  for (guint i = 0; job->tally->n_attempts > 0 && i < indexes->n_runs; i++)
    for (gint64 index = indexes->runs[i].first;
         index <= indexes->runs[i].last && g_hash_table_size (self->parents) > 0; index++)
      {
        HelmParent *parent = helm_trees_find_parent (self, job->id, helm_job_get_task (job, index));

        if (parent)
          dissolve (self, parent);
      }
}

static gboolean
is_in_queue (HelmGrid *grid, gint64 id)
{
  const HelmJob *job = helm_queue_find (grid, id);

  return job && !helm_job_is_finished (job);
}

/* A job whose record was damaged has left the queue without a word to its parent or its children. */
static void
settle_damage (HelmTrees *self, const GPtrArray *children)
{
  g_autoptr (GArray) orphaned = g_array_new (FALSE, FALSE, sizeof (HelmParent));

  for (guint i = 0; i < children->len; i++)
    {
      const HelmChild *child = children->pdata[i];
      HelmParent parent = { child->parent, child->parent_task };

      if (!is_in_queue (self->grid, child->id))
        helm_trees_job_finished (self, &(HelmJobRow){ .id = child->id,
                                                      .state = HELM_JOB_FAILED,
                                                      .exit_status = HELM_NO_EXIT_STATUS,
                                                      .reason = _ ("Its record in the database was damaged."),
                                                      .ended_ms = helm_now_ms () });
      if (!is_in_queue (self->grid, child->parent))
        g_array_append_val (orphaned, parent);
    }
  for (guint i = 0; i < orphaned->len; i++)
    {
      HelmParent *parent = g_hash_table_lookup (self->parents, &g_array_index (orphaned, HelmParent, i));

      if (parent)
        dissolve (self, parent);
    }
}

void
helm_trees_load (HelmTrees *self)
{
  g_autoptr (GPtrArray) children = helm_store_load_open_children (self->grid->store);

  for (guint i = 0; i < children->len; i++)
    helm_trees_add (self, children->pdata[i]);
  settle_damage (self, children);
}

static gboolean
is_ancestor (const HelmTrees *self, const HelmChild *child, gint64 id)
{
  while (child && child->parent != id)
    child = helm_trees_find_unfinished (self, child->parent);
  return child != NULL;
}

static gboolean
waits_in_vain (const HelmTrees *self, const HelmChild *child, const HelmJob *job)
{
  for (guint i = 0; job->after && i < job->after->len; i++)
    if (is_ancestor (self, child, g_array_index (job->after, HelmDependency, i).id))
      return TRUE;
  return job->tally->doom != NULL;
}

/* Another job stays until a person changes its dependency, but here a parent would wait that long. */
static void
delete_hopeless (HelmTrees *self)
{
  g_autoptr (GPtrArray) jobs = g_ptr_array_new ();
  const HelmChild *child;
  GHashTableIter iter;

  g_hash_table_iter_init (&iter, self->unfinished);
  while (g_hash_table_iter_next (&iter, NULL, (gpointer *) &child))
    {
      HelmJob *job = helm_queue_find (self->grid, child->id);

      if (job->n_active == 0 && waits_in_vain (self, child, job))
        g_ptr_array_add (jobs, job);
    }
  for (guint i = 0; i < jobs->len; i++)
    {
      HelmJob *job = jobs->pdata[i];

      if (!helm_job_is_finished (job))
        delete_child (self->grid, job,
                      job->tally->doom ? _ ("Deleted, because a job that had to succeed first did not.")
                                       : _ ("Deleted, because it waited for the end of its own ancestor."));
    }
}

void
helm_trees_tick (HelmTrees *self)
{
  delete_hopeless (self);
  helm_misses_tick (self);
  helm_loans_tick (self);
}
