/* host check: the master's tests of what breaks jobs on a host. */
#include "config.h"

#include "cli/ctl/ctl.h"
#include "cli/ctl/output.h"
#include "common/host.h"

#include <glib/gi18n-lib.h>

static const char *
name_result (gint64 result)
{
  static const char *const names[] = { [HELM_CHECK_PASSED] = "passed",
                                       [HELM_CHECK_WARNING] = "warning",
                                       [HELM_CHECK_FAILED] = "failed",
                                       [HELM_CHECK_SKIPPED] = "skipped" };

  return result >= 0 && result < (gint64) G_N_ELEMENTS (names) ? names[result] : "unknown";
}

static json_t *
check_to_json (const HelmRecordType *type, gconstpointer check)
{
  json_t *json = helm_json_from_record (type, check);

  json_object_set_new (json, "result", json_string (name_result (((const HelmCheck *) check)->result)));
  return json;
}

static void
print_checks (const HelmTable *checks)
{
  HelmSheet *sheet = helm_sheet_new_titled (_ ("HOST"), _ ("CHECK"), _ ("RESULT"), _ ("DETAILS"), NULL);

  for (gsize i = 0; i < checks->n_rows; i++)
    {
      const HelmCheck *check = helm_table_row (checks, HelmCheck, i);

      helm_sheet_add (sheet, check->host);
      helm_sheet_add (sheet, check->check);
      helm_sheet_add (sheet, name_result (check->result));
      helm_sheet_add (sheet, check->message);
    }
  helm_sheet_finish (sheet);
}

int
helm_ctl_host_check (const HelmCtlLine *line)
{
  g_auto (GStrv) names = line->args[0] ? helm_ctl_dup_names (line) : NULL;
  g_autoptr (GVariant) reply = helm_ctl_call_patiently (
      "host-check", helm_dict_new ("names", helm_variant_new_texts (helm_strv (names)), "cached",
                                   g_variant_new_boolean (line->options[HELM_CTL_CACHED] != NULL), NULL));
  g_autoptr (HelmTable) checks = helm_cli_table (reply, "checks", helm_check_type ());

  if (line->options[HELM_CTL_JSON])
    helm_json_print (helm_json_from_table (checks, helm_check_type (), check_to_json));
  else
    print_checks (checks);
  for (gsize i = 0; i < checks->n_rows; i++)
    if (helm_table_row (checks, HelmCheck, i)->result == HELM_CHECK_FAILED)
      return EXIT_FAILURE;
  return EXIT_SUCCESS;
}
