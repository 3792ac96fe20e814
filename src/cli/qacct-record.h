/* One record of qacct -j. Workflow tools depend on its exact spacing. */
#pragma once

#include "common/job.h"

/* @task is 0 outside arrays. */
void helm_print_account (const HelmAccount *account, gint64 task);

/* The host on which the script ran, or "UNKNOWN". */
char *helm_account_dup_host (const HelmAccount *account);
gint64 helm_account_get_wallclock_s (const HelmAccount *account);
