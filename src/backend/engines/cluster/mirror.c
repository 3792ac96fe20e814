#include "config.h"

#include "backend/engines/cluster/mirror.h"
#include "backend/engines/listing.h"
#include "backend/store/mirror.h"
#include "common/quantity.h"
#include "common/text.h"

#include <glib/gi18n-lib.h>

#define MAX_MISSING 2000
#define MAX_FOCUS 100
#define MAX_UNEXPLAINED 3
#define MAX_ARRAYS 100
#define MAX_TASKS_LISTED 20000 /* of an array whose tasks are asked for one by one */
#define EXPLANATION_AGE_MS 30000
/* How long a job that has left waits for records that cannot be read. */
#define RECORD_PATIENCE_MS (10 * 60 * 1000)
#define CLOCK_SLACK_MS (10 * 60 * 1000)

struct HelmMirror
{
  HelmCluster *cluster;
  GTree *jobs;
  GHashTable *seen_ends; /* those of the last survey, since an engine may list them again and again */
  GHashTable *asked;     /* ids that the survey under way looks up */
  HelmJobCensus census;
  guint n_waiters;
  gboolean any_gone;
};

static int
compare_ids (gconstpointer a, gconstpointer b, gpointer data)
{
  return (*(const gint64 *) a > *(const gint64 *) b) - (*(const gint64 *) a < *(const gint64 *) b);
}

HelmMirrorJob *
helm_mirror_find (HelmMirror *self, gint64 id)
{
  return g_tree_lookup (self->jobs, &id);
}

GPtrArray *
helm_mirror_list (HelmMirror *self)
{
  GPtrArray *jobs = g_ptr_array_sized_new (g_tree_nnodes (self->jobs));

  for (GTreeNode *node = g_tree_node_first (self->jobs); node; node = g_tree_node_next (node))
    g_ptr_array_add (jobs, g_tree_node_value (node));
  return jobs;
}

void
helm_mirror_find_jobs (gpointer data, const char *text, GPtrArray *jobs)
{
  HelmMirror *self = data;
  gint64 id;

  if (helm_parse_int (text, 1, G_MAXINT64, &id))
    {
      if (helm_mirror_find (self, id))
        g_ptr_array_add (jobs, helm_mirror_find (self, id));
      return;
    }
  for (GTreeNode *node = g_tree_node_first (self->jobs); node; node = g_tree_node_next (node))
    {
      HelmMirrorJob *job = g_tree_node_value (node);

      if (helm_name_matches (text, helm_or_empty (job->row->name)))
        g_ptr_array_add (jobs, job);
    }
}

static HelmMirrorJob *
add_job (HelmMirror *self, HelmMirrorJob *job)
{
  g_tree_insert (self->jobs, &job->id, job);
  return job;
}

static void
count (HelmMirror *self, const HelmJobRow *row, int sign)
{
  if (!row || helm_job_state_is_final (row->state))
    return;
  self->census.jobs += sign;
  self->census.running += sign * row->n_running;
  self->census.waiting += sign * MAX (row->n_tasks - row->n_running - row->n_done - row->n_failed, 0);
}

static gboolean
can_go_on (const HelmMirrorJob *job)
{
  for (guint i = 0; i < job->sightings->len; i++)
    if (((const HelmSighting *) job->sightings->pdata[i])->row->state != HELM_JOB_ERROR)
      return TRUE;
  return FALSE;
}

static void
wake_waiters (HelmMirror *self, HelmMirrorJob *job)
{
  while (job->waiters && !can_go_on (job))
    {
      helm_request_finish (job->waiters->data, helm_pack_job_end (self->cluster->store, job->row), NULL);
      job->waiters = g_slist_delete_link (job->waiters, job->waiters);
      self->n_waiters--;
    }
}

void
helm_mirror_wait (HelmMirror *self, HelmMirrorJob *job, HelmRequest *request)
{
  job->waiters = g_slist_prepend (job->waiters, request);
  self->n_waiters++;
  wake_waiters (self, job);
}

static void
drop_waiters (HelmMirror *self, HelmMirrorJob *job, gboolean all)
{
  for (GSList **link = &job->waiters; *link;)
    {
      HelmRequest *request = (*link)->data;

      if (!all && request->session->channel)
        {
          link = &(*link)->next;
          continue;
        }
      helm_request_drop (request);
      *link = g_slist_delete_link (*link, *link);
      self->n_waiters--;
    }
}

/* A job that has no sightings left is finished, and freed. */
void
helm_mirror_update (HelmMirror *self, HelmMirrorJob *job)
{
  HelmCluster *cluster = self->cluster;
  HelmJobRow *row = helm_mirror_job_summarize (job);
  g_autoptr (GVariant) difference =
      g_variant_ref_sink (helm_record_pack (helm_job_row_type (), row, job->row));
  gboolean changed = g_variant_n_children (difference) > 0;
  gboolean finished = job->sightings->len == 0;
  char name[24];

  count (self, job->row, -1);
  count (self, row, 1);
  g_clear_pointer (&job->row, helm_job_row_free);
  job->row = row;
  g_snprintf (name, sizeof name, "%" G_GINT64_FORMAT, job->id);
  if (changed)
    helm_cluster_publish_row (cluster, "jobs", helm_job_row_type (), row);
  if (changed || job->unsaved)
    helm_store_put_mirrored (cluster->store, "job", name, finished ? NULL : helm_mirror_job_pack (job));
  job->unsaved = FALSE;
  if (finished)
    helm_store_put_outcome (cluster->store, row);
  drop_waiters (self, job, FALSE);
  wake_waiters (self, job);
  if (finished && job->leaves_notes)
    g_string_append_printf (cluster->litter, " %s", name);
  if (finished)
    g_tree_remove (self->jobs, &job->id);
}

static void
put_request (HelmMirror *self, gint64 id, const HelmJobSpec *spec)
{
  HelmJob request = { .id = id, .owner = self->cluster->facts->user, .submitted_ms = helm_now_ms () };

  helm_store_put_request (self->cluster->store, &request, spec);
}

static void
replace (char **text, const char *value)
{
  g_free (*text);
  *text = g_strdup (value);
}

static void
apply_spec (HelmMirror *self, HelmMirrorJob *job, const HelmJobSpec *spec)
{
  const HelmDialect *dialect = self->cluster->dialect;
  g_autofree char *name = dialect->dup_name ? dialect->dup_name (spec->name) : NULL;

  replace (&job->tally->name, name ? name : spec->name);
  replace (&job->title, name && !g_str_equal (name, spec->name) ? spec->name : NULL);
  replace (&job->tally->project, spec->project);
  replace (&job->tally->pe, spec->pe);
  replace (&job->detail->stdout_path, spec->stdout_path);
  replace (&job->detail->stderr_path, spec->stderr_path);
  job->detail->join = spec->join;
  job->unsaved = TRUE;
}

void
helm_mirror_keep_spec (HelmMirror *self, HelmMirrorJob *job, const HelmJobSpec *spec)
{
  /* What the surveys have shown of another program's job is too little to submit again. */
  if (spec->script || spec->binary)
    put_request (self, job->id, spec);
  apply_spec (self, job, spec);
}

static void
add_first_sighting (const HelmDialect *dialect, HelmMirrorJob *job, const HelmJobSpec *spec)
{
  HelmSighting *sighting = helm_sighting_new (job->sightings, job->id);
  HelmJobRow *row = sighting->row;

  if (spec->task_first)
    row->tasks = helm_ranges_format (
        &(HelmRanges){ &(HelmRun){ 0, (spec->task_last - spec->task_first) / spec->task_step }, 1 },
        spec->task_first, spec->task_step);
  else if (dialect->dup_tasks)
    row->tasks = dialect->dup_tasks (spec);
  row->state = spec->holds ? HELM_JOB_HELD : HELM_JOB_WAITING;
  row->holds = spec->holds;
  row->reason = spec->holds ? g_strdup (_ ("It is held until it is released.")) : NULL;
  row->slots = spec->slots_min;
  row->priority = spec->priority;
  row->submitted_ms = helm_now_ms ();
  helm_mirror_job_learn (job, sighting);
  helm_tasks_parse (row->tasks, &job->all);
}

void
helm_mirror_adopt (HelmMirror *self, gint64 id, const HelmJobSpec *spec, const char *cwd, gboolean late)
{
  HelmCluster *cluster = self->cluster;
  HelmMirrorJob *job = helm_mirror_find (self, id);
  g_autoptr (HelmJobRow) outcome = helm_store_load_outcome (cluster->store, id);

  if (outcome && !late)
    helm_store_forget_job (cluster->store, id);
  put_request (self, id, spec);
  if (outcome && late)
    return;
  if (!job)
    {
      job = add_job (self, helm_mirror_job_new (id));
      add_first_sighting (cluster->dialect, job, spec);
    }
  replace (&job->tally->owner, cluster->facts->user);
  replace (&job->detail->cwd, cwd);
  replace (&job->detail->command, spec->command);
  job->leaves_notes = !cluster->facts->has_records;
  apply_spec (self, job, spec);
  helm_mirror_update (self, job);
}

static GStrv
split (const char *list)
{
  return list ? g_strsplit (list, ",", -1) : NULL;
}

HelmJobSpec *
helm_mirror_dup_spec (HelmMirror *self, const HelmMirrorJob *job, gboolean payload)
{
  const HelmSighting *sighting = job->sightings->pdata[job->sightings->len - 1];
  g_autoptr (HelmJob) stored = payload ? NULL : helm_store_load_request (self->cluster->store, job->id);
  HelmJobSpec *spec = payload  ? helm_store_load_spec (self->cluster->store, job->id)
                      : stored ? helm_job_spec_copy (stored->spec)
                               : NULL;
  g_autoptr (HelmJobDetail) detail = NULL;

  if (!spec)
    {
      detail = helm_job_detail_copy (sighting->detail);
      helm_job_detail_complete (detail, job->detail);
      spec = helm_job_spec_copy (&(HelmJobSpec){ .command = detail->command,
                                                 .cwd = detail->cwd,
                                                 .stdout_path = detail->stdout_path,
                                                 .stderr_path = detail->stderr_path,
                                                 .join = detail->join,
                                                 .account = detail->account,
                                                 .project = job->row->project,
                                                 .pe = job->row->pe });
      spec->slots_min = spec->slots_max = spec->pe ? job->row->slots : 0;
      spec->queues = split (detail->queue);
      spec->resources = split (detail->resources);
      spec->after = split (detail->waits_for);
      if (job->is_array && job->all.n_runs > 0)
        {
          spec->task_first = MAX (job->all.runs[0].first, 1);
          spec->task_last = MAX (job->all.runs[job->all.n_runs - 1].last, 1);
          spec->task_step = 1;
        }
    }
  replace (&spec->name, job->row->name);
  spec->priority = job->row->priority;
  return spec;
}

static void
append_id (char **list, guint *length, guint limit, gint64 id)
{
  g_autofree char *before = NULL;

  if (*length >= limit)
    return;
  before = g_steal_pointer (list);
  *list = g_strdup_printf ("%s%s%" G_GINT64_FORMAT, helm_or_empty (before), before ? "," : "", id);
  ++*length;
}

static gboolean
has_gone_tasks (const HelmMirrorJob *job)
{
  for (guint i = 0; i < job->sightings->len; i++)
    if (((const HelmSighting *) job->sightings->pdata[i])->gone_ms)
      return TRUE;
  return FALSE;
}

static gboolean
has_held_tasks (const HelmMirrorJob *job)
{
  for (guint i = 0; i < job->sightings->len; i++)
    if (((const HelmSighting *) job->sightings->pdata[i])->row->state == HELM_JOB_HELD)
      return TRUE;
  return FALSE;
}

static GHashTable *
find_watched (HelmMirror *self)
{
  GHashTable *watched = g_hash_table_new (g_int64_hash, g_int64_equal);
  GHashTableIter iter;
  GVariant *list;

  g_hash_table_iter_init (&iter, self->cluster->watches);
  while (g_hash_table_iter_next (&iter, NULL, (gpointer *) &list))
    {
      gsize n_ids;
      const gint64 *ids = g_variant_get_fixed_array (list, &n_ids, sizeof *ids);

      for (gsize i = 0; i < n_ids; i++)
        g_hash_table_add (watched, (gpointer) &ids[i]);
    }
  return watched;
}

/* For what no request waits for. The user's own jobs may end at any time, and their paths go with them. */
static gboolean
deserves_focus (HelmMirror *self, const HelmMirrorJob *job, GHashTable *watched)
{
  gboolean own = g_strcmp0 (job->row->owner, self->cluster->facts->user) == 0;
  gboolean waits = job->row->state == HELM_JOB_WAITING || job->row->state == HELM_JOB_ERROR;

  if (job->explained_ms)
    return waits && g_hash_table_contains (watched, &job->id) &&
           helm_steady_ms () - job->explained_ms > EXPLANATION_AGE_MS;
  return (waits && g_hash_table_contains (watched, &job->id)) ||
         (own && (job->row->state == HELM_JOB_ERROR ||
                  (!job->detail->cwd &&
                   (job->row->n_running > 0 || helm_submissions_are_in_doubt (self->cluster)))));
}

void
helm_mirror_inquire (HelmMirror *self, HelmInquiry *inquiry)
{
  g_autoptr (GPtrArray) jobs = helm_mirror_list (self);
  g_autoptr (GHashTable) watched = find_watched (self);
  guint n_missing = 0, n_focus = 0, n_unexplained = 0, n_arrays = 0;

  g_hash_table_remove_all (self->asked);
  for (guint i = 0; i < jobs->len; i++)
    {
      HelmMirrorJob *job = jobs->pdata[i];
      gboolean own = g_strcmp0 (job->row->owner, inquiry->facts->user) == 0;

      if (job->is_array && job->row->n_tasks <= MAX_TASKS_LISTED &&
          (job->touched || (own && has_held_tasks (job))))
        append_id (&inquiry->arrays, &n_arrays, MAX_ARRAYS, job->id);
      job->touched = FALSE;
      inquiry->has_dependents |= own && job->row->holds & HELM_HOLD_DEPENDENCY;
      if (n_missing < MAX_MISSING && has_gone_tasks (job))
        {
          append_id (&inquiry->missing, &n_missing, MAX_MISSING, job->id);
          g_hash_table_add (self->asked, g_memdup2 (&job->id, sizeof job->id));
        }
    }
  /* Those that a request waits for go first, and then the newest. */
  for (guint turn = 0; self->cluster->dialect->needs_focus && turn < 2; turn++)
    for (guint i = jobs->len; i-- > 0 && n_focus < MAX_FOCUS;)
      {
        HelmMirrorJob *job = jobs->pdata[i];

        if (turn == 0 ? !job->wanted : !deserves_focus (self, job, watched))
          continue;
        job->wanted = FALSE;
        job->explained_ms = helm_steady_ms ();
        append_id (&inquiry->focus, &n_focus, MAX_FOCUS, job->id);
        if (job->row->state == HELM_JOB_WAITING && !job->row->holds)
          append_id (&inquiry->unexplained, &n_unexplained, MAX_UNEXPLAINED, job->id);
      }
}

/* A record that comes after the task was settled without one fills in what was made up then. */
static void
put_account (HelmMirror *self, const HelmMirrorJob *job, const HelmSighting *end, gboolean late)
{
  HelmStore *store = self->cluster->store;
  gint64 task = helm_read_int (end->row->tasks);
  g_autoptr (HelmAccount) account = helm_mirror_job_dup_account (job, end, self->cluster->facts);
  g_autoptr (HelmAccount) before = late ? helm_store_load_last_run (store, job->id, task) : NULL;

  if (before && before->exit_status == HELM_NO_EXIT_STATUS)
    {
      account->number = before->number;
      replace (&account->stdout_path, before->stdout_path);
      replace (&account->stderr_path, before->stderr_path);
      if (before->state == HELM_JOB_DELETED)
        {
          account->state = before->state;
          replace (&account->reason, before->reason);
        }
    }
  helm_store_put_account (store, account, task);
  self->census.ended += !late && self->cluster->surveyed_ms;
}

/* The engine's last word on a job may lack what it said before. */
static void
settle (HelmMirror *self, HelmMirrorJob *job, HelmSighting *end)
{
  gint64 task = helm_read_int (end->row->tasks);
  gboolean late = helm_ranges_contains (&job->deleted, task) || helm_ranges_contains (&job->failed, task);

  for (guint i = 0; i < job->sightings->len; i++)
    {
      const HelmSighting *before = job->sightings->pdata[i];

      if (g_strcmp0 (before->row->tasks, end->row->tasks) != 0 || !helm_sighting_has_started (before))
        continue;
      helm_job_detail_complete (end->detail, before->detail);
      replace (&end->row->hosts, before->row->hosts);
      replace (&end->row->allotment, before->row->allotment);
      end->row->slots = before->row->slots;
      end->row->priority = before->row->priority;
      end->row->restarted |= before->row->restarted;
    }
  /* If it ran unseen, the place of its output is known from when it waited. */
  for (guint i = 0; !end->detail->cwd && i < job->sightings->len; i++)
    {
      const HelmSighting *before = job->sightings->pdata[i];

      if (before->detail->cwd && !helm_sighting_has_started (before))
        helm_job_detail_complete (end->detail, before->detail);
    }
  if (helm_job_state_is_final (end->row->state))
    helm_mirror_job_count_end (job, end);
  put_account (self, job, end, late);
}

/* A job that has finished comes back if it is requeued, or if its id is given out again. */
static HelmMirrorJob *
meet (HelmMirror *self, const HelmSighting *sighting, gboolean in_queue)
{
  HelmStore *store = self->cluster->store;
  const HelmJobRow *row = sighting->row;
  HelmMirrorJob *job = helm_mirror_find (self, row->id);
  g_autoptr (HelmJobRow) outcome = job ? NULL : helm_store_load_outcome (store, row->id);

  if (outcome &&
      (g_strcmp0 (outcome->owner, row->owner) != 0 || row->submitted_ms > outcome->ended_ms + CLOCK_SLACK_MS))
    helm_store_forget_job (store, row->id);
  else if (outcome && in_queue)
    helm_store_remove_outcome (store, row->id);
  else if (outcome)
    return NULL;
  return job ? job : add_job (self, helm_mirror_job_new (row->id));
}

static void
merge_end (HelmMirror *self, HelmSighting *end)
{
  gboolean final = helm_job_state_is_final (end->row->state);
  HelmMirrorJob *job = final ? meet (self, end, FALSE) : helm_mirror_find (self, end->row->id);

  if (!job)
    {
      job = helm_mirror_job_new (end->row->id);
      helm_mirror_job_learn (job, end);
      put_account (self, job, end, TRUE);
      helm_mirror_job_free (job);
      return;
    }
  helm_mirror_job_learn (job, end);
  /* What is left of an array whose waiting tasks were all deleted may be listed as no task at all. */
  if (end->row->tasks || !job->is_array)
    settle (self, job, end);
}

static void
merge_ends (HelmMirror *self, GPtrArray *ends)
{
  g_autoptr (GHashTable) before = g_steal_pointer (&self->seen_ends);

  self->seen_ends = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  for (guint i = 0; i < ends->len; i++)
    {
      HelmSighting *end = ends->pdata[i];
      char *key =
          g_strdup_printf ("%" G_GINT64_FORMAT ".%s %" G_GINT64_FORMAT " %d", end->row->id,
                           helm_or_empty (end->row->tasks), end->row->ended_ms, (int) end->row->state);
      gboolean known = g_hash_table_contains (before, key);

      /* Records that are read only once need no such check, and two of them may share a second. */
      if (g_hash_table_add (self->seen_ends, key) && !known &&
          !(self->cluster->facts->lists_ended_ms && helm_store_has_end (self->cluster->store, end->row)))
        merge_end (self, end);
    }
}

static void
drop_listed (const HelmMirrorJob *job, HelmRanges *tasks)
{
  for (guint i = 0; job->listed && tasks->n_runs > 0 && i < job->listed->len; i++)
    {
      g_auto (HelmRanges) listed = { 0 };

      helm_tasks_parse (((const HelmSighting *) job->listed->pdata[i])->row->tasks, &listed);
      helm_ranges_subtract (tasks, &listed);
    }
}

/* The note of a task that is still in the queue is that of an attempt before it was requeued. */
static void
merge_notes (HelmMirror *self, GPtrArray *notes)
{
  for (guint i = 0; i < notes->len; i++)
    {
      HelmSighting *end = notes->pdata[i];
      HelmMirrorJob *job = helm_mirror_find (self, end->row->id);
      g_auto (HelmRanges) tasks = { 0 };

      if (!job || !helm_tasks_parse (end->row->tasks, &tasks))
        continue;
      helm_mirror_job_drop_ended (job, &tasks);
      drop_listed (job, &tasks);
      if (tasks.n_runs == 0)
        continue;
      helm_mirror_job_learn (job, end);
      settle (self, job, end);
    }
}

static void
merge_details (HelmMirror *self, GPtrArray *details)
{
  for (guint i = 0; i < details->len; i++)
    {
      HelmSighting *whole = details->pdata[i];
      HelmMirrorJob *job = helm_mirror_find (self, whole->row->id);

      if (!job)
        continue;
      job->unsaved |= !job->detail->cwd;
      helm_mirror_job_learn (job, whole);
      helm_job_detail_complete (job->detail, whole->detail);
      replace (&job->explanation, whole->row->reason);
    }
}

/* Tasks that have left the queue, and of which the engine has no record. */
static void
settle_gone (HelmMirror *self, HelmMirrorJob *job, const HelmSighting *last, gboolean doomed)
{
  const HelmCluster *cluster = self->cluster;
  g_autoptr (HelmSighting) end = helm_sighting_copy (last);
  gboolean started = helm_sighting_has_started (last);
  /* Had they run, that would be known. */
  gboolean never_ran =
      !started && ((cluster->facts->has_records && last->sought_ms) || job->leaves_notes ||
                   last->unseen_ms < cluster->facts->lists_ended_ms || last->row->state != HELM_JOB_WAITING);

  end->row->state = doomed || never_ran ? HELM_JOB_DELETED : HELM_JOB_FAILED;
  end->row->ended_ms = helm_now_ms ();
  end->row->exit_status = HELM_NO_EXIT_STATUS;
  end->detail->failed = doomed || never_ran ? HELM_FAILED_AFTER_JOB : HELM_FAILED_NO_RESULT;
  replace (&end->row->reason, doomed      ? _ ("It was deleted.")
                              : never_ran ? _ ("It left the queue without having run.")
                                          : _ ("It has ended, but the cluster has no record of how."));
  settle (self, job, end);
}

/* Keeps, or settles, the tasks of an older sighting that the survey does not list. */
static void
follow_gone (HelmMirror *self, HelmMirrorJob *job, const HelmSighting *last, const HelmRanges *open,
             gboolean looked_up)
{
  const HelmCluster *cluster = self->cluster;
  g_auto (HelmRanges) gone = { 0 };

  /* The search began before this survey's list, so it says nothing of tasks that have only just left. */
  looked_up = looked_up && last->gone_ms;
  helm_tasks_parse (last->row->tasks, &gone);
  helm_ranges_intersect (&gone, open);
  for (int doomed = TRUE; doomed >= FALSE && gone.n_runs > 0; doomed--)
    {
      g_autoptr (HelmSighting) left = helm_sighting_copy (last);
      g_auto (HelmRanges) tasks = { 0 };

      helm_ranges_unite (&tasks, &gone);
      (doomed ? helm_ranges_intersect : helm_ranges_subtract) (&tasks, &job->doomed);
      if (tasks.n_runs == 0)
        continue;
      g_free (left->row->tasks);
      left->row->tasks = job->is_array ? helm_tasks_format (&tasks) : NULL;
      if (!left->gone_ms)
        {
          left->gone_ms = helm_steady_ms ();
          left->unseen_ms = helm_now_ms () - cluster->surveyed_ms;
          helm_cluster_hurry (self->cluster, FALSE);
        }
      /* Records that were out of reach need their time to catch up. */
      if (looked_up && !left->sought_ms)
        left->sought_ms = helm_steady_ms ();
      if (doomed || (looked_up ? helm_steady_ms () - left->sought_ms >= cluster->facts->records_lag_ms
                               : helm_steady_ms () - left->gone_ms > RECORD_PATIENCE_MS))
        settle_gone (self, job, left, doomed);
      else
        g_ptr_array_add (job->listed, g_steal_pointer (&left));
    }
}

static void
take_listed (HelmMirrorJob *job, const HelmSighting *sighting, HelmRanges *listed)
{
  g_auto (HelmRanges) tasks = { 0 };

  helm_tasks_parse (sighting->row->tasks, &tasks);
  helm_ranges_unite (listed, &tasks);
  if (sighting->row->deleting)
    helm_ranges_unite (&job->doomed, &tasks);
  else if (job->doom_in_doubt)
    helm_ranges_subtract (&job->doomed, &tasks);
  /* They were requeued. */
  if (!helm_sighting_has_started (sighting))
    {
      helm_ranges_subtract (&job->done, &tasks);
      helm_ranges_subtract (&job->failed, &tasks);
      helm_ranges_subtract (&job->deleted, &tasks);
    }
}

static void
reconcile (HelmMirror *self, HelmMirrorJob *job, gboolean looked_up)
{
  g_autoptr (GPtrArray) older = g_ptr_array_ref (job->sightings);
  g_auto (HelmRanges) listed = { 0 };
  g_auto (HelmRanges) open = { 0 };
  gint64 state = job->row ? job->row->state : -1;

  if (!job->listed)
    job->listed = helm_sightings_new ();
  for (guint i = 0; i < job->listed->len; i++)
    take_listed (job, job->listed->pdata[i], &listed);
  job->doom_in_doubt = FALSE;
  helm_ranges_unite (&job->all, &listed);
  helm_ranges_unite (&open, &job->all);
  helm_ranges_subtract (&open, &listed);
  helm_mirror_job_drop_ended (job, &open);
  for (guint i = 0; open.n_runs > 0 && i < older->len; i++)
    follow_gone (self, job, older->pdata[i], &open,
                 looked_up && g_hash_table_contains (self->asked, &job->id));
  g_ptr_array_unref (job->sightings);
  job->sightings = g_steal_pointer (&job->listed);
  self->any_gone |= has_gone_tasks (job);
  if (job->sightings->len == 1 && state >= 0 &&
      state != ((HelmSighting *) job->sightings->pdata[0])->row->state)
    {
      g_clear_pointer (&job->explanation, g_free);
      job->explained_ms = 0;
    }
}

void
helm_mirror_merge (HelmMirror *self, HelmSurvey *survey, GPtrArray *notes)
{
  g_autoptr (GPtrArray) jobs = NULL;

  for (guint i = 0; i < survey->jobs->len; i++)
    {
      HelmSighting *sighting = g_steal_pointer (&survey->jobs->pdata[i]);
      HelmMirrorJob *job = meet (self, sighting, TRUE);

      helm_mirror_job_learn (job, sighting);
      if (!job->listed)
        job->listed = helm_sightings_new ();
      g_ptr_array_add (job->listed, sighting);
    }
  merge_ends (self, survey->ends);
  merge_notes (self, notes);
  self->any_gone = FALSE;
  jobs = helm_mirror_list (self);
  for (guint i = 0; i < jobs->len; i++)
    reconcile (self, jobs->pdata[i], survey->looked_up);
  merge_details (self, survey->details);
  for (guint i = 0; i < jobs->len; i++)
    helm_mirror_update (self, jobs->pdata[i]);
}

gboolean
helm_mirror_is_awaited (const HelmMirror *self)
{
  return self->n_waiters > 0 || self->any_gone;
}

HelmJobCensus
helm_mirror_take_census (const HelmMirror *self)
{
  return self->census;
}

static void
load_job (const char *name, GVariant *data, gpointer user_data)
{
  HelmMirrorJob *job = helm_mirror_job_unpack (helm_read_int (name), data);

  if (!job)
    return;
  job->row = helm_mirror_job_summarize (job);
  count (user_data, add_job (user_data, job)->row, 1);
}

HelmMirror *
helm_mirror_new (HelmCluster *cluster)
{
  HelmMirror *self = g_new0 (HelmMirror, 1);

  self->cluster = cluster;
  self->jobs = g_tree_new_full (compare_ids, NULL, NULL, (GDestroyNotify) helm_mirror_job_free);
  self->seen_ends = g_hash_table_new (g_str_hash, g_str_equal);
  self->asked = g_hash_table_new_full (g_int64_hash, g_int64_equal, g_free, NULL);
  helm_store_load_mirrored (cluster->store, "job", load_job, self);
  return self;
}

void
helm_mirror_free (HelmMirror *self)
{
  for (GTreeNode *node = g_tree_node_first (self->jobs); node; node = g_tree_node_next (node))
    drop_waiters (self, g_tree_node_value (node), TRUE);
  g_tree_unref (self->jobs);
  g_hash_table_unref (self->seen_ends);
  g_hash_table_unref (self->asked);
  g_free (self);
}
