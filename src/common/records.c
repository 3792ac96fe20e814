/* The field tables and state names of the records that all programs share. */
#include "common/attempt.h"
#include "common/host.h"
#include "common/job.h"
#include "common/lending.h"

HELM_DEFINE_RECORD (HelmJobSpec, helm_job_spec, HELM_JOB_SPEC_FIELDS)
HELM_DEFINE_RECORD (HelmJobRow, helm_job_row, HELM_JOB_ROW_FIELDS)
HELM_DEFINE_RECORD (HelmAccount, helm_account, HELM_ACCOUNT_FIELDS)
HELM_DEFINE_RECORD (HelmChange, helm_change, HELM_CHANGE_FIELDS)
HELM_DEFINE_RECORD (HelmVerdict, helm_verdict, HELM_VERDICT_FIELDS)
HELM_DEFINE_RECORD (HelmHostFacts, helm_host_facts, HELM_HOST_FACTS_FIELDS)
HELM_DEFINE_RECORD (HelmSample, helm_sample, HELM_SAMPLE_FIELDS)
HELM_DEFINE_RECORD (HelmHostRow, helm_host_row, HELM_HOST_ROW_FIELDS)
HELM_DEFINE_RECORD (HelmLoadRow, helm_load_row, HELM_LOAD_ROW_FIELDS)
HELM_DEFINE_RECORD (HelmQueueRow, helm_queue_row, HELM_QUEUE_ROW_FIELDS)
HELM_DEFINE_RECORD (HelmProcess, helm_process, HELM_PROCESS_FIELDS)
HELM_DEFINE_RECORD (HelmUsagePoint, helm_usage_point, HELM_USAGE_POINT_FIELDS)
HELM_DEFINE_RECORD (HelmApplicant, helm_applicant, HELM_APPLICANT_FIELDS)
HELM_DEFINE_RECORD (HelmVigil, helm_vigil, HELM_VIGIL_FIELDS)
HELM_DEFINE_RECORD (HelmCheck, helm_check, HELM_CHECK_FIELDS)
HELM_DEFINE_RECORD (HelmLogEntry, helm_log_entry, HELM_LOG_ENTRY_FIELDS)
HELM_DEFINE_RECORD (HelmLaunch, helm_launch, HELM_LAUNCH_FIELDS)
HELM_DEFINE_RECORD (HelmReport, helm_report, HELM_REPORT_FIELDS)

const char *
helm_job_state_name (HelmJobState state)
{
  static const char *const names[] = { "waiting", "held", "running", "suspended", "lost",
                                       "error",   "done", "failed",  "deleted" };

  return (gsize) state < G_N_ELEMENTS (names) ? names[state] : "unknown";
}

gboolean
helm_job_state_is_final (HelmJobState state)
{
  return state == HELM_JOB_DONE || state == HELM_JOB_FAILED || state == HELM_JOB_DELETED;
}

const char *
helm_host_state_name (HelmHostState state)
{
  static const char *const names[] = { "up", "disabled", "unreachable", "quarantined" };

  return (gsize) state < G_N_ELEMENTS (names) ? names[state] : "unknown";
}
