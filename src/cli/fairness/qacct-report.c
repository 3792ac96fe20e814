#include "config.h"

#include "cli/cli.h"
#include "cli/fairness/qacct-report.h"
#include "common/quantity.h"

#include <math.h>
#include <stdio.h>

static const char *
find_format (const char *period)
{
  static const char *const formats[][2] = {
    { "day", "%F" }, { "week", "%G-W%V" }, { "month", "%Y-%m" }, { "year", "%Y" }
  };

  for (gsize i = 0; i < G_N_ELEMENTS (formats); i++)
    if (g_ascii_strcasecmp (period, formats[i][0]) == 0)
      return formats[i][1];
  return NULL;
}

void
helm_report_check_period (const char *period)
{
  if (*period && !find_format (period))
    helm_cli_die ("invalid argument \"%s\" for -report: write day, week, month or year", period);
}

char *
helm_report_name_period (const char *period, const HelmAccount *account)
{
  g_autoptr (GDateTime) end = g_date_time_new_from_unix_local (account->ended_ms / 1000);

  return end ? g_date_time_format (end, find_format (period)) : g_strdup ("UNKNOWN");
}

/* A request for GPUs is for each of the job's hosts. */
static double
count_gpus (const HelmAccount *account)
{
  g_auto (GStrv) requests = helm_split_list (account->resources);
  g_auto (GStrv) shares = helm_split_list (account->allotment);
  double n_gpus;

  return helm_parse_number (helm_or_empty (helm_pairs_get (requests, "gpu")), &n_gpus)
             ? n_gpus * g_strv_length (shares)
             : 0;
}

void
helm_report_add (HelmReportSum *self, const HelmAccount *account)
{
  double run_s = (double) (account->ended_ms - account->started_ms) / 1000;

  if (account->started_ms == 0)
    return;
  self->n_runs++;
  self->n_failed += account->state == HELM_JOB_FAILED || account->state == HELM_JOB_ERROR;
  self->slot_s += run_s * (double) account->slots;
  self->cpu_s += account->user_s + account->system_s;
  self->gpu_s += run_s * count_gpus (account);
  self->wait_s += (double) MAX (account->started_ms - account->submitted_ms, 0) / 1000;
}

static double
get_percent (double part, double whole)
{
  return whole > 0 ? 100 * part / whole : 0;
}

void
helm_report_print (const HelmReportSum *self, double all_slot_s)
{
  g_autofree char *wait = helm_format_time (round (self->wait_s / (double) MAX (self->n_runs, 1)));

  printf ("%9" G_GINT64_FORMAT " %9" G_GINT64_FORMAT " %12.3f %5.1f%% %12.3f %7.1f%% %12.3f %12s\n",
          self->n_runs, self->n_failed, self->slot_s / 3600, get_percent (self->slot_s, all_slot_s),
          self->cpu_s / 3600, get_percent (self->cpu_s, self->slot_s), self->gpu_s / 3600, wait);
}
