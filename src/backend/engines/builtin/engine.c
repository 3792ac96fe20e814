/* The built-in engine behind the engine interface, and the requests that only hand over to a module. */
#include "config.h"

#include "backend/access/audit.h"
#include "backend/access/gate.h"
#include "backend/access/jobs.h"
#include "backend/diagnosis/diagnose.h"
#include "backend/engines/builtin/events.h"
#include "backend/engines/builtin/operations.h"
#include "backend/engines/builtin/selection.h"
#include "backend/engines/builtin/steps.h"
#include "backend/fairness/requests.h"
#include "backend/history.h"
#include "backend/hosts/check/checks.h"
#include "backend/hosts/enrolment.h"
#include "backend/hosts/status.h"
#include "backend/lending/joins.h"
#include "backend/network/network.h"
#include "backend/scaling/studies.h"
#include "backend/staging/staging.h"
#include "backend/trees/trees.h"
#include "common/error.h"

#include <glib/gi18n-lib.h>

static GVariant *
stop (HelmEngine *engine, HelmRequest *request, GError **error)
{
  HelmGrid *grid = HELM_GRID (engine);

  if (grid->stop_request)
    helm_fail (error, HELM_ERROR_FAILED, _ ("The grid is already stopping"));
  else if (helm_dict_get_bool (request->body, "all"))
    helm_grid_stop_all (grid, helm_request_defer (request));
  else
    helm_server_quit (grid->server);
  return NULL;
}

static GVariant *
add_hosts (HelmEngine *engine, HelmRequest *request, GError **error)
{
  helm_enrolment_begin (HELM_GRID (engine), request, error);
  return NULL;
}

static GVariant *
check_hosts (HelmEngine *engine, HelmRequest *request, GError **error)
{
  if (!helm_dict_get_bool (request->body, "cached") &&
      !helm_session_check_role (request->session, HELM_ROLE_OPERATOR, error))
    return NULL;
  return helm_checks_serve (HELM_GRID (engine)->checks, request, error);
}

static GVariant *
answer (HelmEngine *engine, HelmRequest *request, GError **error)
{
  helm_enrolments_answer (HELM_GRID (engine), request);
  return NULL;
}

static GVariant *
list_queues (HelmEngine *engine, HelmRequest *request, GError **error)
{
  g_autoptr (HelmJobSpec) filter = helm_request_dup_filter (HELM_GRID (engine), request, error);

  return *error ? NULL : helm_dict_new ("queues", helm_queues_pack (HELM_GRID (engine), filter), NULL);
}

static GVariant *
watch (HelmEngine *engine, HelmRequest *request, GError **error)
{
  g_autoptr (GVariant) ids = g_variant_lookup_value (request->body, "ids", G_VARIANT_TYPE ("ax"));

  helm_events_watch (HELM_GRID (engine)->events, request->session, ids);
  return NULL;
}

static GVariant *
attach_step (HelmEngine *engine, HelmRequest *request, GError **error)
{
  if (helm_session_may_by_id (HELM_GRID (engine), request->session, HELM_JOB_ENTER,
                              helm_dict_get_int (request->body, "id"), error))
    helm_steps_attach (HELM_GRID (engine)->steps, helm_request_defer (request));
  return NULL;
}

static GVariant *
route_step (HelmEngine *engine, HelmRequest *request, GError **error)
{
  helm_steps_from_client (HELM_GRID (engine)->steps, request);
  return NULL;
}

static void
add_status (HelmEngine *engine, GVariantDict *status)
{
  HelmGrid *grid = HELM_GRID (engine);
  HelmCensus census = helm_grid_take_census (grid);

  g_variant_dict_insert (status, "hosts", "x", (gint64) g_hash_table_size (grid->hosts));
  g_variant_dict_insert (status, "hosts_up", "x", census.hosts_up);
  g_variant_dict_insert (status, "slots", "x", census.slots);
  g_variant_dict_insert (status, "slots_used", "x", census.slots_used);
  g_variant_dict_insert (status, "jobs", "x", grid->n_unfinished);
  g_variant_dict_insert (status, "running", "x", census.running);
  g_variant_dict_insert (status, "finished", "x", grid->n_ended);
}

static GVariant *
pack_snapshot (HelmEngine *engine)
{
  return helm_events_pack_snapshot (HELM_GRID (engine)->events);
}

static void
session_closed (HelmEngine *engine, HelmSession *session)
{
  HelmGrid *grid = HELM_GRID (engine);

  helm_events_watch (grid->events, session, NULL);
  helm_enrolments_session_closed (grid, session);
  helm_joins_session_closed (grid, session);
  helm_staging_session_closed (grid->staging, session);
  helm_steps_session_closed (grid->steps, session);
  helm_trees_session_closed (grid->trees, session);
}

static void
free_engine (HelmEngine *engine)
{
  helm_checks_free (HELM_GRID (engine)->checks);
  helm_joins_free (HELM_GRID (engine)->joins);
  helm_grid_free (HELM_GRID (engine));
}

static const HelmOperation operations[] = {
  { "stop", stop, HELM_MANAGERS_CHANGE },
  { "watch", watch, HELM_USERS_READ },
  { "object-list", helm_op_object_list, HELM_USERS_READ },
  { "object-add", helm_op_object_add, HELM_MANAGERS_CHANGE },
  { "object-set", helm_op_object_set, HELM_MANAGERS_CHANGE },
  { "object-remove", helm_op_object_remove, HELM_MANAGERS_CHANGE },
  { "host-add", add_hosts, HELM_MANAGERS_CHANGE },
  { "answer", answer, HELM_MANAGERS_READ },
  { "host-check", check_hosts, HELM_USERS_READ },
  { "host-enable", helm_op_host_enable, HELM_OPERATORS_CHANGE },
  { "host-join", helm_op_host_join, HELM_USERS_CHANGE },
  { "host-link", helm_op_host_link, HELM_USERS_READ },
  { "join-list", helm_op_join_list, HELM_USERS_READ },
  { "join-decide", helm_op_join_decide, HELM_MANAGERS_CHANGE },
  { "network-probe", helm_op_network_probe, HELM_OPERATORS_CHANGE },
  { "network-forget", helm_op_network_forget, HELM_OPERATORS_CHANGE },
  { "network-show", helm_op_network_show, HELM_USERS_READ },
  { "network-plan", helm_op_network_plan, HELM_USERS_READ },
  { "network-report", helm_op_network_report, HELM_USERS_READ },
  { "queue-list", list_queues, HELM_USERS_READ },
  { "queue-control", helm_op_queue_control, HELM_OPERATORS_CHANGE },
  { "load-history", helm_op_load_history, HELM_USERS_READ },
  { "quota-list", helm_op_quota_list, HELM_USERS_READ },
  { "share-list", helm_op_share_list, HELM_USERS_READ },
  { "share-clear", helm_op_share_clear, HELM_MANAGERS_CHANGE },
  { "formula-preview", helm_op_formula_preview, HELM_USERS_READ },
  { "series", helm_op_series, HELM_USERS_READ },
  { "log-list", helm_op_log_list, HELM_USERS_READ },
  { "job-diagnose", helm_op_job_diagnose, HELM_USERS_READ },
  { "scaling-run", helm_op_scaling_run, HELM_USERS_SUBMIT },
  { "scaling-show", helm_op_scaling_show, HELM_USERS_READ },
  { "job-usage", helm_op_job_usage, HELM_USERS_READ },
  { "job-processes", helm_op_job_processes, HELM_USERS_READ },
  { "backup", helm_op_backup, HELM_MANAGERS_CHANGE },
  { "audit-list", helm_op_audit_list, HELM_OPERATORS_READ },
  { "job-submit", helm_op_job_submit, HELM_USERS_SUBMIT },
  { "job-preview", helm_op_job_preview, HELM_USERS_SUBMIT },
  { "job-alter", helm_op_job_alter, HELM_USERS_CHANGE },
  { "job-control", helm_op_job_control, HELM_USERS_CHANGE },
  { "job-list", helm_op_job_list, HELM_USERS_READ },
  { "job-show", helm_op_job_show, HELM_USERS_READ },
  { "job-wait", helm_op_job_wait, HELM_USERS_READ },
  { "job-output", helm_op_job_output, HELM_USERS_READ },
  { "account-list", helm_op_account_list, HELM_USERS_READ },
  { "task-spawn", helm_op_task_spawn, HELM_USERS_READ }, /* a job's own traffic, from any host that runs it */
  { "task-wait", helm_op_task_wait, HELM_USERS_READ },
  { "task-split", helm_op_task_split, HELM_USERS_READ },
  { "task-tree", helm_op_task_tree, HELM_USERS_READ },
  { "stage-offer", helm_op_stage_offer, HELM_USERS_READ },
  { "stage-write", helm_op_stage_write, HELM_USERS_READ },
  { "stage-keep", helm_op_stage_keep, HELM_USERS_READ },
  { "stage-read", helm_op_stage_read, HELM_USERS_READ },
  { "stage-manifest", helm_op_stage_manifest, HELM_USERS_READ },
  { "stage-progress", helm_op_stage_progress, HELM_USERS_READ },
  { "stage-return", helm_op_stage_return, HELM_USERS_READ },
  { "stage-parcel", helm_op_stage_parcel, HELM_USERS_READ },
  { "stage-settle", helm_op_stage_settle, HELM_USERS_READ },
  { "stage-list", helm_op_stage_list, HELM_USERS_READ },
  { "step-attach", attach_step, HELM_USERS_READ },
  { "step-io", route_step, HELM_USERS_READ },
  { NULL },
};

HelmEngine *
helm_builtin_engine_new (HelmServer *server, const char *folder, gboolean paused, GError **error)
{
  static const HelmEngineClass class = { "builtin",     operations,     add_status,
                                         pack_snapshot, session_closed, free_engine };
  HelmGrid *grid = helm_grid_new (server, folder, paused, error);

  if (!grid)
    return NULL;
  if (!(grid->gate = helm_gate_new (grid, error)))
    {
      helm_grid_free (grid);
      return NULL;
    }
  helm_server_set_gate (server, grid->gate);
  grid->checks = helm_checks_new (grid);
  grid->joins = helm_joins_new ();
  grid->engine.class = &class;
  return &grid->engine;
}
