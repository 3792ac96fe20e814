/* A job's state and requests in Grid Engine's words. */
#pragma once

#include "cli/cli.h"
#include "common/job.h"

/* Whether the row has left the queue and not yet ended. */
gboolean helm_job_is_started (const HelmJobRow *row);
/* "r", "hqw" and so on. The result lasts until the next call. */
const char *helm_job_show_state (const HelmJobRow *row);
/* From 0 to 1, and 0.5 for the default priority. */
double helm_job_get_prior (const HelmJobRow *row);

/* "set linear:2", "NONE" */
char *helm_show_binding (const char *binding);
/* A copy of @requests with times in seconds, and "true" where there is no value. */
GStrv helm_show_requests (char *const *requests);
/* The job ids under @key of @dict, as text. */
GStrv helm_dict_dup_ids (GVariant *dict, const char *key);

/* Grid Engine's measures of use: seconds, gigabyte seconds and gigabytes. */
double helm_account_get_cpu (const HelmAccount *account);
double helm_account_get_memory (const HelmAccount *account);
double helm_account_get_io (const HelmAccount *account);
/* "1:02:03:04"; the days are left out if they are 0, unless @always_days. */
char *helm_show_cpu_time (double seconds, gboolean always_days);
