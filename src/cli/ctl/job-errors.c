/* job errors and job retry: the jobs in error, grouped by cause. */
#include "config.h"

#include "cli/ctl/ctl.h"
#include "cli/ctl/output.h"
#include "common/job.h"

#include <glib/gi18n-lib.h>

#define MAX_IDS_IN_TABLE 6

/* An object with a member for each cause: its "cause", its "jobs" and the first one's reason as "example". */
static json_t *
group_errors (void)
{
  g_autoptr (GVariant) reply =
      helm_cli_call ("job-list", helm_dict_new ("by_task", g_variant_new_boolean (TRUE), NULL));
  g_autoptr (HelmTable) rows = helm_cli_table (reply, "jobs", helm_job_row_type ());
  json_t *groups = json_object ();

  for (gsize i = 0; i < rows->n_rows; i++)
    {
      const HelmJobRow *row = helm_table_row (rows, HelmJobRow, i);

      if (row->state != HELM_JOB_ERROR)
        continue;
      if (!json_object_get (groups, row->cause))
        json_object_set_new (
            groups, row->cause,
            json_pack ("{s:s,s:[],s:s}", "cause", row->cause, "jobs", "example", row->reason));
      json_array_append_new (json_object_get (json_object_get (groups, row->cause), "jobs"),
                             json_integer (row->id));
    }
  return groups;
}

static char *
format_ids (const json_t *ids)
{
  GString *text = g_string_new (NULL);

  for (gsize i = 0; i < MIN (json_array_size (ids), MAX_IDS_IN_TABLE); i++)
    g_string_append_printf (text, "%s%" JSON_INTEGER_FORMAT, i > 0 ? "," : "",
                            json_integer_value (json_array_get (ids, i)));
  if (json_array_size (ids) > MAX_IDS_IN_TABLE)
    g_string_append (text, ",...");
  return g_string_free (text, FALSE);
}

static void
print_groups (json_t *groups)
{
  HelmSheet *sheet = helm_sheet_new_titled (_ ("CAUSE"), _ ("COUNT"), _ ("JOBS"), _ ("EXAMPLE"), NULL);
  const char *cause;
  json_t *group;

  json_object_foreach (groups, cause, group)
  {
    helm_sheet_add (sheet, cause);
    helm_sheet_add_int (sheet, (gint64) json_array_size (json_object_get (group, "jobs")));
    helm_sheet_take (sheet, format_ids (json_object_get (group, "jobs")));
    helm_sheet_add_json (sheet, json_object_get (group, "example"));
  }
  helm_sheet_finish (sheet);
}

int
helm_ctl_job_errors (const HelmCtlLine *line)
{
  g_autoptr (json_t) groups = group_errors ();
  g_autoptr (json_t) array = json_array ();
  const char *cause;
  json_t *group;

  json_object_foreach (groups, cause, group) json_array_append (array, group);
  if (line->options[HELM_CTL_JSON])
    helm_json_print (json_incref (array));
  else if (json_array_size (array) > 0)
    print_groups (groups);
  else
    puts (_ ("No job is in error"));

  return EXIT_SUCCESS;
}

/* Adds to @ids the jobs of the one cause that has @words in it, or all for NULL. */
static gboolean
choose_jobs (json_t *groups, const char *words, json_t *ids, GError **error)
{
  const char *chosen = NULL;
  const char *cause;
  json_t *group;

  json_object_foreach (groups, cause, group)
  {
    if (words && !strcasestr (cause, words))
      continue;
    if (words && chosen)
      return helm_fail (error, HELM_ERROR_INVALID, _ ("“%s” fits both “%s” and “%s”"), words, chosen, cause);
    chosen = cause;
    json_array_extend (ids, json_object_get (group, "jobs"));
  }
  return !words || chosen ||
         helm_fail (error, HELM_ERROR_NOT_FOUND,
                    _ ("No cause has “%s” in it; “gridhelmctl job errors” lists them"), words);
}

int
helm_ctl_job_retry (const HelmCtlLine *line)
{
  g_autofree char *words = line->args[0] ? g_strjoinv (" ", (char **) line->args) : NULL;
  g_autoptr (GPtrArray) targets = g_ptr_array_new_null_terminated (1, g_free, TRUE);
  g_autoptr (json_t) groups = group_errors ();
  g_autoptr (json_t) ids = json_array ();
  g_autoptr (GError) error = NULL;

  if (!choose_jobs (groups, words, ids, &error))
    {
      helm_cli_warn ("%s", error->message);
      return EXIT_FAILURE;
    }

  for (gsize i = 0; i < json_array_size (ids); i++)
    g_ptr_array_add (targets, helm_json_describe (json_array_get (ids, i)));
  if (targets->len > 0)
    g_variant_unref (helm_cli_call (
        "job-control", helm_dict_new ("action", g_variant_new_string ("clear-error"), "targets",
                                      helm_variant_new_texts ((const char *const *) targets->pdata), NULL)));
  if (line->options[HELM_CTL_JSON])
    helm_json_print (json_pack ("{s:O}", "retried", ids));
  else
    helm_print_line (ngettext ("%u job is queued again", "%u jobs are queued again", targets->len),
                     targets->len);

  return EXIT_SUCCESS;
}
