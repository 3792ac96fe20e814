#include "config.h"

#include "backend/engines/cluster/survey.h"
#include "common/text.h"

#include <glib/gi18n-lib.h>
#include <math.h>

#define SIGNAL_BASE 128

HELM_DEFINE_RECORD (HelmClusterFacts, helm_cluster_facts, HELM_CLUSTER_FACTS_FIELDS)
HELM_DEFINE_RECORD (HelmJobDetail, helm_job_detail, HELM_JOB_DETAIL_FIELDS)

HelmSighting *
helm_sighting_new (GPtrArray *list, gint64 id)
{
  HelmSighting *self = g_new (HelmSighting, 1);

  *self = (HelmSighting){ helm_job_row_new (), helm_job_detail_new () };
  self->row->id = id;
  self->row->exit_status = HELM_NO_EXIT_STATUS;
  if (list)
    g_ptr_array_add (list, self);
  return self;
}

HelmSighting *
helm_sighting_copy (const HelmSighting *self)
{
  HelmSighting copy = { helm_job_row_copy (self->row), helm_job_detail_copy (self->detail), self->gone_ms,
                        self->unseen_ms, self->sought_ms };

  return g_memdup2 (&copy, sizeof copy);
}

void
helm_sighting_free (HelmSighting *self)
{
  if (!self)
    return;
  helm_job_row_free (self->row);
  helm_job_detail_free (self->detail);
  g_free (self);
}

GPtrArray *
helm_sightings_new (void)
{
  return g_ptr_array_new_with_free_func ((GDestroyNotify) helm_sighting_free);
}

gboolean
helm_sighting_has_started (const HelmSighting *self)
{
  return self->row->starting || self->row->state == HELM_JOB_RUNNING ||
         self->row->state == HELM_JOB_SUSPENDED || self->row->state == HELM_JOB_LOST;
}

void
helm_sighting_set_end (HelmSighting *self, gint64 exit_status, gint64 signal)
{
  HelmJobRow *row = self->row;

  if (!signal && exit_status > SIGNAL_BASE && exit_status < SIGNAL_BASE + NSIG)
    signal = exit_status - SIGNAL_BASE;
  self->detail->signal = signal;
  row->exit_status = signal ? SIGNAL_BASE + signal : exit_status;
  row->state = row->exit_status ? HELM_JOB_FAILED : HELM_JOB_DONE;
  g_clear_pointer (&row->reason, g_free);
  if (signal)
    row->reason = g_strdup_printf (_ ("It was ended by signal %d."), (int) signal);
  else if (exit_status)
    row->reason = g_strdup_printf (_ ("It exited with status %d."), (int) exit_status);
}

static void
append_item (char **list, const char *item)
{
  gsize length = *list ? strlen (*list) : 0;

  *list = g_realloc (*list, length + strlen (item) + 2);
  g_stpcpy (g_stpcpy (*list + length, length ? "," : ""), item);
}

void
helm_sighting_add_share (HelmSighting *self, const char *queue, const char *host, gint64 slots)
{
  g_autofree char *share = g_strdup_printf ("%s@%s=%" G_GINT64_FORMAT, queue, host, slots);
  g_autofree char *same_host = g_strconcat ("@", host, "=", NULL);

  if (!strstr (helm_or_empty (self->row->allotment), same_host))
    append_item (&self->row->hosts, host);
  append_item (&self->row->allotment, share);
}

void
helm_host_sighting_set (HelmHostSighting *self, const char *name, double value)
{
  if (isfinite (value))
    g_variant_dict_insert (self->values, name, "d", value);
}

static void
host_sighting_free (gpointer data)
{
  HelmHostSighting *self = data;

  helm_host_row_free (self->row);
  g_variant_dict_unref (self->values);
  g_free (self);
}

HelmSurvey *
helm_survey_new (void)
{
  HelmSurvey survey = { helm_sightings_new (), helm_sightings_new (), helm_sightings_new (),
                        g_ptr_array_new_with_free_func (host_sighting_free),
                        g_ptr_array_new_with_free_func ((GDestroyNotify) helm_queue_row_free) };

  return g_memdup2 (&survey, sizeof survey);
}

void
helm_survey_free (HelmSurvey *self)
{
  g_ptr_array_unref (self->jobs);
  g_ptr_array_unref (self->ends);
  g_ptr_array_unref (self->details);
  g_ptr_array_unref (self->hosts);
  g_ptr_array_unref (self->queues);
  g_free (self);
}

HelmHostSighting *
helm_survey_add_host (HelmSurvey *self, const char *name)
{
  HelmHostSighting *host = g_new (HelmHostSighting, 1);

  *host = (HelmHostSighting){ helm_host_row_new (), g_variant_dict_new (NULL) };
  host->row->name = helm_printable (name);
  g_ptr_array_add (self->hosts, host);
  return host;
}

HelmQueueRow *
helm_survey_add_queue (HelmSurvey *self, const char *queue, const HelmHostRow *host)
{
  HelmQueueRow *row = helm_queue_row_new ();

  row->queue = helm_printable (queue);
  row->host = g_strdup (host->name);
  g_ptr_array_add (self->queues, row);
  return row;
}

static gboolean
add_range (const char *text, HelmRanges *tasks)
{
  gint64 first, last, step;

  /* Only a range with gaps costs memory, and one huge array must not hide everybody's jobs. */
  if (!helm_parse_any_task_range (text, &first, &last, &step) ||
      (step > 1 && (last - first) / step >= HELM_MAX_ARRAY_TASKS))
    return FALSE;
  if (step == 1)
    helm_ranges_add (tasks, first, last);
  for (gint64 task = first; step > 1 && task <= last; task += step)
    helm_ranges_add (tasks, task, task);
  return TRUE;
}

gboolean
helm_tasks_parse (const char *text, HelmRanges *tasks)
{
  g_auto (GStrv) ranges = helm_is_empty (text) ? NULL : g_strsplit (text, ",", -1);

  if (!ranges)
    helm_ranges_add (tasks, 0, 0);
  for (const char *const *range = helm_strv (ranges); *range; range++)
    if (!add_range (*range, tasks))
      return FALSE;
  return TRUE;
}

char *
helm_tasks_format (const HelmRanges *tasks)
{
  const HelmRun *runs = tasks->runs;
  gint64 step = tasks->n_runs > 2 ? runs[1].first - runs[0].first : 0;

  for (guint i = 0; step && i < tasks->n_runs; i++)
    if (runs[i].last != runs[i].first || runs[i].first != runs[0].first + i * step)
      step = 0;
  if (!step)
    return helm_ranges_format (tasks, 0, 1);
  return helm_ranges_format (&(HelmRanges){ &(HelmRun){ 0, tasks->n_runs - 1 }, 1 }, runs[0].first, step);
}

gint64
helm_read_int (const char *text)
{
  return text ? g_ascii_strtoll (text, NULL, 10) : 0;
}
