/* scaling run and scaling show. */
#include "config.h"

#include "cli/ctl/insight.h"
#include "cli/ctl/output.h"
#include "cli/staging.h"
#include "common/quantity.h"
#include "common/scaling.h"
#include "common/submit/submission.h"

#include <glib/gi18n-lib.h>
#include <math.h>
#include <stdio.h>

#define BAR_WIDTH 24

static HelmSubmission *
read_submission (const char *const *words)
{
  g_autofree char *folder = g_get_current_dir ();
  g_autoptr (GError) error = NULL;
  HelmSubmission *submission = helm_submission_new (words, folder, &error);

  if (!submission)
    helm_cli_die ("%s", error->message);
  if (submission->help || submission->dry_run || submission->verify == 'v' || submission->verify == 'p')
    helm_cli_die (_ ("-help, -verify and -w v or p submit nothing, so give them to qsub"));
  return submission;
}

/* The parallel environment is mpi unless another is named. */
static HelmSubmission *
read_parallel_submission (const char *const *words)
{
  g_autoptr (HelmSubmission) submission = read_submission (words);
  g_autoptr (GStrvBuilder) builder = g_strv_builder_new ();
  g_auto (GStrv) more = NULL;

  if (!submission->spec->pe && !submission->spec->binary)
    submission->spec->pe = g_strdup ("mpi");
  if (submission->spec->pe)
    return g_steal_pointer (&submission);
  /* How a program is started depends on that; and unlike a script on standard input, it can be read again. */
  g_strv_builder_add_many (builder, "-pe", "mpi", "1", NULL);
  g_strv_builder_addv (builder, (const char **) words);
  more = g_strv_builder_end (builder);
  return read_submission (helm_strv (more));
}

static gboolean
wait_for_runs (GVariant *ids)
{
  gboolean all_done = TRUE;

  for (gsize i = 0; i < g_variant_n_children (ids); i++)
    {
      g_autoptr (GVariant) id = g_variant_get_child_value (ids, i);
      g_autoptr (GVariant) reply = helm_ctl_call_patiently ("job-wait", helm_dict_new ("id", id, NULL));
      g_autoptr (HelmJobRow) row = helm_cli_record (reply, "row", helm_job_row_type ());

      if (row->state == HELM_JOB_DONE)
        continue;
      all_done = FALSE;
      if (!helm_job_state_is_final (row->state))
        helm_cli_die (_ ("Job %ld is in error, and the study’s later runs wait for it. %s"), (long) row->id,
                      helm_or_empty (row->reason));
      helm_cli_warn (_ ("Job %ld, with a count of %d, does not count. %s"), (long) row->id, (int) row->slots,
                     helm_or_empty (row->reason));
    }
  return all_done;
}

int
helm_ctl_scaling_run (const HelmCtlLine *line)
{
  g_autoptr (HelmSubmission) submission = NULL;
  g_autoptr (GVariant) reply = NULL;
  g_autoptr (GVariant) ids = NULL;
  g_autoptr (GError) error = NULL;
  json_t *jobs;

  if (!line->options[HELM_CTL_RANKS])
    helm_cli_die (
        _ ("A study needs counts of ranks before qsub’s options, as in “scaling run --ranks 2-5 job.sh”"));
  submission = read_parallel_submission (line->args);
  if (!helm_cli_stage_inputs (submission->spec, &error))
    helm_cli_die ("%s", error->message);
  reply = helm_cli_call ("scaling-run",
                         helm_dict_new ("spec", helm_job_spec_pack (submission->spec), "ranks",
                                        helm_variant_new_text (line->options[HELM_CTL_RANKS]), NULL));
  ids = g_variant_lookup_value (reply, "jobs", G_VARIANT_TYPE ("ax"));
  if (line->options[HELM_CTL_JSON])
    {
      jobs = json_array ();
      for (gsize i = 0; i < g_variant_n_children (ids); i++)
        json_array_append_new (jobs, json_integer (((const gint64 *) g_variant_get_data (ids))[i]));
      helm_json_print (
          json_pack ("{sIso}", "id", (json_int_t) helm_dict_get_int (reply, "id"), "jobs", jobs));
    }
  else
    printf ("%" G_GINT64_FORMAT "\n", helm_dict_get_int (reply, "id"));
  fflush (stdout);
  return (line->options[HELM_CTL_WAIT] || submission->sync) && !wait_for_runs (ids) ? EXIT_FAILURE
                                                                                    : EXIT_SUCCESS;
}

typedef struct
{
  GVariant *reply;
  HelmTable *jobs;
  HelmTable *runs;
  HelmTable *predictions;
  HelmModelSummary *model; /* or NULL */
} Report;

static json_t *
job_to_json (const HelmRecordType *type, gconstpointer record)
{
  const HelmTiming *job = record;

  return json_pack ("{sIsIss}", "job", (json_int_t) job->job, "ranks", (json_int_t) job->ranks, "state",
                    helm_job_state_name (job->state));
}

static json_t *
run_to_json (const HelmRecordType *type, gconstpointer record)
{
  json_t *json = helm_json_from_record (type, record);

  json_object_del (json, "state");
  return json;
}

static json_t *
prediction_to_json (const HelmRecordType *type, gconstpointer record)
{
  const HelmPrediction *prediction = record;
  json_t *json = helm_json_from_record (type, record);

  json_object_set_new (json, "interval",
                       json_pack ("[oo]", helm_json_number (prediction->low_seconds),
                                  helm_json_number (prediction->high_seconds)));
  json_object_del (json, "low_seconds");
  json_object_del (json, "high_seconds");
  return json;
}

static json_t *
id_to_json (gint64 number)
{
  return number ? json_integer (number) : json_null ();
}

static void
print_json (const Report *report)
{
  helm_json_print (json_pack (
      "{sososososososo}", "study", id_to_json (helm_dict_get_int (report->reply, "study")), "jobs",
      helm_json_from_table (report->jobs, helm_timing_type (), job_to_json), "runs",
      helm_json_from_table (report->runs, helm_timing_type (), run_to_json), "model",
      report->model ? helm_json_from_record (helm_model_summary_type (), report->model) : json_null (),
      "best_ranks", id_to_json (helm_dict_get_int (report->reply, "best_ranks")), "predictions",
      helm_json_from_table (report->predictions, helm_prediction_type (), prediction_to_json), "message",
      helm_json_text (helm_dict_get_text (report->reply, "message"))));
}

static void
print_runs (const Report *report)
{
  HelmSheet *sheet = helm_sheet_new_titled (_ ("JOB"), _ ("RANKS"), _ ("TIME"), _ ("HOSTS"), NULL);
  const HelmTable *tables[] = { report->runs, report->jobs };

  for (gsize i = 0; i < G_N_ELEMENTS (tables); i++)
    for (gsize j = 0; j < tables[i]->n_rows; j++)
      {
        const HelmTiming *run = helm_table_row (tables[i], HelmTiming, j);

        if (tables[i] == report->jobs && run->state == HELM_JOB_DONE)
          continue;
        helm_sheet_add_int (sheet, run->job);
        helm_sheet_add_int (sheet, run->ranks);
        helm_sheet_take (sheet, run->state == HELM_JOB_DONE ? helm_format_run_time (run->seconds)
                                                            : g_strdup (helm_job_state_name (run->state)));
        helm_sheet_add (sheet, run->hosts);
      }
  helm_sheet_finish (sheet);
}

/* The predicted time as a bar, with an "o" for each run. */
static char *
draw_bar (const Report *report, const HelmPrediction *prediction, double longest_s)
{
  char *bar = g_strnfill (BAR_WIDTH + 1, ' ');

  memset (bar, '=', lround (BAR_WIDTH * prediction->seconds / longest_s) + 1);
  for (gsize i = 0; i < report->runs->n_rows; i++)
    if (helm_table_row (report->runs, HelmTiming, i)->ranks == prediction->ranks)
      bar[lround (BAR_WIDTH * MIN (helm_table_row (report->runs, HelmTiming, i)->seconds / longest_s, 1))] =
          'o';
  return g_strchomp (bar);
}

static void
print_predictions (const Report *report)
{
  HelmSheet *sheet = helm_sheet_new_titled (_ ("RANKS"), _ ("PREDICTED"), _ ("FROM"), _ ("TO"),
                                            _ ("SPEED-UP"), _ ("EFFICIENCY"), _ ("TIME (o: A RUN)"), NULL);
  gint64 first_beyond = 0;
  double longest_s = 0;

  for (gsize i = 0; i < report->predictions->n_rows; i++)
    longest_s = MAX (longest_s, helm_table_row (report->predictions, HelmPrediction, i)->seconds);
  for (gsize i = 0; i < report->predictions->n_rows; i++)
    {
      const HelmPrediction *prediction = helm_table_row (report->predictions, HelmPrediction, i);

      helm_sheet_add_int (sheet, prediction->ranks);
      helm_sheet_take (sheet, helm_format_run_time (prediction->seconds));
      helm_sheet_take (sheet, helm_format_run_time (prediction->low_seconds));
      helm_sheet_take (sheet, helm_format_run_time (prediction->high_seconds));
      helm_sheet_take (sheet, g_strdup_printf ("%.2f", prediction->speedup));
      helm_sheet_take (sheet, g_strdup_printf ("%.0f%%", 100 * prediction->efficiency));
      helm_sheet_take (sheet, draw_bar (report, prediction, longest_s));
      first_beyond = *prediction->hosts ? 0 : first_beyond ? first_beyond : prediction->ranks;
    }
  helm_sheet_finish (sheet);
  if (first_beyond)
    helm_print_line (_ ("From %d ranks on, the grid has no room, and more hosts like its own are assumed."),
                     (int) first_beyond);
}

static void
print_report (const Report *report)
{
  g_autofree char *model = report->model ? helm_model_summary_describe (report->model) : NULL;

  if (report->runs->n_rows + report->jobs->n_rows > 0)
    {
      print_runs (report);
      putchar ('\n');
    }
  if (model)
    {
      print_predictions (report);
      printf ("\n%s\n\n", model);
    }
  helm_print_line ("%s", helm_or_empty (helm_dict_get_text (report->reply, "message")));
}

int
helm_ctl_scaling_show (const HelmCtlLine *line)
{
  Report report;
  gint64 id;

  if (!helm_parse_int (line->args[0], 1, G_MAXINT64, &id))
    helm_cli_die (_ ("“%s” is not the id of a study or a job"), line->args[0]);
  report.reply = helm_cli_call (
      "scaling-show", helm_dict_new ("id", g_variant_new_int64 (id), "study", g_variant_new_boolean (TRUE),
                                     "ranks", helm_variant_new_text (line->options[HELM_CTL_RANKS]), NULL));
  report.jobs = helm_cli_table (report.reply, "jobs", helm_timing_type ());
  report.runs = helm_cli_table (report.reply, "runs", helm_timing_type ());
  report.predictions = helm_cli_table (report.reply, "predictions", helm_prediction_type ());
  report.model = report.predictions->n_rows > 0
                     ? helm_cli_record (report.reply, "model", helm_model_summary_type ())
                     : NULL;
  (line->options[HELM_CTL_JSON] ? print_json : print_report) (&report);

  g_clear_pointer (&report.model, helm_model_summary_free);
  helm_table_free (report.predictions);
  helm_table_free (report.runs);
  helm_table_free (report.jobs);
  g_variant_unref (report.reply);
  return EXIT_SUCCESS;
}
