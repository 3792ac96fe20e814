/* What the store keeps for people to look at: the log, load history and jobs' graphs; and its bounds. */
#pragma once

#include "backend/store/store.h"
#include "common/table.h"

/* Gives @entry its number. */
void helm_store_put_log_entry (HelmStore *self, HelmLogEntry *entry);
/* Adds the newest @limit entries past @after, oldest first. @host may be NULL. */
void helm_store_list_log (HelmStore *self, const char *host, gint64 after, gint64 limit,
                          HelmTableBuilder *rows);

/* The means of one step of a host's history, as an a{sv} of d. The grid's own host is "". */
void helm_store_put_means (HelmStore *self, gint64 step_ms, gint64 time_ms, const char *host,
                           GVariant *means);
GVariant *helm_store_load_means (HelmStore *self, gint64 step_ms, gint64 time_ms, const char *host);
/* Drops what lies outside of the two times; a clock that was wrong may have left steps in the future. */
void helm_store_prune_means (HelmStore *self, gint64 step_ms, gint64 first_ms, gint64 last_ms);

/* A table of HelmUsagePoint, of the task's last attempt. Task 0 loads that of the highest task. */
void helm_store_put_trace (HelmStore *self, gint64 id, gint64 task, GVariant *table);
GVariant *helm_store_load_trace (HelmStore *self, gint64 id, gint64 task);

/* Drops a bounded batch of the finished jobs, accounts and log entries that are past their limits. */
void helm_store_prune (HelmStore *self, gint64 max_finished, gint64 *n_dropped);
