/* Fair share's past use in the store. */
#pragma once

#include "backend/store/store.h"
#include "common/job.h"
#include "common/table.h"

/* @tabs is a table of HelmShareRow, and replaces the last. */
void helm_store_put_ledger (HelmStore *self, gint64 saved_ms, GVariant *tabs);
/* NULL, with a *@saved_ms of 0, if there is none or it is damaged. */
HelmTable *helm_store_load_ledger (HelmStore *self, gint64 *saved_ms);

/* Visits the attempts that ended after @since_ms. They have only their owner, project, slots and times. */
typedef void (*HelmRunFunc) (const HelmAccount *account, gpointer user_data);
void helm_store_visit_runs (HelmStore *self, gint64 since_ms, HelmRunFunc func, gpointer user_data);
