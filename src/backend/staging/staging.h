/* The master's side of --stage-in and --stage-out. docs/staging.md describes the whole. */
#pragma once

#include "backend/grid.h"
#include "backend/jobs/job.h"

HelmStaging *helm_staging_new (HelmGrid *grid);
void helm_staging_free (HelmStaging *self);
void helm_staging_tick (HelmStaging *self);
void helm_staging_session_closed (HelmStaging *self, HelmSession *session);

/* For a job that @session submits: checks that its inputs are here, and notes where its results go. */
gboolean helm_staging_admit (HelmStaging *self, const HelmRequest *request, HelmJobSpec *spec,
                             GError **error);
/* For @job, whose description is about to become @spec. */
void helm_staging_alter (const HelmJob *job, HelmJobSpec *spec);
/* The id of the manifest that @attempt was started with, or NULL. */
const char *helm_staging_get_inputs (const HelmStaging *self, const HelmAttempt *attempt);
/* Tells the hosts where a staged job runs. @queue is that of the lead host, or NULL. */
void helm_staging_fill_launch (const HelmStaging *self, const HelmJobSpec *spec, const HelmObject *queue,
                               HelmLaunch *launch);
/* What is being copied for @attempt, or NULL. */
char *helm_staging_explain (const HelmStaging *self, const HelmAttempt *attempt);
/* The name of the host that has the output files of an attempt that has ended, if they were brought back. */
char *helm_staging_dup_home (const HelmStaging *self, const HelmAccount *account);

/* Each is a HelmOperationFunc. */
GVariant *helm_op_stage_offer (HelmEngine *engine, HelmRequest *request, GError **error);
GVariant *helm_op_stage_write (HelmEngine *engine, HelmRequest *request, GError **error);
GVariant *helm_op_stage_keep (HelmEngine *engine, HelmRequest *request, GError **error);
GVariant *helm_op_stage_read (HelmEngine *engine, HelmRequest *request, GError **error);
GVariant *helm_op_stage_manifest (HelmEngine *engine, HelmRequest *request, GError **error);
GVariant *helm_op_stage_progress (HelmEngine *engine, HelmRequest *request, GError **error);
GVariant *helm_op_stage_return (HelmEngine *engine, HelmRequest *request, GError **error);
GVariant *helm_op_stage_parcel (HelmEngine *engine, HelmRequest *request, GError **error);
GVariant *helm_op_stage_settle (HelmEngine *engine, HelmRequest *request, GError **error);
GVariant *helm_op_stage_list (HelmEngine *engine, HelmRequest *request, GError **error);
