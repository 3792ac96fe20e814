#include "config.h"

#include "common/error.h"
#include "common/ranges.h"
#include "common/scaling.h"
#include "common/text.h"

#include <glib/gi18n-lib.h>
#include <math.h>

HELM_DEFINE_RECORD (HelmTiming, helm_timing, HELM_TIMING_FIELDS)
HELM_DEFINE_RECORD (HelmPrediction, helm_prediction, HELM_PREDICTION_FIELDS)
HELM_DEFINE_RECORD (HelmModelSummary, helm_model_summary, HELM_MODEL_SUMMARY_FIELDS)

static gboolean
add_counts (HelmRanges *counts, const char *item, guint max, GError **error)
{
  gint64 first, last, step;

  if (!helm_parse_task_range (item, &first, &last, &step, NULL) || last > HELM_MAX_SLOTS)
    return helm_fail (error, HELM_ERROR_INVALID,
                      _ ("“%s” gives no counts of ranks from 1 to %d, as 2-5, 1,2,4 and 4-32:4 do"), item,
                      HELM_MAX_SLOTS);
  for (gint64 count = first; count <= last; count += step)
    {
      helm_ranges_add (counts, count, count);
      if (helm_ranges_count (counts) > max)
        return helm_fail (error, HELM_ERROR_INVALID,
                          _ ("There may be %u counts of ranks at most; a step, as in 4-128:4, makes fewer"),
                          max);
    }
  return TRUE;
}

GArray *
helm_parse_rank_counts (const char *text, guint max, GError **error)
{
  g_auto (GStrv) items = helm_split_list (text);
  g_auto (HelmRanges) set = { 0 };
  GArray *counts;

  if (!*helm_strv (items) && !add_counts (&set, helm_or_empty (text), max, error))
    return NULL;
  for (const char *const *item = helm_strv (items); *item; item++)
    if (!add_counts (&set, *item, max, error))
      return NULL;
  counts = g_array_new (FALSE, FALSE, sizeof (gint64));
  for (guint i = 0; i < set.n_runs; i++)
    for (gint64 count = set.runs[i].first; count <= set.runs[i].last; count++)
      g_array_append_val (counts, count);
  return counts;
}

char *
helm_format_run_time (double seconds)
{
  long whole = lround (seconds);

  if (whole < 60)
    return g_strdup_printf (_ ("%.*f s"), seconds < 10 ? 2 : 1, seconds);
  return whole < 3600 ? g_strdup_printf (_ ("%ld min %ld s"), whole / 60, whole % 60)
                      : g_strdup_printf (_ ("%ld h %ld min"), whole / 3600, whole / 60 % 60);
}

char *
helm_describe_time_left (const HelmJobRow *job)
{
  gint64 left_ms = job->started_ms + job->expected_ms - g_get_real_time () / 1000;
  double left_s = ceil ((double) left_ms / 1000);
  g_autofree char *time = NULL;

  if (job->state != HELM_JOB_RUNNING || job->expected_ms <= 0)
    return NULL;
  if (left_s > 0 && left_s < 60)
    return g_strdup_printf (_ ("%d s left"), (int) left_s);
  time = helm_format_run_time (left_s > 0 ? left_s : (double) job->expected_ms / 1000);
  return left_s > 0 ? g_strdup_printf (_ ("%s left"), time)
                    : g_strdup_printf (_ ("past the expected %s"), time);
}

static const char *
describe_sharing (const HelmModelSummary *self)
{
  if (self->work_s <= 0)
    return _ ("More ranks do not share the work.");
  if (g_strcmp0 (self->sharing, "even") == 0)
    return _ ("The work is dealt out evenly, so the slowest host sets the pace.");
  if (g_strcmp0 (self->sharing, "on-request") == 0)
    return _ ("The work is handed out on request, so the hosts’ speeds add up.");
  return _ ("The work is divided among the ranks.");
}

char *
helm_model_summary_describe (const HelmModelSummary *self)
{
  const struct
  {
    const char *label;
    double seconds;
  } terms[] = {
    { _ ("Divided work:"), self->work_s },
    { _ ("Least time to hand it out:"), self->feed_s },
    { _ ("Serial part:"), self->serial_s },
    { _ ("Start-up:"), self->start_up_s },
    { _ ("Start-up of each further rank:"), self->per_rank_s },
    { _ ("Each further rank’s cost during the work:"), self->exchange_s },
  };
  GString *text = g_string_new (describe_sharing (self));

  if (self->collector)
    g_string_append_printf (text, "\n%s", _ ("Rank 0 only collects."));
  for (gsize i = 0; i < G_N_ELEMENTS (terms); i++)
    if (terms[i].seconds >= 0.005)
      {
        g_autofree char *time = helm_format_run_time (terms[i].seconds);

        g_string_append_printf (text, "\n%s %s", terms[i].label, time);
      }
  g_string_append_c (text, '\n');
  g_string_append_printf (text, _ ("The runs differ from the model by %.1f%%."), 100 * self->error);
  return g_string_free (text, FALSE);
}
