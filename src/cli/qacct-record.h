/* One record of qacct. Workflow tools depend on the exact spacing of -j. */
#pragma once

#include "common/job.h"

/* An account with what Grid Engine records besides. It borrows everything. */
typedef struct
{
  const HelmAccount *account;
  const char *department;
  const char *category; /* NULL to make it from the account */
  gint64 wallclock_s;
  double cpu_s;
  double memory_gb_s;
  double io_gb;
  double io_wait_s;
  double virtual_bytes;
  gint64 reservation;
  gint64 reserved_ms;
} HelmCharge;

/* For one of the master's records. */
HelmCharge helm_account_get_charge (const HelmAccount *account);
/* @task is 0 outside arrays. */
void helm_print_charge (const HelmCharge *charge, gint64 task);

/* The host on which the script ran, or "UNKNOWN". */
char *helm_account_dup_host (const HelmAccount *account);
