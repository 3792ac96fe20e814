#include "config.h"

#include "agents/files.h"
#include "agents/observer/activity.h"
#include "common/boot-clock.h"
#include "common/text.h"

#include <fcntl.h>
#include <unistd.h>

/* While it starts or ends, Open MPI waits in naps of 0.1 ms, and does next to nothing between them. */
#define LONGEST_NAP_S 0.0005
#define NAP_CPU_S 0.0001
#define LEAST_NAPS 10
/* Starting takes less CPU time than this, has no sleep as long as this, does not keep up naps as long as
 * this, and is over by this age. */
#define START_CPU_S 0.15
#define START_SLEEP_S 0.05
#define START_NAP_S 0.001
#define EXEC_WITHIN_S 10
#define START_AGE_S 10
#define USUAL_START_CPU_S 0.05
#define SAMPLES_FOR_PURSUIT 20
/* A rank that only waits has far more of its samples in MPI than this, and the rest in the C library. */
#define LEAST_MPI_SHARE 0.1
/* The headers of a packet and of its acknowledgement. They outweigh a small message. */
#define OVERHEAD_BYTES_PER_CALL 132

typedef struct
{
  double cpu_s;
  double queued_s;
} Thread;

HelmActivity *
helm_activity_new (const HelmMember *process)
{
  HelmActivity *self = g_new0 (HelmActivity, 1);

  self->start_ticks = process->start_ticks;
  self->rank = HELM_NO_RANK;
  self->threads = g_hash_table_new_full (NULL, NULL, NULL, g_free);
  return self;
}

void
helm_activity_free (HelmActivity *self)
{
  g_clear_pointer (&self->profile, helm_profile_free);
  g_clear_pointer (&self->pulse, helm_pulse_free);
  g_hash_table_unref (self->threads);
  g_free (self);
}

static gboolean
has_any (const char *wchan, const char *const *parts)
{
  for (; wchan && *parts; parts++)
    if (strstr (wchan, *parts))
      return TRUE;
  return FALSE;
}

gboolean
helm_is_storage_wait (char state, const char *wchan)
{
  static const char *const servers[] = { "nfs", "rpc_", "request_wait_answer", "fuse_get_req", NULL };
  static const char *const others[] = {
    "clone", "vfork", "rcu", "mmap", "refrigerator", "exit", "exec", NULL
  };

  return state == 'D' ? !has_any (wchan, others) : state == 'S' && has_any (wchan, servers);
}

static char *
read_of_thread (const HelmMember *process, const char *tid, const char *name)
{
  g_autofree char *path = g_build_filename ("task", tid, name, NULL);

  return helm_read_at (process->fd, path, NULL);
}

/* Returns whether it is asleep of its own will, and not for a message or a child. */
static gboolean
note_state (HelmActivity *self, const HelmMember *process, const char *tid, char state)
{
  static const char *const waits[] = { "futex", "poll", "do_wait", NULL };
  g_autofree char *wchan = state == 'S' || state == 'D' ? read_of_thread (process, tid, "wchan") : NULL;

  self->n_running += state == 'R';
  self->n_blocked += helm_is_storage_wait (state, wchan);
  return state == 'S' && !has_any (wchan, waits);
}

/* Adds what each thread has done to @now. Returns whether the main one sleeps of its own will. */
static gboolean
visit_threads (HelmActivity *self, const HelmMember *process, HelmCounters *now)
{
  g_autofree char *folder = g_strdup_printf ("/proc/self/fd/%d/task", process->fd);
  g_autoptr (GDir) tids = g_dir_open (folder, 0, NULL);
  g_autoptr (GHashTable) known = self->threads;
  gboolean sleeps = FALSE;

  self->threads = g_hash_table_new_full (NULL, NULL, NULL, g_free);
  for (const char *tid; tids && (tid = g_dir_read_name (tids));)
    {
      int number = (int) g_ascii_strtoll (tid, NULL, 10);
      const Thread *before = g_hash_table_lookup (known, GINT_TO_POINTER (number));
      g_autofree char *stat = read_of_thread (process, tid, "stat");
      g_autofree char *times = read_of_thread (process, tid, "schedstat");
      HelmMember member;
      Thread thread;
      gboolean asleep;
      char *rest;

      if (!times || !helm_member_parse (&member, stat))
        continue;
      thread.cpu_s = g_ascii_strtod (times, &rest) / 1e9;
      thread.queued_s = g_ascii_strtod (rest, NULL) / 1e9;
      now->cpu_s += MAX (thread.cpu_s - (before ? before->cpu_s : 0), 0);
      now->queued_s += MAX (thread.queued_s - (before ? before->queued_s : 0), 0);
      g_hash_table_insert (self->threads, GINT_TO_POINTER (number), g_memdup2 (&thread, sizeof thread));
      asleep = note_state (self, process, tid, member.state);
      if (number != process->pid)
        continue;
      sleeps = asleep;
      now->main_cpu_s = thread.cpu_s;
      now->main_queued_s = thread.queued_s;
      now->main_system_s = member.system_s;
    }
  return sleeps;
}

static void
advance (HelmActivity *self, const HelmCounters *now)
{
  const HelmCounters *before = &self->total;

  self->step = (HelmCounters){
    .cpu_s = now->cpu_s - before->cpu_s,
    .queued_s = now->queued_s - before->queued_s,
    .main_cpu_s = MAX (now->main_cpu_s - before->main_cpu_s, 0),
    .main_system_s = MAX (now->main_system_s - before->main_system_s, 0),
    .main_queued_s = MAX (now->main_queued_s - before->main_queued_s, 0),
    .n_naps = MAX (now->n_naps - before->n_naps, 0),
    .major_faults = MAX (now->major_faults - before->major_faults, 0),
    .traffic_bytes = MAX (now->traffic_bytes - before->traffic_bytes, 0),
  };
  self->total = *now;
}

static void
judge_phase (HelmActivity *self, gboolean sleeps)
{
  double idle_s = MAX (self->step_s - self->step.main_cpu_s - self->step.main_queued_s, 0);
  double n_naps = (double) self->step.n_naps;
  gboolean uses_storage = self->n_blocked > 0 || (double) self->step.major_faults > n_naps / 2;

  self->dozed = self->profile && !uses_storage && n_naps >= LEAST_NAPS && idle_s < n_naps * LONGEST_NAP_S &&
                self->step.cpu_s < n_naps * NAP_CPU_S && idle_s > self->step.cpu_s;
  self->n_restful_looks = sleeps && idle_s > MAX (n_naps, 1) * START_NAP_S ? self->n_restful_looks + 1 : 0;
  if (self->rank == HELM_NO_RANK || self->dozed)
    return;
  self->under_way |= self->total.cpu_s - (double) self->total.n_naps * NAP_CPU_S / 2 > START_CPU_S ||
                     (sleeps && idle_s > MAX (n_naps, 1) * START_SLEEP_S) || self->n_restful_looks > 1 ||
                     self->age_s > START_AGE_S || (uses_storage && self->total.cpu_s > START_CPU_S);
  self->dozed = self->profile && !self->under_way;
}

/* A rank gets its variables when it executes its program, which may have the name of the one before. */
static void
identify (HelmActivity *self, const HelmMember *process)
{
  if (helm_member_follow_name (process, self->name))
    {
      self->rank = helm_member_read_rank (process);
      g_clear_pointer (&self->pulse, helm_pulse_free);
    }
  else if (self->rank == HELM_NO_RANK && self->age_s < EXEC_WITHIN_S)
    self->rank = helm_member_read_rank (process);
  if (self->rank != HELM_NO_RANK && !self->profile)
    self->profile = helm_profile_new (process);
  if (self->profile && helm_profile_is_refused (self->profile) && !self->pulse)
    self->pulse = helm_pulse_new (process);
}

void
helm_activity_update (HelmActivity *self, const HelmMember *process, double elapsed_s)
{
  g_autofree char *status = helm_read_at (process->fd, "status", NULL);
  g_autofree char *io = helm_read_at (process->fd, "io", NULL);
  HelmCounters now = self->total;
  gboolean sleeps;

  identify (self, process);
  self->age_s = MAX (
      (double) helm_boot_clock_ms () / 1000 - (double) self->start_ticks / (double) sysconf (_SC_CLK_TCK), 0);
  self->step_s = MIN (elapsed_s, self->age_s);
  self->n_running = self->n_blocked = 0;
  sleeps = visit_threads (self, process, &now);
  now.n_naps = helm_find_number (status, "voluntary_ctxt_switches:");
  now.major_faults = process->major_faults;
  now.traffic_bytes =
      helm_find_number (io, "rchar:") + helm_find_number (io, "wchar:") +
      OVERHEAD_BYTES_PER_CALL * (helm_find_number (io, "syscr:") + helm_find_number (io, "syscw:"));
  self->swapped_bytes = helm_find_number (status, "VmSwap:") * 1024;
  advance (self, &now);
  judge_phase (self, sleeps);
}

static void
judge_pursuit (HelmActivity *self, gint64 n_in_program, gint64 n_in_mpi, gint64 n_in_libc)
{
  self->n_new_in_program += n_in_program;
  self->n_new_in_mpi += n_in_mpi;
  self->n_new_samples += n_in_program + n_in_mpi + n_in_libc;
  if (self->n_new_samples < SAMPLES_FOR_PURSUIT)
    return;
  self->pursuit = self->n_new_in_program > self->n_new_in_mpi ||
                          (double) self->n_new_in_mpi < LEAST_MPI_SHARE * (double) self->n_new_samples
                      ? HELM_PURSUIT_COMPUTING
                      : HELM_PURSUIT_WAITING;
  self->n_new_samples = self->n_new_in_program = self->n_new_in_mpi = 0;
}

/* Peeks come less often as the job ages, so each is weighed by the CPU time that it stands for. */
static void
add_peeks (HelmActivity *self, HelmPeeks peeks, HelmRankEvidence *rank)
{
  self->unpeeked_cpu_s += self->step.main_cpu_s;
  if (peeks.n_peeks == 0)
    return;
  rank->n_peeks += peeks.n_peeks;
  rank->peeked_cpu_s += self->unpeeked_cpu_s;
  rank->polling_cpu_s += self->unpeeked_cpu_s * peeks.n_polling / peeks.n_peeks;
  self->unpeeked_cpu_s = 0;
}

gboolean
helm_activity_collect (HelmActivity *self, const HelmMember *process, HelmRankEvidence *rank)
{
  HelmPeeks peeks = self->pulse ? helm_pulse_collect (self->pulse) : (HelmPeeks){ 0 };
  HelmRankEvidence news = { 0 };

  if (!self->profile)
    return FALSE;
  helm_profile_collect (self->profile, process, self->dozed ? NULL : &news);
  if (self->dozed)
    return self->under_way;
  rank->n_in_program += news.n_in_program;
  rank->n_in_mpi += news.n_in_mpi;
  rank->n_in_libc += news.n_in_libc;
  add_peeks (self, peeks, rank);
  news.n_in_program += peeks.n_peeks - peeks.n_polling;
  news.n_in_mpi += peeks.n_polling;
  judge_pursuit (self, news.n_in_program, news.n_in_mpi, news.n_in_libc);
  return self->under_way && news.n_in_program <= 4 * news.n_in_mpi;
}

double
helm_activity_guess_work_s (const HelmActivity *self)
{
  double cpu_s = self->total.main_cpu_s;

  return cpu_s > USUAL_START_CPU_S ? (cpu_s + self->total.main_queued_s) * (1 - USUAL_START_CPU_S / cpu_s)
                                   : 0;
}
