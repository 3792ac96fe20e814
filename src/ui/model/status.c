#include "config.h"

#include "common/calendar.h"
#include "common/quantity.h"
#include "ui/model/status.h"

#include <glib/gi18n-lib.h>

HelmStatus
helm_job_status (const HelmJobRow *job)
{
  if (job->deleting && !helm_job_state_is_final (job->state))
    return (HelmStatus){ _ ("Deleting"), "user-trash-symbolic", "warning" };
  if (job->stalled && !helm_job_state_is_final (job->state))
    return (HelmStatus){ _ ("Stalled"), "dialog-warning-symbolic", "warning" };
  if (job->starting && job->state == HELM_JOB_WAITING)
    return (HelmStatus){ _ ("Starting"), "media-playback-start-symbolic", "dim-label" };
  switch (job->state)
    {
    case HELM_JOB_WAITING:
      return (HelmStatus){ _ ("Waiting"), "helm-waiting-symbolic", "warning" };
    case HELM_JOB_HELD:
      return (HelmStatus){ _ ("Held"), "changes-prevent-symbolic", "warning" };
    case HELM_JOB_RUNNING:
      return (HelmStatus){ _ ("Running"), "media-playback-start-symbolic", "accent" };
    case HELM_JOB_SUSPENDED:
      return (HelmStatus){ _ ("Suspended"), "media-playback-pause-symbolic", "warning" };
    case HELM_JOB_LOST:
      return (HelmStatus){ _ ("Lost"), "dialog-question-symbolic", "error" };
    case HELM_JOB_DONE:
      return (HelmStatus){ _ ("Done"), "object-select-symbolic", "success" };
    case HELM_JOB_FAILED:
      return (HelmStatus){ _ ("Failed"), "dialog-error-symbolic", "error" };
    case HELM_JOB_DELETED:
      return (HelmStatus){ _ ("Deleted"), "user-trash-symbolic", "dim-label" };
    default:
      return (HelmStatus){ _ ("Error"), "dialog-warning-symbolic", "error" };
    }
}

static HelmStatus
status_of_host_state (gint64 state)
{
  switch (state)
    {
    case HELM_HOST_UP:
      return (HelmStatus){ _ ("Up"), "object-select-symbolic", "success" };
    case HELM_HOST_DISABLED:
      return (HelmStatus){ _ ("Disabled"), "action-unavailable-symbolic", "warning" };
    case HELM_HOST_QUARANTINED:
      return (HelmStatus){ _ ("Quarantined"), "dialog-warning-symbolic", "error" };
    default:
      return (HelmStatus){ _ ("Unreachable"), "dialog-error-symbolic", "error" };
    }
}

static HelmStatus
status_of_lent (gboolean closed)
{
  return closed ? (HelmStatus){ _ ("Closed"), "helm-waiting-symbolic", "dim-label" }
                : (HelmStatus){ _ ("Owner’s Turn"), "media-playback-pause-symbolic", "dim-label" };
}

HelmStatus
helm_host_status (const HelmHostRow *host)
{
  if (host->connecting)
    return (HelmStatus){ _ ("Connecting"), "helm-waiting-symbolic", "dim-label" };
  if (host->joined && host->state == HELM_HOST_UNREACHABLE)
    return (HelmStatus){ _ ("Away"), "helm-waiting-symbolic", "dim-label" };
  if (host->closed || host->reclaimed)
    return status_of_lent (host->closed);
  return status_of_host_state (host->state);
}

HelmStatus
helm_queue_status (const HelmQueueRow *instance)
{
  if (instance->unreachable)
    return status_of_host_state (HELM_HOST_UNREACHABLE);
  if (instance->disabled)
    return status_of_host_state (HELM_HOST_DISABLED);
  if (instance->calendar_state != HELM_CALENDAR_ON || instance->reclaimed)
    return status_of_lent (instance->calendar_state != HELM_CALENDAR_ON);
  if (instance->suspended || instance->suspend_alarm)
    return (HelmStatus){ _ ("Suspended"), "media-playback-pause-symbolic", "warning" };
  if (instance->load_alarm)
    return (HelmStatus){ _ ("Overloaded"), "dialog-warning-symbolic", "warning" };
  if (instance->reserved)
    return (HelmStatus){ _ ("Reserved"), "helm-waiting-symbolic", "accent" };
  return status_of_host_state (HELM_HOST_UP);
}

char *
helm_describe_slots (gint64 used, gint64 total)
{
  return g_strdup_printf (ngettext ("%ld of %ld slot in use", "%ld of %ld slots in use", total), (long) used,
                          (long) total);
}

char *
helm_describe_job_hosts (const HelmJobRow *job)
{
  GString *text = g_string_new (job->hosts);

  g_string_replace (text, ",", ", ", 0);
  return g_string_free (text, FALSE);
}

gboolean
helm_job_is_task (const HelmJobRow *job)
{
  return *job->tasks && job->n_tasks == 0;
}

gint64
helm_job_get_task (const HelmJobRow *job)
{
  return helm_job_is_task (job) ? g_ascii_strtoll (job->tasks, NULL, 10) : 0;
}

double
helm_job_get_run_time_s (const HelmJobRow *job)
{
  if (!job->started_ms)
    return -1;
  return (double) MAX ((helm_job_state_is_final (job->state) ? job->ended_ms : g_get_real_time () / 1000) -
                           job->started_ms,
                       0) /
         1000;
}

char *
helm_describe_run_time (const HelmJobRow *job)
{
  return job->started_ms ? helm_format_time (helm_job_get_run_time_s (job)) : NULL;
}

char *
helm_describe_moment (gint64 time_ms)
{
  g_autoptr (GDateTime) time = time_ms ? g_date_time_new_from_unix_local (time_ms / 1000) : NULL;

  return time ? g_date_time_format (time, "%x %X") : NULL;
}

char *
helm_describe_exit_status (const HelmJobRow *job)
{
  gboolean known = helm_job_state_is_final (job->state) && job->exit_status != HELM_NO_EXIT_STATUS;

  return known ? g_strdup_printf ("%" G_GINT64_FORMAT, job->exit_status) : NULL;
}

char *
helm_describe_machine (const HelmHostRow *host)
{
  g_autofree char *memory = g_format_size_full (host->mem_total, G_FORMAT_SIZE_IEC_UNITS);
  g_autofree char *processors =
      g_strdup_printf (ngettext ("%ld CPU", "%ld CPUs", host->num_proc), (long) host->num_proc);
  g_autofree char *mpi =
      *host->open_mpi ? g_strdup_printf (_ ("Open MPI %s"), host->open_mpi) : g_strdup (_ ("No Open MPI"));

  /* Only an agent knows of Open MPI, and it names the system too. */
  return host->num_proc > 0
             ? g_strjoin (" · ", processors, memory, *host->system || *host->open_mpi ? mpi : NULL, NULL)
             : NULL;
}

char *
helm_describe_failures (const HelmHostRow *host)
{
  long n = host ? (long) host->n_failures : 0;

  return n > 0 ? g_strdup_printf (
                     ngettext ("%ld failure in the last hour", "%ld failures in the last hour", n), n)
               : NULL;
}
