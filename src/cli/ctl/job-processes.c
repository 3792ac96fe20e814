/* job processes: what each process of a running job is doing. */
#include "config.h"

#include "cli/ctl/ctl.h"
#include "cli/ctl/output.h"
#include "common/job.h"
#include "common/quantity.h"

#include <glib/gi18n-lib.h>

static json_t *
process_to_json (const HelmRecordType *type, gconstpointer process)
{
  json_t *json = helm_json_from_record (type, process);

  if (((const HelmProcess *) process)->rank < 0)
    json_object_set_new (json, "rank", json_null ());
  return json;
}

/* Ranks in their order, and then the rest by host. */
static int
compare_processes (gconstpointer left, gconstpointer right)
{
  const HelmProcess *a = left;
  const HelmProcess *b = right;
  int by_host = helm_compare_names (a->host, b->host);

  if (a->rank != b->rank)
    return (guint64) a->rank < (guint64) b->rank ? -1 : 1;
  return by_host != 0 ? by_host : (a->pid > b->pid) - (a->pid < b->pid);
}

static void
print_processes (const HelmTable *processes)
{
  HelmSheet *sheet = helm_sheet_new_titled (_ ("RANK"), _ ("HOST"), _ ("PID"), _ ("STATE"), _ ("CPU"),
                                            _ ("MEMORY"), _ ("COMMAND"), _ ("WAITS ON"), NULL);

  for (gsize i = 0; i < processes->n_rows; i++)
    {
      const HelmProcess *process = helm_table_row (processes, HelmProcess, i);

      helm_sheet_take (sheet, process->rank < 0 ? NULL : g_strdup_printf ("%d", (int) process->rank));
      helm_sheet_add (sheet, process->host);
      helm_sheet_add_int (sheet, process->pid);
      helm_sheet_add (sheet, process->state);
      helm_sheet_take (sheet, g_strdup_printf ("%.0f%%", process->cpu * 100));
      helm_sheet_take (sheet, helm_format_memory ((double) process->memory_bytes));
      helm_sheet_add (sheet, process->command);
      helm_sheet_add (sheet, process->waits_on);
    }
  helm_sheet_finish (sheet);
}

/* An empty list must not hide a misspelt id, or pass for a job that runs. */
static void
explain_absence (gint64 id)
{
  g_autoptr (GVariant) reply =
      helm_cli_call ("job-show", helm_dict_new ("id", g_variant_new_int64 (id), NULL));
  g_autoptr (HelmJobRow) row = helm_cli_record (reply, "row", helm_job_row_type ());

  helm_cli_warn (_ ("No processes are found; the state of job %ld is “%s”"), (long) id,
                 helm_job_state_name (row->state));
}

int
helm_ctl_job_processes (const HelmCtlLine *line)
{
  g_autoptr (GVariant) reply = NULL;
  g_autoptr (HelmTable) processes = NULL;
  g_auto (GStrv) unreached = NULL;
  gint64 id, task;

  helm_ctl_read_job (line->args[0], &id, &task);
  reply = helm_cli_call ("job-processes", helm_dict_new ("id", g_variant_new_int64 (id), "task",
                                                         g_variant_new_int64 (task), NULL));
  processes = helm_cli_table (reply, "processes", helm_process_type ());
  unreached = helm_dict_dup_texts (reply, "unreached");

  if (processes->n_rows > 0)
    qsort (processes->rows, processes->n_rows, sizeof (HelmProcess), compare_processes);
  else
    explain_absence (id);
  if (line->options[HELM_CTL_JSON])
    helm_json_print (helm_json_from_table (processes, helm_process_type (), process_to_json));
  else if (processes->n_rows > 0)
    print_processes (processes);
  for (const char *const *host = helm_strv (unreached); *host; host++)
    helm_cli_warn (_ ("%s cannot be reached, so its processes are missing"), *host);
  return *helm_strv (unreached) ? EXIT_FAILURE : EXIT_SUCCESS;
}
