#include "backend/diagnosis/timesheet.h"

/* For each second that a waiting rank spends in MPI's own code, it spends up to so many in the C library and,
 * where it polls sockets, in the kernel. */
#define LIBC_PER_MPI 1.5
#define KERNEL_PER_MPI 8
/* Of the CPU time of a rank that does nothing but poll sockets. */
#define POLLING_KERNEL_SHARE 0.65
#define LEAST_PEEKS 30
#define BUSY_SHARE 0.1

static double
divide (double part, double whole)
{
  return whole > 0 ? CLAMP (part / whole, 0, 1) : 0;
}

static gint64
count_samples (const HelmRankEvidence *seen)
{
  return seen->n_in_program + seen->n_in_mpi + seen->n_in_libc;
}

gboolean
helm_rank_is_opaque (const HelmHostEvidence *host, const HelmRankEvidence *seen)
{
  return host->unprofiled && count_samples (seen) == 0 && seen->n_peeks < LEAST_PEEKS &&
         seen->main_cpu_s + seen->main_queued_s > BUSY_SHARE * seen->alive_s;
}

/* Of the main thread's CPU time. */
static double
get_spinning_share (const HelmHostEvidence *host, const HelmRankEvidence *seen, HelmClue clue)
{
  double kernel = divide (seen->main_system_s, seen->main_cpu_s);
  double n_samples = (double) count_samples (seen);
  double mpi = (1 - kernel) * divide ((double) seen->n_in_mpi, n_samples);
  double libc = (1 - kernel) * divide ((double) seen->n_in_libc, n_samples);

  if (!host->unprofiled || n_samples > 0)
    return mpi + MIN (libc, LIBC_PER_MPI * mpi) + MIN (kernel, KERNEL_PER_MPI * mpi);
  if (clue == HELM_CLUE_PEEKS)
    return divide (seen->polling_cpu_s, seen->peeked_cpu_s);
  return clue == HELM_CLUE_KERNEL_TIME && seen->n_blocked == 0 ? divide (kernel, POLLING_KERNEL_SHARE) : 0;
}

HelmTimesheet
helm_timesheet_fill (const HelmHostEvidence *host, const HelmRankEvidence *seen, HelmClue clue)
{
  double awake_s = MAX (seen->alive_s - seen->dozing_s, 0);
  double ready_s = MIN (seen->cpu_s + seen->queued_s, awake_s);
  double spinning = get_spinning_share (host, seen, clue);
  HelmTimesheet self = { host, seen };

  self.spinning_s = spinning * MIN (seen->main_cpu_s + seen->main_queued_s, ready_s);
  self.queued_s = (ready_s - self.spinning_s) * divide (seen->queued_s, seen->cpu_s + seen->queued_s);
  self.computing_s = ready_s - self.spinning_s - self.queued_s;
  /* The time asleep is exact, and only its reason is sampled. */
  self.blocked_s = (awake_s - ready_s) * divide (seen->blocked_s, seen->blocked_s + seen->resting_s);
  self.idle_s = awake_s - ready_s - self.blocked_s;
  self.work_cpu_s = MAX (seen->cpu_s - spinning * seen->main_cpu_s, 0);
  return self;
}
