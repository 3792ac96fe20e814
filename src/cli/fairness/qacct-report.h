/* qacct -report: what a lab wants to know of its use, which Grid Engine's sums leave out. */
#pragma once

#include "common/job.h"

typedef struct
{
  gint64 n_runs;
  gint64 n_failed;
  double slot_s;
  double cpu_s;
  double gpu_s;
  double wait_s;
} HelmReportSum;

/* Dies unless @period is empty, "day", "week", "month" or "year". */
void helm_report_check_period (const char *period);
/* The period in which the attempt ended, in local time: "2027-01", "2027-W03". */
char *helm_report_name_period (const char *period, const HelmAccount *account);
void helm_report_add (HelmReportSum *self, const HelmAccount *account);

#define HELM_REPORT_HEADING \
  "     RUNS    FAILED   SLOT-HOURS  SHARE    CPU-HOURS  CPU-USE    GPU-HOURS    MEAN-WAIT"
/* Ends the line. @all_slot_s is that of all rows. */
void helm_report_print (const HelmReportSum *self, double all_slot_s);
