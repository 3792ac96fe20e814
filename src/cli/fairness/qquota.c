#include "config.h"

#include "cli/cli.h"
#include "cli/commands.h"
#include "cli/flags.h"
#include "cli/output.h"
#include "common/fairness.h"

#define RULE_LENGTH 80

static void
print_row (const HelmQuotaRow *row, const char *name, gboolean first)
{
  g_autofree char *limit = g_strconcat (row->resource, "=", row->usage, NULL);

  if (first)
    {
      puts ("resource quota rule limit                filter");
      helm_print_rule ('-', RULE_LENGTH);
    }
  helm_print_line ("%-18s %-20s %s", name, limit, *row->filter ? row->filter : "-");
}

static void
print_xml_row (const HelmQuotaRow *row, const char *name)
{
  g_auto (GStrv) words = g_strsplit (row->filter, " ", -1);
  g_auto (GStrv) amounts = g_strsplit (row->usage, "/", 2);

  helm_xml_open ("qquota_rule", "name", name, NULL);
  for (char **word = words; word[0] && word[1]; word += 2)
    {
      g_auto (GStrv) items = helm_split_list (word[1]);
      g_autofree char *excluded = g_strconcat ("x", word[0], NULL);

      for (char **item = items; *item; item++)
        helm_xml_text (**item == '!' ? excluded : word[0], *item + (**item == '!'));
    }
  helm_xml_leaf ("limit", "", "resource", row->resource, "limit", amounts[0] ? amounts[1] : "", "value",
                 helm_or_empty (amounts[0]), NULL);
  helm_xml_close ();
}

int
helm_qquota_main (int argc, char **argv)
{
  const char *hosts = NULL, *resources = NULL, *users = NULL, *projects = NULL, *pes = NULL, *queues = NULL,
             *xml = NULL;
  const HelmFlag flags[] = {
    { "-h", "HOST,...", &hosts, "only quotas that cover these hosts" },
    { "-l", "RESOURCE,...", &resources, "only limits on these resources" },
    { "-P", "PROJECT,...", &projects, "only quotas that cover these projects" },
    { "-pe", "NAME,...", &pes, "only quotas that cover these parallel environments" },
    { "-q", "QUEUE,...", &queues, "only quotas that cover these queues" },
    { "-u", "USER,...", &users, "those of these users, or of '*', in place of your own" },
    { "-xml", NULL, &xml, "report in XML" },
    { 0 },
  };
  g_autoptr (GVariant) reply = NULL;
  g_autoptr (HelmTable) rows = NULL;
  g_auto (GStrv) wanted = NULL;
  gsize n_shown = 0;

  g_strfreev (helm_parse_flags (argv + 1, flags, NULL));
  wanted = helm_split_list (resources);
  reply = helm_cli_call ("quota-list",
                         helm_dict_new ("users", helm_pack_list (users ? users : "$user"), "projects",
                                        helm_pack_list (projects), "pes", helm_pack_list (pes), "queues",
                                        helm_pack_list (queues), "hosts", helm_pack_list (hosts), NULL));
  rows = helm_cli_table (reply, "quotas", helm_quota_row_type ());
  if (xml)
    {
      helm_xml_use_qhost_style ();
      helm_xml_begin ("qquota_result", "qquota/qquota");
    }
  for (gsize i = 0; i < rows->n_rows; i++)
    {
      const HelmQuotaRow *row = helm_table_row (rows, HelmQuotaRow, i);
      g_autofree char *name = g_strconcat (row->quota, "/", row->rule, NULL);

      if (row->used == 0 || (wanted[0] && !g_strv_contains (helm_strv (wanted), row->resource)))
        continue;
      if (xml)
        print_xml_row (row, name);
      else
        print_row (row, name, n_shown++ == 0);
    }
  if (xml)
    helm_xml_close ();
  return EXIT_SUCCESS;
}
