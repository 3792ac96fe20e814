#include "config.h"

#include "agents/child.h"
#include "agents/files.h"
#include "agents/staging/phases.h"
#include "agents/staging/stager.h"
#include "agents/tree.h"
#include "common/error.h"
#include "common/staging/content.h"
#include "common/submit/staging.h"
#include "common/text.h"

#include <fcntl.h>
#include <glib/gi18n-lib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>

/* How long a job that was deleted may keep its slots to send its output files. */
#define LAST_WORDS_S 10

typedef enum
{
  PHASE_NEW,
  PHASE_INPUTS,
  PHASE_JOB,
  PHASE_RESULTS,
  PHASE_STREAMS,
  PHASE_OVER,
} Phase;

struct HelmPhases
{
  HelmShare *share;
  Phase phase;
  pid_t pid;     /* the stager's, or 0 */
  int output_fd; /* what it has to say */
  guint source_id;
};

HelmPhases *
helm_phases_new (HelmShare *share, GError **error)
{
  const char *folder = share->launch->stage;
  HelmPhases *self;

  /* A folder that is there already may be anybody's. */
  if (mkdir (folder, S_IRWXU) < 0)
    {
      helm_fail_errno (error, _ ("Cannot make the folder %s"), folder);
      return NULL;
    }
  share->claim->stage = g_strdup (folder);
  self = g_new (HelmPhases, 1);
  *self = (HelmPhases){ share, share->spec->stage_manifest ? PHASE_NEW : PHASE_JOB, 0, -1 };
  return self;
}

void
helm_phases_free (HelmPhases *self)
{
  g_clear_handle_id (&self->source_id, g_source_remove);
  helm_fd_clear (&self->output_fd);
  g_free (self);
}

static char *
dup_inside (const HelmPhases *self, const char *path)
{
  return path ? helm_path_within (self->share->launch->stage, path) : NULL;
}

static GStrv
dup_streams (const HelmPhases *self)
{
  g_autoptr (GStrvBuilder) streams = g_strv_builder_new ();
  g_autofree char *output = dup_inside (self, self->share->report->stdout_path);
  g_autofree char *errors = dup_inside (self, self->share->report->stderr_path);

  if (output)
    g_strv_builder_add (streams, output);
  if (errors)
    g_strv_builder_add (streams, errors);
  return g_strv_builder_end (streams);
}

static gboolean
start_stager (HelmPhases *self, Phase phase, GError **error)
{
  const HelmShare *share = self->share;
  g_auto (GStrv) streams = dup_streams (self);
  HelmStagerOrder order = { .key = share->launch->key,
                            .id = share->launch->id,
                            .task = share->launch->task,
                            .host = (char *) helm_or_empty (share->shepherd->site->host),
                            .agent_folder = (char *) share->shepherd->agent_folder,
                            .folder = share->launch->stage,
                            .manifest = share->spec->stage_manifest,
                            .cache_bytes = share->launch->cache_bytes,
                            .results = phase != PHASE_INPUTS,
                            .wanted = phase == PHASE_RESULTS ? share->spec->stage_out : NULL,
                            .streams = streams,
                            .only_streams = phase == PHASE_STREAMS,
                            .lead = share->launch->lead,
                            .failed =
                                share->report->end != HELM_END_EXITED || share->report->exit_status != 0 };
  g_autoptr (GVariant) body = g_variant_ref_sink (helm_stager_order_pack (&order));
  g_auto (HelmFd) input_fd = memfd_create ("order", MFD_CLOEXEC);

  self->phase = phase;
  helm_fd_clear (&self->output_fd);
  self->output_fd = memfd_create ("report", MFD_CLOEXEC);
  if (self->output_fd < 0 ||
      !helm_write_at (input_fd, g_variant_get_data (body), g_variant_get_size (body), 0))
    return helm_fail_errno (error, _ ("Cannot start a process"));
  self->pid = helm_spawn_role ((const char *[]){ "stage", NULL }, input_fd, self->output_fd, error);
  self->pid = MAX (self->pid, 0);
  return self->pid > 0;
}

gboolean
helm_phases_bring_inputs (HelmPhases *self)
{
  g_autoptr (GError) error = NULL;

  if (!self)
    return TRUE;
  if (self->phase == PHASE_NEW && !start_stager (self, PHASE_INPUTS, &error))
    {
      self->share->report->failed = HELM_FAILED_BEFORE_JOB;
      helm_share_stop (self->share, HELM_END_HOST_FAULT, error->message);
    }
  /* The end of a lease stops the stager too, and other jobs may be waiting for what it fetches. */
  else if (self->phase == PHASE_INPUTS && !helm_lease_has_expired (self->share->lease))
    helm_tree_signal (SIGCONT);
  return self->phase == PHASE_JOB && !self->share->suspended;
}

void
helm_phases_prepare_files (const HelmPhases *self, const HelmPlan *plan)
{
  for (int i = STDOUT_FILENO; self && i <= STDERR_FILENO; i++)
    {
      g_autofree char *inside = dup_inside (self, plan->files[i].path);
      g_autofree char *folder = inside ? g_path_get_dirname (plan->files[i].path) : NULL;

      if (!folder)
        continue;
      g_mkdir_with_parents (folder, ACCESSPERMS);
      /* An earlier log may have come along with the inputs, and would be added to itself. */
      unlink (plan->files[i].path);
    }
}

/* A job whose results are not in place has not succeeded, whatever its script says. */
static void
fail_job (const HelmPhases *self, const char *sentence)
{
  HelmReport *report = self->share->report;
  g_autofree char *earlier = g_steal_pointer (&report->reason);

  report->reason = earlier
                       ? g_strconcat (earlier, g_str_has_suffix (earlier, ".") ? " " : ". ", sentence, NULL)
                       : g_strdup (sentence);
  if (report->end == HELM_END_EXITED && report->exit_status == 0)
    report->exit_status = EXIT_FAILURE;
}

/* Keeps the folder for its owner. */
static void
strand (HelmPhases *self, const char *sentence)
{
  HelmShare *share = self->share;
  g_autofree char *own =
      g_strdup_printf (_ ("Its results could not be sent. %s. They are left in %s on %s."),
                       _ ("The copying was interrupted"), share->launch->stage, share->shepherd->site->host);

  g_clear_pointer (&share->claim->stage, g_free);
  fail_job (self, helm_is_empty (sentence) ? own : sentence);
}

static gboolean
on_last_words_over (gpointer data)
{
  HelmPhases *self = data;

  self->source_id = 0;
  self->phase = PHASE_OVER;
  helm_share_reap (self->share);
  return G_SOURCE_REMOVE;
}

gboolean
helm_phases_send_results (HelmPhases *self)
{
  HelmShare *share = self ? self->share : NULL;
  g_auto (GStrv) streams = NULL;
  gboolean cut_short;

  if (!self || self->phase != PHASE_JOB || !share->running || !share->launch->lead)
    return FALSE;
  streams = dup_streams (self);
  cut_short = share->deleted || share->report->end == HELM_END_VANISHED;
  if (!streams[0] && (cut_short || !share->spec->stage_out))
    return FALSE;
  /* Nothing of the job runs any more, and the master refuses the results of an attempt that it has given up.
   */
  g_clear_pointer (&share->lease, helm_lease_free);
  if (!start_stager (self, cut_short ? PHASE_STREAMS : PHASE_RESULTS, NULL))
    {
      strand (self, NULL);
      return FALSE;
    }
  if (cut_short)
    self->source_id = g_timeout_add_seconds (LAST_WORDS_S, on_last_words_over, self);
  return TRUE;
}

void
helm_phases_gather (HelmPhases *self)
{
  if (!self || self->phase != PHASE_JOB || self->share->launch->lead || self->share->ending)
    return;
  helm_tree_kill ();
  if (!start_stager (self, PHASE_RESULTS, NULL))
    self->phase = PHASE_JOB;
}

gboolean
helm_phases_is_sending (const HelmPhases *self)
{
  if (!self || !self->pid || !self->share->launch->lead)
    return FALSE;
  return self->phase == PHASE_STREAMS || (self->phase == PHASE_RESULTS && !self->share->deleted);
}

static gboolean
on_inputs_ready (gpointer data)
{
  HelmPhases *self = data;

  self->source_id = 0;
  if (!self->share->ending && !self->share->begun)
    helm_share_begin (self->share);
  return G_SOURCE_REMOVE;
}

static void
end_inputs (HelmPhases *self, int status, const char *sentence)
{
  HelmShare *share = self->share;

  if (share->ending)
    return;
  if (status == HELM_STAGER_DONE)
    {
      self->phase = PHASE_JOB;
      self->source_id = g_idle_add_full (G_PRIORITY_DEFAULT, on_inputs_ready, self, NULL);
      return;
    }
  share->report->failed = HELM_FAILED_OPENING_FILE;
  helm_share_stop (share, HELM_END_JOB_FAULT,
                   helm_is_empty (sentence) ? _ ("The copying was interrupted") : sentence);
}

static void
end_results (HelmPhases *self, int wait_status, const char *sentence)
{
  HelmShare *share = self->share;

  /* The master asks a host other than the lead for as long as it lacks that host's word. */
  if (!share->launch->lead)
    {
      self->phase = PHASE_JOB;
      if (helm_shell_status (wait_status) == HELM_STAGER_STRANDED)
        g_clear_pointer (&share->claim->stage, g_free);
      return;
    }
  /* Its streams are still to be sent. */
  if (WIFSIGNALED (wait_status) && share->deleted)
    {
      self->phase = PHASE_JOB;
      if (share->report->end == HELM_END_EXITED)
        share->report->end = HELM_END_KILLED;
      return;
    }
  self->phase = PHASE_OVER;
  if (helm_shell_status (wait_status) >= HELM_STAGER_STRANDED)
    strand (self, sentence);
  else if (wait_status != 0)
    fail_job (self, sentence);
}

gboolean
helm_phases_reaped (HelmPhases *self, pid_t pid, int wait_status)
{
  g_autofree char *path = NULL;
  g_autofree char *sentence = NULL;

  if (!self || pid != self->pid)
    return FALSE;
  self->pid = 0;
  path = g_strdup_printf ("/proc/self/fd/%d", self->output_fd);
  sentence = helm_read_at (AT_FDCWD, path, NULL);
  if (self->phase == PHASE_INPUTS)
    end_inputs (self, helm_shell_status (wait_status), sentence);
  else if (self->phase == PHASE_RESULTS)
    end_results (self, wait_status, helm_or_empty (sentence));
  else
    self->phase = PHASE_OVER;
  return TRUE;
}

void
helm_phases_conclude (const HelmPhases *self)
{
  for (int i = 0; self && self->share->claim->stage && i < 2; i++)
    {
      char **path = i == 0 ? &self->share->report->stdout_path : &self->share->report->stderr_path;
      g_autofree char *inside = dup_inside (self, *path);

      if (!inside)
        continue;
      g_free (*path);
      *path = g_build_filename (helm_or_empty (self->share->spec->cwd), inside, NULL);
    }
}
