/* One grid as the console knows it: list models that follow the master's events.
 *
 * Signals: "jobs-changed" and "hosts-changed" (queues too) after an event that held some; "tick" with each
 * second's load samples; "job-ended" (const HelmJobRow *) and "host-lost" (const HelmHostRow *). */
#pragma once

#include "common/job.h"
#include "ui/model/connection.h"
#include "ui/model/item-list.h"
#include "ui/model/load-history.h"

/* Beyond this, the jobs that finished first leave the list. */
#define HELM_MAX_FINISHED_JOBS 5000

#define HELM_TYPE_GRID (helm_grid_get_type ())
G_DECLARE_FINAL_TYPE (HelmGrid, helm_grid, HELM, GRID, GObject)

HelmGrid *helm_grid_new (const char *name, HelmConnection *connection);
const char *helm_grid_get_name (HelmGrid *self);
HelmConnection *helm_grid_get_connection (HelmGrid *self);

/* HelmJobRow, newest first; HelmHostRow, by name; HelmQueueRow, by queue and host. */
HelmItemList *helm_grid_get_jobs (HelmGrid *self);
HelmItemList *helm_grid_get_hosts (HelmGrid *self);
HelmItemList *helm_grid_get_queues (HelmGrid *self);

/* Both give NULL for what is not there. */
const HelmJobRow *helm_grid_find_job (HelmGrid *self, gint64 id);
const HelmHostRow *helm_grid_find_host (HelmGrid *self, const char *name);
guint helm_grid_count_unfinished_jobs (HelmGrid *self);

/* A host's history is fetched when first asked for, and kept current from then on. */
HelmLoadHistory *helm_grid_get_load (HelmGrid *self, const char *host);

/* The master explains only the waits of watched jobs. Calls are counted. */
void helm_grid_watch_job (HelmGrid *self, gint64 id);
void helm_grid_unwatch_job (HelmGrid *self, gint64 id);
