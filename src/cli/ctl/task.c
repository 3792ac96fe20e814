/* task wait, task should-split and task tree. */
#include "config.h"

#include "cli/ctl/output.h"
#include "cli/ctl/task.h"
#include "common/quantity.h"
#include "common/task-tree.h"

#include <glib/gi18n-lib.h>

#define EXIT_NONE_LEFT 3
#define MAX_LINES_QUOTED 10

static gint64
read_id (const char *text)
{
  gint64 id = 0;

  if (!helm_parse_int (text, 1, G_MAXINT64, &id))
    helm_task_refuse (_ ("“%s” is not a task’s id"), text);
  return id;
}

static char *
dup_text (GBytes *bytes)
{
  gsize size = 0;
  const char *data = bytes ? g_bytes_get_data (bytes, &size) : "";

  return g_utf8_make_valid (data, (gssize) size);
}

static void
explain_failure (const HelmTaskResult *result)
{
  g_autofree char *errors = dup_text (result->errors);
  g_auto (GStrv) lines = g_strsplit (g_strchomp (errors), "\n", -1);
  guint n_lines = g_strv_length (lines);

  if (result->hosts)
    helm_cli_warn (_ ("Task %ld failed on %s. %s"), (long) result->id, result->hosts,
                   helm_or_empty (result->reason));
  else
    helm_cli_warn (_ ("Task %ld did not run. %s"), (long) result->id, helm_or_empty (result->reason));
  for (guint i = n_lines - MIN (n_lines, MAX_LINES_QUOTED); i < n_lines; i++)
    helm_cli_warn ("%ld: %s", (long) result->id, lines[i]);
}

static json_t *
result_to_json (const HelmTaskResult *result)
{
  g_autofree char *output = dup_text (result->output);
  g_autofree char *errors = dup_text (result->errors);

  return json_pack ("{sIsssososossss}", "id", (json_int_t) result->id, "state",
                    helm_job_state_name (result->state), "exit_status",
                    result->exit_status < 0 ? json_null () : json_integer (result->exit_status), "reason",
                    helm_json_text (helm_or_empty (result->reason)), "hosts",
                    helm_json_text (helm_or_empty (result->hosts)), "output", output, "errors", errors);
}

/* Adds it to @json, unless that is NULL. Returns whether the child succeeded. */
static gboolean
deliver (GVariant *packed, gboolean headers, json_t *json)
{
  g_autoptr (GError) error = NULL;
  g_autoptr (HelmTaskResult) result = helm_task_result_unpack (packed, &error);
  gsize size = 0;
  gconstpointer output;

  if (!result)
    helm_cli_fail (error);
  output = result->output ? g_bytes_get_data (result->output, &size) : "";
  if (json)
    json_array_append_new (json, result_to_json (result));
  else if (headers)
    printf ("%" G_GINT64_FORMAT " %s %zu\n", result->id, helm_job_state_name (result->state), size);
  if (!json)
    fwrite (output, 1, size, stdout);
  if (result->state != HELM_JOB_DONE)
    explain_failure (result);
  return result->state == HELM_JOB_DONE;
}

static GVariant *
pack_ids (const char *const *words)
{
  GVariantBuilder ids;

  g_variant_builder_init (&ids, G_VARIANT_TYPE ("ax"));
  for (; *words; words++)
    g_variant_builder_add (&ids, "x", read_id (*words));
  return g_variant_builder_end (&ids);
}

int
helm_ctl_task_wait (const HelmCtlLine *line)
{
  gboolean any = line->options[HELM_CTL_ANY] != NULL;
  gboolean more = TRUE, succeeded = TRUE;
  g_autoptr (GVariant) ids = g_variant_ref_sink (pack_ids (line->args));
  g_autofree char *token = g_uuid_string_random ();
  json_t *json = line->options[HELM_CTL_JSON] ? json_array () : NULL;
  gint64 n_results = 0;

  while (more)
    {
      g_autoptr (GError) error = NULL;
      g_autoptr (GVariant) reply = helm_task_call (
          "task-wait",
          helm_dict_new ("key", helm_variant_new_text (helm_task_get_key ()), "token",
                         g_variant_new_string (token), "ids", ids, "any", g_variant_new_boolean (any), "skip",
                         g_variant_new_int64 (n_results), NULL),
          &error);
      g_autoptr (GVariant) results =
          reply ? g_variant_lookup_value (reply, "results", G_VARIANT_TYPE ("aa{sv}")) : NULL;

      if (!reply)
        helm_cli_die ("%s", error->message);
      for (gsize i = 0; results && i < g_variant_n_children (results); i++, n_results++)
        {
          g_autoptr (GVariant) result = g_variant_get_child_value (results, i);

          succeeded &= deliver (result, line->options[HELM_CTL_HEADERS] != NULL, json);
        }
      more = helm_dict_get_bool (reply, "more");
    }
  if (json)
    helm_json_print (json);
  if (any && n_results == 0)
    return EXIT_NONE_LEFT;
  return succeeded ? EXIT_SUCCESS : EXIT_FAILURE;
}

int
helm_ctl_task_should_split (const HelmCtlLine *line)
{
  const char *work = line->options[HELM_CTL_WORK];
  double work_s = work ? helm_task_read_time ("--work", work) : 0;
  gint64 most = helm_ctl_get_count (line, HELM_CTL_MAX, 1, 0);
  g_autoptr (GError) error = NULL;
  g_autoptr (GVariant) reply =
      helm_task_call ("task-split",
                      helm_dict_new ("key", helm_variant_new_text (helm_task_get_key ()), "work_s",
                                     g_variant_new_double (work_s), "most", g_variant_new_int64 (most), NULL),
                      &error);

  /* A guest on a joined host may not spawn. */
  if (g_error_matches (error, HELM_ERROR, HELM_ERROR_DENIED))
    reply = g_variant_ref_sink (helm_dict_new ("pieces", g_variant_new_int64 (1), NULL));
  if (!reply)
    helm_task_refuse ("%s", error->message);
  if (line->options[HELM_CTL_JSON])
    helm_json_print (helm_json_from_variant (reply));
  else
    printf ("%" G_GINT64_FORMAT "\n", helm_dict_get_int (reply, "pieces"));
  return helm_dict_get_int (reply, "pieces") > 1 ? EXIT_SUCCESS : EXIT_FAILURE;
}

static json_t *
task_to_json (const HelmRecordType *type, gconstpointer task)
{
  json_t *json = helm_json_from_record (type, task);

  json_object_set_new (json, "state",
                       json_string (helm_job_state_name (((const HelmTreeRow *) task)->state)));
  return json;
}

/* NOLINTBEGIN(misc-no-recursion): a tree's depth is limited */
static void
add_branch (HelmSheet *sheet, const HelmTreeRow *task, GHashTable *children, gint64 now_ms)
{
  const GQueue *own = g_hash_table_lookup (children, &task->id);
  gint64 ended_ms = task->ended_ms ? task->ended_ms : now_ms;

  helm_sheet_take (sheet, g_strdup_printf ("%*s%" G_GINT64_FORMAT, 2 * (int) task->depth, "", task->id));
  helm_sheet_add (sheet, task->name);
  helm_sheet_add (sheet, helm_job_state_name (task->state));
  helm_sheet_add (sheet, task->hosts);
  helm_sheet_take (sheet, task->started_ms
                              ? g_strdup_printf ("%.2f", (double) MAX (ended_ms - task->started_ms, 0) / 1000)
                              : NULL);
  helm_sheet_add (sheet, task->reason);
  for (const GList *link = own ? own->head : NULL; link; link = link->next)
    add_branch (sheet, link->data, children, now_ms);
}
/* NOLINTEND(misc-no-recursion) */

static void
print_tree (const HelmTable *tasks, gint64 now_ms)
{
  g_autoptr (GHashTable) children =
      g_hash_table_new_full (g_int64_hash, g_int64_equal, NULL, (GDestroyNotify) g_queue_free);
  HelmSheet *sheet = helm_sheet_new_titled (_ ("ID"), _ ("NAME"), _ ("STATE"), _ ("HOST"), _ ("SECONDS"),
                                            _ ("REASON"), NULL);

  for (gsize i = 1; i < tasks->n_rows; i++)
    {
      const HelmTreeRow *task = helm_table_row (tasks, HelmTreeRow, i);

      if (!g_hash_table_contains (children, &task->parent))
        g_hash_table_insert (children, (gpointer) &task->parent, g_queue_new ());
      g_queue_push_tail (g_hash_table_lookup (children, &task->parent), (gpointer) task);
    }
  if (tasks->n_rows > 0)
    add_branch (sheet, tasks->rows, children, now_ms);
  helm_sheet_finish (sheet);
}

int
helm_ctl_task_tree (const HelmCtlLine *line)
{
  g_autoptr (GVariant) reply =
      helm_cli_call ("task-tree", helm_dict_new ("id", g_variant_new_int64 (read_id (line->args[0])), NULL));
  g_autoptr (HelmTable) tasks = helm_cli_table (reply, "tasks", helm_tree_row_type ());

  if (line->options[HELM_CTL_JSON])
    helm_json_print (helm_json_from_table (tasks, helm_tree_row_type (), task_to_json));
  else
    print_tree (tasks, helm_dict_get_int (reply, "now_ms"));
  if (helm_dict_get_bool (reply, "more"))
    helm_cli_warn (_ ("Only the first %d tasks are shown"), HELM_MAX_TREE_ROWS);
  return EXIT_SUCCESS;
}
