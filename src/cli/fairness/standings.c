/* quota usage, share list and share clear. */
#include "config.h"

#include "cli/ctl/output.h"
#include "cli/ctl/requests.h"
#include "cli/fairness/commands.h"
#include "common/fairness.h"

#include <glib/gi18n-lib.h>

int
helm_ctl_quota_usage (const HelmCtlLine *line)
{
  g_autoptr (GVariant) reply = helm_cli_call (
      "quota-list",
      helm_dict_new ("users", line->args[0] ? helm_variant_new_texts (line->args) : NULL, NULL));
  g_autoptr (HelmTable) rows = helm_cli_table (reply, "quotas", helm_quota_row_type ());
  HelmSheet *sheet;

  if (line->options[HELM_CTL_JSON])
    {
      helm_json_print (helm_json_from_table (rows, helm_quota_row_type (), helm_json_from_record));
      return EXIT_SUCCESS;
    }
  sheet = helm_sheet_new_titled (_ ("QUOTA"), _ ("RULE"), _ ("RESOURCE"), _ ("USED"), _ ("FOR"), NULL);
  for (gsize i = 0; i < rows->n_rows; i++)
    {
      const HelmQuotaRow *row = helm_table_row (rows, HelmQuotaRow, i);

      helm_sheet_add (sheet, row->quota);
      helm_sheet_add (sheet, row->rule);
      helm_sheet_add (sheet, row->resource);
      helm_sheet_add (sheet, row->usage);
      helm_sheet_add (sheet, row->filter);
    }
  helm_sheet_finish (sheet);
  return EXIT_SUCCESS;
}

int
helm_ctl_share_list (const HelmCtlLine *line)
{
  g_autoptr (GVariant) reply = helm_cli_call ("share-list", NULL);
  g_autoptr (HelmTable) rows = helm_cli_table (reply, "shares", helm_share_row_type ());
  HelmSheet *sheet;

  if (line->options[HELM_CTL_JSON])
    {
      helm_json_print (helm_json_from_table (rows, helm_share_row_type (), helm_json_from_record));
      return EXIT_SUCCESS;
    }
  sheet = helm_sheet_new_titled (_ ("PROJECT"), _ ("USER"), _ ("SHARES"), _ ("ENTITLED"), _ ("USED"),
                                 _ ("SLOT-HOURS"), _ ("SLOTS"), NULL);
  for (gsize i = 0; i < rows->n_rows; i++)
    {
      const HelmShareRow *row = helm_table_row (rows, HelmShareRow, i);

      helm_sheet_add (sheet, row->project);
      helm_sheet_add (sheet, row->user);
      helm_sheet_add_int (sheet, row->shares);
      helm_sheet_take (sheet, g_strdup_printf ("%.0f%%", row->share_percent));
      helm_sheet_take (sheet, g_strdup_printf ("%.0f%%", row->use_percent));
      helm_sheet_take (sheet, g_strdup_printf ("%.2f", row->use_s / 3600));
      helm_sheet_add_int (sheet, row->slots);
    }
  helm_sheet_finish (sheet);
  if (!helm_dict_get_bool (reply, "enabled"))
    helm_cli_warn (
        _ ("Fair share is off, so users take turns; “gridhelmctl config set fair_share=true” turns it on"));
  return EXIT_SUCCESS;
}

int
helm_ctl_share_clear (const HelmCtlLine *line)
{
  gboolean all = line->options[HELM_CTL_ALL] != NULL;

  if (all == (line->args[0] != NULL))
    {
      helm_cli_warn (_ ("Name the users, or give --all for everybody"));
      return HELM_EXIT_USAGE;
    }
  g_variant_unref (helm_cli_call (
      "share-clear", helm_dict_new ("users", all ? NULL : helm_variant_new_texts (line->args), NULL)));
  return EXIT_SUCCESS;
}
