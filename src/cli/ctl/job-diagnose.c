/* job diagnose: why a job is slow. */
#include "config.h"

#include "cli/ctl/insight.h"
#include "cli/ctl/output.h"
#include "common/diagnosis.h"

#include <glib/gi18n-lib.h>
#include <stdio.h>

static json_t *
finding_to_json (const HelmRecordType *type, gconstpointer finding)
{
  g_auto (GStrv) hosts = helm_split_list (((const HelmFinding *) finding)->hosts);
  json_t *json = helm_json_from_record (type, finding);

  json_object_set_new (json, "hosts", helm_json_texts (helm_strv (hosts)));
  return json;
}

static json_t *
remark_to_json (const HelmRecordType *type, gconstpointer remark)
{
  return helm_json_text (((const HelmRemark *) remark)->message);
}

static json_t *
time_to_json (const HelmRecordType *type, gconstpointer time)
{
  json_t *json = helm_json_from_record (type, time);

  if (((const HelmRankTime *) time)->rank == HELM_NO_RANK)
    json_object_set_new (json, "rank", json_null ());
  return json;
}

static void
print_finding (const HelmFinding *finding)
{
  g_autofree char *hosts = g_strdelimit (g_strdup (finding->hosts), ",", ' ');
  HelmSheet *sheet = helm_sheet_new (2, 2);

  helm_print_line ("%s: %s", finding->cause, finding->summary);
  helm_sheet_add_fact (sheet, _ ("Evidence"), finding->evidence);
  helm_sheet_add_fact (sheet, _ ("Hosts"), hosts);
  helm_sheet_add_fact (sheet, _ ("Advice"), finding->advice);
  if (helm_finding_is_about_link (finding))
    helm_sheet_take_fact (sheet, _ ("Probe"), g_strconcat ("gridhelmctl network probe --wait ", hosts, NULL));
  helm_sheet_finish (sheet);
}

static void
print_times (const HelmTable *times)
{
  HelmSheet *sheet = helm_sheet_new_titled (_ ("RANK"), _ ("HOST"), _ ("COMPUTING"), _ ("IN MPI"),
                                            _ ("NO CPU"), _ ("STORAGE"), _ ("ASLEEP"), NULL);

  for (gsize i = 0; i < times->n_rows; i++)
    {
      const HelmRankTime *time = helm_table_row (times, HelmRankTime, i);
      const double shares[] = { time->computing, time->waiting, time->queued, time->blocked, time->idle };

      helm_sheet_take (sheet, time->rank == HELM_NO_RANK ? NULL : g_strdup_printf ("%d", (int) time->rank));
      helm_sheet_add (sheet, time->host);
      for (gsize j = 0; j < G_N_ELEMENTS (shares); j++)
        helm_sheet_take (sheet, g_strdup_printf ("%.0f%%", 100 * shares[j]));
    }
  putchar ('\n');
  helm_sheet_finish (sheet);
}

static void
print_diagnosis (GVariant *reply, gboolean as_json)
{
  g_autoptr (HelmTable) findings = helm_cli_table (reply, "findings", helm_finding_type ());
  g_autoptr (HelmTable) remarks = helm_cli_table (reply, "remarks", helm_remark_type ());
  g_autoptr (HelmTable) times = helm_cli_table (reply, "ranks", helm_rank_time_type ());
  const char *message = helm_dict_get_text (reply, "message");

  if (as_json)
    {
      helm_json_print (
          json_pack ("{sbsbsosososo}", "judged", helm_dict_get_bool (reply, "judged"), "partial",
                     helm_dict_get_bool (reply, "partial"), "message", helm_json_text (message), "findings",
                     helm_json_from_table (findings, helm_finding_type (), finding_to_json), "remarks",
                     helm_json_from_table (remarks, helm_remark_type (), remark_to_json), "ranks",
                     helm_json_from_table (times, helm_rank_time_type (), time_to_json)));
      return;
    }
  if (message)
    helm_print_line ("%s", message);
  for (gsize i = 0; i < findings->n_rows; i++)
    print_finding (helm_table_row (findings, HelmFinding, i));
  for (gsize i = 0; i < remarks->n_rows; i++)
    helm_print_line ("%s", helm_table_row (remarks, HelmRemark, i)->message);
  if (times->n_rows > 0)
    print_times (times);
}

int
helm_ctl_job_diagnose (const HelmCtlLine *line)
{
  g_autoptr (GVariant) reply = NULL;
  gint64 id, task;

  helm_ctl_read_job (line->args[0], &id, &task);
  reply = helm_ctl_call_patiently ("job-diagnose", helm_dict_new ("id", g_variant_new_int64 (id), "task",
                                                                  g_variant_new_int64 (task), NULL));
  print_diagnosis (reply, line->options[HELM_CTL_JSON] != NULL);
  return EXIT_SUCCESS;
}
