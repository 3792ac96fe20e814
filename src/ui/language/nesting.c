#include "config.h"

#include "ui/language/nesting.h"

/* Never list as a sentence what can be a name, a path, a note or a job's output. */
const HelmNesting helm_nestings[] = {
  { "%s (%d, waiting for %s)", "", "3" },
  { "%s has a mistake: %s", "2", "" },
  { "%s cannot be probed: %s", "2", "" },
  { "Fair share puts %s (%s slot-hours, %.0f shares) before %s (%s slot-hours, %.0f shares).", "", "14" },
  { "%s is %s, and the threshold is %s", "", "123" },
  { "The cluster does not answer: %s", "1", "" },
  { "Log in again, in the console or with “gridhelmctl grid login”. %s", "1", "" },
  { "“%s” was not submitted: %s", "2", "" },
  { "The job was not submitted, for lack of a link to the cluster: %s", "1", "" },
  { "The agent cannot watch %s: %s", "2", "" },
  { "The link broke, so this may or may not have been done: %s", "1", "" },
  { "Nothing was done, for lack of a link to the cluster: %s", "1", "" },
  { "%s is quarantined. %s", "2", "" },
  { "%s is unreachable. %s", "2", "" },
  { "%s must be %s, not “%s”", "2", "" },
  { "%u process cannot be killed: %s%s.", "23", "" },
  { "A job could not start: %s", "1", "" },
  { "An MPI program ran across %s.", "", "1" },
  { "Cannot change to the folder %s: %s", "2", "" },
  { "Cannot connect to %s on port %s: %s", "3", "" },
  { "Cannot copy %s: %s", "2", "" },
  { "Cannot copy the job’s inputs to %s. %s.", "2", "" },
  { "Cannot open the input file %s: %s", "2", "" },
  { "Cannot open the output file %s: %s", "2", "" },
  { "Cannot read %s: %s", "2", "" },
  { "Cannot read “%s”: %s", "2", "" },
  { "Cannot run %s: %s", "2", "" },
  { "Cannot see %s: %s", "2", "" },
  { "Cannot start a process: %s", "1", "" },
  { "Ended by signal %d (%s).", "2", "" },
  { "Its results could not be delivered. %s. The master keeps them for “gridhelmctl stage fetch %ld”.", "1",
    "" },
  { "Its results could not be sent. %s. They are left in %s on %s.", "1", "" },
  { "Its results wait on %s. %s.", "2", "" },
  { "Job %ld is not running. %s", "2", "" },
  { "Job %ld keeps its slots on %s. %s", "3", "" },
  { "Job %ld: %s", "2", "" },
  { "Lost on %s. %s", "2", "" },
  { "MPI failed across %s, in job %ld: %s", "", "1" },
  { "MPI hung across %s for %d s, in job %ld: look for a firewall between them.", "", "1" },
  { "MPI was not tried across %s: %s", "2", "1" },
  { "Network probe: %s", "1", "" },
  { "Needs %s; %s, with %s in use and room kept for job %lld.", "", "12" },
  { "Needs %s; %s, with %s in use and room kept for the reserved job.", "", "12" },
  { "Needs %s; %s, with %s in use.", "", "12" },
  { "The SSH server did not complete the login: %s", "1", "" },
  { "The job cannot run in the folder “%s”: %s", "2", "" },
  { "The run with a count of %d could not start. %s", "2", "" },
  { "The key cannot be added to ~/.ssh/authorized_keys: %s", "1", "" },
  { "The load sensor reports an unusable value: %s.", "1", "" },
  { "The master did not start: %s", "1", "" },
  { "The name “%s” cannot be found: %s", "2", "" },
  { "The probe waits, as job %ld. %s", "2", "" },
  { "invalid argument \"%s\" for %s %s (%s)", "4", "" },
  { "it ends where %s should come", "1", "" },
  { "“%s” stands where %s should come", "2", "" },
  { "load_formula has a mistake at position %d: %s", "2", "" },
  { "mpirun starts processes across %s, but no messages were tried, because the master has no MPI program that runs on both.",
    "", "1" },
  { "the quota “%s” (%s) allows %s", "", "3" },
  { "the quota “%s” allows %s", "", "2" },
  { NULL, "", "" },
};

const HelmNesting *
helm_nesting_find (const char *format)
{
  const HelmNesting *nesting = helm_nestings;

  while (nesting->format && !g_str_equal (nesting->format, format))
    nesting++;
  return nesting;
}
