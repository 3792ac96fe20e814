/* Jobs, attempts and accounts in the store. */
#pragma once

#include "backend/jobs/job.h"
#include "backend/store/store.h"

gint64 helm_store_get_last_job_id (HelmStore *self);

/* Stores who asked for what. @spec is whole; equal scripts and environments are stored once. */
void helm_store_put_request (HelmStore *self, const HelmJob *job, const HelmJobSpec *spec);
/* A job that is not in the queue: its request alone. NULL if it is unknown or damaged. */
HelmJob *helm_store_load_request (HelmStore *self, gint64 id);
/* The whole description, or NULL. */
HelmJobSpec *helm_store_load_spec (HelmStore *self, gint64 id);

void helm_store_put_progress (HelmStore *self, const HelmJob *job);
void helm_store_remove_progress (HelmStore *self, gint64 id);
void helm_store_put_attempt (HelmStore *self, const HelmAttempt *attempt);
void helm_store_remove_attempt (HelmStore *self, const HelmAttempt *attempt);

/* The jobs that have progress, by id, with their attempts. The ids of damaged ones are added to @damaged. */
GPtrArray *helm_store_load_queue (HelmStore *self, GArray *damaged);

/* The last row of a finished job. */
void helm_store_put_outcome (HelmStore *self, const HelmJobRow *row);
HelmJobRow *helm_store_load_outcome (HelmStore *self, gint64 id);
/* The newest finished job of that name, or 0. */
gint64 helm_store_find_finished (HelmStore *self, const char *name, const char *owner);
/* Of the @limit jobs that finished last; the array frees them. */
GPtrArray *helm_store_load_outcomes (HelmStore *self, gint64 limit);

/* Gives @account its number, or replaces the record of that number. */
void helm_store_put_account (HelmStore *self, HelmAccount *account, gint64 task);
/* That of the task's last attempt that ran, or of any task's for task 0; or NULL. */
HelmAccount *helm_store_load_last_run (HelmStore *self, gint64 id, gint64 task);
/* Adds a job's last @limit records, oldest first; with @last_of_task, only one for each task. */
void helm_store_list_attempts (HelmStore *self, gint64 id, gint64 limit, gboolean last_of_task,
                               HelmTableBuilder *rows);

typedef struct
{
  gint64 id;           /* or 0 */
  const char *pattern; /* for the name; or NULL */
  const char *host;    /* or NULL */
  gint64 since_ms;
  gint64 until_ms;
  gint64 ended_since_ms;
  gint64 after;
  gint64 limit;
} HelmAccountFilter;

/* Returns whether there are more. */
gboolean helm_store_list_accounts (HelmStore *self, const HelmAccountFilter *filter, HelmTableBuilder *rows);
