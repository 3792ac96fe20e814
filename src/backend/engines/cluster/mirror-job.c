#include "config.h"

#include "backend/engines/cluster/mirror-job.h"
#include "backend/jobs/job.h"
#include "common/job-command.h"
#include "common/text.h"

#include <glib/gi18n-lib.h>

#define SET(name)                               \
  {                                             \
#name, G_STRUCT_OFFSET(HelmMirrorJob, name) \
  }

static const struct
{
  const char *key;
  gsize offset;
} sets[] = { SET (all), SET (done), SET (failed), SET (deleted), SET (doomed) };

HelmMirrorJob *
helm_mirror_job_new (gint64 id)
{
  HelmMirrorJob *self = g_new0 (HelmMirrorJob, 1);

  self->id = id;
  self->sightings = helm_sightings_new ();
  self->tally = helm_job_row_new ();
  self->tally->exit_status = HELM_NO_EXIT_STATUS;
  self->detail = helm_job_detail_new ();
  self->unsaved = TRUE;
  return self;
}

void
helm_mirror_job_free (HelmMirrorJob *self)
{
  for (gsize i = 0; i < G_N_ELEMENTS (sets); i++)
    helm_ranges_clear (G_STRUCT_MEMBER_P (self, sets[i].offset));
  g_ptr_array_unref (self->sightings);
  g_clear_pointer (&self->row, helm_job_row_free);
  helm_job_row_free (self->tally);
  helm_job_detail_free (self->detail);
  g_free (self->title);
  g_free (self->explanation);
  g_free (self);
}

GVariant *
helm_mirror_job_pack (const HelmMirrorJob *self)
{
  g_auto (GVariantDict) data = G_VARIANT_DICT_INIT (NULL);
  GVariantBuilder sightings;

  g_variant_builder_init (&sightings, G_VARIANT_TYPE ("a(a{sv}a{sv})"));
  for (guint i = 0; i < self->sightings->len; i++)
    {
      const HelmSighting *sighting = self->sightings->pdata[i];

      g_variant_builder_add (&sightings, "(@a{sv}@a{sv})", helm_job_row_pack (sighting->row),
                             helm_job_detail_pack (sighting->detail));
    }
  for (gsize i = 0; i < G_N_ELEMENTS (sets); i++)
    {
      const HelmRanges *set = G_STRUCT_MEMBER_P (self, sets[i].offset);

      if (set->n_runs > 0)
        g_variant_dict_insert_value (&data, sets[i].key, g_variant_new_take_string (helm_tasks_format (set)));
    }
  g_variant_dict_insert_value (&data, "sightings", g_variant_builder_end (&sightings));
  g_variant_dict_insert_value (&data, "tally", helm_job_row_pack (self->tally));
  g_variant_dict_insert_value (&data, "detail", helm_job_detail_pack (self->detail));
  g_variant_dict_insert (&data, "title", "s", helm_or_empty (self->title));
  g_variant_dict_insert (&data, "is_array", "b", self->is_array);
  g_variant_dict_insert (&data, "leaves_notes", "b", self->leaves_notes);
  return g_variant_dict_end (&data);
}

static void
update (const HelmRecordType *type, gpointer record, GVariant *data, const char *key)
{
  g_autoptr (GVariant) fields = g_variant_lookup_value (data, key, G_VARIANT_TYPE_VARDICT);

  helm_record_update (type, record, fields, NULL);
}

HelmMirrorJob *
helm_mirror_job_unpack (gint64 id, GVariant *data)
{
  HelmMirrorJob *self = helm_mirror_job_new (id);
  const char *title = helm_dict_get_text (data, "title");
  g_autoptr (GVariantIter) sightings = NULL;
  GVariant *row, *detail;

  for (gsize i = 0; i < G_N_ELEMENTS (sets); i++)
    if (helm_dict_get_text (data, sets[i].key))
      helm_tasks_parse (helm_dict_get_text (data, sets[i].key), G_STRUCT_MEMBER_P (self, sets[i].offset));
  self->tally->exit_status = 0; /* which is not packed */
  update (helm_job_row_type (), self->tally, data, "tally");
  update (helm_job_detail_type (), self->detail, data, "detail");
  self->title = helm_is_empty (title) ? NULL : g_strdup (title);
  self->is_array = helm_dict_get_bool (data, "is_array");
  self->leaves_notes = helm_dict_get_bool (data, "leaves_notes");
  self->unsaved = FALSE;
  self->doom_in_doubt = TRUE;
  g_variant_lookup (data, "sightings", "a(a{sv}a{sv})", &sightings);
  while (sightings && g_variant_iter_loop (sightings, "(@a{sv}@a{sv})", &row, &detail))
    {
      HelmSighting *sighting = helm_sighting_new (self->sightings, id);

      helm_record_update (helm_job_row_type (), sighting->row, row, NULL);
      helm_record_update (helm_job_detail_type (), sighting->detail, detail, NULL);
    }
  if (self->sightings->len > 0)
    return self;
  helm_mirror_job_free (self);
  return NULL;
}

static void
set_text (char **text, const char *value)
{
  if (!value || g_strcmp0 (*text, value) == 0)
    return;
  g_free (*text);
  *text = g_strdup (value);
}

void
helm_mirror_job_learn (HelmMirrorJob *self, const HelmSighting *sighting)
{
  const HelmJobRow *row = sighting->row;

  if (row->name && g_strcmp0 (row->name, self->tally->name) != 0)
    g_clear_pointer (&self->title, g_free);
  set_text (&self->tally->name, row->name);
  set_text (&self->tally->owner, row->owner);
  set_text (&self->tally->project, row->project);
  if (row->submitted_ms)
    self->tally->submitted_ms = row->submitted_ms;
  /* The site may have made an array of what was submitted as one job, whose task 0 then never was. */
  if (row->tasks && !self->is_array)
    helm_ranges_clear (&self->all);
  self->is_array |= row->tasks != NULL;
}

void
helm_job_detail_complete (HelmJobDetail *self, const HelmJobDetail *detail)
{
  g_autoptr (GVariant) own = g_variant_ref_sink (helm_job_detail_pack (self));
  HelmJobDetail other = *detail;
  g_autoptr (GVariant) fields = NULL;

  /* The paths make sense only together. */
  if (self->cwd)
    {
      other.stdout_path = other.stderr_path = NULL;
      other.join = other.exact_paths = FALSE;
    }
  fields = g_variant_ref_sink (helm_job_detail_pack (&other));
  helm_record_update (helm_job_detail_type (), self, fields, NULL);
  helm_record_update (helm_job_detail_type (), self, own, NULL);
}

static void
tally_end (HelmMirrorJob *self, const HelmJobRow *end)
{
  HelmJobRow *tally = self->tally;

  /* An array keeps the first that went wrong. */
  if (!self->is_array || (tally->exit_status <= 0 && !tally->reason))
    {
      tally->exit_status = end->exit_status;
      g_free (tally->reason);
      tally->reason = self->is_array && end->reason && end->state == HELM_JOB_FAILED
                          ? g_strdup_printf (_ ("Task %s: %s"), end->tasks, end->reason)
                          : g_strdup (end->reason);
    }
  helm_merge_hosts (&tally->hosts, end->hosts);
  set_text (&tally->allotment, end->allotment);
  set_text (&tally->pe, tally->pe ? NULL : end->pe);
  tally->slots = end->slots ? end->slots : tally->slots;
  tally->priority = end->priority;
  if (end->started_ms && (!tally->started_ms || end->started_ms < tally->started_ms || !self->is_array))
    tally->started_ms = end->started_ms;
  tally->ended_ms = MAX (tally->ended_ms, end->ended_ms);
}

void
helm_mirror_job_count_end (HelmMirrorJob *self, HelmSighting *end)
{
  HelmJobRow *row = end->row;
  g_auto (HelmRanges) tasks = { 0 };

  helm_tasks_parse (row->tasks, &tasks);
  if (row->state == HELM_JOB_FAILED && tasks.n_runs > 0 &&
      helm_ranges_contains (&self->doomed, tasks.runs[0].first))
    {
      row->state = HELM_JOB_DELETED;
      set_text (&row->reason, _ ("It was deleted."));
    }
  helm_ranges_unite (&self->all, &tasks);
  helm_ranges_subtract (&self->done, &tasks);
  helm_ranges_subtract (&self->failed, &tasks);
  helm_ranges_subtract (&self->deleted, &tasks);
  helm_ranges_unite (row->state == HELM_JOB_DONE     ? &self->done
                     : row->state == HELM_JOB_FAILED ? &self->failed
                                                     : &self->deleted,
                     &tasks);
  tally_end (self, row);
  self->unsaved = TRUE;
}

void
helm_mirror_job_drop_ended (const HelmMirrorJob *self, HelmRanges *tasks)
{
  helm_ranges_subtract (tasks, &self->done);
  helm_ranges_subtract (tasks, &self->failed);
  helm_ranges_subtract (tasks, &self->deleted);
}

static void
complete_row (const HelmMirrorJob *self, HelmJobRow *row)
{
  const HelmJobRow *tally = self->tally;

  row->id = self->id;
  row->name = self->title ? self->title : tally->name;
  row->owner = tally->owner;
  row->project = tally->project;
  row->submitted_ms = tally->submitted_ms;
  if (tally->pe && !(row->pe && strpbrk (tally->pe, "*?[")))
    row->pe = tally->pe;
  row->slots = MAX (row->slots, 1);
  row->n_tasks = helm_ranges_count (&self->all);
  row->n_done = helm_ranges_count (&self->done);
  row->n_failed = helm_ranges_count (&self->failed);
}

HelmJobRow
helm_mirror_job_describe (const HelmMirrorJob *self, const HelmSighting *sighting)
{
  HelmJobRow row = *sighting->row;

  complete_row (self, &row);
  row.n_running = self->row ? self->row->n_running : 0;
  row.deleting |=
      helm_sighting_has_started (sighting) && helm_ranges_contains (&self->doomed, helm_read_int (row.tasks));
  if (sighting->gone_ms)
    row.reason = (char *) _ ("It has left the cluster’s list, and its record has not come yet.");
  else if (!row.reason && row.deleting)
    row.reason = (char *) _ ("It is being deleted.");
  else if (!row.reason && !helm_sighting_has_started (sighting))
    row.reason = self->explanation             ? self->explanation
                 : row.state == HELM_JOB_ERROR ? (char *) _ ("The cluster could not run it.")
                                               : (char *) _ ("It waits for its turn.");
  return row;
}

/* Which of a job's sightings says most about it. */
static int
weigh (const HelmSighting *sighting)
{
  static const int weights[] = { [HELM_JOB_HELD] = 1,      [HELM_JOB_WAITING] = 2, [HELM_JOB_ERROR] = 3,
                                 [HELM_JOB_SUSPENDED] = 5, [HELM_JOB_RUNNING] = 6, [HELM_JOB_LOST] = 7 };

  if (sighting->gone_ms)
    return 0;
  return sighting->row->starting ? 4 : weights[CLAMP (sighting->row->state, 0, HELM_JOB_ERROR)];
}

HelmJobRow *
helm_mirror_job_summarize (const HelmMirrorJob *self)
{
  g_autofree char *tasks = self->is_array ? helm_tasks_format (&self->all) : NULL;
  g_autofree char *hosts = NULL;
  const HelmSighting *best = NULL;
  HelmJobRow row = *self->tally;
  gint64 n_running = 0, holds = 0;

  for (guint i = 0; i < self->sightings->len; i++)
    {
      const HelmSighting *sighting = self->sightings->pdata[i];

      n_running += helm_sighting_has_started (sighting);
      holds |= sighting->row->holds;
      helm_merge_hosts (&hosts, sighting->row->hosts);
      if (!best || weigh (sighting) > weigh (best))
        best = sighting;
    }
  if (best)
    {
      row = helm_mirror_job_describe (self, best);
      row.hosts = hosts;
      row.holds = n_running > 0 ? holds : row.holds;
      if (n_running > 0 && self->is_array && self->tally->started_ms)
        row.started_ms = self->tally->started_ms;
    }
  else
    {
      complete_row (self, &row);
      row.state = self->deleted.n_runs  ? HELM_JOB_DELETED
                  : self->failed.n_runs ? HELM_JOB_FAILED
                                        : HELM_JOB_DONE;
    }
  row.tasks = tasks;
  row.n_running = n_running;
  return helm_job_row_copy (&row);
}

static char *
resolve_output (const char *path, char letter, const HelmPathContext *context)
{
  char *resolved = helm_resolve_path (path, context);

  return resolved ? resolved : helm_default_output_path (context->cwd, letter, context);
}

HelmAccount *
helm_mirror_job_dup_account (const HelmMirrorJob *self, const HelmSighting *sighting,
                             const HelmClusterFacts *facts)
{
  HelmJobRow row = *sighting->row;
  g_autoptr (HelmJobDetail) detail = helm_job_detail_copy (sighting->detail);
  g_autofree char *lead = g_strndup (helm_or_empty (row.hosts), strcspn (helm_or_empty (row.hosts), ","));
  HelmAccount *account = helm_account_new ();
  HelmPathContext context;
  GVariant *parts[2];

  complete_row (self, &row);
  helm_job_detail_complete (detail, self->detail);
  /* Fields of one name mean the same in all three records. */
  parts[0] = g_variant_ref_sink (helm_job_row_pack (&row));
  parts[1] = g_variant_ref_sink (helm_job_detail_pack (detail));
  for (gsize i = 0; i < G_N_ELEMENTS (parts); i++)
    {
      helm_record_update (helm_account_type (), account, parts[i], NULL);
      g_variant_unref (parts[i]);
    }
  account->attempt = row.started_ms ? 1 + row.restarted : 0;
  g_clear_pointer (&account->stdout_path, g_free);
  g_clear_pointer (&account->stderr_path, g_free);
  if (!detail->cwd || !row.started_ms)
    return account;
  if (detail->exact_paths)
    {
      account->stdout_path = g_steal_pointer (&detail->stdout_path);
      account->stderr_path = g_steal_pointer (&detail->stderr_path);
      return account;
    }
  context = (HelmPathContext){ lead,        lead,
                               facts->home, helm_or_empty (row.owner),
                               detail->cwd, helm_or_empty (self->tally->name),
                               self->id,    helm_read_int (row.tasks) };
  account->stdout_path = resolve_output (detail->stdout_path, 'o', &context);
  account->stderr_path = detail->join ? NULL : resolve_output (detail->stderr_path, 'e', &context);
  return account;
}
