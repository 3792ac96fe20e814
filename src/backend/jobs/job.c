#include "backend/jobs/job.h"
#include "backend/requests/session.h"
#include "common/text.h"

#define MAX_HOSTS_BYTES 1000
#define MAX_RECORDED_REQUEST_BYTES 1024
#define MAX_RECORDED_REQUESTS_BYTES 4096
#define CACHE_LINE_BYTES ((gsize) 64)
#define PREFETCH_AHEAD 4

HELM_DEFINE_RECORD (HelmTally, helm_tally, HELM_TALLY_FIELDS)
HELM_DEFINE_RECORD (HelmAttemptFlags, helm_attempt_flags, HELM_ATTEMPT_FLAGS_FIELDS)

HelmJob *
helm_job_new (gint64 id)
{
  HelmJob *self = g_new0 (HelmJob, 1);

  self->id = id;
  self->name_link.data = self;
  return self;
}

void
helm_job_free (HelmJob *self)
{
  for (GList *link = self->attempts.head, *next; link; link = next)
    {
      next = link->next;
      helm_attempt_free (link->data);
    }
  for (guint i = 0; i < HELM_N_HOLDS; i++)
    helm_ranges_clear (&self->held[i]);
  helm_ranges_clear (&self->waiting);
  helm_ranges_clear (&self->errors);
  helm_ranges_clear (&self->restarted);
  g_clear_pointer (&self->after, g_array_unref);
  g_clear_pointer (&self->successors, g_array_unref);
  g_slist_free_full (self->waiters, (GDestroyNotify) helm_request_drop);
  g_free ((gpointer) self->spec);
  helm_record_clear (helm_tally_type (), self->tally);
  g_free (self);
}

void
helm_job_take_spec (HelmJob *self, HelmJobSpec *spec)
{
  g_clear_pointer (&spec->env, g_strfreev);
  g_clear_pointer (&spec->origin, g_strfreev);
  g_free ((gpointer) self->spec);
  self->spec = helm_record_freeze (helm_job_spec_type (), spec);
  helm_job_spec_free (spec);
}

static inline void
prefetch (gconstpointer start, gsize size)
{
  for (gsize at = 0; at < size; at += CACHE_LINE_BYTES)
    __builtin_prefetch ((const char *) start + at);
}

/* First the job, and some turns later what it points to. */
void
helm_jobs_prefetch (const GPtrArray *jobs, guint index)
{
  const HelmJob *job;

  if (index + 2 * PREFETCH_AHEAD >= jobs->len)
    return;
  prefetch (jobs->pdata[index + 2 * PREFETCH_AHEAD], sizeof *job);
  job = jobs->pdata[index + PREFETCH_AHEAD];
  prefetch (job->spec, sizeof *job->spec + 2 * CACHE_LINE_BYTES);
  __builtin_prefetch (job->waiting.runs);
  __builtin_prefetch (job->held[0].runs);
}

gint64
helm_job_count_tasks (const HelmJob *self)
{
  const HelmJobSpec *spec = self->spec;

  return spec->task_first ? (spec->task_last - spec->task_first) / spec->task_step + 1 : 1;
}

gint64
helm_job_get_task (const HelmJob *self, gint64 index)
{
  return self->spec->task_first + index * self->spec->task_step;
}

char *
helm_job_format_tasks (const HelmJob *self, const HelmRanges *indexes)
{
  return self->spec->task_first ? helm_ranges_format (indexes, self->spec->task_first, self->spec->task_step)
                                : NULL;
}

void
helm_job_find_tasks (const HelmJob *self, gint64 first, gint64 last, gint64 step, HelmRanges *indexes)
{
  gint64 origin = MAX (self->spec->task_first, 1); /* as in Grid Engine, a plain job answers to task 1 */
  gint64 stride = MAX (self->spec->task_step, 1);
  gint64 low = first > origin ? (first - origin + stride - 1) / stride : 0;
  gint64 high = last < origin ? -1 : MIN ((last - origin) / stride, helm_job_count_tasks (self) - 1);

  if (stride % step == 0 && (origin - first) % step == 0)
    helm_ranges_add (indexes, low, high);
  else
    for (gint64 index = low; index <= high; index++)
      if ((origin + index * stride - first) % step == 0)
        helm_ranges_add (indexes, index, index);
}

gboolean
helm_job_is_finished (const HelmJob *self)
{
  return self->tally->ended_ms != 0;
}

HelmJobState
helm_job_get_final_state (const HelmJob *self)
{
  if (self->tally->n_deleted > 0)
    return HELM_JOB_DELETED;
  return self->tally->n_failed > 0 ? HELM_JOB_FAILED : HELM_JOB_DONE;
}

HelmAttempt *
helm_job_find_attempt (const HelmJob *self, gint64 task)
{
  for (GList *link = self->attempts.tail; link; link = link->prev)
    {
      HelmAttempt *attempt = link->data;

      if (!attempt->flags.concluded && (task == 0 || helm_job_get_task (self, attempt->index) == task))
        return attempt;
    }
  return NULL;
}

/* Each task's record has a copy, so the requests that would make it huge are left out. */
static char *
summarize_resources (GStrv requests)
{
  GString *text = g_string_new (NULL);

  for (const char *const *request = helm_strv (requests); *request; request++)
    {
      gsize length = strnlen (*request, MAX_RECORDED_REQUEST_BYTES + 1);

      if (length <= MAX_RECORDED_REQUEST_BYTES && text->len + length < MAX_RECORDED_REQUESTS_BYTES)
        g_string_append (text->len > 0 ? g_string_append_c (text, ',') : text, *request);
    }
  return g_string_free (text, text->len == 0);
}

HelmAccount *
helm_job_new_account (const HelmJob *self, const HelmRanges *indexes)
{
  HelmAccount *account = helm_account_new ();

  account->id = self->id;
  account->tasks = helm_job_format_tasks (self, indexes);
  account->name = g_strdup (self->spec->name);
  account->owner = g_strdup (self->owner);
  account->group = g_strdup (self->group);
  account->project = g_strdup (self->spec->project);
  account->account = g_strdup (self->spec->account);
  account->resources = summarize_resources (self->spec->resources);
  account->slots = MAX (self->spec->slots_min, 1);
  account->priority = self->spec->priority;
  account->submitted_ms = self->submitted_ms;
  account->exit_status = HELM_NO_EXIT_STATUS;
  return account;
}

HelmAttempt *
helm_attempt_new (HelmJob *job, gint64 index, gint64 number, HelmPlacement *placement)
{
  HelmAttempt *self = g_new0 (HelmAttempt, 1);

  self->job = job;
  self->link.data = self;
  self->index = index;
  self->number = number;
  self->placement = placement;
  self->parts = g_new0 (HelmPart, placement->shares->len);
  g_queue_push_tail_link (&job->attempts, &self->link);
  return self;
}

void
helm_attempt_free (HelmAttempt *self)
{
  g_queue_unlink (&self->job->attempts, &self->link);
  for (guint i = 0; i < helm_attempt_count_parts (self); i++)
    {
      g_free (self->parts[i].instance);
      g_clear_pointer (&self->parts[i].trace, g_array_unref);
      g_clear_pointer (&self->parts[i].usage, helm_report_free);
    }
  g_free (self->parts);
  helm_placement_free (self->placement);
  g_clear_pointer (&self->account, helm_account_free);
  g_free (self->stall);
  g_free (self->key);
  g_free (self);
}

int
helm_attempt_find_part (const HelmAttempt *self, const char *host)
{
  for (guint i = 0; i < helm_attempt_count_parts (self); i++)
    if (g_str_equal (helm_attempt_get_share (self, i)->host, host))
      return (int) i;
  return -1;
}

gboolean
helm_attempt_has_part_gone (const HelmAttempt *self)
{
  for (guint i = 0; i < helm_attempt_count_parts (self); i++)
    if (self->parts[i].state == HELM_PART_GONE)
      return TRUE;
  return FALSE;
}

gboolean
helm_attempt_is_ending (const HelmAttempt *self)
{
  return self->flags.concluded || helm_attempt_has_part_gone (self);
}

gboolean
helm_attempt_is_suspended (const HelmAttempt *self)
{
  return self->flags.suspended || self->flags.by_threshold || self->flags.by_queue;
}

void
helm_attempt_sum_usage (HelmAttempt *self)
{
#define RESET(type, name) self->account->name = 0;
#define ADD(type, name) self->account->name += self->parts[i].usage->name;

  HELM_USAGE_FIELDS (RESET)
  for (guint i = 0; i < helm_attempt_count_parts (self); i++)
    if (self->parts[i].usage)
      {
        HELM_USAGE_FIELDS (ADD)
      }

#undef RESET
#undef ADD
}

static const char *
find_lingering_host (const HelmAttempt *self)
{
  for (guint i = 0; self->flags.concluded && !self->flags.abandoned && i < helm_attempt_count_parts (self);
       i++)
    if (self->parts[i].state != HELM_PART_GONE && !self->parts[i].expired)
      return helm_attempt_get_share (self, i)->host;
  return NULL;
}

gboolean
helm_attempt_lingers (const HelmAttempt *self)
{
  return find_lingering_host (self) != NULL;
}

const char *
helm_job_find_lingering_host (const HelmJob *self)
{
  for (GList *link = self->attempts.length > self->n_active ? self->attempts.head : NULL; link;
       link = link->next)
    if (helm_attempt_lingers (link->data))
      return find_lingering_host (link->data);
  return NULL;
}

HelmAccount *
helm_attempt_new_account (const HelmAttempt *self)
{
  HelmAccount *account =
      helm_job_new_account (self->job, &(HelmRanges){ &(HelmRun){ self->index, self->index }, 1 });
  GString *hosts = g_string_new (NULL);
  GString *allotment = g_string_new (NULL);
  GString *scores = g_string_new (NULL);

  account->slots = 0;
  for (guint i = 0; i < helm_attempt_count_parts (self); i++)
    {
      const HelmShare *share = helm_attempt_get_share (self, i);
      const char *comma = i > 0 ? "," : "";

      account->slots += share->slots;
      g_string_append_printf (hosts, "%s%s", comma, share->host);
      g_string_append_printf (allotment, "%s%s@%s=%d", comma, share->queue, share->host, (int) share->slots);
      g_string_append_printf (scores, "%s%s=%.6g", comma, share->host, share->score);
    }
  account->attempt = self->number;
  account->state = HELM_JOB_RUNNING;
  account->queue = g_strdup (helm_attempt_get_share (self, 0)->queue);
  account->pe = g_strdup (self->placement->pe);
  account->hosts = g_string_free (hosts, FALSE);
  account->allotment = g_string_free (allotment, FALSE);
  account->scores = g_string_free (scores, FALSE);
  return account;
}

void
helm_attempt_set_usage (HelmAttempt *self, guint part, const HelmReport *report)
{
  g_clear_pointer (&self->parts[part].usage, helm_report_free);
  self->parts[part].usage = helm_report_copy (report);
}

void
helm_merge_hosts (char **hosts, const char *more)
{
  g_auto (GStrv) known = NULL;
  g_auto (GStrv) names = NULL;
  GString *merged;

  if (!*hosts)
    *hosts = g_strdup (more);
  if (!more || g_str_equal (*hosts, more) || strlen (*hosts) > MAX_HOSTS_BYTES)
    return;
  known = g_strsplit (*hosts, ",", -1);
  names = g_strsplit (more, ",", -1);
  merged = g_string_new (*hosts);
  for (char **name = names; *name; name++)
    if (!g_strv_contains ((const char *const *) known, *name))
      g_string_append_printf (merged, ",%s", *name);
  g_free (*hosts);
  *hosts = g_string_free (merged, FALSE);
}

void
helm_job_note_placement (HelmJob *self, const HelmAccount *account)
{
  HelmTally *tally = self->tally;

  if (!self->spec->task_first)
    {
      g_clear_pointer (&tally->hosts, g_free);
      tally->started_ms = 0;
    }
  helm_merge_hosts (&tally->hosts, account->hosts);
  tally->started_ms = tally->started_ms ? MIN (tally->started_ms, account->started_ms) : account->started_ms;
  tally->slots = account->slots;
  g_free (tally->allotment);
  tally->allotment = g_strdup (account->allotment);
}

static guint
hash_strings (guint hash, GStrv strings)
{
  for (const char *const *string = helm_strv (strings); *string; string++)
    hash = hash * 31 + g_str_hash (*string);
  return hash;
}

void
helm_job_fingerprint (HelmJob *self, const HelmJobSpec *spec)
{
  self->script_hash = spec->script ? g_bytes_hash (spec->script) : g_str_hash (helm_or_empty (spec->command));
  self->work_hash = hash_strings (
      hash_strings (self->script_hash * 31 + g_str_hash (helm_or_empty (spec->cwd)), spec->args), spec->env);
}
