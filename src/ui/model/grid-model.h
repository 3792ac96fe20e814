/* One grid as the console knows it: list models that follow the master's events.
 *
 * Signals: "jobs-changed" and "hosts-changed" (queues too) after an event that held some; "tick" with each
 * second's load samples; "job-ended" and "job-stuck" (const HelmJobRow *), for a stall or an error; and
 * "host-lost" (const HelmHostRow *), for a quarantine too. */
#pragma once

#include "common/job.h"
#include "ui/model/item-list.h"
#include "ui/model/load-history.h"
#include "ui/model/uplink.h"

/* Beyond this, the jobs that finished first leave the list. */
#define HELM_MAX_FINISHED_JOBS 5000

#define HELM_TYPE_GRID_MODEL (helm_grid_model_get_type ())
G_DECLARE_FINAL_TYPE (HelmGridModel, helm_grid_model, HELM, GRID_MODEL, GObject)

HelmGridModel *helm_grid_model_new (const char *name, HelmUplink *uplink);
const char *helm_grid_model_get_name (HelmGridModel *self);
/* The user's name on the master's machine. */
const char *helm_grid_model_get_user (HelmGridModel *self);
HelmUplink *helm_grid_model_get_uplink (HelmGridModel *self);

/* HelmJobRow, newest first; HelmHostRow, by name; HelmQueueRow, by queue and host. */
HelmItemList *helm_grid_model_get_jobs (HelmGridModel *self);
HelmItemList *helm_grid_model_get_hosts (HelmGridModel *self);
HelmItemList *helm_grid_model_get_queues (HelmGridModel *self);

/* These give NULL for what is not there. An unreachable host has no load. */
const HelmLoadRow *helm_grid_model_find_load (HelmGridModel *self, const char *name);
const HelmJobRow *helm_grid_model_find_job (HelmGridModel *self, gint64 id);
const HelmHostRow *helm_grid_model_find_host (HelmGridModel *self, const char *name);
guint helm_grid_model_count_unfinished_jobs (HelmGridModel *self);

/* A host's history is fetched when first asked for, and kept current from then on. */
HelmLoadHistory *helm_grid_model_get_load (HelmGridModel *self, const char *host);

/* The master explains only the waits of watched jobs. Calls are counted. */
void helm_grid_model_watch_job (HelmGridModel *self, gint64 id);
void helm_grid_model_unwatch_job (HelmGridModel *self, gint64 id);
