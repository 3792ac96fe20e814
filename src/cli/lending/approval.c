/* host pending, approve and reject. */
#include "config.h"

#include "cli/ctl/output.h"
#include "cli/lending/lending.h"
#include "common/lending.h"

#include <glib/gi18n-lib.h>

int
helm_ctl_host_pending (const HelmCtlLine *line)
{
  g_autoptr (GVariant) reply = helm_cli_call ("join-list", NULL);
  g_autoptr (HelmTable) table = helm_cli_table (reply, "applicants", helm_applicant_type ());
  HelmSheet *sheet;

  if (line->options[HELM_CTL_JSON])
    {
      helm_json_print (helm_json_from_table (table, helm_applicant_type (), helm_json_from_record));
      return EXIT_SUCCESS;
    }
  sheet = helm_sheet_new_titled (_ ("NAME"), _ ("OWNER"), _ ("PROCESSORS"), _ ("GUESTS"), _ ("ASKED"),
                                 _ ("SYSTEM"), NULL);
  for (gsize i = 0; i < table->n_rows; i++)
    {
      const HelmApplicant *applicant = helm_table_row (table, HelmApplicant, i);

      helm_sheet_add (sheet, applicant->name);
      helm_sheet_add (sheet, applicant->owner);
      helm_sheet_add_int (sheet, applicant->num_proc);
      helm_sheet_add (sheet, applicant->guests ? "true" : "false");
      helm_sheet_take (sheet, helm_format_moment (applicant->asked_ms));
      helm_sheet_add (sheet, applicant->system);
    }
  helm_sheet_finish (sheet);
  return EXIT_SUCCESS;
}

int
helm_ctl_host_decide (const HelmCtlLine *line)
{
  g_auto (GStrv) names = helm_ctl_dup_names (line);
  gboolean approve = g_str_equal (line->verb, "approve");
  int status = EXIT_SUCCESS;

  for (const char *const *arg = line->args; *arg; arg++)
    if (strchr (*arg, '='))
      helm_cli_die (_ ("“%s” is not a name"), *arg);
  for (char **name = names; *name; name++)
    {
      /* OWNER@NAME makes sure whose machine it is. */
      const char *at = strrchr (*name, '@');
      g_autofree char *owner = at ? g_strndup (*name, at - *name) : NULL;
      g_autoptr (GError) error = NULL;
      g_autoptr (GVariant) reply = helm_cli_try (
          "join-decide",
          helm_dict_new ("name", helm_variant_new_text (at ? at + 1 : *name), "owner",
                         helm_variant_new_text (owner), "approve", g_variant_new_boolean (approve), NULL),
          &error);

      if (reply)
        continue;
      helm_cli_warn ("%s", error->message);
      status = EXIT_FAILURE;
    }
  return status;
}
