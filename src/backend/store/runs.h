/* Past runs, scaling studies and the evidence for diagnoses, in the store. */
#pragma once

#include "backend/scaling/model.h"
#include "backend/store/store.h"

void helm_store_put_run (HelmStore *self, const char *program, const HelmPastRun *run);
/* Both give HelmPastRuns, the newest first. */
GArray *helm_store_load_runs (HelmStore *self, const char *program);
GArray *helm_store_load_study_runs (HelmStore *self, gint64 study);

/* A study has the id of its first job. */
void helm_store_put_study_job (HelmStore *self, gint64 study, const char *program, gint64 job, gint64 ranks);
/* The study that @job belongs to, or 0. */
gint64 helm_store_find_study (HelmStore *self, gint64 job);
gint64 helm_store_find_newest_study (HelmStore *self, const char *program);
/* HelmTimings with only the job and its ranks, in the order of running. */
GArray *helm_store_list_study_jobs (HelmStore *self, gint64 study);

/* Of the task's last attempt. Task 0 loads that of the highest task. */
void helm_store_put_evidence (HelmStore *self, gint64 id, gint64 task, GVariant *evidence);
GVariant *helm_store_load_evidence (HelmStore *self, gint64 id, gint64 task);
