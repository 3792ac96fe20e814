#include "config.h"

#include "backend/hosts/host.h"
#include "backend/network/mpi-errors.h"
#include "backend/network/mpi-output.h"
#include "backend/network/network.h"
#include "common/text.h"

#include <glib/gi18n-lib.h>

static gboolean
is_same_machine (const char *a, const char *b)
{
  gsize length = strcspn (a, ".");

  /* Open MPI drops the domain unless it is told not to. */
  if (g_hostname_is_ip_address (a) || g_hostname_is_ip_address (b))
    return g_str_equal (a, b);
  return length == strcspn (b, ".") && g_ascii_strncasecmp (a, b, length) == 0;
}

static gboolean
goes_by (HelmGrid *grid, const char *name, const char *word)
{
  const HelmHost *host = helm_hosts_find (grid, name, NULL);
  const HelmHostFacts *facts = host ? host->facts : NULL;

  for (const char *const *address = helm_strv (facts ? facts->addresses : NULL); *address; address++)
    if (g_str_has_prefix (*address, word) && (*address)[strlen (word)] == '/')
      return TRUE;
  return is_same_machine (name, word) || (facts && is_same_machine (helm_or_empty (facts->hostname), word));
}

/* The job's host that Open MPI means by @word. An address that several have, as docker0's, names none. */
static const char *
find_host (HelmGrid *grid, const char *const *hosts, const char *word)
{
  const char *found = NULL;

  for (; word && *hosts; hosts++)
    if (goes_by (grid, *hosts, word))
      {
        if (found)
          return NULL;
        found = *hosts;
      }
  return found;
}

static char *
summarize_pair (HelmMpiFaultKind kind, const char *a, const char *b)
{
  switch (kind)
    {
    case HELM_MPI_NO_CONNECTION:
      return g_strdup_printf (_ ("Open MPI could not connect from %s to %s."), a, b);
    case HELM_MPI_NO_NETWORK:
      return g_strdup_printf (_ ("Open MPI found no network between %s and %s."), a, b);
    case HELM_MPI_TIMED_OUT:
      return g_strdup_printf (_ ("The connection between %s and %s timed out."), a, b);
    case HELM_MPI_NO_DAEMON:
      return g_strdup_printf (_ ("mpirun on %s never heard from its daemon on %s."), a, b);
    default:
      return g_strdup_printf (_ ("mpirun on %s lost touch with %s."), a, b);
    }
}

static const char *
advise (HelmMpiFaultKind kind)
{
  switch (kind)
    {
    case HELM_MPI_NO_CONNECTION:
      return _ (
          "Look for a firewall or a missing route. Open MPI needs all TCP ports between a job’s hosts.");
    case HELM_MPI_NO_NETWORK:
      return _ ("Check that the hosts share a subnet, and any btl or pml parameters that the job sets.");
    case HELM_MPI_TIMED_OUT:
      return _ ("Check the cable, the switch port and the MTU, and whether one of the hosts went down.");
    case HELM_MPI_NO_DAEMON:
      return _ (
          "Look for a firewall or a missing route, and check that the job finds Open MPI on each host.");
    default:
      return _ ("Check whether a host went down or ran out of memory, and then the network between them.");
    }
}

static char *
describe_evidence (HelmGrid *grid, const HelmMpiFault *fault, const char *const *hosts)
{
  HelmLinkVerdict link;

  if (helm_network_find_worst_link (grid, hosts, &link) && link.state == HELM_LINK_FAILED)
    return g_strdup_printf (_ ("The network probe also failed between %s and %s. Open MPI said: %s"),
                            link.from, link.to, fault->quote);
  return g_strdup_printf (_ ("Open MPI said: %s"), fault->quote);
}

HelmFinding *
helm_mpi_errors_explain (HelmGrid *grid, const char *text, gsize length, const char *job_hosts)
{
  g_autoptr (HelmMpiFault) fault = helm_mpi_find_fault (text, length);
  g_auto (GStrv) list = helm_split_list (job_hosts);
  const char *const *hosts = helm_strv (list);
  const char *ends[3] = { NULL };
  HelmFinding *finding;

  /* On one host the same words mean a wrong parameter, and there is no link to probe. */
  if (!fault || !hosts[0] || !hosts[1])
    return NULL;
  for (int i = 0; i < 2; i++)
    ends[i] = find_host (grid, hosts, fault->ends[i]);
  if (ends[1] == ends[0])
    ends[1] = NULL;
  /* Of two hosts, the one that is not named is the other. */
  for (int i = 0; !hosts[2] && i < 2; i++)
    if (!ends[i])
      ends[i] = ends[1 - i] == hosts[0] ? hosts[1] : hosts[0];

  finding = helm_finding_new ();
  finding->cause = g_strdup ("mpi-connection");
  if (ends[0] && ends[1])
    {
      hosts = ends;
      finding->summary = summarize_pair (fault->kind, ends[0], ends[1]);
    }
  else if (ends[0] || ends[1])
    finding->summary = g_strdup_printf (_ ("Open MPI’s connection between %s and another host failed."),
                                        ends[0] ? ends[0] : ends[1]);
  else
    finding->summary = g_strdup (_ ("Open MPI’s connection between two of the job’s hosts failed."));
  finding->hosts = g_strjoinv (",", (GStrv) hosts);
  finding->evidence = describe_evidence (grid, fault, hosts);
  finding->advice = g_strdup (advise (fault->kind));
  return finding;
}
