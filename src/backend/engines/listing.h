/* The parts of replies that come from the store, and so are the same for every engine. */
#pragma once

#include "backend/requests/session.h"
#include "backend/series.h"
#include "backend/store/jobs.h"

#define HELM_MAX_ATTEMPTS_SHOWN 1000

/* Sets @error and returns NULL. */
GVariant *helm_fail_unknown_job (gint64 id, GError **error);

/* For "job-list": adds the finished jobs of @users that it asks for. */
void helm_list_finished (HelmStore *store, const HelmRequest *request, GStrv users, HelmTableBuilder *rows);
/* For "snapshot": adds the last ones. */
void helm_list_last_finished (HelmStore *store, HelmTableBuilder *rows);
/* The reply to "job-wait". */
GVariant *helm_pack_job_end (HelmStore *store, const HelmJobRow *row);

/* Adds the records of the attempts under way that pass @filter. */
typedef void (*HelmRunningFunc) (gpointer engine, const HelmAccountFilter *filter, HelmTableBuilder *rows);

/* The replies to "account-list", "log-list" and "series". */
GVariant *helm_list_accounts (HelmStore *store, const HelmRequest *request, HelmRunningFunc add_running,
                              gpointer engine);
GVariant *helm_list_log (HelmStore *store, const HelmRequest *request);
GVariant *helm_list_series (const HelmSeries *series, const HelmRequest *request);
