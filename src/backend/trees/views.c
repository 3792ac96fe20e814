/* What people see of trees: the task-tree request, and a child's part of job-output. */
#include "config.h"

#include "backend/access/jobs.h"
#include "backend/engines/builtin/operations.h"
#include "backend/jobs/queue.h"
#include "backend/jobs/rows.h"
#include "backend/store/jobs.h"
#include "backend/store/trees.h"
#include "backend/trees/private.h"
#include "common/error.h"

#include <glib/gi18n-lib.h>

#define MAX_READ_BYTES (1 << 20)

static HelmJobRow *
dup_job_row (HelmGrid *grid, gint64 id)
{
  const HelmJob *job = helm_queue_find (grid, id);

  return job ? helm_job_summarize (grid, job, FALSE) : helm_store_load_outcome (grid->store, id);
}

static void
describe_job (HelmGrid *grid, const HelmJobRow *job_row, HelmTreeRow *row)
{
  const HelmJob *job = helm_queue_find (grid, job_row->id);
  const HelmAttempt *attempt = job ? helm_job_find_attempt (job, 0) : NULL;

  row->id = job_row->id;
  row->name = job_row->name;
  row->state = job_row->state;
  row->lending = attempt && helm_trees_is_lending (grid->trees, attempt);
  row->hosts = job_row->hosts;
  row->reason = job_row->reason;
  row->started_ms = job_row->started_ms;
  row->ended_ms = job_row->ended_ms;
}

static void
add_child (HelmGrid *grid, const HelmChild *child, HelmTableBuilder *rows)
{
  g_autoptr (HelmJobRow) live = child->ended_turn ? NULL : dup_job_row (grid, child->id);
  HelmTreeRow row = { .id = child->id,
                      .parent = child->parent,
                      .parent_task = child->parent_task,
                      .depth = child->depth,
                      .name = child->name,
                      .state = child->state,
                      .hosts = child->hosts,
                      .reason = child->reason,
                      .started_ms = child->started_ms,
                      .ended_ms = child->ended_ms,
                      .n_misses = child->missed_on ? g_strv_length (child->missed_on) : 0,
                      .n_reused = child->n_reused };

  if (live)
    describe_job (grid, live, &row);
  helm_table_builder_add (rows, &row);
}

GVariant *
helm_op_task_tree (HelmEngine *engine, HelmRequest *request, GError **error)
{
  HelmGrid *grid = HELM_GRID (engine);
  gint64 id = helm_dict_get_int (request->body, "id");
  g_autoptr (HelmChild) named = helm_store_load_child (grid->store, id);
  g_autoptr (HelmJobRow) root = dup_job_row (grid, named ? named->root : id);
  g_autoptr (GPtrArray) children = NULL;
  HelmTreeRow row = { 0 };
  HelmTableBuilder *rows;

  if (!root)
    {
      helm_fail (error, HELM_ERROR_NOT_FOUND, _ ("There is no job %ld"), (long) id);
      return NULL;
    }
  children = helm_store_load_tree (grid->store, root->id, HELM_MAX_TREE_ROWS);
  rows = helm_table_builder_new (helm_tree_row_type ());
  describe_job (grid, root, &row);
  helm_table_builder_add (rows, &row);
  for (guint i = 0; i < MIN (children->len, HELM_MAX_TREE_ROWS - 1); i++)
    add_child (grid, children->pdata[i], rows);
  return helm_dict_new ("tasks", helm_table_builder_end (rows), "more",
                        g_variant_new_boolean (children->len == HELM_MAX_TREE_ROWS), "now_ms",
                        g_variant_new_int64 (helm_now_ms ()), NULL);
}

static GVariant *
pack_range (GBytes *stream, GVariant *body)
{
  gint64 size = stream ? (gint64) g_bytes_get_size (stream) : 0;
  const char *data = stream ? g_bytes_get_data (stream, NULL) : "";
  gint64 offset = helm_dict_get_int (body, "offset");
  gint64 length = CLAMP (helm_dict_get_int (body, "length"), 0, MAX_READ_BYTES);

  offset = CLAMP (offset < 0 ? size + offset : offset, 0, size);
  return helm_dict_new (
      "data", g_variant_new_fixed_array (G_VARIANT_TYPE_BYTE, data + offset, MIN (length, size - offset), 1),
      "offset", g_variant_new_int64 (offset), "size", g_variant_new_int64 (size), NULL);
}

gboolean
helm_trees_read_output (HelmTrees *self, const HelmRequest *request, GVariant **reply, GError **error)
{
  HelmStore *store = self->grid->store;
  gint64 id = helm_dict_get_int (request->body, "id");
  g_autoptr (HelmChild) child = helm_store_load_child (store, id);
  g_autoptr (HelmJob) job = child ? helm_store_load_request (store, id) : NULL;
  gboolean errors = job && helm_dict_get_bool (request->body, "stderr") && !job->spec->join;
  g_autoptr (GBytes) stream = NULL;

  if (!job || (errors && job->spec->stderr_path))
    return FALSE;
  if (!helm_session_may (request->session, HELM_JOB_READ, job, error))
    return TRUE;
  if (!child->ended_turn)
    helm_fail (error, HELM_ERROR_NOT_FOUND, _ ("The output of task %ld comes when it ends"), (long) id);
  else if (!errors && helm_store_is_result_dropped (store, id))
    helm_fail (error, HELM_ERROR_NOT_FOUND, _ ("The result of task %ld was dropped when its parent ended"),
               (long) id);
  else
    {
      stream = helm_store_load_task_stream (store, id, errors ? STDERR_FILENO : STDOUT_FILENO);
      *reply = pack_range (stream, request->body);
    }
  return TRUE;
}
