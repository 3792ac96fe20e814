/* The built-in engine's requests, as docs/protocol.md lists them. Each is a HelmOperationFunc. */
#pragma once

#include "backend/grid.h"
#include "backend/jobs/job.h"

#define HELM_GRID(engine) ((HelmGrid *) (engine))

/* job-submit.c */
GVariant *helm_op_job_submit (HelmEngine *engine, HelmRequest *request, GError **error);
GVariant *helm_op_job_preview (HelmEngine *engine, HelmRequest *request, GError **error);
GVariant *helm_op_job_alter (HelmEngine *engine, HelmRequest *request, GError **error);

/* formula-preview.c */
GVariant *helm_op_formula_preview (HelmEngine *engine, HelmRequest *request, GError **error);

/* job-control.c */
GVariant *helm_op_job_control (HelmEngine *engine, HelmRequest *request, GError **error);

/* job-query.c */
GVariant *helm_op_job_list (HelmEngine *engine, HelmRequest *request, GError **error);
GVariant *helm_op_job_show (HelmEngine *engine, HelmRequest *request, GError **error);
GVariant *helm_op_job_wait (HelmEngine *engine, HelmRequest *request, GError **error);
GVariant *helm_op_job_output (HelmEngine *engine, HelmRequest *request, GError **error);
GVariant *helm_op_account_list (HelmEngine *engine, HelmRequest *request, GError **error);

/* objects.c */
GVariant *helm_op_object_list (HelmEngine *engine, HelmRequest *request, GError **error);
GVariant *helm_op_object_add (HelmEngine *engine, HelmRequest *request, GError **error);
GVariant *helm_op_object_set (HelmEngine *engine, HelmRequest *request, GError **error);
GVariant *helm_op_object_remove (HelmEngine *engine, HelmRequest *request, GError **error);

/* switches.c */
GVariant *helm_op_host_enable (HelmEngine *engine, HelmRequest *request, GError **error);
GVariant *helm_op_queue_control (HelmEngine *engine, HelmRequest *request, GError **error);

/* records.c */
GVariant *helm_op_load_history (HelmEngine *engine, HelmRequest *request, GError **error);
GVariant *helm_op_series (HelmEngine *engine, HelmRequest *request, GError **error);
GVariant *helm_op_log_list (HelmEngine *engine, HelmRequest *request, GError **error);
GVariant *helm_op_job_usage (HelmEngine *engine, HelmRequest *request, GError **error);
GVariant *helm_op_job_processes (HelmEngine *engine, HelmRequest *request, GError **error);
GVariant *helm_op_backup (HelmEngine *engine, HelmRequest *request, GError **error);
