/* The reason codes of squeue (1), in plain words. */
#include "config.h"

#include "backend/engines/slurm/slurm.h"
#include "common/text.h"

#include <fnmatch.h>
#include <glib/gi18n-lib.h>

/* The first that matches counts. */
static const char *const reasons[][2] = {
  { "None", N_ ("Slurm has not considered it yet.") },
  { "Priority", N_ ("Jobs of higher priority go first.") },
  { "Resources", N_ ("It is next, once enough of the cluster is free.") },
  { "Dependency", N_ ("It waits for another job.") },
  { "DependencyNeverSatisfied", N_ ("A job that it depends on has failed, so it will never start.") },
  { "BeginTime", N_ ("Its start time has not come yet.") },
  { "*JobHeldUser", N_ ("It is held until it is released.") },
  { "*JobHeldAdmin", N_ ("An administrator holds it.") },
  { "JobHoldMaxRequeue", N_ ("It was requeued too often, and is held.") },
  { "JobArrayTaskLimit", N_ ("As many of its tasks run as it allows at once.") },
  { "PartitionDown", N_ ("Its partition is switched off.") },
  { "PartitionInactive", N_ ("Its partition is switched off.") },
  { "PartitionTimeLimit", N_ ("It asks for more time than its partition allows.") },
  { "PartitionNodeLimit", N_ ("It asks for more or fewer nodes than its partition allows.") },
  { "PartitionConfig", N_ ("It asks for more than its partition has or allows.") },
  { "BadConstraints", N_ ("No node has what it asks for.") },
  { "ReqNodeNotAvail*", N_ ("A node that it needs is drained, down or reserved.") },
  { "Nodes*required*", N_ ("The nodes that it needs are drained, down or kept for other jobs.") },
  { "NodeDown", N_ ("A node that it needs is drained, down or reserved.") },
  { "Reservation", N_ ("Its reservation has not begun, or is full.") },
  { "Licenses", N_ ("It waits for a licence.") },
  { "InvalidAccount", N_ ("Its account is not valid.") },
  { "InvalidQOS", N_ ("Its quality of service is not valid.") },
  { "Cleaning", N_ ("It was requeued, and its last run is being cleaned up.") },
  { "Prolog", N_ ("The cluster is preparing its nodes.") },
  { "WaitingForScheduling", N_ ("Slurm has not considered it yet.") },
  { "*requeued?held", N_ ("It could not be started, and is held until it is tried again.") },
};

static const char *const limits[] = { "QOS*", "Assoc*", "Max*" };

char *
helm_slurm_explain (const char *code)
{
  g_autofree char *printable = helm_printable (code);

  for (gsize i = 0; i < G_N_ELEMENTS (reasons); i++)
    if (fnmatch (reasons[i][0], code, 0) == 0)
      return g_strdup (_ (reasons[i][1]));
  for (gsize i = 0; i < G_N_ELEMENTS (limits); i++)
    if (fnmatch (limits[i], code, 0) == 0)
      return g_strdup_printf (_ ("A limit on its user, account or quality of service keeps it back: %s."),
                              printable);
  return g_strdup_printf (_ ("Slurm gives the reason “%s”."), printable);
}
